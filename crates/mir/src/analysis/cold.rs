//! The blocks that rarely run.

use super::{Cfg, Loops};
use crate::{Block, Function, Traits};
use cranelift_entity::SecondaryMap;

/// Those that only an exception or a marked block leads to, and those that lead only to such a block, a trap or a call
/// that does not return. A mark on the exit of a loop is ignored, since every loop is left at some time.
pub fn cold_blocks(func: &Function, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Block, bool> {
    let mut cold = SecondaryMap::new();
    for &block in &cfg.order()[1..] {
        let is_rare = |&from: &Block| {
            cold[from]
                || func.blocks[block].cold && loops.depth(from) <= loops.depth(block)
                || func.unwind_of(from).is_some_and(|unwind| func.operand(unwind, 0) == block.into())
        };
        let is_forward = |&&from: &&Block| cfg.is_reachable(from) && cfg.rank(from) < cfg.rank(block);
        if cfg.preds(block).iter().filter(is_forward).all(is_rare) {
            cold[block] = true;
        }
    }
    for &block in cfg.order()[1..].iter().rev() {
        let returns = func.last(block).is_some_and(|inst| func.is(inst, Traits::RETURN));
        if !returns && cfg.succs(block).iter().all(|&next| cold[next]) {
            cold[block] = true;
        }
    }
    cold
}
