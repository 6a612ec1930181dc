//! What only a target's own instructions can do.

use crate::atomics::PairExchange;

pub(crate) trait Processor: Sync {
    fn pair_exchange(&self) -> Option<PairExchange> {
        None
    }
}
