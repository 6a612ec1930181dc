//! Exit handlers, where the C library has no public way to run those of one module. It is told only that there are some.

use super::call;
use crate::{lock, thread_exit};
use std::ffi::c_int;
use std::sync::Mutex;

unsafe extern "C" {
    safe fn atexit(run: extern "C-unwind" fn()) -> c_int;
}

struct Handler {
    owner: u64,
    function: u64,
    argument: u64,
}

struct Pending {
    handlers: Vec<Handler>,
    /// Whether the C library will call `end_process`.
    is_hooked: bool,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { handlers: Vec::new(), is_hooked: false });

extern "C-unwind" fn end_process() {
    lock(&PENDING).is_hooked = false;
    // C++ destroys the thread-local objects of the thread that exits before all else.
    thread_exit::run_for_this_thread();
    run(|_| true);
}

/// Has the destructors of the exiting thread, and then the handlers, run at exit. Returns false if it cannot.
pub(super) fn hook_exit() -> bool {
    if lock(&PENDING).is_hooked {
        return true;
    }
    // The C library may hold its own lock while a handler files another, so ours is not held here. To hook twice is harmless.
    let is_hooked = atexit(end_process) == 0;
    lock(&PENDING).is_hooked = is_hooked;
    is_hooked
}

pub(crate) fn at_exit(owner: u64, function: u64, argument: u64) -> c_int {
    if !hook_exit() {
        return -1;
    }
    lock(&PENDING).handlers.push(Handler { owner, function, argument });
    0
}

/// # Safety
/// The handlers run with all the rights of this process.
pub(crate) unsafe fn finalize(owner: u64) {
    run(|handler| handler.owner == owner);
}

fn run(is_due: impl Fn(&Handler) -> bool) {
    let take_latest = || {
        let handlers = &mut lock(&PENDING).handlers;
        handlers.iter().rposition(&is_due).map(|index| handlers.remove(index))
    };
    while let Some(Handler { function, argument, .. }) = take_latest() {
        // SAFETY: it is a destructor that was allowed, or was filed by code that a caller chose to run.
        unsafe { call(function, [argument, 0, 0]) };
    }
}
