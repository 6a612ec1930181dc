//! The shape of a finished frame, and what a target does to make one.

use crate::{Abi, Context, Location};
use mirlin_mir::{
    Bank, Convention, Error, Frame, Function, Hardening, Inst, PhysReg, Position, Result, System, Trap, Units,
};
use smallvec::SmallVec;

/// A finished frame. Offsets count from the first stack argument, which is the canonical frame address.
#[derive(Default)]
pub struct FrameLayout {
    pub system: System,
    /// The function calls something like `setjmp`.
    pub returns_twice: bool,
    /// The callee-saved registers to save, apart from the frame pointer when it is used as one.
    pub saved: SmallVec<[PhysReg; 24]>,
    pub frame_pointer: bool,
    /// The registers that the body writes.
    pub written: Units,
    /// The distance down to the stack pointer after the prologue.
    pub size: u64,
    /// The room that tail calls need for their arguments, beyond the function's own. The prologue takes it first, and
    /// from then on the frame is that of a function that was called with so much more.
    pub growth: u64,
    /// The frame pointer must point to the caller's and the return address, even if the ABI does not ask for that.
    pub record: bool,
    pub check: Option<StackCheck>,
    /// The entry is marked as a target of indirect calls.
    pub marks_entry: bool,
    pub signs_return: bool,
}

/// What a function's calls and its own arguments ask of the stack.
#[derive(Clone, Copy, Default)]
pub struct StackUsage {
    pub has_calls: bool,
    /// The most bytes of arguments that a call has on the stack.
    pub call_frame: u64,
    /// The bytes of its own arguments that the function pops.
    pub popped: u64,
    /// The stack pointer moves while the body runs.
    pub is_dynamic: bool,
}

/// What a prologue compares the stack pointer with, before it changes anything.
pub struct StackCheck {
    /// The limit is reached from this register, by loading a word at each of the offsets in turn.
    pub base: PhysReg,
    pub loads: Vec<i64>,
    /// How far the function may lower the stack pointer.
    pub depth: i64,
    pub trap: Trap,
}

impl FrameLayout {
    /// The least size of the guard below a stack. Code reads a byte in each such step of what it takes.
    pub const PROBE_STEP: u64 = 4096;

    /// The part of `amount` that is taken page by page, with a probe in each.
    pub fn probed_part(amount: i64) -> i64 {
        amount - amount % FrameLayout::PROBE_STEP as i64
    }

    /// A frame that saves what it must of the registers that are `written`, and has no size yet.
    pub fn new(
        func: &Function,
        abi: &Abi,
        written: Units,
        mut frame_pointer: bool,
        growth: u64,
    ) -> FrameLayout {
        let reserved = abi.reserved(func);
        let keeps_none =
            func.signature.as_ref().is_some_and(|own| own.convention == Convention::PreserveNone);
        let is_written =
            |reg: &PhysReg| func.frame.saves_all_registers || func.isa.reg(*reg).units & written != 0;
        let must_save = |&reg: &PhysReg| {
            func.isa.reg(reg).units & reserved == 0
                && !(keeps_none && abi.is_lost_to_preserve_none(reg))
                && !func.frame.is_naked
        };
        let groups = abi.callee_saved.chunks(abi.saved_together).filter(|group| group.iter().any(is_written));
        let mut saved: SmallVec<_> = groups.flatten().copied().filter(must_save).collect();
        let has_calls = func.isa.reg(abi.return_address).units & written != 0;
        frame_pointer |= abi.keeps_records && !func.frame.is_naked && (has_calls || !saved.is_empty());
        if frame_pointer {
            saved.retain(|reg| *reg != abi.frame_pointer);
        }
        FrameLayout {
            system: func.isa.system,
            returns_twice: func.frame.exposes_returns_twice,
            saved,
            frame_pointer,
            written,
            growth,
            record: func.frame.stack_maps,
            ..FrameLayout::default()
        }
    }

