//! Float operations: IEEE 754, rounding to nearest. The payload of a NaN that arithmetic makes is unspecified.

use super::integer::{saturate, signed, wrap};
use super::value::Lane;
use crate::op::*;
use crate::{FloatPredicate, Opcode};
use num_bigint::{BigInt, BigUint};
use num_traits::{Float, FromPrimitive, ToPrimitive};

fn raw(value: &BigUint) -> u64 {
    value.iter_u64_digits().next().unwrap_or(0)
}

/// A float of either width as a double, which is exact.
fn widen(value: &BigUint, bits: u32) -> f64 {
    if bits == 32 { f32::from_bits(raw(value) as u32).into() } else { f64::from_bits(raw(value)) }
}

fn round_to(value: impl ToPrimitive, bits: u32) -> Lane {
    Some(if bits == 32 { value.to_f32()?.to_bits().into() } else { value.to_f64()?.to_bits().into() })
}

pub(super) fn compare(predicate: FloatPredicate, bits: u32, a: &BigUint, b: &BigUint) -> bool {
    let outcome = match widen(a, bits).partial_cmp(&widen(b, bits)) {
        Some(std::cmp::Ordering::Equal) => FloatPredicate::Oeq,
        Some(std::cmp::Ordering::Greater) => FloatPredicate::Ogt,
        Some(std::cmp::Ordering::Less) => FloatPredicate::Olt,
        None => FloatPredicate::Uno,
    };
    predicate as u8 & outcome as u8 != 0
}

/// The number of the bit of `G_IS_FPCLASS`'s mask that stands for this value: signalling NaN, quiet NaN, then
/// the eight classes from negative to positive infinity.
pub(super) fn class(bits: u32, value: &BigUint) -> u32 {
    use std::num::FpCategory::*;
    let (category, quiet_bit) = match bits {
        32 => (f32::from_bits(raw(value) as u32).classify(), 22),
        _ => (f64::from_bits(raw(value)).classify(), 51),
    };
    let magnitude = match category {
        Nan => return value.bit(quiet_bit).into(),
        Zero => 0,
        Subnormal => 1,
        Normal => 2,
        Infinite => 3,
    };
    if value.bit(u64::from(bits) - 1) { 5 - magnitude } else { 6 + magnitude }
}

/// One lane of an operation whose inputs have `bits` bits, and whose result has `to`.
pub(super) fn apply(opcode: Opcode, to: u32, bits: u32, args: &[&BigUint]) -> Lane {
    let with_sign = |negative: bool| {
        let mut value = args[0].clone();
        value.set_bit(u64::from(bits) - 1, negative);
        Some(value)
    };
    let is_negative = |value: &BigUint| value.bit(u64::from(bits) - 1);
    match opcode {
        G_FNEG => with_sign(!is_negative(args[0])),
        G_FABS => with_sign(false),
        G_FCOPYSIGN => with_sign(is_negative(args[1])),
        G_SITOFP => round_to(signed(args[0], bits), to),
        G_UITOFP => round_to(args[0].clone(), to),
        G_FPEXT | G_FPTRUNC => round_to(widen(args[0], bits), to),
        G_FRINT | G_FNEARBYINT | G_INTRINSIC_ROUNDEVEN => {
            round_to(widen(args[0], bits).round_ties_even(), to)
        }
        G_FPTOSI | G_FPTOUI => {
            let exact = BigInt::from_f64(widen(args[0], bits))?;
            (saturate(exact.clone(), to, opcode == G_FPTOSI) == exact).then(|| wrap(exact, to))
        }
        G_FPTOSI_SAT | G_FPTOUI_SAT => {
            let exact = match widen(args[0], bits) {
                value if value.is_nan() => BigInt::ZERO,
                value if value.is_infinite() => BigInt::from_f64(value.signum())? << to,
                value => BigInt::from_f64(value)?,
            };
            Some(wrap(saturate(exact, to, opcode == G_FPTOSI_SAT), to))
        }
        _ if bits == 32 => {
            Some(arithmetic(opcode, args, |bits| f32::from_bits(bits as u32))?.to_bits().into())
        }
        _ => Some(arithmetic(opcode, args, f64::from_bits)?.to_bits().into()),
    }
}

fn arithmetic<F: Float>(opcode: Opcode, args: &[&BigUint], from_bits: fn(u64) -> F) -> Option<F> {
    let [a, b, c] = [0, 1, 2].map(|index| from_bits(raw(args[index.min(args.len() - 1)])));
    // For the IEEE 754-2019 operations, -0 is less than +0.
    let less = |a: F, b: F| a < b || a == b && a.is_sign_negative();
    let pick_second = |second: bool| if second { b } else { a };
    Some(match opcode {
        G_FADD => a + b,
        G_FSUB => a - b,
        G_FMUL => a * b,
        G_FDIV => a / b,
        G_FREM => a % b,
        G_FMA => a.mul_add(b, c),
        G_FMINNUM => pick_second(a.is_nan() || b < a),
        G_FMAXNUM => pick_second(a.is_nan() || b > a),
        G_FMINIMUM | G_FMAXIMUM if a.is_nan() || b.is_nan() => a + b,
        G_FMINIMUM => pick_second(less(b, a)),
        G_FMAXIMUM => pick_second(less(a, b)),
        G_FSQRT => a.sqrt(),
        G_FFLOOR => a.floor(),
        G_FCEIL => a.ceil(),
        G_INTRINSIC_TRUNC => a.trunc(),
        G_INTRINSIC_ROUND => a.round(),
        G_FPOW => a.powf(b),
        G_FEXP => a.exp(),
        G_FEXP2 => a.exp2(),
        G_FLOG => a.ln(),
        G_FLOG2 => a.log2(),
        G_FLOG10 => a.log10(),
        G_FSIN => a.sin(),
        G_FCOS => a.cos(),
        G_FTAN => a.tan(),
        _ => return None,
    })
}
