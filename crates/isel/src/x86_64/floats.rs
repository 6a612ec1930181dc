//! SSE2: scalar floats, and moving whole vectors in and out of their registers.

use super::emit_memory;
use super::integers::{binary, ordered};
use crate::common::{unary, width};
use crate::selector::Selector;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::x86_64::address;
use mirlin_target::x86_64::insts::*;
use mirlin_target::x86_64::regs::*;

pub(super) fn constant(s: &mut Selector<'_>, to: Reg, bits: i64) -> Option<()> {
    let w = width(s, to);
    if bits == 0 {
        return s.emit([FsFLD0SS, FsFLD0SD][w], operands![to]);
    }
    let entry = s.pooled(&bits.to_le_bytes()[..4 << w]);
    emit_memory(s, [MOVSSrm_alt, MOVSDrm_alt][w], operands![to], address(RIP, entry), &[])
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [Operand::Reg(to), Operand::Reg(a), ..] = *s.func.operands(inst) else { return None };
    let (w, from) = (width(s, to), width(s, a));
    let sign_bit = 1u128 << (s.func.ty(to).bits() - 1);
    match s.func.opcode(inst) {
        G_FADD => binary(s, [[ADDSSrr, ADDSSrm], [ADDSDrr, ADDSDrm]][w], ordered(s, inst)),
        G_FSUB => binary(s, [[SUBSSrr, SUBSSrm], [SUBSDrr, SUBSDrm]][w], ordered(s, inst)),
        G_FMUL => binary(s, [[MULSSrr, MULSSrm], [MULSDrr, MULSDrm]][w], ordered(s, inst)),
        G_FDIV => binary(s, [[DIVSSrr, DIVSSrm], [DIVSDrr, DIVSDrm]][w], ordered(s, inst)),
        G_FSQRT => unary(s, [SQRTSSr, SQRTSDr][w], to, a),
        G_FPEXT => unary(s, CVTSS2SDrr, to, a),
        G_FPTRUNC => unary(s, CVTSD2SSrr, to, a),
        G_FPTOSI => unary(s, [[CVTTSS2SIrr, CVTTSS2SI64rr], [CVTTSD2SIrr, CVTTSD2SI64rr]][from][w], to, a),
        G_SITOFP => from_integer(
            s,
            [[CVTSI2SSrr_Int, CVTSI642SSrr_Int], [CVTSI2SDrr_Int, CVTSI642SDrr_Int]][w][from],
            to,
            a,
        ),
        G_FNEG => with_mask(s, XORPSrm, to, a, sign_bit),
        G_FABS => with_mask(s, ANDPSrm, to, a, sign_bit - 1),
        G_BUILD_VECTOR if from == 1 => join_halves(s, to, [a, s.func.reg(inst, 2)]),
        G_UNMERGE_VALUES if w == 1 => split_halves(s, [to, a], s.func.reg(inst, 2)),
        _ => None,
    }
}

/// The conversion keeps the rest of its destination. Starting from zero spares it the wait for an older value.
fn from_integer(s: &mut Selector<'_>, opcode: Opcode, to: Reg, a: Reg) -> Option<()> {
    let (a, zero) = (s.input(a), s.temporary(VR128, V_SET0, &[]));
    let converted = s.temporary(VR128, opcode, operands![zero, a]);
    s.emit(COPY, operands![to, converted])
}

fn as_vector(s: &mut Selector<'_>, scalar: Operand) -> Reg {
    s.temporary(VR128, COPY, &[scalar])
}

fn with_mask(s: &mut Selector<'_>, opcode: Opcode, to: Reg, a: Reg, mask: u128) -> Option<()> {
    let (a, mask, masked) = (s.input(a), s.pooled(&mask.to_le_bytes()), s.func.new_reg_in(VR128));
    let a = as_vector(s, a);
    emit_memory(s, opcode, operands![masked, a], address(RIP, mask), &[]);
    s.emit(COPY, operands![to, masked])
}

fn join_halves(s: &mut Selector<'_>, to: Reg, halves: [Reg; 2]) -> Option<()> {
    let [low, high] = halves.map(|half| {
        let half = s.input(half);
        let moved = s.temporary(FR64, MOV64toSDrr, &[half]);
        as_vector(s, moved.into())
    });
    s.emit(PUNPCKLQDQrr, operands![to, low, high])
}

fn split_halves(s: &mut Selector<'_>, halves: [Reg; 2], vector: Reg) -> Option<()> {
    /// Lanes 2, 3, 2 and 3, two bits each from the lowest.
    const UPPER_HALF: i64 = 0b11_10_11_10;
    let low = s.input(vector);
    let high = s.temporary(VR128, PSHUFDri, operands![low, UPPER_HALF]);
    for (half, source) in halves.into_iter().zip([low, high.into()]) {
        let source = s.temporary(FR64, COPY, &[source]);
        s.emit(MOVSDto64rr, operands![half, source]);
    }
    Some(())
}
