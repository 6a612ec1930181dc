//! Modules, and their functions.
//!
//! | File | Job |
//! |---|---|
//! | `text`, `clif` | The languages that a module is read from |
//! | `symbols` | Declaring names, and finding them again |
//! | `data` | Data objects and aliases |
//! | `linking` | What is said of a symbol to the optimiser, the linker and the loader |

#[cfg(feature = "cranelift")]
mod clif;
mod data;
mod linking;
mod symbols;
mod text;

#[cfg(feature = "cranelift")]
pub use clif::{ClifFunctionId, cranelift_codegen};
pub use data::Data;
pub(crate) use text::Language;
pub use text::Text;

use crate::{FunctionBuilder, Signature, Target};
use mirlin_mir::{self as mir, Error, Result, Source, Symbol, SymbolKind};
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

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

    /// The target of the module that declares it.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The signature that it was declared with.
    pub fn signature(&self) -> &Signature {
        &self.signature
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
    /// That of each function that is declared or defined with one.
    signatures: FxHashMap<Symbol, Signature>,
    /// The data that [`Module::string`] has made.
    strings: FxHashMap<Box<[u8]>, SymbolId>,
    /// The number in the name of the next anonymous symbol.
    anonymous: u32,
}

impl Module {
    /// An empty module.
    #[doc(alias = "triple")]
    pub fn new(target: Target) -> Module {
        Module::around(mir::Module::new(target.0.isa), target)
    }

    fn around(inner: mir::Module, target: Target) -> Module {
        Module {
            target,
            inner,
            stamp: Stamp::new(),
            settings: Settings::default(),
            signatures: FxHashMap::default(),
            strings: FxHashMap::default(),
            anonymous: 0,
        }
    }

    /// Reads a module from text.
    pub fn parse(text: &Text<'_>) -> Result<Module> {
        Error::contain(crate::pipeline::READING, || Module::read(text))
    }

    fn read(text: &Text<'_>) -> Result<Module> {
        let target = text.target()?;
        let mut signatures = FxHashMap::default();
        let inner = match text.language {
            Language::Llvm => {
                let reader = mirlin_llvm::Reader::new(text.source, target.0.isa, text.processor)?;
                signatures.extend(reader.signatures().map(|(symbol, signature)| (symbol, signature.clone())));
                reader.into_module()?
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
        signatures
            .extend(inner.functions.iter().filter_map(|func| Some((func.symbol, func.signature.clone()?))));
        // A loop of aliases is refused when the module is compiled.
        for alias in inner.resolved_aliases().unwrap_or_default().into_iter().filter(|alias| {
            alias.offset == 0 && inner.symbols[alias.symbol].kind != mirlin_mir::SymbolKind::Indirect
        }) {
            signatures
                .extend(signatures.get(&alias.target).cloned().map(|signature| (alias.symbol, signature)));
        }
        let mut module = Module::around(inner, target);
        module.signatures = signatures;
        Ok(module)
    }

    /// The target that the module is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Keeps one register for the runtime's [context](FunctionBuilder::context) in every function, whether it is defined
    /// already or later: r15, x21 or `$s7`. No function allocates, saves or restores it.
    #[doc(alias = "reservesContext")]
    pub fn reserve_context(&mut self) {
        self.change_settings(Settings { reserves_context: true, ..self.settings });
    }

    /// Gives every call in every function a stack map, so that a collector can walk the stack and find the
    /// [references](FunctionBuilder::mark_reference). Each function then has a frame pointer.
    #[doc(alias = "stackMaps")]
    pub fn enable_stack_maps(&mut self) {
        self.change_settings(Settings { stack_maps: true, ..self.settings });
    }

    fn change_settings(&mut self, settings: Settings) {
        self.settings = settings;
        for func in self.inner.functions.iter_mut() {
            settings.apply(func);
        }
    }

    /// Verifies a function's body and adds it. After an error the module is as it was, and
    /// [`Error::function_text`] has the body.
    pub fn define_function(&mut self, builder: FunctionBuilder) -> Result<()> {
        self.check_declared(builder.symbol(), &[SymbolKind::Function])?;
        let func = Error::contain("verifier", || builder.finish(&mut self.inner.symbols, self.settings))?;
        self.inner.functions.push(func);
        Ok(())
    }

    fn position_of(&self, name: &str) -> Result<usize> {
        let mir::Module { functions, symbols, .. } = &self.inner;
        let index =
            symbols.find(name).and_then(|symbol| functions.iter().position(|func| func.symbol == symbol));
        index.ok_or_else(|| Error::symbol(format!("function '{name}' is not defined")))
    }

    /// One function of the module, as MIR text.
    pub fn function_text(&self, name: &str) -> Result<String> {
        let mut out = String::new();
        mir::text::print_function(
            &self.inner.functions[self.position_of(name)?],
            &self.inner.symbols,
            &mut out,
        );
        Ok(out)
    }

    /// The PHIs that a function's variables become, each with its input from each predecessor. It is what
    /// [`Options::trace_phi`](crate::Options::trace_phi) prints.
    pub fn trace_phis(&self, name: &str) -> Result<String> {
        let mut func = self.inner.functions[self.position_of(name)?].clone();
        if !func.properties.contains(mir::Properties::SSA) {
            func.merges = mir::edit::synthesize_phis(&mut func)?;
        }
        Ok(crate::pipeline::describe_phis(&func, &self.inner.symbols, &func.merges))
    }

    /// Takes away a function's body, as after an error that names it. The function stays declared: give it
    /// another body through the result, or leave it to the linker.
    pub fn remove_function(&mut self, name: &str) -> Result<FunctionId> {
        let func = self.inner.functions.remove(self.position_of(name)?);
        let symbols = &mut self.inner.symbols;
        for symbol in func.blocks.values().filter_map(|block| block.label).chain([func.symbol]) {
            symbols[symbol].defined = false;
        }
        Ok(FunctionId {
            symbol: SymbolId { symbol: func.symbol, module: self.stamp },
            signature: func.signature.unwrap_or_default(),
            target: self.target,
        })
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
        mir::text::print_header(&self.inner, &self.target.0.full_triple(), &mut out);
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
