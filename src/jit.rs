//! Compiling into the running process.

use crate::{Compiler, Module, Options};
use mirlin_jit::{Loaded, find_in_process};
use mirlin_mir::{Error, Result};
use std::collections::HashMap;
use std::ffi::OsString;

/// Compiles modules into this process. Their code and data last until it is dropped.
///
/// A symbol that a module does not define is looked for among those given to [`Jit::define_symbol`], then in the
/// modules loaded before it, then in the process, the C maths library and libgcc.
pub struct Jit {
    compiler: Compiler,
    host_symbols: HashMap<String, u64>,
    modules: Vec<Loaded>,
}

impl Jit {
    /// Fails where [`Compiler::new`] does.
    pub fn new(options: Options) -> Result<Jit> {
        Ok(Jit { compiler: Compiler::new(options)?, host_symbols: HashMap::new(), modules: Vec::new() })
    }

    /// Gives a name to a function or data of the host, for the modules loaded from now on.
    pub fn define_symbol(&mut self, name: &str, address: *const u8) {
        self.host_symbols.insert(name.to_owned(), address.expose_provenance() as u64);
    }

    fn link(&mut self, module: &Module) -> Result<Loaded> {
        let image = self.compiler.compile_for_jit(module.target.0, &module.inner)?;
        let loaded = |name: &str| self.address(name).ok().map(|address| address.addr() as u64);
        let resolve = |name: &str| {
            self.host_symbols.get(name).copied().or_else(|| loaded(name)).or_else(|| find_in_process(name))
        };
        Loaded::new(&image, &module.inner, &resolve)
    }

    /// Compiles and loads a module. Nothing runs; a symbol that cannot be found is an error now.
    pub fn load(&mut self, module: &Module) -> Result<()> {
        let loaded = self.link(module)?;
        if loaded.has_initializers() {
            return Err(Error::new(
                "constructors and destructors are supported only by Jit::run_main so far",
            ));
        }
        self.modules.push(loaded);
        Ok(())
    }

    /// The address of a function or data that a loaded module defines with a linkage that is not local.
    /// To call a function, transmute this to the `extern "C" fn` type that matches its signature.
    pub fn address(&self, name: &str) -> Result<*const u8> {
        let found = self.modules.iter().find_map(|module| module.address(name));
        found.ok_or_else(|| Error::new(format!("no loaded module exports '{name}'")))
    }

    /// Loads a C program, runs its constructors and its `main`, and returns the status. `args` begins with the
    /// program's name. Destructors run when the process exits, so nothing is ever unloaded.
    ///
    /// # Safety
    /// The program runs with all the rights of this process.
    #[allow(unsafe_code)]
    pub unsafe fn run_main(self, module: &Module, args: &[OsString]) -> Result<i32> {
        let program = Box::leak(Box::new(self)).link(module)?;
        // SAFETY: the caller vouches for the program.
        unsafe { program.run_main(args) }
    }
}
