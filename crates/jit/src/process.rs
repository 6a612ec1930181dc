//! The symbols of this process, and constructors, destructors and `main` in it.

use mirlin_mir::{Error, Result};
use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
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
    fn __cxa_atexit(handler: *const c_void, argument: *const c_void, owner: *const u8) -> c_int;
    fn __cxa_finalize(owner: *const u8);
}

/// Calls a constructor or `main`. C lets a function ignore its arguments.
///
/// # Safety
/// The function runs with all the rights of this process.
pub(crate) unsafe fn call(function: u64, args: &Arguments) -> c_int {
    type Main = extern "C-unwind" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
    // SAFETY: as above.
    let function = unsafe { std::mem::transmute::<usize, Main>(function as usize) };
    function(args.count, args.values, args.environment)
}

/// A module's `__dso_handle`: the C library files its exit handlers under this address, as it does a shared
/// library's. They run when the module is freed or the process exits, whichever comes first.
#[derive(Default)]
pub(crate) struct ExitHandlers(Box<u8>);

impl ExitHandlers {
    pub fn address(&self) -> u64 {
        std::ptr::from_ref::<u8>(&self.0).expose_provenance() as u64
    }

    /// # Safety
    /// The function will run with all the rights of this process.
    pub unsafe fn add(&self, function: u64) -> Result<()> {
        let handler = std::ptr::with_exposed_provenance(function as usize);
        // SAFETY: as above.
        match unsafe { __cxa_atexit(handler, std::ptr::null(), &*self.0) } {
            0 => Ok(()),
            _ => Err(Error::new("a destructor cannot be registered")),
        }
    }

    /// Runs those that have not run, the latest first. One that reaches a function that cannot be compiled does not
    /// stop the others, since the C library strikes each off its list before the call.
    pub fn run(&self) -> Result<()> {
        let mut outcome = Ok(());
        // SAFETY: each was added by a caller of `add`, or by code that a caller chose to run.
        while let Err(error) = crate::catch(|| unsafe { __cxa_finalize(&*self.0) }) {
            outcome = outcome.and(Err(error));
        }
        outcome
    }
}
