//! Calls that become jumps.

use crate::calls::Exit;
use crate::forms::Regs;
use crate::sweep::Legalizer;
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Extension, Function, Inst, InstFlags, Operand, Param, Reg, Role, Signature, Traits, Type,
    edit,
};
use mirlin_target::Context;

/// Marks as `musttail` the calls that the tail convention guarantees, so that no later pass need ask twice.
pub(crate) fn mark_guaranteed(func: &mut Function) {
    duplicate_returns(func, Signature::is_tail);
    let is_guaranteed = |&inst: &Inst| func.opcode(inst) == G_CALL && func.must_jump(inst);
    for call in func.all_insts().filter(is_guaranteed).collect::<Vec<_>>() {
        func.set_flags(call, (func.flags(call) - InstFlags::TAIL) | InstFlags::MUST_TAIL);
    }
}

/// When optimising, puts a return directly after each `tail` call that might become a jump.
pub(crate) fn expose_tail_calls(func: &mut Function, cx: &Context<'_>) {
    if cx.optimize {
        let has_tail_convention = func.has_tail_convention();
        duplicate_returns(func, |callee| callee.is_tail() == has_tail_convention);
    }
}

/// Gives each call in tail position whose signature is `wanted` a return of its own.
fn duplicate_returns(func: &mut Function, wanted: impl Fn(&Signature) -> bool) {
    let mut is_changed = false;
    for call in calls_in_tail_position(func) {
        let (Some(own), callee) = (&func.signature, func.call(call).1) else { continue };
        let types: Vec<_> = own.results.iter().map(|result| result.ty).collect();
        let results = &func.defs(call)[..types.len()];
        let is_done = |next: Inst| func.opcode(next) == G_RETURN && func.operands(next) == results;
        if !wanted(callee) || func.next(call).is_some_and(is_done) {
            continue;
        }
        while let Some(next) = func.next(call) {
            func.erase(next);
        }
        let mut out = func.cursor(func.after(call));
        let mut returned = Vec::new();
        for (index, ty) in types.into_iter().enumerate() {
            let mut value = out.func.reg(call, index);
            if out.ty(value).bits() > ty.bits() {
                let bits = out.as_scalar(value);
                value = out.resize(G_TRUNC, bits, Type::scalar(ty.bits()));
            }
            returned.push(out.reinterpret(value, ty).into());
        }
        out.inst(G_RETURN, &returned);
        is_changed = true;
    }
    if is_changed {
        let cfg = edit::remove_unreachable(func);
        edit::repair_phis(func, &cfg, |block| block);
    }
}

/// Each `tail` call after which the function does nothing but return its results, or nothing.
///
/// The search goes backwards from the returns, over blocks that have one successor, so it visits each block once.
fn calls_in_tail_position(func: &mut Function) -> Vec<Inst> {
    let is_tail = |func: &Function, inst: Inst| {
        func.flags(inst).contains(InstFlags::TAIL) && func.opcode(inst) == G_CALL
    };
    let mut found = Vec::new();
    if !func.all_insts().any(|inst| is_tail(func, inst)) {
        return found;
    }
    let cfg = func.cfg();
    // By block, the values at its end that will be returned.
    let mut returned = SecondaryMap::<Block, Regs>::new();
    let mut work = Vec::new();
    for &block in cfg.order() {
        if let Some(last) = func.last(block).filter(|&last| func.opcode(last) == G_RETURN) {
            returned[block] = func.operands(last).iter().filter_map(|operand| operand.reg()).collect();
            work.push(block);
        }
    }
    while let Some(block) = work.pop() {
        let values: Regs = returned[block].iter().map(|&value| source_in(func, block, value)).collect();
        match func.insts_backward(block).find(|&inst| !is_skippable(func, inst)) {
            Some(call) if is_tail(func, call) => {
                let results = func.defs(call);
                let stands_for = |(&value, result): (&Reg, &Operand)| {
                    result.reg().is_some_and(|result| {
                        value == result
                            || func.def_with(value, G_IMPLICIT_DEF).is_some()
                                && func.ty(value) == func.ty(result)
                    })
                };
                if values.is_empty()
                    || values.len() == results.len() && values.iter().zip(results).all(stands_for)
                {
                    found.push(call);
                }
            }
            Some(_) => {}
            None => {
                let only_leads_here = |from: Block| cfg.is_reachable(from) && cfg.succs(from).len() == 1;
                for &from in cfg.preds(block).iter().filter(|&&from| only_leads_here(from)) {
                    returned[from] = values.clone();
                    work.push(from);
                }
                for (index, &value) in values.iter().enumerate() {
                    let phi = func.def_with(value, G_PHI).filter(|&phi| func.block_of(phi) == block);
                    let inputs = phi.into_iter().flat_map(|phi| func.phi_inputs(phi));
                    for (input, from) in inputs.filter(|&(_, from)| only_leads_here(from)) {
                        returned[from][index] = input;
                    }
                }
            }
        }
    }
    found
}

/// Whether the result of `inst` is the low bits of its input, so that a register need not change.
pub(crate) fn keeps_low_bits(func: &Function, inst: Inst) -> bool {
    match (func.opcode(inst), func.operands(inst)) {
        (COPY, [Operand::Reg(_), Operand::Reg(_)]) => true,
        (G_TRUNC | G_PTRTOINT | G_INTTOPTR, &[Operand::Reg(to), Operand::Reg(from)]) => {
            !func.ty(to).is_vector() && func.ty(to).bits() <= func.ty(from).bits()
        }
        _ => false,
    }
}

/// What the instructions of `block` take the bits of `value` from.
fn source_in(func: &Function, block: Block, mut value: Reg) -> Reg {
    while let Some(def) =
        func.def(value).filter(|&def| func.block_of(def) == block && keeps_low_bits(func, def))
    {
        value = func.reg(def, 1);
    }
    value
}

