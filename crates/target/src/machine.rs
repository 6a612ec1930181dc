//! What the passes after selection ask of a target.

use crate::Context;
use mirlin_mir::{
    Block, Error, Function, Inst, Opcode, Operand, PhysReg, Position, RegClass, Result, StackSlot, Trap,
    Units,
};

/// Whether an instruction can run in a delay slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum SlotUse {
    Never,
    /// Only where it would have run anyway.
    InOrder,
    /// On any path: it cannot trap, and changes nothing but its result.
    Speculative,
}

/// A finished frame. Offsets count from the first stack argument, which is the canonical frame address.
#[derive(Default)]
pub struct FrameLayout {
    /// The callee-saved registers to save, apart from the frame pointer when it is used as one.
    pub saved: Vec<PhysReg>,
    pub frame_pointer: bool,
    /// The registers that the body writes.
    pub written: Units,
    /// The distance down to the stack pointer after the prologue.
    pub size: u64,
    /// The room that tail calls need for their arguments, beyond the function's own. The prologue takes it first, and
    /// from then on the frame is that of a function that was called with so much more.
    pub growth: u64,
    /// The frame pointer must point to the caller's and the return address, even if the ABI does not ask for that.
    pub record: bool,
    pub check: Option<StackCheck>,
}

/// What a prologue compares the stack pointer with, before it changes anything.
pub struct StackCheck {
    /// The limit is reached from this register, by loading a word at each of the offsets in turn.
    pub base: PhysReg,
    pub loads: Vec<i64>,
    /// How far the function may lower the stack pointer.
    pub depth: i64,
    pub trap: Trap,
}

impl FrameLayout {
    /// The least size of the guard below a stack. Code reads a byte in each such step of what it takes.
    pub const PROBE_STEP: u64 = 4096;

    /// The part of `amount` that is taken page by page, with a probe in each.
    pub fn probed_part(amount: i64) -> i64 {
        amount - amount % FrameLayout::PROBE_STEP as i64
    }
}

/// The target's part of frame lowering.
pub trait Frames {
    /// Adds what the ABI asks of the body itself, while stack objects can still be made.
    fn prepare(&self, _func: &mut Function, _cx: &Context<'_>) -> Result<()> {
        Ok(())
    }

    /// The bytes at the top of the frame that hold the return address and the saved registers.
    fn save_area(&self, frame: &FrameLayout) -> u64;

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout);

    /// Also pops `released` bytes of arguments.
    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64);

    /// Adds `amount` to the stack pointer.
    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64);

    /// Rewrites operand `index`, which names the stack object at `offset`, to use a register.
    fn resolve_stack(
        &self,
        func: &mut Function,
        inst: Inst,
        index: usize,
        offset: i64,
        frame: &FrameLayout,
    ) -> Result<()>;
}

/// The target's part of the passes that follow selection.
pub trait Machine: Frames + Sync {
    /// Turns a `COPY` between physical registers into a real instruction.
    fn lower_copy(&self, func: &mut Function, inst: Inst, to: PhysReg, from: PhysReg) -> Result<()>;

    /// Emits, before a pseudo-instruction of the target's own, the instructions that it stands for.
    /// Returns false if it is not one.
    fn expand(&self, _func: &mut Function, _inst: Inst) -> bool {
        false
    }

    /// Stores a register of `class`. Like the reload and the copy, this must leave the flags alone.
    fn spill(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot);

    fn reload(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot);

    /// The input of an instruction that another form of it takes from memory.
    fn memory_input(&self, _opcode: Opcode) -> Option<usize> {
        None
    }

    /// Changes `inst` to that form, with `slot` for that input.
    fn read_from_stack(&self, _func: &mut Function, _inst: Inst, _slot: StackSlot) {}

    /// Shortens allocated code where a few adjacent instructions show how.
    fn improve(&self, _func: &mut Function) -> Result<()> {
        Ok(())
    }

    /// The unconditional branch. Its only operand is the target.
    fn jump(&self) -> Opcode;

    /// Makes a conditional branch go to `target` on the opposite condition.
    fn invert_branch(&self, func: &mut Function, inst: Inst, target: Block);

    /// Whether a direct branch reaches a target `distance` bytes after its own start.
    fn branch_reaches(&self, opcode: Opcode, distance: i64) -> bool;

    /// The opcode that takes the same operands as a branch and reaches further, if there is one.
    fn long_form(&self, opcode: Opcode) -> Option<Opcode>;

    /// For a branch with no long form: ends a block with a sequence that reaches `target` at any distance.
    /// The canonical frame address at `at` is a register plus an offset.
    fn long_jump(
        &self,
        _func: &mut Function,
        _cx: &Context<'_>,
        _at: Position,
        _target: Block,
        _frame: (PhysReg, i32),
    ) -> Result<()> {
        Err(Error::new("the branch cannot reach"))
    }

    fn slot_use(&self, _func: &Function, _inst: Inst) -> SlotUse {
        SlotUse::Never
    }
}
