//! The second walk. For each instruction it decides whether a later one does its work, and otherwise emits it.

use crate::Generator;
use crate::calls::PlainCalls;
use crate::frame::FrameState;
use crate::moves::Moves;
use crate::order::Order;
use crate::output::{Event, Output};
use crate::registers::{RegisterFile, RegisterSets, units};
use crate::survey::{EdgeInput, Needs};
use crate::values::{Source, Value, Values};
use mirlin_emit::Finished;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, Function, Inst, InstFlags, Opcode, Operand, Reg, Result, SourceLoc, StackSlot, Traits,
};
use mirlin_target::Context;
use mirlin_target::assembler::{Assembler, Profile, Sink};

/// What is empty between functions, and is kept for its memory.
#[derive(Default)]
pub(crate) struct Buffers {
    /// The values whose last use is the instruction in hand.
    pub dying: Vec<Reg>,
    pub free_slots: Vec<StackSlot>,
    pub moves: Moves,
}

pub(crate) struct Walker<'a> {
    pub func: &'a Function,
    pub cx: &'a Context<'a>,
    pub assembler: &'static dyn Assembler,
    pub profile: &'static Profile,
    pub sets: RegisterSets,
    pub plain: &'a PlainCalls,
    pub order: &'a Order,
    pub values: Values<&'a mut [Value]>,
    pub needs: Needs,
    pub out: &'a mut Output,
    pub buffers: &'a mut Buffers,
    pub file: RegisterFile,
    pub frame: FrameState,
    pub incoming: crate::calls::Incoming,
    /// That of the block in hand.
    pub position: u32,
    /// The inputs of PHIs on the edges from that block, and then on those from later ones.
    pub edge_inputs: &'a [EdgeInput],
    later_inputs: &'a [EdgeInput],
    expiries: &'a [(u32, Reg)],
    /// The next block can be entered only from this one, and so finds the values in their registers.
    pub is_continued: bool,
}

