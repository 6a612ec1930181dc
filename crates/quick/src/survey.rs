//! The first walk. It counts the uses of each value, and finds the last block in which it is live.
//!
//! A value is live from its definition to its last use in the order of the blocks, and through any loop that uses it and
//! begins after its definition.

use crate::order::Order;
use crate::support::{Obstacle, Support, is_word};
use crate::values::{Source, Values};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, Domain, FloatPredicate, Function, Inst, InstFlags, Opcode, Operand, PackedAccess, Reg, Slot,
    SymbolRef, Traits, Type,
};
use mirlin_target::assembler::{Assembler, Register};
use mirlin_target::{Context, StackUsage};

/// The most that is added to an address without computing anything. Several such, and a frame, fit 32 bits.
pub(crate) const MAX_OFFSET: u64 = 1 << 24;

/// No convention puts one of so few plain arguments on the stack.
const FEW_ARGUMENTS: usize = 6;

/// A PHI's input on one edge, which goes between two positions.
#[derive(Clone, Copy)]
pub(crate) struct EdgeInput {
    pub from: u32,
    pub to: u32,
    pub phi: Reg,
    pub value: Reg,
}

#[derive(Default)]
pub(crate) struct Survey {
    pub order: Order,
    pub values: Values,
    /// By edge, in order. A PHI that nothing uses has none.
    pub edge_inputs: Vec<EdgeInput>,
    /// The values that must outlast a loop, by the position of its end.
    pub expiries: Vec<(u32, Reg)>,
    pub needs: Needs,
    position: u32,
    epoch: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub usage: StackUsage,
    /// By bank: the PHIs that begin loops.
    pub loop_phis: [usize; 2],
    pub has_tail_calls: bool,
    /// The most bytes of arguments that the callee of a tail call pops.
    pub handed_on: u64,
}

/// Whether the inputs of a generic opcode are floats.
#[inline]
fn takes_floats(opcode: Opcode) -> bool {
    (G_FADD.0..=G_FCMP.0).contains(&opcode.0)
        && matches!(TABLE[usize::from(opcode.0)].slots.last(), Some(Slot::Value(Domain::Float, _)))
}

impl Survey {
    pub fn take(
        &mut self,
        func: &Function,
        cx: &Context<'_>,
        assembler: &dyn Assembler,
    ) -> Result<(), Obstacle> {
        let support = Support { func, cx, assembler };
        support.check_function()?;
        self.order.find(func);
        self.values.reset(func.regs.len());
        self.edge_inputs.clear();
        self.expiries.clear();
        self.needs = Needs::default();
        self.needs.usage.is_dynamic = func.frame.dynamic;
        self.position = 1;
        self.epoch = 0;
        while let Some(block) = self.order.block_at(self.position) {
            self.block(func, &support, block)?;
            self.position += 1;
        }
        self.follow_edges();
        for (end, reg) in &mut self.expiries {
            *end = self.values[*reg].loop_end;
            self.values[*reg].uses += 1;
        }
        self.expiries.sort_unstable();
        if self.needs.usage.is_dynamic {
            support.check_call_frame(self.needs.usage.call_frame)?;
        }
        Ok(())
    }

    /// `func` is that of `support`. As an argument it is known not to change.
    #[inline(never)]
    fn block(&mut self, func: &Function, support: &Support<'_>, block: Block) -> Result<(), Obstacle> {
        let mut has_call = false;
        self.epoch += 1;
        for inst in func.insts(block) {
            if !self.note_common(func, inst, func.opcode(inst), func.operands(inst)) {
                has_call |= self.note(support, inst)?;
            }
        }
        let calls = self.order.at(self.position - 1).calls + u32::from(has_call);
        self.order.stops[self.position as usize].calls = calls;
        Ok(())
    }

    /// Returns whether the instruction may call.
    #[inline(never)]
    fn note(&mut self, support: &Support<'_>, inst: Inst) -> Result<bool, Obstacle> {
        let func = support.func;
        let opcode = func.opcode(inst);
        support.check(inst, opcode)?;
        let (operands, defs) = func.list(inst);
        let (defs, inputs) = operands.split_at(defs);
        for &def in defs {
            let Operand::Reg(reg) = def else { continue };
            support.check_result(opcode, func.ty(reg))?;
            self.define(reg);
        }
        if let Some(source) = self.remade(func, inst, opcode) {
            self.values[func.reg(inst, 0)].source = source;
            return Ok(false);
        }
        match opcode {
            G_PHI => {
                self.note_phi(func, inst);
                return Ok(false);
            }
            G_CALL => self.note_call(support, inst),
            G_RETURN => self.note_results(func, inputs),
            G_DYN_STACKALLOC | G_STACKRESTORE => self.needs.usage.is_dynamic = true,
            _ => {}
        }
        let are_floats = takes_floats(opcode);
        for &input in inputs {
            if let Operand::Reg(reg) = input {
                self.values[reg].is_float |= are_floats;
                self.note_use(reg, inst);
            }
        }
        self.epoch += u32::from(func.is(inst, Traits::CALL | Traits::STORES | Traits::EFFECT));
        Ok(matches!(opcode, G_CALL | G_MEMCPY | G_MEMMOVE | G_MEMSET | G_RESUME)
            || are_floats && MATH_FUNCTIONS.iter().any(|entry| entry.0 == opcode))
    }

