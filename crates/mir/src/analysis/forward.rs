//! Forward data flow.

use super::Cfg;
use crate::Block;
use std::collections::BTreeSet;

/// The fixed point, over a worklist in reverse post-order. Gives, by rank, what holds at the start and at the end of
/// each reachable block.
///
/// A block's start is the `join` of all that has ever reached it. So it only falls, even if `through` is not monotone.
pub fn solve_forward<C, S: Clone + PartialEq>(
    cfg: &Cfg,
    context: &mut C,
    on_entry: S,
    mut through: impl FnMut(&mut C, Block, &mut S),
    mut join: impl FnMut(&mut C, &S, &S) -> S,
) -> Vec<[S; 2]> {
    let mut ends = vec![[on_entry.clone(), on_entry]; cfg.order().len()];
    let mut is_reached = vec![false; ends.len()];
    let mut work = BTreeSet::from([0]);
    let mut rank = 0;
    // Finishing each sweep before going back keeps the many back edges of one loop from each starting it again.
    while let Some(&next) = work.range(rank..).next().or(work.first()) {
        rank = next;
        work.remove(&rank);
        let mut state = ends[rank][0].clone();
        through(context, cfg.order()[rank], &mut state);
        for next in cfg.succs(cfg.order()[rank]).iter().map(|&next| cfg.rank(next)) {
            let is_first = !std::mem::replace(&mut is_reached[next], true);
            let joined = if is_first { state.clone() } else { join(context, &ends[next][0], &state) };
            if is_first || joined != ends[next][0] {
                ends[next][0] = joined;
                work.insert(next);
            }
        }
        ends[rank][1] = state;
    }
    ends
}
