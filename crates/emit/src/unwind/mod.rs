//! The state of the frame along a function's code, and `.eh_frame` or `.debug_frame`.

pub(crate) mod exceptions;

use crate::image::Place;
use crate::layout::delay_slots::in_code_order;
use crate::recorder::Recorder;
use crate::sections::{SectionKey, SectionKind};
use crate::unwind::exceptions::{INDIRECT, RELATIVE};
use cranelift_entity::SecondaryMap;
use gimli::Register;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, FrameDescriptionEntry,
    FrameTable,
};
use mirlin_mir::analysis::Cfg;
use mirlin_mir::*;
use mirlin_target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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
}

/// The canonical frame address, as a register and an offset.
type FrameAddress = (PhysReg, i32);

fn directive(func: &Function, inst: Inst) -> Option<Cfi> {
    match func.operands(inst) {
        &[Operand::Cfi(cfi)] => Some(cfi),
        _ => None,
    }
}

fn on_function_entry(target: &Target) -> FrameAddress {
    (target.abi.stack_pointer, target.elf.entry_frame_size)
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
        for &block in cfg.order() {
            let on_exit =
                after_block(func, block, Option::unwrap_or(on_entry[block], on_function_entry(target)));
            cfg.succs(block).iter().for_each(|&next| on_entry[next] = Some(on_exit));
        }
    }
    on_entry
}

pub(crate) fn frames_on_exit(func: &Function, target: &Target) -> SecondaryMap<Block, FrameAddress> {
    let (on_entry, mut current) = (frames_on_entry(func, target), on_function_entry(target));
    let mut on_exit = SecondaryMap::with_default(current);
    for &block in &func.layout {
        current = after_block(func, block, on_entry[block].unwrap_or(current));
        on_exit[block] = current;
    }
    on_exit
}

/// Walks the layout. Where a block begins with another frame than the code above it ended with, as after an
/// epilogue, the directives that say so are added. So are those that forget the saved registers once the frame is popped.
pub(crate) fn walk(
    func: &Function,
    target: &Target,
    mut visit: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    let (on_entry, mut current) = (frames_on_entry(func, target), on_function_entry(target));
    let (popped, mut saved) = (current, Vec::new());
    let change = |from: FrameAddress, to: FrameAddress, saved: &[(PhysReg, i32)]| {
        let restated =
            saved.iter().filter(|_| !target.elf.has_red_zone && (from == popped) != (to == popped));
        let restated = restated.map(|&(reg, offset)| match to == popped {
            true => Directive::Reloaded(reg),
            false => Directive::Cfi(Cfi::Offset(reg, offset)),
        });
        let address = Directive::Cfi(Cfi::DefCfa(to.0, to.1));
        std::iter::once(address).chain(restated).map(Step::Directive).collect::<SmallVec<[_; 16]>>()
    };
    for &block in &func.layout {
        visit(Step::Block(block))?;
        if let Some(state) = on_entry[block].filter(|&state| state != current) {
            change(std::mem::replace(&mut current, state), state, &saved)
                .into_iter()
                .try_for_each(&mut visit)?;
        }
        let mut remembered = 0;
        in_code_order(func, target.machine, block, |inst| {
            let Some(inst) = inst else { return visit(Step::EmptySlot) };
            let Some(cfi) = directive(func, inst) else {
                return visit(if func.opcode(inst) == op::UNWIND {
                    Step::Unwind(inst)
                } else {
                    Step::Inst(inst)
                });
            };
            match cfi {
                Cfi::DefCfa(reg, offset) if remembered == 0 => {
                    let from = std::mem::replace(&mut current, (reg, offset));
                    return change(from, current, &saved).into_iter().try_for_each(&mut visit);
                }
                Cfi::Offset(reg, offset) if remembered == 0 => saved.push((reg, offset)),
                Cfi::Remember => remembered += 1,
                _ => {}
            }
            visit(Step::Directive(Directive::Cfi(cfi)))
        })?;
        (0..remembered).try_for_each(|_| visit(Step::Directive(Directive::Restore)))?;
    }
    Ok(())
}

/// Who reads the description of a frame. A module's table is loaded with the program if the unwinder needs any of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Readers {
    Nobody,
    Debuggers,
    Unwinder,
}

impl Readers {
    pub fn of(func: &Function, has_landing_pads: bool) -> Readers {
        if !func.frame.no_unwind_table || has_landing_pads {
            Readers::Unwinder
        } else if func.debug.is_some() {
            Readers::Debuggers
        } else {
            Readers::Nobody
        }
    }
}

