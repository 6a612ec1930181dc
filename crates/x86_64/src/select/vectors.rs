//! Vectors. Where the result has 256 bits, so has each step, and it does the same in both halves.

use super::{emit_memory, shuffles};
use crate::address;
use crate::features::{SSE41, SSE42, SSSE3};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::width;
use mirlin_isel::lanes::{ByLane, NO, given_lanes, lane_index, lane_size, uniform_constant};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Domain, FloatPredicate, Inst, IntPredicate, Opcode, Operand, Reg, Slot, Uniform, operands,
    repeated_lane,
};

pub(super) fn is_wide(s: &Selector<'_>, reg: Reg) -> bool {
    s.func.ty(reg).bits() == 256
}

/// Emits an instruction whose result is a new vector register, as wide as the result in hand.
pub(super) fn op(s: &mut Selector<'_>, opcode: Opcode, inputs: &[Operand]) -> Operand {
    s.temporary(if is_wide(s, s.result()) { VR256 } else { VR128 }, opcode, inputs).into()
}

/// The address of a constant for a register like `like`.
fn pooled(s: &mut Selector<'_>, like: Reg, bits: u128) -> [Operand; 5] {
    address(RIP, s.pooled(&bits.to_le_bytes().repeat(1 + usize::from(is_wide(s, like)))))
}

/// The immediate that picks these 32-bit lanes.
pub(super) fn picking(lanes: [usize; 4]) -> i64 {
    lanes.iter().rev().fold(0, |bits, &lane| bits << 2 | lane as i64 & 3)
}

pub(super) fn constant(s: &mut Selector<'_>, to: Reg, bits: u128) -> Option<()> {
    if bits == 0 {
        return s.emit(V_SET0, operands![to]);
    }
    let entry = pooled(s, to, bits);
    emit_memory(s, MOVUPSrm, operands![to], entry, &[])
}

/// `a` and a constant, by an instruction that takes its second input from memory.
pub(super) fn with_constant(s: &mut Selector<'_>, opcode: Opcode, a: Operand, bits: u128) -> Operand {
    let entry = pooled(s, s.result(), bits);
    op(s, opcode, &[&[a][..], &entry].concat())
}

/// A register that has a scalar of either bank in its first lane.
pub(super) fn from_scalar(s: &mut Selector<'_>, scalar: Reg) -> Operand {
    let w = width(s, scalar);
    let mut value = s.input(scalar);
    if s.func.bank(scalar) == Some(Bank::Gpr) {
        value = s.temporary([FR32, FR64][w], [MOVDI2SSrr, MOV64toSDrr][w], &[value]).into();
    }
    s.temporary(VR128, COPY, &[value]).into()
}

/// The amount of a shift by a value that is the same in each lane. The instruction takes it from the low 64 bits.
fn count(s: &mut Selector<'_>, amount: Reg) -> Operand {
    let amount = from_scalar(s, amount);
    let mask = address(RIP, s.pooled(&0xff_u128.to_le_bytes()));
    s.temporary(VR128, ANDPSrm, &[&[amount][..], &mask].concat()).into()
}

/// A matcher for a vector that has one value in every lane.
pub(super) fn uniform_value(s: &Selector<'_>, reg: Reg) -> Option<Reg> {
    match s.func.uniform(reg)? {
        Uniform::Value(value) => Some(value),
        Uniform::Constant(_) => None,
    }
}

pub(super) fn shift_by_value(s: &mut Selector<'_>, forms: ByLane, a: Reg, amount: Reg) -> Option<()> {
    let form = Some(forms[lane_size(s, a)?]).filter(|&form| form != NO)?;
    let count = count(s, amount);
    let a = s.input(a);
    s.emit(form, operands![s.result(), a, count])
}

pub(super) fn compare_lanes_of_floats(s: &mut Selector<'_>, inst: Inst, size: usize) -> Option<Operand> {
    let (predicate, a, b) = s.func.fcmp(inst);
    let opcode = *[CMPPSrri, CMPPDrri].get(size.checked_sub(2)?)?;
    let inputs = [s.input(a), s.input(b)];
    Some(compare_floats(s, opcode, predicate, inputs))
}

