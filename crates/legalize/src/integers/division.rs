//! Division by a constant as multiplication and shifts, after Granlund and Montgomery.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::rules::{Look, constant, for_power_of_two};
use mirlin_mir::{Emit, Function, Inst, Opcode, Reg, rules, zero_extend};

impl Look for Legalizer<'_> {
    fn code(&self) -> &Function {
        self.func
    }
}

/// A matcher for a constant taken as unsigned, if that is not zero and fits 64 bits.
fn unsigned(l: &Legalizer<'_>, reg: Reg) -> Option<u64> {
    let bits = l.func.ty(reg).bits();
    constant(l, reg)
        .filter(|&value| value > 0 || value < 0 && bits <= 64)
        .map(|value| zero_extend(value, bits))
}

/// The same taken as signed: its magnitude, and whether it is negative.
fn signed(l: &Legalizer<'_>, reg: Reg) -> Option<(u64, bool)> {
    unsigned(l, reg).and(constant(l, reg)).map(|value| (value.unsigned_abs(), value < 0))
}

rules! {
    fn cheaper(l: Legalizer<'_>, inst) -> Option<Reg>, as RULES;

    power_of_two: G_MUL | G_UDIV | G_UREM(a, n @ unsigned) if let Some(form) = for_power_of_two(l.func.opcode(inst), n) => l.shift_or_mask(a, form);
    udiv:         G_UDIV(a, n @ unsigned) if l.can_divide(a, n)      => l.quotient(a, n, G_UDIV);
    urem:         G_UREM(a, n @ unsigned) if l.can_divide(a, n)      => l.remainder(a, n, G_UDIV);
    sdiv:         G_SDIV(a, (n, false) @ signed) if l.can_divide(a, n) => l.quotient(a, n, G_SDIV);
    sdiv_negated: G_SDIV(a, (n, true) @ signed) if l.can_divide(a, n)  => l.negated_quotient(a, n);
    srem:         G_SREM(a, (n, _) @ signed) if l.can_divide(a, n)     => l.remainder(a, n, G_SDIV);
}

impl Legalizer<'_> {
    /// Emits a quicker form of a multiplication, division or remainder by a constant, if there is one.
    pub fn reduce_strength(&mut self, inst: Inst) -> bool {
        // A narrower operation comes back here once it is widened.
        let is_wide_enough = self.func.ty(self.func.reg(inst, 0)).bits() >= 32;
        is_wide_enough && cheaper(self, inst).is_some_and(|result| self.replace(inst, result))
    }

    fn can_divide(&self, a: Reg, divisor: u64) -> bool {
        divisor.is_power_of_two() || self.func.ty(a).bits() <= 64
    }

    fn shift_or_mask(&mut self, a: Reg, (opcode, number): (Opcode, i64)) -> Reg {
        if opcode == G_AND { self.binary_imm(G_AND, a, number) } else { self.shift(opcode, a, number as u32) }
    }

    /// `opcode` is `G_UDIV` or `G_SDIV`.
    fn quotient(&mut self, a: Reg, divisor: u64, opcode: Opcode) -> Reg {
        let bits = self.func.ty(a).bits();
        match opcode {
            G_UDIV => self.divide_unsigned(a, divisor.into(), bits),
            _ if divisor == 1 => a,
            _ if divisor.is_power_of_two() => {
                // Adding `divisor - 1` to a negative number makes the shift round toward zero.
                let sign = self.sign_mask(a);
                let bias = self.shift(G_LSHR, sign, bits - divisor.ilog2());
                let biased = self.binary(G_ADD, a, bias);
                self.shift(G_ASHR, biased, divisor.ilog2())
            }
            _ => self.divide_signed(a, divisor.into(), bits),
        }
    }

    fn negated_quotient(&mut self, a: Reg, magnitude: u64) -> Reg {
        let quotient = self.quotient(a, magnitude, G_SDIV);
        self.subtract_from(0, quotient)
    }

    fn remainder(&mut self, a: Reg, divisor: u64, opcode: Opcode) -> Reg {
        let quotient = self.quotient(a, divisor, opcode);
        let multiple = self.binary_imm(G_MUL, quotient, divisor as i64);
        self.binary(G_SUB, a, multiple)
    }

    /// `a` extended to a register, if it is half of one. A whole product of it then fits.
    fn in_double_word(&mut self, extension: Opcode, a: Reg) -> Option<Reg> {
        let word = self.func.isa.word();
        (2 * self.func.ty(a).bits() == word.bits()).then(|| self.resize(extension, a, word))
    }

    /// `divisor` is not a power of two.
    fn divide_unsigned(&mut self, a: Reg, divisor: u128, bits: u32) -> Reg {
        let shift = divisor.ilog2();
        let scale = 1u128 << (bits + shift);
        let factor = scale.div_ceil(divisor);
        let is_exact = factor * divisor - scale <= 1 << shift;
        if let Some(wide) = self.in_double_word(G_ZEXT, a) {
            let quotient = if is_exact {
                let product = self.binary_imm(G_MUL, wide, factor as i64);
                self.shift(G_LSHR, product, bits + shift)
            } else {
                self.binary_imm(G_UMULH, wide, (1u128 << (2 * bits)).div_ceil(divisor) as i64)
            };
            return self.resize(G_TRUNC, quotient, self.func.ty(a));
        }
        if is_exact {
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
        let factor = (1u128 << (bits + shift)) / divisor + 1;
        let rounded_down = if let Some(wide) = self.in_double_word(G_SEXT, a) {
            let product = self.binary_imm(G_MUL, wide, factor as i64);
            let high = self.shift(G_ASHR, product, bits + shift);
            self.resize(G_TRUNC, high, self.func.ty(a))
        } else {
            // The factor has its top bit set, so as a signed number it is short by 2^bits: add `a` back.
            let high = self.binary_imm(G_SMULH, a, factor as i64);
            let product = self.binary(G_ADD, high, a);
            self.shift(G_ASHR, product, shift)
        };
        let sign = self.sign_mask(a);
        self.binary(G_SUB, rounded_down, sign)
    }
}
