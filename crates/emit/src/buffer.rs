//! A code buffer with labels, which encodes each instruction as it comes.
//!
//! What is not known until the end is a *patch*: the prologue, each epilogue, and each branch, which may have to grow.
//! They are put in as the bytes are copied out. Where assembly, debug information or a check needs the instructions
//! themselves, the buffer also *lists* them, as allocated MIR that encodes to the same bytes.

use crate::code::{Encoded, Finished, Measured};
use crate::tables::Record;
use crate::unwind::FrameWalk;
use crate::unwind::exceptions::CallSites;
use mirlin_mir::exceptions::Handler;
use mirlin_mir::{
    Block, EntityRef, Error, Function, Inst, Opcode, Operand, Position, Properties, Result, SourceLoc,
    Symbol, op,
};
use mirlin_target::{Code, Fixup, FrameLayout, Instruction, Target};

/// The most bytes that a branch gains in its long form, and that an instruction of an epilogue has.
const MAX_GROWTH: u32 = 4;
const MAX_EPILOGUE_INSTRUCTION: u32 = 8;

/// A place in the body, and the number of patches before it.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u32,
    patches: u32,
}

/// What takes the place of the bytes from `start` to `end`.
struct Patch {
    start: u32,
    end: u32,
    kind: PatchKind,
}

enum PatchKind {
    Branch {
        opcode: Opcode,
        operands: [Operand; 2],
        target: Block,
        listed: Option<Inst>,
    },
    /// A block that has only a return or a tail call so far, and the bytes of arguments that its epilogue pops.
    Exit {
        block: Block,
        released: u64,
    },
}

pub struct CodeBuffer {
    /// Its blocks are the labels.
    pub func: Function,
    /// The source location of what is emitted next.
    pub loc: SourceLoc,
    target: Target,
    lists: bool,
    /// Where instructions are listed.
    block: Block,
    is_in_exit: bool,
    body: Code,
    labels: Vec<Mark>,
    patches: Vec<Patch>,
    /// By patch, and then for the end: how far the code before it has moved.
    shifts: Vec<u32>,
    /// Each trap and stack map, with the start and the size of its instruction.
    notes: Vec<(Mark, u32, Operand)>,
    calls: CallSites,
    /// Where each of those that has a handler returns to.
    returns: Vec<Mark>,
    failure: Option<Error>,
}

impl CodeBuffer {
    pub fn new(target: Target) -> CodeBuffer {
        CodeBuffer {
            func: Function::new(target.isa, Symbol::new(0)),
            loc: SourceLoc::default(),
            target,
            lists: false,
            block: Block::new(0),
            is_in_exit: false,
            body: Code::default(),
            labels: Vec::new(),
            patches: Vec::new(),
            shifts: Vec::new(),
            notes: Vec::new(),
            calls: CallSites::default(),
            returns: Vec::new(),
            failure: None,
        }
    }

    /// Begins the code of `input`, whose blocks become labels.
    pub fn start(&mut self, input: &Function, lists: bool) {
        self.func.reset(input.symbol);
        self.func.properties = Properties::SELECTED | Properties::NO_VREGS | Properties::FRAME_LOWERED;
        self.loc = SourceLoc::default();
        self.lists = lists;
        self.body.clear();
        self.patches.clear();
        self.notes.clear();
        self.returns.clear();
        self.labels.clear();
        for data in input.blocks.values() {
            let block = self.new_label();
            self.func.blocks[block].label = data.label;
        }
        self.block = self.new_label();
        self.func.layout.push(self.block);
    }

    pub fn new_label(&mut self) -> Block {
        self.labels.push(Mark::default());
        self.func.new_block()
    }

    fn here(&self) -> Mark {
        Mark { offset: self.body.bytes.len() as u32, patches: self.patches.len() as u32 }
    }

    pub fn bind(&mut self, label: Block) {
        self.labels[label.index()] = self.here();
        self.block = label;
        if self.lists || self.func.blocks[label].label.is_some() {
            self.func.layout.push(label);
        }
    }

