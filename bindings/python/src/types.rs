//! Python's `Type` is Rust's `Param`: bits, and whether they are a float, or a signed or unsigned integer.

use crate::classes::{Receiver, hash};
use crate::convert::{Argument, Context, IntoPython, arguments, results};
use crate::errors::contained;
use mirlin::{Param, Target};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The type of a value, a parameter or a result.
///
/// MIR has only bits. A `Type` also says what operators take them for: a float, a signed or an unsigned integer, or a
/// pointer, which may know what it points to.
#[pyclass(module = "mirlin", frozen, eq)]
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub param: Param,
    pub pointee: Option<Param>,
}

/// What the bits of each lane are.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    Pointer,
}

impl From<Param> for Type {
    fn from(param: Param) -> Type {
        Type { param, pointee: None }
    }
}

impl Type {
    pub fn of_bits(bits: mirlin::Type) -> Type {
        Type::of_kind(bits, if bits.element() == mirlin::Type::S1 { Kind::Unsigned } else { Kind::Signed })
    }

    fn of_kind(bits: mirlin::Type, kind: Kind) -> Type {
        Type::from(match kind {
            Kind::Float => Param::float(bits),
            Kind::Unsigned => Param::int(bits).zero_extended(),
            // C extends what is narrower than an `int`.
            Kind::Signed if bits.is_scalar() && bits.bits() < 32 => Param::int(bits).sign_extended(),
            Kind::Signed | Kind::Pointer => Param::int(bits),
        })
    }

    pub fn bits_type(&self) -> mirlin::Type {
        self.param.value_type()
    }

    pub fn kind(&self) -> Kind {
        match self.bits_type().element() {
            lane if lane.is_pointer() => Kind::Pointer,
            _ if self.param.is_float() => Kind::Float,
            lane if lane == mirlin::Type::S1 || self.param == self.param.zero_extended() => Kind::Unsigned,
            _ => Kind::Signed,
        }
    }

    /// The plain type that has these bits, and reads them as this one does.
    pub fn reshaped(&self, bits: mirlin::Type) -> Type {
        Type { pointee: self.pointee, ..Type::of_kind(bits, self.kind()) }
    }

    fn checked(bits: mirlin::Type, kind: Kind) -> PyResult<Type> {
        if bits.bits() == 0 {
            return Err(PyValueError::new_err(format!("a type has 1 to {} bits", mirlin::Type::MAX_BITS)));
        }
        Ok(Type::of_kind(bits, kind))
    }
}

#[pymethods]
impl Type {
    /// A signed integer of any width.
    #[staticmethod]
    fn signed(bits: u32) -> PyResult<Type> {
        Type::checked(mirlin::Type::scalar(bits), Kind::Signed)
    }

    /// An unsigned integer of any width.
    #[staticmethod]
    fn unsigned(bits: u32) -> PyResult<Type> {
        Type::checked(mirlin::Type::scalar(bits), Kind::Unsigned)
    }

    /// A float of 16, 32, 64, 80 or 128 bits.
    #[staticmethod]
    fn floating(bits: u32) -> PyResult<Type> {
        if !matches!(bits, 16 | 32 | 64 | 80 | 128) {
            return Err(PyValueError::new_err(format!("a float has 16, 32, 64, 80 or 128 bits, not {bits}")));
        }
        Type::checked(mirlin::Type::scalar(bits), Kind::Float)
    }

    /// A pointer, for any target. One that knows what it points `to` can be indexed.
    #[staticmethod]
    #[pyo3(signature = (to = None))]
    pub fn pointer(py: Python<'_>, to: Option<PyRef<'_, Type>>) -> PyResult<Type> {
        let param = Param::int(contained(py, Target::host)?.pointer());
        Ok(Type { param, pointee: to.map(|to| to.param) })
    }

    /// A vector that has this type in each lane.
    fn vector(&self, lanes: u32) -> PyResult<Type> {
        Type::checked(mirlin::Type::vector(lanes, self.bits_type()), self.kind())
    }

    /// The size of the whole value in bits.
    #[getter]
    fn bits(&self) -> u32 {
        self.bits_type().bits()
    }

    /// The number of lanes; 1 for a scalar or a pointer.
    #[getter]
    fn lanes(&self) -> u32 {
        self.bits_type().lanes()
    }

    /// The type of one lane. A scalar or a pointer is its own.
    #[getter]
    pub fn element(&self) -> Type {
        self.reshaped(self.bits_type().element())
    }

    /// What a pointer points to, if it knows.
    #[getter]
    fn pointee(&self) -> Option<Type> {
        self.pointee.map(Type::from)
    }

    /// Whether it is a pointer, or a vector of them.
    #[getter]
    fn is_pointer(&self) -> bool {
        self.kind() == Kind::Pointer
    }

    /// Whether it is a signed integer, or a vector of them.
    #[getter]
    fn is_signed(&self) -> bool {
        self.kind() == Kind::Signed
    }

    fn __hash__(&self) -> u64 {
        hash(&(self.param, self.pointee))
    }

    pub fn __repr__(&self) -> String {
        let bits = self.bits_type();
        let width = bits.element().bits();
        match (self.kind(), self.pointee) {
            _ if self.param != self.reshaped(bits).param && self.param != Param::int(bits) => {
                self.param.to_string()
            }
            _ if bits.is_vector() => format!("{}.vector({})", self.element().__repr__(), bits.lanes()),
            (Kind::Pointer, Some(to)) => format!("pointer({})", Type::from(to).__repr__()),
            (Kind::Pointer, None) => "ptr".into(),
            (Kind::Float, _) => format!("f{width}"),
            (Kind::Unsigned, _) if width == 1 => "boolean".into(),
            (Kind::Unsigned, _) => format!("u{width}"),
            (Kind::Signed, _) => format!("i{width}"),
        }
    }
}

impl Receiver for Type {
    type Inner = Param;

    fn reading<R: Send>(
        slf: &Bound<'_, Type>,
        work: impl FnOnce(&Param) -> mirlin::Result<R> + Send,
    ) -> PyResult<R> {
        contained(slf.py(), || work(&slf.get().param))
    }
}

arguments! {
    PyRef<'_, Type> => Param, |this, cx| {
        let param = cx.fitted(this.param);
        cx.types.push(Type { param, ..**this });
        param
    };
    PyRef<'_, Type> => mirlin::Type, |this, cx| Argument::<Param>::convert(this, cx)?.value_type();
}

results! {
    Param => Type, |this, _| this.into();
    mirlin::Type => Type, |this, cx| cx.reading_of(this);
}
