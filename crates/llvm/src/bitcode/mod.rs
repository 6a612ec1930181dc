//! LLVM bitcode, of LLVM 14 to 22. This folder only decodes it, and spells it as LLVM IR; the meaning of everything is
//! the text reader's to give. [`Bitcode::read`] spells the top level, with empty bodies. `body/decoded.rs` then takes one
//! function at a time.
//!
//! | File | Job |
//! |---|---|
//! | `stream`, `container`, `codes` | Blocks and records; the outside of a file; the numbers of the format |
//! | `module`, `types`, `attributes`, `values`, `metadata` | The module's block, and its tables |
//! | `function`, `decoder`, `instructions` | A function's block, each of its records, and what those become |
//! | `spelling/` | Any of these as text |
//! | `debug/` | Debug information, which becomes MIR's nodes with no text in between |

mod attributes;
pub(crate) mod codes;
mod container;
mod debug;
mod decoder;
mod function;
mod instructions;
mod metadata;
mod module;
mod spelling;
mod stream;
mod types;
mod values;

pub use container::{is_bitcode, triple};
pub(crate) use function::{DebugRecord, Function, IS_METADATA, Scope, may_have_attachments};
pub(crate) use instructions::{Access, Call, CallKind, Instruction, Op};
pub(crate) use metadata::{Attachment, Item, reference};
pub(crate) use module::{Callee, Module, Use};
pub(crate) use spelling::{Numbers, Speller};
pub(crate) use stream::Span;
pub(crate) use types::{Shape, TypeId};
pub(crate) use values::{Form, ValueId};

use mirlin_mir::debug::Nodes;
use mirlin_mir::{Error, Result};
use std::sync::Arc;

/// A file, with all but its bodies decoded.
pub(crate) struct Bitcode<'a> {
    pub module: Module<'a>,
    pub numbers: Numbers,
    /// The spelling of every type, and then from `start` the top level.
    pub text: String,
    pub start: usize,
    /// Where each global's name is in the text.
    pub names: Vec<u32>,
    /// Where each definition of a function begins.
    pub headers: Vec<usize>,
    pub nodes: Option<Arc<Nodes>>,
}

impl<'a> Bitcode<'a> {
    pub fn read(file: &'a [u8]) -> Result<Bitcode<'a>> {
        spelling::top_level(Module::read(file)?)
    }
}

#[cold]
pub(crate) fn damaged(what: &str) -> Error {
    Error::unreadable(format!("the bitcode is damaged: {what}"))
}

#[cold]
fn unknown(what: &str, number: u64) -> Error {
    Error::unreadable(format!(
        "the bitcode has the unknown {what} {number}; it is damaged, or from a later LLVM"
    ))
}

#[cold]
pub(crate) fn too_large(limit: usize) -> Error {
    Error::limit(format!(
        "as text, the bitcode would be larger than the limit of {limit} bytes for a file of its size"
    ))
}
