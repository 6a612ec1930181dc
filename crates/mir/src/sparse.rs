//! Bytes in which a long stretch of zeros takes no memory.

use crate::{Error, Result};
use smallvec::SmallVec;
use std::io::{self, Read, Write};

/// A shorter stretch of zeros is stored.
const MIN_HOLE: u64 = 256;

/// Runs of stored bytes, with zeros between and after them. It grows only at its end.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct SparseBytes {
    /// Each with its offset, in order.
    runs: SmallVec<[(u64, Vec<u8>); 1]>,
    size: u64,
}

impl SparseBytes {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push_zeros(&mut self, count: u64) {
        self.size += count;
    }

    /// Stores `bytes`, even if they are zeros.
    pub fn push(&mut self, bytes: &[u8]) {
        match self.runs.last_mut() {
            _ if bytes.is_empty() => {}
            Some((start, run)) if self.size - *start - (run.len() as u64) < MIN_HOLE => {
                run.resize((self.size - *start) as usize, 0);
                run.extend_from_slice(bytes);
            }
            _ => self.runs.push((self.size, bytes.to_vec())),
        }
        self.size += bytes.len() as u64;
    }

    /// What is stored, with the offset of each part.
    pub fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.runs.iter().map(|(start, run)| (*start, &run[..]))
    }

    /// The run that holds `offset` if any does, and the index in it.
    fn find(&self, offset: u64) -> Option<(usize, usize)> {
        let run = self.runs.partition_point(|run| run.0 <= offset).checked_sub(1)?;
        let index = offset - self.runs[run].0;
        (index < self.runs[run].1.len() as u64).then_some((run, index as usize))
    }

    pub fn get(&self, offset: u64) -> u8 {
        self.find(offset).map_or(0, |(run, index)| self.runs[run].1[index])
    }

    /// The stored bytes from `offset` to the next hole.
    pub fn stored(&self, offset: u64) -> &[u8] {
        self.find(offset).map_or(&[], |(run, index)| &self.runs[run].1[index..])
    }

    pub fn stored_mut(&mut self, offset: u64) -> &mut [u8] {
        match self.find(offset) {
            Some((run, index)) => &mut self.runs[run].1[index..],
            None => &mut [],
        }
    }

    /// `zeroed` is at least as long as this.
    pub fn copy_to(&self, zeroed: &mut [u8]) {
        for (start, run) in self.runs() {
            zeroed[start as usize..][..run.len()].copy_from_slice(run);
        }
    }

    pub fn write_to(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        let mut done = 0;
        for (start, run) in self.runs().chain([(self.size, &[][..])]) {
            io::copy(&mut io::repeat(0).take(start - done), &mut out)?;
            out.write_all(run)?;
            done = start + run.len() as u64;
        }
        out.flush()
    }

    /// Fails if there is not the memory for all the zeros.
    pub fn into_vec(self) -> Result<Vec<u8>> {
        let mut runs = self.runs.into_iter().peekable();
        let mut bytes = runs.next_if(|run| run.0 == 0).map_or(Vec::new(), |run| run.1);
        if bytes.try_reserve_exact(self.size as usize - bytes.len()).is_err() {
            return Err(Error::new(format!("there is not enough memory for {} bytes", self.size)));
        }
        for (start, run) in runs {
            bytes.resize(start as usize, 0);
            bytes.extend(run);
        }
        bytes.resize(self.size as usize, 0);
        Ok(bytes)
    }
}

impl From<Vec<u8>> for SparseBytes {
    fn from(bytes: Vec<u8>) -> SparseBytes {
        SparseBytes { size: bytes.len() as u64, runs: [(0, bytes)].into() }
    }
}