/// If no lane of 64 bits has more than 32, a register whose lanes have the same low halves.
fn low_half_of_lanes(s: &Selector<'_>, reg: Reg) -> Option<Reg> {
    let constant = |reg: Reg| uniform_constant(s, reg);
    let with_constant = |opcode: Opcode| {
        let def = s.func.def_with(reg, opcode)?;
        Some((s.func.reg(def, 1), constant(s.func.reg(def, 2))?))
    };
    match (with_constant(G_AND), with_constant(G_LSHR)) {
        (Some((source, 0xffff_ffff)), _) => Some(source),
        (Some((_, ..0xffff_ffff)), _) | (_, Some((_, 32..64))) => Some(reg),
        _ => (constant(reg).is_some_and(|value| value >> 32 == 0) || s.func.def_with(reg, G_ZEXT).is_some())
            .then_some(reg),
    }
}

/// From the 64-bit products of the even 32-bit lanes.
pub(super) fn multiply(s: &mut Selector<'_>, inst: Inst, size: usize) -> Operand {
    let factors = [1, 2].map(|index| s.func.reg(inst, index));
    if size == 3
        && let [Some(a), Some(b)] = factors.map(|factor| low_half_of_lanes(s, factor))
    {
        let inputs = [s.input(a), s.input(b)];
        return op(s, PMULUDQrr, &inputs);
    }
    let [a, b] = factors.map(|factor| s.input(factor));
    let [a_odd, b_odd] = [a, b].map(|factor| op(s, PSHUFDri, operands![factor, picking([1, 1, 3, 3])]));
    let even = op(s, PMULUDQrr, &[a, b]);
    if size == 2 {
        let odd = op(s, PMULUDQrr, &[a_odd, b_odd]);
        let products = op(s, SHUFPSrri, operands![even, odd, picking([0, 2, 0, 2])]);
        return op(s, PSHUFDri, operands![products, picking([0, 2, 1, 3])]);
    }
    let crossed = [op(s, PMULUDQrr, &[a_odd, b]), op(s, PMULUDQrr, &[b_odd, a])];
    let sum = op(s, PADDQrr, &crossed);
    let high = op(s, PSLLQri, operands![sum, 32]);
    op(s, PADDQrr, &[even, high])
}

/// There are tests for "equal" and for signed "greater". SSE2 has none on 64 bits, so it compares the halves.
pub(super) fn compare_integers(s: &mut Selector<'_>, inst: Inst, size: usize) -> Operand {
    use IntPredicate::*;
    let (predicate, a, b) = s.func.icmp(inst);
    let by_halves = size == 3 && !s.cx.has(if predicate.is_equality() { SSE41 } else { SSE42 });
    let narrow = size - usize::from(by_halves);
    let compared = if matches!(predicate.unsigned(), Ult | Uge) { [b, a] } else { [a, b] };
    let equal = [PCMPEQBrr, PCMPEQWrr, PCMPEQDrr, PCMPEQQrr][narrow];
    let spread = |s: &mut Selector<'_>, halves: Operand, lanes: [usize; 4]| {
        op(s, PSHUFDri, operands![halves, picking(lanes)])
    };
    let holds = if predicate.is_equality() {
        let inputs = compared.map(|input| s.input(input));
        let same = op(s, equal, &inputs);
        let others = by_halves.then(|| spread(s, same, [1, 0, 3, 2]));
        others.map_or(same, |others| op(s, ANDPSrr, &[same, others]))
    } else {
        // To flip the top bits gives signed order to what has none: so also to the low half of a 64-bit lane.
        let tops = (u64::from(!predicate.is_signed()) << ((8 << size) - 1)) | u64::from(by_halves) << 31;
        let tops = repeated_lane(tops, 8 << size);
        let inputs = compared.map(|input| match s.func.vector_constant(input) {
            _ if tops == 0 => s.input(input),
            Some(bits) => {
                let entry = pooled(s, input, bits ^ tops);
                op(s, MOVUPSrm, &entry)
            }
            None => {
                let input = s.input(input);
                with_constant(s, XORPSrm, input, tops)
            }
        });
        let mut greater = op(s, [PCMPGTBrr, PCMPGTWrr, PCMPGTDrr, PCMPGTQrr][narrow], &inputs);
        if by_halves {
            let same = op(s, equal, &inputs);
            let low = spread(s, greater, [0, 0, 2, 2]);
            let by_low = op(s, ANDPSrr, &[same, low]);
            let either = op(s, ORPSrr, &[by_low, greater]);
            greater = spread(s, either, [1, 1, 3, 3]);
        }
        greater
    };
    if matches!(predicate.unsigned(), Ne | Uge | Ule) {
        with_constant(s, XORPSrm, holds, u128::MAX)
    } else {
        holds
    }
}

