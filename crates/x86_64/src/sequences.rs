//! The operations on vectors that are a few intrinsics.

use crate::features::{AVX2, F16C, SSE41, SSSE3};
use mirlin_legalize::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Opcode, Reg, Type};

/// The number of bits in each number from 0 to 15.
const BIT_COUNTS: u128 = 0x0403_0302_0302_0201_0302_0201_0201_0100;

pub(crate) fn of_vectors(l: &mut Legalizer<'_>, opcode: Opcode, ty: Type, inputs: &[Reg]) -> Option<Reg> {
    let from = Some(l.func.ty(*inputs.first()?))
        .filter(|&from| l.has_packed_layout(from) && l.has_packed_layout(ty))?;
    let registers = match (opcode, from.element().bits(), ty.element().bits()) {
        (G_SWIZZLE, ..) if ty.lanes() == 16 && l.cx.has(SSSE3) => {
            // An index with its top bit gives zero.
            let bias = l.splat_bits(8, 0x70);
            let indices = l.binary(G_UADDSAT, inputs[1], bias);
            vec![l.intrinsic("x86.ssse3.pshuf.b.128", &[inputs[0], indices])]
        }
        (G_DOT_PRODUCT, 16, _) => {
            let pairs = l.packed(inputs[0]).into_iter().zip(l.packed(inputs[1]));
            pairs.map(|(a, b)| l.intrinsic("x86.sse2.pmadd.wd", &[a, b])).collect()
        }
        (G_CTPOP, ..) if from == ty && l.cx.has(SSSE3) => {
            let registers = l.widest_as(inputs[0], ty.element().bits());
            registers.into_iter().map(|register| count_bits(l, register)).collect()
        }
        (G_TRUNC_SSAT_S, 16, 8) => packing(l, inputs[0], "x86.sse2.packsswb.128"),
        (G_TRUNC_SSAT_U, 16, 8) => packing(l, inputs[0], "x86.sse2.packuswb.128"),
        (G_TRUNC_SSAT_S, 32, 16) => packing(l, inputs[0], "x86.sse2.packssdw.128"),
        (G_TRUNC_SSAT_U, 32, 16) if l.cx.has(SSE41) => packing(l, inputs[0], "x86.sse41.packusdw"),
        (G_FPEXT, 32, 64) => widening(l, inputs[0], ["x86.sse2.cvtps2pd", "x86.avx.cvt.ps2.pd.256"]),
        (G_FPEXT, 16, 32) if l.cx.has(F16C) => {
            widening(l, inputs[0], ["x86.vcvtph2ps.128", "x86.vcvtph2ps.256"])
        }
        (G_SITOFP, 32, 64) => widening(l, inputs[0], ["x86.sse2.cvtdq2pd", "x86.avx.cvtdq2.pd.256"]),
        (G_FPTRUNC, 64, 32) => narrowing(l, inputs[0], ["x86.sse2.cvtpd2ps", "x86.avx.cvt.pd2.ps.256"]),
        (G_FPTOSI, 64, 32) => narrowing(l, inputs[0], ["x86.sse2.cvttpd2dq", "x86.avx.cvtt.pd2dq.256"]),
        _ => return None,
    };
    Some(l.bundle(ty, &registers))
}

/// Takes the lanes for where the mask is clear, those for where it is set, and the mask.
pub(crate) fn blend(l: &mut Legalizer<'_>, inputs: [Reg; 3]) -> Reg {
    let ty = l.func.ty(inputs[0]);
    let (names, lane) = match ty.element() {
        Type::S32 | Type::S64 => (["x86.sse41.blendvps", "x86.avx.blendv.ps.256"], Type::S32),
        _ => (["x86.sse41.pblendvb", "x86.avx2.pblendvb"], Type::S8),
    };
    let inputs = inputs.map(|input| l.cast(input, Type::vector(ty.bits() / lane.bits(), lane)));
    let blended = l.intrinsic(names[usize::from(ty.bits() == 256)], &inputs);
    l.cast(blended, ty)
}

fn packing(l: &mut Legalizer<'_>, vector: Reg, name: &str) -> Vec<Reg> {
    l.packed(vector).chunks(2).map(|pair| l.intrinsic(name, &[pair[0], pair[pair.len() - 1]])).collect()
}

/// The first intrinsic converts the low half of a register, and the second all of it.
fn widening(l: &mut Legalizer<'_>, vector: Reg, [half, whole]: [&str; 2]) -> Vec<Reg> {
    let is_short = l.func.ty(vector).bits() < 128;
    let mut results = Vec::new();
    for register in l.packed(vector) {
        if l.cx.has(AVX2) && !is_short {
            results.push(l.intrinsic(whole, &[register]));
            continue;
        }
        results.push(l.intrinsic(half, &[register]));
        if !is_short {
            let count = u64::from(l.func.ty(register).lanes());
            let upper = l.shuffle([register; 2], count / 2..count);
            results.push(l.intrinsic(half, &[upper]));
        }
    }
    results
}

/// The first intrinsic fills the low half of a register, and the second all of it.
fn narrowing(l: &mut Legalizer<'_>, vector: Reg, [half, whole]: [&str; 2]) -> Vec<Reg> {
    let registers = l.widest_as(vector, 64);
    if l.func.ty(registers[0]).bits() == 256 {
        return registers.into_iter().map(|register| l.intrinsic(whole, &[register])).collect();
    }
    let halves: Vec<_> = registers.into_iter().map(|register| l.intrinsic(half, &[register])).collect();
    halves
        .chunks(2)
        .map(|pair| l.shuffle([pair[0], pair[pair.len() - 1]], [0, 1, 4, 5].into_iter()))
        .collect()
}

/// Looks up each half of each byte, and adds up the bytes of a lane.
fn count_bits(l: &mut Legalizer<'_>, register: Reg) -> Reg {
    let ty = l.func.ty(register);
    let is_wide = ty.bits() == 256;
    let name = |names: [&'static str; 2]| names[usize::from(is_wide)];
    let [bytes, words] = [8, 16].map(|bits| Type::vector(ty.bits() / bits, Type::scalar(bits)));
    let table = l.register_constant(8, BIT_COUNTS);
    let table = if is_wide { l.join_halves([table; 2]) } else { table };
    let (low, four) = (l.cast(register, words), l.splat_in(words, 4));
    let [low, high] = [low, l.binary(G_LSHR, low, four)].map(|digits| {
        let (digits, mask) = (l.cast(digits, bytes), l.splat_in(bytes, 15));
        let digits = l.binary(G_AND, digits, mask);
        l.intrinsic(name(["x86.ssse3.pshuf.b.128", "x86.avx2.pshuf.b"]), &[table, digits])
    });
    let mut counts = l.binary(G_ADD, low, high);
    let steps: &[_] = match ty.element().bits() {
        64 => &[(["x86.sse2.psad.bw", "x86.avx2.psad.bw"], bytes, 0)],
        bits => &[
            (["x86.ssse3.pmadd.ub.sw.128", "x86.avx2.pmadd.ub.sw"], bytes, 1),
            (["x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd"], words, 1),
        ][..bits as usize / 16],
    };
    for &(names, lanes, number) in steps {
        let number = l.splat_in(lanes, number);
        counts = l.intrinsic(name(names), &[counts, number]);
    }
    counts
}
