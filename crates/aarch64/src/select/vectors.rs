//! NEON's vectors.

use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::width;
use mirlin_isel::lanes::{ByLane, NO, Shuffle, find, given_lanes, lane_index, lane_size};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// The opcodes that are one instruction with the same operands, but that a shift goes right by a negative amount.
const DIRECT: &[(Opcode, ByLane)] = &[
    (G_AND, [ANDv16i8; 4]),
    (G_OR, [ORRv16i8; 4]),
    (G_XOR, [EORv16i8; 4]),
    (G_ADD, [ADDv16i8, ADDv8i16, ADDv4i32, ADDv2i64]),
    (G_SUB, [SUBv16i8, SUBv8i16, SUBv4i32, SUBv2i64]),
    (G_MUL, [MULv16i8, MULv8i16, MULv4i32, NO]),
    (G_ABS, [ABSv16i8, ABSv8i16, ABSv4i32, ABSv2i64]),
    (G_SMIN, [SMINv16i8, SMINv8i16, SMINv4i32, NO]),
    (G_SMAX, [SMAXv16i8, SMAXv8i16, SMAXv4i32, NO]),
    (G_UMIN, [UMINv16i8, UMINv8i16, UMINv4i32, NO]),
    (G_UMAX, [UMAXv16i8, UMAXv8i16, UMAXv4i32, NO]),
    (G_SADDSAT, [SQADDv16i8, SQADDv8i16, SQADDv4i32, SQADDv2i64]),
    (G_UADDSAT, [UQADDv16i8, UQADDv8i16, UQADDv4i32, UQADDv2i64]),
    (G_SSUBSAT, [SQSUBv16i8, SQSUBv8i16, SQSUBv4i32, SQSUBv2i64]),
    (G_USUBSAT, [UQSUBv16i8, UQSUBv8i16, UQSUBv4i32, UQSUBv2i64]),
    (G_SHL, [USHLv16i8, USHLv8i16, USHLv4i32, USHLv2i64]),
    (G_LSHR, [USHLv16i8, USHLv8i16, USHLv4i32, USHLv2i64]),
    (G_ASHR, [SSHLv16i8, SSHLv8i16, SSHLv4i32, SSHLv2i64]),
    (G_FADD, [NO, NO, FADDv4f32, FADDv2f64]),
    (G_FSUB, [NO, NO, FSUBv4f32, FSUBv2f64]),
    (G_FMUL, [NO, NO, FMULv4f32, FMULv2f64]),
    (G_FDIV, [NO, NO, FDIVv4f32, FDIVv2f64]),
    (G_FNEG, [NO, NO, FNEGv4f32, FNEGv2f64]),
    (G_FABS, [NO, NO, FABSv4f32, FABSv2f64]),
    (G_FSQRT, [NO, NO, FSQRTv4f32, FSQRTv2f64]),
    (G_SITOFP, [NO, NO, SCVTFv4f32, SCVTFv2f64]),
    (G_UITOFP, [NO, NO, UCVTFv4f32, UCVTFv2f64]),
    (G_FPTOSI, [NO, NO, FCVTZSv4f32, FCVTZSv2f64]),
    (G_FPTOUI, [NO, NO, FCVTZUv4f32, FCVTZUv2f64]),
];
const SHIFTS: &[(Opcode, ByLane)] = &[
    (G_SHL, [SHLv16i8_shift, SHLv8i16_shift, SHLv4i32_shift, SHLv2i64_shift]),
    (G_LSHR, [USHRv16i8_shift, USHRv8i16_shift, USHRv4i32_shift, USHRv2i64_shift]),
    (G_ASHR, [SSHRv16i8_shift, SSHRv8i16_shift, SSHRv4i32_shift, SSHRv2i64_shift]),
];
const INTERLEAVE: [ByLane; 2] =
    [[ZIP1v16i8, ZIP1v8i16, ZIP1v4i32, ZIP1v2i64], [ZIP2v16i8, ZIP2v8i16, ZIP2v4i32, ZIP2v2i64]];

/// Emits an instruction whose result is a new vector register.
fn op(s: &mut Selector<'_>, opcode: Opcode, inputs: &[Operand]) -> Operand {
    s.temporary(FPR128, opcode, inputs).into()
}

