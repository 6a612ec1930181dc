//! LLVM IR text in, generic MIR out.
//!
//! [`Reader::new`] indexes the top level of the file and reads everything but the function bodies. Then
//! [`Reader::next_function`] translates one body at a time, straight from the text, with no tree in between.
//! Debug information is kept. Metadata and attributes that only permit optimisations are dropped. Anything else that is not supported is an
//! error that names it.
//!
//! | File | Job |
//! |---|---|
//! | `lexer` | Words, names and numbers |
//! | `types` | Types and their layout |
//! | `attributes` | Attributes of parameters and functions |
//! | `index`, `globals` | Finding the top-level entities, and reading them |
//! | `constants` | Constant expressions and initialisers |
//! | `body/` | Function bodies |

mod attributes;
mod body;
mod constants;
mod globals;
mod index;
mod lexer;
mod types;

use mirlin_mir::text::Embedded;
use mirlin_mir::{Function, Isa, Module, Result, Source};

/// Reads the module at the top of a `.mir` file, from `start`. The MIR replaces its function bodies.
pub fn read_embedded(source: Source<'_>, start: usize, isa: &'static Isa) -> Result<Embedded> {
    let (globals, _, definitions) = globals::read(source, start, isa)?;
    let mut embedded = Embedded { module: globals.module, functions: Default::default() };
    for definition in definitions {
        let mut func = Function::new(isa, definition.symbol);
        // Only `G_VASTART` needs the signature, so one that we cannot represent is not yet a fault.
        func.signature = globals.signatures[&func.symbol].clone().ok();
        func.debug = definition.subprogram.map(mirlin_mir::debug::Debug::new);
        func.frame.keeps_frame_pointer = definition.effects.frame_pointer;
        let labels = globals.labels.get(&func.symbol).into_iter().flat_map(|labels| labels.values());
        labels.chain([&func.symbol]).for_each(|&symbol| embedded.module.symbols[symbol].defined = false);
        embedded.functions.insert(func.symbol, func);
    }
    Ok(embedded)
}

/// Reads one file.
pub struct Reader<'a> {
    source: Source<'a>,
    globals: globals::Globals<'a>,
    types: types::Types<'a>,
    definitions: std::vec::IntoIter<globals::Definition<'a>>,
    locals: body::Locals<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>, isa: &'static Isa) -> Result<Reader<'a>> {
        let (globals, types, definitions) = globals::read(source, 0, isa)?;
        Ok(Reader {
            source,
            globals,
            types,
            definitions: definitions.into_iter(),
            locals: body::Locals::default(),
        })
    }

    /// The symbols and data. Its list of functions is empty.
    pub fn module(&self) -> &Module {
        &self.globals.module
    }

    /// Translates and verifies the next function into `func`, whose memory it reuses.
    /// Returns false when there are no more.
    pub fn next_function(&mut self, func: &mut Function) -> Result<bool> {
        let Some(definition) = self.definitions.next() else {
            return Ok(false);
        };
        body::translate(self.source, &self.globals, &mut self.types, &mut self.locals, &definition, func)?;
        Ok(true)
    }

    /// Reads all the functions that are left into the module.
    pub fn into_module(mut self) -> Result<Module> {
        while let Some(definition) = self.definitions.as_slice().first() {
            let mut func = Function::new(self.module().isa, definition.symbol);
            self.next_function(&mut func)?;
            self.globals.module.functions.push(func);
        }
        Ok(self.globals.module)
    }
}
