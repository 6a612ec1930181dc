//! Doing the work of the C library's `sqrt` by an instruction. The call stays for a negative number, to set `errno`.

use crate::program::{Program, direct_callee};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, FloatPredicate, Function, Inst, InstFlags, Param, Position, Purity, Result, edit, operands,
};

fn is_square_root(func: &Function, program: &Program, inst: Inst) -> bool {
    let Some(callee) = direct_callee(func, inst).map(|callee| &program.symbols()[callee]) else {
        return false;
    };
    let float = match (callee.purity, callee.name.as_str()) {
        (Purity::Builtin, "sqrt") => Param::F64,
        (Purity::Builtin, "sqrtf") => Param::F32,
        _ => return false,
    };
    let signature = func.call(inst).1;
    signature.params[..] == [float]
        && signature.results[..] == [float]
        && !func.flags(inst).contains(InstFlags::MUST_TAIL)
}

pub fn inline_builtins(func: &mut Function, program: &mut Program) -> Result<bool> {
    // The call that stays is in a cold block, so it is not taken again once its function is inlined.
    let is_fit = |&block: &Block| {
        !func.blocks[block].cold && func.unwind_of(block).is_none() && !func.frame.stack_maps
    };
    let insts = func.layout.iter().copied().filter(is_fit).flat_map(|block| func.insts(block));
    let calls: Vec<_> = insts.filter(|&inst| is_square_root(func, program, inst)).collect();
    if calls.is_empty() {
        return Ok(false);
    }
    edit::make_jumps_explicit(func, G_BR);
    let mut origins = SecondaryMap::<Block, Option<Block>>::new();
    let mut added = Vec::new();
    // From the last, so that splitting a block moves each instruction once.
    for &call in calls.iter().rev() {
        let block = func.block_of(call);
        let [slow, rest] = branch_around(func, call);
        origins[rest] = Some(block);
        added.extend([(block, rest), (block, slow)]);
    }
    added.reverse();
    edit::place_after(func, added);
    let cfg = func.cfg();
    edit::repair_phis(func, &cfg, |block| origins[block].unwrap_or(block));
    Ok(true)
}

/// Returns the new blocks: that of the call, and that of all which followed it.
fn branch_around(func: &mut Function, call: Inst) -> [Block; 2] {
    let site = Position { before: None, ..func.before(call) };
    let result = func.reg(call, 0);
    let number = func.reg(call, 3);
    let ty = func.ty(result);
    let rest = edit::split_before(func, call);
    let slow = func.new_block();
    func.blocks[slow].cold = true;
    let called = func.new_reg(ty);
    let operands = [operands![called], func.inputs(call)].concat();
    let in_slow = Position { block: slow, ..site };
    func.erase(call);
    func.insert_with_defs(in_slow, G_CALL, 1, &operands);
    func.insert(in_slow, G_BR, operands![rest]);

    let mut out = func.cursor(site);
    let root = out.unary(G_FSQRT, number);
    let zero = out.value(G_FCONSTANT, ty, operands![0]);
    let is_negative = out.fcmp(FloatPredicate::Olt, number, zero);
    out.inst(G_BRCOND, operands![is_negative, slow]);
    out.inst(G_BR, operands![rest]);
    func.insert(func.start_of(rest), G_PHI, operands![result, root, site.block, called, slow]);
    [slow, rest]
}