    #[inline(always)]
    fn define(&mut self, reg: Reg) -> &mut Source {
        let value = &mut self.values[reg];
        value.start = self.position;
        value.end = self.position;
        value.epoch = self.epoch;
        &mut value.source
    }

    /// A short way through [`Survey::note`] for most instructions. Returns false if it did nothing.
    #[inline(always)]
    fn note_common(&mut self, func: &Function, inst: Inst, opcode: Opcode, operands: &[Operand]) -> bool {
        use Operand::{Imm, Mem, Reg, Stack};
        let is_simple = |value, access: PackedAccess| {
            let ty = func.ty(value);
            let is_whole = matches!(ty, Type::S8 | Type::S16 | Type::S32 | Type::S64) || ty.is_pointer();
            access.is_plain() && access.ty() == ty && is_whole
        };
        match opcode {
            G_LOAD
                if let &[Reg(value), Reg(address), Mem(access)] = operands
                    && is_simple(value, access) =>
            {
                self.define(value);
                self.note_use(address, inst);
            }
            G_STORE
                if let &[Reg(value), Reg(address), Mem(access)] = operands
                    && is_simple(value, access) =>
            {
                self.note_use(value, inst);
                self.note_use(address, inst);
                self.epoch += 1;
            }
            G_CONSTANT
                if let &[Reg(result), Imm(value)] = operands
                    && is_word(func.ty(result)) =>
            {
                *self.define(result) = Source::Constant(value.get());
            }
            G_FRAME_INDEX if let &[Reg(result), Stack(slot)] = operands => {
                *self.define(result) = Source::Object(slot, 0)
            }
            G_PTR_ADD
                if let &[Reg(result), Reg(base), Reg(offset)] = operands
                    && is_word(func.ty(result)) =>
            {
                if let Some(source) = self.moved(base, offset) {
                    *self.define(result) = source;
                } else {
                    self.define(result);
                    self.note_use(base, inst);
                    self.note_use(offset, inst);
                }
            }
            G_FADD | G_FSUB | G_FMUL | G_FDIV
                if let &[Reg(result), Reg(a), Reg(b)] = operands
                    && matches!(func.ty(result), Type::S32 | Type::S64) =>
            {
                self.define(result);
                for input in [a, b] {
                    self.values[input].is_float = true;
                    self.note_use(input, inst);
                }
            }
            G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP
                if let &[Reg(result), .., Reg(a), Reg(b)] = operands
                    && is_word(func.ty(result)) =>
            {
                self.define(result);
                self.note_use(a, inst);
                self.note_use(b, inst);
            }
            G_ZEXT | G_SEXT | G_TRUNC
                if let &[Reg(result), Reg(input)] = operands
                    && is_word(func.ty(result)) =>
            {
                self.define(result);
                self.note_use(input, inst);
            }
            G_BRCOND if let &[Reg(condition), _] = operands => self.note_use(condition, inst),
            G_BR => {}
            _ => return false,
        }
        true
    }

