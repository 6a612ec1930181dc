//! The forms that most of any function consists of, accepted at a glance. This never refuses anything: what it does
//! not know gets the full check, and builds with debug assertions give that to every instruction.

use crate::op::*;
use crate::{Function, Opcode, Operand, Operand::*, Type, sign_extend};

/// Whether an instruction of a function that is not lowered is sure to pass the check of its operands.
#[inline(always)]
pub(super) fn is_valid(func: &Function, opcode: Opcode, operands: &[Operand], defs: usize) -> bool {
    let is_single = |ty: Type| ty.is_scalar() || ty.is_pointer();
    let moves = |value, address, access: crate::PackedAccess| {
        let ty = func.ty(value);
        is_single(ty) && func.ty(address).is_pointer() && access.is_plain() && access.ty() == ty
    };
    match (defs, operands) {
        (1, &[Reg(result), Reg(a), Reg(b)]) => {
            let [result, a, b] = [func.ty(result), func.ty(a), func.ty(b)];
            match opcode {
                G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR => {
                    result.is_scalar() && a == result && b == result
                }
                G_PTR_ADD => result.is_pointer() && a == result && b == Type::scalar(result.bits()),
                _ => false,
            }
        }
        (1, &[Reg(value), Reg(address), Mem(access)]) => opcode == G_LOAD && moves(value, address, access),
        (0, &[Reg(value), Reg(address), Mem(access)]) => opcode == G_STORE && moves(value, address, access),
        (1, &[Reg(result), Imm(value)]) => {
            let ty = func.ty(result);
            opcode == G_CONSTANT && is_single(ty) && value.get() == sign_extend(value.get(), ty.bits())
        }
        (1, &[Reg(result), Stack(_)]) => opcode == G_FRAME_INDEX && func.ty(result).is_pointer(),
        (1, &[Reg(result), Reg(input)]) => {
            let [to, from] = [func.regs[result], func.regs[input]];
            let are_scalars = to.ty.is_scalar() && from.ty.is_scalar();
            match opcode {
                COPY => {
                    result != input
                        && is_single(to.ty)
                        && to.ty == from.ty
                        && to.is_plain()
                        && from.is_plain()
                }
                G_ZEXT | G_SEXT => are_scalars && to.ty.bits() > from.ty.bits(),
                G_TRUNC => are_scalars && to.ty.bits() < from.ty.bits(),
                _ => false,
            }
        }
        (1, &[Reg(result), IntPredicate(_), Reg(a), Reg(b)]) => {
            opcode == G_ICMP
                && func.ty(result) == Type::S1
                && is_single(func.ty(a))
                && func.ty(a) == func.ty(b)
        }
        (0, &[Block(_)]) => opcode == G_BR,
        (0, &[Reg(condition), Block(_)]) => opcode == G_BRCOND && func.ty(condition) == Type::S1,
        _ => false,
    }
}
