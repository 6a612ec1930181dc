//! Integer arithmetic.

use super::{INT_CLASSES, ZERO, input_or_zero, memory};
use crate::insts::*;
use crate::{SXTW, UXTW, immediates};
use mirlin_isel::Selector;
use mirlin_isel::common::{Extended, Pair, input_as, shift_amount, sign_extended, unary, width};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, PhysReg, Reg, operands};

/// `reg` as a register and the shift that an instruction can apply to it on the way in.
pub(super) fn shifted(s: &Selector<'_>, reg: Reg) -> Option<(Reg, i64)> {
    let (kind, shift) = (0..)
        .zip([G_SHL, G_LSHR, G_ASHR])
        .find_map(|(kind, opcode)| Some((kind, s.foldable(reg, opcode)?)))?;
    let [_, inner, amount] = s.func.regs_of(shift);
    s.func
        .constant_value(amount)
        .filter(|amount| (0..s.func.ty(reg).bits().into()).contains(amount))
        .map(|amount| (inner, 64 * kind + amount))
}

/// A 64-bit `reg` as a 32-bit one, and whether it is extended with its sign.
pub(super) fn extended(s: &Selector<'_>, reg: Reg) -> Option<(Reg, bool)> {
    let extend =
        s.func.def(reg).filter(|&def| matches!(s.func.opcode(def), G_SEXT | G_ZEXT) && s.is_local(def))?;
    Some((s.func.reg(extend, 1), s.func.opcode(extend) == G_SEXT))
}

/// The second input of an addition or a logical operation is the one that can be folded.
pub(super) fn is_better_swapped(s: &Selector<'_>, inst: Inst) -> bool {
    let [_, a, b] = s.func.regs_of(inst);
    let rank = |reg: Reg| {
        (s.func.constant_value(reg).is_some(), s.foldable(reg, G_MUL).is_some(), shifted(s, reg).is_some())
    };
    matches!(s.func.opcode(inst), G_ADD | G_AND | G_OR | G_XOR) && rank(a) > rank(b)
}

/// The fields of an addition's immediate, if they can hold `value`.
fn addend(value: i64) -> Option<[Operand; 2]> {
    if value < 0 {
        return None;
    }
    Some(immediates::arithmetic(value)?.map(Operand::from))
}

/// A matcher for a constant above zero that an addition or subtraction can hold.
pub(super) fn positive(s: &Selector<'_>, reg: Reg) -> Option<[Operand; 2]> {
    addend(s.func.constant_value(reg).filter(|&value| value > 0)?)
}

/// A matcher for a constant whose negation one can hold.
pub(super) fn negated(s: &Selector<'_>, reg: Reg) -> Option<[Operand; 2]> {
    addend(s.func.constant_value(reg)?.checked_neg()?)
}

/// A matcher for a constant that a logical instruction can hold.
pub(super) fn mask(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    immediates::logical(s.func.constant_value(reg)?, s.func.ty(reg).bits())
}

/// A matcher for a 32-bit register that an addition can extend, and shift by up to 4, on the way in.
pub(super) fn widened(s: &Selector<'_>, reg: Reg) -> Option<(Reg, i64)> {
    let (inner, shift) = shifted(s, reg).filter(|&(_, shift)| shift <= 4).unwrap_or((reg, 0));
    let (narrow, signed) = extended(s, inner)?;
    Some((narrow, if signed { SXTW } else { UXTW } + shift))
}

/// A matcher for a mask of low bits, which gives the number of the highest.
pub(super) fn low_bits(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    let mask = s.func.constant_bits(reg).filter(|&mask| mask & mask.wrapping_add(1) == 0)?;
    mask.checked_ilog2().map(i64::from)
}

/// A matcher for a constant that is one more than a power of two. It gives the exponent.
pub(super) fn one_past_power(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    let power = s.func.constant_bits(reg)?.checked_sub(1).filter(|power| power.is_power_of_two())?;
    Some(power.ilog2().into())
}

/// A matcher for an amount that a shift of the result can hold.
pub(super) fn places(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    s.func.constant_value(reg).filter(|amount| (0..=top(s)).contains(amount))
}

/// If both factors of a product are extended alike from 32 bits: the instruction that adds it, and those factors.
pub(super) fn long_product(s: &Selector<'_>, a: Reg, b: Reg) -> Option<(Opcode, [Reg; 2])> {
    let (a, is_signed) = extended(s, a)?;
    let fits =
        |value: i64| if is_signed { i32::try_from(value).is_ok() } else { u32::try_from(value).is_ok() };
    let b = match extended(s, b) {
        Some((narrow, alike)) => (alike == is_signed).then_some(narrow)?,
        None => s.func.constant_value(b).is_some_and(fits).then_some(b)?,
    };
    Some((if is_signed { SMADDLrrr } else { UMADDLrrr }, [a, b]))
}

