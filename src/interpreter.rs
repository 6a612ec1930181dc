//! Running generic MIR without compiling it.

use crate::{Compiler, Module, Options};
use mirlin_jit::{Arguments, ProcessHost};
use mirlin_mir::interp::{self, Sandbox, Value};
use mirlin_mir::{self as mir, Error, Result};
use std::ffi::OsString;

/// Runs the generic functions of a module, slowly and for any target. It defines what each opcode means: undefined
/// behaviour, such as a division by zero or a branch on poison, is an error that names the instruction.
pub struct Interpreter<'a> {
    module: &'a mir::Module,
    inner: interp::Interpreter<'a>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter whose program has checked memory of its own, and can call nothing outside the module.
    pub fn new(module: &'a Module) -> Result<Interpreter<'a>> {
        let module = &module.inner;
        Ok(Interpreter { module, inner: interp::Interpreter::new(module, Box::new(Sandbox::default()))? })
    }

    /// Makes it an error to run more than `instructions` further instructions.
    pub fn set_limit(&mut self, instructions: u64) {
        self.inner.fuel = instructions;
    }

    /// Calls a function. Each argument and result is the low 128 bits of its value; a result that is poison is
    /// `None`. Data keeps its contents from one call to the next.
    pub fn call(&mut self, name: &str, args: &[u128]) -> Result<Vec<Option<u128>>> {
        let symbol = self
            .module
            .symbols
            .find(name)
            .ok_or_else(|| Error::new(format!("function '{name}' is not defined")))?;
        let (signature, isa) = (self.inner.signature(symbol)?, self.module.isa);
        if args.len() != signature.params.len() {
            return Err(Error::new(format!(
                "'{name}' takes {} argument(s), not {}",
                signature.params.len(),
                args.len()
            )));
        }
        let args = args
            .iter()
            .zip(&signature.params)
            .map(|(&bits, param)| Value::from_bits(bits, param.ty, isa))
            .collect();
        let results = self.inner.call(symbol, args)?;
        Ok(results
            .iter()
            .zip(&signature.results)
            .map(|(value, result)| value.to_bits(result.ty, isa))
            .collect())
    }

    /// Interprets a C program in this process, with the C library at its call, and returns the status of `main`.
    /// `args` begins with the program's name. The library cannot call back into the program, as `qsort` would.
    ///
    /// # Safety
    /// The program can read, write and call anything in this process.
    #[allow(unsafe_code)]
    pub unsafe fn run_main(module: &Module, args: &[OsString]) -> Result<i32> {
        let (target, module) = (module.target.0, &module.inner);
        if mirlin_target::Target::host()?.arch != target.arch {
            return Err(Error::new(format!(
                "a program for {} cannot use this process's C library",
                target.isa.triple
            )));
        }
        let compile = |thunk: &mir::Module| Compiler::new(Options::default())?.compile_for_jit(target, thunk);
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
