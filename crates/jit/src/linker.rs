//! The loaded modules: the names that they export, who uses each, and freeing.

use crate::binder::{self, Bound};
use crate::exits::{self, ExitHandlers};
use crate::lazy::{Compile, Handler, LazyFunction};
use crate::load::{Loaded, Tools};
use crate::names::Claim;
use crate::stubs::{Stub, Stubs};
use crate::thread_local::Variable;
use crate::unit::{self, Unit};
use crate::{Arguments, os};
use mirlin_mir::{Error, Module, Result, System};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ffi::{OsString, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Never the same for two modules of a process, and greater for the later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ModuleId(u64);

type Resolver = Box<dyn Fn(&str) -> Option<u64> + Send + Sync>;

pub(crate) type Name = Arc<str>;

/// What a name stands for.
pub(crate) enum Definition {
    Fixed(u64),
    ThreadLocal(Arc<Variable>),
    /// A function that another can replace, or has replaced.
    Stub(Arc<Stub>),
}

pub(crate) struct Export {
    pub definition: Definition,
    pub claim: Claim,
    owner: ModuleId,
    /// The number of modules that have the name among their `uses`.
    pub users: usize,
}

/// All that is freed with a module.
pub(crate) struct Resident {
    dependents: Option<Box<Dependents>>,
    _loaded: Loaded,
    /// The names that it exported, of which some may have been redefined since. Then the exports that it is bound to.
    names: Box<[Name]>,
    exported: usize,
}

/// What most modules do without.
#[derive(Default)]
pub(crate) struct Dependents {
    pub functions: Vec<Arc<LazyFunction>>,
    pub variables: Vec<Arc<Variable>>,
    pub substitutes: Option<Loaded>,
    pub exit_handlers: Option<Arc<ExitHandlers>>,
    /// By name: its definitions that the table of exports does not, or may come not to, lead to.
    pub own: Vec<(Name, Definition)>,
}

impl Resident {
    pub fn new(
        loaded: Loaded,
        rest: Dependents,
        exports: impl ExactSizeIterator<Item = Name>,
        uses: Vec<Name>,
    ) -> Resident {
        let has_any = !rest.functions.is_empty()
            || !rest.variables.is_empty()
            || rest.exit_handlers.is_some()
            || !rest.own.is_empty();
        let dependents = has_any.then(|| Box::new(rest));
        Resident {
            dependents,
            _loaded: loaded,
            exported: exports.len(),
            names: exports.chain(uses).collect(),
        }
    }

    fn exports(&self) -> &[Name] {
        &self.names[..self.exported]
    }

    fn uses(&self) -> &[Name] {
        &self.names[self.exported..]
    }
}

/// The public fields apply to the modules that are loaded from now on.
#[derive(Default)]
pub struct Linker {
    pub host_symbols: FxHashMap<String, u64>,
    pub resolver: Option<Resolver>,
    /// If there is one, it compiles each function on its first call.
    pub lazy: Option<Compile>,
    pub lazy_handler: Option<Handler>,
    pub redefinable: bool,
    pub tools: Tools,
    pub(crate) runs_initializers: bool,
    pub(crate) exports: FxHashMap<Name, Export>,
    pub(crate) stubs: Stubs,
    modules: FxHashMap<ModuleId, Resident>,
    /// Modules whose constructors did not finish. They have no names, but a thread may still be in their code.
    abandoned: Vec<Bound>,
}

fn not_loaded() -> Error {
    Error::new("the module was freed already, or belongs to another JIT")
}

impl Definition {
    /// What the host gets. For thread-local data, that is this thread's copy.
    fn pointer(&self) -> *const u8 {
        match self {
            Definition::ThreadLocal(variable) => variable.address(),
            other => std::ptr::with_exposed_provenance(other.address() as usize),
        }
    }

    /// What a reference in compiled code leads to.
    pub fn address(&self) -> u64 {
        match self {
            Definition::Fixed(address) => *address,
            Definition::ThreadLocal(variable) => Arc::as_ptr(variable).expose_provenance() as u64,
            Definition::Stub(stub) => stub.address,
        }
    }
}

/// Runs the exit handlers and the destructors that have not run, of modules that are given the latest first.
fn destruct<'a>(group: impl Iterator<Item = &'a Resident> + Clone) -> Result<()> {
    let group = group.filter_map(|resident| resident.dependents.as_deref());
    let handlers: Vec<_> = group.clone().filter_map(|module| module.exit_handlers.as_deref()).collect();
    let objects: Vec<_> =
        group.flat_map(|module| &module.variables).map(|variable| &variable.object).collect();
    exits::run(&handlers, &objects)
}

