//! Modules, and a way to compile them, in; code that this process can call out.
//!
//! | File | Job |
//! |---|---|
//! | `linker` | The loaded modules: their names, who uses them, and freeing |
//! | `unit` | A module that is compiled, or an object that is read, before any linker has seen it |
//! | `binder` | Binding the symbols of a unit, which changes nothing until all has gone well |
//! | `names` | Which of two definitions a name stands for |
//! | `refusals` | What is refused before compiling, and what must be compiled to find out |
//! | `rewrite` | What is changed in a module before it is compiled |
//! | `layout`, `load` | Where each part of an image goes, and its relocation |
//! | `pool`, `code_file` | The memory that small modules share |
//! | `memory` | Pages, and their protection |
//! | `stubs`, `arch/` | Stable addresses that jump elsewhere, and the code of each host for them |
//! | `lazy` | Compiling a function on its first call |
//! | `thread_local`, `descriptors` | Each thread's copy of thread-local data, and how an object's code finds it |
//! | `exits`, `thread_exit` | The handlers and destructors that a module registers |
//! | `unwind`, `gdb`, `perf` | Telling the unwinder, the debugger and the profiler of new code |
//! | `tables` | Looking up traps and stack maps |
//! | `process` | The symbols of this process, and calls of constructors, destructors and `main` |
//! | `host` | This process as the interpreter's world |

#![allow(unsafe_code)]

#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "arch/x86_64.rs")]
#[cfg_attr(all(target_os = "linux", target_arch = "aarch64"), path = "arch/aarch64.rs")]
mod arch;
mod binder;
mod code_file;
mod descriptors;
mod exits;
mod gdb;
mod host;
mod layout;
mod lazy;
mod linker;
mod load;
mod memory;
mod names;
mod perf;
mod pool;
mod process;
mod refusals;
mod rewrite;
mod stubs;
mod tables;
mod thread_exit;
mod thread_local;
mod unit;
mod unwind;

pub use host::ProcessHost;
pub use lazy::catch;
pub use linker::{Linker, ModuleId};
pub use process::Arguments;
pub use tables::{Section, Tables};
pub use unit::Unit;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held while its data is half changed, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
