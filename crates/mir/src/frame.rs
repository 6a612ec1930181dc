//! A function's stack frame.

use crate::operand::named;
use crate::{Cfi, Function, Position, SourceLoc, StackLimit, StackSlot, SymbolTable, op};
use cranelift_entity::PrimaryMap;

named! {
    /// Which frames get a guard between their buffers and their return address.
    #[derive(Default, PartialOrd, Ord)]
    Protector {
        #[default]
        None "none",
        /// Those with a large array of characters, or with a dynamic allocation.
        Basic "ssp",
        /// Also those with any array, or with an object whose address escapes.
        Strong "sspstrong",
        All "sspreq",
    }
}

named! {
    /// What a stack object is to the protector. Later ones lie nearer the return address.
    #[non_exhaustive]
    #[derive(Default, PartialOrd, Ord)]
    Buffer {
        /// Nothing can overrun it.
        #[default]
        None "none",
        /// Its address escapes.
        AddressTaken "address-taken",
        /// It is or holds an array, of fewer bytes than the front end's threshold.
        Small "small-array",
        /// It is or holds a larger array.
        Large "large-array",
        /// A large array of characters.
        Characters "characters",
        /// The secret word that the protector adds.
        Guard "guard",
    }
}

/// A piece of the stack frame.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackObject {
    pub size: u64,
    pub align: u64,
    /// The distance from the first stack argument. `prologepilog` sets it, unless the object is fixed or unused.
    pub offset: i64,
    /// Placed by the calling convention, like an incoming argument.
    pub fixed: bool,
    pub buffer: Buffer,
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
    pub protector: Protector,
    /// What the function says of the processor's features, on top of what its target says.
    pub features: crate::FeatureChoice,
    /// Switches become comparisons, never indirect jumps.
    pub no_jump_tables: bool,
    /// Nothing unwinds through the function, and the front end wants no table for it.
    pub no_unwind_table: bool,
    /// The prologue saves every callee-saved register, so that a conservative collector finds them in the frame.
    pub saves_all_registers: bool,
    /// There is no prologue or epilogue. The body is inline assembly that returns by itself.
    pub is_naked: bool,
    /// A caller may have aligned the stack only to a word.
    pub realigns_stack: bool,
    /// Memory is moved in integer registers.
    pub no_implicit_floats: bool,
    pub funclets: Option<std::sync::Arc<crate::funclets::Funclets>>,
    pub stack_limit: Option<StackLimit>,
    /// The source location that a stack overflow reports. If it is zero, debug information gives a line instead.
    pub limit_location: u32,
}

impl Frame {
    /// The largest frame, and the largest alignment, in bytes. Every offset then fits 32 bits.
    pub const MAX_SIZE: u64 = 1 << 30;

    pub fn allocate(&mut self, size: u64, align: u64) -> StackSlot {
        self.objects.push(StackObject { size, align, offset: 0, fixed: false, buffer: Buffer::None })
    }

    pub fn fixed(&mut self, size: u64, offset: i64) -> StackSlot {
        self.objects.push(StackObject { size, align: 1, offset, fixed: true, buffer: Buffer::None })
    }
}

impl Function {
    /// Whether the function is under a restriction. The legalizer adds those of the target to its own.
    #[inline]
    pub fn is_restricted_to(&self, restriction: crate::Features) -> bool {
        self.frame.features.added.contains(restriction)
    }

    /// Sets [`Frame::exposes_returns_twice`] if the function names a callee that returns twice. As C compilers do,
    /// it knows the standard ones by name: code that forgot to say so would be wrong only now and then.
    pub fn note_returns_twice(&mut self, symbols: &SymbolTable) {
        let found = self.symbols_used().any(|symbol| symbols[symbol].may_return_twice());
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
