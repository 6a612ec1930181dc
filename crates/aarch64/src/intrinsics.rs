//! The intrinsics. A row is the name after `llvm.aarch64.`, the types as [`Intrinsic`] spells them, and the instruction.
//! The legalizer makes that instruction, since only it knows which vectors are short.

use crate::insts::*;
use crate::slots::ARRANGEMENT;
use mirlin_legalize::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, Inst, Intrinsic, Opcode, Operand, Reg, Result, Slot, Type, Uniform, operands};

const VECTOR: Type = Type::vector(2, Type::S64);

macro_rules! intrinsics {
    ($($name:literal $types:literal $opcode:ident;)*) => {
        pub(crate) const TABLE: &[Intrinsic] =
            &[$(Intrinsic { name: concat!("aarch64.", $name), types: $types, opcode: $opcode }),*];
    };
}

intrinsics! {
    "crc32b"             "iii"   CRC32Brr;
    "crc32h"             "iii"   CRC32Hrr;
    "crc32w"             "iii"   CRC32Wrr;
    "crc32x"             "iil"   CRC32Xrr;
    "crc32cb"            "iii"   CRC32CBrr;
    "crc32ch"            "iii"   CRC32CHrr;
    "crc32cw"            "iii"   CRC32CWrr;
    "crc32cx"            "iil"   CRC32CXrr;
    "crypto.aese"        "bbb"   AESErr;
    "crypto.aesd"        "bbb"   AESDrr;
    "crypto.aesmc"       "bb"    AESMCrr;
    "crypto.aesimc"      "bb"    AESIMCrr;
    "crypto.sha1c"       "ddid"  SHA1Crrr;
    "crypto.sha1p"       "ddid"  SHA1Prrr;
    "crypto.sha1m"       "ddid"  SHA1Mrrr;
    "crypto.sha1h"       "ii"    SHA1Hrr;
    "crypto.sha1su0"     "dddd"  SHA1SU0rrr;
    "crypto.sha1su1"     "ddd"   SHA1SU1rr;
    "crypto.sha256h"     "dddd"  SHA256Hrrr;
    "crypto.sha256h2"    "dddd"  SHA256H2rrr;
    "crypto.sha256su0"   "ddd"   SHA256SU0rr;
    "crypto.sha256su1"   "dddd"  SHA256SU1rrr;
    "crypto.sha512h"     "qqqq"  SHA512H;
    "crypto.sha512h2"    "qqqq"  SHA512H2;
    "crypto.sha512su0"   "qqq"   SHA512SU0;
    "crypto.sha512su1"   "qqqq"  SHA512SU1;
    "crypto.eor3u"       "TTTT"  EOR3;
    "crypto.eor3s"       "TTTT"  EOR3;
    "crypto.bcaxu"       "TTTT"  BCAX;
    "crypto.bcaxs"       "TTTT"  BCAX;
    "crypto.rax1"        "qqq"   RAX1;
    "crypto.xar"         "qqqn"  XAR;
    "neon.pmull64"       "bll"   PMULL64;
    "neon.shadd"         "TTT"   SHADDv;
    "neon.uhadd"         "TTT"   UHADDv;
    "neon.srhadd"        "TTT"   SRHADDv;
    "neon.urhadd"        "TTT"   URHADDv;
    "neon.shsub"         "TTT"   SHSUBv;
    "neon.uhsub"         "TTT"   UHSUBv;
    "neon.sabd"          "TTT"   SABDv;
    "neon.uabd"          "TTT"   UABDv;
    "neon.smaxp"         "TTT"   SMAXPv;
    "neon.umaxp"         "TTT"   UMAXPv;
    "neon.sminp"         "TTT"   SMINPv;
    "neon.uminp"         "TTT"   UMINPv;
    "neon.sshl"          "TTT"   SSHLv;
    "neon.ushl"          "TTT"   USHLv;
    "neon.sqshl"         "TTT"   SQSHLv;
    "neon.uqshl"         "TTT"   UQSHLv;
    "neon.srshl"         "TTT"   SRSHLv;
    "neon.urshl"         "TTT"   URSHLv;
    "neon.sqrshl"        "TTT"   SQRSHLv;
    "neon.uqrshl"        "TTT"   UQRSHLv;
    "neon.addp"          "TTT"   ADDPv;
    "neon.sqdmulh"       "TTT"   SQDMULHv;
    "neon.sqrdmulh"      "TTT"   SQRDMULHv;
    "neon.pmul"          "TTT"   PMULv;
    "neon.sqrdmlah"      "TTTT"  SQRDMLAHv;
    "neon.sqrdmlsh"      "TTTT"  SQRDMLSHv;
    "neon.sdot"          "TTYY"  SDOTv;
    "neon.udot"          "TTYY"  UDOTv;
    "neon.suqadd"        "TTT"   SUQADDv;
    "neon.usqadd"        "TTT"   USQADDv;
    "neon.sqabs"         "TT"    SQABSv;
    "neon.sqneg"         "TT"    SQNEGv;
    "neon.cls"           "TT"    CLSv;
    "neon.urecpe"        "TT"    URECPEv;
    "neon.ursqrte"       "TT"    URSQRTEv;
    "neon.saddlp"        "PT"    SADDLPv;
    "neon.uaddlp"        "PT"    UADDLPv;
    "neon.smull"         "LTT"   SMULLv;
    "neon.umull"         "LTT"   UMULLv;
    "neon.sqdmull"       "LTT"   SQDMULLv;
    "neon.pmull"         "LTT"   PMULLv;
    "neon.sqxtn"         "TL"    SQXTNv;
    "neon.uqxtn"         "TL"    UQXTNv;
    "neon.sqxtun"        "TL"    SQXTUNv;
    "neon.raddhn"        "TLL"   RADDHNv;
    "neon.rsubhn"        "TLL"   RSUBHNv;
    "neon.sqshrn"        "TLn"   SQSHRNv;
    "neon.uqshrn"        "TLn"   UQSHRNv;
    "neon.sqrshrn"       "TLn"   SQRSHRNv;
    "neon.uqrshrn"       "TLn"   UQRSHRNv;
    "neon.sqshrun"       "TLn"   SQSHRUNv;
    "neon.sqrshrun"      "TLn"   SQRSHRUNv;
    "neon.rshrn"         "TLn"   RSHRNv;
    "neon.vsli"          "TTTn"  SLIv;
    "neon.vsri"          "TTTn"  SRIv;
    "neon.sqshlu"        "TTT"   SQSHLUv;
    "neon.saddv"         "ST"    ADDVv;
    "neon.uaddv"         "ST"    ADDVv;
    "neon.smaxv"         "ST"    SMAXVv;
    "neon.umaxv"         "ST"    UMAXVv;
    "neon.sminv"         "ST"    SMINVv;
    "neon.uminv"         "ST"    UMINVv;
    "neon.saddlv"        "RT"    SADDLVv;
    "neon.uaddlv"        "RT"    UADDLVv;
    "neon.tbl1"          "TbT"   TBLv;
    "neon.tbx1"          "TTbT"  TBXv;
    "neon.fabd"          "TTT"   FABDv;
    "neon.fmax"          "TTT"   FMAXv;
    "neon.fmin"          "TTT"   FMINv;
    "neon.fmaxnm"        "TTT"   FMAXNMv;
    "neon.fminnm"        "TTT"   FMINNMv;
    "neon.fmaxp"         "TTT"   FMAXPv;
    "neon.fminp"         "TTT"   FMINPv;
    "neon.fmaxnmp"       "TTT"   FMAXNMPv;
    "neon.fminnmp"       "TTT"   FMINNMPv;
    "neon.faddp"         "TTT"   FADDPv;
    "neon.fmulx"         "TTT"   FMULXv;
    "neon.frecps"        "TTT"   FRECPSv;
    "neon.frsqrts"       "TTT"   FRSQRTSv;
    "neon.facge"         "TTT"   FACGEv;
    "neon.facgt"         "TTT"   FACGTv;
    "neon.frecpe"        "TT"    FRECPEv;
    "neon.frsqrte"       "TT"    FRSQRTEv;
    "neon.fcvtns"        "TT"    FCVTNSv;
    "neon.fcvtnu"        "TT"    FCVTNUv;
    "neon.fcvtms"        "TT"    FCVTMSv;
    "neon.fcvtmu"        "TT"    FCVTMUv;
    "neon.fcvtas"        "TT"    FCVTASv;
    "neon.fcvtau"        "TT"    FCVTAUv;
    "neon.fcvtps"        "TT"    FCVTPSv;
    "neon.fcvtpu"        "TT"    FCVTPUv;
    "neon.fcvtzs"        "TT"    FCVTZSv;
    "neon.fcvtzu"        "TT"    FCVTZUv;
    "neon.fmaxv"         "ST"    FMAXVv;
    "neon.fminv"         "ST"    FMINVv;
    "neon.fmaxnmv"       "ST"    FMAXNMVv;
    "neon.fminnmv"       "ST"    FMINNMVv;
    "neon.faddv"         "ST"    FADDPv;
    "neon.vcvthf2fp"     "fh"    FCVTL_HALF;
    "neon.vcvtfp2hf"     "hf"    FCVTN_HALF;
    "neon.smax"          "TTT"   G_SMAX;
    "neon.smin"          "TTT"   G_SMIN;
    "neon.umax"          "TTT"   G_UMAX;
    "neon.umin"          "TTT"   G_UMIN;
    "neon.sqadd"         "TTT"   G_SADDSAT;
    "neon.uqadd"         "TTT"   G_UADDSAT;
    "neon.sqsub"         "TTT"   G_SSUBSAT;
    "neon.uqsub"         "TTT"   G_USUBSAT;
    "neon.abs"           "TT"    G_ABS;
}

