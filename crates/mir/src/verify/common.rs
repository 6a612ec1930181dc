//! The forms that most of any function consists of, accepted at a glance. This never refuses anything: what it does
//! not know gets the full check, and builds with debug assertions give that to every instruction.

use super::ssa::Definitions;
use super::{check_inst, follows_end};
use crate::op::*;
use crate::{Block, Function, Inst, Operand, PackedAccess, Reg, SymbolTable, Traits, Type, sign_extend};

/// Passes the instructions from `start` that are sure to be valid, in a function that is not lowered, and notes their
/// registers. Returns the first other one of the block.
#[inline(never)]
pub(super) fn pass(
    func: &Function,
    symbols: &SymbolTable,
    block: Block,
    start: Option<Inst>,
    definitions: &mut Definitions,
) -> Option<Inst> {
    let mut inst = start?;
    if follows_end(func, inst) {
        return start;
    }
    while accepts(func, block, inst, definitions) {
        debug_assert!(check_inst(func, symbols, inst).is_ok(), "a glance accepted too much");
        let next = func.next(inst)?;
        // None of those accepted is a barrier without being a terminator.
        if func.is(inst, Traits::TERMINATOR) && (func.opcode(inst), func.opcode(next)) != (G_BRCOND, G_BR) {
            return Some(next);
        }
        inst = next;
    }
    Some(inst)
}

#[inline(always)]
fn accepts(func: &Function, block: Block, inst: Inst, definitions: &mut Definitions) -> bool {
    use Operand::{Imm, IntPredicate, Mem, Reg, Stack};
    let list = func.list(inst);
    match func.opcode(inst) {
        G_LOAD
            if let (&[Reg(value), Reg(address), Mem(access)], 1) = list
                && moves(func, value, address, access) =>
        {
            definitions.note_all(block, inst, [value], [address])
        }
        G_STORE
            if let (&[Reg(value), Reg(address), Mem(access)], 0) = list
                && moves(func, value, address, access) =>
        {
            definitions.note_all(block, inst, [], [value, address])
        }
        G_CONSTANT
            if let (&[Reg(result), Imm(value)], 1) = list
                && is_single(func.ty(result))
                && value.get() == sign_extend(value.get(), func.ty(result).bits()) =>
        {
            definitions.note_all(block, inst, [result], [])
        }
        G_FRAME_INDEX
            if let (&[Reg(result), Stack(_)], 1) = list
                && func.ty(result).is_pointer() =>
        {
            definitions.note_all(block, inst, [result], [])
        }
        G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR
            if let (&[Reg(result), Reg(a), Reg(b)], 1) = list
                && let ty = func.ty(result)
                && (ty.is_scalar() && func.ty(a) == ty && func.ty(b) == ty) =>
        {
            definitions.note_all(block, inst, [result], [a, b])
        }
        G_FADD | G_FSUB | G_FMUL | G_FDIV
            if let (&[Reg(result), Reg(a), Reg(b)], 1) = list
                && let ty @ (Type::S32 | Type::S64) = func.ty(result)
                && (func.ty(a) == ty && func.ty(b) == ty) =>
        {
            definitions.note_all(block, inst, [result], [a, b])
        }
        G_PTR_ADD
            if let (&[Reg(result), Reg(base), Reg(offset)], 1) = list
                && let ty = func.ty(result)
                && (ty.is_pointer() && func.ty(base) == ty && func.ty(offset) == Type::scalar(ty.bits())) =>
        {
            definitions.note_all(block, inst, [result], [base, offset])
        }
        COPY if let (&[Reg(result), Reg(input)], 1) = list
            && let [to, from] = [func.regs[result], func.regs[input]]
            && (result != input && is_single(to.ty) && to.ty == from.ty)
            && (to.is_plain() && from.is_plain()) =>
        {
            definitions.note_all(block, inst, [result], [input])
        }
        G_ZEXT | G_SEXT
            if let (&[Reg(result), Reg(input)], 1) = list
                && is_wider(func.ty(result), func.ty(input)) =>
        {
            definitions.note_all(block, inst, [result], [input])
        }
        G_TRUNC
            if let (&[Reg(result), Reg(input)], 1) = list
                && is_wider(func.ty(input), func.ty(result)) =>
        {
            definitions.note_all(block, inst, [result], [input])
        }
        G_ICMP
            if let (&[Reg(result), IntPredicate(_), Reg(a), Reg(b)], 1) = list
                && (func.ty(result) == Type::S1 && is_single(func.ty(a)) && func.ty(a) == func.ty(b)) =>
        {
            definitions.note_all(block, inst, [result], [a, b])
        }
        G_BRCOND
            if let (&[Reg(condition), Operand::Block(_)], 0) = list
                && func.ty(condition) == Type::S1 =>
        {
            definitions.note_all(block, inst, [], [condition])
        }
        G_BR if let (&[Operand::Block(_)], 0) = list => {}
        _ => return false,
    }
    true
}

#[inline(always)]
fn is_single(ty: Type) -> bool {
    ty.is_scalar() || ty.is_pointer()
}

#[inline(always)]
fn is_wider(wide: Type, narrow: Type) -> bool {
    wide.is_scalar() && narrow.is_scalar() && wide.bits() > narrow.bits()
}

#[inline(always)]
fn moves(func: &Function, value: Reg, address: Reg, access: PackedAccess) -> bool {
    let ty = func.ty(value);
    is_single(ty) && func.ty(address).is_pointer() && access.is_plain() && access.ty() == ty
}
