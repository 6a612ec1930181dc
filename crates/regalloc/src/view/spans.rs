//! How far each value of a view lives, worked out in time that does not depend on the answer.
//!
//! A position is the index of an instruction. Blocks are in reverse post-order, so nothing is live before its definition.

use super::View;
use mirlin_mir::analysis::Loops;
use regalloc2::{self as ra, Function as _, OperandKind, VReg};

/// A value that lives for no more positions than this is short.
pub(super) const SHORT: u32 = 64;
/// The most edges that are followed to find where one value is really live.
const MAX_SEARCH: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub value: VReg,
    block: u32,
    pub start: u32,
    /// It is live at no later position.
    pub end: u32,
    /// The uses up to here would by themselves leave it short.
    pub near_end: u32,
    /// It is live at no more positions than this.
    pub length: u32,
    /// How often it is read.
    pub weight: f32,
}

/// The stretches that back edges cover, merged where they overlap, from the last to the first.
#[derive(Default)]
struct Cycles(Vec<(u32, u32)>);

impl Cycles {
    /// `first` must come before all that have been added.
    fn add(&mut self, first: u32, mut last: u32) {
        while let Some(inner) = self.0.pop_if(|inner| inner.0 <= last) {
            last = last.max(inner.1);
        }
        self.0.push((first, last));
    }

    fn around(&self, position: u32) -> Option<(u32, u32)> {
        let index = self.0.partition_point(|cycle| cycle.0 > position);
        self.0.get(index).copied().filter(|cycle| position <= cycle.1)
    }
}

impl Span {
    /// `cycles` has the back edges that go to blocks after the definition. Only those can keep the value alive.
    fn define(&mut self, value: VReg, block: ra::Block, start: u32, cycles: &Cycles) {
        let last_use = self.end.max(start);
        self.value = value;
        self.block = block.raw_u32();
        self.start = start;
        self.end = cycles.around(last_use).map_or(last_use, |cycle| cycle.1);
        self.near_end = cycles.around(start + SHORT).map_or(start + SHORT, |cycle| cycle.0 - 1);
        self.length = self.end - start;
    }

    fn read(&mut self, position: u32, weight: f32) {
        self.end = self.end.max(position);
        self.weight += weight;
    }
}

impl View {
    /// A guess at how often each block runs in one call.
    pub(super) fn frequencies(&self, loops: &Loops) -> Vec<f32> {
        const ITERATIONS: f32 = 8.0;
        const COLD: f32 = 1.0 / 32.0;
        let depth = |block: ra::Block| {
            let data = &self.blocks[block.index()];
            loops.depth(data.block).min(data.edge_to.map_or(u32::MAX, |target| loops.depth(target)))
        };
        let mut frequencies = vec![0f32; self.blocks.len()];
        frequencies[0] = 1.0;
        for block in (0..self.blocks.len()).map(ra::Block::new) {
            let is_header = self.block_preds(block).iter().any(|&pred| pred >= block);
            let own = &mut frequencies[block.index()];
            *own = (*own * if is_header { ITERATIONS } else { 1.0 }).clamp(1e-9, 1e9);
            let own = *own;
            let odds = |&next: &ra::Block| match self.blocks[next.index()].is_cold {
                true => COLD,
                false if depth(next) < depth(block) => 1.0 / (ITERATIONS - 1.0),
                false => 1.0,
            };
            let all: f32 = self.block_succs(block).iter().map(odds).sum();
            for next in self.block_succs(block).iter().filter(|&&next| next > block) {
                frequencies[next.index()] += own * odds(next) / all;
            }
        }
        frequencies
    }

    /// By the number of the value.
    pub(super) fn spans(&self, frequencies: &[f32]) -> Vec<Span> {
        let unseen =
            Span { value: VReg::invalid(), block: 0, start: 0, end: 0, near_end: 0, length: 0, weight: 0.0 };
        let mut spans = vec![unseen; self.vreg_count];
        let mut cycles = Cycles::default();
        for (index, data) in self.blocks.iter().enumerate().rev() {
            let block = ra::Block::new(index);
            let weight = frequencies[index];
            for arg in super::slice(&self.values, &data.args) {
                spans[arg.vreg()].read(data.insts.end - 1, weight);
            }
            for position in data.insts.clone().rev() {
                for operand in self.inst_operands(ra::Inst(position)) {
                    let span = &mut spans[operand.vreg().vreg()];
                    match operand.kind() {
                        OperandKind::Use => span.read(position, weight),
                        OperandKind::Def => span.define(operand.vreg(), block, position, &cycles),
                    }
                }
            }
            for &param in self.block_params(block) {
                spans[param.vreg()].define(param, block, data.insts.start, &cycles);
            }
            if let Some(latch) = self.block_preds(block).iter().max().filter(|&&latch| latch >= block) {
                cycles.add(data.insts.start, self.blocks[latch.index()].insts.end - 1);
            }
        }
        spans
    }

    /// Lowers the length of each value that is live in only a few of the blocks that its span covers.
    pub(super) fn discount_holes(&self, spans: &mut [Span]) {
        let mut uses = Vec::new();
        for (index, data) in self.blocks.iter().enumerate() {
            let operands = data.insts.clone().flat_map(|position| self.inst_operands(ra::Inst(position)));
            let args = super::slice(&self.values, &data.args).iter().copied();
            let values = operands.map(|operand| operand.vreg()).chain(args);
            let long = values.filter(|value| spans[value.vreg()].length > SHORT);
            uses.extend(long.map(|value| (value, ra::Block::new(index))));
        }
        uses.sort_unstable();
        uses.dedup();

        let mut visitors = vec![VReg::invalid(); self.blocks.len()];
        let mut work = Vec::new();
        'values: for uses in uses.chunk_by(|a, b| a.0 == b.0) {
            let span = &mut spans[uses[0].0.vreg()];
            let mut length = 0;
            let mut edges = 0;
            work.clear();
            work.extend(uses.iter().map(|&(_, block)| block));
            while let Some(block) = work.pop() {
                if std::mem::replace(&mut visitors[block.index()], span.value) == span.value {
                    continue;
                }
                length += self.blocks[block.index()].insts.len() as u32;
                if block.raw_u32() != span.block {
                    edges += self.block_preds(block).len();
                    if edges > MAX_SEARCH {
                        continue 'values;
                    }
                    work.extend(self.block_preds(block));
                }
            }
            span.length = span.length.min(length);
        }
    }
}
