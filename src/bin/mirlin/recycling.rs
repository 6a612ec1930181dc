//! Keeping freed blocks for the next function, whose passes ask for much the same sizes. The system's allocator takes a
//! tenth of the time at `-O3` to split and merge them.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const MAX_SIZE: usize = 4 << 10;
const ALIGN: usize = 16;
/// The most bytes that a thread keeps of one size. They are lost when it ends.
const MAX_KEPT: usize = 64 << 10;

/// Freed blocks of one size. Each begins with the address of the next.
#[derive(Clone, Copy)]
struct Shelf {
    first: *mut u8,
    bytes: usize,
}

const SHELF_COUNT: usize = round(MAX_SIZE).0 + 1;

thread_local! {
    static SHELVES: [Cell<Shelf>; SHELF_COUNT] =
        const { [const { Cell::new(Shelf { first: std::ptr::null_mut(), bytes: 0 }) }; SHELF_COUNT] };
}

/// The number and size of the shelf for `size` bytes. From 64 on, there are four to each power of two.
#[inline]
const fn round(size: usize) -> (usize, usize) {
    let shift = ((size - 1) | 64).ilog2() as usize - 2;
    let steps = (size - 1) >> shift;
    (4 * (shift - 4) + steps, (steps + 1) << shift)
}

#[inline]
fn is_small(layout: Layout) -> bool {
    layout.size() <= MAX_SIZE && layout.align() <= ALIGN
}

/// How a block of a shelf's size is had from the system.
#[inline]
fn whole(size: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(size, ALIGN) }
}

pub struct Recycling;

// SAFETY: a small block comes from the system with its shelf's size, and is on a shelf only while nobody else has it.
unsafe impl GlobalAlloc for Recycling {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !is_small(layout) {
            return unsafe { System.alloc(layout) };
        }
        let (number, size) = round(layout.size());
        SHELVES.with(|shelves| {
            let Shelf { first, bytes } = shelves[number].get();
            if first.is_null() {
                return unsafe { System.alloc(whole(size)) };
            }
            shelves[number]
                .set(Shelf { first: unsafe { first.cast::<*mut u8>().read() }, bytes: bytes - size });
            first
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_small(layout) {
            return unsafe { System.dealloc(block, layout) };
        }
        let (number, size) = round(layout.size());
        SHELVES.with(|shelves| {
            let Shelf { first, bytes } = shelves[number].get();
            if bytes >= MAX_KEPT {
                return unsafe { System.dealloc(block, whole(size)) };
            }
            unsafe { block.cast::<*mut u8>().write(first) };
            shelves[number].set(Shelf { first: block, bytes: bytes + size });
        })
    }

    /// The system has no need to clear fresh pages.
    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if !is_small(layout) {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        match (is_small(old), is_small(new)) {
            (false, false) => return unsafe { System.realloc(block, old, size) },
            (true, true) if round(old.size()) == round(size) => return block,
            _ => {}
        }
        let moved = unsafe { self.alloc(new) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, size.min(old.size()));
                self.dealloc(block, old);
            }
        }
        moved
    }
}
