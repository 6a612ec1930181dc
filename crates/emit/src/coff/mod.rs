//! Relocatable COFF objects: a header, the headers of the sections, each section with its relocations, and the symbols.

pub(crate) mod sections;
mod symbols;

use crate::image::{Image, Reloc, RelocTarget, Section};
use crate::object_file::{append_at, store, unrelocatable};
use crate::sections::Role;
use mirlin_mir::{Error, Result, SparseBytes, SymbolTable};
use mirlin_target::coff::Coff;
use mirlin_target::{FixupKind, Reach, Target};
use object::pe;
use symbols::Symbols;

/// An object with more has the big form.
const MAX_SMALL_SECTIONS: usize = 65_279;
const MAX_ALIGN: u64 = 8192;
const SECTION_HEADER: usize = 40;
const RELOCATION: usize = 10;

/// The name, or its offset among the strings: in decimal if that fits, and else in base 64.
fn section_name(name: &str, table: &mut Symbols) -> [u8; 8] {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut field = [0; 8];
    if name.len() <= field.len() && !name.starts_with('/') {
        field[..name.len()].copy_from_slice(name.as_bytes());
        return field;
    }
    let offset = table.string(name);
    let decimal = format!("/{offset}");
    match field.get_mut(..decimal.len()) {
        Some(short) => short.copy_from_slice(decimal.as_bytes()),
        None => {
            field = std::array::from_fn(|at| {
                if at < 2 { b'/' } else { DIGITS[(u64::from(offset) >> (6 * (7 - at)) & 63) as usize] }
            })
        }
    }
    field
}

/// A section's bytes with their addends, and its relocations.
fn relocate(
    image: &Image,
    coff: &dyn Coff,
    table: &Symbols,
    section: &Section,
) -> Result<(SparseBytes, Vec<u8>)> {
    let mut bytes = section.bytes.clone();
    let mut records = Vec::with_capacity(RELOCATION * (section.relocs.len() + 1));
    let mut record = |offset: u32, symbol: u32, kind: u16| {
        records.extend_from_slice([offset, symbol].map(u32::to_le_bytes).as_flattened());
        records.extend_from_slice(&kind.to_le_bytes());
    };
    // If the header cannot count them, the first does.
    if section.relocs.len() >= u16::MAX.into() {
        record(section.relocs.len() as u32 + 1, 0, 0);
    }
    for &Reloc { offset, mut kind, target, addend } in &section.relocs {
        let within = |place: crate::Place| (table.of_sections[place.section], place.offset as i64);
        let (symbol, start) = match target {
            RelocTarget::Section(index) => {
                if kind == FixupKind::Absolute(4) && matches!(image.sections[index].key.role, Role::Debug(_))
                {
                    kind = FixupKind::InSection;
                }
                (table.of_sections[index], 0)
            }
            RelocTarget::Anchor(anchor) => within(image.anchors[anchor]),
            RelocTarget::Symbol(symbol) => {
                let own =
                    if image.target.reach(kind) == Reach::Got { &table.imports } else { &table.indices };
                let private = || {
                    within(
                        image.places[symbol]
                            .expect("a finished image defines the private symbols that it uses"),
                    )
                };
                own[symbol].map_or_else(private, |index| (index, 0))
            }
        };
        let (relocation, bias) =
            coff.relocation(kind).ok_or_else(|| unrelocatable(&section.key.name, offset))?;
        if kind != FixupKind::SectionNumber {
            let size = if kind == FixupKind::Absolute(8) { 8 } else { 4 };
            store(&mut bytes, offset, size, addend.wrapping_add(start + bias))?;
        }
        record(offset as u32, symbol, relocation.0);
    }
    Ok((bytes, records))
}

fn file_header(machine: u16, sections: usize, table: &Symbols, table_offset: u32) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    if sections <= MAX_SMALL_SECTIONS {
        return words(&[u32::from(machine) | (sections as u32) << 16, 0, table_offset, table.count, 0]);
    }
    // What no small header begins with, a version, the machine and no time; then the form's identifier, and no metadata.
    let start = words(&[0xffff << 16, 2 | u32::from(machine) << 16, 0]);
    [
        &start[..],
        &pe::ANON_OBJECT_HEADER_BIGOBJ_CLASS_ID.0,
        &words(&[0, 0, 0, 0, sections as u32, table_offset, table.count]),
    ]
    .concat()
}

/// What COFF needs to know of the architecture.
pub(crate) fn of(target: Target) -> &'static dyn Coff {
    target.coff.expect("an architecture that runs Windows describes COFF")
}

pub(crate) fn write(image: &Image, symbols: &SymbolTable) -> Result<SparseBytes> {
    let coff = of(image.target);
    let (machine, count) = (coff.machine().0, image.sections.len());
    let mut table = Symbols::new(count > MAX_SMALL_SECTIONS);
    let names: Vec<_> =
        image.sections.iter().map(|section| section_name(&section.key.name, &mut table)).collect();
    table.add_all(image, symbols)?;

    let mut next = (file_header(machine, count, &table, 0).len() + SECTION_HEADER * count) as u64;
    let mut headers = Vec::with_capacity(SECTION_HEADER * count);
    let mut parts = Vec::with_capacity(count);
    for (section, name) in image.sections.iter().zip(names) {
        if section.align > MAX_ALIGN || section.size() > u32::MAX.into() {
            let name = &section.key.name;
            return Err(Error::limit(format!(
                "section '{name}' is past COFF's limit of 4 GiB, or of {MAX_ALIGN} bytes of alignment"
            )));
        }
        let (mut bytes, relocations) = relocate(image, coff, &table, section)?;
        if !section.key.role.has_bytes() {
            bytes = SparseBytes::default();
        }
        let mut flags =
            sections::flags(&section.key).0 | ((section.align.ilog2() + 1) * pe::IMAGE_SCN_ALIGN_1BYTES.0);
        flags |= if section.key.comdat.is_some() { pe::IMAGE_SCN_LNK_COMDAT.0 } else { 0 };
        flags |= if section.relocs.len() >= u16::MAX.into() { pe::IMAGE_SCN_LNK_NRELOC_OVFL.0 } else { 0 };
        let stored = if bytes.size() == 0 { 0 } else { next as u32 };
        let listed = if relocations.is_empty() { 0 } else { (next + bytes.size()) as u32 };
        let fields = [
            0,
            0,
            section.size() as u32,
            stored,
            listed,
            0,
            section.relocs.len().min(u16::MAX.into()) as u32,
            flags,
        ];
        headers.extend(name);
        headers.extend_from_slice(fields.map(u32::to_le_bytes).as_flattened());
        next += bytes.size() + relocations.len() as u64;
        parts.push((bytes, relocations));
    }

    let mut file = SparseBytes::from(file_header(machine, count, &table, next as u32));
    file.push(&headers);
    for (bytes, relocations) in parts {
        let start = file.size();
        append_at(&mut file, start, &bytes);
        file.push(&relocations);
    }
    file.push(&table.records);
    file.push(&table.strings);
    Ok(file)
}
