//! Integer operations, and those on bits of any type.

use crate::body::{Body, Regs, amount_type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif, TrapCode};
use mirlin_mir::IntPredicate::*;
use mirlin_mir::op::*;
use mirlin_mir::{DivisionFault, Emit, IntPredicate, Opcode, Operand, Reg, Type, divide_checked, operands};

/// The generic opcode that does the same, once a shift's amount is masked and a divisor checked.
fn counterpart(opcode: Clif) -> Option<Opcode> {
    Some(match opcode {
        Clif::Iadd => G_ADD,
        Clif::Isub => G_SUB,
        Clif::Imul => G_MUL,
        Clif::Umulhi => G_UMULH,
        Clif::Smulhi => G_SMULH,
        Clif::Udiv => G_UDIV,
        Clif::Sdiv => G_SDIV,
        Clif::Urem => G_UREM,
        Clif::Srem => G_SREM,
        Clif::Iabs => G_ABS,
        Clif::Smin => G_SMIN,
        Clif::Smax => G_SMAX,
        Clif::Umin => G_UMIN,
        Clif::Umax => G_UMAX,
        Clif::UaddSat => G_UADDSAT,
        Clif::SaddSat => G_SADDSAT,
        Clif::UsubSat => G_USUBSAT,
        Clif::SsubSat => G_SSUBSAT,
        Clif::Band => G_AND,
        Clif::Bor => G_OR,
        Clif::Bxor => G_XOR,
        Clif::Ishl => G_SHL,
        Clif::Ushr => G_LSHR,
        Clif::Sshr => G_ASHR,
        Clif::Rotl => G_ROTL,
        Clif::Rotr => G_ROTR,
        Clif::Clz => G_CTLZ,
        Clif::Ctz => G_CTTZ,
        Clif::Popcnt => G_CTPOP,
        Clif::Bitrev => G_BITREVERSE,
        Clif::Bswap => G_BSWAP,
        Clif::Uextend => G_ZEXT,
        Clif::Sextend => G_SEXT,
        Clif::Ireduce => G_TRUNC,
        Clif::Iconcat => G_MERGE_VALUES,
        Clif::UaddOverflow | Clif::UaddOverflowCin | Clif::UaddOverflowTrap => G_UADDO,
        Clif::SaddOverflow | Clif::SaddOverflowCin => G_SADDO,
        Clif::UsubOverflow | Clif::UsubOverflowBin => G_USUBO,
        Clif::SsubOverflow | Clif::SsubOverflowBin => G_SSUBO,
        Clif::UmulOverflow => G_UMULO,
        Clif::SmulOverflow => G_SMULO,
        _ => return None,
    })
}

fn predicate(condition: IntCC) -> IntPredicate {
    match condition {
        IntCC::Equal => Eq,
        IntCC::NotEqual => Ne,
        IntCC::SignedLessThan => Slt,
        IntCC::SignedLessThanOrEqual => Sle,
        IntCC::SignedGreaterThan => Sgt,
        IntCC::SignedGreaterThanOrEqual => Sge,
        IntCC::UnsignedLessThan => Ult,
        IntCC::UnsignedLessThanOrEqual => Ule,
        IntCC::UnsignedGreaterThan => Ugt,
        IntCC::UnsignedGreaterThanOrEqual => Uge,
    }
}

