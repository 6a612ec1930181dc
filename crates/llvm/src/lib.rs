//! LLVM IR in, as text or bitcode; generic MIR out.
//!
//! [`Reader::new`] indexes the top level of the file and reads everything but the function bodies. Then
//! [`Reader::translate`] translates one body at a time, straight from the text, with no tree in between.
//! Whatever else the file asks for is honoured, harmless, or an error that names it.
//!
//! Bitcode has no translation of its own. Its top level, and its rarer instructions, are spelled as text. So a body may be
//! read from many small texts, and an offset that was noted at the top level is good only in that one.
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
//! | `bitcode/` | Decoding bitcode, and spelling it |
//! | `body/` | Function bodies |

mod attributes;
mod bitcode;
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

pub use bitcode::{is_bitcode, triple as bitcode_triple};
pub use features::{Features, Processor};
pub use index::triple;

use bitcode::Bitcode;
use bumpalo::Bump;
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
pub struct Reader<'a>(ReaderCell<'a>);

/// The file, and for bitcode the text of its top level.
struct Input<'a> {
    source: Source<'a>,
    processor: Processor<'a>,
    bitcode: Option<Bitcode<'a>>,
}

/// All that has been read of the file but its bodies.
struct Outline<'a> {
    source: Source<'a>,
    bitcode: Option<&'a Bitcode<'a>>,
    globals: globals::Globals<'a>,
    types: types::Types<'a>,
    definitions: Vec<Definition<'a>>,
    /// The bodies that are `available_externally`.
    borrowed: Vec<Definition<'a>>,
}

self_cell::self_cell!(
    struct ReaderCell<'a> {
        owner: Input<'a>,
        #[covariant]
        dependent: Outline,
    }
);

/// What one thread keeps from one body to the next.
pub struct Scratch<'a>(ScratchCell<'a>);

/// The text that a thread's tables borrow from: the file's, and the statements that it has spelled from bitcode.
struct Texts<'a> {
    outline: &'a Outline<'a>,
    arena: Bump,
}

struct Tables<'a> {
    types: types::Types<'a>,
    locals: body::Locals<'a>,
    known: body::decoded::Known,
}

self_cell::self_cell!(
    struct ScratchCell<'a> {
        owner: Texts<'a>,
        #[not_covariant]
        dependent: Tables,
    }
);

impl<'a> Outline<'a> {
    fn read(input: &'a Input<'a>, isa: &'static Isa) -> Result<Outline<'a>> {
        let bitcode = input.bitcode.as_ref();
        let (text, start) = bitcode.map_or((input.source.text, 0), |bitcode| (&bitcode.text, bitcode.start));
        let source = Source { text, ..input.source };
        let (mut globals, types, mut definitions) = globals::read(source, start, isa, input.processor)?;
        if let Some(nodes) = bitcode.and_then(|bitcode| bitcode.nodes.clone()) {
            globals.module.symbols.nodes = nodes;
        }
        let is_borrowed =
            |definition: &mut Definition<'_>| !globals.module.symbols[definition.symbol].defined;
        let borrowed = definitions.extract_if(.., is_borrowed).collect();
        Ok(Outline { source, bitcode, globals, types, definitions, borrowed })
    }

    fn most_instructions(&self) -> usize {
        self.bitcode.map_or(0, |bitcode| bitcode.module.most_instructions)
    }
}

impl<'a> Scratch<'a> {
    /// The statements are kept until they take this many bytes. Then the tables start afresh.
    const MAX_SPELLED: usize = 4 << 20;

    fn new(outline: &'a Outline<'a>) -> Scratch<'a> {
        Scratch(ScratchCell::new(Texts { outline, arena: Bump::new() }, |Texts { outline, .. }| {
            let mut locals = body::Locals::default();
            locals.reserve(outline.most_instructions());
            let known = outline.bitcode.map(body::decoded::Known::new).unwrap_or_default();
            Tables { types: outline.types.clone(), locals, known }
        }))
    }

    fn translate(
        &mut self,
        choose: impl for<'o> Fn(&'o Outline<'o>) -> &'o Definition<'o>,
        func: &mut Function,
    ) -> Result<()> {
        if self.0.borrow_owner().arena.allocated_bytes() > Scratch::MAX_SPELLED {
            *self = Scratch::new(self.0.borrow_owner().outline);
        }
        self.0.with_dependent_mut(|Texts { outline, arena }, Tables { types, locals, known }| {
            let Outline { source, globals, .. } = outline;
            match outline.bitcode {
                None => body::translate(*source, globals, types, locals, choose(outline), func),
                Some(bitcode) => {
                    let origin = body::decoded::Origin { bitcode, source: *source, arena };
                    body::decoded::translate(origin, globals, types, locals, known, choose(outline), func)
                }
            }
        })
    }
}

impl<'a> Reader<'a> {
    /// Reads the bitcode of `source` if it has any, or else its text.
    pub fn new(source: Source<'a>, isa: &'static Isa, processor: Processor<'a>) -> Result<Reader<'a>> {
        Features::new(isa, Processor::default(), processor)?;
        let bitcode =
            source.binary.map(Bitcode::read).transpose().map_err(|error| source.locate(0, error))?;
        ReaderCell::try_new(Input { source, processor, bitcode }, |input| Outline::read(input, isa))
            .map(Reader)
    }

    fn outline(&self) -> &Outline<'_> {
        self.0.borrow_dependent()
    }

    /// The symbols and data. Its list of functions is empty.
    pub fn module(&self) -> &Module {
        &self.outline().globals.module
    }

    /// The signature of each function that is declared or defined, if MIR can say it.
    pub fn signatures(&self) -> impl Iterator<Item = (Symbol, &Signature)> {
        let callees = &self.outline().globals.callees;
        callees.iter().filter_map(|(&symbol, callee)| Some((symbol, callee.signature.as_ref().ok()?)))
    }

    pub fn function_count(&self) -> usize {
        self.outline().definitions.len()
    }

    /// A generous guess at the size of the largest function, or zero.
    pub fn most_instructions(&self) -> usize {
        self.outline().most_instructions()
    }

    pub fn scratch(&self) -> Scratch<'_> {
        Scratch::new(self.outline())
    }

    /// Translates and verifies a function into `func`, whose memory it reuses. `scratch` must be this reader's.
    pub fn translate(&self, index: usize, scratch: &mut Scratch<'_>, func: &mut Function) -> Result<()> {
        scratch.translate(|outline| &outline.definitions[index], func)
    }

    fn read_each(
        &self,
        list: for<'o> fn(&'o Outline<'o>) -> &'o [Definition<'o>],
    ) -> impl Iterator<Item = Result<Function>> {
        let mut scratch = self.scratch();
        list(self.outline()).iter().enumerate().map(move |(index, definition)| {
            let mut func = Function::new(self.module().isa, definition.symbol);
            scratch.translate(|outline| &list(outline)[index], &mut func)?;
            func.forget_cfg();
            Ok(func)
        })
    }

    pub fn into_module(mut self) -> Result<Module> {
        let functions = self.read_each(|outline| &outline.definitions).collect::<Result<_>>()?;
        let empty = Module::new(self.module().isa);
        let module =
            self.0.with_dependent_mut(|_, outline| std::mem::replace(&mut outline.globals.module, empty));
        Ok(Module { functions, ..module })
    }

    /// The bodies that the file gives for functions of other modules. They serve only for inlining, so one that is
    /// not supported is left out, and its function is called.
    pub fn read_borrowed(&self) -> Vec<Function> {
        self.read_each(|outline| &outline.borrowed).flatten().collect()
    }
}
