//! The whole module but its bodies, in the order in which LLVM prints it.
//!
//! Three things in a body must be known before any is translated: the blocks whose addresses it takes, the function's
//! own attachments, and its debug information. So each is looked into here, no further than it must be.

use super::{Numbers, Speller};
use crate::bitcode::codes::{self, metadata, module};
use crate::bitcode::debug::Builder;
use crate::bitcode::function::{Function, Scope, may_have_attachments};
use crate::bitcode::metadata::Item;
use crate::bitcode::module::Module;
use crate::bitcode::types::Shape;
use crate::bitcode::values::ValueId;
use crate::bitcode::{Bitcode, attributes};
use mirlin_mir::Result;

/// The bytes of text that a global takes.
const USUAL_LINE: usize = 128;

struct TopLevel<'m> {
    module: &'m Module<'m>,
    /// The last body that was looked into.
    function: Function,
    numbers: Numbers,
    debug: Option<Builder>,
    text: String,
    names: Vec<u32>,
    headers: Vec<usize>,
    /// Each `blockaddress` that only a body has.
    labels: Vec<(ValueId, u32)>,
}

pub(in crate::bitcode) fn top_level(module: Module<'_>) -> Result<Bitcode<'_>> {
    let mut top = TopLevel {
        module: &module,
        function: Function::default(),
        numbers: Numbers::default(),
        debug: module.has_debug_information().then(Builder::default),
        text: String::with_capacity(module.types.spellings.len() + USUAL_LINE * module.globals.len()),
        names: vec![0; module.globals.len()],
        headers: Vec::with_capacity(module.bodies.len()),
        labels: Vec::new(),
    };
    top.text += &module.types.spellings;
    let start = top.text.len();
    top.spell()?;
    let TopLevel { numbers, debug, text, names, headers, .. } = top;
    let nodes = debug.map(Builder::finish).transpose()?.map(Into::into);
    Ok(Bitcode { module, numbers, text, start, names, headers, nodes })
}

impl<'m> TopLevel<'m> {
    fn speller(&mut self) -> Speller<'_> {
        Speller::new(Scope { module: self.module, function: &self.function }, &self.numbers, &mut self.text)
    }

    fn globals(&self, code: u64) -> impl Iterator<Item = ValueId> + use<'m> {
        (0..).zip(&self.module.globals).filter(move |entry| entry.1.code == code).map(|entry| entry.0)
    }

    fn spell(&mut self) -> Result<()> {
        let module = self.module;
        let order = [module::VARIABLE, module::ALIAS, module::IFUNC, module::FUNCTION];
        let unnamed = order.map(|code| self.globals(code)).into_iter().flatten();
        self.numbers.unnamed =
            unnamed.filter(|&id| module.globals[id as usize].name.is_empty()).zip(0..).collect();
        if let Some(debug) = &mut self.debug {
            debug.add_module(Scope { module, function: &self.function }, &mut self.numbers.debug)?;
        }

        self.speller().properties().types()?.comdats()?;
        for code in [module::VARIABLE, module::ALIAS, module::IFUNC] {
            for id in self.globals(code) {
                self.names[id as usize] = self.text.len() as u32;
                let mut speller = self.speller();
                if code == module::VARIABLE { speller.variable(id) } else { speller.alias(id) }?
                    .check_size()?;
            }
        }
        for id in self.globals(module::FUNCTION) {
            let name = module.globals[id as usize].name;
            self.function(id).map_err(|error| error.in_function(&String::from_utf8_lossy(name)))?;
        }
        self.function.reset(0);
        let labels = std::mem::take(&mut self.labels);
        self.speller().attribute_groups().named_metadata(&labels).map(drop)
    }

    fn function(&mut self, id: ValueId) -> Result<()> {
        let module = self.module;
        let index = self.headers.len();
        let mut attachments = Vec::new();
        if module.bodies.get(index).is_some_and(|body| body.0 == id) {
            self.headers.push(self.text.len());
            if self.debug.is_some() || may_have_attachments(module, index) {
                self.function.read(module, index)?;
                attachments = std::mem::take(&mut self.function.attachments);
            } else {
                self.function.read_constants(module, index)?;
            }
            self.labels.append(&mut self.function.values.labels);
            if let Some(debug) = &mut self.debug {
                debug.add_function(
                    Scope { module, function: &self.function },
                    &attachments,
                    &mut self.numbers.debug,
                )?;
            }
        } else if let Some(debug) = &mut self.debug {
            debug.add_declaration(module, id, &mut self.numbers.debug)?;
        }
        self.speller().header_start(id)?;
        self.names[id as usize] = self.text.len() as u32;
        self.speller().header_end(id, &attachments)?.check_size().map(drop)
    }
}

