//! Arithmetic on integers.

use super::{FunctionBuilder, Value};
use crate::{IntPredicate, Type};
use mirlin_mir::op::*;
use mirlin_mir::{InstFlags, Opcode};

impl FunctionBuilder {
    operations! {
        binary(a: Value, b: Value) -> Value;
        /// `a + b`, wrapping.
        add G_ADD;
        /// `a - b`, wrapping.
        sub G_SUB;
        /// `a * b`, wrapping.
        mul G_MUL;
        /// The upper half of the signed product of twice the width.
        smul_high G_SMULH;
        /// The upper half of the unsigned product of twice the width.
        umul_high G_UMULH;
        /// Signed `a / b`, toward zero. To divide by zero, or the least number by -1, is undefined behaviour.
        sdiv G_SDIV;
        /// Unsigned `a / b`. To divide by zero is undefined behaviour.
        udiv G_UDIV;
        /// The signed remainder, which has the sign of `a`. To divide by zero, or the least number by -1, is undefined
        /// behaviour.
        srem G_SREM;
        /// The unsigned remainder. To divide by zero is undefined behaviour.
        urem G_UREM;
        /// `a & b`.
        and G_AND;
        /// `a | b`.
        or G_OR;
        /// `a ^ b`.
        xor G_XOR;
        /// `a << b`. The amount is unsigned, and of any width. A shift by the width of `a` or more gives poison.
        shl G_SHL;
        /// `a >> b`, filling with zeros. A shift by the width or more gives poison.
        lshr G_LSHR;
        /// `a >> b`, filling with the sign. A shift by the width or more gives poison.
        ashr G_ASHR;
        /// `a` rotated left by `b`, which is taken modulo the width.
        rotl G_ROTL;
        /// `a` rotated right by `b`, which is taken modulo the width.
        rotr G_ROTR;
        /// The lesser of two signed numbers.
        smin G_SMIN;
        /// The greater of two signed numbers.
        smax G_SMAX;
        /// The lesser of two unsigned numbers.
        umin G_UMIN;
        /// The greater of two unsigned numbers.
        umax G_UMAX;
        /// Signed `a + b`, or the nearest number that the type holds.
        sadd_sat G_SADDSAT;
        /// Unsigned `a + b`, or all ones if that is too large.
        uadd_sat G_UADDSAT;
        /// Signed `a - b`, or the nearest number that the type holds.
        ssub_sat G_SSUBSAT;
        /// Unsigned `a - b`, or zero if `b` is greater.
        usub_sat G_USUBSAT;
        /// Signed `a << b`, or the nearest number that the type holds. A shift by the width or more gives poison.
        sshl_sat G_SSHLSAT;
        /// Unsigned `a << b`, or all ones if a bit is lost. A shift by the width or more gives poison.
        ushl_sat G_USHLSAT;
    }

    operations! {
        without_signed_wrap(a: Value, b: Value) -> Value;
        /// `a + b`, with the flag `nsw`: a signed overflow gives poison, which lets `-O3` widen an index.
        #[doc(alias = "nsw")]
        add_nsw G_ADD;
        /// `a - b`, with the flag `nsw`: a signed overflow gives poison.
        sub_nsw G_SUB;
        /// `a * b`, with the flag `nsw`: a signed overflow gives poison.
        mul_nsw G_MUL;
        /// `a << b`, with the flag `nsw`: a signed overflow gives poison.
        shl_nsw G_SHL;
    }

    operations! {
        without_unsigned_wrap(a: Value, b: Value) -> Value;
        /// `a + b`, with the flag `nuw`: an unsigned overflow gives poison.
        #[doc(alias = "nuw")]
        add_nuw G_ADD;
        /// `a - b`, with the flag `nuw`: an unsigned overflow gives poison.
        sub_nuw G_SUB;
        /// `a * b`, with the flag `nuw`: an unsigned overflow gives poison.
        mul_nuw G_MUL;
        /// `a << b`, with the flag `nuw`: an unsigned overflow gives poison.
        shl_nuw G_SHL;
    }

    operations! {
        with_immediate(a: Value, b: i64) -> Value;
        /// `a + b`, wrapping. The number is truncated or sign-extended to each lane of `a`, as in every `_imm` method.
        add_imm G_ADD;
        /// `a - b`, wrapping, where `b` is a number.
        sub_imm G_SUB;
        /// `a * b`, wrapping, where `b` is a number.
        mul_imm G_MUL;
        /// [`Self::sdiv`] by a number.
        sdiv_imm G_SDIV;
        /// [`Self::udiv`] by a number.
        udiv_imm G_UDIV;
        /// [`Self::srem`] by a number.
        srem_imm G_SREM;
        /// [`Self::urem`] by a number.
        urem_imm G_UREM;
        /// `a & b`, where `b` is a number.
        and_imm G_AND;
        /// `a | b`, where `b` is a number.
        or_imm G_OR;
        /// `a ^ b`, where `b` is a number.
        xor_imm G_XOR;
        /// [`Self::shl`] by a number.
        shl_imm G_SHL;
        /// [`Self::lshr`] by a number.
        lshr_imm G_LSHR;
        /// [`Self::ashr`] by a number.
        ashr_imm G_ASHR;
        /// [`Self::rotl`] by a number.
        rotl_imm G_ROTL;
        /// [`Self::rotr`] by a number.
        rotr_imm G_ROTR;
    }

