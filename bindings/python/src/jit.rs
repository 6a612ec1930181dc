//! The JIT, beside its generated methods.

use crate::callable::Callable;
use crate::classes::{Receiver, Shared, lock};
use crate::compiler::{Compiled, Signatures, options, signatures_in};
use crate::convert::SignatureArgument;
use crate::errors::contained;
use crate::glue::{LoadedModule, Module};
use crate::pointers::Pointer;
use mirlin::{Error, ModuleId, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

/// What a callable leads to, and so keeps loaded.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Pin {
    /// Whichever module exports the name at the time.
    Name(String),
    Module(ModuleId),
}

struct State {
    jit: mirlin::Jit,
    signatures: HashMap<ModuleId, Signatures>,
    pins: HashMap<Pin, Weak<()>>,
    /// What the host's symbols point into. It is dropped after the destructors of the modules have run.
    kept: Vec<Pointer>,
}

/// Compiles modules into this process, without the GIL. Its options are keywords, as for `Compiler`.
///
/// Code and data last until they are freed, or until the JIT and all its callables are gone.
#[pyclass(module = "mirlin", frozen)]
pub struct Jit {
    state: Shared<State>,
    pub running_calls: AtomicUsize,
    /// What the resolver raised during the present load.
    failure: Arc<Mutex<Option<PyErr>>>,
    resolved: Arc<Mutex<Vec<Pointer>>>,
}

impl Receiver for Jit {
    type Inner = mirlin::Jit;

    fn reading<R: Send>(
        slf: &Bound<'_, Jit>,
        work: impl FnOnce(&mirlin::Jit) -> Result<R> + Send,
    ) -> PyResult<R> {
        Jit::changing(slf, |jit| work(jit))
    }
}

impl State {
    fn pin(&mut self, pin: Pin) -> Arc<()> {
        if self.pins.len() == self.pins.capacity() {
            self.pins.retain(|_, holders| holders.strong_count() > 0);
        }
        let holders = self.pins.entry(pin).or_default();
        let token = holders.upgrade().unwrap_or_default();
        *holders = Arc::downgrade(&token);
        token
    }

    fn check_unused(&self, module: ModuleId, running_calls: usize) -> Result<()> {
        let is_held = |pin: Pin| self.pins.get(&pin).is_some_and(|holders| holders.strong_count() > 0);
        if is_held(Pin::Module(module)) {
            return Err(Error::symbol("the module cannot be freed while a callable leads to it"));
        }
        let refusal = |reason: &str, name: &str| {
            Err(Error::symbol(format!("the module cannot be freed while {reason} '{name}'")))
        };
        // Nothing is known of the names in an object.
        let own = self.signatures.get(&module);
        let names: Vec<_> = match own {
            Some(signatures) => signatures.keys().collect(),
            None => self
                .pins
                .keys()
                .filter_map(|pin| if let Pin::Name(name) = pin { Some(name) } else { None })
                .collect(),
        };
        for name in names.into_iter().filter(|&name| is_held(Pin::Name(name.clone()))) {
            if self.jit.exporter(name) == Some(module) {
                return refusal("a callable leads to its", name);
            }
            if running_calls > 0 && own.is_some() {
                return refusal("a call may be in its old", name);
            }
        }
        Ok(())
    }
}

impl Jit {
    pub fn changing<R: Send>(
        slf: &Bound<'_, Jit>,
        work: impl FnOnce(&mut mirlin::Jit) -> Result<R> + Send,
    ) -> PyResult<R> {
        slf.get().with(slf.py(), |state| work(&mut state.jit))
    }

    /// An exception of the resolver is raised in place of the error that it led to.
    fn with<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut State) -> Result<R> + Send,
    ) -> PyResult<R> {
        let mut failure = None;
        let result = self.state.with(py, |state| {
            let result = work(state);
            state.kept.append(&mut lock(&self.resolved));
            failure = lock(&self.failure).take();
            result
        });
        failure.map_or(result, Err)
    }
}

