//! The shuffles that cross the middle of a register of 256 bits.

use super::vectors::{is_wide, op, picking};
use super::{addresses, emit_memory};
use crate::address;
use crate::features::AVX2;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::lanes::Shuffle;
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Operand, Reg, operands};

pub(super) fn take_half(s: &mut Selector<'_>, (whole, index): (Reg, usize)) -> Option<()> {
    // To load a half is quicker than to move it across.
    if let Some(load) = s.repeatable_load(s.func.uncast(whole)) {
        let address = addresses::past(s, s.func.reg(load, 1), 16 * index as i64);
        return emit_memory(s, MOVUPSrm, operands![s.result()], address, &[]);
    }
    if index == 0 {
        let low = s.input_part(whole, SUB_XMM);
        return s.emit(COPY, operands![s.result(), low]);
    }
    let whole = s.input(whole);
    s.emit(VEXTRACTF128rri, operands![s.result(), whole, 1])
}

fn load(s: &mut Selector<'_>, to: Reg, bytes: &[u8]) -> Option<()> {
    let entry = s.pooled(bytes);
    emit_memory(s, MOVUPSrm, operands![to], address(RIP, entry), &[])
}

pub(super) fn join(s: &mut Selector<'_>, halves: [Reg; 2]) -> Option<()> {
    let to = s.result();
    if let [Some(low), Some(high)] = halves.map(|half| s.func.vector_constant(half)) {
        return load(s, to, [low, high].map(u128::to_le_bytes).as_flattened());
    }
    let low = match halves.map(|half| s.func.half_of(half)) {
        [Some((a, low)), Some((b, high))] => {
            let [a, b] = [s.input(a), s.input(b)];
            return s.emit(VPERM2F128rri, operands![to, a, b, (low | (2 + high) << 4) as i64]);
        }
        [Some((whole, 0)), _] => s.input(whole),
        _ => {
            let low = s.input(halves[0]);
            op(s, SUBREG_TO_REG, operands![0, low, SUB_XMM])
        }
    };
    let high = s.input(halves[1]);
    s.emit(VINSERTF128rri, operands![to, low, high, 1])
}

/// What each half does, if both do the same and keep to themselves.
pub(super) fn within_halves(shuffle: &Shuffle) -> Option<Shuffle> {
    let count = shuffle.lanes.len() / 2;
    let local = |half: usize, lane: Option<usize>| match lane {
        Some(lane) if lane / count % 2 != half => None,
        _ => Some(lane.map(|lane| lane / (2 * count) * count + lane % count)),
    };
    let both = |(&low, &high)| match (local(0, low)?, local(1, high)?) {
        (Some(low), Some(high)) if low != high => None,
        (low, high) => Some(low.or(high)),
    };
    let lanes =
        shuffle.lanes[..count].iter().zip(&shuffle.lanes[count..]).map(both).collect::<Option<_>>()?;
    Some(Shuffle { lanes, ..*shuffle })
}

/// Lanes of 32 or 64 bits that stay in their places, or else come from one input.
pub(super) fn across(s: &mut Selector<'_>, shuffle: &Shuffle) -> Option<Operand> {
    let words = shuffle.size.checked_sub(2).filter(|_| s.cx.has(AVX2))?;
    let source =
        |word: usize| shuffle.lanes[word >> words].map_or(word, |lane| (lane << words) + word % (1 << words));
    let [a, b] = shuffle.inputs;
    if (0..8).all(|word| source(word) % 8 == word) {
        let from_second = (0..8).map(|word| (source(word) as i64 / 8) << word).sum::<i64>();
        return Some(op(s, VPBLENDDrri, operands![a, b, from_second]));
    }
    if !shuffle.has_one_input() {
        return None;
    }
    if words == 1 {
        return Some(op(s, VPERMQYri, operands![a, picking([0, 2, 4, 6].map(|word| source(word) / 2))]));
    }
    let table = s.func.new_reg_in(VR256);
    load(s, table, &(0..8).flat_map(|word| (source(word) as u32).to_le_bytes()).collect::<Vec<_>>());
    Some(op(s, VPERMDYrr, operands![table, a]))
}

/// Whether the input of an extension is a half as long as its result.
pub(super) fn doubles_lanes(s: &Selector<'_>, inst: Inst) -> bool {
    is_wide(s, s.result()) && s.func.ty(s.func.reg(inst, 1)).bits() == 128
}
