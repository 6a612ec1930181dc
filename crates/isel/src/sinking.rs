//! Making a value nearer to its uses: in the one successor that needs it, or, for a counter, at the end of its block.

use mirlin_mir::analysis::{Cfg, Dominators, Loops};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Position};

/// Where the instructions that have been selected read a value.
#[derive(Clone, Copy)]
pub(crate) struct Readers {
    /// The least and the greatest of their blocks' numbers in the tree of dominators.
    least: u32,
    greatest: u32,
    /// The last block in which one comes before the terminators.
    early_in: Option<Block>,
}

impl Default for Readers {
    fn default() -> Readers {
        Readers { least: u32::MAX, greatest: 0, early_in: None }
    }
}

/// A place that reads values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reader {
    number: u32,
    early_in: Option<Block>,
}

impl Readers {
    #[inline]
    pub fn add(&mut self, reader: Reader) {
        self.least = self.least.min(reader.number);
        self.greatest = self.greatest.max(reader.number);
        self.early_in = reader.early_in.or(self.early_in);
    }
}

pub(crate) struct Sinking<'a> {
    cfg: &'a Cfg,
    dominators: Dominators<'a>,
    /// The successors of the block in hand that nothing else leads to, and that run no more often.
    arms: [Option<Block>; 2],
    /// The first of the instructions that its terminators have become.
    ending: Option<Inst>,
}

impl<'a> Sinking<'a> {
    pub fn new(cfg: &'a Cfg) -> Sinking<'a> {
        Sinking { cfg, dominators: Dominators::new(cfg), arms: [None; 2], ending: None }
    }

    pub fn reader(&self, block: Block, is_early: bool) -> Reader {
        Reader { number: self.dominators.span(block).start, early_in: is_early.then_some(block) }
    }

    /// Notes that `first` is where the selected terminators of `block` begin.
    pub fn enter(&mut self, func: &Function, loops: &Loops, block: Block, first: Inst) {
        self.ending = Some(first);
        self.arms = [None; 2];
        if let &[a, b] = self.cfg.succs(block) {
            let is_arm = |&arm: &Block| {
                self.cfg.preds(arm).len() == 1
                    && func.blocks[arm].label.is_none()
                    && loops.depth(arm) <= loops.depth(block)
            };
            self.arms = [a, b].map(|arm| Some(arm).filter(is_arm));
        }
    }

    /// Nothing sinks from here up.
    pub fn stop(&mut self) {
        self.ending = None;
    }

    /// A better place for `inst`, which has no effect and one result.
    #[inline]
    pub fn place(&self, func: &Function, inst: Inst, readers: Readers) -> Option<Position> {
        let ending = self.ending?;
        let has_all = |&arm: &Block| {
            let below = self.dominators.span(arm);
            below.contains(&readers.least) && below.contains(&readers.greatest)
        };
        if let Some(arm) = self.arms.into_iter().flatten().find(has_all) {
            return Some(func.start_of(arm));
        }
        // Once the old value is dead, the new one can take its register.
        let is_step = || {
            let [_, old, step] = func.regs_of(inst);
            func.def(old).is_some_and(|def| func.is_phi(def)) && func.constant_value(step).is_some()
        };
        (matches!(func.opcode(inst), G_ADD | G_PTR_ADD)
            && readers.early_in != Some(func.block_of(inst))
            && is_step())
        .then(|| func.before(ending))
    }
}
