//! Modules, and their text.

#[cfg(feature = "cranelift")]
mod clif;
mod linking;

#[cfg(feature = "cranelift")]
pub use clif::{ClifFunctionId, cranelift_codegen};

use crate::{FunctionBuilder, Inlining, Linkage, Signature, Target};
use mirlin_mir::{self as mir, Error, Result, Source, Symbol, SymbolKind};
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Llvm,
    Mir,
    #[cfg(feature = "cranelift")]
    Clif,
}

/// A module as text, with the name that errors give for its file.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) language: Language,
    target: Option<Target>,
    pub(crate) processor: mirlin_llvm::Processor<'a>,
}

impl<'a> Text<'a> {
    /// The size of the largest text, in bytes.
    pub const MAX_SIZE: usize = 1 << 31;

    /// LLVM IR, as in a `.ll` file.
    pub fn llvm_ir(name: &'a str, text: &'a str) -> Text<'a> {
        Text {
            source: Source::new(name, text),
            language: Language::Llvm,
            target: None,
            processor: Default::default(),
        }
    }

    /// MIR, as in a `.mir` file.
    pub fn mir(name: &'a str, text: &'a str) -> Text<'a> {
        Text { language: Language::Mir, ..Text::llvm_ir(name, text) }
    }

    /// Chooses the target. Without this it is the one that the text names, or else the host.
    pub fn for_target(self, target: Target) -> Text<'a> {
        Text { target: Some(target), ..self }
    }

    /// Names a processor and a list of features such as `+avx2,-fma`, as `-mcpu` and `-mattr` do. Either may be empty.
    /// The features go to [`Target::with_features`]. Reading fails where code that lacks one would be wrong.
    pub fn for_processor(self, name: &'a str, features: &'a str) -> Text<'a> {
        Text { processor: mirlin_llvm::Processor { name, features }, ..self }
    }

    /// The target that the text is for. Fails if that is unknown, or if the text is too large or has bare carriage returns.
    pub fn target(&self) -> Result<Target> {
        Ok(self.named_target()?.with_features(self.processor.features))
    }

    fn named_target(&self) -> Result<Target> {
        let source = self.source;
        if source.text.len() > Text::MAX_SIZE {
            return Err(
                source.error(0, format!("the text is larger than the limit of {} bytes", Text::MAX_SIZE))
            );
        }
        // Otherwise a comment would silently take in the lines after it.
        let is_bare =
            |&offset: &usize| source.text.as_bytes().get(offset + 1).is_some_and(|&next| next != b'\n');
        if let Some(offset) = memchr::memchr_iter(b'\r', source.text.as_bytes()).find(is_bare) {
            return Err(
                source.error(offset, "a line ends in a bare carriage return; save the file with LF or CRLF")
            );
        }
        let named = match (self.target, self.language) {
            (Some(target), _) => return Ok(target),
            (None, Language::Llvm) => mirlin_llvm::triple(source).map(String::from),
            (None, Language::Mir) => mir::text::parse_triple(source)?,
            #[cfg(feature = "cranelift")]
            (None, Language::Clif) => {
                let host = Target::host().ok().map(Target::triple);
                mirlin_clif::parse_triple(source, |triple| {
                    Target::from_triple(triple).ok().map(Target::triple) == host
                })
            }
        };
        match named.filter(|triple| !triple.is_empty()) {
            Some(triple) => Target::from_triple(&triple).map_err(|error| {
                source.locate(
                    source.text.find(&format!("\"{triple}")).or(source.text.find(&triple)).unwrap_or(0),
                    error,
                )
            }),
            None => Target::host(),
        }
    }
}

/// Tells one module or builder from every other, so that an id cannot be taken to the wrong one.
/// No output depends on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Stamp(u32);

