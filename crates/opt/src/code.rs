//! Small questions that several passes ask of instructions.

use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Function, Inst, IntPredicate, Opcode, Operand, Position, Reg, SourceLoc, StackSlot, Traits, edit,
    operands,
};

/// Whether the passes can work on a function: it names nothing of a target, and its records are still there.
pub fn is_portable(func: &Function) -> bool {
    let is_generic = |inst: Inst| match func.opcode(inst) {
        PHI | IMPLICIT_DEF | SUBREG_TO_REG | INSERT_SUBREG | CFI_INSTRUCTION | G_JUMP_TABLE | G_BRJT => false,
        COPY | KEEP_ALIVE => func.operands(inst).iter().all(|operand| matches!(operand, Operand::Reg(_))),
        opcode => opcode.0 < FIRST_TARGET,
    };
    !func.properties.is_lowered()
        && func.signature.is_some()
        && func.frame.funclets.is_none()
        && func.debug.as_ref().is_none_or(|debug| !debug.is_tracked())
        && func.frame.objects.values().all(|object| !object.fixed)
        && func.regs.values().all(|data| data.is_plain())
        && func.all_insts().all(is_generic)
}

/// The graph that a pass works on. Every block in it ends in a jump, and is reachable unless it only holds a label.
pub(crate) fn graph(func: &mut Function) -> std::sync::Arc<Cfg> {
    edit::make_jumps_explicit(func, G_BR);
    edit::remove_unreachable(func)
}

/// The registers that an instruction reads.
#[inline]
pub(crate) fn uses(func: &Function, inst: Inst) -> impl Iterator<Item = Reg> + '_ {
    func.inputs(inst).iter().filter_map(|input| input.reg())
}

/// Whether an instruction must stay though nothing reads its results.
#[inline]
pub(crate) fn is_pinned(func: &Function, inst: Inst) -> bool {
    func.has_effect(inst) || func.opcode(inst) == G_LANDINGPAD
}

/// Whether an instruction has a place among the effects, but neither touches memory nor stops the program.
#[inline]
pub(crate) fn is_hint(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), LIFETIME_START | LIFETIME_END | G_PREFETCH)
}

/// The stack object of a lifetime marker.
#[inline]
pub(crate) fn marked_object(func: &Function, inst: Inst) -> Option<StackSlot> {
    match (func.is_lifetime_marker(inst), func.operands(inst)) {
        (true, &[Operand::Stack(slot)]) => Some(slot),
        _ => None,
    }
}

/// Whether an instruction copies or fills a block of memory.
#[inline]
pub(crate) fn is_block_move(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), G_MEMCPY | G_MEMMOVE | G_MEMSET | G_MEMCPY_INLINE | G_MEMSET_INLINE)
}

/// Whether an instruction can run where it would not have, with no harm.
pub(crate) fn cannot_fault(func: &Function, inst: Inst) -> bool {
    match func.opcode(inst) {
        G_UDIV | G_UREM | G_SDIV | G_SREM => {
            !matches!(func.constant_value(func.reg(inst, 2)), None | Some(0 | -1))
        }
        // It may stand behind a test of whether the processor has it.
        G_INTRINSIC => false,
        // The C library's may set `errno`.
        opcode if MATH_FUNCTIONS.iter().any(|row| row.0 == opcode) => false,
        _ => {
            !is_pinned(func, inst)
                && !func.is(inst, Traits::LOADS)
                && !func.is_phi(inst)
                && !func.is_record(inst)
        }
    }
}

/// About how many machine instructions one becomes.
pub(crate) fn cost(func: &Function, inst: Inst) -> u32 {
    let count = func.inputs(inst).len() as u32;
    match func.opcode(inst) {
        G_CONSTANT | G_FCONSTANT | G_FRAME_INDEX | G_GLOBAL_VALUE | G_IMPLICIT_DEF | G_PARAMS | G_PHI => 0,
        COPY | G_TRUNC | G_PTRTOINT | G_INTTOPTR | G_BITCAST | G_BR | G_RETURN | UNREACHABLE | STACK_MAP => 0,
        LIFETIME_START | LIFETIME_END | G_OPAQUE => 0,
        G_PTR_ADD => func.constant_value(func.reg(inst, 2)).is_none().into(),
        G_CALL | G_MEMCPY | G_MEMMOVE | G_MEMSET | G_MEMCPY_INLINE | G_MEMSET_INLINE => count,
        G_SWITCH | G_BRINDIRECT | G_BUILD_VECTOR => count / 2,
        _ => (!func.is_record(inst)).into(),
    }
}

