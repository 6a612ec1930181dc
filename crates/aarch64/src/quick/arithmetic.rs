//! The quick tier's arithmetic and conversions.

use super::{LAST, SCRATCH, SECOND_SCRATCH, in_register, sized};
use crate::immediates;
use crate::insts::*;
use mirlin_isel::common::Pair;
use mirlin_mir::op::*;
use mirlin_mir::{Opcode, operands, sign_extend};
use mirlin_target::assembler::{Binary, Input, Register, Sink, Width};

/// What an operation can do with a number.
#[derive(Clone, Copy)]
enum ByNumber {
    Nothing,
    /// With 12 bits, and with those negated.
    Arithmetic(Pair, Pair),
    Mask(Pair),
    Shift,
}

/// The form that takes registers, and the others.
#[rustfmt::skip]
#[inline]
fn forms(opcode: Opcode) -> (Pair, ByNumber) {
    use ByNumber::*;
    match opcode {
        G_ADD             => ([ADDWrr, ADDXrr], Arithmetic([ADDWri, ADDXri], [SUBWri, SUBXri])),
        G_SUB             => ([SUBWrr, SUBXrr], Arithmetic([SUBWri, SUBXri], [ADDWri, ADDXri])),
        // To negate a number other than zero and the least changes no flag.
        G_UADDO | G_SADDO => ([ADDSWrr, ADDSXrr], Arithmetic([ADDSWri, ADDSXri], [SUBSWri, SUBSXri])),
        G_USUBO | G_SSUBO => ([SUBSWrr, SUBSXrr], Arithmetic([SUBSWri, SUBSXri], [ADDSWri, ADDSXri])),
        G_AND             => ([ANDWrr, ANDXrr], Mask([ANDWri, ANDXri])),
        G_OR              => ([ORRWrr, ORRXrr], Mask([ORRWri, ORRXri])),
        G_XOR             => ([EORWrr, EORXrr], Mask([EORWri, EORXri])),
        G_SHL             => ([LSLVWr, LSLVXr], Shift),
        G_LSHR            => ([LSRVWr, LSRVXr], Shift),
        G_ASHR            => ([ASRVWr, ASRVXr], Shift),
        G_ROTL | G_ROTR   => ([RORVWr, RORVXr], Shift),
        G_MUL             => ([MADDWrrr, MADDXrrr], Nothing),
        G_SDIV | G_SREM   => ([SDIVWr, SDIVXr], Nothing),
        G_UDIV | G_UREM   => ([UDIVWr, UDIVXr], Nothing),
        G_SMULH           => ([SMULHrr; 2], Nothing),
        G_UMULH           => ([UMULHrr; 2], Nothing),
        G_FADD            => ([FADDSrr, FADDDrr], Nothing),
        G_FSUB            => ([FSUBSrr, FSUBDrr], Nothing),
        G_FMUL            => ([FMULSrr, FMULDrr], Nothing),
        G_FDIV            => ([FDIVSrr, FDIVDrr], Nothing),
        G_FMA             => ([FMADDSrrr, FMADDDrrr], Nothing),
        _ => unreachable!("the quick tier asks for no other operation"),
    }
}

/// The operations that are one instruction, by the width of their result.
#[rustfmt::skip]
pub(super) fn unary_forms(opcode: Opcode) -> Option<Pair> {
    Some(match opcode {
        G_BSWAP                    => [REVWr, REVXr],
        G_BITREVERSE               => [RBITWr, RBITXr],
        G_CTLZ | G_CTLZ_ZERO_UNDEF => [CLZWr, CLZXr],
        G_FNEG                     => [FNEGSr, FNEGDr],
        G_FABS                     => [FABSSr, FABSDr],
        G_FSQRT                    => [FSQRTSr, FSQRTDr],
        G_FFLOOR                   => [FRINTMSr, FRINTMDr],
        G_FCEIL                    => [FRINTPSr, FRINTPDr],
        G_FRINT                    => [FRINTXSr, FRINTXDr],
        G_FNEARBYINT               => [FRINTISr, FRINTIDr],
        G_INTRINSIC_TRUNC          => [FRINTZSr, FRINTZDr],
        G_INTRINSIC_ROUND          => [FRINTASr, FRINTADr],
        G_INTRINSIC_ROUNDEVEN      => [FRINTNSr, FRINTNDr],
        G_FPEXT | G_FPTRUNC        => [FCVTSDr, FCVTDSr],
        _ => return None,
    })
}

