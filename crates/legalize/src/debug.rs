//! Debug information in terms of the legal registers. A value that was split becomes pieces.

use crate::forms::Form;
use crate::sweep::Legalizer;
use mirlin_mir::debug::{Fact, FactKind, Location, Terms};
use mirlin_mir::op::COPY;
use mirlin_mir::{Bank, Inst, Operand, Reg, Traits, Type, operands};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

type Parts = SmallVec<[(Range<u64>, Terms); 1]>;

impl Legalizer<'_> {
    pub fn legalize_locations(&mut self) {
        let Some(mut debug) = self.func.debug.take() else { return };
        for location in &mut debug.locations {
            if let Location::Values(parts) = location {
                for (bytes, terms) in std::mem::take(parts) {
                    match terms[..] {
                        [Operand::Reg(reg)] => self.split(reg, bytes, parts),
                        _ => parts.push((bytes, terms)),
                    }
                }
                parts.sort_by_key(|part| part.0.start);
            }
        }
        for term in debug.terms_mut().flatten() {
            *term = term.reg().map_or(*term, |reg| self.as_term(reg));
        }
        self.func.debug = Some(debug);
    }

    fn as_term(&self, reg: Reg) -> Operand {
        let reg = self.resolve(reg);
        match self.forms[reg] {
            Form::Widened(wide, _) => self.as_term(wide),
            Form::Constant => self.func.constant_operand(reg).unwrap_or(Operand::NoReg),
            Form::Parts(_) | Form::Packed(_) => Operand::NoReg,
            Form::Whole | Form::Same(_) => reg.into(),
        }
    }

    /// Adds the pieces for `bytes` of a variable, which are the low bytes of `reg`.
    fn split(&self, reg: Reg, bytes: Range<u64>, parts: &mut Parts) {
        let reg = self.resolve(reg);
        let size = bytes.end - bytes.start;
        match (self.forms[reg], self.func.ty(reg)) {
            (Form::Widened(wide, _), _) => self.split(wide, bytes, parts),
            (Form::Parts(first), ty) => {
                let (part, count) = self.part_type(ty);
                let step = u64::from(part.bytes());
                let is_reversed = self.func.isa.big_endian && !ty.is_vector();
                if !part.bits().is_multiple_of(8) {
                    return;
                }
                let pieces = &self.part_pool[first as usize..][..count];
                for (low, &piece) in (0..size).step_by(step as usize).zip(pieces) {
                    let length = step.min(size - low);
                    let start = if is_reversed { bytes.end - low - length } else { bytes.start + low };
                    self.split(piece, start..start + length, parts);
                }
            }
            (Form::Packed(first), ty) if ty.element() != Type::S1 => {
                let size = size.min(ty.bytes().into());
                for (low, &piece) in (0..size).step_by(16).zip(&self.part_pool[first as usize..]) {
                    self.split(piece, bytes.start + low..bytes.start + size.min(low + 16), parts);
                }
            }
            _ => parts.push((bytes, smallvec![reg.into()])),
        }
    }

    /// Notes the callee and the arguments of the call that was just emitted. From them a debugger can work out a
    /// parameter that the callee no longer has. The arguments were placed after `before`.
    pub fn describe_call(&mut self, callee: Operand, before: Option<Inst>) {
        let func = &*self.func;
        if func.debug.is_none() || !self.cx.optimize {
            return;
        }
        let Some(call) = func.above(self.at) else {
            return;
        };
        let mut facts =
            vec![Fact::new(FactKind::Calls, &[if callee.reg().is_some() { Operand::NoReg } else { callee }])];
        let above = std::iter::successors(func.prev(call), |&inst| func.prev(inst));
        for inst in above.take_while(|&inst| Some(inst) != before && !func.is(inst, Traits::CALL)) {
            if let (COPY, &[Operand::Phys(to), Operand::Reg(from)]) = (func.opcode(inst), func.operands(inst))
                && func.isa.units(self.cx.target.abi.arguments[Bank::Gpr as usize]) & func.isa.reg(to).units
                    != 0
            {
                facts.push(Fact::new(FactKind::Passes, operands![to, from]));
            }
        }
        for debug in self.func.debug.iter_mut() {
            debug.facts[call] = std::mem::take(&mut facts);
        }
    }
}
