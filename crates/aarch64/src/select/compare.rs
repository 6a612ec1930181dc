//! Comparisons, and the instructions that use their results.

use super::{ZERO, input_or_zero, integers};
use crate::Condition;
use crate::conditions::{FLOAT_CONDITIONS, INTEGER_CONDITIONS};
use crate::insts::*;
use crate::regs::{GPR32, WZR};
use mirlin_isel::Selector;
use mirlin_isel::common::{Checked, input_as, integer_parts, width};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Inst, IntPredicate, Operand, Reg, operands, zero_extend};

fn compare_integers(s: &mut Selector<'_>, inst: Inst) -> Condition {
    let (predicate, a, b) = integer_parts(s, inst);
    let discard = ZERO[width(s, a)].into();
    let constant = s.func.constant_value(b);
    if constant == Some(0)
        && predicate.is_equality()
        && let Some([_, x, y]) = s.foldable(a, G_AND).map(|and| s.func.regs_of(and))
    {
        integers::bitwise(s, [[ANDSWri, ANDSXri], [ANDSWrr, ANDSXrr], [ANDSWrs, ANDSXrs]], discard, x, y);
    } else {
        let by_immediate = |value: i64| {
            integers::add_immediate(
                s,
                [[ADDSWri, ADDSXri], [SUBSWri, SUBSXri]],
                discard,
                a,
                value.wrapping_neg(),
            )
        };
        constant
            .and_then(by_immediate)
            .or_else(|| integers::with_shift(s, [[SUBSWrr, SUBSXrr], [SUBSWrs, SUBSXrs]], discard, a, b));
    }
    INTEGER_CONDITIONS[predicate as usize]
}

