//! Dropping the allocator's needless moves.
//!
//! Ion stores a value each time that it leaves a register, though its slot may have it already, and it looks no further
//! than a block for what a register has. So this follows, through the whole function, which slot each register is a
//! copy of, and reads that register instead. Then it drops the moves that nothing reads. The checker sees the result.

use crate::view::View;
use regalloc2::{self as ra, Allocation, Edit, Function as _, OperandKind, Output, ProgPoint};
use smallvec::SmallVec;
use std::mem::take;
use std::ops::Range;

/// The most walks over a function for one analysis. If that is not enough, the moves stay.
const MAX_WALKS: usize = 8;
/// A set of places has a bit for each register, and then for each of the first slots. Nothing is known of later slots.
const REGISTERS: usize = 64;
const SLOTS: usize = 64;

type Places = u128;

/// A register or a slot, by its bit in a set.
#[derive(Clone, Copy, PartialEq)]
struct Place(u32);

impl Place {
    #[inline]
    fn of(allocation: Allocation) -> Place {
        allocation.as_reg().map_or_else(|| Place::slot(allocation.index()), Place::register)
    }

    #[inline]
    fn register(reg: ra::PReg) -> Place {
        Place((reg.class() as usize * REGISTERS / 2 + reg.hw_enc()) as u32)
    }

    fn slot(number: usize) -> Place {
        Place((REGISTERS + number) as u32)
    }

    fn is_register(self) -> bool {
        (self.0 as usize) < REGISTERS
    }

    #[inline]
    fn set(self) -> Places {
        Places::checked_shl(1, self.0).unwrap_or(0)
    }

    fn allocation(self) -> Allocation {
        let index = self.0 as usize;
        match index.checked_sub(REGISTERS) {
            Some(slot) => Allocation::stack(ra::SpillSlot::new(slot)),
            None if index < REGISTERS / 2 => Allocation::reg(ra::PReg::new(index, ra::RegClass::Int)),
            None => Allocation::reg(ra::PReg::new(index - REGISTERS / 2, ra::RegClass::Float)),
        }
    }
}

#[derive(Clone, Copy)]
enum Step {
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

/// The slot that each register is a copy of.
#[derive(Clone, Copy)]
struct Copies {
    /// The registers that are a copy of any.
    known: u64,
    slots: [u8; REGISTERS],
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

impl Copies {
    const NONE: Copies = Copies { known: 0, slots: [0; REGISTERS] };

    /// The slot whose value is in `place`.
    #[inline]
    fn source(&self, place: Place) -> Option<u8> {
        match place.0 as usize {
            reg @ ..REGISTERS => (self.known >> reg & 1 != 0).then(|| self.slots[reg]),
            slot => (slot < REGISTERS + SLOTS).then(|| (slot - REGISTERS) as u8),
        }
    }

    /// A register other than those `avoided` that has what is in the slot `place`, or else `place`.
    #[inline]
    fn nearest(&self, place: Place, avoided: u64) -> Place {
        let Some(slot) = self.source(place).filter(|_| !place.is_register()) else { return place };
        members(self.known & !avoided)
            .find(|&reg| self.slots[reg] == slot)
            .map_or(place, |reg| Place(reg as u32))
    }

    #[inline]
    fn forget(&mut self, written: Place) {
        if written.is_register() {
            self.known &= !(1 << written.0);
        } else if let Some(slot) = self.source(written) {
            for reg in members(self.known) {
                self.known &= !(u64::from(self.slots[reg] == slot) << reg);
            }
        }
    }

    #[inline]
    fn note(&mut self, reg: Place, slot: Option<u8>) {
        if let Some(slot) = slot {
            self.known |= 1 << reg.0;
            self.slots[reg.0 as usize] = slot;
        }
    }

    /// Takes a step. Returns false if that is a move which changes nothing.
    #[inline(always)]
    fn take(&mut self, step: Step) -> bool {
        match step {
            Step::Work { writes, .. } => self.known &= !writes,
            Step::Output(to) => self.forget(to),
            Step::Move { from, to, .. } => {
                let source = self.source(from);
                if source.is_some() && source == self.source(to) {
                    return false;
                }
                self.forget(to);
                if to.is_register() {
                    self.note(to, source);
                } else if from.is_register() {
                    self.note(from, self.source(to));
                }
            }
            Step::Input { .. } | Step::Dropped => {}
        }
        true
    }

    fn keep_shared(&mut self, other: &Copies) {
        self.known &= other.known;
        for reg in members(self.known) {
            self.known &= !(u64::from(self.slots[reg] != other.slots[reg]) << reg);
        }
    }
}

/// Steps as they are gathered, and the [`Step::Work`] that is to come next.
#[derive(Default)]
struct StepList {
    steps: Vec<Step>,
    reads: u64,
    writes: u64,
}

impl StepList {
    fn end_work(&mut self) {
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
    fn add_moves<'e>(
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
    fn add_inst(&mut self, operands: &[ra::Operand], inst: ra::Inst, output: &Output, clobbered: u64) {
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

/// Returns false if the step is a move that nothing reads.
#[inline(always)]
fn step_back(live: &mut Places, step: Step) -> bool {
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
