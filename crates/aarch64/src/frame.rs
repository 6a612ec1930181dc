//! Prologues and epilogues.
//!
//! From the top, a frame holds the saved registers, with the frame record first if there is one, then the stack
//! objects and the arguments of calls.

use super::insts::*;
use super::machine::AArch64;
use super::regs::{FP, LR, SP, X16, X17, XZR};
use super::{immediates, memory};
use mirlin_mir::{Bank, Cfi, Error, Function, Inst, Operand, PhysReg, Position, Result, operands};
use mirlin_target::{FrameLayout, Frames, StackCheck};

/// The distance from the frame pointer up to the canonical frame address.
const FRAME_POINTER_DEPTH: i64 = 16;
/// The largest frame in which a paired store from the final stack pointer reaches the top.
const MAX_ONE_STEP: u64 = 512;

/// The saved registers in groups of one or two of a bank, each with its distance below the top.
fn groups(frame: &FrameLayout) -> Vec<(Vec<PhysReg>, i64)> {
    let record = if frame.frame_pointer { &[FP, LR][..] } else { &[] };
    let others: Vec<_> = frame.saved.iter().copied().filter(|reg| !record.contains(reg)).collect();
    let pairs = others
        .chunk_by(|&a, &b| super::ISA.bank_of(a) == super::ISA.bank_of(b))
        .flat_map(|bank| bank.chunks(2));
    let mut depth = 0;
    let place = |group: &[PhysReg]| {
        depth += 8 * group.len() as i64;
        (group.to_vec(), depth)
    };
    record.chunks(2).chain(pairs).map(place).collect()
}

/// The stack pointer must be aligned whenever it is used as a base.
fn aligned_size(frame: &FrameLayout) -> u64 {
    frame.size.next_multiple_of(16)
}

/// The size of the frame, and how much of it is taken before the registers are saved.
fn steps(frame: &FrameLayout) -> (i64, i64) {
    let size = aligned_size(frame);
    (size as i64, if size <= MAX_ONE_STEP { size } else { AArch64.save_area(frame) } as i64)
}

fn transfer(func: &mut Function, at: Position, store: bool, group: &[PhysReg], offset: i64) {
    let is_float = usize::from(func.isa.bank_of(group[0]) == Some(Bank::Fpr));
    let opcodes = if store { [[STRXui, STRDui], [STPXi, STPDi]] } else { [[LDRXui, LDRDui], [LDPXi, LDPDi]] };
    let operands: Vec<Operand> =
        group.iter().chain([&SP]).map(|&reg| reg.into()).chain([(offset / 8).into()]).collect();
    func.insert(at, opcodes[group.len() - 1][is_float], &operands);
}

/// Moves the stack pointer from one depth to another.
fn move_stack(func: &mut Function, at: Position, from: i64, to: i64, describe: bool) {
    immediates::add(&mut func.cursor(at), SP, SP, from - to);
    if describe && from != to {
        func.describe_frame(at, Cfi::DefCfa(SP, to as i32));
    }
}

/// As [`move_stack`], downwards and with probes. A call touches no stack, so a large frame also probes its own end.
fn take_stack(func: &mut Function, at: Position, from: i64, to: i64, describe: bool) {
    let probed = FrameLayout::probed_part(to - from);
    if probed == 0 {
        return move_stack(func, at, from, to, describe);
    }
    immediates::add(&mut func.cursor(at), X16, SP, -probed);
    if describe {
        func.describe_frame(at, Cfi::DefCfa(X16, (from + probed) as i32));
    }
    func.insert(at, PROBE_LOOP, &[]);
    move_stack(func, at, from + probed, to, false);
    if describe {
        func.describe_frame(at, Cfi::DefCfa(SP, to as i32));
    }
    func.insert(at, LDRXui, operands![X16, SP, 0]);
}

fn check_stack(func: &mut Function, at: Position, check: &StackCheck) {
    let mut limit = check.base;
    for &offset in &check.loads {
        let (opcode, immediate) =
            memory::forms_of(LDRXui).and_then(|forms| forms.with_offset(offset)).unwrap_or_else(|| {
                immediates::add(&mut func.cursor(at), X16, std::mem::replace(&mut limit, X16), offset);
                (LDRXui, 0)
            });
        func.insert(at, opcode, operands![X16, std::mem::replace(&mut limit, X16), immediate]);
    }
    immediates::add(&mut func.cursor(at), X17, SP, -check.depth);
    func.insert(at, SUBSXrr, operands![XZR, X17, limit]);
    func.insert(at, TRAP_IF_BELOW, &[Operand::from(check.trap)]);
}

