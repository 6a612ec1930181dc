//! Reshaping loops: testing at the bottom, and writing out the few iterations of a small one.

use crate::code::{block_cost, graph, has_plain_edges, holds, two_way, with_constant};
use crate::duplicate::{Duplicator, can_duplicate};
use crate::program::Program;
use crate::records;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Loops};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Result, edit, sign_extend};
use rustc_hash::FxHashMap;

/// The most that a test may cost for it to be repeated before its loop.
const MAX_TEST_COST: u32 = 16;
/// The most iterations that are written out, and the most that they may cost together.
const MAX_ITERATIONS: u32 = 32;
const MAX_UNROLLED_COST: u32 = 320;

/// A natural loop.
pub(crate) struct Loop {
    pub header: Block,
    /// Its blocks that are in no inner loop, in reverse post-order.
    pub blocks: Vec<Block>,
    pub entries: Vec<Block>,
    pub latches: Vec<Block>,
    pub is_innermost: bool,
}

/// The loops whose ways in can be moved, outer ones first.
pub(crate) fn find(func: &Function, cfg: &Cfg, loops: &Loops) -> Vec<Loop> {
    let mut found = Vec::<Loop>::new();
    let mut numbers = SecondaryMap::<Block, usize>::new();
    for (block, header) in cfg.order().iter().filter_map(|&block| Some((block, loops.header(block)?))) {
        if block == header {
            let (latches, entries) =
                cfg.preds(header).iter().partition(|&&from| loops.contains(header, from));
            if let Some(outer) = loops.outer(header) {
                found[numbers[outer]].is_innermost = false;
            }
            numbers[header] = found.len();
            found.push(Loop { header, blocks: Vec::new(), entries, latches, is_innermost: true });
        }
        found[numbers[header]].blocks.push(block);
    }
    found.retain(|found| found.entries.iter().all(|&from| has_plain_edges(func, from)));
    found
}

/// Gives the ways into a loop their own copy of the test at its top, which leaves the first at its bottom.
pub fn rotate_loops(func: &mut Function, _: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let loops = cfg.loops();
    let mut duplicator = Duplicator::default();
    let leaves = |from: Block, to: Block| loops.header(from).is_some_and(|own| !loops.contains(own, to));
    // Inner and later loops go first, so a copy of another test has the edges that were moved.
    for Loop { header, entries, latches, .. } in find(func, &cfg, loops).into_iter().rev() {
        let &[first, second] = cfg.succs(header) else { continue };
        let body = if leaves(header, first) { second } else { first };
        let is_test = |block: Block| cfg.succs(block).iter().any(|&next| leaves(block, next));
        if two_way(func, header).is_none()
            || !is_test(header)
            || cfg.preds(body).len() > 1
            || latches.iter().all(|&latch| is_test(latch))
            || block_cost(func, header) > MAX_TEST_COST
            || !can_duplicate(func, header)
        {
            continue;
        }
        for next in [first, second].into_iter().filter(|&next| cfg.preds(next).len() == 1) {
            records::repeat(func, header, next);
        }
        let copy =
            duplicator.copy(func, header, entries[entries.len() - 1], |from| !loops.contains(header, from));
        for from in entries {
            edit::retarget(func, from, |next| if next == header { copy } else { next });
        }
    }
    duplicator.finish(func)
}

/// How many times a loop runs, if its latch compares a counter with a constant and that is few.
fn trip_count(func: &Function, found: &Loop) -> Option<u32> {
    let (&[entry], &[latch]) = (&found.entries[..], &found.latches[..]) else { return None };
    let (condition, [yes, _]) = two_way(func, latch)?;
    let (predicate, tested, bound) = func.icmp(func.def_with(condition, G_ICMP)?);
    let (counter, lead) = with_constant(func, tested, G_ADD).unwrap_or((tested, 0));
    let phi = func.def_with(counter, G_PHI).filter(|&phi| func.block_of(phi) == found.header)?;
    let start = func.constant_value(func.phi_input(phi, entry)?)?;
    let bound = func.constant_value(bound)?;
    let step = with_constant(func, func.phi_input(phi, latch)?, G_ADD).filter(|sum| sum.0 == counter)?.1;
    (1..=MAX_ITERATIONS).find(|&iteration| {
        let value = start.wrapping_add(step.wrapping_mul((iteration - 1).into())).wrapping_add(lead);
        holds(predicate, sign_extend(value, func.ty(counter).bits()), bound) != (yes == found.header)
    })
}

/// Puts a copy of the body before the loop for each iteration. Simplifying then finds that nothing reaches the loop itself.
pub fn unroll_loops(func: &mut Function, _: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let mut chosen = Vec::new();
    for found in find(func, &cfg, cfg.loops()).into_iter().filter(|found| found.is_innermost) {
        let Some(iterations) = trip_count(func, &found) else { continue };
        let cost: u32 = found.blocks.iter().map(|&block| 1 + block_cost(func, block)).sum();
        let is_fit = |&block: &Block| can_duplicate(func, block) && !func.blocks[block].cold;
        if cost.saturating_mul(iterations) <= MAX_UNROLLED_COST && found.blocks.iter().all(is_fit) {
            chosen.push((found, iterations));
        }
    }
    let mut duplicator = Duplicator::default();
    for (Loop { header, blocks, entries, latches, .. }, iterations) in chosen.into_iter().rev() {
        let mut from = entries[0];
        for _ in 0..iterations {
            let copies: FxHashMap<_, _> = blocks
                .iter()
                .map(|&block| (block, duplicator.copy(func, block, entries[0], |_| true)))
                .collect();
            edit::retarget(func, from, |next| if next == header { copies[&header] } else { next });
            for block in &blocks {
                edit::retarget(func, copies[block], |next| {
                    if next == header { next } else { copies.get(&next).copied().unwrap_or(next) }
                });
            }
            from = copies[&latches[0]];
        }
    }
    duplicator.finish(func)
}
