//! What one compilation tells every pass.

use crate::{Features, Target};
use mirlin_mir::{
    Error, Function, Linkage, Result, Symbol, SymbolData, SymbolKind, SymbolTable, ThreadModel, Units,
    Visibility,
};

/// Where the code will end up, which decides how it reaches symbols.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Placement {
    /// In a shared library or a position-independent executable.
    Pic,
    /// In an executable.
    Static,
    /// In this process, at any distance from what the module does not define.
    Jit,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub target: Target,
    pub symbols: &'a SymbolTable,
    pub placement: Placement,
    pub optimize: bool,
    /// Expand every branch that has no longer encoding, as if it did not reach.
    pub force_long_branches: bool,
    /// Run the checks that are too slow for every compilation.
    pub verify: bool,
}

impl Context<'_> {
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.target.features.added.contains(features)
    }

    /// Whether code can reach a symbol by a displacement, without the global offset table.
    pub fn is_near(&self, symbol: Symbol) -> bool {
        let SymbolData { defined: is_defined, is_large, kind, .. } = self.symbols[symbol];
        match self.placement {
            _ if is_large || kind == SymbolKind::Indirect => false,
            Placement::Pic => self.is_bound(symbol),
            Placement::Static => is_defined || self.is_bound(symbol),
            // Which definition a name stands for is decided when the code is loaded. A call can still be sent anywhere.
            Placement::Jit => {
                let data = &self.symbols[symbol];
                let keeps_name = data.linkage == Linkage::External
                    && data.comdat.is_none()
                    && data.kind != SymbolKind::Function;
                is_defined && (data.is_module_local() || keeps_name)
            }
        }
    }

    /// Whether the front end has promised that a symbol is in the same executable or library.
    fn is_bound(&self, symbol: Symbol) -> bool {
        let data = &self.symbols[symbol];
        let may_be_null = data.linkage == Linkage::Weak && !data.defined;
        !may_be_null && (data.dso_local || data.is_module_local() || data.visibility != Visibility::Default)
    }

    /// Whether a call must take the callee's address from the global offset table.
    pub fn avoids_plt(&self, callee: Symbol) -> bool {
        self.symbols[callee].no_plt && self.placement != Placement::Jit && !self.is_near(callee)
    }

    /// The model that the front end asked for, or a quicker one if that is sure to work.
    pub fn thread_model(&self, symbol: Symbol) -> ThreadModel {
        let allowed = match self.placement {
            Placement::Static if self.is_bound(symbol) => ThreadModel::LocalExec,
            Placement::Static => ThreadModel::InitialExec,
            Placement::Pic | Placement::Jit => ThreadModel::GeneralDynamic,
        };
        self.symbols[symbol].thread_model.max(allowed)
    }

    /// A runtime function that generated code calls.
    pub fn helper(&self, name: &str) -> Result<Symbol> {
        SymbolTable::helper(name).ok_or_else(|| Error::new(format!("there is no runtime helper '{name}'")))
    }

    /// The registers that the front end keeps for itself.
    pub fn reserved(&self, func: &Function) -> Units {
        self.target.abi.reserved(func)
    }

    pub fn uses_frame_pointer(&self, func: &Function) -> bool {
        !func.frame.is_naked
            && (func.frame.keeps_frame_pointer || func.frame.dynamic || func.frame.stack_maps)
    }
}
