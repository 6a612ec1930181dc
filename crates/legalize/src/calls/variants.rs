//! The conventions in which a call keeps more registers than in C's, or fewer. What a function must keep beyond C's it holds as values,
//! so no prologue needs to know.

use super::Operands;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Convention, Emit, Operand, PhysReg, Reg, Signature, operands};
use mirlin_target::abi::Variant;

impl Legalizer<'_> {
    pub(super) fn variant(&mut self, signature: &Signature, is_own: bool) -> Option<&'static Variant> {
        let variant = self.cx.target.abi.check_variant(signature, is_own);
        if self.cx.reserved(self.func) != 0 || self.func.frame.stack_limit.is_some() {
            let name = signature.convention.name();
            self.fail(format!(
                "the calling convention '{name}' is not supported with a reserved register or a stack limit"
            ));
        }
        variant.map_err(|error| self.fail(error.message())).ok()
    }

    pub(super) fn keep_for_caller(&mut self, own: &Signature) -> Vec<(PhysReg, Reg)> {
        let variant = own.has_rare_convention().then(|| self.variant(own, true)).flatten();
        let vector = self.cx.target.abi.vector;
        let keep = |&reg: &PhysReg| {
            let ty = if self.func.isa.bank_of(reg) == Some(Bank::Gpr) { self.word } else { vector };
            // Code that has no vector registers leaves them as they are.
            (ty.is_vector() || self.func.isa.bank_of(reg) == Some(Bank::Gpr))
                .then(|| (reg, self.raw(COPY, ty, operands![reg])))
        };
        variant.map_or(&[][..], |variant| variant.also_kept).iter().filter_map(keep).collect()
    }

    /// `registers` are those that the return uses.
    pub(super) fn restore_for_caller(&mut self, registers: &mut Operands) {
        let isa = self.func.isa;
        for (reg, value) in self.incoming.kept.clone() {
            let overlaps = |other: &Operand| matches!(*other, Operand::ImplicitUse(other) if isa.reg(other).units & isa.reg(reg).units != 0);
            if !registers.iter().any(overlaps) {
                self.inst(COPY, operands![reg, value]);
                registers.push(Operand::ImplicitUse(reg));
            }
        }
    }

    /// What a call may change beyond what one in C's convention does.
    pub(super) fn lost_in_call(&self, callee: &Signature) -> Operands {
        let abi = self.cx.target.abi;
        let is_lost = |reg: &PhysReg| {
            callee.convention == Convention::PreserveNone && abi.is_lost_to_preserve_none(*reg)
        };
        abi.callee_saved.iter().copied().filter(is_lost).map(Operand::ImplicitDef).collect()
    }
}
