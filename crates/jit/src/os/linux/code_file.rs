//! The file in memory that pooled code lies in. It is written through its descriptor, and never mapped writable.

use crate::memory::os_error;
use mirlin_mir::{Error, Result};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};

pub(crate) struct CodeFile {
    file: ManuallyDrop<File>,
    /// Its device and inode.
    identity: (u64, u64),
    process: u32,
}

fn unwritable(error: std::io::Error) -> Error {
    Error::system(format!("memory cannot be written: {error}"))
}

fn identity(file: &File) -> Result<(u64, u64)> {
    file.metadata().map(|facts| (facts.dev(), facts.ino())).map_err(unwritable)
}

/// The size past which a write would kill the process.
pub(crate) fn size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a limit.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

impl CodeFile {
    pub fn new() -> Result<CodeFile> {
        // SAFETY: the name ends in NUL, and the descriptor is new.
        let first = match unsafe { libc::memfd_create(c"mirlin".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => return Err(os_error("mapped")),
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        // The first may stand where a standard stream was closed, and would get what is printed. A copy never does.
        let file = first.try_clone().map_err(unwritable)?;
        Ok(CodeFile {
            identity: identity(&file)?,
            file: ManuallyDrop::new(file),
            process: std::process::id(),
        })
    }

    /// A program may close descriptors that it does not know, and open its own files in their place.
    fn is_open(&self) -> bool {
        identity(&self.file).is_ok_and(|now| now == self.identity)
    }

    /// Whether a write would reach this file, and this is the process that made it.
    pub fn is_own(&self) -> bool {
        self.process == std::process::id() && self.is_open()
    }

    pub fn set_size(&self, size: u64) -> Result<()> {
        self.file.set_len(size).map_err(unwritable)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_all_at(bytes, offset).map_err(unwritable)
    }

    /// # Safety
    /// The pages at `address` are the caller's, and what is in use of them has the same bytes in the file.
    pub unsafe fn map(&self, address: u64, size: u64, offset: u64, executable: bool) -> Result<()> {
        let access = if executable { libc::PROT_READ | libc::PROT_EXEC } else { libc::PROT_READ };
        let start = std::ptr::with_exposed_provenance_mut(address as usize);
        let flags = libc::MAP_SHARED | libc::MAP_FIXED;
        // SAFETY: as above.
        match unsafe { libc::mmap(start, size as usize, access, flags, self.file.as_raw_fd(), offset as i64) }
        {
            libc::MAP_FAILED => Err(os_error("mapped")),
            _ => Ok(()),
        }
    }

    /// Gives memory back to the system.
    pub fn discard(&self, offset: u64, size: u64) {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: it changes only this file.
        unsafe { libc::fallocate(self.file.as_raw_fd(), mode, offset as i64, size as i64) };
    }
}

impl Drop for CodeFile {
    fn drop(&mut self) {
        if self.is_open() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}
