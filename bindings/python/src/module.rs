//! Modules and functions, beside their generated methods.

use crate::builder::{FunctionBuilder, Value};
use crate::classes::Receiver;
use crate::convert::{Argument, Context, IntoPython, arguments, results};
use crate::errors::{contained, detached};
use crate::glue::{self, Module};
use crate::numbers::{check_count, returned};
use mirlin::{FunctionId, Result, Target, Text};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyTuple;

/// Text as it is given, with how to read it.
pub struct Source {
    given: std::result::Result<PyBackedStr, PyBackedBytes>,
    target: Option<Target>,
}

impl Source {
    pub fn new(text: &Bound<'_, PyAny>, target: Option<PyRef<'_, glue::Target>>) -> PyResult<Source> {
        let given = match text.extract() {
            Ok(bytes) => Err(bytes),
            Err(_) if text.is_instance_of::<pyo3::types::PyString>() => Ok(text.extract()?),
            Err(_) => {
                return Err(PyTypeError::new_err(format!(
                    "the text is str or bytes, not {}",
                    text.get_type().name()?
                )));
            }
        };
        Ok(Source { given, target: target.map(|target| target.0) })
    }

    pub fn text<'a>(&'a self, name: &'a str, cpu: &'a str, features: &'a str) -> Result<Text<'a>> {
        let text = match &self.given {
            Ok(text) => Text::detect(name, text),
            Err(bytes) => Text::from_bytes(name, bytes)?,
        };
        let text = text.for_processor(cpu, features);
        Ok(self.target.map_or(text, |target| text.for_target(target)))
    }
}

impl Receiver for Module {
    type Inner = mirlin::Module;

    fn context<'py>(slf: &Bound<'py, Module>) -> PyResult<Context<'py>> {
        let mut cx = Context::new(slf.py());
        cx.target = Some(slf.try_borrow()?.0.target());
        cx.module = Some(slf.clone().unbind());
        Ok(cx)
    }

    fn reading<R: Send>(
        slf: &Bound<'_, Module>,
        work: impl FnOnce(&mirlin::Module) -> Result<R> + Send,
    ) -> PyResult<R> {
        let this = slf.try_borrow()?;
        contained(slf.py(), || work(&this.0))
    }
}

impl Module {
    pub fn changing<R>(
        slf: &Bound<'_, Module>,
        work: impl FnOnce(&mut mirlin::Module) -> Result<R>,
    ) -> PyResult<R> {
        let this = slf.try_borrow_mut();
        let in_use = |_| mirlin::Error::new("a module cannot be changed while it is being compiled");
        contained(slf.py(), || work(&mut this.map_err(in_use)?.0))
    }
}

#[pymethods]
impl Module {
    #[new]
    #[pyo3(signature = (target = None))]
    fn new(py: Python<'_>, target: Option<PyRef<'_, glue::Target>>) -> PyResult<Module> {
        contained(py, || {
            Ok(Module(mirlin::Module::new(target.map_or_else(Target::host, |target| Ok(target.0))?)))
        })
    }

    /// Reads LLVM IR or MIR, as str or as bytes in UTF-8, or LLVM bitcode as bytes.
    ///
    /// `name` is what errors call the file. Without a `target` it is the one that the text names, or else the host. `cpu` and
    /// `features` are as `-mcpu` and `-mattr`.
    #[staticmethod]
    #[pyo3(signature = (text, *, name = "<string>", target = None, cpu = "", features = ""))]
    fn parse(
        text: &Bound<'_, PyAny>,
        name: &str,
        target: Option<PyRef<'_, glue::Target>>,
        cpu: &str,
        features: &str,
    ) -> PyResult<Module> {
        let source = Source::new(text, target)?;
        detached(text.py(), || mirlin::Module::parse(&source.text(name, cpu, features)?).map(Module))
    }

    /// Verifies a function's body and adds it, as leaving `with builder:` does. After an error the module is as it was.
    fn define_function(slf: &Bound<'_, Module>, builder: &Bound<'_, FunctionBuilder>) -> PyResult<()> {
        FunctionBuilder::define(builder, slf)
    }

    /// The description of the source. Objects, assembly and the JIT carry it as DWARF.
    #[getter]
    fn debug_info(slf: Py<Module>) -> DebugInfo {
        DebugInfo(slf)
    }
}

/// Adds to a module's description of its source. Sizes and offsets are in bytes.
#[pyclass(module = "mirlin", frozen)]
pub struct DebugInfo(Py<Module>);

impl DebugInfo {
    pub fn context<'py>(slf: &Bound<'py, DebugInfo>) -> PyResult<Context<'py>> {
        Ok(Context::new(slf.py()))
    }

    pub fn changing<R>(
        slf: &Bound<'_, DebugInfo>,
        work: impl FnOnce(&mut mirlin::Module) -> Result<R>,
    ) -> PyResult<R> {
        Module::changing(slf.get().0.bind(slf.py()), work)
    }
}

/// A declared function: what is needed to call it or to build its body.
#[pyclass(module = "mirlin", frozen)]
pub struct Function {
    pub id: FunctionId,
    pub module: Py<Module>,
}

impl Receiver for Function {
    type Inner = FunctionId;

    fn reading<R: Send>(
        slf: &Bound<'_, Function>,
        work: impl FnOnce(&FunctionId) -> Result<R> + Send,
    ) -> PyResult<R> {
        contained(slf.py(), || work(&slf.get().id))
    }
}

#[pymethods]
impl Function {
    /// Its name.
    #[getter]
    pub fn name(&self, py: Python<'_>) -> PyResult<String> {
        Module::reading(self.module.bind(py), |module| module.name_of(self.id.symbol()).map(String::from))
    }

    /// The module that declares it.
    #[getter]
    fn module(&self, py: Python<'_>) -> Py<Module> {
        self.module.clone_ref(py)
    }

    /// Appends a call to the builder that the arguments are from. Numbers become constants.
    #[pyo3(signature = (*args))]
    fn __call__<'py>(slf: &Bound<'py, Function>, args: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let py = slf.py();
        let id = &slf.get().id;
        let Some(first) = args.iter().find_map(|arg| arg.cast_into::<Value>().ok()) else {
            return Err(PyTypeError::new_err(
                "no argument is a Value, so use FunctionBuilder.call, or Jit.function to run it",
            ));
        };
        let builder = first.get().builder.bind(py);
        let params = id.signature().params();
        if params.len() != args.len() {
            check_count(&slf.get().name(py)?, "takes", params.len(), args.len())?;
        }
        let args = FunctionBuilder::values(builder, args, params)?;
        let cx = &mut FunctionBuilder::context(builder)?;
        cx.expect_results(id.signature());
        let results = FunctionBuilder::changing(builder, |b| Ok(b.call(id, &args)))?.into_python(cx)?;
        returned(
            py,
            results
                .into_iter()
                .map(|value| Bound::new(py, value).map(Bound::into_any))
                .collect::<PyResult<_>>()?,
        )
    }

    fn __eq__(&self, other: &Function) -> bool {
        self.id.symbol() == other.id.symbol()
    }

    fn __hash__(&self) -> u64 {
        crate::classes::hash(&self.id.symbol())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<mirlin.Function {}: {}>", self.name(py)?, self.id.signature()))
    }
}

arguments! {
    PyRef<'_, Function> => &'a FunctionId, |this, cx| {
        cx.expect_results(this.id.signature());
        &this.id
    };
}

results! {
    FunctionId => Function, |id, cx| {
        Function { id, module: cx.module.as_ref().expect("only a module gives a function").clone_ref(cx.py) }
    };
}
