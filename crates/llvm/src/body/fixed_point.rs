//! `llvm.smul.fix` and its kin, which C's `_Fract` and `_Accum` need.

use super::Body;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, IntPredicate, Reg, Type};

impl Body<'_, '_> {
    /// Computes in twice the width, and rounds down as LLVM does. `None` if `name` is not known with these types.
    pub(super) fn fixed_point(&mut self, name: &str, ty: Type, args: &[Reg]) -> Option<Reg> {
        let &[a, b, scale] = args else { return None };
        let (operation, saturates) =
            name.strip_suffix(".sat").map_or((name, false), |operation| (operation, true));
        let bits = ty.bits();
        let wide = Type::scalar(2 * ty.bits() + 1);
        let scale = u32::try_from(self.func.constant_value(scale)?).ok()?;
        if !ty.is_scalar() || wide == Type::NONE || scale > bits {
            return None;
        }
        let is_signed = operation.starts_with('s');
        let [a, b] = [a, b].map(|value| self.resize(if is_signed { G_SEXT } else { G_ZEXT }, value, wide));
        let mut result = match operation {
            "smul.fix" | "umul.fix" => {
                let product = self.binary(G_MUL, a, b);
                self.shift(G_ASHR, product, scale)
            }
            "sdiv.fix" | "udiv.fix" => {
                let dividend = self.shift(G_SHL, a, scale);
                self.floor_quotient(dividend, b)
            }
            _ => return None,
        };
        if saturates {
            let most = self.bit_mask(wide, 0..bits - u32::from(is_signed));
            let least = if is_signed { self.not(most) } else { self.constant(wide, 0) };
            result = self.binary(G_SMIN, result, most);
            result = self.binary(G_SMAX, result, least);
        }
        Some(self.resize(G_SEXT, result, ty))
    }

    fn floor_quotient(&mut self, a: Reg, b: Reg) -> Reg {
        let quotient = self.binary(G_SDIV, a, b);
        let remainder = self.binary(G_SREM, a, b);
        let is_inexact = self.icmp_imm(IntPredicate::Ne, remainder, 0);
        let signs = self.binary(G_XOR, a, b);
        let is_negative = self.icmp_imm(IntPredicate::Slt, signs, 0);
        let was_rounded_up = self.binary(G_AND, is_inexact, is_negative);
        let lower = self.binary_imm(G_SUB, quotient, 1);
        self.select(was_rounded_up, lower, quotient)
    }
}
