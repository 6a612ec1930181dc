//! Registration with libgcc's unwinder, which serves panics, exceptions and backtraces.
//!
//! Before version 13 it keeps a list of tables, and walks that for each frame. So the pool registers one table for a
//! whole segment. The unwinder remembers which addresses each entry covers, so there is an entry for each cell from
//! the start, and only what it says changes.

use gimli::constants::*;
use mirlin_emit::initial_frame;
use mirlin_target::Target;
use std::ops::Range;

unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

/// The frames of some code.
#[derive(Clone, Copy)]
pub(crate) struct Description<'a> {
    /// DWARF's call frame instructions.
    pub program: &'a [u8],
    /// The addresses of the personality function and of its table.
    pub handling: Option<[u64; 2]>,
}

/// Appends one program for a cell at `start` that holds these functions, in order. Outside them the stack ends.
pub(crate) fn join<'a>(
    target: &Target,
    start: u64,
    functions: impl Iterator<Item = (Range<u64>, &'a [u8])>,
    out: &mut Vec<u8>,
) {
    let ends = [DW_CFA_undefined.0, target.isa.reg(target.abi.return_address).dwarf as u8];
    let advance = |out: &mut Vec<u8>, to: u64| {
        out.push(DW_CFA_set_loc.0);
        out.extend(to.to_ne_bytes());
    };
    let mut functions = functions.peekable();
    while let Some((code, program)) = functions.next() {
        if code.start != start {
            out.push(DW_CFA_remember_state.0);
            out.extend(ends);
            advance(out, code.start);
            out.push(DW_CFA_restore_state.0);
        }
        let has_next = functions.peek().is_some();
        out.extend(has_next.then_some(DW_CFA_remember_state.0));
        out.extend(program);
        advance(out, code.end);
        out.extend(has_next.then_some(DW_CFA_restore_state.0));
    }
    out.extend(ends);
}

/// An `.eh_frame` section whose addresses are absolute, while it is written.
pub(crate) struct Table {
    bytes: Vec<u8>,
    initial: [Vec<u8>; 2],
}

/// Where an entry has what can change.
#[derive(Clone, Default)]
pub(crate) struct Fields {
    handling: [usize; 2],
    program: Range<usize>,
}

impl Table {
    /// It begins with the common entry of the code that has no personality function.
    pub fn new(target: &Target) -> Table {
        let mut table = Table { bytes: Vec::new(), initial: initial_frame(target) };
        table.add_common(None);
        table
    }

    fn add_record(&mut self, parts: &[&[u8]]) {
        let end =
            (self.bytes.len() + 4 + parts.iter().map(|part| part.len()).sum::<usize>()).next_multiple_of(8);
        self.bytes.extend(((end - self.bytes.len() - 4) as u32).to_ne_bytes());
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        self.bytes.resize(end, DW_CFA_nop.0);
    }

    /// Returns the offset of the personality function.
    fn add_common(&mut self, personality: Option<u64>) -> usize {
        let [factors, program] = std::mem::take(&mut self.initial);
        let field = self.bytes.len() + 4 + 9 + factors.len() + 2;
        match personality.map(u64::to_ne_bytes) {
            None => self.add_record(&[b"\0\0\0\0\x01\0", &factors, &program]),
            Some(address) => {
                let encoding = DW_EH_PE_absptr.0;
                self.add_record(&[
                    b"\0\0\0\0\x01zPL\0",
                    &factors,
                    &[10, encoding],
                    &address,
                    &[encoding],
                    &program,
                ]);
            }
        }
        self.initial = [factors, program];
        field
    }

    pub fn add(&mut self, code: Range<u64>, Description { program, handling }: Description<'_>) -> Fields {
        let common = if handling.is_some() { self.bytes.len() } else { 0 };
        let personality = handling.map_or(0, |[personality, _]| self.add_common(Some(personality)));
        let start = self.bytes.len();
        let back = ((start + 4 - common) as u32).to_ne_bytes();
        let [first, length] = [code.start, code.end - code.start].map(u64::to_ne_bytes);
        let mut table = [8; 9];
        table[1..].copy_from_slice(&handling.map_or(0, |[_, table]| table).to_ne_bytes());
        let table = if handling.is_some() { &table[..] } else { &[] };
        self.add_record(&[&back, &first, &length, table, program]);
        Fields { handling: [personality, start + 25], program: start + 24 + table.len()..self.bytes.len() }
    }

    pub fn register(mut self) -> Registration {
        // The unwinder reads until it finds a length of zero.
        self.bytes.extend([0; 4]);
        let bytes = Box::into_raw(self.bytes.into_boxed_slice());
        // SAFETY: the table is whole, and stays where it is until it is taken back.
        unsafe { __register_frame(bytes.cast()) };
        Registration(bytes)
    }
}

/// A table that the unwinder knows until this is dropped.
pub(crate) struct Registration(*mut [u8]);

// SAFETY: the bytes belong to this value, and a shared reference gives no access to them.
unsafe impl Send for Registration {}
unsafe impl Sync for Registration {}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `register` made the box and registered it.
        unsafe {
            __deregister_frame(self.0.cast());
            drop(Box::from_raw(self.0));
        }
    }
}

/// The table of a segment of code.
pub(crate) struct Slots {
    table: Registration,
    /// Those of the first cell, and the distance to the next one's.
    fields: Fields,
    stride: usize,
}

impl Slots {
    /// The program of a cell may have this many bytes, and one more for each few bytes of the cell.
    const LEAST_PROGRAM: usize = 24;
    const CODE_PER_BYTE: usize = 8;

    /// The least size of a cell whose program has this many bytes.
    pub fn cell_size_for(program: usize) -> u64 {
        (Slots::CODE_PER_BYTE * program.saturating_sub(Slots::LEAST_PROGRAM)).max(1) as u64
    }

    pub fn new(target: &Target, cells: impl Iterator<Item = u64>, size: u64, is_handled: bool) -> Slots {
        let program = vec![DW_CFA_nop.0; Slots::LEAST_PROGRAM + size as usize / Slots::CODE_PER_BYTE];
        let blank = Description { program: &program, handling: is_handled.then_some([0; 2]) };
        let mut table = Table::new(target);
        let start = table.bytes.len();
        let mut first = None;
        for cell in cells {
            let fields = table.add(cell..cell + size, blank);
            first.get_or_insert(fields);
        }
        let fields = first.unwrap_or_default();
        Slots { stride: fields.program.end - start, fields, table: table.register() }
    }

    /// No thread may be in the cell.
    pub fn set(&mut self, cell: usize, frames: Description<'_>) {
        let Fields { handling, program } = &self.fields;
        let field = |offset: usize, size: usize| {
            let offset = cell * self.stride + offset;
            assert!(offset + size <= self.table.0.len(), "the table has an entry for each cell");
            // SAFETY: the unwinder has use for these bytes only while it is in the cell.
            unsafe { std::slice::from_raw_parts_mut(self.table.0.cast::<u8>().add(offset), size) }
        };
        let (used, rest) = field(program.start, program.len()).split_at_mut(frames.program.len());
        used.copy_from_slice(frames.program);
        rest.fill(DW_CFA_nop.0);
        for (&offset, address) in handling.iter().zip(frames.handling.into_iter().flatten()) {
            field(offset, 8).copy_from_slice(&address.to_ne_bytes());
        }
    }
}
