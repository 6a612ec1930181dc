//! Shuffles. SSE2 can do any of 32-bit lanes, and only a few of narrower ones. SSSE3 can do all.

use super::vectors::{is_wide, op, picking, with_constant};
use super::{emit_memory, wide};
use crate::address;
use crate::features::{SSE41, SSSE3};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::lanes::{ByLane, Shuffle};
use mirlin_mir::{Inst, Operand, Reg, operands, repeated_lane};

const INTERLEAVE: [ByLane; 2] = [
    [PUNPCKLBWrr, PUNPCKLWDrr, PUNPCKLDQrr, PUNPCKLQDQrr],
    [PUNPCKHBWrr, PUNPCKHWDrr, PUNPCKHDQrr, PUNPCKHQDQrr],
];

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<Operand> {
    let mut shuffle = Shuffle::new(s, inst)?;
    if is_wide(s, s.result()) {
        let Some(half) = wide::within_halves(&shuffle) else { return wide::across(s, &shuffle) };
        shuffle = half;
    }
    let inputs = shuffle.inputs;
    let size = shuffle.size;
    let count = shuffle.lanes.len();
    if shuffle.is(|index, _| index) {
        return Some(inputs[0]);
    }
    // `pshufd` is better than these, since it spares its input.
    if let Some(half) = shuffle.interleaved_half()
        && (size < 2 || !shuffle.has_one_input())
    {
        return Some(op(s, INTERLEAVE[half][size], &inputs));
    }
    if size >= 2 {
        return Some(of_words(s, inputs, &shuffle.lanes));
    }
    if shuffle.is(|index, _| 2 * index) {
        return Some(low_halves(s, &shuffle));
    }
    let is_shift = |&by: &usize| {
        shuffle
            .lanes
            .iter()
            .enumerate()
            .all(|(index, lane)| lane.is_none_or(|lane| lane == index + by && lane < count))
    };
    Some(match (1..count).find(is_shift) {
        Some(by) => op(s, PSRLDQri, operands![inputs[0], (by << size) as i64]),
        None if s.cx.has(SSSE3) => of_bytes(s, &shuffle),
        None => through_memory(s, &shuffle),
    })
}

/// A window on the two inputs side by side, or else each byte picked by a table.
fn of_bytes(s: &mut Selector<'_>, shuffle: &Shuffle) -> Operand {
    const ZERO: u8 = 0x80;
    let [low, high] = shuffle.inputs;
    let size = shuffle.size;
    let sources = if shuffle.has_one_input() { 1 } else { 2 };
    let count = shuffle.lanes.len();
    let is_window = |&by: &usize| {
        let mut lanes = shuffle.lanes.iter().enumerate();
        lanes.all(|(index, lane)| lane.is_none_or(|lane| lane == (index + by) % (sources * count)))
    };
    if let Some(by) = (1..count).find(is_window) {
        return op(s, PALIGNRrri, operands![high, low, (by << size) as i64]);
    }
    let mut pick = |source: usize| {
        let table = std::array::from_fn(|byte| match shuffle.lanes[byte >> size] {
            Some(lane) if lane / count == source => (((lane % count) << size) + byte % (1 << size)) as u8,
            _ => ZERO,
        });
        with_constant(s, PSHUFBrm, shuffle.inputs[source], u128::from_le_bytes(table))
    };
    let first = pick(0);
    if sources == 1 {
        return first;
    }
    let second = pick(1);
    op(s, ORPSrr, &[first, second])
}

/// Any shuffle of two or four lanes. `shufps` takes two lanes from each input.
pub(super) fn of_words(s: &mut Selector<'_>, inputs: [Operand; 2], lanes: &[Option<usize>]) -> Operand {
    let lane = |index: usize| match lanes.len() {
        2 => lanes[index / 2].map(|lane| 2 * lane + index % 2),
        _ => lanes[index],
    };
    let mut picks = [0, 1, 2, 3].map(|index| lane(index).or(lane(index ^ 1)).unwrap_or(0));
    if inputs[0] == inputs[1] {
        return op(s, PSHUFDri, operands![inputs[0], picking(picks)]);
    }
    let [low, high] = [0, 2].map(|first| {
        let [a, b] = [picks[first], picks[first + 1]];
        if a / 4 == b / 4 {
            return inputs[a / 4];
        }
        picks[first..first + 2].copy_from_slice(&[0, 2]);
        op(s, SHUFPSrri, operands![inputs[a / 4], inputs[b / 4], picking([a, a, b, b])])
    });
    op(s, SHUFPSrri, operands![low, high, picking(picks)])
}

/// Packing saturates, so each pair of lanes is first made a number in the range of its low one.
fn low_halves(s: &mut Selector<'_>, shuffle: &Shuffle) -> Operand {
    let packing = [PACKUSWBrr, if s.cx.has(SSE41) { PACKUSDWrr } else { PACKSSDWrr }][shuffle.size];
    let mut in_range = |input: Operand| {
        if packing != PACKSSDWrr {
            return with_constant(
                s,
                ANDPSrm,
                input,
                repeated_lane([0xff, 0xffff][shuffle.size], 16 << shuffle.size),
            );
        }
        let raised = op(s, PSLLDri, operands![input, 16]);
        op(s, PSRADri, operands![raised, 16])
    };
    let first = in_range(shuffle.inputs[0]);
    let second = if shuffle.has_one_input() { first } else { in_range(shuffle.inputs[1]) };
    op(s, packing, &[first, second])
}

/// Stores the inputs, and reads back 16 bits at a time.
fn through_memory(s: &mut Selector<'_>, shuffle: &Shuffle) -> Operand {
    let slot = s.scratch(32);
    for (offset, input) in
        [0, 16].into_iter().zip(shuffle.inputs).take(2 - usize::from(shuffle.has_one_input()))
    {
        emit_memory(s, MOVUPSmr, &[], address(slot, offset), &[input]);
    }
    let mut result = op(s, V_SET0, &[]);
    for (index, lanes) in (0i64..).zip(shuffle.lanes.chunks(2 >> shuffle.size)) {
        let mut word = None;
        for (place, lane) in lanes.iter().enumerate().filter_map(|(place, &lane)| Some((place, lane?))) {
            let source = address(slot, (lane << shuffle.size) as i64);
            let mut bits = s.temporary(GR32, [MOVZX32rm8, MOVZX32rm16][shuffle.size], &source);
            if place == 1 {
                bits = s.temporary(GR32, SHL32ri, operands![bits, 8]);
            }
            word = Some(word.map_or(bits, |low: Reg| s.temporary(GR32, OR32rr, operands![low, bits])));
        }
        result = word.map_or(result, |word| op(s, PINSRWrri, operands![result, word, index]));
    }
    result
}
