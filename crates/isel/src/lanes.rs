//! What the patterns for vectors share.

use crate::selector::Selector;
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, Reg, Uniform, operands};

/// The forms of an instruction for lanes of 8, 16, 32 and 64 bits.
pub type ByLane = [Opcode; 4];
/// Stands in such a list for a form that there is not.
pub const NO: Opcode = IMPLICIT_DEF;

#[inline]
pub(crate) fn works_on_lanes(s: &Selector<'_>, inst: Inst) -> bool {
    let first = s.func.operands(inst).first().and_then(|first| first.reg());
    match s.func.opcode(inst) {
        G_LOAD | G_STORE | G_BITCAST | G_INTRINSIC => false,
        G_EXTRACT_VECTOR_ELT => true,
        _ => first.is_some_and(|reg| s.func.ty(reg).is_vector()),
    }
}

/// The index into a [`ByLane`] for a vector.
pub fn lane_size(s: &Selector<'_>, reg: Reg) -> Option<usize> {
    let ty = s.func.ty(reg);
    [8, 16, 32, 64].iter().position(|&bits| bits == ty.element().bits() && matches!(ty.bits(), 128 | 256))
}

/// The lane that the last operand of `inst` names, in a vector of 32-bit or 64-bit lanes.
pub fn lane_index(s: &Selector<'_>, inst: Inst) -> Option<i64> {
    let lanes = Some(s.func.ty(s.func.reg(inst, 1))).filter(|ty| ty.bits() == 128)?.lanes();
    let index = s.func.operands(inst).last()?.reg()?;
    s.func.constant_value(index).filter(|index| lanes <= 4 && (0..lanes.into()).contains(index))
}

/// The inputs of a `G_BUILD_VECTOR` that are defined.
pub fn given_lanes(s: &Selector<'_>, inst: Inst) -> Vec<Option<Reg>> {
    let given = |lane: &Operand| lane.reg().filter(|&lane| s.func.def_with(lane, G_IMPLICIT_DEF).is_none());
    s.func.inputs(inst).iter().map(given).collect()
}

/// A `G_SHUFFLE_VECTOR`, in the widest lanes that can express it.
pub struct Shuffle {
    /// If it draws on one register, both are that.
    pub inputs: [Operand; 2],
    pub size: usize,
    /// The source of each lane that is defined. Those of the second input follow those of the first.
    pub lanes: Vec<Option<usize>>,
}

impl Shuffle {
    pub fn new(s: &mut Selector<'_>, inst: Inst) -> Option<Shuffle> {
        let [to, a, b] = s.func.regs_of(inst);
        if s.func.ty(to) != s.func.ty(a) {
            return None;
        }
        let mut size = lane_size(s, to)?;
        let count = s.func.ty(a).lanes() as usize;
        let mask = s.func.shuffle_mask(inst);
        let mut lanes: Vec<_> =
            mask.iter().map(|&lane| (lane != u64::MAX).then_some(lane as usize)).collect();
        let uses = |side: usize| lanes.iter().flatten().any(|lane| lane / count == side);
        let inputs = match (uses(0), uses(1)) {
            (true, true) if a != b => [s.input(a), s.input(b)],
            (_, second) => [s.input(if second { b } else { a }); 2],
        };
        // Two constants may turn out to be in one register.
        if inputs[0] == inputs[1] {
            for lane in lanes.iter_mut().flatten() {
                *lane %= count;
            }
        }
        let joined = |pair: &[Option<usize>]| match *pair {
            [None, None] => Some(None),
            [Some(low), high] if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => {
                Some(Some(low / 2))
            }
            [None, Some(high)] if high % 2 == 1 => Some(Some(high / 2)),
            _ => None,
        };
        while let Some(wider) = lanes.chunks(2).map(joined).collect::<Option<Vec<_>>>()
            && size < 3
        {
            lanes = wider;
            size += 1;
        }
        Some(Shuffle { inputs, size, lanes })
    }

    pub fn swap_inputs(&mut self) {
        self.inputs.reverse();
        let count = self.lanes.len();
        for lane in self.lanes.iter_mut().flatten() {
            *lane ^= count;
        }
    }

    pub fn has_one_input(&self) -> bool {
        self.inputs[0] == self.inputs[1]
    }

    /// Whether each lane comes from where `source` says, given its number and that of the lanes.
    pub fn is(&self, source: impl Fn(usize, usize) -> usize) -> bool {
        let count = self.lanes.len();
        let range = if self.has_one_input() { count } else { 2 * count };
        self.lanes
            .iter()
            .enumerate()
            .all(|(index, lane)| lane.is_none_or(|lane| lane == source(index, count) % range))
    }

    /// If it interleaves its inputs: 0 for their low halves, and 1 for the high.
    pub fn interleaved_half(&self) -> Option<usize> {
        (0..2).find(|half| self.is(|index, count| half * count / 2 + index / 2 + index % 2 * count))
    }
}

/// The action that gives the result the vector that `make` leaves in a register. It is told the size of a lane.
pub fn by_search(
    s: &mut Selector<'_>,
    inst: Inst,
    make: fn(&mut Selector<'_>, Inst, usize) -> Option<Operand>,
) -> Option<()> {
    let size = lane_size(s, s.result())?;
    let vector = make(s, inst, size)?;
    s.emit(COPY, operands![s.result(), vector])
}

/// Whether the lanes of the result have 32 or 64 bits.
pub fn has_wide_lanes(s: &Selector<'_>) -> bool {
    lane_size(s, s.result()).is_some_and(|size| size >= 2)
}

/// A matcher for a vector that has one constant in every lane.
pub fn uniform_constant(s: &Selector<'_>, reg: Reg) -> Option<u64> {
    match s.func.uniform(reg)? {
        Uniform::Constant(number) => Some(number),
        Uniform::Value(_) => None,
    }
}
