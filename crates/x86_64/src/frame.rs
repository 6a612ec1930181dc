//! Prologues and epilogues.
//!
//! From the top, a frame holds the return address, rbp if it is the frame pointer, the other saved registers,
//! the stack objects, and the arguments of calls.

use super::address;
use super::insts::*;
use super::machine::X86;
use super::regs::{R10, R11, RBP, RSP};
use super::vex;
use mirlin_mir::{Cfi, Error, Function, Inst, Operand, PhysReg, Position, Result, operands};
use mirlin_target::{Context, FrameLayout, Frames, StackCheck};

/// The distance from the frame pointer up to the canonical frame address.
const FRAME_POINTER_DEPTH: i32 = 16;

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
    let probed = FrameLayout::probed_part(amount);
    if probed != 0 {
        func.insert(at, LEA64r, &[&[R11.into()][..], &address(RSP, -probed)].concat());
        describe(func, R11, probed);
        func.insert(at, PROBE_LOOP, &[]);
    }
    X86.adjust_stack(func, at, probed - amount);
    if amount != 0 {
        describe(func, RSP, amount);
    }
}

impl Frames for X86 {
    fn finish(&self, func: &mut Function, cx: &Context<'_>) {
        if vex::use_twins(func, cx) {
            vex::clear_upper_halves(func);
        }
    }

    fn save_area(&self, frame: &FrameLayout) -> u64 {
        8 * (1 + u64::from(frame.frame_pointer) + frame.saved.len() as u64)
    }

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
        if frame.marks_entry {
            func.insert(at, ENDBR64, &[]);
        }
        for check in frame.check.iter() {
            check_stack(func, at, check);
        }
        // The return address stays at the top of the frame.
        if frame.growth != 0 {
            load(func, at, R10, RSP, 0);
            take_stack(func, at, frame.growth as i64, Some(8));
            store_on_stack(func, at, R10, 0);
            func.describe_frame(at, Cfi::DefCfa(RSP, 8));
        }
        let mut depth = 8;
        if frame.frame_pointer {
            depth = FRAME_POINTER_DEPTH;
            func.insert(at, PUSH64r, operands![RBP]);
            func.describe_frame(at, Cfi::DefCfa(RSP, depth));
            func.describe_frame(at, Cfi::Offset(RBP, -depth));
            func.insert(at, MOV64rr, operands![RBP, RSP]);
            func.describe_frame(at, Cfi::DefCfa(RBP, depth));
        }
        for &reg in &frame.saved {
            depth += 8;
            func.insert(at, PUSH64r, operands![reg]);
            if !frame.frame_pointer {
                func.describe_frame(at, Cfi::DefCfa(RSP, depth));
            }
            func.describe_frame(at, Cfi::Offset(reg, -depth));
        }
        let depth = i64::from(depth);
        take_stack(func, at, frame.size as i64 - depth, (!frame.frame_pointer).then_some(depth));
    }

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64) {
        let mut depth = self.save_area(frame) as i32;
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
        for &reg in frame.saved.iter().rev() {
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
        let (base, depth) =
            if frame.frame_pointer { (RBP, FRAME_POINTER_DEPTH.into()) } else { (RSP, frame.size as i64) };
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
