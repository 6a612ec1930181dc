//! Stack limits, stack maps, trap codes, the context register and the tail convention.

use crate::op::*;
use crate::{Frame, Function, Inst, Operand, Param, Result, Role, StackLimit, Traits};

const RESERVE: &str =
    "the context register is not reserved: that needs Module::reserve_context, or 'reservesContext: true'";

pub(super) fn check_limit(func: &Function, limit: &StackLimit) -> Result<()> {
    let Some(index) = limit.param else {
        require!(func.frame.reserves_context, "{RESERVE}");
        return Ok(());
    };
    let param = func.signature.as_ref().and_then(|signature| signature.params.get(index as usize));
    let is_address = |param: &Param| {
        [func.isa.pointer(), func.isa.word()].contains(&param.ty) && !param.float && param.role == Role::Value
    };
    require!(
        param.is_some_and(is_address),
        "the stack limit needs parameter {index} to be a plain pointer, or an integer as wide as one"
    );
    Ok(())
}

/// A generic instruction whose operands suit its row.
pub(super) fn check_generic(func: &Function, inst: Inst) -> Result<()> {
    match (func.opcode(inst), func.operands(inst)) {
        (G_TRAP, code) => {
            require!(
                code.len() <= 1 && code.iter().all(|code| matches!(code.imm(), Some(0..=255))),
                "expected a code from 0 to 255"
            )
        }
        (G_GET_CONTEXT | G_SET_CONTEXT, _) => require!(func.frame.reserves_context, "{RESERVE}"),
        (G_REFERENCE, _) => {
            require!(
                func.frame.stack_maps,
                "the function has no stack maps: that needs Module::enable_stack_maps, or 'stackMaps: true'"
            );
            let ty = func.ty(func.reg(inst, 0));
            require!(
                ty.bits() == func.isa.pointer_bits,
                "a reference is a pointer, or an integer as wide as one"
            );
        }
        // These may become calls of the C library, whose code is in no table.
        (_, operands) => require!(
            !operands
                .iter()
                .any(|operand| matches!(operand, Operand::Mem(access) if access.get().trap.is_some())),
            "a block move cannot have a trap code"
        ),
    }
    Ok(())
}

pub(super) fn check_tail_call(func: &Function, call: Inst) -> Result<()> {
    require!(
        func.can_always_jump(call) || !func.has_tail_convention() && !func.call(call).1.is_tail(),
        "a tail call in the tail convention needs a caller and a callee that both have it, with the same results, \
         which are returned at once"
    );
    Ok(())
}

pub(super) fn check_stack_map(func: &Function, inst: Inst) -> Result<()> {
    let is_own = |operand: &Operand| match *operand {
        Operand::Stack(slot) => !func.frame.objects[slot].fixed,
        _ => false,
    };
    require!(func.operands(inst).iter().all(is_own), "expected stack objects");
    require!(
        func.next_code(inst).is_some_and(|next| func.opcode(next) == G_CALL),
        "STACK_MAP must stand directly before a G_CALL"
    );
    Ok(())
}

/// One of the operands that follow those of a target instruction's row.
pub(super) fn check_note(func: &Function, inst: Inst, note: Operand) -> Result<()> {
    let calls = func.is(inst, Traits::CALL);
    let returns = func.is(inst, Traits::RETURN);
    match note {
        Operand::StackMap(_) => require!(
            calls && !returns && func.frame.stack_maps,
            "only a call that returns, in a function that has stack maps, can have a stack map"
        ),
        Operand::Pops(bytes) => require!(
            calls && returns && func.has_tail_convention() && u64::from(bytes) <= Frame::MAX_SIZE,
            "only a tail call in the tail convention can pop, and at most {} bytes",
            Frame::MAX_SIZE
        ),
        Operand::Trap(_) => require!(
            !func.is(inst, Traits::PSEUDO | Traits::CALL | Traits::TERMINATOR),
            "a pseudo-instruction, a call or a branch cannot have a trap"
        ),
        _ => {}
    }
    Ok(())
}
