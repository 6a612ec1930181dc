//! Interpreting a whole program, with the C library of this process.

use super::Interpreter;
use crate::{Compiler, Module, Options, Target};
use mirlin_jit::{Arguments, ProcessHost};
use mirlin_mir::{self as mir, Error, Result, interp};
use std::ffi::OsString;

impl Interpreter<'_> {
    /// Interprets a C program in this process, with the C library at its call, and returns the status of `main`.
    /// `args` begins with the program's name. The library cannot call back into the program, as `qsort` would.
    ///
    /// # Safety
    /// The program can read, write and call anything in this process.
    #[allow(unsafe_code)]
    pub unsafe fn run_main(module: &Module, args: &[OsString]) -> Result<i32> {
        let target = module.target.0;
        let module = &module.inner;
        if !Target::host()?.0.is_compatible(&target) {
            return Err(Error::unsupported(format!(
                "a program for {} cannot use this process's C library",
                target.isa.triple
            )));
        }
        let compile = |thunk: &mir::Module| Compiler::new(Options::default())?.image_for_jit(target, thunk);
        // SAFETY: the caller vouches for the program.
        let host = Box::new(unsafe { ProcessHost::new(target.isa, &compile) });
        let mut interpreter = Interpreter { module, inner: interp::Interpreter::new(module, host)? };

        let Arguments { count, values, environment } = Arguments::for_main(args)?;
        let args =
            [count as u128, values.expose_provenance() as u128, environment.expose_provenance() as u128];
        let mut start = |name: &str| {
            let wanted =
                module.symbols.find(name).and_then(|symbol| interpreter.inner.signature(symbol).ok());
            interpreter
                .call(name, &args[..wanted.map_or(0, |signature| signature.params.len().min(args.len()))])
        };
        let mut initializers = module.initializers.clone();
        initializers.sort_by_key(|initializer| initializer.priority);
        for constructor in initializers.iter().filter(|initializer| !initializer.at_exit) {
            start(&module.symbols[constructor.function].name)?;
        }
        let status = start("main")?
            .first()
            .copied()
            .unwrap_or(Some(0))
            .ok_or_else(|| Error::new("'main' returned poison"))?;
        for destructor in initializers.iter().rev().filter(|initializer| initializer.at_exit) {
            start(&module.symbols[destructor.function].name)?;
        }
        Ok(status as i32)
    }
}
