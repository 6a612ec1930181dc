//! NEON's vectors.

use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::width;
use mirlin_isel::lanes::{ByLane, Shuffle, given_lanes, lane_index, lane_size, uniform_constant};
use mirlin_mir::op::{COPY, G_SHUFFLE_VECTOR};
use mirlin_mir::{Bank, FloatPredicate, Inst, IntPredicate, Opcode, Operand, Reg, Uniform, operands};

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

/// That of the result, as an operand.
pub(super) fn arrangement(s: &Selector<'_>) -> Option<i64> {
    lane_size(s, s.result()).map(|size| 2 * size as i64 + 1)
}

/// A matcher for an amount that a shift can hold, in every lane.
pub(super) fn fixed_amounts(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    let bits = 8 << lane_size(s, s.result())?;
    uniform_constant(s, reg).filter(|amount| (1..bits).contains(amount)).map(|amount| amount as i64)
}

/// A shift goes right by a negative amount.
pub(super) fn negated_lanes(s: &mut Selector<'_>, amounts: Reg) -> Option<Operand> {
    let opcode = [NEGv16i8, NEGv8i16, NEGv4i32, NEGv2i64][lane_size(s, s.result())?];
    let amounts = s.input(amounts);
    Some(op(s, opcode, &[amounts]))
}

pub(super) fn insert_lane(s: &mut Selector<'_>, inst: Inst, _: usize) -> Option<Operand> {
    let lane = lane_index(s, inst)?;
    let vector = s.input(s.func.reg(inst, 1));
    Some(insert(s, vector, lane, s.func.reg(inst, 2)))
}

pub(super) fn compare_integers(s: &mut Selector<'_>, inst: Inst, size: usize) -> Operand {
    use IntPredicate::*;
    let (predicate, a, b) = s.func.icmp(inst);
    let forms = match predicate {
        Eq | Ne => [CMEQv16i8, CMEQv8i16, CMEQv4i32, CMEQv2i64],
        Sgt | Sge | Slt | Sle => [CMGTv16i8, CMGTv8i16, CMGTv4i32, CMGTv2i64],
        _ => [CMHIv16i8, CMHIv8i16, CMHIv4i32, CMHIv2i64],
    };
    let a = s.input(a);
    let b = s.input(b);
    let holds = op(s, forms[size], &if matches!(predicate.unsigned(), Ult | Uge) { [b, a] } else { [a, b] });
    if matches!(predicate.unsigned(), Ne | Uge | Ule) { op(s, NOTv16i8, &[holds]) } else { holds }
}

/// Every test fails for a NaN, so a predicate that holds for one is the opposite of another.
pub(super) fn compare_floats(s: &mut Selector<'_>, inst: Inst, w: usize) -> Operand {
    let (predicate, a, b) = s.func.fcmp(inst);
    let a = s.input(a);
    let b = s.input(b);
    let negated = predicate as u8 >= FloatPredicate::Uno as u8;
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

pub(super) fn build(s: &mut Selector<'_>, inst: Inst) -> Operand {
    let lanes = given_lanes(s, inst);
    let Some(&first) = lanes.iter().flatten().next() else { return op(s, MOVIv2d_ns, operands![0]) };
    let w = width(s, first);
    let value = s.input(first);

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
    let w = width(s, scalar);
    let value = s.input(scalar);
    if s.func.bank(scalar) == Some(Bank::Gpr) {
        return op(s, [INSvi32gpr, INSvi64gpr][w], operands![vector, lane, value]);
    }
    let value = op(s, COPY, &[value]);
    op(s, [INSvi32lane, INSvi64lane][w], operands![vector, lane, value, 0])
}

pub(super) fn extract(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let lane = lane_index(s, inst)?;
    let [to, vector] = s.func.regs_of(inst);
    let w = width(s, to);
    let vector = s.input(vector);
    if s.func.bank(to)? == Bank::Gpr {
        return s.emit([UMOVvi32, UMOVvi64][w], operands![to, vector, lane]);
    }
    let first =
        if lane == 0 { vector } else { op(s, [DUPv4i32lane, DUPv2i64lane][w], operands![vector, lane]) };
    s.emit(COPY, operands![to, first])
}

pub(super) fn shuffle(s: &mut Selector<'_>, inst: Inst) -> Option<Operand> {
    let mut shuffle = Shuffle::new(s, inst)?;
    if let Some(result) = permute_either_way(s, &mut shuffle).or_else(|| permute_and_mend(s, &mut shuffle)) {
        return Some(result);
    }
    Some(match move_lanes(s, &shuffle) {
        Some(moved) => moved,
        None if shuffle.has_one_input() => look_up(s, &shuffle, 0),
        None => {
            let sides = [0, 1].map(|side| look_up(s, &shuffle, side));
            op(s, ORRv16i8, &sides)
        }
    })
}

fn permute_either_way(s: &mut Selector<'_>, shuffle: &mut Shuffle) -> Option<Operand> {
    permute(s, shuffle).or_else(|| {
        shuffle.swap_inputs();
        let result = if shuffle.has_one_input() { None } else { permute(s, shuffle) };
        shuffle.swap_inputs();
        result
    })
}

/// One instruction for all but one of four lanes, and one for that. One insertion alone is better.
fn permute_and_mend(s: &mut Selector<'_>, shuffle: &mut Shuffle) -> Option<Operand> {
    let misplaced = |side: usize| {
        (0..)
            .zip(&shuffle.lanes)
            .filter(|&(index, lane)| lane.is_some_and(|lane| lane != 4 * side + index))
            .count()
    };
    if shuffle.size != 2 || misplaced(0).min(misplaced(1)) < 2 {
        return None;
    }
    (0..4).find_map(|index| {
        let lane = shuffle.lanes[index].take()?;
        let rest = permute_either_way(s, shuffle);
        shuffle.lanes[index] = Some(lane);
        Some(op(s, INSvi32lane, operands![rest?, index as i64, shuffle.inputs[lane / 4], (lane % 4) as i64]))
    })
}

/// The one instruction that makes the shuffle, if there is one.
fn permute(s: &mut Selector<'_>, shuffle: &Shuffle) -> Option<Operand> {
    let [a, b] = shuffle.inputs;
    let size = shuffle.size;
    let count = shuffle.lanes.len();
    let arrangement = 2 * size as i64 + 1;
    let repeated = (0..count).find(|&lane| size >= 2 && shuffle.is(|_, _| lane));
    let transposed = (0..2).find(|odd| shuffle.is(|index, count| (index & !1) + odd + index % 2 * count));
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
        _ if shuffle.is(|index, _| 2 * index + 1) => op(s, UZP2v, operands![a, b, arrangement]),
        _ if let Some(odd) = transposed => op(s, [TRN1v, TRN2v][odd], operands![a, b, arrangement]),
        _ if size < 3 && shuffle.is(|index, count| index ^ (count / 2 - 1)) => {
            op(s, REV64v, operands![a, arrangement])
        }
        _ => return None,
    })
}