/// Whether a function that is about to return need not run `inst`, unless it returns the result.
fn is_skippable(func: &Function, inst: Inst) -> bool {
    match func.opcode(inst) {
        G_RETURN | G_BR | G_BRCOND | G_SWITCH | LIFETIME_END | G_REFERENCE => true,
        COPY => func.defs(inst)[0].reg().is_some(),
        _ => func.is_record(inst) || func.is(inst, Traits::GENERIC) && !func.has_effect(inst),
    }
}

impl Legalizer<'_> {
    /// Decides whether a call becomes a jump. If so, removes the return that follows it.
    pub fn choose_exit(&mut self, inst: Inst, callee: &Signature) -> Exit {
        let required = self.func.flags(inst).contains(InstFlags::MUST_TAIL);
        let wanted = self.func.flags(inst).contains(InstFlags::TAIL)
            && (callee.is_tail() || self.cx.optimize && !self.is_frame_exposed);
        if !required && !wanted {
            return Exit::Returns;
        }
        if !self.returns_results(inst, callee) || !self.can_give_up_frame(inst, callee, required) {
            if required {
                self.fail(
                    "this musttail call is not supported yet: it must have no aggregate, need no more stack than the \
                     caller's arguments, and be followed by the return of its results",
                );
            }
            return Exit::Returns;
        }
        let has_own_params = |own: &Signature| {
            own.fixed_params.is_some()
                && (own.fixed_params, &own.params) == (callee.fixed_params, &callee.params)
        };
        let forwards = required && self.func.signature.as_ref().is_some_and(has_own_params);
        while let Some(next) = self.next {
            self.next = self.func.next(next);
            self.func.erase(next);
        }
        self.at.before = None;
        Exit::Tail { forwards }
    }

    /// Whether the function returns next, and the callee leaves the results just as it would.
    fn returns_results(&self, call: Inst, callee: &Signature) -> bool {
        let abi = self.cx.target.abi;
        let func = &*self.func;
        let mut rest = std::iter::successors(self.next, |&inst| func.next(inst));
        let last =
            rest.find(|&inst| !keeps_low_bits(func, inst)).filter(|&inst| func.opcode(inst) == G_RETURN);
        let (Some(last), Some(own)) = (last, &func.signature) else { return false };
        let placed = abi.assign_results(callee);
        if own.results.is_empty() {
            return placed.is_some_and(|placed| !placed.uses_float_stack())
                && callee.results.iter().all(|result| result.aggregate().is_none());
        }
        let values = func.operands(last).iter().filter_map(|value| value.reg());
        let sources = values.map(|value| Operand::Reg(source_in(func, func.block_of(last), value)));
        // A `bool` is always extended.
        let is_in_word = |result: &Param| {
            result.role == Role::Value
                && !result.float
                && !result.ty.is_vector()
                && (8..=self.word.bits()).contains(&result.ty.bits())
        };
        let is_narrowed = |(own, wide): (&Param, &Param)| {
            own == wide || own.extension == Extension::Any && is_in_word(own) && is_in_word(wide)
        };
        sources.eq(func.defs(call).iter().copied())
            && own.results.iter().zip(&callee.results).all(is_narrowed)
            && match placed {
                Some(_) => abi.assign_results(own).is_some(),
                None => abi.assign_results(own).is_none() && own.results == callee.results,
            }
    }

    /// Whether the callee's arguments can be put in place of the function's own.
    fn can_give_up_frame(&self, call: Inst, callee: &Signature, required: bool) -> bool {
        let abi = self.cx.target.abi;
        let hidden = self.hidden_param(&abi.assign_results(callee));
        let rare =
            |signature: &Signature| Some(signature.convention).filter(|_| signature.has_rare_convention());
        let breaks_promise =
            self.func.signature.as_ref().and_then(rare) != rare(callee) || !self.incoming.kept.is_empty();
        if callee.is_tail() != self.func.has_tail_convention() || breaks_promise {
            return false;
        }
        if !required && (self.func.frame.exposes_returns_twice || hidden.is_none() && self.owes_address(call))
        {
            return false;
        }
        if callee.is_tail() {
            return true;
        }
        let is_over_aligned =
            |param: &Param| param.copied().is_some_and(|(_, align)| u64::from(align) > abi.stack_align);
        let room = self.incoming.assignment.stack_size.max(abi.home_area);
        !callee.has_aggregates()
            && !callee.params.iter().any(|&param| abi.convention.is_by_reference(param))
            && abi.assign_params(callee, hidden.as_ref()).stack_size <= room
            && (required || !callee.params.iter().any(is_over_aligned))
    }

    /// Whether the function must return the address of its result, and the callee would not.
    fn owes_address(&self, call: Inst) -> bool {
        let (Some(address), Some(_)) = (self.incoming.result_address, self.cx.target.abi.struct_return)
        else {
            return false;
        };
        let callee = self.func.call(call).1;
        let mut args = self.func.inputs(call)[2..].iter().zip(&callee.params);
        let hands_on = args.any(|(&arg, param)| param.role == Role::StructReturn && arg == address.into());
        !(hands_on && callee.results.is_empty())
    }

    /// `args`, with a copy of each that is passed `byval`. The original may lie where another argument is going.
    pub fn copy_arguments_in_frame(&mut self, args: &[Reg], signature: &Signature) -> Regs {
        let protect = |(&arg, param): (&Reg, &Param)| {
            let Some((size, align)) = param.copied() else { return arg };
            let copy = self.temporary(size.max(1).into(), align.into());
            self.copy_bytes(copy, arg, size.into(), 1);
            copy
        };
        args.iter().zip(&signature.params).map(protect).collect()
    }
}
