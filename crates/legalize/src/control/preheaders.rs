//! A block on the way into each loop that a branch may skip. What later passes put before the loop then runs only if it does.

use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, edit};

/// A loop is known by a jump to an earlier block, which is enough for what front ends write. Every block must end in an
/// explicit jump or a barrier.
pub(crate) fn add_preheaders(func: &mut Function) {
    #[derive(Clone, Copy, Default)]
    struct Seen {
        is_passed: bool,
        /// The earlier blocks that lead to it, and the last of those.
        entries: u32,
        entry: Option<Block>,
    }
    let mut seen = SecondaryMap::<Block, Seen>::new();
    seen.resize(func.blocks.len());
    let mut edges = Vec::new();
    for &block in &func.layout {
        seen[block].is_passed = true;
        let is_conditional = func.first_terminator(block).is_some_and(|inst| func.opcode(inst) == G_BRCOND);
        for target in func.terminators(block).filter_map(|inst| func.branch_target(inst)) {
            let target_seen = &mut seen[target];
            if !target_seen.is_passed {
                target_seen.entries += 1;
                target_seen.entry = is_conditional.then_some(block);
            } else if target_seen.entries == 1 {
                edges.extend(target_seen.entry.take().map(|entry| (entry, target)));
            }
        }
    }
    let mut added = Vec::new();
    for (entry, header) in edges {
        let loc = func.before_terminators(entry).loc;
        added.push((entry, edit::gather_edges(func, &[entry], header, loc)));
    }
    edit::place_after(func, added);
}
