//! What is loaded: code that is compiled, and knows nothing of the linker that it will meet.

use crate::names::{self, Claim};
use crate::{arch, descriptors, os, refusals, rewrite};
use mirlin_emit::{Image, read_elf};
use mirlin_mir::{Alias, Error, Function, Module, Result, Symbol, SymbolKind, SymbolTable, System};
use mirlin_target::Target;
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// Compiles a module for this process.
pub type Compile<'a> = &'a mut dyn FnMut(&Module) -> Result<Image>;

/// A thread-local object that a unit defines.
#[derive(Clone)]
pub(crate) struct Template {
    pub symbol: Symbol,
    pub size: u64,
    pub align: u64,
    pub is_zero: bool,
}

#[derive(Clone, Default)]
pub(crate) struct ThreadLocals {
    /// A reference to one of these leads to its variable, and not to any thread's copy.
    pub symbols: FxHashSet<Symbol>,
    pub templates: Vec<Template>,
    pub aliases: Vec<Alias>,
}

#[derive(Clone)]
pub struct Unit<'a> {
    pub(crate) image: Image,
    pub(crate) symbols: Cow<'a, SymbolTable>,
    /// That of each definition that is not local.
    pub(crate) claims: Vec<(Symbol, Claim)>,
    pub(crate) thread_locals: ThreadLocals,
    /// Its functions assume nothing of each other, and their claims have their signatures.
    pub(crate) is_redefinable: bool,
}

impl ThreadLocals {
    fn of(module: &Module) -> Result<ThreadLocals> {
        let Module { symbols, data, .. } = module;
        let all = symbols.declared().filter(|entry| entry.1.kind == SymbolKind::ThreadLocal);
        let mut found =
            ThreadLocals { symbols: all.map(|entry| entry.0).collect(), ..ThreadLocals::default() };
        if found.symbols.is_empty() {
            return Ok(found);
        }
        for data in data.iter().filter(|data| found.symbols.contains(&data.symbol)) {
            let align = symbols[data.symbol].align.unwrap_or(16);
            found.templates.push(Template {
                symbol: data.symbol,
                size: data.size(),
                align,
                is_zero: data.is_zero(),
            });
        }
        for alias in module.resolved_aliases()? {
            match [alias.symbol, alias.target].map(|symbol| found.symbols.contains(&symbol)) {
                [true, true] => found.aliases.push(alias),
                [false, false] => {}
                _ => {
                    let name = &symbols[alias.symbol].name;
                    return Err(Error::new(format!(
                        "only one of alias '{name}' and its target is thread-local"
                    )));
                }
            }
        }
        Ok(found)
    }
}

impl<'a> Unit<'a> {
    /// If it is `redefinable`, `compile` must not let one exported function assume anything of another.
    pub fn compile(source: &'a Module, redefinable: bool, compile: Compile<'_>) -> Result<Unit<'a>> {
        Ok(Unit::compile_some(source, redefinable, false, compile)?.0)
    }

    /// If it is `lazy`, this leaves out the functions that can wait for their first call, and returns them.
    pub(crate) fn compile_some(
        source: &'a Module,
        redefinable: bool,
        lazy: bool,
        compile: Compile<'_>,
    ) -> Result<(Unit<'a>, Vec<Function>)> {
        let architecture = source.isa.triple.split('-').next().unwrap_or_default();
        if source.isa.system != os::SYSTEM || !arch::NAMES.contains(&architecture) {
            return Err(Error::unsupported(format!(
                "code for {} cannot run in this process",
                source.isa.triple
            )));
        }
        refusals::check_names(source)?;
        let thread_locals = ThreadLocals::of(source)?;
        let mut module = Cow::Borrowed(source);
        if !thread_locals.symbols.is_empty() {
            rewrite::call_for_thread_locals(module.to_mut(), &thread_locals.symbols)?;
        }
        rewrite::reach_large_data(&mut module);
        rewrite::keep_unwind_tables(&mut module);
        let deferred = if lazy { rewrite::take_separable(module.to_mut()) } else { Vec::new() };
        let mut image = compile(&module)?;
        for data in module.data.iter().filter(|data| data.writable) {
            if let Some(place) = image.places[data.symbol] {
                image.sections[place.section].holds_variable = true;
            }
        }
        let mut claims = names::claims(source, redefinable);
        let symbols = match (image.symbols.take(), module) {
            (Some(symbols), _) => {
                refusals::check_assembled(&image, &symbols)?;
                let is_new =
                    |symbol: Symbol| !(source.symbols.contains(symbol) && source.symbols[symbol].defined);
                claims.extend(names::claims_of_assembly(&image, &symbols, is_new));
                Cow::Owned(symbols)
            }
            (None, Cow::Borrowed(module)) => Cow::Borrowed(&module.symbols),
            (None, Cow::Owned(module)) => Cow::Owned(module.symbols),
        };
        Ok((Unit { image, symbols, claims, thread_locals, is_redefinable: redefinable }, deferred))
    }

    /// `host` is the target of this process.
    pub fn read(object: &[u8], host: Target) -> Result<Unit<'static>> {
        if os::SYSTEM != System::Linux {
            let system = os::NAME;
            return Err(Error::unsupported(format!(
                "on {system} the JIT cannot load an object: it reads only ELF"
            )));
        }
        let (mut image, mut symbols) = read_elf(object, host)?;
        refusals::check_object(&image)?;
        let claims = names::claims_of_object(&image, &symbols);
        let thread_locals = descriptors::thread_locals(&mut image, &mut symbols)?;
        if !thread_locals.symbols.is_empty() {
            descriptors::add(&mut image);
        }
        Ok(Unit { image, symbols: Cow::Owned(symbols), claims, thread_locals, is_redefinable: false })
    }

    pub fn into_owned(self) -> Unit<'static> {
        Unit { symbols: Cow::Owned(self.symbols.into_owned()), ..self }
    }

    /// The name and the bytes of each function. A field that refers to an address is not filled in.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.symbols.declared().filter_map(|(symbol, _)| self.code(symbol))
    }

    pub fn function(&self, name: &str) -> Option<(&str, &[u8])> {
        self.code(self.symbols.find(name)?)
    }

    fn code(&self, symbol: Symbol) -> Option<(&str, &[u8])> {
        let data = &self.symbols[symbol];
        let place = self.image.places[symbol].filter(|_| data.kind == SymbolKind::Function)?;
        let bytes = self.image.sections[place.section].bytes.stored(place.offset);
        Some((&data.name, bytes.get(..place.size as usize)?))
    }
}
