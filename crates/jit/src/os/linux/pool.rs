//! The memory that small modules share, so that neither mappings nor unwind registrations grow with their number.
//!
//! An *arena* is a stretch of addresses within which any reference reaches. It is cut into *segments*, and a segment
//! into *cells* of one size. Code and constants lie in a [`CodeFile`]. A fork leaves that file to both processes as it
//! is: each moves a segment to a file of its own before it next writes there.

use super::code_file::{self, CodeFile};
use super::memory;
use super::slots::Slots;
use crate::layout::Kind;
use crate::lock;
use crate::memory::page_size;
use crate::os::unix::frames::Description;
use mirlin_mir::Result;
use mirlin_target::Target;
use smallvec::SmallVec;
use std::cell::Cell as Local;
use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, MutexGuard};

/// Half of what a call on AArch64 reaches.
const ARENA_SIZE: u64 = 64 << 20;
/// A class's segments grow from the first size to the second.
const SEGMENT_SIZES: [u64; 2] = [16 << 10, 4 << 20];
/// A module that is larger gets pages of its own.
const MAX_MODULE: u64 = 256 << 10;

/// A module's need of one cell.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub kind: Kind,
    /// It is for one function that has landing pads.
    pub is_handled: bool,
    pub size: u64,
    pub align: u64,
    /// The bytes that describe its frames.
    pub program: usize,
}

/// What goes in a cell.
pub(crate) struct Contents<'a> {
    pub bytes: &'a [u8],
    pub frames: Description<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    kind: Kind,
    is_handled: bool,
    size: u64,
}

#[derive(Clone, Copy)]
struct Cell {
    segment: u32,
    index: u32,
}

/// The cells of one module. They go back to the pool when this is dropped.
#[derive(Default)]
pub(crate) struct Cells(SmallVec<[Cell; 2]>);

pub(crate) type Addresses = SmallVec<[u64; 4]>;

struct Segment {
    class: Class,
    arena: usize,
    address: u64,
    size: u64,
    /// Its place in the file, and which of the files it is mapped from.
    offset: u64,
    generation: u64,
    /// The cells from this one on have not been used.
    fresh: u32,
    live: u32,
    free: Vec<u32>,
    /// Freed code that an emulator may still have translated. Only a new mapping makes it forget.
    stale: Vec<u32>,
    frames: Option<Slots>,
}

struct Arena {
    unused: std::ops::Range<u64>,
    segments: BTreeMap<Class, Vec<u32>>,
}

#[derive(Default)]
struct Pool {
    arenas: Vec<Arena>,
    segments: Vec<Segment>,
    /// The size of each class's latest segment.
    growth: BTreeMap<Class, u64>,
    file: Option<CodeFile>,
    file_size: u64,
    /// How many files there have been.
    generation: u64,
}

