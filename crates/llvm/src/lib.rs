//! LLVM IR text in, generic MIR out.
//!
//! [`Reader::new`] indexes the top level of the file and reads everything but the function bodies. Then
//! [`Reader::translate`] translates one body at a time, straight from the text, with no tree in between.
//! Debug information and branch weights are kept. Other metadata, and attributes that only permit optimisations, are
//! dropped. Anything else that is not supported is an error that names it.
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
    definitions: Vec<globals::Definition<'a>>,
}

/// What one thread keeps from one body to the next.
pub struct Scratch<'a> {
    types: types::Types<'a>,
    locals: body::Locals<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>, isa: &'static Isa) -> Result<Reader<'a>> {
        let (globals, types, definitions) = globals::read(source, 0, isa)?;
        Ok(Reader { source, globals, types, definitions })
    }

    /// The symbols and data. Its list of functions is empty.
    pub fn module(&self) -> &Module {
        &self.globals.module
    }

    pub fn function_count(&self) -> usize {
        self.definitions.len()
    }

    pub fn scratch(&self) -> Scratch<'a> {
        Scratch { types: self.types.clone(), locals: body::Locals::default() }
    }

    /// Translates and verifies a function into `func`, whose memory it reuses.
    pub fn translate(
        &self,
        index: usize,
        Scratch { types, locals }: &mut Scratch<'a>,
        func: &mut Function,
    ) -> Result<()> {
        body::translate(self.source, &self.globals, types, locals, &self.definitions[index], func)
    }

    /// Reads all the functions into the module.
    pub fn into_module(mut self) -> Result<Module> {
        let mut scratch = self.scratch();
        for index in 0..self.definitions.len() {
            let mut func = Function::new(self.module().isa, self.definitions[index].symbol);
            self.translate(index, &mut scratch, &mut func)?;
            self.globals.module.functions.push(func);
        }
        Ok(self.globals.module)
    }
}
