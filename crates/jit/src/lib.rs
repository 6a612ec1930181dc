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
//! | `memory` | Pages, and their protection |
//! | `stubs`, `arch/` | Stable addresses that jump elsewhere, and the code of each host for them |
//! | `lazy` | Compiling a function on its first call |
//! | `thread_local`, `descriptors` | Each thread's copy of thread-local data, and how an object's code finds it |
//! | `exits`, `thread_exit` | The handlers and destructors that a module registers |
//! | `tables` | Looking up traps and stack maps |
//! | `arguments` | What constructors and `main` are given |
//! | `os/` | All that is particular to a system: memory, symbols, exit handlers, the unwinder and tools |
//! | `host` | This process as the interpreter's world |

#![allow(unsafe_code)]

#[cfg_attr(target_arch = "x86_64", path = "arch/x86_64.rs")]
#[cfg_attr(all(target_arch = "aarch64", unix), path = "arch/aarch64.rs")]
mod arch;
mod arguments;
mod binder;
mod descriptors;
mod exits;
mod host;
mod layout;
mod lazy;
mod linker;
mod load;
mod memory;
mod names;
mod os;
mod refusals;
mod rewrite;
mod stubs;
mod tables;
mod thread_exit;
mod thread_local;
mod unit;

pub use arguments::Arguments;
pub use host::ProcessHost;
pub use lazy::catch;
pub use linker::{Linker, ModuleId};
pub use tables::{Section, Tables};
pub use unit::Unit;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here is held while its data is half changed, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