/// What reduces two lanes, which the instruction for more does not take.
const PAIRWISE: [(Opcode, Opcode); 11] = [
    (ADDVv, ADDPv),
    (SMAXVv, SMAXPv),
    (UMAXVv, UMAXPv),
    (SMINVv, SMINPv),
    (UMINVv, UMINPv),
    (SADDLVv, SADDLPv),
    (UADDLVv, UADDLPv),
    (FMAXVv, FMAXPv),
    (FMINVv, FMINPv),
    (FMAXNMVv, FMAXNMPv),
    (FMINNMVv, FMINNMPv),
];

/// A register that has `value` in its low bits.
fn in_vector(l: &mut Legalizer<'_>, value: Reg) -> Reg {
    if l.is_packable(l.func.ty(value)) {
        return l.packed(value)[0];
    }
    let bits = l.as_scalar(value);
    let width = l.func.ty(bits).bits();
    l.pack_lanes(&[bits], width)[0]
}

/// The `ty` in the low bits of a register.
fn out_of_vector(l: &mut Legalizer<'_>, register: Reg, ty: Type) -> Reg {
    let lanes = l.cast(register, Type::vector(128 / ty.element().bits(), ty.element()));
    if l.is_packable(ty) {
        return l.bundle(ty, &[lanes]);
    }
    let first = l.lane_of(lanes, 0);
    l.reinterpret(first, ty)
}

