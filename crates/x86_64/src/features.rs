//! The features that the code can use, beyond SSE2.

use mirlin_target::{Feature, Features};

pub(crate) const POPCNT: Features = Features::bit(0);

pub(crate) const TABLE: &[Feature] = &[Feature { name: "popcnt", bit: POPCNT }];
