//! The frames of a module as DWARF's table, which is `.eh_frame` or `.debug_frame`.

use super::exceptions::{INDIRECT, RELATIVE};
use super::{Directive, Readers};
use crate::image::Place;
use crate::recorder::Recorder;
use crate::sections::Role;
use gimli::Register;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, FrameDescriptionEntry,
    FrameTable,
};
use mirlin_mir::{Cfi, Error, Function, PhysReg, Result};
use mirlin_target::Target;
use rustc_hash::FxHashMap;

/// The unwind tables of a module.
pub(crate) struct Frames {
    target: Target,
    /// Each with the slot that holds its personality function.
    entries: Vec<(Option<Address>, FrameDescriptionEntry)>,
    readers: Readers,
}

impl Frames {
    pub fn new(target: Target) -> Frames {
        Frames { target, entries: Vec::new(), readers: Readers::Nobody }
    }

    fn common(&self, personality: Option<Address>) -> CommonInformationEntry {
        let isa = self.target.isa;
        let abi = self.target.abi;
        let register = |reg: PhysReg| Register(isa.reg(reg).dwarf);
        let address_size = isa.word().bytes() as u8;
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 1, address_size };
        let mut common =
            CommonInformationEntry::new(encoding, 1, -(address_size as i8), register(abi.return_address));
        if self.readers == Readers::Unwinder {
            common.fde_address_encoding = gimli::DwEhPe(RELATIVE);
        }
        common.personality = personality.map(|slot| (gimli::DwEhPe(INDIRECT), slot));
        common.lsda_encoding = personality.map(|_| gimli::DwEhPe(RELATIVE));
        common.add_instruction(CallFrameInstruction::Cfa(register(abi.stack_pointer), abi.entry_frame_size));
        if abi.entry_frame_size != 0 {
            common.add_instruction(CallFrameInstruction::Offset(
                register(abi.return_address),
                -abi.entry_frame_size,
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

    /// The role of the section and its contents, if there are any. A relocation's symbol is the index of a section.
    pub fn write(&mut self) -> Result<Option<(Role, Recorder)>> {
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
            (Role::Unwind, section.0)
        } else {
            let mut section = DebugFrame(recorder);
            table.write_debug_frame(&mut section).map_err(invalid)?;
            (Role::Debug(gimli::SectionId::DebugFrame), section.0)
        }))
    }
}
