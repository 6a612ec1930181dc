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
use mirlin_mir::{EntityRef, Function, Isa, Module, Result, Source};

/// Reads the module at the top of a `.mir` file, from `start`. The MIR replaces its function bodies.
pub fn read_embedded(source: Source<'_>, start: usize, isa: &'static Isa) -> Result<Embedded> {
    let (globals, _, definitions) = globals::read(source, start, isa)?;
    let defined: Vec<_> = globals.module.symbols.iter().map(|(_, data)| data.defined).collect();
    let mut embedded = Embedded { module: globals.module, functions: Default::default() };
    for definition in definitions.into_iter().filter(|definition| defined[definition.symbol.index()]) {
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
    /// The bodies that are `available_externally`.
    borrowed: Vec<globals::Definition<'a>>,
}

/// What one thread keeps from one body to the next.
pub struct Scratch<'a> {
    types: types::Types<'a>,
    locals: body::Locals<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>, isa: &'static Isa) -> Result<Reader<'a>> {
        let (globals, types, definitions) = globals::read(source, 0, isa)?;
        let (definitions, borrowed) =
            definitions.into_iter().partition(|definition| globals.module.symbols[definition.symbol].defined);
        Ok(Reader { source, globals, types, definitions, borrowed })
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

    fn read_each(&self, definitions: &[globals::Definition<'a>]) -> impl Iterator<Item = Result<Function>> {
        let Scratch { mut types, mut locals } = self.scratch();
        definitions.iter().map(move |definition| {
            let mut func = Function::new(self.module().isa, definition.symbol);
            body::translate(self.source, &self.globals, &mut types, &mut locals, definition, &mut func)
                .map(|()| func)
        })
    }

    /// The module with all its functions.
    pub fn read_all(&self) -> Result<Module> {
        Ok(Module {
            functions: self.read_each(&self.definitions).collect::<Result<_>>()?,
            ..self.module().clone()
        })
    }

    pub fn into_module(self) -> Result<Module> {
        let functions = self.read_each(&self.definitions).collect::<Result<_>>()?;
        Ok(Module { functions, ..self.globals.module })
    }

    /// The bodies that the file gives for functions of other modules. They serve only for inlining, so one that is
    /// not supported is left out, and its function is called.
    pub fn read_borrowed(&self) -> Vec<Function> {
        self.read_each(&self.borrowed).flatten().collect()
    }
}