    operations! {
        with_overflow(a: Value, b: Value) -> (Value, Value);
        /// `a + b`, wrapping, and one bit that is set if the signed sum does not fit.
        sadd_overflow G_SADDO;
        /// `a + b`, wrapping, and one bit that is the carry.
        uadd_overflow G_UADDO;
        /// `a - b`, wrapping, and one bit that is set if the signed difference does not fit.
        ssub_overflow G_SSUBO;
        /// `a - b`, wrapping, and one bit that is the borrow.
        usub_overflow G_USUBO;
        /// `a * b`, wrapping, and one bit that is set if the signed product does not fit.
        smul_overflow G_SMULO;
        /// `a * b`, wrapping, and one bit that is set if the unsigned product does not fit.
        umul_overflow G_UMULO;
    }

    operations! {
        ternary(high: Value, low: Value, amount: Value) -> Value;
        /// The upper half of the two joined and shifted left. The amount is taken modulo the width of one, so zero gives
        /// `high`.
        funnel_shl G_FSHL;
        /// The lower half of the two joined and shifted right. The amount is taken modulo the width of one, so zero gives
        /// `low`.
        funnel_shr G_FSHR;
    }

    operations! {
        unary(a: Value) -> Value;
        /// The magnitude of a signed number. The least number stays as it is.
        abs G_ABS;
        /// `a` with its bytes in reverse order. Its width must be whole bytes.
        swap_bytes G_BSWAP;
        /// `a` with its bits in reverse order.
        reverse_bits G_BITREVERSE;
        /// The number of bits that are set.
        count_ones G_CTPOP;
        /// The number of zeros above the highest bit that is set. Zero gives the width.
        leading_zeros G_CTLZ;
        /// The number of zeros below the lowest bit that is set. Zero gives the width.
        trailing_zeros G_CTTZ;
        /// The number of zeros above the highest bit that is set. Zero gives poison.
        leading_zeros_of_nonzero G_CTLZ_ZERO_UNDEF;
        /// The number of zeros below the lowest bit that is set. Zero gives poison.
        trailing_zeros_of_nonzero G_CTTZ_ZERO_UNDEF;
    }

    operations! {
        three_way(to: Type, a: Value, b: Value) -> Value;
        /// -1, 0 or 1, as signed `a` is less than, equal to or greater than `b`. The result has at least two bits.
        scmp G_SCMP;
        /// -1, 0 or 1, as unsigned `a` is less than, equal to or greater than `b`. The result has at least two bits.
        ucmp G_UCMP;
    }

    pub(super) fn flagged(&mut self, opcode: Opcode, flags: InstFlags, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let inputs = [self.input(a), self.input(b)];
        let (inst, reg) = self.func.insert_value(self.at, opcode, ty, &inputs);
        self.func.set_flags(inst, flags);
        Value { reg, owner: self.owner }
    }

    fn without_signed_wrap(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.flagged(opcode, InstFlags::NO_SIGNED_WRAP, a, b)
    }

    fn without_unsigned_wrap(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.flagged(opcode, InstFlags::NO_UNSIGNED_WRAP, a, b)
    }

    fn constant_like(&mut self, a: Value, number: i64) -> Value {
        let ty = self.type_of(a);
        self.int(ty, number.into())
    }

    fn with_immediate(&mut self, opcode: Opcode, a: Value, b: i64) -> Value {
        let b = self.constant_like(a, b);
        self.binary(opcode, a, b)
    }

    fn with_overflow(&mut self, opcode: Opcode, a: Value, b: Value) -> (Value, Value) {
        let ty = self.type_of(a);
        let inputs = [self.input(a), self.input(b)];
        let results = self.results(opcode, [ty, ty.with_element(Type::S1)].into_iter(), &inputs).1;
        (results[0], results[1])
    }

    fn three_way(&mut self, opcode: Opcode, to: Type, a: Value, b: Value) -> Value {
        let inputs = [self.input(a), self.input(b)];
        self.value(opcode, to, &inputs)
    }

    /// `0 - a`, wrapping.
    pub fn neg(&mut self, a: Value) -> Value {
        let zero = self.constant_like(a, 0);
        self.sub(zero, a)
    }

    /// `a` with every bit flipped. Of a condition, that is its opposite.
    pub fn not(&mut self, a: Value) -> Value {
        self.xor_imm(a, -1)
    }

    /// Compares integers or pointers. The result has one bit for each lane.
    #[doc(alias = "G_ICMP")]
    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.type_of(a).with_element(Type::S1);
        let inputs = [predicate.into(), self.input(a), self.input(b)];
        self.value(G_ICMP, ty, &inputs)
    }

    /// Compares an integer or a pointer with a number.
    pub fn icmp_imm(&mut self, predicate: IntPredicate, a: Value, b: i64) -> Value {
        let b = self.constant_like(a, b);
        self.icmp(predicate, a, b)
    }
}
