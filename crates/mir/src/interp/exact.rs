//! Floats of any format as exact numbers, and the rounding back to nearest, ties to even.

use crate::op::*;
use crate::{FloatFormat, Opcode};
use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive, Zero};

/// `digits` times two to the power of `exponent`.
#[derive(Clone)]
pub(super) struct Exact {
    pub digits: BigInt,
    pub exponent: i64,
}

/// More bits than any format keeps. Below them, it matters only whether anything is left.
const GUARD: u32 = 320;

/// The exponent field and the fraction.
pub(super) fn fields(format: FloatFormat, bits: u128) -> (i64, u128) {
    ((bits >> format.exponent_at()) as i64 & format.top_exponent(), bits & ((1 << format.fraction_bits) - 1))
}

/// `value` less its low `count` bits, and how those compare with a half.
fn cut(value: &BigUint, count: i64) -> (BigUint, Option<std::cmp::Ordering>) {
    let Ok(count @ 1..) = u64::try_from(count) else { return (value << count.unsigned_abs(), None) };
    let rest = value - (value >> count << count);
    (value >> count, (!rest.is_zero()).then(|| rest.cmp(&(BigUint::from(1u8) << (count - 1)))))
}

fn cut_to_even(value: &BigUint, count: i64) -> BigUint {
    let (kept, rest) = cut(value, count);
    let is_up = rest.is_some_and(|rest| rest.is_gt() || rest.is_eq() && kept.bit(0));
    kept + u8::from(is_up)
}

impl Exact {
    pub fn whole(digits: BigInt) -> Exact {
        Exact { digits, exponent: 0 }
    }

    /// `None` for an infinity or a NaN.
    pub fn of(format: FloatFormat, bits: u128) -> Option<Exact> {
        let (exponent, fraction) = fields(format, bits);
        let digits = BigInt::from(fraction | u128::from(exponent != 0) << format.fraction_bits);
        (exponent != format.top_exponent()).then(|| Exact {
            digits: if bits & format.sign() == 0 { digits } else { -digits },
            exponent: exponent.max(1) - format.bias() - i64::from(format.fraction_bits),
        })
    }

    /// The nearest float. If the number is exactly zero, that is negative as `is_negative_zero` says.
    pub fn round(&self, format: FloatFormat, is_negative_zero: bool) -> u128 {
        if self.digits.is_zero() {
            return if is_negative_zero { format.sign() } else { 0 };
        }
        let magnitude = self.digits.magnitude();
        let fraction_bits = i64::from(format.fraction_bits);
        let field = (self.exponent + magnitude.bits() as i64 - 1 + format.bias()).max(1);
        let kept = cut_to_even(magnitude, field - format.bias() - fraction_bits - self.exponent);
        let kept = kept.to_u128().expect("it has at most two bits more than the fraction");
        // The leading bit, and a carry past it, count in the exponent.
        let field = field - 1 + (kept >> fraction_bits) as i64;
        let fraction = kept & ((1 << fraction_bits) - 1);
        let bits =
            if field < format.top_exponent() { format.join(field, fraction) } else { format.infinity() };
        bits | if self.digits.is_negative() { format.sign() } else { 0 }
    }

    /// Rounded to an integer as `opcode` does; any other than those named here rounds toward zero.
    pub fn to_integer(&self, opcode: Opcode) -> BigInt {
        let (kept, rest) = cut(self.digits.magnitude(), -self.exponent);
        let magnitude = match opcode {
            G_FFLOOR | G_FCEIL => {
                kept + u8::from(rest.is_some() && self.digits.is_negative() == (opcode == G_FFLOOR))
            }
            G_INTRINSIC_ROUND => kept + u8::from(rest.is_some_and(|rest| rest.is_ge())),
            G_FRINT | G_FNEARBYINT | G_INTRINSIC_ROUNDEVEN => {
                cut_to_even(self.digits.magnitude(), -self.exponent)
            }
            _ => kept,
        };
        BigInt::from_biguint(self.digits.sign(), magnitude)
    }

    fn aligned(&self, other: &Exact, combine: fn(BigInt, BigInt) -> BigInt) -> Exact {
        let exponent = self.exponent.min(other.exponent);
        let [a, b] = [self, other].map(|term| &term.digits << (term.exponent - exponent));
        Exact { digits: combine(a, b), exponent }
    }

    pub fn plus(&self, other: &Exact) -> Exact {
        self.aligned(other, |a, b| a + b)
    }

    pub fn minus(&self, other: &Exact) -> Exact {
        self.aligned(other, |a, b| a - b)
    }

    pub fn remainder(&self, other: &Exact) -> Exact {
        self.aligned(other, |a, b| a % b)
    }

    pub fn times(&self, other: &Exact) -> Exact {
        Exact { digits: &self.digits * &other.digits, exponent: self.exponent + other.exponent }
    }

    /// A result that was cut short, with one more bit that says so.
    fn inexact(digits: BigInt, exponent: i64, is_cut: bool) -> Exact {
        Exact { digits: 2 * &digits + digits.signum() * u8::from(is_cut), exponent: exponent - 1 }
    }

    pub fn over(&self, other: &Exact) -> Exact {
        let scaled = &self.digits << GUARD;
        let exponent = self.exponent - other.exponent - i64::from(GUARD);
        Exact::inexact(&scaled / &other.digits, exponent, !(&scaled % &other.digits).is_zero())
    }

    pub fn square_root(&self) -> Exact {
        let shift = i64::from(GUARD) + (self.exponent & 1);
        let scaled = &self.digits << shift;
        let root = scaled.sqrt();
        let is_cut = &root * &root != scaled;
        Exact::inexact(root, (self.exponent - shift) / 2, is_cut)
    }
}
