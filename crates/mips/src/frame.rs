//! Prologues and epilogues.
//!
//! From the top, a frame holds the saved doubles, the saved words, the stack objects and the arguments of calls.
//! A frame of a page or more is made in two steps. The frame pointer is where the first step ends.
//! In a frame that has a record, `$ra` and `$fp` come first instead, and the frame pointer points to them.

use super::halves;
use super::insts::*;
use super::machine::{MEMORY_MOVES, Mips};
use super::regs::*;
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::{
    Cfi, Error, Function, Inst, InstFlags, Opcode, Operand, PhysReg, Position, Result, operands,
};
use mirlin_target::{Context, FrameLayout, Frames, Placement, StackCheck};

/// Each saved register, with its distance below the top.
fn saved(frame: &FrameLayout) -> impl Iterator<Item = (PhysReg, i64)> + '_ {
    let is_saved =
        |reg: &&PhysReg| frame.saved.contains(reg) || frame.frame_pointer && matches!(**reg, RA | FP);
    let record = if frame.record { &[RA, FP][..] } else { &[] };
    let others = super::CALLEE_SAVED.iter().filter(is_saved).filter(|reg| !record.contains(reg));
    record.iter().chain(others).scan(0, |depth, &reg| {
        *depth += if DOUBLES.contains(&reg) { 8 } else { 4 };
        Some((reg, *depth))
    })
}

fn moves(reg: PhysReg) -> (Opcode, Opcode) {
    MEMORY_MOVES[usize::from(if DOUBLES.contains(&reg) { AFGR64 } else { GPR32 }.0)]
}

pub(super) fn saves_return_address(func: &Function) -> bool {
    let lasting = func.insts(func.layout[0]).map(|inst| func.operands(inst));
    let mut lasting = lasting.take_while(|operands| operands != &[Cfi::Remember.into()]);
    lasting.any(|operands| matches!(operands, [Operand::Cfi(cfi)] if matches!(cfi.get(), Cfi::Offset(RA, _))))
}

/// `to = base + amount`, through `$at` if need be. Only the last instruction writes `to`.
fn add(func: &mut Function, at: Position, to: PhysReg, base: PhysReg, amount: i64) -> Inst {
    let [high, low] = halves(amount);
    if high == 0 {
        return func.insert(at, ADDiu, operands![to, base, low]);
    }
    func.insert(at, LUi, operands![AT, high]);
    func.insert(at, ADDiu, operands![AT, AT, low]);
    func.insert(at, ADDu, operands![to, base, AT])
}

/// Whether `inst`, or one after it, reads what `$at` holds before it.
fn is_scratch_live(func: &Function, inst: Inst) -> bool {
    let unit = func.isa.reg(AT).units;
    let mut effects =
        std::iter::successors(Some(inst), |&inst| func.next(inst)).map(|inst| UnitEffects::of(func, inst));
    effects
        .find(|effects| (effects.reads | effects.writes) & unit != 0)
        .is_some_and(|first| first.reads & unit != 0)
}

/// Neither `$v1` nor `$t8` carries an argument.
fn check_stack(func: &mut Function, at: Position, check: &StackCheck) {
    let mut limit = check.base;
    for &offset in &check.loads {
        let [high, low] = halves(offset);
        if high != 0 {
            func.insert(at, LUi, operands![AT, high]);
            func.insert(at, ADDu, operands![AT, AT, std::mem::replace(&mut limit, AT)]);
        }
        func.insert(at, LW, operands![V1, std::mem::replace(&mut limit, V1), low]);
    }
    add(func, at, T8, SP, -check.depth);
    func.insert(at, TLTU, operands![T8, limit, 0, Operand::from(check.trap)]);
    // A large frame could wrap round the address space.
    if check.depth > FrameLayout::PROBE_STEP as i64 {
        func.insert(at, TLTU, operands![SP, T8, 0, Operand::from(check.trap)]);
    }
}

impl Mips {
    /// Lowers the stack pointer by `amount`. `depth` is its distance from the canonical frame address, if the unwinder
    /// goes by that. A call touches no stack, so a large frame also probes its own end.
    fn take_stack(&self, func: &mut Function, at: Position, amount: i64, depth: Option<i64>) {
        let describe = |func: &mut Function, base: PhysReg, taken: i64| {
            if let Some(depth) = depth {
                func.describe_frame(at, Cfi::DefCfa(base, (depth + taken) as i32));
            }
        };
        let probed = FrameLayout::probed_part(amount);
        if probed != 0 {
            add(func, at, T8, SP, -probed);
            describe(func, T8, probed);
            func.insert(at, PROBE_LOOP, &[]);
        }
        self.adjust_stack(func, at, probed - amount);
        if amount != 0 {
            describe(func, SP, amount);
        }
        if probed != 0 {
            func.insert(at, LW, operands![T8, SP, 0]);
        }
    }

