//! Small functions go through the passes together. Alone, each would spend a sixth of its time on fetching the passes' code.

use mirlin_emit::Finished;
use mirlin_mir::{Function, Result};

/// The most instructions of a function that joins a batch.
const SMALL: usize = 700;
/// A batch with this many instructions or functions is full. It should stay in the processor's cache.
const MAX_SIZE: usize = 3000;
const MAX_COUNT: usize = 24;
/// The most instructions that larger functions may take past a batch. Their code waits for it, since the output is in order.
const MAX_OVERTAKING: usize = 20_000;

#[derive(Default)]
pub(super) struct Batch {
    pub functions: Vec<(Box<Finished>, Result<()>)>,
    /// The place of each in the input.
    indices: Vec<usize>,
    size: usize,
    overtaken: usize,
}

impl Batch {
    pub fn admits(func: &Function) -> bool {
        func.inst_capacity() <= SMALL && !func.properties.is_lowered()
    }

    /// Notes that a function is compiled before those that wait here.
    pub fn let_pass(&mut self, func: &Function) {
        if !self.functions.is_empty() {
            self.overtaken += func.inst_capacity();
        }
    }

    /// `place` is memory to copy it into.
    pub fn add(&mut self, index: usize, func: &Function, mut place: Box<Finished>) {
        place.func.copy_from(func);
        self.size += func.inst_capacity();
        self.indices.push(index);
        self.functions.push((place, Ok(())));
    }

    pub fn is_due(&self) -> bool {
        self.size >= MAX_SIZE || self.functions.len() >= MAX_COUNT || self.overtaken >= MAX_OVERTAKING
    }

    /// Empties it. Each function comes with its place in the input.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, Result<Box<Finished>>)> {
        self.size = 0;
        self.overtaken = 0;
        self.indices
            .drain(..)
            .zip(self.functions.drain(..).map(|(finished, outcome)| outcome.map(|()| finished)))
    }
}
