//! Branches with many targets.

use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::plans::{self, Run, Search};
use mirlin_mir::{Block, Emit, Extension, Inst, Reg, Type, operands};

impl Legalizer<'_> {
    /// A binary search that ends in tests for a few values, or in a table for many that are close together.
    pub fn lower_switch(&mut self, inst: Inst) -> bool {
        let value = self.func.reg(inst, 0);
        let ty = self.func.ty(value);
        let default = self.func.operand(inst, 1).block().expect("the verifier checks the default");
        if ty.bits() > 64 {
            for (case, target) in self.func.cases(inst).collect::<Vec<_>>() {
                let case = self.value(G_CONSTANT, ty, &[case]);
                let matches = self.icmp(Eq, value, case);
                self.branch_if(matches, target);
            }
            self.inst(G_BR, operands![default]);
            return true;
        }

        let runs = self.func.runs(inst);
        let value = self.extended(value, Extension::Zero);
        let mut work = vec![(self.continue_in_new_block(), &runs[..])];
        while let Some((block, runs)) = work.pop() {
            self.switch_to(block);
            if self.test_bits(value, runs, default) {
                continue;
            }
            match self.func.search(runs, true) {
                Search::OneByOne => {
                    for run in runs {
                        let matches = self.is_within(value, run.low, run.high).0;
                        self.branch_if(matches, run.target);
                    }
                    self.inst(G_BR, operands![default]);
                }
                Search::Table => self.jump_table(value, runs, default),
                Search::Split { lower, upper } => {
                    let is_upper = self.icmp_imm(Uge, value, upper[0].low as i64);
                    let blocks = [self.new_block(), self.new_block()];
                    self.inst(G_BRCOND, operands![is_upper, blocks[1]]);
                    self.inst(G_BR, operands![blocks[0]]);
                    work.extend([(blocks[1], upper), (blocks[0], lower)]);
                }
            }
        }
        true
    }

    /// Where several runs within a word have one or two targets, a mask tells whether the value is among those of each.
    fn test_bits(&mut self, value: Reg, runs: &[Run], default: Block) -> bool {
        let [first, _, .., last] = *runs else { return false };
        if last.high - first.low >= self.word.bits().into() {
            return false;
        }
        let low = if last.high < self.word.bits().into() { 0 } else { first.low };
        let mut masks: Vec<(Block, u64)> = Vec::new();
        for run in runs {
            let bits = u64::MAX >> (63 - (run.high - run.low)) << (run.low - low);
            match masks.iter_mut().find(|mask| mask.0 == run.target) {
                Some(mask) => mask.1 |= bits,
                None => masks.push((run.target, bits)),
            }
        }
        if masks.len() > 2 || runs.len() < 2 * masks.len() + 1 {
            return false;
        }
        let index = self.enter_range(value, low, last.high, default);
        for (target, mask) in masks {
            let mask = self.constant(
                if mask >> 32 == 0 && last.high - low < 32 { Type::S32 } else { self.word },
                mask as i64,
            );
            let shifted = self.binary(G_LSHR, mask, index);
            let bit = self.binary_imm(G_AND, shifted, 1);
            let is_set = self.icmp_imm(Ne, bit, 0);
            self.branch_if(is_set, target);
        }
        self.inst(G_BR, operands![default]);
        true
    }

    /// Goes on in a new block if `low <= value <= high`, and returns `value - low`.
    fn enter_range(&mut self, value: Reg, low: u64, high: u64, default: Block) -> Reg {
        let (within, index) = self.is_within(value, low, high);
        let next = self.new_block();
        let is_impossible =
            self.func.first(default).is_some_and(|inst| self.func.opcode(inst) == UNREACHABLE);
        if is_impossible && self.cx.optimize {
            self.inst(G_BR, operands![next]);
        } else {
            self.inst(G_BRCOND, operands![within, next]);
            self.inst(G_BR, operands![default]);
        }
        self.switch_to(next);
        index
    }

    fn branch_if(&mut self, condition: Reg, target: Block) {
        self.inst(G_BRCOND, operands![condition, target]);
        self.continue_in_new_block();
    }

    /// Whether `low <= value <= high`, and `value - low`.
    fn is_within(&mut self, value: Reg, low: u64, high: u64) -> (Reg, Reg) {
        if low == high {
            return (self.icmp_imm(Eq, value, low as i64), value);
        }
        let index = if low == 0 { value } else { self.binary_imm(G_SUB, value, low as i64) };
        (self.icmp_imm(Ule, index, (high - low) as i64), index)
    }

    fn jump_table(&mut self, value: Reg, runs: &[Run], default: Block) {
        let index = self.enter_range(value, runs[0].low, runs[runs.len() - 1].high, default);
        let table = self.func.jump_tables.push(plans::table(runs, default));
        let address = self.value(G_JUMP_TABLE, self.func.isa.pointer(), operands![table]);
        self.inst(G_BRJT, operands![address, table, index]);
    }

    /// The allocator puts moves on an indirect edge by giving the target's label to a new block, which works for
    /// one such edge into a block. So a later indirect branch reaches a shared target by a comparison instead.
    pub fn indirect_branch(&mut self, inst: Inst) {
        let address = self.func.reg(inst, 0);
        let operands = self.func.operands(inst);
        let mut targets: Vec<_> = operands.iter().filter_map(|operand| operand.block()).collect();
        targets.sort_unstable();
        targets.dedup();
        self.func.erase(inst);
        self.continue_in_new_block();
        let mut operands = vec![address.into()];
        for target in targets {
            let Some(label) = self.func.blocks[target].label else { continue };
            if std::mem::replace(&mut self.indirect_targets[target], true) {
                let label = self.value(G_GLOBAL_VALUE, self.func.isa.pointer(), operands![label]);
                let matches = self.icmp(Eq, address, label);
                self.branch_if(matches, target);
            } else {
                operands.push(target.into());
            }
        }
        self.func.insert(self.at, G_BRINDIRECT, &operands);
    }
}