pub(super) fn compare_floats(
    s: &mut Selector<'_>,
    opcode: Opcode,
    predicate: FloatPredicate,
    [a, b]: [Operand; 2],
) -> Operand {
    use FloatPredicate::*;
    let (combine, parts) = match predicate {
        One => (ANDPSrr, [Ord, Une]),
        Ueq => (ORPSrr, [Uno, Oeq]),
        False => (ANDPSrr, [Ord, Uno]),
        True => (ORPSrr, [Ord, Uno]),
        _ => {
            let direct = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord].iter().position(|&own| own == predicate);
            let swapped = [Oeq, Ogt, Oge, Uno, Une, Ule, Ult, Ord].iter().position(|&own| own == predicate);
            let (code, a, b) = if direct.is_some() { (direct, a, b) } else { (swapped, b, a) };
            return op(s, opcode, operands![a, b, code.expect("the lists have the other predicates") as i64]);
        }
    };
    let parts = parts.map(|part| compare_floats(s, opcode, part, [a, b]));
    op(s, combine, &parts)
}

pub(super) fn build(s: &mut Selector<'_>, inst: Inst, size: usize) -> Operand {
    if let Some(Uniform::Value(lane)) = s.func.uniform(s.func.reg(inst, 0)) {
        let first = from_scalar(s, lane);
        return op(s, PSHUFDri, operands![first, picking([0, size - 2, 0, size - 2])]);
    }
    let mut parts: Vec<_> =
        given_lanes(s, inst).into_iter().map(|lane| Some(from_scalar(s, lane?))).collect();
    for opcode in &[PUNPCKLDQrr, PUNPCKLQDQrr][size - 2..] {
        let join = |pair: &[Option<Operand>]| match *pair {
            [low, Some(high)] => Some(op(s, *opcode, &[low.unwrap_or(high), high])),
            _ => pair[0],
        };
        parts = parts.chunks(2).map(join).collect();
    }
    parts[0].unwrap_or_else(|| op(s, V_SET0, &[]))
}

pub(super) fn insert(s: &mut Selector<'_>, inst: Inst, size: usize) -> Option<Operand> {
    let lane = lane_index(s, inst)? as usize;
    let [_, vector, value] = s.func.regs_of(inst);
    let vector = s.input(vector);
    let value = from_scalar(s, value);
    let count = 16 >> size;
    let lanes: Vec<_> = (0..count).map(|index| Some(if index == lane { count } else { index })).collect();
    Some(shuffles::of_words(s, [vector, value], &lanes))
}

pub(super) fn extract(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let lane = lane_index(s, inst)? as usize;
    let [to, vector] = s.func.regs_of(inst);
    let w = width(s, to);
    let mut source = s.input(vector);
    if lane > 0 {
        source = op(s, PSHUFDri, operands![source, picking([lane << w, 3, 3, 3])]);
    }
    let scalar = s.temporary([FR32, FR64][w], COPY, &[source]);
    s.emit(
        if s.func.bank(to)? == Bank::Gpr { [MOVSS2DIrr, MOVSDto64rr][w] } else { COPY },
        operands![to, scalar],
    )
}

pub(super) fn lane_mask(s: &mut Selector<'_>, a: Reg) -> Option<()> {
    let form = [Some(PMOVMSKBrr), None, Some(MOVMSKPSrr), Some(MOVMSKPDrr)][lane_size(s, a)?]?;
    let a = s.input(a);
    s.emit(form, operands![s.result(), a])
}

/// Whether an operation on the bits of `inputs` is best done by the integer unit.
pub(super) fn is_for_integers(s: &Selector<'_>, inputs: [Reg; 2]) -> bool {
    let gives_floats =
        |def: Inst| s.func.desc(def).slots.iter().any(|slot| matches!(slot, Slot::Value(Domain::Float, _)));
    s.cx.has(SSSE3)
        && !inputs.into_iter().filter_map(|input| s.func.def(s.func.uncast(input))).any(gives_floats)
}
