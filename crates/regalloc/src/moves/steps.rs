//! Allocated code, reduced to its moves and to what the instructions between them read and write.

use super::places::{Place, Places};
use regalloc2::{self as ra, Edit, OperandKind, Output, ProgPoint};
use smallvec::SmallVec;
use std::mem::take;

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Some instructions: the registers that they read before they write them, and those that they write.
    Work {
        reads: u64,
        writes: u64,
    },
    Move {
        at: ProgPoint,
        from: Place,
        to: Place,
    },
    /// An input that is in a slot: its index among all allocations, and what its instruction writes.
    Input {
        index: u32,
        from: Place,
        overwritten: u64,
    },
    /// A result that is in a slot.
    Output(Place),
    Dropped,
}

/// Steps as they are gathered, and the [`Step::Work`] that is to come next.
#[derive(Default)]
pub(super) struct StepList {
    pub steps: Vec<Step>,
    reads: u64,
    writes: u64,
}

impl StepList {
    pub fn end_work(&mut self) {
        if self.reads | self.writes != 0 {
            self.steps.push(Step::Work { reads: take(&mut self.reads), writes: take(&mut self.writes) });
        }
    }

    fn push(&mut self, step: Step) {
        self.end_work();
        self.steps.push(step);
    }

    /// Returns the edits that come after `until`.
    #[inline]
    pub fn add_moves<'e>(
        &mut self,
        mut edits: &'e [(ProgPoint, Edit)],
        until: ProgPoint,
    ) -> &'e [(ProgPoint, Edit)] {
        while let &[(at, Edit::Move { from, to }), ref rest @ ..] = edits
            && at <= until
        {
            self.push(Step::Move { at, from: Place::of(from), to: Place::of(to) });
            edits = rest;
        }
        edits
    }

    #[inline]
    pub fn add_inst(&mut self, operands: &[ra::Operand], inst: ra::Inst, output: &Output, clobbered: u64) {
        let (mut read, mut written) = (0, clobbered);
        let mut outputs = SmallVec::<[Place; 2]>::new();
        let first = output.inst_alloc_offsets[inst.index()];
        // A result that is written before the inputs are read comes before them.
        for ((index, operand), &allocation) in (first..).zip(operands).zip(&output.allocs[first as usize..]) {
            let place = Place::of(allocation);
            match (operand.kind(), allocation.is_reg()) {
                (OperandKind::Def, true) => written |= 1 << place.0,
                (OperandKind::Use, true) => read |= 1 << place.0,
                (OperandKind::Def, false) => outputs.push(place),
                (OperandKind::Use, false) => {
                    self.push(Step::Input { index, from: place, overwritten: written })
                }
            }
        }
        self.reads |= read & !self.writes;
        self.writes |= written;
        for &place in &outputs {
            self.push(Step::Output(place));
        }
    }
}

/// Returns false if the step is a move that nothing reads.
#[inline(always)]
pub(super) fn step_back(live: &mut Places, step: Step) -> bool {
    let (reads, writes) = match step {
        Step::Work { reads, writes } => (reads.into(), writes.into()),
        Step::Output(to) => (0, to.set()),
        Step::Move { to, .. } if to.set() & !*live != 0 => return false,
        Step::Move { from, to, .. } => (from.set(), to.set()),
        Step::Input { from, .. } => (from.set(), 0),
        Step::Dropped => return true,
    };
    *live = *live & !writes | reads;
    true
}
