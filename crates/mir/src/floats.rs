//! The formats of floats. A scalar's width says which it has.

use crate::Type;

/// A binary float: from the top, a sign, an exponent and a fraction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatFormat {
    pub ty: Type,
    /// The type's name in LLVM's IR, and the letter before the hex digits of a constant, if it has one.
    pub name: &'static str,
    pub letter: Option<char>,
    /// What follows the name of a function of C's maths library.
    pub suffix: &'static str,
    pub exponent_bits: u32,
    /// x87's format has one bit more above these, which is set unless the exponent is zero.
    pub fraction_bits: u32,
}

const fn format(
    bits: u32,
    name: &'static str,
    letter: Option<char>,
    suffix: &'static str,
    exponent_bits: u32,
    fraction_bits: u32,
) -> FloatFormat {
    FloatFormat { ty: Type::scalar(bits), name, letter, suffix, exponent_bits, fraction_bits }
}

impl FloatFormat {
    pub const X87: FloatFormat = format(80, "x86_fp80", Some('K'), "l", 15, 63);

    pub const ALL: [FloatFormat; 5] = [
        format(32, "float", None, "f", 8, 23),
        format(64, "double", None, "", 11, 52),
        format(16, "half", Some('H'), "f16", 5, 10),
        FloatFormat::X87,
        format(128, "fp128", Some('L'), "f128", 15, 112),
    ];

    #[inline]
    pub fn find(ty: Type) -> Option<FloatFormat> {
        FloatFormat::ALL.into_iter().find(|format| format.ty == ty)
    }

    pub fn named(name: &str) -> Option<FloatFormat> {
        FloatFormat::ALL.into_iter().find(|format| format.name == name)
    }

    /// The format of a float operand.
    pub fn of(ty: Type) -> FloatFormat {
        FloatFormat::find(ty).expect("the verifier checks that a float has a format")
    }

    /// Whether every target has registers and instructions for it.
    pub fn is_native(self) -> bool {
        matches!(self.ty, Type::S32 | Type::S64)
    }

    pub fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent field of an infinity or a NaN.
    pub fn top_exponent(self) -> i64 {
        2 * self.bias() + 1
    }

    /// The lowest bit of the exponent field.
    pub fn exponent_at(self) -> u32 {
        self.ty.bits() - 1 - self.exponent_bits
    }

    pub fn sign(self) -> u128 {
        1 << (self.ty.bits() - 1)
    }

    /// The bits of a positive float, from its two fields.
    pub fn join(self, exponent: i64, fraction: u128) -> u128 {
        let is_explicit = self.exponent_at() > self.fraction_bits && exponent != 0;
        (exponent as u128) << self.exponent_at() | u128::from(is_explicit) << self.fraction_bits | fraction
    }

    /// The bits of two to the power of `exponent`, or of infinity if that is too large.
    pub fn power_of_two(self, exponent: u32) -> u128 {
        self.join(self.top_exponent().min(self.bias() + i64::from(exponent)), 0)
    }

    pub fn infinity(self) -> u128 {
        self.join(self.top_exponent(), 0)
    }

    pub fn quiet_nan(self) -> u128 {
        self.join(self.top_exponent(), 1 << (self.fraction_bits - 1))
    }
}

impl FloatFormat {
    /// The C library's form of a function for this format. Only glibc also calls a `long double` by its width.
    pub fn library_name(self, stem: &str, isa: &crate::Isa) -> String {
        format!(
            "{stem}{}",
            if self.ty == Type::S128 && self.ty == isa.long_double { "l" } else { self.suffix }
        )
    }
}
