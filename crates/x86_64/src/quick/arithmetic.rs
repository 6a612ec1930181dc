//! The quick tier's arithmetic and conversions.

use super::{SCRATCH, UPPER, X86, fitted, from_memory, memory, part, size, sized, whole};
use crate::Condition;
use crate::insts::*;
use crate::legal::rounding_mode;
use mirlin_isel::common::Pair;
use mirlin_mir::op::*;
use mirlin_mir::{Opcode, operands};
use mirlin_target::assembler::{Address, Assembler, Binary, Input, Register, Sink, Width};

/// The forms of an operation that overwrites its first input.
enum Forms {
    /// With a register, memory, or a number.
    Integer(Pair, Pair, Pair),
    Float(Pair, Pair),
    /// By cl, or by a number.
    Shift(Pair, Pair),
    /// On rdx:rax.
    Wide(Pair),
}

#[rustfmt::skip]
#[inline(always)]
fn forms(opcode: Opcode) -> Forms {
    use Forms::*;
    match opcode {
        G_ADD | G_UADDO | G_SADDO => Integer([ADD32rr, ADD64rr], [ADD32rm, ADD64rm], [ADD32ri, ADD64ri32]),
        G_SUB | G_USUBO | G_SSUBO => Integer([SUB32rr, SUB64rr], [SUB32rm, SUB64rm], [SUB32ri, SUB64ri32]),
        G_MUL | G_SMULO           => Integer([IMUL32rr, IMUL64rr], [IMUL32rm, IMUL64rm], [IMUL32rri, IMUL64rri32]),
        G_AND                     => Integer([AND32rr, AND64rr], [AND32rm, AND64rm], [AND32ri, AND64ri32]),
        G_OR                      => Integer([OR32rr, OR64rr], [OR32rm, OR64rm], [OR32ri, OR64ri32]),
        G_XOR                     => Integer([XOR32rr, XOR64rr], [XOR32rm, XOR64rm], [XOR32ri, XOR64ri32]),
        G_SHL                     => Shift([SHL32rCL, SHL64rCL], [SHL32ri, SHL64ri]),
        G_LSHR                    => Shift([SHR32rCL, SHR64rCL], [SHR32ri, SHR64ri]),
        G_ASHR                    => Shift([SAR32rCL, SAR64rCL], [SAR32ri, SAR64ri]),
        G_ROTL                    => Shift([ROL32rCL, ROL64rCL], [ROL32ri, ROL64ri]),
        G_ROTR                    => Shift([ROR32rCL, ROR64rCL], [ROR32ri, ROR64ri]),
        G_SDIV | G_SREM           => Wide([IDIV32r, IDIV64r]),
        G_UDIV | G_UREM           => Wide([DIV32r, DIV64r]),
        G_UMULH | G_UMULO         => Wide([MUL32r, MUL64r]),
        G_SMULH                   => Wide([IMUL32r, IMUL64r]),
        G_FADD                    => Float([ADDSSrr, ADDSDrr], [ADDSSrm, ADDSDrm]),
        G_FSUB                    => Float([SUBSSrr, SUBSDrr], [SUBSSrm, SUBSDrm]),
        G_FMUL                    => Float([MULSSrr, MULSDrr], [MULSSrm, MULSDrm]),
        G_FDIV                    => Float([DIVSSrr, DIVSDrr], [DIVSSrm, DIVSDrm]),
        _ => unreachable!("the quick tier asks for no other operation"),
    }
}

pub(super) fn binary(out: &mut dyn Sink, Binary { opcode, width, to, a, b }: Binary) {
    let result = sized(to, width);
    if let (G_FMA, Input::Register(b)) = (opcode, b) {
        return out.emit(width.pick([VFMADD231SSr, VFMADD231SDr]), &[result, result, whole(a), whole(b)]);
    }
    let b = match forms(opcode) {
        Forms::Shift(..) => b,
        _ => fitted(out, b, width.bits()),
    };
    // An addition that keeps its input needs no copy.
    let sum = match b {
        _ if opcode != G_ADD || to == a => None,
        Input::Number(number) => Some(Address::at(a, number as i32)),
        Input::Register(b) => Some(Address { index: Some((b, 0)), ..Address::at(a, 0) }),
        Input::Memory(_) => None,
    };
    if let Some(sum) = sum {
        return from_memory(out, width.pick([LEA64_32r, LEA64r]), result, memory(sum));
    }
    if !matches!(forms(opcode), Forms::Wide(_)) {
        X86.copy(out, to, a);
    }
    match (forms(opcode), b) {
        (Forms::Integer(pair, ..) | Forms::Float(pair, _), Input::Register(b)) => {
            out.emit(width.pick(pair), &[result, result, sized(b, width)])
        }
        (Forms::Integer(_, pair, _) | Forms::Float(_, pair), Input::Memory(address)) => {
            let [a, b, c, d, e] = memory(address);
            out.emit(width.pick(pair), &[result, result, a, b, c, d, e]);
        }
        (Forms::Integer(.., pair), Input::Number(number)) => {
            out.emit(width.pick(pair), operands![result, result, number])
        }
        (Forms::Shift(_, pair), Input::Number(number)) => {
            out.emit(width.pick(pair), operands![result, result, number & i64::from(width.bits() - 1)])
        }
        (Forms::Shift(pair, _), _) => out.emit(width.pick(pair), &[result, result]),
        (Forms::Wide(pair), Input::Register(b)) => {
            match opcode {
                G_SDIV | G_SREM => out.emit(width.pick([CDQ, CQO]), &[]),
                G_UDIV | G_UREM => out.emit(MOV32r0, &[part(UPPER, 4)]),
                _ => {}
            }
            out.emit(width.pick(pair), &[sized(b, width)]);
        }
        _ => unreachable!("such an input is in a register"),
    }
}

