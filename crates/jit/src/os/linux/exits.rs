//! glibc files handlers under their module, and can run or forget those of one.

use crate::exits::{ExitHandlers, Substitute};
use crate::os::unix::{call, create_key};
use std::ffi::{c_int, c_uint};

unsafe extern "C-unwind" {
    fn __cxa_atexit(
        run: extern "C-unwind" fn(*mut Handler, c_int),
        handler: *mut Handler,
        owner: u64,
    ) -> c_int;
    fn __cxa_at_quick_exit(function: u64, owner: u64) -> c_int;
    fn __cxa_thread_atexit_impl(run: extern "C-unwind" fn(), argument: usize, library: *const ()) -> c_int;
    fn __register_atfork(prepare: u64, parent: u64, child: u64, owner: u64) -> c_int;
    fn tss_create(key: *mut c_uint, destructor: u64) -> c_int;
    #[link_name = "__cxa_finalize"]
    pub(crate) fn finalize(owner: u64);
}

#[rustfmt::skip]
pub(crate) const SUBSTITUTES: &[Substitute] = &[
    Substitute { name: "on_exit",                  arguments: 2, code: on_exit as _ },
    Substitute { name: "at_quick_exit",            arguments: 1, code: at_quick_exit as _ },
    Substitute { name: "__cxa_at_quick_exit",      arguments: 1, code: at_quick_exit as _ },
    Substitute { name: "pthread_atfork",           arguments: 3, code: at_fork as _ },
    Substitute { name: "__register_atfork",        arguments: 3, code: at_fork as _ },
    Substitute { name: "__cxa_thread_atexit_impl", arguments: 2, code: ExitHandlers::at_thread_exit as _ },
    Substitute { name: "pthread_key_create",       arguments: 2, code: create_key as _ },
    Substitute { name: "tss_create",               arguments: 2, code: create_tss as _ },
];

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
    // SAFETY: it is a destructor that was allowed, or was filed by code that a caller chose to run.
    unsafe { call(function, args) };
}

fn file(owner: u64, handler: Handler) -> c_int {
    // SAFETY: `run_handler` takes such a box.
    unsafe { __cxa_atexit(run_handler, Box::into_raw(Box::new(handler)), owner) }
}

pub(crate) fn at_exit(owner: u64, function: u64, argument: u64) -> c_int {
    file(owner, Handler { function, argument, takes_status: false })
}

pub(crate) fn at_thread_exit(hook: extern "C-unwind" fn()) {
    // SAFETY: the function ignores its argument, and its address names the library that holds it.
    unsafe { __cxa_thread_atexit_impl(hook, 0, hook as *const ()) };
}

extern "C" fn on_exit(module: &ExitHandlers, function: u64, argument: u64) -> c_int {
    file(module.owner(), Handler { function, argument, takes_status: true })
}

extern "C" fn at_quick_exit(module: &ExitHandlers, function: u64) -> c_int {
    // SAFETY: the arguments are those of compiled code, which its caller vouches for.
    unsafe { __cxa_at_quick_exit(function, module.owner()) }
}

extern "C" fn at_fork(module: &ExitHandlers, prepare: u64, parent: u64, child: u64) -> c_int {
    // SAFETY: as above.
    unsafe { __register_atfork(prepare, parent, child, module.owner()) }
}

extern "C" fn create_tss(module: &ExitHandlers, key: *mut c_uint, destructor: u64) -> c_int {
    const THRD_ERROR: c_int = 2;
    // SAFETY: as above.
    module.while_loaded(destructor).map_or(THRD_ERROR, |stub| unsafe { tss_create(key, stub) })
}
