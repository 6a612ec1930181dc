//! Python's numbers as the bits of a type, and back.

use crate::types::{Kind, Type};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;

/// One lane.
#[derive(Clone, Copy)]
pub enum Number {
    /// Sign-extended if it is negative.
    Bits(u128),
    Float(f64),
}

impl Number {
    /// An integer must fit the type as a signed or as an unsigned number, since MIR does not say which is meant.
    pub fn of(given: &Bound<'_, PyAny>, ty: Type) -> PyResult<Number> {
        let width = ty.bits_type().element().bits();
        if ty.kind() == Kind::Float {
            return given.extract().map(Number::Float);
        }
        if given.is_none() && ty.kind() == Kind::Pointer {
            return Ok(Number::Bits(0));
        }
        let too_large =
            || PyOverflowError::new_err(format!("{given} does not fit {}", ty.element().__repr__()));
        let number = match given.extract::<i64>() {
            Ok(number) => number.into(),
            Err(error) if error.is_instance_of::<PyOverflowError>(given.py()) => {
                match given.extract::<i128>() {
                    Ok(number) => number,
                    Err(_) if width == 128 => {
                        return given.extract().map(Number::Bits).map_err(|_| too_large());
                    }
                    Err(_) => return Err(too_large()),
                }
            }
            // NumPy's truth values are not integers.
            Err(error) => given.extract::<bool>().map_err(|_| error)?.into(),
        };
        if width < 128 && number >> width != 0 && number >> (width - 1) != -1 {
            return Err(too_large());
        }
        Ok(Number::Bits(number as u128))
    }

    /// The lanes of a value: a number, or for a vector a sequence of them.
    pub fn lanes_of(given: &Bound<'_, PyAny>, ty: Type, mut take: impl FnMut(Number)) -> PyResult<()> {
        if !ty.bits_type().is_vector() {
            return Number::of(given, ty).map(take);
        }
        let lanes = ty.bits_type().lanes() as usize;
        if given.len()? != lanes {
            return Err(PyTypeError::new_err(format!("expected {lanes} lanes, not {}", given.len()?)));
        }
        (0..lanes).try_for_each(|index| Number::of(&given.get_item(index)?, ty).map(&mut take))
    }

    /// Bits above those of the type are ignored.
    fn to_python<'py>(self, py: Python<'py>, ty: Type) -> PyResult<Bound<'py, PyAny>> {
        let spare = 128u32.saturating_sub(ty.bits_type().element().bits());
        match self {
            Number::Float(value) => value.into_bound_py_any(py),
            Number::Bits(bits) if spare == 127 => (bits & 1 == 1).into_bound_py_any(py),
            Number::Bits(bits) => {
                let signed = (bits as i128) << spare >> spare;
                match (ty.kind(), i64::try_from(signed)) {
                    (Kind::Signed, Ok(small)) | (_, Ok(small @ 0..)) => small.into_bound_py_any(py),
                    (Kind::Signed, _) => signed.into_bound_py_any(py),
                    _ => (bits << spare >> spare).into_bound_py_any(py),
                }
            }
        }
    }

    /// A number, or for a vector a tuple of them.
    pub fn value<'py>(
        py: Python<'py>,
        ty: Type,
        mut next: impl FnMut() -> Number,
    ) -> PyResult<Bound<'py, PyAny>> {
        if !ty.bits_type().is_vector() {
            return next().to_python(py, ty);
        }
        let lanes =
            (0..ty.bits_type().lanes()).map(|_| next().to_python(py, ty)).collect::<PyResult<Vec<_>>>()?;
        pyo3::types::PyTuple::new(py, lanes).map(Bound::into_any)
    }
}

/// What a call gives: `None`, its one result, or a tuple of several.
pub fn returned<'py>(py: Python<'py>, mut results: Vec<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
    match results.len() {
        0 => Ok(py.None().into_bound(py)),
        1 => Ok(results.remove(0)),
        _ => pyo3::types::PyTuple::new(py, results).map(Bound::into_any),
    }
}

pub fn check_count(name: &str, what: &str, wanted: usize, given: usize) -> PyResult<()> {
    if wanted != given {
        return Err(PyTypeError::new_err(format!("'{name}' {what} {wanted} value(s), not {given}")));
    }
    Ok(())
}

/// Says which argument an error is about.
pub fn in_argument(py: Python<'_>, name: &str, index: usize, error: PyErr) -> PyErr {
    match error.add_note(py, format!("in argument {index} of '{name}'")) {
        Ok(()) => error,
        Err(other) => other,
    }
}
