//! The builder and its ids, beside their generated methods. Each id knows its builder, so it can append by itself.

use crate::classes::{Receiver, hash};
use crate::convert::{Argument, Context, IntoPython, arguments, results};
use crate::errors::{contained, raise};
use crate::glue::Module;
use crate::module::Function;
use crate::numbers::{Number, check_count};
use crate::types::{Kind, Type};
use mirlin::{Error, Param, Result};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

enum State {
    Open(Box<mirlin::FunctionBuilder>),
    Defined,
    Refused(Error),
}

/// Builds the body of a function, appending to one block at a time. It starts in the entry block.
///
/// Leaving `with FunctionBuilder(function) as b:` verifies the body and adds it to the module. `str(b)` is its MIR so far.
#[pyclass(module = "mirlin")]
pub struct FunctionBuilder {
    state: State,
    function: Py<Function>,
    /// The block that each open `with` goes back to.
    outer_blocks: Vec<mirlin::Block>,
}

impl State {
    fn open(&mut self) -> Result<&mut mirlin::FunctionBuilder> {
        match self {
            State::Open(builder) => Ok(builder),
            State::Defined => Err(Error::new("the builder's function is defined already")),
            State::Refused(_) => Err(Error::new("the builder's function has been refused; start a new one")),
        }
    }
}

impl Receiver for FunctionBuilder {
    type Inner = mirlin::FunctionBuilder;

    fn context<'py>(slf: &Bound<'py, Self>) -> PyResult<Context<'py>> {
        let mut cx = Context::new(slf.py());
        cx.target = Some(slf.try_borrow()?.function.get().id.target());
        cx.builder = Some(slf.clone().unbind());
        Ok(cx)
    }

    fn reading<R: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&Self::Inner) -> Result<R> + Send,
    ) -> PyResult<R> {
        let mut this = slf.try_borrow_mut()?;
        contained(slf.py(), || work(this.state.open()?))
    }
}

impl FunctionBuilder {
    /// A mistake is raised at once, where Rust waits for the definition.
    #[inline]
    pub fn changing<R>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&mut mirlin::FunctionBuilder) -> Result<R>,
    ) -> PyResult<R> {
        let py = slf.py();
        let FunctionBuilder { state, function, .. } = &mut *slf.try_borrow_mut()?;
        let builder = state.open().map_err(|error| raise(py, error))?;
        let result = contained(py, || work(builder))?;
        if builder.has_mistake()
            && let Some(error) = builder.mistake(&function.get().module.try_borrow(py)?.0)
        {
            return Err(raise(py, error));
        }
        Ok(result)
    }

    pub fn define(slf: &Bound<'_, Self>, module: &Bound<'_, Module>) -> PyResult<()> {
        let state = &mut slf.try_borrow_mut()?.state;
        Module::changing(module, |module| {
            state.open()?;
            let State::Open(builder) = std::mem::replace(state, State::Defined) else {
                unreachable!("it is open")
            };
            module.define_function(*builder).inspect_err(|error| *state = State::Refused(error.clone()))
        })
    }

    /// `given` as a value of the type `ty`. A number becomes a constant.
    pub fn coerce(slf: &Bound<'_, Self>, given: &Bound<'_, PyAny>, ty: Type) -> PyResult<mirlin::Value> {
        let bits = ty.bits_type();
        if let Ok(value) = given.cast::<Value>() {
            let Value { inner, ty: own, .. } = *value.get();
            if own.bits_type() != bits || (own.kind() == Kind::Float) != (ty.kind() == Kind::Float) {
                let [wanted, found] = [ty, own].map(|ty| ty.__repr__());
                return Err(PyTypeError::new_err(format!(
                    "expected {wanted}, found {found}; convert it with to()"
                )));
            }
            return Ok(inner);
        }
        let number = Number::of(given, ty)?;
        FunctionBuilder::changing(slf, |b| {
            Ok(match number {
                Number::Bits(value) => b.int(bits, value as i128),
                Number::Float(value) => b.float(bits, value),
            })
        })
    }

    pub fn values(
        slf: &Bound<'_, Self>,
        given: &Bound<'_, PyTuple>,
        params: &[Param],
    ) -> PyResult<Vec<mirlin::Value>> {
        given
            .iter()
            .zip(params)
            .map(|(value, &param)| FunctionBuilder::coerce(slf, &value, param.into()))
            .collect()
    }

    fn start(
        function: Py<Function>,
        make: fn(&mirlin::FunctionId) -> mirlin::FunctionBuilder,
    ) -> FunctionBuilder {
        FunctionBuilder {
            state: State::Open(Box::new(make(&function.get().id))),
            function,
            outer_blocks: Vec::new(),
        }
    }
}

