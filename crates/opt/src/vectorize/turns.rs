//! The frame of a loop that takes several iterations in each *turn*: its blocks, its counters and its test.

use super::writer::Writer;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, IntPredicate, Reg, operands};

/// How far the loop has come.
pub(super) struct Progress {
    pub iterations: Reg,
    /// The value of each PHI that is not linear.
    pub carried: Vec<Reg>,
}

pub(super) struct Turns<'w, 'a> {
    pub w: &'w mut Writer<'a>,
    /// The iterations in one turn.
    pub length: u32,
    /// The iterations that are done before the loop, and after it.
    pub start: Reg,
    end: Reg,
    pub preheader: Block,
    body: Block,
    /// The block that goes past the loop if it has nothing to do, and where to.
    bypass: [Block; 2],
    /// For each step of an address: how far those have moved, in this turn and in the next.
    offsets: Vec<(i64, Reg, Reg)>,
    /// Each PHI that counts, with its next value and its step.
    counters: Vec<[Reg; 3]>,
}

impl<'w, 'a> Turns<'w, 'a> {
    /// Begins the body of a loop for as many of the first `count` iterations as fill whole turns, from `start` on.
    pub fn begin(w: &'w mut Writer<'a>, length: u32, start: Reg, count: Reg) -> Turns<'w, 'a> {
        let end = w.binary_imm(G_AND, count, -i64::from(length));
        let is_empty = w.icmp(IntPredicate::Eq, end, start);
        let join = w.func.new_block();
        let bypass = [w.leave_if(is_empty, join), join];
        let preheader = w.move_on();
        Turns {
            body: w.at.block,
            w,
            length,
            start,
            end,
            preheader,
            bypass,
            offsets: Vec::new(),
            counters: Vec::new(),
        }
    }

    /// A PHI, and the register that is to get its next value.
    pub fn phi(&mut self, first: Reg) -> (Reg, Reg) {
        let func = &mut *self.w.func;
        let ty = func.ty(first);
        let next = func.new_reg(ty);
        let inputs = operands![first, self.preheader, next, self.body];
        (func.insert_value(func.start_of(self.body), G_PHI, ty, inputs).1, next)
    }

    /// A PHI that grows by `step` in each turn, and its next value.
    pub fn counter(&mut self, first: Reg, step: Reg) -> (Reg, Reg) {
        let (phi, next) = self.phi(first);
        self.counters.push([phi, next, step]);
        (phi, next)
    }

    /// How far what moves by `step` in each iteration has come, in this turn and in the next.
    pub fn offset(&mut self, step: i64) -> (Reg, Reg) {
        if let Some(&(_, now, next)) = self.offsets.iter().find(|offset| offset.0 == step) {
            return (now, next);
        }
        let word = self.w.func.isa.word();
        let (first, stride) = self.w.within(self.preheader, |w| {
            (w.binary_imm(G_MUL, self.start, step), w.constant(word, step * i64::from(self.length)))
        });
        let (now, next) = self.counter(first, stride);
        self.offsets.push((step, now, next));
        (now, next)
    }

    /// Ends the body, and goes on after it.
    pub fn close(&mut self) {
        let step = self.offsets.first().map_or(1, |offset| offset.0);
        let next = self.offset(step).1;
        for &[phi, next, step] in &self.counters {
            let opcode = if self.w.ty(phi).element().is_pointer() { G_PTR_ADD } else { G_ADD };
            self.w.inst(opcode, operands![next, phi, step]);
        }
        let limit = self.w.within(self.preheader, |w| w.binary_imm(G_MUL, self.end, step));
        let again = self.w.icmp(IntPredicate::Ne, next, limit);
        self.w.leave_if(again, self.body);
    }

    /// Joins the way past the loop, which leaves the carried values as they were `before`.
    pub fn finish(self, before: &[Reg], after: &[Reg]) -> Progress {
        let Turns { w, bypass: [bypass, join], end, .. } = self;
        let exit = w.at.block;
        w.inst(G_BR, operands![join]);
        w.begin(join);
        let merge = |(&old, &new): (&Reg, &Reg)| {
            let ty = w.ty(old);
            w.value(G_PHI, ty, operands![old, bypass, new, exit])
        };
        Progress { iterations: end, carried: before.iter().zip(after).map(merge).collect() }
    }
}
