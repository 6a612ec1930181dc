//! What stays generic for the quick tier: calls, switches, block moves and the stack. Only their values are made whole.

use crate::calls::{Exit, Operands, Site};
use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Extension, Inst, Opcode, Operand, Param, Reg, Signature, StackSlot, operands};

impl Legalizer<'_> {
    /// Returns false if `inst` is not one that stays as it is.
    pub(crate) fn keep(&mut self, inst: Inst) -> bool {
        match self.func.opcode(inst) {
            G_SWITCH if self.is_multiword(self.func.ty(self.func.reg(inst, 0))) => return false,
            G_SWITCH | G_MEMCPY | G_MEMMOVE | G_MEMSET | G_VASTART | G_LANDINGPAD | G_RESUME => {}
            G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE | G_FRAME_ADDRESS | G_RETURN_ADDRESS => {}
            G_GET_CONTEXT | G_SET_CONTEXT | G_STACK_GUARD => {}
            _ => return false,
        }
        for index in self.func.num_defs(inst)..self.func.operands(inst).len() {
            if let Operand::Reg(reg) = self.func.operand(inst, index) {
                self.func.operands_mut(inst)[index] = self.in_own_type(reg);
            }
        }
        self.func.move_to(inst, self.at);
        true
    }

    fn in_own_type(&mut self, reg: Reg) -> Operand {
        let ty = self.func.ty(reg);
        if ty.is_vector() || self.is_multiword(ty) {
            self.fail(format!("no register holds a {ty}"));
        } else if self.is_odd(ty) {
            let wide = self.extended(reg, Extension::Any);
            return self.raw(G_TRUNC, ty, operands![wide]).into();
        }
        reg.into()
    }

    /// Emits an instruction with a result for each of `params`.
    fn define(&mut self, opcode: Opcode, params: &[Param], inputs: &[Operand]) -> Regs {
        let results: Regs = params.iter().map(|param| self.func.new_reg(param.ty)).collect();
        let operands: Operands =
            results.iter().map(|&reg| reg.into()).chain(inputs.iter().copied()).collect();
        self.func.insert_with_defs(self.at, opcode, results.len(), &operands);
        results
    }

    /// The values that stand for those results.
    fn take_in(&mut self, mut results: Regs) -> Regs {
        for result in &mut results {
            let ty = self.func.ty(*result);
            if ty.is_vector() || self.is_multiword(ty) {
                self.fail(format!("no register holds a {ty}"));
            } else if self.is_odd(ty) {
                let wide = self.raw(G_ANYEXT, self.container(ty), operands![*result]);
                *result = self.func.new_reg(ty);
                self.set_widened(*result, wide, Extension::Any);
            }
        }
        results
    }

    pub(super) fn keep_params(&mut self, signature: &Signature) -> Regs {
        let params = self.define(G_PARAMS, &signature.params, &[]);
        self.take_in(params)
    }

    pub(super) fn keep_return(&mut self, values: &[Reg]) {
        let values: Operands = values.iter().map(|&value| self.in_own_type(value)).collect();
        self.func.insert(self.at, G_RETURN, &values);
    }

    pub(super) fn keep_call(
        &mut self,
        callee: Operand,
        signature: &Signature,
        args: &[Reg],
        site: Site,
    ) -> Regs {
        if let Exit::Tail { .. } = site.exit {
            self.fail("a tail call cannot stay generic");
        }
        let mut inputs =
            Operands::from_slice(operands![callee, self.func.signatures.push(signature.clone())]);
        inputs.extend(args.iter().map(|&arg| self.in_own_type(arg)));
        if let Some(map) = site.stack_map {
            let slots: Operands =
                self.func.words(map).iter().map(|&slot| StackSlot::new(slot as usize).into()).collect();
            self.func.insert(self.at, STACK_MAP, &slots);
        }
        let results = self.define(G_CALL, &signature.results, &inputs);
        if let Exit::Unwinds(unwind) = site.exit {
            self.branch_to_pad(unwind);
        }
        self.take_in(results)
    }
}
