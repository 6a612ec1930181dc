//! Calls that become jumps.

use crate::calls::Exit;
use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// Marks as `musttail` the calls that the tail convention guarantees, so that no later pass need ask twice.
pub(crate) fn mark_guaranteed(func: &mut Function) {
    let is_guaranteed = |&inst: &Inst| func.opcode(inst) == G_CALL && func.must_jump(inst);
    for call in func.all_insts().filter(is_guaranteed).collect::<Vec<_>>() {
        func.set_flags(call, (func.flags(call) - InstFlags::TAIL) | InstFlags::MUST_TAIL);
    }
}

impl Legalizer<'_> {
    /// Decides whether a call becomes a jump. If so, removes the return that follows it.
    pub fn choose_exit(&mut self, inst: Inst, callee: &Signature) -> Exit {
        let required = self.func.flags(inst).contains(InstFlags::MUST_TAIL);
        let wanted =
            self.cx.optimize && !self.is_frame_exposed && self.func.flags(inst).contains(InstFlags::TAIL);
        if !required && !wanted {
            return Exit::Returns;
        }
        let (abi, func) = (&self.cx.target.abi, &*self.func);
        let same_results = func.signature.as_ref().is_some_and(|own| own.results == callee.results);
        let returns_them = |&next: &Inst| {
            let values = func.operands(next);
            func.opcode(next) == G_RETURN
                && (values.is_empty()
                    && !abi.assign_results(callee).is_some_and(|results| results.uses_x87())
                    || values == func.defs(inst) && same_results)
        };
        // Only a call that must jump writes over the function's own arguments. The verifier has checked one in the
        // tail convention.
        let hidden = self.hidden_param(&abi.assign_results(callee));
        let stack_size = || abi.assign_params(callee, hidden.as_ref()).stack_size;
        let possible = callee.is_tail() == func.has_tail_convention()
            && match required {
                true if callee.is_tail() => true,
                _ if callee.has_aggregates() => false,
                true => {
                    stack_size() <= self.incoming.assignment.stack_size.max(abi.home_area)
                        && (hidden.is_none() || same_results)
                }
                false => {
                    stack_size() <= abi.home_area
                        && hidden.is_none()
                        && self.incoming.result_address.is_none()
                        && !func.frame.exposes_returns_twice
                        && callee.params.iter().all(|param| param.copied().is_none())
                }
            };
        let Some(next) = self.next.filter(returns_them).filter(|_| possible) else {
            if required {
                self.fail(
                    "this musttail call is not supported yet: it must have no aggregate, need no more stack than the \
                     caller's arguments, and be followed by the return of its results",
                );
            }
            return Exit::Returns;
        };
        let has_own_params = |own: &Signature| {
            own.fixed_params.is_some()
                && (own.fixed_params, &own.params) == (callee.fixed_params, &callee.params)
        };
        let forwards = required && func.signature.as_ref().is_some_and(has_own_params);
        self.func.erase(next);
        (self.next, self.at.before) = (None, None);
        Exit::Tail { forwards }
    }

    /// `args`, with a copy of each that is passed `byval`. The original may lie where another argument is going.
    pub fn out_of_harms_way(&mut self, args: &[Reg], signature: &Signature) -> Regs {
        let protect = |(&arg, param): (&Reg, &Param)| {
            let Some((size, align)) = param.copied() else { return arg };
            let copy = self.temporary(size.max(1).into(), align.into());
            self.copy_bytes(copy, arg, size.into(), 1);
            copy
        };
        args.iter().zip(&signature.params).map(protect).collect()
    }
}
