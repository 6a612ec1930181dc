//! Division by a constant as multiplication and shifts, after Granlund and Montgomery.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;

impl Legalizer<'_> {
    /// Emits a quicker form of a multiplication, division or remainder by a constant, if there is one.
    pub fn reduce_strength(&mut self, inst: Inst) -> bool {
        let (opcode, [_, a, b]) = (self.func.opcode(inst), self.func.regs_of(inst));
        let (bits, signed) = (self.func.ty(a).bits(), matches!(opcode, G_SDIV | G_SREM));
        // A narrower operation comes back here once it is widened.
        let known =
            self.func.constant_value(b).filter(|&value| bits >= 32 && (value > 0 || value < 0 && bits <= 64));
        let Some(value) = known else { return false };
        let magnitude = if signed { value.unsigned_abs() } else { zero_extend(value, bits) };
        let power = magnitude.is_power_of_two().then(|| magnitude.ilog2());
        let mut result = match (opcode, power) {
            (G_MUL, Some(power)) => self.shift(G_SHL, a, power),
            (G_MUL, None) => return false,
            (G_UDIV | G_UREM, Some(power)) => self.shift(G_LSHR, a, power),
            (_, Some(0)) => a,
            (_, Some(power)) => {
                // Adding `magnitude - 1` to a negative number makes the shift round toward zero.
                let sign = self.sign_mask(a);
                let bias = self.shift(G_LSHR, sign, bits - power);
                let biased = self.binary(G_ADD, a, bias);
                self.shift(G_ASHR, biased, power)
            }
            _ if bits > 64 => return false,
            _ if signed => self.divide_signed(a, magnitude.into(), bits),
            _ => self.divide_unsigned(a, magnitude.into(), bits),
        };
        if opcode == G_UREM && power.is_some() {
            result = self.binary_imm(G_AND, a, (magnitude - 1) as i64);
        } else if matches!(opcode, G_UREM | G_SREM) {
            let multiple = self.binary_imm(G_MUL, result, magnitude as i64);
            result = self.binary(G_SUB, a, multiple);
        } else if signed && value < 0 {
            result = self.subtract_from(0, result);
        }
        self.replace(inst, result)
    }

    /// `divisor` is not a power of two.
    fn divide_unsigned(&mut self, a: Reg, divisor: u128, bits: u32) -> Reg {
        let shift = divisor.ilog2();
        let scale = 1u128 << (bits + shift);
        let factor = scale.div_ceil(divisor);
        if factor * divisor - scale <= 1 << shift {
            let high = self.binary_imm(G_UMULH, a, factor as i64);
            return self.shift(G_LSHR, high, shift);
        }
        // The factor needs one bit more than a register has; its top bit becomes an addition of `a`.
        let factor = (((2 << shift) - divisor) << bits) / divisor + 1;
        let high = self.binary_imm(G_UMULH, a, factor as i64);
        let difference = self.binary(G_SUB, a, high);
        let half = self.shift(G_LSHR, difference, 1);
        let average = self.binary(G_ADD, high, half);
        self.shift(G_LSHR, average, shift)
    }

    /// `divisor` is positive, and not a power of two.
    fn divide_signed(&mut self, a: Reg, divisor: u128, bits: u32) -> Reg {
        let shift = divisor.ilog2();
        // The factor has its top bit set, so as a signed number it is short by 2^bits: add `a` back.
        let factor = (1u128 << (bits + shift)) / divisor + 1;
        let high = self.binary_imm(G_SMULH, a, factor as i64);
        let product = self.binary(G_ADD, high, a);
        let (rounded_down, sign) = (self.shift(G_ASHR, product, shift), self.sign_mask(a));
        self.binary(G_SUB, rounded_down, sign)
    }
}
