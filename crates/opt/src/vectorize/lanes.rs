//! Writing a loop that takes several iterations at once, each in a lane.

use super::Analysis;
use super::plan::{Access, Id, Input, Motion, Node};
use super::reductions::Reduction;
use super::turns::{Progress, Turns};
use super::widths::narrowing;
use super::writer::Writer;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, MemAccess, Operand, Reg, Type, operands};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

struct VectorLoop<'w, 'a> {
    turns: Turns<'w, 'a>,
    analysis: &'w Analysis,
    lanes: u32,
    /// Whether the first iteration has the last lane. Where no access goes up, that saves turning each round.
    is_backward: bool,
    /// By node, and by the bits in a lane.
    vectors: FxHashMap<(Id, u32), Reg>,
}

/// Takes as many of the first `count` iterations as fill whole vectors, from where `before` left off.
pub(super) fn write_loop(
    w: &mut Writer<'_>,
    analysis: &Analysis,
    lanes: u32,
    count: Reg,
    before: &Progress,
) -> Progress {
    let steps = || w.plan.accesses.iter().map(|access| access.step);
    let is_backward = steps().any(|step| step < 0) && steps().all(|step| step <= 0);
    let turns = Turns::begin(w, lanes, before.iterations, count);
    let mut this = VectorLoop { turns, analysis, lanes, is_backward, vectors: FxHashMap::default() };
    let partials = this.body(&before.carried);
    this.turns.close();
    let gathered = analysis.reductions.iter().zip(partials).zip(&before.carried);
    let totals: Vec<_> =
        gathered.map(|((reduction, partial), &total)| this.gather(reduction, partial, total)).collect();
    this.turns.finish(&before.carried, &totals)
}

fn splat(w: &mut Writer<'_>, lanes: u32, value: Reg) -> Reg {
    let ty = Type::vector(lanes, w.ty(value));
    w.splat(ty, value)
}

fn shuffle(w: &mut Writer<'_>, vector: Reg, lanes: impl ExactSizeIterator<Item = u32>) -> Reg {
    let ty = Type::vector(lanes.len() as u32, w.ty(vector).element());
    let mask = w.func.add_words(lanes.map(u64::from));
    w.value(G_SHUFFLE_VECTOR, ty, operands![vector, vector, Operand::Shuffle(mask)])
}

impl VectorLoop<'_, '_> {
    /// Returns what the lanes have gathered for each reduction.
    fn body(&mut self, totals: &[Reg]) -> Vec<Reg> {
        let Analysis { widths, reductions, .. } = self.analysis;
        let plan = self.turns.w.plan;
        let mut accumulators = Vec::new();
        for (reduction, &total) in reductions.iter().zip(totals) {
            let first = self.turns.w.within(self.turns.preheader, |w| {
                let lane = reduction.identity.map_or(total, |number| identity(w, reduction, number));
                splat(w, self.lanes, lane)
            });
            let (phi, next) = self.turns.phi(first);
            self.vectors.insert((reduction.carried.node, self.turns.w.ty(total).bits()), phi);
            accumulators.push(next);
        }
        let mut accesses = plan.accesses.iter().peekable();
        for (id, node) in &plan.nodes {
            let access = accesses.next_if(|access| access.node == id);
            if widths[id] == 0 || plan.motions[id] != Motion::Varying || node.opcode == G_PHI {
                continue;
            }
            self.turns.w.at.loc = plan.locs[id];
            let vector = match access {
                Some(access) if access.is_store => {
                    self.store(node, access);
                    continue;
                }
                Some(access) => self.load(node, access),
                None => self.compute(node, widths[id]),
            };
            self.vectors.insert((id, widths[id]), vector);
        }
        for (reduction, &next) in reductions.iter().zip(&accumulators) {
            let partial = self.whole(reduction.carried.next);
            self.turns.w.inst(COPY, operands![next, partial]);
        }
        accumulators
    }

    fn whole(&mut self, id: Id) -> Reg {
        self.vector(id, self.turns.w.plan.nodes[id].ty.bits())
    }

    /// The value of `id` in each lane, which has so many bits.
    fn vector(&mut self, id: Id, bits: u32) -> Reg {
        if let Some(&known) = self.vectors.get(&(id, bits)) {
            return known;
        }
        let lanes = self.lanes;
        let resized = |w: &mut Writer<'_>, scalar: Reg| w.resize(G_ZEXT, scalar, Type::scalar(bits));
        let vector = match self.turns.w.plan.motions[id] {
            Motion::Varying => {
                let own = self.vectors[&(id, self.analysis.widths[id])];
                self.turns.w.resize(G_ZEXT, own, Type::vector(lanes, Type::scalar(bits)))
            }
            Motion::Invariant => self.turns.w.within(self.turns.preheader, |w| {
                let first = w.first(id);
                let lane = resized(w, first);
                splat(w, lanes, lane)
            }),
            Motion::Linear(step) => {
                let number = Type::scalar(bits);
                let (first, stride) = self.turns.w.within(self.turns.preheader, |w| {
                    let start = w.after(id, self.turns.start);
                    let start = resized(w, start);
                    let opcode = if w.ty(start).is_pointer() { G_PTR_ADD } else { G_ADD };
                    let starts = splat(w, lanes, start);
                    let mut leads: Vec<_> =
                        (0..lanes).map(|lane| w.constant(number, step * i64::from(lane)).into()).collect();
                    if self.is_backward {
                        leads.reverse();
                    }
                    let leads = w.value(G_BUILD_VECTOR, Type::vector(lanes, number), &leads);
                    let stride = w.constant(number, step * i64::from(lanes));
                    (w.binary(opcode, starts, leads), splat(w, lanes, stride))
                });
                self.turns.counter(first, stride).0
            }
        };
        self.vectors.insert((id, bits), vector);
        vector
    }

