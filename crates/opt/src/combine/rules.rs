//! The rewrites of the combiner, beyond the shared identities. [`mod@mirlin_mir::rules`] has the notation.

use super::Combiner;
use crate::identities::{self, Rewriter, is_narrow};
use mirlin_mir::IntPredicate::{Eq, Ne};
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

    /// Whether `value` is the outcome of a test in this block, of the type that the comparison `inst` gives.
    fn is_truth(&self, inst: Inst, value: Reg) -> bool {
        let is_test = |def: Inst| match self.func.opcode(def) {
            opcode if sets_overflow(opcode) => self.func.reg(def, 1) == value,
            opcode => matches!(opcode, G_ICMP | G_FCMP),
        };
        self.func.ty(value) == self.result_type(inst)
            && self
                .func
                .def(value)
                .is_some_and(|def| is_test(def) && self.func.block_of(def) == self.at.block)
    }

    fn is_float_two(&self, reg: Reg) -> bool {
        let two = if self.func.ty(reg).bits() == 32 { 2f32.to_bits().into() } else { 2f64.to_bits() };
        self.func.constant_bits(reg) == Some(two)
    }

    /// Whether a select works on truth values of its condition's own type.
    fn is_logical(&self, condition: Reg, yes: Reg, no: Reg) -> bool {
        self.func.ty(condition) == self.func.ty(yes)
            && [condition, yes, no].iter().all(|&reg| self.known[reg].possible <= 1)
    }
}

rules! {
    fn own(c: Combiner<'_>, inst) -> Option<Reg>, as RULES;

    gather_bytes:    G_OR(..) if let Some(run) = c.find_run(inst) => c.load_run(inst, &run);
    needless_sext:   G_SEXT_INREG(a, { Operand::Imm(bits) }) if c.may_set(a) >> (bits.get() - 1) == 0 => a;
    extend_constant: G_ZEXT | G_SEXT(_ @ constant) if let Some(results) = interp::fold(c.func, inst) => c.folded(inst, 0, &results[0]);
    truth_set:       G_ICMP({ Operand::IntPredicate(Ne) }, a, 0) if c.is_truth(inst, a) => a;
    truth_clear:     G_ICMP({ Operand::IntPredicate(Eq) }, a, 0) if c.is_truth(inst, a) => c.binary_imm(G_XOR, a, 1);
    double_float:    G_FMUL(a, b) if c.is_float_two(b) => c.binary(G_FADD, a, a);
    select_and:      G_SELECT(test, yes, no) if c.is_logical(test, yes, no), c.func.constant_bits(no) == Some(0) => c.binary(G_AND, test, yes);
    select_or:       G_SELECT(test, yes, no) if c.is_logical(test, yes, no), c.func.constant_bits(yes) == Some(1) => c.binary(G_OR, test, no);
}