    /// The distance from the frame pointer up to the top.
    fn frame_pointer_depth(&self, frame: &FrameLayout) -> i64 {
        if frame.record { 8 } else { self.steps(frame).1 }
    }

    /// `to = base + amount`, as a move if it can be.
    fn place(func: &mut Function, at: Position, to: PhysReg, base: PhysReg, amount: i64) {
        match amount {
            0 => func.insert(at, OR, operands![to, base, ZERO]),
            _ => add(func, at, to, base, amount),
        };
    }

    /// The size of the frame, and how much of it is taken before the registers are saved.
    fn steps(&self, frame: &FrameLayout) -> (i64, i64) {
        let size = frame.size.next_multiple_of(8);
        (
            size as i64,
            if size < FrameLayout::PROBE_STEP { size } else { self.save_area(frame).next_multiple_of(8) }
                as i64,
        )
    }
}

impl Frames for Mips {
    fn prepare(&self, func: &mut Function, cx: &Context<'_>) -> Result<()> {
        // A jump to an absolute address cannot be in position-independent code.
        if cx.placement != Placement::Static {
            for index in 0..func.layout.len() {
                if let Some(jump) = func.last(func.layout[index]).filter(|&last| func.opcode(last) == J) {
                    func.set_opcode(jump, B);
                }
            }
        }
        super::global_pointer::provide(self, func, cx)
    }

    fn save_area(&self, frame: &FrameLayout) -> u64 {
        saved(frame).last().map_or(0, |(_, depth)| depth as u64)
    }

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout) {
        let at = at
            .before
            .filter(|&first| func.opcode(first) == SETUP_GP)
            .map_or(at, |first| Position { loc: at.loc, ..func.after(first) });
        let (size, first) = self.steps(frame);
        for check in frame.check.iter() {
            check_stack(func, at, check);
        }
        self.take_stack(func, at, frame.growth as i64, None);
        self.take_stack(func, at, first, Some(0));
        for (reg, depth) in saved(frame) {
            func.insert(at, moves(reg).1, operands![reg, SP, first - depth]);
            // An unwinder sees a double as two registers.
            let upper =
                SAVED_UPPER_HALVES.iter().find(|&&half| func.isa.reg(half).units == func.isa.reg(reg).units);
            let offset = -depth as i32;
            let swapped = upper.is_some() && func.isa.big_endian;
            func.describe_frame(at, Cfi::Offset(reg, if swapped { offset + 4 } else { offset }));
            if let Some(&upper) = upper {
                func.describe_frame(at, Cfi::Offset(upper, if swapped { offset } else { offset + 4 }));
            }
        }
        if frame.frame_pointer {
            let depth = self.frame_pointer_depth(frame);
            Mips::place(func, at, FP, SP, first - depth);
            func.describe_frame(at, Cfi::DefCfa(FP, depth as i32));
        }
        self.take_stack(func, at, size - first, (!frame.frame_pointer).then_some(first));
    }

    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64) {
        let (size, first) = self.steps(frame);
        if func.frame.dynamic {
            Mips::place(func, at, SP, FP, self.frame_pointer_depth(frame) - first);
        } else {
            self.adjust_stack(func, at, size - first);
        }
        if frame.frame_pointer || size != first {
            func.describe_frame(at, Cfi::DefCfa(SP, first as i32));
        }
        for (reg, depth) in saved(frame) {
            func.insert(at, moves(reg).0, operands![reg, SP, first - depth]);
        }
        // In the slot of the return, this is the last instruction to run, so no unwinder sees what it does.
        if first + released != 0 {
            let pop = add(func, at, SP, SP, first + released);
            func.set_flags(pop, InstFlags::DELAY_SLOT);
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
        let Operand::Imm(extra) = func.operand(inst, index + 1) else {
            return Err(Error::new("a stack object takes a numeric offset"));
        };
        let (mut base, depth) = if frame.frame_pointer {
            (FP, self.frame_pointer_depth(frame))
        } else {
            (SP, self.steps(frame).0)
        };
        let [high, low] = halves(depth + offset + extra.get());
        if high != 0 {
            if frame.written & func.isa.reg(AT).units != 0 && is_scratch_live(func, inst) {
                return Err(Error::new("$at holds a value here, but is needed to reach the stack object"));
            }
            func.insert(func.before(inst), LUi, operands![AT, high]);
            func.insert(func.before(inst), ADDu, operands![AT, AT, base]);
            base = AT;
        }
        func.operands_mut(inst)[index..index + 2].copy_from_slice(operands![base, low]);
        Ok(())
    }

    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64) {
        if amount != 0 {
            add(func, at, SP, SP, amount);
        }
    }
}