impl Speller<'_> {
    fn properties(&mut self) -> &mut Self {
        for (code, text) in &self.scope.module.properties {
            let keyword = match *code {
                module::TRIPLE => "target triple = ",
                module::DATA_LAYOUT => "target datalayout = ",
                module::SOURCE_FILENAME => "source_filename = ",
                _ => {
                    for line in text.strip_suffix(b"\n").unwrap_or(text).split(|&byte| byte == b'\n') {
                        self.put("module asm ").string(line).put("\n");
                    }
                    continue;
                }
            };
            self.put(keyword).string(text).put("\n");
        }
        self
    }

    fn types(&mut self) -> Result<&mut Self> {
        let types = &self.scope.module.types;
        for (id, shape) in types.all() {
            if let Shape::Struct { fields, is_packed, name: Some(_) } = shape {
                let (open, close) = crate::bitcode::types::struct_brackets(*is_packed);
                self.put(types.spelling(id)).put(" = type ").put(open);
                self.each(fields, |speller, &field| Ok(speller.put(types.spelling(field))))?
                    .put(close)
                    .put("\n");
            }
        }
        Ok(self)
    }

    fn comdats(&mut self) -> Result<&mut Self> {
        for &(name, kind) in &self.scope.module.comdats {
            self.name("$", name)
                .put(" = comdat ")
                .put(codes::COMDAT_KINDS.get(kind)?)
                .put("\n")
                .check_size()?;
        }
        Ok(self)
    }

    fn attribute_groups(&mut self) -> &mut Self {
        for (index, group) in (0u64..).zip(&self.scope.module.attributes.groups) {
            if group.slot == attributes::FUNCTION {
                self.put("attributes #").number(index).put(" = { ").put(&group.text).put("}\n");
            }
        }
        self
    }

    /// These nodes have numbers of their own, since those of the debug information take their place once the text is read.
    fn named_metadata(&mut self, labels: &[(ValueId, u32)]) -> Result<&mut Self> {
        // The reader makes a symbol for each label that the text mentions.
        self.put("!0 = !{")
            .each(labels, |speller, &(function, block)| speller.put("ptr ").block_address(function, block))?;
        self.put("}\n");
        let mut first = 1;
        for (name, nodes) in &self.scope.module.metadata.named {
            let numbers = first..first + nodes.len() as u64;
            first = numbers.end;
            self.name("!", name)
                .put(" = !{")
                .each(numbers.clone(), |speller, number| Ok(speller.put("!").number(number)))?;
            self.put("}\n");
            for (number, &node) in numbers.zip(nodes) {
                self.put("!").number(number).put(" = ");
                match self.scope.metadata(node)? {
                    Item::Node(metadata::TUPLE | metadata::DISTINCT_TUPLE, _) => self.metadata(node)?,
                    Item::Node(metadata::COMPILE_UNIT, _) => self.put("!DICompileUnit()"),
                    _ => self.put("!{}"),
                };
                self.put("\n").check_size()?;
            }
        }
        Ok(self)
    }
}
