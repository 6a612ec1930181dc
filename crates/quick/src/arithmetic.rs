//! Arithmetic, conversions and comparisons.

use crate::output::Event;
use crate::values::{Place, Source};
use crate::walk::Walker;
use mirlin_mir::Extension::{self, Any, Sign, Zero};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Inst, IntPredicate, Opcode, Reg, Traits, zero_extend};
use mirlin_target::assembler::{Binary, Binding, Condition, Input, Register, Width};

/// A processor reads no more of the amount of a shift.
const AMOUNT_BITS: u32 = 8;

/// How an operation reads the bits above a narrow input.
fn reads(opcode: Opcode) -> Extension {
    match opcode {
        G_LSHR | G_UDIV | G_UREM | G_UMIN | G_UMAX => Zero,
        G_ASHR | G_SDIV | G_SREM | G_SMIN | G_SMAX | G_ABS => Sign,
        _ => Any,
    }
}

/// A cheaper operation for one by an unsigned power of two, and its second input.
fn by_power_of_two(opcode: Opcode, number: u64) -> Option<(Opcode, i64)> {
    let exponent = number.is_power_of_two().then(|| i64::from(number.ilog2()))?;
    match opcode {
        G_MUL => Some((G_SHL, exponent)),
        G_UDIV => Some((G_LSHR, exponent)),
        G_UREM => Some((G_AND, number as i64 - 1)),
        _ => None,
    }
}

