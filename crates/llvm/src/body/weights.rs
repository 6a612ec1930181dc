//! Branch weights, from `__builtin_expect` or a profile.

use super::Body;
use crate::metadata::{self, Item};
use mirlin_mir::{Block, IntPredicate, Node, Reg, op};

/// An edge is unlikely if another weighs this many times as much.
const RARITY: u64 = 100;

impl Body<'_, '_> {
    /// Reads the node that has the weights of the last instruction. They are only hints, so odd ones are passed over.
    pub(super) fn weigh(&mut self, node: Node) {
        let contents = self.globals.metadata.contents(self.lexer.source, node);
        let Some(Ok(items)) = contents.map(metadata::list) else { return };
        let [Item::Text("branch_weights"), weights @ ..] = &items[..] else { return };
        self.weigh_edges(weights.iter().filter_map(|item| match item {
            Item::Text(text) => text.parse().ok(),
            _ => None,
        }));
    }

    /// Takes in the weights of the last instruction, if that is a terminator.
    pub(super) fn weigh_edges(&mut self, weights: impl Iterator<Item = i64>) {
        if self.func.falls_through(self.at.block) {
            return;
        }
        let weights = weights.map(|weight| u64::from(weight as u32));
        let operands = self.func.terminators(self.at.block).flat_map(|inst| self.func.operands(inst));
        let edges: Vec<(Block, u64)> = operands.filter_map(|operand| operand.block()).zip(weights).collect();
        let heaviest = edges.iter().max_by_key(|edge| edge.1);
        if let Some(&(likely, most)) = heaviest
            && self.func.unwind_of(self.at.block).is_none()
        {
            let rare = edges.iter().filter(|&&(target, weight)| target != likely && weight * RARITY < most);
            self.unlikely.extend(rare.map(|edge| edge.0));
        }
    }

    /// Takes in what `llvm.expect` said, if the branch that was just read tests that value.
    pub(super) fn expect(&mut self, value: Reg, likely: i64) {
        let func = &*self.func;
        let terminators: Vec<_> = func.terminators(self.at.block).collect();
        let [test, jump] = terminators[..] else { return };
        let condition = func.reg(test, 0);
        let is_taken = match func.def_with(condition, op::G_ICMP).map(|compare| func.icmp(compare)) {
            _ if condition == value => Some(likely != 0),
            Some((predicate, a, b)) if a == value && predicate.is_equality() => {
                func.constant_value(b).map(|bound| (bound == likely) == (predicate == IntPredicate::Eq))
            }
            _ => None,
        };
        self.unlikely
            .extend(is_taken.and_then(|is_taken| func.branch_target(if is_taken { jump } else { test })));
    }

    pub(super) fn mark_cold_blocks(&mut self) {
        if self.unlikely.is_empty() {
            return;
        }
        let cfg = self.func.cfg();
        for &block in &self.unlikely {
            self.func.blocks[block].cold = cfg.preds(block).len() == 1;
        }
    }
}
