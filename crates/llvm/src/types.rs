//! Types and their layout in memory.

use crate::lexer::{Lexer, Name};
use mirlin_mir::{Error, FloatFormat, Isa, Param, Result, Type};
use rustc_hash::FxHashMap;

/// The most scalars in an aggregate that is used as a value.
const MAX_LEAVES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Ty {
    Void,
    /// An integer or pointer, or a vector of them.
    Int(Type),
    Float(Type),
    /// The top half of a `float`, or a vector of those.
    BFloat(Type),
    Aggregate(u32),
}

impl Ty {
    /// The type of the register that holds a value of this type.
    #[inline]
    pub fn reg(self) -> Result<Type> {
        match self {
            Ty::Int(ty) | Ty::Float(ty) | Ty::BFloat(ty) => Ok(ty),
            Ty::Void | Ty::Aggregate(_) => Err(Error::new("expected a number, a pointer or a vector")),
        }
    }

    /// The number of bits in a scalar, pointer or vector.
    pub fn bits(self) -> Result<u32> {
        self.reg().map(Type::bits)
    }

    /// This type with its register type changed by `change`.
    pub fn map(self, change: impl FnOnce(Type) -> Type) -> Ty {
        match self {
            Ty::Int(ty) => Ty::Int(change(ty)),
            Ty::Float(ty) => Ty::Float(change(ty)),
            Ty::BFloat(ty) => Ty::BFloat(change(ty)),
            other => other,
        }
    }

    #[inline]
    pub fn param(self) -> Result<Param> {
        self.reg().map(if matches!(self, Ty::Int(_)) { Param::int } else { Param::float })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Array { element: Ty, count: u64 },
    Struct { fields: Vec<Ty>, packed: bool },
}

#[derive(Clone)]
struct Aggregate {
    shape: Shape,
    /// For a struct, the offset of each field.
    offsets: Vec<u64>,
    size: u64,
    align: u64,
    leaves: u64,
    depth: u32,
    arrays: Arrays,
}

/// The sizes of the largest arrays that a type is or has as fields, which the stack protector asks for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Arrays {
    pub any: Option<u64>,
    pub of_characters: Option<u64>,
}

#[derive(Clone, Copy)]
enum Named {
    /// Not read yet; its definition is at this offset.
    At(usize),
    Known(Ty),
}

#[derive(Clone)]
pub(crate) struct Types<'a> {
    pub isa: &'static Isa,
    aggregates: Vec<Aggregate>,
    by_shape: FxHashMap<Shape, Ty>,
    named: FxHashMap<Name<'a>, Named>,
    /// The arrays and vectors that have been read, by their [`short_spelling`].
    spelled: FxHashMap<u128, Ty>,
    /// The number of named types whose definitions are being read.
    defining: u32,
}

