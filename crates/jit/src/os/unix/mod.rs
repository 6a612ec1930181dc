//! What Linux and macOS share.

mod call;
pub(super) mod frames;

pub(crate) use call::{call, personality};
pub(crate) use frames::{FrameRegistration, register_frames};

use crate::exits::ExitHandlers;
use crate::memory::os_error;
use mirlin_mir::Result;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::{LazyLock, OnceLock};

pub(crate) fn page_size() -> u64 {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub(super) fn map_with(size: usize, access: c_int, flags: c_int) -> Result<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
    match unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) } {
        libc::MAP_FAILED => Err(os_error("mapped")),
        start => Ok(start.cast()),
    }
}

/// # Safety
/// It is the whole of a mapping that nothing uses.
pub(crate) unsafe fn unmap(start: *mut u8, size: usize) {
    // SAFETY: as above.
    unsafe { libc::munmap(start.cast(), size) };
}

pub(super) fn protect(pages: &mut [u8], access: c_int) -> Result<()> {
    // SAFETY: the pages are the caller's.
    match unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), access) } {
        0 => Ok(()),
        _ => Err(os_error("protected")),
    }
}

pub(crate) fn make_read_only(pages: &mut [u8]) -> Result<()> {
    protect(pages, libc::PROT_READ)
}

/// One that is opened when a symbol is first missed. It runs no code of consequence then, and stays loaded.
pub(super) struct Library {
    file: &'static CStr,
    handle: OnceLock<usize>,
}

impl Library {
    pub const fn new(file: &'static CStr) -> Library {
        Library { file, handle: OnceLock::new() }
    }

    fn handle(&self) -> Option<*mut c_void> {
        // SAFETY: the name ends in NUL.
        let open = || unsafe { libc::dlopen(self.file.as_ptr(), libc::RTLD_LAZY) }.expose_provenance();
        Some(std::ptr::with_exposed_provenance_mut::<c_void>(*self.handle.get_or_init(open)))
            .filter(|handle| !handle.is_null())
    }
}

/// Looks in the process, and then in `libraries`.
pub(super) fn find_among(name: &str, libraries: &[Library]) -> Option<u64> {
    let name = CString::new(name).ok()?;
    let mut handles = [libc::RTLD_DEFAULT].into_iter().chain(libraries.iter().filter_map(Library::handle));
    // SAFETY: each handle is valid.
    handles.find_map(|handle| {
        Some(unsafe { libc::dlsym(handle, name.as_ptr()) } as u64).filter(|&address| address != 0)
    })
}

pub(crate) fn narrow(argument: &OsStr) -> Result<Vec<u8>> {
    Ok(argument.as_bytes().to_vec())
}

/// Gives SIGPIPE back its default action.
pub(crate) fn prepare_for_main() {
    // SAFETY: the default action is always valid.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// The key behind each thread's slot.
pub(super) static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: the destructor takes what the slot holds.
    (unsafe { libc::pthread_key_create(&mut key, Some(crate::thread_local::end_thread)) } == 0).then_some(key)
});

/// POSIX promises this many rounds of the destructors of keys.
pub(super) const KEY_ROUNDS: u8 = 4;

pub(super) fn set_key(value: *mut c_void) {
    if let Some(key) = *KEY {
        // SAFETY: the key is never deleted.
        unsafe { libc::pthread_setspecific(key, value) };
    }
}

/// The substitute for `pthread_key_create`.
pub(super) extern "C" fn create_key(module: &ExitHandlers, key: *mut c_void, destructor: u64) -> c_int {
    unsafe extern "C" {
        fn pthread_key_create(key: *mut c_void, destructor: u64) -> c_int;
    }
    // SAFETY: the arguments are those of compiled code, which its caller vouches for.
    module.while_loaded(destructor).map_or(libc::ENOMEM, |stub| unsafe { pthread_key_create(key, stub) })
}

#[derive(Clone, Copy)]
pub(crate) struct LastError(errno::Errno);

impl LastError {
    pub fn save() -> LastError {
        LastError(errno::errno())
    }

    pub fn restore(self) {
        errno::set_errno(self.0);
    }
}