pub(super) fn constant(s: &mut Selector<'_>, to: Reg, bits: u128) -> Option<()> {
    if bits == 0 {
        return s.emit(MOVIv2d_ns, operands![to, 0]);
    }
    let entry = s.pooled(&bits.to_le_bytes());
    let page = s.temporary(GPR64, ADRP, operands![entry]);
    s.emit(LDRQui, operands![to, page, entry])
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, to) = (s.func.opcode(inst), s.func.reg(inst, 0));
    if opcode == G_EXTRACT_VECTOR_ELT {
        return extract(s, inst);
    }
    let size = lane_size(s, to)?;
    let result = match opcode {
        G_BUILD_VECTOR if size >= 2 => build(s, inst),
        G_INSERT_VECTOR_ELT => {
            let (lane, vector) = (lane_index(s, inst)?, s.input(s.func.reg(inst, 1)));
            insert(s, vector, lane, s.func.reg(inst, 2))
        }
        G_SHUFFLE_VECTOR => shuffle(s, inst)?,
        G_ICMP => compare_integers(s, inst, size),
        G_FCMP => compare_floats(s, inst, size.checked_sub(2)?),
        G_SHL | G_LSHR | G_ASHR => shift(s, inst, size)?,
        G_XOR if let Some(inputs) = blended(s, inst) => {
            let inputs = inputs.map(|input| s.input(input));
            op(s, BSLv16i8, &inputs)
        }
        _ => {
            let form = find(DIRECT, opcode, size)?;
            let inputs: Vec<_> =
                (1..s.func.operands(inst).len()).map(|index| s.input(s.func.reg(inst, index))).collect();
            op(s, form, &inputs)
        }
    };
    s.emit(COPY, operands![to, result])
}

/// The mask, `yes` and `no` of `(yes ^ no) & mask ^ no`.
fn blended(s: &Selector<'_>, inst: Inst) -> Option<[Reg; 3]> {
    let [_, chosen, no] = s.func.regs_of(inst);
    let [_, differences, mask] = s.func.regs_of(s.foldable(chosen, G_AND)?);
    let [_, yes, other] = s.func.regs_of(s.foldable(differences, G_XOR)?);
    (other == no).then_some([mask, yes, no])
}

fn shift(s: &mut Selector<'_>, inst: Inst, size: usize) -> Option<Operand> {
    let (opcode, [_, a, amount]) = (s.func.opcode(inst), s.func.regs_of(inst));
    let a = s.input(a);
    if let Some(Uniform::Constant(by @ 1..)) = s.func.uniform(amount)
        && by < 8 << size
    {
        return Some(op(s, find(SHIFTS, opcode, size)?, operands![a, by as i64]));
    }
    let mut amount = s.input(amount);
    if opcode != G_SHL {
        amount = op(s, [NEGv16i8, NEGv8i16, NEGv4i32, NEGv2i64][size], &[amount]);
    }
    Some(op(s, find(DIRECT, opcode, size)?, &[a, amount]))
}

fn compare_integers(s: &mut Selector<'_>, inst: Inst, size: usize) -> Operand {
    use IntPredicate::*;
    let (predicate, a, b) = s.func.icmp(inst);
    let forms = match predicate {
        Eq | Ne => [CMEQv16i8, CMEQv8i16, CMEQv4i32, CMEQv2i64],
        Sgt | Sge | Slt | Sle => [CMGTv16i8, CMGTv8i16, CMGTv4i32, CMGTv2i64],
        _ => [CMHIv16i8, CMHIv8i16, CMHIv4i32, CMHIv2i64],
    };
    let (a, b) = (s.input(a), s.input(b));
    let holds = op(s, forms[size], &if matches!(predicate.unsigned(), Ult | Uge) { [b, a] } else { [a, b] });
    if matches!(predicate.unsigned(), Ne | Uge | Ule) { op(s, NOTv16i8, &[holds]) } else { holds }
}

/// Every test fails for a NaN, so a predicate that holds for one is the opposite of another.
fn compare_floats(s: &mut Selector<'_>, inst: Inst, w: usize) -> Operand {
    let (predicate, a, b) = s.func.fcmp(inst);
    let (a, b, negated) = (s.input(a), s.input(b), predicate as u8 >= FloatPredicate::Uno as u8);
    let [equal, at_least, greater] =
        [[FCMEQv4f32, FCMEQv2f64], [FCMGEv4f32, FCMGEv2f64], [FCMGTv4f32, FCMGTv2f64]].map(|pair| pair[w]);
    let holds = match if negated { !(predicate as u8) & 7 } else { predicate as u8 } {
        0 => op(s, MOVIv2d_ns, operands![0]),
        outcomes @ 1..=3 => op(s, [equal, greater, at_least][usize::from(outcomes) - 1], &[a, b]),
        outcomes @ 4..=5 => op(s, [greater, at_least][usize::from(outcomes) - 4], &[b, a]),
        outcomes => {
            let sides =
                [op(s, [greater, at_least][usize::from(outcomes) - 6], &[a, b]), op(s, greater, &[b, a])];
            op(s, ORRv16i8, &sides)
        }
    };
    if negated { op(s, NOTv16i8, &[holds]) } else { holds }
}

