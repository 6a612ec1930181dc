//! Moving what is the same in every iteration of a loop to before it.
//!
//! A value that is hoisted needs a register for the whole loop. So loops that make calls are left alone, and each gives
//! up only so many values.

use crate::alias::{Access, Aliases};
use crate::code::{cannot_fault, cost, graph, is_hint, one_way, uses};
use crate::loops::{self, Loop};
use crate::program::Program;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Dominators, Loops, cold_blocks};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Reg, Result, Traits, edit};

/// The most that is hoisted from one loop, by cost.
const MAX_HOISTED: u32 = 16;
/// A loop with more writes than this keeps its loads.
const MAX_WRITES: usize = 64;

/// What a loop does, with those inside it.
#[derive(Clone, Default)]
struct Effects {
    writes: Vec<Inst>,
    /// It has a call that is not rare.
    calls: bool,
    /// It has something that may never pass control on.
    may_stop: bool,
}

pub fn hoist_invariants(func: &mut Function, program: &mut Program) -> Result<bool> {
    let mut cfg = graph(func);
    let mut found = loops::find(func, &cfg, cfg.loops());
    if found.is_empty() {
        return Ok(false);
    }
    if add_preheaders(func, &found) {
        cfg = func.cfg();
        found = loops::find(func, &cfg, cfg.loops());
    }
    let loops = cfg.loops();
    let aliases = Aliases::new(func, &cfg, program);
    let dominators = Dominators::new(&cfg);
    let cold = cold_blocks(func, &cfg, loops);
    let effects = survey(func, &cfg, loops, &aliases, &cold);

    let mut changed = false;
    for found in found.iter().rev().filter(|found| !effects[found.header].calls) {
        let effects = &effects[found.header];
        let at = func.before_terminators(found.entries[0]);
        let mut spent = 0;
        let mut is_certain = !effects.may_stop;
        for &block in found.blocks.iter().filter(|&&block| !cold[block] || block == found.header) {
            is_certain &= block == found.header;
            // A record stays, and may name a value whose block has gone.
            for inst in func.insts(block).filter(|&inst| !func.is_record(inst)).collect::<Vec<_>>() {
                let is_outside = |reg: Reg| {
                    func.def(reg).is_some_and(|def| !dominators.dominates(found.header, func.block_of(def)))
                };
                let can_move = || match (func.opcode(inst), Access::of(func, inst)) {
                    // The selector joins a comparison to the branch in its block.
                    (G_ICMP | G_FCMP | G_IMPLICIT_DEF, _) => false,
                    (_, Some(access @ Access { reads: Some(from), writes: None, .. })) => {
                        let place = aliases.accessed(func, from, access);
                        (is_certain
                            || aliases.exists(func, &place)
                                && aliases.is_aligned(func, &place, func.mem(inst).align()))
                            && effects.writes.len() <= MAX_WRITES
                            && !effects.writes.iter().any(|&write| aliases.may_change(func, write, &place))
                    }
                    _ => cannot_fault(func, inst),
                };
                if spent < MAX_HOISTED && uses(func, inst).all(is_outside) && can_move() {
                    spent += cost(func, inst);
                    // Where it would not have run, its class may not be true.
                    if !is_certain && func.is(inst, Traits::LOADS) {
                        func.set_class(inst, 0);
                    }
                    func.move_to(inst, at);
                    func.set_loc(inst, at.loc);
                    changed = true;
                }
            }
        }
    }
    Ok(changed)
}

/// By header.
fn survey(
    func: &Function,
    cfg: &Cfg,
    loops: &Loops,
    aliases: &Aliases<'_>,
    cold: &SecondaryMap<Block, bool>,
) -> SecondaryMap<Block, Effects> {
    let mut effects = SecondaryMap::<Block, Effects>::new();
    for (block, header) in cfg.order().iter().rev().filter_map(|&block| Some((block, loops.header(block)?))) {
        let own = &mut effects[header];
        for inst in func.insts(block) {
            if !func.has_effect(inst) || func.is(inst, Traits::TERMINATOR) || is_hint(func, inst) {
                continue;
            }
            if aliases.writes(func, inst) {
                own.writes.push(inst);
            }
            own.calls |= func.opcode(inst) == G_CALL && (!cold[block] || cold[header]);
            own.may_stop |= block == header && Access::of(func, inst).is_none();
        }
        own.writes.truncate(MAX_WRITES + 1);
        if let Some(outer) = loops.outer(header)
            && block == header
        {
            let inner = own.clone();
            effects[outer].writes.extend(inner.writes);
            effects[outer].calls |= inner.calls && (!cold[header] || cold[outer]);
        }
    }
    effects
}

/// Gives each loop one way in, from a block that leads nowhere else.
fn add_preheaders(func: &mut Function, found: &[Loop]) -> bool {
    let mut added = Vec::new();
    for Loop { header, entries, .. } in found {
        if entries.len() == 1 && one_way(func, entries[0]).is_some() {
            continue;
        }
        let preheader = edit::gather_edges(func, entries, *header, Default::default());
        added.push((entries[entries.len() - 1], preheader));
    }
    let any = !added.is_empty();
    edit::place_after(func, added);
    any
}
