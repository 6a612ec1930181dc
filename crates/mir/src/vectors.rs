//! What the definition of a vector register shows of its lanes. The targets that have such vectors are little-endian.

use crate::op::*;
use crate::{Function, Operand, Reg, zero_extend};

/// What every lane of a vector holds.
#[derive(Clone, Copy)]
pub enum Uniform {
    Constant(u64),
    Value(Reg),
}

/// The bits of a vector that has `lane` in each lane of `bits` bits.
pub fn repeated_lane(lane: u64, bits: u32) -> u128 {
    u128::MAX / (u128::MAX >> (128 - bits)) * u128::from(zero_extend(lane as i64, bits))
}

impl Function {
    /// The bits of `reg`, if it is an integer or float constant of up to 64.
    #[inline]
    pub fn constant_bits(&self, reg: Reg) -> Option<u64> {
        let def = self.def(reg).filter(|&def| matches!(self.opcode(def), G_CONSTANT | G_FCONSTANT))?;
        Some(zero_extend(self.imm(def, 1), self.ty(reg).bits()))
    }

    /// `reg` as it was before a cast from another vector.
    pub fn uncast(&self, reg: Reg) -> Reg {
        let source = self.def_with(reg, G_BITCAST).map(|cast| self.reg(cast, 1));
        source.filter(|&source| self.ty(source).is_vector()).unwrap_or(reg)
    }

    /// For 256 bits, the constant that each half is.
    pub fn vector_constant(&self, reg: Reg) -> Option<u128> {
        if let Some([low, high]) = self.halves(reg) {
            return self.vector_constant(low).filter(|&bits| self.vector_constant(high) == Some(bits));
        }
        let lanes = self.inputs(self.def_with(self.uncast(reg), G_BUILD_VECTOR)?);
        let append = |bits: u128, lane: &Operand| {
            Some(bits.unbounded_shl(128 / lanes.len() as u32) | u128::from(self.constant_bits(lane.reg()?)?))
        };
        lanes.iter().rev().try_fold(0, append)
    }

    /// The registers that a vector of 256 bits is made of, which may have other lanes than it has.
    #[inline]
    pub fn halves(&self, reg: Reg) -> Option<[Reg; 2]> {
        let shuffle = self.def_with(self.uncast(reg), G_SHUFFLE_VECTOR)?;
        let [whole, low, high] = self.regs_of(shuffle);
        let joins = self.ty(whole).bits() == 256 && self.ty(low).bits() == 128;
        (joins && self.shuffle_mask(shuffle).iter().copied().eq(0..self.ty(whole).lanes().into()))
            .then_some([low, high])
    }

    /// The vector of 256 bits that `reg` is a half of, and which.
    pub fn half_of(&self, reg: Reg) -> Option<(Reg, usize)> {
        let shuffle = self.def_with(self.uncast(reg), G_SHUFFLE_VECTOR)?;
        let [half, whole] = self.regs_of(shuffle);
        let count = u64::from(self.ty(half).lanes());
        let is =
            |index: &u64| self.shuffle_mask(shuffle).iter().copied().eq(index * count..(index + 1) * count);
        let index =
            (0..2).find(is).filter(|_| self.ty(whole).bits() == 256 && self.ty(half).bits() == 128)?;
        Some((whole, index as usize))
    }

    pub fn uniform(&self, reg: Reg) -> Option<Uniform> {
        if let Some(bits) = self.vector_constant(reg) {
            let width = self.ty(reg).element().bits();
            let lane = zero_extend(bits as i64, width);
            return (repeated_lane(lane, width) == bits).then_some(Uniform::Constant(lane));
        }
        let repeated =
            |&[low, high]: &[Reg; 2]| low == high && self.ty(low).element() == self.ty(reg).element();
        let reg = self.halves(reg).filter(repeated).map_or(reg, |halves| halves[0]);
        let lanes = self.inputs(self.def_with(reg, G_BUILD_VECTOR)?);
        if lanes.iter().all(|lane| *lane == lanes[0]) { lanes[0].reg().map(Uniform::Value) } else { None }
    }
}
