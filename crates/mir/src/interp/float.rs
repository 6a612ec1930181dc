//! Float operations: IEEE 754, rounding to nearest. The payload of a NaN that arithmetic makes is unspecified.

use super::exact::{Exact, fields};
use super::integer::{saturate, signed, wrap};
use super::value::Lane;
use crate::op::*;
use crate::{Error, FloatFormat, FloatPredicate, Opcode, Result, Type};
use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};

#[derive(Clone, Copy)]
struct Float {
    format: FloatFormat,
    bits: u128,
}

impl Float {
    fn new(width: u32, bits: &BigUint) -> Float {
        Float {
            format: FloatFormat::of(Type::scalar(width)),
            bits: bits.to_u128().expect("no float is wider"),
        }
    }

    fn native(ty: Type, bits: u64) -> Float {
        Float { format: FloatFormat::of(ty), bits: bits.into() }
    }

    fn magnitude(self) -> u128 {
        self.bits & !self.format.sign()
    }

    fn is_negative(self) -> bool {
        self.bits != self.magnitude()
    }

    fn is_nan(self) -> bool {
        self.magnitude() > self.format.infinity()
    }

    fn with_sign(self, negative: bool) -> u128 {
        self.magnitude() | if negative { self.format.sign() } else { 0 }
    }

    fn exact(self) -> Option<Exact> {
        Exact::of(self.format, self.bits)
    }

    /// A number that has the order of the floats, in which the zeros are equal.
    fn rank(self) -> Option<i128> {
        (!self.is_nan()).then(|| self.magnitude() as i128 * if self.is_negative() { -1 } else { 1 })
    }

    fn convert(self, format: FloatFormat) -> u128 {
        let special =
            Float { format, bits: if self.is_nan() { format.quiet_nan() } else { format.infinity() } };
        self.exact()
            .map_or(special.with_sign(self.is_negative()), |exact| exact.round(format, self.is_negative()))
    }

    /// A double that is alike in sign and in whether it is zero, finite or a number.
    fn likeness(self) -> f64 {
        let magnitude = match self.magnitude() {
            0 => 0.0,
            _ if self.is_nan() => f64::NAN,
            bits if bits == self.format.infinity() => f64::INFINITY,
            _ => 1.0,
        };
        if self.is_negative() { -magnitude } else { magnitude }
    }
}

/// The bits of the float of type `ty` that is nearest to `value`, if there are floats of that type.
pub fn nearest_float(ty: Type, value: f64) -> Option<u128> {
    match ty {
        Type::S64 => Some(value.to_bits().into()),
        Type::S32 => Some((value as f32).to_bits().into()),
        _ => Some(Float::native(Type::S64, value.to_bits()).convert(FloatFormat::find(ty)?)),
    }
}

