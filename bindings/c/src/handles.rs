//! Ids, handles and enumerations.

use crate::convert::FromC;
use crate::errors::named;
use mirlin::{Error, Result};
use std::mem::MaybeUninit;

/// What a pointer in C leads to. It holds an error once a call that was to change it has failed.
pub struct Handle<T>(Result<T>);

pub fn null() -> Error {
    Error::new("is null")
}

impl<T> Handle<T> {
    pub fn new(value: T) -> *mut Handle<T> {
        Box::into_raw(Box::new(Handle(Ok(value))))
    }

    pub fn get(&self) -> Result<&T> {
        self.0.as_ref().map_err(Error::clone)
    }

    fn get_mut(&mut self) -> Result<&mut T> {
        self.0.as_mut().map_err(|error| error.clone())
    }

    /// # Safety
    /// As for every function here, `handle` is null or live. This one ends its life.
    pub unsafe fn take(handle: *mut Handle<T>) -> Result<Result<T>> {
        if handle.is_null() { Err(null()) } else { Ok(unsafe { Box::from_raw(handle) }.0) }
    }
}

pub unsafe fn reading<T, R>(handle: *const Handle<T>, work: impl FnOnce(&T) -> Result<R>) -> Result<R> {
    work(named("self", unsafe { handle.as_ref() }.ok_or_else(null))?.get()?)
}

unsafe fn exclusive<'a, T>(handle: *mut Handle<T>) -> Result<&'a mut Handle<T>> {
    named("self", unsafe { handle.as_mut() }.ok_or_else(null))
}

pub unsafe fn changing<T, R>(handle: *mut Handle<T>, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
    work(unsafe { exclusive(handle) }?.get_mut()?)
}

/// For a builder. What it was asked and did not do must not go missing from the function.
pub unsafe fn spoiling<T, R>(handle: *mut Handle<T>, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
    let handle = unsafe { exclusive(handle) }?;
    let value = handle.get_mut()?;
    Error::contain("the builder", || work(value)).inspect_err(|error| handle.0 = Err(error.clone()))
}

/// For a method that takes its receiver, and gives it back changed.
pub unsafe fn replacing<T, R: Into<T>>(
    handle: *mut Handle<T>,
    work: impl FnOnce(T) -> Result<R>,
) -> Result<()> {
    let handle = unsafe { exclusive(handle) }?;
    let old = std::mem::replace(&mut handle.0, Err(Error::new("an earlier call did not finish")));
    handle.0 = old.and_then(work).map(R::into);
    handle.get().map(drop)
}

pub unsafe fn with_id<T: FromC, R>(id: T::C, work: impl FnOnce(T) -> Result<R>) -> Result<R> {
    work(named("self", unsafe { T::from_c(id) })?)
}

/// A value that C copies. The tag says that the words are of one type, and are not the zeros of a failure.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Id<const WORDS: usize> {
    tag: u64,
    words: [MaybeUninit<u64>; WORDS],
}

impl<const WORDS: usize> Id<WORDS> {
    pub const ZEROS: Self = Id { tag: 0, words: [MaybeUninit::new(0); WORDS] };
    const MARK: u64 = u64::from_be_bytes(*b"mirlin\0\0");

    pub fn new<T: Copy>(class: u64, value: T) -> Self {
        const { assert!(size_of::<T>() <= 8 * WORDS, "give this class more words in the table of the bindings") };
        let mut id = Id { tag: Self::MARK | class, ..Self::ZEROS };
        // SAFETY: it fits.
        unsafe { id.words.as_mut_ptr().cast::<T>().write_unaligned(value) };
        id
    }

    /// # Safety
    /// `class` is that of `T`, and C has not changed the words.
    pub unsafe fn get<T: Copy>(self, class: u64) -> Option<T> {
        (self.tag == Self::MARK | class).then(|| unsafe { self.words.as_ptr().cast::<T>().read_unaligned() })
    }
}

macro_rules! id {
    ($name:ident, $c_name:literal, $words:literal, $class:literal) => {
        impl FromC for api::$name {
            type C = Id<{ $words - 1 }>;

            unsafe fn from_c(id: Self::C) -> mirlin::Result<Self> {
                unsafe { id.get($class) }.ok_or_else(|| mirlin::Error::new(concat!("is not a ", $c_name)))
            }
        }

        impl IntoC for api::$name {
            type C = Id<{ $words - 1 }>;
            const FAILURE: Self::C = Id::ZEROS;

            fn into_c(self) -> mirlin::Result<Self::C> {
                Ok(Id::new($class, self))
            }
        }
    };
}

macro_rules! handle {
    ($name:ident, $free:ident) => {
        impl FromC for &api::$name {
            type C = *const Handle<api::$name>;

            unsafe fn from_c(handle: Self::C) -> mirlin::Result<Self> {
                let spoiled = |error: mirlin::Error| mirlin::Error::new(format!("is spoiled: {error}"));
                unsafe { handle.as_ref() }.ok_or_else(null)?.get().map_err(spoiled)
            }
        }

        impl IntoC for api::$name {
            type C = *mut Handle<api::$name>;
            const FAILURE: Self::C = std::ptr::null_mut();

            fn into_c(self) -> mirlin::Result<Self::C> {
                Ok(Handle::new(self))
            }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $free(handle: *mut Handle<api::$name>) {
            // There is no result, so only a panic is left to stop.
            _ = mirlin::Error::contain(stringify!($free), || unsafe { Handle::take(handle) }.map(drop));
        }
    };
}

/// For a handle that Rust takes by value. C keeps its own.
macro_rules! cloned {
    ($name:ident) => {
        impl FromC for api::$name {
            type C = *const Handle<api::$name>;

            unsafe fn from_c(handle: Self::C) -> mirlin::Result<Self> {
                unsafe { <&Self>::from_c(handle) }.cloned()
            }
        }
    };
}

macro_rules! enumeration {
    ($name:ident, $c_name:literal, $($variant:ident)*) => {
        impl FromC for api::$name {
            type C = std::ffi::c_uint;

            unsafe fn from_c(number: Self::C) -> mirlin::Result<Self> {
                let variant = [$(Self::$variant),*].get(number as usize).copied();
                variant.ok_or_else(|| mirlin::Error::new(format!("is {number}, which is not a {}", $c_name)))
            }
        }

        impl IntoC for api::$name {
            type C = std::ffi::c_uint;
            const FAILURE: Self::C = 0;

            fn into_c(self) -> mirlin::Result<Self::C> {
                Ok(self as Self::C)
            }
        }
    };
}
