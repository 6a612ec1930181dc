//! Persistent maps from small numbers to numbers that are not zero.
//!
//! A data-flow analysis keeps one for each block. They share what they have in common, so to copy one is free, and to
//! join or compare two costs what they differ in, however many keys there are.

use rustc_hash::FxHashMap;

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;

/// One map in a [`Tries`]. The default is empty.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Trie(u32);

impl Trie {
    pub const EMPTY: Trie = Trie(0);
}

pub struct Tries {
    /// The children of a node on the lowest level are values. Node 0 is empty, on every level.
    nodes: Vec<[u32; WIDTH]>,
    /// How far a key is shifted to index the root.
    top: u32,
    /// Whether a join keeps the keys that only one side has.
    is_union: bool,
    joined: FxHashMap<(u32, u32), u32>,
}

impl Tries {
    pub fn new(keys: usize, is_union: bool) -> Tries {
        let top = keys.max(1).ilog2() / BITS * BITS;
        Tries { nodes: vec![[0; WIDTH]], top, is_union, joined: FxHashMap::default() }
    }

    /// Zero if the key is absent.
    #[inline]
    pub fn get(&self, trie: Trie, key: u32) -> u32 {
        let shifts = (0..=self.top / BITS).rev().map(|level| level * BITS);
        shifts.fold(trie.0, |node, shift| self.nodes[node as usize][(key >> shift) as usize % WIDTH])
    }

    pub fn set(&mut self, trie: &mut Trie, key: u32, value: u32) {
        trie.0 = self.set_below(trie.0, self.top, key, value);
    }

    fn set_below(&mut self, node: u32, shift: u32, key: u32, value: u32) -> u32 {
        let mut children = self.nodes[node as usize];
        let child = &mut children[(key >> shift) as usize % WIDTH];
        *child = if shift == 0 { value } else { self.set_below(*child, shift - BITS, key, value) };
        self.node_with(children, [node; 2])
    }

    fn node_with(&mut self, children: [u32; WIDTH], [a, b]: [u32; 2]) -> u32 {
        [0, a, b].into_iter().find(|&node| self.nodes[node as usize] == children).unwrap_or_else(|| {
            self.nodes.push(children);
            self.nodes.len() as u32 - 1
        })
    }

    /// `join` is given two values that differ, and must always give the same for them. If the result has the same
    /// contents as `a`, it is `a`.
    pub fn join(&mut self, a: Trie, b: Trie, join: &mut impl FnMut(u32, u32) -> u32) -> Trie {
        Trie(self.join_below(a.0, b.0, Some(self.top), join))
    }

    fn join_below(
        &mut self,
        a: u32,
        b: u32,
        shift: Option<u32>,
        join: &mut impl FnMut(u32, u32) -> u32,
    ) -> u32 {
        if a == b || a == 0 || b == 0 {
            return if self.is_union { a.max(b) } else { a.min(b) };
        }
        let Some(shift) = shift else { return join(a, b) };
        if let Some(&known) = self.joined.get(&(a, b)) {
            return known;
        }
        let [left, right] = [a, b].map(|node| self.nodes[node as usize]);
        let children =
            std::array::from_fn(|at| self.join_below(left[at], right[at], shift.checked_sub(BITS), join));
        let node = self.node_with(children, [a, b]);
        self.joined.insert((a, b), node);
        node
    }

    /// Visits each key whose values differ, in order, with the two values.
    pub fn differences(&self, a: Trie, b: Trie, visit: &mut impl FnMut(u32, u32, u32)) {
        self.differences_below(a.0, b.0, Some(self.top), 0, visit);
    }

    fn differences_below(
        &self,
        a: u32,
        b: u32,
        shift: Option<u32>,
        key: u32,
        visit: &mut impl FnMut(u32, u32, u32),
    ) {
        match shift {
            _ if a == b => {}
            None => visit(key, a, b),
            Some(shift) => {
                for (at, (&a, &b)) in (0..).zip(self.nodes[a as usize].iter().zip(&self.nodes[b as usize])) {
                    self.differences_below(a, b, shift.checked_sub(BITS), key | at << shift, visit);
                }
            }
        }
    }
}