impl Bound {
    /// Redirects the stubs and runs the constructors. If they do not finish, the module ends as it would had one
    /// called `exit`, and the stubs lead to their old code again.
    fn construct(&mut self, args: &Arguments) -> Result<()> {
        let redirect = |(stub, code): &(Arc<Stub>, u64)| (stub.clone(), stub.redirect(*code));
        let old: Vec<_> = self.redirections.iter().map(redirect).collect();
        let Bound { initializers, resident, .. } = self;
        // SAFETY: a module that has either kind is bound only after `allow_initializers`.
        let run = || unsafe {
            for &code in &initializers.destructors {
                resident
                    .dependents
                    .get_or_insert_default()
                    .exit_handlers
                    .get_or_insert_default()
                    .add(code)?;
            }
            for &code in &initializers.constructors {
                os::call(code, args.words());
            }
            Ok(())
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| crate::catch(run).flatten()));
        if !matches!(outcome, Ok(Ok(()))) {
            // The first error is the one to report.
            _ = destruct([&self.resident].into_iter());
            for entry in old.iter() {
                redirect(entry);
            }
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Linker {
    /// # Safety
    /// The constructors and destructors of the modules that are loaded run with all the rights of this process.
    pub unsafe fn allow_initializers(&mut self) {
        self.runs_initializers = true;
    }

    /// Compiles a module, links it and runs its constructors. After an error every name is as it was.
    pub fn load(&mut self, module: &Module, compile: unit::Compile<'_>) -> Result<ModuleId> {
        self.start(self.bind(module, compile)?, &Arguments::none())
    }

    /// Likewise, with what is compiled already. `compile` is for the little code that binding may need.
    pub fn load_unit(&mut self, unit: &Unit<'_>, compile: unit::Compile<'_>) -> Result<ModuleId> {
        self.start(binder::bind(self, unit, Vec::new(), compile)?, &Arguments::none())
    }

    fn bind(&self, module: &Module, compile: unit::Compile<'_>) -> Result<Bound> {
        let (unit, deferred) = Unit::compile_some(module, self.redefinable, self.lazy.is_some(), compile)?;
        binder::bind(self, &unit, deferred, compile)
    }

    fn start(&mut self, bound: Bound, args: &Arguments) -> Result<ModuleId> {
        // Here it outlives a panic that unwinds out of a constructor.
        self.abandoned.push_mut(bound).construct(args)?;
        let Bound { resident, exports, .. } = self.abandoned.pop().expect("it was just pushed");

        static NEXT: AtomicU64 = AtomicU64::new(0);
        let owner = ModuleId(NEXT.fetch_add(1, Ordering::Relaxed));
        for (name, definition, claim) in exports {
            let entry = self.exports.entry(name);
            let users = if let Entry::Occupied(old) = &entry { old.get().users } else { 0 };
            entry.insert_entry(Export { definition, claim, owner, users });
        }
        for name in resident.uses() {
            self.exports.get_mut(name).expect("a module uses only what is exported").users += 1;
        }
        self.modules.insert(owner, resident);
        Ok(owner)
    }

    pub fn address(&self, name: &str) -> Result<*const u8> {
        let export = self
            .exports
            .get(name)
            .ok_or_else(|| Error::symbol(format!("no loaded module exports '{name}'")))?;
        Ok(export.definition.pointer())
    }

    pub fn exporter(&self, name: &str) -> Option<ModuleId> {
        self.exports.get(name).map(|export| export.owner)
    }

    pub fn address_in(&self, module: ModuleId, name: &str) -> Result<*const u8> {
        let resident = self.modules.get(&module).ok_or_else(not_loaded)?;
        let own = resident.dependents.as_ref().map_or(&[][..], |dependents| &dependents.own);
        match own.binary_search_by(|entry| (*entry.0).cmp(name)) {
            Ok(index) => Ok(own[index].1.pointer()),
            Err(_) if self.exporter(name) == Some(module) => self.address(name),
            Err(_) => Err(Error::symbol(format!(
                "the module has no definition of '{name}', or it is private, or -O3 found no use for it"
            ))),
        }
    }

    fn check_unused(&self, group: &[ModuleId]) -> Result<()> {
        let residents = group.iter().map(|id| self.modules.get(id).map(|resident| (*id, resident)));
        let residents: Vec<_> = residents.collect::<Option<_>>().ok_or_else(not_loaded)?;
        let mut within = FxHashMap::<&str, usize>::default();
        for name in residents.iter().flat_map(|(_, resident)| resident.uses()) {
            *within.entry(name).or_default() += 1;
        }
        for (id, resident) in residents {
            let is_needed = |name: &&Name| {
                let allowed = within.get(&***name).copied().unwrap_or(0);
                self.exports.get(*name).is_some_and(|export| export.owner == id && export.users > allowed)
            };
            if let Some(name) = resident.exports().iter().find(is_needed) {
                return Err(Error::symbol(format!(
                    "the module cannot be freed while another uses its '{name}'"
                )));
            }
        }
        Ok(())
    }

    /// Runs the destructors of some modules, the latest first, and frees them. No other module may use them.
    pub fn free(&mut self, group: &[ModuleId]) -> Result<()> {
        let mut group = group.to_vec();
        group.sort_unstable_by(|a, b| b.cmp(a));
        group.dedup();
        self.check_unused(&group)?;
        let outcome = destruct(group.iter().map(|id| &self.modules[id]));
        for (id, resident) in group.into_iter().filter_map(|id| self.modules.remove_entry(&id)) {
            for name in resident.uses() {
                if let Some(export) = self.exports.get_mut(name) {
                    export.users -= 1;
                }
            }
            for name in resident.exports() {
                if self.exports.get(name).is_some_and(|export| export.owner == id) {
                    self.exports.remove(name);
                }
            }
        }
        outcome
    }

    /// Loads a program, runs its constructors and its `main`, and returns the status. Destructors run when the
    /// process exits, so every module stays loaded for good.
    ///
    /// # Safety
    /// The program runs with all the rights of this process.
    pub unsafe fn run_main(
        self,
        module: &Module,
        compile: unit::Compile<'_>,
        args: &[OsString],
    ) -> Result<c_int> {
        let linker = Box::leak(Box::new(self));
        linker.runs_initializers = true;
        linker.tools.gdb |= os::SYSTEM == System::Linux;
        // The name is this program's, whoever had it.
        std::mem::forget(linker.exports.remove("main"));
        linker.host_symbols.remove("main");
        let bound = linker.bind(module, compile)?;
        let main = bound.exports.iter().find(|export| &*export.0 == "main").map(|export| export.1.address());
        let main = main.ok_or_else(|| Error::symbol("the module does not define 'main'"))?;
        let args = Arguments::for_main(args)?;
        linker.start(bound, &args)?;
        // SAFETY: as above.
        crate::catch(|| unsafe { os::call(main, args.words()) })
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // An error has nowhere to go from here. `free` reports it.
        let abandoned = self.abandoned.iter().map(|bound| &bound.resident);
        let mut modules: Vec<_> = self.modules.iter().map(|(&id, resident)| (id, resident)).collect();
        modules.sort_unstable_by_key(|module| module.0);
        _ = destruct(modules.iter().map(|module| module.1).chain(abandoned).rev());
        // libgcc keeps its tables in a list, with the latest at the front.
        for id in modules.into_iter().rev().map(|module| module.0).collect::<Vec<_>>() {
            self.modules.remove(&id);
        }
    }
}
