//! Rules for comparisons, selects and branches, and what a branch shows of its condition.

use super::algebra::is_narrow;
use super::{Key, Simplifier};
use crate::alias::{Base, split};
use crate::code::{holds, two_way, with_constant};
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// A set of the ways in which two integers can be related: equal, or less or greater with a sign and without. Of any
/// other condition, only `EQUAL` and its complement are used, for true and false.
pub(super) type Cases = u8;
const EQUAL: Cases = 1;
const ANY: Cases = 0b11111;

fn cases(predicate: IntPredicate) -> Cases {
    const EXAMPLES: [(i64, i64); 5] = [(0, 0), (0, 1), (1, 0), (-1, 0), (0, -1)];
    EXAMPLES.iter().rev().fold(0, |cases, &(a, b)| cases << 1 | Cases::from(holds(predicate, a, b)))
}

fn relation(predicate: IntPredicate, a: Reg, b: Reg) -> (Key, Cases) {
    let (predicate, a, b) = if a < b { (predicate, a, b) } else { (predicate.swapped(), b, a) };
    (Key { opcode: G_ICMP, ty: Type::S1, inputs: [a.as_u32(), b.as_u32(), 0], number: 0 }, cases(predicate))
}

impl Simplifier<'_> {
    /// What a condition is about, and the cases in which it holds.
    fn subject(&self, condition: Reg) -> (Key, Cases) {
        if let Some(test) = self.func.def_with(condition, G_ICMP) {
            let (predicate, a, b) = self.func.icmp(test);
            return relation(predicate, a, b);
        }
        let itself = Key { opcode: COPY, ty: Type::S1, inputs: [condition.as_u32(), 0, 0], number: 0 };
        (self.func.def_with(condition, G_FCMP).and_then(|test| self.key(test)).unwrap_or(itself), EQUAL)
    }

    fn cases_left(&self, subject: &Key, block: Block) -> Cases {
        self.facts
            .get(subject)
            .filter(|fact| self.dominators.dominates(fact.0, block))
            .map_or(ANY, |fact| fact.1)
    }

    pub(super) fn learn(&mut self, condition: Reg, block: Block, outcome: bool) {
        let (subject, cases) = self.subject(condition);
        let left = self.cases_left(&subject, block) & if outcome { cases } else { !cases };
        self.facts.insert(subject, (block, left));
    }

    fn settled(&self, (subject, cases): (Key, Cases)) -> Option<bool> {
        let left = self.cases_left(&subject, self.at.block);
        (left & cases == 0 || left & !cases == 0).then_some(left & cases != 0)
    }

    /// What the branches on the way here show of a condition.
    pub(super) fn recall(&self, condition: Reg) -> Option<bool> {
        self.settled(self.subject(condition))
    }

    fn outcome(&self, condition: Reg) -> Option<bool> {
        self.func.constant_bits(condition).map(|bits| bits & 1 == 1).or_else(|| self.recall(condition))
    }

    /// The one block that a terminator goes to, if it seems to have a choice.
    pub(super) fn decide(&mut self, test: Inst) -> Option<Block> {
        match (self.func.opcode(test), self.func.operands(test)) {
            (G_BRCOND, _) => {
                let (condition, [yes, no]) = two_way(self.func, self.at.block)?;
                if let Some((inner, -1)) = with_constant(self.func, condition, G_XOR) {
                    self.func.replace(test, G_BRCOND, operands![inner, no]);
                    self.func.replace(self.func.next(test)?, G_BR, operands![yes]);
                    return self.decide(test);
                }
                self.outcome(condition)
                    .or((yes == no).then_some(true))
                    .map(|taken| if taken { yes } else { no })
            }
            (G_SWITCH, &[Operand::Reg(value), default, ref cases @ ..]) => {
                let number = self.func.constant_value(value);
                let case = cases.chunks_exact(2).find(|case| Some(case[0]) == number.map(Operand::Imm));
                let is_moot = cases.chunks_exact(2).all(|case| case[1] == default);
                case.map_or(default, |case| case[1]).block().filter(|_| number.is_some() || is_moot)
            }
            _ => None,
        }
    }

    /// The negation of a comparison that gives one bit.
    pub(super) fn opposite(&mut self, condition: Reg) -> Option<Reg> {
        let test = self.func.def_with(condition, G_ICMP).filter(|_| self.func.ty(condition) == Type::S1)?;
        let (predicate, a, b) = self.func.icmp(test);
        Some(self.icmp(predicate.opposite(), a, b))
    }

    pub(super) fn choice(&mut self, condition: Reg, yes: Reg, no: Reg) -> Option<Reg> {
        let ty = self.ty(yes);
        if let Some(taken) = self.outcome(condition).or((yes == no).then_some(true)) {
            return Some(if taken { yes } else { no });
        }
        let numbers =
            [yes, no].map(|value| self.func.constant_bits(value).filter(|_| is_narrow(ty) && ty.is_scalar()));
        let truth = match (self.ty(condition), numbers) {
            (Type::S1, [Some(1), Some(0)]) => condition,
            (Type::S1, [Some(0), Some(1)]) => self.not(condition),
            _ => return None,
        };
        Some(self.resize(G_ZEXT, truth, ty))
    }

    pub(super) fn comparison(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (predicate, a, b) = self.func.icmp(inst);
        if ty != Type::S1 || !is_narrow(self.ty(a)) {
            return None;
        }
        let extensions = self.source(a, &[G_ZEXT, G_SEXT]).zip(self.source(b, &[G_ZEXT, G_SEXT]));
        Some(match (self.func.constant_value(a), self.func.constant_value(b), extensions) {
            _ if a == b => self.truth(holds(predicate, 0, 0)),
            (_, Some(number), _) => self.with_bound(predicate, a, number)?,
            (Some(_), ..) => self.icmp(predicate.swapped(), b, a),
            (.., Some(((kind, a), (other, b)))) if kind == other && self.ty(a) == self.ty(b) => {
                self.icmp(if kind == G_ZEXT { predicate.unsigned() } else { predicate }, a, b)
            }
            _ => return None,
        })
    }

    /// A magnitude is never below zero.
    pub(super) fn float_comparison(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Option<Reg> {
        self.func
            .def_with(a, G_FABS)
            .filter(|_| self.func.constant_bits(b) == Some(0) && is_narrow(self.func.ty(b)))?;
        matches!(predicate, FloatPredicate::Olt | FloatPredicate::Uge)
            .then(|| self.truth(predicate == FloatPredicate::Uge))
    }

    fn truth(&mut self, holds: bool) -> Reg {
        self.constant(Type::S1, holds.into())
    }

    /// Whether a pointer is the start of something that is certainly there.
    fn is_object(&self, pointer: Reg) -> bool {
        match split(self.func, pointer) {
            (Base::Slot(_), 0) => true,
            (Base::Symbol(symbol), 0) => self.program.symbols()[symbol].defined,
            _ => false,
        }
    }

    fn with_bound(&mut self, predicate: IntPredicate, a: Reg, number: i64) -> Option<Reg> {
        let (ty, most) = (self.ty(a), self.may_set(a));
        let (at_least, at_most) =
            (holds(predicate, 0, number), holds(predicate, sign_extend(most as i64, ty.bits()), number));
        let is_ordered = !predicate.is_equality() && (!predicate.is_signed() || most >> (ty.bits() - 1) == 0);
        let is_unequal = zero_extend(number, ty.bits()) & !most != 0
            || number == 0 && ty.is_pointer() && self.is_object(a);
        if predicate.is_equality() && is_unequal {
            return Some(self.truth(predicate == Ne));
        }
        if (is_ordered || ty == Type::S1) && at_least == at_most {
            return Some(self.truth(at_least));
        }
        let def = self.func.def(a)?;
        Some(match (self.func.opcode(def), self.func.inputs(def)) {
            _ if ty == Type::S1 && most == 1 => {
                if at_most {
                    a
                } else {
                    self.not(a)
                }
            }
            _ if number == -1 && matches!(predicate, Ult | Uge) => {
                self.icmp_imm(if predicate == Ult { Ne } else { Eq }, a, number)
            }
            // Only for what is known: to compare the first value instead would keep it live for longer.
            (G_ADD, _) if predicate.is_equality() => {
                let (inner, added) = with_constant(self.func, a, G_ADD)?;
                let bound = self.constant(ty, number.wrapping_sub(added));
                let known = self.settled(relation(predicate, inner, bound))?;
                self.truth(known)
            }
            (kind @ (G_ZEXT | G_SEXT), &[Operand::Reg(inner)]) => {
                let bits = self.ty(inner).bits();
                let back =
                    if kind == G_ZEXT { zero_extend(number, bits) as i64 } else { sign_extend(number, bits) };
                let predicate = if kind == G_ZEXT { predicate.unsigned() } else { predicate };
                (back == number).then(|| self.icmp_imm(predicate, inner, number))?
            }
            (G_SELECT, &[Operand::Reg(condition), Operand::Reg(yes), Operand::Reg(no)]) => {
                let (yes, no) = (self.func.constant_value(yes)?, self.func.constant_value(no)?);
                let [yes, no] = [yes, no].map(|value| self.truth(holds(predicate, value, number)));
                self.select(condition, yes, no)
            }
            (G_XOR, &[Operand::Reg(a), Operand::Reg(b)]) if predicate.is_equality() && number == 0 => {
                self.icmp(predicate, a, b)
            }
            _ => return None,
        })
    }
}