impl Walker<'_> {
    #[inline]
    pub fn width(&self, reg: Reg) -> Width {
        Width::of(self.func.ty(reg).bits())
    }

    /// The inputs of an operation. The first is overwritten, so if they commute it is the one that is cheaper to lose.
    #[inline(always)]
    fn ordered_inputs(&self, inst: Inst) -> (Reg, Reg) {
        let first = self.func.num_defs(inst);
        let a = self.func.reg(inst, first);
        let b = self.func.reg(inst, first + 1);
        let rank = |reg: Reg| match self.values[reg].register {
            Some(register) if self.is_spent(register) => 0,
            _ if matches!(self.values[reg].source, Source::Constant(_)) => 2,
            _ => 1,
        };
        if rank(a) > rank(b) && self.func.is(inst, Traits::COMMUTES) { (b, a) } else { (a, b) }
    }

    pub fn integer_binary(&mut self, inst: Inst, opcode: Opcode) {
        let result = self.func.reg(inst, 0);
        let bits = self.func.ty(result).bits();
        let width = Width::of(bits);
        let (a, b) = self.ordered_inputs(inst);
        let first = self.filling(a, width, reads(opcode));
        let second = match opcode {
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR if self.func.ty(b).bits() < AMOUNT_BITS => Zero,
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => Any,
            _ => first,
        };
        let constant = if let Source::Constant(number) = self.values[b].source { Some(number) } else { None };
        let cheaper = constant.and_then(|number| by_power_of_two(opcode, zero_extend(number, bits)));
        let opcode = cheaper.map_or(if opcode == G_PTRMASK { G_AND } else { opcode }, |cheaper| cheaper.0);

        let operation = match self.assembler.binding(opcode) {
            Binding::Accumulator { low, high, result: to } => {
                self.claim(&[low, high], a);
                let b = Input::Register(self.extended(b, second));
                self.fetch_extended(low, a, first);
                Binary { opcode, width, to, a: low, b }
            }
            binding => {
                let b = match (cheaper, binding) {
                    (Some((_, number)), _) => Input::Number(number),
                    (None, Binding::SecondIn(register)) if constant.is_none() => {
                        self.claim(&[register], b);
                        self.fetch_bound(register, b, second)
                    }
                    _ => self.operand(b, Bank::Gpr, width.bits(), second),
                };
                let a = self.extended(a, first);
                Binary { opcode, width, to: self.over(result, a), a, b }
            }
        };
        if self.func.num_defs(inst) == 1 {
            self.assembler.binary(self.out, operation);
        } else {
            let overflowed = self.func.reg(inst, 1);
            let truth = self.fresh(overflowed, Bank::Gpr);
            let condition = self.assembler.with_overflow(self.out, operation);
            self.assembler.set(self.out, truth, condition);
            self.define(overflowed, truth, true);
        }
        self.define(result, operation.to, bits == 32);
    }

    /// To fill the bits above a value, even in its own register, leaves it the same value.
    fn fetch_bound(&mut self, register: Register, reg: Reg, wanted: Extension) -> Input {
        self.fetch_extended(register, reg, wanted);
        if !self.is_extended(reg, wanted) {
            self.out.record(Event::Defines(Place::Register(register), reg));
        }
        Input::Register(register)
    }

    pub fn float_binary(&mut self, inst: Inst, opcode: Opcode) {
        let result = self.func.reg(inst, 0);
        let width = self.width(result);
        let (a, b) = self.ordered_inputs(inst);
        let b = self.operand(b, Bank::Fpr, width.bits(), Any);
        let a = self.input(a, Bank::Fpr);
        let to = self.over(result, a);
        self.assembler.binary(self.out, Binary { opcode, width, to, a, b });
        self.define(result, to, false);
    }

    pub fn unary(&mut self, inst: Inst, opcode: Opcode, bank: Bank) {
        let [result, a] = self.func.regs_of(inst);
        let from = self.input(a, bank);
        let to = self.over(result, from);
        let [width, input_width] = [result, a].map(|reg| self.width(reg));
        self.assembler.unary(self.out, opcode, (to, width), (from, input_width));
        self.define(result, to, false);
    }

    /// A function of the C library, unless the processor has it.
    pub fn math(&mut self, inst: Inst, opcode: Opcode) {
        if !self.assembler.has(opcode, self.cx.target.features.added) {
            return self.call_math(inst, opcode);
        }
        if opcode != G_FMA {
            return self.unary(inst, opcode, Bank::Fpr);
        }
        let [result, a, b, addend] = self.func.regs_of(inst);
        let a = self.input(a, Bank::Fpr);
        let b = Input::Register(self.input(b, Bank::Fpr));
        let to = self.fresh(result, Bank::Fpr);
        self.fetch(to, addend);
        self.out.expect(Place::Register(to), addend);
        let width = self.width(result);
        self.assembler.binary(self.out, Binary { opcode, width, to, a, b });
        self.define(result, to, false);
    }

    /// An unsigned integer of fewer than 64 bits is converted as a signed one that is wider.
    pub fn convert(&mut self, inst: Inst, opcode: Opcode) {
        let [result, a] = self.func.regs_of(inst);
        let gives_float = matches!(opcode, G_SITOFP | G_UITOFP);
        let bits = self.func.ty(if gives_float { a } else { result }).bits();
        let (opcode, width, extension) = match opcode {
            G_UITOFP if bits < 64 => (G_SITOFP, Width::W64, Zero),
            G_FPTOUI if bits < 64 => (G_FPTOSI, Width::W64, Zero),
            _ => (opcode, Width::of(bits), Sign),
        };
        let (to, from) = if gives_float {
            let from = self.extended(a, self.filling(a, width, extension));
            ((self.fresh(result, Bank::Fpr), self.width(result)), (from, width))
        } else {
            let from = self.input(a, Bank::Fpr);
            ((self.fresh(result, Bank::Gpr), width), (from, self.width(a)))
        };
        self.assembler.unary(self.out, opcode, to, from);
        self.define(result, to.0, false);
    }

    /// A register for `result` that has `a` in it, extended as `wanted`.
    fn taken_over(&mut self, result: Reg, a: Reg, bank: Bank, wanted: Extension) -> Register {
        let to = match self.values[a].register {
            Some(register) if register.bank() == bank && self.is_spent(register) => register,
            _ => self.fresh(result, bank),
        };
        self.fetch_extended(to, a, wanted);
        to
    }

    pub fn copy(&mut self, inst: Inst) {
        let [result, a] = self.func.regs_of(inst);
        let bank = self.values[a].register.map_or(self.values[result].bank(), Register::bank);
        let is_zero_extended =
            self.func.ty(result).bits() >= self.func.ty(a).bits() && self.values[a].is_zero_extended;
        let to = self.taken_over(result, a, bank, Any);
        self.define(result, to, is_zero_extended);
    }

    pub fn extend(&mut self, inst: Inst, opcode: Opcode) {
        let [result, a] = self.func.regs_of(inst);
        let narrows = self.func.ty(a).bits() >= self.func.ty(result).bits();
        let to = match opcode {
            G_SEXT_INREG => {
                let from = self.input(a, Bank::Gpr);
                let to = self.over(result, from);
                self.assembler.extend(self.out, to, from, self.func.imm(inst, 2) as u32, true);
                to
            }
            G_SEXT => self.taken_over(result, a, Bank::Gpr, Sign),
            _ => self.taken_over(result, a, Bank::Gpr, Zero),
        };
        self.define(result, to, !narrows && opcode != G_SEXT);
    }

    fn compare_integers(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Condition {
        let (predicate, a, b) = match self.values[a].source {
            Source::Constant(_) => (predicate.swapped(), b, a),
            _ => (predicate, a, b),
        };
        let own = self.func.ty(a).bits();
        let is_native = matches!(own, 32 | 64) || matches!(own, 8 | 16) && self.profile.has_memory_inputs;
        let (bits, extension) = match predicate.is_signed() {
            _ if is_native => (own, Any),
            true => (Width::of(own).bits(), Sign),
            false => (Width::of(own).bits(), Zero),
        };
        let mut second = self.operand(b, Bank::Gpr, bits, extension);
        if let Input::Memory(_) = second
            && bits < 32
        {
            second = Input::Register(self.input(b, Bank::Gpr));
        }
        let first = match second {
            Input::Number(number)
                if i32::try_from(number).is_ok() && !matches!(self.values[a].source, Source::Constant(_)) =>
            {
                self.operand(a, Bank::Gpr, bits, extension)
            }
            _ => Input::Register(self.extended(a, extension)),
        };
        self.assembler.compare(self.out, predicate, bits, first, second)
    }

    /// Sets the flags from a `G_ICMP` or `G_FCMP`. Also gives a second condition, if it takes two, and what joins them.
    fn compare(&mut self, inst: Inst) -> (Condition, Option<(Opcode, Condition)>) {
        if self.func.opcode(inst) == G_ICMP {
            let (predicate, a, b) = self.func.icmp(inst);
            return (self.compare_integers(predicate, a, b), None);
        }
        let (predicate, a, b) = self.func.fcmp(inst);
        let test = self.assembler.float_test(predicate);
        let width = self.width(a);
        let [a, b] = if test.is_swapped { [b, a] } else { [a, b] }.map(|reg| self.input(reg, Bank::Fpr));
        self.assembler.compare_floats(self.out, width, a, b);
        (test.condition, test.second)
    }

    /// Sets the flags from the lowest bit of `truth`.
    pub fn condition(&mut self, truth: Reg) -> Condition {
        if let Source::Folded { .. } = self.values[truth].source {
            return self.compare(self.definition(truth)).0;
        }
        let register = self.input(truth, Bank::Gpr);
        self.assembler.test(self.out, register)
    }

    pub fn compare_to_register(&mut self, inst: Inst) {
        let result = self.func.reg(inst, 0);
        let (condition, second) = self.compare(inst);
        let to = self.fresh(result, Bank::Gpr);
        self.assembler.set(self.out, to, condition);
        if let Some((opcode, condition)) = second {
            let other = self.scratch(Bank::Gpr);
            self.assembler.set(self.out, other, condition);
            self.assembler
                .binary(self.out, Binary { opcode, width: Width::W32, to, a: to, b: Input::Register(other) });
        }
        self.define(result, to, true);
    }

    pub fn choose(&mut self, inst: Inst) {
        let [result, truth, yes, no] = self.func.regs_of(inst);
        let yes = self.input(yes, Bank::Gpr);
        let no = self.input(no, Bank::Gpr);
        let to = self.over(result, no);
        let condition = self.condition(truth);
        self.assembler.choose(self.out, to, condition, yes, no);
        self.define(result, to, false);
    }

    /// The lesser or the greater of two numbers. For `G_ABS`, the second is the first negated.
    pub fn extremum(&mut self, inst: Inst, opcode: Opcode) {
        let [result, first] = self.func.regs_of(inst);
        let width = self.width(result);
        let extension = self.filling(first, width, reads(opcode));
        let a = self.extended(first, extension);
        let b = if opcode == G_ABS {
            let zero = self.temporary(Bank::Gpr, None);
            self.assembler.constant(self.out, zero, 0);
            self.assembler
                .binary(self.out, Binary { opcode: G_SUB, width, to: zero, a: zero, b: Input::Register(a) });
            zero
        } else {
            self.extended(self.func.reg(inst, 2), extension)
        };
        let predicate = match opcode {
            G_SMIN => IntPredicate::Slt,
            G_UMIN => IntPredicate::Ult,
            G_UMAX => IntPredicate::Ugt,
            _ => IntPredicate::Sgt,
        };
        let to = self.over(result, b);
        let condition =
            self.assembler.compare(self.out, predicate, width.bits(), Input::Register(a), Input::Register(b));
        self.assembler.choose(self.out, to, condition, a, b);
        self.define(result, to, false);
    }
}
