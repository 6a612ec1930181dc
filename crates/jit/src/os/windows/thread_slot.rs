//! A pointer for each thread. A fiber's storage has destructors, but a fiber may end while its thread goes on.

use std::ffi::c_void;
use std::sync::LazyLock;
use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::System::Threading::{TLS_OUT_OF_INDEXES, TlsAlloc, TlsGetValue, TlsSetValue};

/// The destructors of fibers' storage have all run before the first.
pub const ROUNDS: u8 = 1;

// SAFETY: it has no preconditions.
static INDEX: LazyLock<u32> = LazyLock::new(|| unsafe { TlsAlloc() });

struct Ending;

impl Drop for Ending {
    fn drop(&mut self) {
        // SAFETY: this exists only on a thread whose slot is filled.
        unsafe { crate::thread_local::end_thread(get()) };
    }
}

thread_local!(static ENDING: Ending = const { Ending });

pub fn exists() -> bool {
    *INDEX != TLS_OUT_OF_INDEXES
}

pub fn get() -> *mut c_void {
    // SAFETY: the index is never freed. To read it clears the last error, which compiled code may be about to read.
    unsafe {
        let error = GetLastError();
        let value = TlsGetValue(*INDEX);
        SetLastError(error);
        value
    }
}

pub fn set(value: *mut c_void) {
    // SAFETY: the index is never freed.
    if unsafe { TlsSetValue(*INDEX, value) } != 0 && !value.is_null() {
        _ = ENDING.try_with(|_| ());
    }
}
