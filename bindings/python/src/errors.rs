//! `mirlin.Error`.

use crate::convert::{Context, IntoPython};
use pyo3::prelude::*;

pyo3::create_exception!(
    mirlin,
    Error,
    pyo3::exceptions::PyException,
    "What mirlin refuses, or what stops a program that it runs.\n\n\
     It has a `kind` and a `message`, and as far as they are known a `line`, `column`, `pass_name`, `function`,\n\
     `instruction`, `function_text` and `trap`."
);

pub fn raise(py: Python<'_>, error: mirlin::Error) -> PyErr {
    let exception = Error::new_err(error.to_string());
    let describe = || {
        let value = exception.value(py);
        let cx = &mut Context::new(py);
        value.setattr("kind", error.kind().into_python(cx)?)?;
        value.setattr("message", error.message())?;
        value.setattr("line", error.line_and_column().map(|(line, _)| line))?;
        value.setattr("column", error.line_and_column().map(|(_, column)| column))?;
        value.setattr("pass_name", error.pass())?;
        value.setattr("function", error.function())?;
        value.setattr("instruction", error.instruction())?;
        value.setattr("function_text", error.function_text())?;
        value.setattr("trap", error.trap().into_python(cx)?)
    };
    describe().err().unwrap_or(exception)
}

/// Runs `work`. Its error, or a panic, is raised as an `Error`.
#[inline]
pub fn contained<T>(py: Python<'_>, work: impl FnOnce() -> mirlin::Result<T>) -> PyResult<T> {
    mirlin::Error::contain("a call from Python", work).map_err(|error| raise(py, error))
}

/// The same, while other threads may run Python.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> mirlin::Result<T> + Send) -> PyResult<T> {
    py.detach(|| mirlin::Error::contain("a call from Python", work)).map_err(|error| raise(py, error))
}
