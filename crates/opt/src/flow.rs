//! Merging a block into its only predecessor, and sending edges past a block that only jumps on.

use crate::code::{graph, has_plain_edges, is_reentered, one_way, uses};
use crate::program::Program;
use crate::records;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Block, EntityRef, Function, Operand, Position, Reg, Result, edit, operands};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub fn simplify_flow(func: &mut Function, _: &mut Program) -> Result<bool> {
    let mut cfg = graph(func);
    let merged = merge_blocks(func, &cfg);
    if merged {
        cfg = func.cfg();
    }
    Ok(bypass_blocks(func, &cfg) || merged)
}

pub(crate) fn merge_blocks(func: &mut Function, cfg: &Cfg) -> bool {
    let mut owners = SecondaryMap::<Block, Option<Block>>::new();
    let count = func.layout.len();
    for &block in cfg.order() {
        while owners[block].is_none()
            && let Some(next) = one_way(func, block)
            && cfg.preds(next).len() == 1
            && func.blocks[next].label.is_none()
            && let Some(jump) = func.last(block)
        {
            func.erase(jump);
            while let Some(inst) = func.first(next) {
                if func.is_phi(inst) {
                    func.replace(inst, COPY, operands![func.reg(inst, 0), func.reg(inst, 1)]);
                }
                func.move_to(inst, Position::end_of(block));
            }
            func.blocks[block].cold |= func.blocks[next].cold;
            owners[next] = Some(block);
        }
    }
    func.layout.retain(|&block| owners[block].is_none());
    if func.layout.len() == count {
        return false;
    }
    for phi in func.layout.iter().flat_map(|&block| func.phis(block)).collect::<Vec<_>>() {
        for input in func.inputs_mut(phi) {
            if let Operand::Block(from) = input {
                *from = owners[*from].unwrap_or(*from);
            }
        }
    }
    true
}

/// What the PHIs of a block take from each predecessor.
#[derive(Default)]
struct Inputs {
    order: Vec<Block>,
    values: FxHashMap<Block, SmallVec<[Reg; 4]>>,
}

impl Inputs {
    fn of(func: &Function, cfg: &Cfg, block: Block) -> Inputs {
        let mut inputs = Inputs { order: cfg.preds(block).to_vec(), ..Inputs::default() };
        for (value, from) in func.phis(block).flat_map(|phi| func.phi_inputs(phi)) {
            inputs.values.entry(from).or_default().push(value);
        }
        inputs
    }
}

/// The results of PHIs that something needs beside the PHIs that directly follow their block.
fn needed_phis(func: &Function) -> Vec<bool> {
    let mut is_needed = vec![false; func.regs.len()];
    for inst in func.all_insts().filter(|&inst| !func.is_record(inst)) {
        if func.is_phi(inst) {
            let is_from_afar =
                |&(value, from): &(Reg, Block)| func.def(value).is_some_and(|def| func.block_of(def) != from);
            for (value, _) in func.phi_inputs(inst).filter(is_from_afar) {
                is_needed[value.index()] = true;
            }
        } else {
            for reg in uses(func, inst) {
                is_needed[reg.index()] = true;
            }
        }
    }
    is_needed
}

/// Later blocks go first, so each edge moves once. The blocks before and in a loop's header stay, to keep its shape.
fn bypass_blocks(func: &mut Function, cfg: &Cfg) -> bool {
    let mut targets = SecondaryMap::<Block, Option<Block>>::new();
    let mut edited = FxHashMap::<Block, Inputs>::default();
    let mut is_needed = None;
    let mut is_header = SecondaryMap::<Block, bool>::new();
    let count = func.layout.len();
    for &block in cfg.order().iter() {
        is_header[block] = is_reentered(cfg, block);
    }
    for &block in cfg.order()[1..].iter().rev() {
        let is_empty = |func: &Function| {
            func.insts(block)
                .all(|inst| func.is_phi(inst) || func.is_record(inst) || func.opcode(inst) == G_BR)
        };
        if !is_empty(func) {
            continue;
        }
        let Some(next) = one_way(func, block) else { continue };
        let target = targets[next].unwrap_or(next);
        let data = func.blocks[block];
        if is_header[block]
            || is_header[target]
            || data.cold
            || data.label.is_some()
            || edited.contains_key(&block)
            || !cfg.preds(block).iter().all(|&from| has_plain_edges(func, from))
            || func
                .phis(block)
                .any(|phi| is_needed.get_or_insert_with(|| needed_phis(func))[func.reg(phi, 0).index()])
        {
            continue;
        }
        if func.phis(target).next().is_some() {
            let inputs = edited.entry(target).or_insert_with(|| Inputs::of(func, cfg, target));
            if !pass_inputs(func, cfg, block, inputs) {
                continue;
            }
        }
        records::forget(func, block, func.start_of(target));
        targets[block] = Some(target);
    }

    func.layout.retain(|&block| targets[block].is_none());
    if func.layout.len() == count {
        return false;
    }
    for block in func.layout.clone() {
        edit::retarget(func, block, |next| targets[next].unwrap_or(next));
        let Some(inputs) = edited.get(&block) else { continue };
        for (index, phi) in func.phis(block).collect::<Vec<_>>().into_iter().enumerate() {
            let pairs = inputs
                .order
                .iter()
                .filter_map(|from| Some([inputs.values.get(from)?[index].into(), (*from).into()]));
            let operands: Vec<Operand> = [func.operand(phi, 0)].into_iter().chain(pairs.flatten()).collect();
            func.replace(phi, G_PHI, &operands);
        }
    }
    true
}

/// Lists the predecessors of `block` in its place, unless one of them is listed already.
fn pass_inputs(func: &Function, cfg: &Cfg, block: Block, inputs: &mut Inputs) -> bool {
    if cfg.preds(block).iter().any(|from| inputs.values.contains_key(from)) {
        return false;
    }
    let own = Inputs::of(func, cfg, block);
    let passed = inputs.values.remove(&block).unwrap_or_default();
    let phis: FxHashMap<Reg, usize> = func.phis(block).map(|phi| func.reg(phi, 0)).zip(0..).collect();
    for &from in &own.order {
        let values =
            passed.iter().map(|value| phis.get(value).map_or(*value, |&index| own.values[&from][index]));
        inputs.values.insert(from, values.collect());
        inputs.order.push(from);
    }
    true
}
