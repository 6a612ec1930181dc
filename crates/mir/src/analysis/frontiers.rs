//! Iterated dominance frontiers, in time that follows the size of the answer.
//!
//! The frontiers themselves are never stored, since in a nest of loops that takes quadratic space. Instead the edges
//! into merge blocks are sorted by the pre-order number of their source, which makes those that leave a block's
//! subtree one run. A tree of extremes over them finds the few in the run that reach the block's frontier.

use super::{Cfg, Dominators};
use crate::Block;
use std::ops::Range;

/// Of one edge, or the extremes over several. All are pre-order numbers.
#[derive(Clone, Copy)]
struct Bounds {
    /// The previous source of an edge to the same target, or else the target's dominator. The edge speaks for its
    /// target in the subtrees that begin after this.
    after: u32,
    /// The target's immediate dominator.
    dominator: u32,
}

const NO_EDGE: Bounds = Bounds { after: u32::MAX, dominator: 0 };

pub struct Frontiers<'a> {
    dominators: &'a Dominators<'a>,
    /// The source's number, and the target.
    edges: Vec<(u32, Block)>,
    /// A complete binary tree, from index 1, whose leaves are the edges.
    tree: Vec<Bounds>,
    /// By number: an ancestor, placed so that any climb takes a logarithmic number of leaps.
    leaps: Vec<Block>,
}

impl<'a> Frontiers<'a> {
    pub fn new(cfg: &Cfg, dominators: &'a Dominators<'a>, preorder: &[Block]) -> Frontiers<'a> {
        let number = |block: Block| dominators.span(block).start;
        let mut previous: Vec<_> = preorder.iter().map(|&block| number(dominators.parent(block))).collect();
        let mut edges = Vec::new();
        let mut leaves = Vec::new();
        for (source, &block) in (0..).zip(preorder) {
            for &target in cfg.succs(block).iter().filter(|&&target| cfg.preds(target).len() > 1) {
                let after = std::mem::replace(&mut previous[number(target) as usize], source);
                edges.push((source, target));
                leaves.push(Bounds { after, dominator: number(dominators.parent(target)) });
            }
        }
        let mut leaps = vec![preorder[0]];
        let mut depths = vec![0u32];
        for &block in &preorder[1..] {
            let parent = dominators.parent(block);
            let [near, far] = [1, 2].map(|count| (0..count).fold(parent, |at, _| leaps[number(at) as usize]));
            let [own, near_depth, far_depth] = [parent, near, far].map(|at| depths[number(at) as usize]);
            leaps.push(if own - near_depth == near_depth - far_depth { far } else { parent });
            depths.push(own + 1);
        }
        let width = leaves.len().next_power_of_two();
        let mut frontiers = Frontiers { dominators, edges, tree: vec![NO_EDGE; 2 * width], leaps };
        frontiers.tree[width..][..leaves.len()].copy_from_slice(&leaves);
        for node in (1..width).rev() {
            frontiers.update(node);
        }
        frontiers
    }

    fn update(&mut self, node: usize) {
        let left = self.tree[2 * node];
        let right = self.tree[2 * node + 1];
        self.tree[node] =
            Bounds { after: left.after.min(right.after), dominator: left.dominator.max(right.dominator) };
    }

    fn set_leaf(&mut self, leaf: usize, bounds: Bounds) {
        self.tree[leaf] = bounds;
        for level in 1..=leaf.ilog2() {
            self.update(leaf >> level);
        }
    }

    fn common_dominator(&self, mut block: Block, other: Block) -> Block {
        while !self.dominators.dominates(block, other) {
            let leap = self.leaps[self.dominators.span(block).start as usize];
            block = if self.dominators.dominates(leap, other) { self.dominators.parent(block) } else { leap };
        }
        block
    }

    /// Where values that are written in `blocks`, given in pre-order, meet. A block may be listed twice.
    ///
    /// This leaves out what their common dominator does not strictly dominate, since some path gets there with no write.
    pub fn iterated(&mut self, blocks: &[Block]) -> Vec<Block> {
        let (Some(&first), Some(&last)) = (blocks.first(), blocks.last()) else { return Vec::new() };
        let top = self.dominators.span(self.common_dominator(first, last)).start;
        let mut found = blocks.to_vec();
        let mut taken = Vec::new();
        let width = self.tree.len() / 2;
        let mut next = 0;
        let mut search = Vec::<(usize, Range<usize>)>::new();
        while let Some(&block) = found.get(next) {
            next += 1;
            let span = self.dominators.span(block);
            let [start, end] =
                [span.start, span.end].map(|at| self.edges.partition_point(|edge| edge.0 < at));
            search.push((1, 0..width));
            while let Some((node, run)) = search.pop() {
                let bounds = self.tree[node];
                if run.end <= start
                    || end <= run.start
                    || bounds.after >= span.start
                    || bounds.dominator < top
                {
                    continue;
                }
                if node >= width {
                    // Taking the edge out keeps it from being found for each block around it.
                    found.push(self.edges[run.start].1);
                    taken.push((node, bounds));
                    self.set_leaf(node, NO_EDGE);
                } else {
                    let middle = run.start.midpoint(run.end);
                    search.extend([(2 * node, run.start..middle), (2 * node + 1, middle..run.end)]);
                }
            }
        }
        for (leaf, bounds) in taken {
            self.set_leaf(leaf, bounds);
        }
        found.split_off(blocks.len())
    }
}
