//! The tests before a vector loop: how many iterations are certain to run whole, and whether arrays overlap.

use super::overlaps::Check;
use super::plan::{Guard, Id};
use super::writer::Writer;
use mirlin_mir::IntPredicate::{self, *};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Reg, Type};

impl Writer<'_> {
    /// Goes to `skip` unless the first iteration runs whole. Gives a number of iterations that do, which may be too low.
    pub fn count_iterations(&mut self, skip: Block) -> Reg {
        let plan = self.plan;
        let word = self.func.isa.word();
        let mut count = None;
        for (index, &guard) in plan.guards.iter().enumerate() {
            let (value, distance) = match guard {
                _ if plan.guards[..index].contains(&guard) => continue,
                Guard::Is(condition, outcome) => {
                    let condition = self.first(condition);
                    self.require(condition, outcome, skip);
                    continue;
                }
                Guard::Compares(predicate, value, bound) => {
                    (value, self.room_before(predicate, value, bound, skip))
                }
                Guard::NoWrap { value, is_signed } => (value, self.room_in_type(value, is_signed)),
            };
            let distance = self.resize(G_ZEXT, distance, word);
            let steps = self.binary_imm(G_UDIV, distance, self.step(value).abs());
            count = Some(count.map_or(steps, |others| self.binary(G_UMIN, others, steps)));
        }
        count.expect("a plan has a bound")
    }

    fn step(&self, id: Id) -> i64 {
        self.plan.motions[id].step().unwrap_or(0)
    }

    pub fn require(&mut self, condition: Reg, outcome: bool, skip: Block) {
        if self.func.constant_bits(condition) == Some(outcome.into()) {
            return;
        }
        // The loop may never have come to this test.
        let condition = self.unary(G_FREEZE, condition);
        let fails = if outcome { self.not(condition) } else { condition };
        self.leave_if(fails, skip);
    }

    fn first_number(&mut self, id: Id) -> Reg {
        let first = self.first(id);
        self.as_scalar(first)
    }

    /// How far a linear value is from `end`, in the direction that it moves.
    fn distance(&mut self, value: Id, end: Reg) -> Reg {
        let first = self.first_number(value);
        if self.step(value) > 0 { self.binary(G_SUB, end, first) } else { self.binary(G_SUB, first, end) }
    }

    fn room_in_type(&mut self, value: Id, is_signed: bool) -> Reg {
        let bits = self.plan.nodes[value].ty.bits();
        let least = if is_signed { 1 << (bits - 1) } else { 0 };
        let end = self.constant(Type::scalar(bits), if self.step(value) > 0 { !least } else { least });
        self.distance(value, end)
    }

    fn room_before(&mut self, predicate: IntPredicate, value: Id, bound: Id, skip: Block) -> Reg {
        let [first, bound] = [value, bound].map(|id| self.first_number(id));
        let holds = self.icmp(predicate, first, bound);
        self.require(holds, true, skip);
        let approaches =
            predicate == Ne || matches!(predicate.unsigned(), Ult | Ule) == (self.step(value) > 0);
        if approaches { self.distance(value, bound) } else { self.room_in_type(value, predicate.is_signed()) }
    }

    /// Goes to `skip` if it might matter that `count` iterations are taken `lanes` at a time.
    pub fn check_overlap(&mut self, check: &Check, lanes: u32, count: Reg, skip: Block) {
        let Check { earlier, later, ref distances } = *check;
        let step = self.step(earlier);
        let overlap = if step == self.step(later) {
            // The later accesses must not be ahead by less than one turn of the vector loop.
            let [from, to] =
                if step > 0 { [earlier, later] } else { [later, earlier] }.map(|id| self.first_number(id));
            let apart = self.binary(G_SUB, to, from);
            let furthest = if step > 0 { *distances.end() } else { -distances.start() };
            let ahead = self.binary_imm(G_ADD, apart, furthest - 1);
            self.icmp_imm(Ult, ahead, i64::from(lanes) * step.abs() + distances.end() - distances.start() - 1)
        } else {
            let [a, b] = [earlier, later].map(|base| self.extent(base, count));
            let [first, second] = [(a[0], b[1]), (b[0], a[1])].map(|(start, end)| self.icmp(Ult, start, end));
            self.binary(G_AND, first, second)
        };
        self.require(overlap, false, skip);
    }

    /// The start and the end of what `count` iterations access from `base`.
    fn extent(&mut self, base: Id, count: Reg) -> [Reg; 2] {
        let accesses = self.plan.accesses.iter().filter(|access| access.base == base);
        let start = accesses.clone().map(|access| access.offset).min().unwrap_or(0);
        let end = accesses.map(|access| access.offset + access.size).max().unwrap_or(0);
        let first = self.first_number(base);
        let moved = self.binary_imm(G_MUL, count, self.step(base));
        let beyond = self.binary(G_ADD, first, moved);
        match self.step(base) {
            step @ 1.. => [self.binary_imm(G_ADD, first, start), self.binary_imm(G_ADD, beyond, end - step)],
            step => [self.binary_imm(G_ADD, beyond, start - step), self.binary_imm(G_ADD, first, end)],
        }
    }
}
