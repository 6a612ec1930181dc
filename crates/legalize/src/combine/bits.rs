//! The operations that are needless, given which bits of their inputs may be set.

use super::Combiner;
use mirlin_mir::op::*;
use mirlin_mir::*;

impl Combiner<'_> {
    /// Gives another value that is the result of `inst`, or else may make `inst` simpler in place.
    pub(super) fn simplify(&mut self, inst: Inst) -> Option<Reg> {
        let (func, opcode) = (&*self.func, self.func.opcode(inst));
        let (is_truth, constant) = (|reg: Reg| self.possible[reg] <= 1, |reg: Reg| func.constant_bits(reg));
        let source = |reg: Reg, opcodes: &[Opcode]| {
            func.def(reg).filter(|&def| opcodes.contains(&func.opcode(def))).map(|def| func.reg(def, 1))
        };
        let (opcode, result, inputs) = match (opcode, func.operands(inst)) {
            (G_AND, &[_, Operand::Reg(a), Operand::Reg(b)]) => {
                return (self.possible[a] & !constant(b)? == 0).then_some(a);
            }
            (G_OR | G_XOR | G_ADD | G_SUB, &[_, Operand::Reg(a), Operand::Reg(b)])
                if constant(b) == Some(0) =>
            {
                return Some(a);
            }
            (G_OR, _) => return self.gather_bytes(inst),
            (G_SEXT_INREG, &[_, Operand::Reg(a), Operand::Imm(bits)]) => {
                return (self.possible[a] >> (bits - 1) == 0).then_some(a);
            }
            (G_TRUNC, &[_, Operand::Reg(a)]) => return source(a, &[G_ZEXT, G_SEXT, G_ANYEXT]),
            (G_ZEXT | G_SEXT, &[result, Operand::Reg(a)]) if let Some(value) = func.constant_value(a) => (
                G_CONSTANT,
                result,
                vec![Operand::Imm(if opcode == G_ZEXT { i64::from(value as u32) } else { value })],
            ),
            (G_ZEXT, &[_, Operand::Reg(a)]) => {
                return source(a, &[G_TRUNC]).filter(|&wide| self.possible[wide] >> 32 == 0);
            }
            (G_SEXT, &[result, Operand::Reg(a)]) if self.possible[a] >> 31 == 0 => {
                (G_ZEXT, result, vec![a.into()])
            }
            (G_XOR, &[result, Operand::Reg(a), Operand::Reg(b)]) if constant(b) == Some(1) => {
                let (predicate, a, b) = func.icmp(func.def_with(a, G_ICMP)?);
                (G_ICMP, result, operands![predicate.opposite(), a, b].to_vec())
            }
            (G_SELECT, &[result, Operand::Reg(truth), Operand::Reg(yes), Operand::Reg(no)])
                if [truth, yes, no].into_iter().all(is_truth) && func.ty(truth) == func.ty(yes) =>
            {
                match (constant(yes), constant(no)) {
                    (_, Some(0)) => (G_AND, result, operands![truth, yes].to_vec()),
                    (Some(1), _) => (G_OR, result, operands![truth, no].to_vec()),
                    _ => return None,
                }
            }
            _ => return None,
        };
        self.func.replace(inst, opcode, &[&[result][..], &inputs].concat());
        None
    }
}
