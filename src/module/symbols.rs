//! Declaring names, and finding them again.

use super::{FunctionId, Module, SymbolId};
use crate::{Linkage, Signature};
use mirlin_mir::{Error, Result, Symbol, SymbolData, SymbolKind};

pub(super) const ANY_KIND: &[SymbolKind] =
    &[SymbolKind::Function, SymbolKind::Data, SymbolKind::ThreadLocal, SymbolKind::Label];

impl Module {
    pub(super) fn id(&self, symbol: Symbol) -> SymbolId {
        SymbolId { symbol, module: self.stamp }
    }

    fn declared(&self, name: &str) -> Option<Symbol> {
        self.inner.symbols.find(name).filter(|&symbol| self.inner.symbols[symbol].kind != SymbolKind::Unknown)
    }

    pub(super) fn declare(&mut self, name: &str, kind: SymbolKind, linkage: Linkage) -> Result<SymbolId> {
        let Some(symbol) = self.declared(name) else {
            let data = SymbolData { name: name.to_owned(), kind, linkage, ..Default::default() };
            return self.inner.symbols.declare_as(data).map(|symbol| self.id(symbol));
        };
        let old = &self.inner.symbols[symbol];
        if (old.kind, old.linkage) != (kind, linkage) {
            let (linkage, kind) = (old.linkage.name(), old.kind.name());
            return Err(Error::symbol(format!(
                "symbol '{name}' is declared twice, first as {linkage} {kind}"
            )));
        }
        Ok(self.id(symbol))
    }

    /// A private symbol whose name nothing else has.
    pub(super) fn declare_anonymous(&mut self, kind: SymbolKind) -> Result<SymbolId> {
        loop {
            let name = format!("anonymous.{}", self.anonymous);
            self.anonymous += 1;
            if self.inner.symbols.find(&name).is_none() {
                return self.declare(&name, kind, Linkage::Private);
            }
        }
    }

    /// Declares a function. If it is never defined, the linker or the JIT's host must provide it. To declare a name again
    /// gives the same id, and is an error unless the declarations agree.
    #[doc(alias("symbols", "name", "kind", "linkage", "signature"))]
    pub fn declare_function(
        &mut self,
        name: &str,
        signature: Signature,
        linkage: Linkage,
    ) -> Result<FunctionId> {
        let symbol = self.declare(name, SymbolKind::Function, linkage)?;
        let first = self.signatures.entry(symbol.symbol).or_insert_with(|| signature.clone());
        if *first != signature {
            return Err(Error::symbol(format!(
                "function '{name}' is declared twice, as {first} and as {signature}"
            )));
        }
        Ok(FunctionId { symbol, signature, target: self.target })
    }

    /// Declares a data object, or gives its id again. If it is never defined, the linker or the JIT's host must provide it.
    pub fn declare_data(&mut self, name: &str, linkage: Linkage) -> Result<SymbolId> {
        self.declare(name, SymbolKind::Data, linkage)
    }

    /// Declares a data object of which each thread has its own copy, or gives its id again.
    pub fn declare_thread_local(&mut self, name: &str, linkage: Linkage) -> Result<SymbolId> {
        self.declare(name, SymbolKind::ThreadLocal, linkage)
    }

    /// Declares a new name for the address of a block, which [`FunctionBuilder::label_block`](crate::FunctionBuilder::label_block)
    /// must give to one.
    pub fn declare_label(&mut self) -> Result<SymbolId> {
        self.declare_anonymous(SymbolKind::Label)
    }

    /// The function, data object or alias of this name, in a module that was built or read.
    pub fn find_symbol(&self, name: &str) -> Option<SymbolId> {
        self.declared(name).map(|symbol| self.id(symbol))
    }

    fn function_id(&self, symbol: Symbol) -> Option<FunctionId> {
        let signature = self.signatures.get(&symbol)?.clone();
        Some(FunctionId { symbol: self.id(symbol), signature, target: self.target })
    }

    /// The function of this name, in a module that was built or read. MIR text gives no signature to one that it only declares,
    /// so that is found only after [`Module::declare_function`].
    pub fn find_function(&self, name: &str) -> Option<FunctionId> {
        self.function_id(self.declared(name)?)
    }

    /// Every function that [`Module::find_function`] finds.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.inner.symbols.declared().filter_map(|(symbol, _)| self.function_id(symbol))
    }

    /// The name of a symbol.
    pub fn name_of(&self, symbol: SymbolId) -> Result<&str> {
        Ok(self.inner.symbols.given_name(self.check_declared(symbol, ANY_KIND)?))
    }

    /// Whether the module has a symbol's definition.
    pub fn is_defined(&self, symbol: SymbolId) -> Result<bool> {
        Ok(self.inner.symbols[self.check_declared(symbol, ANY_KIND)?].defined)
    }

    pub(crate) fn check_declared(&self, id: SymbolId, kinds: &[SymbolKind]) -> Result<Symbol> {
        let symbols = &self.inner.symbols;
        if id.module == self.stamp && symbols.contains(id.symbol) && kinds.contains(&symbols[id.symbol].kind)
        {
            return Ok(id.symbol);
        }
        Err(Error::new("the symbol was declared in another module, or as another kind of thing"))
    }
}
