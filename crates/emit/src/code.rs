//! One function as bytes, and where each part of it went.

use crate::tables::Record;
use crate::unwind::{self, Directive, Step};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, Function, Inst, Operand, Result, Traits};
use mirlin_target::fixups::Site;
use mirlin_target::{Code, Fixup, Instruction, Reach, Target};
use std::ops::Range;

#[derive(Default)]
pub struct Encoded {
    /// Its branches are complete, and its fixups are those that remain.
    pub(crate) code: Code,
    pub(crate) offsets: Offsets,
    /// The offsets that tables refer to, apart from those of blocks and records.
    pub(crate) marks: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Offsets {
    pub blocks: SecondaryMap<Block, u32>,
    pub directives: Vec<(u32, Directive)>,
    /// Only for an `UNWIND`, unless all are needed. A branch's range takes in its delay slot.
    pub insts: SecondaryMap<Inst, Range<u32>>,
    /// Each with the start of its instruction.
    pub records: Vec<(u32, Record)>,
    pub size: u32,
}

impl Encoded {
    /// Replaces what it holds with `func`. `lists_all` asks for the place of each instruction, as debug information does.
    pub(crate) fn encode(&mut self, func: &Function, target: &Target, lists_all: bool) -> Result<()> {
        let Encoded { code, offsets, marks } = self;
        let encoder = target.encoder;
        code.clear();
        marks.clear();
        *offsets = Offsets::default();
        offsets.blocks.resize(func.blocks.len());
        unwind::walk(func, target, |step| {
            let start = code.bytes.len() as u32;
            match step {
                Step::Block(block) => offsets.blocks[block] = start,
                Step::Directive(directive) => offsets.directives.push((start, directive)),
                Step::Unwind(inst) => offsets.insts[inst] = start..start,
                Step::EmptySlot => code.bytes.extend(encoder.empty_slot()),
                Step::Inst(inst) => {
                    encoder.encode(Instruction::of(func, inst), code)?;
                    if let Some(record) = Record::of(func, target, inst, code.bytes.len() as u32 - start) {
                        offsets.records.push((start, record));
                    }
                    if lists_all || func.debug.is_some() {
                        let slot =
                            if func.is(inst, Traits::DELAYED) { encoder.empty_slot().len() } else { 0 };
                        offsets.insts[inst] = start..(code.bytes.len() + slot) as u32;
                    }
                }
            }
            Ok(())
        })?;
        offsets.size = code.bytes.len() as u32;
        self.complete_branches(target)
    }

    fn complete_branches(&mut self, target: &Target) -> Result<()> {
        let Code { bytes, fixups } = &mut self.code;
        let block_of = |fixup: &Fixup| match fixup.target {
            Operand::Block(block) if target.reach(fixup.kind) != Reach::Absolute => Some(block),
            _ => None,
        };
        for fixup in fixups.iter() {
            if let Some(block) = block_of(fixup) {
                let value = u64::from(self.offsets.blocks[block]).wrapping_add_signed(fixup.addend);
                target.fill(
                    fixup.kind,
                    &mut bytes[fixup.offset as usize..],
                    Site { place: fixup.offset.into(), value },
                )?;
            }
        }
        fixups.retain(|fixup| block_of(fixup).is_none());
        Ok(())
    }
}