/// A matcher for a vector of floats that has one lane of another, or one float, in every lane. It gives that and the lane.
pub(super) fn repeated_lane(s: &Selector<'_>, reg: Reg) -> Option<(Reg, i64)> {
    let shuffle = s
        .func
        .def_with(reg, G_SHUFFLE_VECTOR)
        .filter(|&def| s.is_local(def) && s.func.vector_constant(reg).is_none());
    let Some(shuffle) = shuffle else {
        let Uniform::Value(value) = s.func.uniform(reg)? else { return None };
        let is_fit =
            s.func.bank(value) == Some(Bank::Fpr) && s.func.ty(value).bits() == 8 << lane_size(s, reg)?;
        return (is_fit && s.is_local(s.func.def(reg)?)).then_some((value, 0));
    };
    let source = s.func.reg(shuffle, 1);
    let mut lanes = s.func.shuffle_mask(shuffle).iter().filter(|&&lane| lane != u64::MAX);
    let first = *lanes.next()?;
    let is_fit = s.func.ty(source) == s.func.ty(reg) && first < s.func.ty(reg).lanes().into();
    (is_fit && lanes.all(|&lane| lane == first)).then_some((source, first as i64))
}

/// Multiplies each lane of `a` by one lane of `factor`.
pub(super) fn multiply_by_lane(s: &mut Selector<'_>, a: Reg, (factor, lane): (Reg, i64)) -> Option<()> {
    let opcode = [FMULv4i32_indexed, FMULv2i64_indexed][lane_size(s, a)?.checked_sub(2)?];
    let a = s.input(a);
    let input = s.input(factor);
    let factor = if s.func.ty(factor).is_vector() { input } else { op(s, COPY, &[input]) };
    s.emit(opcode, operands![s.result(), a, factor, lane])
}

/// Starts from the input that has more lanes in their places, and inserts the others, if a table would take no less.
fn move_lanes(s: &mut Selector<'_>, shuffle: &Shuffle) -> Option<Operand> {
    let opcode = *[INSvi32lane, INSvi64lane].get(shuffle.size.checked_sub(2)?)?;
    let count = shuffle.lanes.len();
    let misplaced = |side: usize| {
        let lanes = shuffle.lanes.iter().enumerate().filter_map(|(index, lane)| Some((index, (*lane)?)));
        lanes.filter(move |&(index, lane)| lane != side * count + index)
    };
    let side = usize::from(misplaced(1).count() < misplaced(0).count());
    let insert = |vector: Operand, (index, lane): (usize, usize)| {
        op(s, opcode, operands![vector, index as i64, shuffle.inputs[lane / count], (lane % count) as i64])
    };
    (!shuffle.has_one_input() || misplaced(side).count() <= 2)
        .then(|| misplaced(side).fold(shuffle.inputs[side], insert))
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
