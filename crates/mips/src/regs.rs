//! Registers and classes.
//!
//! FPXX code runs whether a double takes one float register or a pair, so it uses only the even ones. Each is
//! numbered here as the double that it is part of: `$f12` is in `$d6`.

use mirlin_mir::{Bank, ClassDesc, PhysReg, RegClass, RegDesc};

pub const GPR32: RegClass = RegClass(0);
pub const FGR32: RegClass = RegClass(1);
pub const AFGR64: RegClass = RegClass(2);

pub(super) static CLASSES: &[ClassDesc] = &[
    ClassDesc { name: "gpr32", bank: Bank::Gpr, bits: 32, regs: WORDS },
    ClassDesc { name: "fgr32", bank: Bank::Fpr, bits: 32, regs: SINGLES },
    ClassDesc { name: "afgr64", bank: Bank::Fpr, bits: 64, regs: DOUBLES },
];

// The zero register has no unit. The upper halves of the callee-saved doubles are named only in unwind tables.
mirlin_target::rows::registers! {
    WORDS: Some(GPR32), |n| (n, (1 << n) & !1, n), [
        ZERO "zero" AT "at" V0 "v0" V1 "v1" A0 "a0" A1 "a1" A2 "a2" A3 "a3"
        T0 "t0" T1 "t1" T2 "t2" T3 "t3" T4 "t4" T5 "t5" T6 "t6" T7 "t7"
        S0 "s0" S1 "s1" S2 "s2" S3 "s3" S4 "s4" S5 "s5" S6 "s6" S7 "s7"
        T8 "t8" T9 "t9" K0 "k0" K1 "k1" GP "gp" SP "sp" FP "fp" RA "ra"
    ];
    DOUBLES: Some(AFGR64), |n| (n, 1 << (32 + n), 32 + 2 * n), [
        D0 "d0" D1 "d1" D2 "d2" D3 "d3" D4 "d4" D5 "d5" D6 "d6" D7 "d7"
        D8 "d8" D9 "d9" D10 "d10" D11 "d11" D12 "d12" D13 "d13" D14 "d14" D15 "d15"
    ];
    SINGLES: Some(FGR32), |n| (n, 1 << (32 + n), 32 + 2 * n), [
        F0 "f0" F2 "f2" F4 "f4" F6 "f6" F8 "f8" F10 "f10" F12 "f12" F14 "f14"
        F16 "f16" F18 "f18" F20 "f20" F22 "f22" F24 "f24" F26 "f26" F28 "f28" F30 "f30"
    ];
    SAVED_UPPER_HALVES: None, |n| (10 + n, 1 << (42 + n), 53 + 2 * n), [
        F21 "f21" F23 "f23" F25 "f25" F27 "f27" F29 "f29" F31 "f31"
    ];
    SPECIALS: None, |n| (n, [1, 2, 3, 4, 8, 16][n as usize] << 48, 0), [
        HI0 "hi0" LO0 "lo0" AC0 "ac0" FCC0 "fcc0" HWR29 "hwr29" FCR31 "fcr31"
    ];
}
