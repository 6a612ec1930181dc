//! Block layout.

use crate::branches::fall_through;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, loop_depths};
use mirlin_mir::*;
use mirlin_target::Context;

/// Orders blocks so that loops are contiguous and fall through within themselves. The paths that can only end in
/// a trap or a call that does not return go last, with those that only an exception takes. Otherwise the input's
/// order decides.
pub fn place_blocks(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let machine = cx.target.machine;
    edit::make_jumps_explicit(func, machine.jump());
    let mut cfg = Cfg::new(func);
    let mut cold = SecondaryMap::<Block, bool>::new();
    for &block in cfg.order()[1..].iter().rev() {
        let returns = func.last(block).is_some_and(|inst| func.is(inst, Traits::RETURN));
        cold[block] = !returns && cfg.succs(block).iter().all(|&next| cold[next]);
    }
    let unwinds_to = |from: Block, to: Block| {
        func.unwind_of(from).is_some_and(|unwind| func.operands(unwind)[0] == to.into())
    };
    let mut is_normal = SecondaryMap::<Block, bool>::new();
    is_normal[cfg.order()[0]] = true;
    for &block in &cfg.order()[1..] {
        is_normal[block] = cfg.preds(block).iter().any(|&from| is_normal[from] && !unwinds_to(from, block));
        cold[block] |= !is_normal[block];
    }
    let depths = loop_depths(&cfg);
    cfg.prefer(|block| (cold[block], std::cmp::Reverse(depths[block])));

    let mut layout = cfg.order().to_vec();
    layout.sort_by_key(|&block| cold[block]);
    layout.extend(func.layout.iter().filter(|&&block| !cfg.is_reachable(block)));
    func.layout = layout;
    fall_through(func, machine);
    Ok(())
}
