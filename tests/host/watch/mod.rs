//! What this process asks of the system for its pages, and what it has.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{is_writable, mappings};

use std::cell::{Cell, RefCell};

thread_local! {
    /// How often this thread has asked for each set of rights to pages.
    pub static REQUESTS: RefCell<[u32; 8]> = const { RefCell::new([0; 8]) };
    static DENIES_CODE: Cell<bool> = const { Cell::new(false) };
}

/// Starts to count this thread's requests.
pub fn start() {
    system::start();
    REQUESTS.take();
}

/// Makes this thread's next attempt to put code in memory fail.
pub extern "C" fn deny_code_once() {
    system::start();
    DENIES_CODE.set(true);
}

pub const WRITE: usize = 2;
pub const EXECUTE: usize = 4;
