//! Sending many edges through one block, where every later pass would pay for the product of two large numbers.

use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Opcode, Operand, Position, Reg, edit, operands};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A switch is left as it is unless it has more cases than this, and a target with more PHIs.
const FEW: usize = 16;

/// Every block must end in an explicit jump or a barrier.
pub(crate) fn factor_edges(func: &mut Function) {
    factor_indirect_branches(func);
    factor_switches(func);
}

/// A switch becomes many branches, and each that goes to a block gives an input to all its PHIs. A block in between
/// gives them one.
fn factor_switches(func: &mut Function) {
    let mut sources = SecondaryMap::<Block, Option<Block>>::new();
    let mut added = Vec::new();
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        let Some(switch) = func.last(block).filter(|&inst| func.opcode(inst) == G_SWITCH) else { continue };
        if func.operands(switch).len() <= 2 + 2 * FEW {
            continue;
        }
        let mut forwarders = FxHashMap::default();
        for index in 0..func.operands(switch).len() {
            let Some(target) = func.operand(switch, index).block() else { continue };
            if func.phis(target).nth(FEW).is_none() {
                continue;
            }
            let forwarder = *forwarders.entry(target).or_insert_with(|| {
                let forwarder = func.new_block();
                func.insert(
                    Position { loc: func.loc(switch), ..Position::end_of(forwarder) },
                    G_BR,
                    operands![target],
                );
                sources[forwarder] = Some(block);
                added.push((block, forwarder));
                forwarder
            });
            func.operands_mut(switch)[index] = forwarder.into();
        }
    }
    if !added.is_empty() {
        edit::place_after(func, added);
        let cfg = func.cfg();
        edit::repair_phis(func, &cfg, |block| sources[block].unwrap_or(block));
    }
}

/// An interpreter whose N handlers each end in an indirect branch to all N has N² edges. Through one dispatch block it has
/// 2N, and after allocation `branch-folder` gives each handler its own jump back. Only branches with the same targets are
/// merged, since no other merge keeps the paths, and so dominance, as they are.
fn factor_indirect_branches(func: &mut Function) {
    let mut groups = BTreeMap::<Vec<Block>, Vec<Inst>>::new();
    for &block in &func.layout {
        if let Some(branch) = func.first_terminator(block).filter(|&inst| func.opcode(inst) == G_BRINDIRECT) {
            let mut targets: Vec<_> = func.operands(branch).iter().filter_map(|to| to.block()).collect();
            targets.sort_unstable();
            targets.dedup();
            groups.entry(targets).or_default().push(branch);
        }
    }
    groups.retain(|targets, branches| targets.len() > 1 && branches.len() > 1);
    if groups.is_empty() {
        return;
    }

    // For each block that branched by address: its dispatch, and its place among that one's predecessors.
    let mut routes = SecondaryMap::<Block, Option<(usize, usize)>>::new();
    let mut dispatches = Vec::new();
    for branches in groups.values() {
        for (place, &branch) in branches.iter().enumerate() {
            routes[func.block_of(branch)] = Some((dispatches.len(), place));
        }
        dispatches.push(Dispatch::new(func, branches));
    }
    let phis: Vec<_> = func.layout.iter().flat_map(|&block| func.phis(block)).collect();
    for phi in phis {
        let mut operands = vec![func.operand(phi, 0)];
        let mut rerouted = Vec::new();
        for (value, from) in func.phi_inputs(phi) {
            match routes[from] {
                Some(route) => rerouted.push((route, value)),
                None => operands.extend(operands![value, from]),
            }
        }
        rerouted.sort_unstable();
        rerouted.dedup();
        for inputs in rerouted.chunk_by(|a, b| a.0.0 == b.0.0) {
            let dispatch = &mut dispatches[inputs[0].0.0];
            let merged = dispatch.merge(func, func.opcode(phi), inputs.iter().map(|input| input.1).collect());
            operands.extend(operands![merged, dispatch.block]);
        }
        func.replace(phi, func.opcode(phi), &operands);
    }
    edit::place_after(func, dispatches.iter().map(|dispatch| (dispatch.preds[0], dispatch.block)).collect());
}

struct Dispatch {
    block: Block,
    preds: Vec<Block>,
    /// Its PHIs, by their inputs. An interpreter's state has the same ones in every handler.
    phis: FxHashMap<Vec<Reg>, Reg>,
}

impl Dispatch {
    /// Turns `branches` into jumps to a new block that branches as they did.
    fn new(func: &mut Function, branches: &[Inst]) -> Dispatch {
        let preds = branches.iter().map(|&branch| func.block_of(branch)).collect();
        let mut dispatch = Dispatch { block: func.new_block(), preds, phis: FxHashMap::default() };
        let mut operands = func.operands(branches[0]).to_vec();
        let addresses = branches.iter().map(|&branch| func.reg(branch, 0)).collect();
        operands[0] = dispatch.merge(func, G_PHI, addresses).into();
        func.insert(Position::end_of(dispatch.block), G_BRINDIRECT, &operands);
        for &branch in branches {
            func.replace(branch, G_BR, operands![dispatch.block]);
        }
        dispatch
    }

    /// The value that is each of `values` on coming from the matching predecessor.
    fn merge(&mut self, func: &mut Function, opcode: Opcode, values: Vec<Reg>) -> Reg {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        *self.phis.entry(values).or_insert_with_key(|values| {
            let result = func.new_reg_like(values[0]);
            let inputs =
                values.iter().zip(&self.preds).flat_map(|(&value, &from)| [value.into(), from.into()]);
            let operands: Vec<Operand> = [result.into()].into_iter().chain(inputs).collect();
            func.insert(
                Position { before: func.first(self.block), ..Position::end_of(self.block) },
                opcode,
                &operands,
            );
            result
        })
    }
}