static POOL: LazyLock<Mutex<Pool>> = LazyLock::new(|| {
    thread_local!(static HELD: Local<Option<MutexGuard<'static, Pool>>> = const { Local::new(None) });
    extern "C" fn before_fork() {
        let mut pool = lock(&POOL);
        pool.file = None;
        _ = HELD.try_with(|held| held.set(Some(pool)));
    }
    extern "C" fn after_fork() {
        _ = HELD.try_with(Local::take);
    }
    // SAFETY: the handlers only take and release the lock, and close a file.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    Mutex::default()
});

impl Class {
    /// There are four sizes to each doubling.
    fn of(request: &Request) -> Class {
        let size = request.size.max(Slots::cell_size_for(request.program)).next_multiple_of(request.align);
        let size = size.next_multiple_of((size.next_power_of_two() / 8).max(16));
        Class { kind: request.kind, is_handled: request.is_handled, size }
    }

    fn is_code(self) -> bool {
        self.kind == Kind::Code
    }
}

impl Segment {
    fn count(&self) -> u32 {
        (self.size / self.class.size) as u32
    }

    fn start(&self, index: u32) -> u64 {
        u64::from(index) * self.class.size
    }

    /// Stale cells wait until there are enough of them to pay for mapping the segment again.
    fn has_room(&self) -> bool {
        !self.free.is_empty() || self.fresh < self.count() || self.has_many_stale()
    }

    fn has_many_stale(&self) -> bool {
        8 * self.stale.len() >= self.count() as usize
    }
}

impl Pool {
    fn check_file(&mut self) {
        self.file.take_if(|file| !file.is_own());
    }

    /// Maps a segment from the file that can be written, with what it holds.
    fn map(&mut self, segment: usize) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let file = CodeFile::new()?;
                file.set_size(self.file_size)?;
                self.generation += 1;
                none.insert(file)
            }
        };
        let segment = &mut self.segments[segment];
        if segment.generation != self.generation && segment.fresh > 0 {
            // SAFETY: the segment is mapped, and nothing writes to the file that it is mapped from.
            file.write(segment.offset, unsafe {
                memory::view(segment.address, segment.start(segment.fresh))
            })?;
        }
        // SAFETY: the pages are the segment's, and the file has their bytes.
        unsafe { file.map(segment.address, segment.size, segment.offset, segment.class.is_code()) }?;
        segment.generation = self.generation;
        segment.free.append(&mut segment.stale);
        Ok(())
    }

    /// `None` if the arena has no room for it.
    fn add_segment(&mut self, arena: usize, class: Class) -> Result<Option<u32>> {
        let [least, most] = SEGMENT_SIZES;
        let wanted = self.growth.get(&class).map_or(least.max(2 * class.size), |last| most.min(4 * last));
        let unused = &self.arenas[arena].unused;
        let address = unused.start;
        let size = wanted.next_multiple_of(page_size()).min(unused.end - address);
        let is_in_file = class.kind != Kind::Variables;
        if size < class.size || is_in_file && self.file_size + size > code_file::size_limit() {
            return Ok(None);
        }
        let offset = self.file_size;
        if is_in_file {
            self.check_file();
            self.file.as_ref().map(|file| file.set_size(offset + size)).transpose()?;
            self.file_size += size;
        } else {
            // SAFETY: no segment has these pages of the arena.
            unsafe { memory::make_writable(address, size) }?;
        }
        let number = self.segments.len() as u32;
        self.segments.push(Segment {
            class,
            arena,
            address,
            size,
            offset,
            generation: 0,
            fresh: 0,
            live: 0,
            free: Vec::new(),
            stale: Vec::new(),
            frames: None,
        });
        self.growth.insert(class, wanted);
        self.arenas[arena].unused.start += size;
        self.arenas[arena].segments.entry(class).or_default().push(number);
        Ok(Some(number))
    }

    fn take(&mut self, arena: usize, class: Class, target: &Target) -> Result<Option<Cell>> {
        let mut known = self.arenas[arena].segments.get(&class).into_iter().flatten().copied();
        let found = known.find(|&number| self.segments[number as usize].has_room());
        let Some(number) = found.map_or_else(|| self.add_segment(arena, class), |found| Ok(Some(found)))?
        else {
            return Ok(None);
        };
        let segment = &self.segments[number as usize];
        let is_unmapped = segment.generation == 0 && class.kind != Kind::Variables;
        if is_unmapped || segment.free.is_empty() && segment.has_many_stale() {
            self.check_file();
            self.map(number as usize)?;
        }
        let segment = &mut self.segments[number as usize];
        if class.is_code() && segment.frames.is_none() {
            let cells = (0..segment.count()).map(|index| segment.address + segment.start(index));
            segment.frames = Some(Slots::new(target, cells, class.size, class.is_handled));
        }
        let index = segment.free.pop().unwrap_or(segment.fresh);
        segment.fresh = segment.fresh.max(index + 1);
        segment.live += 1;
        Ok(Some(Cell { segment: number, index }))
    }

    /// A cell for each request or for none.
    fn take_all(&mut self, arena: usize, requests: &[Request], target: &Target) -> Result<Option<Cells>> {
        let mut cells = SmallVec::new();
        for request in requests {
            match self.take(arena, Class::of(request), target) {
                Ok(Some(cell)) => cells.push(cell),
                failure => {
                    for Cell { segment, index } in cells {
                        self.segments[segment as usize].live -= 1;
                        self.segments[segment as usize].free.push(index);
                    }
                    return failure.map(|_| None);
                }
            }
        }
        Ok(Some(Cells(cells)))
    }

    fn give_back(&mut self, cell: Cell) {
        let number = cell.segment as usize;
        let segment = &mut self.segments[number];
        let list = if segment.class.is_code() { &mut segment.stale } else { &mut segment.free };
        list.push(cell.index);
        segment.live -= 1;
        if segment.live > 0 {
            return;
        }
        // One empty segment of a class is kept, so that loading and freeing in turn costs nothing.
        let Segment { arena, class, .. } = *segment;
        let is_idle = |other: &usize| self.segments[*other].live == 0 && self.segments[*other].fresh > 0;
        let mut idle =
            self.arenas[arena].segments[&class].iter().map(|&other| other as usize).filter(is_idle);
        if let Some(later) = idle.nth(1) {
            self.release(later);
        }
    }

    /// Gives the memory of an empty segment to the system. It keeps its addresses.
    fn release(&mut self, segment: usize) {
        self.check_file();
        let segment = &mut self.segments[segment];
        if let Some(file) = self.file.as_ref().filter(|_| segment.generation == self.generation) {
            file.discard(segment.offset, segment.size);
        }
        // SAFETY: no cell is in use.
        unsafe { memory::discard(segment.address, segment.size) };
        segment.generation = 0;
        segment.fresh = 0;
        segment.free = Vec::new();
        segment.stale = Vec::new();
        segment.frames = None;
    }
}