pub(super) fn multiply_long(
    s: &mut Selector<'_>,
    (opcode, factors): (Opcode, [Reg; 2]),
    addend: Option<Reg>,
) -> Option<()> {
    let [a, b] = factors.map(|factor| input_as(s, factor, 0));
    let addend = addend.map_or(ZERO[1].into(), |addend| s.input(addend));
    s.emit(opcode, operands![s.result(), a, b, addend])
}

/// `to = a op b`, by the form for two registers or the one that shifts the second.
pub(super) fn with_shift(
    s: &mut Selector<'_>,
    [plain, shifting]: [Pair; 2],
    to: Operand,
    a: Reg,
    b: Reg,
) -> Option<()> {
    let w = width(s, a);
    let a = input_or_zero(s, a);
    match shifted(s, b) {
        Some((inner, shift)) => {
            let inner = s.input(inner);
            s.emit(shifting[w], operands![to, a, inner, shift])
        }
        None => {
            let b = s.input(b);
            s.emit(plain[w], &[to, a, b])
        }
    }
}

/// `to = a + value`, if an immediate holds the value or its negation. `opcodes` add and subtract.
pub(super) fn add_immediate(
    s: &mut Selector<'_>,
    opcodes: [Pair; 2],
    to: Operand,
    a: Reg,
    value: i64,
) -> Option<()> {
    let [bits, shift] = immediates::arithmetic(value.checked_abs()?)?;
    let w = width(s, a);
    let a = s.input(a);
    let [for_positive, for_negative] = opcodes;
    let forms = if value > 0 { for_positive } else { for_negative };
    s.emit(forms[w], operands![to, a, bits, shift])
}

/// `to = a op b`, by the forms for an immediate, a register and a shifted register.
pub(super) fn bitwise(
    s: &mut Selector<'_>,
    [immediate, plain, shifting]: [Pair; 3],
    to: Operand,
    a: Reg,
    b: Reg,
) -> Option<()> {
    match s.func.constant_value(b).and_then(|value| immediates::logical(value, s.func.ty(b).bits())) {
        Some(mask) => {
            let w = width(s, a);
            let a = s.input(a);
            s.emit(immediate[w], operands![to, a, mask])
        }
        None => with_shift(s, [plain, shifting], to, a, b),
    }
}

/// The number of the result's highest bit.
pub(super) fn top(s: &Selector<'_>) -> i64 {
    i64::from(s.func.ty(s.result()).bits() - 1)
}

/// A constant amount of a shift, as the processor takes it.
pub(super) fn fixed_amount(s: &Selector<'_>, inst: Inst) -> Option<i64> {
    s.func.constant_value(shift_amount(s, inst)).map(|amount| amount & top(s))
}

/// The register with the amount of a shift.
pub(super) fn amount(s: &mut Selector<'_>, inst: Inst) -> Operand {
    input_as(s, shift_amount(s, inst), width(s, s.result()))
}

/// There is only a rotation to the right.
pub(super) fn negated_amount(s: &mut Selector<'_>, inst: Inst) -> Operand {
    let w = width(s, s.result());
    let amount = amount(s, inst);
    s.temporary(INT_CLASSES[w], [SUBWrr, SUBXrr][w], operands![ZERO[w], amount]).into()
}

pub(super) fn twice(s: &mut Selector<'_>, a: Reg) -> [Operand; 2] {
    [s.input(a); 2]
}

pub(super) fn zero(s: &Selector<'_>) -> PhysReg {
    ZERO[width(s, s.result())]
}

pub(super) fn trailing_zeros(s: &mut Selector<'_>, a: Reg) -> Option<()> {
    let w = width(s, a);
    let reversed = s.func.new_reg_in(INT_CLASSES[w]);
    unary(s, [RBITWr, RBITXr][w], reversed, a);
    s.emit([CLZWr, CLZXr][w], operands![s.result(), reversed])
}

pub(super) fn sign_extend(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    match sign_extended(s, inst) {
        Extended::Load(load, signed) => memory::load(s, to, load, signed),
        Extended::Bits(from, bits) => {
            let w = width(s, to);
            let from = input_as(s, from, width(s, to));
            s.emit([SBFMWri, SBFMXri][w], operands![to, from, 0, bits - 1])
        }
    }
}
