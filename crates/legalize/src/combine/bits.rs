//! Which bits of a value may be set, and the operations that this makes needless.

use super::Combiner;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// All the bits up to the highest of `bits`.
fn up_to(bits: u64) -> u64 {
    u64::MAX.unbounded_shr(bits.leading_zeros())
}

impl Combiner<'_> {
    /// This holds of what the processor computes, even where that is poison.
    pub(super) fn possible_bits(&self, inst: Inst) -> u64 {
        let func = &*self.func;
        let (input, all) = (
            |index: usize| self.possible[func.reg(inst, index)],
            zero_extend(-1, func.ty(func.reg(inst, 0)).bits()),
        );
        let amount =
            || func.constant_bits(func.reg(inst, 2)).filter(|&amount| amount < all.count_ones().into());
        all & match func.opcode(inst) {
            G_CONSTANT => func.imm(inst, 1) as u64,
            G_ICMP | G_FCMP => 1,
            G_ZEXTLOAD => zero_extend(-1, func.mem(inst).ty.bits()),
            G_AND => input(1) & input(2),
            G_OR | G_XOR => input(1) | input(2),
            G_ADD => up_to(input(1).saturating_add(input(2))),
            G_MUL => up_to(input(1).saturating_mul(input(2))),
            G_SHL => amount().map_or(all, |amount| input(1) << amount),
            G_LSHR => amount().map_or(up_to(input(1)), |amount| input(1) >> amount),
            G_SELECT => input(2) | input(3),
            G_ZEXT => input(1) & u64::from(u32::MAX),
            G_TRUNC => input(1),
            G_PHI => func.phi_inputs(inst).fold(0, |bits, (value, _)| bits | self.possible[value]),
            _ => all,
        }
    }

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
