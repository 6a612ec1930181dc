//! What object files and assembly need to know of a target.

use mirlin_mir::PhysReg;
use object::elf;

/// An ELF relocation type. References within a function use the same kinds.
pub type RelocKind = elf::RelocationType;

pub struct Elf {
    pub machine: elf::Machine,
    /// The relocations for data of 4 bytes and, if a pointer is that wide, of 8.
    pub absolute: &'static [RelocKind],
    pub relative: &'static [RelocKind],
    pub function_align: u64,
    /// The byte between functions.
    pub padding: u8,
    /// The register that holds the return address, and the distance from the stack pointer to the canonical
    /// frame address on entry. If that is not zero, the return address is on top of the stack.
    pub return_address: PhysReg,
    pub entry_frame_size: i32,
    /// Whether signal handlers spare what an epilogue has just popped.
    pub has_red_zone: bool,
    pub flavor: Flavor,
}

/// Where a target's files depart from the plainest ELF. Arrays of two are for position-independent and static code.
pub struct Flavor {
    pub flags: [u32; 2],
    /// The directives that make an assembler write the same flags and attributes.
    pub preamble: [&'static str; 2],
    /// The name, type and contents of a section that tells the linker what the code needs of the processor.
    pub attributes: Option<(&'static str, elf::SectionType, &'static [u8])>,
    /// Whether GNU as lets an unwind table name a personality function, and its table, by a distance.
    pub has_relative_cfi: bool,
    /// An addend is stored in the field that is relocated.
    pub implicit_addends: bool,
    /// If a relocation holds only the high half of its addend: the kind of the next one, which holds the rest.
    /// The second argument says whether the symbol is local.
    pub low_half: fn(RelocKind, bool) -> Option<RelocKind>,
}

impl Flavor {
    pub const PLAIN: Flavor = Flavor {
        flags: [0; 2],
        preamble: [""; 2],
        attributes: None,
        has_relative_cfi: true,
        implicit_addends: false,
        low_half: |_, _| None,
    };
}
