//! Processors and their features. To use fewer than there are is right, unless one takes part of the baseline away, or changes
//! what other code expects.

use crate::demands::{self, Place, Verdict};
use mirlin_mir::{
    Convention, Error, FeatureChoice, Function, Inst, Isa, Operand, Param, Result, Signature, SymbolTable,
    Traits, op,
};

/// A processor and a list of features such as `+avx2,-fma`, as `-mcpu` and `-mattr` give them. Either may be empty.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Processor<'a> {
    pub name: &'a str,
    pub features: &'a str,
}

impl Processor<'_> {
    fn choice(self, isa: &Isa) -> FeatureChoice {
        isa.features.processor(self.name).then(isa.features.list(self.features))
    }

    /// How a function with these attributes differs from the target of `command`. Its processor cancels the command's, and
    /// leaves the JIT free to use more.
    pub(crate) fn choice_under(self, command: Processor<'_>, isa: &Isa) -> FeatureChoice {
        let table = &isa.features;
        let around = command.choice(isa);
        let name = if self.name.is_empty() { command.name } else { self.name };
        let lists = table.list(self.features).then(table.list(command.features));
        let own = FeatureChoice::adding(table.processor(name).added).then(lists);
        FeatureChoice {
            added: own.added.without(around.added),
            removed: own.removed.without(around.removed).and(around.added.without(own.added)),
        }
    }
}

/// The features that bear on a function. Those that change what other code expects have the name that turned them on.
#[derive(Clone, Copy, Default)]
pub struct Features<'a> {
    pub choice: FeatureChoice,
    avx: Option<&'a str>,
    cx16: Option<&'a str>,
}

impl<'a> Features<'a> {
    /// As in `llc`, the function's own processor wins, and the command's features come after its own.
    pub fn new(isa: &Isa, function: Processor<'a>, command: Processor<'a>) -> Result<Features<'a>> {
        let family = ["x86_64", "aarch64", "mips"].into_iter().find(|family| isa.triple.starts_with(family));
        let family = family.unwrap_or(isa.triple);
        let name = if function.name.is_empty() { command.name } else { function.name };
        let mut features = Features { choice: function.choice_under(command, isa), ..Features::default() };
        match demands::find(Place::Processor(family), name) {
            Some(demand) if demand.refuses(name) => return Err(demand.refusal(name)),
            Some(demand) if demand.verdict == Verdict::Honoured => features.cx16 = Some(name),
            None if family == "x86_64" && !name.is_empty() => {
                (features.avx, features.cx16) = (Some(name), Some(name))
            }
            _ => {}
        }

        let mut refused = Vec::new();
        for feature in function.features.split(',').chain(command.features.split(',')).map(str::trim) {
            let bare = feature.trim_start_matches(['+', '-']);
            let signed = if bare == feature { &format!("+{bare}") } else { feature };
            // The last mention of a feature is the one that counts.
            refused.retain(|&(earlier, _)| earlier != bare);
            match (signed, demands::find(Place::Feature(family), signed)) {
                (_, Some(demand)) if demand.refuses(signed) => refused.push((bare, demand.refusal(signed))),
                ("+cx16", Some(_)) => features.cx16 = Some(feature),
                (_, Some(_)) => features.avx = Some(feature),
                ("-cx16" | "-cx8", _) => features.cx16 = None,
                ("-avx" | "-sse4.2" | "-sse4.1" | "-ssse3" | "-sse3", _) => features.avx = None,
                _ => {}
            }
        }
        refused.into_iter().next().map_or(Ok(features), |(_, error)| Err(error))
    }

    /// Fails if code for the baseline would not agree with other code that has these features.
    pub fn check(self, func: &Function, symbols: &SymbolTable) -> Result<()> {
        if let Some(name) = self.avx {
            let error = || {
                Error::unsupported(format!(
                    "with '{name}', passing a vector of more than 128 bits is not supported yet"
                ))
            };
            let is_local = symbols[func.symbol].is_module_local();
            if func.signature.as_ref().is_some_and(|signature| needs_wide_registers(signature, is_local)) {
                return Err(error());
            }
            for call in func.all_insts().filter(|&inst| func.opcode(inst) == op::G_CALL) {
                let (callee, signature) = func.call(call);
                let is_local = matches!(callee, Operand::Symbol(to) if symbols[to.symbol].is_module_local());
                if needs_wide_registers(signature, is_local) {
                    return Err(error().or_at(call));
                }
            }
        }
        if let Some(name) = self.cx16
            && let Some(inst) = func.all_insts().find(|&inst| is_wide_atomic(func, inst))
        {
            return Err(Error::unsupported(format!(
                "with '{name}', an atomic of 128 bits is not supported yet"
            ))
            .or_at(inst));
        }
        Ok(())
    }
}

fn needs_wide_registers(signature: &Signature, is_local: bool) -> bool {
    // A vector is widened to a power of two lanes, each of a power of two bytes.
    let is_wide = |param: &Param| {
        let lane = param.ty.element().bytes().next_power_of_two();
        param.ty.is_vector() && param.ty.lanes().next_power_of_two() * lane > 16
    };
    // No other compiler's code can call a local function of the fast convention.
    let is_private = is_local && signature.convention == Convention::Fast;
    !is_private && signature.params.iter().chain(&signature.results).any(is_wide)
}

fn is_wide_atomic(func: &Function, inst: Inst) -> bool {
    let is_wide = |operand: &Operand| {
        operand
            .access()
            .is_some_and(|access| access.ordering.is_some() && access.ty.bits() == 128 && access.is_aligned())
    };
    func.is(inst, Traits::LOADS | Traits::STORES) && func.operands(inst).last().is_some_and(is_wide)
}
