//! The functions that a module asks the C library to call later: at exit, at a fork, or at the end of a thread.
//! Each is filed under the module, so that none is called once the module is gone.

use crate::stubs::{Stub, Stubs};
use crate::thread_local::Object;
use crate::{lock, process, thread_exit};
use mirlin_mir::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

unsafe extern "C-unwind" {
    fn __cxa_atexit(
        run: extern "C-unwind" fn(*mut Handler, c_int),
        handler: *mut Handler,
        owner: u64,
    ) -> c_int;
    fn __cxa_at_quick_exit(function: u64, owner: u64) -> c_int;
    fn __register_atfork(prepare: u64, parent: u64, child: u64, owner: u64) -> c_int;
    fn __cxa_finalize(owner: u64);
    fn pthread_key_create(key: *mut c_uint, destructor: u64) -> c_int;
    fn tss_create(key: *mut c_uint, destructor: u64) -> c_int;
}

/// What a module calls in place of a function of the C library.
pub(crate) struct Substitute {
    pub name: &'static str,
    /// How many of the caller's arguments follow the module's [`ExitHandlers`]. A handle that the caller gives is
    /// not among them, since it may be null or another's.
    pub arguments: usize,
    pub code: *const (),
}

#[rustfmt::skip]
pub(crate) const SUBSTITUTES: [Substitute; 11] = [
    Substitute { name: "atexit",                   arguments: 1, code: ExitHandlers::atexit as _ },
    Substitute { name: "__cxa_atexit",             arguments: 2, code: ExitHandlers::cxa_atexit as _ },
    Substitute { name: "on_exit",                  arguments: 2, code: ExitHandlers::on_exit as _ },
    Substitute { name: "at_quick_exit",            arguments: 1, code: ExitHandlers::at_quick_exit as _ },
    Substitute { name: "__cxa_at_quick_exit",      arguments: 1, code: ExitHandlers::at_quick_exit as _ },
    Substitute { name: "pthread_atfork",           arguments: 3, code: ExitHandlers::at_fork as _ },
    Substitute { name: "__register_atfork",        arguments: 3, code: ExitHandlers::at_fork as _ },
    Substitute { name: "__cxa_thread_atexit",      arguments: 2, code: ExitHandlers::at_thread_exit as _ },
    Substitute { name: "__cxa_thread_atexit_impl", arguments: 2, code: ExitHandlers::at_thread_exit as _ },
    Substitute { name: "pthread_key_create",       arguments: 2, code: ExitHandlers::pthread_key_create as _ },
    Substitute { name: "tss_create",               arguments: 2, code: ExitHandlers::tss_create as _ },
];

/// Its address is the module's `__dso_handle`: the C library files handlers under that, as it does a shared
/// library's. They run when the module is freed or the process exits, whichever comes first.
#[derive(Default)]
pub(crate) struct ExitHandlers {
    /// Something was filed since they last ran.
    is_pending: AtomicBool,
    /// What the C library knows as each destructor of a key. A key may outlast the module, and cannot be changed.
    key_destructors: Mutex<FxHashMap<u64, Stub>>,
}

#[repr(C)]
struct Handler {
    function: u64,
    argument: u64,
    /// It takes the exit status before its argument.
    takes_status: bool,
}

extern "C-unwind" fn run_handler(handler: *mut Handler, status: c_int) {
    // SAFETY: the library calls this once, with the box that `file` gave it.
    let Handler { function, argument, takes_status } = *unsafe { Box::from_raw(handler) };
    let args = if takes_status { [status as u64, argument, 0] } else { [argument, 0, 0] };
    // SAFETY: it was filed by a caller of `add`, or by code that a caller chose to run.
    unsafe { process::call(function, args) };
}

impl ExitHandlers {
    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }

    /// The address, for something that is about to be filed under it.
    fn owner(&self) -> u64 {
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

    fn file(&self, handler: Handler) -> c_int {
        // SAFETY: `run_handler` takes such a box.
        unsafe { __cxa_atexit(run_handler, Box::into_raw(Box::new(handler)), self.owner()) }
    }

    extern "C" fn atexit(&self, function: u64) -> c_int {
        self.cxa_atexit(function, 0)
    }

    extern "C" fn cxa_atexit(&self, function: u64, argument: u64) -> c_int {
        self.file(Handler { function, argument, takes_status: false })
    }

    extern "C" fn on_exit(&self, function: u64, argument: u64) -> c_int {
        self.file(Handler { function, argument, takes_status: true })
    }

    extern "C" fn at_quick_exit(&self, function: u64) -> c_int {
        // SAFETY: the arguments are those of compiled code, which its caller vouches for.
        unsafe { __cxa_at_quick_exit(function, self.owner()) }
    }

    extern "C" fn at_fork(&self, prepare: u64, parent: u64, child: u64) -> c_int {
        // SAFETY: as above.
        unsafe { __register_atfork(prepare, parent, child, self.owner()) }
    }

    extern "C" fn at_thread_exit(&self, function: u64, argument: u64) -> c_int {
        thread_exit::add(self.owner(), function, argument);
        0
    }

    extern "C" fn pthread_key_create(&self, key: *mut c_uint, destructor: u64) -> c_int {
        // SAFETY: as above.
        self.key_destructor(destructor).map_or(libc::ENOMEM, |stub| unsafe { pthread_key_create(key, stub) })
    }

    extern "C" fn tss_create(&self, key: *mut c_uint, destructor: u64) -> c_int {
        const THRD_ERROR: c_int = 2;
        // SAFETY: as above.
        self.key_destructor(destructor).map_or(THRD_ERROR, |stub| unsafe { tss_create(key, stub) })
    }

    /// Code that calls `destructor` while the module is loaded, and does nothing after.
    fn key_destructor(&self, destructor: u64) -> Result<u64> {
        static LASTING: LazyLock<Stubs> = LazyLock::new(Stubs::default);
        if destructor == 0 {
            return Ok(0);
        }
        let mut stubs = lock(&self.key_destructors);
        let stub = match stubs.entry(destructor) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(LASTING.take()?),
        };
        stub.redirect(destructor);
        Ok(stub.address)
    }
}

impl Drop for ExitHandlers {
    fn drop(&mut self) {
        extern "C" fn ignore() {}
        for (_, stub) in lock(&self.key_destructors).drain() {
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
            finish(&|| unsafe { __cxa_finalize(owner) });
        }
    }
}
