//! The state of the frame along a function's code, and `.eh_frame`.

use crate::image::{Reloc, RelocTarget};
use cranelift_entity::SecondaryMap;
use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry,
    FrameTable,
};
use gimli::write::{RelocateWriter, Relocation, RelocationTarget};
use gimli::{Register, RunTimeEndian};
use mirlin_mir::analysis::Cfg;
use mirlin_mir::*;
use mirlin_target::Target;

/// One step of a function in code order.
pub(crate) enum Step {
    Block(Block),
    Inst(Inst),
    Cfi(Cfi),
}

/// Walks the layout. Where a block begins with another frame than the code above it ended with, as after an
/// epilogue, the directive that says so is added.
pub(crate) fn walk(
    func: &Function,
    target: &Target,
    mut visit: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    let directive = |inst: Inst| match func.operands(inst) {
        &[Operand::Cfi(cfi)] => Some(cfi),
        _ => None,
    };
    let mut current = Cfi::DefCfa(target.abi.stack_pointer, target.elf.entry_frame_size);
    let mut on_entry = SecondaryMap::<Block, Option<Cfi>>::new();
    if func.layout.len() > 1 {
        let cfg = Cfg::new(func);
        for &block in cfg.order() {
            let last_change =
                func.insts_backward(block).filter_map(directive).find(|cfi| matches!(cfi, Cfi::DefCfa(..)));
            let on_exit = last_change.or(on_entry[block]).or(Some(current));
            cfg.succs(block).iter().for_each(|&next| on_entry[next] = on_exit);
        }
    }
    for &block in &func.layout {
        visit(Step::Block(block))?;
        if let Some(state) = on_entry[block].filter(|&state| state != current) {
            visit(Step::Cfi(state))?;
            current = state;
        }
        for inst in func.insts(block) {
            current = directive(inst).filter(|cfi| matches!(cfi, Cfi::DefCfa(..))).unwrap_or(current);
            visit(directive(inst).map_or(Step::Inst(inst), Step::Cfi)).map_err(|error| error.or_at(inst))?;
        }
    }
    Ok(())
}

/// The unwind tables of a module.
pub(crate) struct Frames {
    target: &'static Target,
    table: FrameTable,
    common: CieId,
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
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        common.add_instruction(CallFrameInstruction::Cfa(register(target.abi.stack_pointer), entry_size));
        if entry_size != 0 {
            common.add_instruction(CallFrameInstruction::Offset(
                register(target.elf.return_address),
                -entry_size,
            ));
        }
        let mut table = FrameTable::default();
        let common = table.add_cie(common);
        Frames { target, table, common }
    }

    /// Describes the `size` bytes at `start` in `section`. Each directive has its offset in them.
    pub fn add(&mut self, section: usize, start: u64, size: u32, directives: &[(u32, Cfi)]) {
        let register = |reg: PhysReg| Register(self.target.isa.reg(reg).dwarf);
        let mut entry =
            FrameDescriptionEntry::new(Address::Symbol { symbol: section, addend: start as i64 }, size);
        let mut base = self.target.abi.stack_pointer;
        for &(offset, cfi) in directives {
            let instruction = match cfi {
                Cfi::DefCfa(reg, distance) if std::mem::replace(&mut base, reg) == reg => {
                    CallFrameInstruction::CfaOffset(distance)
                }
                Cfi::DefCfa(reg, distance) => CallFrameInstruction::Cfa(register(reg), distance),
                Cfi::Offset(reg, distance) => CallFrameInstruction::Offset(register(reg), distance),
            };
            entry.add_instruction(offset, instruction);
        }
        self.table.add_fde(self.common, entry);
    }

    /// The contents of `.eh_frame`.
    pub fn write(&self) -> Result<(Vec<u8>, Vec<Reloc>)> {
        let endian = if self.target.isa.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let mut section =
            EhFrame(Recorder { target: self.target, bytes: EndianVec::new(endian), relocs: Vec::new() });
        self.table
            .write_eh_frame(&mut section)
            .map_err(|error| Error::new(format!("the unwind table is invalid: {error}")))?;
        Ok((section.0.bytes.into_vec(), section.0.relocs))
    }
}

struct Recorder {
    target: &'static Target,
    bytes: EndianVec<RunTimeEndian>,
    relocs: Vec<Reloc>,
}

impl RelocateWriter for Recorder {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        // The only addresses in the table are the starts of functions.
        if let RelocationTarget::Symbol(section) = relocation.target {
            let (offset, kind) = (relocation.offset as u64, self.target.elf.relative[0]);
            self.relocs.push(Reloc {
                offset,
                kind,
                target: RelocTarget::Section(section),
                addend: relocation.addend,
            });
        }
    }
}
