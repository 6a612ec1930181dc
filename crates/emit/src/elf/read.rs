//! Reading back an object that mirlin wrote for a 64-bit, little-endian target.

use super::seal;
use super::sections::ElfNaming;
use crate::image::{Image, Place, Reloc, RelocTarget, Section};
use crate::sections::{Naming, Role, SectionKey, SectionOptions};
use crate::tables::{STACK_MAP_SECTION, TRAP_SECTION};
use crate::unwind::dwarf::Frames;
use gimli::SectionId::*;
use mirlin_mir::{Copies, Error, Linkage, Result, SparseBytes, SymbolData, SymbolKind, SymbolTable};
use mirlin_target::{FixupKind, Target};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian, SymbolIndex, elf};

type Header = elf::FileHeader64<LittleEndian>;
const LITTLE: LittleEndian = LittleEndian;

#[rustfmt::skip]
const DEBUG_SECTIONS: [gimli::SectionId; 14] = [
    DebugAbbrev, DebugAddr, DebugAranges, DebugFrame, DebugInfo, DebugLine, DebugLineStr, DebugLoc, DebugLocLists,
    DebugNames, DebugRanges, DebugRngLists, DebugStr, DebugStrOffsets,
];

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::unreadable(format!("the object is damaged: {reason}"))
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(damaged)
}

/// `None` for a section that only describes others.
fn role(header: &elf::SectionHeader64<LittleEndian>, name: &str) -> Option<Role> {
    let has = |flag: elf::SectionFlags| header.sh_flags(LITTLE).contains(flag);
    let is_zero = header.sh_type(LITTLE) == elf::SHT_NOBITS;
    Some(match name {
        _ if !has(elf::SHF_ALLOC) => Role::Debug(DEBUG_SECTIONS.into_iter().find(|id| id.name() == name)?),
        _ if has(elf::SHF_EXECINSTR) => Role::Text,
        _ if has(elf::SHF_TLS) => Role::ThreadData,
        _ if is_zero => Role::Zero,
        ".eh_frame" => Role::Unwind,
        TRAP_SECTION => Role::Traps,
        STACK_MAP_SECTION => Role::StackMaps,
        _ if let Some(role @ (Role::Constructors(_) | Role::Destructors(_))) = ElfNaming.role(name) => role,
        _ if name.starts_with(".data.rel.ro") => Role::Relocated,
        _ if has(elf::SHF_WRITE) => Role::Data,
        _ => Role::ReadOnly,
    })
}

struct Reader<'a> {
    file: &'a [u8],
    headers: SectionTable<'a, Header>,
    table: object::read::elf::SymbolTable<'a, Header>,
    image: Image,
    symbols: SymbolTable,
    /// By the file's numbers: each section's place in the image, and what each symbol stands for.
    sections: Vec<Option<usize>>,
    targets: Vec<Option<RelocTarget>>,
}