impl Body<'_> {
    /// Translates `inst`, whose first result has type `ty`, if it is one of this file's.
    pub fn integer(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Option<Regs> {
        let data = self.source.dfg.insts[inst];
        let result = match (data.opcode(), data, args) {
            (Clif::Iconst, Data::UnaryImm { imm, .. }, _) => self.constant(ty, imm.bits()),
            (_, Data::IntCompare { cond, .. }, &[a, b]) => {
                let bit = self.icmp(predicate(cond), a, b);
                self.outcome(bit, ty)
            }
            (Clif::Ineg, _, &[a]) => self.subtract_from(0, a),
            (Clif::Bnot, _, &[a]) => self.not(a),
            // The sum is `2 * (a | b) - (a ^ b)`, and halving the parts loses no carry.
            (Clif::AvgRound, _, &[a, b]) => {
                let either = self.binary(G_OR, a, b);
                let different = self.binary(G_XOR, a, b);
                let half = self.shift(G_LSHR, different, 1);
                self.binary(G_SUB, either, half)
            }
            (Clif::Cls, _, &[a]) => {
                let sign = self.shift(G_ASHR, a, ty.bits() - 1);
                let magnitude = self.binary(G_XOR, a, sign);
                let leading = self.unary(G_CTLZ, magnitude);
                self.binary_imm(G_SUB, leading, 1)
            }
            (Clif::Bmask, _, &[a]) => self.mask(a, ty),
            (Clif::Select, _, &[condition, a, b]) => {
                let condition = self.truth(condition);
                self.select(condition, a, b)
            }
            (Clif::Bitselect, _, &[mask, a, b]) => self.blend(mask, a, b),
            (Clif::Blendv, _, &[signs, a, b]) => {
                let is_negative = self.icmp_imm(Slt, signs, 0);
                self.select(is_negative, a, b)
            }
            // A `G_SELECT` may become a branch, which this must not. Nor may a pass see that it is one.
            (Clif::SelectSpectreGuard, _, &[condition, a, b]) => {
                let mask = self.mask(condition, ty.element());
                self.guards.push(mask);
                let mask = self.unary(G_OPAQUE, mask);
                let mask = self.splat(ty, mask);
                self.blend(mask, a, b)
            }
            (Clif::Isplit, _, &[a]) => {
                let halves = [(); 2].map(|()| self.func.new_reg(ty));
                self.func.insert_with_defs(self.at, G_UNMERGE_VALUES, 2, operands![halves[0], halves[1], a]);
                return Some(Regs::from_slice(&halves));
            }
            (opcode, ..) => match (counterpart(opcode)?, args) {
                (generic @ (G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_UMULO | G_SMULO), _) => {
                    let (value, overflow) = self.with_carry(generic, args);
                    let Data::IntAddTrap { code, .. } = data else {
                        return Some(Regs::from_slice(&[value, self.byte(overflow)]));
                    };
                    self.trap_if(overflow, code);
                    value
                }
                (generic @ (G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR), &[a, amount]) => {
                    self.masked_shift(generic, a, amount)
                }
                (generic @ (G_UDIV | G_SDIV | G_UREM | G_SREM), &[a, b]) => self.divide(generic, a, b),
                (generic @ (G_ZEXT | G_SEXT | G_TRUNC), &[a]) => self.resize(generic, a, ty),
                (generic, _) => self.apply(generic, ty, args),
            },
        };
        Some(Regs::from_elem(result, 1))
    }

    pub fn apply(&mut self, opcode: Opcode, ty: Type, args: &[Reg]) -> Reg {
        let inputs: smallvec::SmallVec<[Operand; 3]> = args.iter().map(|&arg| arg.into()).collect();
        self.value(opcode, ty, &inputs)
    }

    /// All ones if `a` is not zero, else zero.
    fn mask(&mut self, a: Reg, ty: Type) -> Reg {
        let bit = self.truth(a);
        self.resize(G_SEXT, bit, ty)
    }

    fn blend(&mut self, mask: Reg, ones: Reg, zeros: Reg) -> Reg {
        let different = self.binary(G_XOR, ones, zeros);
        let changed = self.binary(G_AND, different, mask);
        self.binary(G_XOR, zeros, changed)
    }

    /// The amount counts modulo the width of a lane of `a`.
    fn masked_shift(&mut self, opcode: Opcode, a: Reg, amount: Reg) -> Reg {
        let ty = self.func.ty(a);
        let mask = i64::from(ty.element().bits() - 1);
        if let Some(known) = self.func.constant_value(amount) {
            return self.shift(opcode, a, (known & mask) as u32);
        }
        let amount = self.resize(G_ZEXT, amount, amount_type(ty).element());
        let amount = self.binary_imm(G_AND, amount, mask);
        let amount = self.splat(amount_type(ty), amount);
        self.binary(opcode, a, amount)
    }

    fn divide(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        divide_checked(self, opcode, [a, b], |body, condition, fault| match fault {
            DivisionFault::ByZero => body.trap_if(condition, TrapCode::INTEGER_DIVISION_BY_ZERO),
            DivisionFault::Overflow => body.trap_if(condition, TrapCode::INTEGER_OVERFLOW),
        })
    }

    fn with_overflow(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let value = self.func.new_reg(self.func.ty(a));
        let overflow = self.func.new_reg(Type::S1);
        self.inst(opcode, operands![value, overflow, a, b]);
        (value, overflow)
    }

    /// A third argument is a carry or a borrow. As in Cranelift's interpreter, either step may overflow.
    fn with_carry(&mut self, opcode: Opcode, args: &[Reg]) -> (Reg, Reg) {
        let (value, first) = self.with_overflow(opcode, args[0], args[1]);
        let Some(&carry) = args.get(2) else { return (value, first) };
        let carry = self.truth(carry);
        let carry = self.resize(G_ZEXT, carry, self.func.ty(value));
        let (value, second) = self.with_overflow(opcode, value, carry);
        (value, self.binary(G_OR, first, second))
    }
}
