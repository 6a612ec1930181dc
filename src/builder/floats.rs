//! Arithmetic on floats, and conversions to and from them.

use super::{FunctionBuilder, Value};
use crate::{FloatPredicate, Type};
use mirlin_mir::op::*;
use mirlin_mir::{InstFlags, Opcode};

impl FunctionBuilder {
    operations! {
        binary(a: Value, b: Value) -> Value;
        /// `a + b`, on floats. As all their arithmetic does, it rounds to nearest, and the bits of a NaN that it makes are
        /// not specified.
        fadd G_FADD;
        /// `a - b`, on floats.
        fsub G_FSUB;
        /// `a * b`, on floats. It is never fused with an addition.
        fmul G_FMUL;
        /// `a / b`, on floats. A zero divisor gives an infinity or a NaN, and never a trap.
        fdiv G_FDIV;
        /// The remainder of `a / b` on floats, which has the sign of `a`. It calls the maths library's `fmod`.
        frem G_FREM;
        /// `a` to the power of `b`. It calls the maths library's `pow`.
        fpow G_FPOW;
        /// The lesser float. If one is a NaN, it is the other. Of two zeros it may be either.
        fmin_num G_FMINNUM;
        /// The greater float. If one is a NaN, it is the other. Of two zeros it may be either.
        fmax_num G_FMAXNUM;
        /// The lesser float, or a NaN if either is one. `-0.0` is less than `0.0`.
        fminimum G_FMINIMUM;
        /// The greater float, or a NaN if either is one. `0.0` is greater than `-0.0`.
        fmaximum G_FMAXIMUM;
        /// `a` with the sign of `b`. No other bit changes, even of a NaN.
        fcopysign G_FCOPYSIGN;
    }

    operations! {
        regrouped(a: Value, b: Value) -> Value;
        /// `a + b` on floats, with the flag `reassoc`: `-O3` may regroup a loop's sum, which changes its rounding.
        #[doc(alias = "reassoc")]
        fadd_reassoc G_FADD;
        /// `a - b` on floats, with the flag `reassoc`.
        fsub_reassoc G_FSUB;
        /// `a * b` on floats, with the flag `reassoc`.
        fmul_reassoc G_FMUL;
    }

    fn regrouped(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.flagged(opcode, InstFlags::REASSOCIATE, a, b)
    }

    operations! {
        ternary(a: Value, b: Value, c: Value) -> Value;
        /// `a * b + c`, rounded once. Where the target has no such instruction, it calls the maths library.
        fma G_FMA;
    }

    operations! {
        unary(a: Value) -> Value;
        /// A float with its sign flipped. Unlike `0.0 - a`, this makes `-0.0` of `0.0`.
        fneg G_FNEG;
        /// A float with its sign cleared. No other bit changes, even of a NaN.
        fabs G_FABS;
        /// The square root. A number below zero gives a NaN, and `-0.0` stays as it is.
        fsqrt G_FSQRT;
        /// The whole number at or below a float. As in every rounding, a zero result keeps the sign, and an infinity stays.
        ffloor G_FFLOOR;
        /// The whole number at or above a float.
        fceil G_FCEIL;
        /// A float without its fraction.
        ftrunc G_INTRINSIC_TRUNC;
        /// The nearest whole number. A half goes away from zero.
        fround G_INTRINSIC_ROUND;
        /// The nearest whole number. A half goes to the even one.
        fround_even G_INTRINSIC_ROUNDEVEN;
        /// A whole number by the current rounding mode, as C's `rint`.
        frint G_FRINT;
        /// A whole number by the current rounding mode, as C's `nearbyint`, which raises no inexact flag.
        fnearbyint G_FNEARBYINT;
        /// e to the power of `a`. It calls the maths library's `exp`, and is as accurate as that.
        fexp G_FEXP;
        /// Two to the power of `a`. It calls the maths library's `exp2`.
        fexp2 G_FEXP2;
        /// The natural logarithm. It calls the maths library's `log`, so zero gives minus infinity, and less a NaN.
        flog G_FLOG;
        /// The logarithm to base two. It calls the maths library's `log2`.
        flog2 G_FLOG2;
        /// The logarithm to base ten. It calls the maths library's `log10`.
        flog10 G_FLOG10;
        /// The sine of an angle in radians. It calls the maths library's `sin`.
        fsin G_FSIN;
        /// The cosine of an angle in radians. It calls the maths library's `cos`.
        fcos G_FCOS;
        /// The tangent of an angle in radians. It calls the maths library's `tan`.
        ftan G_FTAN;
    }

    operations! {
        convert(to: Type, a: Value) -> Value;
        /// A float rounded to a narrower one. One that is too large becomes an infinity.
        fptrunc G_FPTRUNC;
        /// A float as a wider one, exactly.
        fpext G_FPEXT;
        /// A float as a signed integer, toward zero. A NaN, or a number that does not fit, gives poison.
        fptosi G_FPTOSI;
        /// A float as an unsigned integer, toward zero. A NaN, or a number that does not fit, gives poison.
        fptoui G_FPTOUI;
        /// A float as a signed integer, toward zero, or the nearest that the type holds. A NaN gives zero.
        fptosi_sat G_FPTOSI_SAT;
        /// A float as an unsigned integer, toward zero, or the nearest that the type holds. A NaN gives zero.
        fptoui_sat G_FPTOUI_SAT;
        /// A signed integer as the nearest float.
        sitofp G_SITOFP;
        /// An unsigned integer as the nearest float.
        uitofp G_UITOFP;
    }

    /// Compares floats. The result has one bit for each lane. The two zeros are equal, and a NaN is unordered, even with itself.
    #[doc(alias = "G_FCMP")]
    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        let ty = self.type_of(a).with_element(Type::S1);
        let inputs = [predicate.into(), self.input(a), self.input(b)];
        self.value(G_FCMP, ty, &inputs)
    }

    /// Whether a float is in one of some classes. From the lowest, the bits of `classes` stand for a signalling NaN, a quiet
    /// NaN, the negative infinity, normal, subnormal and zero, and the positive zero, subnormal, normal and infinity.
    #[doc(alias = "G_IS_FPCLASS")]
    pub fn is_float_class(&mut self, a: Value, classes: u16) -> Value {
        let ty = self.type_of(a).with_element(Type::S1);
        let inputs = [self.input(a), i64::from(classes).into()];
        self.value(G_IS_FPCLASS, ty, &inputs)
    }
}
