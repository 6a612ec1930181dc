//! Pages of this process.

use crate::os;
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
    static SIZE: LazyLock<u64> = LazyLock::new(os::page_size);
    *SIZE
}

pub(crate) fn os_error(action: &str) -> Error {
    Error::system(format!("memory cannot be {action}: {}", std::io::Error::last_os_error()))
}

impl Pages {
    pub fn new(size: u64) -> Result<Pages> {
        let size = size.max(1) as usize;
        Ok(Pages { start: os::map(size, false)?, size })
    }

    /// Pages among which some will be code. [`Pages::open_code`] says which.
    pub fn for_code(size: u64) -> Result<Pages> {
        let size = size.max(1) as usize;
        Ok(Pages { start: os::map(size, true)?, size })
    }

    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// To read them, or to write those that are neither code nor protected.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is `size` bytes long, and is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }

    /// Comes before the pages at these offsets are written.
    pub fn open_code(&mut self, range: Range<u64>) -> Result<()> {
        os::open_code(&mut self.bytes()[range.start as usize..range.end as usize])
    }

    /// `work` may write code too, and must not run any that was loaded.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        os::writing_code(|| work(self.bytes()))
    }

    /// Takes away the right to write the pages at these offsets.
    pub fn protect(&mut self, range: Range<u64>, executable: bool) -> Result<()> {
        match &mut self.bytes()[range.start as usize..range.end as usize] {
            [] => Ok(()),
            code if executable => os::close_code(code),
            constants => os::make_read_only(constants),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping, and nothing uses it any more.
        unsafe { os::unmap(self.start, self.size) };
    }
}
