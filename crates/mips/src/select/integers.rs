//! Integer arithmetic.

use super::{input_or_zero, memory, word};
use crate::insts::*;
use crate::regs::ZERO;
use mirlin_isel::Selector;
use mirlin_isel::common::{Extended, shift_amount, sign_extended};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// The code of the trap that the kernel reports as a division by zero.
const DIVIDE_BY_ZERO: i64 = 7;

/// The operands of a binary instruction. If it commutes, a constant is second.
fn ordered(s: &Selector<'_>, inst: Inst) -> [Reg; 3] {
    let [to, a, b] = s.func.regs_of(inst);
    if s.func.is(inst, Traits::COMMUTES) && s.func.constant_value(a).is_some() {
        [to, b, a]
    } else {
        [to, a, b]
    }
}

fn binary(s: &mut Selector<'_>, opcode: Opcode, [to, a, b]: [Reg; 3]) -> Option<()> {
    let (a, b) = (input_or_zero(s, a), input_or_zero(s, b));
    s.emit(opcode, operands![to, a, b])
}

/// Returns `None` for a subtraction that has no small constant.
pub(super) fn add(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (subtracts, [to, a, b]) = (s.func.opcode(inst) == G_SUB, ordered(s, inst));
    let constant = s.func.constant_value(b).map(|value| if subtracts { value.wrapping_neg() } else { value });
    let Some(constant) = constant.filter(|&value| i16::try_from(value).is_ok()) else {
        return if subtracts { None } else { binary(s, ADDu, [to, a, b]) };
    };
    let object = s.func.def_with(a, G_FRAME_INDEX).map(|object| s.func.operands(object)[1]);
    let base = object.unwrap_or_else(|| s.input(a));
    s.emit(ADDiu, operands![to, base, constant])
}

pub(super) fn logic(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, [to, a, b]) = (s.func.opcode(inst), ordered(s, inst));
    let (on_registers, with_immediate) = match opcode {
        G_AND => (AND, ANDi),
        G_OR => (OR, ORi),
        _ => (XOR, XORi),
    };
    match (opcode, s.func.constant_value(b).map(|value| value as u32)) {
        (G_XOR, Some(u32::MAX)) => {
            let a = s.input(a);
            s.emit(NOR, operands![to, a, ZERO])
        }
        (G_AND, Some(mask @ 1..)) if mask & mask.wrapping_add(1) == 0 => {
            low_bits(s, to, a, mask.count_ones().into())
        }
        (_, Some(value @ ..=0xffff)) => {
            let a = s.input(a);
            s.emit(with_immediate, operands![to, a, i64::from(value)])
        }
        _ => binary(s, on_registers, [to, a, b]),
    }
}

/// `to` is the low `count` bits of `a`, which may be a shift to the right.
fn low_bits(s: &mut Selector<'_>, to: Reg, a: Reg, count: i64) -> Option<()> {
    let shifted = s.foldable(a, G_LSHR).map(|shift| s.func.regs_of(shift));
    let field = shifted.and_then(|[_, inner, amount]| Some((inner, s.func.constant_value(amount)?)));
    let (a, start) = field.filter(|&(_, start)| (0..=32 - count).contains(&start)).unwrap_or((a, 0));
    let a = s.input(a);
    match (start, count) {
        (0, ..=16) => s.emit(ANDi, operands![to, a, (1i64 << count) - 1]),
        _ => s.emit(EXT, operands![to, a, start, count]),
    }
}

pub(super) fn shift(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, [to, a, _], amount) = (s.func.opcode(inst), s.func.regs_of(inst), shift_amount(s, inst));
    let (by_constant, by_register) = match opcode {
        G_SHL => (SLL, SLLV),
        G_LSHR => (SRL, SRLV),
        G_ASHR => (SRA, SRAV),
        _ => (ROTR, ROTRV),
    };
    let a = input_or_zero(s, a);
    if let Some(amount) = s.func.constant_value(amount) {
        return s.emit(
            by_constant,
            operands![to, a, if opcode == G_ROTL { amount.wrapping_neg() } else { amount } & 31],
        );
    }
    let amount = s.input(amount);
    let amount = if opcode == G_ROTL { word(s, SUBu, operands![ZERO, amount]) } else { amount };
    s.emit(by_register, operands![to, a, amount])
}

/// The operations that leave their results in HI and LO. Nothing that the allocator adds touches those.
pub(super) fn through_accumulator(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (operation, collect) = match s.func.opcode(inst) {
        G_SDIV => (SDIV, MFLO),
        G_UDIV => (UDIV, MFLO),
        G_SREM => (SDIV, MFHI),
        G_UREM => (UDIV, MFHI),
        G_SMULH => (MULT, MFHI),
        _ => (MULTu, MFHI),
    };
    let [to, a, b] = s.func.regs_of(inst);
    let may_trap =
        matches!(operation, SDIV | UDIV) && s.func.constant_value(b).is_none_or(|divisor| divisor == 0);
    let (a, b) = (input_or_zero(s, a), input_or_zero(s, b));
    s.emit(operation, &[a, b]);
    if may_trap {
        s.emit(TEQ, operands![b, ZERO, DIVIDE_BY_ZERO]);
    }
    s.emit(collect, operands![to])
}

pub(super) fn sign_extend(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    let (from, bits) = match sign_extended(s, inst) {
        Extended::Load(load, signed) => return memory::load(s, to, load, signed),
        Extended::Bits(from, bits) => (s.input(from), bits),
    };
    if let 8 | 16 = bits {
        return s.emit(if bits == 8 { SEB } else { SEH }, operands![to, from]);
    }
    let raised = word(s, SLL, operands![from, 32 - bits]);
    s.emit(SRA, operands![to, raised, 32 - bits])
}