    fn compute(&mut self, node: &Node, bits: u32) -> Reg {
        let plan = self.turns.w.plan;
        let ty = Type::vector(self.lanes, if bits == node.ty.bits() { node.ty } else { Type::scalar(bits) });
        if let G_TRUNC | G_ZEXT | G_SEXT = node.opcode {
            let [from] = node.first();
            let from = self.vector(from, bits.min(plan.nodes[from].ty.bits()));
            return self.turns.w.resize(node.opcode, from, ty);
        }
        let is_narrowed = narrowing(plan, node, 1).is_some();
        let operand = |(place, &input): (usize, &Input)| match input {
            Input::Value(condition) if node.opcode == G_SELECT && place == 0 => self.whole(condition).into(),
            Input::Value(value) if is_narrowed => self.vector(value, bits).into(),
            Input::Value(value) => self.whole(value).into(),
            Input::Number(number) => self.turns.w.func.integer(number),
            Input::Other(operand) => operand,
        };
        let inputs: SmallVec<[Operand; 3]> = node.inputs.iter().enumerate().map(operand).collect();
        self.turns.w.value(node.opcode, ty, &inputs)
    }

    /// That of the lowest lane.
    fn address(&mut self, access: &Access) -> Reg {
        let base = self.turns.w.first(access.base);
        let moved = self.turns.offset(access.step).0;
        let address = self.turns.w.binary(G_PTR_ADD, base, moved);
        self.turns.w.offset(address, access.offset + access.step.min(0) * i64::from(self.lanes - 1))
    }

    fn load(&mut self, node: &Node, access: &Access) -> Reg {
        let stride = (access.step / access.size).unsigned_abs() as u32;
        let ty = Type::vector(self.lanes * stride, node.ty);
        let address = self.address(access);
        let loaded = self.turns.w.value(G_LOAD, ty, operands![address, MemAccess::load(ty, access.align)]);
        match stride {
            _ if access.step < 0 && !self.is_backward => shuffle(self.turns.w, loaded, (0..self.lanes).rev()),
            1 => loaded,
            _ => shuffle(self.turns.w, loaded, (0..self.lanes).map(|lane| lane * stride)),
        }
    }

    fn store(&mut self, node: &Node, access: &Access) {
        let mut value = self.whole(node.first::<1>()[0]);
        if access.step < 0 && !self.is_backward {
            value = shuffle(self.turns.w, value, (0..self.lanes).rev());
        }
        let address = self.address(access);
        let ty = self.turns.w.ty(value);
        self.turns.w.inst(G_STORE, operands![value, address, MemAccess::store(ty, access.align)]);
    }

    /// Joins the lanes of `partial`, and what had been gathered before.
    fn gather(&mut self, reduction: &Reduction, mut partial: Reg, before: Reg) -> Reg {
        let ty = self.turns.w.ty(before);
        if let G_FADD | G_FMUL = reduction.operation {
            // The opcode takes the lanes in order, which is slower than by halves.
            while let half @ 2.. = self.turns.w.ty(partial).lanes() / 2 {
                let [low, high] = [0, half].map(|start| shuffle(self.turns.w, partial, start..start + half));
                partial = self.turns.w.binary(reduction.operation, low, high);
            }
            return self.turns.w.value(reduction.across, ty, operands![before, partial]);
        }
        let gathered = self.turns.w.value(reduction.across, ty, operands![partial]);
        if reduction.identity.is_some() {
            self.turns.w.binary(reduction.operation, before, gathered)
        } else {
            gathered
        }
    }
}

/// `number`, which is 0 or 1, as the reduction's kind of value. To add a float changes nothing only if it is -0.
fn identity(w: &mut Writer<'_>, reduction: &Reduction, number: i64) -> Reg {
    let ty = w.plan.nodes[reduction.carried.node].ty;
    match (reduction.operation, FloatFormat::find(ty)) {
        (G_FADD, _) => w.bits(ty, 1 << (ty.bits() - 1)),
        (G_FMUL, Some(format)) => w.bits(ty, format.power_of_two(0)),
        _ => w.constant(ty, number),
    }
}
