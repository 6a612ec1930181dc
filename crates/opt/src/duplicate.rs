//! Copying blocks within a function.
//!
//! Each value that a copied block defines becomes a variable, which the block and its copies write as they end. So
//! copies can be wired in any way, and PHI synthesis then makes SSA form again.

use crate::code::has_plain_edges;
use crate::copy::{assignment, set_assignment};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Operand, Position, Reg, Result, edit, operands};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Duplicator {
    /// The block that each copy is of. A PHI takes from the copy what it lists for that.
    origins: SecondaryMap<Block, Option<Block>>,
    /// The writes of variables in each block that has been copied.
    writes: FxHashMap<Block, Vec<Inst>>,
    all_writes: Vec<Inst>,
    /// Each copy, after the block that it follows in the layout.
    added: Vec<(Block, Block)>,
    renamed: FxHashMap<Reg, Reg>,
}

pub(crate) fn can_duplicate(func: &Function, block: Block) -> bool {
    let is_unique = |inst: Inst| matches!(func.opcode(inst), G_LANDINGPAD | G_PARAMS | G_SETJMP);
    func.blocks[block].label.is_none()
        && has_plain_edges(func, block)
        && !func.insts(block).any(is_unique)
        && !func.frame.exposes_returns_twice
}

impl Duplicator {
    /// The operands of `inst`, with new registers for the results that `is_local`, and for later uses of those.
    fn rename(&mut self, func: &mut Function, inst: Inst, is_local: bool) -> Vec<Operand> {
        let mut operands = func.operands(inst).to_vec();
        let defs = func.num_defs(inst);
        let is_phi = func.is_phi(inst);
        if !is_phi {
            for input in &mut operands[defs..] {
                input.map_reg(|reg| self.renamed.get(&reg).copied().unwrap_or(reg));
            }
        }
        if is_local {
            for result in &mut operands[..defs] {
                result.map_reg(|old| {
                    let new = func.new_reg(func.ty(old));
                    self.renamed.insert(old, new);
                    new
                });
            }
        }
        operands
    }

    fn insert_like(func: &mut Function, inst: Inst, at: Position, operands: &[Operand]) -> Inst {
        let copy = func.insert_with_defs(
            Position { loc: func.loc(inst), ..at },
            func.opcode(inst),
            func.num_defs(inst),
            operands,
        );
        func.set_flags(copy, func.flags(inst));
        set_assignment(func, copy, assignment(func, inst));
        copy
    }

    fn make_variables(&mut self, func: &mut Function, block: Block) -> Vec<Inst> {
        self.renamed.clear();
        let mut results = Vec::new();
        for inst in func.insts(block).collect::<Vec<_>>() {
            results.extend(func.defs(inst).iter().filter_map(|def| def.reg()));
            let operands = self.rename(func, inst, true);
            Self::insert_like(func, inst, func.before(inst), &operands);
            func.erase(inst);
        }
        let at = func.before_terminators(block);
        results.into_iter().map(|reg| func.insert(at, COPY, operands![reg, self.renamed[&reg]])).collect()
    }

    /// A copy of `block` that nothing leads to yet. Its PHIs keep the inputs from the predecessors that `is_for`.
    pub fn copy(
        &mut self,
        func: &mut Function,
        block: Block,
        anchor: Block,
        is_for: impl Fn(Block) -> bool,
    ) -> Block {
        if !self.writes.contains_key(&block) {
            let writes = self.make_variables(func, block);
            self.all_writes.extend(&writes);
            self.writes.insert(block, writes);
        }
        let copy = func.new_block();
        let mut writes = self.writes[&block].clone().into_iter().peekable();
        func.blocks[copy].cold = func.blocks[block].cold;
        self.renamed.clear();
        for inst in func.insts(block).collect::<Vec<_>>() {
            let is_write = writes.next_if_eq(&inst).is_some();
            let mut operands = self.rename(func, inst, !is_write);
            if func.is_phi(inst) {
                let kept = operands[1..].chunks_exact(2).filter(|pair| pair[1].block().is_some_and(&is_for));
                operands = operands[..1].iter().chain(kept.flatten()).copied().collect();
            }
            let new = Self::insert_like(func, inst, Position::end_of(copy), &operands);
            if is_write {
                self.all_writes.push(new);
            }
        }
        self.origins[copy] = Some(block);
        self.added.push((anchor, copy));
        copy
    }

    /// Returns whether anything was copied.
    pub fn finish(self, func: &mut Function) -> Result<bool> {
        if self.added.is_empty() {
            return Ok(false);
        }
        edit::place_after(func, self.added);
        let cfg = func.cfg();
        edit::repair_phis(func, &cfg, |block| self.origins[block].unwrap_or(block));
        let cfg = edit::remove_unreachable(func);
        // A variable that is left with one write is a plain value again, and must know its definition.
        for write in self
            .all_writes
            .into_iter()
            .filter(|&write| cfg.is_reachable(func.block_of(write)))
            .collect::<Vec<_>>()
        {
            let [variable, value] = func.regs_of(write);
            func.replace(write, COPY, operands![variable, value]);
        }
        edit::synthesize_phis(func).map(|_| true)
    }
}
