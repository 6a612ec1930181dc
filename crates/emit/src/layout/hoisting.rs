//! Moving the identical leading instructions of a block's two successors into that block.

use mirlin_mir::analysis::{Cfg, UnitEffects};
use mirlin_mir::{Block, Function, Inst, Traits, op};
use mirlin_target::Context;

const MEMORY: Traits = Traits::LOADS.union(Traits::STORES);
const PINNED: Traits = Traits::TERMINATOR.union(Traits::CALL).union(Traits::EFFECT).union(Traits::PSEUDO);

/// Successors come first, so that an instruction can rise through a whole tree of branches.
pub(crate) fn hoist(func: &mut Function, cx: &Context<'_>, cfg: &Cfg) {
    for &block in cfg.order().iter().rev() {
        let &[a, b] = cfg.succs(block) else { continue };
        let is_private = |arm: Block| cfg.preds(arm).len() == 1 && func.blocks[arm].label.is_none();
        if is_private(a) && is_private(b) && func.unwind_of(block).is_none() {
            hoist_from(func, cx, block, [a, b]);
        }
    }
}

fn hoist_from(func: &mut Function, cx: &Context<'_>, block: Block, arms: [Block; 2]) {
    let common = |func: &Function| {
        let pair = func.first(arms[0]).zip(func.first(arms[1]));
        pair.filter(|&(a, b)| !func.is(a, PINNED) && func.are_identical(a, b))
    };
    let Some(branch) = common(func).and(func.first_terminator(block)) else { return };
    // All that the terminators name counts: operands and implicit registers, whether or not the value is used.
    let mut passed = func
        .terminators(block)
        .map(|inst| UnitEffects::of(func, inst))
        .fold(UnitEffects::default(), UnitEffects::and);
    // A comparison stays next to its branch, which lets processors fuse the two.
    let compares =
        |&inst: &Inst| !func.is(inst, PINNED) && UnitEffects::of(func, inst).writes & passed.reads != 0;
    let first_passed = func.prev(branch).filter(compares).unwrap_or(branch);
    passed = passed.and(UnitEffects::of(func, first_passed));
    // The unwind table describes each change of the stack pointer in its place.
    passed.reads |= func.isa.reg(cx.target.abi.stack_pointer).units;

    while let Some((inst, twin)) = common(func) {
        let reorders_memory = func.is(inst, MEMORY) && func.is(first_passed, MEMORY);
        let is_described = func.next(inst).is_some_and(|next| func.opcode(next) == op::CFI_INSTRUCTION);
        if reorders_memory || is_described || !UnitEffects::of(func, inst).commutes_with(passed) {
            break;
        }
        for own in [inst, twin] {
            func.prepare_to_rise(own, func.block_of(own), inst, first_passed);
        }
        func.move_to(inst, func.before(first_passed));
        func.erase(twin);
    }
}
