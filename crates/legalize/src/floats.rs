//! Float operations in terms of comparisons, word-sized signed conversions and integer operations on the bits.

use crate::sweep::Legalizer;
use mirlin_mir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Uno};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// The layout of an IEEE float.
#[derive(Clone, Copy)]
struct Format {
    ty: Type,
    fraction_bits: u32,
    bias: i64,
}

impl Format {
    fn of(ty: Type) -> Format {
        if ty == Type::S32 {
            Format { ty, fraction_bits: 23, bias: 127 }
        } else {
            Format { ty, fraction_bits: 52, bias: 1023 }
        }
    }

    fn sign(self) -> i64 {
        -1 << (self.ty.bits() - 1)
    }

    /// The bits of two to the power of `exponent`, or of infinity if that is too large.
    fn power_of_two(self, exponent: u32) -> i64 {
        (self.bias + i64::from(exponent).min(self.bias + 1)) << self.fraction_bits
    }
}

impl Legalizer<'_> {
    pub fn lower_float(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let [Operand::Reg(result), Operand::Reg(a), ..] = *self.func.operands(inst) else { return false };
        let (to, from) = (self.func.ty(result), self.func.ty(a));
        let value = match opcode {
            G_FNEG => self.binary_imm(G_XOR, a, Format::of(to).sign()),
            G_FABS => self.binary_imm(G_AND, a, !Format::of(to).sign()),
            G_FCOPYSIGN => self.with_sign_of(a, self.func.reg(inst, 2)),
            G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => {
                self.extremum(opcode, a, self.func.reg(inst, 2))
            }
            G_IS_FPCLASS => {
                let truth = self.is_in_classes(a, self.func.imm(inst, 2));
                self.resize(G_ZEXT, truth, to)
            }
            G_FPTOSI_SAT | G_FPTOUI_SAT => self.saturating_conversion(a, to, opcode == G_FPTOSI_SAT),
            G_FPTOSI | G_FPTOUI if self.is_multiword(to) => self.float_to_words(a, to),
            G_FPTOUI => {
                // Take off the top bit's worth before a signed conversion, and put the bit back after.
                let top = self.float_constant(from, Format::of(from).power_of_two(to.bits() - 1));
                let (small, reduced) = (self.fcmp(Olt, a, top), self.binary(G_FSUB, a, top));
                let [direct, reduced] = [a, reduced].map(|value| self.value(G_FPTOSI, to, operands![value]));
                let restored = self.binary_imm(G_XOR, reduced, -1 << (to.bits() - 1));
                self.select(small, direct, restored)
            }
            G_UITOFP if from.bits() > 64 => self.words_to_float(a, to),
            G_UITOFP if from.bits() <= Format::of(to).fraction_bits => {
                // Nothing is rounded, so what a signed conversion takes off can be added back.
                let (signed, large) =
                    (self.value(G_SITOFP, to, operands![a]), self.icmp_imm(IntPredicate::Slt, a, 0));
                let range = self.float_constant(to, Format::of(to).power_of_two(from.bits()));
                let restored = self.binary(G_FADD, signed, range);
                self.select(large, restored, signed)
            }
            G_UITOFP => {
                // Halve a large number for a signed conversion. Its lowest bit still counts for the rounding.
                let (half, odd) = (self.shift(G_LSHR, a, 1), self.binary_imm(G_AND, a, 1));
                let half = self.binary(G_OR, half, odd);
                let [direct, half] = [a, half].map(|value| self.value(G_SITOFP, to, operands![value]));
                let (large, doubled) =
                    (self.icmp_imm(IntPredicate::Slt, a, 0), self.binary(G_FADD, half, half));
                self.select(large, doubled, direct)
            }
            G_SITOFP if from.bits() > 64 => {
                let magnitude = self.unary(G_ABS, a);
                let (positive, sign) = (self.value(G_UITOFP, to, operands![magnitude]), self.sign_mask(a));
                let sign = self.resize(G_TRUNC, sign, to);
                self.with_sign_of(positive, sign)
            }
            _ => return false,
        };
        self.replace(inst, value)
    }

    fn float_constant(&mut self, ty: Type, bits: i64) -> Reg {
        self.value(G_FCONSTANT, ty, operands![sign_extend(bits, ty.bits())])
    }

    fn with_sign_of(&mut self, value: Reg, source: Reg) -> Reg {
        let sign = Format::of(self.func.ty(value)).sign();
        let (magnitude, sign) = (self.binary_imm(G_AND, value, !sign), self.binary_imm(G_AND, source, sign));
        self.binary(G_OR, magnitude, sign)
    }

    fn extremum(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let minimum = matches!(opcode, G_FMINNUM | G_FMINIMUM);
        let second = self.fcmp(if minimum { Olt } else { Ogt }, b, a);
        let chosen = self.select(second, b, a);
        if matches!(opcode, G_FMINNUM | G_FMAXNUM) {
            let missing = self.fcmp(Uno, a, a);
            return self.select(missing, b, chosen);
        }
        // Equal numbers can differ only in the sign of a zero.
        let (equal, merged) = (self.fcmp(Oeq, a, b), self.binary(if minimum { G_OR } else { G_AND }, a, b));
        let chosen = self.select(equal, merged, chosen);
        let (unordered, nan) = (self.fcmp(Uno, a, b), self.binary(G_FADD, a, b));
        self.select(unordered, nan, chosen)
    }

    /// Each class is a range of the float's bits taken as an integer; that of a NaN, with the sign ignored.
    fn is_in_classes(&mut self, a: Reg, mask: i64) -> Reg {
        let format = Format::of(self.func.ty(a));
        let (normal, infinity) = (1 << format.fraction_bits, format.power_of_two(u32::MAX));
        let quiet = infinity | normal >> 1;
        let nans = [(infinity + 1, quiet - 1), (quiet, !format.sign())];
        let positive = [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity, infinity)];
        let negative = positive.map(|(low, high)| (low | format.sign(), high | format.sign()));
        let ranges = nans.into_iter().chain(negative.into_iter().rev()).chain(positive);

        let (magnitude, none) = (self.binary_imm(G_AND, a, !format.sign()), self.constant(Type::S1, 0));
        ranges.enumerate().filter(|(class, _)| mask >> class & 1 == 1).fold(
            none,
            |any, (class, (low, high))| {
                let above = self.binary_imm(G_SUB, if class < nans.len() { magnitude } else { a }, low);
                let within = self.icmp_imm(IntPredicate::Ule, above, high - low);
                self.binary(G_OR, any, within)
            },
        )
    }

    fn saturating_conversion(&mut self, a: Reg, to: Type, signed: bool) -> Reg {
        let (format, value_bits) = (Format::of(self.func.ty(a)), to.bits() - u32::from(signed));
        let bound = format.power_of_two(value_bits);
        let (low, high) = (
            self.float_constant(format.ty, if signed { bound | format.sign() } else { 0 }),
            self.float_constant(format.ty, bound),
        );
        let exact = self.value(if signed { G_FPTOSI } else { G_FPTOUI }, to, operands![a]);
        [(Ole, low, value_bits..to.bits()), (Oge, high, 0..value_bits), (Uno, a, 0..0)].into_iter().fold(
            exact,
            |otherwise, (predicate, edge, set_bits)| {
                let (applies, limit) = (self.fcmp(predicate, a, edge), self.bit_mask(to, set_bits));
                self.select(applies, limit, otherwise)
            },
        )
    }

    /// Shifts the significand by the exponent.
    fn float_to_words(&mut self, a: Reg, to: Type) -> Reg {
        let format = Format::of(self.func.ty(a));
        let hidden = 1 << format.fraction_bits;
        let fraction = self.binary_imm(G_AND, a, hidden - 1);
        let significand = self.binary_imm(G_OR, fraction, hidden);
        let magnitude = self.binary_imm(G_AND, a, !format.sign());
        let biased = self.shift(G_LSHR, magnitude, format.fraction_bits);
        let exponent = self.binary_imm(G_SUB, biased, format.bias + i64::from(format.fraction_bits));

        let right = self.subtract_from(0, exponent);
        let right = self.binary_imm(G_UMIN, right, (format.ty.bits() - 1).into());
        let small = self.binary(G_LSHR, significand, right);
        let [small, significand] = [small, significand].map(|value| self.resize(G_ZEXT, value, to));
        let (large, is_small) =
            (self.binary(G_SHL, significand, exponent), self.icmp_imm(IntPredicate::Slt, exponent, 0));
        let unsigned = self.select(is_small, small, large);
        self.negate_if_negative(unsigned, a)
    }

    /// Converts the leading 64 bits, with the last standing for all that follow, and scales the result.
    fn words_to_float(&mut self, a: Reg, to: Type) -> Reg {
        let (format, dropped) = (Format::of(to), self.func.ty(a).bits() - 64);
        let nonzero = self.binary_imm(G_OR, a, 1);
        let leading = self.value(G_CTLZ_ZERO_UNDEF, to, operands![nonzero]);
        let normalized = self.binary(G_SHL, a, leading);
        let (top, rest) = (
            self.shift(G_LSHR, normalized, dropped),
            self.resize(G_TRUNC, normalized, Type::scalar(dropped)),
        );
        let (top, inexact) = (self.resize(G_TRUNC, top, Type::S64), self.icmp_imm(IntPredicate::Ne, rest, 0));
        let inexact = self.resize(G_ZEXT, inexact, Type::S64);
        let top = self.binary(G_OR, top, inexact);
        let rounded = self.value(G_UITOFP, to, operands![top]);

        // With the largest finite scale, the product overflows to infinity as it should.
        let biased = self.subtract_from(format.bias + i64::from(dropped), leading);
        let biased = self.binary_imm(G_UMIN, biased, 2 * format.bias);
        let scale = self.shift(G_SHL, biased, format.fraction_bits);
        self.binary(G_FMUL, rounded, scale)
    }
}
