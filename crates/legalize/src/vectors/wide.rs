//! Registers of 256 bits. The other files think in halves of them, and join those for an operation that can take both. To join what
//! was just split, or split what was just joined, costs nothing.

use crate::forms::{Form, Regs};
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Opcode, Operand, Reg, Type, Uniform, operands};

const WIDE: Type = Type::vector(4, Type::S64);

pub(crate) fn doubled(register: Type) -> Type {
    Type::vector(2 * register.lanes(), register.element())
}

impl Legalizer<'_> {
    /// The type of a register of 256 bits, if the processor has those.
    pub fn wide_register(&self) -> Option<Type> {
        self.is_legal(G_LOAD, [WIDE, Type::NONE]).then_some(WIDE)
    }

    /// Whether this many registers of 128 bits are worked on in pairs.
    #[inline]
    pub fn pairs_up(&self, count: usize) -> bool {
        count > 1 && self.is_legal(G_ADD, [WIDE; 2])
    }

    /// As few registers as operations can take these in.
    pub fn widest(&mut self, registers: Regs) -> Regs {
        if !self.pairs_up(registers.len()) {
            return registers;
        }
        registers.chunks(2).map(|pair| self.join_halves([pair[0], pair[1]])).collect()
    }

    /// The registers of 128 bits that these are, or are made of.
    pub fn in_halves(&mut self, registers: Regs) -> Regs {
        if self.func.ty(registers[0]).bits() == 128 {
            return registers;
        }
        registers.into_iter().flat_map(|register| [0, 1].map(|index| self.half(register, index))).collect()
    }

    pub fn join_halves(&mut self, halves: [Reg; 2]) -> Reg {
        let ty = doubled(self.func.ty(halves[0]));
        match halves.map(|half| self.func.half_of(half)) {
            [Some((whole, 0)), Some((other, 1))] if whole == other => self.cast(whole, ty),
            _ if halves[0] == halves[1]
                && let Some(whole) = self.repeat_half(halves[0]) =>
            {
                whole
            }
            _ => self.pick(ty, halves, 0..),
        }
    }

    /// A splat from another block is made whole once, where it is defined, so that no loop does it in each iteration.
    fn repeat_half(&mut self, half: Reg) -> Option<Reg> {
        let def = self.func.def(half).filter(|&def| self.func.block_of(def) != self.at.block)?;
        let Uniform::Value(_) = self.func.uniform(self.func.uncast(half))? else { return None };
        if self.repeated[half].is_none() {
            let resume = std::mem::replace(&mut self.at, self.func.after(def));
            self.repeated[half] = Some(self.pick(doubled(self.func.ty(half)), [half; 2], 0..));
            self.at = resume;
        }
        self.repeated[half]
    }

    fn half(&mut self, whole: Reg, index: usize) -> Reg {
        let ty = self.func.ty(whole);
        let ty = Type::vector(ty.lanes() / 2, ty.element());
        match self.func.halves(whole) {
            Some(halves) if matches!(self.forms[halves[index]], Form::Whole) => self.cast(halves[index], ty),
            _ => self.pick(ty, [whole; 2], index as u64 * u64::from(ty.lanes())..),
        }
    }

    /// A legal shuffle.
    pub fn pick(&mut self, ty: Type, [a, b]: [Reg; 2], lanes: impl Iterator<Item = u64>) -> Reg {
        let mask = self.func.add_words(lanes.chain(std::iter::repeat(u64::MAX)).take(ty.lanes() as usize));
        self.raw(G_SHUFFLE_VECTOR, ty, operands![a, b, Operand::Shuffle(mask)])
    }

    /// `value` in each lane of a register of this type.
    pub fn splat_in(&mut self, ty: Type, value: u64) -> Reg {
        let half = self.splat_bits(ty.element().bits(), value);
        if ty.bits() == 256 { self.join_halves([half; 2]) } else { half }
    }

    /// Each lane of a register at twice its width.
    pub fn extend_to_wide(&mut self, opcode: Opcode, register: Reg) -> Reg {
        let ty = self.func.ty(register);
        self.raw(opcode, ty.with_element(Type::scalar(2 * ty.element().bits())), operands![register])
    }

    /// Each lane at half its width. Two wide registers are narrowed within their halves, which then change places.
    pub fn narrow_wide(&mut self, registers: Regs) -> Regs {
        let ty = self.func.ty(registers[0]);
        let (count, narrow) =
            (u64::from(2 * ty.lanes()), Type::vector(4 * ty.lanes(), Type::scalar(ty.element().bits() / 2)));
        let wide = self.widest(registers);
        let pack = |pair: &[Reg]| {
            let inputs = [pair[0], pair[1]].map(|register| self.cast(register, narrow));
            let lanes =
                [0, 2, 1, 3].into_iter().flat_map(|half| (half * count..(half + 1) * count).step_by(2));
            let mixed = self.pick(narrow, inputs, lanes);
            let quarters = self.cast(mixed, WIDE);
            let ordered = self.pick(WIDE, [quarters; 2], [0, 2, 1, 3].into_iter());
            self.cast(ordered, narrow)
        };
        let packed = wide.chunks(2).map(pack).collect();
        self.in_halves(packed)
    }

    /// Two shuffles as one, where they have the same pattern, or else move or choose lanes of at least 32 bits. Each draws on two
    /// registers, whose lanes it numbers in turn. A selector takes no other shuffle of 256 bits.
    pub fn shuffle_both(&mut self, draws: [&([Reg; 2], Vec<u64>); 2]) -> Option<Reg> {
        let half = self.func.ty(draws[0].0[0]);
        let (ty, count) = (doubled(half), u64::from(half.lanes()));
        let [low, high] = draws.map(|draw| &draw.1);
        let is_defined = |lane: u64| lane != u64::MAX;
        // The wide register that each lane comes from, and its place there.
        let origins =
            draws.iter().flat_map(|(sources, lanes)| lanes.iter().map(move |&lane| (sources, lane)));
        let origins: Vec<_> = origins
            .map(|(sources, lane)| {
                let origin = |source: &Reg| self.func.half_of(*source);
                let origin = sources.get((lane / count) as usize).map(origin);
                origin.map(|origin| origin.map(|(whole, index)| (whole, index as u64 * count + lane % count)))
            })
            .collect();
        let known: Option<Vec<_>> = origins.iter().flatten().copied().collect();
        let known = known.filter(|known| half.element().bits() >= 32 && !known.is_empty());
        let in_place = (0..)
            .zip(&origins)
            .all(|(place, origin)| origin.flatten().is_none_or(|origin| origin.1 == place));
        if let Some(known) = known
            && let first = known[0].0
            && let second = known.iter().find(|origin| origin.0 != first).map_or(first, |origin| origin.0)
            && known.iter().all(|origin| origin.0 == first || in_place && origin.0 == second)
        {
            let lane = |(whole, place): (Reg, u64)| place + 2 * count * u64::from(whole != first);
            let inputs = [first, second].map(|whole| self.cast(whole, ty));
            return Some(self.pick(
                ty,
                inputs,
                origins.iter().map(|origin| origin.flatten().map_or(u64::MAX, lane)),
            ));
        }
        if low.iter().zip(high).any(|(&low, &high)| low != high && is_defined(low) && is_defined(high)) {
            return None;
        }
        let [a, b] = [0, 1].map(|side| [draws[0].0[side], draws[1].0[side]]);
        let first = self.join_halves(a);
        let inputs = [first, if a == b { first } else { self.join_halves(b) }];
        let pattern = || low.iter().zip(high).map(|(&low, &high)| low.min(high));
        if (0..).zip(pattern()).all(|(place, lane)| lane == place || !is_defined(lane)) {
            return Some(first);
        }
        let within = |index: u64| {
            pattern().map(move |lane| {
                if is_defined(lane) { (lane / count * 2 + index) * count + lane % count } else { lane }
            })
        };
        Some(self.pick(ty, inputs, within(0).chain(within(1))))
    }
}
