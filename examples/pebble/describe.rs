//! Debug information: the source's file, functions and types, as a debugger is told of them.

use super::syntax::Name;
use super::types::{Globals, Layout, Type};
use mirlin::{DebugFile, DebugInfo, DebugScope, DebugType, Encoding, Result};
use std::collections::HashMap;

pub struct Describer<'a> {
    globals: &'a Globals,
    file: DebugFile,
    types: HashMap<Type, DebugType>,
}

impl<'a> Describer<'a> {
    pub fn new(info: &mut DebugInfo<'_>, globals: &'a Globals, [name, folder]: [&str; 2]) -> Result<Self> {
        Ok(Describer { globals, file: info.file(name, folder)?, types: HashMap::new() })
    }

    pub fn function(&mut self, info: &mut DebugInfo<'_>, name: &Name) -> Result<DebugScope> {
        let result = self.globals.functions[&name.text].result;
        let result = (result != Type::Void).then(|| self.ty(info, result)).transpose()?;
        info.function(&name.text, self.file, name.pos.line, result)
    }

    /// Describes a type on its first mention.
    pub fn ty(&mut self, info: &mut DebugInfo<'_>, ty: Type) -> Result<DebugType> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let globals = self.globals;
        let (name, size) = (globals.name(ty), globals.shape(ty).size());
        let described = match ty {
            Type::Void | Type::Bool => info.basic_type(name, size, Encoding::Boolean)?,
            Type::I32 | Type::I64 => info.basic_type(name, size, Encoding::Signed)?,
            Type::F64 => info.basic_type(name, size, Encoding::Float)?,
            Type::Str => {
                let character = info.basic_type("char", 1, Encoding::Character)?;
                let pointer = info.pointer_type(Some(character))?;
                info.alias_type(name, pointer)?
            }
            Type::Nil => info.pointer_type(None)?,
            Type::Struct(index) | Type::Object(index) => {
                return self.record(info, ty, &globals.layouts[index]);
            }
        };
        self.types.insert(ty, described);
        Ok(described)
    }

    /// The type is noted before its fields are described, since those of an object may name it.
    fn record(&mut self, info: &mut DebugInfo<'_>, ty: Type, layout: &Layout) -> Result<DebugType> {
        let whole = info.struct_type(&layout.name, layout.shape.size())?;
        let described = if ty.is_reference() { info.pointer_type(Some(whole))? } else { whole };
        self.types.insert(ty, described);
        let mut fields = Vec::new();
        for field in &layout.fields {
            fields.push((field.name.as_str(), self.ty(info, field.ty)?, field.offset));
        }
        info.set_fields(whole, &fields).map(|()| described)
    }
}
