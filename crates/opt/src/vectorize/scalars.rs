//! Writing a loop that takes several iterations one after another. It counts once for all of them, in whole words, and makes none
//! of the tests that the guards have answered.

use super::plan::{Id, Input, Motion, Plan};
use super::turns::{Progress, Turns};
use super::writer::Writer;
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Operand, Reg, Type, operands};
use smallvec::SmallVec;

/// The varying values that a store or a later iteration needs, in order.
pub(super) fn work(plan: &Plan) -> Vec<Id> {
    let mut is_needed = SecondaryMap::<Id, bool>::new();
    for carried in plan.varying() {
        is_needed[carried.next] = true;
    }
    let mut work = Vec::new();
    for (id, node) in plan.nodes.iter().rev() {
        if (is_needed[id] || node.opcode == G_STORE)
            && plan.motions[id] == Motion::Varying
            && node.opcode != G_PHI
        {
            work.push(id);
            for input in node.values() {
                is_needed[input] = true;
            }
        }
    }
    work.reverse();
    work
}

struct ScalarLoop<'w, 'a> {
    turns: Turns<'w, 'a>,
    /// The varying values in the iteration in hand, and the linear ones in the first of the turn.
    values: SecondaryMap<Id, Option<Reg>>,
}

/// Takes as many of the first `count` iterations as fill whole turns.
pub(super) fn write_loop(w: &mut Writer<'_>, length: u32, count: Reg, before: &Progress) -> Progress {
    let plan = w.plan;
    let mut this =
        ScalarLoop { turns: Turns::begin(w, length, before.iterations, count), values: SecondaryMap::new() };
    let (mut carried, nexts): (Vec<_>, Vec<_>) =
        before.carried.iter().map(|&first| this.turns.phi(first)).unzip();
    let work = work(plan);
    for iteration in 0..length.into() {
        for (own, &value) in plan.varying().zip(&carried) {
            this.values[own.node] = Some(value);
        }
        for &id in &work {
            this.compute(id, iteration);
        }
        carried = plan.varying().map(|own| this.value(own.next, iteration)).collect();
    }
    for (&next, &value) in nexts.iter().zip(&carried) {
        this.turns.w.inst(COPY, operands![next, value]);
    }
    this.turns.close();
    this.turns.finish(&before.carried, &nexts)
}

impl ScalarLoop<'_, '_> {
    fn compute(&mut self, id: Id, iteration: i64) {
        let plan = self.turns.w.plan;
        let node = &plan.nodes[id];
        self.turns.w.at.loc = plan.locs[id];
        let operand = |&input: &Input| match input {
            Input::Value(value) => self.value(value, iteration).into(),
            Input::Number(number) => self.turns.w.func.integer(number),
            Input::Other(operand) => operand,
        };
        let inputs: SmallVec<[Operand; 3]> = node.inputs.iter().map(operand).collect();
        match node.opcode {
            G_STORE => self.turns.w.inst(G_STORE, &inputs),
            opcode => self.values[id] = Some(self.turns.w.value(opcode, node.ty, &inputs)),
        }
    }

    /// In this iteration of the turn.
    fn value(&mut self, id: Id, iteration: i64) -> Reg {
        let plan = self.turns.w.plan;
        match plan.motions[id] {
            Motion::Invariant => self.turns.w.first(id),
            Motion::Varying => self.values[id].expect("a node comes after its inputs"),
            Motion::Linear(step) => {
                let (base, lead) = plan.lead(id);
                let start = self.values[base].unwrap_or_else(|| self.linear(base, step));
                self.values[base] = Some(start);
                let lead = lead.wrapping_add(step * iteration);
                if plan.nodes[id].ty.is_pointer() {
                    self.turns.w.offset(start, lead)
                } else {
                    self.turns.w.binary_imm(G_ADD, start, lead)
                }
            }
        }
    }

    /// Its value as the turn begins.
    fn linear(&mut self, id: Id, step: i64) -> Reg {
        let turns = &mut self.turns;
        let ty = turns.w.plan.nodes[id].ty;
        if ty.is_pointer() {
            let base = turns.w.first(id);
            let moved = turns.offset(step).0;
            return turns.w.binary(G_PTR_ADD, base, moved);
        }
        let (first, stride) = turns.w.within(turns.preheader, |w| {
            (w.after(id, turns.start), w.constant(Type::scalar(ty.bits()), step * i64::from(turns.length)))
        });
        turns.counter(first, stride).0
    }
}
