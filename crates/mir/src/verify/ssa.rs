//! Definitions: each virtual register has one, which dominates its uses. Outside SSA form one may have several
//! copies instead, and every path to a use must pass one of them.

use crate::analysis::{Cfg, Dominators, Variables, unwritten_read};
use crate::{Block, EntityRef, Error, Function, Inst, Properties, Reg, Result, op};
use std::cell::{Cell, LazyCell};

pub(super) fn check(func: &Function, cfg: &Cfg, unwinds: &[Inst]) -> Result<()> {
    let is_ssa = func.properties.contains(Properties::SSA);
    // Unoptimised code has few values that leave their blocks, and often only from the entry.
    let dominators = LazyCell::new(|| Dominators::new(cfg));
    let (homes, is_variable) = definitions(func, is_ssa)?;
    let mut passed = vec![false; func.regs.len()];
    if !unwinds.is_empty() {
        check_results_of_unwinding_calls(func, cfg, &dominators, unwinds)?;
    }
    // A variable whose first write dominates its reads, as where it is declared with a value, needs no more.
    let needs_flow = Cell::new(false);
    let check_use = |reg: Reg, block: Block, defined_above: bool| {
        let home = homes[reg.index()].map(|inst| func.block_of(inst));
        let is_available = |home: Block| match home == block {
            _ if !cfg.is_reachable(block) => true,
            true => defined_above,
            false => home == func.layout[0] || dominators.dominates(home, block),
        };
        let name = || func.name_of(reg);
        match home {
            Some(home) if is_available(home) => Ok(()),
            Some(_) if is_variable[reg.index()] => {
                needs_flow.set(true);
                Ok(())
            }
            _ if !is_ssa && !cfg.is_reachable(block) => Ok(()),
            _ if !is_ssa => Err(unwritten_read(func, cfg, reg, block)),
            Some(_) => Err(Error::new(format!("the definition of {} does not dominate this use", name()))),
            None => Err(Error::new(format!("{} is used but never defined", name()))),
        }
    };

    // The last PHI that had an input from each block.
    let mut listed = vec![None; func.blocks.len()];
    // A record may name a value that is not there. Its variable is then unknown.
    for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
        let block = func.block_of(inst);
        let mut check_uses = || {
            if !func.is_phi(inst) {
                let mut regs = func.inputs(inst).iter().filter_map(|operand| operand.reg());
                return regs.try_for_each(|reg| check_use(reg, block, passed[reg.index()]));
            }
            require!(block != func.layout[0], "the entry block cannot hold a PHI");
            for (reg, from) in func.phi_inputs(inst) {
                require!(listed[from.index()].replace(inst) != Some(inst), "the PHI lists {from} twice");
                check_use(reg, from, true)?;
            }
            let preds = cfg.preds(block);
            for pred in preds {
                require!(
                    listed[pred.index()] == Some(inst),
                    "the PHI has no input for the predecessor {pred}"
                );
            }
            require!(
                func.inputs(inst).len() == 2 * preds.len(),
                "the PHI lists a block that is no predecessor"
            );
            Ok(())
        };
        check_uses().map_err(|error| error.or_at(inst))?;
        for reg in func.defs(inst).iter().filter_map(|operand| operand.reg()) {
            passed[reg.index()] = true;
        }
    }
    if !needs_flow.get() {
        return Ok(());
    }

    Variables::new(func, cfg, &dominators).map(drop)
}

/// By register: its first definition, and whether it has more.
fn definitions(func: &Function, is_ssa: bool) -> Result<(Vec<Option<Inst>>, Vec<bool>)> {
    let mut homes = vec![None; func.regs.len()];
    let mut is_variable = vec![false; func.regs.len()];
    for inst in func.all_insts() {
        for reg in func.defs(inst).iter().filter_map(|operand| operand.reg()) {
            let Some(first) = homes[reg.index()] else {
                homes[reg.index()] = Some(inst);
                continue;
            };
            let rule = match [first, inst].map(|def| func.opcode(def) == op::COPY) {
                [true, true] if !is_ssa => {
                    is_variable[reg.index()] = true;
                    continue;
                }
                [true, true] => "that needs 'isSSA: false'",
                _ => "only copies may do that",
            };
            let name = func.name_of(reg);
            let block = func.block_of(inst);
            let note = Error::at(first, format!("the first definition is in {}", func.block_of(first)));
            return Err(
                Error::at(inst, format!("{name} is defined again in {block}, and {rule}")).with_note(note)
            );
        }
    }
    Ok((homes, is_variable))
}

/// The results of a call exist only if it returns, so that edge must be on every path to a use.
fn check_results_of_unwinding_calls(
    func: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    unwinds: &[Inst],
) -> Result<()> {
    // For each result: the call's block, the one that it returns to, and whether that is first entered by this edge.
    let mut edges = rustc_hash::FxHashMap::default();
    for call in unwinds
        .iter()
        .filter_map(|&unwind| func.unwinding_call(unwind))
        .filter(|&call| func.opcode(call) == op::G_CALL)
    {
        let home = func.block_of(call);
        let next = cfg.succs(home).get(1).copied();
        let is_later = |&from: &Block| {
            from == home
                || !cfg.is_reachable(from)
                || next.is_some_and(|next| dominators.dominates(next, from))
        };
        let is_only_way =
            next.is_some_and(|next| cfg.is_reachable(next) && cfg.preds(next).iter().all(is_later));
        edges.extend(
            func.defs(call).iter().filter_map(|def| def.reg()).map(|reg| (reg, (home, next, is_only_way))),
        );
    }
    if edges.is_empty() {
        return Ok(());
    }
    for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
        for (index, operand) in func.operands(inst).iter().enumerate().skip(func.num_defs(inst)) {
            let Some((&reg, &(home, next, is_only_way))) =
                operand.reg().and_then(|reg| edges.get_key_value(&reg))
            else {
                continue;
            };
            let from = func.is_phi(inst).then(|| func.operand(inst, index + 1).block()).flatten();
            let block = from.unwrap_or(func.block_of(inst));
            let has_returned = !cfg.is_reachable(block)
                || from == Some(home) && next == Some(func.block_of(inst))
                || is_only_way && next.is_some_and(|next| dominators.dominates(next, block));
            if !has_returned {
                return Err(Error::at(
                    inst,
                    format!("{} has no value here if its call unwinds", func.name_of(reg)),
                ));
            }
        }
    }
    Ok(())
}
