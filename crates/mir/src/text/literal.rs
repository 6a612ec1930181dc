//! Numbers and strings, which LLVM's IR and MIR spell alike.

use crate::{FloatFormat, Type};
use num_bigint::BigInt;
use std::borrow::Cow;
use std::fmt::Write;

/// A decimal integer as `bits` bits in words, lowest first. It may be written signed or unsigned.
pub fn integer(text: &str, bits: u32) -> Option<Vec<u64>> {
    // A digit is worth more than three bits; a longer number need not be read to be refused.
    if text.len() > bits as usize / 3 + 3 {
        return None;
    }
    let value: BigInt = text.parse().ok()?;
    let modulus = BigInt::from(1) << bits;
    if value >= modulus || value < -(&modulus >> 1u8) {
        return None;
    }
    let mut words = (value & (modulus - 1u8)).to_u64_digits().1;
    words.resize(bits.div_ceil(64) as usize, 0);
    Some(words)
}

/// An integer as LLVM's IR may spell it: also as `u0x` or `s0x` and hex digits, and cut to `bits` bits if it is larger.
pub fn any_integer(text: &str, bits: u32) -> Option<BigInt> {
    if text.len() > Type::MAX_BITS as usize || text.contains(['_', '+']) {
        return None;
    }
    let hex = |digits: &str| BigInt::parse_bytes(digits.as_bytes(), 16);
    let value = match text.split_at_checked(3) {
        Some(("u0x", digits)) => hex(digits)?,
        // The highest bit that is set is the sign.
        Some(("s0x", digits)) => hex(digits).map(|value| signed(&value, value.bits().max(1) as u32))?,
        _ => text.parse().ok()?,
    };
    Some(signed(&value, bits))
}

/// The low `bits` bits of `value`, as a number that is not negative.
pub fn unsigned(value: &BigInt, bits: u32) -> BigInt {
    value & ((BigInt::from(1) << bits) - 1u8)
}

/// The low `bits` bits of `value`, of which the highest is the sign.
pub fn signed(value: &BigInt, bits: u32) -> BigInt {
    let half = BigInt::from(1) << (bits - 1);
    unsigned(&(value + &half), bits) - half
}

/// The words of a float of type `ty`, lowest first.
pub fn float(text: &str, ty: Type) -> Option<Vec<u64>> {
    let format = FloatFormat::find(ty)?;
    let Some(digits) = format.letter.and_then(|letter| text.strip_prefix("0x")?.strip_prefix(letter)) else {
        let bits = match ty {
            Type::S64 => double(text),
            Type::S32 | Type::S16 => narrowed(double(text)?, format.exponent_bits, format.fraction_bits),
            _ => None,
        };
        return bits.map(|bits| vec![bits]);
    };
    let is_whole = digits.len() == ty.bits() as usize / 4 || ty == Type::S16 && digits.len() < 4;
    if !is_whole {
        return None;
    }
    let bits = in_text_order(u128::from_str_radix(digits, 16).ok()?, ty);
    Some(vec![bits as u64, (bits >> 64) as u64])
}

pub fn bfloat(text: &str) -> Option<u64> {
    match text.strip_prefix("0xR") {
        Some(digits) => u16::from_str_radix(digits, 16).ok().map(u64::from),
        None => narrowed(double(text)?, 8, 7),
    }
}

pub(super) fn float_text(bits: u128, FloatFormat { ty, letter, .. }: FloatFormat) -> String {
    let bits = bits & u128::MAX >> (128 - ty.bits());
    let digits = ty.bits() as usize / 4;
    match letter {
        Some(letter) => format!("0x{letter}{:0digits$X}", in_text_order(bits, ty)),
        None => format!("0x{:016X}", as_double(bits as u64, ty)),
    }
}

/// An `fp128` is written with its low word first.
fn in_text_order(bits: u128, ty: Type) -> u128 {
    if ty == Type::S128 { bits.rotate_left(64) } else { bits }
}

/// LLVM writes narrower floats as doubles too, in decimal or as their bits in hex.
fn double(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok().map(f64::to_bits),
    }
}

/// The bits of a double in a narrower format, if that holds it exactly. A NaN keeps its payload.
fn narrowed(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let exponent = (double >> 52 & 0x7ff) as i64;
    let fraction = double & ((1 << 52) - 1);
    let top = (1i64 << exponent_bits) - 1;
    let rebiased = exponent - 1023 + top / 2;
    let dropped = 52 - fraction_bits;
    let (exponent, fraction, dropped) = match exponent {
        0x7ff => (top, fraction, dropped),
        0 if fraction == 0 => (0, 0, 0),
        _ if rebiased >= top => return None,
        _ if rebiased > 0 => (rebiased, fraction, dropped),
        _ => (0, fraction | 1 << 52, dropped + (1 - rebiased) as u32),
    };
    let is_exact = fraction.trailing_zeros() >= dropped;
    is_exact.then(|| (double >> 63 << exponent_bits | exponent as u64) << fraction_bits | fraction >> dropped)
}

/// The bits of the double that stands for a float of type `ty` in text.
fn as_double(bits: u64, ty: Type) -> u64 {
    match f32::from_bits(bits as u32) {
        _ if ty == Type::S64 => bits,
        single if single.is_nan() => (bits >> 31 << 63) | 0x7ff << 52 | (bits & 0x7f_ffff) << 29,
        single => f64::from(single).to_bits(),
    }
}

/// The bytes of a string whose escapes are `\\` and `\XX`. As in LLVM, any other backslash is itself.
pub fn unescape(text: &str) -> Vec<u8> {
    let hex = |digit: u8| (digit as char).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return bytes,
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let Some((high, low)) = hex(*high).zip(hex(*low)) => {
                (high << 4 | low, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}

/// A string in double quotes. It can stand inside YAML's single quotes.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\'' | b'\\') {
            text.push(byte as char);
        } else {
            let _ = write!(text, "\\{byte:02X}");
        }
    }
    text + "\""
}

/// A symbol's name as it follows `@`.
pub(super) fn name(name: &str) -> String {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
    if plain && unnamed(name) == name { name.to_owned() } else { quoted(name.as_bytes()) }
}

/// The triple of the IR at the top of one of LLVM's own MIR files, if any.
pub(super) fn triple(ir: &str) -> Option<&str> {
    let mut lines = ir.lines().map(str::trim_start).take_while(|line| !line.starts_with("define "));
    lines.find_map(|line| line.strip_prefix("target triple")?.split('"').nth(1))
}

/// The symbol that `@name`, without quotes, stands for. A number is a global that has no name.
#[inline]
pub fn unnamed(name: &str) -> Cow<'_, str> {
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        format!("__unnamed_{name}").into()
    } else {
        name.into()
    }
}
