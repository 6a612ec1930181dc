//! Prologues and epilogues.
//!
//! From the top, a frame holds the return address, rbp if it is the frame pointer, the other saved registers,
//! the stack objects, and the arguments of calls.
//!
//! Windows' unwinder finds saved registers only above the stack pointer as it was when rbp was set. So there, rbp is set once
//! the room for them all is taken, and the rest of the frame is to the unwinder what a dynamic allocation is.

use super::address;
use super::insts::*;
use super::machine::X86;
use super::regs::{R10, R11, RBP, RSP};
use super::vex;
use crate::abi::win64::MAX_FRAME_OFFSET;
use mirlin_mir::{Bank, Cfi, Error, Function, Inst, Operand, PhysReg, Position, Result, Traits, operands};
use mirlin_target::{Context, FrameLayout, Frames, StackCheck};

/// The distance from the frame pointer up to the canonical frame address.
const FRAME_POINTER_DEPTH: i32 = 16;
/// The most of a frame that Windows' unwinder can know of, if it goes by the frame pointer.
const MAX_DESCRIBED: u64 = MAX_FRAME_OFFSET as u64 + FRAME_POINTER_DEPTH as u64;

fn load(func: &mut Function, at: Position, to: PhysReg, base: PhysReg, offset: i64) {
    func.insert(at, MOV64rm, &[&[to.into()][..], &address(base, offset)].concat());
}

fn store_on_stack(func: &mut Function, at: Position, value: PhysReg, offset: i64) {
    func.insert(at, MOV64mr, &[&address(RSP, offset)[..], &[value.into()]].concat());
}

/// Neither r10 nor r11 carries an argument.
fn check_stack(func: &mut Function, at: Position, check: &StackCheck) {
    let mut limit = check.base;
    for &offset in &check.loads {
        load(func, at, R11, std::mem::replace(&mut limit, R11), offset);
    }
    func.insert(at, LEA64r, &[&[R10.into()][..], &address(RSP, -check.depth)].concat());
    func.insert(at, CMP64rr, operands![R10, limit]);
    func.insert(at, TRAP_IF_BELOW, &[Operand::from(check.trap)]);
}

/// Lowers the stack pointer by `amount`. `depth` is its distance from the canonical frame address, if the unwinder
/// goes by that.
fn take_stack(func: &mut Function, at: Position, amount: i64, depth: Option<i64>) {
    let describe = |func: &mut Function, base: PhysReg, taken: i64| {
        if let Some(depth) = depth {
            func.describe_frame(at, Cfi::DefCfa(base, (depth + taken) as i32));
        }
    };
    let mut probed = FrameLayout::probed_part(amount);
    if probed != 0 && depth.is_some() && func.isa.system.is_windows() {
        // Its unwinder cannot follow a stack pointer that moves in a loop.
        func.insert(at, STACK_PROBE, operands![-std::mem::take(&mut probed)]);
    } else if probed != 0 {
        func.insert(at, LEA64r, &[&[R11.into()][..], &address(RSP, -probed)].concat());
        describe(func, R11, probed);
        func.insert(at, PROBE_LOOP, &[]);
    }
    X86.adjust_stack(func, at, probed - amount);
    if amount != 0 {
        describe(func, RSP, amount);
    }
}

/// The saved registers that are pushed, and the vector registers.
fn by_bank(frame: &FrameLayout) -> (&[PhysReg], &[PhysReg]) {
    frame.saved.split_at(frame.saved.partition_point(|&reg| super::ISA.bank_of(reg) == Some(Bank::Gpr)))
}

/// The distance from the canonical frame address down to the last register that is pushed.
fn pushed_depth(frame: &FrameLayout) -> i32 {
    8 * (1 + i32::from(frame.frame_pointer) + by_bank(frame).0.len() as i32)
}

/// Each saved vector register, with its offset from the canonical frame address and its address in the finished frame.
fn saved_vectors(frame: &FrameLayout) -> impl Iterator<Item = (PhysReg, i32, [Operand; 5])> {
    let (base, depth) = base_of(frame);
    let top = (pushed_depth(frame) as u32).next_multiple_of(16) as i32;
    let offsets = (1..).map(move |index| -top - 16 * index);
    by_bank(frame)
        .1
        .iter()
        .zip(offsets)
        .map(move |(&reg, offset)| (reg, offset, address(base, depth + i64::from(offset))))
}

/// The register that the frame is addressed from, and its distance from the canonical frame address.
fn base_of(frame: &FrameLayout) -> (PhysReg, i64) {
    if frame.frame_pointer { (RBP, FRAME_POINTER_DEPTH.into()) } else { (RSP, frame.size as i64) }
}

/// Makes the frame's record, or its part of one. The stack pointer is `depth` below the canonical frame address.
fn set_frame_pointer(func: &mut Function, at: Position, depth: i32) {
    match depth - FRAME_POINTER_DEPTH {
        0 => func.insert(at, MOV64rr, operands![RBP, RSP]),
        offset => func.insert(at, LEA64r, &[&[RBP.into()][..], &address(RSP, i64::from(offset))].concat()),
    };
}

/// Windows' unwinder takes an indirect jump for the end of an epilogue only if it has this prefix.
fn mark_tail_jumps(func: &mut Function) {
    for index in 0..func.layout.len() {
        let last = func.last(func.layout[index]);
        if let Some(jump) =
            last.filter(|&last| func.is(last, Traits::RETURN) && func.opcode(last) == TAILJMPr64)
        {
            func.set_opcode(jump, TAILJMPr64_REX);
        }
    }
}

impl Frames for X86 {
    fn finish(&self, func: &mut Function, cx: &Context<'_>) {
        if cx.has(crate::features::AVX) {
            vex::use_twins(func);
            vex::clear_upper_halves(func);
        }
        if func.isa.system.is_windows() {
            mark_tail_jumps(func);
        }
    }

