//! Values that should share a register or a kind of one, and their votes on it.

use crate::{EntityRef, Function, Reg};

/// Disjoint sets of registers. The root of each has the sum of its votes.
pub struct Webs {
    parents: Vec<u32>,
    votes: Vec<i32>,
}

impl Webs {
    pub fn new(func: &Function) -> Webs {
        Webs { parents: (0..func.regs.len() as u32).collect(), votes: vec![0; func.regs.len()] }
    }

    #[inline]
    fn root(&mut self, reg: Reg) -> usize {
        let mut at = reg.index();
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    pub fn join(&mut self, a: Reg, b: Reg) {
        let a = self.root(a);
        let b = self.root(b);
        if a != b {
            self.parents[b] = a as u32;
            self.votes[a] += self.votes[b];
        }
    }

    #[inline]
    pub fn vote(&mut self, reg: Reg, weight: i32) {
        let root = self.root(reg);
        self.votes[root] += weight;
    }

    pub fn votes(&mut self, reg: Reg) -> i32 {
        let root = self.root(reg);
        self.votes[root]
    }
}
