//! Facts derived from a function. None is stored in it, so none can go stale.

mod bits;
mod cfg;
mod cold;
mod dominators;
mod forward;
mod frontiers;
mod liveness;
mod loops;
mod variables;
mod webs;

pub use bits::possible_bits;
pub use cfg::Cfg;
pub use cold::cold_blocks;
pub use dominators::Dominators;
pub use forward::solve_forward;
pub use frontiers::Frontiers;
pub use liveness::{UnitEffects, live_in_units};
pub use loops::{Loops, TightLoop};
pub use variables::{Origin, Variables, unwritten_read};
pub use webs::Webs;
