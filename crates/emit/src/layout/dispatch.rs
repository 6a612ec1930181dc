//! Clang sends every computed `goto` of an interpreter through one block. Each gets its own copy back, which saves a
//! jump, and lets the processor predict each apart.

use mirlin_mir::analysis::Cfg;
use mirlin_mir::{Block, Function, Inst, Position, Traits, edit};
use mirlin_target::Context;

/// The most instructions that are copied to one place.
const MAX_LENGTH: usize = 16;
/// Each copy lists every target, so this keeps the function's size in proportion.
const MAX_TARGETS: usize = 300;

/// Every block must end in an explicit jump or a barrier.
pub(crate) fn duplicate_dispatch(func: &mut Function, cx: &Context<'_>, cfg: &Cfg) {
    let goes_by_address = |&&block: &&Block| {
        let names_blocks = |last: Inst| func.operands(last).iter().any(|operand| operand.block().is_some());
        func.last(block).is_some_and(|last| func.is(last, Traits::INDIRECT) && names_blocks(last))
            && cfg.succs(block).len() <= MAX_TARGETS
    };
    // Each chain is a dispatch, and then blocks that each jump to the one before.
    let mut chains: Vec<_> = cfg.order().iter().filter(goes_by_address).map(|&block| vec![block]).collect();
    let mut added = Vec::new();
    while let Some(chain) = chains.pop() {
        if chain.iter().flat_map(|&block| func.insts(block)).nth(MAX_LENGTH).is_some() {
            continue;
        }
        for (index, &from) in cfg.preds(chain[chain.len() - 1]).iter().enumerate() {
            let only_jump =
                func.first_terminator(from).filter(|&inst| func.opcode(inst) == cx.target.machine.jump());
            let Some(jump) = only_jump else { continue };
            let mut own = chain.clone();
            if index > 0 {
                own = copy(func, &chain);
                func.operands_mut(jump)[0] = own[own.len() - 1].into();
                added.extend(own.iter().rev().map(|&block| (from, block)));
            }
            own.push(from);
            chains.push(own);
        }
    }
    edit::place_after(func, added);
}

fn copy(func: &mut Function, chain: &[Block]) -> Vec<Block> {
    let mut copies: Vec<Block> = Vec::new();
    for &block in chain {
        let own = func.new_block();
        for debug in func.debug.iter_mut() {
            debug.entry_facts[own] = debug.entry_facts[block].clone();
        }
        for inst in func.insts(block).collect::<Vec<_>>() {
            let copy = func.duplicate(inst, Position::end_of(own));
            for debug in func.debug.iter_mut() {
                debug.facts[copy] = debug.facts[inst].clone();
            }
        }
        if let Some(&next) = copies.last() {
            edit::retarget(func, own, |_| next);
        }
        copies.push(own);
    }
    copies
}
