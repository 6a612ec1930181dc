//! Merging the identical tails of blocks.
//!
//! The tails seen so far form a tree that is read from their ends. The children of an instruction are the one above
//! it, and those entered in a map where a later block parted from it. So each instruction is looked at once.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::{Block, Function, Inst, Opcode, Operand, PhysReg, Position, Traits, edit, op, operands};
use mirlin_target::Context;
use rustc_hash::FxHashMap;

/// The fewest instructions, terminator included, that are worth a jump.
const MIN_TAIL: usize = 4;

/// Every block must end in an explicit jump or a barrier.
pub(crate) fn merge_tails(func: &mut Function, cx: &Context<'_>) {
    let jump = cx.target.machine.jump();
    let merges = find(func, jump, cx.target.abi.stack_pointer);
    // A kept tail may itself end in a dropped one, which was found before it.
    for &(dropped, kept) in merges.iter().rev() {
        func.prepare_to_share(&cx.symbols.nodes, kept, dropped);
    }
    let mut starts = SecondaryMap::<Inst, Option<Block>>::new();
    let mut is_cut = SecondaryMap::<Block, bool>::new();
    for &(_, kept) in &merges {
        starts[kept] = Some(func.block_of(kept));
        is_cut[func.block_of(kept)] = true;
    }

    // Cutting from the bottom moves each instruction once.
    let mut added = Vec::new();
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        let first_added = added.len();
        let mut next = if is_cut[block] { func.last(block) } else { None };
        while let Some(inst) = next {
            next = func.prev(inst);
            if starts[inst].is_some() && (next.is_some() || index == 0) {
                let at = Position { before: None, ..func.before(inst) };
                let rest = edit::split_before(func, inst);
                func.insert(at, jump, operands![rest]);
                starts[inst] = Some(rest);
                added.push((block, rest));
            }
        }
        added[first_added..].reverse();
    }
    edit::place_after(func, added);

    for (dropped, kept) in merges {
        let at = Position { before: None, ..func.before(dropped) };
        while let Some(inst) = func.next(dropped) {
            func.erase(inst);
        }
        func.erase(dropped);
        func.insert(at, jump, operands![starts[kept].expect("each kept tail starts a block")]);
    }
}

/// The first instruction of each tail that can go, and of the identical one that stays.
fn find(func: &Function, jump: Opcode, stack_pointer: PhysReg) -> Vec<(Inst, Inst)> {
    // Windows' unwinder knows an epilogue by its instructions, so no jump may come among them.
    let is_in_epilogue = |above: Inst| {
        func.opcode(above) == op::CFI_INSTRUCTION
            || UnitEffects::of(func, above).writes & func.isa.reg(stack_pointer).units != 0
                && !func.is(above, Traits::CALL)
    };
    let may_cut = |inst: Inst| !func.isa.system.is_windows() || !func.prev(inst).is_some_and(is_in_epilogue);
    let clobbered = func.isa.units(func.isa.desc(jump).implicit_defs);
    let mut children = FxHashMap::<(Option<Inst>, Opcode, &[Operand]), Inst>::default();
    children.reserve(func.layout.len());
    let mut merges = Vec::new();
    for &block in &func.layout {
        // An indirect jump is better predicted for having a place of its own.
        let ends =
            |&last: &Inst| func.first_terminator(block) == Some(last) && !func.is(last, Traits::INDIRECT);
        let Some(last) = func.last(block).filter(ends) else { continue };
        let mut parent = None;
        let mut live = 0;
        let mut best = None;
        for (above, inst) in func.insts_backward(block).enumerate() {
            let on_path =
                parent.and_then(|parent| func.prev(parent)).filter(|&same| func.are_identical(same, inst));
            let same = on_path.unwrap_or_else(|| {
                *children.entry((parent, func.opcode(inst), func.operands(inst))).or_insert(inst)
            });
            if same == inst {
                break;
            }
            parent = Some(same);
            live = UnitEffects::of(func, inst).live_before(live);
            // Where a whole block goes, or a jump gives way to a jump, less is enough.
            let is_free = func.opcode(last) == jump || func.prev(inst).is_none() && block != func.layout[0];
            if above + 1 >= if is_free { 2 } else { MIN_TAIL }
                && live & clobbered == 0
                && may_cut(inst)
                && may_cut(same)
            {
                best = Some((inst, same));
            }
        }
        merges.extend(best);
    }
    merges
}