#[pymethods]
impl FunctionBuilder {
    #[new]
    fn new(py: Python<'_>, function: Py<Function>) -> PyResult<FunctionBuilder> {
        contained(py, || Ok(FunctionBuilder::start(function, mirlin::FunctionBuilder::new)))
    }

    /// Starts a body in LLVM's style, which takes its parameters from physical registers itself, and in which a block may fall
    /// through to the next. Fill it with `instruction`.
    #[staticmethod]
    fn raw(function: Py<Function>) -> FunctionBuilder {
        FunctionBuilder::start(function, mirlin::FunctionBuilder::raw)
    }

    /// The function that is being built.
    #[getter]
    fn function(&self, py: Python<'_>) -> Py<Function> {
        self.function.clone_ref(py)
    }

    /// A parameter, counted from 0.
    fn param(slf: &Bound<'_, Self>, index: usize) -> PyResult<Value> {
        let inner = FunctionBuilder::changing(slf, |b| Ok(b.param(index)))?;
        let ty = Type::from(slf.try_borrow()?.function.get().id.signature().params()[index]);
        Ok(Value { inner, ty: ty.reshaped(ty.bits_type()), builder: slf.clone().unbind() })
    }

    /// All the parameters.
    #[getter]
    fn params(slf: &Bound<'_, Self>) -> PyResult<Vec<Value>> {
        let count = slf.try_borrow()?.function.get().id.signature().params().len();
        (0..count).map(|index| FunctionBuilder::param(slf, index)).collect()
    }

    /// A constant of any type, which for a vector is in each lane. A value of that type is given back.
    fn constant(slf: &Bound<'_, Self>, ty: PyRef<'_, Type>, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        let ty = Type { param: FunctionBuilder::context(slf)?.fitted(ty.param), ..*ty };
        let inner = FunctionBuilder::coerce(slf, value, ty)?;
        Ok(Value { inner, ty: ty.reshaped(ty.bits_type()), builder: slf.clone().unbind() })
    }

    /// Copies a value or a number into a variable.
    fn set(slf: &Bound<'_, Self>, variable: &Variable, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = FunctionBuilder::coerce(slf, value, variable.ty)?;
        FunctionBuilder::changing(slf, |b| {
            b.set(variable.inner, value);
            Ok(())
        })
    }

