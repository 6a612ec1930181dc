//! What the definition of a 128-bit vector shows of its lanes. The targets that have such vectors are little-endian.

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

    pub fn vector_constant(&self, reg: Reg) -> Option<u128> {
        let lanes = self.inputs(self.def_with(self.uncast(reg), G_BUILD_VECTOR)?);
        let append = |bits: u128, lane: &Operand| {
            Some(bits.unbounded_shl(128 / lanes.len() as u32) | u128::from(self.constant_bits(lane.reg()?)?))
        };
        lanes.iter().rev().try_fold(0, append)
    }

    pub fn uniform(&self, reg: Reg) -> Option<Uniform> {
        if let Some(bits) = self.vector_constant(reg) {
            let width = self.ty(reg).element().bits();
            let lane = zero_extend(bits as i64, width);
            return (repeated_lane(lane, width) == bits).then_some(Uniform::Constant(lane));
        }
        let lanes = self.inputs(self.def_with(reg, G_BUILD_VECTOR)?);
        if lanes.iter().all(|lane| *lane == lanes[0]) { lanes[0].reg().map(Uniform::Value) } else { None }
    }
}
