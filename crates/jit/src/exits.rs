//! The functions that a module asks the C library to call later: at exit, at a fork, or at the end of a thread.
//! Each is filed under the module, so that none is called once the module is gone.

use crate::stubs::{Stub, Stubs};
use crate::thread_local::Object;
use crate::{lock, os, thread_exit};
use mirlin_mir::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

/// What a module calls in place of a function of the C library.
pub(crate) struct Substitute {
    pub name: &'static str,
    /// How many of the caller's arguments follow the module's [`ExitHandlers`]. A handle that the caller gives is
    /// not among them, since it may be null or another's.
    pub arguments: usize,
    pub code: *const (),
}

/// Those of every system. `os` has the others.
#[rustfmt::skip]
const SUBSTITUTES: &[Substitute] = &[
    Substitute { name: "atexit",              arguments: 1, code: ExitHandlers::atexit as _ },
    Substitute { name: "__cxa_atexit",        arguments: 2, code: ExitHandlers::cxa_atexit as _ },
    Substitute { name: "__cxa_thread_atexit", arguments: 2, code: ExitHandlers::at_thread_exit as _ },
];

pub(crate) fn substitute_for(name: &str) -> Option<&'static Substitute> {
    SUBSTITUTES.iter().chain(os::SUBSTITUTES).find(|substitute| substitute.name == name)
}

/// Its address is the module's `__dso_handle`: handlers are filed under that, as a shared
/// library's are. They run when the module is freed or the process exits, whichever comes first.
#[derive(Default)]
pub(crate) struct ExitHandlers {
    /// Something was filed since they last ran.
    is_pending: AtomicBool,
    /// What the system knows as each function that cannot be taken back, such as the destructor of a key.
    lasting: Mutex<FxHashMap<u64, Stub>>,
}

impl ExitHandlers {
    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }

    /// The address, for something that is about to be filed under it.
    pub fn owner(&self) -> u64 {
        self.is_pending.store(true, Ordering::Release);
        self.address()
    }

    /// # Safety
    /// The function will run with all the rights of this process.
    pub unsafe fn add(&self, function: u64) -> Result<()> {
        match self.atexit(function) {
            0 => Ok(()),
            _ => Err(Error::system("a destructor cannot be registered")),
        }
    }

    extern "C" fn atexit(&self, function: u64) -> c_int {
        self.cxa_atexit(function, 0)
    }

    extern "C" fn cxa_atexit(&self, function: u64, argument: u64) -> c_int {
        os::at_exit(self.owner(), function, argument)
    }

    pub extern "C" fn at_thread_exit(&self, function: u64, argument: u64) -> c_int {
        thread_exit::add(self.owner(), function, argument);
        0
    }

    /// Code that calls `function` while the module is loaded, and does nothing after.
    pub fn while_loaded(&self, function: u64) -> Result<u64> {
        static LASTING: LazyLock<Stubs> = LazyLock::new(Stubs::default);
        if function == 0 {
            return Ok(0);
        }
        let mut stubs = lock(&self.lasting);
        let stub = match stubs.entry(function) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(LASTING.take()?),
        };
        stub.redirect(function);
        Ok(stub.address)
    }
}

impl Drop for ExitHandlers {
    fn drop(&mut self) {
        extern "C" fn ignore() {}
        for (_, stub) in lock(&self.lasting).drain() {
            stub.redirect(ignore as *const () as u64);
            std::mem::forget(stub);
        }
    }
}

/// Runs what some modules have filed, the latest first, and as in C++ the destructors of their thread-local `objects`
/// before the rest. One that reaches a function that cannot be compiled does not stop the others, since each is
/// struck off its list before the call.
pub(crate) fn run(modules: &[&ExitHandlers], objects: &[&Arc<Object>]) -> Result<()> {
    let mut outcome = Ok(());
    let mut finish = |work: &dyn Fn()| {
        while let Err(error) = crate::catch(work) {
            if outcome.is_ok() {
                outcome = Err(error);
            }
        }
    };
    // A handler may file more, under any of the modules.
    loop {
        let pending = modules.iter().filter(|module| module.is_pending.swap(false, Ordering::AcqRel));
        let owners: Vec<_> = pending.map(|module| module.address()).collect();
        if owners.is_empty() {
            return outcome;
        }
        let set = FxHashSet::from_iter(owners.iter().copied());
        finish(&|| thread_exit::run_for_modules(&set, objects));
        for owner in owners {
            // SAFETY: each handler was filed by a caller of `add`, or by code that a caller chose to run.
            finish(&|| unsafe { os::finalize(owner) });
        }
    }
}
