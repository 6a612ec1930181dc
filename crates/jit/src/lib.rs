//! A compiled image in; code that this process can call out.
//!
//! | File | Job |
//! |---|---|
//! | `memory` | Pages, and their protection |
//! | `load` | Layout and relocation of an image |
//! | `process` | The symbols of this process, and starting a C program in it |
//! | `host` | This process as the interpreter's world |

#![allow(unsafe_code)]

mod host;
mod load;
mod memory;
mod process;

pub use host::ProcessHost;
pub use load::Loaded;
pub use process::{Arguments, find_in_process};
