//! What a language's runtime looks up while its code runs.

use crate::{Result, Target, Trap};
use mirlin_jit::{Section, Tables};
use std::sync::Arc;

/// The traps and the stack maps of some code, by address.
///
/// [`Jit::tables`](crate::Jit::tables) gives those of the JIT. For a linked program, make empty tables and add its
/// sections. Clones share their entries, and any thread may use one. A lookup allocates nothing, and waits only for a
/// thread that is adding or removing code, so the handler of a fault in compiled code may make one.
#[derive(Clone, Default)]
pub struct CodeTables(pub(crate) Tables);

/// Where the live references are in a frame, while one of its calls runs.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct StackMap(Arc<[i32]>);

impl StackMap {
    /// The distance in bytes from the frame pointer to each slot.
    pub fn offsets(&self) -> &[i32] {
        &self.0
    }
}

fn section(target: Target, bytes: &[u8], address: u64) -> Section<'_> {
    Section { bytes, address, big_endian: target.0.isa.big_endian }
}

impl CodeTables {
    /// Adds the section `mirlin_traps` of a linked program, whose `bytes` lie at `address`.
    pub fn add_traps(&self, target: Target, bytes: &[u8], address: u64) -> Result<()> {
        self.0.add_traps(section(target, bytes, address))
    }

    /// Adds the section `mirlin_stack_maps` of a linked program, whose `bytes` lie at `address`.
    pub fn add_stack_maps(&self, target: Target, bytes: &[u8], address: u64) -> Result<()> {
        self.0.add_stack_maps(section(target, bytes, address))
    }

    /// What a fault of the instruction at `address` means, if the front end gave it a code.
    pub fn trap(&self, address: u64) -> Option<Trap> {
        self.0.trap(address)
    }

    /// The map of the call that returns to an address. Every call in a function that has stack maps has one.
    pub fn stack_map(&self, return_address: u64) -> Option<StackMap> {
        self.0.stack_map(return_address).map(StackMap)
    }

    /// Gives `visit` the address of each live reference in the callers of `frame`, from the innermost, until it comes
    /// to one that has no stack maps. What is written there is what the caller goes on with.
    ///
    /// # Safety
    /// `frame` must come from [`FunctionBuilder::frame_address`](crate::FunctionBuilder::frame_address), in a function
    /// that has stack maps and has not returned. No other thread may be running on that stack.
    #[allow(unsafe_code)]
    pub unsafe fn visit_roots(&self, frame: *const u8, visit: impl FnMut(*mut *mut u8)) {
        // SAFETY: the caller vouches for the frame.
        unsafe { self.0.visit_roots(frame, visit) }
    }
}
