//! One function as bytes, and where each part of it went.

use crate::inline::{Assembled, assemble_inst};
use crate::tables::Record;
use crate::unwind::exceptions::CallSites;
use crate::unwind::{self, Directive, Step};
use cranelift_entity::SecondaryMap;
use mirlin_mir::{Block, Cfi, EntityRef, Function, Inst, Isa, Operand, Result, Symbol, Traits, op};
use mirlin_target::fixups::{Fixup, Site};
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
    /// `measured` must be empty, or of these very instructions.
    pub fn encode(&mut self, target: &Target, lists_all: bool, measured: &mut Measured) -> Result<()> {
        let Finished { func, encoded } = self;
        let lists_all = lists_all || func.debug.is_some();
        encoded.clear(func);
        unwind::walk(func, target, |step| encoded.add(func, target, lists_all, step, measured))?;
        encoded.complete_branches(target)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.encoded.code.bytes
    }
}

/// The instructions that branch relaxation has encoded to learn their sizes, in order. They are not encoded again.
#[derive(Default)]
pub struct Measured {
    code: Code,
    /// Each with its bytes and its fixups.
    insts: Vec<(Inst, Range<u32>, Range<u32>)>,
    taken: usize,
}

impl Measured {
    pub fn clear(&mut self) {
        self.code.clear();
        self.insts.clear();
        self.taken = 0;
    }

    /// Returns the size.
    #[inline]
    pub(crate) fn add(&mut self, func: &Function, target: &Target, inst: Inst) -> Result<u64> {
        let ends = |code: &Code| (code.bytes.len() as u32, code.fixups.len() as u32);
        let start = ends(&self.code);
        target.encoder.encode(Instruction::of(func, inst), &mut self.code)?;
        let end = ends(&self.code);
        self.insts.push((inst, start.0..end.0, start.1..end.1));
        Ok((end.0 - start.0).into())
    }

    /// Appends `inst` to `code`, if it is the next.
    #[inline]
    fn take(&mut self, inst: Inst, code: &mut Code) -> bool {
        let Some((_, range, fixups)) = self.insts.get(self.taken).filter(|next| next.0 == inst) else {
            return false;
        };
        self.taken += 1;
        let start = code.bytes.len();
        for fixup in &self.code.fixups[fixups.start as usize..fixups.end as usize] {
            code.fixups.push(Fixup { offset: fixup.offset - range.start + start as u32, ..*fixup });
        }
        let bytes = &self.code.bytes[range.start as usize..];
        // To append too many and drop some is quicker than a call of `memcpy`.
        match bytes.first_chunk::<16>().filter(|chunk| range.len() <= chunk.len()) {
            Some(chunk) => code.bytes.extend_from_slice(chunk),
            None => code.bytes.extend_from_slice(&bytes[..range.len()]),
        }
        code.bytes.truncate(start + range.len());
        true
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
    /// Each with its offset. Its bytes are in the code, and its fixups are not.
    pub(crate) assemblies: Vec<(u32, Assembled)>,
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

impl Offsets {
    /// The distance to the canonical frame address that the last directive about it gave.
    fn frame_depth(&self) -> Option<i32> {
        self.directives.iter().rev().find_map(|&(_, directive)| match directive {
            Directive::Cfi(Cfi::DefCfa(_, depth)) => Some(depth),
            _ => None,
        })
    }
}

impl Encoded {
    /// What the function must be aligned to for the sake of its inline assembly.
    pub(crate) fn align(&self) -> u64 {
        self.assemblies.iter().map(|(_, assembled)| assembled.fragments[0].align).max().unwrap_or(1)
    }

    pub(crate) fn clear(&mut self, func: &Function) {
        self.code.clear();
        self.marks.clear();
        self.assemblies.clear();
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
        measured: &mut Measured,
    ) -> Result<()> {
        let Encoded { code, offsets, calls, assemblies, .. } = self;
        let encoder = target.encoder;
        let start = code.bytes.len() as u32;
        match step {
            Step::Block(block) => offsets.blocks[block] = start,
            Step::Directive(directive) => offsets.directives.push((start, directive)),
            Step::Unwind(inst) => {
                calls.add_handler(start, func.handler(inst));
                code.bytes.extend(target.after_unwinding_call());
            }
            Step::EmptySlot => code.bytes.extend(encoder.empty_slot()),
            Step::Inst(inst) => {
                if func.opcode(inst) == op::INLINEASM {
                    let depth = offsets.frame_depth().unwrap_or(target.abi.entry_frame_size);
                    let assembled = assemble_inst(func, inst, target, start, depth)?;
                    code.bytes.extend(&assembled.fragments[0].code.bytes);
                    offsets.directives.extend(Directive::of_program(&assembled.program, start));
                    assemblies.push((start, assembled));
                } else if !measured.take(inst, code) {
                    encoder.encode(Instruction::of(func, inst), code)?;
                }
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
