//! Which definition a name stands for when two modules have one. The rules are a linker's, as far as code that is
//! already bound can follow them.

use crate::linker::{Definition, Export};
use mirlin_mir::{Copies, Function, Linkage, Module, Result, Signature, Symbol, SymbolData, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::LazyCell;

/// A definition takes its name from a weaker one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Weak,
    Common,
    Strong,
}

/// A definition's claim to its name.
pub(crate) struct Claim {
    pub strength: Strength,
    comdat: Option<String>,
    size: u64,
    is_function: bool,
    is_redefinable: bool,
    /// An alias, or a function in machine instructions, may have none.
    signature: Option<Signature>,
    /// It is reached through a stub, so that another function can take its place.
    pub needs_stub: bool,
    /// It is not strong, and its own module refers to it.
    is_used_at_home: bool,
}

/// The claim of each definition that is not local.
pub(crate) fn claims(module: &Module, redefinable: bool) -> Vec<(Symbol, Claim)> {
    let signatures: LazyCell<FxHashMap<_, _>, _> =
        LazyCell::new(|| module.functions.iter().map(|func| (func.symbol, &func.signature)).collect());
    let sizes: FxHashMap<_, _> = module.data.iter().map(|data| (data.symbol, data.size())).collect();
    // A stub would give an alias and its target different addresses.
    let aliased: FxHashSet<_> =
        module.aliases.iter().flat_map(|alias| [alias.symbol, alias.target]).collect();
    let used: LazyCell<FxHashSet<_>, _> = LazyCell::new(|| {
        let by_code = module.functions.iter().flat_map(Function::symbols_used);
        let by_data = module.data.iter().flat_map(|data| &data.addresses).map(|address| address.symbol);
        by_code.chain(by_data).chain(module.initializers.iter().map(|entry| entry.function)).collect()
    });

    let claim = |(symbol, data): (Symbol, &SymbolData)| {
        let strength = match data.linkage {
            Linkage::Weak => Strength::Weak,
            Linkage::Common => Strength::Common,
            _ => Strength::Strong,
        };
        let is_function = data.kind == SymbolKind::Function;
        let is_redefinable = is_function && redefinable;
        let is_default = is_function && strength == Strength::Weak && data.copies == Copies::MayDiffer;
        let signature = if is_redefinable { signatures.get(&symbol).copied() } else { None };
        let claim = Claim {
            strength,
            comdat: data.comdat.clone(),
            size: sizes.get(&symbol).copied().unwrap_or(0),
            is_function,
            is_redefinable,
            signature: signature.cloned().flatten(),
            needs_stub: is_redefinable || is_default && !aliased.contains(&symbol),
            is_used_at_home: strength != Strength::Strong && used.contains(&symbol),
        };
        (symbol, claim)
    };
    let is_public =
        |data: &SymbolData| data.defined && !data.is_module_local() && data.kind != SymbolKind::Label;
    module.symbols.iter().filter(|(_, data)| is_public(data)).map(claim).collect()
}

impl Claim {
    /// Whether it takes the name from `export`, or else gives way. If it can do neither, the error ends the sentence
    /// "The name is loaded already, ...".
    pub fn prevails_over(&self, export: &Export) -> Result<bool, &'static str> {
        let old = &export.claim;
        if self.strength == Strength::Strong && self.is_redefinable && old.is_redefinable {
            if self.signature != old.signature {
                return Err("with another signature; free its module first");
            }
            return Ok(true);
        }
        if self.comdat.is_some() && self.comdat == old.comdat {
            return Ok(false);
        }
        if self.strength > old.strength {
            let can_follow = self.is_function && matches!(export.definition, Definition::Stub(_));
            if !can_follow && (old.is_used_at_home || export.users > 0) {
                return Err("and code is bound to that weaker definition; load this module first");
            }
            return Ok(true);
        }
        match (self.strength, &export.definition) {
            (Strength::Strong, _) if old.is_redefinable => {
                Err("and only a redefinable function can replace it")
            }
            (Strength::Strong, _) => Err("and is not a redefinable function"),
            (Strength::Common, Definition::Fixed { size, .. }) if self.size > *size => {
                Err("with a smaller size")
            }
            _ => Ok(false),
        }
    }
}
