//! The symbols of this process, and starting a C program in it.

use crate::Loaded;
use mirlin_mir::{Error, Result};
use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

/// The address of a symbol in this process, in the C maths library or in libgcc.
pub fn find_in_process(name: &str) -> Option<u64> {
    // glibc links this into each program; its shared library does not export it.
    if name == "atexit" {
        return Some(libc::atexit as *const () as u64);
    }
    let name = CString::new(name).ok()?;
    // SAFETY: the strings end in NUL. These two libraries run no code of consequence when loaded, and stay loaded.
    let libraries = [c"libm.so.6", c"libgcc_s.so.1"]
        .into_iter()
        .map(|file| unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY) });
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

impl Loaded {
    /// Runs the constructors and `main`, and returns its status. The destructors run when the process exits, so
    /// the module stays loaded for good.
    ///
    /// # Safety
    /// The program runs with all the rights of this process.
    pub unsafe fn run_main(self, args: &[OsString]) -> Result<c_int> {
        type Main = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
        let main = self.address("main").ok_or_else(|| Error::new("the module does not define 'main'"))?;
        let (loaded, args) = (Box::leak(Box::new(self)), Arguments::for_main(args)?);
        // SAFETY: each address is that of a loaded function. C lets a function ignore its arguments.
        unsafe {
            for &destructor in &loaded.destructors {
                libc::atexit(std::mem::transmute::<usize, extern "C" fn()>(destructor as usize));
            }
            for &constructor in &loaded.constructors {
                std::mem::transmute::<usize, Main>(constructor as usize)(
                    args.count,
                    args.values,
                    args.environment,
                );
            }
            Ok(std::mem::transmute::<*const u8, Main>(main)(args.count, args.values, args.environment))
        }
    }
}
