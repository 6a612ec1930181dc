//! A function's stack frame.

use crate::{Cfi, Function, Position, SourceLoc, StackLimit, StackSlot, Symbol, SymbolTable, op};
use cranelift_entity::PrimaryMap;

/// A piece of the stack frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackObject {
    pub size: u64,
    pub align: u64,
    /// The distance from the first stack argument. `prologepilog` sets it, unless the object is fixed or unused.
    pub offset: i64,
    /// Placed by the calling convention, like an incoming argument.
    pub fixed: bool,
}

#[derive(Clone, PartialEq, Debug, Default)]
pub struct Frame {
    pub objects: PrimaryMap<StackSlot, StackObject>,
    /// The front end asks for a frame pointer.
    pub keeps_frame_pointer: bool,
    /// The stack pointer moves while the body runs.
    pub dynamic: bool,
    /// Calls a function like `setjmp`.
    pub exposes_returns_twice: bool,
    /// The context register is not allocated, saved or restored.
    pub reserves_context: bool,
    /// Each call has a stack map, and the frame has a record that leads to its caller's.
    pub stack_maps: bool,
    pub stack_limit: Option<StackLimit>,
    /// The source location that a stack overflow reports, in a function without debug information.
    pub limit_location: u32,
}

impl Frame {
    /// The largest frame, and the largest alignment, in bytes. Every offset then fits 32 bits.
    pub const MAX_SIZE: u64 = 1 << 30;

    pub fn allocate(&mut self, size: u64, align: u64) -> StackSlot {
        self.objects.push(StackObject { size, align, offset: 0, fixed: false })
    }

    pub fn fixed(&mut self, size: u64, offset: i64) -> StackSlot {
        self.objects.push(StackObject { size, align: 1, offset, fixed: true })
    }
}

impl Function {
    /// Sets [`Frame::exposes_returns_twice`] if the function names a callee that returns twice. As C compilers do,
    /// it knows the standard ones by name: code that forgot to say so would be wrong only now and then.
    pub fn note_returns_twice(&mut self, symbols: &SymbolTable) {
        let returns_twice = |symbol: Symbol| {
            let data = &symbols[symbol];
            data.returns_twice
                || matches!(
                    data.name.trim_start_matches('_'),
                    "setjmp" | "sigsetjmp" | "vfork" | "getcontext"
                )
        };
        let found = self.symbols_used().any(returns_twice);
        self.frame.exposes_returns_twice |= found;
    }

    pub fn prologue_position(&self) -> Position {
        let start = self.start_of(self.layout[0]);
        if self.debug.is_some() { Position { loc: SourceLoc::ENTRY, ..start } } else { start }
    }

    /// Tells the unwinder of a change to the frame, which the code before `at` has made.
    pub fn describe_frame(&mut self, at: Position, change: Cfi) {
        self.insert(at, op::CFI_INSTRUCTION, &[change.into()]);
    }
}
