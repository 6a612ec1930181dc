//! What the rules for arithmetic, conversions and addresses ask and emit.

use super::Simplifier;
use crate::code::with_constant;
use crate::identities::{Rewriter, is_narrow};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, InstFlags, Opcode, Reg, Type, operands, sign_extend, zero_extend};

/// How many operations deep a constant is looked for in an offset.
const MAX_DEPTH: u32 = 4;

impl Simplifier<'_> {
    fn sides(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        self.func.def_with(reg, opcode).map(|def| [1, 2].map(|index| self.func.reg(def, index)))
    }

    fn flags_of(&self, reg: Reg) -> InstFlags {
        self.func.def(reg).map_or(InstFlags::empty(), |def| self.func.flags(def))
    }

    /// All the bits of a narrow value.
    pub(super) fn ones(&self, reg: Reg) -> u64 {
        zero_extend(-1, self.func.ty(reg).bits())
    }

    /// The bits that a truncation keeps.
    pub(super) fn kept(&self, inst: Inst) -> u64 {
        self.ones(self.func.reg(inst, 0))
    }

    /// A constant of the type of `reg`.
    pub(super) fn like(&mut self, reg: Reg, number: i64) -> Reg {
        self.constant(self.func.ty(reg), number)
    }

    /// Whether a shift by `first` and then by `second` is one by less than the width.
    pub(super) fn can_shift(&self, reg: Reg, first: i64, second: i64) -> bool {
        (0..i64::from(self.func.ty(reg).bits()) - second).contains(&first)
    }

    /// Whether the conversion `inst` gives back the `original` of `via`.
    pub(super) fn undoes(&self, inst: Inst, via: Reg, original: Reg) -> bool {
        let ty = self.result_type(inst);
        self.func.ty(original) == ty && self.func.ty(via).bits() == ty.bits()
    }

    /// The side of an `or` that alone has any of `bits`.
    pub(super) fn only_side(&self, reg: Reg, bits: u64) -> Option<Reg> {
        let [a, b] = self.sides(reg, G_OR)?;
        if !is_narrow(self.func.ty(reg)) {
            None
        } else if self.may_set(b) & bits == 0 {
            Some(a)
        } else {
            (self.may_set(a) & bits == 0).then_some(b)
        }
    }

    pub(super) fn is_literal(&self, reg: Reg) -> bool {
        self.func.def(reg).is_some_and(|def| matches!(self.func.opcode(def), G_CONSTANT | G_FCONSTANT))
    }

    pub(super) fn built_lane(&self, vector: Reg, index: i64) -> Option<Reg> {
        let lanes = self.func.inputs(self.func.def_with(vector, G_BUILD_VECTOR)?);
        lanes.get(usize::try_from(index).ok()?)?.reg()
    }

    fn apply_with(&mut self, opcode: Opcode, a: Reg, number: i64, flags: InstFlags) -> Reg {
        let ty = self.ty(a);
        let b = self.constant(Type::scalar(ty.bits()), number);
        // The callers reason only of signed overflow.
        self.flagged(opcode, ty, operands![a, b], flags & InstFlags::NO_SIGNED_WRAP)
    }

    pub(super) fn apply(&mut self, opcode: Opcode, a: Reg, number: i64) -> Reg {
        self.apply_with(opcode, a, number, InstFlags::empty())
    }

    /// The same, for an operation that overflows exactly when `inst` does.
    pub(super) fn apply_as(&mut self, inst: Inst, opcode: Opcode, a: Reg, number: i64) -> Reg {
        self.apply_with(opcode, a, number, self.func.flags(inst))
    }

    /// The subtraction `inst` as an addition. The least number is its own negation, so it overflows in other cases.
    pub(super) fn add_negated(&mut self, inst: Inst, a: Reg, number: i64) -> Reg {
        let negated = number.wrapping_neg();
        if number == -1 << (self.ty(a).bits() - 1) {
            self.apply(G_ADD, a, negated)
        } else {
            self.apply_as(inst, G_ADD, a, negated)
        }
    }

    /// `inst` adds the second number to `sum`, which adds the first to `a`.
    pub(super) fn add_both(&mut self, inst: Inst, sum: Reg, a: Reg, [first, second]: [i64; 2]) -> Reg {
        let both = first.wrapping_add(second);
        let fits = first.checked_add(second) == Some(sign_extend(both, self.ty(a).bits()));
        let flags = if fits { self.func.flags(inst) & self.flags_of(sum) } else { InstFlags::empty() };
        self.apply_with(G_ADD, a, both, flags)
    }

    pub(super) fn indexed(&mut self, pointer: Reg, index: Reg, offset: i64) -> Reg {
        let element = self.binary(G_PTR_ADD, pointer, index);
        self.offset(element, offset)
    }

    /// The opcode, value and amount of the rotation that `high | low` is.
    pub(super) fn rotation(&self, high: Reg, low: Reg) -> Option<(Opcode, Reg, Reg)> {
        let [value, left] = self.sides(high, G_SHL)?;
        let [same, right] = self.sides(low, G_LSHR)?;
        let func = &*self.func;
        let bits = i64::from(func.ty(value).bits());
        let is_rest =
            |rest: Reg, amount: Reg| match func.constant_value(rest).zip(func.constant_value(amount)) {
                Some((rest, amount)) => (1..bits).contains(&amount) && rest == bits - amount,
                None => self.sides(rest, G_SUB).is_some_and(|[whole, taken]| {
                    taken == amount && func.constant_value(whole) == Some(bits)
                }),
            };
        if value != same {
            None
        } else if is_rest(right, left) {
            Some((G_ROTL, value, left))
        } else {
            is_rest(left, right).then_some((G_ROTR, value, right))
        }
    }

    /// An offset as another and a constant, so that neighbouring elements share an address. It emits only if it succeeds.
    pub(super) fn take_constant(&mut self, offset: Reg, depth: u32) -> Option<(Reg, i64)> {
        let def = self.func.def(offset)?;
        let ty = self.ty(offset);
        match self.func.opcode(def) {
            _ if depth == MAX_DEPTH => None,
            G_ADD => with_constant(self.func, offset, G_ADD),
            G_SEXT if self.flags_of(self.func.reg(def, 1)).contains(InstFlags::NO_SIGNED_WRAP) => {
                let (inner, constant) = with_constant(self.func, self.func.reg(def, 1), G_ADD)?;
                Some((self.value(G_SEXT, ty, operands![inner]), constant))
            }
            opcode @ (G_SHL | G_MUL) => {
                let (inner, number) = with_constant(self.func, offset, opcode)?;
                let factor = match opcode {
                    G_MUL => number,
                    _ if self.can_shift(offset, number, 0) => 1 << number,
                    _ => return None,
                };
                let (rest, constant) = self.take_constant(inner, depth + 1)?;
                Some((self.apply(opcode, rest, number), constant.wrapping_mul(factor)))
            }
            _ => None,
        }
    }
}
