//! Arguments and results.

use crate::builder::{Block, FunctionBuilder, Value};
use crate::glue::{self, Module};
use crate::types::Type;
use mirlin::{Access, Operand, OptLevel, Param, Signature, Target};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use std::time::Duration;

/// What the results of one call learn from its receiver and its arguments.
pub struct Context<'py> {
    pub py: Python<'py>,
    pub target: Option<Target>,
    pub module: Option<Py<Module>>,
    pub builder: Option<Py<FunctionBuilder>>,
    /// MIR has only bits, so a result is read as the first of these that has its bits.
    pub types: Vec<Type>,
    /// The first of those are the types of the results, in order.
    has_signature: bool,
}

impl<'py> Context<'py> {
    pub fn new(py: Python<'py>) -> Context<'py> {
        Context { py, target: None, module: None, builder: None, types: Vec::new(), has_signature: false }
    }

    /// `mirlin.ptr` stands for the pointer of whichever target it is used for.
    pub fn fitted(&self, mut param: Param) -> Param {
        if let Some(target) = self.target.filter(|_| param.ty.element().is_pointer()) {
            param.ty = param.ty.with_element(target.pointer());
        }
        param
    }

    pub fn reading_of(&self, bits: mirlin::Type) -> Type {
        let like = self.types.iter().find(|ty| ty.bits_type().element() == bits.element());
        like.map_or(Type::of_bits(bits), |ty| ty.reshaped(bits))
    }

    /// The results of a call are read as its signature says, in order.
    pub fn expect_results(&mut self, signature: &Signature) {
        self.types.splice(..0, signature.results().iter().map(|&result| Type::from(result)));
        self.has_signature = true;
    }
}

pub trait Argument<'a, T> {
    fn convert(&'a self, cx: &mut Context<'_>) -> PyResult<T>;
}

#[inline]
pub fn argument<'a, T>(given: &'a impl Argument<'a, T>, cx: &mut Context<'_>) -> PyResult<T> {
    given.convert(cx)
}

pub trait IntoPython {
    type Python;

    fn into_python(self, cx: &mut Context<'_>) -> PyResult<Self::Python>;
}

pub struct Address(pub usize);
pub struct Bytes(pub Vec<u8>);

/// An argument that has a default.
pub struct AccessArgument(Option<Access>);

impl AccessArgument {
    pub const NATURAL: AccessArgument = AccessArgument(None);
}

impl FromPyObject<'_, '_> for AccessArgument {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(AccessArgument(Some(given.cast::<glue::Access>()?.try_borrow()?.0)))
    }
}

/// A copy, so that its pointers can be fitted to the target.
pub struct SignatureArgument(pub Signature);

impl FromPyObject<'_, '_> for SignatureArgument {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(SignatureArgument(given.cast::<glue::Signature>()?.try_borrow()?.0.clone()))
    }
}

macro_rules! arguments {
    ($($given:ty => $wanted:ty, |$this:ident, $cx:pat_param| $value:expr;)*) => {$(
        impl<'a> Argument<'a, $wanted> for $given {
            #[inline]
            fn convert(&'a self, $cx: &mut Context<'_>) -> PyResult<$wanted> {
                let $this = self;
                Ok($value)
            }
        }
    )*};
}
pub(crate) use arguments;

macro_rules! results {
    ($($made:ty => $given:ty, |$this:ident, $cx:pat_param| $value:expr;)*) => {$(
        impl IntoPython for $made {
            type Python = $given;

            #[inline]
            fn into_python(self, $cx: &mut Context<'_>) -> PyResult<$given> {
                let $this = self;
                Ok($value)
            }
        }
    )*};
}
pub(crate) use results;

macro_rules! unchanged {
    ($($type:ty)*) => {$(
        arguments!($type => $type, |this, _| *this;);
        results!($type => $type, |this, _| this;);
    )*};
}

unchanged!(() bool u8 u16 u32 u64 usize i32 i64 i128);

