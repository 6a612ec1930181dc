//! Python's objects as pointers.

use crate::callable::Callable;
use crate::numbers::Number;
use crate::types::Type;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use std::ffi::CStr;

/// The most that compiled code is likely to assume of a buffer's alignment.
const ALIGN: usize = 64;

/// A buffer that its owner can neither move nor resize for now.
struct Export(Box<ffi::Py_buffer>);

// SAFETY: it is only read, and is released with the GIL.
unsafe impl Send for Export {}
unsafe impl Sync for Export {}

impl Export {
    fn of(owner: &Bound<'_, PyAny>) -> PyResult<Export> {
        let mut view = Box::new(ffi::Py_buffer::new());
        // SAFETY: the view does not move until it is released.
        match unsafe { ffi::PyObject_GetBuffer(owner.as_ptr(), &mut *view, ffi::PyBUF_FULL_RO) } {
            0 => Ok(Export(view)),
            _ => Err(PyErr::fetch(owner.py())),
        }
    }

    /// The code of its items, as in the module `struct`.
    fn format(&self) -> &[u8] {
        // SAFETY: the protocol gives null or a string.
        let format = if self.0.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(self.0.format) } };
        format.to_bytes()
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: `Pointer` asks only once it knows that the buffer is contiguous.
        if self.0.len == 0 {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(self.0.buf.cast(), self.0.len as usize) }
        }
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        // SAFETY: it was got, and is released once. If Python has ended, so has the owner.
        Python::try_attach(|_| unsafe { ffi::PyBuffer_Release(&mut *self.0) });
    }
}

/// An address, with what keeps it valid.
#[derive(Default)]
pub struct Pointer {
    pub address: usize,
    _owner: Option<Py<PyAny>>,
    export: Option<Export>,
    /// What the code gets in place of a buffer that it must not write.
    copy: Option<Vec<u8>>,
}

/// `size` zeros that are aligned to `align`, somewhere in the result.
pub fn aligned_zeros(size: usize, align: usize) -> (Vec<u8>, usize) {
    let memory = vec![0; size + align];
    let start = memory.as_ptr().align_offset(align);
    (memory, start)
}

impl Pointer {
    /// None, an address, a callable, a ctypes pointer or function, or a contiguous buffer.
    fn direct(given: &Bound<'_, PyAny>) -> PyResult<Pointer> {
        let owner = Some(given.clone().unbind());
        if let Ok(callable) = given.cast::<Callable>() {
            return Ok(Pointer { address: callable.get().address, _owner: owner, ..Pointer::default() });
        }
        // SAFETY: any object will do.
        let is_buffer = unsafe { ffi::PyObject_CheckBuffer(given.as_ptr()) } != 0;
        let export = if is_buffer { Some(Export::of(given)?) } else { None };
        // NumPy's numbers are read-only buffers of no dimensions.
        let Some(export) = export.filter(|export| export.0.ndim > 0 || export.0.readonly == 0) else {
            let Number::Bits(address) =
                Number::of(given, Type::pointer(given.py(), None)?).map_err(|error| {
                    match (error.is_instance_of::<PyTypeError>(given.py()), given.get_type().name()) {
                        (true, Ok(name)) => PyTypeError::new_err(format!(
                            "a pointer is a buffer, an address or None, not {name}"
                        )),
                        _ => error,
                    }
                })?
            else {
                unreachable!("a pointer is no float")
            };
            return Ok(Pointer { address: address as usize, ..Pointer::default() });
        };
        // SAFETY: it is a view that is not released.
        if unsafe { ffi::PyBuffer_IsContiguous(&*export.0, b'C' as _) } == 0 {
            return Err(PyValueError::new_err("the buffer is not contiguous in C's order"));
        }
        let format = export.format();
        let (order, item) = format.split_at(format.iter().take_while(|byte| b"@=<>!".contains(byte)).count());
        if order.contains(&b'>') || order.contains(&b'!') || item == b"O" {
            return Err(PyValueError::new_err(
                "the buffer holds Python objects, or numbers in the other byte order",
            ));
        }
        if let (0, [b'P' | b'z' | b'Z'] | [b'X' | b'&', ..], Some(held)) =
            (export.0.ndim, item, export.bytes().first_chunk())
        {
            return Ok(Pointer { address: usize::from_ne_bytes(*held), _owner: owner, ..Pointer::default() });
        }
        Ok(Pointer { address: export.0.buf.expose_provenance(), export: Some(export), ..Pointer::default() })
    }

    /// For a symbol of the host.
    pub fn lasting(given: &Bound<'_, PyAny>) -> PyResult<Pointer> {
        let pointer = Pointer::direct(given)?;
        if pointer.export.as_ref().is_some_and(|export| export.0.readonly != 0) {
            return Err(PyValueError::new_err(
                "a symbol cannot be a read-only buffer, since the code may write it",
            ));
        }
        Ok(pointer)
    }

    /// For one call. Nothing says whether the code writes through a pointer, so it gets a copy of a read-only buffer, which
    /// ends in a zero as `bytes` do. `by_value` is the size and alignment of an aggregate.
    pub fn argument(given: &Bound<'_, PyAny>, by_value: Option<(u32, u32)>) -> PyResult<Pointer> {
        let mut pointer = Pointer::direct(given)?;
        let Some(export) = &pointer.export else {
            return by_value
                .map_or(Ok(pointer), |_| Err(PyTypeError::new_err("an aggregate is given as a buffer")));
        };
        let bytes = export.bytes();
        if let Some((size, _)) = by_value.filter(|&(size, _)| size as usize != bytes.len()) {
            return Err(PyValueError::new_err(format!(
                "the aggregate has {size} bytes, not {}",
                bytes.len()
            )));
        }
        if export.0.readonly != 0 || by_value.is_some() {
            let (mut copy, start) =
                aligned_zeros(bytes.len() + 1, by_value.map_or(ALIGN, |(_, align)| align as usize));
            copy[start..][..bytes.len()].copy_from_slice(bytes);
            pointer.address = copy[start..].as_mut_ptr().expose_provenance();
            pointer.copy = Some(copy);
        }
        Ok(pointer)
    }

    /// The copy of a read-only buffer, as the call left it, and the original.
    fn copied(&self) -> Option<(&[u8], &[u8])> {
        let (copy, original) = self.copy.as_ref().zip(self.export.as_ref().map(Export::bytes))?;
        Some((&copy[self.address - copy.as_ptr().addr()..][..original.len()], original))
    }

    pub fn was_written(&self) -> bool {
        self.copied().is_some_and(|(copy, original)| copy != original)
    }

    /// Where a result that points into the copy would point in the original.
    pub fn in_original(&self, address: usize) -> Option<usize> {
        let (_, original) = self.copied()?;
        let offset = address.checked_sub(self.address).filter(|&offset| offset <= original.len())?;
        Some(original.as_ptr().expose_provenance() + offset)
    }
}