impl Frames for AArch64 {
    fn save_area(&self, frame: &FrameLayout) -> u64 {
        groups(frame).last().map_or(0, |group| (group.1 as u64).next_multiple_of(16))
    }

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
        let (size, first) = steps(frame);
        // To sign is a mark too.
        if frame.marks_entry && !(frame.signs_return && frame.check.is_none() && frame.growth == 0) {
            func.insert(at, BTIc, &[]);
        }
        for check in frame.check.iter() {
            check_stack(func, at, check);
        }
        take_stack(func, at, -(frame.growth as i64), 0, false);
        // The unwinder takes the stack pointer of the signature to be the canonical frame address.
        if frame.signs_return {
            func.insert(at, PACIASP, &[]);
            func.describe_frame(at, Cfi::FlipSignature);
        }
        move_stack(func, at, 0, first, true);
        for (group, depth) in groups(frame) {
            transfer(func, at, true, &group, first - depth);
            for (offset, reg) in (-depth as i32..).step_by(8).zip(group) {
                func.describe_frame(at, Cfi::Offset(reg, offset));
            }
        }
        if frame.frame_pointer {
            immediates::add(&mut func.cursor(at), FP, SP, first - FRAME_POINTER_DEPTH);
            func.describe_frame(at, Cfi::DefCfa(FP, FRAME_POINTER_DEPTH as i32));
        }
        take_stack(func, at, first, size, !frame.frame_pointer);
    }

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64) {
        let (size, first) = steps(frame);
        if func.frame.dynamic {
            immediates::add(&mut func.cursor(at), SP, FP, FRAME_POINTER_DEPTH - first);
        } else {
            move_stack(func, at, size, first, !frame.frame_pointer);
        }
        if frame.frame_pointer {
            func.describe_frame(at, Cfi::DefCfa(SP, first as i32));
        }
        for (group, depth) in groups(frame).into_iter().rev() {
            transfer(func, at, false, &group, first - depth);
        }
        move_stack(func, at, first, 0, true);
        if frame.signs_return {
            func.insert(at, AUTIASP, &[]);
            func.describe_frame(at, Cfi::Remember);
            func.describe_frame(at, Cfi::FlipSignature);
        }
        self.adjust_stack(func, at, released);
    }

    fn resolve_stack(
        &self,
        func: &mut Function,
        inst: Inst,
        _: usize,
        offset: i64,
        frame: &FrameLayout,
    ) -> Result<()> {
        let opcode = func.opcode(inst);
        let at = func.before(inst);
        let [Operand::Phys(reg), _, Operand::Imm(extra), ..] = *func.operands(inst) else {
            return Err(Error::new("a stack object takes a numeric offset"));
        };
        let extra = extra.get();
        let from_sp = (!func.frame.dynamic).then_some((SP, offset + aligned_size(frame) as i64));
        let from_fp = frame.frame_pointer.then_some((FP, offset + FRAME_POINTER_DEPTH));
        let (base, distance) = from_sp.or(from_fp).expect("a dynamic frame has a frame pointer");
        let Some(forms) = memory::forms_of(opcode) else {
            let total = distance + (extra << func.imm(inst, 3));
            immediates::add(&mut func.cursor(at), reg, base, total);
            func.erase(inst);
            return Ok(());
        };
        let extra = if opcode == forms.scaled { extra * forms.size } else { extra };
        let reach = |(base, distance): (PhysReg, i64)| Some((base, forms.with_offset(distance + extra)?));
        let (base, (opcode, immediate)) =
            [from_sp, from_fp].into_iter().flatten().find_map(reach).unwrap_or_else(|| {
                immediates::add(&mut func.cursor(at), X17, base, distance + extra);
                (X17, (forms.scaled, 0))
            });
        func.replace(inst, opcode, operands![reg, base, immediate]);
        Ok(())
    }

    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64) {
        immediates::add(&mut func.cursor(at), SP, SP, amount);
    }
}