    fn save_area(&self, frame: &FrameLayout) -> u64 {
        let pushed = pushed_depth(frame) as u64;
        match by_bank(frame).1.len() as u64 {
            _ if !frame.system.is_windows() => pushed,
            // `setjmp` is told the address that the unwinder knows the frame by, before it is known what is saved.
            _ if frame.frame_pointer && frame.returns_twice => MAX_DESCRIBED,
            0 if !frame.frame_pointer => pushed,
            vectors => pushed.next_multiple_of(16) + 16 * vectors,
        }
    }

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
        if frame.marks_entry {
            func.insert(at, ENDBR64, &[]);
        }
        // A funclet's call enters after this.
        if func.frame.funclets.is_some() {
            func.insert(at, MOV64mi32, &[&address(RSP, 8)[..], &[Operand::ZERO]].concat());
        }
        for check in frame.check.iter() {
            check_stack(func, at, check);
        }
        // The return address stays at the top of the frame.
        let is_windows = frame.system.is_windows();
        if frame.growth != 0 {
            load(func, at, R10, RSP, 0);
            take_stack(func, at, frame.growth as i64, (!is_windows).then_some(8));
            store_on_stack(func, at, R10, 0);
            if !is_windows {
                func.describe_frame(at, Cfi::DefCfa(RSP, 8));
            }
        }
        let mut depth = 8;
        let mut has_base = false;
        for &reg in frame.frame_pointer.then_some(&RBP).into_iter().chain(by_bank(frame).0) {
            depth += 8;
            func.insert(at, PUSH64r, operands![reg]);
            if !has_base {
                func.describe_frame(at, Cfi::DefCfa(RSP, depth));
            }
            func.describe_frame(at, Cfi::Offset(reg, -depth));
            if frame.frame_pointer && !is_windows && !std::mem::replace(&mut has_base, true) {
                set_frame_pointer(func, at, depth);
                func.describe_frame(at, Cfi::DefCfa(RBP, FRAME_POINTER_DEPTH));
            }
        }
        let mut depth = i64::from(depth);
        if is_windows {
            // Wine takes the offset of what funclets share to be positive, so the unwinder is told of as much as it can be.
            let has_funclets = func.frame.funclets.is_some();
            let needs_base =
                frame.frame_pointer && (!has_funclets || func.frame.dynamic || frame.returns_twice);
            let described = match needs_base {
                false => frame.size,
                true if has_funclets => frame.size.min(MAX_DESCRIBED),
                true => self.save_area(frame),
            } as i64;
            take_stack(func, at, described - depth, Some(depth));
            depth = described;
            if frame.frame_pointer {
                set_frame_pointer(func, at, depth as i32);
            }
            if needs_base {
                func.describe_frame(at, Cfi::DefCfa(RBP, FRAME_POINTER_DEPTH));
            }
            for (reg, offset, place) in saved_vectors(frame) {
                func.insert(at, MOVUPSmr, &[&place[..], &[reg.into()]].concat());
                func.describe_frame(at, Cfi::Offset(reg, offset));
            }
        }
        take_stack(func, at, frame.size as i64 - depth, (!frame.frame_pointer).then_some(depth));
        // A dynamic allocation probes from a page below here, and Windows grows a stack only page by page.
        if is_windows && func.frame.dynamic {
            load(func, at, R11, RSP, 0);
        }
    }

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64) {
        for (reg, _, place) in saved_vectors(frame) {
            func.insert(at, MOVUPSrm, &[&[reg.into()][..], &place].concat());
        }
        let mut depth = pushed_depth(frame);
        let rest = frame.size as i64 - i64::from(depth);
        if func.frame.dynamic {
            let [a, b, c, d, e] = address(RBP, i64::from(FRAME_POINTER_DEPTH - depth));
            func.insert(at, LEA64r, &[RSP.into(), a, b, c, d, e]);
        } else {
            self.adjust_stack(func, at, rest);
        }
        if rest != 0 && !frame.frame_pointer {
            func.describe_frame(at, Cfi::DefCfa(RSP, depth));
        }
        for &reg in by_bank(frame).0.iter().rev() {
            depth -= 8;
            func.insert(at, POP64r, operands![reg]);
            if !frame.frame_pointer {
                func.describe_frame(at, Cfi::DefCfa(RSP, depth));
            }
        }
        if frame.frame_pointer {
            func.insert(at, POP64r, operands![RBP]);
            func.describe_frame(at, Cfi::DefCfa(RSP, 8));
        }
        if released != 0 {
            load(func, at, R10, RSP, 0);
            store_on_stack(func, at, R10, released);
            self.adjust_stack(func, at, released);
        }
    }

    fn resolve_stack(
        &self,
        func: &mut Function,
        inst: Inst,
        index: usize,
        offset: i64,
        frame: &FrameLayout,
    ) -> Result<()> {
        let (base, depth) = base_of(frame);
        let [object, _, _, Operand::Imm(displacement), ..] = &mut func.operands_mut(inst)[index..] else {
            return Err(Error::new(
                "a stack object must be the base of an address that has a numeric displacement",
            ));
        };
        *object = base.into();
        let total = displacement.get() + depth + offset;
        match mirlin_mir::Imm::new(total) {
            Some(fitting) if i32::try_from(total).is_ok() => *displacement = fitting,
            _ => return Err(Error::new("the offset in the frame does not fit 32 bits")),
        }
        Ok(())
    }

    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64) {
        if amount != 0 {
            func.insert(
                at,
                if amount < 0 { SUB64ri32 } else { ADD64ri32 },
                operands![RSP, RSP, amount.abs()],
            );
        }
    }
}
