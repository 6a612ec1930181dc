//! Compilers, beside their generated methods.

use crate::classes::{Receiver, Shared};
use crate::convert::{Context, argument};
use crate::errors::contained;
use crate::glue::{self, Format, Module, set_option};
use crate::module::Source;
use mirlin::{Options, Result, Signature};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::{BTreeMap, HashMap};

pub fn options(given: Option<&Bound<'_, PyDict>>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in given.into_iter().flatten() {
        let name = name.extract::<&str>()?;
        let noted = |error: PyErr| {
            error.add_note(value.py(), format!("in the option '{name}'")).err().unwrap_or(error)
        };
        if !set_option(&mut options, name, &value).map_err(noted)? {
            return Err(PyTypeError::new_err(format!("there is no option '{name}'")));
        }
    }
    Ok(options)
}

/// That of each function that a module defines.
pub type Signatures = HashMap<String, Signature>;

pub fn signatures_in(module: &mirlin::Module) -> Result<Signatures> {
    let mut signatures = HashMap::new();
    for function in module.functions() {
        if module.is_defined(function.symbol())? {
            signatures.insert(module.name_of(function.symbol())?.to_owned(), function.signature().clone());
        }
    }
    Ok(signatures)
}

/// Compiles modules, without the GIL. Its options are keywords, and are its own: compilers share nothing.
#[pyclass(module = "mirlin", frozen)]
pub struct Compiler(Shared<mirlin::Compiler>);

impl Receiver for Compiler {
    type Inner = mirlin::Compiler;

    fn reading<R: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&Self::Inner) -> Result<R> + Send,
    ) -> PyResult<R> {
        Compiler::changing(slf, |compiler| work(compiler))
    }
}

impl Compiler {
    pub fn changing<R: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&mut mirlin::Compiler) -> Result<R> + Send,
    ) -> PyResult<R> {
        slf.get().0.with(slf.py(), work)
    }
}

#[pymethods]
impl Compiler {
    #[new]
    #[pyo3(signature = (**options))]
    fn new(py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Compiler> {
        let options = self::options(options)?;
        contained(py, || Ok(Compiler(Shared::new(mirlin::Compiler::new(options)?))))
    }

    /// Compiles text as `compile` would the result of `Module.parse`. LLVM IR is read one function at a time, which takes less
    /// time and memory.
    #[pyo3(signature = (text, format = Format::Object, *, name = "<string>", target = None, cpu = "", features = ""))]
    fn compile_text(
        &self,
        text: &Bound<'_, PyAny>,
        format: Format,
        name: &str,
        target: Option<PyRef<'_, glue::Target>>,
        cpu: &str,
        features: &str,
    ) -> PyResult<Vec<u8>> {
        let source = Source::new(text, target)?;
        let format = argument(&format, &mut Context::new(text.py()))?;
        self.0.with(text.py(), |compiler| compiler.compile_text(&source.text(name, cpu, features)?, format))
    }

    /// Compiles a module for this process, without a `Jit`. Its symbols are bound when it is loaded.
    fn compile_for_jit(&self, module: PyRef<'_, Module>) -> PyResult<Compiled> {
        let inner = &module.0;
        self.0.with(module.py(), |compiler| {
            Ok(Compiled { code: compiler.compile_for_jit(inner)?, signatures: signatures_in(inner)? })
        })
    }
}

/// A module as `Compiler.compile_for_jit` made it. Any `Jit` may load it, as often as it likes.
#[pyclass(module = "mirlin", frozen)]
pub struct Compiled {
    pub code: mirlin::Compiled,
    pub signatures: Signatures,
}

#[pymethods]
impl Compiled {
    /// The machine code of each function, by name. The fields that refer to addresses are zero until it is loaded.
    #[getter]
    fn functions(&self) -> BTreeMap<&str, &[u8]> {
        self.code.functions().map(|function| (function.name(), function.bytes())).collect()
    }
}
