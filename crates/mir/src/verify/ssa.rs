//! Static single assignment: one definition for each virtual register, which dominates its uses.

use crate::analysis::{Cfg, Dominators};
use crate::*;

pub(super) fn check(func: &Function, cfg: &Cfg) -> Result<()> {
    let mut homes: Vec<Option<Block>> = vec![None; func.regs.len()];
    for inst in func.all_insts() {
        for reg in func.defs(inst).iter().filter_map(|operand| operand.reg()) {
            if homes[reg.index()].replace(func.block_of(inst)).is_some() {
                return Err(Error::at(inst, format!("{reg} is defined more than once")));
            }
        }
    }

    let dominators = Dominators::new(cfg);
    let mut passed = vec![false; func.regs.len()];
    let check_use = |reg: Reg, block: Block, defined_above: bool| {
        let Some(home) = homes[reg.index()] else {
            return Err(Error::new(format!("{reg} is used but never defined")));
        };
        if !cfg.is_reachable(block) {
            return Ok(());
        }
        let available = if home == block { defined_above } else { dominators.dominates(home, block) };
        require!(available, "the definition of {reg} does not dominate this use");
        Ok(())
    };
    // The last PHI that had an input from each block.
    let mut listed = vec![None; func.blocks.len()];
    for inst in func.all_insts() {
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
    Ok(())
}
