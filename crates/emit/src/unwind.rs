//! The state of the frame along a function's code, and `.eh_frame`.

use crate::delay_slots::in_code_order;
use crate::exceptions::{INDIRECT, RELATIVE};
use crate::image::{Place, Reloc, RelocTarget};
use crate::recorder::Recorder;
use cranelift_entity::SecondaryMap;
use gimli::Register;
use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::write::{Relocation, RelocationTarget};
use mirlin_mir::analysis::Cfg;
use mirlin_mir::*;
use mirlin_target::Target;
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

/// The unwind tables of a module.
pub(crate) struct Frames {
    target: &'static Target,
    table: FrameTable,
    common: CommonInformationEntry,
    /// The id of `common`, and of its like for each slot that holds a personality function.
    ids: rustc_hash::FxHashMap<Option<Address>, CieId>,
}

impl Frames {
    pub fn new(target: &'static Target) -> Frames {
        let (isa, entry_size) = (target.isa, target.elf.entry_frame_size);
        let register = |reg: PhysReg| Register(isa.reg(reg).dwarf);
        let address_size = isa.word().bytes() as u8;
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 1, address_size };
        let mut common = CommonInformationEntry::new(
            encoding,
            1,
            -(address_size as i8),
            register(target.elf.return_address),
        );
        common.fde_address_encoding = gimli::DwEhPe(RELATIVE);
        common.add_instruction(CallFrameInstruction::Cfa(register(target.abi.stack_pointer), entry_size));
        if entry_size != 0 {
            common.add_instruction(CallFrameInstruction::Offset(
                register(target.elf.return_address),
                -entry_size,
            ));
        }
        Frames { target, table: FrameTable::default(), common, ids: Default::default() }
    }

    /// Describes the code at `text`. Each directive has its offset in it. If the function has landing pads, `handling`
    /// is the slot that holds its personality function, and its table for that.
    pub fn add(&mut self, text: Place, directives: &[(u32, Directive)], handling: Option<[Place; 2]>) {
        let register = |reg: PhysReg| Register(self.target.isa.reg(reg).dwarf);
        let address = |place: Place| Address::Symbol { symbol: place.section, addend: place.offset as i64 };
        let personality = handling.map(|places| address(places[0]));
        let common = *self.ids.entry(personality).or_insert_with(|| {
            let mut common = self.common.clone();
            common.personality = personality.map(|slot| (gimli::DwEhPe(INDIRECT), slot));
            common.lsda_encoding = personality.map(|_| gimli::DwEhPe(RELATIVE));
            self.table.add_cie(common)
        });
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
        self.table.add_fde(common, entry);
    }

    /// The contents of `.eh_frame`.
    pub fn write(&self) -> Result<(Vec<u8>, Vec<Reloc>)> {
        let mut section = EhFrame(Recorder::new(self.target.isa));
        self.table
            .write_eh_frame(&mut section)
            .map_err(|error| Error::new(format!("the unwind table is invalid: {error}")))?;
        // Every address in the table is a 32-bit distance.
        let reloc = |relocation: &Relocation| {
            let RelocationTarget::Symbol(index) = relocation.target else { return None };
            let (offset, kind) = (relocation.offset as u64, self.target.elf.relative[0]);
            Some(Reloc { offset, kind, target: RelocTarget::Section(index), addend: relocation.addend })
        };
        let relocs = section.0.relocations.iter().filter_map(reloc).collect();
        Ok((section.0.bytes.into_vec(), relocs))
    }
}
