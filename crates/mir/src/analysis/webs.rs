//! Values that should share a kind of register, and the kind that most of their uses want.

use crate::{Bank, EntityRef, Function, Reg};

/// Disjoint sets of registers. The root of each has its votes for floats, less those for integers.
pub struct Webs {
    parents: Vec<u32>,
    votes: Vec<i32>,
}

impl Webs {
    pub fn new(func: &Function) -> Webs {
        Webs { parents: (0..func.regs.len() as u32).collect(), votes: vec![0; func.regs.len()] }
    }

    fn root(&mut self, reg: Reg) -> usize {
        let mut at = reg.index();
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    pub fn join(&mut self, a: Reg, b: Reg) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[b] = a as u32;
            self.votes[a] += self.votes[b];
        }
    }

    pub fn vote(&mut self, reg: Reg, bank: Bank) {
        let root = self.root(reg);
        self.votes[root] += if bank == Bank::Fpr { 1 } else { -1 };
    }

    pub fn winner(&mut self, reg: Reg) -> Bank {
        let root = self.root(reg);
        if self.votes[root] > 0 { Bank::Fpr } else { Bank::Gpr }
    }
}