impl Cells {
    /// Cells within reach of each other, and their addresses. `None` if the module is too large, or the system
    /// does not let this process have the pool.
    pub fn new(requests: &[Request], target: &Target) -> Option<(Cells, Addresses)> {
        let is_ordinary = |request: &Request| request.size <= MAX_MODULE && request.align <= page_size();
        if !requests.iter().all(is_ordinary)
            || requests.iter().map(|request| Class::of(request).size).sum::<u64>() > MAX_MODULE
        {
            return None;
        }
        let limit = code_file::size_limit();
        let mut pool = lock(&POOL);
        for arena in 0..=pool.arenas.len() {
            if pool.file_size > limit {
                break;
            }
            if arena == pool.arenas.len() {
                if pool.arenas.last().is_some_and(|last| last.segments.is_empty())
                    || pool.file_size + SEGMENT_SIZES[1] > limit
                {
                    break;
                }
                let start = memory::reserve(ARENA_SIZE).ok()?;
                pool.arenas.push(Arena { unused: start..start + ARENA_SIZE, segments: BTreeMap::default() });
            }
            if let Some(cells) = pool.take_all(arena, requests, target).ok()? {
                let address = |cell: &Cell| {
                    let segment = &pool.segments[cell.segment as usize];
                    segment.address + segment.start(cell.index)
                };
                let addresses = cells.0.iter().map(address).collect();
                return Some((cells, addresses));
            }
        }
        None
    }

    /// Fills the cells, in the order of their requests.
    pub fn fill<'a>(&self, contents: impl Iterator<Item = Contents<'a>>) -> Result<()> {
        let pool = &mut *lock(&POOL);
        pool.check_file();
        for (cell, Contents { bytes, frames }) in self.0.iter().zip(contents) {
            let number = cell.segment as usize;
            let Segment { class, address, offset, generation, .. } = pool.segments[number];
            let start = pool.segments[number].start(cell.index);
            assert!(bytes.len() as u64 <= class.size, "the contents are as large as the request");
            if class.kind == Kind::Variables {
                let cell = std::ptr::with_exposed_provenance_mut::<u8>((address + start) as usize);
                // SAFETY: the cell is writable, large enough, and this module's.
                unsafe { cell.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
                continue;
            }
            if pool.file.is_none() || generation != pool.generation {
                pool.map(number)?;
            }
            pool.file.as_ref().expect("the segment is mapped from it").write(offset + start, bytes)?;
            if let Some(slots) = &mut pool.segments[number].frames {
                slots.set(cell.index as usize, frames);
                // SAFETY: the cell is mapped, and this module's.
                memory::publish(unsafe { memory::view(address + start, bytes.len() as u64) });
            }
        }
        memory::synchronize();
        Ok(())
    }
}

impl Drop for Cells {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            let mut pool = lock(&POOL);
            for &cell in &self.0 {
                pool.give_back(cell);
            }
        }
    }
}
