//! Assignment tracking. Debug records in; the location of every variable at every instruction out.
//!
//! In optimised code a variable's stack home is sometimes current and sometimes stale: its stores may have been
//! deleted, moved or merged. A store and the record of its assignment share an id, and the home is current wherever
//! the two last seen are of one assignment.
//!
//! | File | Job |
//! |---|---|
//! | `survey` | Cuts variables into fragments, and turns records, stores and calls into events on them |
//! | `memory` | Which object each pointer is into, and from where on others may write it |
//! | `state` | What is known of one fragment, what each event does to that, and the join |
//! | `flow` | The fixed point, and the points and definitions that it gives |

mod flow;
mod memory;
mod state;
mod survey;

use mirlin_mir::debug::Nodes;
use mirlin_mir::{Function, Result, SourceLoc};

/// Needs a verified function in SSA form. Gives one with no records, whose instructions name points.
pub fn track_assignments(func: &mut Function, nodes: &Nodes) -> Result<()> {
    let Some(mut debug) = func.debug.take_if(|debug| !debug.is_tracked()) else { return Ok(()) };
    let cfg = func.cfg();
    let survey = survey::Survey::new(func, &cfg, nodes, &mut debug);
    flow::make_points(func, &cfg, nodes, &survey, &mut debug);
    for inst in func.all_insts().collect::<Vec<_>>() {
        if func.is_record(inst) {
            func.erase(inst);
        } else if !cfg.is_reachable(func.block_of(inst)) {
            func.set_loc(inst, SourceLoc::default());
        }
    }
    debug.assignments = Default::default();
    func.debug = Some(debug);
    Ok(())
}
