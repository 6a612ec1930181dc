//! Dominators, by the semi-NCA algorithm.

use super::Cfg;
use crate::Block;
use smallvec::SmallVec;

/// Answers dominance queries in constant time.
pub struct Dominators<'a> {
    cfg: &'a Cfg,
    nodes: &'a [Node],
}

/// By rank.
#[derive(Clone, Debug)]
pub(super) struct DominatorTree(Vec<Node>);

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The block's number in a pre-order walk of the dominator tree, and the size of its subtree.
    start: u32,
    size: u32,
    /// The rank of the immediate dominator.
    parent: u32,
    /// The block's number among the vertices, which serves only to make the tree.
    vertex: u32,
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
    /// The next number that is free in its subtree of dominators.
    free: u32,
}

type Path = SmallVec<[usize; 16]>;

impl DominatorTree {
    fn new(cfg: &Cfg) -> DominatorTree {
        const UNSEEN: u32 = u32::MAX;
        let count = cfg.order().len();
        let mut nodes = vec![Node { start: 0, size: 1, parent: 0, vertex: UNSEEN }; count];
        let mut vertices = Vec::with_capacity(count);
        let mut stack = SmallVec::<[_; 16]>::from_elem((cfg.order()[0], 0), 1);
        while let Some((block, parent)) = stack.pop() {
            let node = &mut nodes[cfg.rank(block)];
            if node.vertex == UNSEEN {
                let number = vertices.len();
                node.vertex = number as u32;
                vertices.push(Vertex {
                    block,
                    idom: parent,
                    semi: number,
                    ancestor: parent,
                    least: number,
                    free: 1,
                });
                for &next in cfg.succs(block) {
                    stack.push((next, number));
                }
            }
        }

        let mut path = Path::new();
        for number in (1..count).rev() {
            let preds = cfg.preds(vertices[number].block).iter().filter(|&&pred| cfg.is_reachable(pred));
            let mut semi = number;
            for &pred in preds {
                let start = nodes[cfg.rank(pred)].vertex as usize;
                semi = semi.min(least_on_path(&mut vertices, start, number, &mut path));
            }
            (vertices[number].semi, vertices[number].least) = (semi, semi);
        }
        for number in 1..count {
            while vertices[number].idom > vertices[number].semi {
                vertices[number].idom = vertices[vertices[number].idom].idom;
            }
        }

        for vertex in vertices[1..].iter().rev() {
            let rank = cfg.rank(vertex.block);
            let parent = cfg.rank(vertices[vertex.idom].block);
            nodes[rank].parent = parent as u32;
            nodes[parent].size += nodes[rank].size;
        }
        for number in 1..count {
            let node = &mut nodes[cfg.rank(vertices[number].block)];
            let parent = vertices[number].idom;
            node.start = vertices[parent].free;
            vertices[parent].free += node.size;
            vertices[number].free = node.start + 1;
        }
        DominatorTree(nodes)
    }
}

impl<'a> Dominators<'a> {
    /// The tree is worked out once for each graph.
    pub fn new(cfg: &'a Cfg) -> Dominators<'a> {
        let DominatorTree(nodes) = cfg.dominators.get_or_init(|| DominatorTree::new(cfg));
        Dominators { cfg, nodes }
    }

    /// The numbers, in a pre-order walk of the dominator tree, of a reachable block and of all that it dominates.
    #[inline]
    pub fn span(&self, block: Block) -> std::ops::Range<u32> {
        let Node { start, size, .. } = self.nodes[self.cfg.rank(block)];
        start..start + size
    }

    /// The immediate dominator of a reachable block. That of the entry is the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.cfg.order()[self.nodes[self.cfg.rank(block)].parent as usize]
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
            let Node { start, size, .. } = self.nodes[self.cfg.rank(a)];
            self.nodes[self.cfg.rank(b)].start.wrapping_sub(start) < size
        }
    }
}

/// The least semidominator from `start` up through the vertices numbered above `current`.
fn least_on_path(vertices: &mut [Vertex], start: usize, current: usize, path: &mut Path) -> usize {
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
