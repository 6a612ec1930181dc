//! Arguments and results.

use crate::handles::null;
use mirlin::{Error, Result};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::time::Duration;

/// An argument. Its errors are the end of a sentence that begins with its name.
pub trait FromC: Sized {
    type C: Copy;

    /// # Safety
    /// `c` is what the header asks for, or null. A result that borrows is used only during the call.
    unsafe fn from_c(c: Self::C) -> Result<Self>;
}

/// A result.
pub trait IntoC {
    type C;
    const FAILURE: Self::C;

    fn into_c(self) -> Result<Self::C>;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Triple<A, B, C>(A, B, C);

pub struct Address(pub usize);
pub struct Bytes(pub Vec<u8>);
/// The length of a list.
pub struct Count(pub usize);

macro_rules! arguments {
    ($($rust:ty: |$c:ident: $c_type:ty| $value:expr;)*) => {$(
        impl FromC for $rust {
            type C = $c_type;

            unsafe fn from_c($c: Self::C) -> Result<Self> {
                Ok($value)
            }
        }
    )*};
}

arguments! {
    bool: |c: u8| c != 0;
    i128: |c: i64| c.into();
    *const u8: |c: *const u8| c;
    &[u8]: |c: Pair<*const u8, usize>| unsafe { slice(c.0, c.1) }?;
    Vec<u8>: |c: Pair<*const u8, usize>| unsafe { slice(c.0, c.1) }?.to_vec();
    &str: |c: *const c_char| unsafe { text(c) }?;
    String: |c: *const c_char| unsafe { text(c) }?.to_owned();
    crate::api::Context: |c: *mut libc::c_void| crate::api::Context(c);
    crate::api::Resolver: |c: Option<crate::api::Resolver>| c.ok_or_else(null)?;
    crate::api::LazyHandler: |c: Option<crate::api::LazyHandler>| c.ok_or_else(null)?;
}

macro_rules! results {
    ($($rust:ty => $c_type:ty, $failure:expr, |$this:pat_param| $value:expr;)*) => {$(
        impl IntoC for $rust {
            type C = $c_type;
            const FAILURE: Self::C = $failure;

            fn into_c(self) -> Result<Self::C> {
                let $this = self;
                Ok($value)
            }
        }
    )*};
}

results! {
    () => bool, false, |()| true;
    bool => bool, false, |this| this;
    Count => isize, -1, |this| this.0 as isize;
    Duration => f64, 0.0, |this| this.as_secs_f64();
    Address => *const u8, std::ptr::null(), |this| std::ptr::with_exposed_provenance(this.0);
    Bytes => *mut u8, std::ptr::null_mut(), |this| allocated(&this.0)?;
    String => *mut u8, std::ptr::null_mut(), |this| allocated(this.as_bytes())?;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        arguments!($number: |c: $number| c;);
        results!($number => $number, 0 as $number, |this| this;);
    )*};
}

numbers!(u8 u16 u32 u64 usize i32 i64 f32 f64);

/// Only for what C has a pointer to.
impl<T: IntoC> IntoC for Option<T> {
    type C = T::C;
    const FAILURE: T::C = T::FAILURE;

    fn into_c(self) -> Result<T::C> {
        self.map_or(Ok(T::FAILURE), T::into_c)
    }
}

impl<A: IntoC, B: IntoC> IntoC for (A, B) {
    type C = Pair<A::C, B::C>;
    const FAILURE: Self::C = Pair(A::FAILURE, B::FAILURE);

    fn into_c(self) -> Result<Self::C> {
        Ok(Pair(self.0.into_c()?, self.1.into_c()?))
    }
}

impl<A: FromC, B: FromC> FromC for (A, B) {
    type C = Pair<A::C, B::C>;

    unsafe fn from_c(c: Self::C) -> Result<Self> {
        unsafe { Ok((A::from_c(c.0)?, B::from_c(c.1)?)) }
    }
}

impl<A: FromC, B: FromC, C: FromC> FromC for (A, B, C) {
    type C = Triple<A::C, B::C, C::C>;

    unsafe fn from_c(c: Self::C) -> Result<Self> {
        unsafe { Ok((A::from_c(c.0)?, B::from_c(c.1)?, C::from_c(c.2)?)) }
    }
}

fn check_list<T>(start: *const T, count: usize) -> Result<()> {
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Error::new(format!("cannot have {count} entries")));
    }
    if start.is_null() { Err(null()) } else { Ok(()) }
}

unsafe fn slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_list(start, count).map(|()| unsafe { std::slice::from_raw_parts(start, count) })
}

unsafe fn text<'a>(start: *const c_char) -> Result<&'a str> {
    if start.is_null() {
        return Err(null());
    }
    unsafe { CStr::from_ptr(start) }.to_str().map_err(|_| Error::new("is not UTF-8"))
}

pub unsafe fn list<T: FromC>(start: *const T::C, count: usize) -> Result<Vec<T>> {
    let entry = |(index, &c): (usize, &T::C)| {
        unsafe { T::from_c(c) }
            .map_err(|error| Error::new(format!("has an entry {index} that {}", error.message())))
    };
    unsafe { slice(start, count) }?.iter().enumerate().map(entry).collect()
}

pub unsafe fn nullable<T: FromC>(is_null: bool, c: T::C) -> Result<Option<T>> {
    if is_null { Ok(None) } else { unsafe { T::from_c(c) }.map(Some) }
}

pub unsafe fn optional<T: FromC>(c: *const T::C) -> Result<Option<T>> {
    unsafe { c.as_ref().map(|&c| T::from_c(c)).transpose() }
}

/// The room that C gives for results.
pub unsafe fn places<'a, T>(start: *mut T, capacity: usize) -> Result<&'a mut [MaybeUninit<T>]> {
    if capacity == 0 {
        return Ok(&mut []);
    }
    check_list(start, capacity).map(|()| unsafe { std::slice::from_raw_parts_mut(start.cast(), capacity) })
}

pub unsafe fn place<'a, T>(start: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    unsafe { places(start, 1) }.map(|places| &mut places[0])
}

pub fn fill<T: IntoC>(
    results: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    places: &mut [MaybeUninit<T::C>],
) -> Result<Count> {
    let results = results.into_iter();
    let count = Count(results.len());
    for (place, result) in places.iter_mut().zip(results) {
        place.write(result.into_c()?);
    }
    Ok(count)
}

pub fn sized(bytes: Bytes, size: &mut MaybeUninit<usize>) -> Bytes {
    size.write(bytes.0.len());
    bytes
}

/// A copy for `mirlin_free`, with a NUL after it.
fn allocated(bytes: &[u8]) -> Result<*mut u8> {
    // SAFETY: the copy is made only if there is the memory.
    unsafe {
        let copy = libc::calloc(bytes.len() + 1, 1).cast::<u8>();
        if copy.is_null() {
            return Err(Error::system("there is no memory for the result"));
        }
        copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok(copy)
    }
}
