//! Windows on x86-64, with MinGW's C library or with Microsoft's.
//!
//! | File | Job |
//! |---|---|
//! | `memory` | Pages, and the instruction cache |
//! | `symbols`, `linked` | What the libraries of this process export, and what a linker would have added |
//! | `unwind` | Function tables, and the frame that stands for the C library's |
//! | `thread_slot` | A pointer for each thread |

mod linked;
mod memory;
mod symbols;
pub(crate) mod thread_slot;
mod unwind;

pub(crate) use memory::{close_code, make_read_only, map, page_size, unmap};
pub(crate) use symbols::find_in_process;
pub(crate) use unwind::{FrameRegistration, call, personality, register_frames};

use crate::exits::{ExitHandlers, Substitute};
use mirlin_mir::{Error, Result, System};
use std::ffi::{OsStr, c_char, c_int};
use std::os::windows::ffi::OsStrExt;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::Globalization::{CP_ACP, CP_UTF8, GetACP, WC_NO_BEST_FIT_CHARS, WideCharToMultiByte};
use windows_sys::Win32::System::Threading::{FLS_OUT_OF_INDEXES, FlsAlloc, PFLS_CALLBACK_FUNCTION};

pub(crate) const NAME: &str = "Windows";
pub(crate) const SYSTEM: System =
    if cfg!(target_env = "msvc") { System::WindowsMsvc } else { System::WindowsGnu };
pub(crate) const LISTS: &[&str] = &[".CRT$"];

const CANNOT_BE_TAKEN_BACK: &str = "its handler would outlast the module";
pub(crate) const REFUSED: &[(&str, &str)] = &[
    ("at_quick_exit", CANNOT_BE_TAKEN_BACK),
    ("_onexit", CANNOT_BE_TAKEN_BACK),
    ("_crt_atexit", CANNOT_BE_TAKEN_BACK),
    ("_crt_at_quick_exit", CANNOT_BE_TAKEN_BACK),
    ("_CxxThrowException", "Microsoft's C++ runtime throws only the types of an executable or a DLL"),
];

pub(crate) const SUBSTITUTES: &[Substitute] =
    &[Substitute { name: "FlsAlloc", arguments: 1, code: create_key as _ }];

unsafe extern "C" {
    safe fn _errno() -> *mut c_int;
}

extern "C" fn create_key(module: &ExitHandlers, destructor: u64) -> u32 {
    let Ok(stub) = module.while_loaded(destructor) else { return FLS_OUT_OF_INDEXES };
    // SAFETY: the destructor is null or that of compiled code, which its caller vouches for.
    unsafe { FlsAlloc(std::mem::transmute::<u64, PFLS_CALLBACK_FUNCTION>(stub)) }
}

/// The end of a thread's slot runs its destructors, but for those of a thread that calls `exit`.
pub(crate) fn at_thread_exit(_hook: extern "C-unwind" fn()) {
    super::handlers::hook_exit();
}

/// Null if the program has only a wide environment.
pub(crate) fn environment() -> *mut *mut c_char {
    type Environment = *mut *mut c_char;
    // SAFETY: the newer C library has the function, and the older the variable.
    unsafe {
        match find_in_process("__p__environ") {
            Some(function) => *std::mem::transmute::<u64, extern "C" fn() -> *mut Environment>(function)(),
            None => {
                find_in_process("_environ").map_or(null_mut(), |variable| *(variable as *const Environment))
            }
        }
    }
}

/// In the code page that `fopen` will read it by.
pub(crate) fn narrow(argument: &OsStr) -> Result<Vec<u8>> {
    let unfit =
        || Error::new(format!("the argument '{}' does not fit this system's code page", argument.display()));
    // SAFETY: this only asks.
    if argument.is_ascii() || unsafe { GetACP() } == CP_UTF8 {
        return argument.to_str().map(Vec::from).ok_or_else(unfit);
    }
    let wide: Vec<_> = argument.encode_wide().collect();
    let mut bytes = vec![0; 4 * wide.len()];
    let room = i32::try_from(bytes.len()).map_err(|_| unfit())?;
    let mut is_lossy = 0;
    // SAFETY: each buffer has the length that is given.
    let size = unsafe {
        let [flags, page] = [WC_NO_BEST_FIT_CHARS, CP_ACP];
        WideCharToMultiByte(
            page,
            flags,
            wide.as_ptr(),
            room / 4,
            bytes.as_mut_ptr(),
            room,
            null(),
            &mut is_lossy,
        )
    };
    if size == 0 || is_lossy != 0 {
        return Err(unfit());
    }
    bytes.truncate(size as usize);
    Ok(bytes)
}

pub(crate) fn prepare_for_main() {}

/// The system has one, and the C library another.
#[derive(Clone, Copy)]
pub(crate) struct LastError {
    system: u32,
    errno: c_int,
}

impl LastError {
    pub fn save() -> LastError {
        // SAFETY: both belong to this thread.
        unsafe { LastError { system: GetLastError(), errno: *_errno() } }
    }

    pub fn restore(self) {
        // SAFETY: as above.
        unsafe {
            *_errno() = self.errno;
            SetLastError(self.system);
        }
    }
}
