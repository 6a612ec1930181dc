//! The state of the frame along a function's code, apart from any format for it.

pub(crate) mod compact;
pub(crate) mod dwarf;
pub(crate) mod exceptions;
pub(crate) mod states;

use crate::layout::delay_slots::in_code_order;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::{Block, Cfi, Function, Inst, Operand, PhysReg, Result, op};
use mirlin_target::{ObjectFormat, Target};
use smallvec::SmallVec;
use std::cell::LazyCell;

/// One step of a function in code order.
pub(crate) enum Step {
    Block(Block),
    Inst(Inst),
    EmptySlot,
    /// An `UNWIND`, which is where its call returns to.
    Unwind(Inst),
    Directive(Directive),
}

/// A row of the unwind table.
#[derive(Clone, Copy)]
pub(crate) enum Directive {
    Cfi(Cfi),
    /// Goes back to the state at [`Cfi::Remember`].
    Restore,
    /// The register has its caller's value again.
    Reloaded(PhysReg),
    /// A byte of a call frame instruction from inline assembly.
    Byte(u8),
}

impl Directive {
    /// Those of assembly that starts at the offset `start`.
    pub fn of_program(
        program: &crate::inline::Program,
        start: u32,
    ) -> impl Iterator<Item = (u32, Directive)> {
        program.iter().flat_map(move |(offset, bytes)| {
            bytes.iter().map(move |&byte| (start + offset, Directive::Byte(byte)))
        })
    }
}

/// The canonical frame address, as a register and an offset.
type FrameAddress = (PhysReg, i32);

#[inline]
fn directive(func: &Function, inst: Inst) -> Option<Cfi> {
    match func.opcode(inst) {
        op::CFI_INSTRUCTION if let Operand::Cfi(cfi) = func.operand(inst, 0) => Some(cfi.get()),
        _ => None,
    }
}

fn on_function_entry(target: &Target) -> FrameAddress {
    (target.abi.stack_pointer, target.abi.entry_frame_size)
}

fn after_block(func: &Function, block: Block, on_entry: FrameAddress) -> FrameAddress {
    let lasting =
        func.insts(block).filter_map(|inst| directive(func, inst)).take_while(|&cfi| cfi != Cfi::Remember);
    lasting
        .fold(on_entry, |so_far, cfi| if let Cfi::DefCfa(reg, offset) = cfi { (reg, offset) } else { so_far })
}

/// For each reachable block but the first: the frame address that its predecessors leave.
fn frames_on_entry(func: &Function, target: &Target) -> SecondaryMap<Block, Option<FrameAddress>> {
    let mut on_entry = SecondaryMap::new();
    if func.layout.len() > 1 {
        let cfg = Cfg::new(func);
        on_entry.resize(func.blocks.len());
        for &block in cfg.order().iter().filter(|&&block| !cfg.succs(block).is_empty()) {
            let on_exit =
                after_block(func, block, Option::unwrap_or(on_entry[block], on_function_entry(target)));
            for &next in cfg.succs(block).iter() {
                on_entry[next] = Some(on_exit);
            }
        }
    }
    on_entry
}

pub(crate) fn frames_on_exit(func: &Function, target: &Target) -> SecondaryMap<Block, FrameAddress> {
    let on_entry = frames_on_entry(func, target);
    let mut current = on_function_entry(target);
    let mut on_exit = SecondaryMap::with_default(current);
    for &block in &func.layout {
        current = after_block(func, block, on_entry[block].unwrap_or(current));
        on_exit[block] = current;
    }
    on_exit
}

/// Follows the frame along the code. Where a block begins with another frame than the code above it ended with, as after an
/// epilogue, the directives that say so are added. So are those that forget the saved registers once the frame is popped.
pub(crate) struct FrameWalk<'a> {
    target: &'a Target,
    pub current: FrameAddress,
    saved: SmallVec<[(PhysReg, i32); 8]>,
}

impl FrameWalk<'_> {
    pub fn new(target: &Target) -> FrameWalk<'_> {
        FrameWalk { target, current: on_function_entry(target), saved: SmallVec::new() }
    }

    pub fn change(&mut self, to: FrameAddress, visit: &mut impl FnMut(Step) -> Result<()>) -> Result<()> {
        let popped = on_function_entry(self.target);
        let from = std::mem::replace(&mut self.current, to);
        visit(Step::Directive(Directive::Cfi(Cfi::DefCfa(to.0, to.1))))?;
        if !self.target.abi.has_red_zone && (from == popped) != (to == popped) {
            for &(reg, offset) in &self.saved {
                let restated = if to == popped {
                    Directive::Reloaded(reg)
                } else {
                    Directive::Cfi(Cfi::Offset(reg, offset))
                };
                visit(Step::Directive(restated))?;
            }
        }
        Ok(())
    }

    pub fn through(
        &mut self,
        func: &Function,
        block: Block,
        visit: &mut impl FnMut(Step) -> Result<()>,
    ) -> Result<()> {
        let mut remembered = 0;
        in_code_order(func, self.target.machine, block, |inst| {
            let Some(inst) = inst else { return visit(Step::EmptySlot) };
            let Some(cfi) = directive(func, inst) else {
                return visit(if func.opcode(inst) == op::UNWIND {
                    Step::Unwind(inst)
                } else {
                    Step::Inst(inst)
                });
            };
            match cfi {
                Cfi::DefCfa(reg, offset) if remembered == 0 => return self.change((reg, offset), visit),
                Cfi::Offset(reg, offset) if remembered == 0 => self.saved.push((reg, offset)),
                Cfi::Remember => remembered += 1,
                _ => {}
            }
            visit(Step::Directive(Directive::Cfi(cfi)))
        })?;
        (0..remembered).try_for_each(|_| visit(Step::Directive(Directive::Restore)))
    }
}

/// Walks the layout.
pub(crate) fn walk(
    func: &Function,
    target: &Target,
    mut visit: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    // Nearly every block comes after one of its predecessors, which then has left its frame here.
    let mut left = SecondaryMap::new();
    left.resize(func.blocks.len());
    left[func.layout[0]] = Some(on_function_entry(target));
    let on_entry = LazyCell::new(|| frames_on_entry(func, target));
    let mut frames = FrameWalk::new(target);
    for (index, &block) in func.layout.iter().enumerate() {
        visit(Step::Block(block))?;
        let state = left[block].or_else(|| on_entry[block]);
        if let Some(state) = state.filter(|&state| state != frames.current) {
            frames.change(state, &mut visit)?;
        }
        frames.through(func, block, &mut visit)?;
        if state.is_some() {
            let next = func.layout.get(index + 1).copied();
            func.for_each_target(block, next, |to| left[to] = Some(frames.current));
        }
    }
    Ok(())
}

/// Who reads the description of a frame. A module's table is loaded with the program if the unwinder needs any of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readers {
    Nobody,
    Debuggers,
    Unwinder,
}

impl Readers {
    /// Of its description in DWARF.
    pub(crate) fn of(func: &Function, has_landing_pads: bool, format: ObjectFormat) -> Readers {
        let is_unwound = !func.frame.no_unwind_table || has_landing_pads;
        if format == ObjectFormat::Elf && is_unwound
            || format == ObjectFormat::MachO && (is_unwound || func.debug.is_some())
        {
            Readers::Unwinder
        } else if func.debug.is_some() {
            Readers::Debuggers
        } else {
            Readers::Nobody
        }
    }
}
