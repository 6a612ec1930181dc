//! The rewrites of the combiner, beyond the shared identities. [`mod@mirlin_mir::rules`] has the notation.

use super::Combiner;
use crate::identities::{self, Rewriter, is_narrow};
use mirlin_mir::op::*;
use mirlin_mir::rules::constant;
use mirlin_mir::{Emit, Inst, Operand, Reg, interp, rules};

impl Combiner<'_> {
    /// Gives another value that is the result of `inst`.
    pub(super) fn rewrite(&mut self, inst: Inst) -> Option<Reg> {
        if !is_narrow(self.result_type(inst)) {
            return None;
        }
        own(self, inst)
            .or_else(|| identities::of_two(self, inst))
            .or_else(|| identities::of_conversion(self, inst))
    }

    /// Whether a select works on truth values of its condition's own type.
    fn is_logical(&self, condition: Reg, yes: Reg, no: Reg) -> bool {
        self.func.ty(condition) == self.func.ty(yes)
            && [condition, yes, no].iter().all(|&reg| self.possible[reg] <= 1)
    }
}

rules! {
    fn own(c: Combiner<'_>, inst) -> Option<Reg>, as RULES;

    gather_bytes:    G_OR(..) if let Some(run) = c.find_run(inst) => c.load_run(inst, &run);
    needless_sext:   G_SEXT_INREG(a, { Operand::Imm(bits) }) if c.may_set(a) >> (bits.get() - 1) == 0 => a;
    extend_constant: G_ZEXT | G_SEXT(_ @ constant) if let Some(results) = interp::fold(c.func, inst) => c.folded(inst, 0, &results[0]);
    select_and:      G_SELECT(test, yes, no) if c.is_logical(test, yes, no), c.func.constant_bits(no) == Some(0) => c.binary(G_AND, test, yes);
    select_or:       G_SELECT(test, yes, no) if c.is_logical(test, yes, no), c.func.constant_bits(yes) == Some(1) => c.binary(G_OR, test, no);
}
