//! Definitions: each virtual register has one, which dominates its uses. Outside SSA form one may have several
//! copies instead, and every path to a use must pass one of them.

use crate::analysis::{Cfg, Dominators, Variables, unwritten_read};
use crate::{Block, EntityRef, Error, Function, Inst, Properties, Reg, Result, op};
use cranelift_entity::packed_option::PackedOption;
use std::cell::LazyCell;

/// A register's first definition in the layout. A variable that the caller answers for has only the entry block.
#[derive(Clone, Copy, Default)]
struct Home {
    block: PackedOption<Block>,
    inst: PackedOption<Inst>,
}

/// What a walk in layout order learns. Most uses come after their definition, in its block or with that in the entry.
pub(super) struct Definitions {
    entry: Block,
    /// No register may have two definitions, but for the caller's variables.
    is_ssa: bool,
    homes: Vec<Home>,
    /// Each other use, and each PHI.
    doubts: Vec<(Inst, PackedOption<Reg>)>,
    repeats: Vec<(Inst, Reg)>,
}

impl Definitions {
    pub fn new(func: &Function, variables: &[Reg]) -> Definitions {
        let entry = func.layout[0];
        let mut homes = vec![Home::default(); func.regs.len()];
        for variable in variables {
            homes[variable.index()].block = entry.into();
        }
        let is_ssa = func.properties.contains(Properties::SSA) || !variables.is_empty();
        Definitions { entry, is_ssa, homes, doubts: Vec::new(), repeats: Vec::new() }
    }

    pub fn note(&mut self, func: &Function, block: Block, inst: Inst) {
        if func.is_phi(inst) {
            self.doubts.push((inst, None.into()));
        } else {
            for input in func.inputs(inst) {
                if let Some(reg) = input.reg() {
                    self.note_use(block, inst, reg);
                }
            }
        }
        for def in func.defs(inst) {
            if let Some(reg) = def.reg() {
                self.note_def(block, inst, reg);
            }
        }
    }

    /// The same, for an instruction that is not a PHI and has just these registers.
    #[inline(always)]
    pub fn note_all<const D: usize, const U: usize>(
        &mut self,
        block: Block,
        inst: Inst,
        defs: [Reg; D],
        uses: [Reg; U],
    ) {
        for reg in uses {
            self.note_use(block, inst, reg);
        }
        for reg in defs {
            self.note_def(block, inst, reg);
        }
    }

    #[inline(always)]
    fn note_use(&mut self, block: Block, inst: Inst, reg: Reg) {
        let home = self.homes[reg.index()].block.expand().map_or(u32::MAX, Block::as_u32);
        // Which of the two it is cannot be predicted, so they share a branch.
        if (home ^ block.as_u32()).min(home ^ self.entry.as_u32()) != 0 {
            self.doubts.push((inst, reg.into()));
        }
    }

    #[inline(always)]
    fn note_def(&mut self, block: Block, inst: Inst, reg: Reg) {
        let home = &mut self.homes[reg.index()];
        if home.block.is_none() {
            *home = Home { block: block.into(), inst: inst.into() };
        } else if home.inst.is_some() {
            self.repeats.push((inst, reg));
        }
    }

    pub fn check(&self, func: &Function, cfg: &Cfg, unwinds: &[Inst]) -> Result<()> {
        let is_ssa = self.is_ssa;
        let dominators = LazyCell::new(|| Dominators::new(cfg));
        let is_variable = self.variables(func, is_ssa)?;
        if !unwinds.is_empty() {
            check_results_of_unwinding_calls(func, cfg, &dominators, unwinds)?;
        }
        // A variable whose first write dominates its reads, as where it is declared with a value, needs no more.
        let mut needs_flow = false;
        let mut check_use = |reg: Reg, block: Block, is_at_end: bool| {
            let is_available = |home: Block| match home == block {
                _ if !cfg.is_reachable(block) => true,
                true => is_at_end,
                false => {
                    home == self.entry || cfg.preds(block) == [home] || dominators.dominates(home, block)
                }
            };
            let name = || func.name_of(reg);
            match self.homes[reg.index()].block.expand() {
                Some(home) if is_available(home) => Ok(()),
                Some(_) if is_variable.get(reg.index()) == Some(&true) => {
                    needs_flow = true;
                    Ok(())
                }
                _ if !is_ssa && !cfg.is_reachable(block) => Ok(()),
                _ if !is_ssa => Err(unwritten_read(func, cfg, reg, block)),
                Some(_) => {
                    Err(Error::new(format!("the definition of {} does not dominate this use", name())))
                }
                None => Err(Error::new(format!("{} is used but never defined", name()))),
            }
        };

        // The last PHI that had an input from each block.
        let mut listed = Vec::new();
        for &(inst, reg) in &self.doubts {
            let block = func.block_of(inst);
            let mut check_uses = || {
                if let Some(reg) = reg.expand() {
                    return check_use(reg, block, false);
                }
                require!(block != self.entry, "the entry block cannot hold a PHI");
                listed.resize(func.blocks.len(), None);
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
        }
        if needs_flow { Variables::new(func, cfg, &dominators).map(drop) } else { Ok(()) }
    }

    /// By register, whether it has several definitions. Empty if none has.
    fn variables(&self, func: &Function, is_ssa: bool) -> Result<Vec<bool>> {
        let mut is_variable = Vec::new();
        for &(inst, reg) in &self.repeats {
            let first = self.homes[reg.index()].inst.unwrap();
            let rule = match [first, inst].map(|def| func.opcode(def) == op::COPY) {
                [true, true] if !is_ssa => {
                    is_variable.resize(func.regs.len(), false);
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
        Ok(is_variable)
    }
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
