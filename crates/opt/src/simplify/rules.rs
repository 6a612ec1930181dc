//! The rewrites of `simplify`, beyond the shared identities. [`mod@mirlin_mir::rules`] has the notation.
//!
//! Each gives another value for an instruction. `algebra` and `compare` have the functions that they call.

use super::Simplifier;
use crate::code::holds;
use crate::identities::{self, Rewriter, bits, is_narrow};
use mirlin_mir::FloatPredicate as Float;
use mirlin_mir::IntPredicate::*;
use mirlin_mir::Operand::{FloatPredicate as FloatTest, IntPredicate as Test};
use mirlin_mir::op::*;
use mirlin_mir::rules::{constant, for_power_of_two};
use mirlin_mir::{Emit, Function, Inst, Operand, Reg, Traits, Type, rules, sign_extend, zero_extend};

impl Simplifier<'_> {
    /// Tries the rules for an instruction with one result.
    pub(super) fn rewrite(&mut self, inst: Inst) -> Option<Reg> {
        let ty = self.result_type(inst);
        match (self.func.opcode(inst), self.func.inputs(inst)) {
            (G_ICMP, &[_, Operand::Reg(a), Operand::Reg(b)])
                if ty == Type::S1 && is_narrow(self.func.ty(a)) =>
            {
                if self.func.constant_value(b).is_some() {
                    bound(self, inst)
                } else {
                    comparison(self, inst)
                }
            }
            (G_FCMP | G_IS_CONSTANT | G_SELECT | G_EXTRACT_VECTOR_ELT, _) => choice(self, inst),
            (_, &[Operand::Reg(_)]) => {
                identities::of_conversion(self, inst).or_else(|| conversion(self, inst))
            }
            (_, &[Operand::Reg(a), Operand::Reg(b)]) if is_narrow(ty) && is_narrow(self.func.ty(b)) => {
                if self.func.is(inst, Traits::COMMUTES) && self.func.constant_value(a).is_some() {
                    self.func.inputs_mut(inst).swap(0, 1);
                }
                if let Some(value) = identities::of_two(self, inst) {
                    return Some(value);
                }
                match (self.func.opcode(inst), self.func.constant_value(self.func.reg(inst, 2))) {
                    (G_SHL | G_LSHR | G_ASHR, Some(amount @ 1..)) if amount < ty.bits().into() => {
                        shift(self, inst)
                    }
                    (_, Some(_)) => with_constant(self, inst),
                    (_, None) => with_variable(self, inst),
                }
            }
            _ => None,
        }
    }
}

