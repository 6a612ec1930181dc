//! Which definition a name stands for when two modules have one. The rules are a linker's, as far as code that is
//! already bound can follow them.

use crate::linker::{Definition, Export};
use mirlin_emit::{Image, RelocTarget};
use mirlin_mir::{
    Copies, Function, Linkage, Module, Result, Signature, Symbol, SymbolData, SymbolKind, SymbolTable,
};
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
#[derive(Clone)]
pub(crate) struct Claim {
    pub strength: Strength,
    pub is_function: bool,
    is_redefinable: bool,
    /// It is reached through a stub, so that another function can take its place.
    pub needs_stub: bool,
    /// It is not strong, and its own module refers to it.
    is_used_at_home: bool,
    details: Option<Box<Details>>,
}

/// What few claims have.
#[derive(Clone, Default, PartialEq)]
struct Details {
    comdat: Option<String>,
    /// That of data.
    size: u64,
    /// That of a function that may be redefined. An alias, or a function in machine instructions, may have none.
    signature: Option<Signature>,
}

const NO_DETAILS: &Details = &Details { comdat: None, size: 0, signature: None };

/// What a claim needs to know of a definition that is not strong.
#[derive(Default)]
struct Standing {
    is_used: bool,
    /// A stub would give an alias and its target different addresses.
    is_aliased: bool,
}

fn claims_in(
    symbols: &SymbolTable,
    size: impl Fn(Symbol) -> u64,
    standing: impl Fn(Symbol) -> Standing,
    signature: impl Fn(Symbol) -> Option<Signature>,
) -> Vec<(Symbol, Claim)> {
    let claim = |(symbol, data): (Symbol, &SymbolData)| {
        let (strength, standing) = match data.linkage {
            Linkage::Weak => (Strength::Weak, standing(symbol)),
            Linkage::Common => (Strength::Common, standing(symbol)),
            _ => (Strength::Strong, Standing::default()),
        };
        let is_function = data.kind == SymbolKind::Function;
        let is_default = is_function && strength == Strength::Weak && data.copies == Copies::MayDiffer;
        let details = Details {
            comdat: data.comdat.clone(),
            size: if is_function { 0 } else { size(symbol) },
            signature: signature(symbol),
        };
        let claim = Claim {
            strength,
            is_function,
            is_redefinable: false,
            needs_stub: is_default && !standing.is_aliased,
            is_used_at_home: standing.is_used,
            details: (details != *NO_DETAILS).then(|| Box::new(details)),
        };
        (symbol, claim)
    };
    let is_public =
        |data: &SymbolData| data.defined && !data.is_module_local() && data.kind != SymbolKind::Label;
    symbols.declared().filter(|(_, data)| is_public(data)).map(claim).collect()
}

/// The claim of each definition that is not local.
pub(crate) fn claims(module: &Module, redefinable: bool) -> Vec<(Symbol, Claim)> {
    let signatures: LazyCell<FxHashMap<_, _>, _> =
        LazyCell::new(|| module.functions.iter().map(|func| (func.symbol, &func.signature)).collect());
    let sizes: LazyCell<FxHashMap<_, _>, _> =
        LazyCell::new(|| module.data.iter().map(|data| (data.symbol, data.size())).collect());
    let aliased: FxHashSet<_> =
        module.aliases.iter().flat_map(|alias| [alias.symbol, alias.target]).collect();
    let used: LazyCell<FxHashSet<_>, _> = LazyCell::new(|| {
        let by_code = module.functions.iter().flat_map(Function::symbols_used);
        let by_data = module.data.iter().flat_map(|data| &data.addresses).map(|address| address.symbol);
        by_code.chain(by_data).chain(module.initializers.iter().map(|entry| entry.function)).collect()
    });
    let standing =
        |symbol| Standing { is_used: used.contains(&symbol), is_aliased: aliased.contains(&symbol) };
    let size = |symbol| sizes.get(&symbol).copied().unwrap_or(0);
    claims_in(&module.symbols, size, standing, |symbol| {
        redefinable.then(|| signatures.get(&symbol))??.as_ref().cloned()
    })
}

/// Those of the symbols that inline assembly has defined, which `is_new` tells.
pub(crate) fn claims_of_assembly(
    image: &Image,
    symbols: &SymbolTable,
    is_new: impl Fn(Symbol) -> bool,
) -> Vec<(Symbol, Claim)> {
    let size = |symbol| image.places[symbol].map_or(0, |place| place.size);
    let mut claims = claims_in(symbols, size, |_| Standing { is_used: true, is_aliased: true }, |_| None);
    claims.retain(|claim| is_new(claim.0));
    claims
}

pub(crate) fn claims_of_object(image: &Image, symbols: &SymbolTable) -> Vec<(Symbol, Claim)> {
    let loaded = image.sections.iter().filter(|section| section.key.role.is_allocated());
    let used: FxHashSet<_> = loaded
        .flat_map(|section| &section.relocs)
        .filter_map(|reloc| if let RelocTarget::Symbol(symbol) = reloc.target { Some(symbol) } else { None })
        .collect();
    let mut names = FxHashMap::<_, u32>::default();
    for place in image.places.values().flatten() {
        *names.entry((place.section, place.offset)).or_default() += 1;
    }
    let standing = |symbol| {
        let place = image.places[symbol].expect("only a definition has a claim");
        let is_aliased = names[&(place.section, place.offset)] > 1;
        Standing { is_used: used.contains(&symbol), is_aliased }
    };
    claims_in(symbols, |symbol| image.places[symbol].map_or(0, |place| place.size), standing, |_| None)
}

impl Claim {
    fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(NO_DETAILS)
    }

    /// What the claim comes to in a linker whose functions are `redefinable`, or are not.
    pub fn when_loaded(&self, redefinable: bool) -> Claim {
        let is_redefinable = self.is_function && redefinable;
        let is_needed = |details: &&Details| is_redefinable || details.comdat.is_some() || details.size > 0;
        let details = self.details.as_deref().filter(is_needed).cloned().map(Box::new);
        Claim { is_redefinable, needs_stub: self.needs_stub || is_redefinable, details, ..*self }
    }

    /// Whether it takes the name from `export`, or else gives way. If it can do neither, the error ends the sentence
    /// "The name is loaded already, ...".
    pub fn prevails_over(&self, export: &Export) -> Result<bool, &'static str> {
        let old = &export.claim;
        if self.strength == Strength::Strong && self.is_redefinable && old.is_redefinable {
            if self.details().signature != old.details().signature {
                return Err("with another signature; free its module first");
            }
            return Ok(true);
        }
        if self.details().comdat.is_some() && self.details().comdat == old.details().comdat {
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
            (Strength::Common, Definition::Fixed(_)) if self.details().size > old.details().size => {
                Err("with a smaller size")
            }
            _ => Ok(false),
        }
    }
}
