//! Keeping long-lived values out of the allocator's sight.
//!
//! Both of regalloc2's allocators take time for each value at each place where it is live. In a crowded function that is
//! the square of its size. There, all but the busiest of the long-lived values get a home in the frame: such a value is
//! stored where it is made, and each use that is not near loads it anew. The allocator would have spilled it anyway.

use super::spans::{SHORT, Span};
use super::{Origin, View, ViewInst, slice};
use regalloc2::{self as ra, Function as _, OperandKind, VReg};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// A shorter function is quick to allocate, whatever is live in it.
pub(super) const MIN_INSTS: usize = 1024;
/// A function is crowded if, on average, more long values than this are live at an instruction.
pub(crate) const CROWDED: u64 = 96;
/// The average that is left for the allocator to see.
const THINNED: u64 = 24;
/// In a crowded function, a block gets any more parameters than these through memory.
const MAX_PARAMS: usize = 32;
/// Ion has one table with an entry for each block that a value is live in, and clears all of it for each later value.
/// So values that are longer than this are numbered last.
const VERY_LONG: u32 = 8192;

/// A place in the frame. Values whose spans are apart share one.
#[derive(Clone, Copy)]
pub(crate) struct Home(pub u32);

#[derive(Clone, Copy, Default)]
struct Plan {
    home: Option<Home>,
    /// For a parameter that comes through memory: where the predecessors put it. That is not its home, which an
    /// argument on the same edge may still have to be read from.
    inbox: Option<Home>,
}

/// Which field of a value's plan wants a place, and for which positions.
struct Request {
    value: VReg,
    is_inbox: bool,
    start: u32,
    end: u32,
}

fn is_crowded(spans: &[Span], insts: usize) -> bool {
    let long = spans.iter().filter(|span| span.length > SHORT);
    long.map(|span| u64::from(span.length)).sum::<u64>() > CROWDED * insts as u64
}

/// The long values that do not fit once the busiest have been kept.
fn least_busy(spans: &[Span], insts: usize) -> Vec<&Span> {
    let mut long: Vec<_> = spans.iter().filter(|span| span.length > SHORT).collect();
    let density = |span: &Span| span.weight / span.length as f32;
    long.sort_by(|a, b| density(b).total_cmp(&density(a)));
    let mut total = 0;
    long.retain(|span| {
        total += u64::from(span.length);
        total > THINNED * insts as u64
    });
    long
}

impl View {
    /// Makes the allocator's work proportional to the size of the function. Returns whether any value got a home.
    pub(super) fn thin_out(&mut self, spans: &mut [Span], is_for_ion: bool) -> bool {
        let size = self.insts.len();
        if size < MIN_INSTS {
            return false;
        }
        // Fastalloc takes a value to be live from its definition to its last use, whatever the paths between them.
        if is_for_ion && is_crowded(spans, size) {
            self.discount_holes(spans);
        }
        if is_crowded(spans, size) {
            let plans = self.plan(spans);
            Mover { view: self, spans, plans: &plans }.run();
        }
        self.home_count > 0
    }

    fn requests(&self, spans: &[Span]) -> Vec<Request> {
        let mut requests = Vec::new();
        let mut is_homed = vec![false; spans.len()];
        for span in least_busy(spans, self.insts.len()) {
            is_homed[span.value.vreg()] = true;
        }
        for data in self.blocks.iter().filter(|data| data.params.len() > MAX_PARAMS) {
            let preds = slice(&self.edges, &data.preds).iter();
            let jumps = preds.map(|pred| self.blocks[pred.index()].insts.end - 1);
            let start = jumps.clone().fold(data.insts.start, u32::min);
            let end = jumps.fold(data.insts.start, u32::max);
            let mut params = slice(&self.values, &data.params).to_vec();
            params.sort_by(|a, b| spans[b.vreg()].weight.total_cmp(&spans[a.vreg()].weight));
            for &value in &params[MAX_PARAMS..] {
                is_homed[value.vreg()] = true;
                requests.push(Request { value, is_inbox: true, start, end });
            }
        }
        for (&Span { value, start, end, .. }, _) in spans.iter().zip(is_homed).filter(|pair| pair.1) {
            requests.push(Request { value, is_inbox: false, start, end });
        }
        requests
    }

    /// By the number of the value. Homes are shared out by a linear scan.
    fn plan(&mut self, spans: &[Span]) -> Vec<Plan> {
        let mut requests = self.requests(spans);
        requests.sort_by_key(|request| request.start);
        let mut plans = vec![Plan::default(); spans.len()];
        // By class: each home, with the last position at which it is taken.
        let mut taken: [BinaryHeap<Reverse<(u32, u32)>>; 2] = Default::default();
        for Request { value, is_inbox, start, end } in requests {
            let taken = &mut taken[value.class() as usize];
            let home = match taken.peek() {
                Some(&Reverse((until, home))) if until < start => {
                    taken.pop();
                    home
                }
                _ => {
                    self.home_count += 1;
                    self.home_count - 1
                }
            };
            taken.push(Reverse((end, home)));
            let plan = &mut plans[value.vreg()];
            if is_inbox {
                plan.inbox = Some(Home(home));
            } else {
                plan.home = Some(Home(home));
            }
        }
        plans
    }

