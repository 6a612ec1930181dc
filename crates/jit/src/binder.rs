//! Binding the symbols of a new module. Nothing that is loaded changes here, so an error leaves no trace.

use crate::exits::{ExitHandlers, SUBSTITUTES};
use crate::lazy::{LazyFunction, Surroundings};
use crate::linker::{Definition, Linker, Resident};
use crate::load::{Bindings, Placed, Plan, unresolved};
use crate::names::{self, Claim, Strength};
use crate::process::find_in_process;
use crate::stubs::Stub;
use crate::thread_local::{Object, Variable};
use crate::{arch, refusals, rewrite};
use mirlin_emit::Image;
use mirlin_mir::{
    Alias, Error, Function, Linkage, Module, Result, Symbol, SymbolData, SymbolKind, SymbolTable,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::Arc;

/// A module in memory, which nothing leads to yet.
pub(crate) struct Bound {
    pub resident: Resident,
    pub exports: Vec<(String, Definition, Claim)>,
    /// The stub of each function that has one, and its new code.
    pub redirections: Vec<(Arc<Stub>, u64)>,
}

struct Binder<'a> {
    linker: &'a Linker,
    source: &'a Module,
    /// The source as it is compiled.
    module: Cow<'a, Module>,
    bindings: Bindings,
    /// The symbols that the module gives a name to, with their stubs.
    exports: Vec<(Symbol, Claim, Option<Arc<Stub>>)>,
    uses: Vec<String>,
    exit_handlers: Option<Arc<ExitHandlers>>,
}

pub(crate) fn bind(
    linker: &Linker,
    source: &Module,
    compile: &mut dyn FnMut(&Module) -> Result<Image>,
) -> Result<Bound> {
    if !arch::IS_HOST || source.isa.triple.split('-').next() != Some(std::env::consts::ARCH) {
        return Err(Error::new(format!("code for {} cannot run in this process", source.isa.triple)));
    }
    refusals::check_names(source)?;
    let module = Cow::Borrowed(source);
    let bindings = Bindings::default();
    let mut binder = Binder {
        linker,
        source,
        module,
        bindings,
        exports: Vec::new(),
        uses: Vec::new(),
        exit_handlers: None,
    };
    binder.substitute_exit_functions();
    binder.claim_names()?;
    binder.drop_repeated_initializers();
    rewrite::call_for_thread_locals(&mut binder.module)?;
    rewrite::reach_large_data(&mut binder.module);
    rewrite::keep_unwind_tables(&mut binder.module);
    let deferred = binder.defer_functions()?;
    let placed = Placed::new(compile(&binder.module)?, &binder.module)?;
    binder.finish(placed, deferred)
}

impl Linker {
    fn ask_host(&self, name: &str) -> Option<u64> {
        self.host_symbols.get(name).copied().or_else(|| self.resolver.as_ref()?(name))
    }
}

