//! The stack protector: a secret word above the frame's buffers, which must be intact when control leaves.
//!
//! Which functions get one, and which objects count as buffers, is as in LLVM. `prologepilog` orders the objects by
//! the [`Buffer`] that this pass leaves on each.

use crate::calls::tail::{expose_tail_calls, keeps_low_bits};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Buffer, Emit, Function, Inst, InstFlags, IntPredicate, MemAccess, Operand, Param, Position,
    Protector, Reg, Result, Signature, StackSlot, System, Traits, edit, operands,
};
use mirlin_target::Context;

/// The reach of a pointer that is handed out, or offset by an unknown amount.
const ANYWHERE: u64 = u64::MAX;
/// A pointer whose reach has grown this often is taken to advance in a loop.
const MAX_REVISITS: u8 = 4;

/// Needs generic MIR in SSA form. Gives a function that asks for no protector, and has one if it needed it.
pub fn protect_stack(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let strength = std::mem::take(&mut func.frame.protector);
    if strength == Protector::None {
        return Ok(());
    }
    let has_buffers = classify_objects(func, strength);
    let is_dynamic = func.all_insts().any(|inst| func.opcode(inst) == G_DYN_STACKALLOC);
    if !has_buffers && !is_dynamic && strength != Protector::All {
        return Ok(());
    }
    expose_tail_calls(func, cx);
    let exits: Vec<_> = func.layout.iter().filter_map(|&block| exit_of(func, block)).collect();
    if !exits.is_empty() {
        let slot = set_guard(func);
        let failure = failure_block(func, cx)?;
        check_guard(func, slot, &exits, failure);
    }
    Ok(())
}

/// Marks the objects that are protected at this strength, and only those. Returns whether there is one.
fn classify_objects(func: &mut Function, strength: Protector) -> bool {
    let reaches = find_reaches(func);
    let mut reach_of = SecondaryMap::<StackSlot, Option<u64>>::new();
    for inst in func.all_insts() {
        if let (G_FRAME_INDEX, &[Operand::Reg(address), Operand::Stack(slot)]) =
            (func.opcode(inst), func.operands(inst))
        {
            reach_of[slot] = reach_of[slot].max(Some(reaches[address]));
        }
    }
    for (slot, object) in &mut func.frame.objects {
        object.buffer = match (object.buffer, reach_of[slot]) {
            (_, None) => Buffer::None,
            (Buffer::Characters, _) => Buffer::Large,
            _ if strength == Protector::Basic || object.fixed => Buffer::None,
            (Buffer::None, Some(reach)) if reach > object.size => Buffer::AddressTaken,
            (buffer, _) => buffer,
        };
    }
    func.frame.objects.values().any(|object| object.buffer != Buffer::None)
}

/// Whether the result of `inst` is one of its inputs, or that plus an offset.
fn derives_pointer(func: &Function, inst: Inst) -> bool {
    matches!(func.opcode(inst), COPY | G_PHI | G_SELECT | G_PTR_ADD)
        && func.defs(inst)[0].reg().is_some_and(|result| func.ty(result).is_pointer())
}

/// How many bytes `inst` may touch from its operand `index`, given the reach of its result.
fn reach_through(func: &Function, inst: Inst, index: usize, reaches: &SecondaryMap<Reg, u64>) -> u64 {
    match func.opcode(inst) {
        G_PTR_ADD if derives_pointer(func, inst) => match func.constant_value(func.reg(inst, 2)) {
            Some(offset @ 0..) => reaches[func.reg(inst, 0)].max(1).saturating_add(offset as u64),
            _ => ANYWHERE,
        },
        _ if derives_pointer(func, inst) => reaches[func.reg(inst, 0)],
        G_RETURN | G_OBJECT_SIZE | G_IS_CONSTANT => 0,
        G_MEMCPY | G_MEMMOVE | G_MEMSET | G_MEMCPY_INLINE | G_MEMSET_INLINE => ANYWHERE,
        _ if index == 1
            && func.is(inst, Traits::GENERIC)
            && func.is(inst, Traits::LOADS | Traits::STORES) =>
        {
            func.mem(inst).ty.bytes().into()
        }
        _ => ANYWHERE,
    }
}

