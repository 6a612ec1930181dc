//! `half`, `x86_fp80` and `fp128`, and under soft float the others too, which are kept as integers. Comparisons and conversions work on the bits.
//! Arithmetic is done as a `float`, on a stack of float registers, by the runtime, or where that has none, on the bits too.

use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Domain, Emit, Features, FloatFormat, Inst, Reg, Slot, Type, operands};

impl Legalizer<'_> {
    /// Returns false if `inst` has no such float, or is lowered as for any other.
    #[inline]
    pub fn lower_soft(&mut self, inst: Inst, types: [Type; 2]) -> bool {
        let soft = |slot: &Slot| match *slot {
            Slot::Value(Domain::Float, index) => FloatFormat::find(types[usize::from(index)])
                .filter(|format| !format.is_native() || self.func.is_restricted_to(Features::SOFT_FLOAT)),
            _ => None,
        };
        self.func
            .desc(inst)
            .slots
            .iter()
            .find_map(soft)
            .is_some_and(|format| self.lower_in(format, inst, types[0]))
    }

    fn lower_in(&mut self, format: FloatFormat, inst: Inst, to: Type) -> bool {
        let opcode = self.func.opcode(inst);
        let is_soft = self.func.is_restricted_to(Features::SOFT_FLOAT);
        let float_stack = self.rules.processor.float_stack().filter(|_| !is_soft);
        let input = |this: &Self| this.func.reg(inst, 1);
        let is_math = MATH_FUNCTIONS.iter().any(|entry| entry.0 == opcode);
        let value = match opcode {
            G_FCONSTANT => self.value(G_CONSTANT, to, &[self.func.operand(inst, 1)]),
            G_FCMP => {
                let truth = self.compare_bits(inst);
                self.resize(G_ZEXT, truth, to)
            }
            G_FPEXT | G_FPTRUNC => float_stack
                .and_then(|stack| stack.convert(self, input(self), to))
                .unwrap_or_else(|| self.convert_bits(input(self), FloatFormat::of(to))),
            G_FPTOSI | G_FPTOUI => self.float_to_integer(input(self), to),
            G_SITOFP => self.signed_to_float(input(self), to),
            G_UITOFP => {
                let unscaled = self.constant(Type::S32, 0);
                self.round(input(self), unscaled, format)
            }
            _ if !is_math && !matches!(opcode, G_FADD | G_FSUB | G_FMUL | G_FDIV) => return false,
            // These have enough bits that to round twice gives what rounding once would.
            _ if to == Type::S16 => {
                let wide = if opcode == G_FMA { Type::S64 } else { Type::S32 };
                let mut inputs = self.func.inputs(inst).to_vec();
                for input in inputs.iter_mut() {
                    *input = self.value(G_FPEXT, wide, &[*input]).into();
                }
                let result = self.value(opcode, wide, &inputs);
                self.value(G_FPTRUNC, to, operands![result])
            }
            _ if format == FloatFormat::X87 => match (float_stack, opcode) {
                (None, _) if is_soft => return self.fail("soft float has no arithmetic on x86_fp80"),
                (None, _) => return self.fail("only x86-64 has arithmetic on x86_fp80"),
                (_, G_FRINT) => return false,
                (Some(stack), _) if !is_math || opcode == G_FSQRT => stack.compute(self, inst),
                _ => return self.libcall(inst),
            },
            _ if !is_math && !is_soft => self.compute_bits(inst),
            _ => return self.libcall(inst),
        };
        self.replace(inst, value)
    }

    /// With its sign applied to it as an integer, a float's magnitude has the order of the floats.
    fn compare_bits(&mut self, inst: Inst) -> Reg {
        let (predicate, a, b) = self.func.fcmp(inst);
        let infinity = self.bits(self.func.ty(a), FloatFormat::of(self.func.ty(a)).infinity());
        let [(a, a_is_nan), (b, b_is_nan)] = [a, b].map(|value| {
            let magnitude = self.magnitude(value);
            (self.negate_if_negative(magnitude, value), self.icmp(Ugt, magnitude, infinity))
        });
        let ordered = match predicate as usize & 7 {
            always @ (0 | 7) => self.constant(Type::S1, always as i64),
            outcomes => self.icmp([Eq, Sgt, Sge, Slt, Sle, Ne][outcomes - 1], a, b),
        };
        let is_unordered = self.binary(G_OR, a_is_nan, b_is_nan);
        let unordered = self.constant(Type::S1, predicate as i64 >> 3);
        self.select(is_unordered, unordered, ordered)
    }

    /// The magnitude of a finite float, as an integer of its width and a 32-bit power of two to multiply that by.
    pub fn unpack(&mut self, a: Reg) -> (Reg, Reg) {
        let format = FloatFormat::of(self.func.ty(a));
        let magnitude = self.magnitude(a);
        let field = self.shift(G_LSHR, magnitude, format.exponent_at());
        let field = self.resize(G_ZEXT, field, Type::S32);
        let fraction = self.with_bits(G_AND, a, (1 << format.fraction_bits) - 1);
        let leading = self.icmp_imm(Ne, field, 0);
        let leading = self.resize(G_ZEXT, leading, format.ty);
        let leading = self.shift(G_SHL, leading, format.fraction_bits);
        let field = self.binary_imm(G_UMAX, field, 1);
        (
            self.binary(G_OR, fraction, leading),
            self.binary_imm(G_SUB, field, format.bias() + i64::from(format.fraction_bits)),
        )
    }

    fn convert_bits(&mut self, a: Reg, to: FloatFormat) -> Reg {
        let from = FloatFormat::of(self.func.ty(a));
        let (significand, exponent) = self.unpack(a);
        let finite = self.round(significand, exponent, to);
        let magnitude = self.magnitude(a);
        let edge = self.bits(from.ty, from.infinity());
        let positive = [(Eq, to.infinity()), (Ugt, to.quiet_nan())].into_iter().fold(
            finite,
            |otherwise, (predicate, bits)| {
                let applies = self.icmp(predicate, magnitude, edge);
                let special = self.bits(to.ty, bits);
                self.select(applies, special, otherwise)
            },
        );
        self.with_sign_of(positive, a)
    }

    /// The float nearest to the unsigned `digits` times two to the power of `exponent`.
    pub fn round(&mut self, digits: Reg, exponent: Reg, format: FloatFormat) -> Reg {
        let ty = self.container(Type::scalar(self.func.ty(digits).bits().max(format.ty.bits())));
        let digits = self.resize(G_ZEXT, digits, ty);
        let top = ty.bits() - 1;
        let nonzero = self.binary_imm(G_OR, digits, 1);
        let leading = self.value(G_CTLZ_ZERO_UNDEF, Type::S32, operands![nonzero]);
        let normalized = self.binary(G_SHL, digits, leading);
        let field = self.binary(G_SUB, exponent, leading);
        let field = self.binary_imm(G_ADD, field, i64::from(top) + format.bias());

        // A number below the normal range loses more bits. The lowest that stays tells whether any was set.
        let lost = self.subtract_from(1, field);
        let lost = self.clamp(lost, 0, top.into());
        let shifted = self.binary(G_LSHR, normalized, lost);
        let restored = self.binary(G_SHL, shifted, lost);
        let is_inexact = self.icmp(Ne, restored, normalized);
        let is_inexact = self.resize(G_ZEXT, is_inexact, ty);
        let shifted = self.binary(G_OR, shifted, is_inexact);

        let dropped = top - format.fraction_bits;
        let kept = self.shift(G_LSHR, shifted, dropped);
        let mask = self.bit_mask(ty, 0..dropped);
        let half = self.bit_mask(ty, dropped - 1..dropped);
        let rest = self.binary(G_AND, shifted, mask);
        let odd = self.binary_imm(G_AND, kept, 1);
        let rest = self.binary(G_ADD, rest, odd);
        let is_up = self.icmp(Ugt, rest, half);

        // The leading bit, and a carry past it, count in the exponent.
        let field = self.clamp(field, 1, format.top_exponent());
        let field = self.binary_imm(G_SUB, field, 1);
        let [field, kept, is_up] = [field, kept, is_up].map(|part| self.resize(G_ZEXT, part, format.ty));
        let field = self.shift(G_SHL, field, format.fraction_bits);
        let sum = [kept, is_up].into_iter().fold(field, |sum, part| self.binary(G_ADD, sum, part));
        let mut bits = self.with_bits(G_UMIN, sum, (format.top_exponent() as u128) << format.fraction_bits);
        if format == FloatFormat::X87 {
            bits = self.insert_leading_bit(bits);
        }
        let is_zero = self.icmp_imm(Eq, digits, 0);
        let zero = self.constant(format.ty, 0);
        self.select(is_zero, zero, bits)
    }

    fn clamp(&mut self, a: Reg, low: i64, high: i64) -> Reg {
        let raised = self.binary_imm(G_SMAX, a, low);
        self.binary_imm(G_SMIN, raised, high)
    }

    /// Makes x87's format of a magnitude whose exponent is just above its fraction.
    fn insert_leading_bit(&mut self, bits: Reg) -> Reg {
        let FloatFormat { ty, fraction_bits, .. } = FloatFormat::X87;
        let fraction = self.with_bits(G_AND, bits, (1 << fraction_bits) - 1);
        let field = self.shift(G_LSHR, bits, fraction_bits);
        let leading = self.icmp_imm(Ne, field, 0);
        let leading = self.resize(G_ZEXT, leading, ty);
        let field = self.shift(G_SHL, field, 1);
        let upper = self.binary(G_OR, field, leading);
        let upper = self.shift(G_SHL, upper, fraction_bits);
        self.binary(G_OR, upper, fraction)
    }
}