impl Binder<'_> {
    /// A symbol as the front end declared it.
    fn declared(&self, symbol: Symbol) -> &SymbolData {
        if self.source.symbols.contains(symbol) {
            &self.source.symbols[symbol]
        } else {
            &self.module.symbols[symbol]
        }
    }

    /// Sends the module's own references to something that it defines to `address` instead.
    fn interpose(&mut self, symbol: Symbol, address: u64) {
        self.module.to_mut().symbols[symbol].defined = false;
        self.bindings.insert(symbol, address);
    }

    /// The address of another module's definition, which this one then keeps loaded.
    fn use_export(&mut self, data: &SymbolData, definition: &Definition) -> Result<u64> {
        if (data.kind == SymbolKind::ThreadLocal) != matches!(definition, Definition::ThreadLocal(_)) {
            return Err(Error::new(format!(
                "'{}' is thread-local in one module, and not in another",
                data.name
            )));
        }
        self.uses.push(data.name.clone());
        Ok(definition.address())
    }

    /// Substitutes those that the module declares, unless the host or another module has its own.
    fn substitute_exit_functions(&mut self) {
        for substitute in &SUBSTITUTES {
            let name = substitute.name;
            if let Some(symbol) = self.source.symbols.find(name)
                && !self.source.symbols[symbol].defined
                && !self.linker.exports.contains_key(name)
                && self.linker.ask_host(name).is_none()
            {
                let handle = self.exit_handlers.get_or_insert_default().address();
                rewrite::define_substitute(self.module.to_mut(), symbol, substitute, handle);
            }
        }
    }

    /// Decides, for each definition that is not local, whether it gets its name.
    fn claim_names(&mut self) -> Result<()> {
        let linker = self.linker;
        for (symbol, claim) in names::claims(self.source, linker.redefinable) {
            let data = &self.source.symbols[symbol];
            let name = &data.name;
            if let Some(&address) = linker.host_symbols.get(name) {
                if claim.strength == Strength::Strong || data.kind == SymbolKind::ThreadLocal {
                    return Err(Error::new(format!("'{name}' is defined already, by the host")));
                }
                self.interpose(symbol, address);
                continue;
            }
            let old = linker.exports.get(name);
            let refusal = |reason| Error::new(format!("'{name}' is loaded already, {reason}"));
            if let Some(old) = old
                && !claim.prevails_over(old).map_err(refusal)?
            {
                let address = self.use_export(data, &old.definition)?;
                self.interpose(symbol, address);
                continue;
            }
            let stub = match old.map(|old| &old.definition) {
                Some(Definition::Stub(stub)) if data.kind == SymbolKind::Function => Some(stub.clone()),
                _ if claim.needs_stub => Some(Arc::new(linker.stubs.take()?)),
                _ => None,
            };
            if let Some(stub) = &stub {
                self.interpose(symbol, stub.address);
            }
            self.exports.push((symbol, claim, stub));
        }
        Ok(())
    }

    /// The data that gave way to another module's copy has had its constructor there.
    fn drop_repeated_initializers(&mut self) {
        if self.source.initializers.iter().all(|entry| entry.key.is_none()) {
            return;
        }
        let own: FxHashSet<_> = self.exports.iter().map(|export| export.0).collect();
        let gave_way = |key: Symbol| self.bindings.contains_key(&key) && !own.contains(&key);
        self.module.to_mut().initializers.retain(|entry| !entry.key.is_some_and(gave_way));
    }

    /// Takes out the functions that wait for their first call, and gives each a stub.
    fn defer_functions(&mut self) -> Result<Vec<(Function, Stub)>> {
        if self.linker.lazy.is_none() {
            return Ok(Vec::new());
        }
        let defer = |func: Function| {
            let stub = self.linker.stubs.take()?;
            self.bindings.entry(func.symbol).or_insert(stub.address);
            Ok((func, stub))
        };
        rewrite::take_separable(self.module.to_mut()).into_iter().map(defer).collect()
    }

    fn bind_thread_locals(&mut self, plan: &Plan) -> Result<FxHashMap<Symbol, Arc<Variable>>> {
        let symbols = &self.source.symbols;
        let mut variables = FxHashMap::default();
        for data in
            self.source.data.iter().filter(|data| symbols[data.symbol].kind == SymbolKind::ThreadLocal)
        {
            let template = if !data.is_zero() { plan.address(data.symbol) } else { None };
            let object = Object::new(template, data.size(), symbols[data.symbol].align.unwrap_or(16))?;
            variables.insert(data.symbol, Arc::new(Variable { object, offset: 0 }));
        }
        for Alias { symbol, target, offset } in self.source.resolved_aliases()? {
            let object = variables.get(&target).map(|variable| variable.object.clone());
            if object.is_some() != (symbols[symbol].kind == SymbolKind::ThreadLocal) {
                let name = &symbols[symbol].name;
                return Err(Error::new(format!("only one of alias '{name}' and its target is thread-local")));
            }
            variables.extend(object.map(|object| (symbol, Arc::new(Variable { object, offset }))));
        }
        for (&symbol, variable) in &variables {
            self.bindings.entry(symbol).or_insert(Definition::ThreadLocal(variable.clone()).address());
        }
        Ok(variables)
    }

    /// Looks for a symbol outside the module.
    fn find(&mut self, symbol: Symbol) -> Result<Option<u64>> {
        let linker = self.linker;
        let data = self.declared(symbol).clone();
        let name = data.name.as_str();
        let is_plain = data.kind != SymbolKind::ThreadLocal;
        let export = if !(is_plain && linker.host_symbols.contains_key(name)) {
            linker.exports.get(name)
        } else {
            None
        };
        Ok(match (name, export) {
            _ if data.is_module_local() || data.kind == SymbolKind::Label => None,
            (rewrite::THREAD_LOCAL_ADDRESS, _) => Some(Variable::address as *const () as u64),
            (rewrite::DSO_HANDLE, _) => Some(self.exit_handlers.get_or_insert_default().address()),
            (_, Some(export)) => Some(self.use_export(&data, &export.definition)?),
            // An address from the host would be that of one thread's copy.
            _ if !is_plain => None,
            _ => linker
                .ask_host(name)
                .or_else(|| find_in_process(name))
                .or((data.linkage == Linkage::Weak).then_some(0)),
        })
    }

    /// Gives each of `symbols` a binding if it can, and returns the others.
    fn resolve(&mut self, symbols: impl Iterator<Item = Symbol>, plan: &Plan) -> Result<Vec<Symbol>> {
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

    fn finish(mut self, placed: Placed, deferred: Vec<(Function, Stub)>) -> Result<Bound> {
        let linker = self.linker;
        let plan = &placed.plan;
        let variables = self.bind_thread_locals(plan)?;
        let used_later = deferred.iter().flat_map(|(func, _)| func.symbols_used());
        let mut used: FxHashSet<_> = plan.indirect().chain(used_later).collect();
        let missing = self.resolve(used.iter().copied(), plan)?;
        if !missing.is_empty() {
            return Err(unresolved(
                missing.iter().map(|&symbol| self.declared(symbol).name.as_str()).collect(),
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
        let mut exports = Vec::new();
        let mut redirections = Vec::new();
        for (symbol, claim, stub) in self.exports {
            let name = &self.source.symbols[symbol].name;
            let address = waiting
                .get(&symbol)
                .copied()
                .or(plan.address(symbol))
                .ok_or_else(|| unresolved(vec![name]))?;
            let definition = if let Some(stub) = stub {
                redirections.push((stub.clone(), address));
                // Once it is replaced, this module depends on the one that has the name.
                self.uses.extend(used.contains(&symbol).then(|| name.clone()));
                Definition::Stub(stub)
            } else if let Some(variable) = variables.get(&symbol) {
                Definition::ThreadLocal(variable.clone())
            } else {
                Definition::Fixed { address, size: plan.size(symbol) }
            };
            exports.push((name.clone(), definition, claim));
        }

        if plan.has_initializers() && !linker.runs_initializers {
            return Err(Error::new(
                "the module has constructors or destructors; call Jit::allow_constructors first",
            ));
        }
        let loaded = placed.link(&self.module.symbols, &self.bindings, &linker.tools)?;
        let mut functions = Vec::new();
        if let Some(compile) = linker.lazy.clone() {
            let symbols = self.module.into_owned().symbols;
            let shared = Arc::new(Surroundings {
                symbols,
                bindings: self.bindings,
                compile,
                tools: linker.tools.clone(),
            });
            functions.extend(
                deferred.into_iter().map(|(func, stub)| LazyFunction::new(func, stub, shared.clone())),
            );
        }
        let resident = Resident {
            _functions: functions,
            variables: variables.into_values().collect(),
            loaded,
            exit_handlers: self.exit_handlers,
            exports: exports.iter().map(|(name, ..)| name.clone()).collect(),
            uses: self.uses,
        };
        Ok(Bound { resident, exports, redirections })
    }
}