    /// How each use can make the result of `inst` for itself, if that is cheap.
    #[inline]
    fn remade(&self, func: &Function, inst: Inst, opcode: Opcode) -> Option<Source> {
        Some(match opcode {
            G_CONSTANT | G_FCONSTANT => Source::Constant(func.imm(inst, 1)),
            G_IMPLICIT_DEF => Source::Constant(0),
            G_FRAME_INDEX | G_GLOBAL_VALUE => match func.operand(inst, 1) {
                Operand::Stack(slot) => Source::Object(slot, 0),
                Operand::Symbol(to) => Source::Symbol(to),
                _ => return None,
            },
            G_PTR_ADD => self.moved(func.reg(inst, 1), func.reg(inst, 2))?,
            G_FCMP => match func.fcmp(inst).0 {
                FloatPredicate::False => Source::Constant(0),
                FloatPredicate::True => {
                    Source::Constant(mirlin_mir::sign_extend(1, func.ty(func.reg(inst, 0)).bits()))
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The same, for an address that is moved by a constant.
    #[inline(always)]
    fn moved(&self, base: Reg, distance: Reg) -> Option<Source> {
        let add = |offset: i32| {
            let Source::Constant(more) = self.values[distance].source else { return None };
            more.checked_add(offset.into())
                .filter(|sum| sum.unsigned_abs() < MAX_OFFSET)
                .map(|sum| sum as i32)
        };
        match self.values[base].source {
            Source::Object(slot, offset) => Some(Source::Object(slot, add(offset)?)),
            Source::Symbol(to) => Some(Source::Symbol(SymbolRef { offset: add(to.offset)?, ..to })),
            _ => None,
        }
    }

    #[inline(always)]
    fn note_use(&mut self, reg: Reg, user: Inst) {
        let value = &mut self.values[reg];
        if !value.is_computed() {
            return;
        }
        value.uses += 1;
        value.user = user.into();
        value.is_near = value.epoch == self.epoch;
        if value.start != self.position {
            self.order.stops[self.position as usize].needs_values = true;
            self.reach(reg, self.position);
        }
    }

    /// Makes a value live at a later position than that of its definition.
    fn reach(&mut self, reg: Reg, position: u32) {
        let value = &mut self.values[reg];
        if position > value.end {
            value.end = position;
            let end = self.order.end_of_loops(value.start, position);
            self.outlast(reg, end);
        }
    }

    fn outlast(&mut self, reg: Reg, loop_end: u32) {
        let value = &mut self.values[reg];
        if loop_end > value.loop_end {
            if value.loop_end == 0 {
                self.expiries.push((0, reg));
            }
            value.loop_end = loop_end;
            value.end = value.end.max(loop_end);
        }
    }

    fn note_phi(&mut self, func: &Function, inst: Inst) {
        let phi = func.reg(inst, 0);
        for (value, from) in func.phi_inputs(inst) {
            let from = self.order.of(from).position;
            if from != 0 {
                self.edge_inputs.push(EdgeInput { from, to: self.position, phi, value });
            }
        }
    }

    /// A PHI reads its input at the end of a predecessor, and its own place is written there.
    fn follow_edges(&mut self) {
        let mut inputs = std::mem::take(&mut self.edge_inputs);
        for input in &inputs {
            self.values[input.value].uses += 1;
        }
        let is_used: Vec<_> = inputs.iter().map(|input| self.values[input.phi].uses > 0).collect();
        let mut is_used = is_used.into_iter();
        let mut last = None;
        inputs.retain(|&EdgeInput { from, to, phi, value }| {
            if is_used.next() != Some(true) {
                self.values[value].uses -= 1;
                return false;
            }
            self.values[value].is_near = false;
            if self.values[value].is_computed() {
                self.reach(value, from);
            }
            let loop_end = self.order.at(to).loop_end;
            if loop_end != 0 && last.replace(phi) != Some(phi) {
                self.outlast(phi, loop_end);
                self.needs.loop_phis[self.values[phi].bank() as usize] += 1;
            }
            true
        });
        inputs.sort_by_key(|input| input.from);
        self.edge_inputs = inputs;
    }

    fn note_call(&mut self, support: &Support<'_>, inst: Inst) {
        let func = support.func;
        let abi = support.cx.target.abi;
        let signature = func.call(inst).1;
        let mut used = [0; 2];
        let mut may_use_stack =
            signature.params.len() > FEW_ARGUMENTS.min(abi.arguments[0].len()) || signature.is_variadic();
        for (arg, param) in func.inputs(inst)[2..].iter().filter_map(|arg| arg.reg()).zip(&signature.params) {
            may_use_stack |= param.copied().is_some();
            let value = &mut self.values[arg];
            value.is_float |= param.float;
            let bank = value.bank() as usize;
            value.hint = abi.arguments[bank].get(used[bank]).map(|&reg| Register::of(func.isa, reg));
            used[bank] += 1;
        }
        if func.flags(inst).contains(InstFlags::MUST_TAIL) {
            self.needs.has_tail_calls = true;
            self.needs.handed_on = self.needs.handed_on.max(abi.popped(signature));
        } else if may_use_stack {
            let size = abi.assign_params(signature, None).stack_size.next_multiple_of(abi.stack_align);
            self.needs.usage.call_frame = self.needs.usage.call_frame.max(size);
        }
    }

    fn note_results(&mut self, func: &Function, values: &[Operand]) {
        let results = func.signature.iter().flat_map(|signature| &signature.results);
        for (value, result) in values.iter().filter_map(|value| value.reg()).zip(results) {
            self.values[value].is_float |= result.float;
        }
    }

    /// The number of PHIs of a bank that may want a register which calls preserve.
    pub fn loop_phis(&self, bank: Bank) -> usize {
        self.needs.loop_phis[bank as usize]
    }
}
