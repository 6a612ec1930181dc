//! Fixups: the fields of code and data that refer to something whose address is not yet known.
//!
//! A kind says what a field holds and how, and belongs to no object format. The JIT fills fields in by it, and each
//! format's writer turns it into a relocation.

use crate::Target;
use mirlin_mir::{Error, Operand, Result, sign_extend, zero_extend};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FixupKind {
    /// An address of this many bytes.
    Absolute(u8),
    /// The distance from the field to an address, likewise.
    Relative(u8),
    /// A field of an instruction, by its row in [`Backend::fixups`](crate::Backend::fixups).
    Code(u8),
    /// In 32 bits, the distance from the field to a slot that holds an address.
    ToSlot,
    /// In 32 bits, the distance to an address from the start of its executable or library; or of its section.
    InImage,
    InSection,
    /// In 16 bits, the number of an address's section.
    SectionNumber,
}

/// A field of the code that refers to a block, symbol, constant or jump table.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u32,
    pub kind: FixupKind,
    pub target: Operand,
    pub addend: i64,
}

/// What a field must lead to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    Symbol,
    /// The symbol, or a stub that jumps to it.
    Call,
    /// A slot that holds the symbol's address.
    Got,
    /// The address itself, which is not known even for a block of the same function.
    Absolute,
}

/// The address of a field, and the one that it refers to.
#[derive(Clone, Copy)]
pub struct Site {
    pub place: u64,
    pub value: u64,
}

impl Site {
    pub fn distance(self) -> i64 {
        self.value.wrapping_sub(self.place) as i64
    }
}

/// One row of an architecture's table of fixups.
pub struct FixupDesc {
    /// The bytes of the word that has the field.
    pub size: u8,
    pub reach: Reach,
    /// The bits to set in that word.
    pub bits: fn(Site) -> Result<u64>,
}

/// Defines a constant for each kind, the table `FIXUPS`, and the table `ELF_RELOCATIONS` of their types in ELF.
#[macro_export]
macro_rules! fixups {
    ($($name:ident $size:literal $reach:ident $elf:ident $bits:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($name),* }
        $(pub const $name: $crate::FixupKind = $crate::FixupKind::Code(Row::$name as u8);)*
        pub const FIXUPS: &[$crate::FixupDesc] =
            &[$($crate::FixupDesc { size: $size, reach: $crate::Reach::$reach, bits: $bits }),*];
        pub const ELF_RELOCATIONS: &[RelocationType] = &[$($elf),*];
    };
}

/// A signed number as a field of `bits` bits.
pub fn signed(number: i64, bits: u32) -> Result<u64> {
    if number != sign_extend(number, bits) {
        return Err(Error::new(format!("an address is out of the range of its {bits}-bit field")));
    }
    Ok(zero_extend(number, bits))
}

/// For the kinds that the JIT has no use for.
pub fn thread_local(_: Site) -> Result<u64> {
    Err(Error::unsupported("only a linker can resolve a reference to thread-local data"))
}

impl Target {
    pub fn reach(&self, kind: FixupKind) -> Reach {
        match kind {
            FixupKind::Code(row) => self.fixups[usize::from(row)].reach,
            FixupKind::ToSlot => Reach::Got,
            _ => Reach::Symbol,
        }
    }

    /// Fills in the field of the word at the start of `bytes`, whose bits are still zero.
    pub fn fill(&self, kind: FixupKind, bytes: &mut [u8], site: Site) -> Result<()> {
        // Addresses wrap around, so a field as wide as a pointer reaches them all.
        let data = |number: i64, size: u8| match 8 * u32::from(size) {
            bits if bits >= self.isa.pointer_bits => Ok(number as u64),
            bits => signed(number, bits),
        };
        let (bits, size) = match kind {
            FixupKind::Absolute(size) => (data(site.value as i64, size)?, size),
            FixupKind::Relative(size) => (data(site.distance(), size)?, size),
            FixupKind::ToSlot => (signed(site.distance(), 32)?, 4),
            FixupKind::InImage | FixupKind::InSection => (signed(site.value as i64, 32)?, 4),
            FixupKind::SectionNumber => (site.value, 2),
            FixupKind::Code(row) => {
                let desc = &self.fixups[usize::from(row)];
                ((desc.bits)(site)?, desc.size)
            }
        };
        let size = usize::from(size);
        for (index, byte) in bytes[..size].iter_mut().enumerate() {
            let significance = if self.isa.big_endian { size - 1 - index } else { index };
            *byte |= (bits >> (8 * significance)) as u8;
        }
        Ok(())
    }
}
