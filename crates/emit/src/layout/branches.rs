//! Branch folding.

use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, Function, Result, edit};
use mirlin_target::{Context, Machine};

/// Sends branches past blocks that only jump, drops the blocks that nothing reaches any more, and leaves no
/// branch that falling through could replace. When optimising, also shares identical code between blocks.
pub fn fold_branches(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let machine = cx.target.machine;
    edit::make_jumps_explicit(func, machine.jump());
    skip_jumps(func, machine);
    let cfg = (func.layout.len() > 1).then(|| edit::remove_unreachable(func));
    if let Some(cfg) = cfg.filter(|_| cx.optimize) {
        super::hoisting::hoist(func, cx, &cfg);
        super::dispatch::duplicate_dispatch(func, cx, &cfg);
        super::tails::merge_tails(func, cx);
        skip_jumps(func, machine);
    }
    fall_through(func, machine);
    Ok(())
}

fn skip_jumps(func: &mut Function, machine: &dyn Machine) {
    let mut onward = SecondaryMap::<Block, Option<Block>>::new();
    for &block in &func.layout[1..] {
        let data = func.blocks[block];
        let jump =
            func.first(block).filter(|&inst| func.opcode(inst) == machine.jump() && data.label.is_none());
        // A loop of jumps keeps its last block.
        if let Some(target) = jump
            .and_then(|jump| func.operand(jump, 0).block())
            .filter(|&to| destination(&mut onward, to) != block)
        {
            onward.resize(func.blocks.len());
            onward[block] = Some(target);
        }
    }
    if !onward.is_empty() {
        func.layout.retain(|&block| onward[block].is_none());
        for index in 0..func.layout.len() {
            edit::retarget(func, func.layout[index], |target| destination(&mut onward, target));
        }
    }
}

/// Where a chain of jumps from `block` ends. The chain is shortened on the way.
fn destination(onward: &mut SecondaryMap<Block, Option<Block>>, mut block: Block) -> Block {
    while let Some(next) = onward[block] {
        onward[block] = onward[next].or(Some(next));
        block = next;
    }
    block
}

/// Fits the terminators to the layout. Every block must end in an explicit jump or a barrier.
pub(crate) fn fall_through(func: &mut Function, machine: &dyn Machine) {
    for index in 0..func.layout.len() {
        let Some(jump) = func.last(func.layout[index]).filter(|&inst| func.opcode(inst) == machine.jump())
        else {
            continue;
        };
        let next = func.layout.get(index + 1).copied();
        let otherwise = func.branch_target(jump);
        let mut branch = func.prev(jump).filter(|&inst| func.branch_target(inst).is_some());
        if let Some(pointless) = branch.take_if(|branch| func.branch_target(*branch) == otherwise) {
            func.erase(pointless);
        }
        if otherwise == next {
            func.erase(jump);
        } else if let (Some(branch), Some(otherwise)) =
            (branch.filter(|&branch| func.branch_target(branch) == next), otherwise)
        {
            machine.invert_branch(func, branch, otherwise);
            func.erase(jump);
        }
    }
}
