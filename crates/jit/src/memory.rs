//! Pages of this process.

use mirlin_mir::{Error, Result};
use std::ops::Range;
use std::sync::LazyLock;

/// Zero-filled pages that start out writable, and are unmapped when this is dropped.
pub(crate) struct Pages {
    start: *mut u8,
    size: usize,
}

// SAFETY: the mapping belongs to this value alone, and a shared reference gives only its address.
unsafe impl Send for Pages {}
unsafe impl Sync for Pages {}

pub(crate) fn page_size() -> u64 {
    // SAFETY: sysconf has no preconditions.
    static SIZE: LazyLock<u64> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 });
    *SIZE
}

pub(crate) fn os_error(action: &str) -> Error {
    Error::system(format!("memory cannot be {action}: {}", std::io::Error::last_os_error()))
}

fn map(size: usize, access: libc::c_int) -> Result<*mut u8> {
    // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
    match unsafe {
        libc::mmap(std::ptr::null_mut(), size, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0)
    } {
        libc::MAP_FAILED => Err(os_error("mapped")),
        start => Ok(start.cast()),
    }
}

fn pointer(address: u64) -> *mut libc::c_void {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// Addresses with no memory behind them, which are never given back.
pub(crate) fn reserve(size: u64) -> Result<u64> {
    Ok(map(size as usize, libc::PROT_NONE)?.expose_provenance() as u64)
}

/// # Safety
/// The pages were reserved, and are the caller's.
pub(crate) unsafe fn make_writable(address: u64, size: u64) -> Result<()> {
    // SAFETY: as above.
    match unsafe { libc::mprotect(pointer(address), size as usize, libc::PROT_READ | libc::PROT_WRITE) } {
        0 => Ok(()),
        _ => Err(os_error("mapped")),
    }
}

/// # Safety
/// The pages are the caller's, and nothing needs what they hold.
pub(crate) unsafe fn discard(address: u64, size: u64) {
    // SAFETY: as above.
    unsafe { libc::madvise(pointer(address), size as usize, libc::MADV_DONTNEED) };
}

/// # Safety
/// The bytes can be read, and do not change while the result is in use.
pub(crate) unsafe fn view<'a>(address: u64, size: u64) -> &'a [u8] {
    // SAFETY: as above.
    unsafe { std::slice::from_raw_parts(pointer(address).cast(), size as usize) }
}

impl Pages {
    pub fn new(size: u64) -> Result<Pages> {
        let size = size.max(1) as usize;
        Ok(Pages { start: map(size, libc::PROT_READ | libc::PROT_WRITE)?, size })
    }

    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// All the bytes. Writing to pages that were protected faults.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is `size` bytes long, and is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }

    /// Takes away the right to write the pages at these offsets.
    pub fn protect(&mut self, range: Range<u64>, executable: bool) -> Result<()> {
        let pages = &mut self.bytes()[range.start as usize..range.end as usize];
        if pages.is_empty() {
            return Ok(());
        }
        let access = if executable { libc::PROT_READ | libc::PROT_EXEC } else { libc::PROT_READ };
        // SAFETY: the pages are within the mapping.
        if unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), access) } != 0 {
            return Err(os_error("protected"));
        }
        if executable {
            crate::arch::publish(pages);
            crate::arch::synchronize();
        }
        Ok(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}
