//! A loaded function that Python can call.

use crate::errors::detached;
use crate::jit::Jit;
use crate::numbers::{Number, check_count, in_argument, returned};
use crate::pointers::Pointer;
use crate::thunks::{self, Slot, Thunk};
use crate::types::{Kind, Type};
use crate::{faults, glue};
use mirlin::{CodeTables, Param, Signature};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A loaded function. It keeps its code alive, and runs without the GIL.
///
/// It takes ints, floats, a sequence for a vector, and for a pointer a buffer, an address or None. An aggregate is a buffer of
/// its size, and comes back as bytes. It gives None, one result or a tuple. A trap or a fault raises `Error`.
#[pyclass(module = "mirlin", frozen, weakref)]
pub struct Callable {
    /// The name of its symbol.
    #[pyo3(get)]
    name: String,
    /// The address of its code, which is valid while this object lives.
    #[pyo3(get)]
    pub address: usize,
    signature: Signature,
    thunk: Thunk,
    tables: CodeTables,
    jit: Py<Jit>,
    _pin: Arc<()>,
}

impl Callable {
    pub fn new(
        name: String,
        address: *const u8,
        signature: Signature,
        tables: CodeTables,
        jit: Py<Jit>,
        pin: Arc<()>,
    ) -> mirlin::Result<Callable> {
        let thunk = thunks::thunk(&signature)?;
        Ok(Callable { name, address: address.expose_provenance(), signature, thunk, tables, jit, _pin: pin })
    }
}

/// What one call passes, and the room for what it gives.
#[derive(Default)]
struct Frame {
    slots: Vec<Slot>,
    /// Each with the number of its argument.
    pointers: Vec<(usize, Pointer)>,
    aggregates: Vec<Vec<u8>>,
}

impl Frame {
    fn pass(&mut self, index: usize, given: &Bound<'_, PyAny>, param: Param) -> PyResult<()> {
        if param.value_type().is_pointer() {
            let pointer = Pointer::argument(given, param.copied())?;
            self.slots.push(pointer.address as Slot);
            self.pointers.push((index, pointer));
            return Ok(());
        }
        Number::lanes_of(given, param.into(), |lane| {
            self.slots.push(match lane {
                Number::Bits(bits) => bits,
                Number::Float(value) => value.to_bits().into(),
            })
        })
    }

    fn make_room(&mut self, result: Param) {
        match result.copied() {
            Some((size, _)) => {
                let place = self.aggregates.push_mut(vec![0; size as usize]);
                self.slots.push(place.as_mut_ptr().expose_provenance() as Slot);
            }
            None => self.slots.extend(std::iter::repeat_n(0, result.value_type().lanes() as usize)),
        }
    }

    fn results<'py>(&self, py: Python<'py>, first: usize, results: &[Param]) -> PyResult<Bound<'py, PyAny>> {
        let mut slots = self.slots[first..].iter().copied();
        let mut next_slot = || slots.next().expect("each lane of a result has a slot");
        let mut aggregates = self.aggregates.iter();
        let convert = |&result: &Param| {
            if let Some(bytes) = result.copied().and_then(|_| aggregates.next()) {
                next_slot();
                return Ok(PyBytes::new(py, bytes).into_any());
            }
            let ty = Type::from(result);
            Number::value(py, ty, || match (ty.kind(), next_slot()) {
                (Kind::Float, bits) => Number::Float(f64::from_bits(bits as u64)),
                (Kind::Pointer, address) => {
                    let original =
                        self.pointers.iter().find_map(|(_, pointer)| pointer.in_original(address as usize));
                    Number::Bits(original.map_or(address, |original| original as Slot))
                }
                (_, bits) => Number::Bits(bits),
            })
        };
        returned(py, results.iter().map(convert).collect::<PyResult<_>>()?)
    }
}

#[pymethods]
impl Callable {
    /// Its signature.
    #[getter]
    fn signature(&self) -> glue::Signature {
        glue::Signature(self.signature.clone())
    }

    #[pyo3(signature = (*args))]
    fn __call__<'py>(&self, args: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        let params = self.signature.params();
        check_count(&self.name, "takes", params.len(), args.len())?;
        let mut frame = Frame { slots: Vec::with_capacity(params.len() + 1), ..Frame::default() };
        for (index, (given, &param)) in args.iter().zip(params).enumerate() {
            frame.pass(index, &given, param).map_err(|error| in_argument(py, &self.name, index, error))?;
        }
        let first_result = frame.slots.len();
        for &result in self.signature.results() {
            frame.make_room(result);
        }

        let running = &self.jit.get().running_calls;
        running.fetch_add(1, Ordering::SeqCst);
        // SAFETY: the slots were made from the signature that the thunk was. What the code does is its author's to answer for.
        let outcome = detached(py, || unsafe {
            faults::call(self.thunk, self.address, &mut frame.slots, &self.tables)
        });
        running.fetch_sub(1, Ordering::SeqCst);
        outcome?;

        let is_spoiled =
            |(index, pointer): &&(usize, Pointer)| params[*index].copied().is_none() && pointer.was_written();
        if let Some((index, _)) = frame.pointers.iter().find(is_spoiled) {
            let message =
                format!("'{}' wrote to argument {index}, which is read-only; it is unchanged", self.name);
            return Err(PyValueError::new_err(message));
        }
        frame.results(py, first_result, self.signature.results())
    }

    fn __repr__(&self) -> String {
        format!("<mirlin.Callable {}: {} at {:#x}>", self.name, self.signature, self.address)
    }
}
