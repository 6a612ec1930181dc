//! Relocatable ELF objects.

pub(crate) mod property;
mod read;
mod relocations;
mod seal;
pub(crate) mod sections;

pub use read::read_elf;

use crate::elf::relocations::{pair_halves, with_addends};
use crate::image::{Image, Place, Reloc, RelocTarget};
use crate::object_file::{File, check_names};
use crate::sections::Role;
use cranelift_entity::SecondaryMap;
use mirlin_mir::{
    Error, Linkage, Result, SparseBytes, Symbol, SymbolData, SymbolKind, SymbolTable, Visibility,
};
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;

/// A linker leaves out of its output the symbols in merged sections whose names begin with `.L`.
const TEMPORARY: &str = ".Lmerged";

/// A section group, of which the linker keeps one copy.
struct Group<'a> {
    name: &'a str,
    /// Indices into the image's sections.
    members: Vec<usize>,
}

/// The numbers that the file gives to one of the image's sections.
struct Numbers {
    index: SectionIndex,
    name: StringId,
    relocs: Option<(SectionIndex, StringId)>,
}

/// An entry of the symbol table, before names have their offsets.
struct Entry {
    name: Option<StringId>,
    symbol: Sym,
}

fn groups(image: &Image) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    let mut by_name = FxHashMap::default();
    for (index, name) in image
        .sections
        .iter()
        .enumerate()
        .filter_map(|(index, section)| Some((index, section.key.comdat.as_deref()?)))
    {
        let group = *by_name.entry(name).or_insert(groups.len());
        if group == groups.len() {
            groups.push(Group { name, members: Vec::new() });
        }
        groups[group].members.push(index);
    }
    groups
}

fn sym(bind: elf::SymbolBind, kind: elf::SymbolType, section: Option<SectionIndex>) -> Sym {
    Sym {
        section: section.map(|index| index.0),
        st_name: 0,
        st_info: elf::SymbolInfo::new(bind, kind),
        st_other: elf::SymbolOther::default(),
        st_shndx: elf::SHN_UNDEF,
        st_value: 0,
        st_size: 0,
    }
}

fn describe(image: &Image, numbers: &[Numbers], symbol: Symbol, data: &SymbolData) -> Sym {
    let place = image.places[symbol];
    let common = image.commons[symbol];
    let bind = match data.linkage {
        _ if data.is_module_local() => elf::STB_LOCAL,
        Linkage::Weak => elf::STB_WEAK,
        _ => elf::STB_GLOBAL,
    };
    let kind = match data.kind {
        SymbolKind::ThreadLocal => elf::STT_TLS,
        SymbolKind::Function if place.is_some() => elf::STT_FUNC,
        SymbolKind::Indirect if place.is_some() => elf::STT_GNU_IFUNC,
        SymbolKind::Data if place.is_some() || common.is_some() => elf::STT_OBJECT,
        _ => elf::STT_NOTYPE,
    };
    let mut entry = sym(bind, kind, place.map(|place| numbers[place.section].index));
    entry.st_other = entry.st_other.with_visibility(match data.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    });
    if let Some(place) = place {
        entry.st_value = place.offset;
        entry.st_size = place.size;
    } else if let Some((size, align)) = common {
        entry.st_shndx = elf::SHN_COMMON;
        entry.st_value = align;
        entry.st_size = size;
    }
    entry
}

/// The symbol table: one symbol for each section, the other local ones, then the global ones.
struct Symbols {
    entries: Vec<Entry>,
    indices: SecondaryMap<Symbol, Option<u32>>,
    first_anchor: u32,
    /// The symbol that names each group.
    signatures: Vec<u32>,
    first_global: u32,
}

