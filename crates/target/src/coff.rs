//! What a COFF object, and Windows' unwinder, need to know of an architecture.

use crate::FixupKind;
use mirlin_mir::{Cfi, Result};
use object::pe::{Machine, RelocationType};
use smallvec::SmallVec;

/// A prologue as the unwinder reads it.
#[derive(Default)]
pub struct Prologue {
    /// From the last: the offset after an instruction, and the other bytes of the code that undoes it.
    pub codes: SmallVec<[(u32, SmallVec<[u8; 5]>); 8]>,
    /// The byte that names a frame pointer.
    pub frame: u8,
    /// The distance from the canonical frame address down to the address that a handler knows the frame by.
    pub established: i32,
}

pub trait Coff: Sync {
    fn machine(&self) -> Machine;

    /// The relocation for a field, and what the field holds beyond the addend.
    fn relocation(&self, kind: FixupKind) -> Option<(RelocationType, i64)>;

    /// Takes all that is said of a frame, each with its offset in the code.
    fn prologue(&self, changes: &mut dyn Iterator<Item = (u32, Cfi)>) -> Result<Prologue>;

    /// The unwinder runs no handler for a call that returns to an epilogue, and Microsoft's handler looks up the very address that
    /// a call returns to. So this follows each call that has one.
    fn nop(&self) -> &'static [u8];
}
