//! Float operations in terms of comparisons, word-sized signed conversions and integer operations on the bits.

pub(crate) mod doubles;
pub(crate) mod quad;
pub(crate) mod soft;

use crate::sweep::Legalizer;
use mirlin_mir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Uno};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, Inst, IntPredicate, Opcode, Operand, Reg, Type, operands};

impl Legalizer<'_> {
    pub fn lower_float(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let [Operand::Reg(result), Operand::Reg(a), ..] = *self.func.operands(inst) else { return false };
        let to = self.func.ty(result);
        let from = self.func.ty(a);
        let value = match opcode {
            G_FNEG => self.with_bits(G_XOR, a, FloatFormat::of(to).sign()),
            G_FABS => self.magnitude(a),
            G_FRINT => self.round_to_integer(a),
            G_FCOPYSIGN => self.with_sign_of(a, self.func.reg(inst, 2)),
            G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => {
                self.extremum(opcode, a, self.func.reg(inst, 2))
            }
            G_IS_FPCLASS => {
                let truth = self.is_in_classes(a, self.func.imm(inst, 2));
                self.resize(G_ZEXT, truth, to)
            }
            G_FPTOSI_SAT | G_FPTOUI_SAT => self.saturating_conversion(a, to, opcode == G_FPTOSI_SAT),
            G_FPTOSI | G_FPTOUI if self.is_multiword(to) => self.float_to_integer(a, to),
            G_FPTOUI => {
                // Take off the top bit's worth before a signed conversion, and put the bit back after.
                let top = self.float_constant(from, FloatFormat::of(from).power_of_two(to.bits() - 1));
                let small = self.fcmp(Olt, a, top);
                let reduced = self.binary(G_FSUB, a, top);
                let [direct, reduced] = [a, reduced].map(|value| self.value(G_FPTOSI, to, operands![value]));
                let restored = self.binary_imm(G_XOR, reduced, -1 << (to.bits() - 1));
                self.select(small, direct, restored)
            }
            G_UITOFP if from.bits() > 64 => self.words_to_float(a, to),
            G_UITOFP if from.bits() <= FloatFormat::of(to).fraction_bits => {
                // Nothing is rounded, so what a signed conversion takes off can be added back.
                let signed = self.value(G_SITOFP, to, operands![a]);
                let large = self.icmp_imm(IntPredicate::Slt, a, 0);
                let range = self.float_constant(to, FloatFormat::of(to).power_of_two(from.bits()));
                let restored = self.binary(G_FADD, signed, range);
                self.select(large, restored, signed)
            }
            G_UITOFP => {
                // Halve a large number for a signed conversion. Its lowest bit still counts for the rounding.
                let half = self.shift(G_LSHR, a, 1);
                let odd = self.binary_imm(G_AND, a, 1);
                let half = self.binary(G_OR, half, odd);
                let [direct, half] = [a, half].map(|value| self.value(G_SITOFP, to, operands![value]));
                let large = self.icmp_imm(IntPredicate::Slt, a, 0);
                let doubled = self.binary(G_FADD, half, half);
                self.select(large, doubled, direct)
            }
            G_SITOFP if from.bits() > 64 => self.signed_to_float(a, to),
            _ => return false,
        };
        self.replace(inst, value)
    }

    fn float_constant(&mut self, ty: Type, bits: u128) -> Reg {
        let bits = self.func.int_operand(ty.bits(), |word| (bits >> (64 * word)) as u64);
        self.value(G_FCONSTANT, ty, &[bits])
    }

    pub fn with_bits(&mut self, opcode: Opcode, a: Reg, bits: u128) -> Reg {
        let bits = self.bits(self.func.ty(a), bits);
        self.binary(opcode, a, bits)
    }

    pub fn magnitude(&mut self, a: Reg) -> Reg {
        self.with_bits(G_AND, a, FloatFormat::of(self.func.ty(a)).sign() - 1)
    }

    /// A float with the top bit of `source`, which may have any width, as its sign.
    pub fn with_sign_of(&mut self, value: Reg, mut source: Reg) -> Reg {
        let ty = self.func.ty(value);
        if self.func.ty(source) != ty {
            source = self.sign_mask(source);
            source = self.resize(G_SEXT, source, ty);
        }
        let magnitude = self.magnitude(value);
        let sign = self.with_bits(G_AND, source, FloatFormat::of(ty).sign());
        self.binary(G_OR, magnitude, sign)
    }

    pub fn signed_to_float(&mut self, a: Reg, to: Type) -> Reg {
        let magnitude = self.unary(G_ABS, a);
        let positive = self.value(G_UITOFP, to, operands![magnitude]);
        self.with_sign_of(positive, a)
    }

    /// A sum that is large enough has no bits for a fraction, so the addition rounds, and in the current mode.
    fn round_to_integer(&mut self, a: Reg) -> Reg {
        let format = FloatFormat::of(self.func.ty(a));
        let threshold = self.float_constant(format.ty, format.power_of_two(format.fraction_bits));
        let magnitude = self.unary(G_FABS, a);
        let may_have_fraction = self.fcmp(Olt, magnitude, threshold);
        let zero = self.float_constant(format.ty, 0);
        let addend = self.select(may_have_fraction, threshold, zero);
        let addend = self.with_sign_of(addend, a);
        let sum = self.binary(G_FADD, a, addend);
        let rounded = self.binary(G_FSUB, sum, addend);
        self.with_sign_of(rounded, a)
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
        let equal = self.fcmp(Oeq, a, b);
        let merged = self.binary(if minimum { G_OR } else { G_AND }, a, b);
        let chosen = self.select(equal, merged, chosen);
        let unordered = self.fcmp(Uno, a, b);
        let format = FloatFormat::of(self.func.ty(a));
        // Which NaNs are quiet is the processor's choice.
        let nan = if format.is_native() {
            self.binary(G_FADD, a, b)
        } else {
            self.bits(format.ty, format.quiet_nan())
        };
        self.select(unordered, nan, chosen)
    }

    /// Each class is a range of the float's bits taken as an integer; that of a NaN, with the sign ignored.
    fn is_in_classes(&mut self, a: Reg, mask: i64) -> Reg {
        let format = FloatFormat::of(self.func.ty(a));
        let normal = format.join(1, 0);
        let infinity = format.infinity();
        let quiet = format.quiet_nan();
        let nans = [(infinity + 1, quiet - 1), (quiet, format.sign() - 1)];
        let positive = [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity, infinity)];
        let negative = positive.map(|(low, high)| (low | format.sign(), high | format.sign()));
        let ranges = nans.into_iter().chain(negative.into_iter().rev()).chain(positive);

        let magnitude = self.magnitude(a);
        let none = self.constant(Type::S1, 0);
        ranges.enumerate().filter(|(class, _)| mask >> class & 1 == 1).fold(
            none,
            |any, (class, (low, high))| {
                let above = self.with_bits(G_SUB, if class < nans.len() { magnitude } else { a }, low);
                let length = self.bits(format.ty, high - low);
                let within = self.icmp(IntPredicate::Ule, above, length);
                self.binary(G_OR, any, within)
            },
        )
    }

    fn saturating_conversion(&mut self, a: Reg, to: Type, signed: bool) -> Reg {
        let format = FloatFormat::of(self.func.ty(a));
        let value_bits = to.bits() - u32::from(signed);
        let bound = format.power_of_two(value_bits);
        let low = self.float_constant(format.ty, if signed { bound | format.sign() } else { 0 });
        let high = self.float_constant(format.ty, bound);
        let exact = self.value(if signed { G_FPTOSI } else { G_FPTOUI }, to, operands![a]);
        [(Ole, low, value_bits..to.bits()), (Oge, high, 0..value_bits), (Uno, a, 0..0)].into_iter().fold(
            exact,
            |otherwise, (predicate, edge, set_bits)| {
                let applies = self.fcmp(predicate, a, edge);
                let limit = self.bit_mask(to, set_bits);
                self.select(applies, limit, otherwise)
            },
        )
    }

    /// Shifts the significand by the exponent.
    pub fn float_to_integer(&mut self, a: Reg, to: Type) -> Reg {
        let format = FloatFormat::of(self.func.ty(a));
        let (significand, exponent) = self.unpack(a);
        let right = self.subtract_from(0, exponent);
        let right = self.binary_imm(G_UMIN, right, (format.ty.bits() - 1).into());
        let small = self.binary(G_LSHR, significand, right);
        let [small, significand] = [small, significand].map(|value| self.resize(G_ZEXT, value, to));
        let large = self.binary(G_SHL, significand, exponent);
        let is_small = self.icmp_imm(IntPredicate::Slt, exponent, 0);
        let unsigned = self.select(is_small, small, large);
        self.negate_if_negative(unsigned, a)
    }

    /// Converts the leading 64 bits, with the last standing for all that follow, and scales the result.
    fn words_to_float(&mut self, a: Reg, to: Type) -> Reg {
        let format = FloatFormat::of(to);
        let dropped = self.func.ty(a).bits() - 64;
        let nonzero = self.binary_imm(G_OR, a, 1);
        let leading = self.value(G_CTLZ_ZERO_UNDEF, to, operands![nonzero]);
        let normalized = self.binary(G_SHL, a, leading);
        let top = self.shift(G_LSHR, normalized, dropped);
        let rest = self.resize(G_TRUNC, normalized, Type::scalar(dropped));
        let top = self.resize(G_TRUNC, top, Type::S64);
        let inexact = self.icmp_imm(IntPredicate::Ne, rest, 0);
        let inexact = self.resize(G_ZEXT, inexact, Type::S64);
        let top = self.binary(G_OR, top, inexact);
        let rounded = self.value(G_UITOFP, to, operands![top]);

        // With the largest finite scale, the product overflows to infinity as it should.
        let biased = self.subtract_from(format.bias() + i64::from(dropped), leading);
        let biased = self.binary_imm(G_UMIN, biased, 2 * format.bias());
        let scale = self.shift(G_SHL, biased, format.fraction_bits);
        self.binary(G_FMUL, rounded, scale)
    }
}
