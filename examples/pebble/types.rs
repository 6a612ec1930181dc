//! Types, how mirlin sees each of them, and the types and functions that have been declared.

use super::syntax::*;
use mirlin::{Param, Shape, Signature, Target};
use std::collections::{HashMap, HashSet};

const MAX_STRUCT_SIZE: u64 = 1 << 16;
/// Every field of `nil` then lies in the first page, where an access faults.
const MAX_OBJECT_SIZE: u64 = 4096;
/// What the collector keeps at the start of an object: where it has moved to, its size, and its number of references.
const HEADER: [Type; 3] = [Type::Nil, Type::I32, Type::I32];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    /// The result of a function that returns nothing.
    Void,
    Bool,
    I32,
    I64,
    F64,
    /// C's `const char *`.
    Str,
    /// The type of `nil`, which converts to that of any object.
    Nil,
    /// It is copied. The number is an index into [`Globals::layouts`].
    Struct(usize),
    /// A reference to fields in the heap, with such an index.
    Object(usize),
}

impl Type {
    pub fn layout(self) -> Option<usize> {
        match self {
            Type::Struct(index) | Type::Object(index) => Some(index),
            _ => None,
        }
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Type::Nil | Type::Object(_))
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: u64,
}

/// The fields of a struct or an object.
#[derive(Clone)]
pub struct Layout {
    pub name: String,
    pub fields: Vec<Field>,
    pub shape: Shape,
    height: usize,
}

#[derive(Clone, PartialEq)]
pub struct Prototype {
    pub params: Vec<Type>,
    pub variadic: bool,
    pub result: Type,
    is_extern: bool,
}

/// All that outlasts one program or REPL entry.
#[derive(Clone)]
pub struct Globals {
    pub target: Target,
    pub types: HashMap<String, Type>,
    pub layouts: Vec<Layout>,
    pub functions: HashMap<String, Prototype>,
}

impl Globals {
    pub fn new(target: Target) -> Globals {
        let (types, functions) = (HashMap::new(), HashMap::new());
        let mut globals = Globals { target, types, layouts: Vec::new(), functions };
        let builtin = [Type::Bool, Type::I32, Type::I64, Type::F64, Type::Str];
        globals.types = builtin.map(|ty| (globals.name(ty).to_owned(), ty)).into();
        globals.types.insert("isize".into(), if target.word().bits() == 64 { Type::I64 } else { Type::I32 });
        globals
    }

    pub fn name(&self, ty: Type) -> &str {
        match ty {
            Type::Void => "no value",
            Type::Bool => "bool",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::F64 => "f64",
            Type::Str => "str",
            Type::Nil => "nil",
            Type::Struct(index) | Type::Object(index) => &self.layouts[index].name,
        }
    }

    /// How a value is passed and returned. `Void` never is.
    pub fn param(&self, ty: Type) -> Param {
        match ty {
            Type::Void | Type::Bool => Param::BOOL,
            Type::I32 => Param::I32,
            Type::I64 => Param::I64,
            Type::F64 => Param::F64,
            Type::Str | Type::Nil | Type::Object(_) => Param::int(self.target.pointer()),
            Type::Struct(index) => self.target.aggregate(&self.layouts[index].shape),
        }
    }

    /// How a value lies in memory.
    pub fn shape(&self, ty: Type) -> Shape {
        match ty {
            Type::Struct(index) => self.layouts[index].shape.clone(),
            Type::F64 => Shape::float(mirlin::Type::S64),
            _ => Shape::int(self.param(ty).value_type()),
        }
    }

    pub fn signature(&self, prototype: &Prototype) -> Signature {
        let result = (prototype.result != Type::Void).then(|| self.param(prototype.result));
        let signature = Signature::new(prototype.params.iter().map(|&ty| self.param(ty)), result);
        if prototype.variadic { signature.variadic([]) } else { signature }
    }

    pub fn resolve(&self, name: &Name) -> Result<Type> {
        self.types
            .get(&name.text)
            .copied()
            .ok_or_else(|| name.pos.error(format!("unknown type '{}'", name.text)))
    }