impl<'a> Types<'a> {
    /// `named` gives the offset of each named type's definition.
    pub fn new(isa: &'static Isa, named: &[(Name<'a>, usize)]) -> Types<'a> {
        let named = named.iter().map(|&(name, pos)| (name, Named::At(pos))).collect();
        Types {
            isa,
            aggregates: Vec::new(),
            by_shape: FxHashMap::default(),
            named,
            spelled: FxHashMap::default(),
            defining: 0,
        }
    }

    #[inline(always)]
    pub fn parse(&mut self, lexer: &mut Lexer<'a>) -> Result<Ty> {
        let (length, ty) = match lexer.rest() {
            [b'p', b't', b'r', b' ' | b',', ..] => (3, Ty::Int(self.isa.pointer())),
            [b'i', b'3', b'2', b' ' | b',' | b'\n', ..] => (3, Ty::Int(Type::S32)),
            [b'i', b'6', b'4', b' ' | b',' | b'\n', ..] => (3, Ty::Int(Type::S64)),
            [b'i', b'1', b'6', b' ' | b',', ..] => (3, Ty::Int(Type::S16)),
            [b'i', b'8', b' ' | b',', ..] => (2, Ty::Int(Type::S8)),
            [b'i', b'1', b' ' | b',', ..] => (2, Ty::Int(Type::S1)),
            [b'f', b'l', b'o', b'a', b't', b' ' | b',', ..] => (5, Ty::Float(Type::S32)),
            [b'v', b'o', b'i', b'd', b' ', b'@', ..] => {
                lexer.pos += 5;
                return Ok(Ty::Void);
            }
            _ => return self.parse_any(lexer),
        };
        lexer.advance(length);
        if matches!(lexer.peek(), b'*' | b'(' | b'a') && pointer_suffix(lexer)? {
            return Ok(Ty::Int(self.isa.pointer()));
        }
        Ok(ty)
    }

    #[inline(never)]
    fn parse_any(&mut self, lexer: &mut Lexer<'a>) -> Result<Ty> {
        let start = lexer.pos;
        let pointer = Ty::Int(self.isa.pointer());
        // What a typed pointer points to may be the very type that is being defined.
        if self.defining > 0 {
            lexer.skip_token()?;
            if pointer_suffix(lexer)? {
                return Ok(pointer);
            }
            lexer.pos = start;
        }
        let ty = match lexer.peek() {
            b'%' => self.parse_named(lexer)?,
            b'[' | b'<' if let Some((length, ty)) = self.spelled_before(lexer.rest()) => {
                lexer.advance(length);
                ty
            }
            b'[' | b'{' | b'<' => {
                let spelling = short_spelling(lexer.rest());
                let ty = lexer.nested(|lexer| self.parse_compound(lexer))?;
                if let Some((_, text)) = spelling {
                    self.spelled.insert(text, ty);
                }
                ty
            }
            _ => {
                // A keyword ends where a name or a number may go on.
                let word = lexer.peek_word().split(['-', '+', '.', '$']).next().unwrap_or("");
                let ty = match word {
                    "void" => Ty::Void,
                    "ptr" => pointer,
                    "bfloat" => Ty::BFloat(Type::S16),
                    _ if let Some(Ok(bits)) = word.strip_prefix('i').map(str::parse) => {
                        Ty::Int(Type::scalar(bits))
                    }
                    _ => Ty::Float(
                        FloatFormat::named(word).ok_or_else(|| lexer.expected("a supported type"))?.ty,
                    ),
                };
                lexer.advance(word.len());
                ty
            }
        };
        match ty {
            _ if pointer_suffix(lexer)? => Ok(pointer),
            Ty::Int(Type::NONE) | Ty::Float(Type::NONE) => {
                Err(lexer.error_at(start, format!("a type must have 1 to {} bits", Type::MAX_BITS)))
            }
            _ => Ok(ty),
        }
    }

    /// The array or vector that `bytes` begin with, and its length, if the same has been read.
    #[inline]
    pub fn spelled_before(&self, bytes: &[u8]) -> Option<(usize, Ty)> {
        let (length, text) = short_spelling(bytes)?;
        Some((length, *self.spelled.get(&text)?))
    }

    /// A named type that has been read.
    #[inline]
    pub fn known(&self, name: Name<'a>) -> Option<Ty> {
        if let Some(&Named::Known(ty)) = self.named.get(&name) { Some(ty) } else { None }
    }

    fn parse_named(&mut self, lexer: &mut Lexer<'a>) -> Result<Ty> {
        let start = lexer.pos;
        let name = lexer.local_name()?;
        match self.named.get(&name) {
            Some(&Named::Known(ty)) => Ok(ty),
            // The caller finds that it is a pointer.
            Some(_) if lexer.peek() == b'*' => Ok(Ty::Void),
            Some(&Named::At(pos)) => {
                let mut definition = lexer.clone();
                definition.pos = pos;
                self.defining += 1;
                let ty = match definition.eat_word("opaque") {
                    true => self.structure(Vec::new()),
                    false => definition.nested(|lexer| self.parse(lexer)),
                };
                self.defining -= 1;
                ty.inspect(|&ty| _ = self.named.insert(name, Named::Known(ty)))
            }
            None => Err(lexer.error_at(start, format!("the type %{name} is not defined"))),
        }
    }

    fn parse_compound(&mut self, lexer: &mut Lexer<'a>) -> Result<Ty> {
        let start = lexer.pos;
        let vector = lexer.eat(b'<');
        let shape = if lexer.eat(b'{') {
            let mut fields = Vec::new();
            let mut more = !lexer.eat(b'}');
            while more {
                fields.push(self.parse(lexer)?);
                more = lexer.more_before(b'}')?;
            }
            Shape::Struct { fields, packed: vector }
        } else {
            lexer.advance(usize::from(!vector));
            if lexer.peek_word() == "vscale" {
                return Err(lexer.unsupported("a scalable vector"));
            }
            let count = lexer.number()?;
            lexer.expect_word("x")?;
            let element = self.parse(lexer)?;
            lexer.expect(if vector { b'>' } else { b']' })?;
            if vector {
                element.reg().map_err(|error| lexer.source.locate(start, error))?;
                return Ok(element.map(|element| Type::vector(count.try_into().unwrap_or(0), element)));
            }
            Shape::Array { element, count }
        };
        if vector {
            lexer.expect(b'>')?;
        }
        self.intern(shape).map_err(|error| lexer.source.locate(start, error))
    }

    pub fn structure(&mut self, fields: Vec<Ty>) -> Result<Ty> {
        self.intern(Shape::Struct { fields, packed: false })
    }

    fn intern(&mut self, shape: Shape) -> Result<Ty> {
        if let Some(&ty) = self.by_shape.get(&shape) {
            return Ok(ty);
        }
        let (members, count, packed) = match &shape {
            Shape::Array { element, count } => (std::slice::from_ref(element), *count, false),
            Shape::Struct { fields, packed } => (&fields[..], 1, *packed),
        };
        let too_large = || Error::new("the type is larger than the address space");
        let mut offsets = Vec::new();
        let mut size = 0u64;
        let mut align = 1;
        let mut leaves = 0u64;
        let mut depth = 0;
        for &member in members {
            let member_align = if packed { 1 } else { self.align(member) };
            let offset = size.next_multiple_of(member_align);
            offsets.push(offset);
            size = (offset + self.size(member)).min(1 << 62);
            align = align.max(member_align);
            leaves = leaves.saturating_add(self.aggregate(member).map_or(1, |inner| inner.leaves));
            depth = depth.max(self.aggregate(member).map_or(0, |inner| inner.depth) + 1);
        }
        if depth > crate::lexer::MAX_DEPTH {
            return Err(Error::limit(format!("nested deeper than the limit of {}", crate::lexer::MAX_DEPTH)));
        }
        size = size
            .next_multiple_of(align)
            .checked_mul(count)
            .filter(|&size| size < 1 << 62)
            .ok_or_else(too_large)?;
        let arrays = match &shape {
            Shape::Array { element, .. } => {
                Arrays { any: Some(size), of_characters: (*element == Ty::Int(Type::S8)).then_some(size) }
            }
            Shape::Struct { fields, .. } => Arrays {
                any: fields.iter().filter_map(|&field| self.arrays(field).any).max(),
                of_characters: fields.iter().filter_map(|&field| self.arrays(field).of_characters).max(),
            },
        };
        let ty = Ty::Aggregate(self.aggregates.len() as u32);
        self.by_shape.insert(shape.clone(), ty);
        self.aggregates.push(Aggregate {
            shape,
            offsets,
            size,
            align,
            leaves: leaves.saturating_mul(count),
            depth,
            arrays,
        });
        Ok(ty)
    }

    #[inline]
    fn aggregate(&self, ty: Ty) -> Option<&Aggregate> {
        if let Ty::Aggregate(index) = ty { Some(&self.aggregates[index as usize]) } else { None }
    }

    #[inline]
    pub fn shape(&self, ty: Ty) -> Option<&Shape> {
        self.aggregate(ty).map(|aggregate| &aggregate.shape)
    }

    pub fn arrays(&self, ty: Ty) -> Arrays {
        self.aggregate(ty).map(|aggregate| aggregate.arrays).unwrap_or_default()
    }

    /// The distance between the elements of an array of `ty`.
    #[inline]
    pub fn size(&self, ty: Ty) -> u64 {
        match ty {
            Ty::Void => 0,
            Ty::Int(reg) | Ty::Float(reg) if matches!(reg.bits(), 8 | 16 | 32 | 64) => {
                (reg.bits() / 8).into()
            }
            Ty::Int(reg) | Ty::Float(reg) | Ty::BFloat(reg) => {
                (u64::from(reg.bytes()) + self.align(ty) - 1) & !(self.align(ty) - 1)
            }
            Ty::Aggregate(index) => self.aggregates[index as usize].size,
        }
    }

    #[inline]
    pub fn align(&self, ty: Ty) -> u64 {
        match ty {
            Ty::Void => 1,
            Ty::Int(reg) | Ty::Float(reg) | Ty::BFloat(reg) => {
                let natural = u64::from(reg.bytes().next_power_of_two());
                if reg.is_vector() || !matches!(ty, Ty::Int(_)) {
                    natural
                } else {
                    natural.min(self.isa.max_int_align)
                }
            }
            Ty::Aggregate(index) => self.aggregates[index as usize].align,
        }
    }

    /// The alignment that LLVM's optimiser may assume of a global that is defined with none. One in a section of its
    /// own may be part of an array that the linker makes, so it gets no more than it must.
    pub fn preferred_align(&self, ty: Ty, has_section: bool) -> u64 {
        self.align(ty).max(match self.size(ty) {
            17.. => 16,
            _ if has_section => 1,
            _ => 8,
        })
    }

    /// The number of members of an aggregate, or lanes of a vector.
    pub fn count(&self, ty: Ty) -> u64 {
        match (self.shape(ty), ty) {
            (Some(Shape::Array { count, .. }), _) => *count,
            (Some(Shape::Struct { fields, .. }), _) => fields.len() as u64,
            (None, Ty::Int(reg) | Ty::Float(reg) | Ty::BFloat(reg)) if reg.is_vector() => reg.lanes().into(),
            _ => 0,
        }
    }

    /// The type and offset of a member. The index of an array or vector may be out of bounds, or negative.
    #[inline(always)]
    pub fn member(&self, ty: Ty, index: i64) -> Result<(Ty, i64)> {
        let element = match self.aggregate(ty) {
            Some(Aggregate { shape: Shape::Struct { fields, .. }, offsets, .. }) => {
                let field = fields
                    .get(index as usize)
                    .ok_or_else(|| Error::new(format!("the struct has no field {index}")))?;
                return Ok((*field, offsets[index as usize] as i64));
            }
            Some(Aggregate { shape: Shape::Array { element, .. }, .. }) => *element,
            None if self.count(ty) > 0 => ty.map(Type::element),
            None => return Err(Error::new("this type has no members to index")),
        };
        Ok((element, index.wrapping_mul(self.size(element) as i64)))
    }

    /// One index of a `getelementptr` over `element`. `current` is the type reached, if this is not the first.
    #[inline(always)]
    pub fn step(&self, element: Ty, current: Option<Ty>, index: i64) -> Result<(Ty, i64)> {
        match current {
            Some(outer) => self.member(outer, index),
            None if index == 0 => Ok((element, 0)),
            None => Ok((element, index.wrapping_mul(self.size(element) as i64))),
        }
    }

    /// The number of registers that a value of `ty` takes.
    #[inline]
    pub fn leaf_count(&self, ty: Ty) -> Result<usize> {
        match self.aggregate(ty).map_or(u64::from(ty != Ty::Void), |aggregate| aggregate.leaves) {
            count @ ..=MAX_LEAVES => Ok(count as usize),
            _ => Err(Error::limit(format!(
                "an aggregate value has more than the limit of {MAX_LEAVES} scalars"
            ))),
        }
    }

    /// Calls `visit` with the type and offset of each scalar or vector in `ty`.
    pub fn each_leaf(
        &self,
        ty: Ty,
        offset: u64,
        visit: &mut impl FnMut(Ty, u64) -> Result<()>,
    ) -> Result<()> {
        match ty {
            _ if self.leaf_count(ty)? == 0 => Ok(()),
            Ty::Aggregate(_) => (0..self.count(ty) as i64).try_for_each(|index| {
                let (member, inner) = self.member(ty, index)?;
                self.each_leaf(member, offset + inner as u64, visit)
            }),
            _ => visit(ty, offset),
        }
    }

    /// The type of member `index`, and the number of leaves before it.
    pub fn member_leaves(&self, ty: Ty, index: u64) -> Result<(Ty, usize)> {
        if index >= self.count(ty) || self.shape(ty).is_none() {
            return Err(Error::new(format!("the aggregate has no member {index}")));
        }
        let member = self.member(ty, index as i64)?.0;
        match self.shape(ty) {
            Some(Shape::Struct { fields, .. }) => Ok((
                member,
                fields[..index as usize].iter().map(|&field| self.leaf_count(field)).sum::<Result<_>>()?,
            )),
            _ => Ok((member, index as usize * self.leaf_count(member)?)),
        }
    }
}

/// Passes what makes the type before it a pointer, such as `*` or `(i32)*`, and says whether there was any. The
/// parameters of a function type that is not a pointer are left for the caller.
#[inline(never)]
fn pointer_suffix(lexer: &mut Lexer<'_>) -> Result<bool> {
    let mut is_pointer = false;
    loop {
        lexer.address_space()?;
        let end = lexer.pos;
        if lexer.peek() == b'(' {
            lexer.skip_group()?;
            lexer.address_space()?;
        }
        if !lexer.eat(b'*') {
            lexer.pos = end;
            return Ok(is_pointer);
        }
        is_pointer = true;
    }
}

/// The length and the text of the array or vector that `bytes` begin with, if it is as plain and short as `<4 x float>`.
#[inline]
fn short_spelling(bytes: &[u8]) -> Option<(usize, u128)> {
    let chunk = bytes.first_chunk::<16>()?;
    let end = 1 + chunk[1..].iter().position(|byte| !matches!(byte, b' ' | b'0'..=b'9' | b'a'..=b'z'))?;
    let unused = 8 * (chunk.len() - 1 - end);
    matches!(chunk[end], b']' | b'>').then(|| (end + 1, u128::from_le_bytes(*chunk) << unused))
}
