//! The heap of a process that lives for milliseconds, and would spend a sixth of them on page faults.

/// Asks glibc to keep what is freed, and the kernel for huge pages. Only those that are touched cost memory.
#[allow(unsafe_code)]
pub fn prepare() {
    const HUGE_PAGE: usize = 2 << 20;
    const ADVISED: usize = 64 << 20;
    /// The most that glibc allows. A larger block gets a mapping of its own, and so can grow without a copy.
    const LARGEST_BLOCK: i32 = 32 << 20;
    // SAFETY: no other thread runs, the block is never used, and advice does not change what memory holds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        // This block is more than the heap has left, so that grows by the padding.
        libc::mallopt(libc::M_TOP_PAD, ADVISED as i32);
        let block = libc::malloc(HUGE_PAGE / 8);
        libc::mallopt(libc::M_TOP_PAD, HUGE_PAGE as i32);
        // It is then stretched up to the first huge page that has not been touched.
        let gap = (block.addr() + HUGE_PAGE / 4).next_multiple_of(HUGE_PAGE) - block.addr();
        libc::madvise(block.wrapping_byte_add(gap), ADVISED, libc::MADV_HUGEPAGE);
        std::hint::black_box(libc::realloc(block, gap));
    }
}
