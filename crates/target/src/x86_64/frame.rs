//! Prologues and epilogues.
//!
//! From the top, a frame holds the return address, rbp if it is the frame pointer, the other saved registers,
//! the stack objects, and the arguments of calls.

use super::address;
use super::insts::*;
use super::machine::X86;
use super::regs::{RBP, RSP};
use crate::{FrameLayout, Frames};
use mirlin_mir::{Cfi, Error, Function, Inst, Operand, Position, Result, operands};

/// The distance from the frame pointer up to the canonical frame address.
const FRAME_POINTER_DEPTH: i32 = 16;

impl Frames for X86 {
    fn save_area(&self, frame: &FrameLayout) -> u64 {
        8 * (1 + u64::from(frame.frame_pointer) + frame.saved.len() as u64)
    }

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
        if frame.needs_probes() {
            func.insert(at, STACK_PROBE, operands![-(frame.size as i64)]);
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
        let rest = frame.size as i64 - i64::from(depth);
        self.adjust_stack(func, at, -rest);
        if rest != 0 && !frame.frame_pointer {
            func.describe_frame(at, Cfi::DefCfa(RSP, frame.size as i32));
        }
    }

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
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
        *displacement += depth + offset;
        i32::try_from(*displacement)
            .map(drop)
            .map_err(|_| Error::new("the offset in the frame does not fit 32 bits"))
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
