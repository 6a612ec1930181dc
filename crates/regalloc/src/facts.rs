//! Telling debug information where values go: the register in which each is made, every move, and where each PHI is
//! on entry to its block. How long a value then stays is worked out from the finished code.

use crate::view::View;
use mirlin_mir::debug::Debug;
use mirlin_mir::{Block, Operand, PhysReg, Reg};
use regalloc2::{self as ra, Allocation, Edit, Function as _, InstOrEdit, OperandKind, Output, VReg};
use rustc_hash::FxHashSet;

/// The values that debug information mentions.
#[derive(Default)]
pub(crate) struct Names {
    /// By the allocator's number. Empty if there is no debug information.
    pub by_value: Vec<Option<Reg>>,
    /// Those that last only until the next instruction of a run.
    pub overwritten: FxHashSet<Reg>,
}

/// Makes `debug` call each value by one name, since the allocator has renamed copies away.
pub(crate) fn choose_names(
    debug: &mut Debug,
    view: &View,
    register: impl Fn(ra::PReg) -> Option<PhysReg>,
) -> Names {
    let mut names = vec![None; view.num_vregs()];
    let mut overwritten = FxHashSet::default();
    let on_entry = view.inst_operands(ra::Inst::new(0));
    for term in debug.terms_mut().flatten() {
        let Operand::Reg(reg) = *term else { continue };
        if let Some(&first) = view.overwritten.get(&reg) {
            overwritten.insert(first);
            *term = first.into();
            continue;
        }
        let value = view.name_of(reg);
        *term = match on_entry
            .iter()
            .find(|operand| Some(operand.vreg()) == value)
            .map(|operand| operand.constraint())
        {
            Some(ra::OperandConstraint::FixedReg(preg)) => {
                register(preg).map_or(Operand::NoReg, Operand::Phys)
            }
            _ => value.map_or(Operand::NoReg, |value| Operand::Reg(*names[value.vreg()].get_or_insert(reg))),
        };
    }
    Names { by_value: names, overwritten }
}

/// What happens to the values of PHIs in a block.
enum Step {
    Use(Allocation, VReg),
    Move { from: Allocation, to: Allocation },
}

/// Where each block parameter is on entry. This follows its uses backward through the moves, so it asks nothing of
/// the allocator's algorithm.
pub(crate) fn places_of_phis(view: &View, output: &Output) -> Vec<(Block, Allocation, VReg)> {
    let blocks = || (0..view.num_blocks()).map(ra::Block::new);
    let mut homes = vec![None; view.num_vregs()];
    for block in blocks() {
        for (index, param) in view.block_params(block).iter().enumerate() {
            homes[param.vreg()] = Some((block, index));
        }
    }
    let steps_of = |block: ra::Block| {
        let mut steps = Vec::new();
        for item in output.block_insts_and_edits(view, block) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => steps.push(Step::Move { from, to }),
                InstOrEdit::Inst(inst) => {
                    let operands = view.inst_operands(inst).iter().zip(output.inst_allocs(inst));
                    let uses = operands.filter(|(operand, _)| {
                        operand.kind() == OperandKind::Use && homes[operand.vreg().vreg()].is_some()
                    });
                    steps.extend(uses.map(|(operand, &place)| Step::Use(place, operand.vreg())));
                }
            }
        }
        steps
    };
    let steps: Vec<_> = blocks().map(steps_of).collect();

    let mut needed: Vec<Vec<(Allocation, VReg)>> = vec![Vec::new(); view.num_blocks()];
    let mut work: std::collections::BTreeSet<_> = blocks().collect();
    let mut cursor = ra::Block::invalid();
    while let Some(&block) = work.range(..cursor).next_back().or(work.last()) {
        cursor = block;
        work.remove(&block);
        let mut live = Vec::new();
        for &next in view.block_succs(block) {
            let before_edge = |&(place, value): &(Allocation, VReg)| match homes[value.vreg()] {
                Some((home, index)) if home == next => {
                    (place, view.branch_blockparams(block, ra::Inst::invalid(), 0)[index])
                }
                _ => (place, value),
            };
            live.extend(
                needed[next.index()].iter().map(before_edge).filter(|need| homes[need.1.vreg()].is_some()),
            );
        }
        for step in steps[block.index()].iter().rev() {
            match *step {
                Step::Use(place, value) => {
                    live.extend((!live.contains(&(place, value))).then_some((place, value)))
                }
                Step::Move { from, to } => {
                    live.iter_mut().filter(|need| need.0 == to).for_each(|need| need.0 = from)
                }
            }
        }
        live.sort_unstable();
        live.dedup();
        if live != std::mem::replace(&mut needed[block.index()], live.clone()) {
            work.extend(view.block_preds(block));
        }
    }
    let own = |block: ra::Block| {
        let needed = &needed[block.index()];
        let homes = &homes;
        let is_param =
            move |need: &&(Allocation, VReg)| homes[need.1.vreg()].is_some_and(|home| home.0 == block);
        needed
            .iter()
            .filter(is_param)
            .map(move |&(place, value)| (view.blocks[block.index()].block, place, value))
    };
    blocks().flat_map(own).collect()
}
