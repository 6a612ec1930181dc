//! The layout of C's structs, unions and arrays, and what calling conventions need to know of it.

use crate::operand::named;
use crate::{FloatFormat, Isa, Param, Role, System, Type};

named! {
    /// What some bytes of an aggregate hold. Where members overlap, the later of these wins.
    #[derive(PartialOrd, Ord)]
    Contents {
        Padding "padding",
        /// The second half of a vector or float of 128 bits.
        Upper "upper",
        /// Floats, or a vector of 64 bits, or the first half of one of 128.
        Float "float",
        /// Either half of an x87 float.
        X87 "x87",
        Integer "int",
        /// The aggregate has more than 16 bytes, or a member that is not aligned.
        Memory "memory",
    }
}

/// All that a calling convention asks about an aggregate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Aggregate {
    pub size: u32,
    pub align: u32,
    /// For the first eight bytes, and the next.
    pub eightbytes: [Contents; 2],
    /// If it is one to four floats, or vectors, of one size and with no padding: their type. Otherwise none.
    pub member: Type,
    /// It is C's `_Complex` of that member, which some conventions return otherwise than a struct of two.
    pub is_complex: bool,
}

/// A type as C lays it out in memory. `Target::aggregate` makes a parameter or result of one.
///
/// A size past 1 GiB, or an alignment that is not a power of two, is an error in the function that uses it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Shape {
    size: u64,
    align: u64,
    offsets: Vec<u64>,
    bytes: [Contents; 16],
    /// Bit `n` is set if every scalar is aligned when the whole is `n` bytes past a multiple of 16.
    aligned_at: u16,
    /// The same for every struct in it, which clang asks too.
    structs_aligned_at: u16,
    /// As [`Aggregate::member`], for any number of them. `None` if there is no scalar at all.
    member: Option<Type>,
    is_complex: bool,
    /// What `align` would be if no vector were aligned to more than 16 bytes, and whether that would move a field or
    /// change the size.
    capped_align: u64,
    cap_matters: bool,
    /// It has a field with `_Alignas`; and one such is inside something packed.
    has_alignas: bool,
    packs_alignas: bool,
    /// An integer lies over only the first half of an x87 float. Only on macOS may it still travel in registers.
    splits_x87: bool,
}

impl Shape {
    const EMPTY: Shape = Shape {
        size: 0,
        align: 1,
        offsets: Vec::new(),
        bytes: [Contents::Padding; 16],
        aligned_at: !0,
        structs_aligned_at: !0,
        member: None,
        is_complex: false,
        capped_align: 1,
        cap_matters: false,
        has_alignas: false,
        packs_alignas: false,
        splits_x87: false,
    };

    /// An integer or a pointer, or a vector of them. Its size is rounded up to a power of two. A vector is aligned to
    /// that, and a scalar to that or to 16 bytes, whichever is less.
    ///
    /// AArch64 and macOS align no vector to more than 16 bytes, so for a longer one use `Target::shape`. It is an error to pass
    /// an aggregate there whose layout depends on the difference.
    pub fn int(ty: Type) -> Shape {
        Shape::scalar(ty, false)
    }

    /// A float of 16, 32, 64, 80 or 128 bits, or a vector of floats; the verifier refuses another scalar.
    /// `Target::long_double` says which is `long double`. On MIPS, clang aligns a 128-bit vector as this does, but gcc
    /// to 8 bytes.
    pub fn float(ty: Type) -> Shape {
        Shape::scalar(ty, true)
    }

    /// C's `_Complex` of a float: the real part, and then the imaginary one.
    pub fn complex(part: Type) -> Shape {
        let pair = Shape::structure([Shape::float(part), Shape::float(part)]);
        Shape { size: if part.is_vector() { u64::MAX } else { pair.size }, is_complex: true, ..pair }
    }

    /// A scalar or vector as the C compiler for `isa` lays it out.
    #[doc(hidden)]
    pub fn of_value(value: Param, isa: &Isa) -> Shape {
        let shape = Shape::scalar(value.ty, value.float);
        Shape { align: shape.align.min(isa.max_vector_align), ..shape }
    }

