//! What the passes after selection ask of a target.

use crate::{Context, Frames};
use mirlin_mir::{
    Block, Error, Function, Inst, Opcode, Operand, PhysReg, Position, RegClass, Result, StackSlot,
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

    /// The width of the vectors that loops should use, or zero if there are none.
    fn vector_bits(&self, _cx: &Context<'_>) -> u32 {
        0
    }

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

    /// Lets an indirect jump reach this place, where the processor checks that.
    fn mark_target(&self, _func: &mut Function, _at: Position) {}

    /// Makes a tail call, whose epilogue is there, into one that the mark at a function's entry accepts.
    fn fit_tail_call(&self, _func: &mut Function, _call: Inst) {}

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
        Err(Error::limit("the branch cannot reach"))
    }

    fn slot_use(&self, _func: &Function, _inst: Inst) -> SlotUse {
        SlotUse::Never
    }
}