arguments! {
    f32 => f32, |this, cx| { cx.types.push(Param::F32.into()); *this };
    f64 => f64, |this, cx| { cx.types.push(Param::F64.into()); *this };
    PyBackedStr => &'a str, |this, _| this;
    PyBackedStr => String, |this, _| this.to_string();
    PyBackedBytes => &'a [u8], |this, _| this;
    PyBackedBytes => Vec<u8>, |this, _| this.to_vec();
    AccessArgument => Access, |this, _| this.0.unwrap_or(Access::natural());
    // As for the command, 1 is the same as 2.
    u8 => OptLevel, |this, _| match this {
        0 => OptLevel::O0,
        1 | 2 => OptLevel::O2,
        3 => OptLevel::O3,
        _ => return Err(PyValueError::new_err(format!("opt_level is 0, 1, 2 or 3, not {this}"))),
    };
    SignatureArgument => Signature, |this, cx| {
        let mut signature = this.0.clone();
        for param in signature.params.iter_mut().chain(&mut signature.results) {
            *param = cx.fitted(*param);
        }
        cx.expect_results(&signature);
        signature
    };
    Bound<'_, PyAny> => Operand, |this, cx| operand(this, cx)?;
}

results! {
    String => String, |this, _| this;
    Bytes => Vec<u8>, |this, _| this.0;
    Address => usize, |this, _| this.0;
    Duration => f64, |this, _| this.as_secs_f64();
}

fn operand(given: &Bound<'_, PyAny>, cx: &mut Context<'_>) -> PyResult<Operand> {
    macro_rules! try_each {
        ($($class:ty => $inner:ty,)*) => {$(
            if let Ok(found) = given.extract::<$class>() {
                return argument::<$inner>(&found, cx).map(Operand::from);
            }
        )*};
    }
    try_each! {
        PyRef<'_, Value> => mirlin::Value,
        PyRef<'_, glue::Register> => mirlin::Register,
        PyRef<'_, glue::Operand> => Operand,
        PyRef<'_, Block> => mirlin::Block,
        PyRef<'_, glue::Symbol> => mirlin::SymbolId,
        PyRef<'_, glue::StackObject> => mirlin::StackObject,
        PyRef<'_, glue::SubRegister> => mirlin::SubRegister,
        PyRef<'_, glue::RegisterMask> => mirlin::RegisterMask,
        glue::IntPredicate => mirlin::IntPredicate,
        glue::FloatPredicate => mirlin::FloatPredicate,
    }
    if given.is_instance_of::<pyo3::types::PyInt>() {
        return given.extract().map(Operand::Immediate);
    }
    Err(PyTypeError::new_err(format!(
        "an object of type '{}' cannot be an operand",
        given.get_type().name()?
    )))
}

impl<'a, T, A: Argument<'a, T>> Argument<'a, Option<T>> for Option<A> {
    fn convert(&'a self, cx: &mut Context<'_>) -> PyResult<Option<T>> {
        self.as_ref().map(|given| given.convert(cx)).transpose()
    }
}

impl<'a, T, A: Argument<'a, T>> Argument<'a, Vec<T>> for Vec<A> {
    fn convert(&'a self, cx: &mut Context<'_>) -> PyResult<Vec<T>> {
        self.iter().map(|given| given.convert(cx)).collect()
    }
}

impl<'a, T, U, A: Argument<'a, T>, B: Argument<'a, U>> Argument<'a, (T, U)> for (A, B) {
    fn convert(&'a self, cx: &mut Context<'_>) -> PyResult<(T, U)> {
        Ok((self.0.convert(cx)?, self.1.convert(cx)?))
    }
}

impl<'a, T, U, V, A: Argument<'a, T>, B: Argument<'a, U>, C: Argument<'a, V>> Argument<'a, (T, U, V)>
    for (A, B, C)
{
    fn convert(&'a self, cx: &mut Context<'_>) -> PyResult<(T, U, V)> {
        Ok((self.0.convert(cx)?, self.1.convert(cx)?, self.2.convert(cx)?))
    }
}

impl<T: IntoPython> IntoPython for Option<T> {
    type Python = Option<T::Python>;

    fn into_python(self, cx: &mut Context<'_>) -> PyResult<Self::Python> {
        self.map(|made| made.into_python(cx)).transpose()
    }
}

impl<T: IntoPython> IntoPython for Vec<T> {
    type Python = Vec<T::Python>;

    fn into_python(self, cx: &mut Context<'_>) -> PyResult<Self::Python> {
        let types = std::mem::take(&mut cx.types);
        let convert = |(index, made): (usize, T)| {
            cx.types.clear();
            cx.types.extend(types.get(if cx.has_signature { index } else { 0 }));
            made.into_python(cx)
        };
        self.into_iter().enumerate().map(convert).collect()
    }
}

impl<A: IntoPython, B: IntoPython> IntoPython for (A, B) {
    type Python = (A::Python, B::Python);

    fn into_python(self, cx: &mut Context<'_>) -> PyResult<Self::Python> {
        Ok((self.0.into_python(cx)?, self.1.into_python(cx)?))
    }
}
