//! Integer arithmetic.

use super::{ZERO, input_or_zero, memory};
use crate::insts::*;
use crate::{SXTW, UXTW, immediates};
use mirlin_isel::Selector;
use mirlin_isel::common::{Extended, Pair, input_as, shift_amount, sign_extended, width};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// `reg` as a register and the shift that an instruction can apply to it on the way in.
fn shifted(s: &Selector<'_>, reg: Reg) -> Option<(Reg, i64)> {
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

/// The inputs of a binary instruction. If it commutes, the second is the one that can be folded.
fn ordered(s: &Selector<'_>, inst: Inst) -> [Reg; 3] {
    let [to, a, b] = s.func.regs_of(inst);
    let rank = |reg: Reg| {
        (s.func.constant_value(reg).is_some(), s.foldable(reg, G_MUL).is_some(), shifted(s, reg).is_some())
    };
    if s.func.is(inst, Traits::COMMUTES) && rank(a) > rank(b) { [to, b, a] } else { [to, a, b] }
}

/// `to = a op b`, by the form for two registers or the one that shifts the second.
pub(super) fn with_shift(
    s: &mut Selector<'_>,
    [plain, shifting]: [Pair; 2],
    to: Operand,
    a: Reg,
    b: Reg,
) -> Option<()> {
    let (w, a) = (width(s, a), input_or_zero(s, a));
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
    let (w, a) = (width(s, a), s.input(a));
    s.emit(opcodes[usize::from(value <= 0)][w], operands![to, a, bits, shift])
}

pub(super) fn add(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (subtracts, [to, a, b]) = (usize::from(s.func.opcode(inst) == G_SUB), ordered(s, inst));
    let constant =
        s.func.constant_value(b).map(|value| if subtracts == 1 { value.wrapping_neg() } else { value });
    if constant
        .and_then(|value| add_immediate(s, [[ADDWri, ADDXri], [SUBWri, SUBXri]], to.into(), a, value))
        .is_some()
    {
        return Some(());
    }
    if let Some(product) = s.foldable(b, G_MUL) {
        return multiply(s, product, [[MADDWrrr, MADDXrrr], [MSUBWrrr, MSUBXrrr]][subtracts], to, Some(a));
    }
    let (inner, shift) = shifted(s, b).filter(|&(_, shift)| shift <= 4).unwrap_or((b, 0));
    if let Some((narrow, signed)) = extended(s, inner) {
        let (a, narrow) = (s.input(a), s.input(narrow));
        return s.emit(
            [ADDXrx, SUBXrx][subtracts],
            operands![to, a, narrow, if signed { SXTW } else { UXTW } + shift],
        );
    }
    with_shift(
        s,
        [[[ADDWrr, ADDXrr], [ADDWrs, ADDXrs]], [[SUBWrr, SUBXrr], [SUBWrs, SUBXrs]]][subtracts],
        to.into(),
        a,
        b,
    )
}

/// `to` is the product that `inst` computes, added to or taken from `base`.
pub(super) fn multiply(
    s: &mut Selector<'_>,
    inst: Inst,
    opcodes: Pair,
    to: Reg,
    base: Option<Reg>,
) -> Option<()> {
    let ([_, a, b], w) = (s.func.regs_of(inst), width(s, to));
    let (a, b, base) = (s.input(a), s.input(b), base.map_or(ZERO[w].into(), |base| s.input(base)));
    s.emit(opcodes[w], operands![to, a, b, base])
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
            let (w, a) = (width(s, a), s.input(a));
            s.emit(immediate[w], operands![to, a, mask])
        }
        None => with_shift(s, [plain, shifting], to, a, b),
    }
}

pub(super) fn logic(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, a, b] = ordered(s, inst);
    let forms = match s.func.opcode(inst) {
        G_AND => [[ANDWri, ANDXri], [ANDWrr, ANDXrr], [ANDWrs, ANDXrs]],
        G_OR => [[ORRWri, ORRXri], [ORRWrr, ORRXrr], [ORRWrs, ORRXrs]],
        _ if s.func.constant_value(b) == Some(-1) => {
            let (w, a) = (width(s, to), s.input(a));
            return s.emit([ORNWrr, ORNXrr][w], operands![to, ZERO[w], a]);
        }
        _ => [[EORWri, EORXri], [EORWrr, EORXrr], [EORWrs, EORXrs]],
    };
    bitwise(s, forms, to.into(), a, b)
}

pub(super) fn shift(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, [to, a, _], amount) = (s.func.opcode(inst), s.func.regs_of(inst), shift_amount(s, inst));
    let (w, a, top) = (width(s, to), s.input(a), i64::from(s.func.ty(to).bits() - 1));
    if let Some(amount) = s.func.constant_value(amount).map(|amount| amount & top) {
        return match opcode {
            G_SHL => s.emit([UBFMWri, UBFMXri][w], operands![to, a, -amount & top, top - amount]),
            G_LSHR => s.emit([UBFMWri, UBFMXri][w], operands![to, a, amount, top]),
            G_ASHR => s.emit([SBFMWri, SBFMXri][w], operands![to, a, amount, top]),
            _ => s.emit(
                [EXTRWrri, EXTRXrri][w],
                operands![to, a, a, if opcode == G_ROTL { -amount & top } else { amount }],
            ),
        };
    }
    let mut amount = input_as(s, amount, w);
    if opcode == G_ROTL {
        amount = s.temporary(super::INT_CLASSES[w], [SUBWrr, SUBXrr][w], operands![ZERO[w], amount]).into();
    }
    let opcodes = match opcode {
        G_SHL => [LSLVWr, LSLVXr],
        G_LSHR => [LSRVWr, LSRVXr],
        G_ASHR => [ASRVWr, ASRVXr],
        _ => [RORVWr, RORVXr],
    };
    s.emit(opcodes[w], operands![to, a, amount])
}

pub(super) fn sign_extend(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    match sign_extended(s, inst) {
        Extended::Load(load, signed) => memory::load(s, to, load, signed),
        Extended::Bits(from, bits) => {
            let (w, from) = (width(s, to), input_as(s, from, width(s, to)));
            s.emit([SBFMWri, SBFMXri][w], operands![to, from, 0, bits - 1])
        }
    }
}
