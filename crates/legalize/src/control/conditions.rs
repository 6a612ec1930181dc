//! A branch on "this and that", or on "this or that", as two branches. Then no comparison needs a register.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Extension, Inst, Reg, Type, operands};

/// How deep a condition is taken apart.
const MAX_DEPTH: u32 = 3;

impl Legalizer<'_> {
    /// The two sides of a condition in this block, and whether both must hold.
    fn sides(&self, condition: Reg) -> Option<([Reg; 2], bool)> {
        let func = &*self.func;
        // A select's own condition has been widened by now. Only its lowest bit counts.
        let is_truth = |reg: Reg| matches!(func.ty(reg), Type::S1 | Type::S32);
        let def =
            func.def(condition).filter(|&def| is_truth(condition) && func.block_of(def) == self.at.block)?;
        let is_constant = |index: usize, value: u64| func.constant_bits(func.reg(def, index)) == Some(value);
        let (second, both) = match func.opcode(def) {
            G_AND => (2, true),
            G_OR => (2, false),
            G_SELECT if is_constant(3, 0) => (2, true),
            G_SELECT if is_constant(2, 1) => (3, false),
            _ => return None,
        };
        let sides = [1, second].map(|index| func.reg(def, index));
        let is_test = |side: &Reg| {
            func.def(*side)
                .is_some_and(|def| matches!(func.opcode(def), G_ICMP | G_FCMP | G_AND | G_OR | G_SELECT))
        };
        sides.iter().all(|side| is_truth(*side) && is_test(side)).then_some((sides, both))
    }

    /// Returns false if the `G_BRCOND` is left as it is. Otherwise it is gone, with the jump after it.
    pub fn split_branch(&mut self, inst: Inst) -> bool {
        let condition = self.func.reg(inst, 0);
        let Some(jump) =
            self.func.next(inst).filter(|&jump| self.next == Some(jump) && self.func.opcode(jump) == G_BR)
        else {
            return false;
        };
        let (Some(yes), Some(no), Some(_)) =
            (self.func.branch_target(inst), self.func.branch_target(jump), self.sides(condition))
        else {
            return false;
        };
        let mut tests = Vec::new();
        self.plan(condition, self.at.block, [yes, no], 0, &mut tests);
        for old in [inst, jump] {
            self.func.erase(old);
        }
        self.next = None;
        for (block, test, [yes, no]) in tests {
            self.switch_to(block);
            let test = self.extended(test, Extension::Any);
            self.func.insert(self.at, G_BRCOND, operands![test, yes]);
            self.func.insert(self.at, G_BR, operands![no]);
        }
        true
    }

    /// Lists the block, test and targets of each branch.
    fn plan(
        &mut self,
        condition: Reg,
        block: Block,
        [yes, no]: [Block; 2],
        depth: u32,
        tests: &mut Vec<(Block, Reg, [Block; 2])>,
    ) {
        if depth >= MAX_DEPTH {
            return tests.push((block, condition, [yes, no]));
        }
        let Some(([first, second], both)) = self.sides(condition) else {
            return tests.push((block, condition, [yes, no]));
        };
        let middle = self.new_block();
        self.plan(first, block, if both { [middle, no] } else { [yes, middle] }, depth + 1, tests);
        self.plan(second, middle, [yes, no], depth + 1, tests);
    }
}
