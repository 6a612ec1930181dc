//! Edits to control flow that several passes need. `phis` turns edge copies into SSA form, and `variables`
//! does so more cheaply for most of what the builder makes.

mod phis;
mod variables;

pub use phis::synthesize_phis;
pub use variables::{Mention, place_phis};

use crate::analysis::Cfg;
use crate::{Block, Function, Inst, JumpTable, Opcode, Operand, Position, SourceLoc, op, operands};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Replaces each block that the terminators of `block` name, in jump tables too, by `map` of it.
pub fn retarget(func: &mut Function, block: Block, mut map: impl FnMut(Block) -> Block) {
    let mut next = func.first_terminator(block);
    while let Some(inst) = next {
        next = func.next(inst);
        for index in 0..func.operands(inst).len() {
            match func.operand(inst, index) {
                Operand::Block(target) => func.operands_mut(inst)[index] = map(target).into(),
                Operand::JumpTable(table) => {
                    for target in func.jump_tables[table].iter_mut() {
                        *target = map(*target);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Ends each block that falls through with `jump`, so that blocks can be added and moved freely.
pub fn make_jumps_explicit(func: &mut Function, jump: Opcode) {
    for index in 1..func.layout.len() {
        let block = func.layout[index - 1];
        let next = func.layout[index];
        if func.falls_through(block) {
            let at = func.last(block).map_or(Position::end_of(block), |last| func.after(last));
            func.insert(at, jump, operands![next]);
        }
    }
}

/// Drops the blocks that the entry does not reach, and returns the graph of what is left.
/// One whose address is taken stays, emptied, so that its label has a place.
pub fn remove_unreachable(func: &mut Function) -> Arc<Cfg> {
    let cfg = func.cfg();
    if cfg.order().len() == func.layout.len() {
        return cfg;
    }
    let mut layout = std::mem::take(&mut func.layout);
    layout.retain(|&block| {
        let data = func.blocks[block];
        if cfg.is_reachable(block) {
            return true;
        }
        while let Some(inst) = func.first(block) {
            func.erase(inst);
        }
        func.insert(Position::end_of(block), op::UNREACHABLE, &[]);
        data.label.is_some()
    });
    func.layout = layout;

    let cfg = func.cfg();
    let mut used = SecondaryMap::<JumpTable, bool>::new();
    let terminators = func.layout.iter().flat_map(|&block| func.terminators(block));
    for operand in terminators.flat_map(|inst| func.operands(inst)) {
        if let Operand::JumpTable(table) = *operand {
            used[table] = true;
        }
    }
    for (_, targets) in func.jump_tables.iter_mut().filter(|&(table, _)| !used[table]) {
        targets.clear();
    }
    repair_phis(func, &cfg, |block| block);
    cfg
}

/// Makes every PHI list exactly its block's predecessors. A predecessor that it does not list yet takes the
/// value listed for `origin` of it: the block that the new one was split from.
///
/// Repairing once, after many splits, keeps the cost linear when a block has thousands of predecessors.
pub fn repair_phis(func: &mut Function, cfg: &Cfg, origin: impl Fn(Block) -> Block) {
    let mut listed = SecondaryMap::<Block, Option<(Inst, Operand)>>::new();
    let mut operands = Vec::new();
    for &block in cfg.order() {
        let mut next = func.first(block);
        while let Some(phi) = next.filter(|&inst| func.is_phi(inst)) {
            next = func.next(phi);
            for pair in func.inputs(phi).chunks_exact(2) {
                if let Operand::Block(from) = pair[1] {
                    listed[from] = Some((phi, pair[0]));
                }
            }
            let value_from = |from: Block| listed[from].filter(|entry| entry.0 == phi).map(|entry| entry.1);
            operands.clear();
            operands.push(func.operand(phi, 0));
            for &pred in cfg.preds(block) {
                if let Some(value) = value_from(pred).or_else(|| value_from(origin(pred))) {
                    operands.extend([value, pred.into()]);
                }
            }
            func.replace(phi, func.opcode(phi), &operands);
        }
    }
}

/// Sends `entries`, which are predecessors of `target`, to it through a new block. That is not yet in the layout.
pub fn gather_edges(func: &mut Function, entries: &[Block], target: Block, loc: SourceLoc) -> Block {
    type Operands = smallvec::SmallVec<[Operand; 8]>;
    let at = Position { loc, ..Position::end_of(func.new_block()) };
    let is_entry = FxHashSet::from_iter(entries.iter().map(|&entry| Operand::from(entry)));
    for phi in func.phis(target).collect::<Vec<_>>() {
        let result = func.reg(phi, 0);
        let mut gathered = Operands::new();
        let mut kept = Operands::from_slice(operands![result]);
        for pair in func.inputs(phi).chunks_exact(2) {
            if is_entry.contains(&pair[1]) {
                gathered.extend_from_slice(pair)
            } else {
                kept.extend_from_slice(pair)
            }
        }
        let value = match gathered[..] {
            [only, _] => only,
            _ => func.insert_value(at, op::G_PHI, func.ty(result), &gathered).1.into(),
        };
        kept.extend([value, at.block.into()]);
        func.replace(phi, op::G_PHI, &kept);
    }
    func.insert(at, op::G_BR, operands![target]);
    for &entry in entries {
        retarget(func, entry, |next| if next == target { at.block } else { next });
    }
    at.block
}

/// Moves `inst` and all that follows it to a new block, which is not yet in the layout.
pub fn split_before(func: &mut Function, inst: Inst) -> Block {
    let rest = func.new_block();
    let mut next = Some(inst);
    while let Some(inst) = next {
        next = func.next(inst);
        func.move_to(inst, Position::end_of(rest));
    }
    rest
}

/// Puts each new block into the layout after the block that it is paired with, keeping their order.
pub fn place_after(func: &mut Function, mut added: Vec<(Block, Block)>) {
    if added.is_empty() {
        return;
    }
    added.sort_by_key(|&(anchor, _)| anchor);
    let mut layout = Vec::with_capacity(func.layout.len() + added.len());
    for &block in &func.layout {
        layout.push(block);
        let start = added.partition_point(|&(anchor, _)| anchor < block);
        layout.extend(added[start..].iter().take_while(|pair| pair.0 == block).map(|pair| pair.1));
    }
    func.layout = layout;
}
