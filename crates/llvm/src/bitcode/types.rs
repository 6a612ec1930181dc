//! The table of types, each with its spelling. A typed pointer is a plain `ptr`, since nothing asks what it points to.

use super::codes::ty;
use super::stream::{Block, Fields};
use super::{damaged, too_large, unknown};
use mirlin_mir::Result;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::ops::{Index, Range};

/// Types that are spelled alike have one id.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct TypeId(u32);

impl TypeId {
    pub const VOID: TypeId = TypeId(0);
    pub const POINTER: TypeId = TypeId(1);
    pub const BOOL: TypeId = TypeId(2);
    pub const TOKEN: TypeId = TypeId(3);
    pub const METADATA: TypeId = TypeId(4);
    /// The file's own come after those.
    const BUILT_IN: usize = 5;

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    Integer(u32),
    Float(&'static str),
    Pointer {
        space: u64,
    },
    Array {
        count: u64,
        element: TypeId,
    },
    Vector {
        count: u64,
        element: TypeId,
        is_scalable: bool,
    },
    /// One that has a name is defined at the top level, and spelled by its number.
    Struct {
        fields: Vec<TypeId>,
        is_packed: bool,
        name: Option<TypeId>,
    },
    Function {
        result: TypeId,
        params: Vec<TypeId>,
        is_variadic: bool,
    },
    /// One that is only a keyword, such as `void`.
    Other(&'static str),
}

pub struct Types {
    list: Vec<(Shape, Range<usize>)>,
    /// By the number that the file gives it, the first type that is spelled so.
    ids: Vec<TypeId>,
    by_shape: FxHashMap<Shape, TypeId>,
    /// Every spelling, each on a line of its own.
    pub spellings: String,
    limit: usize,
}

impl Index<TypeId> for Types {
    type Output = Shape;

    #[inline]
    fn index(&self, id: TypeId) -> &Shape {
        &self.list[id.index()].0
    }
}

impl Types {
    /// The spellings may take `limit` bytes.
    pub fn new(limit: usize) -> Result<Types> {
        let mut types = Types {
            list: Vec::new(),
            ids: Vec::new(),
            by_shape: Default::default(),
            spellings: String::new(),
            limit,
        };
        let [void, token, metadata] = ["void", "token", "metadata"].map(Shape::Other);
        let built_in: [_; TypeId::BUILT_IN] =
            [void, Shape::Pointer { space: 0 }, Shape::Integer(1), token, metadata];
        for shape in built_in {
            types.add(shape)?;
        }
        Ok(types)
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn all(&self) -> impl Iterator<Item = (TypeId, &Shape)> {
        (0..).map(TypeId).zip(self.list.iter().map(|entry| &entry.0))
    }

    /// The type that a record names.
    #[inline(always)]
    pub fn get(&self, number: u64) -> Result<TypeId> {
        self.ids.get(number as usize).copied().ok_or_else(undefined)
    }

    /// A type that an instruction gives without naming it. The table has those too.
    pub fn find(&self, shape: &Shape) -> Result<TypeId> {
        self.by_shape.get(shape).copied().ok_or_else(undefined)
    }

    /// Where a type is in [`Types::spellings`].
    pub fn offset(&self, id: TypeId) -> usize {
        self.list[id.index()].1.start
    }

    #[inline]
    pub fn spelling(&self, id: TypeId) -> &str {
        &self.spellings[self.list[id.index()].1.clone()]
    }

    /// The type of a vector's lanes, or else `id` itself.
    #[inline]
    pub fn lane(&self, id: TypeId) -> TypeId {
        if let Shape::Vector { element, .. } = self[id] { element } else { id }
    }

    pub fn is_float(&self, id: TypeId) -> bool {
        matches!(self[self.lane(id)], Shape::Float(_))
    }

    /// `element`, in as many lanes as `model` has if that is a vector.
    #[inline(always)]
    pub fn with_lanes_of(&self, model: TypeId, element: TypeId) -> Result<TypeId> {
        match self[model] {
            Shape::Vector { count, is_scalable, .. } => {
                self.find(&Shape::Vector { count, element, is_scalable })
            }
            _ => Ok(element),
        }
    }

    pub fn member(&self, id: TypeId, index: u32) -> Result<TypeId> {
        match &self[id] {
            Shape::Array { element, .. } => Some(*element),
            Shape::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        }
        .ok_or_else(|| damaged("an aggregate has no such member"))
    }

    pub fn read(&mut self, mut block: Block<'_>) -> Result<()> {
        let mut operands = Vec::new();
        // Only a struct that has a name can be used before it is defined.
        let mut awaited = Vec::new();
        while let Some(code) = block.record(&mut operands)? {
            if !matches!(code, ty::COUNT | ty::NAME) {
                let shape = self.shape(code, Fields(&operands), &mut awaited)?;
                let id = self.add(shape)?;
                self.ids.push(id);
            }
        }
        let is_named =
            |id: &TypeId| matches!(self.list.get(id.index()), Some((Shape::Struct { name: Some(_), .. }, _)));
        if awaited.iter().all(is_named) { Ok(()) } else { Err(undefined()) }
    }

    fn shape(&self, code: u64, mut fields: Fields<'_>, awaited: &mut Vec<TypeId>) -> Result<Shape> {
        let own = TypeId(self.list.len() as u32);
        let mut member = |number: u64| match self.ids.get(number as usize) {
            Some(&id) => id,
            None => {
                let id =
                    TypeId(number.saturating_add(TypeId::BUILT_IN as u64).try_into().unwrap_or(u32::MAX));
                awaited.push(id);
                id
            }
        };
        Ok(match code {
            ty::VOID => Shape::Other("void"),
            ty::LABEL => Shape::Other("label"),
            ty::METADATA => Shape::Other("metadata"),
            ty::TOKEN => Shape::Other("token"),
            ty::X86_MMX => Shape::Other("x86_mmx"),
            ty::X86_AMX => Shape::Other("x86_amx"),
            ty::TARGET => Shape::Other("target()"),
            ty::HALF => Shape::Float("half"),
            ty::BFLOAT => Shape::Float("bfloat"),
            ty::FLOAT => Shape::Float("float"),
            ty::DOUBLE => Shape::Float("double"),
            ty::X86_FP80 => Shape::Float("x86_fp80"),
            ty::FP128 => Shape::Float("fp128"),
            ty::PPC_FP128 => Shape::Float("ppc_fp128"),
            ty::INTEGER => match fields.small()? {
                0 => return Err(damaged("an integer has no bits")),
                bits => Shape::Integer(bits),
            },
            ty::POINTER => Shape::Pointer { space: fields.next()? },
            ty::TYPED_POINTER => Shape::Pointer { space: fields.at(1) },
            ty::ARRAY => Shape::Array { count: fields.next()?, element: member(fields.next()?) },
            ty::VECTOR => {
                let count = fields.next()?;
                let element = self.get(fields.next()?)?;
                if !matches!(self[element], Shape::Integer(_) | Shape::Float(_) | Shape::Pointer { .. }) {
                    return Err(damaged("the lanes of a vector are not scalars"));
                }
                Shape::Vector { count, element, is_scalable: fields.at(0) != 0 }
            }
            ty::OPAQUE => Shape::Struct { fields: Vec::new(), is_packed: false, name: Some(own) },
            ty::LITERAL_STRUCT | ty::NAMED_STRUCT => Shape::Struct {
                is_packed: fields.next()? != 0,
                fields: fields.0.iter().copied().map(member).collect(),
                name: (code == ty::NAMED_STRUCT).then_some(own),
            },
            ty::FUNCTION => Shape::Function {
                is_variadic: fields.next()? != 0,
                result: member(fields.next()?),
                params: fields.0.iter().copied().map(member).collect(),
            },
            _ => return Err(unknown("type record", code)),
        })
    }

    /// Every type takes a place in the list, so that the place of one that is awaited is known.
    fn add(&mut self, shape: Shape) -> Result<TypeId> {
        let start = self.spellings.len();
        self.spell(&shape)?;
        let id = *self.by_shape.entry(shape.clone()).or_insert(TypeId(self.list.len() as u32));
        self.list.push((shape, start..self.spellings.len()));
        self.spellings.push('\n');
        Ok(id)
    }

    fn spell(&mut self, shape: &Shape) -> Result<()> {
        match *shape {
            Shape::Integer(bits) => _ = write!(self.spellings, "i{bits}"),
            Shape::Float(keyword) | Shape::Other(keyword) => self.spellings += keyword,
            Shape::Pointer { space: 0 } => self.spellings += "ptr",
            Shape::Pointer { space } => _ = write!(self.spellings, "ptr addrspace({space})"),
            Shape::Array { count, element } => {
                _ = write!(self.spellings, "[{count} x ");
                self.spell_members(&[element], "]")?;
            }
            Shape::Vector { count, element, is_scalable } => {
                _ = write!(self.spellings, "<{}{count} x ", if is_scalable { "vscale x " } else { "" });
                self.spell_members(&[element], ">")?;
            }
            Shape::Struct { name: Some(id), .. } => self.spell_members(&[id], "")?,
            Shape::Struct { ref fields, is_packed, name: None } => {
                let (open, close) = struct_brackets(is_packed);
                self.spellings += open;
                self.spell_members(fields, close)?;
            }
            Shape::Function { result, ref params, is_variadic } => {
                self.spell_members(&[result], " (")?;
                let close = match (is_variadic, params.is_empty()) {
                    (false, _) => ")",
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                };
                self.spell_members(params, close)?;
            }
        }
        Ok(())
    }

    fn spell_members(&mut self, members: &[TypeId], close: &str) -> Result<()> {
        for (index, member) in members.iter().enumerate() {
            if index > 0 {
                self.spellings += ", ";
            }
            match self.list.get(member.index()) {
                Some((_, range)) => self.spellings.extend_from_within(range.clone()),
                None => _ = write!(self.spellings, "%struct.{}", member.0),
            }
            if self.spellings.len() > self.limit {
                return Err(too_large(self.limit));
            }
        }
        self.spellings += close;
        Ok(())
    }
}

pub fn struct_brackets(is_packed: bool) -> (&'static str, &'static str) {
    if is_packed { ("<{ ", " }>") } else { ("{ ", " }") }
}

#[cold]
fn undefined() -> mirlin_mir::Error {
    damaged("a type is not defined")
}