    /// Ends the block by returning values or numbers.
    #[pyo3(signature = (*results))]
    fn ret(slf: &Bound<'_, Self>, results: &Bound<'_, PyTuple>) -> PyResult<()> {
        let function = slf.try_borrow()?.function(slf.py());
        let wanted = function.get().id.signature().results();
        if wanted.len() != results.len() {
            check_count(&function.get().name(slf.py())?, "returns", wanted.len(), results.len())?;
        }
        let results = FunctionBuilder::values(slf, results, wanted)?;
        FunctionBuilder::changing(slf, |b| {
            b.ret(&results);
            Ok(())
        })
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __exit__(
        slf: &Bound<'_, Self>,
        kind: &Bound<'_, PyAny>,
        _value: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        let function = slf.try_borrow()?.function(slf.py());
        if kind.is_none() {
            FunctionBuilder::define(slf, function.get().module.bind(slf.py()))
        } else {
            Ok(())
        }
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        let function = self.function.get();
        let module = &function.module.try_borrow(py)?.0;
        contained(py, || match &self.state {
            State::Open(builder) => builder.to_text(module),
            State::Defined => module.function_text(module.name_of(function.id.symbol())?),
            State::Refused(error) => {
                Ok(error.function_text().map_or_else(|| error.to_string(), String::from))
            }
        })
    }
}

/// A value in one function. Operators on it append to its builder.
#[pyclass(module = "mirlin", frozen)]
pub struct Value {
    pub inner: mirlin::Value,
    /// Its type.
    #[pyo3(get, name = "type")]
    pub ty: Type,
    /// The builder that made it.
    #[pyo3(get)]
    pub builder: Py<FunctionBuilder>,
}

/// A register of one function that may be written many times. mirlin places the PHIs that this calls for.
#[pyclass(module = "mirlin", frozen)]
pub struct Variable {
    inner: mirlin::Variable,
    /// Its type.
    #[pyo3(get, name = "type")]
    ty: Type,
    builder: Py<FunctionBuilder>,
}

#[pymethods]
impl Variable {
    /// What it holds now. To assign this sets it, in the builder's current block.
    #[getter]
    fn value(&self, py: Python<'_>) -> PyResult<Value> {
        let inner = FunctionBuilder::changing(self.builder.bind(py), |b| Ok(b.get(self.inner)))?;
        Ok(Value { inner, ty: self.ty, builder: self.builder.clone_ref(py) })
    }

    #[setter]
    fn set_value(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        FunctionBuilder::set(self.builder.bind(value.py()), self, value)
    }
}

/// A basic block of one function. Within `with block:` its builder appends to it, and afterwards goes back.
#[pyclass(module = "mirlin", frozen)]
pub struct Block {
    inner: mirlin::Block,
    builder: Py<FunctionBuilder>,
}

impl Block {
    fn switch_to(&self, py: Python<'_>, block: mirlin::Block) -> PyResult<mirlin::Block> {
        FunctionBuilder::changing(self.builder.bind(py), |b| {
            let previous = b.current_block();
            b.switch_to(block);
            Ok(previous)
        })
    }
}

#[pymethods]
impl Block {
    fn __enter__(slf: Py<Block>, py: Python<'_>) -> PyResult<Py<Block>> {
        let outer = slf.get().switch_to(py, slf.get().inner)?;
        slf.get().builder.try_borrow_mut(py)?.outer_blocks.push(outer);
        Ok(slf)
    }

    fn __exit__(&self, kind: &Bound<'_, PyAny>, _value: Py<PyAny>, _traceback: Py<PyAny>) -> PyResult<()> {
        let outer = self.builder.try_borrow_mut(kind.py())?.outer_blocks.pop();
        match outer.map(|outer| self.switch_to(kind.py(), outer)) {
            // An exception that is on its way says more.
            Some(Err(error)) if kind.is_none() => Err(error),
            _ => Ok(()),
        }
    }

    fn __eq__(&self, other: &Block) -> bool {
        self.inner == other.inner
    }

    fn __hash__(&self) -> u64 {
        hash(&self.inner)
    }
}

fn builder_of(cx: &Context<'_>) -> Py<FunctionBuilder> {
    cx.builder.as_ref().expect("only a builder gives its ids").clone_ref(cx.py)
}

arguments! {
    PyRef<'_, Value> => mirlin::Value, |this, cx| { cx.types.push(this.ty); this.inner };
    PyRef<'_, Variable> => mirlin::Variable, |this, cx| { cx.types.push(this.ty); this.inner };
    PyRef<'_, Block> => mirlin::Block, |this, _| this.inner;
}

results! {
    mirlin::Block => Block, |inner, cx| Block { inner, builder: builder_of(cx) };
    mirlin::Variable => Variable, |inner, cx| Variable { inner, ty: cx.types[0], builder: builder_of(cx) };
    mirlin::Value => Value, |inner, cx| {
        let builder = builder_of(cx);
        let bits = FunctionBuilder::changing(builder.bind(cx.py), |b| Ok(b.type_of(inner)))?;
        Value { inner, ty: cx.reading_of(bits), builder }
    };
}
