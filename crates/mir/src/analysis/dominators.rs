//! Dominators, by the semi-NCA algorithm.

use super::Cfg;
use crate::Block;

/// Answers dominance queries in constant time.
pub struct Dominators<'a> {
    cfg: &'a Cfg,
    spans: &'a [(u32, u32)],
    parents: &'a [u32],
}

#[derive(Clone, Debug)]
pub(super) struct DominatorTree {
    /// By rank: the block's number in a pre-order walk of the dominator tree, and the size of its subtree.
    spans: Vec<(u32, u32)>,
    /// By rank: that of the immediate dominator.
    parents: Vec<u32>,
}

/// A block, at its number in a depth-first pre-order. The links are such numbers too.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// The parent in the search, and at the end the immediate dominator.
    idom: usize,
    semi: usize,
    /// A compressed link toward the root, and the least semidominator on the way to it.
    ancestor: usize,
    least: usize,
}

impl DominatorTree {
    fn new(cfg: &Cfg) -> DominatorTree {
        let count = cfg.order().len();
        let mut numbers = vec![usize::MAX; count];
        let mut vertices = Vec::with_capacity(count);
        let mut stack = vec![(cfg.order()[0], 0)];
        while let Some((block, parent)) = stack.pop() {
            if numbers[cfg.rank(block)] == usize::MAX {
                let number = vertices.len();
                numbers[cfg.rank(block)] = number;
                vertices.push(Vertex { block, idom: parent, semi: number, ancestor: parent, least: number });
                stack.extend(cfg.succs(block).iter().map(|&next| (next, number)));
            }
        }

        let mut path = Vec::new();
        for number in (1..count).rev() {
            let preds = cfg.preds(vertices[number].block).iter().filter(|&&pred| cfg.is_reachable(pred));
            let mut semi = number;
            for &pred in preds {
                semi = semi.min(least_on_path(&mut vertices, numbers[cfg.rank(pred)], number, &mut path));
            }
            (vertices[number].semi, vertices[number].least) = (semi, semi);
        }
        for number in 1..count {
            while vertices[number].idom > vertices[number].semi {
                vertices[number].idom = vertices[vertices[number].idom].idom;
            }
        }

        let rank = |number: usize| cfg.rank(vertices[number].block);
        let mut spans = vec![(0, 1); count];
        for number in (1..count).rev() {
            spans[rank(vertices[number].idom)].1 += spans[rank(number)].1;
        }
        let mut free = vec![1; count];
        let mut parents = vec![0; count];
        for number in 1..count {
            let parent = vertices[number].idom;
            parents[rank(number)] = rank(parent) as u32;
            let span = &mut spans[rank(number)];
            span.0 = free[parent];
            free[parent] += span.1;
            free[number] = span.0 + 1;
        }
        DominatorTree { spans, parents }
    }
}

impl<'a> Dominators<'a> {
    /// The tree is worked out once for each graph.
    pub fn new(cfg: &'a Cfg) -> Dominators<'a> {
        let DominatorTree { spans, parents } = cfg.dominators.get_or_init(|| DominatorTree::new(cfg));
        Dominators { cfg, spans, parents }
    }

    /// The numbers, in a pre-order walk of the dominator tree, of a reachable block and of all that it dominates.
    #[inline]
    pub fn span(&self, block: Block) -> std::ops::Range<u32> {
        let (start, size) = self.spans[self.cfg.rank(block)];
        start..start + size
    }

    /// The immediate dominator of a reachable block. That of the entry is the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.cfg.order()[self.parents[self.cfg.rank(block)] as usize]
    }

    /// The reachable blocks, by their numbers in [`Dominators::span`].
    pub fn preorder(&self) -> Vec<Block> {
        let mut blocks = self.cfg.order().to_vec();
        for &block in self.cfg.order().iter() {
            blocks[self.span(block).start as usize] = block;
        }
        blocks
    }

    /// Whether every path to the reachable block `b` goes through `a`.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.cfg.is_reachable(a) && {
            let (start, size) = self.spans[self.cfg.rank(a)];
            self.spans[self.cfg.rank(b)].0.wrapping_sub(start) < size
        }
    }
}

/// The least semidominator from `start` up through the vertices numbered above `current`.
fn least_on_path(vertices: &mut [Vertex], start: usize, current: usize, path: &mut Vec<usize>) -> usize {
    let mut top = start;
    while top > current && vertices[top].ancestor > current {
        path.push(top);
        top = vertices[top].ancestor;
    }
    while let Some(below) = path.pop() {
        vertices[below].least = vertices[below].least.min(vertices[top].least);
        vertices[below].ancestor = vertices[top].ancestor;
        top = below;
    }
    vertices[start].least
}
