//! Running generic MIR without compiling it.

#[cfg(feature = "jit")]
mod process;

use crate::Module;
use mirlin_mir::interp::{self, Sandbox, Value};
use mirlin_mir::{self as mir, Error, Result};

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
            .ok_or_else(|| Error::symbol(format!("function '{name}' is not defined")))?;
        let signature = self.inner.signature(symbol)?;
        let isa = self.module.isa;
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
}