impl Symbols {
    fn new<'a>(
        writer: &mut Writer<'a>,
        image: &Image,
        symbols: &'a SymbolTable,
        numbers: &[Numbers],
        groups: &[Group<'a>],
    ) -> Symbols {
        let mut used = SecondaryMap::<Symbol, bool>::new();
        for reloc in image.sections.iter().flat_map(|section| &section.relocs) {
            if let RelocTarget::Symbol(symbol) = reloc.target {
                used[symbol] = true;
            }
        }
        let is_merged = |place: Place| image.sections[place.section].key.role.merged_size().is_some();
        // A private symbol is reached through its section, unless it is thread-local or the linker may move it.
        let is_listed = |symbol: Symbol| {
            let data = &symbols[symbol];
            let present = used[symbol] || image.places[symbol].is_some() || image.commons[symbol].is_some();
            let needs_entry = matches!(data.kind, SymbolKind::ThreadLocal | SymbolKind::Indirect)
                || image.places[symbol].is_some_and(is_merged);
            present && (data.linkage != Linkage::Private || needs_entry)
        };

        let section_entry = |numbers: &Numbers| Entry {
            name: None,
            symbol: sym(elf::STB_LOCAL, elf::STT_SECTION, Some(numbers.index)),
        };
        let mut table = Symbols {
            entries: numbers.iter().map(section_entry).collect(),
            indices: SecondaryMap::new(),
            first_anchor: numbers.len() as u32 + 1,
            signatures: Vec::new(),
            first_global: 0,
        };
        let mut push = |entries: &mut Vec<Entry>, name: &'a str, symbol: Sym| {
            entries.push(Entry { name: Some(writer.add_string(name.as_bytes())), symbol });
            entries.len() as u32
        };
        for place in &image.anchors {
            let entry = sym(elf::STB_LOCAL, elf::STT_NOTYPE, Some(numbers[place.section].index));
            push(&mut table.entries, TEMPORARY, Sym { st_value: place.offset, ..entry });
        }
        // Groups are the first sections of the file. One that no listed symbol names gets a local one.
        let namesake = |group: &Group<'_>| symbols.find(group.name).filter(|&symbol| is_listed(symbol));
        let own_signature = |(index, group): (u32, &Group<'a>)| {
            namesake(group).is_none().then(|| {
                push(
                    &mut table.entries,
                    group.name,
                    sym(elf::STB_LOCAL, elf::STT_NOTYPE, Some(SectionIndex(index))),
                )
            })
        };
        let own_signatures: Vec<_> = (1..).zip(groups).map(own_signature).collect();
        for local in [true, false] {
            table.first_global = table.entries.len() as u32 + 1;
            for (symbol, data) in
                symbols.iter().filter(|&(symbol, data)| data.is_module_local() == local && is_listed(symbol))
            {
                let is_temporary =
                    data.linkage == Linkage::Private && image.places[symbol].is_some_and(is_merged);
                let name = if is_temporary { TEMPORARY } else { &data.name };
                table.indices[symbol] =
                    Some(push(&mut table.entries, name, describe(image, numbers, symbol, data)));
            }
        }
        table.signatures = groups
            .iter()
            .zip(own_signatures)
            .filter_map(|(group, own)| own.or_else(|| table.indices[namesake(group)?]))
            .collect();
        table
    }

    /// The symbol for a relocation, and what to add to its addend.
    fn resolve(&self, image: &Image, target: RelocTarget) -> (u32, i64) {
        match target {
            RelocTarget::Section(section) => (section as u32 + 1, 0),
            RelocTarget::Anchor(anchor) => (self.first_anchor + anchor as u32, 0),
            RelocTarget::Symbol(symbol) => {
                self.indices[symbol].map(|index| (index, 0)).unwrap_or_else(|| {
                    let place = image.places[symbol]
                        .expect("a finished image defines the private symbols that it uses");
                    (place.section as u32 + 1, place.offset as i64)
                })
            }
        }
    }
}

fn flags(letters: &str) -> elf::SectionFlags {
    const SHF_X86_64_LARGE: elf::SectionFlags = elf::SectionFlags(0x1000_0000);
    const ALL: [(char, elf::SectionFlags); 10] = [
        ('a', elf::SHF_ALLOC),
        ('w', elf::SHF_WRITE),
        ('x', elf::SHF_EXECINSTR),
        ('M', elf::SHF_MERGE),
        ('S', elf::SHF_STRINGS),
        ('T', elf::SHF_TLS),
        ('o', elf::SHF_LINK_ORDER),
        ('G', elf::SHF_GROUP),
        ('R', elf::SHF_GNU_RETAIN),
        ('l', SHF_X86_64_LARGE),
    ];
    let set = ALL.into_iter().filter(|flag| letters.contains(flag.0));
    set.fold(elf::SectionFlags::default(), |flags, flag| flags | flag.1)
}

/// Writes a finished image. For a debugger, `address` gives the place at which each section was loaded.
pub fn write_loaded_elf(
    image: &Image,
    symbols: &SymbolTable,
    address: &dyn Fn(usize) -> u64,
) -> Result<SparseBytes> {
    check_names(image)?;
    let mut out = File::default();
    let seal = write(image, image.symbols.as_ref().unwrap_or(symbols), address, &mut out)?;
    seal::apply(&mut out.0, seal);
    Ok(out.0)
}

fn unwritable(error: object::write::Error) -> Error {
    Error::new(format!("the object cannot be written: {error}"))
}

