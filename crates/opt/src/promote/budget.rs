//! Keeping the PHIs that promotion makes in proportion to the function.
//!
//! A thousand variables that each differ along one of a thousand ways to a join take a million PHI inputs, and as many
//! moves. Such objects are better left in memory.

use super::slices::Survey;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Dominators, Frontiers};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Operand, StackSlot};

/// How many PHI inputs a function may have: this many, and so many for each instruction.
const BASE_INPUTS: usize = 5_000;
const INPUTS_FOR_EACH: usize = 4;

/// How the variable for one slice will be used.
#[derive(Clone, Default)]
struct Usage {
    /// In reverse post-order.
    writes: Vec<Block>,
    /// Some block reads it before writing it.
    is_live_in: bool,
    /// Its first write does not dominate every read, so it is also written on entry.
    may_be_unset: bool,
}

fn usages(func: &Function, dominators: &Dominators<'_>, survey: &Survey) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); survey.slices.len()];
    for &(inst, access) in &survey.accesses {
        let block = func.block_of(inst);
        for usage in &mut usages[survey.slices_at(access.reads, access.size)] {
            usage.is_live_in |= usage.writes.last() != Some(&block);
            usage.may_be_unset |=
                usage.writes.first().is_none_or(|&first| !dominators.dominates(first, block));
        }
        let written = match (func.opcode(inst), func.operands(inst)) {
            (LIFETIME_START, &[Operand::Stack(slot)]) => survey.slices_of(slot),
            _ => survey.slices_at(access.writes, access.size),
        };
        for usage in &mut usages[written] {
            if usage.writes.last() != Some(&block) {
                usage.writes.push(block);
            }
        }
    }
    usages
}

/// The objects that must stay in memory. The cheapest are admitted first.
pub(super) fn too_costly(
    func: &Function,
    cfg: &Cfg,
    dominators: &Dominators<'_>,
    survey: &Survey,
) -> Vec<StackSlot> {
    let ways_in = |block: &Block| cfg.preds(*block).len();
    let joining: usize = cfg.order().iter().map(ways_in).filter(|&ways| ways > 1).sum();
    if survey.slices.len().saturating_mul(joining) <= BASE_INPUTS {
        return Vec::new();
    }
    let spent: usize = cfg.order().iter().map(|block| func.phis(*block).count() * ways_in(block)).sum();
    let size = func.all_insts().filter(|&inst| !func.is_record(inst) && !func.is_phi(inst)).count();
    let allowed = BASE_INPUTS + INPUTS_FOR_EACH * size;

    let mut frontiers = Frontiers::new(cfg, dominators, &dominators.preorder());
    let mut usages = usages(func, dominators, survey);
    let mut costs = SecondaryMap::<StackSlot, usize>::new();
    // Finding the joins has a budget too. Once that is spent, only what needs no PHI is admitted.
    let mut found = 0;
    for slot in func.frame.objects.keys() {
        for Usage { writes, is_live_in, may_be_unset } in &mut usages[survey.slices_of(slot)] {
            if *may_be_unset {
                writes.push(func.layout[0]);
            }
            if !*is_live_in || writes.len() == 1 {
                continue;
            }
            if found > allowed {
                costs[slot] = usize::MAX;
                break;
            }
            writes.sort_by_key(|&block| dominators.span(block).start);
            let mut joins = frontiers.iterated(writes);
            found += joins.len();
            joins.sort_unstable();
            joins.dedup();
            costs[slot] += joins.iter().map(ways_in).sum::<usize>();
        }
    }

    let mut slots: Vec<_> = func.frame.objects.keys().filter(|&slot| costs[slot] > 0).collect();
    slots.sort_by_key(|&slot| costs[slot]);
    let mut total = spent;
    slots.retain(|&slot| {
        total = total.saturating_add(costs[slot]);
        total > allowed
    });
    slots
}
