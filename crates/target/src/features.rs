//! The optional parts of a processor, which permit instructions beyond the baseline.

use crate::Target;

/// A set of one architecture's features.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Features(u64);

impl Features {
    pub const BASELINE: Features = Features(0);

    pub const fn bit(index: u32) -> Features {
        Features(1 << index)
    }

    #[inline]
    pub fn contains(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }
}

/// A feature that the code can use.
pub struct Feature {
    /// As in `-mattr`.
    pub name: &'static str,
    pub bit: Features,
}

impl Target {
    /// Applies a list such as `+popcnt,-avx` in order. A feature that the code cannot use changes nothing.
    pub fn with_features(mut self, list: &str) -> Target {
        for item in list.split(',').map(str::trim) {
            let name = item.trim_start_matches(['+', '-']);
            match self.backend.feature_table.iter().find(|feature| feature.name == name) {
                Some(feature) if item.starts_with('-') => self.features.0 &= !feature.bit.0,
                Some(feature) => self.features.0 |= feature.bit.0,
                None => {}
            }
        }
        self
    }
}