    /// The block that instructions are being listed in.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Nothing but a terminator can follow one in a block.
    fn end_block(&mut self) {
        let next = self.new_label();
        self.bind(next);
    }

    fn list(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.func.insert(Position { block: self.block, before: None, loc: self.loc }, opcode, operands)
    }

    /// Returns the instruction, if it is listed.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Option<Inst> {
        if self.is_in_exit {
            return Some(self.list(opcode, operands));
        }
        let inst = Instruction { opcode, operands, longs: self.func.longs() };
        if let Err(error) = self.target.encoder.encode(inst, &mut self.body) {
            self.failure.get_or_insert(error);
        }
        self.lists.then(|| self.list(opcode, operands))
    }

    /// The bytes so far, unless the next instruction must be listed.
    #[inline]
    pub fn unlisted(&mut self) -> Option<&mut Code> {
        (!self.lists && !self.is_in_exit).then_some(&mut self.body)
    }

    /// As [`CodeBuffer::emit`], for an instruction that has a trap or a stack map.
    pub fn emit_with(&mut self, opcode: Opcode, operands: &[Operand], note: Operand) -> Option<Inst> {
        let start = self.here();
        let mut noted = smallvec::SmallVec::<[Operand; 8]>::from_slice(operands);
        noted.push(note);
        let inst = self.emit(opcode, &noted);
        self.notes.push((start, self.here().offset - start.offset, note));
        inst
    }

    /// Emits the short form of a direct branch, which has one or two operands.
    pub fn branch(&mut self, opcode: Opcode, operands: &[Operand]) {
        let start = self.here().offset;
        let listed = self.emit(opcode, operands);
        let target =
            operands.iter().find_map(|operand| operand.block()).expect("a direct branch names a block");
        let operands = [operands[0], operands[operands.len() - 1]];
        let kind = PatchKind::Branch { opcode, operands, target, listed };
        self.patches.push(Patch { start, end: self.here().offset, kind });
        if self.lists && opcode != self.target.machine.jump() {
            self.end_block();
        }
    }

    /// Notes the call that was just emitted, with the operands of its `UNWIND` if it has one.
    pub fn note_call(&mut self, handler: Option<Handler>) {
        self.calls.add_call();
        let Some(handler) = handler else { return };
        self.returns.push(self.here());
        self.body.bytes.extend(self.target.after_unwinding_call());
        if self.lists {
            self.list(op::UNWIND, &handler.operands());
            self.end_block();
        }
        self.calls.add_handler(0, handler);
    }

    /// The next instruction is a return or a tail call, whose epilogue is to pop `released` bytes of arguments.
    pub fn begin_exit(&mut self, released: u64) {
        self.end_block();
        let start = self.here().offset;
        self.patches.push(Patch { start, end: start, kind: PatchKind::Exit { block: self.block, released } });
        self.is_in_exit = true;
    }

    pub fn end_exit(&mut self) {
        self.is_in_exit = false;
    }

    /// Adds the prologue, which gets the source location `loc`, and the epilogues. Hands the function over.
    pub fn finish(&mut self, frame: &FrameLayout, loc: SourceLoc, finished: &mut Finished) -> Result<()> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let machine = self.target.machine;
        let entry = self.func.layout[0];
        machine.prologue(&mut self.func, Position { block: entry, before: None, loc }, frame);
        // For now, these are the most that the code can move.
        self.shifts.clear();
        let mut shift = 0;
        for patch in &self.patches {
            self.shifts.push(shift);
            shift += match patch.kind {
                PatchKind::Branch { .. } => MAX_GROWTH,
                PatchKind::Exit { block, released } => {
                    let at = self.func.start_of(block);
                    machine.epilogue(&mut self.func, at, frame, released as i64);
                    MAX_EPILOGUE_INSTRUCTION * self.func.insts(block).count() as u32
                }
            };
        }
        self.shifts.push(shift);
        self.lengthen_branches();

        let encoded = &mut finished.encoded;
        encoded.clear(&self.func);
        self.copy_out(encoded)?;
        for (offset, &label) in encoded.offsets.blocks.values_mut().zip(&self.labels) {
            *offset = self.offset_of(label);
        }
        for &(start, size, note) in &self.notes {
            let record = Record::of(&self.func, &self.target, &[note], size);
            encoded.offsets.records.extend(record.map(|record| (self.offset_of(start), record)));
        }
        encoded.calls = std::mem::take(&mut self.calls);
        for (site, &mark) in encoded.calls.handled.iter_mut().zip(&self.returns) {
            site.returns_to = self.offset_of(mark);
        }
        std::mem::swap(&mut self.func, &mut finished.func);
        encoded.complete_branches(&self.target)
    }

    fn offset_of(&self, mark: Mark) -> u32 {
        mark.offset + self.shifts[mark.patches as usize]
    }

    /// A branch stays short if it would reach even with every other one long. Such a one needs no patch, so it is emptied.
    fn lengthen_branches(&mut self) {
        let machine = self.target.machine;
        for (patch, &shift) in self.patches.iter_mut().zip(&self.shifts) {
            let PatchKind::Branch { opcode, target, listed, .. } = &mut patch.kind else { continue };
            let label = self.labels[target.index()];
            let distance = i64::from(label.offset + self.shifts[label.patches as usize])
                - i64::from(patch.start + shift);
            if machine.branch_reaches(*opcode, distance) {
                patch.start = patch.end;
            } else if let Some(long) = machine.long_form(*opcode) {
                *opcode = long;
                if let Some(inst) = *listed {
                    self.func.set_opcode(inst, long);
                }
            }
        }
    }

    /// Copies the body with its patches, and makes the shifts exact.
    fn copy_out(&mut self, encoded: &mut Encoded) -> Result<()> {
        let CodeBuffer { func, target, body, patches, shifts, .. } = self;
        let mut frames = FrameWalk::new(target);
        frames.through(func, func.layout[0], &mut |step| {
            encoded.add(func, target, false, step, &mut Measured::default())
        })?;
        let in_body = frames.current;

        let mut fixups = body.fixups.iter().peekable();
        let mut copied = 0;
        // Copies up to the first offset, and goes on from the second.
        let mut copy = |code: &mut Code, end: u32, resume: u32| {
            let shift = code.bytes.len() as u32 - copied;
            while let Some(fixup) = fixups.next_if(|fixup| fixup.offset < resume) {
                if fixup.offset < end {
                    code.fixups.push(Fixup { offset: fixup.offset + shift, ..*fixup });
                }
            }
            code.bytes.extend_from_slice(&body.bytes[copied as usize..end as usize]);
            copied = resume;
        };
        let mut shift = encoded.code.bytes.len() as u32;
        for (index, patch) in patches.iter().enumerate() {
            shifts[index] = shift;
            match patch.kind {
                PatchKind::Branch { .. } if patch.start == patch.end => continue,
                PatchKind::Branch { opcode, operands, .. } => {
                    copy(&mut encoded.code, patch.start, patch.end);
                    let operands = &operands[..func.isa.desc(opcode).slots.len()];
                    target.encoder.encode(Instruction { opcode, operands, longs: &[] }, &mut encoded.code)?;
                }
                PatchKind::Exit { block, .. } => {
                    copy(&mut encoded.code, patch.start, patch.end);
                    let mut add = |step| encoded.add(func, target, false, step, &mut Measured::default());
                    frames.through(func, block, &mut add)?;
                    let is_last = index + 1 == patches.len() && patch.end as usize == body.bytes.len();
                    if !is_last && frames.current != in_body {
                        frames.change(in_body, &mut add)?;
                    }
                }
            }
            shift = encoded.code.bytes.len() as u32 - patch.end;
        }
        shifts[patches.len()] = shift;
        copy(&mut encoded.code, body.bytes.len() as u32, u32::MAX);
        Ok(())
    }
}
