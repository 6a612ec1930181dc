//! Nothing can stand between a `G_CALL` and its `UNWIND`, so what must follow such a call goes in blocks on its edges.

use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Operand, Position, edit, operands};

/// Afterwards, a call that may unwind returns to a block that nothing else leads to, and its pad has no PHI.
/// Every block must end in an explicit jump or a barrier.
pub(super) fn split_after_calls(func: &mut Function) {
    let unwinds: Vec<_> = func.layout.iter().filter_map(|&block| func.unwind_of(block)).collect();
    if unwinds.is_empty() {
        return;
    }
    let mut added = Vec::new();
    let mut origins = SecondaryMap::<Block, Option<Block>>::new();
    // By pad: the new pads that jump to it.
    let mut stubs = SecondaryMap::<Block, Vec<Block>>::new();
    for unwind in unwinds {
        let block = func.block_of(unwind);
        let pad = func.handler(unwind).pad;
        let has_phis = func.phis(pad).next().is_some();
        for branch in has_phis.then_some(unwind).into_iter().chain(func.next(unwind)) {
            let stub = func.new_block();
            let target = std::mem::replace(&mut func.operands_mut(branch)[0], stub.into());
            func.insert(Position { loc: func.loc(unwind), ..Position::end_of(stub) }, G_BR, &[target]);
            if branch == unwind {
                stubs[pad].push(stub);
            }
            origins[stub] = Some(block);
            added.push((block, stub));
        }
    }
    edit::place_after(func, added);
    let cfg = func.cfg();
    edit::repair_phis(func, &cfg, |block| origins[block].unwrap_or(block));
    for (pad, stubs) in stubs.iter().filter(|(_, stubs)| !stubs.is_empty()) {
        land_in(func, pad, stubs);
    }
}

/// Moves the `G_LANDINGPAD` of a block to its predecessors.
fn land_in(func: &mut Function, pad: Block, stubs: &[Block]) {
    for landing in func.insts(pad).filter(|&inst| func.opcode(inst) == G_LANDINGPAD).collect::<Vec<_>>() {
        let results = func.regs_of::<2>(landing);
        let mut phis = results.map(|result| vec![Operand::from(result)]);
        for &stub in stubs {
            let own = results.map(|result| func.new_reg_like(result));
            func.insert(func.start_of(stub), G_LANDINGPAD, &own.map(Operand::from));
            for (phi, value) in phis.iter_mut().zip(own) {
                phi.extend(operands![value, stub]);
            }
        }
        func.erase(landing);
        for phi in phis.iter() {
            func.insert(func.start_of(pad), G_PHI, phi);
        }
    }
}