fn compare_floats(s: &mut Selector<'_>, inst: Inst) -> &'static [Condition] {
    let (predicate, a, b) = s.func.fcmp(inst);
    let opcode = [FCMPSrr, FCMPDrr][width(s, a)];
    let a = s.input(a);
    let b = s.input(b);
    s.emit(opcode, &[a, b]);
    FLOAT_CONDITIONS[predicate as usize]
}

/// Repeats the comparison that defines `truth`, if there is one and one condition gives its result.
fn compare(s: &mut Selector<'_>, truth: Reg) -> Option<Condition> {
    let inst = s.func.def(truth)?;
    match s.func.opcode(inst) {
        G_ICMP => Some(compare_integers(s, inst)),
        G_FCMP if FLOAT_CONDITIONS[s.func.fcmp(inst).0 as usize].len() == 1 => {
            Some(compare_floats(s, inst)[0])
        }
        _ => None,
    }
}

/// A comparison that a branch can make by itself: the register, the bit to test or else all of them, and
/// whether to branch if that is set.
fn simple_test(s: &Selector<'_>, truth: Reg) -> Option<(Reg, Option<u32>, bool)> {
    let (predicate, a, b) = integer_parts(s, s.func.def_with(truth, G_ICMP)?);
    let bits = s.func.ty(a).bits();
    let if_set = predicate == IntPredicate::Ne;
    match (predicate, s.func.constant_value(b)?) {
        (IntPredicate::Eq | IntPredicate::Ne, 0) => {
            let masked = s.foldable(a, G_AND).map(|and| s.func.regs_of(and));
            let mask = masked
                .and_then(|[_, inner, mask]| Some((inner, zero_extend(s.func.constant_value(mask)?, bits))));
            Some(
                mask.filter(|mask| mask.1.is_power_of_two())
                    .map_or((a, None, if_set), |(inner, mask)| (inner, Some(mask.ilog2()), if_set)),
            )
        }
        (IntPredicate::Slt, 0) => Some((a, Some(bits - 1), true)),
        (IntPredicate::Sgt, -1) | (IntPredicate::Sge, 0) => Some((a, Some(bits - 1), false)),
        _ => None,
    }
}

/// Emits the operation. Gives the conditions under which it has overflowed, and has not.
fn compute_checked(
    s: &mut Selector<'_>,
    Checked { opcode, result, inputs: [a, b] }: Checked,
) -> [Condition; 2] {
    let adds = matches!(opcode, G_UADDO | G_SADDO);
    let (by_immediate, by_register) = match adds {
        true => ([[ADDSWri, ADDSXri], [SUBSWri, SUBSXri]], [[ADDSWrr, ADDSXrr], [ADDSWrs, ADDSXrs]]),
        false => ([[SUBSWri, SUBSXri], [ADDSWri, ADDSXri]], [[SUBSWrr, SUBSXrr], [SUBSWrs, SUBSXrs]]),
    };
    // The opposite operation on the negated number sets the same flags, but for the carry of zero.
    let constant = s.func.constant_value(b).filter(|&value| value != 0);
    constant
        .and_then(|value| integers::add_immediate(s, by_immediate, result.into(), a, value))
        .or_else(|| integers::with_shift(s, by_register, result.into(), a, b));
    match opcode {
        G_UADDO => [Condition::Hs, Condition::Lo],
        G_USUBO => [Condition::Lo, Condition::Hs],
        _ => [Condition::Vs, Condition::Vc],
    }
}

pub(super) fn checked(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [_, fits] = compute_checked(s, Checked::of(s, inst));
    let truth = s.func.reg(inst, 1);
    if s.is_needed(truth) { s.emit(CSINCWr, operands![truth, WZR, WZR, fits]) } else { Some(()) }
}

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let truth = s.func.reg(inst, 0);
    let target = s.func.operand(inst, 1);
    if let Some((checked, on_overflow)) = Checked::take_for_branch(s, inst) {
        let [overflows, fits] = compute_checked(s, checked);
        return s.emit(Bcc, operands![if on_overflow { overflows } else { fits }, target]);
    }
    let (reg, bit, if_set) = match simple_test(s, truth) {
        Some(test) => test,
        None if let Some(condition) = compare(s, truth) => return s.emit(Bcc, operands![condition, target]),
        None => (truth, Some(0), true),
    };
    let w = bit.map_or(width(s, reg), |bit| usize::from(bit >= 32));
    let reg = input_as(s, reg, w);
    match bit {
        Some(bit) => s.emit(
            if if_set { [TBNZW, TBNZX][w] } else { [TBZW, TBZX][w] },
            operands![reg, i64::from(bit), target],
        ),
        None => s.emit(if if_set { [CBNZW, CBNZX][w] } else { [CBZW, CBZX][w] }, &[reg, target]),
    }
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, truth, yes, no] = s.func.regs_of(inst);
    let yes = input_or_zero(s, yes);
    let no = input_or_zero(s, no);
    let condition = compare(s, truth).unwrap_or_else(|| {
        // The field of zeros stands for the mask 1.
        let truth = input_as(s, truth, 0);
        s.emit(ANDSWri, operands![WZR, truth, 0]);
        Condition::Ne
    });
    let opcodes = if s.func.bank(to)? == Bank::Gpr { [CSELWr, CSELXr] } else { [FCSELSrrr, FCSELDrrr] };
    s.emit(opcodes[width(s, to)], operands![to, yes, no, condition])
}

pub(super) fn to_register(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = Some(s.func.reg(inst, 0)).filter(|&to| width(s, to) == 0)?;
    let conditions =
        if s.func.opcode(inst) == G_ICMP { &[compare_integers(s, inst)] } else { compare_floats(s, inst) };
    // Each step keeps the value so far unless its condition holds, and then gives 1.
    let step = |so_far: Operand, &condition: &Condition| {
        s.temporary(GPR32, CSINCWr, operands![so_far, WZR, condition as i64 ^ 1]).into()
    };
    let truth = conditions.iter().fold(WZR.into(), step);
    s.emit(COPY, operands![to, truth])
}
