//! What stands between C and a failure.

use crate::convert::IntoC;
use crate::handles::Handle;
use mirlin::{Error, Result};
use std::cell::Cell;

thread_local! {
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
    /// The function that is running, for the errors of its arguments.
    static CALLED: Cell<&'static str> = const { Cell::new("") };
}

/// Runs the body of the function `name`. An error or a panic is kept for the thread, and gives the value for failure.
pub fn guard<T: IntoC>(name: &'static str, work: impl FnOnce() -> Result<T>) -> T::C {
    CALLED.set(name);
    let (result, error) = match Error::contain(name, || work()?.into_c()) {
        Ok(result) => (result, None),
        Err(error) => (T::FAILURE, Some(error)),
    };
    // A thread that is ending has nowhere to keep it.
    _ = LAST_ERROR.try_with(|last| last.set(error));
    result
}

/// Says which argument of which function an error is about.
pub fn named<T>(name: &str, argument: Result<T>) -> Result<T> {
    argument.map_err(|error| Error::new(format!("{}: '{name}' {}", CALLED.get(), error.message())))
}

#[unsafe(no_mangle)]
extern "C" fn mirlin_take_error() -> *mut Handle<Error> {
    LAST_ERROR.try_with(Cell::take).ok().flatten().map_or(std::ptr::null_mut(), Handle::new)
}
