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

/// Code that Microsoft's runtime calls as a [funclet](mirlin_mir::funclets). Offsets count from the address that the runtime knows the
/// function's frame by.
#[derive(Clone, Copy)]
pub enum Stub {
    /// Makes a request and enters the function, which has so many bytes of arguments. The others go through it.
    Enter {
        link: i32,
        arguments: u64,
    },
    Cleanup {
        number: u32,
    },
    Catch {
        number: u32,
        object: i32,
    },
}

/// What a stub refers to.
#[derive(Clone, Copy)]
pub enum Callee {
    /// The function, at the first instruction that has an unwind code. The reference counts from the end of that instruction.
    Function,
    Enter,
    /// Where the function goes on after a catch.
    Pad,
}

#[derive(Default)]
pub struct StubCode {
    pub bytes: Vec<u8>,
    /// The offset and the addend of each field of 32 bits that holds a distance.
    pub references: Vec<(usize, Callee, i64)>,
    pub prologue: Prologue,
    /// Where a catch keeps the address of the function's frame, from that of its own.
    pub parent: u32,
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

    fn stub(&self, stub: Stub) -> Result<StubCode>;

    /// CodeView's number for the processor, and for the register that has this number in DWARF.
    fn debug_processor(&self) -> u16;
    fn debug_register(&self, dwarf: u16) -> Option<u16>;
}
