//! The control-flow graph.

use crate::{Block, EntityRef, Function, Operand};

#[derive(Clone, Copy, Default)]
struct Node {
    succs: (u32, u32),
    preds: (u32, u32),
    /// The place in the layout, plus one; zero for a block that is not in it.
    position: u32,
    /// The place in reverse post-order, plus one; zero for an unreachable block.
    rank: u32,
}

/// Successors and predecessors, each listed once, and a reverse post-order of the reachable blocks.
pub struct Cfg {
    nodes: Vec<Node>,
    succs: Vec<Block>,
    preds: Vec<Block>,
    order: Vec<Block>,
}

impl Cfg {
    /// The function must have a block. Predecessors are listed in layout order.
    pub fn new(func: &Function) -> Cfg {
        let mut nodes = vec![Node::default(); func.blocks.len()];
        let mut succs = Vec::with_capacity(func.layout.len() * 2);
        for (position, &block) in (1..).zip(&func.layout) {
            let start = succs.len() as u32;
            // Until the predecessors are placed, `preds` holds the last one seen and their count.
            let mut add = |target: Block| {
                let seen = &mut nodes[target.index()].preds;
                if seen.0 != position {
                    *seen = (position, seen.1 + 1);
                    succs.push(target);
                }
            };
            for inst in func.terminators(block) {
                for operand in func.operands(inst) {
                    match *operand {
                        Operand::Block(target) => add(target),
                        Operand::JumpTable(table) => {
                            func.jump_tables[table].iter().copied().for_each(&mut add)
                        }
                        _ => {}
                    }
                }
            }
            if let Some(&next) = func.layout.get(position as usize).filter(|_| func.falls_through(block)) {
                add(next);
            }
            let node = &mut nodes[block.index()];
            (node.succs, node.position) = ((start, succs.len() as u32), position);
        }

        let mut total = 0;
        for node in &mut nodes {
            (node.preds, total) = ((total, total), total + node.preds.1);
        }
        let mut preds = succs.clone();
        for &block in &func.layout {
            let (start, end) = nodes[block.index()].succs;
            for target in &succs[start as usize..end as usize] {
                let end = &mut nodes[target.index()].preds.1;
                preds[*end as usize] = block;
                *end += 1;
            }
        }

        let mut cfg = Cfg { nodes, succs, preds, order: Vec::with_capacity(func.layout.len()) };
        cfg.walk(func.layout[0]);
        cfg
    }

    /// Sorts each block's successors by `key` and redoes the order, so that where there is a choice the
    /// successor with the lowest key directly follows its block.
    pub fn prefer<K: Ord>(&mut self, key: impl Fn(Block) -> K) {
        let nodes = &self.nodes;
        for node in nodes {
            let succs = &mut self.succs[node.succs.0 as usize..node.succs.1 as usize];
            succs.sort_unstable_by_key(|&block| (key(block), nodes[block.index()].position));
        }
        self.nodes.iter_mut().for_each(|node| node.rank = 0);
        self.walk(self.order[0]);
    }

    fn walk(&mut self, entry: Block) {
        self.order.clear();
        let mut stack = Vec::with_capacity(self.order.capacity());
        stack.push((entry, self.succs(entry).len()));
        self.nodes[entry.index()].rank = 1;
        while let Some((block, left)) = stack.last_mut() {
            if *left == 0 {
                self.order.push(*block);
                stack.pop();
                continue;
            }
            *left -= 1;
            let next = self.succs(*block)[*left];
            if std::mem::replace(&mut self.nodes[next.index()].rank, 1) == 0 {
                stack.push((next, self.succs(next).len()));
            }
        }
        self.order.reverse();
        for (rank, block) in (1..).zip(&self.order) {
            self.nodes[block.index()].rank = rank;
        }
    }

    #[inline]
    pub fn succs(&self, block: Block) -> &[Block] {
        let (start, end) = self.nodes[block.index()].succs;
        &self.succs[start as usize..end as usize]
    }

    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        let (start, end) = self.nodes[block.index()].preds;
        &self.preds[start as usize..end as usize]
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
