//! Dropping the allocator's needless moves.
//!
//! Ion stores a value each time that it leaves a register, though its slot may have it already, and it looks no further
//! than a block for what a register has. So this follows, through the whole function, which slot each register is a
//! copy of, and reads that register instead. Then it drops the moves that nothing reads. The checker sees the result.

mod copies;
mod places;
mod steps;

use crate::view::View;
use copies::Copies;
use places::{Place, Places, SLOTS, members};
use regalloc2::{self as ra, Allocation, Edit, Function as _, Output, ProgPoint};
use std::mem::take;
use std::ops::Range;
use steps::{Step, StepList, step_back};

/// The most walks over a function for one analysis. If that is not enough, the moves stay.
const MAX_WALKS: usize = 8;

/// A function's moves, with what lies between them.
struct Moves<'a> {
    view: &'a View,
    steps: Vec<Step>,
    /// By block.
    ranges: Vec<Range<usize>>,
}

pub(crate) fn drop_needless(view: &View, output: &mut Output) {
    if output.num_spillslots == 0 {
        return;
    }
    if output.num_spillslots > SLOTS {
        number_busiest_first(output);
    }
    let mut moves = Moves::new(view, output);
    let mut ends = moves.copies();
    if ends.as_ref().is_some_and(|ends| moves.store_before_loops(ends)) {
        ends = moves.copies();
    }
    if let Some(ends) = ends {
        moves.drop_repeated(&ends);
    }
    moves.drop_unread();
    output.edits.clear();
    for step in moves.steps {
        match step {
            Step::Move { at, from, to } => {
                output.edits.push((at, Edit::Move { from: from.allocation(), to: to.allocation() }))
            }
            Step::Input { index, from, .. } => output.allocs[index as usize] = from.allocation(),
            Step::Work { .. } | Step::Output(_) | Step::Dropped => {}
        }
    }
}

/// A slot's number means nothing but which one it is.
fn number_busiest_first(output: &mut Output) {
    let mut counts = vec![0u32; output.num_spillslots];
    for slot in
        output.edits.iter().filter_map(|(_, Edit::Move { from, to })| from.as_stack().or(to.as_stack()))
    {
        counts[slot.index()] += 1;
    }
    let mut order: Vec<_> = (0..counts.len()).collect();
    order.sort_by_key(|&slot| std::cmp::Reverse(counts[slot]));
    let mut numbers = vec![0; order.len()];
    for (number, slot) in order.into_iter().enumerate() {
        numbers[slot] = number;
    }
    let moved = output.edits.iter_mut().flat_map(|(_, Edit::Move { from, to })| [from, to]);
    for place in moved.chain(&mut output.allocs) {
        if let Some(slot) = place.as_stack() {
            *place = Allocation::stack(ra::SpillSlot::new(numbers[slot.index()]));
        }
    }
}

