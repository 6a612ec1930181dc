//! Describing a program's source: files, types, scopes, variables and locations.

use crate::module::Stamp;
use crate::{Module, SymbolId};
use mirlin_mir::debug::Field::{self, Null, Number, Words};
use mirlin_mir::debug::{Key, Kind, Nodes};
use mirlin_mir::{Error, Node, Result, SymbolKind};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Id {
    pub node: Node,
    pub module: Stamp,
}

/// A source file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugFile(Id);

/// A type of the source language.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugType(Id);

/// A function or a block of the source, perhaps as it is inlined at one call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugScope {
    pub(crate) id: Id,
    pub(crate) inlined_at: Option<Node>,
}

/// A parameter or local variable of the source, or some bytes of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugVariable {
    pub(crate) id: Id,
    /// The offset and size. A size of zero is all the rest.
    pub(crate) fragment: [u64; 2],
}

impl DebugVariable {
    /// The `size` bytes that start `offset` bytes into the variable, such as a field that is kept in a register.
    pub fn fragment(self, offset: u64, size: u64) -> DebugVariable {
        DebugVariable { fragment: [offset, size], ..self }
    }
}

/// A line and column in a scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugLocation(pub(crate) Id);

/// How a debugger shows the bytes of a basic type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Encoding {
    /// As true or false.
    Boolean,
    /// As a character, and a pointer to it as a string.
    Character,
    /// As a float.
    Float,
    /// As a signed integer.
    Signed,
    /// As an unsigned integer.
    Unsigned,
}

/// Adds to a module's description of its source. [`Module::debug_info`] gives one, as often as it is needed.
///
/// Sizes and offsets are in bytes. A method fails if it is given an id of another module, or a name with a NUL in it.
pub struct DebugInfo<'a>(&'a mut Module);

impl Module {
    /// The description of the source. Objects, assembly and the JIT carry it as DWARF.
    pub fn debug_info(&mut self) -> DebugInfo<'_> {
        DebugInfo(self)
    }
}

fn bits(bytes: u64) -> Field<&'static str> {
    Number(8 * i128::from(bytes))
}

