//! Natural loops: a header, and the blocks that it dominates and that lead back to it.
//!
//! A cycle that has two ways in is not one, but it may hold one, or lie in one. So an edge that goes backwards in reverse
//! post-order may be a way into a loop, and only [`Loops::contains`] tells.

use super::{Cfg, Dominators};
use crate::{Block, Function, Traits};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

#[derive(Clone, Default, Debug)]
pub struct Loops {
    depths: SecondaryMap<Block, u32>,
    /// That of the innermost loop around each block.
    headers: SecondaryMap<Block, Option<Block>>,
    /// For a header: that of the loop around its own.
    outers: SecondaryMap<Block, Option<Block>>,
    /// For the header of a loop that has no other inside it: the block outside that dominates it.
    approaches: SecondaryMap<Block, Option<Block>>,
    /// For a header: the numbers of its loop and those inside it, in a pre-order walk of the nest.
    spans: SecondaryMap<Block, Range<u32>>,
}

/// A loop with no loop and no call in it, where a value is worth a register from end to end.
#[derive(Clone, Copy)]
pub struct TightLoop {
    pub header: Block,
    /// Every way into the loop has passed the end of this block.
    pub approach: Block,
}

impl Loops {
    /// The number of loops around a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.depths[block]
    }

    /// The header of the innermost loop around a block.
    pub fn header(&self, block: Block) -> Option<Block> {
        self.headers[block]
    }

    /// The header of the loop around the one that `header` begins.
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.outers[header]
    }

    /// Whether `block` is in the loop that `header` begins, or in one inside that.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.headers[block].is_some_and(|inner| self.spans[header].contains(&self.spans[inner].start))
    }

    /// Whether `block` chooses among many ways on each turn of a loop, as an interpreter does.
    #[inline]
    pub fn is_dispatch(&self, cfg: &Cfg, block: Block) -> bool {
        const MANY_WAYS: usize = 16;
        cfg.succs(block).len() >= MANY_WAYS && self.depth(block) > 0
    }

    /// The tight loop that each block is in. A call that is rarely made does not count.
    pub fn tight(&self, func: &Function) -> SecondaryMap<Block, Option<TightLoop>> {
        let mut approaches = self.approaches.clone();
        let mut loops = SecondaryMap::new();
        let members = || self.headers.iter().filter_map(|(block, &header)| Some((block, header?)));
        for (block, header) in members().filter(|&(block, _)| !func.blocks[block].cold) {
            approaches[header].take_if(|_| func.insts(block).any(|inst| func.is(inst, Traits::CALL)));
        }
        // From the last, so that the map grows once.
        for (block, header) in members().rev() {
            if let Some(approach) = approaches[header] {
                loops[block] = Some(TightLoop { header, approach });
            }
        }
        loops
    }

    pub fn new(cfg: &Cfg) -> Loops {
        let mut loops = Loops::default();
        let order = cfg.order();
        let has_back_edge =
            |block: Block| cfg.succs(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block));
        if !order.iter().copied().any(has_back_edge) {
            return loops;
        }

        // All by rank. Inner loops are found first, and collapsed into their headers.
        let dominators = Dominators::new(cfg);
        let mut enclosing = vec![None; order.len()];
        let mut is_header = vec![false; order.len()];
        let mut collapsed: Vec<usize> = (0..order.len()).collect();
        let mut sizes = vec![0; order.len()];
        let mut work = Vec::new();
        let preds =
            |rank: usize| cfg.preds(order[rank]).iter().copied().filter(|&pred| cfg.is_reachable(pred));
        for header in (0..order.len()).rev() {
            work.extend(preds(header).filter(|&pred| dominators.dominates(order[header], pred)));
            is_header[header] = !work.is_empty();
            sizes[header] = u32::from(is_header[header]);
            while let Some(block) = work.pop() {
                let mut member = cfg.rank(block);
                while collapsed[member] != member {
                    collapsed[member] = collapsed[collapsed[member]];
                    member = collapsed[member];
                }
                if member != header {
                    collapsed[member] = header;
                    enclosing[member] = Some(header);
                    sizes[header] += sizes[member];
                    work.extend(preds(member));
                }
            }
        }
        // The next number that is free in each loop. The last place stands for the whole function.
        let mut free = vec![0; order.len() + 1];
        loops.depths.resize(cfg.block_count());
        loops.headers.resize(cfg.block_count());
        loops.outers.resize(cfg.block_count());
        loops.approaches.resize(cfg.block_count());
        loops.spans.resize(cfg.block_count());
        for (rank, &block) in order.iter().enumerate() {
            let outer = enclosing[rank].map(|header| order[header]);
            loops.depths[block] = outer.map_or(0, |header| loops.depths[header]) + u32::from(is_header[rank]);
            loops.headers[block] = if is_header[rank] { Some(block) } else { outer };
            if is_header[rank] {
                loops.outers[block] = outer;
                let around = enclosing[rank].unwrap_or(order.len());
                loops.spans[block] = free[around]..free[around] + sizes[rank];
                free[around] += sizes[rank];
                free[rank] = loops.spans[block].start + 1;
                let approach = Some(dominators.parent(block));
                loops.approaches[block] =
                    approach.filter(|&approach| loops.depths[approach] < loops.depths[block]);
                if let Some(outer) = outer {
                    loops.approaches[outer] = None;
                }
            }
        }
        loops
    }
}
