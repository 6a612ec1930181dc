//! Natural loops: a header, and the blocks that it dominates and that lead back to it.
//!
//! A cycle that has two ways in is not one, but it may hold one, or lie in one. So an edge that goes backwards in reverse
//! post-order may be a way into a loop, and only [`Loops::contains`] tells.

use super::{Cfg, Dominators};
use crate::{Block, Function, Traits};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Default, Debug)]
pub struct Loops {
    /// Empty if there is no loop.
    blocks: SecondaryMap<Block, Nesting>,
}

/// A block's place among the loops.
#[derive(Clone, Default, Debug)]
struct Nesting {
    depth: u32,
    /// That of the innermost loop around it.
    header: PackedOption<Block>,
    /// For a header: that of the loop around its own.
    outer: PackedOption<Block>,
    /// For the header of a loop that has no other inside it: the block outside that dominates it.
    approach: PackedOption<Block>,
    /// For a header: the numbers of its loop and those inside it, in a pre-order walk of the nest.
    span: Range<u32>,
}

/// A block while loops are being found. Its links are ranks.
#[derive(Clone, Copy)]
struct Member {
    /// The header of the innermost loop around it, other than its own.
    enclosing: Option<u32>,
    /// A compressed link toward the header of the outermost loop that has been found around it.
    collapsed: u32,
    /// For a header: how many loops its own holds, with itself. For any other block, zero.
    loop_count: u32,
    /// For a header: the next number that is free in its loop.
    free: u32,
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
        self.blocks[block].depth
    }

    /// The header of the innermost loop around a block.
    pub fn header(&self, block: Block) -> Option<Block> {
        self.blocks[block].header.expand()
    }

    /// The header of the loop around the one that `header` begins.
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.blocks[header].outer.expand()
    }

    /// Whether `block` is in the loop that `header` begins, or in one inside that.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.header(block)
            .is_some_and(|inner| self.blocks[header].span.contains(&self.blocks[inner].span.start))
    }

    /// Whether `block` chooses among many ways on each turn of a loop, as an interpreter does.
    #[inline]
    pub fn is_dispatch(&self, cfg: &Cfg, block: Block) -> bool {
        const MANY_WAYS: usize = 16;
        cfg.succs(block).len() >= MANY_WAYS && self.depth(block) > 0
    }

    /// The tight loop that each block is in. A call that is rarely made does not count.
    pub fn tight(&self, func: &Function) -> SecondaryMap<Block, Option<TightLoop>> {
        let mut loops = SecondaryMap::new();
        loops.resize(self.blocks.values().len());
        for (header, nesting) in self.blocks.iter() {
            loops[header] = nesting.approach.map(|approach| TightLoop { header, approach });
        }
        let members =
            || self.blocks.iter().filter_map(|(block, nesting)| Some((block, nesting.header.expand()?)));
        for (block, header) in members().filter(|&(block, _)| !func.blocks[block].cold) {
            loops[header].take_if(|_| func.insts(block).any(|inst| func.is(inst, Traits::CALL)));
        }
        for (block, header) in members() {
            loops[block] = loops[header];
        }
        loops
    }

    pub fn new(cfg: &Cfg) -> Loops {
        let order = cfg.order();
        let has_back_edge =
            |block: Block| cfg.succs(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block));
        if !order.iter().copied().any(has_back_edge) {
            return Loops::default();
        }

        let dominators = Dominators::new(cfg);
        let mut members = find_members(cfg, &dominators);
        let mut blocks = SecondaryMap::<Block, Nesting>::new();
        blocks.resize(cfg.block_count());
        let mut free_outside = 0;
        for (rank, &block) in order.iter().enumerate() {
            let Member { enclosing, loop_count, .. } = members[rank];
            let outer = enclosing.map(|header| order[header as usize]);
            let depth = outer.map_or(0, |header| blocks[header].depth);
            if loop_count == 0 {
                blocks[block] = Nesting { depth, header: outer.into(), ..Nesting::default() };
                continue;
            }
            let free = enclosing.map_or(&mut free_outside, |header| &mut members[header as usize].free);
            let span = *free..*free + loop_count;
            *free = span.end;
            members[rank].free = span.start + 1;
            let approach = dominators.parent(block);
            let is_outside = approach != block && blocks[approach].depth <= depth;
            blocks[block] = Nesting {
                depth: depth + 1,
                header: block.into(),
                outer: outer.into(),
                approach: is_outside.then_some(approach).into(),
                span,
            };
            if let Some(outer) = outer {
                blocks[outer].approach = None.into();
            }
        }
        Loops { blocks }
    }
}

/// By rank. Inner loops are found first, and collapsed into their headers.
fn find_members(cfg: &Cfg, dominators: &Dominators<'_>) -> Vec<Member> {
    let order = cfg.order();
    let alone = |rank| Member { enclosing: None, collapsed: rank, loop_count: 0, free: 0 };
    let mut members: Vec<_> = (0..order.len() as u32).map(alone).collect();
    let mut work = SmallVec::<[Block; 16]>::new();
    let preds = |rank: usize| cfg.preds(order[rank]).iter().copied().filter(|&pred| cfg.is_reachable(pred));
    for header in (0..order.len()).rev() {
        for latch in preds(header).filter(|&pred| dominators.dominates(order[header], pred)) {
            members[header].loop_count = 1;
            work.push(latch);
        }
        while let Some(block) = work.pop() {
            let mut rank = cfg.rank(block);
            while members[rank].collapsed as usize != rank {
                members[rank].collapsed = members[members[rank].collapsed as usize].collapsed;
                rank = members[rank].collapsed as usize;
            }
            if rank != header {
                members[rank].collapsed = header as u32;
                members[rank].enclosing = Some(header as u32);
                members[header].loop_count += members[rank].loop_count;
                work.extend(preds(rank));
            }
        }
    }
    members
}
