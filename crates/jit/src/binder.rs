//! Binding the symbols of a new unit. Nothing that is loaded changes here, so an error leaves no trace.

use crate::descriptors::{self, Descriptor};
use crate::exits::substitute_for;
use crate::lazy::{LazyFunction, Surroundings};
use crate::linker::{Definition, Dependents, Linker, Name, Resident};
use crate::load::{Bindings, Initializers, Placed, Plan, is_list, unresolved};
use crate::names::{Claim, Strength};
use crate::os::find_in_process;
use crate::stubs::Stub;
use crate::thread_local::{Object, Variable};
use crate::unit::{Compile, Unit};
use crate::{refusals, rewrite};
use mirlin_emit::Section;
use mirlin_mir::{Alias, Error, Function, Linkage, Module, Result, Symbol, SymbolKind, SymbolTable};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::Arc;

/// A module in memory, which nothing leads to yet.
pub(crate) struct Bound {
    pub resident: Resident,
    pub initializers: Initializers,
    pub exports: Vec<(Name, Definition, Claim)>,
    /// The stub of each function that has one, and its new code.
    pub redirections: Vec<(Arc<Stub>, u64)>,
}

/// A symbol that the unit gives a name to, with its stub.
type Claimed = (Symbol, Claim, Option<Arc<Stub>>);

struct Binder<'a> {
    linker: &'a Linker,
    unit: &'a Unit<'a>,
    bindings: Bindings,
    /// The groups that gave way to another module's copy, which has had their constructors.
    lost: FxHashSet<&'a str>,
    uses: Vec<Name>,
    dependents: Dependents,
}

/// `deferred` are the functions that were left out of the unit. `compile` is for the little code that binding needs.
pub(crate) fn bind(
    linker: &Linker,
    unit: &Unit<'_>,
    deferred: Vec<Function>,
    compile: Compile<'_>,
) -> Result<Bound> {
    if linker.redefinable && !unit.is_redefinable {
        return Err(Error::new(
            "the functions of an object cannot be redefined, nor those compiled at -O3 without Compiler::set_redefinable",
        ));
    }
    let mut binder = Binder {
        linker,
        unit,
        bindings: Bindings::default(),
        lost: FxHashSet::default(),
        uses: Vec::new(),
        dependents: Dependents::default(),
    };
    binder.substitute_exit_functions(&deferred, compile)?;
    let claimed = binder.claim_names()?;
    let defer = |func: Function| {
        let stub = linker.stubs.take()?;
        binder.bindings.entry(func.symbol).or_insert(stub.address);
        Ok((func, stub))
    };
    let deferred = deferred.into_iter().map(defer).collect::<Result<_>>()?;
    let placed = Placed::new(&unit.image, |symbol| binder.bindings.contains_key(&symbol), &linker.tools)?;
    binder.finish(placed, claimed, deferred)
}

impl Linker {
    fn ask_host(&self, name: &str) -> Option<u64> {
        self.host_symbols.get(name).copied().or_else(|| self.resolver.as_ref()?(name))
    }
}

