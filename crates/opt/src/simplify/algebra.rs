//! Rules for arithmetic, conversions and addresses. Each gives another value for the instruction, or nothing.

use super::Simplifier;
use crate::code::with_constant;
use mirlin_mir::op::*;
use mirlin_mir::*;

const NSW: InstFlags = InstFlags::NO_SIGNED_WRAP;
/// How many operations deep a constant is looked for in an offset.
const MAX_DEPTH: u32 = 4;

/// Whether the rules, which compute in 64 bits, apply to a type.
pub(super) fn is_narrow(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= 64
}

impl Simplifier<'_> {
    pub(super) fn rewrite(&mut self, inst: Inst) -> Option<Reg> {
        let (opcode, ty) = (self.func.opcode(inst), self.func.ty(self.func.reg(inst, 0)));
        match (opcode, self.func.inputs(inst)) {
            (G_ICMP, _) => self.comparison(inst, ty),
            (G_FCMP, &[Operand::FloatPredicate(predicate), Operand::Reg(a), Operand::Reg(b)])
                if ty == Type::S1 =>
            {
                self.float_comparison(predicate, a, b)
            }
            (G_IS_CONSTANT, &[Operand::Reg(value)]) => self
                .func
                .def_with(value, G_CONSTANT)
                .or(self.func.def_with(value, G_FCONSTANT))
                .map(|_| self.constant(ty, 1)),
            (G_SELECT, &[Operand::Reg(condition), Operand::Reg(yes), Operand::Reg(no)]) => {
                self.choice(condition, yes, no)
            }
            (G_EXTRACT_VECTOR_ELT, &[Operand::Reg(vector), Operand::Reg(index)]) => {
                let lanes = self.func.inputs(self.func.def_with(vector, G_BUILD_VECTOR)?);
                lanes.get(usize::try_from(self.func.constant_value(index)?).ok()?)?.reg()
            }
            (_, &[Operand::Reg(a)]) => self.conversion(opcode, ty, a),
            (_, &[Operand::Reg(mut a), Operand::Reg(mut b)])
                if is_narrow(ty) && is_narrow(self.func.ty(b)) =>
            {
                if self.func.is(inst, Traits::COMMUTES) && self.func.constant_value(a).is_some() {
                    self.func.inputs_mut(inst).swap(0, 1);
                    (a, b) = (b, a);
                }
                match self.func.constant_value(b) {
                    Some(number) => self.with_number(opcode, a, number, self.func.flags(inst)),
                    None => self.of_two(opcode, a, b),
                }
            }
            _ => None,
        }
    }

    /// The input of what defines `reg`, if that is one of `opcodes`.
    pub(super) fn source(&self, reg: Reg, opcodes: &[Opcode]) -> Option<(Opcode, Reg)> {
        let def = self.func.def(reg).filter(|&def| opcodes.contains(&self.func.opcode(def)))?;
        Some((self.func.opcode(def), self.func.reg(def, 1)))
    }

    fn sides(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        self.func.def_with(reg, opcode).map(|def| [1, 2].map(|index| self.func.reg(def, index)))
    }

    fn flags_of(&self, reg: Reg) -> InstFlags {
        self.func.def(reg).map_or(InstFlags::empty(), |def| self.func.flags(def))
    }

    /// The bits of a narrow value that may be set.
    pub(super) fn may_set(&self, reg: Reg) -> u64 {
        self.possible[reg] & zero_extend(-1, self.func.ty(reg).bits())
    }

    fn is_positive(&self, reg: Reg) -> bool {
        is_narrow(self.func.ty(reg)) && self.may_set(reg) >> (self.func.ty(reg).bits() - 1) == 0
    }

    /// A shift of `reg` by a constant that is less than its width.
    fn shifted(&self, reg: Reg, opcode: Opcode) -> Option<(Reg, u32)> {
        let (inner, amount) = with_constant(self.func, reg, opcode)?;
        (0..self.func.ty(reg).bits().into()).contains(&amount).then_some((inner, amount as u32))
    }

    fn apply(&mut self, opcode: Opcode, a: Reg, number: i64, flags: InstFlags) -> Reg {
        let ty = self.ty(a);
        let b = self.constant(Type::scalar(ty.bits()), number);
        self.flagged(opcode, ty, operands![a, b], flags)
    }

    /// The side of an `or` that alone has any of `bits`.
    fn only_side(&self, reg: Reg, bits: u64) -> Option<Reg> {
        let [a, b] = self.sides(reg, G_OR).filter(|_| is_narrow(self.func.ty(reg)))?;
        [(a, b), (b, a)].into_iter().find(|&(_, other)| self.may_set(other) & bits == 0).map(|pair| pair.0)
    }

    fn with_number(&mut self, opcode: Opcode, a: Reg, number: i64, flags: InstFlags) -> Option<Reg> {
        let (ty, none) = (self.ty(a), InstFlags::empty());
        let (bits, unsigned) = (ty.bits(), zero_extend(number, ty.bits()));
        let power = unsigned.is_power_of_two().then_some(i64::from(unsigned.trailing_zeros()));
        Some(match (opcode, number, power) {
            (G_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_PTR_ADD, 0, _)
            | (G_MUL | G_UDIV | G_SDIV, 1, _) => a,
            (G_AND, ..) if self.may_set(a) & !unsigned == 0 => a,
            (G_AND, ..) if self.may_set(a) & unsigned == 0 => self.constant(ty, 0),
            (G_MUL, 0, _) | (G_OR, -1, _) => self.constant(ty, number),
            (G_AND, ..) if let Some(side) = self.only_side(a, unsigned) => {
                self.apply(G_AND, side, number, none)
            }
            (G_XOR, -1, _) if let Some(opposite) = self.opposite(a) => opposite,
            (G_SUB, ..) => self.apply(
                G_ADD,
                a,
                number.wrapping_neg(),
                if unsigned == 1 << (bits - 1) { none } else { flags },
            ),
            (G_MUL, 1.., Some(power)) => self.apply(G_SHL, a, power, flags),
            (G_UDIV, _, Some(power)) => self.apply(G_LSHR, a, power, none),
            (G_UREM, _, Some(_)) => self.apply(G_AND, a, number.wrapping_sub(1), none),
            (G_SDIV, 1.., _) if self.is_positive(a) => self.apply(G_UDIV, a, number, none),
            (G_SREM, 1.., _) if self.is_positive(a) => self.apply(G_UREM, a, number, none),
            (G_SHL | G_LSHR | G_ASHR, 1.., _) if number < bits.into() => {
                self.shift_by(opcode, a, number as u32)?
            }
            (G_ADD | G_PTR_ADD | G_MUL | G_AND | G_OR | G_XOR, ..) => {
                let (inner, first) = with_constant(self.func, a, opcode)?;
                let both = match opcode {
                    G_MUL => first.wrapping_mul(number),
                    G_AND => first & number,
                    G_OR => first | number,
                    G_XOR => first ^ number,
                    _ => first.wrapping_add(number),
                };
                let fits = opcode == G_ADD && first.checked_add(number) == Some(sign_extend(both, bits));
                self.apply(opcode, inner, both, if fits { flags & self.flags_of(a) } else { none })
            }
            _ => return None,
        })
    }

    fn shift_by(&mut self, opcode: Opcode, a: Reg, amount: u32) -> Option<Reg> {
        let (ty, none) = (self.ty(a), InstFlags::empty());
        let all = zero_extend(-1, ty.bits());
        Some(match opcode {
            G_LSHR if self.may_set(a) >> amount == 0 => self.constant(ty, 0),
            G_ASHR if self.is_positive(a) => self.apply(G_LSHR, a, amount.into(), none),
            G_LSHR if let Some(side) = self.only_side(a, all << amount) => {
                self.apply(G_LSHR, side, amount.into(), none)
            }
            G_LSHR if let Some((inner, first)) = self.shifted(a, G_SHL).filter(|shift| shift.1 == amount) => {
                self.apply(G_AND, inner, (all >> first) as i64, none)
            }
            G_SHL
                if let Some((inner, first)) = self.shifted(a, G_LSHR).or(self.shifted(a, G_ASHR))
                    && first == amount =>
            {
                self.apply(G_AND, inner, (all << first) as i64, none)
            }
            _ => {
                let (inner, first) = self.shifted(a, opcode).filter(|shift| shift.1 + amount < ty.bits())?;
                self.apply(opcode, inner, (first + amount).into(), none)
            }
        })
    }

    fn of_two(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Option<Reg> {
        let ty = self.ty(a);
        let other_side = |sides: [Reg; 2], one: Reg| {
            sides.iter().position(|&side| side == one).map(|index| sides[1 - index])
        };
        match opcode {
            G_AND | G_OR if a == b => Some(a),
            G_SUB | G_XOR if a == b => Some(self.constant(ty, 0)),
            G_SHL | G_LSHR | G_ASHR if self.may_set(a) == 0 => Some(a),
            G_ASHR if self.func.constant_value(a) == Some(-1) => Some(a),
            G_SUB => other_side(self.sides(a, G_ADD)?, b),
            G_OR => self.rotation(a, b).or_else(|| self.rotation(b, a)),
            G_PTR_ADD => {
                let (offset, constant) = self.take_constant(b, 0)?;
                let sum = self.binary(G_PTR_ADD, a, offset);
                Some(self.offset(sum, constant))
            }
            _ => None,
        }
    }

    fn rotation(&mut self, high: Reg, low: Reg) -> Option<Reg> {
        let ([value, left], [same, right]) = (self.sides(high, G_SHL)?, self.sides(low, G_LSHR)?);
        let (func, bits) = (&*self.func, i64::from(self.func.ty(value).bits()));
        let is_rest =
            |rest: Reg, amount: Reg| match func.constant_value(rest).zip(func.constant_value(amount)) {
                Some((rest, amount)) => (1..bits).contains(&amount) && rest == bits - amount,
                None => self.sides(rest, G_SUB).is_some_and(|[whole, taken]| {
                    taken == amount && func.constant_value(whole) == Some(bits)
                }),
            };
        let (opcode, amount) = if is_rest(right, left) { (G_ROTL, left) } else { (G_ROTR, right) };
        (value == same && (is_rest(right, left) || is_rest(left, right)))
            .then(|| self.binary(opcode, value, amount))
    }

    /// An offset as another and a constant, so that neighbouring elements share an address.
    fn take_constant(&mut self, offset: Reg, depth: u32) -> Option<(Reg, i64)> {
        let (def, ty) = (self.func.def(offset).filter(|_| depth < MAX_DEPTH)?, self.ty(offset));
        match self.func.opcode(def) {
            G_ADD => with_constant(self.func, offset, G_ADD),
            G_SEXT => {
                let narrow = self.func.reg(def, 1);
                let (inner, constant) = with_constant(self.func, narrow, G_ADD)
                    .filter(|_| self.flags_of(narrow).contains(NSW))?;
                Some((self.value(G_SEXT, ty, operands![inner]), constant))
            }
            opcode @ (G_SHL | G_MUL) => {
                let (inner, number) = with_constant(self.func, offset, opcode)?;
                let factor = if opcode == G_MUL { number } else { 1 << self.shifted(offset, G_SHL)?.1 };
                let (rest, constant) = self.take_constant(inner, depth + 1)?;
                Some((self.apply(opcode, rest, number, InstFlags::empty()), constant.wrapping_mul(factor)))
            }
            _ => None,
        }
    }

    fn conversion(&mut self, opcode: Opcode, ty: Type, a: Reg) -> Option<Reg> {
        const RESIZES: [Opcode; 5] = [G_ZEXT, G_SEXT, G_TRUNC, G_ANYEXT, G_BITCAST];
        let from = self.ty(a);
        let undoes = |this: &Self, first: Opcode| {
            this.source(a, &[first])
                .map(|source| source.1)
                .filter(|&inner| this.func.ty(inner) == ty && ty.bits() == from.bits())
        };
        Some(match (opcode, self.source(a, &RESIZES)) {
            (G_BITCAST, _) if ty == from => a,
            (G_BITCAST | G_FNEG, _) => undoes(self, opcode)?,
            (G_PTRTOINT, _) => undoes(self, G_INTTOPTR)?,
            (G_INTTOPTR, _) => undoes(self, G_PTRTOINT)?,
            (G_TRUNC, Some((first @ (G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC), inner))) => {
                self.resize(first, inner, ty)
            }
            (G_ZEXT | G_SEXT, Some((G_ZEXT, inner))) => self.resize(G_ZEXT, inner, ty),
            (G_SEXT, Some((G_SEXT, inner))) => self.resize(G_SEXT, inner, ty),
            _ if !is_narrow(ty) || !is_narrow(from) => return None,
            (G_SEXT, _) if self.is_positive(a) => self.resize(G_ZEXT, a, ty),
            (G_ZEXT, Some((G_TRUNC, inner)))
                if is_narrow(self.func.ty(inner)) && self.may_set(inner) >> from.bits() == 0 =>
            {
                self.resize(G_ZEXT, inner, ty)
            }
            (G_TRUNC, _) => {
                let mask = zero_extend(-1, ty.bits());
                let unmasked = with_constant(self.func, a, G_AND)
                    .filter(|and| and.1 as u64 & mask == mask)
                    .map(|and| and.0);
                let inner = unmasked.or_else(|| self.only_side(a, mask))?;
                self.resize(G_TRUNC, inner, ty)
            }
            _ => return None,
        })
    }
}
