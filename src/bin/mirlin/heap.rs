//! Huge pages for the heap. With small ones, up to a seventh of a compilation goes in faults.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use glibc::prepare;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare(_input_size: u64, _threads: usize) {}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
mod glibc {
    const HUGE_PAGE: usize = 2 << 20;
    const CACHE_LINE: usize = 64;
    /// The least input that pays for clearing a huge page, and the least that pays for a second.
    const LEAST_INPUT: u64 = 16 << 10;
    const LEAST_SHARED_INPUT: u64 = 1 << 20;
    /// The most that glibc can be told to take from its heap, rather than map apart.
    const THRESHOLD: i32 = 32 << 20;
    const SIZE: usize = THRESHOLD as usize - HUGE_PAGE;

    /// Has the allocator take its next 30 MiB from huge pages, if the system gives them. This is only advice, so
    /// failures do not matter.
    pub fn prepare(input_size: u64, threads: usize) {
        if input_size < LEAST_INPUT {
            return;
        }
        // SAFETY: these only tune the allocator, and no other thread runs.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, THRESHOLD);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * THRESHOLD);
        }
        // A second thread has a heap of its own, which goes to the next that starts once it has ended.
        if threads > 1 && input_size >= LEAST_SHARED_INPUT {
            _ = std::thread::Builder::new().spawn(advise);
        }
        advise();
    }

    fn advise() {
        // SAFETY: the range is ours, and this advice does not change what it holds. What is left of it is never used.
        unsafe {
            let room = libc::malloc(SIZE);
            if room.is_null() {
                return;
            }
            let padding = room.addr().wrapping_neg() % HUGE_PAGE;
            libc::madvise(room.byte_add(padding), SIZE - HUGE_PAGE, libc::MADV_HUGEPAGE);
            // The rest goes back, to be handed out next. Without the last term, the input would begin 16 bytes into a page, and
            // some of AMD's processors copy from the start of a page to such a place at a quarter of their speed.
            std::hint::black_box(libc::realloc(room, padding + CACHE_LINE));
        }
    }
}
