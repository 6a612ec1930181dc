//! The constant inputs of PHIs, which are made in the blocks that they come from.

use crate::selector::Selector;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Block, IntPredicate, Opcode, Operand, Reg, Traits, operands};

impl Selector<'_> {
    /// Gives each constant input of a PHI a use in its predecessor, where it is then made. An undefined one is made there too.
    pub(crate) fn copy_constants_for_phis(&mut self, cfg: &Cfg, block: Block) {
        let mut next = self.func.first(block);
        while let Some(phi) = next.filter(|&inst| self.func.is_phi(inst)) {
            next = self.func.next(phi);
            // The last number that was made for it: what it is, where it is still at hand, and its register.
            let mut last: Option<(i64, Block, Reg)> = None;
            let mut ways: smallvec::SmallVec<[_; 8]> =
                (1..).step_by(2).zip(self.func.phi_inputs(phi)).collect();
            ways.retain(|&mut (_, (value, _))| {
                self.repeatable(value).is_some() || self.func.def_with(value, G_IMPLICIT_DEF).is_some()
            });
            ways.sort_unstable_by_key(|&(index, (_, from))| (cfg.rank(from), index));
            for (index, (value, from)) in ways {
                let number = self.func.constant_value(value).filter(|_| self.cx.optimize);
                let at_hand = last.filter(|&(made, home, _)| {
                    Some(made) == number && cfg.preds(from) == [home] && !self.has_call(from)
                });
                if let Some(tested) = number.and_then(|number| self.known_equal(value, number, from, block)) {
                    self.func.operands_mut(phi)[index] = tested.into();
                    continue;
                }
                let input = at_hand.map_or_else(|| self.copy_into(from, value), |(_, _, reg)| reg);
                last = number.map(|number| (number, from, input));
                self.func.operands_mut(phi)[index] = input.into();
            }
        }
    }

    fn has_call(&self, block: Block) -> bool {
        self.func.insts(block).any(|inst| self.func.is(inst, Traits::CALL))
    }

    fn copy_into(&mut self, block: Block, value: Reg) -> Reg {
        let (opcode, inputs): (Opcode, &[Operand]) = match self.repeatable(value) {
            Some(_) => (COPY, operands![value]),
            None => (G_IMPLICIT_DEF, &[]),
        };
        let at = self.func.before_terminators(block);
        let copy = self.func.insert_value(at, opcode, self.func.ty(value), inputs).1;
        self.func.regs[copy].bank = self.func.bank(value);
        copy
    }

    /// A PHI that the branch from `from` to `to` has found to equal `value`, which is `number`. Its register may do as it is.
    fn known_equal(&self, value: Reg, number: i64, from: Block, to: Block) -> Option<Reg> {
        let func = &*self.func;
        let branch = func.first_terminator(from).filter(|&branch| func.opcode(branch) == G_BRCOND)?;
        let (predicate, tested, bound) = func.icmp(func.def_with(func.reg(branch, 0), G_ICMP)?);
        let targets = [branch, func.next(branch)?].map(|jump| func.branch_target(jump) == Some(to));
        let is_equal = matches!(
            (predicate, targets),
            (IntPredicate::Eq, [true, false]) | (IntPredicate::Ne, [false, true])
        );
        let is_alike = func.ty(tested) == func.ty(value) && func.bank(tested) == func.bank(value);
        (is_equal
            && is_alike
            && func.constant_value(bound) == Some(number)
            && func.def_with(tested, G_PHI).is_some())
        .then_some(tested)
    }
}
