//! Registers, classes and sub-register indices.

use mirlin_mir::{Bank, ClassDesc, PhysReg, RegClass, RegDesc, SubReg, SubRegDesc};

pub const GPR32: RegClass = RegClass(0);
pub const GPR64: RegClass = RegClass(1);
pub const FPR32: RegClass = RegClass(2);
pub const FPR64: RegClass = RegClass(3);
pub const FPR128: RegClass = RegClass(4);
pub const GPR32SP: RegClass = RegClass(5);
pub const GPR64SP: RegClass = RegClass(6);
pub const GPR64COMMON: RegClass = RegClass(7);

const fn integers(name: &'static str, bits: u32, regs: &'static [PhysReg]) -> ClassDesc {
    ClassDesc { name, bank: Bank::Gpr, bits, regs }
}

/// A class in which register 31 is the stack pointer.
const fn with_stack_pointer(regs: &[PhysReg], pointer: PhysReg) -> [PhysReg; 32] {
    let mut all = [pointer; 32];
    all.split_at_mut(31).0.copy_from_slice(regs.split_at(31).0);
    all
}

pub(super) static CLASSES: &[ClassDesc] = &[
    integers("gpr32", 32, WS),
    integers("gpr64", 64, XS),
    ClassDesc { name: "fpr32", bank: Bank::Fpr, bits: 32, regs: SS },
    ClassDesc { name: "fpr64", bank: Bank::Fpr, bits: 64, regs: DS },
    ClassDesc { name: "fpr128", bank: Bank::Fpr, bits: 128, regs: QS },
    integers("gpr32sp", 32, &with_stack_pointer(WS, WSP)),
    integers("gpr64sp", 64, &with_stack_pointer(XS, SP)),
    // These differ from the first two only in registers that are never allocated.
    integers("gpr64common", 64, XS.split_at(31).0),
    integers("gpr32common", 32, WS.split_at(31).0),
    integers("gpr32all", 32, WS),
    integers("gpr64all", 64, XS),
    integers("gpr64noip", 64, XS),
    // The allocator keeps the address of a tail call out of the epilogue's way, whatever its class.
    integers("tcgpr64", 64, XS),
];

pub const SUB_32: SubReg = SubReg(0);

pub(super) static SUB_REGS: &[SubRegDesc] = &[
    SubRegDesc { name: "sub_32", class: GPR32 },
    SubRegDesc { name: "ssub", class: FPR32 },
    SubRegDesc { name: "dsub", class: FPR64 },
];

// The zero register has no unit. A vector register has one for each half, since a call preserves only the low.
mirlin_target::rows::registers! {
    XS: Some(GPR64), |n| (n, (1 << n) & 0x7fff_ffff, n), [
        X0 "x0" X1 "x1" X2 "x2" X3 "x3" X4 "x4" X5 "x5" X6 "x6" X7 "x7"
        X8 "x8" X9 "x9" X10 "x10" X11 "x11" X12 "x12" X13 "x13" X14 "x14" X15 "x15"
        X16 "x16" X17 "x17" X18 "x18" X19 "x19" X20 "x20" X21 "x21" X22 "x22" X23 "x23"
        X24 "x24" X25 "x25" X26 "x26" X27 "x27" X28 "x28" FP "fp" LR "lr" XZR "xzr"
    ];
    WS: Some(GPR32), |n| (n, (1 << n) & 0x7fff_ffff, n), [
        W0 "w0" W1 "w1" W2 "w2" W3 "w3" W4 "w4" W5 "w5" W6 "w6" W7 "w7"
        W8 "w8" W9 "w9" W10 "w10" W11 "w11" W12 "w12" W13 "w13" W14 "w14" W15 "w15"
        W16 "w16" W17 "w17" W18 "w18" W19 "w19" W20 "w20" W21 "w21" W22 "w22" W23 "w23"
        W24 "w24" W25 "w25" W26 "w26" W27 "w27" W28 "w28" W29 "w29" W30 "w30" WZR "wzr"
    ];
    SPS: Some(GPR64SP), |_n| (31, 1 << 31, 31), [SP "sp"];
    WSPS: Some(GPR32SP), |_n| (31, 1 << 31, 31), [WSP "wsp"];
    QS: Some(FPR128), |n| (n, 0b11 << (32 + 2 * n), 64 + n), [
        Q0 "q0" Q1 "q1" Q2 "q2" Q3 "q3" Q4 "q4" Q5 "q5" Q6 "q6" Q7 "q7"
        Q8 "q8" Q9 "q9" Q10 "q10" Q11 "q11" Q12 "q12" Q13 "q13" Q14 "q14" Q15 "q15"
        Q16 "q16" Q17 "q17" Q18 "q18" Q19 "q19" Q20 "q20" Q21 "q21" Q22 "q22" Q23 "q23"
        Q24 "q24" Q25 "q25" Q26 "q26" Q27 "q27" Q28 "q28" Q29 "q29" Q30 "q30" Q31 "q31"
    ];
    DS: Some(FPR64), |n| (n, 1 << (32 + 2 * n), 64 + n), [
        D0 "d0" D1 "d1" D2 "d2" D3 "d3" D4 "d4" D5 "d5" D6 "d6" D7 "d7"
        D8 "d8" D9 "d9" D10 "d10" D11 "d11" D12 "d12" D13 "d13" D14 "d14" D15 "d15"
        D16 "d16" D17 "d17" D18 "d18" D19 "d19" D20 "d20" D21 "d21" D22 "d22" D23 "d23"
        D24 "d24" D25 "d25" D26 "d26" D27 "d27" D28 "d28" D29 "d29" D30 "d30" D31 "d31"
    ];
    SS: Some(FPR32), |n| (n, 1 << (32 + 2 * n), 64 + n), [
        S0 "s0" S1 "s1" S2 "s2" S3 "s3" S4 "s4" S5 "s5" S6 "s6" S7 "s7"
        S8 "s8" S9 "s9" S10 "s10" S11 "s11" S12 "s12" S13 "s13" S14 "s14" S15 "s15"
        S16 "s16" S17 "s17" S18 "s18" S19 "s19" S20 "s20" S21 "s21" S22 "s22" S23 "s23"
        S24 "s24" S25 "s25" S26 "s26" S27 "s27" S28 "s28" S29 "s29" S30 "s30" S31 "s31"
    ];
    SPECIALS: None, |n| (n, 1 << (96 + n), 0), [NZCV "nzcv" FPCR "fpcr"];
}