impl Stamp {
    pub fn new() -> Stamp {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Stamp(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A name in a [`Module`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SymbolId {
    pub(crate) symbol: Symbol,
    pub(crate) module: Stamp,
}

/// A declared function: what is needed to call it or to build its body.
#[derive(Clone, Debug)]
pub struct FunctionId {
    pub(crate) symbol: SymbolId,
    pub(crate) signature: Signature,
    pub(crate) target: Target,
}

impl FunctionId {
    /// The function's name, for taking its address.
    pub fn symbol(&self) -> SymbolId {
        self.symbol
    }

    /// The signature that it was declared with.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }
}

#[derive(Clone, Debug)]
enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    Address(SymbolId, i64),
}

/// The contents of a data object, given in order.
#[derive(Clone, Debug)]
pub struct Data {
    writable: bool,
    align: u64,
    pieces: Vec<Piece>,
}

impl Data {
    /// Empty data that the program only reads, aligned to `align` bytes.
    pub fn constant(align: u64) -> Data {
        Data { writable: false, align, pieces: Vec::new() }
    }

    /// Empty data that the program may write, aligned to `align` bytes.
    pub fn variable(align: u64) -> Data {
        Data { writable: true, ..Data::constant(align) }
    }

    fn with(mut self, piece: Piece) -> Data {
        self.pieces.push(piece);
        self
    }

    /// Appends bytes.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Data {
        self.with(Piece::Bytes(bytes.into()))
    }

    /// Appends zero bytes.
    pub fn zeros(self, count: u64) -> Data {
        self.with(Piece::Zeros(count))
    }

    /// Appends a pointer to `offset` bytes past `symbol`.
    pub fn address(self, symbol: SymbolId, offset: i64) -> Data {
        self.with(Piece::Address(symbol, offset))
    }
}

/// What a runtime asks of every function of a module.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    reserves_context: bool,
    stack_maps: bool,
}

impl Settings {
    /// After allocation it is too late to set a register aside.
    pub fn apply(self, func: &mut mir::Function) {
        if !func.properties.contains(mir::Properties::NO_VREGS) {
            func.frame.reserves_context |= self.reserves_context;
            func.frame.stack_maps |= self.stack_maps;
        }
    }
}

/// Functions and data that are compiled together. All that it holds has passed the verifier.
/// It displays as MIR text.
#[derive(Clone)]
pub struct Module {
    pub(crate) target: Target,
    pub(crate) inner: mir::Module,
    pub(crate) stamp: Stamp,
    settings: Settings,
}

impl Module {
    /// An empty module.
    pub fn new(target: Target) -> Module {
        Module {
            target,
            inner: mir::Module::new(target.0.isa),
            stamp: Stamp::new(),
            settings: Settings::default(),
        }
    }

    /// Reads a module from text.
    pub fn parse(text: &Text<'_>) -> Result<Module> {
        Error::contain(crate::pipeline::READING, || Module::read(text))
    }

    fn read(text: &Text<'_>) -> Result<Module> {
        let target = text.target()?;
        let inner = match text.language {
            Language::Llvm => {
                mirlin_llvm::Reader::new(text.source, target.0.isa, text.processor)?.into_module()?
            }
            Language::Mir => {
                let read_embedded = |source: Source<'_>, start: usize| {
                    mirlin_llvm::read_embedded(source, start, target.0.isa)
                };
                mir::text::parse_module(text.source, target.0.isa, &read_embedded)?
            }
            #[cfg(feature = "cranelift")]
            Language::Clif => mirlin_clif::parse_module(text.source, target.0.isa)?,
        };
        if text.language != Language::Llvm {
            let features = mirlin_llvm::Features::new(target.0.isa, Default::default(), text.processor)?;
            for func in &inner.functions {
                features.check(func, &inner.symbols).map_err(|error| func.explain(error, &inner.symbols))?;
            }
        }
        Ok(Module { target, inner, stamp: Stamp::new(), settings: Settings::default() })
    }

    /// The target that the module is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Keeps one register for the runtime's [context](FunctionBuilder::context) in every function, whether it is defined
    /// already or later: r15, x21 or `$s7`. No function allocates, saves or restores it.
    pub fn reserve_context(&mut self) {
        self.change_settings(Settings { reserves_context: true, ..self.settings });
    }

    /// Gives every call in every function a stack map, so that a collector can walk the stack and find the
    /// [references](FunctionBuilder::mark_reference). Each function then has a frame pointer.
    pub fn enable_stack_maps(&mut self) {
        self.change_settings(Settings { stack_maps: true, ..self.settings });
    }

    fn change_settings(&mut self, settings: Settings) {
        self.settings = settings;
        for func in self.inner.functions.iter_mut() {
            settings.apply(func);
        }
    }

    fn declare(&mut self, name: &str, kind: SymbolKind, linkage: Linkage) -> Result<SymbolId> {
        let data = mir::SymbolData { name: name.to_owned(), kind, linkage, ..Default::default() };
        let symbol = self.inner.symbols.declare_as(data)?;
        Ok(SymbolId { symbol, module: self.stamp })
    }

    /// Declares a function. If it is never defined, the linker or the JIT's host must provide it.
    pub fn declare_function(
        &mut self,
        name: &str,
        signature: Signature,
        linkage: Linkage,
    ) -> Result<FunctionId> {
        Ok(FunctionId {
            symbol: self.declare(name, SymbolKind::Function, linkage)?,
            signature,
            target: self.target,
        })
    }

    /// Declares a data object. If it is never defined, the linker or the JIT's host must provide it.
    pub fn declare_data(&mut self, name: &str, linkage: Linkage) -> Result<SymbolId> {
        self.declare(name, SymbolKind::Data, linkage)
    }

    /// Declares a data object of which each thread has its own copy.
    pub fn declare_thread_local(&mut self, name: &str, linkage: Linkage) -> Result<SymbolId> {
        self.declare(name, SymbolKind::ThreadLocal, linkage)
    }