impl Binder<'_> {
    fn is_thread_local(&self, symbol: Symbol) -> bool {
        self.unit.thread_locals.symbols.contains(&symbol)
    }

    /// The address of another module's definition, which this one then keeps loaded.
    fn use_export(&mut self, symbol: Symbol, name: &Name, definition: &Definition) -> Result<u64> {
        if self.is_thread_local(symbol) != matches!(definition, Definition::ThreadLocal(_)) {
            return Err(Error::symbol(format!("'{name}' is thread-local in one module, and not in another")));
        }
        self.uses.push(name.clone());
        Ok(definition.address())
    }

    /// Substitutes those that the unit declares, unless the host or another module has its own.
    fn substitute_exit_functions(&mut self, deferred: &[Function], compile: Compile<'_>) -> Result<()> {
        let Binder { linker, unit, .. } = *self;
        let mut module = None;
        let mut defined = Vec::new();
        for (symbol, data) in
            unit.symbols.declared().filter(|&(symbol, _)| unit.image.places[symbol].is_none())
        {
            let name = data.name.as_str();
            if let Some(substitute) = substitute_for(name)
                && deferred.iter().all(|func| func.symbol != symbol)
                && !linker.exports.contains_key(name)
                && linker.ask_host(name).is_none()
            {
                let handle = self.dependents.exit_handlers.get_or_insert_default().address();
                let module = module.get_or_insert_with(|| Module::new(unit.image.target.isa));
                defined.push((symbol, rewrite::define_substitute(module, substitute, handle)?));
            }
        }
        let Some(module) = module else { return Ok(()) };
        let image = compile(&module)?;
        let placed = Placed::new(&image, |_| false, &linker.tools)?;
        self.bindings.extend(
            defined.into_iter().filter_map(|(symbol, own)| Some((symbol, placed.plan.address(own)?))),
        );
        self.dependents.substitutes =
            Some(placed.link(&module.symbols, &Bindings::default(), &linker.tools, |_| false)?.0);
        Ok(())
    }

    /// Decides, for each definition that is not local, whether it gets its name. The unit's own references go where
    /// the name leads.
    fn claim_names(&mut self) -> Result<SmallVec<[Claimed; 1]>> {
        let Binder { linker, unit, .. } = *self;
        let mut claimed = SmallVec::new();
        for &(symbol, ref claim) in &unit.claims {
            let claim = claim.when_loaded(linker.redefinable);
            let name = unit.symbols[symbol].name.as_str();
            let old = linker.exports.get_key_value(name);
            let refusal = |reason| Error::symbol(format!("'{name}' is loaded already, {reason}"));
            let winner = if let Some(&address) = linker.host_symbols.get(name) {
                if claim.strength == Strength::Strong || self.is_thread_local(symbol) {
                    return Err(Error::symbol(format!("'{name}' is defined already, by the host")));
                }
                Some(address)
            } else if let Some((name, old)) = old
                && !claim.prevails_over(old).map_err(refusal)?
            {
                Some(self.use_export(symbol, name, &old.definition)?)
            } else {
                None
            };
            if let Some(address) = winner {
                self.bindings.insert(symbol, address);
                self.lost.insert(unit.symbols[symbol].comdat.as_deref().unwrap_or(name));
                continue;
            }
            let stub = match old.map(|(_, old)| &old.definition) {
                Some(Definition::Stub(stub)) if claim.is_function => Some(stub.clone()),
                _ if claim.needs_stub => Some(Arc::new(linker.stubs.take()?)),
                _ => None,
            };
            self.bindings.extend(stub.as_ref().map(|stub| (symbol, stub.address)));
            claimed.push((symbol, claim, stub));
        }
        Ok(claimed)
    }

    fn bind_thread_locals(&mut self, plan: &Plan<'_>) -> Result<FxHashMap<Symbol, Arc<Variable>>> {
        let mut variables = FxHashMap::default();
        for template in &self.unit.thread_locals.templates {
            let contents = plan.address(template.symbol).filter(|_| !template.is_zero);
            let object = Object::new(contents, template.size, template.align)?;
            variables.insert(template.symbol, Arc::new(Variable { object, offset: 0 }));
        }
        for &Alias { symbol, target, offset } in &self.unit.thread_locals.aliases {
            let object = variables.get(&target).map(|variable| variable.object.clone());
            variables.extend(object.map(|object| (symbol, Arc::new(Variable { object, offset }))));
        }
        for (&symbol, variable) in &variables {
            self.bindings.entry(symbol).or_insert(Definition::ThreadLocal(variable.clone()).address());
        }
        Ok(variables)
    }

    /// Looks for a symbol outside the unit.
    fn find(&mut self, symbol: Symbol) -> Result<Option<u64>> {
        let Binder { linker, unit, .. } = *self;
        let data = &unit.symbols[symbol];
        let name = data.name.as_str();
        let is_plain = !self.is_thread_local(symbol);
        let is_given = is_plain && linker.host_symbols.contains_key(name);
        Ok(match (name, linker.exports.get_key_value(name).filter(|_| !is_given)) {
            _ if data.is_module_local() || data.kind == SymbolKind::Label => None,
            (rewrite::THREAD_LOCAL_ADDRESS, _) => Some(Variable::address as *const () as u64),
            (descriptors::LOOK_UP, _) if !unit.thread_locals.symbols.is_empty() => {
                Some(Descriptor::address as *const () as u64)
            }
            (rewrite::DSO_HANDLE, _) => Some(self.dependents.exit_handlers.get_or_insert_default().address()),
            (_, Some((name, export))) => Some(self.use_export(symbol, name, &export.definition)?),
            // An address from the host would be that of one thread's copy.
            _ if !is_plain => None,
            _ => match linker.ask_host(name) {
                None => {
                    refusals::check_import(name)?;
                    find_in_process(name).or((data.linkage == Linkage::Weak).then_some(0))
                }
                given => given,
            },
        })
    }

    /// Gives each of `symbols` a binding if it can, and returns the others.
    fn resolve(&mut self, symbols: impl Iterator<Item = Symbol>, plan: &Plan<'_>) -> Result<Vec<Symbol>> {
        let mut missing = Vec::new();
        for symbol in symbols {
            if !self.bindings.contains_key(&symbol) {
                match plan.address(symbol).map_or_else(|| self.find(symbol), |own| Ok(Some(own)))? {
                    Some(address) => _ = self.bindings.insert(symbol, address),
                    None => missing.push(symbol),
                }
            }
        }
        Ok(missing)
    }

    /// Notes the definitions for which the name alone will not do: local ones, and those that another can replace.
    fn list_own(
        &mut self,
        plan: &Plan<'_>,
        waiting: &FxHashMap<Symbol, u64>,
        variables: &FxHashMap<Symbol, Arc<Variable>>,
    ) {
        let Binder { linker, unit, .. } = *self;
        for (symbol, data) in unit.symbols.declared() {
            let is_listed = match data.linkage {
                _ if waiting.contains_key(&symbol) => true,
                Linkage::Private => data.is_used,
                Linkage::External => linker.redefinable && data.kind == SymbolKind::Function,
                _ => true,
            };
            if !is_listed {
                continue;
            }
            // Weak data that gave way is what the module's own code takes it for.
            let taken =
                self.bindings.get(&symbol).copied().filter(|_| data.defined && data.kind == SymbolKind::Data);
            let definition =
                match (variables.get(&symbol), waiting.get(&symbol).copied().or(plan.address(symbol))) {
                    (Some(own), _) => {
                        match linker.exports.get(data.name.as_str()).map(|export| &export.definition) {
                            Some(Definition::ThreadLocal(winner))
                                if self.bindings[&symbol] == Arc::as_ptr(winner).addr() as u64 =>
                            {
                                Definition::ThreadLocal(winner.clone())
                            }
                            _ => Definition::ThreadLocal(own.clone()),
                        }
                    }
                    (None, Some(address)) => Definition::Fixed(taken.unwrap_or(address)),
                    (None, None) => continue,
                };
            self.dependents.own.push((unit.symbols.given_name(symbol).into(), definition));
        }
        self.dependents.own.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    }

    fn finish(
        mut self,
        placed: Placed<'_>,
        claimed: SmallVec<[Claimed; 1]>,
        deferred: Vec<(Function, Stub)>,
    ) -> Result<Bound> {
        let Binder { linker, unit, .. } = self;
        let plan = &placed.plan;
        let variables = self.bind_thread_locals(plan)?;
        let used_later = deferred.iter().flat_map(|(func, _)| func.symbols_used());
        let mut used: FxHashSet<_> = plan.indirect().chain(used_later).collect();
        let missing = self.resolve(used.iter().copied(), plan)?;
        if !missing.is_empty() {
            return Err(unresolved(
                missing.iter().map(|&symbol| unit.symbols[symbol].name.as_str()).collect(),
            ));
        }
        if !deferred.is_empty() {
            // Which runtime helpers a function calls is not known yet. Those that a host lacks are other targets'.
            let helpers: Vec<_> = SymbolTable::default().iter().map(|(helper, _)| helper).collect();
            self.resolve(helpers.iter().copied(), plan)?;
            used.extend(helpers);
        }

        let waiting: FxHashMap<_, _> =
            deferred.iter().map(|(func, stub)| (func.symbol, stub.address)).collect();
        self.list_own(plan, &waiting, &variables);
        let mut exports = Vec::with_capacity(claimed.len());
        let mut redirections = Vec::new();
        for (symbol, claim, stub) in claimed {
            let name = Name::from(unit.symbols[symbol].name.as_str());
            let address = waiting.get(&symbol).copied().or(plan.address(symbol));
            let address = address.ok_or_else(|| unresolved(vec![&name]))?;
            let definition = if let Some(stub) = stub {
                redirections.push((stub.clone(), address));
                // Once it is replaced, this module depends on the one that has the name.
                self.uses.extend(used.contains(&symbol).then(|| name.clone()));
                Definition::Stub(stub)
            } else if let Some(variable) = variables.get(&symbol) {
                Definition::ThreadLocal(variable.clone())
            } else {
                Definition::Fixed(address)
            };
            exports.push((name, definition, claim));
        }

        let runs = |list: &Section| list.key.comdat.as_deref().is_none_or(|group| !self.lost.contains(group));
        if !linker.runs_initializers
            && unit.image.sections.iter().any(|section| is_list(section) && runs(section))
        {
            return Err(Error::new(
                "the module has constructors or destructors; call Jit::allow_constructors first",
            ));
        }
        let (loaded, initializers) = placed.link(&unit.symbols, &self.bindings, &linker.tools, runs)?;
        let mut dependents = self.dependents;
        dependents.variables.extend(variables.into_values());
        if let Some(compile) = linker.lazy.as_ref().filter(|_| !deferred.is_empty()) {
            let shared = Arc::new(Surroundings {
                symbols: SymbolTable::clone(&unit.symbols),
                bindings: self.bindings,
                compile: compile.clone(),
                handler: linker.lazy_handler.clone(),
                tools: linker.tools.clone(),
            });
            let wait = |(func, stub)| LazyFunction::new(func, stub, shared.clone());
            dependents.functions.extend(deferred.into_iter().map(wait));
        }
        let resident =
            Resident::new(loaded, dependents, exports.iter().map(|export| export.0.clone()), self.uses);
        Ok(Bound { resident, initializers, exports, redirections })
    }
}
