//! Comparisons, and the instructions that use their flags.

use super::{addresses, constant, emit_memory, immediate, memory};
use crate::Condition::{self, *};
use crate::conditions::{both_conditions, condition, float_condition};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::{Checked, Loaded, input_as, loaded, width};
use mirlin_mir::op::*;
use mirlin_mir::{Extension, FloatPredicate, Inst, IntPredicate, Reg, operands, sign_extend, zero_extend};

fn compare_floats(s: &mut Selector<'_>, a: Reg, b: Reg) -> Option<()> {
    let opcode = [UCOMISSrr, UCOMISDrr][width(s, a)];
    let a = s.input(a);
    let b = s.input(b);
    s.emit(opcode, &[a, b])
}

/// Sets the flags from a comparison, if one condition then gives its result.
fn compare(s: &mut Selector<'_>, inst: Inst) -> Option<Condition> {
    match s.func.opcode(inst) {
        G_ICMP => {
            let (predicate, a, b) = s.func.icmp(inst);
            let (predicate, a, b) =
                if immediate(s, a).is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) };
            test_bit(s, predicate, a, b).or_else(|| {
                compare_bytes(s, predicate, a, b)
                    .or_else(|| compare_with_byte_in_memory(s, predicate, a, b))
                    .or_else(|| compare_integers(s, predicate, a, b))
                    .map(|()| condition(predicate))
            })
        }
        G_FCMP => {
            let (predicate, a, b) = s.func.fcmp(inst);
            let (condition, swap) = float_condition(predicate)?;
            if swap { compare_floats(s, b, a) } else { compare_floats(s, a, b) }.map(|()| condition)
        }
        _ => None,
    }
}

/// `x >> n & 1` or `x & 1 << n` against zero.
fn test_bit(s: &mut Selector<'_>, predicate: IntPredicate, a: Reg, b: Reg) -> Option<Condition> {
    if !predicate.is_equality() || immediate(s, b) != Some(0) {
        return None;
    }
    let [_, x, y] = s.func.regs_of(s.foldable(a, G_AND)?);
    let raised = |bits: Reg, mask: Reg| {
        let [_, one, number] = s.func.regs_of(s.foldable(mask, G_SHL)?);
        (immediate(s, one) == Some(1)).then_some([bits, number])
    };
    let lowered = match s.foldable(x, G_LSHR) {
        Some(shift) if immediate(s, y) == Some(1) => Some([1, 2].map(|at| s.func.reg(shift, at))),
        _ => None,
    };
    let [bits, number] = lowered
        .or_else(|| raised(x, y))
        .or_else(|| raised(y, x))
        .filter(|pair| immediate(s, pair[1]).is_none())?;
    let w = width(s, a);
    let bits = s.input(bits);
    let number = input_as(s, number, width(s, a));
    s.emit([BT32rr, BT64rr][w], &[bits, number]);
    Some(if predicate == IntPredicate::Ne { Below } else { AboveOrEqual })
}

/// Values that are only extended to be compared are compared as they are.
fn compare_bytes(s: &mut Selector<'_>, predicate: IntPredicate, a: Reg, b: Reg) -> Option<()> {
    let narrow = |reg: Reg| {
        if !s.has_one_use(reg) {
            return None;
        }
        let def = s.func.def(reg)?;
        let (bits, signed) = match s.func.opcode(def) {
            G_AND if !predicate.is_signed() => (
                immediate(s, s.func.reg(def, 2)).filter(|&mask| mask == 0xff || mask == 0xffff)?.count_ones(),
                false,
            ),
            G_SEXT_INREG => (Some(s.func.imm(def, 2) as u32).filter(|&bits| bits == 8 || bits == 16)?, true),
            _ => return None,
        };
        Some((s.func.reg(def, 1), bits, signed)).filter(|narrow| loaded(s, narrow.0).is_none())
    };
    let (a, bits, signed) = narrow(a)?;
    let other = narrow(b);
    let part = if bits == 8 { SUB_8BIT } else { SUB_16BIT };
    let fits = |&value: &i64| {
        value == if signed { sign_extend(value, bits) } else { zero_extend(value, bits) as i64 }
    };
    let (forms, b) = match (immediate(s, b).filter(fits), other) {
        (Some(0), _) => ([TEST8rr, TEST16rr], s.input_part(a, part)),
        // A 16-bit immediate stalls the decoder.
        (Some(value), _) if bits == 8 || i8::try_from(value).is_ok() => {
            ([CMP8ri, CMP16ri], sign_extend(value, bits).into())
        }
        (_, Some((b, same, alike))) if (same, alike) == (bits, signed) => {
            ([CMP8rr, CMP16rr], s.input_part(b, part))
        }
        _ => return None,
    };
    let a = s.input_part(a, part);
    let [for_byte, for_word] = forms;
    s.emit(if bits == 16 { for_word } else { for_byte }, &[a, b])
}

