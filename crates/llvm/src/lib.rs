//! LLVM IR text in, generic MIR out.
//!
//! [`Reader::new`] indexes the top level of the file and reads everything but the function bodies. Then
//! [`Reader::translate`] translates one body at a time, straight from the text, with no tree in between.
//! Whatever else the file asks for is honoured, harmless, or an error that names it.
//!
//! | File | Job |
//! |---|---|
//! | `demands`, `features` | The table of what LLVM's code generator reads; what a processor's features change |
//! | `lexer` | Words, names and numbers |
//! | `types` | Types and their layout |
//! | `attributes`, `passing` | Attributes of functions, and of parameters |
//! | `index`, `globals` | Finding the top-level entities, and reading them in order |
//! | `functions`, `variables`, `metadata` | Each kind of entity |
//! | `constants`, `expressions` | Initialisers, and folding constant expressions |
//! | `body/` | Function bodies |

mod attributes;
mod body;
mod constants;
pub mod demands;
mod expressions;
mod features;
mod functions;
mod globals;
mod index;
mod lexer;
mod metadata;
mod passing;
mod types;
mod variables;

pub use features::{Features, Processor};
pub use index::triple;

use functions::Definition;
use mirlin_mir::text::Embedded;
use mirlin_mir::{EntityRef, Frame, Function, Isa, Module, Protector, Result, Signature, Source, Symbol};

/// Reads the module at the top of a `.mir` file, from `start`. The MIR replaces its function bodies.
pub fn read_embedded(source: Source<'_>, start: usize, isa: &'static Isa) -> Result<Embedded> {
    let (globals, _, definitions) = globals::read(source, start, isa, Processor::default())?;
    let defined: Vec<_> = globals.module.symbols.iter().map(|(_, data)| data.defined).collect();
    let mut embedded = Embedded { module: globals.module, functions: Default::default() };
    for definition in definitions.into_iter().filter(|definition| defined[definition.symbol.index()]) {
        let mut func = Function::new(isa, definition.symbol);
        // Only `G_VASTART` needs the signature, so one that we cannot represent is not yet a fault.
        func.signature = globals.callees[&func.symbol].signature.clone().ok();
        func.debug = definition.subprogram.map(mirlin_mir::debug::Debug::new);
        // LLVM protects the stack before it makes MIR.
        let features = definition.processor().choice_under(Processor::default(), isa);
        func.frame = Frame { protector: Protector::None, features, ..definition.frame() };
        let labels = globals.labels.get(&func.symbol).into_iter().flat_map(|labels| labels.values());
        for &symbol in labels.chain([&func.symbol]) {
            embedded.module.symbols[symbol].defined = false;
        }
        embedded.functions.insert(func.symbol, func);
    }
    Ok(embedded)
}

/// Reads one file.
pub struct Reader<'a> {
    source: Source<'a>,
    globals: globals::Globals<'a>,
    types: types::Types<'a>,
    definitions: Vec<Definition<'a>>,
    /// The bodies that are `available_externally`.
    borrowed: Vec<Definition<'a>>,
}

/// What one thread keeps from one body to the next.
pub struct Scratch<'a> {
    types: types::Types<'a>,
    locals: body::Locals<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>, isa: &'static Isa, processor: Processor<'a>) -> Result<Reader<'a>> {
        Features::new(isa, Processor::default(), processor)?;
        let (globals, types, definitions) = globals::read(source, 0, isa, processor)?;
        let (definitions, borrowed) =
            definitions.into_iter().partition(|definition| globals.module.symbols[definition.symbol].defined);
        Ok(Reader { source, globals, types, definitions, borrowed })
    }

    /// The symbols and data. Its list of functions is empty.
    pub fn module(&self) -> &Module {
        &self.globals.module
    }

    /// The signature of each function that is declared or defined, if MIR can say it.
    pub fn signatures(&self) -> impl Iterator<Item = (Symbol, &Signature)> {
        self.globals
            .callees
            .iter()
            .filter_map(|(&symbol, callee)| Some((symbol, callee.signature.as_ref().ok()?)))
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

    fn read_each(&self, definitions: &[Definition<'a>]) -> impl Iterator<Item = Result<Function>> {
        let Scratch { mut types, mut locals } = self.scratch();
        definitions.iter().map(move |definition| {
            let mut func = Function::new(self.module().isa, definition.symbol);
            body::translate(self.source, &self.globals, &mut types, &mut locals, definition, &mut func)
                .map(|()| func)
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
