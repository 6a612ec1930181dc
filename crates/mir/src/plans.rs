//! How a switch and a block move are cut up, whichever tier emits the pieces.

use crate::{Block, Function, Inst, Operand, Type, zero_extend};

/// Fewer runs than this are tested one by one.
const MIN_TABLE_RUNS: usize = 4;
/// A table has at most this many entries for each run, so its size is linear in the number of cases.
const MAX_ENTRIES_PER_RUN: u64 = 12;

/// Consecutive values of a switch that have one target.
#[derive(Clone, Copy)]
pub struct Run {
    pub low: u64,
    pub high: u64,
    pub target: Block,
}

/// One step of the binary search among some runs.
pub enum Search<'a> {
    OneByOne,
    Table,
    /// Compare with the first value of the upper part.
    Split {
        lower: &'a [Run],
        upper: &'a [Run],
    },
}

impl Function {
    /// The constants and targets of a `G_SWITCH`.
    pub fn cases(&self, switch: Inst) -> impl Iterator<Item = (Operand, Block)> + '_ {
        self.operands(switch)[2..].chunks_exact(2).filter_map(|case| Some((case[0], case[1].block()?)))
    }

    /// The cases of a switch on up to 64 bits, in the order of unsigned numbers.
    pub fn runs(&self, switch: Inst) -> Vec<Run> {
        let bits = self.ty(self.reg(switch, 0)).bits();
        let run = |(case, target)| {
            let value = zero_extend(self.int_word(case, 0) as i64, bits);
            Run { low: value, high: value, target }
        };
        let mut runs: Vec<_> = self.cases(switch).map(run).collect();
        runs.sort_unstable_by_key(|run| run.low);
        runs.dedup_by(|next, run| {
            let continues = run.target == next.target && run.high + 1 == next.low;
            if continues {
                run.high = next.high;
            }
            continues
        });
        runs
    }

    pub fn search<'a>(&self, runs: &'a [Run], allows_table: bool) -> Search<'a> {
        if runs.len() < MIN_TABLE_RUNS {
            return Search::OneByOne;
        }
        let span = runs[runs.len() - 1].high - runs[0].low;
        if allows_table && !self.frame.no_jump_tables && span < MAX_ENTRIES_PER_RUN * runs.len() as u64 {
            return Search::Table;
        }
        let (lower, upper) = runs.split_at(split_point(runs));
        Search::Split { lower, upper }
    }
}

/// The widest gap, so that dense stretches stay together; but near enough the middle to keep the search short.
fn split_point(runs: &[Run]) -> usize {
    let margin = (runs.len() / 8).max(1);
    let middle = runs.len() / 2;
    let widest = (margin..=runs.len() - margin).max_by_key(|&at| {
        ((runs[at].low - runs[at - 1].high).ilog2(), std::cmp::Reverse(at.abs_diff(middle)))
    });
    widest.unwrap_or(middle)
}

/// The target of each value, from the first of `runs` to the last.
pub fn table(runs: &[Run], default: Block) -> Vec<Block> {
    let low = runs[0].low;
    let mut targets = vec![default; (runs[runs.len() - 1].high - low + 1) as usize];
    for run in runs {
        targets[(run.low - low) as usize..=(run.high - low) as usize].fill(run.target);
    }
    targets
}

/// The offset and type of each access that covers `size` bytes. If they `may_overlap`, the last can start within the one
/// before.
pub fn cover(size: u64, widest: Type, may_overlap: bool) -> impl Iterator<Item = (u64, Type)> + Clone {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let left = (size - offset).min(widest.bytes().into());
        let exact = 1 << left.checked_ilog2()?;
        let bytes =
            if may_overlap && left.next_power_of_two() <= size { left.next_power_of_two() } else { exact };
        let ty = if bytes == widest.bytes().into() { widest } else { Type::scalar(8 * bytes as u32) };
        let start = offset.min(size - bytes);
        offset = start + bytes;
        Some((start, ty))
    })
}