/// Two bytes that are extended with zeros, of which one is still to be loaded.
fn compare_with_byte_in_memory(s: &mut Selector<'_>, predicate: IntPredicate, a: Reg, b: Reg) -> Option<()> {
    let in_memory =
        |reg: Reg| loaded(s, reg).filter(|load| load.size == 0 && load.extension == Extension::Zero);
    let byte = |reg: Reg| {
        let def = s.func.def(reg)?;
        match s.func.opcode(def) {
            G_ZEXTLOAD => (s.func.mem(def).ty.bits() == 8).then_some(reg),
            G_AND => (immediate(s, s.func.reg(def, 2)) == Some(0xff)).then(|| s.func.reg(def, 1)),
            _ => None,
        }
    };
    if predicate.is_signed() || immediate(s, b).is_some() {
        return None;
    }
    if let Some((first, load)) = byte(a).zip(in_memory(b)) {
        let (first, address) = (s.input_part(first, SUB_8BIT), addresses::of_load(s, load.inst));
        return emit_memory(s, CMP8rm, &[first], address, &[]);
    }
    let (load, second) = in_memory(a).zip(byte(b))?;
    let (address, second) = (addresses::of_load(s, load.inst), s.input_part(second, SUB_8BIT));
    emit_memory(s, CMP8mr, &[], address, &[second])
}

fn compare_integers(s: &mut Selector<'_>, predicate: IntPredicate, a: Reg, b: Reg) -> Option<()> {
    let w = width(s, a);
    let Some(value) = immediate(s, b) else {
        if let Some(address) = memory::operand(s, b) {
            let a = s.input(a);
            return emit_memory(s, [CMP32rm, CMP64rm][w], &[a], address, &[]);
        }
        let b = s.input(b);
        if let Some(address) = memory::operand(s, a) {
            return emit_memory(s, [CMP32mr, CMP64mr][w], &[], address, &[b]);
        }
        let a = s.input(a);
        return s.emit([CMP32rr, CMP64rr][w], &[a, b]);
    };

    // Narrow bytes compare as their extension does, if the constant is an extension of the same kind.
    let compares_alike = |load: &Loaded| match load.extension {
        Extension::Zero => !predicate.is_signed() && value as u64 == zero_extend(value, 8 << load.size),
        Extension::Sign | Extension::Any => value == sign_extend(value, 8 << load.size),
    };
    if let Some(load) = loaded(s, a).filter(compares_alike) {
        let address = addresses::of_load(s, load.inst);
        return emit_memory(
            s,
            [CMP8mi, CMP16mi, CMP32mi, CMP64mi32][load.size],
            &[],
            address,
            operands![value],
        );
    }
    match s.foldable(a, G_AND).map(|and| s.func.regs_of(and)) {
        Some([_, x, y]) if value == 0 && predicate.is_equality() => test(s, x, y),
        _ => {
            let a = s.input(a);
            if value == 0 {
                s.emit([TEST32rr, TEST64rr][w], &[a, a])
            } else {
                s.emit([CMP32ri, CMP64ri32][w], operands![a, value])
            }
        }
    }
}

/// Sets the zero flag from `a & b`.
fn test(s: &mut Selector<'_>, a: Reg, b: Reg) -> Option<()> {
    let w = width(s, a);
    let Some(mask) = immediate(s, b) else {
        let a = s.input(a);
        let b = s.input(b);
        return s.emit([TEST32rr, TEST64rr][w], &[a, b]);
    };
    if let Some(load) = loaded(s, a).filter(|load| load.extension != Extension::Sign) {
        let address = addresses::of_load(s, load.inst);
        let mask = sign_extend(mask, 8 << load.size);
        let size = if (0..=0xff).contains(&mask) { 0 } else { load.size };
        return emit_memory(
            s,
            [TEST8mi, TEST16mi, TEST32mi, TEST64mi32][size],
            &[],
            address,
            operands![mask],
        );
    }
    let (opcode, a) = if (0..=0xff).contains(&mask) {
        (TEST8ri, s.input_part(a, SUB_8BIT))
    } else {
        ([TEST32ri, TEST64ri32][w], s.input(a))
    };
    s.emit(opcode, operands![a, mask])
}

