//! The control-flow graph.

use super::Loops;
use super::dominators::DominatorTree;
use crate::{Block, EntityRef, Function};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Default, Debug)]
struct Node {
    succs: (u32, u32),
    preds: (u32, u32),
    /// The place in the layout, plus one; zero for a block that is not in it.
    position: u32,
    /// The place in reverse post-order, plus one; zero for an unreachable block.
    rank: u32,
}

/// Successors and predecessors, each listed once, and a reverse post-order of the reachable blocks.
#[derive(Clone, Debug)]
pub struct Cfg {
    nodes: Vec<Node>,
    /// All successors, and then all predecessors.
    edges: Vec<Block>,
    order: Vec<Block>,
    /// The number of blocks in the layout.
    length: usize,
    pub(super) dominators: OnceLock<DominatorTree>,
    loops: OnceLock<Loops>,
}

/// Visits where the block at `position`, counted from 1, may go next. A target may come several times.
#[inline]
fn for_each_target(func: &Function, position: u32, visit: impl FnMut(Block)) {
    func.for_each_target(
        func.layout[position as usize - 1],
        func.layout.get(position as usize).copied(),
        visit,
    );
}

impl Function {
    /// The graph, with the analyses that have been made of it. They are kept from pass to pass for as long as they are
    /// true. That is checked here, so no edit can forget to say that it spoils them.
    pub fn cfg(&mut self) -> Arc<Cfg> {
        let cfg = self
            .kept_cfg
            .take()
            .filter(|kept| kept.describes(self))
            .unwrap_or_else(|| Arc::new(Cfg::new(self)));
        self.kept_cfg.insert(cfg).clone()
    }

    /// Frees the graph and its analyses.
    pub fn forget_cfg(&mut self) {
        self.kept_cfg = None;
    }

    /// For a pass that changes the order of the graph, with [`Cfg::prefer`].
    pub fn own_cfg(&mut self, cfg: Arc<Cfg>) -> Cfg {
        self.forget_cfg();
        Arc::unwrap_or_clone(cfg)
    }
}

impl Cfg {
    /// The function must have a block. Predecessors are listed in layout order.
    pub fn new(func: &Function) -> Cfg {
        let mut nodes = vec![Node::default(); func.blocks.len()];
        let mut edges = Vec::with_capacity(func.layout.len() * 4);
        for (position, &block) in (1..).zip(&func.layout) {
            let start = edges.len() as u32;
            // Until the predecessors are placed, `preds` holds the last one seen and their count.
            let add = |target: Block| {
                let seen = &mut nodes[target.index()].preds;
                if seen.0 != position {
                    *seen = (position, seen.1 + 1);
                    edges.push(target);
                }
            };
            for_each_target(func, position, add);
            let node = &mut nodes[block.index()];
            node.succs = (start, edges.len() as u32);
            node.position = position;
        }

        let mut total = edges.len() as u32;
        for node in &mut nodes {
            (node.preds, total) = ((total, total), total + node.preds.1);
        }
        edges.extend_from_within(..);
        for &block in &func.layout {
            let (start, end) = nodes[block.index()].succs;
            for edge in start as usize..end as usize {
                let end = &mut nodes[edges[edge].index()].preds.1;
                edges[*end as usize] = block;
                *end += 1;
            }
        }

        let mut cfg = Cfg {
            nodes,
            edges,
            order: Vec::with_capacity(func.layout.len()),
            length: func.layout.len(),
            dominators: OnceLock::new(),
            loops: OnceLock::new(),
        };
        cfg.walk(func.layout[0]);
        cfg
    }

    /// Whether [`Cfg::new`] would give the same graph.
    fn describes(&self, func: &Function) -> bool {
        if self.nodes.len() != func.blocks.len() || self.length != func.layout.len() {
            return false;
        }
        // By block: the position of its latest predecessor.
        let mut seen = SmallVec::<[u32; 64]>::from_elem(0, self.nodes.len());
        let seen = &mut seen[..];
        (1..).zip(&func.layout).all(|(position, &block)| {
            let mut expected = self.succs(block).iter();
            let mut agrees = self.nodes[block.index()].position == position;
            for_each_target(func, position, |target| {
                if std::mem::replace(&mut seen[target.index()], position) != position {
                    agrees &= expected.next() == Some(&target);
                }
            });
            agrees && expected.next().is_none()
        })
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(self))
    }

    /// The loops, for a pass that goes on to change the graph.
    pub fn take_loops(&mut self) -> Loops {
        self.loops.take().unwrap_or_else(|| Loops::new(self))
    }

    /// Sorts each block's successors by `key` and redoes the order, so that where there is a choice the
    /// successor with the lowest key directly follows its block.
    pub fn prefer<K: Ord>(&mut self, key: impl Fn(Block) -> K) {
        let nodes = &self.nodes;
        for node in nodes {
            let succs = &mut self.edges[node.succs.0 as usize..node.succs.1 as usize];
            succs.sort_unstable_by_key(|&block| (key(block), nodes[block.index()].position));
        }
        for node in self.nodes.iter_mut() {
            node.rank = 0;
        }
        self.walk(self.order[0]);
        // These go by rank.
        self.dominators.take();
        self.loops.take();
    }

    fn walk(&mut self, entry: Block) {
        self.order.clear();
        let mut stack = SmallVec::<[_; 32]>::new();
        let Cfg { nodes, edges, order, .. } = self;
        nodes[entry.index()].rank = 1;
        // The block in hand, and the successors that it has left.
        let mut top = (entry, nodes[entry.index()].succs);
        loop {
            let (block, (start, end)) = &mut top;
            if start == end {
                order.push(*block);
                let Some(below) = stack.pop() else { break };
                top = below;
                continue;
            }
            *end -= 1;
            let next = edges[*end as usize];
            let node = &mut nodes[next.index()];
            if std::mem::replace(&mut node.rank, 1) == 0 {
                stack.push(std::mem::replace(&mut top, (next, node.succs)));
            }
        }
        self.order.reverse();
        for (rank, block) in (1..).zip(&self.order) {
            self.nodes[block.index()].rank = rank;
        }
    }

    /// The number of blocks that the function has ever had.
    pub(super) fn block_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        let (start, end) = self.nodes[block.index()].succs;
        &self.edges[start as usize..end as usize]
    }

    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        let (start, end) = self.nodes[block.index()].preds;
        &self.edges[start as usize..end as usize]
    }

    /// The reachable blocks in reverse post-order.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The index of a reachable block in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.nodes[block.index()].rank as usize - 1
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block.index()].rank != 0
    }

    #[inline]
    pub fn is_in_layout(&self, block: Block) -> bool {
        self.nodes[block.index()].position != 0
    }
}