#[pymethods]
impl Jit {
    #[new]
    #[pyo3(signature = (**options))]
    fn new(py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Jit> {
        let options = self::options(options)?;
        let jit = contained(py, || mirlin::Jit::new(options))?;
        let state = State { jit, signatures: HashMap::new(), pins: HashMap::new(), kept: Vec::new() };
        Ok(Jit {
            state: Shared::new(state),
            running_calls: 0.into(),
            failure: Arc::default(),
            resolved: Arc::default(),
        })
    }

    /// Gives a name to a function or data of the host: an address, a writable buffer, a ctypes function or pointer, or a
    /// `Callable`. The JIT keeps it alive.
    fn define_symbol(&self, name: &str, target: &Bound<'_, PyAny>) -> PyResult<()> {
        let pointer = Pointer::lasting(target)?;
        self.with(target.py(), |state| {
            state.jit.define_symbol(name, std::ptr::with_exposed_provenance(pointer.address));
            state.kept.push(pointer);
            Ok(())
        })
    }

    /// Sets a function that finds the host's symbols by name. It gives what `define_symbol` takes, or None. It is called only
    /// while a module is being loaded, and its exception is raised from there.
    fn set_resolver(&self, py: Python<'_>, resolver: Py<PyAny>) -> PyResult<()> {
        let failure = self.failure.clone();
        let resolved = self.resolved.clone();
        let resolve = move |name: &str| {
            let found = Python::attach(|py| {
                let target = resolver.bind(py).call1((name,))?;
                if target.is_none() { Ok(None) } else { Pointer::lasting(&target).map(Some) }
            });
            match found {
                Ok(pointer) => {
                    Some(std::ptr::with_exposed_provenance(lock(&resolved).push_mut(pointer?).address))
                }
                Err(error) => {
                    lock(&failure).get_or_insert(error);
                    None
                }
            }
        };
        self.with(py, |state| {
            state.jit.set_resolver(resolve);
            Ok(())
        })
    }

    /// Compiles and loads a module. A symbol that cannot be found is an error now, before anything runs. After an error, every
    /// name stands for what it did before.
    fn load(&self, module: PyRef<'_, Module>) -> PyResult<LoadedModule> {
        let inner = &module.0;
        self.with(module.py(), |state| {
            let signatures = signatures_in(inner)?;
            let loaded = state.jit.load(inner)?;
            state.signatures.insert(loaded, signatures);
            Ok(LoadedModule(loaded))
        })
    }

    /// Loads what was compiled elsewhere, as `load` would its module.
    fn load_compiled(&self, py: Python<'_>, compiled: &Compiled) -> PyResult<LoadedModule> {
        self.with(py, |state| {
            let loaded = state.jit.load_compiled(&compiled.code)?;
            state.signatures.insert(loaded, compiled.signatures.clone());
            Ok(LoadedModule(loaded))
        })
    }

    /// A loaded function, as a callable that is typed from its signature and keeps its code alive.
    ///
    /// With `module`, it is that module's own definition, which may be internal. A function from `load_object` needs its
    /// `signature`.
    #[pyo3(signature = (name, *, module = None, signature = None))]
    fn function(
        slf: &Bound<'_, Jit>,
        name: String,
        module: Option<PyRef<'_, LoadedModule>>,
        signature: Option<SignatureArgument>,
    ) -> PyResult<Callable> {
        let module = module.map(|module| module.0);
        let handle = slf.clone().unbind();
        slf.get().with(slf.py(), |state| {
            let (address, owner, pin) = match module {
                Some(module) => (state.jit.address_in(module, &name)?, module, Pin::Module(module)),
                None => {
                    let address = state.jit.address(&name)?;
                    (address, state.jit.exporter(&name).expect("it has an address"), Pin::Name(name.clone()))
                }
            };
            let known = state.signatures.get_mut(&owner);
            let signature = match (known.as_ref().and_then(|known| known.get(&name)).cloned(), signature) {
                (Some(own), Some(given)) if own != given.0 => {
                    return Err(Error::new(format!("'{name}' has the signature {own}, not {}", given.0)));
                }
                (Some(own), _) => own,
                (None, Some(SignatureArgument(given))) => {
                    if let Some(known) = known {
                        known.insert(name.clone(), given.clone());
                    }
                    given
                }
                (None, None) => {
                    return Err(Error::new(format!("'{name}' is not a function whose signature is known")));
                }
            };
            Callable::new(name, address, signature, state.jit.tables(), handle, state.pin(pin))
        })
    }

    /// Runs the destructors of modules, forgets their names and gives back their memory: all of them or none. It is refused while
    /// another module or a callable uses one.
    #[pyo3(signature = (*modules))]
    fn free(&self, py: Python<'_>, modules: Vec<PyRef<'_, LoadedModule>>) -> PyResult<()> {
        let modules: Vec<_> = modules.iter().map(|module| module.0).collect();
        self.with(py, |state| {
            let running_calls = self.running_calls.load(Ordering::SeqCst);
            modules.iter().try_for_each(|&module| state.check_unused(module, running_calls))?;
            state.jit.free_together(&modules)?;
            for module in &modules {
                state.signatures.remove(module);
            }
            Ok(())
        })
    }
}
