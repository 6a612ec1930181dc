//! The types of generic values.

use std::fmt;

/// The type of a generic value: a scalar of any width, a pointer, or a vector of either.
///
/// As in LLVM's MIR, a scalar is only bits. The opcode says whether they are an integer or a float.
/// A constructor given a size past [`Type::MAX_BITS`] makes a type that the verifier rejects.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u32);

const LANES_SHIFT: u32 = 16;
const LANES_MASK: u32 = 0x7fff << LANES_SHIFT;
const POINTER: u32 = 1 << 31;

impl Type {
    /// The size of the largest scalar or vector, in bits.
    pub const MAX_BITS: u32 = 16384;

    /// No type: what a selected register has.
    #[doc(hidden)]
    pub const NONE: Type = Type(0);
    /// One bit: the result of a comparison.
    pub const S1: Type = Type::scalar(1);
    /// 8 bits.
    pub const S8: Type = Type::scalar(8);
    /// 16 bits.
    pub const S16: Type = Type::scalar(16);
    /// 32 bits.
    pub const S32: Type = Type::scalar(32);
    /// 64 bits.
    pub const S64: Type = Type::scalar(64);
    /// 128 bits.
    pub const S128: Type = Type::scalar(128);

    /// A scalar of `bits` bits.
    pub const fn scalar(bits: u32) -> Type {
        if bits > Type::MAX_BITS { Type::NONE } else { Type(bits) }
    }

    /// A vector of `lanes` scalars or pointers.
    pub const fn vector(lanes: u32, element: Type) -> Type {
        let bits = lanes.saturating_mul(element.bits());
        if bits == 0 || bits > Type::MAX_BITS || element.is_vector() {
            return Type::NONE;
        }
        Type(element.0 | lanes << LANES_SHIFT)
    }

    /// A scalar of twice the width. It may pass the limit, for a value that exists only inside the legalizer.
    #[doc(hidden)]
    pub const fn doubled(self) -> Type {
        Type(2 * self.bits())
    }

    pub(crate) const fn pointer(bits: u32) -> Type {
        Type(POINTER | bits)
    }

    /// The size of the whole value in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        if self.is_vector() {
            std::hint::cold_path();
            return (self.0 & 0xffff) * self.lanes();
        }
        self.0 & 0xffff
    }

    /// The number of bytes that a store of this type writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The number of lanes; 1 for a scalar or pointer.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 & LANES_MASK) >> LANES_SHIFT } else { 1 }
    }

    /// The type of one lane; a scalar or pointer is its own element.
    #[inline]
    pub const fn element(self) -> Type {
        Type(self.0 & !LANES_MASK)
    }

    /// This type with each lane replaced by `element`.
    pub const fn with_element(self, element: Type) -> Type {
        if self.is_vector() { Type::vector(self.lanes(), element) } else { element }
    }

    /// Whether this is neither a pointer nor a vector.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 != 0 && self.0 & (POINTER | LANES_MASK) == 0
    }

    /// Whether this is a single pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & (POINTER | LANES_MASK) == POINTER
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & LANES_MASK != 0
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "<{} x {}>", self.lanes(), self.element())
        } else if self.is_pointer() {
            f.write_str("p0")
        } else {
            write!(f, "s{}", self.bits())
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