impl<'a> Walker<'a> {
    pub fn new(func: &'a Function, cx: &'a Context<'a>, generator: &'a mut Generator) -> Walker<'a> {
        let Generator { assembler, sets, plain, survey, buffers, out, .. } = generator;
        let excluded = if func.frame.reserves_context { sets.context.bit() } else { 0 };
        buffers.free_slots.clear();
        Walker {
            func,
            cx,
            assembler: *assembler,
            profile: Assembler::profile(*assembler),
            sets: *sets,
            plain,
            file: RegisterFile::new(sets, excluded, |bank| survey.loop_phis(bank)),
            order: &survey.order,
            values: survey.values.borrowed(),
            needs: survey.needs,
            out,
            buffers,
            frame: FrameState::default(),
            incoming: Default::default(),
            position: 1,
            edge_inputs: &[],
            later_inputs: &survey.edge_inputs,
            expiries: &survey.expiries,
            is_continued: true,
        }
    }

    pub fn run(mut self, wants_frame_pointer: bool, finished: &mut Finished) -> Result<()> {
        let func = self.func;
        let prologue = if func.debug.is_some() { SourceLoc::ENTRY } else { SourceLoc::default() };
        self.start_frame(units(func.isa, self.file.lasting));
        while let Some(block) = self.order.block_at(self.position) {
            self.out.buffer.bind(block);
            if self.position == 1 {
                self.out.buffer.loc = prologue;
                self.receive_params();
            }
            self.block(func, block);
            self.position += 1;
        }
        // A label needs a place, even if nothing leads to it.
        for &block in &func.layout {
            if func.blocks[block].label.is_some() && self.order.of(block).position == 0 {
                self.out.buffer.bind(block);
                self.out.emit(UNREACHABLE, &[]);
            }
        }
        let layout = self.finish_frame(units(func.isa, self.file.written), wants_frame_pointer)?;
        self.out.buffer.finish(&layout, prologue, finished)
    }

    /// `func` is the walker's own. As an argument it is known not to change.
    #[inline(never)]
    fn block(&mut self, func: &Function, block: Block) {
        if !std::mem::take(&mut self.is_continued) {
            self.forget_registers();
        }
        let count = self.later_inputs.iter().take_while(|input| input.from == self.position).count();
        (self.edge_inputs, self.later_inputs) = self.later_inputs.split_at(count);

        let mut next = func.first(block);
        loop {
            let Some(inst) = next.filter(|&inst| !func.is(inst, Traits::TERMINATOR)) else {
                self.leave(block, next);
                break;
            };
            next = func.next(inst);
            let opcode = func.opcode(inst);
            if matches!(opcode, G_CONSTANT | G_FRAME_INDEX) {
                continue;
            }
            let (operands, defs) = func.list(inst);
            match opcode {
                G_LOAD if self.folds_load(operands) => continue,
                G_STORE => {
                    let &[Operand::Reg(stored), Operand::Reg(pointer), ..] = operands else {
                        unreachable!("the verifier checks the operands of G_STORE")
                    };
                    self.out.buffer.loc = func.loc(inst);
                    self.consume(stored);
                    self.consume(pointer);
                    self.store(inst, stored, pointer);
                    self.release();
                    continue;
                }
                G_CALL if func.flags(inst).contains(InstFlags::MUST_TAIL) => {
                    self.begin(inst);
                    self.tail_call(inst);
                    break;
                }
                _ => {}
            }
            if !(defs == 1 && self.is_put_off(inst, opcode, operands)) {
                self.out.buffer.loc = func.loc(inst);
                self.consume_all(&operands[defs..]);
                self.select(inst, opcode);
                self.release();
            }
        }
        while let [(end, reg), rest @ ..] = self.expiries
            && *end == self.position
        {
            self.consume(*reg);
            self.expiries = rest;
        }
        self.release();
    }

    #[inline(always)]
    pub fn begin(&mut self, inst: Inst) {
        self.out.buffer.loc = self.func.loc(inst);
        self.consume_inputs(inst);
    }

    #[inline]
    pub fn consume_inputs(&mut self, inst: Inst) {
        self.consume_all(self.func.inputs(inst));
    }

    #[inline(always)]
    fn consume_all(&mut self, inputs: &[Operand]) {
        for &input in inputs {
            if let Operand::Reg(reg) = input {
                self.consume(reg);
            }
        }
    }

    #[inline]
    pub fn definition(&self, reg: Reg) -> Inst {
        self.func.def(reg).expect("the verifier checks that a value has a definition")
    }

    /// Leaves a load from the frame to its one use, if it can. Other memory may be gone by the time that a debugger
    /// looks for what was loaded.
    #[inline(always)]
    fn folds_load(&mut self, operands: &[Operand]) -> bool {
        let &[Operand::Reg(result), Operand::Reg(pointer), Operand::Mem(access)] = operands else {
            return false;
        };
        let Source::Object(slot, offset) = self.values[pointer].source else { return false };
        let value = &mut self.values[result];
        let is_folded =
            value.uses == 1 && value.is_near && access.is_plain() && access.ty() == self.func.ty(result);
        if is_folded {
            value.source = Source::Loaded(slot, offset);
        }
        is_folded
    }

    /// Whether `inst` needs no code here: its result is made by each use, or by the only one, or is never used.
    #[inline(always)]
    fn is_put_off(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) -> bool {
        let func = self.func;
        let &[Operand::Reg(result), ..] = operands else { return false };
        let value = &self.values[result];
        if !value.is_computed() {
            return true;
        }
        if opcode == G_PHI {
            self.enter_phi(result);
            return true;
        }
        let source = match value.uses {
            0 if !func.has_effect(inst) => {
                self.consume_inputs(inst);
                self.release();
                Some(Source::Folded { steps: 0, has_index: false })
            }
            1 if value.is_near && matches!(opcode, G_PTR_ADD | G_SHL | G_ICMP | G_FCMP) => {
                value.user.expand().and_then(|user| self.folds(inst, opcode, user))
            }
            _ => None,
        };
        let Some(source) = source else { return false };
        self.values[result].source = source;
        true
    }

    fn enter_phi(&mut self, phi: Reg) {
        let value = &self.values[phi];
        if value.register.is_none() && value.slot.is_none() {
            return;
        }
        if value.uses == 0 {
            self.buffers.dying.push(phi);
        }
        self.out.record(Event::Defines(self.home(phi), phi));
    }

    /// What becomes of the result of `inst`, if `user` can do its work. Nothing between the two has an effect.
    #[inline]
    fn folds(&self, inst: Inst, opcode: Opcode, user: Inst) -> Option<Source> {
        let func = self.func;
        let is_folded = match opcode {
            G_PTR_ADD => return self.folds_address(inst, user),
            G_SHL => {
                func.opcode(user) == G_PTR_ADD
                    && matches!(self.values[func.reg(inst, 2)].source, Source::Constant(0..=3))
            }
            G_ICMP | G_FCMP => {
                let is_condition = match func.opcode(user) {
                    G_BRCOND => true,
                    G_SELECT => func.reg(user, 1) == func.reg(inst, 0),
                    _ => false,
                };
                is_condition
                    && (opcode == G_ICMP || self.assembler.float_test(func.fcmp(inst).0).second.is_none())
            }
            _ => false,
        };
        is_folded.then_some(Source::Folded { steps: 0, has_index: false })
    }

    #[inline(always)]
    fn select(&mut self, inst: Inst, opcode: Opcode) {
        match opcode {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => self.load(inst, opcode),
            G_PTR_ADD => self.compute_address(inst),
            G_CALL => self.call(inst),
            G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_PTRMASK | G_UMULH | G_SMULH => {
                self.integer_binary(inst, opcode)
            }
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR | G_SDIV | G_UDIV | G_SREM | G_UREM => {
                self.integer_binary(inst, opcode)
            }
            G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO => self.integer_binary(inst, opcode),
            G_FADD | G_FSUB | G_FMUL | G_FDIV => self.float_binary(inst, opcode),
            COPY | G_FREEZE | G_OPAQUE | G_BITCAST | G_TRUNC | G_ANYEXT | G_PTRTOINT => self.copy(inst),
            G_ZEXT | G_INTTOPTR | G_SEXT | G_SEXT_INREG => self.extend(inst, opcode),
            G_ICMP | G_FCMP => self.compare_to_register(inst),
            G_SELECT => self.choose(inst),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS => self.extremum(inst, opcode),
            G_FPTOSI | G_FPTOUI | G_SITOFP | G_UITOFP => self.convert(inst, opcode),
            G_FNEG | G_FABS | G_FSQRT | G_FPEXT | G_FPTRUNC => self.unary(inst, opcode, Bank::Fpr),
            G_BSWAP | G_BITREVERSE | G_CTPOP | G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF => {
                self.unary(inst, opcode, Bank::Gpr)
            }
            G_MEMCPY | G_MEMMOVE | G_MEMSET => self.block_move(inst, opcode),
            G_ATOMIC_CMPXCHG | G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD => self.update(inst, opcode),
            G_FENCE => self.fence(inst),
            G_TRAP | G_DEBUGTRAP | G_SPIN_HINT => {
                self.arm_trap(inst, Traits::EFFECT);
                self.assembler.signal(self.out, opcode);
            }
            G_DYN_STACKALLOC => self.grow_stack(inst),
            G_STACKSAVE => self.read_register(inst, self.sets.stack_pointer),
            G_STACKRESTORE => self.write_register(inst, self.sets.stack_pointer),
            G_GET_CONTEXT => self.read_register(inst, self.sets.context),
            G_SET_CONTEXT => self.write_register(inst, self.sets.context),
            G_FRAME_ADDRESS | G_RETURN_ADDRESS => self.follow_frames(inst, opcode),
            G_STACK_GUARD => self.stack_guard(inst),
            G_VASTART => self.start_variadic(inst),
            G_LANDINGPAD => self.land(inst),
            G_PARAMS | STACK_MAP | KEEP_ALIVE | LIFETIME_START | LIFETIME_END => {}
            _ => self.math(inst, opcode),
        }
    }
}
