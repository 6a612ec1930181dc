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

/// The words of a float of type `ty`, lowest first.
pub fn float(text: &str, ty: Type) -> Option<Vec<u64>> {
    let format = FloatFormat::find(ty)?;
    let Some(letter) = format.letter else { return native_float(text, ty).map(|bits| vec![bits]) };
    let digits = text
        .strip_prefix("0x")?
        .strip_prefix(letter)
        .filter(|digits| digits.len() == ty.bits() as usize / 4)?;
    let bits = in_text_order(u128::from_str_radix(digits, 16).ok()?, ty);
    Some(vec![bits as u64, (bits >> 64) as u64])
}

pub(super) fn float_text(bits: u128, FloatFormat { ty, letter, .. }: FloatFormat) -> String {
    let (bits, digits) = (bits & u128::MAX >> (128 - ty.bits()), ty.bits() as usize / 4);
    match letter {
        Some(letter) => format!("0x{letter}{:0digits$X}", in_text_order(bits, ty)),
        None => format!("0x{:016X}", as_double(bits as u64, ty)),
    }
}

/// An `fp128` is written with its low word first.
fn in_text_order(bits: u128, ty: Type) -> u128 {
    if ty == Type::S128 { bits.rotate_left(64) } else { bits }
}

/// LLVM writes a float as a double too, in decimal or as its bits in hex.
fn native_float(text: &str, ty: Type) -> Option<u64> {
    let double = match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => text.parse::<f64>().ok()?.to_bits(),
    };
    if ty == Type::S64 {
        return Some(double);
    }
    let value = f64::from_bits(double);
    // A conversion may change a NaN's payload, so move its bits by hand.
    let nan = (double >> 63 << 31) | 0x7f80_0000 | (double >> 29 & 0x7f_ffff);
    let single = if value.is_nan() { nan } else { (value as f32).to_bits().into() };
    (as_double(single, ty) == double).then_some(single)
}

/// The bits of the double that stands for a float of type `ty` in text.
fn as_double(bits: u64, ty: Type) -> u64 {
    match f32::from_bits(bits as u32) {
        _ if ty == Type::S64 => bits,
        single if single.is_nan() => (bits >> 31 << 63) | 0x7ff << 52 | (bits & 0x7f_ffff) << 29,
        single => f64::from(single).to_bits(),
    }
}

/// The bytes of a string whose escapes are `\\` and `\XX`.
pub fn unescape(text: &str) -> Option<Vec<u8>> {
    let hex = |digit: u8| (digit as char).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return Some(bytes),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] => (hex(*high)? << 4 | hex(*low)?, rest),
            [b'\\', ..] => return None,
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

/// The triple that LLVM IR names, if any.
pub fn triple(ir: &str) -> Option<&str> {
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
