//! What only Linux has. Elsewhere each module gets pages of its own, and the tools are refused.

use super::NAME;
use crate::layout::Layout;
use crate::load::{Plan, Tools};
use mirlin_emit::Image;
use mirlin_mir::{Error, Result, SymbolTable};

pub(crate) const HAS_WIDE_FLOATS: bool = false;

pub(crate) enum Pooled {}

#[derive(Default)]
pub(crate) struct Cells(());

pub(crate) enum DebuggerRegistration {}

impl Pooled {
    pub fn new(_image: &Image, _indirect: u64) -> Option<(Layout, Pooled)> {
        None
    }

    pub fn fill(self, _plan: &Plan<'_>, _staged: &[u8]) -> Result<Cells> {
        match self {}
    }
}

pub(crate) fn tell_tools(
    tools: &Tools,
    _: &Plan<'_>,
    _: &SymbolTable,
) -> Result<Option<DebuggerRegistration>> {
    let refusal = |action| Err(Error::unsupported(format!("on {NAME} the JIT cannot {action}")));
    match tools {
        Tools { gdb: true, .. } => refusal("register code with gdb"),
        Tools { perf: true, .. } => refusal("write a map for perf"),
        _ => Ok(None),
    }
}
