//! What a branch shows of its condition, and what the rules for comparisons and selects ask and emit.

use super::{Key, Simplifier};
use crate::alias::{Base, split};
use crate::code::{holds, two_way, with_constant};
use crate::identities::{Rewriter, is_narrow};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Inst, IntPredicate, Operand, Reg, Type, operands, sign_extend, zero_extend};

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

    pub(super) fn outcome(&self, condition: Reg) -> Option<bool> {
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
                let case = cases
                    .chunks_exact(2)
                    .find(|case| number.is_some() && self.func.value_of(case[0]) == number);
                let is_moot = cases.chunks_exact(2).all(|case| case[1] == default);
                if number.is_some() || is_moot { case.map_or(default, |case| case[1]).block() } else { None }
            }
            _ => None,
        }
    }

    /// Whether a select by a single bit chooses between the integers 1 and 0.
    pub(super) fn are_bits(&self, condition: Reg, one: Reg, zero: Reg) -> bool {
        let ty = self.func.ty(one);
        self.func.ty(condition) == Type::S1
            && is_narrow(ty)
            && ty.is_scalar()
            && self.func.constant_bits(one) == Some(1)
            && self.func.constant_bits(zero) == Some(0)
    }

    pub(super) fn is_float_zero(&self, reg: Reg) -> bool {
        is_narrow(self.func.ty(reg)) && self.func.constant_bits(reg) == Some(0)
    }

    pub(super) fn truth(&mut self, holds: bool) -> Reg {
        self.constant(Type::S1, holds.into())
    }

    pub(super) fn select_truths(&mut self, condition: Reg, yes: bool, no: bool) -> Reg {
        let yes = self.truth(yes);
        let no = self.truth(no);
        self.select(condition, yes, no)
    }

    /// The negation of a condition, as wide as the result of `inst`.
    pub(super) fn not_resized(&mut self, inst: Inst, condition: Reg) -> Reg {
        let opposite = self.not(condition);
        self.resized(inst, G_ZEXT, opposite)
    }

    /// Whether a pointer is the start of something that is certainly there.
    fn is_object(&self, pointer: Reg) -> bool {
        match split(self.func, pointer) {
            (Base::Slot(_), 0) => true,
            (Base::Symbol(symbol), 0) => self.program.symbols()[symbol].defined,
            _ => false,
        }
    }

    pub(super) fn is_never(&self, a: Reg, number: i64) -> bool {
        let ty = self.func.ty(a);
        zero_extend(number, ty.bits()) & !self.may_set(a) != 0
            || number == 0 && ty.is_pointer() && self.is_object(a)
    }

    /// The outcome of a comparison, if it is the same for the least and the greatest value that `a` may have.
    pub(super) fn by_range(&self, predicate: IntPredicate, a: Reg, number: i64) -> Option<bool> {
        let ty = self.func.ty(a);
        let for_least = holds(predicate, 0, number);
        let for_greatest = holds(predicate, sign_extend(self.may_set(a) as i64, ty.bits()), number);
        let is_ordered = !predicate.is_equality() && (!predicate.is_signed() || self.is_positive(a));
        ((is_ordered || ty == Type::S1) && for_least == for_greatest).then_some(for_least)
    }

    /// What the branches on the way here show of a comparison with a number.
    pub(super) fn known(&mut self, predicate: IntPredicate, a: Reg, number: i64) -> Option<bool> {
        let bound = self.like(a, number);
        self.settled(relation(predicate, a, bound))
    }
}
