//! Registration with libgcc's unwinder, which serves panics, exceptions and backtraces.

unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

/// The unwinder reads a table until it finds a length of zero, which has this many bytes.
pub(crate) const TERMINATOR_SIZE: u64 = 4;

/// An `.eh_frame` section that the unwinder knows until this is dropped.
pub(crate) struct Registration(usize);

impl Registration {
    /// # Safety
    /// A relocated table and its terminator lie at `address`, for as long as the result lives.
    pub unsafe fn new(address: u64) -> Registration {
        // SAFETY: as above.
        unsafe { __register_frame(std::ptr::with_exposed_provenance(address as usize)) };
        Registration(address as usize)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `new` registered this table.
        unsafe { __deregister_frame(std::ptr::with_exposed_provenance(self.0)) };
    }
}
