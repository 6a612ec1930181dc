//! Which bits of a value may be set.

use crate::op::*;
use crate::{Function, Inst, Reg, zero_extend};

/// All the bits up to the highest of `bits`.
fn up_to(bits: u64) -> u64 {
    u64::MAX.unbounded_shr(bits.leading_zeros())
}

/// The bits that the first result of `inst` may have, from what `known` gives for other values. Of a vector or a
/// value wider than 64 bits, nothing is known. This holds of what the processor computes, even where that is poison.
#[inline]
pub fn possible_bits(func: &Function, inst: Inst, known: impl Fn(Reg) -> u64) -> u64 {
    let ty = func.ty(func.reg(inst, 0));
    if ty.is_vector() || ty.bits() > 64 {
        return u64::MAX;
    }
    let of = |reg: Reg| known(reg) & zero_extend(-1, func.ty(reg).bits());
    let input = |index: usize| of(func.reg(inst, index));
    let all = zero_extend(-1, ty.bits());
    let amount =
        || func.constant_value(func.reg(inst, 2)).filter(|amount| (0..ty.bits().into()).contains(amount));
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
        G_ZEXT | G_TRUNC => input(1),
        G_PHI => func.phi_inputs(inst).fold(0, |bits, (value, _)| bits | of(value)),
        _ => all,
    }
}
