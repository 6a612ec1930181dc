//! Operations on a scalar that is narrower than its container, and conversions between scalars.

use crate::forms::Form;
use crate::sweep::Legalizer;
use mirlin_mir::Extension::{Any, Sign, Zero};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, Opcode, Type, operands};

impl Legalizer<'_> {
    /// Returns false if `inst` has no odd type, or no way to widen.
    pub fn widen(&mut self, inst: Inst, [t0, t1]: [Type; 2]) -> bool {
        let opcode = self.func.opcode(inst);
        match opcode {
            G_CONSTANT => {
                self.forms[self.func.reg(inst, 0)] = Form::Constant;
                true
            }
            G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT => self.convert(inst),
            G_ICMP | G_FCMP | G_IS_FPCLASS if t0 != Type::S32 => {
                let inputs: smallvec::SmallVec<[_; 3]> = self.func.inputs(inst).into();
                let truth = self.value(opcode, Type::S32, &inputs);
                let truth = self.resize(G_ZEXT, truth, self.container(t0));
                self.set_widened(self.func.reg(inst, 0), truth, Zero)
            }
            G_ICMP if self.is_odd(t1) => {
                let (predicate, a, b) = self.func.icmp(inst);
                // Sign extension keeps the unsigned order too.
                let extension = if predicate.is_signed() || self.upper(a) == Sign { Sign } else { Zero };
                let a = self.extended(a, extension);
                let b = self.extended(b, extension);
                let truth = self.value(G_ICMP, t0, operands![predicate, a, b]);
                self.replace(inst, truth)
            }
            // A condition is its lowest bit.
            G_BRCOND => self.with_input(inst, 0, G_ANYEXT, Type::S32),
            G_SELECT if t1 != Type::S32 => self.with_input(inst, 1, G_ANYEXT, Type::S32),
            G_SHL | G_LSHR | G_ASHR if t1 != Type::S32 => self.with_input(inst, 2, G_ZEXT, Type::S32),
            G_BRJT => self.with_input(inst, 2, G_ZEXT, self.word),
            G_INTTOPTR => self.with_input(inst, 1, G_ZEXT, self.word),
            G_SITOFP if self.is_odd(t1) => self.with_input(inst, 1, G_SEXT, self.container(t1)),
            G_UITOFP if self.is_odd(t1) || t1.bits() < self.word.bits() => {
                // With a zero on top, the number is the same taken as signed.
                self.func.set_opcode(inst, G_SITOFP);
                self.with_input(inst, 1, G_ZEXT, if self.is_odd(t1) { self.container(t1) } else { self.word })
            }
            G_PTRTOINT => self.with_result(inst, G_PTRTOINT, self.word),
            G_FPTOSI | G_FPTOUI if self.is_odd(t0) => self.with_result(inst, G_FPTOSI, self.container(t0)),
            G_FPTOUI if t0.bits() < self.word.bits() => self.with_result(inst, G_FPTOSI, self.word),
            G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP if t0 != t1 => {
                self.with_result(inst, opcode, t1)
            }
            _ => self.is_odd(t0) && self.widen_arithmetic(inst, t0),
        }
    }

    /// Emits `inst` again with one input resized. Returns false if it has that type already.
    fn with_input(&mut self, inst: Inst, index: usize, extend: Opcode, ty: Type) -> bool {
        let input = self.func.reg(inst, index);
        if self.func.ty(input) == ty {
            return false;
        }
        let mut operands: smallvec::SmallVec<[_; 4]> = self.func.operands(inst).into();
        operands[index] = match self.forms[input] {
            Form::Widened(wide, _) if extend == G_ANYEXT && self.func.ty(wide) == ty => wide,
            _ => self.resize(extend, input, ty),
        }
        .into();
        self.inst(self.func.opcode(inst), &operands);
        true
    }

    /// Computes the result of a one-input `inst` by `opcode` as a `ty`, and resizes that.
    fn with_result(&mut self, inst: Inst, opcode: Opcode, ty: Type) -> bool {
        let [result, input] = self.func.regs_of(inst);
        let wanted = self.func.ty(result);
        wanted != ty && {
            let value = self.value(opcode, ty, operands![input]);
            let value = self.resize(G_ZEXT, value, wanted);
            self.replace(inst, value)
        }
    }

    fn convert(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let [result, input] = self.func.regs_of(inst);
        let from = self.func.ty(input);
        let to = self.func.ty(result);
        let extension = match opcode {
            G_ZEXT => Zero,
            G_SEXT => Sign,
            _ => Any,
        };
        if let Some(value) = self.func.constant_value(input).filter(|&value| extension != Zero || value >= 0)
        {
            let constant = self.constant(to, value);
            return self.replace(inst, constant);
        }
        let source = self.extended(input, extension);
        let container = self.container(to);
        let wide = if self.container(from) == container {
            source
        } else if !self.is_multiword(from) && !self.is_multiword(to) {
            // Between two legal types, this is the target's to do.
            self.raw(opcode, container, operands![source])
        } else {
            let low = if self.is_multiword(from) { source } else { self.resize(opcode, source, self.word) };
            let mut parts = self.parts(low);
            let count = container.bits().div_ceil(self.word.bits()) as usize;
            if count > parts.len() {
                let fill = self.fill_above(parts[parts.len() - 1], extension == Sign);
                parts.resize(count, fill);
            }
            let gathered = self.gather(container, &parts[..count]);
            self.resize(G_TRUNC, gathered, container)
        };
        self.set_widened(result, wide, extension)
    }

    fn widen_arithmetic(&mut self, inst: Inst, ty: Type) -> bool {
        let opcode = self.func.opcode(inst);
        let result = self.func.reg(inst, 0);
        let container = self.container(ty);
        let spare = self.container(ty).bits() - ty.bits();
        let input = |index: usize| self.func.operands(inst).get(index).and_then(|operand| operand.reg());
        let (first, second) = if opcode == G_SELECT { (input(2), input(3)) } else { (input(1), input(2)) };
        // The extension that both inputs have for free. A constant can have any.
        let shared =
            match [first, second].map(|reg| reg.filter(|&reg| !matches!(self.forms[reg], Form::Constant))) {
                [Some(a), Some(b)] if self.upper(a) != self.upper(b) => Any,
                [Some(reg), _] | [_, Some(reg)] => self.upper(reg),
                [None, None] => Zero,
            };
        let (needed, upper) = match opcode {
            G_ADD | G_SUB | G_MUL | G_SHL | G_IMPLICIT_DEF | G_SEXT_INREG | G_CTTZ | G_CTTZ_ZERO_UNDEF => {
                (Any, Any)
            }
            G_AND if second.is_some_and(|mask| self.func.constant_value(mask).is_some()) => {
                let [_, a, mask] = self.func.regs_of(inst);
                let a = self.extended(a, Any);
                let mask = self.extended(mask, Zero);
                let masked = self.binary(G_AND, a, mask);
                return self.set_widened(result, masked, Zero);
            }
            G_AND | G_OR | G_XOR | G_SELECT => (shared, shared),
            G_UDIV | G_UREM | G_UMIN | G_UMAX | G_LSHR | G_CTPOP => (Zero, Zero),
            G_SREM | G_SMIN | G_SMAX | G_ASHR => (Sign, Sign),
            G_SDIV | G_ABS => (Sign, Any),
            G_CTLZ | G_CTLZ_ZERO_UNDEF => (Zero, Any),
            G_BSWAP | G_BITREVERSE => (Any, Zero),
            _ => return false,
        };

        let mut inputs: smallvec::SmallVec<[_; 3]> = self.func.inputs(inst).into();
        for input in &mut inputs {
            input.map_reg(|reg| if self.func.ty(reg) == ty { self.extended(reg, needed) } else { reg });
            if opcode == G_CTTZ {
                let stop = self.bit_mask(container, ty.bits()..ty.bits() + 1);
                input.map_reg(|reg| self.binary(G_OR, reg, stop));
            }
        }
        let wide = self.value(if opcode == G_CTTZ { G_CTTZ_ZERO_UNDEF } else { opcode }, container, &inputs);
        let wide = match opcode {
            G_CTLZ | G_CTLZ_ZERO_UNDEF => self.binary_imm(G_SUB, wide, spare.into()),
            G_BSWAP | G_BITREVERSE => self.shift(G_LSHR, wide, spare),
            _ => wide,
        };
        self.set_widened(result, wide, upper)
    }
}
