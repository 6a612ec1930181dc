//! The symbols of this process, and calls of constructors, destructors and `main`.

use crate::arch;
use mirlin_mir::{Error, Result};
use std::cell::Cell;
use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;
use std::sync::OnceLock;

/// The address of a symbol in this process, in the C maths library, or in gcc's or C++'s runtime.
pub(crate) fn find_in_process(name: &str) -> Option<u64> {
    // glibc links this into each program; its shared library does not export it.
    if name == "atexit" {
        return Some(libc::atexit as *const () as u64);
    }
    let name = CString::new(name).ok()?;
    static HANDLES: [OnceLock<usize>; 4] = [const { OnceLock::new() }; 4];
    // SAFETY: the strings end in NUL. These libraries run no code of consequence when loaded, and stay loaded.
    let open = |file: &CStr| unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY) }.expose_provenance();
    let files =
        [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1", c"libstdc++.so.6"].into_iter().zip(&HANDLES);
    let libraries = files.map(|(file, handle)| {
        std::ptr::with_exposed_provenance_mut::<libc::c_void>(*handle.get_or_init(|| open(file)))
    });
    let mut handles = [libc::RTLD_DEFAULT].into_iter().chain(libraries.filter(|handle| !handle.is_null()));
    // SAFETY: each handle is valid.
    handles.find_map(|handle| {
        Some(unsafe { libc::dlsym(handle, name.as_ptr()) } as u64).filter(|&address| address != 0)
    })
}

/// The arguments of C's `main`. Their memory is never freed, since the program may keep pointers to it.
pub struct Arguments {
    pub count: c_int,
    pub values: *mut *mut c_char,
    pub environment: *mut *mut c_char,
}

unsafe extern "C" {
    static environ: *mut *mut c_char;
}

impl Arguments {
    /// For the constructors of a module that is not a program.
    pub(crate) fn none() -> Arguments {
        static END: usize = 0;
        // SAFETY: `environ` is only read.
        Arguments { count: 0, values: (&raw const END).cast_mut().cast(), environment: unsafe { environ } }
    }

    pub fn words(&self) -> [u64; 3] {
        [
            self.count as u64,
            self.values.expose_provenance() as u64,
            self.environment.expose_provenance() as u64,
        ]
    }

    /// Also gives SIGPIPE back its default action, which a C program expects and Rust's start-up took away.
    pub fn for_main(args: &[OsString]) -> Result<Arguments> {
        let c_string = |arg: &OsString| CString::new(arg.as_bytes()).map(CString::into_raw);
        let mut values = args
            .iter()
            .map(c_string)
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| Error::new("an argument holds a NUL"))?;
        values.push(std::ptr::null_mut());
        // SAFETY: the default action is always valid, and `environ` is only read.
        let environment = unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            environ
        };
        Ok(Arguments { count: args.len() as c_int, values: values.leak().as_mut_ptr(), environment })
    }
}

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
    // A class is four bytes for the vendor, and four for the language.
    if actions & FORCE_UNWIND != 0 || class.to_be_bytes()[4..].starts_with(b"C++") {
        return CONTINUE_UNWIND;
    }
    if actions & SEARCH_PHASE != 0 {
        return HANDLER_FOUND;
    }
    ESCAPED.set(Some(exception));
    INSTALL_CONTEXT
}
