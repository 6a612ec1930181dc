//! Pages of code, and the addresses that the pool takes.

use crate::memory::os_error;
use crate::os::unix::{map_with, protect};
use mirlin_mir::Result;

pub(crate) fn map(size: usize, _holds_code: bool) -> Result<*mut u8> {
    map_with(size, libc::PROT_READ | libc::PROT_WRITE, 0)
}

pub(crate) fn close_code(pages: &mut [u8]) -> Result<()> {
    protect(pages, libc::PROT_READ | libc::PROT_EXEC)?;
    publish(pages);
    synchronize();
    Ok(())
}

/// Takes code that was just written out of the data cache and the instruction cache. x86-64 keeps them coherent.
pub(super) fn publish(_code: &[u8]) {
    #[cfg(target_arch = "aarch64")]
    {
        unsafe extern "C" {
            fn __clear_cache(start: *const u8, end: *const u8);
        }
        let code = _code.as_ptr_range();
        // SAFETY: the range is mapped.
        unsafe { __clear_cache(code.start, code.end) }
    }
}

/// Makes every thread fetch what has been published.
pub(super) fn synchronize() {
    // SAFETY: the barrier touches no memory.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        // Other cores must also drop what they have already fetched. Registering again costs nothing more.
        libc::syscall(libc::SYS_membarrier, libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
        libc::syscall(libc::SYS_membarrier, libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
    }
}

fn pointer(address: u64) -> *mut libc::c_void {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// Addresses with no memory behind them, which are never given back.
pub(super) fn reserve(size: u64) -> Result<u64> {
    Ok(map_with(size as usize, libc::PROT_NONE, 0)?.expose_provenance() as u64)
}

/// # Safety
/// The pages were reserved, and are the caller's.
pub(super) unsafe fn make_writable(address: u64, size: u64) -> Result<()> {
    // SAFETY: as above.
    match unsafe { libc::mprotect(pointer(address), size as usize, libc::PROT_READ | libc::PROT_WRITE) } {
        0 => Ok(()),
        _ => Err(os_error("mapped")),
    }
}

/// # Safety
/// The pages are the caller's, and nothing needs what they hold.
pub(super) unsafe fn discard(address: u64, size: u64) {
    // SAFETY: as above.
    unsafe { libc::madvise(pointer(address), size as usize, libc::MADV_DONTNEED) };
}

/// # Safety
/// The bytes can be read, and do not change while the result is in use.
pub(super) unsafe fn view<'a>(address: u64, size: u64) -> &'a [u8] {
    // SAFETY: as above.
    unsafe { std::slice::from_raw_parts(pointer(address).cast(), size as usize) }
}