/// Returns the offset of the seal.
fn write(
    image: &Image,
    symbols: &SymbolTable,
    address: &dyn Fn(usize) -> u64,
    out: &mut File,
) -> Result<u64> {
    let isa = image.target.isa;
    let facts = &image.target.elf;
    let groups = groups(image);
    let is_rela = !facts.implicit_addends;
    let (reloc_prefix, reloc_type, reloc_words) =
        if is_rela { (".rela", elf::SHT_RELA, 3) } else { (".rel", elf::SHT_REL, 2) };
    let reloc_names: Vec<_> =
        image.sections.iter().map(|section| format!("{reloc_prefix}{}", section.key.name)).collect();
    let endian = if isa.big_endian { Endianness::Big } else { Endianness::Little };
    let mut writer = Writer::new(endian, isa.pointer_bits == 64, out);

    // First every part is given its number and its offset, and then all are written in the same order.
    writer.reserve_file_header();
    let seal = writer.reserve(seal::BLANK.len() as u64, 1);
    writer.reserve_null_section_index();
    let group_name = writer.add_section_name(b".group");
    for _ in groups.iter() {
        writer.reserve_section_index();
    }
    let mut numbers = Vec::new();
    for (section, reloc_name) in image.sections.iter().zip(&reloc_names) {
        let index = writer.reserve_section_index();
        let name = writer.add_section_name(section.key.name.as_bytes());
        let relocs = (!section.relocs.is_empty())
            .then(|| (writer.reserve_section_index(), writer.add_section_name(reloc_name.as_bytes())));
        numbers.push(Numbers { index, name, relocs });
    }
    let members = |group: &Group<'_>| -> Vec<SectionIndex> {
        let own = group.members.iter().map(|&member| &numbers[member]);
        own.flat_map(|numbers| [Some(numbers.index), numbers.relocs.map(|relocs| relocs.0)])
            .flatten()
            .collect()
    };
    let table = Symbols::new(&mut writer, image, symbols, &numbers, &groups);
    writer.reserve_null_symbol_index();
    for entry in table.entries.iter() {
        writer.reserve_symbol_index(entry.symbol.section.map(SectionIndex));
    }
    let group_offsets: Vec<_> =
        groups.iter().map(|group| writer.reserve_comdat(members(group).len())).collect();
    let mut offsets = Vec::new();
    for section in &image.sections {
        offsets.push((
            writer.reserve(
                if section.key.role.has_bytes() { section.size() } else { 0 },
                section.align.min(64),
            ),
            writer.reserve_relocations(section.relocs.len(), is_rela),
        ));
    }
    let symtab = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab().map_err(unwritable)?;
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab().map_err(unwritable)?;
    writer.reserve_section_headers();

    let is_gnu = image.sections.iter().any(|section| section.key.is_retained)
        || table.entries.iter().any(|entry| entry.symbol.st_info.st_type() == elf::STT_GNU_IFUNC);
    writer
        .write_file_header(&FileHeader {
            e_type: elf::ET_REL,
            e_machine: image.target.elf.machine,
            e_flags: elf::FileFlags((facts.flags)(image.options.is_static)),
            // Retained sections and indirect functions are GNU's.
            os_abi: if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            ..FileHeader::default()
        })
        .map_err(unwritable)?;
    writer.write(seal::BLANK);
    for group in &groups {
        writer.write_comdat_header();
        for member in members(group) {
            writer.write_comdat_entry(member);
        }
    }
    for (section, &(start, relocs_start)) in image.sections.iter().zip(&offsets) {
        let resolve = |reloc: &Reloc| {
            let (r_sym, offset) = table.resolve(image, reloc.target);
            Rel {
                r_offset: reloc.offset,
                r_sym,
                r_type: facts.relocation(reloc.kind),
                r_addend: reloc.addend.wrapping_add(offset),
            }
        };
        let relocs: Vec<_> = section.relocs.iter().map(resolve).collect();
        let bytes = with_addends(&image.target, section, &relocs)?;
        let relocs = pair_halves(&image.target, relocs, table.first_global)?;
        for (offset, run) in bytes.runs() {
            writer.pad_until(start + offset);
            writer.write(run);
        }
        writer.pad_until(relocs_start);
        for reloc in relocs.iter() {
            writer.write_relocation(is_rela, reloc);
        }
    }
    writer.write_null_symbol();
    for entry in &table.entries {
        writer.write_symbol(&Sym { st_name: writer.string_offset(entry.name), ..entry.symbol.clone() });
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for ((group, offset), &signature) in groups.iter().zip(group_offsets).zip(&table.signatures) {
        writer.write_comdat_section_header(
            group_name,
            symtab,
            SymbolIndex(signature),
            offset,
            members(group).len(),
        );
    }
    for ((index, section), (start, relocs_start)) in image.sections.iter().enumerate().zip(offsets) {
        let own = &numbers[index];
        let followed = section.key.follows.and_then(|symbol| image.places[symbol]);
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(own.name)),
            sh_type: match facts.attributes {
                Some((_, kind, _)) if section.key.role == Role::Attributes => kind,
                _ => sections::header(section.key.role).kind,
            },
            sh_flags: flags(&sections::flags(&section.key)),
            sh_link: followed.map_or(0, |place| numbers[place.section].index.0),
            sh_addr: address(index),
            sh_offset: start,
            sh_size: section.size(),
            sh_addralign: section.align,
            sh_entsize: match section.key.role {
                Role::Attributes => section.size(),
                kind => kind.merged_size().map_or(0, u64::from),
            },
            ..SectionHeader::default()
        });
        if let Some((_, name)) = own.relocs {
            let word = u64::from(isa.word().bytes());
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: reloc_type,
                sh_flags: flags(if section.key.comdat.is_some() { "G" } else { "" }) | elf::SHF_INFO_LINK,
                sh_addr: 0,
                sh_offset: relocs_start,
                sh_size: reloc_words * word * section.relocs.len() as u64,
                sh_link: symtab.0,
                sh_info: own.index.0,
                sh_addralign: word,
                sh_entsize: reloc_words * word,
            });
        }
    }
    writer.write_symtab_section_header(table.first_global);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(seal)
}