    pub(super) fn number_longest_last(&mut self, spans: &[Span]) {
        if self.blocks.len() <= VERY_LONG as usize {
            return;
        }
        let mut longest: Vec<_> = spans.iter().filter(|span| span.length > VERY_LONG).collect();
        longest.sort_by_key(|span| span.length);
        let mut numbers = vec![None; self.vreg_count];
        for span in longest {
            numbers[span.value.vreg()] = Some(self.fresh(span.value.class()));
        }
        let renumber = |value: VReg| numbers.get(value.vreg()).copied().flatten().unwrap_or(value);
        for operand in self.operands.iter_mut() {
            *operand = with_value(*operand, renumber(operand.vreg()));
        }
        for value in self.values.iter_mut().chain(&mut self.names) {
            *value = renumber(*value);
        }
        self.originals = self.originals.iter().map(|(&copy, &of)| (renumber(copy), renumber(of))).collect();
    }
}

fn with_value(operand: ra::Operand, value: VReg) -> ra::Operand {
    ra::Operand::new(value, operand.constraint(), operand.kind(), operand.pos())
}

/// Lists a view's instructions again, with the stores and loads that the plans call for.
struct Mover<'a> {
    view: &'a mut View,
    spans: &'a [Span],
    plans: &'a [Plan],
}

impl Mover<'_> {
    fn run(mut self) {
        let insts = std::mem::take(&mut self.view.insts);
        let all_params: Vec<_> = self.view.blocks.iter().map(|data| data.params.clone()).collect();
        for index in 0..self.view.blocks.len() {
            let block = ra::Block::new(index);
            let first = self.view.insts.len() as u32;
            let positions = self.view.blocks[index].insts.clone();
            self.view.blocks[index].params = self.receive(block);
            for position in positions.clone() {
                if position + 1 == positions.end
                    && let &[next] = self.view.block_succs(block)
                {
                    self.view.blocks[index].args =
                        self.send(block, all_params[next.index()].clone(), position);
                }
                self.inst(insts[position as usize].clone(), position);
            }
            self.view.blocks[index].insts = first..self.view.insts.len() as u32;
        }
    }

    /// Takes the parameters of a block to their homes, and returns those that are still parameters.
    fn receive(&mut self, block: ra::Block) -> Range<u32> {
        let params = self.view.block_params(block).to_vec();
        let (kept, posted): (Vec<_>, Vec<_>) =
            params.into_iter().partition(|param| self.plans[param.vreg()].inbox.is_none());
        for &param in kept.iter().chain(&posted) {
            if let Some(inbox) = self.plans[param.vreg()].inbox {
                self.transfer(Origin::Reload(inbox), ra::Operand::reg_def(param));
            }
            self.store(param);
        }
        self.add_values(kept)
    }

    /// Gives the arguments of a block to its successor's `params`, and returns those that are still arguments.
    fn send(&mut self, block: ra::Block, params: Range<u32>, position: u32) -> Range<u32> {
        let mut kept = Vec::new();
        for (arg, param) in self.view.blocks[block.index()].args.clone().zip(params) {
            let arg = self.view.values[arg as usize];
            match self.plans[self.view.values[param as usize].vreg()].inbox {
                Some(inbox) => {
                    let loaded = self.load(arg, position);
                    self.transfer(Origin::Spill(inbox), ra::Operand::reg_use(loaded));
                }
                None => kept.push(arg),
            }
        }
        let kept = kept.into_iter().map(|arg| self.load(arg, position)).collect();
        self.add_values(kept)
    }

    fn inst(&mut self, inst: ViewInst, position: u32) {
        let mut loaded = smallvec::SmallVec::<[(VReg, VReg); 4]>::new();
        for index in inst.operands.clone() {
            let operand = self.view.operands[index as usize];
            if operand.kind() == OperandKind::Use {
                let known = loaded.iter().find(|pair| pair.0 == operand.vreg()).map(|pair| pair.1);
                let value = known.unwrap_or_else(|| self.load(operand.vreg(), position));
                loaded.push((operand.vreg(), value));
                self.view.operands[index as usize] = with_value(operand, value);
            }
        }
        let own = ra::Inst::new(self.view.insts.len());
        self.view.insts.push(inst);
        for index in 0..self.view.inst_operands(own).len() {
            let operand = self.view.inst_operands(own)[index];
            if operand.kind() == OperandKind::Def {
                self.store(operand.vreg());
            }
        }
    }

    fn store(&mut self, value: VReg) {
        if let Some(home) = self.plans[value.vreg()].home {
            self.transfer(Origin::Spill(home), ra::Operand::reg_use(value));
        }
    }

    /// What a use of `value` at `position` is to read.
    fn load(&mut self, value: VReg, position: u32) -> VReg {
        let plan = self.plans[value.vreg()];
        let is_near = plan.inbox.is_none() && position <= self.spans[value.vreg()].near_end;
        match plan.home {
            Some(home) if !is_near => {
                let loaded = self.view.fresh(value.class());
                self.transfer(Origin::Reload(home), ra::Operand::reg_def(loaded));
                loaded
            }
            _ => value,
        }
    }

    fn transfer(&mut self, origin: Origin, operand: ra::Operand) {
        let start = self.view.operands.len();
        self.view.operands.push(operand);
        self.view.push_inst(origin, start, 0, false);
    }

    fn add_values(&mut self, values: Vec<VReg>) -> Range<u32> {
        let start = self.view.values.len() as u32;
        self.view.values.extend(values);
        start..self.view.values.len() as u32
    }
}
