//! The ways through the compiler that a claim is sent on.

use crate::claim::template::Boundary;
use mirlin::{Compiler, OptLevel};
use mirlin_mir::{Function, Module, Result, Source, rules, text, verify};
use mirlin_target::{Backend, Target};

pub static BACKENDS: &[&Backend] =
    &[&mirlin_x86_64::BACKEND, &mirlin_aarch64::BACKEND, &mirlin_mips::LITTLE, &mirlin_mips::BIG];

pub fn targets() -> impl Iterator<Item = Target> + Clone {
    let find = |triple: &str| Target::find(BACKENDS, triple).expect("every architecture is built");
    ["x86_64", "aarch64", "mipsel", "mips"].into_iter().map(find)
}

/// A target with every feature that a scalar rule asks for, if it has any.
pub fn with_features(target: Target) -> Option<Target> {
    match target.isa.architecture {
        "x86_64" => Some(target.choosing(target.isa.features.processor("x86-64-v3"))),
        "aarch64" => Some(target.choosing(target.isa.features.list("+lse"))),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Route {
    /// One pass of the optimiser, alone.
    Only(&'static str),
    /// From the start, and to the end of a pass.
    Through(&'static str, OptLevel),
    /// To allocated code with its frame.
    Whole(OptLevel),
}

impl Route {
    pub fn boundary(self) -> Boundary {
        if matches!(self, Route::Only(_)) { Boundary::Exact } else { Boundary::Words }
    }

    pub fn compiler(self) -> Compiler {
        let (level, first, last) = match self {
            Route::Only(pass) => (OptLevel::O3, Some(pass), Some(pass)),
            Route::Through(pass, level) => (level, None, Some(pass)),
            Route::Whole(level) => (level, None, None),
        };
        let mut options = support::checked(level);
        options.start_before = first.map(String::from);
        options.stop_after = last.map(String::from);
        Compiler::new(options).expect("the passes have these names")
    }
}

/// The verified module of a text.
pub fn parse(target: Target, text: &str) -> Result<Module> {
    let no_ir = |_: Source<'_>, _: usize| unreachable!("a claim has no LLVM IR");
    let module = text::parse_module(Source::new("claim.mir", text), target.isa, &no_ir)?;
    module.functions.iter().try_for_each(|func| verify(func, &module.symbols))?;
    Ok(module)
}

/// What becomes of a module's one function, and the rules that fire.
pub fn compile(
    compiler: &mut Compiler,
    target: Target,
    module: &Module,
) -> Result<(Function, rules::Counts)> {
    let mut listing = Ok(Vec::new());
    let counts = rules::count(|| listing = compiler.listing(target, module));
    Ok((listing?.remove(0), counts))
}
