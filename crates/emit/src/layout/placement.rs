//! Block layout.

use crate::layout::branches::fall_through;
use mirlin_mir::analysis::cold_blocks;
use mirlin_mir::{Function, Result, edit};
use mirlin_target::Context;

/// Orders blocks so that loops are contiguous and fall through within themselves, and the cold ones go last.
/// Otherwise the input's order decides.
pub fn place_blocks(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    if func.layout.len() == 1 {
        return Ok(());
    }
    let machine = cx.target.machine;
    edit::make_jumps_explicit(func, machine.jump());
    let kept = func.cfg();
    let mut cfg = func.own_cfg(kept);
    let loops = cfg.take_loops();
    let cold = cold_blocks(func, &cfg, &loops);
    cfg.prefer(|block| (cold[block], std::cmp::Reverse(loops.depth(block))));
    let mut layout = cfg.order().to_vec();
    layout.sort_by_key(|&block| cold[block]);
    layout.extend(func.layout.iter().filter(|&&block| !cfg.is_reachable(block)));
    func.layout = layout;
    fall_through(func, machine);
    Ok(())
}
