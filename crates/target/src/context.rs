//! What one compilation tells every pass.

use crate::{Features, System, Target};
use mirlin_mir::{
    DllStorage, Error, Function, Linkage, Result, Symbol, SymbolData, SymbolKind, SymbolTable, ThreadModel,
    Units, Visibility,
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
            Placement::Pic | Placement::Static if self.target.isa.system != System::Linux => {
                self.is_in_image(symbol)
            }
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

    /// macOS and Windows let no other library replace a definition, but that macOS chooses among weak ones as it loads them.
    fn is_in_image(&self, symbol: Symbol) -> bool {
        let data = &self.symbols[symbol];
        let is_weak = matches!(data.linkage, Linkage::Weak | Linkage::Common);
        match self.target.isa.system {
            System::MacOs if is_weak => {
                data.linkage == Linkage::Weak && data.defined && data.visibility == Visibility::Hidden
            }
            System::MacOs => data.defined || self.is_bound(symbol),
            _ if data.defined => true,
            _ if is_weak || data.dll == DllStorage::Import => false,
            // MinGW's linker finds data in a DLL by itself, and then its runtime writes the address into our slot.
            System::WindowsGnu => data.kind == SymbolKind::Function || self.is_bound(symbol),
            _ => true,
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
        let data = &self.symbols[callee];
        let is_asked = match self.target.isa.system.is_windows() {
            true => data.dll == DllStorage::Import || data.linkage == Linkage::Weak,
            false => data.no_plt,
        };
        is_asked && self.placement != Placement::Jit && !self.is_near(callee)
    }

    /// Whether the stack protector's value is a variable even where Linux keeps it beside the thread pointer.
    #[inline]
    pub fn has_global_guard(&self) -> bool {
        self.target.isa.system != System::Linux || self.has(Features::GLOBAL_STACK_GUARD)
    }

    /// That variable.
    pub fn global_guard(&self) -> Result<Symbol> {
        let is_microsofts = self.target.isa.system == System::WindowsMsvc;
        self.helper(if is_microsofts { "__security_cookie" } else { "__stack_chk_guard" })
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
            && (func.frame.keeps_frame_pointer
                || func.frame.dynamic
                || func.frame.stack_maps
                || func.frame.funclets.is_some())
    }
}