impl<'a> Moves<'a> {
    fn new(view: &'a View, output: &Output) -> Moves<'a> {
        let set_of =
            |regs: &ra::PRegSet| regs.into_iter().fold(0, |set, reg| set | 1 << Place::register(reg).0);
        let clobbers: Vec<u64> = view.clobbers.iter().map(set_of).collect();
        let mut list = StepList::default();
        list.steps.reserve(2 * (output.edits.len() + view.num_blocks()));
        let mut ranges = Vec::with_capacity(view.num_blocks());
        let mut edits = &output.edits[..];
        for block in (0..view.num_blocks()).map(ra::Block::new) {
            let start = list.steps.len();
            for inst in view.block_insns(block).iter() {
                edits = list.add_moves(edits, ProgPoint::before(inst));
                list.add_inst(view.inst_operands(inst), inst, output, clobbers[view.clobbers_of(inst)]);
            }
            edits = list.add_moves(edits, ProgPoint::after(view.block_insns(block).last()));
            list.end_work();
            ranges.push(start..list.steps.len());
        }
        Moves { view, steps: list.steps, ranges }
    }

    /// What is known at the start of a block, from the ends of those that have been walked.
    fn copies_at(&self, block: usize, ends: &[Option<Copies>]) -> Copies {
        let mut ways = self
            .view
            .block_preds(ra::Block::new(block))
            .iter()
            .filter_map(|pred| ends[pred.index()].as_ref());
        let mut shared = *ways.next().unwrap_or(&Copies::NONE);
        ways.for_each(|way| shared.keep_shared(way));
        shared
    }

    /// What is known at the end of each block.
    fn copies(&self) -> Option<Vec<Option<Copies>>> {
        let mut ends = vec![None; self.ranges.len()];
        let mut is_due = vec![true; self.ranges.len()];
        for _ in 0..MAX_WALKS {
            for (block, range) in self.ranges.iter().enumerate() {
                if !take(&mut is_due[block]) {
                    continue;
                }
                let mut copies = self.copies_at(block, &ends);
                for &step in &self.steps[range.clone()] {
                    copies.take(step);
                }
                if let Some(before) = &ends[block] {
                    copies.keep_shared(before);
                }
                if ends[block].replace(copies).is_none_or(|before| before.known != copies.known) {
                    for next in self.view.block_succs(ra::Block::new(block)) {
                        is_due[next.index()] = true;
                    }
                }
            }
            if !is_due.contains(&true) {
                return Some(ends);
            }
        }
        None
    }

    fn drop_repeated(&mut self, ends: &[Option<Copies>]) {
        for block in 0..self.ranges.len() {
            let mut copies = self.copies_at(block, ends);
            for step in &mut self.steps[self.ranges[block].clone()] {
                let mut better = *step;
                match &mut better {
                    Step::Move { from, .. } => *from = copies.nearest(*from, 0),
                    Step::Input { from, overwritten, .. } => *from = copies.nearest(*from, *overwritten),
                    _ => {}
                }
                *step = if copies.take(*step) { better } else { Step::Dropped };
            }
        }
    }

    fn live_after(&self, block: usize, starts: &[Places]) -> Places {
        self.view.block_succs(ra::Block::new(block)).iter().fold(0, |live, next| live | starts[next.index()])
    }

    /// The places that are still to be read, at the start of each block.
    fn live(&self) -> Option<Vec<Places>> {
        let mut starts = vec![0; self.ranges.len()];
        let mut is_due = vec![true; self.ranges.len()];
        for _ in 0..MAX_WALKS {
            for (block, range) in self.ranges.iter().enumerate().rev() {
                if !take(&mut is_due[block]) {
                    continue;
                }
                let mut live = self.live_after(block, &starts);
                for &step in self.steps[range.clone()].iter().rev() {
                    step_back(&mut live, step);
                }
                if std::mem::replace(&mut starts[block], live) != live {
                    for pred in self.view.block_preds(ra::Block::new(block)) {
                        is_due[pred.index()] = true;
                    }
                }
            }
            if !is_due.contains(&true) {
                return Some(starts);
            }
        }
        None
    }

    fn drop_unread(&mut self) {
        let Some(starts) = self.live() else { return };
        for block in 0..self.ranges.len() {
            let mut live = self.live_after(block, &starts);
            for step in self.steps[self.ranges[block].clone()].iter_mut().rev() {
                if !step_back(&mut live, *step) {
                    *step = Step::Dropped;
                }
            }
        }
    }

    /// What is known at the end of every way round to `header`, if there is any such way.
    fn copies_round(&self, header: usize, ends: &[Option<Copies>]) -> Option<Copies> {
        let preds = self.view.block_preds(ra::Block::new(header));
        let mut latches =
            preds.iter().filter(|pred| pred.index() >= header).filter_map(|pred| ends[pred.index()]);
        let mut round = latches.next()?;
        latches.for_each(|latch| round.keep_shared(&latch));
        Some(round)
    }

    /// Where a loop loads a register on its way round and so may store it again, the ways in store it too. That makes
    /// the store in the loop needless, or else is itself unread. Returns whether it added any.
    fn store_before_loops(&mut self, ends: &[Option<Copies>]) -> bool {
        let mut rounds = (0..self.ranges.len())
            .filter_map(|header| Some((header, self.copies_round(header, ends)?)))
            .filter(|(_, round)| round.known != 0)
            .peekable();
        let Some(live) = rounds.peek().and_then(|_| self.live()) else { return false };
        let mut stores = Vec::new();
        for (header, round) in rounds {
            let preds = self.view.block_preds(ra::Block::new(header));
            let mut taken = live[header];
            for reg in members(round.known & live[header] as u64) {
                let from = Place(reg as u32);
                let to = Place::slot(round.slots[reg].into());
                if taken & to.set() == 0 {
                    taken |= to.set();
                    let entries = preds.iter().filter(|pred| pred.index() < header);
                    stores.extend(entries.map(|&entry| (entry, from, to)));
                }
            }
        }
        if stores.is_empty() {
            return false;
        }
        stores.sort_by_key(|store| store.0);
        let mut stores = stores.into_iter().peekable();
        let steps = take(&mut self.steps);
        for (block, range) in self.ranges.iter_mut().enumerate() {
            let start = self.steps.len();
            self.steps.extend(&steps[range.clone()]);
            // A block that leads to a join ends in a jump that reads nothing.
            while let Some((entry, from, to)) = stores.next_if(|store| store.0.index() == block) {
                self.steps.push(Step::Move {
                    at: ProgPoint::before(self.view.block_insns(entry).last()),
                    from,
                    to,
                });
            }
            *range = start..self.steps.len();
        }
        true
    }
}
