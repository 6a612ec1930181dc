//! Clang sends every computed `goto` of an interpreter through one block. Each gets its own copy back, which saves a
//! jump, and lets the processor predict each apart.

use mirlin_mir::analysis::Cfg;
use mirlin_mir::*;
use mirlin_target::Context;

const MAX_LENGTH: usize = 12;
/// Each copy lists every target, so this keeps the function's size in proportion.
const MAX_TARGETS: usize = 300;

/// Every block must end in an explicit jump or a barrier.
pub(crate) fn duplicate_dispatch(func: &mut Function, cx: &Context<'_>, cfg: &Cfg) {
    let mut added = Vec::new();
    for &block in cfg.order() {
        let goes_by_address = func.last(block).is_some_and(|last| {
            func.is(last, Traits::INDIRECT)
                && func.operands(last).iter().any(|operand| operand.block().is_some())
        });
        if !goes_by_address
            || func.insts(block).nth(MAX_LENGTH).is_some()
            || cfg.succs(block).len() > MAX_TARGETS
        {
            continue;
        }
        let insts: Vec<_> = func.insts(block).collect();
        for &from in cfg.preds(block).iter().skip(1) {
            let only_jump =
                func.first_terminator(from).filter(|&inst| func.opcode(inst) == cx.target.machine.jump());
            let Some(jump) = only_jump else { continue };
            let own = func.new_block();
            for &inst in &insts {
                let copy = func.duplicate(inst, Position::end_of(own));
                func.debug.iter_mut().for_each(|debug| debug.facts[copy] = debug.facts[inst].clone());
            }
            func.debug.iter_mut().for_each(|debug| debug.entry_facts[own] = debug.entry_facts[block].clone());
            func.operands_mut(jump)[0] = own.into();
            added.push((from, own));
        }
    }
    edit::place_after(func, added);
}
