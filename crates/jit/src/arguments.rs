//! What constructors and `main` are given.

use crate::os;
use mirlin_mir::{Error, Result};
use std::ffi::{CString, OsString, c_char, c_int};

/// The arguments of C's `main`. Their memory is never freed, since the program may keep pointers to it.
pub struct Arguments {
    pub count: c_int,
    pub values: *mut *mut c_char,
    pub environment: *mut *mut c_char,
}

impl Arguments {
    /// For the constructors of a module that is not a program.
    pub(crate) fn none() -> Arguments {
        static END: usize = 0;
        Arguments { count: 0, values: (&raw const END).cast_mut().cast(), environment: os::environment() }
    }

    pub fn words(&self) -> [u64; 3] {
        [
            self.count as u64,
            self.values.expose_provenance() as u64,
            self.environment.expose_provenance() as u64,
        ]
    }

    /// Also undoes what Rust's start-up has changed, and a C program would notice.
    pub fn for_main(args: &[OsString]) -> Result<Arguments> {
        let c_string = |arg: &OsString| {
            CString::new(os::narrow(arg)?)
                .map(CString::into_raw)
                .map_err(|_| Error::new("an argument holds a NUL"))
        };
        let mut values = args.iter().map(c_string).collect::<Result<Vec<_>>>()?;
        values.push(std::ptr::null_mut());
        os::prepare_for_main();
        let values = values.leak().as_mut_ptr();
        Ok(Arguments { count: args.len() as c_int, values, environment: os::environment() })
    }
}
