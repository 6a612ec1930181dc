//! `bfloat`, which MIR lacks. It is computed as a `float`, which has enough bits that to round twice gives what rounding once would.

use super::Body;
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, FloatPredicate, Opcode, Reg, Result, Type, operands};

impl Body<'_, '_> {
    fn with_number(&mut self, opcode: Opcode, a: Reg, number: i64) -> Reg {
        let number = self.splat_constant(self.func.ty(a), number);
        self.binary(opcode, a, number)
    }

    fn converted(&mut self, opcode: Opcode, a: Reg, lane: Type) -> Reg {
        self.value(opcode, self.func.ty(a).with_element(lane), operands![a])
    }

    fn holds(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Reg {
        self.value(G_FCMP, self.func.ty(a).with_element(Type::S1), operands![predicate, a, b])
    }

    pub(super) fn widen_bfloat(&mut self, a: Reg) -> Reg {
        let bits = self.converted(G_ZEXT, a, Type::S32);
        self.with_number(G_SHL, bits, 16)
    }

    /// To nearest, and to even in a tie. A NaN becomes quiet.
    fn round_to_bfloat(&mut self, float: Reg) -> Reg {
        let upper = self.with_number(G_LSHR, float, 16);
        let is_odd = self.with_number(G_AND, upper, 1);
        let bias = self.with_number(G_ADD, is_odd, 0x7fff);
        let rounded = self.binary(G_ADD, float, bias);
        let rounded = self.with_number(G_LSHR, rounded, 16);
        let is_nan = self.holds(FloatPredicate::Uno, float, float);
        let quiet = self.with_number(G_OR, upper, 0x40);
        let bits = self.select(is_nan, quiet, rounded);
        self.converted(G_TRUNC, bits, Type::S16)
    }

    /// A wider float as a `float`, toward zero and odd if that is inexact, so that it can be rounded again.
    fn narrow_to_odd(&mut self, wide: Reg) -> Reg {
        let near = self.converted(G_FPTRUNC, wide, Type::S32);
        let back = self.converted(G_FPEXT, near, self.func.ty(wide).element());
        let [back, wide] = [back, wide].map(|float| self.unary(G_FABS, float));
        let [is_beyond, is_inexact] = [FloatPredicate::Ogt, FloatPredicate::One].map(|predicate| {
            let truth = self.holds(predicate, back, wide);
            self.converted(G_ZEXT, truth, Type::S32)
        });
        let toward_zero = self.binary(G_SUB, near, is_beyond);
        self.binary(G_OR, toward_zero, is_inexact)
    }

    #[cold]
    pub(super) fn compute_bfloat(&mut self, opcode: Opcode, inputs: [Reg; 2]) -> Reg {
        let [a, b] = inputs.map(|input| self.widen_bfloat(input));
        let result = self.binary(opcode, a, b);
        self.round_to_bfloat(result)
    }

    #[cold]
    pub(super) fn convert_bfloat(&mut self, opcode: Opcode, (from, value): (Ty, Reg), to: Ty) -> Result<Reg> {
        let [from_bits, to_bits] = [from.reg()?, to.reg()?].map(|ty| ty.element().bits());
        let float = match (opcode, from, from_bits) {
            (G_FPEXT | G_FPTOSI | G_FPTOUI, Ty::BFloat(_), _) if !matches!(to, Ty::BFloat(_)) => {
                let float = self.widen_bfloat(value);
                return Ok(if opcode == G_FPEXT && to_bits == 32 {
                    float
                } else {
                    self.value(opcode, to.reg()?, operands![float])
                });
            }
            (G_FPTRUNC, Ty::Float(_), 32) => value,
            (G_FPTRUNC, Ty::Float(_), 33..) => self.narrow_to_odd(value),
            (G_SITOFP | G_UITOFP, _, ..=64) => {
                let exact =
                    self.converted(opcode, value, if from_bits <= 32 { Type::S64 } else { Type::S128 });
                self.narrow_to_odd(exact)
            }
            _ => return Err(Error::unsupported("this conversion of a bfloat is not supported")),
        };
        Ok(self.round_to_bfloat(float))
    }
}