    fn scalar(ty: Type, float: bool) -> Shape {
        let size = u64::from(ty.bytes().next_power_of_two());
        let member = match (ty.is_vector(), size) {
            (true, 8 | 16) => Type::vector(2, Type::scalar(4 * size as u32)),
            (false, _) if float && FloatFormat::find(ty).is_some() => ty,
            _ => Type::NONE,
        };
        let contents = |byte: usize| match byte as u64 {
            byte if byte >= size => Contents::Padding,
            _ if member == Type::NONE => Contents::Integer,
            _ if member == FloatFormat::X87.ty => Contents::X87,
            ..8 => Contents::Float,
            _ => Contents::Upper,
        };
        let align = size.min(16);
        Shape {
            size: if ty == Type::NONE || float && !ty.is_vector() && member == Type::NONE {
                u64::MAX
            } else {
                size
            },
            align: if ty.is_vector() { size } else { align },
            bytes: std::array::from_fn(contents),
            aligned_at: multiples_of(align),
            member: Some(member),
            capped_align: align,
            ..Shape::EMPTY
        }
    }

    /// A struct: each field follows the last, at a multiple of its alignment.
    pub fn structure(fields: impl IntoIterator<Item = Shape>) -> Shape {
        Shape::of(fields, false)
    }

    /// A struct with no padding, aligned to one byte.
    ///
    /// MSVC does not pack a struct that has an [`aligned`](Shape::aligned) field, so it is an error to pass one that holds such there.
    pub fn packed(fields: impl IntoIterator<Item = Shape>) -> Shape {
        let whole =
            Shape::structure(fields.into_iter().map(|field| Shape { align: 1, capped_align: 1, ..field }));
        Shape { packs_alignas: whole.has_alignas, ..whole }
    }

    /// A union: every member is at the start.
    pub fn union(members: impl IntoIterator<Item = Shape>) -> Shape {
        Shape::of(members, true)
    }

    /// An array. By value, it travels as a struct that holds it does.
    pub fn array(element: Shape, count: u64) -> Shape {
        let element = Shape::structure([element]);
        let first = Shape::structure(std::iter::repeat_n(element.clone(), count.min(16) as usize));
        if count == 0 {
            return Shape { align: element.align, capped_align: element.capped_align, ..Shape::EMPTY };
        }
        // As in GCC, only the first element can make an array unaligned.
        Shape { size: element.size.saturating_mul(count), offsets: Vec::new(), bytes: first.bytes, ..element }
    }

    /// This type as a field with `_Alignas(align)`.
    pub fn aligned(self, align: u64) -> Shape {
        match align.is_power_of_two() {
            true => Shape {
                align: self.align.max(align),
                capped_align: self.capped_align.max(align),
                has_alignas: true,
                ..self
            },
            false => Shape { size: u64::MAX, ..self },
        }
    }

    fn of(members: impl IntoIterator<Item = Shape>, overlap: bool) -> Shape {
        let round = |size: u64, align: u64| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let mut whole = Shape::EMPTY;
        let mut has_gap = false;
        for member in members {
            let offset = if overlap { 0 } else { round(whole.size, member.align) };
            has_gap |= offset > whole.size;
            whole.cap_matters |= member.cap_matters || offset > round(whole.size, member.capped_align);
            whole.capped_align = whole.capped_align.max(member.capped_align);
            whole.has_alignas |= member.has_alignas;
            whole.packs_alignas |= member.packs_alignas;
            whole.splits_x87 |= member.splits_x87;
            whole.offsets.push(offset);
            whole.size = whole.size.max(offset.saturating_add(member.size));
            whole.align = whole.align.max(member.align);
            overlay(&mut whole.bytes, offset.min(16) as usize, member.bytes);
            whole.aligned_at &= member.aligned_at.rotate_right((offset % 16) as u32);
            whole.structs_aligned_at &= member.structs_aligned_at.rotate_right((offset % 16) as u32);
            whole.member = match (whole.member, member.member) {
                (Some(first), Some(next)) if first != next => Some(Type::NONE),
                (first, next) => first.or(next),
            };
        }
        // An x87 float travels whole, or not at all.
        if eightbytes(&whole.bytes) == [Contents::Integer, Contents::X87] {
            whole.splits_x87 = true;
        } else if whole.bytes.contains(&Contents::X87) && whole.bytes != [Contents::X87; 16] {
            whole.bytes = [Contents::Memory; 16];
        }
        let size = round(whole.size, whole.align);
        Shape {
            size,
            member: if has_gap || size > whole.size { Some(Type::NONE) } else { whole.member },
            structs_aligned_at: whole.structs_aligned_at & multiples_of(whole.align),
            cap_matters: whole.cap_matters || size > round(whole.size, whole.capped_align),
            ..whole
        }
    }