    /// Sets the size, and the check of the stack's limit. The saved registers and the objects take `depth` bytes.
    pub fn complete(
        &mut self,
        func: &Function,
        cx: &Context<'_>,
        depth: u64,
        usage: StackUsage,
    ) -> Result<()> {
        let abi = cx.target.abi;
        // With a fixed stack pointer, the bottom of the frame has room for the arguments of any call.
        let call_frame = usage.call_frame.max(if usage.has_calls { abi.home_area } else { 0 });
        let (reserved, pushed) = if usage.is_dynamic { (0, call_frame) } else { (call_frame, 0) };
        // Windows' unwinder finds a saved vector at a multiple of 16 bytes from the stack pointer.
        let saves_vectors = self.system.is_windows()
            && self.saved.iter().any(|&reg| func.isa.bank_of(reg) == Some(Bank::Fpr));
        let is_aligned = usage.has_calls || usage.is_dynamic || saves_vectors;
        let align = if is_aligned { abi.stack_align } else { abi.word.bytes().into() };
        self.size = (depth + reserved).next_multiple_of(align);
        if self.size + self.growth + usage.popped > Frame::MAX_SIZE {
            return Err(Error::limit(format!(
                "the frame is larger than the limit of {} bytes",
                Frame::MAX_SIZE
            )));
        }
        // The prologue of a larger one needs a register that the caller counts on.
        if self.size >= FrameLayout::PROBE_STEP
            && func.signature.as_ref().is_some_and(|own| own.convention == Convention::ThreadLocal)
        {
            return Err(Error::unsupported(
                "the calling convention 'cxx_fast_tlscc' is not supported with so large a frame",
            ));
        }
        if func.frame.is_naked
            && (depth > abi.entry_frame_size as u64 || func.frame.dynamic || func.frame.stack_limit.is_some())
        {
            return Err(Error::new("a naked function cannot have a frame"));
        }
        if func.frame.is_naked {
            (self.size, self.marks_entry) = (depth, cx.symbols.is_hardened(Hardening::BranchTargets));
            return Ok(());
        }
        let stores_return = self.frame_pointer || self.saved.contains(&abi.return_address);
        self.marks_entry = cx.symbols.is_hardened(Hardening::BranchTargets);
        self.signs_return = cx.symbols.is_hardened(Hardening::AllSignedReturns)
            || stores_return && cx.symbols.is_hardened(Hardening::SignedReturns);
        // A call may push its return address before the callee can check anything.
        let for_calls = if usage.has_calls { pushed + abi.entry_frame_size as u64 } else { 0 };
        self.check =
            stack_check(func, cx, self.growth + self.size.next_multiple_of(abi.stack_align) + for_calls)?;
        Ok(())
    }
}

/// The check for a function that takes up to `size` bytes below its arguments, if it has a limit.
fn stack_check(func: &Function, cx: &Context<'_>, size: u64) -> Result<Option<StackCheck>> {
    let (Some(limit), Some(trap)) = (&func.frame.stack_limit, func.overflow_trap(&cx.symbols.nodes)) else {
        return Ok(None);
    };
    let abi = cx.target.abi;
    let on_entry = i64::from(cx.target.abi.entry_frame_size);
    let place = match limit.param {
        Some(index) => func.signature.as_ref().and_then(|signature| abi.place_of(signature, index as usize)),
        None => Some(Location::Reg(abi.context)),
    };
    let (base, first) =
        match place.ok_or_else(|| Error::new("the parameter for the stack limit has no place"))? {
            Location::Reg(reg) => (reg, None),
            Location::Stack(offset) => (abi.stack_pointer, Some(on_entry + offset as i64)),
            Location::FloatStack => unreachable!("only results are on the float stack"),
        };
    let loads = first.into_iter().chain(limit.loads.iter().map(|&offset| offset.into())).collect();
    Ok(Some(StackCheck { base, loads, depth: size as i64 - on_entry, trap }))
}

/// The target's part of frame lowering.
pub trait Frames {
    /// Adds what the ABI asks of the body itself, while stack objects can still be made.
    fn prepare(&self, _func: &mut Function, _cx: &Context<'_>) -> Result<()> {
        Ok(())
    }

    /// The last change to a function whose frame is complete.
    fn finish(&self, _func: &mut Function, _cx: &Context<'_>) {}

    /// The bytes at the top of the frame that hold the return address and the saved registers.
    fn save_area(&self, frame: &FrameLayout) -> u64;

    fn prologue(&self, func: &mut Function, at: Position, frame: &FrameLayout);

    /// Also pops `released` bytes of arguments.
    fn epilogue(&self, func: &mut Function, at: Position, frame: &FrameLayout, released: i64);

    /// Adds `amount` to the stack pointer.
    fn adjust_stack(&self, func: &mut Function, at: Position, amount: i64);

    /// Rewrites operand `index`, which names the stack object at `offset`, to use a register.
    fn resolve_stack(
        &self,
        func: &mut Function,
        inst: Inst,
        index: usize,
        offset: i64,
        frame: &FrameLayout,
    ) -> Result<()>;
}
