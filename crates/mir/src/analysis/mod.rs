//! Facts derived from a function. None is stored in it, so none can go stale.

mod cfg;
mod dominators;
mod liveness;
mod loops;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use liveness::{live_in_units, unit_effects};
pub use loops::loop_depths;

use crate::{Function, Reg};
use cranelift_entity::SecondaryMap;

/// How many operands read each virtual register.
pub fn use_counts(func: &Function) -> SecondaryMap<Reg, u32> {
    let mut counts = SecondaryMap::new();
    counts.resize(func.regs.len());
    for inst in func.all_insts() {
        for reg in func.inputs(inst).iter().filter_map(|operand| operand.reg()) {
            counts[reg] += 1;
        }
    }
    counts
}
