//! Operators on values. They mean what they do in Python, but that integers wrap.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3 writes such code for a slot that a macro names")]

use crate::builder::{FunctionBuilder, Value};
use crate::classes::{Receiver, hash};
use crate::types::{Kind, Type};
use mirlin::{Access, FloatPredicate, FunctionBuilder as B, IntPredicate, Value as V};
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;

/// The codes of the traps of `//` and `%`.
pub const DIVISION_BY_ZERO: u8 = 255;
pub const DIVISION_OVERFLOW: u8 = 254;

type Operation = fn(&mut B, V, V) -> V;

/// An operator's spelling, and what it does to signed integers, to unsigned ones and to floats.
struct Operator(&'static str, [Option<Operation>; 3]);

const ADD: Operator = Operator("+", [Some(B::add), Some(B::add), Some(B::fadd)]);
const SUB: Operator = Operator("-", [Some(B::sub), Some(B::sub), Some(B::fsub)]);
const MUL: Operator = Operator("*", [Some(B::mul), Some(B::mul), Some(B::fmul)]);
const DIV: Operator = Operator("/", [None, None, Some(B::fdiv)]);
const POW: Operator = Operator("**", [None, None, Some(B::fpow)]);
const AND: Operator = Operator("&", [Some(B::and), Some(B::and), None]);
const OR: Operator = Operator("|", [Some(B::or), Some(B::or), None]);
const XOR: Operator = Operator("^", [Some(B::xor), Some(B::xor), None]);
const SHL: Operator = Operator("<<", [Some(B::shl), Some(B::shl), None]);
const SHR: Operator = Operator(">>", [Some(B::ashr), Some(B::lshr), None]);
const FLOOR_DIV: Operator =
    Operator("//", [Some(floor_quotient), Some(|b, x, y| b.checked_udiv(x, y, DIVISION_BY_ZERO)), None]);
const MOD: Operator =
    Operator("%", [Some(floor_remainder), Some(|b, x, y| b.checked_urem(x, y, DIVISION_BY_ZERO)), None]);

/// Whether a division that rounded toward zero, and left this remainder, rounded up.
fn rounded_up(b: &mut B, remainder: V, divisor: V) -> V {
    let signs = b.xor(remainder, divisor);
    let differ = b.icmp_imm(IntPredicate::Slt, signs, 0);
    let is_inexact = b.icmp_imm(IntPredicate::Ne, remainder, 0);
    b.and(differ, is_inexact)
}

fn floor_quotient(b: &mut B, x: V, y: V) -> V {
    let quotient = b.checked_sdiv(x, y, DIVISION_BY_ZERO, DIVISION_OVERFLOW);
    let product = b.mul(quotient, y);
    let remainder = b.sub(x, product);
    let is_high = rounded_up(b, remainder, y);
    let lower = b.sub_imm(quotient, 1);
    b.select(is_high, lower, quotient)
}

fn floor_remainder(b: &mut B, x: V, y: V) -> V {
    let remainder = b.checked_srem(x, y, DIVISION_BY_ZERO);
    let is_low = rounded_up(b, remainder, y);
    let higher = b.add(remainder, y);
    b.select(is_low, higher, remainder)
}

fn refusal<T>(what: &str, ty: Type) -> PyResult<T> {
    Err(PyTypeError::new_err(format!("{what} is not defined for {}", ty.__repr__())))
}

impl Value {
    fn emit(&self, py: Python<'_>, ty: Type, work: impl FnOnce(&mut B) -> V) -> PyResult<Value> {
        let inner = FunctionBuilder::changing(self.builder.bind(py), |b| Ok(work(b)))?;
        Ok(Value { inner, ty, builder: self.builder.clone_ref(py) })
    }

    /// `other` as a value of this one's type.
    fn peer(&self, other: &Bound<'_, PyAny>) -> PyResult<V> {
        if let Ok(other) = other.cast::<Value>()
            && other.get().ty.kind() != self.ty.kind()
        {
            let [own, other] = [self.ty, other.get().ty].map(|ty| ty.__repr__());
            return Err(PyTypeError::new_err(format!("{own} and {other} do not mix; convert one with to()")));
        }
        FunctionBuilder::coerce(self.builder.bind(other.py()), other, self.ty)
    }

    fn apply(&self, operator: Operator, other: &Bound<'_, PyAny>, is_reversed: bool) -> PyResult<Value> {
        let Operator(spelling, operations) = operator;
        let Some(operation) = operations.get(self.ty.kind() as usize).copied().flatten() else {
            return refusal(spelling, self.ty);
        };
        let peer = self.peer(other)?;
        let [x, y] = if is_reversed { [peer, self.inner] } else { [self.inner, peer] };
        self.emit(other.py(), self.ty, |b| operation(b, x, y))
    }

    /// What a pointer points to, and the distance between two of those in an array.
    fn stride(&self, py: Python<'_>) -> PyResult<Option<(Type, u64)>> {
        let cx = FunctionBuilder::context(self.builder.bind(py))?;
        let pointee = self.ty.pointee.map(|to| cx.fitted(to));
        Ok(pointee.map(|to| (to.into(), to.value_type().bytes().next_power_of_two().into())))
    }

    /// The pointer moved by `count` of what it points to, or of bytes, in the direction of `sign`.
    fn moved(&self, count: &Bound<'_, PyAny>, sign: i64) -> PyResult<Value> {
        let py = count.py();
        let step = sign * self.stride(py)?.map_or(1, |(_, size)| size as i64);
        let word = Type::of_bits(mirlin::Type::scalar(self.ty.bits_type().bits()));
        let count = match count.cast::<Value>() {
            Ok(value) if matches!(value.get().ty.kind(), Kind::Signed | Kind::Unsigned) => {
                value.get().converted(py, word)?.inner
            }
            _ => FunctionBuilder::coerce(self.builder.bind(py), count, word)?,
        };
        self.emit(py, self.ty, |b| {
            let bytes = if step == 1 { count } else { b.mul_imm(count, step) };
            b.ptr_add(self.inner, bytes)
        })
    }

    fn converted(&self, py: Python<'_>, ty: Type) -> PyResult<Value> {
        let from = self.ty.bits_type();
        let to = ty.bits_type();
        if from.lanes() != to.lanes() {
            return refusal(&format!("a conversion to {}", ty.__repr__()), self.ty);
        }
        if to.element() == mirlin::Type::S1 && from != to {
            return self.__richcmp__(0i32.into_pyobject(py)?.as_any(), CompareOp::Ne);
        }
        let conversion: fn(&mut B, mirlin::Type, V) -> V = match (self.ty.kind(), ty.kind()) {
            (Kind::Float, Kind::Pointer) | (Kind::Pointer, Kind::Float) => {
                return refusal(&format!("a conversion to {}", ty.__repr__()), self.ty);
            }
            (Kind::Float, Kind::Float) if to.bits() > from.bits() => B::fpext,
            (Kind::Float, Kind::Float) if to.bits() < from.bits() => B::fptrunc,
            (Kind::Float, Kind::Float) | (Kind::Pointer, Kind::Pointer) => |_, _, same| same,
            (Kind::Float, Kind::Signed) => B::fptosi_sat,
            (Kind::Float, Kind::Unsigned) => B::fptoui_sat,
            (Kind::Signed, Kind::Float) => B::sitofp,
            (Kind::Unsigned, Kind::Float) => B::uitofp,
            (Kind::Pointer, _) => B::ptr_to_int,
            (_, Kind::Pointer) => B::int_to_ptr,
            (Kind::Signed, _) => B::resize_signed,
            (Kind::Unsigned, _) => B::resize_unsigned,
        };
        self.emit(py, ty, |b| conversion(b, to, self.inner))
    }

    fn fitted(&self, py: Python<'_>, ty: Type) -> PyResult<Type> {
        let param = FunctionBuilder::context(self.builder.bind(py))?.fitted(ty.param);
        Ok(ty.reshaped(param.value_type()))
    }

    /// The address and the type of `self[index]`.
    fn entry(&self, index: &Bound<'_, PyAny>) -> PyResult<(V, Type)> {
        match self.stride(index.py())? {
            Some((ty, _)) => Ok((self.moved(index, 1)?.inner, ty)),
            None => refusal("indexing", self.ty),
        }
    }
}

macro_rules! operators {
    ($($forward:ident $reversed:ident $operator:ident,)*) => {
        #[pymethods]
        impl Value {$(
            fn $forward(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
                self.apply($operator, other, false)
            }

            fn $reversed(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
                self.apply($operator, other, true)
            }
        )*}
    };
}

operators! {
    __mul__ __rmul__ MUL,
    __truediv__ __rtruediv__ DIV,
    __floordiv__ __rfloordiv__ FLOOR_DIV,
    __mod__ __rmod__ MOD,
    __and__ __rand__ AND,
    __or__ __ror__ OR,
    __xor__ __rxor__ XOR,
    __lshift__ __rlshift__ SHL,
    __rshift__ __rrshift__ SHR,
}

#[pymethods]
impl Value {
    /// NumPy's numbers then leave an operator to this class.
    #[classattr]
    fn __array_ufunc__() -> Option<()> {
        None
    }

    /// The same number in another type. A float loses its fraction, and gives the nearest integer that the type holds. An
    /// integer wraps. Anything but zero gives a true `boolean`.
    fn to(&self, py: Python<'_>, ty: &Type) -> PyResult<Value> {
        self.converted(py, self.fitted(py, *ty)?)
    }

    /// The same bits, read as another type of their size.
    fn view(&self, py: Python<'_>, ty: &Type) -> PyResult<Value> {
        let ty = self.fitted(py, *ty)?;
        let [from, to] = [self.ty, ty].map(|ty| ty.bits_type());
        if from.bits() != to.bits() || from.element().is_pointer() != to.element().is_pointer() {
            return refusal(&format!("a view as {}", ty.__repr__()), self.ty);
        }
        self.emit(py, ty, |b| if from == to { self.inner } else { b.bitcast(to, self.inner) })
    }

    fn __add__(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
        match other.cast::<Value>() {
            _ if self.ty.bits_type().is_pointer() => self.moved(other, 1),
            Ok(pointer) if pointer.get().ty.bits_type().is_pointer() => {
                let count = self.emit(other.py(), self.ty, |_| self.inner)?;
                pointer.get().moved(Bound::new(other.py(), count)?.as_any(), 1)
            }
            _ => self.apply(ADD, other, false),
        }
    }

    fn __radd__(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
        if self.ty.bits_type().is_pointer() { self.moved(other, 1) } else { self.apply(ADD, other, true) }
    }

    fn __sub__(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
        if self.ty.bits_type().is_pointer() { self.moved(other, -1) } else { self.apply(SUB, other, false) }
    }

    fn __rsub__(&self, other: &Bound<'_, PyAny>) -> PyResult<Value> {
        self.apply(SUB, other, true)
    }

    fn __pow__(&self, other: &Bound<'_, PyAny>, modulus: Option<&Bound<'_, PyAny>>) -> PyResult<Value> {
        if modulus.is_some() { refusal("pow with a modulus", self.ty) } else { self.apply(POW, other, false) }
    }

    fn __rpow__(&self, other: &Bound<'_, PyAny>, modulus: Option<&Bound<'_, PyAny>>) -> PyResult<Value> {
        if modulus.is_some() { refusal("pow with a modulus", self.ty) } else { self.apply(POW, other, true) }
    }

    fn __neg__(&self, py: Python<'_>) -> PyResult<Value> {
        match self.ty.kind() {
            Kind::Pointer => refusal("-", self.ty),
            Kind::Float => self.emit(py, self.ty, |b| b.fneg(self.inner)),
            _ => self.emit(py, self.ty, |b| b.neg(self.inner)),
        }
    }

    fn __abs__(&self, py: Python<'_>) -> PyResult<Value> {
        match self.ty.kind() {
            Kind::Pointer => refusal("abs", self.ty),
            Kind::Float => self.emit(py, self.ty, |b| b.fabs(self.inner)),
            Kind::Signed => self.emit(py, self.ty, |b| b.abs(self.inner)),
            Kind::Unsigned => self.emit(py, self.ty, |_| self.inner),
        }
    }

    fn __invert__(&self, py: Python<'_>) -> PyResult<Value> {
        match self.ty.kind() {
            Kind::Pointer | Kind::Float => refusal("~", self.ty),
            _ => self.emit(py, self.ty, |b| b.not(self.inner)),
        }
    }

    fn __richcmp__(&self, other: &Bound<'_, PyAny>, comparison: CompareOp) -> PyResult<Value> {
        let (signed, float) = match comparison {
            CompareOp::Eq => (IntPredicate::Eq, FloatPredicate::Oeq),
            CompareOp::Ne => (IntPredicate::Ne, FloatPredicate::Une),
            CompareOp::Lt => (IntPredicate::Slt, FloatPredicate::Olt),
            CompareOp::Le => (IntPredicate::Sle, FloatPredicate::Ole),
            CompareOp::Gt => (IntPredicate::Sgt, FloatPredicate::Ogt),
            CompareOp::Ge => (IntPredicate::Sge, FloatPredicate::Oge),
        };
        let peer = self.peer(other)?;
        let ty = Type::of_bits(self.ty.bits_type().with_element(mirlin::Type::S1));
        self.emit(other.py(), ty, |b| match self.ty.kind() {
            Kind::Float => b.fcmp(float, self.inner, peer),
            Kind::Signed => b.icmp(signed, self.inner, peer),
            Kind::Unsigned | Kind::Pointer => b.icmp(signed.unsigned(), self.inner, peer),
        })
    }

    /// A lane of a vector, or a load through a pointer that knows what it points to.
    fn __getitem__(&self, index: &Bound<'_, PyAny>) -> PyResult<Value> {
        let py = index.py();
        let bits = self.ty.bits_type();
        if !bits.is_vector() {
            let (address, ty) = self.entry(index)?;
            return self.emit(py, ty, |b| b.load(ty.bits_type(), address, Access::natural()));
        }
        if let Ok(index) = index.cast::<Value>() {
            return self.emit(py, self.ty.element(), |b| b.extract_lane(self.inner, index.get().inner));
        }
        match index.extract::<i64>()? {
            lane if (0..bits.lanes().into()).contains(&lane) => {
                self.emit(py, self.ty.element(), |b| b.extract_lane_imm(self.inner, lane as u32))
            }
            lane => Err(PyIndexError::new_err(format!("{} has no lane {lane}", self.ty.__repr__()))),
        }
    }

    fn __setitem__(&self, index: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let builder = self.builder.bind(index.py());
        let (address, ty) = self.entry(index)?;
        let value = FunctionBuilder::coerce(builder, value, ty)?;
        FunctionBuilder::changing(builder, |b| {
            b.store(value, address, Access::natural());
            Ok(())
        })
    }

    /// Otherwise Python would index a pointer without end.
    fn __iter__(&self) -> PyResult<()> {
        refusal("iteration", self.ty)
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err(
            "a Value is not known until its code runs: use mirlin.when or FunctionBuilder.select, and & | ~ for and, or, not",
        ))
    }

    fn __hash__(&self) -> u64 {
        hash(&self.inner)
    }

    fn __repr__(&self) -> String {
        format!("<mirlin.Value: {}>", self.ty.__repr__())
    }
}
