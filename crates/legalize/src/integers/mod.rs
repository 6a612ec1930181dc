//! Integer operations in terms of simpler ones of the same width. They work at any width.

pub(crate) mod division;
pub(crate) mod narrow;
pub(crate) mod widen;
pub(crate) mod words;

use crate::forms::Form;
use crate::sweep::Legalizer;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Extension, Inst, IntPredicate, Opcode, Reg, Type, operands, zero_extend};

impl Legalizer<'_> {
    pub fn lower_integer(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let inputs: smallvec::SmallVec<[Reg; 3]> =
            self.func.inputs(inst).iter().filter_map(|input| input.reg()).collect();
        let value = match (opcode, &inputs[..]) {
            (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_SMULO, &[a, b])
                if !self.keeps_calls && self.is_legal(opcode, [self.func.ty(a), Type::S32]) =>
            {
                let [value, overflowed] = [self.func.ty(a), Type::S32].map(|ty| self.func.new_reg(ty));
                self.inst(opcode, operands![value, overflowed, a, b]);
                let truth = self.func.reg(inst, 1);
                self.forms[self.func.reg(inst, 0)] = Form::Same(value);
                if self.func.ty(truth).bits() <= 32 {
                    return self.set_widened(truth, overflowed, Extension::Zero);
                }
                let overflowed = self.resize(G_ZEXT, overflowed, self.func.ty(truth));
                return self.replace_all(inst, &[value, overflowed]);
            }
            (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO, &[a, b]) => {
                let (value, overflowed) = self.with_overflow(opcode, a, b);
                let overflowed = self.resize(G_ZEXT, overflowed, self.func.ty(self.func.reg(inst, 1)));
                return self.replace_all(inst, &[value, overflowed]);
            }
            (G_UADDSAT | G_SADDSAT | G_USUBSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT, &[a, b]) => {
                self.saturating(opcode, a, b)
            }
            (G_SMIN, &[a, b]) => self.first_if(Slt, a, b),
            (G_SMAX, &[a, b]) => self.first_if(Sgt, a, b),
            (G_UMIN, &[a, b]) => self.first_if(Ult, a, b),
            (G_UMAX, &[a, b]) => self.first_if(Ugt, a, b),
            (G_ABS, &[a]) => self.negate_if_negative(a, a),
            (G_SCMP | G_UCMP, &[a, b]) => {
                let ty = self.func.ty(self.func.reg(inst, 0));
                let above = if opcode == G_SCMP { Sgt } else { Ugt };
                let [more, less] = [above, above.swapped()]
                    .map(|predicate| self.value(G_ICMP, ty, operands![predicate, a, b]));
                self.binary(G_SUB, more, less)
            }
            (G_UMULH | G_SMULH, &[a, b]) => {
                let ty = self.func.ty(a);
                let extend = if opcode == G_SMULH { G_SEXT } else { G_ZEXT };
                let double = self.container(ty).doubled();
                let [a, b] = [a, b].map(|factor| self.resize(extend, factor, double));
                let product = self.binary(G_MUL, a, b);
                let high = self.shift(G_LSHR, product, ty.bits());
                self.resize(G_TRUNC, high, ty)
            }
            (G_UREM | G_SREM, &[a, b]) if self.is_legal(G_UDIV, [self.func.ty(a), Type::NONE]) => {
                let quotient = self.binary(if opcode == G_UREM { G_UDIV } else { G_SDIV }, a, b);
                let multiple = self.binary(G_MUL, quotient, b);
                self.binary(G_SUB, a, multiple)
            }
            (G_UDIV | G_UREM, &[a, b]) => self.long_division(a, b)[usize::from(opcode == G_UREM)],
            (G_SDIV | G_SREM, &[a, b]) => {
                let magnitude = self.unary(G_ABS, a);
                let divisor = self.unary(G_ABS, b);
                let unsigned =
                    self.binary(if opcode == G_SDIV { G_UDIV } else { G_UREM }, magnitude, divisor);
                let sign = if opcode == G_SDIV { self.binary(G_XOR, a, b) } else { a };
                self.negate_if_negative(unsigned, sign)
            }
            (G_ROTL | G_ROTR, &[a, amount]) => self.funnel(opcode == G_ROTL, a, a, amount),
            (G_FSHL | G_FSHR, &[high, low, amount]) => self.funnel(opcode == G_FSHL, high, low, amount),
            (G_CTLZ | G_CTTZ, &[a]) => {
                let nonzero =
                    self.unary(if opcode == G_CTLZ { G_CTLZ_ZERO_UNDEF } else { G_CTTZ_ZERO_UNDEF }, a);
                let ty = self.func.ty(a);
                let is_zero = self.icmp_imm(Eq, a, 0);
                let width = self.constant(ty, ty.bits().into());
                self.select(is_zero, width, nonzero)
            }
            (G_CTTZ_ZERO_UNDEF, &[a]) => {
                let negated = self.subtract_from(0, a);
                let lowest = self.binary(G_AND, a, negated);
                let above = self.unary(G_CTLZ_ZERO_UNDEF, lowest);
                self.subtract_from((self.func.ty(a).bits() - 1).into(), above)
            }
            (G_CTPOP, &[a]) => self.count_ones(a),
            (G_BITREVERSE, &[a]) => {
                let bytes = self.unary(G_BSWAP, a);
                [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(bytes, |value, (distance, mask)| {
                    let (low, high) = self.split_fields(value, distance, mask);
                    let low = self.shift(G_SHL, low, distance);
                    self.binary(G_OR, low, high)
                })
            }
            (G_PTRMASK, &[pointer, mask]) => {
                let address = self.as_scalar(pointer);
                let masked = self.binary(G_AND, address, mask);
                self.reinterpret(masked, self.func.isa.pointer())
            }
            _ => return false,
        };
        self.replace(inst, value)
    }

    fn first_if(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
        let holds = self.icmp(predicate, a, b);
        self.select(holds, a, b)
    }

    /// `-value` if `sign` is negative, or else `value`.
    pub fn negate_if_negative(&mut self, value: Reg, sign: Reg) -> Reg {
        let negated = self.subtract_from(0, value);
        let negative = self.icmp_imm(Slt, sign, 0);
        self.select(negative, negated, value)
    }

    /// All ones if `a` is negative, or else zero.
    pub fn sign_mask(&mut self, a: Reg) -> Reg {
        self.shift(G_ASHR, a, self.func.ty(a).bits() - 1)
    }

    fn with_overflow(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let operation = match opcode {
            G_UADDO | G_SADDO => G_ADD,
            G_USUBO | G_SSUBO => G_SUB,
            _ => G_MUL,
        };
        let result = self.binary(operation, a, b);
        let overflowed = match opcode {
            G_UADDO => self.icmp(Ult, result, a),
            G_USUBO => self.icmp(Ult, a, b),
            G_SADDO | G_SSUBO => {
                // The result must move from `a` in the direction that the sign of `b` says.
                let should_fall = self.icmp_imm(if opcode == G_SADDO { Slt } else { Sgt }, b, 0);
                let fell = self.icmp(Slt, result, a);
                self.binary(G_XOR, should_fall, fell)
            }
            G_UMULO
                if let (bits @ ..=64, Some(factor @ 1..)) =
                    (self.func.ty(a).bits(), self.func.constant_value(b)) =>
            {
                self.icmp_imm(Ugt, a, (zero_extend(-1, bits) / factor as u64) as i64)
            }
            G_UMULO => {
                let high = self.binary(G_UMULH, a, b);
                self.icmp_imm(Ne, high, 0)
            }
            _ => {
                let high = self.binary(G_SMULH, a, b);
                let sign = self.sign_mask(result);
                self.icmp(Ne, high, sign)
            }
        };
        (result, overflowed)
    }

    fn saturating(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let (result, overflowed) = match opcode {
            G_UADDSAT => self.with_overflow(G_UADDO, a, b),
            G_SADDSAT => self.with_overflow(G_SADDO, a, b),
            G_USUBSAT => self.with_overflow(G_USUBO, a, b),
            G_SSUBSAT => self.with_overflow(G_SSUBO, a, b),
            _ => {
                let result = self.binary(G_SHL, a, b);
                let back = self.binary(if opcode == G_SSHLSAT { G_ASHR } else { G_LSHR }, result, b);
                (result, self.icmp(Ne, back, a))
            }
        };
        let ty = self.func.ty(a);
        let limit = match opcode {
            G_USUBSAT => self.constant(ty, 0),
            G_UADDSAT | G_USHLSAT => self.constant(ty, -1),
            _ => {
                // A signed overflow is always on the side that `a` is on.
                let sign = self.sign_mask(a);
                let max = self.bit_mask(ty, 0..ty.bits() - 1);
                self.binary(G_XOR, sign, max)
            }
        };
        self.select(overflowed, limit, result)
    }

    /// The high half of `high:low` shifted left, or the low half shifted right, by `amount` modulo the width.
    fn funnel(&mut self, left: bool, high: Reg, low: Reg, amount: Reg) -> Reg {
        let ty = self.func.ty(high);
        let amount_bits = self.func.ty(amount).bits();
        let bits = ty.bits();
        let (near, toward, far, away) =
            if left { (high, G_SHL, low, G_LSHR) } else { (low, G_LSHR, high, G_SHL) };
        let known = self.func.constant_value(amount).filter(|&value| value >= 0 || amount_bits <= 64);
        let known = known.map(|value| (zero_extend(value, amount_bits) % u64::from(bits)) as u32);
        if bits == 1 || known == Some(0) {
            return near;
        }
        let rotate = if left { G_ROTL } else { G_ROTR };
        if high == low && self.is_legal(rotate, [ty, Type::S32]) {
            let amount = match known {
                Some(known) => self.constant(Type::S32, known.into()),
                None => self.resize(G_ZEXT, amount, Type::S32),
            };
            return self.binary(rotate, high, amount);
        }
        let (near, far) = if let Some(known) = known {
            (self.shift(toward, near, known), self.shift(away, far, bits - known))
        } else {
            let amount = self.resize(G_ZEXT, amount, Type::scalar(amount_bits.max(32)));
            let amount = match bits.is_power_of_two() {
                true => self.binary_imm(G_AND, amount, (bits - 1).into()),
                false => self.binary_imm(G_UREM, amount, bits.into()),
            };
            // Two shifts, because one by the whole width is poison.
            let far = self.shift(away, far, 1);
            let rest = self.subtract_from((bits - 1).into(), amount);
            (self.binary(toward, near, amount), self.binary(away, far, rest))
        };
        self.binary(G_OR, near, far)
    }

    fn repeated_byte(&mut self, ty: Type, byte: u8) -> Reg {
        self.wide_constant(ty, |_| u64::from_ne_bytes([byte; 8]))
    }

    /// The fields of `value` under `mask` in each byte, and those `distance` bits above them, moved down.
    fn split_fields(&mut self, value: Reg, distance: u32, mask: u8) -> (Reg, Reg) {
        let mask = self.repeated_byte(self.func.ty(value), mask);
        let shifted = self.shift(G_LSHR, value, distance);
        (self.binary(G_AND, value, mask), self.binary(G_AND, shifted, mask))
    }

    /// Sums neighbouring fields of 1, 2 and 4 bits, and then all the bytes of the word by one multiplication.
    fn count_ones(&mut self, a: Reg) -> Reg {
        let per_byte = [(1, 0x55), (2, 0x33), (4, 0x0f)].into_iter().fold(a, |value, (distance, mask)| {
            let (low, high) = self.split_fields(value, distance, mask);
            self.binary(G_ADD, low, high)
        });
        let ty = self.func.ty(a);
        let ones = self.repeated_byte(ty, 1);
        let sums = self.binary(G_MUL, per_byte, ones);
        self.shift(G_LSHR, sums, ty.bits() - 8)
    }

    /// Unsigned quotient and remainder, one bit in each turn of a loop.
    pub fn long_division(&mut self, dividend: Reg, divisor: Reg) -> [Reg; 2] {
        let ty = self.func.ty(dividend);
        let initial = [dividend, self.constant(ty, 0), self.constant(Type::S32, ty.bits().into())];
        // The dividend's bits leave `quotient` at the top as the quotient's enter at the bottom.
        let [quotient, remainder, _] = self.repeat(initial, |this, [quotient, remainder, left]| {
            let one = this.constant(Type::S32, 1);
            let carried_out = this.icmp_imm(Slt, remainder, 0);
            let remainder = this.value(G_FSHL, ty, operands![remainder, quotient, one]);
            let large = this.icmp(Uge, remainder, divisor);
            let fits = this.binary(G_OR, carried_out, large);
            let reduced = this.binary(G_SUB, remainder, divisor);
            let shifted = this.shift(G_SHL, quotient, 1);
            let bit = this.resize(G_ZEXT, fits, ty);
            let left = this.binary(G_SUB, left, one);
            (
                [this.binary(G_OR, shifted, bit), this.select(fits, reduced, remainder), left],
                this.icmp_imm(Ne, left, 0),
            )
        });
        [quotient, remainder]
    }
}