    /// C's `sizeof`.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// C's `_Alignof`.
    pub fn align(&self) -> u64 {
        self.align
    }

    /// The offset of each field of a struct or union.
    pub fn offsets(&self) -> &[u64] {
        &self.offsets
    }

    /// The parameter that passes this by value.
    #[doc(hidden)]
    pub fn param(&self, isa: &Isa) -> Param {
        let mut whole = Shape::structure([self.clone()]);
        if whole.cap_matters && isa.max_vector_align == 16
            || whole.packs_alignas && isa.system == System::WindowsMsvc
        {
            whole.size = u64::MAX;
        }
        let eightbytes = match eightbytes(&whole.bytes) {
            _ if whole.size > 16 || whole.aligned_at & 1 == 0 => [Contents::Memory; 2],
            _ if whole.structs_aligned_at & 1 == 0 && isa.system == System::MacOs => [Contents::Memory; 2],
            _ if whole.splits_x87 && isa.system != System::MacOs => [Contents::Memory; 2],
            [Contents::Memory, _] | [_, Contents::Memory] => [Contents::Memory; 2],
            [Contents::Integer, Contents::Upper | Contents::X87] => [Contents::Integer, Contents::Float],
            halves => halves,
        };
        let is_few =
            |member: &Type| (1..=4 * u64::from(member.bytes().next_power_of_two())).contains(&whole.size);
        let [size, align] = [whole.size, whole.align].map(|bytes| u32::try_from(bytes).unwrap_or(u32::MAX));
        let member = whole.member.filter(is_few).unwrap_or(Type::NONE);
        let is_complex = self.is_complex && member != Type::NONE;
        Param::int(isa.pointer()).with_role(Role::Aggregate(Aggregate {
            size,
            align,
            eightbytes,
            member,
            is_complex,
        }))
    }
}

/// A bit for each such offset below 16.
fn multiples_of(align: u64) -> u16 {
    (0..16).step_by(align.min(16) as usize).map(|offset| 1 << offset).sum()
}

fn eightbytes(bytes: &[Contents; 16]) -> [Contents; 2] {
    [&bytes[..8], &bytes[8..]].map(|half| half.iter().copied().fold(Contents::Padding, Contents::max))
}

/// Puts the bytes of a member at `offset` among those of the whole.
fn overlay(whole: &mut [Contents; 16], offset: usize, member: [Contents; 16]) {
    let before = eightbytes(whole);
    for (byte, contents) in whole[offset..].iter_mut().zip(member) {
        *byte = contents.max(*byte);
    }
    // System V merges whole eightbytes, which gives something else only where one is an x87 float's.
    for (half, pair) in whole.chunks_mut(8).zip(before.into_iter().zip(eightbytes(&member))) {
        match (pair.0.min(pair.1), pair.0.max(pair.1)) {
            _ if offset != 0 => {}
            (Contents::Upper | Contents::Float, Contents::X87) => half.fill(Contents::Memory),
            (Contents::X87, Contents::Integer) => half.fill(Contents::Integer),
            _ => {}
        }
    }
}

impl Aggregate {
    /// Whether the parts of this description can belong to one aggregate.
    pub(crate) fn is_consistent(self) -> bool {
        use Contents::*;
        let member_size = self.member.bytes().next_power_of_two();
        let holds = |half: Contents, start: u32| match half {
            Padding => true,
            Integer => self.size > start,
            Float => self.size >= start + 2,
            X87 => self.eightbytes == [X87; 2] && self.size == 16,
            Upper => self.eightbytes[0] == Float && start == 8 && self.size == 16,
            Memory => false,
        };
        let is_member = |bytes: u32| {
            (FloatFormat::find(self.member).is_some() || self.member.is_vector() && matches!(bytes, 8 | 16))
                && !self.member.element().is_pointer()
                && (1..=4).any(|count| self.size == count * bytes)
        };
        (self.eightbytes == [Memory; 2]
            || self.size <= 16 && holds(self.eightbytes[0], 0) && holds(self.eightbytes[1], 8))
            && (self.member == Type::NONE || is_member(member_size))
            && (!self.is_complex || self.member.is_scalar() && self.size == 2 * member_size)
    }
}