    fn resolve_bindings(&self, bindings: &[Binding]) -> Result<Vec<Type>> {
        let mut seen = HashSet::new();
        let resolve = |Binding { name, type_name }: &Binding| {
            require_new(seen.insert(name.text.clone()), name)?;
            self.resolve(type_name)
        };
        bindings.iter().map(resolve).collect()
    }

    /// Adds a program's types and functions. A function of an earlier program may be given again.
    pub fn declare(&mut self, program: &Program) -> Result<()> {
        program.records.iter().try_for_each(|record| self.declare_record(record))?;
        let mut seen = HashSet::new();
        for Function { name, params, variadic, result, body } in &program.functions {
            require_new(seen.insert(&name.text) && !self.types.contains_key(&name.text), name)?;
            let prototype = Prototype {
                params: self.resolve_bindings(params)?,
                variadic: *variadic,
                result: result.as_ref().map_or(Ok(Type::Void), |name| self.resolve(name))?,
                is_extern: body.is_none(),
            };
            let fits_c = name.text != "main" || params.is_empty() && prototype.result == Type::I32;
            require(fits_c, name.pos, "'main' must be 'fn main() -> i32'")?;
            let is_same = *self.functions.entry(name.text.clone()).or_insert(prototype.clone()) == prototype;
            require(is_same, name.pos, format_args!("'{}' was declared differently before", name.text))?;
        }
        Ok(())
    }

    fn declare_record(&mut self, Record { name, fields, is_object }: &Record) -> Result<()> {
        require_new(!self.types.contains_key(&name.text) && !self.functions.contains_key(&name.text), name)?;
        let (own, kind, limit) = match is_object {
            true => (Type::Object(self.layouts.len()), "object", MAX_OBJECT_SIZE),
            false => (Type::Struct(self.layouts.len()), "struct", MAX_STRUCT_SIZE),
        };
        // Only an object may name itself.
        self.types.extend(is_object.then(|| (name.text.clone(), own)));
        let types = self.resolve_bindings(fields)?;
        self.types.insert(name.text.clone(), own);
        for (Binding { type_name, .. }, ty) in fields.iter().zip(&types) {
            // A collector would not find a reference in a struct, which is plain memory in a frame.
            let mixes = matches!((ty, is_object), (Type::Struct(_), true) | (Type::Object(_), false));
            require(!mixes, type_name.pos, "objects and structs cannot hold each other")?;
        }
        let height = |ty: &Type| self.layouts.get(ty.layout()?).map(|layout| layout.height);
        let height = 1 + types.iter().filter_map(height).max().unwrap_or(0);
        name.pos.check_nesting(height)?;
        require(*is_object || !types.is_empty(), name.pos, "a struct needs a field")?;

        let (shape, offsets) = self.lay_out(if *is_object { &HEADER } else { &[] }, &types);
        require(shape.size() <= limit, name.pos, format_args!("the {kind} has more than {limit} bytes"))?;
        let field = |((binding, ty), offset): ((&Binding, _), _)| Field {
            name: binding.name.text.clone(),
            ty,
            offset,
        };
        let fields = fields.iter().zip(types).zip(offsets).map(field).collect();
        self.layouts.push(Layout { name: name.text.clone(), fields, shape, height });
        Ok(())
    }

    /// The shape of a header and some fields, and the offset of each field. References come first, for the collector.
    fn lay_out(&self, header: &[Type], fields: &[Type]) -> (Shape, Vec<u64>) {
        let mut order: Vec<_> = (0..fields.len()).collect();
        order.sort_by_key(|&index| !fields[index].is_reference());
        let members = header.iter().chain(order.iter().map(|&index| &fields[index]));
        let shape = Shape::structure(members.map(|&ty| self.shape(ty)));
        let mut offsets = vec![0; fields.len()];
        for (index, &offset) in order.into_iter().zip(&shape.offsets()[header.len()..]) {
            offsets[index] = offset;
        }
        (shape, offsets)
    }
}

fn require_new(is_new: bool, name: &Name) -> Result<()> {
    require(is_new, name.pos, format_args!("'{}' is already declared", name.text))
}