fn build(s: &mut Selector<'_>, inst: Inst) -> Operand {
    let lanes = given_lanes(s, inst);
    let Some(&first) = lanes.iter().flatten().next() else { return op(s, MOVIv2d_ns, operands![0]) };
    let (w, value) = (width(s, first), s.input(first));

    let mut vector = match s.func.bank(first) {
        Some(Bank::Gpr) => op(s, [DUPv4i32gpr, DUPv2i64gpr][w], &[value]),
        _ => op(s, COPY, &[value]),
    };
    if s.func.bank(first) == Some(Bank::Fpr) && lanes[1..].contains(&Some(first)) {
        vector = op(s, [DUPv4i32lane, DUPv2i64lane][w], operands![vector, 0]);
    }
    let rest =
        (0..).zip(lanes).filter_map(|(index, lane)| Some((index, lane.filter(|&lane| lane != first)?)));
    rest.fold(vector, |vector, (index, lane)| insert(s, vector, index, lane))
}

fn insert(s: &mut Selector<'_>, vector: Operand, lane: i64, scalar: Reg) -> Operand {
    let (w, value) = (width(s, scalar), s.input(scalar));
    if s.func.bank(scalar) == Some(Bank::Gpr) {
        return op(s, [INSvi32gpr, INSvi64gpr][w], operands![vector, lane, value]);
    }
    let value = op(s, COPY, &[value]);
    op(s, [INSvi32lane, INSvi64lane][w], operands![vector, lane, value, 0])
}

fn extract(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (lane, [to, vector]) = (lane_index(s, inst)?, s.func.regs_of(inst));
    let (w, vector) = (width(s, to), s.input(vector));
    if s.func.bank(to)? == Bank::Gpr {
        return s.emit([UMOVvi32, UMOVvi64][w], operands![to, vector, lane]);
    }
    let first =
        if lane == 0 { vector } else { op(s, [DUPv4i32lane, DUPv2i64lane][w], operands![vector, lane]) };
    s.emit(COPY, operands![to, first])
}

fn shuffle(s: &mut Selector<'_>, inst: Inst) -> Option<Operand> {
    let shuffle = Shuffle::new(s, inst)?;
    let ([a, b], size, count) = (shuffle.inputs, shuffle.size, shuffle.lanes.len());
    let repeated = (0..count).find(|&lane| size >= 2 && shuffle.is(|_, _| lane));
    Some(match (0..count).find(|&by| shuffle.is(|index, _| index + by)) {
        Some(0) => a,
        Some(by) => op(s, EXTv16i8, operands![a, b, (by << size) as i64]),
        _ if let Some(half) = shuffle.interleaved_half() => op(s, INTERLEAVE[half][size], &[a, b]),
        _ if let Some(lane) = repeated => {
            op(s, [DUPv4i32lane, DUPv2i64lane][size - 2], operands![a, lane as i64])
        }
        _ if shuffle.is(|index, _| 2 * index) => {
            op(s, [UZP1v16i8, UZP1v8i16, UZP1v4i32, UZP1v2i64][size], &[a, b])
        }
        _ if shuffle.has_one_input() => look_up(s, &shuffle, 0),
        _ => {
            let sides = [0, 1].map(|side| look_up(s, &shuffle, side));
            op(s, ORRv16i8, &sides)
        }
    })
}

/// The bytes that come from one input. An index outside it gives zero.
fn look_up(s: &mut Selector<'_>, shuffle: &Shuffle, side: usize) -> Operand {
    let index = |byte: usize| {
        let source = shuffle.lanes[byte >> shuffle.size]
            .map(|lane| (lane << shuffle.size) + byte % (1 << shuffle.size));
        source.map_or(u8::MAX, |source| (source ^ (16 * side)) as u8)
    };
    let indices = s.func.new_reg_in(FPR128);
    constant(s, indices, u128::from_le_bytes(std::array::from_fn(index)));
    op(s, TBLv16i8One, operands![shuffle.inputs[side], indices])
}
