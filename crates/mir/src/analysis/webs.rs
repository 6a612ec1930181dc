//! Values that should share a register or a kind of one, and their votes on it.

use crate::{EntityRef, Function, Reg};

/// Disjoint sets of registers. The root of each has the sum of its votes.
pub struct Webs(Vec<Node>);

struct Node {
    parent: u32,
    votes: i32,
}

impl Webs {
    pub fn new(func: &Function) -> Webs {
        Webs((0..func.regs.len() as u32).map(|parent| Node { parent, votes: 0 }).collect())
    }

    #[inline]
    fn root(&mut self, reg: Reg) -> usize {
        let nodes = &mut self.0[..];
        let mut at = reg.index();
        while nodes[at].parent as usize != at {
            nodes[at].parent = nodes[nodes[at].parent as usize].parent;
            at = nodes[at].parent as usize;
        }
        at
    }

    pub fn join(&mut self, a: Reg, b: Reg) {
        let a = self.root(a);
        let b = self.root(b);
        if a != b {
            self.0[b].parent = a as u32;
            self.0[a].votes += self.0[b].votes;
        }
    }

    #[inline]
    pub fn vote(&mut self, reg: Reg, weight: i32) {
        let root = self.root(reg);
        self.0[root].votes += weight;
    }

    pub fn votes(&mut self, reg: Reg) -> i32 {
        let root = self.root(reg);
        self.0[root].votes
    }
}
