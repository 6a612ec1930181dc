//! One function as bytes, and where each part of it went.

use crate::tables::Record;
use crate::unwind::exceptions::CallSites;
use crate::unwind::{self, Directive, Step};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, EntityRef, Function, Inst, Isa, Operand, Result, Symbol, Traits};
use mirlin_target::fixups::Site;
use mirlin_target::{Code, Instruction, Reach, Target};
use std::ops::Range;

/// A function that is ready to be added to a module.
pub struct Finished {
    /// It has the frame, the constants and the tables. Only assembly and debug information need its instructions.
    pub func: Function,
    pub(crate) encoded: Encoded,
}

impl Finished {
    pub fn new(isa: &'static Isa) -> Finished {
        Finished { func: Function::new(isa, Symbol::new(0)), encoded: Encoded::default() }
    }

    /// Makes the bytes from the instructions. `lists_all` asks for the place of each, as debug information does.
    pub fn encode(&mut self, target: &Target, lists_all: bool) -> Result<()> {
        let Finished { func, encoded } = self;
        let lists_all = lists_all || func.debug.is_some();
        encoded.clear(func);
        unwind::walk(func, target, |step| encoded.add(func, target, lists_all, step))?;
        encoded.complete_branches(target)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.encoded.code.bytes
    }
}

#[derive(Default)]
pub struct Encoded {
    /// Its branches are complete, and its fixups are those that remain.
    pub(crate) code: Code,
    pub(crate) offsets: Offsets,
    pub(crate) calls: CallSites,
    /// The offsets that tables refer to, apart from those of blocks and records.
    pub(crate) marks: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Offsets {
    pub blocks: SecondaryMap<Block, u32>,
    pub directives: Vec<(u32, Directive)>,
    /// Only if all are needed. A branch's range takes in its delay slot.
    pub insts: SecondaryMap<Inst, Range<u32>>,
    /// Each with the start of its instruction.
    pub records: Vec<(u32, Record)>,
    pub size: u32,
}

impl Encoded {
    pub(crate) fn clear(&mut self, func: &Function) {
        self.code.clear();
        self.marks.clear();
        self.calls = CallSites::default();
        let Offsets { blocks, directives, insts, records, size: _ } = &mut self.offsets;
        blocks.clear();
        blocks.resize(func.blocks.len());
        directives.clear();
        insts.clear();
        records.clear();
    }

    #[inline]
    pub(crate) fn add(
        &mut self,
        func: &Function,
        target: &Target,
        lists_all: bool,
        step: Step,
    ) -> Result<()> {
        let Encoded { code, offsets, calls, .. } = self;
        let encoder = target.encoder;
        let start = code.bytes.len() as u32;
        match step {
            Step::Block(block) => offsets.blocks[block] = start,
            Step::Directive(directive) => offsets.directives.push((start, directive)),
            Step::Unwind(inst) => calls.add_handler(start, func.handler(inst)),
            Step::EmptySlot => code.bytes.extend(encoder.empty_slot()),
            Step::Inst(inst) => {
                encoder.encode(Instruction::of(func, inst), code)?;
                if let Some(record) =
                    Record::of(func, target, func.operands(inst), code.bytes.len() as u32 - start)
                {
                    offsets.records.push((start, record));
                }
                if func.is(inst, Traits::CALL) && !func.is(inst, Traits::RETURN) {
                    calls.add_call();
                }
                if lists_all {
                    let slot = if func.is(inst, Traits::DELAYED) { encoder.empty_slot().len() } else { 0 };
                    offsets.insts[inst] = start..(code.bytes.len() + slot) as u32;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn complete_branches(&mut self, target: &Target) -> Result<()> {
        let Code { bytes, fixups } = &mut self.code;
        self.offsets.size = bytes.len() as u32;
        let mut kept = 0;
        for index in 0..fixups.len() {
            let fixup = fixups[index];
            match fixup.target {
                Operand::Block(block) if target.reach(fixup.kind) != Reach::Absolute => {
                    let value = u64::from(self.offsets.blocks[block]).wrapping_add_signed(fixup.addend);
                    let site = Site { place: fixup.offset.into(), value };
                    target.fill(fixup.kind, &mut bytes[fixup.offset as usize..], site)?;
                }
                _ => {
                    fixups[kept] = fixup;
                    kept += 1;
                }
            }
        }
        fixups.truncate(kept);
        Ok(())
    }
}
