//! Marking the places that an indirect jump may reach. The prologue marks the entry.

use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, Error, Function, Hardening, Operand, Result, Traits, op};
use mirlin_target::Context;

/// Those are labels, the entries of jump tables, landing pads, and wherever `longjmp` may come back to.
pub fn mark_branch_targets(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    if !cx.symbols.is_hardened(Hardening::BranchTargets) {
        return Ok(());
    }
    let machine = cx.target.machine;
    let mut is_target = SecondaryMap::<Block, bool>::new();
    for &target in func.jump_tables.values().flatten() {
        is_target[target] = true;
    }
    let is_notable = |&inst: &_| func.is(inst, Traits::CALL) || func.opcode(inst) == op::UNWIND;
    for inst in func.all_insts().filter(is_notable).collect::<Vec<_>>() {
        if func.opcode(inst) == op::UNWIND {
            is_target[func.handler(inst).pad] = true;
        } else if func.is(inst, Traits::RETURN) {
            machine.fit_tail_call(func, inst);
        } else if func.frame.exposes_returns_twice {
            // A call of the global offset table's entry names no symbol, so any call may be the one.
            if func.next(inst).is_none_or(|next| func.opcode(next) != op::UNWIND) {
                machine.mark_target(func, func.after(inst));
            } else if let Operand::Symbol(to) = func.operand(inst, 0)
                && cx.symbols[to.symbol].may_return_twice()
            {
                let message =
                    "a call that both returns twice and unwinds is not supported yet with 'branch-targets'";
                return Err(Error::unsupported(message).or_at(inst));
            }
        }
    }
    for index in 1..func.layout.len() {
        let block = func.layout[index];
        if is_target[block] || func.blocks[block].label.is_some() {
            machine.mark_target(func, func.start_of(block));
        }
    }
    Ok(())
}