/// Sets the flags from the lowest bit of `truth`. A comparison is repeated here: that costs no more than a test.
fn set_flags(s: &mut Selector<'_>, truth: Reg) -> Condition {
    s.func.def(truth).and_then(|def| compare(s, def)).unwrap_or_else(|| {
        let byte = s.input_part(truth, SUB_8BIT);
        s.emit(TEST8ri, operands![byte, 1]);
        NotEqual
    })
}

/// Emits the operation. Gives the conditions under which it has overflowed, and has not.
fn compute_checked(
    s: &mut Selector<'_>,
    Checked { opcode, result, inputs: [a, b] }: Checked,
) -> [Condition; 2] {
    let [by_register, by_memory, by_immediate] = match opcode {
        G_UADDO | G_SADDO => [[ADD32rr, ADD64rr], [ADD32rm, ADD64rm], [ADD32ri, ADD64ri32]],
        G_USUBO | G_SSUBO => [[SUB32rr, SUB64rr], [SUB32rm, SUB64rm], [SUB32ri, SUB64ri32]],
        _ => [[IMUL32rr, IMUL64rr], [IMUL32rm, IMUL64rm], [IMUL32rri, IMUL64rri32]],
    }
    .map(|forms| forms[width(s, result)]);
    let a = s.input(a);
    if let Some(value) = immediate(s, b) {
        s.emit(by_immediate, operands![result, a, value]);
    } else if let Some(address) = memory::operand(s, b) {
        emit_memory(s, by_memory, operands![result, a], address, &[]);
    } else {
        let b = s.input(b);
        s.emit(by_register, operands![result, a, b]);
    }
    if matches!(opcode, G_UADDO | G_USUBO) { [Below, AboveOrEqual] } else { [Overflow, NoOverflow] }
}

pub(super) fn checked(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [overflows, _] = compute_checked(s, Checked::of(s, inst));
    let truth = s.func.reg(inst, 1);
    if s.is_needed(truth) { set(s, truth, overflows) } else { Some(()) }
}

fn set(s: &mut Selector<'_>, to: Reg, condition: Condition) -> Option<()> {
    let byte = s.temporary(GR8, SETCCr, operands![condition]);
    s.emit(MOVZX32rr8, operands![to, byte])
}

pub(super) fn branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let truth = s.func.reg(inst, 0);
    let target = s.func.operand(inst, 1);
    if let Some((checked, on_overflow)) = Checked::take_for_branch(s, inst) {
        let [overflows, fits] = compute_checked(s, checked);
        return s.emit(JCC_1, operands![target, if on_overflow { overflows } else { fits }]);
    }
    let otherwise =
        s.func.next(inst).filter(|&jump| s.func.opcode(jump) == JMP_1).map(|jump| s.func.operand(jump, 0));
    let (a, b, if_different, parity) =
        match (s.func.def_with(truth, G_FCMP).map(|compare| s.func.fcmp(compare)), otherwise) {
            (Some((FloatPredicate::Une, a, b)), _) => (a, b, target, Parity),
            (Some((FloatPredicate::Oeq, a, b)), Some(otherwise)) => (a, b, otherwise, NoParity),
            _ => {
                let condition = set_flags(s, truth);
                return s.emit(JCC_1, operands![target, condition]);
            }
        };
    compare_floats(s, a, b);
    s.emit(JCC_1, operands![if_different, NotEqual]);
    s.emit(JCC_1, operands![target, parity])
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, truth, yes, no] = s.func.regs_of(inst);
    let yes = s.input(yes);
    let no = s.input(no);
    let condition = set_flags(s, truth);
    s.emit([CMOV32rr, CMOV64rr][width(s, to)], operands![to, no, yes, condition])
}

pub(super) fn to_register(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = Some(s.func.reg(inst, 0)).filter(|&to| width(s, to) == 0)?;
    if let Some(condition) = compare(s, inst) {
        return set(s, to, condition);
    }
    let (predicate, a, b) = s.func.fcmp(inst);
    let Some((conditions, join)) = both_conditions(predicate) else {
        return constant(s, to, (predicate == FloatPredicate::True).into());
    };
    let combine = if join == G_AND { AND32rr } else { OR32rr };
    compare_floats(s, a, b);
    let [first, second] = conditions.map(|condition| {
        let truth = s.func.new_reg_in(GR32);
        set(s, truth, condition);
        truth
    });
    s.emit(combine, operands![to, first, second])
}
