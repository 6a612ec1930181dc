//! Tables of DWARF frames for the unwinder, which serves panics, exceptions and backtraces.

use crate::load::Plan;
use crate::os::registered_parts;
use gimli::constants::*;
use mirlin_emit::{Frame, initial_frame};
use mirlin_mir::Result;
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

/// The addresses of a function's personality function and of its table for that.
pub(crate) fn handling(plan: &Plan<'_>, frame: &Frame, staged: &[u8]) -> Option<[u64; 2]> {
    let [slot, table] = frame.handling?;
    let at = plan.layout.staged(plan.layout.sections[slot.section]?) + slot.offset as usize;
    Some([u64::from_ne_bytes(*staged[at..].first_chunk()?), plan.address_of(table)])
}

pub(crate) fn register_frames(plan: &Plan<'_>, staged: &[u8]) -> Result<Option<FrameRegistration>> {
    let frames = &plan.image.frames;
    if frames.entries.is_empty() {
        return Ok(None);
    }
    let mut table = Table::new(&plan.image.target);
    for frame in &frames.entries {
        let description =
            Description { program: frames.program(frame), handling: handling(plan, frame, staged) };
        table.add(plan.layout.code(frame.text), description);
    }
    Ok(Some(table.register()))
}

/// An `.eh_frame` section whose addresses are absolute, while it is written.
pub(crate) struct Table {
    pub bytes: Vec<u8>,
    initial: [Vec<u8>; 2],
}

/// Where an entry has what can change.
#[derive(Clone, Default)]
#[cfg_attr(target_os = "macos", expect(dead_code, reason = "only the pool changes an entry"))]
pub(crate) struct Fields {
    pub handling: [usize; 2],
    pub program: Range<usize>,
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

    pub fn register(mut self) -> FrameRegistration {
        // The unwinder reads until it finds a length of zero.
        self.bytes.extend([0; 4]);
        let bytes = Box::into_raw(self.bytes.into_boxed_slice());
        // SAFETY: the table is whole, and stays where it is until it is taken back.
        for part in registered_parts(unsafe { &*bytes }) {
            unsafe { __register_frame(part) };
        }
        FrameRegistration(bytes)
    }
}

/// A table that the unwinder knows until this is dropped.
pub(crate) struct FrameRegistration(pub *mut [u8]);

// SAFETY: the bytes belong to this value, and a shared reference gives no access to them.
unsafe impl Send for FrameRegistration {}
unsafe impl Sync for FrameRegistration {}

impl Drop for FrameRegistration {
    fn drop(&mut self) {
        // SAFETY: `register` made the box and registered it.
        unsafe {
            for part in registered_parts(&*self.0) {
                __deregister_frame(part);
            }
            drop(Box::from_raw(self.0));
        }
    }
}
