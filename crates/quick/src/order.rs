//! The order of the blocks, and the loops in it.
//!
//! The order is the layout, except that a block waits until one of its predecessors is placed. So a definition comes before
//! its uses. A *loop* is the stretch of positions from the target of a backward edge to its source, made longer until it holds
//! every loop that begins in it. That needs no dominators, and serves for any graph.

use cranelift_entity::packed_option::PackedOption;
use mirlin_mir::{Block, EntityRef, Function};

/// A search that climbs through more loops than this takes the outermost, which is always safe.
const MAX_CLIMB: usize = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockFacts {
    /// Counted from 1. Zero if control cannot reach the block.
    pub position: u32,
    /// The edges that lead to it.
    pub entries: u32,
    /// The block after it in the layout.
    pub next: PackedOption<Block>,
    is_reached: bool,
    is_waiting: bool,
}

/// What is at one position.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stop {
    pub block: PackedOption<Block>,
    /// The end of the loop that begins here, or zero.
    pub loop_end: u32,
    pub has_inner_loop: bool,
    /// The start of the nearest loop that begins earlier and holds this position, and the end of the outermost.
    outer: u32,
    outermost_end: u32,
    /// The blocks that have a call, up to and including this one.
    pub calls: u32,
    /// A path from here may read a value that was made before.
    pub needs_values: bool,
}

#[derive(Default)]
pub(crate) struct Order {
    blocks: Vec<BlockFacts>,
    /// The first stands for no block.
    pub stops: Vec<Stop>,
    ready: Vec<Block>,
    open: Vec<u32>,
}

impl Order {
    pub fn find(&mut self, func: &Function) {
        self.blocks.clear();
        self.blocks.resize(func.blocks.len(), BlockFacts::default());
        self.stops.clear();
        self.stops.push(Stop::default());
        self.blocks[func.layout[0].index()].is_reached = true;
        let mut has_loops = false;
        for (index, &block) in func.layout.iter().enumerate() {
            let facts = &mut self.blocks[block.index()];
            facts.next = func.layout.get(index + 1).copied().into();
            facts.is_waiting = !facts.is_reached;
            let mut next = facts.is_reached.then_some(block);
            while let Some(block) = next {
                has_loops |= self.place(func, block);
                next = self.ready.pop();
            }
        }
        if has_loops {
            self.nest_loops();
        }
    }

    /// Returns whether the block has a backward edge.
    fn place(&mut self, func: &Function, block: Block) -> bool {
        let position = self.stops.len() as u32;
        self.stops.push(Stop { block: block.into(), ..Stop::default() });
        self.blocks[block.index()].position = position;
        let mut goes_back = false;
        func.for_each_target(block, self.blocks[block.index()].next.expand(), |target| {
            self.stops[position as usize].needs_values = true;
            let facts = &mut self.blocks[target.index()];
            facts.entries += 1;
            if facts.position != 0 {
                self.stops[facts.position as usize].loop_end = position;
                goes_back = true;
            } else if !std::mem::replace(&mut facts.is_reached, true) && facts.is_waiting {
                self.ready.push(target);
            }
        });
        goes_back
    }

    fn nest_loops(&mut self) {
        let Order { stops, open, .. } = self;
        for start in (1..stops.len()).rev() {
            if stops[start].loop_end == 0 {
                continue;
            }
            while let Some(inner) = open.pop_if(|inner| *inner <= stops[start].loop_end) {
                stops[start].loop_end = stops[start].loop_end.max(stops[inner as usize].loop_end);
                stops[start].has_inner_loop = true;
            }
            open.push(start as u32);
        }
        open.clear();
        for position in 1..stops.len() {
            while open.pop_if(|start| stops[*start as usize].loop_end < position as u32).is_some() {}
            stops[position].outer = open.last().copied().unwrap_or(0);
            if stops[position].loop_end != 0 {
                open.push(position as u32);
            }
            stops[position].outermost_end = open.first().map_or(0, |&start| stops[start as usize].loop_end);
        }
        open.clear();
    }

    #[inline]
    pub fn of(&self, block: Block) -> &BlockFacts {
        &self.blocks[block.index()]
    }

    #[inline]
    pub fn at(&self, position: u32) -> &Stop {
        &self.stops[position as usize]
    }

    /// The block at a position, if the order is so long.
    #[inline]
    pub fn block_at(&self, position: u32) -> Option<Block> {
        self.stops.get(position as usize)?.block.expand()
    }

    /// The end of the outermost loop that holds `position` and begins after `start`, or zero.
    #[inline]
    pub fn end_of_loops(&self, start: u32, position: u32) -> u32 {
        let mut end = 0;
        let mut next = position;
        for _ in 0..MAX_CLIMB {
            if next <= start {
                return end;
            }
            end = self.at(next).loop_end;
            next = self.at(next).outer;
        }
        self.at(position).outermost_end
    }
}
