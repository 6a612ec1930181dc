//! Natural loops.

use super::{Cfg, Dominators};
use crate::Block;
use cranelift_entity::SecondaryMap;

/// The number of natural loops around each block.
pub fn loop_depths(cfg: &Cfg) -> SecondaryMap<Block, u32> {
    let mut depths = SecondaryMap::new();
    let order = cfg.order();
    let has_back_edge = |block: Block| cfg.succs(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block));
    if !order.iter().copied().any(has_back_edge) {
        return depths;
    }

    // All by rank. Inner loops are found first, and collapsed into their headers.
    let dominators = Dominators::new(cfg);
    let mut enclosing = vec![None; order.len()];
    let mut is_header = vec![false; order.len()];
    let mut collapsed: Vec<usize> = (0..order.len()).collect();
    let mut work = Vec::new();
    let preds = |rank: usize| cfg.preds(order[rank]).iter().copied().filter(|&pred| cfg.is_reachable(pred));
    for header in (0..order.len()).rev() {
        work.extend(preds(header).filter(|&pred| dominators.dominates(order[header], pred)));
        is_header[header] = !work.is_empty();
        while let Some(block) = work.pop() {
            let mut member = cfg.rank(block);
            while collapsed[member] != member {
                collapsed[member] = collapsed[collapsed[member]];
                member = collapsed[member];
            }
            if member != header {
                (collapsed[member], enclosing[member]) = (header, Some(header));
                work.extend(preds(member));
            }
        }
    }
    for (rank, &block) in order.iter().enumerate() {
        depths[block] =
            enclosing[rank].map_or(0, |header| depths[order[header]]) + u32::from(is_header[rank]);
    }
    depths
}