pub(super) fn with_overflow(out: &mut dyn Sink, operation: Binary) -> Condition {
    binary(out, operation);
    if matches!(operation.opcode, G_UADDO | G_USUBO) { Condition::Below } else { Condition::Overflow }
}

pub(super) fn extend(out: &mut dyn Sink, to: Register, from: Register, bits: u32, is_signed: bool) {
    if matches!(bits, 8 | 16 | 32) {
        let (forms, to) = match is_signed {
            true => ([MOVSX64rr8, MOVSX64rr16, MOVSX64rr32], whole(to)),
            false => ([MOVZX32rr8, MOVZX32rr16, MOV32rr], part(to, 4)),
        };
        return out.emit(forms[size(bits / 8)], &[to, part(from, bits / 8)]);
    }
    let mut step =
        |opcode, width, a, number| binary(out, Binary { opcode, width, to, a, b: Input::Number(number) });
    if !is_signed && bits < 32 {
        return step(G_AND, Width::W32, from, (1 << bits) - 1);
    }
    let spare = i64::from(64 - bits);
    step(G_SHL, Width::W64, from, spare);
    step(if is_signed { G_ASHR } else { G_LSHR }, Width::W64, to, spare);
}

pub(super) fn unary(
    out: &mut dyn Sink,
    opcode: Opcode,
    (to, width): (Register, Width),
    (from, input_width): (Register, Width),
    float_scratch: Register,
) {
    let result = sized(to, width);
    let input = sized(from, input_width);
    match opcode {
        G_FSQRT => out.emit(width.pick([SQRTSSr, SQRTSDr]), &[result, input]),
        G_FPEXT => out.emit(CVTSS2SDrr, &[result, input]),
        G_FPTRUNC => out.emit(CVTSD2SSrr, &[result, input]),
        G_CTPOP => out.emit(width.pick([POPCNT32rr, POPCNT64rr]), &[result, input]),
        G_CTLZ => out.emit(width.pick([LZCNT32rr, LZCNT64rr]), &[result, input]),
        G_CTTZ => out.emit(width.pick([TZCNT32rr, TZCNT64rr]), &[result, input]),
        _ if let Some(mode) = rounding_mode(opcode) => {
            out.emit(width.pick([ROUNDSSri, ROUNDSDri]), operands![result, input, mode])
        }
        G_FPTOSI => {
            let forms = width.pick([[CVTTSS2SIrr, CVTTSD2SIrr], [CVTTSS2SI64rr, CVTTSD2SI64rr]]);
            out.emit(input_width.pick(forms), &[result, input]);
        }
        // The conversion keeps the rest of its destination. Starting from zero spares it the wait for an older value.
        G_SITOFP => {
            let forms = width.pick([[CVTSI2SSrr_Int, CVTSI642SSrr_Int], [CVTSI2SDrr_Int, CVTSI642SDrr_Int]]);
            out.emit(V_SET0, &[result]);
            out.emit(input_width.pick(forms), &[result, result, input]);
        }
        G_FNEG | G_FABS => {
            let sign = width.pick([1 << 31, i64::MIN]);
            let (operation, mask) =
                if opcode == G_FNEG { (XORPSrr, sign) } else { (ANDPSrr, sign.wrapping_sub(1)) };
            X86.constant(out, SCRATCH, mask);
            X86.copy(out, float_scratch, SCRATCH);
            X86.copy(out, to, from);
            out.emit(operation, &[result, result, whole(float_scratch)]);
        }
        G_BSWAP => {
            X86.copy(out, to, from);
            out.emit(width.pick([BSWAP32r, BSWAP64r]), &[result, result]);
        }
        G_CTTZ_ZERO_UNDEF => out.emit(width.pick([BSF32rr, BSF64rr]), &[result, result, input]),
        G_CTLZ_ZERO_UNDEF => {
            out.emit(width.pick([BSR32rr, BSR64rr]), &[result, result, input]);
            out.emit(
                width.pick([XOR32ri, XOR64ri32]),
                operands![result, result, i64::from(width.bits() - 1)],
            );
        }
        _ => unreachable!("the quick tier asks for no other operation"),
    }
}
