//! The interpreter.

use crate::classes::Shared;
use crate::errors::{contained, raise};
use crate::glue::Module;
use crate::numbers::{Number, check_count, in_argument, returned};
use crate::types::{Kind, Type};
use mirlin::{Error, Param};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

type Borrowing<'a> = mirlin::Interpreter<'a>;

self_cell::self_cell! {
    struct Running {
        owner: mirlin::Module,
        #[not_covariant]
        dependent: Borrowing,
    }
}

// SAFETY: only an interpreter that uses the process is tied to a thread, and this one has memory of its own.
unsafe impl Send for Running {}

/// Runs the generic functions of a copy of a module, slowly and for any target, without the GIL.
///
/// The program has checked memory of its own, and can call nothing outside the module. Undefined behaviour raises an `Error`
/// that names the instruction.
#[pyclass(module = "mirlin", frozen)]
pub struct Interpreter(Shared<Running>);

fn is_scalar(param: &Param) -> bool {
    let bits = param.value_type();
    !bits.is_vector() && if param.is_float() { matches!(bits.bits(), 32 | 64) } else { bits.bits() <= 128 }
}

#[pymethods]
impl Interpreter {
    #[new]
    fn new(module: PyRef<'_, Module>) -> PyResult<Interpreter> {
        let running =
            contained(module.py(), || Running::try_new(module.0.clone(), |module| Borrowing::new(module)))?;
        Ok(Interpreter(Shared::new(running)))
    }

    /// Makes it an error to run more than `instructions` further instructions.
    fn set_limit(&self, py: Python<'_>, instructions: u64) -> PyResult<()> {
        self.0.with(py, |running| {
            running.with_dependent_mut(|_, inner| inner.set_limit(instructions));
            Ok(())
        })
    }

    /// Calls a function on ints and floats. It gives None, one result or a tuple, and a result that is poison is None. Data keeps
    /// its contents from one call to the next.
    #[pyo3(signature = (name, *args))]
    fn call<'py>(&self, name: &str, args: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        let undefined = || Error::symbol(format!("function '{name}' is not defined"));
        let function =
            self.0.with(py, |running| running.borrow_owner().find_function(name).ok_or_else(undefined))?;
        let signature = function.signature();
        if !signature.params().iter().chain(signature.results()).all(is_scalar) {
            let message = "a call of the interpreter takes and gives only f32, f64, pointers, and integers of up to 128 bits";
            return Err(raise(py, Error::unsupported(message)));
        }
        check_count(name, "takes", signature.params().len(), args.len())?;
        let bits = |(index, (given, &param)): (usize, (Bound<'_, PyAny>, &Param))| {
            Ok(
                match Number::of(&given, param.into()).map_err(|error| in_argument(py, name, index, error))? {
                    Number::Bits(bits) => bits,
                    Number::Float(value) if param.value_type().bits() == 32 => {
                        (value as f32).to_bits().into()
                    }
                    Number::Float(value) => value.to_bits().into(),
                },
            )
        };
        let args = args.iter().zip(signature.params()).enumerate().map(bits).collect::<PyResult<Vec<_>>>()?;
        let results =
            self.0.with(py, |running| running.with_dependent_mut(|_, inner| inner.call(name, &args)))?;
        let convert = |(bits, &result): (Option<u128>, &Param)| {
            let ty = Type::from(result);
            let Some(bits) = bits else { return Ok(py.None().into_bound(py)) };
            Number::value(py, ty, || match (ty.kind(), ty.bits_type().bits()) {
                (Kind::Float, 32) => Number::Float(f32::from_bits(bits as u32).into()),
                (Kind::Float, _) => Number::Float(f64::from_bits(bits as u64)),
                _ => Number::Bits(bits),
            })
        };
        returned(py, results.into_iter().zip(signature.results()).map(convert).collect::<PyResult<_>>()?)
    }
}
