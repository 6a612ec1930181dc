//! What a system provides. Each has a folder that gives these items.
//!
//! | Items | Job |
//! |---|---|
//! | `SYSTEM`, `NAME`, `LISTS` | Which it is, and what the names of its loader's lists of functions have in them |
//! | `page_size`, `map`, `unmap`, `make_read_only` | Pages, which start out as writable zeros |
//! | `open_code`, `writing_code`, `close_code` | Code is opened, written and closed. No thread can ever both write and run it |
//! | `Pooled`, `Cells` | Memory that small modules share |
//! | `register_frames` | Telling the unwinder of code that has pages of its own |
//! | `tell_tools` | Telling gdb and perf |
//! | `find_in_process`, `REFUSED` | The symbols of this process, and those that compiled code may not have |
//! | `call`, `personality` | Calling a constructor, a destructor or `main` as the C library would |
//! | `environment`, `narrow`, `prepare_for_main` | What `main` expects |
//! | `at_exit`, `finalize`, `at_thread_exit`, `SUBSTITUTES` | Handlers, each filed under its module |
//! | `thread_slot` | A pointer for each thread, which `thread_local::end_thread` gets in each of `ROUNDS` rounds |
//! | `LastError` | What compiled code may be about to read of its last call's failure |
//!
//! `unix` has what Linux and macOS share. `handlers` and `lacking` have what macOS and Windows do.

// rustfmt would not find a module that `cfg_select!` declares.
#[cfg(any(windows, target_os = "macos"))]
mod handlers;
#[cfg(any(windows, target_os = "macos"))]
mod lacking;
#[cfg(not(any(windows, target_os = "macos")))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

cfg_select! {
    windows => { pub(crate) use {handlers::*, lacking::*, windows::*}; }
    target_os = "macos" => { pub(crate) use {handlers::*, lacking::*, macos::*, unix::*}; }
    _ => { pub(crate) use {linux::*, unix::*}; }
}

/// Where code is written like any data, and then protected.
#[cfg(not(target_os = "macos"))]
mod plain_code {
    pub(crate) fn open_code(_pages: &mut [u8]) -> mirlin_mir::Result<()> {
        Ok(())
    }

    pub(crate) fn writing_code<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
#[cfg(not(target_os = "macos"))]
pub(crate) use plain_code::*;

/// The class of an exception is four bytes for the vendor, and four for the language.
fn is_of_cpp(class: u64) -> bool {
    class.to_be_bytes()[4..].starts_with(b"C++")
}