pub(super) fn compare(predicate: FloatPredicate, bits: u32, a: &BigUint, b: &BigUint) -> bool {
    let outcome = match Float::new(bits, a).rank().zip(Float::new(bits, b).rank()).map(|(a, b)| a.cmp(&b)) {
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
    let value = Float::new(bits, value);
    let magnitude = match fields(value.format, value.bits) {
        _ if value.is_nan() => return (value.magnitude() >= value.format.quiet_nan()).into(),
        (0, fraction) => u32::from(fraction != 0),
        (exponent, _) => 2 + u32::from(exponent == value.format.top_exponent()),
    };
    if value.is_negative() { 5 - magnitude } else { 6 + magnitude }
}

/// One lane of an operation whose inputs have `bits` bits, and whose result has `to`.
pub(super) fn apply(opcode: Opcode, to: u32, bits: u32, args: &[&BigUint]) -> Result<Lane> {
    if matches!(opcode, G_SITOFP | G_UITOFP) {
        let whole = if opcode == G_SITOFP { signed(args[0], bits) } else { args[0].clone().into() };
        return Ok(Some(Exact::whole(whole).round(FloatFormat::of(Type::scalar(to)), false).into()));
    }
    let [a, b, c] = [0, 1, 2].map(|index| Float::new(bits, args[index.min(args.len() - 1)]));
    // For the IEEE 754-2019 operations, -0 is less than +0.
    let order = |value: Float| (value.rank(), !value.is_negative());
    let pick_second = |second: bool| if second { b.bits } else { a.bits };
    let result = match opcode {
        G_FNEG => a.with_sign(!a.is_negative()),
        G_FABS => a.with_sign(false),
        G_FCOPYSIGN => a.with_sign(b.is_negative()),
        G_FPEXT | G_FPTRUNC => a.convert(FloatFormat::of(Type::scalar(to))),
        G_FPTOSI | G_FPTOUI => {
            let whole = a.exact().map(|exact| exact.to_integer(opcode));
            let fits = |whole: &BigInt| saturate(whole.clone(), to, opcode == G_FPTOSI) == *whole;
            return Ok(whole.filter(fits).map(|whole| wrap(whole, to)));
        }
        G_FPTOSI_SAT | G_FPTOUI_SAT => {
            let beyond = || BigInt::from(a.rank().map_or(0, i128::signum)) << to;
            let whole = a.exact().map_or_else(beyond, |exact| exact.to_integer(opcode));
            return Ok(Some(wrap(saturate(whole, to, opcode == G_FPTOSI_SAT), to)));
        }
        G_FMINNUM | G_FMAXNUM if a.is_nan() || b.is_nan() => pick_second(a.is_nan()),
        G_FMINNUM => pick_second(b.rank() < a.rank()),
        G_FMAXNUM => pick_second(b.rank() > a.rank()),
        G_FMINIMUM | G_FMAXIMUM if a.is_nan() || b.is_nan() => a.format.quiet_nan(),
        G_FMINIMUM => pick_second(order(b) < order(a)),
        G_FMAXIMUM => pick_second(order(b) > order(a)),
        G_FFLOOR
        | G_FCEIL
        | G_FRINT
        | G_FNEARBYINT
        | G_INTRINSIC_TRUNC
        | G_INTRINSIC_ROUND
        | G_INTRINSIC_ROUNDEVEN => a
            .exact()
            .map_or(a.bits, |exact| Exact::whole(exact.to_integer(opcode)).round(a.format, a.is_negative())),
        G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FMA | G_FSQRT if !a.format.is_native() => {
            exactly(opcode, [a, b, c])
        }
        _ if bits <= 32 => {
            let single = |value: Float| f32::from_bits(value.convert(FloatFormat::of(Type::S32)) as u32);
            Float::native(Type::S32, on_host(opcode, [a, b, c].map(single)).to_bits().into())
                .convert(a.format)
        }
        _ if bits == 64 => {
            on_host(opcode, [a, b, c].map(|value| f64::from_bits(value.bits as u64))).to_bits().into()
        }
        _ => {
            return Err(Error::unsupported(format!(
                "the interpreter cannot compute this for an {}",
                a.format.name
            )));
        }
    };
    Ok(Some(result.into()))
}

/// The host settles infinities, NaNs and the sign of a zero, on numbers that are alike in those.
fn exactly(opcode: Opcode, values: [Float; 3]) -> u128 {
    let format = values[0].format;
    let outline = on_host(opcode, values.map(Float::likeness));
    let ([Some(a), Some(b), Some(c)], true) = (values.map(|value| value.exact()), outline.is_finite()) else {
        let is_unchanged = opcode == G_FREM && outline.is_finite();
        return if is_unchanged {
            values[0].bits
        } else {
            Float::native(Type::S64, outline.to_bits()).convert(format)
        };
    };
    let result = match opcode {
        G_FADD => a.plus(&b),
        G_FSUB => a.minus(&b),
        G_FMUL => a.times(&b),
        G_FDIV => a.over(&b),
        G_FREM => a.remainder(&b),
        G_FMA => a.times(&b).plus(&c),
        _ => a.square_root(),
    };
    result.round(format, outline.is_zero() && outline.is_sign_negative())
}

fn on_host<F: num_traits::Float>(opcode: Opcode, [a, b, c]: [F; 3]) -> F {
    match opcode {
        G_FADD => a + b,
        G_FSUB => a - b,
        G_FMUL => a * b,
        G_FDIV => a / b,
        G_FREM => a % b,
        G_FMA => a.mul_add(b, c),
        G_FSQRT => a.sqrt(),
        G_FPOW => a.powf(b),
        G_FEXP => a.exp(),
        G_FEXP2 => a.exp2(),
        G_FLOG => a.ln(),
        G_FLOG2 => a.log2(),
        G_FLOG10 => a.log10(),
        G_FSIN => a.sin(),
        G_FCOS => a.cos(),
        G_FTAN => a.tan(),
        _ => unreachable!("`apply` computes every other float opcode"),
    }
}
