//! Comparisons, and the instructions that use their results.

use super::{input_or_zero, word};
use crate::insts::*;
use crate::regs::{FCC0, ZERO};
use mirlin_isel::Selector;
use mirlin_isel::common::{integer_parts, width};
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Function, Inst, Operand, Reg, operands};

/// How far to look for the comparisons that a truth value is made of.
const MAX_DEPTH: u32 = 3;

/// A condition holds if `place`, which is an integer register or the float condition code, is not zero; or, if
/// `negated`, if it is.
struct Test {
    place: Operand,
    negated: bool,
}

fn compare_floats(s: &mut Selector<'_>, inst: Inst) -> Test {
    let (predicate, a, b) = s.func.fcmp(inst);
    // There is no test for "greater", so a predicate that includes it is the negation of one that does not.
    let negated = predicate as i64 & 2 != 0;
    let bits = if negated { !(predicate as i64) } else { predicate as i64 };
    let unordered = bits >> 3 & 1;
    let equal = bits & 1;
    let less = bits >> 2 & 1;
    let opcode = [FCMP_S32, FCMP_D32][width(s, a)];
    let a = s.input(a);
    let b = s.input(b);
    s.emit(opcode, operands![a, b, less << 2 | equal << 1 | unordered]);
    Test { place: FCC0.into(), negated }
}

/// For an ordering, the register is 0 or 1.
fn compare_integers(s: &mut Selector<'_>, inst: Inst) -> Test {
    let (predicate, a, b) = integer_parts(s, inst);
    let constant = s.func.constant_value(b);
    let a = input_or_zero(s, a);
    if predicate.is_equality() {
        let place = match constant {
            Some(0) => a,
            Some(value @ 0..=0xffff) => word(s, XORi, operands![a, value]),
            Some(value @ -0x7fff..0) => word(s, ADDiu, operands![a, -value]),
            _ => {
                let b = s.input(b);
                word(s, XOR, &[a, b])
            }
        };
        return Test { place, negated: predicate == Eq };
    }
    let (on_registers, with_immediate) = if predicate.is_signed() { (SLT, SLTi) } else { (SLTu, SLTiu) };
    let is_above = matches!(predicate.unsigned(), Ugt | Uge);
    let takes_in_bound = matches!(predicate.unsigned(), Ule | Ugt);
    // `a <= b` is `a < b + 1`, unless that wraps.
    let bound = constant.filter(|&value| !takes_in_bound || predicate.is_signed() || value != -1);
    if let Some(bound) = bound.and_then(|value| i16::try_from(value.checked_add(takes_in_bound.into())?).ok())
    {
        return Test { place: word(s, with_immediate, operands![a, i64::from(bound)]), negated: is_above };
    }
    let b = input_or_zero(s, b);
    Test {
        place: word(s, on_registers, &if takes_in_bound { [b, a] } else { [a, b] }),
        negated: is_above != takes_in_bound,
    }
}

fn is_zero_or_one(func: &Function, reg: Reg, depth: u32) -> bool {
    if depth >= MAX_DEPTH {
        return false;
    }
    let Some(def) = func.def(reg) else { return false };
    let input = |index: usize| is_zero_or_one(func, func.reg(def, index), depth + 1);
    match func.opcode(def) {
        G_ICMP | G_FCMP => true,
        G_CONSTANT => matches!(func.constant_value(reg), Some(0 | 1)),
        G_AND => input(1) || input(2),
        G_OR | G_XOR => input(1) && input(2),
        G_SELECT => input(2) && input(3),
        _ => false,
    }
}

fn test(s: &mut Selector<'_>, truth: Reg) -> Test {
    if let Some(inst) = s.foldable(truth, G_ICMP) {
        return compare_integers(s, inst);
    }
    if let Some(inst) = s.foldable(truth, G_FCMP) {
        return compare_floats(s, inst);
    }
    let place = s.input(truth);
    Test {
        place: if is_zero_or_one(s.func, truth, 0) { place } else { word(s, ANDi, operands![place, 1]) },
        negated: false,
    }
}

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let truth = s.func.reg(inst, 0);
    let target = s.func.operand(inst, 1);
    // What a branch can compare by itself is repeated, however many uses it has.
    if let Some((predicate, a, b)) = s.func.def_with(truth, G_ICMP).map(|compare| integer_parts(s, compare)) {
        let with_zero = match (predicate, s.func.constant_value(b)) {
            (Eq | Ne, _) => {
                let a = s.input(a);
                let b = input_or_zero(s, b);
                return s.emit(if predicate == Eq { BEQ } else { BNE }, &[a, b, target]);
            }
            (Slt, Some(0)) | (Sle, Some(-1)) => Some(BLTZ),
            (Sge, Some(0)) | (Sgt, Some(-1)) => Some(BGEZ),
            (Sle, Some(0)) | (Slt, Some(1)) => Some(BLEZ),
            (Sgt, Some(0)) | (Sge, Some(1)) => Some(BGTZ),
            _ => None,
        };
        if let Some(opcode) = with_zero {
            let a = s.input(a);
            return s.emit(opcode, &[a, target]);
        }
    }
    match test(s, truth) {
        Test { place: Operand::Phys(FCC0), negated } => {
            s.emit(if negated { BC1F } else { BC1T }, operands![FCC0, target])
        }
        Test { place, negated } => s.emit(if negated { BEQ } else { BNE }, operands![place, ZERO, target]),
    }
}

/// `to` is `moved` if the test holds, and otherwise `kept`.
fn move_if(s: &mut Selector<'_>, to: Reg, test: Test, moved: Operand, kept: Operand) -> Option<()> {
    let opcodes = match (s.func.bank(to)?, width(s, to)) {
        (Bank::Gpr, _) => [[MOVN_I_I, MOVZ_I_I], [MOVT_I, MOVF_I]],
        (Bank::Fpr, 0) => [[MOVN_I_S, MOVZ_I_S], [MOVT_S, MOVF_S]],
        (Bank::Fpr, _) => [[MOVN_I_D32, MOVZ_I_D32], [MOVT_D32, MOVF_D32]],
    };
    let [by_register, by_flag] = opcodes;
    let [if_set, if_clear] = if test.place == FCC0.into() { by_flag } else { by_register };
    let opcode = if test.negated { if_clear } else { if_set };
    s.emit(opcode, operands![to, moved, test.place, kept])
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, truth, yes, no] = s.func.regs_of(inst);
    // Only the value that is moved can be the zero register.
    let swapped = s.func.constant_value(no) == Some(0);
    let (moved, kept) = if swapped { (no, yes) } else { (yes, no) };
    let moved = input_or_zero(s, moved);
    let kept = s.input(kept);
    let test = test(s, truth);
    move_if(s, to, Test { negated: test.negated != swapped, ..test }, moved, kept)
}

pub(super) fn to_register(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    if s.func.opcode(inst) == G_FCMP {
        let one = word(s, ADDiu, operands![ZERO, 1]);
        let test = compare_floats(s, inst);
        return move_if(s, to, Test { negated: !test.negated, ..test }, ZERO.into(), one);
    }
    let Test { place, negated } = compare_integers(s, inst);
    match (s.func.icmp(inst).0, negated) {
        (_, true) => s.emit(SLTiu, operands![to, place, 1]),
        (Ne, _) => s.emit(SLTu, operands![to, ZERO, place]),
        _ => s.emit(COPY, operands![to, place]),
    }
}
