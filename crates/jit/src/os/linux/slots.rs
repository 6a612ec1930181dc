//! The frames of pooled code.
//!
//! Before version 13, libgcc keeps a list of tables, and walks that for each frame. So the pool registers one table for a
//! whole segment. The unwinder remembers which addresses each entry covers, so there is an entry for each cell from
//! the start, and only what it says changes.

use crate::os::unix::frames::{Description, Fields, FrameRegistration, Table};
use gimli::constants::*;
use mirlin_target::Target;
use std::ops::Range;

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

/// The table of a segment of code.
pub(crate) struct Slots {
    table: FrameRegistration,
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