/// For each pointer, how many bytes from it may be touched through it or through those derived from it.
fn find_reaches(func: &Function) -> SecondaryMap<Reg, u64> {
    let cfg = Cfg::new(func);
    // Taken from the end, uses come before their definitions, except around loops.
    let mut work: Vec<_> = cfg.order().iter().flat_map(|&block| func.insts(block)).collect();
    let mut reaches = SecondaryMap::<Reg, u64>::new();
    let mut visits = SecondaryMap::<Inst, u8>::new();
    while let Some(inst) = work.pop() {
        visits[inst] = visits[inst].saturating_add(1);
        for (index, operand) in func.operands(inst).iter().enumerate().skip(func.num_defs(inst)) {
            let Some(input) = operand.reg().filter(|&reg| func.ty(reg).is_pointer()) else { continue };
            let reach = reach_through(func, inst, index, &reaches);
            if reach <= reaches[input] {
                continue;
            }
            reaches[input] = reach;
            if let Some(def) = func.def(input).filter(|&def| visits[def] > 0 && derives_pointer(func, def)) {
                if visits[def] > MAX_REVISITS {
                    reaches[input] = ANYWHERE;
                }
                work.push(def);
            }
        }
    }
    reaches
}

/// The instruction with which `block` begins to leave the function, if it does.
fn exit_of(func: &Function, block: Block) -> Option<Inst> {
    let last = func.last(block)?;
    let is_tail_call = |&inst: &Inst| func.flags(inst).intersects(InstFlags::TAIL | InstFlags::MUST_TAIL);
    let throw = func.insts(block).find(|&inst| func.flags(inst).contains(InstFlags::THROWS));
    let exit = match func.opcode(last) {
        _ if let Some(call) = throw => call,
        G_RESUME => last,
        _ if func.is(last, Traits::RETURN) => {
            let mut above = func.insts_backward(block).skip(1);
            above.find(|&inst| !keeps_low_bits(func, inst)).filter(is_tail_call).unwrap_or(last)
        }
        _ => return None,
    };
    Some(func.prev(exit).filter(|&above| func.opcode(above) == STACK_MAP).unwrap_or(exit))
}

fn set_guard(func: &mut Function) -> StackSlot {
    let pointer = func.isa.pointer();
    let size = u64::from(pointer.bytes());
    let slot = func.frame.allocate(size, size);
    func.frame.objects[slot].buffer = Buffer::Guard;
    let mut at = func.prologue_position();
    if let Some(params) = at.before.filter(|&first| func.opcode(first) == G_PARAMS) {
        at.before = func.next(params);
    }
    let mut out = func.cursor(at);
    let address = out.stack_address(slot);
    let guard = out.value(G_STACK_GUARD, pointer, &[]);
    out.store_part(guard, address, 0, MemAccess { volatile: true, ..MemAccess::store(pointer, size) });
    slot
}

/// A block that ends the program. Microsoft's function does so when it is given anything but the right value.
fn failure_block(func: &mut Function, cx: &Context<'_>) -> Result<Block> {
    let block = func.new_block();
    let (pointer, is_microsofts) = (func.isa.pointer(), func.isa.system == System::WindowsMsvc);
    let helper = cx.helper(if is_microsofts { "__security_check_cookie" } else { "__stack_chk_fail" })?;
    let signature = func.signatures.push(Signature::new(is_microsofts.then_some(Param::int(pointer)), []));
    let mut out = func.cursor(Position::end_of(block));
    let mut operands = operands![helper, signature].to_vec();
    if is_microsofts {
        let right = out.value(G_STACK_GUARD, pointer, &[]);
        operands.push(out.offset(right, 1).into());
    }
    out.inst(G_CALL, &operands);
    out.inst(UNREACHABLE, &[]);
    Ok(block)
}

/// The right value is read anew for each check, so that it never waits in a spill slot that an overflow could reach.
fn check_guard(func: &mut Function, slot: StackSlot, exits: &[Inst], failure: Block) {
    let pointer = func.isa.pointer();
    let access = MemAccess { volatile: true, ..MemAccess::load(pointer, pointer.bytes().into()) };
    let mut added = Vec::new();
    let mut origins = SecondaryMap::<Block, Option<Block>>::new();
    for &exit in exits {
        let end = Position { before: None, ..func.before(exit) };
        let rest = edit::split_before(func, exit);
        added.push((end.block, rest));
        origins[rest] = Some(end.block);
        let mut out = func.cursor(end);
        let address = out.stack_address(slot);
        let guard = out.value(G_STACK_GUARD, pointer, &[]);
        let found = out.load_part(pointer, address, 0, access);
        let is_smashed = out.icmp(IntPredicate::Ne, guard, found);
        out.inst(G_BRCOND, operands![is_smashed, failure]);
        out.inst(G_BR, operands![rest]);
    }
    edit::place_after(func, added);
    func.layout.push(failure);
    // A call that throws may have a landing pad.
    let cfg = func.cfg();
    edit::repair_phis(func, &cfg, |block| origins[block].unwrap_or(block));
}
