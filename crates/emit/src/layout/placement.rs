//! Block layout.

use crate::layout::branches::fall_through;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Loops, cold_blocks};
use mirlin_mir::{Block, Function, Result, edit};
use mirlin_target::Context;

/// Orders blocks so that loops are contiguous and fall through within themselves, and the cold ones go last.
/// Otherwise the input's order decides.
pub fn place_blocks(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let machine = cx.target.machine;
    edit::make_jumps_explicit(func, machine.jump());
    if !is_chain(func) {
        order_blocks(func);
    }
    fall_through(func, machine);
    Ok(())
}

/// Whether each block leads only to itself or to the next, which leaves no choice.
fn is_chain(func: &Function) -> bool {
    func.layout.iter().enumerate().all(|(index, &block)| {
        let next = func.layout.get(index + 1).copied();
        let mut stays_in_line = true;
        func.for_each_target(block, next, |target| stays_in_line &= target == block || Some(target) == next);
        stays_in_line
    })
}

fn order_blocks(func: &mut Function) {
    let kept = func.cfg();
    let mut cfg = func.own_cfg(kept);
    let loops = cfg.take_loops();
    let cold = cold_blocks(func, &cfg, &loops);
    cfg.prefer(|block| (cold[block], std::cmp::Reverse(loops.depth(block))));
    let mut layout = cfg.order().to_vec();
    layout.sort_by_key(|&block| cold[block]);
    lead_with_latches(func, &cfg, &loops, &mut layout);
    layout.extend(func.layout.iter().filter(|&&block| !cfg.is_reachable(block)));
    func.layout = layout;
}

/// A loop that ends in a test to leave it, and then a block that only goes round, takes two branches each time. With that
/// block just before the header, the test goes round by itself.
fn lead_with_latches(func: &Function, cfg: &Cfg, loops: &Loops, layout: &mut Vec<Block>) {
    let mut leaders = SecondaryMap::<Block, Option<Block>>::new();
    let mut is_moved = SecondaryMap::<Block, bool>::new();
    for window in layout.windows(3) {
        let &[test, latch, exit] = window else { continue };
        if let &[header] = cfg.succs(latch)
            && loops.header(latch) == Some(header)
            && cfg.succs(test).len() == 2
            && cfg.succs(test).contains(&latch)
            && cfg.succs(test).contains(&exit)
            && !loops.contains(header, exit)
            && latch != header
            && func.unwind_of(test).is_none()
            && leaders[header].is_none()
        {
            leaders[header] = Some(latch);
            is_moved[latch] = true;
        }
    }
    if !is_moved.is_empty() {
        let kept = layout.iter().filter(|&&block| !is_moved[block]);
        *layout = kept.flat_map(|&block| [leaders[block], Some(block)]).flatten().collect();
    }
}
