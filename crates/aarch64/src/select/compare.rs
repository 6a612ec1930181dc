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

/// The most conditional comparisons that follow one that is not.
const MAX_LINKS: u32 = 3;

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

/// Whether one condition gives `truth`, after a comparison and up to `links` conditional ones.
fn is_condition(s: &Selector<'_>, truth: Reg, links: u32) -> bool {
    s.func.def(truth).is_some_and(|inst| match s.func.opcode(inst) {
        G_ICMP => true,
        G_FCMP => FLOAT_CONDITIONS[s.func.fcmp(inst).0 as usize].len() == 1,
        _ => s.has_one_use(truth) && s.is_local(inst) && last_link(s, inst, links).is_some(),
    })
}

/// If `inst` joins a condition and a comparison of integers by "and" or "or", those two.
fn last_link(s: &Selector<'_>, inst: Inst, links: u32) -> Option<(Reg, Inst)> {
    let [_, a, b] =
        (links > 0 && matches!(s.func.opcode(inst), G_AND | G_OR)).then(|| s.func.regs_of(inst))?;
    let link = |earlier: Reg, later: Reg| {
        Some((earlier, s.foldable(later, G_ICMP).filter(|_| is_condition(s, earlier, links - 1))?))
    };
    link(a, b).or_else(|| link(b, a))
}

/// Repeats the comparisons that define `truth`, if one condition then gives it.
fn compare(s: &mut Selector<'_>, truth: Reg) -> Option<Condition> {
    let inst = s.func.def(truth).filter(|_| is_condition(s, truth, MAX_LINKS))?;
    let opcode = s.func.opcode(inst);
    let (earlier, later) = match opcode {
        G_ICMP => return Some(compare_integers(s, inst)),
        G_FCMP => return Some(compare_floats(s, inst)[0]),
        _ => last_link(s, inst, MAX_LINKS)?,
    };
    let (predicate, a, b) = integer_parts(s, later);
    let (forms, b) = match s.func.constant_value(b) {
        Some(small @ 0..32) => ([CCMPWi, CCMPXi], small.into()),
        _ => ([CCMPWr, CCMPXr], s.input(b)),
    };
    let (form, a) = (forms[width(s, a)], s.input(a));
    let [first, second] = [compare(s, earlier)?, INTEGER_CONDITIONS[predicate as usize]];
    // Where the first condition decides, the flags are set to say the same.
    let (goes_on, decided) =
        if opcode == G_AND { (first, second.opposite()) } else { (first.opposite(), second) };
    s.emit(form, operands![a, b, decided.flags(), goes_on]);
    Some(second)
}

/// Whether `reg` is 0 or 1, by comparisons of integers that nothing else needs, and that one condition sums up.
fn is_chain(s: &Selector<'_>, reg: Reg, links: u32) -> bool {
    let joined = s.foldable(reg, G_AND).or_else(|| s.foldable(reg, G_OR));
    s.foldable(reg, G_ICMP).is_some()
        || joined
            .and_then(|inst| last_link(s, inst, links))
            .is_some_and(|(earlier, _)| is_chain(s, earlier, links - 1))
}

/// A matcher for the outcome of such comparisons.
pub(super) fn counted(s: &Selector<'_>, reg: Reg) -> Option<Reg> {
    let truth = s.foldable(reg, G_ZEXT).map_or(reg, |extend| s.func.reg(extend, 1));
    is_chain(s, truth, MAX_LINKS).then_some(truth)
}

/// Adds one to `total` if `truth` holds.
pub(super) fn count(s: &mut Selector<'_>, total: Reg, truth: Reg) -> Option<()> {
    let (form, total) = ([CSINCWr, CSINCXr][width(s, total)], s.input(total));
    let condition = compare(s, truth)?;
    s.emit(form, operands![s.result(), total, total, condition.opposite()])
}

/// A comparison that a branch can make by itself: the register, the bit to test or else all of them, and
/// whether to branch if that is set.
fn simple_test(s: &Selector<'_>, truth: Reg) -> Option<(Reg, Option<u32>, bool)> {
    let (predicate, a, b) = integer_parts(s, s.func.def_with(truth, G_ICMP)?);
    let bits = s.func.ty(a).bits();
    let if_set = predicate == IntPredicate::Ne;
    let extension = s.foldable(a, G_SEXT_INREG);
    let (narrow, sign) =
        extension.map_or((a, bits - 1), |extend| (s.func.reg(extend, 1), s.func.imm(extend, 2) as u32 - 1));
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
        (IntPredicate::Slt, 0) => Some((narrow, Some(sign), true)),
        (IntPredicate::Sgt, -1) | (IntPredicate::Sge, 0) => Some((narrow, Some(sign), false)),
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
        s.temporary(GPR32, CSINCWr, operands![so_far, WZR, condition.opposite()]).into()
    };
    let truth = conditions.iter().fold(WZR.into(), step);
    s.emit(COPY, operands![to, truth])
}