/// The unwind tables of a module.
pub(crate) struct Frames {
    target: &'static Target,
    /// Each with the slot that holds its personality function.
    entries: Vec<(Option<Address>, FrameDescriptionEntry)>,
    readers: Readers,
}

impl Frames {
    pub fn new(target: &'static Target) -> Frames {
        Frames { target, entries: Vec::new(), readers: Readers::Nobody }
    }

    fn common(&self, personality: Option<Address>) -> CommonInformationEntry {
        let Target { isa, abi, elf, .. } = self.target;
        let register = |reg: PhysReg| Register(isa.reg(reg).dwarf);
        let address_size = isa.word().bytes() as u8;
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 1, address_size };
        let mut common =
            CommonInformationEntry::new(encoding, 1, -(address_size as i8), register(elf.return_address));
        if self.readers == Readers::Unwinder {
            common.fde_address_encoding = gimli::DwEhPe(RELATIVE);
        }
        common.personality = personality.map(|slot| (gimli::DwEhPe(INDIRECT), slot));
        common.lsda_encoding = personality.map(|_| gimli::DwEhPe(RELATIVE));
        common.add_instruction(CallFrameInstruction::Cfa(register(abi.stack_pointer), elf.entry_frame_size));
        if elf.entry_frame_size != 0 {
            common.add_instruction(CallFrameInstruction::Offset(
                register(elf.return_address),
                -elf.entry_frame_size,
            ));
        }
        common
    }

    /// Describes the code at `text`. Each directive has its offset in it. If the function has landing pads, `handling`
    /// is the slot that holds its personality function, and its table for that.
    pub fn add(
        &mut self,
        func: &Function,
        text: Place,
        directives: &[(u32, Directive)],
        handling: Option<[Place; 2]>,
    ) {
        let readers = Readers::of(func, handling.is_some());
        if readers == Readers::Nobody {
            return;
        }
        self.readers = self.readers.max(readers);
        let register = |reg: PhysReg| Register(self.target.isa.reg(reg).dwarf);
        let address = |place: Place| Address::Symbol { symbol: place.section, addend: place.offset as i64 };
        let personality = handling.map(|places| address(places[0]));
        let mut entry = FrameDescriptionEntry::new(address(text), text.size as u32);
        entry.lsda = handling.map(|places| address(places[1]));
        let mut base = Some(self.target.abi.stack_pointer);
        for &(offset, directive) in directives {
            let instruction = match directive {
                Directive::Cfi(Cfi::DefCfa(reg, distance)) if base.replace(reg) == Some(reg) => {
                    CallFrameInstruction::CfaOffset(distance)
                }
                Directive::Cfi(Cfi::DefCfa(reg, distance)) => {
                    CallFrameInstruction::Cfa(register(reg), distance)
                }
                Directive::Cfi(Cfi::Offset(reg, distance)) => {
                    CallFrameInstruction::Offset(register(reg), distance)
                }
                Directive::Cfi(Cfi::Remember) => CallFrameInstruction::RememberState,
                Directive::Reloaded(reg) => CallFrameInstruction::Restore(register(reg)),
                Directive::Restore => {
                    base = None;
                    CallFrameInstruction::RestoreState
                }
            };
            entry.add_instruction(offset, instruction);
        }
        self.entries.push((personality, entry));
    }

    /// The section and its contents, if there are any. A relocation's symbol is the index of a section.
    pub fn write(&mut self) -> Result<Option<(SectionKey, Recorder)>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        let mut table = FrameTable::default();
        let mut ids = FxHashMap::default();
        for (personality, entry) in std::mem::take(&mut self.entries) {
            let id = *ids.entry(personality).or_insert_with(|| table.add_cie(self.common(personality)));
            table.add_fde(id, entry);
        }
        let invalid = |error| Error::new(format!("the unwind table is invalid: {error}"));
        let recorder = Recorder::new(self.target.isa);
        Ok(Some(if self.readers == Readers::Unwinder {
            let mut section = EhFrame(recorder);
            table.write_eh_frame(&mut section).map_err(invalid)?;
            (SectionKey::plain(".eh_frame", SectionKind::ReadOnly), section.0)
        } else {
            let mut section = DebugFrame(recorder);
            table.write_debug_frame(&mut section).map_err(invalid)?;
            (SectionKey::plain(".debug_frame", SectionKind::Unloaded), section.0)
        }))
    }
}