    pub(crate) fn check_declared(&self, id: SymbolId, kinds: &[SymbolKind]) -> Result<Symbol> {
        let symbols = &self.inner.symbols;
        if id.module == self.stamp && symbols.contains(id.symbol) && kinds.contains(&symbols[id.symbol].kind)
        {
            return Ok(id.symbol);
        }
        Err(Error::new("the symbol was declared in another module, or as another kind of thing"))
    }

    /// Verifies a function's body and adds it. After an error the module is as it was.
    pub fn define_function(&mut self, builder: FunctionBuilder) -> Result<()> {
        self.check_declared(builder.symbol(), &[SymbolKind::Function])?;
        let func = Error::contain("verifier", || builder.finish(&self.inner, self.settings))?;
        self.inner.symbols.define(func.symbol)?;
        self.inner.functions.push(func);
        Ok(())
    }

    /// Tells the inliner, which runs at [`OptLevel::O3`](crate::OptLevel::O3), how to treat a function.
    pub fn set_inlining(&mut self, function: &FunctionId, inlining: Inlining) -> Result<()> {
        let symbol = self.check_declared(function.symbol, &[SymbolKind::Function])?;
        self.inner.symbols[symbol].inlining = inlining;
        Ok(())
    }

    /// Makes a function, which has no parameters or results, run before `main` or when a [`Jit`](crate::Jit) loads
    /// the module. Lower priorities run earlier. C's default is `u16::MAX`, and its runtime reserves those up to 100.
    pub fn add_constructor(&mut self, function: &FunctionId, priority: u16) -> Result<()> {
        self.add_initializer(function, priority, false)
    }

    /// Makes a function, which has no parameters or results, run at exit or when a [`Jit`](crate::Jit) frees the
    /// module. Lower priorities run later.
    pub fn add_destructor(&mut self, function: &FunctionId, priority: u16) -> Result<()> {
        self.add_initializer(function, priority, true)
    }

    fn add_initializer(&mut self, id: &FunctionId, priority: u16, at_exit: bool) -> Result<()> {
        let function = self.check_declared(id.symbol, &[SymbolKind::Function])?;
        if !id.signature.params.is_empty() || !id.signature.results.is_empty() {
            let name = &self.inner.symbols[function].name;
            return Err(Error::new(format!(
                "'{name}' has parameters or results, so it cannot be a constructor or destructor"
            )));
        }
        self.inner.initializers.push(mir::Initializer { function, priority, at_exit, key: None });
        Ok(())
    }

    /// Takes away a function's body, as after an error that names it. The function stays declared: give it
    /// another body through the result, or leave it to the linker.
    pub fn remove_function(&mut self, name: &str) -> Result<FunctionId> {
        let mir::Module { functions, symbols, .. } = &mut self.inner;
        let index =
            symbols.find(name).and_then(|symbol| functions.iter().position(|func| func.symbol == symbol));
        let func =
            functions.remove(index.ok_or_else(|| Error::new(format!("function '{name}' is not defined")))?);
        for symbol in func.blocks.values().filter_map(|block| block.label).chain([func.symbol]) {
            symbols[symbol].defined = false;
        }
        Ok(FunctionId {
            symbol: SymbolId { symbol: func.symbol, module: self.stamp },
            signature: func.signature.unwrap_or_default(),
            target: self.target,
        })
    }

    /// Gives a data object its contents. After an error the module is as it was.
    pub fn define_data(&mut self, symbol: SymbolId, contents: Data) -> Result<()> {
        let symbol = self.check_declared(symbol, &[SymbolKind::Data, SymbolKind::ThreadLocal])?;
        if !contents.align.is_power_of_two() || contents.align > mir::Frame::MAX_SIZE {
            return Err(Error::new(format!(
                "the alignment {} is not a power of two up to 2^30",
                contents.align
            )));
        }
        let mut data = mir::Data::new(symbol, contents.writable);
        for piece in contents.pieces {
            match piece {
                Piece::Bytes(bytes) => data.push_bytes(&bytes)?,
                Piece::Zeros(count) => data.push_zeros(count)?,
                Piece::Address(target, offset) => {
                    let target = self.check_declared(target, &[SymbolKind::Data, SymbolKind::Function])?;
                    data.push_address(self.target.pointer().bytes() as u8, target, offset, None)?;
                }
            }
        }
        self.inner.symbols.define(symbol)?;
        self.inner.symbols[symbol].align = Some(contents.align);
        self.inner.data.push(data);
        Ok(())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Some(func) = self.inner.functions.pop() {
            crate::builder::recycle(func);
        }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = String::new();
        mir::text::print_header(&self.inner, &mut out);
        for func in self.inner.functions.iter() {
            mir::text::print_function(func, &self.inner.symbols, &mut out);
        }
        f.write_str(&out)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
