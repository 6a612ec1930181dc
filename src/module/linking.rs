//! What a front end says of a symbol to the linker and the loader.

use super::{FunctionId, Module, SymbolId};
use crate::{Mergeable, ThreadModel};
use mirlin_mir::{Result, SymbolData, SymbolKind};

impl Module {
    fn describe(&mut self, id: SymbolId, kinds: &[SymbolKind]) -> Result<&mut SymbolData> {
        let symbol = self.check_declared(id, kinds)?;
        Ok(&mut self.inner.symbols[symbol])
    }

    /// Keeps a definition that nothing refers to, through the optimiser and the linker's `--gc-sections`.
    pub fn retain(&mut self, symbol: SymbolId) -> Result<()> {
        let data =
            self.describe(symbol, &[SymbolKind::Function, SymbolKind::Data, SymbolKind::ThreadLocal])?;
        data.is_used = true;
        data.retained = true;
        Ok(())
    }

    /// Says that another library may replace a definition by one that means something else, so no pass relies on it.
    pub fn allow_interposition(&mut self, symbol: SymbolId) -> Result<()> {
        self.describe(symbol, &[SymbolKind::Function, SymbolKind::Data])?.interposable = true;
        Ok(())
    }

    /// Lets the linker merge constant data with its equals in other objects. Its address then need not be its own.
    pub fn set_mergeable(&mut self, data: SymbolId, kind: Mergeable) -> Result<()> {
        self.describe(data, &[SymbolKind::Data])?.mergeable = kind;
        Ok(())
    }

    /// Lets code reach thread-local data by a quicker model than the general one.
    pub fn set_thread_model(&mut self, data: SymbolId, model: ThreadModel) -> Result<()> {
        self.describe(data, &[SymbolKind::ThreadLocal])?.thread_model = model;
        Ok(())
    }

    /// Calls a function through the global offset table, and not the procedure linkage table.
    pub fn call_without_plt(&mut self, function: &FunctionId) -> Result<()> {
        self.describe(function.symbol, &[SymbolKind::Function])?.no_plt = true;
        Ok(())
    }
}
