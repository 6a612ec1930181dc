//! Processors and their features. To use fewer than there are is right, unless one takes part of the baseline away, or changes
//! what other code expects.

use crate::demands::{self, Place};
use mirlin_mir::{
    Convention, Error, FeatureChoice, Function, Isa, Operand, Param, Result, Signature, SymbolTable, op,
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

/// The features that bear on a function.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub choice: FeatureChoice,
    has_avx: bool,
    has_avx512: bool,
    /// The processor is not in the table, and so may have AVX.
    is_unknown: bool,
    pub has_fma: bool,
    pub is_soft: bool,
    /// Without SSE, LLVM has no one way to pass a float, unless it is told to be soft.
    passes_floats: bool,
}

impl Features {
    /// As in `llc`, the function's own processor wins, and the command's features come after its own.
    pub fn new(isa: &Isa, function: Processor<'_>, command: Processor<'_>) -> Result<Features> {
        let family = isa.architecture;
        let name = if function.name.is_empty() { command.name } else { function.name };
        let choice = function.choice_under(command, isa);
        let all = command.choice(isa).then(choice).added;
        let has = |name: &str| isa.features.exact_list(name).is_ok_and(|feature| all.contains(feature.added));
        let is_plain = matches!(
            name,
            "" | "native" | "generic" | "x86-64" | "k8" | "opteron" | "athlon64" | "athlon-fx"
        );
        let is_unknown =
            family == "x86_64" && !is_plain && isa.features.processor(name).added == Default::default();
        let is_soft = has("soft-float");
        let items = || function.features.split(',').chain(command.features.split(',')).map(str::trim);
        let passes_floats = !is_soft
            || family != "x86_64"
            || items().any(|item| item.trim_start_matches('+') == "soft-float");
        let features = Features {
            choice,
            has_avx: has("avx"),
            is_unknown,
            has_fma: has("fma") && !is_soft,
            has_avx512: has("avx512f"),
            is_soft,
            passes_floats,
        };
        if let Some(demand) =
            demands::find(Place::Processor(family), name).filter(|demand| demand.refuses(name))
        {
            return Err(demand.refusal(name));
        }

        let mut refused = Vec::new();
        for feature in items() {
            let bare = feature.trim_start_matches(['+', '-']);
            let signed = if bare == feature { &format!("+{bare}") } else { feature };
            // The last mention of a feature is the one that counts.
            refused.retain(|&(earlier, _)| earlier != bare);
            let demand = demands::find(Place::Feature(family), signed)
                .filter(|demand| demand.refuses(signed) || !is_soft && matches!(signed, "-x87" | "-neon"));
            refused.extend(demand.map(|demand| (bare, demand.refusal(signed))));
        }
        refused.into_iter().next().map_or(Ok(features), |(_, error)| Err(error))
    }

    /// Fails if the function passes a value in another way than LLVM's code for these features.
    pub fn check(self, func: &Function, symbols: &SymbolTable) -> Result<()> {
        if !self.has_avx && !self.is_soft && !self.is_unknown {
            return Ok(());
        }
        let check = |signature: &Signature, is_local: bool| {
            // No other compiler's code can call a local function of the fast convention.
            let is_private = is_local && signature.convention == Convention::Fast;
            let mut params = signature.params.iter().chain(&signature.results);
            let Some(param) = params.find(|param| !is_private && self.differs_in(param)) else {
                return Ok(());
            };
            let with = if self.is_soft {
                "only integer registers"
            } else if self.has_avx512 {
                "'+avx512f'"
            } else if self.has_avx {
                "'+avx'"
            } else {
                "an unknown processor"
            };
            let what = if param.ty.is_vector() { param.ty.to_string() } else { "float".to_owned() };
            Err(Error::unsupported(format!("with {with}, passing a {what} is not supported")))
        };
        func.signature.iter().try_for_each(|own| check(own, symbols[func.symbol].is_module_local()))?;
        func.all_insts().filter(|&inst| func.opcode(inst) == op::G_CALL).try_for_each(|call| {
            let (callee, signature) = func.call(call);
            let is_local = matches!(callee, Operand::Symbol(to) if symbols[to.symbol].is_module_local());
            check(signature, is_local).map_err(|error| error.or_at(call))
        })
    }

    fn differs_in(self, &Param { ty, float, .. }: &Param) -> bool {
        if self.is_soft {
            return ty.is_vector() || float && !self.passes_floats;
        }
        // A vector is widened to a power of two lanes, each of a power of two bytes.
        let bytes = ty.lanes().next_power_of_two() * ty.element().bytes().next_power_of_two();
        let is_plain = ty.bits() == 8 * bytes && ty.element().bits() <= 64;
        ty.is_vector() && bytes > 16 && (!is_plain || !self.has_avx || self.has_avx512 && bytes > 32)
    }
}
