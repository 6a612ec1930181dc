//! Arithmetic on `fp128` in integers, for a target whose runtime has none. Each result is exact in twice the width, or
//! has its last bit set for what is left over, and is then rounded once.

use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, Inst, Reg, Type, operands};

/// How far significands are raised to be added. A term that is further down matters only for not being zero.
const GUARD_BITS: u32 = 120;

impl Legalizer<'_> {
    pub fn compute_bits(&mut self, inst: Inst) -> Reg {
        let opcode = self.func.opcode(inst);
        let [_, a, mut b] = self.func.regs_of(inst);
        let format = FloatFormat::of(self.func.ty(a));
        if opcode == G_FSUB {
            b = self.with_bits(G_XOR, b, format.sign());
        }
        let [zero, infinity, nan] =
            [0, format.infinity(), format.quiet_nan()].map(|bits| self.bits(format.ty, bits));
        let sizes = [a, b].map(|value| self.magnitude(value));
        let signs = self.binary(G_XOR, a, b);
        let larger = self.binary(G_UMAX, sizes[0], sizes[1]);
        let smaller = self.binary(G_UMIN, sizes[0], sizes[1]);
        let has_infinity = self.icmp(Eq, larger, infinity);
        let has_zero = self.icmp(Eq, smaller, zero);
        let are_alike = self.icmp(Eq, larger, smaller);
        let (finite, sign, is_infinite, is_invalid) = match opcode {
            G_FMUL => {
                (self.multiply_bits(a, b), signs, has_infinity, self.binary(G_AND, has_infinity, has_zero))
            }
            G_FDIV => {
                let quotient = self.divide_bits(a, b);
                let vanishes = self.icmp(Eq, sizes[1], infinity);
                let grows = [self.icmp(Eq, sizes[0], infinity), self.icmp(Eq, sizes[1], zero)];
                let is_infinite = self.binary(G_OR, grows[0], grows[1]);
                let is_extreme = self.binary(G_OR, has_infinity, has_zero);
                (
                    self.select(vanishes, zero, quotient),
                    signs,
                    is_infinite,
                    self.binary(G_AND, are_alike, is_extreme),
                )
            }
            _ => {
                let differ = self.icmp_imm(Slt, signs, 0);
                let first_leads = self.icmp(Uge, sizes[0], sizes[1]);
                let cancel = self.binary(G_AND, differ, are_alike);
                let leader = self.select(first_leads, a, b);
                let sign = self.select(cancel, zero, leader);
                (
                    self.add_bits(larger, smaller, differ),
                    sign,
                    has_infinity,
                    self.binary(G_AND, cancel, has_infinity),
                )
            }
        };
        let magnitude = self.select(is_infinite, infinity, finite);
        let has_nan = self.icmp(Ugt, larger, infinity);
        let result = self.with_sign_of(magnitude, sign);
        let is_nan = self.binary(G_OR, has_nan, is_invalid);
        self.select(is_nan, nan, result)
    }

    fn unpack_wide(&mut self, a: Reg) -> (Reg, Reg) {
        let (significand, exponent) = self.unpack(a);
        (self.resize(G_ZEXT, significand, self.func.ty(a).doubled()), exponent)
    }

    fn add_bits(&mut self, larger: Reg, smaller: Reg, subtracts: Reg) -> Reg {
        let [(high, high_exponent), (low, low_exponent)] =
            [larger, smaller].map(|term| self.unpack_wide(term));
        let exponent = self.binary_imm(G_SUB, high_exponent, GUARD_BITS.into());
        let raise = self.binary(G_SUB, low_exponent, exponent);
        let high = self.shift(G_SHL, high, GUARD_BITS);
        let raise = self.binary_imm(G_SMAX, raise, 0);
        let low = self.binary(G_SHL, low, raise);
        let [difference, sum] = [G_SUB, G_ADD].map(|opcode| self.binary(opcode, high, low));
        let digits = self.select(subtracts, difference, sum);
        self.round(digits, exponent, FloatFormat::of(self.func.ty(larger)))
    }

    fn multiply_bits(&mut self, a: Reg, b: Reg) -> Reg {
        let [(x, x_exponent), (y, y_exponent)] = [a, b].map(|factor| self.unpack_wide(factor));
        let digits = self.binary(G_MUL, x, y);
        let exponent = self.binary(G_ADD, x_exponent, y_exponent);
        self.round(digits, exponent, FloatFormat::of(self.func.ty(a)))
    }

    fn divide_bits(&mut self, a: Reg, b: Reg) -> Reg {
        let [(x, x_exponent), (y, y_exponent)] = [a, b].map(|term| self.unpack_wide(term));
        let nonzero = self.binary_imm(G_OR, x, 1);
        let raise = self.value(G_CTLZ_ZERO_UNDEF, Type::S32, operands![nonzero]);
        let dividend = self.binary(G_SHL, x, raise);
        let [quotient, remainder] = self.long_division(dividend, y);
        let is_inexact = self.icmp_imm(Ne, remainder, 0);
        let is_inexact = self.resize(G_ZEXT, is_inexact, self.func.ty(x));
        let digits = self.binary(G_OR, quotient, is_inexact);
        let exponent = self.binary(G_SUB, x_exponent, y_exponent);
        let exponent = self.binary(G_SUB, exponent, raise);
        self.round(digits, exponent, FloatFormat::of(self.func.ty(a)))
    }
}
