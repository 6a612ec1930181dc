//! Branch weights, from `__builtin_expect` or a profile.

use super::Body;
use crate::lexer::Lexer;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::{Block, Node};

/// An edge is unlikely if another weighs this many times as much.
const RARITY: u64 = 100;

impl Body<'_, '_> {
    /// Takes in the weights of the terminator that was just read. They are only hints, so odd ones are passed over.
    pub(super) fn weigh(&mut self, node: Node) {
        let Some(&start) = self.globals.weights.get(&node) else { return };
        let (mut lexer, mut weights) = (Lexer::new(self.lexer.source, start), Vec::new());
        while lexer.eat(b',') && (lexer.peek() != b'!' || lexer.skip_metadata().is_ok()) {
            let weight = lexer.eat_word("i32").then(|| lexer.try_word(|word| word.parse::<i64>().ok()));
            weights.extend(weight.flatten().map(|weight| u64::from(weight as u32)));
        }
        let operands = self.func.terminators(self.at.block).flat_map(|inst| self.func.operands(inst));
        let edges: Vec<(Block, u64)> = operands.filter_map(|operand| operand.block()).zip(weights).collect();
        let heaviest = edges.iter().max_by_key(|edge| edge.1);
        if let Some(&(likely, most)) = heaviest.filter(|_| self.func.unwind_of(self.at.block).is_none()) {
            let rare = edges.iter().filter(|&&(target, weight)| target != likely && weight * RARITY < most);
            self.unlikely.extend(rare.map(|edge| edge.0));
        }
    }

    pub(super) fn mark_cold_blocks(&mut self) {
        if self.unlikely.is_empty() {
            return;
        }
        let cfg = Cfg::new(self.func);
        for &block in &self.unlikely {
            self.func.blocks[block].cold = cfg.preds(block).len() == 1;
        }
    }
}
