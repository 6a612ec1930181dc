//! Pages of code. Under the hardened runtime only a mapping made with `MAP_JIT` may hold any.
//!
//! On Apple silicon such pages are given all three rights, and each thread has either the right to write them or the
//! right to run them. An Intel Mac has no such switch and would allow both at once, so there they are protected as on Linux.

use crate::os::unix::{map_with, protect};
use libc::{MAP_JIT, PROT_EXEC, PROT_READ, PROT_WRITE};
use mirlin_mir::{Error, Result};
use std::ffi::c_void;

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, size: usize);
}

fn has_switch() -> bool {
    // SAFETY: this only asks.
    cfg!(target_arch = "aarch64") && unsafe { libc::pthread_jit_write_protect_supported_np() } != 0
}

/// The whole of a module is one mapping, so that its code reaches its data: `MAP_JIT` cannot be given an address.
pub(crate) fn map(size: usize, holds_code: bool) -> Result<*mut u8> {
    if !holds_code {
        return map_with(size, PROT_READ | PROT_WRITE, 0);
    }
    map_with(size, PROT_READ | PROT_WRITE, MAP_JIT).map_err(|error| {
        let advice =
            "under the hardened runtime, a program needs the entitlement com.apple.security.cs.allow-jit";
        Error::system(format!("{}; {advice}", error.message()))
    })
}

/// Once pages have all three rights, the kernel refuses any change to them.
pub(crate) fn open_code(pages: &mut [u8]) -> Result<()> {
    if pages.is_empty() || !has_switch() {
        return Ok(());
    }
    protect(pages, PROT_READ | PROT_WRITE | PROT_EXEC)
}

pub(crate) fn writing_code<T>(work: impl FnOnce() -> T) -> T {
    /// Lets the thread run code again, even after a panic.
    struct Writing;

    impl Drop for Writing {
        fn drop(&mut self) {
            // SAFETY: this is how each thread starts.
            unsafe { libc::pthread_jit_write_protect_np(1) };
        }
    }

    if !has_switch() {
        return work();
    }
    // SAFETY: `work` runs no code from such a mapping.
    unsafe { libc::pthread_jit_write_protect_np(0) };
    let _writing = Writing;
    work()
}

pub(crate) fn close_code(pages: &mut [u8]) -> Result<()> {
    if !has_switch() {
        protect(pages, PROT_READ | PROT_EXEC)?;
    }
    // SAFETY: the pages are mapped.
    unsafe { sys_icache_invalidate(pages.as_mut_ptr().cast(), pages.len()) };
    Ok(())
}
