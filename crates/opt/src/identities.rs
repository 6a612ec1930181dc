//! The rewrites that both `simplify` and the combiner make. [`mod@mirlin_mir::rules`] has the notation.
//!
//! Each gives another value for an instruction. None needs an operation or a type that legalized code may lack.

use mirlin_mir::op::*;
use mirlin_mir::rules::Look;
use mirlin_mir::{
    Domain, Emit, Inst, IntPredicate, Opcode, Operand, Reg, Slot, Type, operands, rules, zero_extend,
};

/// A pass that walks from definitions to uses. It emits before the instruction in hand, and rewrites that too.
pub(crate) trait Rewriter: Look + Emit {
    /// What [`analysis::possible_bits`] has found.
    fn possible_bits(&self, reg: Reg) -> u64;

    /// The bits of a narrow value that may be set.
    fn may_set(&self, reg: Reg) -> u64 {
        self.possible_bits(reg) & zero_extend(-1, self.code().ty(reg).bits())
    }

    fn is_positive(&self, reg: Reg) -> bool {
        let ty = self.code().ty(reg);
        is_narrow(ty) && self.may_set(reg) >> (ty.bits() - 1) == 0
    }

    fn result_type(&self, inst: Inst) -> Type {
        self.code().ty(self.code().reg(inst, 0))
    }

    /// Result `index` of `inst` as a constant, from the words that [`interp::fold`] gives for it.
    fn folded(&mut self, inst: Inst, index: usize, words: &[u64]) -> Reg {
        let func = self.func();
        let is_float = matches!(func.desc(inst).slots.first(), Some(Slot::Value(Domain::Float, _)));
        let ty = func.ty(func.reg(inst, index));
        let bits = func.int_operand(ty.bits(), |word| words.get(word).copied().unwrap_or(0));
        self.value(if is_float { G_FCONSTANT } else { G_CONSTANT }, ty, &[bits])
    }

    /// `a` at the width of the result of `inst`, by the opcode `extend` if that is wider.
    fn resized(&mut self, inst: Inst, extend: Opcode, a: Reg) -> Reg {
        self.resize(extend, a, self.result_type(inst))
    }
}

/// Whether the rules, which compute in 64 bits, apply to a type.
pub(crate) fn is_narrow(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= 64
}

/// A matcher for the bits of a constant, with zeros above its width.
pub(crate) fn bits(context: &impl Look, reg: Reg) -> Option<u64> {
    let func = context.code();
    Some(zero_extend(func.constant_value(reg)?, func.ty(reg).bits()))
}

/// A matcher for an extension of any kind: its opcode and its input.
fn extension(context: &impl Look, reg: Reg) -> Option<(Opcode, Reg)> {
    let func = context.code();
    let def = func.def(reg)?;
    matches!(func.opcode(def), G_ZEXT | G_SEXT | G_ANYEXT).then(|| (func.opcode(def), func.reg(def, 1)))
}

/// Whether `wide` loses nothing in its truncation to `low`.
fn fits(r: &impl Rewriter, wide: Reg, low: Reg) -> bool {
    is_narrow(r.code().ty(wide)) && r.may_set(wide) >> r.code().ty(low).bits() == 0
}

fn opposite(r: &mut impl Rewriter, inst: Inst, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
    r.value(G_ICMP, r.result_type(inst), operands![predicate.opposite(), a, b])
}

rules! {
    /// For an operation on two narrow values.
    pub(crate) fn of_two(r: impl Rewriter, inst) -> Option<Reg>, as OF_TWO;

    by_zero:       G_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_PTR_ADD(a, 0) => a;
    by_one:        G_MUL | G_UDIV | G_SDIV(a, 1) => a;
    needless_mask: G_AND(a, mask @ bits) if r.may_set(a) & !mask == 0 => a;
    not_compare:   G_XOR(G_ICMP({ Operand::IntPredicate(p) }, a, b), 1 @ bits) => opposite(r, inst, p, a, b);
}

rules! {
    pub(crate) fn of_conversion(r: impl Rewriter, inst) -> Option<Reg>, as OF_CONVERSION;

    trunc_extension: G_TRUNC((kind, a) @ extension) => r.resized(inst, kind, a);
    sext_positive:   G_SEXT(a) if is_narrow(r.result_type(inst)), r.is_positive(a) => r.resized(inst, G_ZEXT, a);
    zext_trunc:      G_ZEXT(low @ G_TRUNC(a)) if is_narrow(r.result_type(inst)), fits(r, a, low) => r.resized(inst, G_ZEXT, a);
}
