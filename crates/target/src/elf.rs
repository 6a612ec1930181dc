//! What an ELF file, as an object or as assembly, needs to know of an architecture.

use crate::FixupKind;
use object::elf::{self, RelocationType};

pub struct Elf {
    pub machine: elf::Machine,
    /// The relocations for data of 4 bytes and, if a pointer is that wide, of 8.
    pub absolute: &'static [RelocationType],
    pub relative: &'static [RelocationType],
    /// Those for the rows of the table of fixups.
    pub code: &'static [RelocationType],
    /// The flags in the file's header.
    pub flags: fn(is_static: bool) -> u32,
    /// The directives that make an assembler write the same flags and attributes.
    pub preamble: fn(is_static: bool) -> &'static str,
    /// The name, type and contents of a section that tells the linker what the code needs of the processor.
    pub attributes: Option<(&'static str, elf::SectionType, &'static [u8])>,
    /// The GNU property that lists an object's protections, and the bit of each that the architecture has.
    pub hardening: (u32, &'static [(mirlin_mir::Hardening, u32)]),
    /// Whether GNU as lets an unwind table name a personality function, and its table, by a distance.
    pub has_relative_cfi: bool,
    /// An addend is stored in the field that is relocated.
    pub implicit_addends: bool,
    /// If a relocation holds only the high half of its addend: the type of the next one, which holds the rest.
    pub low_half: fn(RelocationType, is_local: bool) -> Option<RelocationType>,
}

impl Elf {
    /// What most architectures have, but for their numbers.
    pub const PLAIN: Elf = Elf {
        machine: elf::EM_NONE,
        absolute: &[],
        relative: &[],
        code: &[],
        flags: |_| 0,
        preamble: |_| "",
        attributes: None,
        hardening: (0, &[]),
        has_relative_cfi: true,
        implicit_addends: false,
        low_half: |_, _| None,
    };

    pub fn relocation(&self, kind: FixupKind) -> RelocationType {
        match kind {
            FixupKind::Absolute(8) => self.absolute[1],
            FixupKind::Absolute(_) => self.absolute[0],
            FixupKind::Relative(8) => self.relative[1],
            FixupKind::Relative(_) => self.relative[0],
            FixupKind::Code(row) => self.code[usize::from(row)],
            _ => unreachable!("only the tables of other formats have such a field"),
        }
    }
}
