//! Relocations as Mach-O lists them. Most keep their addends in their fields.

use super::symbols::Symbols;
use crate::image::{Image, Place, Reloc, RelocTarget};
use crate::module::in_data;
use crate::object_file::{store, unrelocatable};
use crate::sections::Role;
use mirlin_mir::{Result, SparseBytes, SymbolTable};
use mirlin_target::mach_o::{Field, MachO};
use mirlin_target::{FixupKind, Reach};
use object::macho::{RelocationInfo, RelocationType};

/// The bits of an addend that has a relocation of its own.
const ADDEND_BITS: u32 = 24;

pub(super) struct Relocator<'a> {
    pub image: &'a Image,
    pub facts: &'a MachO,
    pub table: &'a Symbols,
    /// Those of each section.
    pub numbers: &'a [u8],
    pub addresses: &'a [u64],
}

/// A section's bytes with their addends, and its relocations.
pub(super) struct Relocated {
    pub bytes: SparseBytes,
    pub relocations: Vec<RelocationInfo>,
}

fn to_symbol(offset: u64, size: u8, r_type: RelocationType, r_symbolnum: u32) -> RelocationInfo {
    RelocationInfo {
        r_address: offset as u32,
        r_symbolnum,
        r_pcrel: false,
        r_length: size.ilog2() as u8,
        r_extern: true,
        r_type,
    }
}

impl Relocator<'_> {
    pub fn all(&self, symbols: &SymbolTable) -> Result<Vec<Relocated>> {
        let mut all = Vec::new();
        for (index, section) in self.image.sections.iter().enumerate() {
            let mut out = Relocated {
                bytes: section.bytes.clone(),
                relocations: Vec::with_capacity(section.relocs.len()),
            };
            // Linkers are quickest with the last first.
            for reloc in section.relocs.iter().rev() {
                self.add(index, reloc, &mut out)?;
            }
            all.push(out);
        }
        for difference in &self.image.differences {
            let undefined = || {
                in_data(&symbols[difference.owner], "only an address that is defined here can be subtracted")
            };
            self.image.places[difference.minus].ok_or_else(undefined)?;
            let (to, addend) = self.entry(RelocTarget::Symbol(difference.symbol), difference.addend)?;
            let minus = self.entry(RelocTarget::Symbol(difference.minus), 0)?;
            self.subtract(difference.at, (to, addend), minus, &mut all[difference.at.section])?;
        }
        Ok(all)
    }

    fn place(&self, target: RelocTarget) -> Option<Place> {
        match target {
            RelocTarget::Symbol(symbol) => self.image.places[symbol],
            RelocTarget::Anchor(anchor) => Some(self.image.anchors[anchor]),
            RelocTarget::Section(section) => Some(Place { section, ..Place::default() }),
        }
    }

    /// The entry that a reference names, and its addend from that.
    fn entry(&self, target: RelocTarget, addend: i64) -> Result<(u32, i64)> {
        match (target, self.place(target)) {
            (RelocTarget::Symbol(symbol), _) if let Some(index) = self.table.indices[symbol] => {
                Ok((index, addend))
            }
            (RelocTarget::Section(section), _) => self.table.atom(section, addend),
            (_, place) => {
                let place = place.expect("a finished image defines the private symbols that it uses");
                self.table
                    .atom(place.section, place.offset as i64)
                    .map(|(index, offset)| (index, offset.wrapping_add(addend)))
            }
        }
    }

    fn subtract(&self, at: Place, to: (u32, i64), minus: (u32, i64), out: &mut Relocated) -> Result<()> {
        let size = at.size as u8;
        if to.0 != minus.0 {
            out.relocations.push(to_symbol(at.offset, size, self.facts.subtractor, minus.0));
            out.relocations.push(to_symbol(at.offset, size, self.facts.unsigned, to.0));
        }
        store(&mut out.bytes, at.offset, size, to.1.wrapping_sub(minus.1))
    }

    /// Tools read a section that is not loaded as the object has it, with the addresses that sections have there.
    fn add_unloaded(&self, reloc: &Reloc, size: u8, place: Place, out: &mut Relocated) -> Result<()> {
        let mut value = reloc.addend.wrapping_add(place.offset as i64);
        if !matches!(self.image.sections[place.section].key.role, Role::Debug(_)) {
            value = value.wrapping_add(self.addresses[place.section] as i64);
            let number = self.numbers[place.section].into();
            out.relocations.push(RelocationInfo {
                r_extern: false,
                ..to_symbol(reloc.offset, size, self.facts.unsigned, number)
            });
        }
        store(&mut out.bytes, reloc.offset, size, value)
    }

    fn add(&self, section: usize, reloc: &Reloc, out: &mut Relocated) -> Result<()> {
        let &Reloc { offset, kind, target, addend } = reloc;
        let key = &self.image.sections[section].key;
        // A personality function goes by its name, wherever it is.
        let is_named = key.role == Role::CompactUnwind && matches!(target, RelocTarget::Symbol(_));
        if let (FixupKind::Absolute(size), false) = (kind, key.role.is_allocated() || is_named)
            && let Some(place) = self.place(target)
        {
            return self.add_unloaded(reloc, size, place, out);
        }
        let (symbol, addend) = self.entry(target, addend)?;
        match kind {
            FixupKind::Absolute(size) => {
                out.relocations.push(to_symbol(offset, size, self.facts.unsigned, symbol));
                return store(&mut out.bytes, offset, size, addend);
            }
            FixupKind::Relative(size) => {
                let here = self.table.atom(section, offset as i64)?;
                return self.subtract(
                    Place { section, offset, size: size.into() },
                    (symbol, addend),
                    here,
                    out,
                );
            }
            _ => {}
        }
        let preceding = [2, 1].map(|back| offset.checked_sub(back).map_or(0, |at| out.bytes.get(at)));
        let unrelocatable = || unrelocatable(&key.name, offset);
        let (r_type, r_pcrel) =
            (self.facts.relocation)(Field { kind, addend, preceding }).ok_or_else(unrelocatable)?;
        match self.facts.addend {
            None => store(&mut out.bytes, offset, 4, addend.wrapping_add(4))?,
            Some(_) if addend == 0 => {}
            Some(kind_of_addend) if self.image.target.reach(kind) != Reach::Got => {
                let bits = mirlin_target::fixups::signed(addend, ADDEND_BITS).map_err(|_| unrelocatable())?;
                out.relocations.push(RelocationInfo {
                    r_extern: false,
                    ..to_symbol(offset, 4, kind_of_addend, bits as u32)
                });
            }
            Some(_) => return Err(unrelocatable()),
        }
        out.relocations.push(RelocationInfo { r_pcrel, ..to_symbol(offset, 4, r_type, symbol) });
        Ok(())
    }
}
