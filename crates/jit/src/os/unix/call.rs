//! Calls of constructors, destructors and `main`.

use crate::arch;
use crate::os::is_of_cpp;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

unsafe extern "C-unwind" {
    fn _Unwind_RaiseException(exception: NonNull<c_void>) -> c_int;
}

thread_local! {
    /// The panic that has just left the function that [`call`] called.
    static ESCAPED: Cell<Option<NonNull<c_void>>> = const { Cell::new(None) };
}

/// Calls a constructor, a destructor or `main`, as the C library would: from what looks like the end of the stack.
/// Rust's frames would abort on a C++ exception or on `pthread_exit`, so only a panic goes on into them. C lets a
/// function ignore its arguments.
///
/// # Safety
/// The function runs with all the rights of this process.
pub(crate) unsafe fn call(function: u64, [first, second, third]: [u64; 3]) -> c_int {
    // SAFETY: as above.
    let result = unsafe { arch::call_outermost(first, second, third, function) };
    if let Some(panic) = ESCAPED.take() {
        // SAFETY: the panic was stopped, but not deleted. This returns only if nothing catches it.
        unsafe { _Unwind_RaiseException(panic) };
        std::process::abort();
    }
    result
}

/// The personality function of [`arch::call_outermost`]. It makes a panic look like a return.
#[allow(dead_code, reason = "a machine that is not a host runs nothing")]
pub(crate) extern "C" fn personality(
    _version: c_int,
    actions: c_int,
    class: u64,
    exception: NonNull<c_void>,
) -> c_int {
    const SEARCH_PHASE: c_int = 1;
    const FORCE_UNWIND: c_int = 8;
    const HANDLER_FOUND: c_int = 6;
    const INSTALL_CONTEXT: c_int = 7;
    const CONTINUE_UNWIND: c_int = 8;
    if actions & FORCE_UNWIND != 0 || is_of_cpp(class) {
        return CONTINUE_UNWIND;
    }
    if actions & SEARCH_PHASE != 0 {
        return HANDLER_FOUND;
    }
    ESCAPED.set(Some(exception));
    INSTALL_CONTEXT
}
