//! One function as bytes, and where each part of it went.

use crate::tables::Record;
use crate::unwind::{self, Directive, Step};
use cranelift_entity::SecondaryMap;
use mirlin_mir::*;
use mirlin_target::{Code, Target};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Offsets {
    pub blocks: SecondaryMap<Block, u64>,
    pub directives: Vec<(u32, Directive)>,
    /// Only for an `UNWIND`, unless the function has debug information. A branch's range takes in its delay slot.
    pub insts: SecondaryMap<Inst, Range<u32>>,
    /// Each with the start of its instruction.
    pub records: Vec<(u32, Record)>,
    pub size: u32,
}

pub(crate) fn encode(func: &Function, target: &Target, code: &mut Code) -> Result<Offsets> {
    let (machine, mut offsets) = (target.machine, Offsets::default());
    code.clear();
    offsets.blocks.resize(func.blocks.len());
    unwind::walk(func, target, |step| {
        let start = code.bytes.len() as u32;
        match step {
            Step::Block(block) => offsets.blocks[block] = start.into(),
            Step::Directive(directive) => offsets.directives.push((start, directive)),
            Step::Unwind(inst) => offsets.insts[inst] = start..start,
            Step::EmptySlot => code.bytes.extend(machine.empty_slot()),
            Step::Inst(inst) => {
                machine.encode(func, inst, code)?;
                if let Some(record) = Record::of(func, target, inst, code.bytes.len() as u32 - start) {
                    offsets.records.push((start, record));
                }
                if func.debug.is_some() {
                    let slot = if func.is(inst, Traits::DELAYED) { machine.empty_slot().len() } else { 0 };
                    offsets.insts[inst] = start..(code.bytes.len() + slot) as u32;
                }
            }
        }
        Ok(())
    })?;
    offsets.size = code.bytes.len() as u32;
    Ok(offsets)
}
