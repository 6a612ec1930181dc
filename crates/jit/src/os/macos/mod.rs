//! macOS, from version 11, with LLVM's unwinder.

mod memory;

pub(crate) use memory::{close_code, map, open_code, writing_code};

use super::unix::{Library, create_key, find_among};
use crate::exits::{ExitHandlers, Substitute};
use mirlin_mir::System;
use std::ffi::{c_char, c_int};

pub(crate) const NAME: &str = "macOS";
pub(crate) const SYSTEM: System = System::MacOs;
pub(crate) const LISTS: &[&str] =
    &["__mod_init_func", "__mod_term_func", ",mod_init_funcs", ",mod_term_funcs"];

const CANNOT_BE_TAKEN_BACK: &str = "its handler would outlast the module";
pub(crate) const REFUSED: &[(&str, &str)] =
    &[("at_quick_exit", CANNOT_BE_TAKEN_BACK), ("atexit_b", CANNOT_BE_TAKEN_BACK)];

#[rustfmt::skip]
pub(crate) const SUBSTITUTES: &[Substitute] = &[
    Substitute { name: "_tlv_atexit",        arguments: 2, code: ExitHandlers::at_thread_exit as _ },
    Substitute { name: "pthread_atfork",     arguments: 3, code: at_fork as _ },
    Substitute { name: "pthread_key_create", arguments: 2, code: create_key as _ },
];

unsafe extern "C" {
    fn _tlv_atexit(run: extern "C-unwind" fn(), argument: usize);
    fn pthread_atfork(prepare: u64, parent: u64, child: u64) -> c_int;
}

/// Names the personality function through the table of addresses, which is the one form that Apple's linker reads.
macro_rules! personality_directive {
    () => {
        ".cfi_personality 0x9b, {personality}"
    };
}
pub(crate) use personality_directive;

/// The address of a symbol in this process, whose libSystem has the maths and the compiler's runtime, or in C++'s.
pub(crate) fn find_in_process(name: &str) -> Option<u64> {
    static LIBRARIES: [Library; 1] = [Library::new(c"/usr/lib/libc++.1.dylib")];
    // The system's headers give some functions their exact names, with the underscore that `dlsym` adds.
    find_among(name.strip_prefix("\x01_").unwrap_or(name), &LIBRARIES)
}

/// Only an executable can name `environ`.
pub(crate) fn environment() -> *mut *mut c_char {
    // SAFETY: it is only read.
    unsafe { *libc::_NSGetEnviron() }
}

/// What `__register_frame` is given of a table: this unwinder takes one FDE at a time.
pub(super) fn registered_parts(mut table: &[u8]) -> impl Iterator<Item = *const u8> {
    let records = std::iter::from_fn(move || {
        let length = u32::from_ne_bytes(*table.first_chunk()?) as usize;
        table.split_off(..4 + length).filter(|_| length > 0)
    });
    // After its length, a CIE has zero where an FDE has the distance to its CIE.
    records.filter(|record| !record[4..].starts_with(&[0; 4])).map(<[u8]>::as_ptr)
}

pub(crate) fn at_thread_exit(hook: extern "C-unwind" fn()) {
    // SAFETY: the function ignores its argument.
    unsafe { _tlv_atexit(hook, 0) };
}

extern "C" fn at_fork(module: &ExitHandlers, prepare: u64, parent: u64, child: u64) -> c_int {
    match [prepare, parent, child].map(|handler| module.while_loaded(handler)) {
        // SAFETY: the arguments are those of compiled code, which its caller vouches for.
        [Ok(prepare), Ok(parent), Ok(child)] => unsafe { pthread_atfork(prepare, parent, child) },
        _ => libc::ENOMEM,
    }
}

/// It is the key itself. dyld frees a thread's own variables in the first round of destructors.
pub(crate) mod thread_slot {
    use crate::os::unix::{KEY, KEY_ROUNDS, set_key};
    use std::ffi::c_void;

    pub const ROUNDS: u8 = KEY_ROUNDS;

    pub fn exists() -> bool {
        KEY.is_some()
    }

    pub fn get() -> *mut c_void {
        // SAFETY: the key is never deleted.
        KEY.map_or(std::ptr::null_mut(), |key| unsafe { libc::pthread_getspecific(key) })
    }

    pub fn set(value: *mut c_void) {
        set_key(value);
    }
}