impl Reader<'_> {
    fn section(&self, number: usize) -> Option<usize> {
        *self.sections.get(number)?
    }

    fn add_section(&mut self, name: &str, role: Role, align: u64, bytes: SparseBytes) -> Result<usize> {
        if !align.is_power_of_two() || align.max(bytes.size()) > 1 << 46 {
            return Err(damaged(format!("section '{name}' has no possible size or alignment")));
        }
        let key = SectionKey::new(name.to_owned(), role);
        let holds_variable = matches!(role, Role::Data | Role::Zero);
        self.image.sections.push(Section { key, align, bytes, relocs: Vec::new(), holds_variable });
        Ok(self.image.sections.len() - 1)
    }

    fn read_sections(&mut self) -> Result<()> {
        for header in self.headers.iter() {
            let name = text(self.headers.section_name(LITTLE, header).map_err(damaged)?)?;
            let add = |role| {
                let mut bytes = SparseBytes::from(header.data(LITTLE, self.file).map_err(damaged)?.to_vec());
                bytes.push_zeros(header.sh_size(LITTLE) - bytes.size());
                self.add_section(name, role, header.sh_addralign(LITTLE), bytes)
            };
            let index = role(header, name).map(add).transpose()?;
            self.sections.push(index);
        }
        for header in self.headers.iter() {
            let Some((_, members)) = header.group(LITTLE, self.file).map_err(damaged)? else { continue };
            let signature =
                self.table.symbol(SymbolIndex(header.sh_info(LITTLE) as usize)).map_err(damaged)?;
            let name = text(self.table.symbol_name(LITTLE, signature).map_err(damaged)?)?;
            for member in members {
                if let Some(section) = self.section(member.get(LITTLE) as usize) {
                    self.image.sections[section].key.comdat = Some(name.to_owned());
                }
            }
        }
        Ok(())
    }

    fn read_symbol(
        &mut self,
        index: SymbolIndex,
        entry: &elf::Sym64<LittleEndian>,
    ) -> Result<Option<RelocTarget>> {
        let number = self.table.symbol_section(LITTLE, entry, index).map_err(damaged)?;
        let section = number.and_then(|number| self.section(number.0));
        if entry.st_type() == elf::STT_SECTION || number.is_some() && section.is_none() {
            return Ok(section.map(RelocTarget::Section));
        }
        let mut name = text(self.table.symbol_name(LITTLE, entry).map_err(damaged)?)?.to_owned();
        while entry.is_local() && self.symbols.find(&name).is_some() {
            name = format!("{name}.{}", index.0);
        }
        let size = entry.st_size(LITTLE);
        let mut place = section.map(|section| Place { section, offset: entry.st_value(LITTLE), size });
        let linkage = if entry.is_common(LITTLE) {
            let mut zeros = SparseBytes::default();
            zeros.push_zeros(size);
            let section = self.add_section(".bss", Role::Zero, entry.st_value(LITTLE), zeros)?;
            place = Some(Place { section, offset: 0, size });
            Linkage::Common
        } else if entry.is_local() {
            Linkage::Internal
        } else if entry.is_weak() {
            Linkage::Weak
        } else {
            Linkage::External
        };
        let kind = match entry.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_GNU_IFUNC => {
                return Err(Error::unsupported(format!("the JIT cannot load '{name}', which is an ifunc")));
            }
            _ => SymbolKind::Data,
        };
        let comdat = section.and_then(|section| self.image.sections[section].key.comdat.clone());
        let copies = if comdat.is_some() { Copies::WeakOdr } else { Copies::MayDiffer };
        let symbol = self.symbols.declare(&name, kind)?;
        self.symbols[symbol] = SymbolData {
            name,
            kind,
            linkage,
            comdat,
            copies,
            defined: place.is_some(),
            ..SymbolData::default()
        };
        self.image.places[symbol] = place;
        Ok(Some(RelocTarget::Symbol(symbol)))
    }

    fn read_relocations(&mut self) -> Result<()> {
        let target = self.image.target;
        let data = [4, 8].into_iter().flat_map(|size| [FixupKind::Absolute(size), FixupKind::Relative(size)]);
        let kinds: Vec<_> = data.chain((0..target.fixups.len() as u8).map(FixupKind::Code)).collect();
        for header in self.headers.iter() {
            let Some((entries, _)) = header.rela(LITTLE, self.file).map_err(damaged)? else { continue };
            let section = self.section(header.sh_info(LITTLE) as usize);
            let section = &mut self.image.sections[section.ok_or_else(|| damaged("nothing is relocated"))?];
            let read = |entry: &elf::Rela64<LittleEndian>| {
                let kind = *kinds
                    .iter()
                    .find(|&&kind| target.elf.relocation(kind) == entry.r_type(LITTLE, false))?;
                let target = (*self.targets.get(entry.r_sym(LITTLE, false) as usize)?)?;
                let offset = Some(entry.r_offset(LITTLE)).filter(|&offset| offset < section.size())?;
                Some(Reloc { offset, kind, target, addend: entry.r_addend(LITTLE) })
            };
            let relocs = entries.iter().map(read).collect::<Option<_>>();
            section.relocs = relocs.ok_or_else(|| damaged("a relocation makes no sense"))?;
        }
        Ok(())
    }

    /// Leaves the image as the JIT's own are: with its frames, and no table of them.
    fn read_frames(&mut self) -> Result<()> {
        if let Some(table) = self.image.sections.iter_mut().find(|section| section.key.role == Role::Unwind) {
            let bytes = std::mem::take(&mut table.bytes).into_vec()?;
            let frames = Frames::read(&bytes, &std::mem::take(&mut table.relocs));
            self.image.frames = frames.ok_or_else(|| damaged("its unwind table makes no sense"))?;
            table.key = SectionKey::standard(&self.image.target, Role::ReadOnly);
        }
        Ok(())
    }
}

/// The image that an object was written from, and its symbols. It must be for `target`, and not have changed since.
pub fn read_elf(file: &[u8], target: Target) -> Result<(Image, SymbolTable)> {
    if !file.starts_with(&elf::ELFMAG) {
        return Err(Error::unreadable("this is not an ELF object"));
    }
    if file.len() < size_of::<Header>() {
        return Err(damaged("it ends within its header"));
    }
    let header = Header::parse(file).ok().filter(|header| header.is_little_endian());
    let Some(header) = header.filter(|header| header.e_machine(LITTLE) == target.elf.machine) else {
        return Err(Error::unsupported(format!(
            "the object is for another target than {}",
            target.isa.triple
        )));
    };
    if let Some(fault) = seal::fault(file, size_of::<Header>()) {
        return Err(Error::new(fault));
    }
    let headers = header.sections(LITTLE, file).map_err(damaged)?;
    let table = headers.symbols(LITTLE, file, elf::SHT_SYMTAB).map_err(damaged)?;
    let mut reader = Reader {
        file,
        headers,
        table,
        image: Image::new(target, SectionOptions::default()),
        symbols: SymbolTable::default(),
        sections: Vec::new(),
        targets: vec![None; table.len()],
    };
    reader.read_sections()?;
    // The global ones come last, and keep their names.
    for (index, entry) in table.iter().enumerate().skip(1).rev() {
        reader.targets[index] = reader.read_symbol(SymbolIndex(index), entry)?;
    }
    reader.read_relocations()?;
    reader.read_frames()?;
    Ok((reader.image, reader.symbols))
}
