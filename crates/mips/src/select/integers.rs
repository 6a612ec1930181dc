//! Integer arithmetic.

use super::{input_or_zero, memory, word};
use crate::insts::*;
use crate::regs::ZERO;
use mirlin_isel::Selector;
use mirlin_isel::common::{Extended, shift_amount, sign_extended};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, Reg, operands};

/// The code of the trap that the kernel reports as a division by zero.
const DIVIDE_BY_ZERO: i64 = 7;

/// A constant is better second.
pub(super) fn is_better_swapped(s: &Selector<'_>, inst: Inst) -> bool {
    matches!(s.func.opcode(inst), G_ADD | G_AND | G_OR | G_XOR)
        && s.func.constant_value(s.func.reg(inst, 1)).is_some()
}

/// A matcher for a constant that an addition can hold.
pub(super) fn signed_half(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    s.func.constant_value(reg).filter(|&value| i16::try_from(value).is_ok())
}

/// A matcher for a constant whose negation it can hold.
pub(super) fn negated_half(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    Some(s.func.constant_value(reg)?.wrapping_neg()).filter(|&value| i16::try_from(value).is_ok())
}

/// A matcher for a constant that a logical instruction can hold.
pub(super) fn unsigned_half(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    s.func.constant_value(reg).filter(|&value| u16::try_from(value).is_ok())
}

/// A matcher for a mask of the lowest bits. It gives their number.
pub(super) fn low_mask(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    let mask = s.func.constant_value(reg)? as u32;
    (mask != 0 && mask & mask.wrapping_add(1) == 0).then_some(mask.count_ones().into())
}

/// `a` as the first input of an addition, which may be a stack object.
pub(super) fn base(s: &mut Selector<'_>, a: Reg) -> Operand {
    let object = s.func.def_with(a, G_FRAME_INDEX).map(|object| s.func.operand(object, 1));
    object.unwrap_or_else(|| s.input(a))
}

/// The low `count` bits of `a`, which may be a shift to the right.
pub(super) fn low_bits(s: &mut Selector<'_>, a: Reg, count: i64) -> Option<()> {
    let to = s.result();
    let shifted = s.foldable(a, G_LSHR).map(|shift| s.func.regs_of(shift));
    let field = shifted.and_then(|[_, inner, amount]| Some((inner, s.func.constant_value(amount)?)));
    let (a, start) = field.filter(|&(_, start)| (0..=32 - count).contains(&start)).unwrap_or((a, 0));
    let a = s.input(a);
    match (start, count) {
        (0, ..=16) => s.emit(ANDi, operands![to, a, (1i64 << count) - 1]),
        _ => s.emit(EXT, operands![to, a, start, count]),
    }
}

pub(super) fn fixed_amount(s: &Selector<'_>, inst: Inst) -> Option<i64> {
    s.func.constant_value(shift_amount(s, inst))
}

/// There is only a rotation to the right.
pub(super) fn negated_amount(s: &mut Selector<'_>, inst: Inst) -> Operand {
    let amount = s.input(shift_amount(s, inst));
    word(s, SUBu, operands![ZERO, amount])
}

/// The operations that leave their results in HI and LO. Nothing that the allocator adds touches those.
pub(super) fn through_accumulator(
    s: &mut Selector<'_>,
    inst: Inst,
    operation: Opcode,
    collect: Opcode,
) -> Option<()> {
    let [to, a, b] = s.func.regs_of(inst);
    let may_trap =
        matches!(operation, SDIV | UDIV) && s.func.constant_value(b).is_none_or(|divisor| divisor == 0);
    let a = input_or_zero(s, a);
    let b = input_or_zero(s, b);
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
