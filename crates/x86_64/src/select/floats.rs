//! SSE2's scalar floats.

use super::{emit_memory, vectors};
use crate::address;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::{input_as, width};
use mirlin_mir::op::*;
use mirlin_mir::{FloatPredicate, Inst, Opcode, Reg, operands};

pub(super) fn constant(s: &mut Selector<'_>, to: Reg, bits: i64) -> Option<()> {
    let w = width(s, to);
    if bits == 0 {
        return s.emit([FsFLD0SS, FsFLD0SD][w], operands![to]);
    }
    let entry = s.pooled(&bits.to_le_bytes()[..4 << w]);
    emit_memory(s, [MOVSSrm_alt, MOVSDrm_alt][w], operands![to], address(RIP, entry), &[])
}

/// The conversion keeps the rest of its destination. Starting from zero spares it the wait for an older value.
pub(super) fn from_integer(s: &mut Selector<'_>, a: Reg) -> Option<()> {
    let to = s.result();
    let opcode =
        [[CVTSI2SSrr_Int, CVTSI642SSrr_Int], [CVTSI2SDrr_Int, CVTSI642SDrr_Int]][width(s, to)][width(s, a)];
    let a = s.input(a);
    let zero = s.temporary(VR128, V_SET0, &[]);
    let converted = s.temporary(VR128, opcode, operands![zero, a]);
    s.emit(COPY, operands![to, converted])
}

pub(super) fn sign_bit(s: &Selector<'_>, a: Reg) -> u128 {
    1 << (s.func.ty(a).bits() - 1)
}

pub(super) fn with_mask(s: &mut Selector<'_>, opcode: Opcode, a: Reg, mask: u128) -> Option<()> {
    let to = s.result();
    let a = vectors::from_scalar(s, a);
    let mask = s.pooled(&mask.to_le_bytes());
    let masked = s.func.new_reg_in(VR128);

    emit_memory(s, opcode, operands![masked, a], address(RIP, mask), &[]);
    s.emit(COPY, operands![to, masked])
}

/// `G_SELECT`: a minimum or maximum, or else by a mask.
pub(super) fn choose(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, truth, yes, no] = s.func.regs_of(inst);
    let w = width(s, to);
    let is_same = |a: Reg, b: Reg| {
        a == b
            || s.func.ty(a) == s.func.ty(b)
                && s.func.constant_bits(a).is_some_and(|bits| Some(bits) == s.func.constant_bits(b))
    };
    let compared = s.func.def_with(truth, G_FCMP).map(|compare| s.func.fcmp(compare));
    let mask = match compared.filter(|&(_, a, _)| width(s, a) >= w) {
        Some((predicate @ (FloatPredicate::Olt | FloatPredicate::Ogt), a, b))
            if is_same(a, yes) && is_same(b, no) || is_same(a, no) && is_same(b, yes) =>
        {
            let is_least = (predicate == FloatPredicate::Olt) == is_same(a, yes);
            let yes = s.input(yes);
            let no = s.input(no);
            return s.emit(
                if is_least { [MINSSrr, MINSDrr] } else { [MAXSSrr, MAXSDrr] }[w],
                operands![to, yes, no],
            );
        }
        Some((predicate, a, b)) => {
            let opcode = [CMPSSrri_Int, CMPSDrri_Int][width(s, a)];
            let inputs = [a, b].map(|input| vectors::from_scalar(s, input));
            vectors::compare_floats(s, opcode, predicate, inputs)
        }
        None => {
            let truth = input_as(s, truth, 1);
            let bit = s.temporary(GR64, AND64ri32, operands![truth, 1]);
            let ones = s.temporary(GR64, NEG64r, operands![bit]);
            let moved = s.temporary(FR64, MOV64toSDrr, operands![ones]);
            vectors::op(s, COPY, operands![moved])
        }
    };
    let yes = vectors::from_scalar(s, yes);
    let mut chosen = vectors::op(s, ANDPSrr, &[yes, mask]);
    if s.func.constant_bits(no) != Some(0) {
        let no = vectors::from_scalar(s, no);
        let rest = vectors::op(s, ANDNPSrr, &[mask, no]);
        chosen = vectors::op(s, ORPSrr, &[chosen, rest]);
    }
    s.emit(COPY, operands![to, chosen])
}
