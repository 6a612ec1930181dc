//! What a Mach-O object needs to know of an architecture.

use crate::FixupKind;
use mirlin_mir::PhysReg;
use object::macho::{CpuSubtypeId, CpuType, RelocationType};

pub struct MachO {
    pub cpu: (CpuType, CpuSubtypeId),
    /// The relocations for an address, and for one that is taken from it.
    pub unsigned: RelocationType,
    pub subtractor: RelocationType,
    /// The relocation that gives the next one its addend. Without it, the field has the addend as counted from its own end.
    pub addend: Option<RelocationType>,
    /// The relocation for any other field, and whether it is relative to its place.
    pub relocation: fn(Field) -> Option<(RelocationType, bool)>,
    /// The word of compact unwind information that describes a frame, if one can.
    pub compact: fn(&BodyFrame) -> Option<u32>,
    /// The word that sends the unwinder to DWARF instead.
    pub see_dwarf: u32,
}

pub struct Field {
    pub kind: FixupKind,
    pub addend: i64,
    /// The two bytes before it.
    pub preceding: [u8; 2],
}

/// A frame as it is between the prologue and an epilogue.
pub struct BodyFrame {
    /// The canonical frame address is `depth` above this register.
    pub base: PhysReg,
    pub depth: i32,
    /// Each saved register with its offset from that address, from the highest.
    pub saved: smallvec::SmallVec<[(PhysReg, i32); 20]>,
}
