//! `mirlin._core`, the native part of the Python package. Calls from Python in; calls of the Rust API out.
//!
//! `bindings/generator` writes most classes and methods from the source of that API. These files have the rest.
//!
//! | File | Job |
//! |---|---|
//! | `classes`, `convert` | The shape of a generated class; arguments and results |
//! | `errors` | `mirlin.Error` |
//! | `types`, `numbers` | Types that know what their bits mean, and Python's numbers as such bits |
//! | `module`, `builder`, `operators` | Making a module |
//! | `compiler`, `jit`, `interpreter` | The three things to do with one |
//! | `callable`, `thunks`, `pointers`, `faults` | Calling compiled code |

#[macro_use]
mod classes;

mod builder;
mod callable;
mod compiler;
mod convert;
mod errors;
mod faults;
mod interpreter;
mod jit;
mod module;
mod numbers;
mod operators;
mod pointers;
mod thunks;
mod types;

/// The Rust API, as the generated code names it.
mod api {
    pub use mirlin::*;
    pub use std::time::Duration;
}

#[allow(clippy::all, unused_braces, unused_parens, unused_unsafe, reason = "it is generated")]
mod glue {
    use crate::builder::{Block, FunctionBuilder, Value, Variable};
    use crate::classes::Receiver;
    use crate::compiler::Compiler;
    use crate::errors::contained;
    use crate::module::{DebugInfo, Function};
    use crate::{api, convert::*, jit::Jit, types::Type};
    use pyo3::prelude::*;
    use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

    include!(concat!(env!("OUT_DIR"), "/glue.rs"));
}

use pyo3::prelude::*;

/// The native part of mirlin. `mirlin` has all of its names.
#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    glue::add_classes(module)?;
    module.add_class::<builder::Block>()?;
    module.add_class::<builder::FunctionBuilder>()?;
    module.add_class::<builder::Value>()?;
    module.add_class::<builder::Variable>()?;
    module.add_class::<callable::Callable>()?;
    module.add_class::<compiler::Compiled>()?;
    module.add_class::<compiler::Compiler>()?;
    module.add_class::<interpreter::Interpreter>()?;
    module.add_class::<jit::Jit>()?;
    module.add_class::<module::DebugInfo>()?;
    module.add_class::<module::Function>()?;
    module.add_class::<types::Type>()?;
    module.add("Error", module.py().get_type::<errors::Error>())?;
    module.add("DIVISION_BY_ZERO", operators::DIVISION_BY_ZERO)?;
    module.add("DIVISION_OVERFLOW", operators::DIVISION_OVERFLOW)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
