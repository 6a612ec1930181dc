//! The shape of a generated class, and how a method reaches the Rust value in any class.

use crate::convert::Context;
use crate::errors::detached;
use crate::glue::{Data, Linker};
use mirlin::{Error, Result};
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

pub trait Receiver: Sized {
    type Inner;

    fn context<'py>(slf: &Bound<'py, Self>) -> PyResult<Context<'py>> {
        Ok(Context::new(slf.py()))
    }

    fn reading<R: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&Self::Inner) -> Result<R> + Send,
    ) -> PyResult<R>;
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that threads take turns at, without the GIL.
pub struct Shared<T> {
    value: Mutex<T>,
    holder: Mutex<Option<ThreadId>>,
}

impl<T: Send> Shared<T> {
    pub fn new(value: T) -> Shared<T> {
        Shared { value: Mutex::new(value), holder: Mutex::new(None) }
    }

    pub fn with<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> Result<R> + Send,
    ) -> PyResult<R> {
        let thread = Some(std::thread::current().id());
        detached(py, || {
            if *lock(&self.holder) == thread {
                return Err(Error::new("this cannot be used by a callback that it is waiting for"));
            }
            let mut value = lock(&self.value);
            *lock(&self.holder) = thread;
            let result = Error::contain("a call from Python", || work(&mut value));
            *lock(&self.holder) = None;
            result
        })
    }
}

impl Data {
    pub fn extended<'py>(
        slf: &Bound<'py, Data>,
        append: impl FnOnce(mirlin::Data) -> mirlin::Data,
    ) -> PyResult<Bound<'py, Data>> {
        let data = &mut slf.try_borrow_mut()?.0;
        *data = append(std::mem::replace(data, mirlin::Data::constant(1)));
        Ok(slf.clone())
    }
}

impl Receiver for Linker {
    type Inner = mirlin::Linker;

    fn reading<R: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&Self::Inner) -> Result<R> + Send,
    ) -> PyResult<R> {
        let linker = &slf.try_borrow()?.0;
        detached(slf.py(), || work(linker))
    }
}

/// For a class whose field 0 is the Rust value.
macro_rules! receiver {
    // These have their own.
    (Linker, $inner:ident) => {};
    (Module, $inner:ident) => {};
    ($name:ident, $inner:ident) => {
        impl Receiver for $name {
            type Inner = api::$inner;

            fn reading<R: Send>(
                slf: &Bound<'_, Self>,
                work: impl FnOnce(&Self::Inner) -> api::Result<R> + Send,
            ) -> PyResult<R> {
                let this = slf.try_borrow()?;
                contained(slf.py(), || work(&this.0))
            }
        }
    };
}

macro_rules! class {
    ($(#[$doc:meta])* $name:ident($inner:ident): $($quality:ident)*) => {
        $(#[$doc])*
        #[pyclass(module = "mirlin")]
        pub struct $name(pub api::$inner);

        receiver!($name, $inner);

        impl<'a> Argument<'a, &'a api::$inner> for PyRef<'_, $name> {
            fn convert(&'a self, _: &mut Context<'_>) -> PyResult<&'a api::$inner> {
                Ok(&self.0)
            }
        }

        impl IntoPython for api::$inner {
            type Python = $name;

            fn into_python(self, _: &mut Context<'_>) -> PyResult<$name> {
                Ok($name(self))
            }
        }

        $(class!(@$quality $name $inner);)*
    };
    (@clone $name:ident $inner:ident) => {
        impl Argument<'_, api::$inner> for PyRef<'_, $name> {
            fn convert(&self, _: &mut Context<'_>) -> PyResult<api::$inner> {
                Ok(self.0.clone())
            }
        }
    };
    (@eq $name:ident $inner:ident) => {
        #[pymethods]
        impl $name {
            fn __eq__(&self, other: PyRef<'_, Self>) -> bool {
                self.0 == other.0
            }
        }
    };
    (@hash $name:ident $inner:ident) => {
        #[pymethods]
        impl $name {
            fn __hash__(&self) -> u64 {
                crate::classes::hash(&self.0)
            }
        }
    };
    (@display $name:ident $inner:ident) => {
        #[pymethods]
        impl $name {
            fn __str__(&self, py: Python<'_>) -> PyResult<String> {
                contained(py, || Ok(self.0.to_string()))
            }
        }
    };
}

pub fn hash(value: &impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        value,
    )
}

macro_rules! enumeration {
    ($(#[$doc:meta])* $name:ident: $($variant:ident),*) => {
        $(#[$doc])*
        #[pyclass(module = "mirlin", frozen, eq, hash, from_py_object, rename_all = "SCREAMING_SNAKE_CASE")]
        #[derive(Clone, Copy, PartialEq, Hash)]
        pub enum $name { $($variant),* }

        impl Argument<'_, api::$name> for $name {
            fn convert(&self, _: &mut Context<'_>) -> PyResult<api::$name> {
                Ok(match self { $($name::$variant => api::$name::$variant),* })
            }
        }

        impl IntoPython for api::$name {
            type Python = $name;

            fn into_python(self, _: &mut Context<'_>) -> PyResult<$name> {
                Ok([$($name::$variant),*][self as usize])
            }
        }
    };
}