impl DebugInfo<'_> {
    /// Writes DWARF 4, for readers that lack 5.
    #[doc(alias = "dwarf4")]
    pub fn use_dwarf_4(&mut self) {
        self.0.inner.symbols.is_dwarf_4 = true;
    }

    fn nodes(&mut self) -> &mut Nodes {
        Arc::make_mut(&mut self.0.inner.symbols.nodes)
    }

    fn add(&mut self, kind: Kind, fields: &[(Key, Field<&str>)]) -> Result<Id> {
        Ok(Id { node: self.nodes().add(kind, fields)?, module: self.0.stamp })
    }

    fn own(&self, id: Id) -> Result<Field<&'static str>> {
        let is_ours = id.module == self.0.stamp && self.0.inner.symbols.nodes.kind(id.node) != Kind::Absent;
        is_ours
            .then_some(Field::Node(id.node))
            .ok_or_else(|| Error::new("the debug information is of another module"))
    }

    fn optional(&self, ty: Option<DebugType>) -> Result<Field<&'static str>> {
        ty.map_or(Ok(Null), |ty| self.own(ty.0))
    }

    fn list(
        &mut self,
        items: impl IntoIterator<Item = Result<Field<&'static str>>>,
    ) -> Result<Field<&'static str>> {
        let items: Vec<_> = items.into_iter().map(|item| Ok((Key::Item, item?))).collect::<Result<_>>()?;
        Ok(Field::Node(self.add(Kind::List, &items)?.node))
    }

    fn file_of(&self, scope: DebugScope) -> Result<Field<&'static str>> {
        self.own(scope.id)?;
        Ok(self.0.inner.symbols.nodes.node(scope.id.node, Key::File).map_or(Null, Field::Node))
    }

    /// A file. A `name` that is not absolute is taken from `directory`.
    #[doc(alias = "metadata")]
    pub fn file(&mut self, name: &str, directory: &str) -> Result<DebugFile> {
        self.add(
            Kind::File,
            &[(Key::Filename, Field::String(name)), (Key::Directory, Field::String(directory))],
        )
        .map(DebugFile)
    }

    /// Names the main file, the compiler, and the language by its `DW_LANG_` number. Without this they are the first
    /// file, mirlin, and C. Only the first call counts.
    pub fn unit(&mut self, file: DebugFile, producer: &str, language: u16) -> Result<()> {
        let fields = [
            (Key::File, self.own(file.0)?),
            (Key::Producer, Field::String(producer)),
            (Key::Language, Number(language.into())),
        ];
        self.add(Kind::Unit, &fields).map(drop)
    }

    /// A number, a character or a truth value.
    pub fn basic_type(&mut self, name: &str, size: u64, encoding: Encoding) -> Result<DebugType> {
        let encoding =
            ["DW_ATE_boolean", "DW_ATE_signed_char", "DW_ATE_float", "DW_ATE_signed", "DW_ATE_unsigned"]
                [encoding as usize];
        self.add(
            Kind::BasicType,
            &[(Key::Name, Field::String(name)), (Key::Size, bits(size)), (Key::Encoding, Words(encoding))],
        )
        .map(DebugType)
    }

    /// A pointer to a type, or to anything.
    pub fn pointer_type(&mut self, to: Option<DebugType>) -> Result<DebugType> {
        let size = bits(self.0.target.pointer().bytes().into());
        self.add(
            Kind::DerivedType,
            &[
                (Key::Tag, Words("DW_TAG_pointer_type")),
                (Key::BaseType, self.optional(to)?),
                (Key::Size, size),
            ],
        )
        .map(DebugType)
    }

    /// Another name for a type.
    pub fn alias_type(&mut self, name: &str, ty: DebugType) -> Result<DebugType> {
        let fields = [
            (Key::Tag, Words("DW_TAG_typedef")),
            (Key::Name, Field::String(name)),
            (Key::BaseType, self.own(ty.0)?),
        ];
        self.add(Kind::DerivedType, &fields).map(DebugType)
    }

    fn composite(
        &mut self,
        tag: &str,
        name: &str,
        base: Option<DebugType>,
        size: u64,
        elements: Field<&str>,
    ) -> Result<DebugType> {
        let name = if name.is_empty() { Null } else { Field::String(name) };
        let fields = [
            (Key::Tag, Words(tag)),
            (Key::Name, name),
            (Key::BaseType, self.optional(base)?),
            (Key::Size, bits(size)),
            (Key::Elements, elements),
        ];
        self.add(Kind::CompositeType, &fields).map(DebugType)
    }

    fn size_of(&self, ty: DebugType) -> u64 {
        self.0.inner.symbols.nodes.size_of(ty.0.node).unwrap_or(0)
    }

    /// An array.
    pub fn array_type(&mut self, element: DebugType, count: u64) -> Result<DebugType> {
        let range = self.add(Kind::Subrange, &[(Key::Count, Number(count.into()))])?;
        let ranges = self.list([self.own(range)])?;
        self.composite(
            "DW_TAG_array_type",
            "",
            Some(element),
            self.size_of(element).saturating_mul(count),
            ranges,
        )
    }

    /// An integer type whose values have names.
    pub fn enum_type(&mut self, name: &str, base: DebugType, values: &[(&str, i64)]) -> Result<DebugType> {
        let value = |&(name, value): &(&str, i64)| {
            Ok(Field::Node(
                self.add(
                    Kind::Enumerator,
                    &[(Key::Name, Field::String(name)), (Key::Value, Number(value.into()))],
                )?
                .node,
            ))
        };
        let values: Vec<_> = values.iter().map(value).collect();
        let values = self.list(values)?;
        self.composite("DW_TAG_enumeration_type", name, Some(base), self.size_of(base), values)
    }

    /// A struct. Its fields come later, from [`DebugInfo::set_fields`], so that they can point to it.
    pub fn struct_type(&mut self, name: &str, size: u64) -> Result<DebugType> {
        let fields = self.list([])?;
        self.composite("DW_TAG_structure_type", name, None, size, fields)
    }

    /// A union. Its members come from [`DebugInfo::set_fields`].
    pub fn union_type(&mut self, name: &str, size: u64) -> Result<DebugType> {
        let members = self.list([])?;
        self.composite("DW_TAG_union_type", name, None, size, members)
    }

    /// Gives a struct or union the name, type and offset of each field.
    pub fn set_fields(&mut self, whole: DebugType, fields: &[(&str, DebugType, u64)]) -> Result<()> {
        self.own(whole.0)?;
        let nodes = &self.0.inner.symbols.nodes;
        let list = if nodes.node(whole.0.node, Key::BaseType).is_none() {
            nodes.node(whole.0.node, Key::Elements)
        } else {
            None
        };
        let list = list.ok_or_else(|| Error::new("only a struct or a union has fields"))?;
        let member = |&(name, ty, offset): &(&str, DebugType, u64)| {
            let fields = [
                (Key::Tag, Words("DW_TAG_member")),
                (Key::Name, Field::String(name)),
                (Key::BaseType, self.own(ty.0)?),
                (Key::Offset, bits(offset)),
            ];
            Ok((Key::Item, Field::<&str>::Node(self.add(Kind::DerivedType, &fields)?.node)))
        };
        let members: Vec<_> = fields.iter().map(member).collect::<Result<_>>()?;
        self.nodes().define(list, Kind::List, &members)
    }

    /// A function. Give it to [`FunctionBuilder::set_debug_function`](crate::FunctionBuilder::set_debug_function).
    pub fn function(
        &mut self,
        name: &str,
        file: DebugFile,
        line: u32,
        result: Option<DebugType>,
    ) -> Result<DebugScope> {
        let types = self.list([self.optional(result)])?;
        let signature = self.add(Kind::FunctionType, &[(Key::Types, types)])?;
        let fields = [
            (Key::Name, Field::String(name)),
            (Key::File, self.own(file.0)?),
            (Key::Line, Number(line.into())),
            (Key::Type, self.own(signature)?),
            (Key::Flags, Words("DIFlagPrototyped")),
            (Key::SpFlags, Words("DISPFlagDefinition")),
        ];
        Ok(DebugScope { id: self.add(Kind::Subprogram, &fields)?, inlined_at: None })
    }

    /// A block within a scope. Its variables can be seen wherever the code has a location in it.
    pub fn block(&mut self, parent: DebugScope) -> Result<DebugScope> {
        let fields = [(Key::Scope, self.own(parent.id)?), (Key::File, self.file_of(parent)?)];
        Ok(DebugScope { id: self.add(Kind::Block, &fields)?, ..parent })
    }

    /// A scope of a callee, as it is inlined at `call`. Give each call a location of its own.
    pub fn inlined(&mut self, scope: DebugScope, call: DebugLocation) -> Result<DebugScope> {
        self.own(call.0).map(|_| DebugScope { inlined_at: Some(call.0.node), ..scope })
    }

    /// A new location. Lines and columns count from 1; a zero is none.
    pub fn location(&mut self, scope: DebugScope, line: u32, column: u32) -> Result<DebugLocation> {
        let fields = [
            (Key::Line, Number(line.into())),
            (Key::Column, Number(column.into())),
            (Key::Scope, self.own(scope.id)?),
            (Key::InlinedAt, scope.inlined_at.map_or(Null, Field::Node)),
        ];
        self.add(Kind::Location, &fields).map(DebugLocation)
    }

    fn local(
        &mut self,
        scope: DebugScope,
        name: &str,
        line: u32,
        ty: DebugType,
        arg: i128,
    ) -> Result<DebugVariable> {
        let fields = [
            (Key::Name, Field::String(name)),
            (Key::Arg, Number(arg)),
            (Key::Scope, self.own(scope.id)?),
            (Key::File, self.file_of(scope)?),
            (Key::Line, Number(line.into())),
            (Key::Type, self.own(ty.0)?),
        ];
        Ok(DebugVariable { id: self.add(Kind::Local, &fields)?, fragment: [0, 0] })
    }

    /// A local variable. One serves for all the calls at which its function is inlined.
    pub fn variable(
        &mut self,
        scope: DebugScope,
        name: &str,
        line: u32,
        ty: DebugType,
    ) -> Result<DebugVariable> {
        self.local(scope, name, line, ty, 0)
    }

    /// A parameter of a function, counted from 0.
    pub fn parameter(
        &mut self,
        function: DebugScope,
        index: u32,
        name: &str,
        line: u32,
        ty: DebugType,
    ) -> Result<DebugVariable> {
        self.local(function, name, line, ty, i128::from(index) + 1)
    }

    /// Describes a data object of the module.
    #[doc(alias = "debug")]
    pub fn global(
        &mut self,
        symbol: SymbolId,
        name: &str,
        file: DebugFile,
        line: u32,
        ty: DebugType,
    ) -> Result<()> {
        let symbol = self.0.check_declared(symbol, &[SymbolKind::Data, SymbolKind::ThreadLocal])?;
        let fields = [
            (Key::Name, Field::String(name)),
            (Key::File, self.own(file.0)?),
            (Key::Line, Number(line.into())),
            (Key::Type, self.own(ty.0)?),
            (
                Key::IsLocal,
                Words(if self.0.inner.symbols[symbol].is_module_local() { "true" } else { "false" }),
            ),
        ];
        let variable = self.add(Kind::Global, &fields)?;
        let attached = self.add(Kind::GlobalExpression, &[(Key::Var, self.own(variable)?)])?;
        self.0.inner.symbols[symbol].debug.push(attached.node);
        Ok(())
    }
}