pub(crate) fn block_cost(func: &Function, block: Block) -> u32 {
    func.insts(block).map(|inst| cost(func, inst)).sum()
}

/// The condition that a block ends with, and where it goes if that holds and if not.
pub(crate) fn two_way(func: &Function, block: Block) -> Option<(Reg, [Block; 2])> {
    let test = func.first_terminator(block).filter(|&test| func.opcode(test) == G_BRCOND)?;
    Some((func.reg(test, 0), [func.branch_target(test)?, func.branch_target(func.next(test)?)?]))
}

/// Where a block goes, if it ends in nothing but a jump.
pub(crate) fn one_way(func: &Function, block: Block) -> Option<Block> {
    func.branch_target(func.first_terminator(block).filter(|&jump| func.opcode(jump) == G_BR)?)
}

/// Makes a jump the only terminator of a block.
pub(crate) fn end_with_jump(func: &mut Function, block: Block, target: Block) {
    let at = Position { before: None, ..func.before_terminators(block) };
    while let Some(last) = func.last(block).filter(|&last| func.is(last, Traits::TERMINATOR)) {
        func.erase(last);
    }
    func.insert(at, G_BR, operands![target]);
}

/// Whether the edges out of a block can be made to lead elsewhere.
pub(crate) fn has_plain_edges(func: &Function, block: Block) -> bool {
    func.first_terminator(block).is_some_and(|inst| matches!(func.opcode(inst), G_BR | G_BRCOND | G_SWITCH))
}

/// Whether an edge leads back to `block`, as in a loop.
pub(crate) fn is_reentered(cfg: &Cfg, block: Block) -> bool {
    cfg.preds(block).iter().any(|&from| cfg.rank(from) >= cfg.rank(block))
}

/// The last place in a block for a value that all its successors see. A call stays next to its `UNWIND`.
pub(crate) fn end_of(func: &Function, block: Block) -> Position {
    let call = func.unwind_of(block).and_then(|unwind| func.unwinding_call(unwind));
    let at = call.map_or(func.before_terminators(block), |call| before_call(func, call));
    Position { loc: SourceLoc::default(), ..at }
}

/// The place before an instruction, and before its `STACK_MAP` if it is a call that has one.
pub(crate) fn before_call(func: &Function, inst: Inst) -> Position {
    func.before(map_of(func, inst).unwrap_or(inst))
}

/// The `STACK_MAP` of a call, which nothing but records may part from it.
pub(crate) fn map_of(func: &Function, call: Inst) -> Option<Inst> {
    let mut earlier = std::iter::successors(func.prev(call), |&inst| func.prev(inst));
    earlier.find(|&inst| !func.is_record(inst)).filter(|&inst| func.opcode(inst) == STACK_MAP)
}

/// The outcome of a comparison of two constants, each sign-extended from one width.
pub(crate) fn holds(predicate: IntPredicate, a: i64, b: i64) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
    match predicate.unsigned() {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt => order.is_gt(),
        Uge => order.is_ge(),
        Ult => order.is_lt(),
        _ => order.is_le(),
    }
}

/// The first input and the constant second one, if `reg` is made by `opcode`.
#[inline]
pub(crate) fn with_constant(func: &Function, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
    let [_, a, b] = func.regs_of(func.def_with(reg, opcode)?);
    Some((a, func.constant_value(b)?))
}

/// Turns an instruction with one integer result into a constant.
pub(crate) fn give_number(func: &mut Function, inst: Inst, number: i64) {
    let result = func.reg(inst, 0);
    let word = |index: usize| (if index == 0 { number } else { number >> 63 }) as u64;
    let answer = func.int_operand(func.ty(result).bits(), word);
    func.replace(inst, G_CONSTANT, &[result.into(), answer]);
}