/// Returns false if no instruction can hold the number.
#[inline]
fn by_number(out: &mut dyn Sink, Binary { opcode, width, to, a, .. }: Binary, number: i64) -> bool {
    let to = sized(to, width);
    let a = sized(a, width);
    match forms(opcode).1 {
        ByNumber::Nothing => return false,
        ByNumber::Arithmetic(same, opposite) => {
            let Some([bits, shift]) = number.checked_abs().and_then(immediates::arithmetic) else {
                return false;
            };
            out.emit(width.pick(if number < 0 { opposite } else { same }), operands![to, a, bits, shift]);
        }
        ByNumber::Mask(pair) => {
            let Some(mask) = immediates::logical(number, width.bits()) else { return false };
            out.emit(width.pick(pair), operands![to, a, mask]);
        }
        ByNumber::Shift => {
            let top = i64::from(width.bits() - 1);
            let amount = number & top;
            match opcode {
                G_SHL => {
                    out.emit(width.pick([UBFMWri, UBFMXri]), operands![to, a, -amount & top, top - amount])
                }
                G_LSHR => out.emit(width.pick([UBFMWri, UBFMXri]), operands![to, a, amount, top]),
                G_ASHR => out.emit(width.pick([SBFMWri, SBFMXri]), operands![to, a, amount, top]),
                G_ROTL => out.emit(width.pick([EXTRWrri, EXTRXrri]), operands![to, a, a, -amount & top]),
                _ => out.emit(width.pick([EXTRWrri, EXTRXrri]), operands![to, a, a, amount]),
            }
        }
    }
    true
}

pub(super) fn binary(out: &mut dyn Sink, operation @ Binary { opcode, width, to, a, b }: Binary) {
    if let Input::Number(number) = b
        && by_number(out, operation, sign_extend(number, width.bits()))
    {
        return;
    }
    let own = width.pick(forms(opcode).0);
    let b = in_register(out, b, width, SECOND_SCRATCH);
    let [to, a, b, zero, scratch] = [to, a, b, LAST, SCRATCH].map(|register| sized(register, width));
    match opcode {
        G_MUL => out.emit(own, operands![to, a, b, zero]),
        G_FMA => out.emit(own, operands![to, a, b, to]),
        G_SREM | G_UREM => {
            out.emit(own, operands![scratch, a, b]);
            out.emit(width.pick([MSUBWrrr, MSUBXrrr]), operands![to, scratch, b, a]);
        }
        G_ROTL => {
            out.emit(width.pick([SUBWrr, SUBXrr]), operands![scratch, zero, b]);
            out.emit(own, operands![to, a, scratch]);
        }
        _ => out.emit(own, operands![to, a, b]),
    }
}

pub(super) fn unary(
    out: &mut dyn Sink,
    opcode: Opcode,
    (to, width): (Register, Width),
    (from, input_width): (Register, Width),
) {
    let to = sized(to, width);
    let mut from = sized(from, input_width);
    let pair = match opcode {
        G_FPTOSI => input_width.pick([[FCVTZSUWSr, FCVTZSUXSr], [FCVTZSUWDr, FCVTZSUXDr]]),
        G_FPTOUI => input_width.pick([[FCVTZUUWSr, FCVTZUUXSr], [FCVTZUUWDr, FCVTZUUXDr]]),
        G_SITOFP => input_width.pick([[SCVTFUWSri, SCVTFUWDri], [SCVTFUXSri, SCVTFUXDri]]),
        G_UITOFP => input_width.pick([[UCVTFUWSri, UCVTFUWDri], [UCVTFUXSri, UCVTFUXDri]]),
        G_CTTZ | G_CTTZ_ZERO_UNDEF => {
            out.emit(width.pick([RBITWr, RBITXr]), operands![to, std::mem::replace(&mut from, to)]);
            [CLZWr, CLZXr]
        }
        _ => unary_forms(opcode).expect("the quick tier asks for no other operation"),
    };
    out.emit(width.pick(pair), operands![to, from]);
}
