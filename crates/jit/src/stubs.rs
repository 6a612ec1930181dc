//! Stubs: addresses that stay the same while the code behind them changes. A page of stubs is written once. Each
//! jumps through its slot in the next page, so to redirect one is a single store to data.

use crate::memory::{Pages, page_size};
use crate::{arch, lock};
use mirlin_mir::Result;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) const STUB_SIZE: usize = size_of::<Slot>();

#[repr(C, align(16))]
pub(crate) struct Slot {
    target: AtomicU64,
    /// For the trampoline, while that is the target.
    pub context: AtomicPtr<()>,
}

#[derive(Default)]
struct Pool {
    pages: Vec<Pages>,
    unused: Vec<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Stubs(Arc<Mutex<Pool>>);

/// Goes back to its pool when it is dropped.
pub(crate) struct Stub {
    pub address: u64,
    pool: Stubs,
}

impl Stubs {
    pub fn take(&self) -> Result<Stub> {
        let mut pool = lock(&self.0);
        let size = page_size();
        loop {
            if let Some(address) = pool.unused.pop() {
                return Ok(Stub { address, pool: self.clone() });
            }
            let mut pages = Pages::for_code(2 * size)?;
            pages.open_code(0..size)?;
            pages.write(|bytes| bytes[..size as usize].as_chunks_mut().0.fill(arch::stub(size as u32)));
            pages.protect(0..size, true)?;
            pool.unused.extend((pages.address()..pages.address() + size).step_by(STUB_SIZE));
            pool.pages.push(pages);
        }
    }
}

impl Stub {
    pub fn slot(&self) -> &Slot {
        // SAFETY: the slot lies a page after the stub, and the pool keeps both mapped.
        unsafe { &*std::ptr::with_exposed_provenance((self.address + page_size()) as usize) }
    }

    /// Returns the target that it had.
    pub fn redirect(&self, target: u64) -> u64 {
        self.slot().target.swap(target, Ordering::AcqRel)
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.redirect(0);
        lock(&self.pool.0).unused.push(self.address);
    }
}