rules! {
    fn with_constant(s: Simplifier<'_>, inst) -> Option<Reg>, as WITH_CONSTANT;

    and_disjoint:   G_AND(a, mask @ bits) if s.may_set(a) & mask == 0 => s.like(a, 0);
    mul_zero:       G_MUL(a, 0)                                       => s.like(a, 0);
    or_ones:        G_OR(a, -1)                                       => s.like(a, -1);
    and_one_side:   G_AND(a, mask @ bits) if let Some(side) = s.only_side(a, mask) => s.apply(G_AND, side, mask as i64);
    sub_constant:   G_SUB(a, n @ constant)                            => s.add_negated(inst, a, n);
    mul_power:      G_MUL(a, n @ constant) if n > 0, let Some((op, by)) = for_power_of_two(G_MUL, n as u64) => s.apply_as(inst, op, a, by);
    divide_power:   G_UDIV | G_UREM(a, n @ bits) if let Some((op, by)) = for_power_of_two(s.func.opcode(inst), n) => s.apply(op, a, by);
    sdiv_positive:  G_SDIV(a, n @ constant) if n > 0, s.is_positive(a) => s.apply(G_UDIV, a, n);
    srem_positive:  G_SREM(a, n @ constant) if n > 0, s.is_positive(a) => s.apply(G_UREM, a, n);
    // Two constants become one.
    add_add:        G_ADD(sum @ G_ADD(a, m @ constant), n @ constant)   => s.add_both(inst, sum, a, [m, n]);
    offset_offset:  G_PTR_ADD(G_PTR_ADD(a, m @ constant), n @ constant) => s.apply(G_PTR_ADD, a, m.wrapping_add(n));
    mul_mul:        G_MUL(G_MUL(a, m @ constant), n @ constant)         => s.apply(G_MUL, a, m.wrapping_mul(n));
    and_and:        G_AND(G_AND(a, m @ constant), n @ constant)         => s.apply(G_AND, a, m & n);
    or_or:          G_OR(G_OR(a, m @ constant), n @ constant)           => s.apply(G_OR, a, m | n);
    xor_xor:        G_XOR(G_XOR(a, m @ constant), n @ constant)         => s.apply(G_XOR, a, m ^ n);
}

rules! {
    /// The amount is at least 1, and less than the width.
    fn shift(s: Simplifier<'_>, inst) -> Option<Reg>, as SHIFT;

    lshr_all:      G_LSHR(a, n @ constant) if s.may_set(a) >> n == 0 => s.like(a, 0);
    ashr_positive: G_ASHR(a, n @ constant) if s.is_positive(a)       => s.apply(G_LSHR, a, n);
    lshr_one_side: G_LSHR(a, n @ constant) if let Some(side) = s.only_side(a, s.ones(a) << n) => s.apply(G_LSHR, side, n);
    shl_lshr:      G_LSHR(G_SHL(a, m @ constant), n @ constant) if m == n => s.apply(G_AND, a, (s.ones(a) >> n) as i64);
    lshr_shl:      G_SHL(G_LSHR(a, m @ constant), n @ constant) if m == n => s.apply(G_AND, a, -1 << n);
    ashr_shl:      G_SHL(G_ASHR(a, m @ constant), n @ constant) if m == n => s.apply(G_AND, a, -1 << n);
    shl_shl:       G_SHL(G_SHL(a, m @ constant), n @ constant) if s.can_shift(a, m, n)   => s.apply(G_SHL, a, m + n);
    lshr_lshr:     G_LSHR(G_LSHR(a, m @ constant), n @ constant) if s.can_shift(a, m, n) => s.apply(G_LSHR, a, m + n);
    ashr_ashr:     G_ASHR(G_ASHR(a, m @ constant), n @ constant) if s.can_shift(a, m, n) => s.apply(G_ASHR, a, m + n);
}

rules! {
    fn with_variable(s: Simplifier<'_>, inst) -> Option<Reg>, as WITH_VARIABLE;

    and_self:       G_AND | G_OR(a, b) if a == b                    => a;
    sub_self:       G_SUB | G_XOR(a, b) if a == b                   => s.like(a, 0);
    shift_zero:     G_SHL | G_LSHR | G_ASHR(a, _) if s.may_set(a) == 0 => a;
    ashr_ones:      G_ASHR(a, _) if constant(s, a) == Some(-1)      => a;
    sub_first:      G_SUB(G_ADD(a, b), c) if a == c                 => b;
    sub_second:     G_SUB(G_ADD(a, b), c) if b == c                 => a;
    rotate:         G_OR(a, b) if let Some((op, value, by)) = s.rotation(a, b).or(s.rotation(b, a)) => s.binary(op, value, by);
    constant_last:  G_PTR_ADD(a, b) if let Some((rest, n)) = s.take_constant(b, 0) => s.indexed(a, rest, n);
}

rules! {
    fn conversion(s: Simplifier<'_>, inst) -> Option<Reg>, as CONVERSION;

    bitcast_same:    G_BITCAST(a) if s.func.ty(a) == s.result_type(inst) => a;
    bitcast_back:    G_BITCAST(via @ G_BITCAST(a)) if s.undoes(inst, via, a)   => a;
    fneg_back:       G_FNEG(G_FNEG(a))                                         => a;
    ptrtoint_back:   G_PTRTOINT(via @ G_INTTOPTR(a)) if s.undoes(inst, via, a) => a;
    inttoptr_back:   G_INTTOPTR(via @ G_PTRTOINT(a)) if s.undoes(inst, via, a) => a;
    trunc_trunc:     G_TRUNC(G_TRUNC(a))        => s.resized(inst, G_TRUNC, a);
    extend_zext:     G_ZEXT | G_SEXT(G_ZEXT(a)) => s.resized(inst, G_ZEXT, a);
    sext_sext:       G_SEXT(G_SEXT(a))          => s.resized(inst, G_SEXT, a);
    trunc_mask:      G_TRUNC(G_AND(a, mask @ bits)) if is_narrow(s.func.ty(a)), s.kept(inst) & !mask == 0 => s.resized(inst, G_TRUNC, a);
    trunc_one_side:  G_TRUNC(a) if let Some(side) = s.only_side(a, s.kept(inst)) => s.resized(inst, G_TRUNC, side);
}

rules! {
    /// A narrow value is compared with a constant.
    fn bound(s: Simplifier<'_>, inst) -> Option<Reg>, as BOUND;

    never_equal:    G_ICMP({ Test(p @ (Eq | Ne)) }, a, n @ constant) if s.is_never(a, n) => s.truth(p == Ne);
    out_of_range:   G_ICMP({ Test(p) }, a, n @ constant) if let Some(known) = s.by_range(p, a, n) => s.truth(known);
    bit_set:        G_ICMP({ Test(p) }, a, n @ constant) if s.func.ty(a) == Type::S1, holds(p, -1, n) => a;
    bit_clear:      G_ICMP(_, a, _ @ constant) if s.func.ty(a) == Type::S1 => s.not(a);
    below_most:     G_ICMP({ Test(Ult) }, a, -1) => s.icmp_imm(Ne, a, -1);
    at_most:        G_ICMP({ Test(Uge) }, a, -1) => s.icmp_imm(Eq, a, -1);
    // Only for what is known: to compare the first value instead would keep it live for longer.
    known_sum:      G_ICMP({ Test(p @ (Eq | Ne)) }, G_ADD(a, m @ constant), n @ constant) if let Some(known) = s.known(p, a, n.wrapping_sub(m)) => s.truth(known);
    zext_bound:     G_ICMP({ Test(p) }, G_ZEXT(a), n @ constant) if zero_extend(n, s.func.ty(a).bits()) as i64 == n => s.icmp_imm(p.unsigned(), a, n);
    sext_bound:     G_ICMP({ Test(p) }, G_SEXT(a), n @ constant) if sign_extend(n, s.func.ty(a).bits()) == n => s.icmp_imm(p, a, n);
    select_bound:   G_ICMP({ Test(p) }, G_SELECT(c, x @ constant, y @ constant), n @ constant) => s.select_truths(c, holds(p, x, n), holds(p, y, n));
    address_zero:   G_ICMP({ Test(p @ (Eq | Ne)) }, number @ G_PTRTOINT(a), 0) if s.func.ty(number).bits() == s.func.ty(a).bits() => s.icmp_imm(p, a, 0);
    xor_zero:       G_ICMP({ Test(p @ (Eq | Ne)) }, G_XOR(a, b), 0) => s.icmp(p, a, b);
}

rules! {
    /// The same with a variable.
    fn comparison(s: Simplifier<'_>, inst) -> Option<Reg>, as COMPARISON;

    compare_self:   G_ICMP({ Test(p) }, a, b) if a == b => s.truth(holds(p, 0, 0));
    constant_first: G_ICMP({ Test(p) }, a, b) if constant(s, a).is_some() => s.icmp(p.swapped(), b, a);
    zext_both:      G_ICMP({ Test(p) }, G_ZEXT(a), G_ZEXT(b)) if s.func.ty(a) == s.func.ty(b) => s.icmp(p.unsigned(), a, b);
    sext_both:      G_ICMP({ Test(p) }, G_SEXT(a), G_SEXT(b)) if s.func.ty(a) == s.func.ty(b) => s.icmp(p, a, b);
}

/// Whether a float is never less than zero, by the last `depth` steps of how it is made.
fn is_never_negative(func: &Function, reg: Reg, depth: u32) -> bool {
    let Some(def) = func.def(reg).filter(|_| depth > 0) else { return false };
    let input = |index: usize| is_never_negative(func, func.reg(def, index), depth - 1);
    match func.opcode(def) {
        G_FABS | G_FSQRT | G_UITOFP => true,
        G_FMUL | G_FMA if func.reg(def, 1) == func.reg(def, 2) => func.opcode(def) == G_FMUL || input(3),
        G_FADD | G_FMUL => input(1) && input(2),
        G_FPEXT | G_FPTRUNC => input(1),
        _ => false,
    }
}

rules! {
    fn choice(s: Simplifier<'_>, inst) -> Option<Reg>, as CHOICE;

    never_negative: G_FCMP({ FloatTest(p @ (Float::Olt | Float::Uge)) }, a, b) if s.is_float_zero(b), is_never_negative(s.func, a, 4) => s.constant(s.result_type(inst), (p == Float::Uge).into());
    is_constant:    G_IS_CONSTANT(a) if s.is_literal(a) => s.constant(s.result_type(inst), 1);
    select_known:   G_SELECT(c, yes, no) if let Some(taken) = s.outcome(c) => if taken { yes } else { no };
    select_same:    G_SELECT(_, yes, no) if yes == no => yes;
    select_bit:     G_SELECT(c, yes, no) if s.are_bits(c, yes, no) => s.resized(inst, G_ZEXT, c);
    select_not_bit: G_SELECT(c, yes, no) if s.are_bits(c, no, yes) => s.not_resized(inst, c);
    built_lane:     G_EXTRACT_VECTOR_ELT(vector, index @ constant) if let Some(lane) = s.built_lane(vector, index) => lane;
}
