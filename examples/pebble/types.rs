//! Types, how mirlin sees each of them, and the structs and functions that have been declared.

use super::syntax::*;
use mirlin::{Param, Shape, Signature, Target};
use std::collections::{HashMap, HashSet};

const MAX_STRUCT_SIZE: u64 = 1 << 16;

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
    /// An index into [`Globals::structs`].
    Struct(usize),
}

#[derive(Clone)]
pub struct Struct {
    pub name: String,
    pub fields: Vec<(String, Type)>,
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
    pub structs: Vec<Struct>,
    pub functions: HashMap<String, Prototype>,
}

impl Globals {
    pub fn new(target: Target) -> Globals {
        let (types, functions) = (HashMap::new(), HashMap::new());
        let mut globals = Globals { target, types, structs: Vec::new(), functions };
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
            Type::Struct(index) => &self.structs[index].name,
        }
    }

    /// How a value is passed and returned. `Void` never is.
    pub fn param(&self, ty: Type) -> Param {
        match ty {
            Type::Void | Type::Bool => Param::BOOL,
            Type::I32 => Param::I32,
            Type::I64 => Param::I64,
            Type::F64 => Param::F64,
            Type::Str => Param::int(self.target.pointer()),
            Type::Struct(index) => self.target.aggregate(&self.structs[index].shape),
        }
    }

    /// How a value lies in memory.
    pub fn shape(&self, ty: Type) -> Shape {
        match ty {
            Type::Struct(index) => self.structs[index].shape.clone(),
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

    /// Adds a program's structs and functions. A function of an earlier program may be given again.
    pub fn declare(&mut self, program: &Program) -> Result<()> {
        program.structs.iter().try_for_each(|(name, fields)| self.declare_struct(name, fields))?;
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

    fn declare_struct(&mut self, name: &Name, fields: &[Binding]) -> Result<()> {
        require_new(!self.types.contains_key(&name.text) && !self.functions.contains_key(&name.text), name)?;
        let types = self.resolve_bindings(fields)?;
        let height = |&ty: &Type| if let Type::Struct(index) = ty { self.structs[index].height } else { 0 };
        let height = 1 + types.iter().map(height).max().ok_or(name.pos.error("a struct needs a field"))?;
        name.pos.check_nesting(height)?;
        let shape = Shape::structure(types.iter().map(|&ty| self.shape(ty)));
        let fits = shape.size() <= MAX_STRUCT_SIZE;
        require(fits, name.pos, format_args!("the struct has more than {MAX_STRUCT_SIZE} bytes"))?;
        let fields = fields.iter().map(|field| field.name.text.clone()).zip(types).collect();
        self.types.insert(name.text.clone(), Type::Struct(self.structs.len()));
        self.structs.push(Struct { name: name.text.clone(), fields, shape, height });
        Ok(())
    }
}

fn require_new(is_new: bool, name: &Name) -> Result<()> {
    require(is_new, name.pos, format_args!("'{}' is already declared", name.text))
}
