//! Emitting instructions. For the checker and for debug information, it can also keep a trace of where values go.

use crate::values::Place;
use mirlin_emit::CodeBuffer;
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::{Bank, Block, Function, Inst, Isa, Opcode, Operand, PhysReg, Reg, Traits};
use mirlin_target::assembler::{Register, Sink};
use mirlin_target::{Code, Target};
use std::hint::cold_path;

#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// An instruction of the listing, which overwrites what its row and its operands say.
    Runs(Inst),
    /// The allocator takes this place to hold this value.
    Reads(Place, Reg),
    Defines(Place, Reg),
    Moves {
        to: Place,
        from: Place,
    },
}

/// Each event, with the block of the listing that it is in.
pub(crate) type Trace = Vec<(Block, Event)>;

/// The part of a register that values are kept in.
pub(crate) fn physical(isa: &Isa, register: Register) -> Option<PhysReg> {
    let class = isa.class_for(register.bank(), 64)?;
    isa.class(class).regs.get(register.number()).copied()
}

pub(crate) struct Output {
    pub buffer: CodeBuffer,
    pub trace: Trace,
    /// A trap or a stack map, for the next instruction that has one of these traits.
    pub note: Option<(Traits, Operand)>,
    traces: bool,
    /// The inputs that have been handed out. Each must be in its place at every instruction until one overwrites it.
    inputs: Vec<(Place, Reg)>,
    /// The instructions are the allocator's own, which have no right to overwrite an input.
    is_moving: bool,
}

impl Output {
    pub fn new(target: Target) -> Output {
        Output {
            buffer: CodeBuffer::new(target),
            trace: Vec::new(),
            note: None,
            traces: false,
            inputs: Vec::new(),
            is_moving: false,
        }
    }

    pub fn start(&mut self, func: &Function, lists: bool, traces: bool) {
        self.buffer.start(func, lists);
        self.trace.clear();
        self.traces = traces;
    }

    #[inline]
    pub fn record(&mut self, event: Event) {
        if self.traces {
            cold_path();
            self.trace.push((self.buffer.block(), event));
        }
    }

    #[inline]
    pub fn expect(&mut self, place: Place, value: Reg) {
        if self.traces {
            cold_path();
            self.inputs.push((place, value));
        }
    }

    /// The inputs are no longer needed.
    #[inline]
    pub fn settle(&mut self) {
        if self.traces {
            cold_path();
            self.read_inputs();
            self.inputs.clear();
        }
    }

    fn read_inputs(&mut self) {
        let block = self.buffer.block();
        self.trace.extend(self.inputs.iter().map(|&(place, value)| (block, Event::Reads(place, value))));
    }

    /// Emits a move, a spill, a reload or the making of a constant, which `event` describes.
    #[inline]
    pub fn moving(&mut self, event: Event, emit: impl FnOnce(&mut Output)) {
        self.is_moving = true;
        emit(self);
        self.is_moving = false;
        self.record(event);
    }

    #[cold]
    fn trace_inst(&mut self, inst: Inst) {
        if !self.is_moving {
            self.read_inputs();
            let func = &self.buffer.func;
            let written = UnitEffects::of(func, inst).writes;
            self.inputs.retain(|&(place, _)| match place {
                Place::Register(register) => units_of(func.isa, register) & written == 0,
                Place::Slot(_) => true,
            });
        }
        self.record(Event::Runs(inst));
    }
}

pub(crate) fn units_of(isa: &Isa, register: Register) -> mirlin_mir::Units {
    physical(isa, register).map_or(0, |reg| isa.reg(reg).units)
}

pub(crate) fn all_registers() -> impl Iterator<Item = Register> {
    [Bank::Gpr, Bank::Fpr].into_iter().flat_map(|bank| (0..32).map(move |number| Register::new(bank, number)))
}

impl Sink for Output {
    #[inline]
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        let listed = match self.note {
            Some((traits, note)) if self.buffer.func.isa.desc(opcode).traits.intersects(traits) => {
                self.note = None;
                self.buffer.emit_with(opcode, operands, note)
            }
            _ => self.buffer.emit(opcode, operands),
        };
        if self.traces
            && let Some(inst) = listed
        {
            self.trace_inst(inst);
        }
    }

    fn branch(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.settle();
        self.buffer.branch(opcode, operands);
    }

    fn code(&mut self) -> Option<&mut Code> {
        if self.note.is_none() { self.buffer.unlisted() } else { None }
    }

    fn integer(&mut self, value: i64) -> Operand {
        self.buffer.func.integer(value)
    }
}
