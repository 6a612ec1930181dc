//! Reading the tables of traps and of stack maps, and looking addresses up in them.

use mirlin_mir::{Error, Result, Trap};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
struct Entries {
    /// By the start of the instruction, with its size.
    traps: BTreeMap<u64, (u32, Trap)>,
    maps: BTreeMap<u64, Arc<[i32]>>,
}

/// Clones share their entries. Only a thread that is adding or removing some makes a lookup wait.
#[derive(Clone, Default)]
pub struct Tables(Arc<RwLock<Entries>>);

/// The bytes of a table, after relocation.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub bytes: &'a [u8],
    pub address: u64,
    pub big_endian: bool,
}

impl Section<'_> {
    /// Each record's place in the code, and its other words. `count` tells how many those are from the first of them.
    fn records(self, count: fn(u32) -> usize) -> Result<Vec<(u64, Vec<u32>)>> {
        let in_order = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let (mut words, odd) = self.bytes.as_chunks::<4>();
        let mut records = Vec::new();
        while !words.is_empty() || !odd.is_empty() {
            let offset = self.bytes.len() - odd.len() - 4 * words.len();
            let length = words.get(1).and_then(|&word| count(in_order(word)).checked_add(1));
            let record = length.and_then(|length| words.split_off(..length));
            let record = record.ok_or_else(|| {
                Error::unreadable(format!("the record at offset {offset} of the table is cut short"))
            })?;
            let place = self
                .address
                .wrapping_add(offset as u64)
                .wrapping_add_signed((in_order(record[0]) as i32).into());
            records.push((place, record[1..].iter().copied().map(in_order).collect()));
        }
        Ok(records)
    }
}

impl Tables {
    fn read(&self) -> RwLockReadGuard<'_, Entries> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Entries> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_traps(&self, section: Section<'_>) -> Result<()> {
        let entry = |(place, words): (u64, Vec<u32>)| {
            let code = words[1].try_into().map_err(|_| {
                Error::unreadable(format!(
                    "the trap at {place:#x} has the code {}, which is above 255",
                    words[1]
                ))
            })?;
            Ok((place, (words[0], Trap::new(code, words[2]))))
        };
        let entries: Vec<_> = section.records(|_| 3)?.into_iter().map(entry).collect::<Result<_>>()?;
        self.write().traps.extend(entries);
        Ok(())
    }

    pub fn add_stack_maps(&self, section: Section<'_>) -> Result<()> {
        let records = section.records(|count| (count as usize).saturating_add(1))?.into_iter();
        self.write().maps.extend(
            records.map(|(place, words)| (place, words[1..].iter().map(|&offset| offset as i32).collect())),
        );
        Ok(())
    }

    pub fn trap(&self, address: u64) -> Option<Trap> {
        let entries = self.read();
        let (start, &(size, trap)) = entries.traps.range(..=address).next_back()?;
        (address - start < size.into()).then_some(trap)
    }

    pub fn stack_map(&self, return_address: u64) -> Option<Arc<[i32]>> {
        self.read().maps.get(&return_address).cloned()
    }

    /// # Safety
    /// `frame` is the frame pointer of a running function that has stack maps.
    pub unsafe fn visit_roots(&self, mut frame: *const u8, mut visit: impl FnMut(*mut *mut u8)) {
        loop {
            // SAFETY: a function that has stack maps has a frame record, and only such a caller is followed.
            let [caller, return_address] = unsafe { frame.cast::<[*const u8; 2]>().read() };
            let Some(offsets) = self.stack_map(return_address.addr() as u64) else { return };
            for &offset in offsets.iter() {
                visit(caller.wrapping_offset(offset as isize).cast_mut().cast());
            }
            frame = caller;
        }
    }
}

/// The entries for some code are there until this is dropped.
pub(crate) struct Registration {
    pub tables: Tables,
    pub code: Vec<Range<u64>>,
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut entries = self.tables.write();
        for code in &self.code {
            entries.traps.extract_if(code.clone(), |_, _| true).for_each(drop);
            // A map is filed under the address that its call returns to.
            entries.maps.extract_if(code.start + 1..=code.end, |_, _| true).for_each(drop);
        }
    }
}