/// The instruction, with each vector in a register and with its arrangement.
fn emit(l: &mut Legalizer<'_>, opcode: Opcode, inputs: &[Operand], family: Type) -> Result<Reg> {
    let isa = l.func.isa;
    let slots = isa.desc(opcode).slots;
    let encoding = &ENCODINGS[usize::from(opcode.0 - FIRST_TARGET)];
    let is_long = family.bits() == 128 || family == Type::S64 || family == Type::vector(1, Type::S64);
    let arrangement = || 2 * i64::from(family.element().bits().ilog2() - 3) + i64::from(is_long);
    let mut given = inputs.iter().copied().cycle();
    let mut operands = Vec::new();
    for (index, &slot) in slots.iter().enumerate().skip(1) {
        if encoding.arrangement() == Some(index) {
            debug_assert!(slot == ARRANGEMENT);
            operands.push(arrangement().into());
            continue;
        }
        operands.push(match (slot, given.next().expect("an intrinsic has inputs")) {
            (Slot::Reg(class), Operand::Reg(value)) if isa.class(class).bits == 128 => {
                in_vector(l, value).into()
            }
            (Slot::Reg(_), Operand::Reg(value)) => l.join(value).into(),
            (_, Operand::Reg(amounts)) => {
                let amounts = in_vector(l, amounts);
                let Some(Uniform::Constant(amount)) = l.func.uniform(amounts) else {
                    return Err(Error::new("the amount must be one constant"));
                };
                (amount.min(255) as i64).into()
            }
            (_, number) => number,
        });
    }
    // The encoder knows which arrangements and amounts there are.
    let in_register =
        |operand: &Operand| if operand.reg().is_some() { crate::regs::Q0.into() } else { *operand };
    let trial: Vec<_> = [crate::regs::Q0.into()].iter().chain(&operands).map(in_register).collect();
    crate::encode::encode_words(encoding, &trial, &mut Default::default())
        .map_err(|_| Error::new(format!("it has no form for {family} with these inputs")))?;
    let is_vector = matches!(slots[0], Slot::Reg(class) if isa.class(class).bits == 128);
    Ok(l.raw(opcode, if is_vector { VECTOR } else { Type::S32 }, &operands))
}

pub(crate) fn lower(l: &mut Legalizer<'_>, inst: Inst) -> Result<Reg> {
    let &[Operand::Reg(to), Operand::Intrinsic(index), ref inputs @ ..] = l.func.operands(inst) else {
        unreachable!("the verifier checks the operands")
    };
    let inputs = inputs.to_vec();
    let row = &TABLE[usize::from(index)];
    let ty = l.func.ty(to);
    let family = row.family(l.func, &inputs);
    let named =
        |error: Error| Error::new(format!("'llvm.{}' is not supported here: {}", row.name, error.message()));
    if row.opcode.0 < FIRST_TARGET {
        return Ok(l.value(row.opcode, ty, &inputs));
    }
    if !row.types.starts_with(['S', 'R']) {
        let result = emit(l, row.opcode, &inputs, family).map_err(named)?;
        return Ok(if l.func.ty(result) == VECTOR { out_of_vector(l, result, ty) } else { result });
    }

    let pairwise = PAIRWISE.iter().find(|pair| pair.0 == row.opcode && family.lanes() == 2);
    let mut reduced = emit(l, pairwise.map_or(row.opcode, |pair| pair.1), &inputs, family).map_err(named)?;
    if row.opcode == FADDPv && family.lanes() == 4 {
        reduced = l.raw(FADDPv, VECTOR, operands![reduced, reduced, 5]);
    }
    let bits = family.element().bits() << u32::from(row.types.starts_with('R'));
    let first = out_of_vector(l, reduced, Type::scalar(bits));
    Ok(l.resize(if row.name.starts_with("aarch64.neon.s") { G_SEXT } else { G_ZEXT }, first, ty))
}
