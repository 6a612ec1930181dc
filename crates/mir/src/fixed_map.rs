//! A map that is made once and then only read, for a static.
//!
//! `HashMap` points into the middle of its memory, so Valgrind takes one that is never dropped for a leak in the user's program.

use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

pub struct FixedMap<K, V> {
    /// A power of two of them, at most half full. A key is in the first that was free, from that of its hash.
    slots: Box<[Option<(K, V)>]>,
}

impl<K: Hash + Eq, V> FixedMap<K, V> {
    #[inline]
    fn position(&self, key: &K) -> usize {
        let mask = self.slots.len() - 1;
        let mut index = FxBuildHasher.hash_one(key) as usize & mask;
        while self.slots[index].as_ref().is_some_and(|(other, _)| other != key) {
            index = (index + 1) & mask;
        }
        index
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<V>
    where
        V: Copy,
    {
        self.slots[self.position(&key)].as_ref().map(|&(_, value)| value)
    }
}

/// Of two entries with one key, the later counts.
impl<K: Hash + Eq, V> FromIterator<(K, V)> for FixedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> FixedMap<K, V> {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut map =
            FixedMap { slots: (0..(2 * entries.len() + 1).next_power_of_two()).map(|_| None).collect() };
        for entry in entries {
            let index = map.position(&entry.0);
            map.slots[index] = Some(entry);
        }
        map
    }
}
