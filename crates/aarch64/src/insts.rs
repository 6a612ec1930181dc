//! The instruction table. Names and operand order are LLVM's, except for `READ_COUNTER` and the rows that are several
//! instructions.
//!
//! A row is: name, assembly, `(results) = (inputs)`, encoding, effects. In the assembly, `{n}` is the nth slot,
//! and angle brackets stand for braces. `encoding.rs` explains the encodings.

#![allow(non_upper_case_globals)]

use super::encoding::Encoding;
use super::regs::{self, FPCR, LR, NZCV, SP, X0, X1, X2, X3, X4, X5, X6, X7, X16, X17};
use mirlin_mir::{InstDesc, Opcode, Slot, Traits, op};
use mirlin_target::rows::{Effects, instructions};

// Register 31 is zero in `W` and `X`, and the stack pointer in the others.
const W: Slot = Slot::Reg(regs::GPR32);
const X: Slot = Slot::Reg(regs::GPR64);
const WSP: Slot = Slot::Reg(regs::GPR32SP);
const XSP: Slot = Slot::Reg(regs::GPR64SP);
const X_NOT_ZERO: Slot = Slot::Reg(regs::GPR64COMMON);
const BASE: Slot = Slot::Base(regs::GPR64SP);
const S: Slot = Slot::Reg(regs::FPR32);
const D: Slot = Slot::Reg(regs::FPR64);
const Q: Slot = Slot::Reg(regs::FPR128);
const LABEL: Slot = Slot::Block;
const SYMBOL: Slot = Slot::Symbol;
const OFFSET: Slot = Slot::Displacement;
const CC: Slot = Slot::Imm(0, 13);
const ZERO: Slot = Slot::Imm(0, 0);
const FLAG: Slot = Slot::Imm(0, 1);
const SIZE: Slot = Slot::Imm(0, 1 << 30);
const S7: Slot = Slot::Imm(-64, 63);
const S9: Slot = Slot::Imm(-256, 255);
const U12: Slot = Slot::Imm(0, 0xfff);
const U16: Slot = Slot::Imm(0, 0xffff);
const I32: Slot = Slot::Imm(i32::MIN as i64, u32::MAX as i64);
const I64: Slot = Slot::Imm(i64::MIN, i64::MAX);
const LANE32: Slot = Slot::Imm(0, 3);
const BIT8: Slot = Slot::Imm(0, 7);
const BIT16: Slot = Slot::Imm(0, 15);
const BIT32: Slot = Slot::Imm(0, 31);
const BIT64: Slot = Slot::Imm(0, 63);
const BY8: Slot = Slot::Imm(1, 8);
const BY16: Slot = Slot::Imm(1, 16);
const BY32: Slot = Slot::Imm(1, 32);
const BY64: Slot = Slot::Imm(1, 64);
const UPPER_BIT: Slot = Slot::Imm(32, 63);
const HIGH: Slot = Slot::Imm(0, 12);
const HALFWORD: Slot = Slot::Imm(0, 48);
const SHIFT: Slot = Slot::Imm(0, 3 * 64 - 1);
const SHIFT_OR_ROTATE: Slot = Slot::Imm(0, 4 * 64 - 1);
const EXTEND: Slot = Slot::Imm(0, 63);
const UXTX: Slot = Slot::Imm(super::UXTX, super::UXTX);
const MASK: Slot = Slot::Imm(0, 0x1fff);
const BARRIER: Slot = Slot::Imm(0, 15);
const THREAD_POINTER: Slot = Slot::Imm(super::TPIDR_EL0, super::TPIDR_EL0);

const TIED: Effects = Effects::of(Traits::TIED);
const LOAD: Effects = Effects::of(Traits::LOADS);
const STORE: Effects = Effects::of(Traits::STORES);
const EFFECT: Effects = Effects::of(Traits::EFFECT);
const PSEUDO: Effects = Effects::of(Traits::PSEUDO);
const FLAGS: Effects = Effects::regs(&[], &[NZCV]);
const TESTS: Effects = Effects::regs(&[NZCV], &[]);
const ROUNDS: Effects = Effects::regs(&[FPCR], &[]);
const SETS_MODES: Effects = Effects::regs(&[], &[FPCR]);
const COMPARES: Effects = Effects::regs(&[FPCR], &[NZCV]);
/// The value found is left in x16.
const EXCHANGE: Effects = Effects::regs(&[], &[X16, X17, NZCV]).and(LOAD).and(STORE);
/// Replaces the two words at x0 by x4 and x5, if they are x2 and x3. Leaves those found in x6 and x7. A pair is read
/// indivisibly only if the store succeeds, so words that differ are stored back.
const EXCHANGE_PAIR: Effects =
    Effects::regs(&[X0, X2, X3, X4, X5], &[X1, X6, X7, X16, X17, NZCV]).and(LOAD).and(STORE);
/// Leaves the distance from the thread pointer in x0. The function that it calls preserves all else.
const RESOLVES: Effects = Effects::regs(&[SP], &[X0, X1, LR, NZCV]).and(EFFECT);
/// Goes down to the address in x16.
const PROBES: Effects = Effects::regs(&[SP, X16], &[X17, NZCV]).and(EFFECT);
/// Lowers the stack pointer to the other register, and reads each page on the way.
const DESCENDS: Effects = Effects::regs(&[SP, X16], &[SP, NZCV]).and(EFFECT);
const BRANCH: Effects = Effects::of(Traits::TERMINATOR);
const JUMP: Effects = BRANCH.and(Effects::of(Traits::BARRIER));
const INDIRECT: Effects = Effects::of(Traits::INDIRECT.union(Traits::VARIADIC));
const RETURN: Effects = JUMP.and(Effects::of(Traits::RETURN));
const CALL: Effects = Effects::regs(&[SP], &[LR]).and(Effects::of(Traits::CALL));
const SIGNS: Effects = Effects::regs(&[LR, SP], &[LR]);
const STRIPS: Effects = Effects::regs(&[LR], &[LR]);
const TAIL_CALL: Effects = Effects::regs(&[SP], &[]).and(Effects::of(Traits::CALL)).and(RETURN);
const CALL_FRAME: Effects = Effects::regs(&[SP], &[SP]).and(PSEUDO);

instructions! {
    Encoding;

    // Addition and subtraction.
    ADDWri           "add {0}, {1}, {2}{3}"             (WSP) = (WSP, U12, HIGH)           "11000000 dniH";
    ADDWrr           "add {0}, {1}, {2}"                (W) = (W, W)                       "0B000000 dnm";
    ADDWrs           "add {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT)                "0B000000 dnmS";
    ADDXri           "add {0}, {1}, {2}{3}"             (XSP) = (BASE, OFFSET, HIGH)       "91000000 dniH";
    ADDXrr           "add {0}, {1}, {2}"                (X) = (X, X)                       "8B000000 dnm";
    ADDXrs           "add {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT)                "8B000000 dnmS";
    SUBWri           "sub {0}, {1}, {2}{3}"             (WSP) = (WSP, U12, HIGH)           "51000000 dniH";
    SUBWrr           "sub {0}, {1}, {2}"                (W) = (W, W)                       "4B000000 dnm";
    SUBWrs           "sub {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT)                "4B000000 dnmS";
    SUBXri           "sub {0}, {1}, {2}{3}"             (XSP) = (XSP, U12, HIGH)           "D1000000 dniH";
    SUBXrr           "sub {0}, {1}, {2}"                (X) = (X, X)                       "CB000000 dnm";
    SUBXrs           "sub {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT)                "CB000000 dnmS";
    ADDSWri          "adds {0}, {1}, {2}{3}"            (W) = (WSP, U12, HIGH)             "31000000 dniH"      FLAGS;
    ADDSWrr          "adds {0}, {1}, {2}"               (W) = (W, W)                       "2B000000 dnm"       FLAGS;
    ADDSWrs          "adds {0}, {1}, {2}{3}"            (W) = (W, W, SHIFT)                "2B000000 dnmS"      FLAGS;
    ADDSXri          "adds {0}, {1}, {2}{3}"            (X) = (XSP, U12, HIGH)             "B1000000 dniH"      FLAGS;
    ADDSXrr          "adds {0}, {1}, {2}"               (X) = (X, X)                       "AB000000 dnm"       FLAGS;
    ADDSXrs          "adds {0}, {1}, {2}{3}"            (X) = (X, X, SHIFT)                "AB000000 dnmS"      FLAGS;
    SUBSWri          "subs {0}, {1}, {2}{3}"            (W) = (WSP, U12, HIGH)             "71000000 dniH"      FLAGS;
    SUBSWrr          "subs {0}, {1}, {2}"               (W) = (W, W)                       "6B000000 dnm"       FLAGS;
    SUBSWrs          "subs {0}, {1}, {2}{3}"            (W) = (W, W, SHIFT)                "6B000000 dnmS"      FLAGS;
    SUBSXri          "subs {0}, {1}, {2}{3}"            (X) = (XSP, U12, HIGH)             "F1000000 dniH"      FLAGS;
    SUBSXrr          "subs {0}, {1}, {2}"               (X) = (X, X)                       "EB000000 dnm"       FLAGS;
    SUBSXrs          "subs {0}, {1}, {2}{3}"            (X) = (X, X, SHIFT)                "EB000000 dnmS"      FLAGS;
    ADDXrx           "add {0}, {1}, {2}{3}"             (XSP) = (XSP, W, EXTEND)           "8B200000 dnmE";
    ADDXrx64         "add {0}, {1}, {2}, uxtx"          (XSP) = (XSP, X, UXTX)             "8B206000 dnm-";
    SUBXrx           "sub {0}, {1}, {2}{3}"             (XSP) = (XSP, W, EXTEND)           "CB200000 dnmE";
    SUBXrx64         "sub {0}, {1}, {2}, uxtx"          (XSP) = (XSP, X, UXTX)             "CB206000 dnm-";

    // Logic.
    ANDWri           "and {0}, {1}, {2}"                (WSP) = (W, MASK)                  "12000000 dnl";
    ANDWrr           "and {0}, {1}, {2}"                (W) = (W, W)                       "0A000000 dnm";
    ANDWrs           "and {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT_OR_ROTATE)      "0A000000 dnmS";
    ANDXri           "and {0}, {1}, {2}"                (XSP) = (X, MASK)                  "92000000 dnl";
    ANDXrr           "and {0}, {1}, {2}"                (X) = (X, X)                       "8A000000 dnm";
    ANDXrs           "and {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT_OR_ROTATE)      "8A000000 dnmS";
    ORRWri           "orr {0}, {1}, {2}"                (WSP) = (W, MASK)                  "32000000 dnl";
    ORRWrr           "orr {0}, {1}, {2}"                (W) = (W, W)                       "2A000000 dnm";
    ORRWrs           "orr {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT_OR_ROTATE)      "2A000000 dnmS";
    ORRXri           "orr {0}, {1}, {2}"                (XSP) = (X, MASK)                  "B2000000 dnl";
    ORRXrr           "orr {0}, {1}, {2}"                (X) = (X, X)                       "AA000000 dnm";
    ORRXrs           "orr {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT_OR_ROTATE)      "AA000000 dnmS";
    EORWri           "eor {0}, {1}, {2}"                (WSP) = (W, MASK)                  "52000000 dnl";
    EORWrr           "eor {0}, {1}, {2}"                (W) = (W, W)                       "4A000000 dnm";
    EORWrs           "eor {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT_OR_ROTATE)      "4A000000 dnmS";
    EORXri           "eor {0}, {1}, {2}"                (XSP) = (X, MASK)                  "D2000000 dnl";
    EORXrr           "eor {0}, {1}, {2}"                (X) = (X, X)                       "CA000000 dnm";
    EORXrs           "eor {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT_OR_ROTATE)      "CA000000 dnmS";
    ANDSWri          "ands {0}, {1}, {2}"               (W) = (W, MASK)                    "72000000 dnl"       FLAGS;
    ANDSWrr          "ands {0}, {1}, {2}"               (W) = (W, W)                       "6A000000 dnm"       FLAGS;
    ANDSWrs          "ands {0}, {1}, {2}{3}"            (W) = (W, W, SHIFT_OR_ROTATE)      "6A000000 dnmS"      FLAGS;
    ANDSXri          "ands {0}, {1}, {2}"               (X) = (X, MASK)                    "F2000000 dnl"       FLAGS;
    ANDSXrr          "ands {0}, {1}, {2}"               (X) = (X, X)                       "EA000000 dnm"       FLAGS;
    ANDSXrs          "ands {0}, {1}, {2}{3}"            (X) = (X, X, SHIFT_OR_ROTATE)      "EA000000 dnmS"      FLAGS;
    BICWrr           "bic {0}, {1}, {2}"                (W) = (W, W)                       "0A200000 dnm";
    BICWrs           "bic {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT_OR_ROTATE)      "0A200000 dnmS";
    BICXrr           "bic {0}, {1}, {2}"                (X) = (X, X)                       "8A200000 dnm";
    BICXrs           "bic {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT_OR_ROTATE)      "8A200000 dnmS";
    ORNWrs           "orn {0}, {1}, {2}{3}"             (W) = (W, W, SHIFT_OR_ROTATE)      "2A200000 dnmS";
    ORNXrs           "orn {0}, {1}, {2}{3}"             (X) = (X, X, SHIFT_OR_ROTATE)      "AA200000 dnmS";
    ORNWrr           "orn {0}, {1}, {2}"                (W) = (W, W)                       "2A200000 dnm";
    ORNXrr           "orn {0}, {1}, {2}"                (X) = (X, X)                       "AA200000 dnm";

    // Constants and addresses.
    MOVi32imm        ""                                 (W) = (I32)                        ""                   PSEUDO;
    MOVZWi           "movz {0}, {1}{2}"                 (W) = (U16, HALFWORD)              "52800000 dkK";
    MOVNWi           "movn {0}, {1}{2}"                 (W) = (U16, HALFWORD)              "12800000 dkK";
    MOVKWi           "movk {0}, {2}{3}"                 (W) = (W, U16, HALFWORD)           "72800000 d-kK"      TIED;
    MOVi64imm        ""                                 (X) = (I64)                        ""                   PSEUDO;
    MOVZXi           "movz {0}, {1}{2}"                 (X) = (U16, HALFWORD)              "D2800000 dkK";
    MOVNXi           "movn {0}, {1}{2}"                 (X) = (U16, HALFWORD)              "92800000 dkK";
    MOVKXi           "movk {0}, {2}{3}"                 (X) = (X, U16, HALFWORD)           "F2800000 d-kK"      TIED;
    MOVaddr          "adrp {0}, {1}; add {0}, {0}, {2}" (X_NOT_ZERO) = (SYMBOL, SYMBOL)    "90000000 dP-; 91000000 b-i";
    ADRP             "adrp {0}, {1}"                    (X) = (OFFSET)                     "90000000 dP";
    LOAD_TP_OFFSET   "movz {0}, #:tprel_g1:{1}; movk {0}, #:tprel_g0_nc:{1}" (X) = (SYMBOL) "92A00000 d5; F2800000 d6";
    // The linker rewrites this pair, and needs both halves to use one register.
    LOAD_TLS_OFFSET  "adrp {0}, {1}; ldr {0}, [{0}, {2}]" (X_NOT_ZERO) = (SYMBOL, SYMBOL) "90000000 dP-; F9400000 b-i *8" LOAD;
    TLSDESC_CALLSEQ  "adrp x0, :tlsdesc:{0}; ldr x1, [x0, :tlsdesc_lo12:{0}]; add x0, x0, :tlsdesc_lo12:{0}; .tlsdesccall {0}; blr x1"
                     () = (SYMBOL)                        "90000000 1; F9400001 2; 91000000 3; D63F0020 4" RESOLVES;
    PROBE_LOOP       "sub sp, sp, #4096; ldr xzr, [sp]; cmp sp, x16; b.ne .-12"
                     () = ()                              "D14007FF; F94003FF; EB3063FF; 54FFFFA1" DESCENDS;
    // Only stored MIR has this one.
    STACK_PROBE      "mov x17, sp; sub x17, x17, #4096; ldr xzr, [x17]; cmp x17, x16; b.hi .-12"
                     () = ()                              "910003F1; D1400631; F940023F; EB10023F; 54FFFFA8" PROBES;
    MRS              "mrs {0}, tpidr_el0"               (X) = (THREAD_POINTER)             "D53BD040 d-"        FLAGS;

    // Multiplication and division.
    MADDWrrr         "madd {0}, {1}, {2}, {3}"          (W) = (W, W, W)                    "1B000000 dnma";
    MSUBWrrr         "msub {0}, {1}, {2}, {3}"          (W) = (W, W, W)                    "1B008000 dnma";
    UDIVWr           "udiv {0}, {1}, {2}"               (W) = (W, W)                       "1AC00800 dnm";
    SDIVWr           "sdiv {0}, {1}, {2}"               (W) = (W, W)                       "1AC00C00 dnm";
    MADDXrrr         "madd {0}, {1}, {2}, {3}"          (X) = (X, X, X)                    "9B000000 dnma";
    MSUBXrrr         "msub {0}, {1}, {2}, {3}"          (X) = (X, X, X)                    "9B008000 dnma";
    UDIVXr           "udiv {0}, {1}, {2}"               (X) = (X, X)                       "9AC00800 dnm";
    SDIVXr           "sdiv {0}, {1}, {2}"               (X) = (X, X)                       "9AC00C00 dnm";
    SMADDLrrr        "smaddl {0}, {1}, {2}, {3}"        (X) = (W, W, X)                    "9B200000 dnma";
    UMADDLrrr        "umaddl {0}, {1}, {2}, {3}"        (X) = (W, W, X)                    "9BA00000 dnma";
    SMULHrr          "smulh {0}, {1}, {2}"              (X) = (X, X)                       "9B407C00 dnm";
    UMULHrr          "umulh {0}, {1}, {2}"              (X) = (X, X)                       "9BC07C00 dnm";

    // Shifts and other bit operations.
    LSLVWr           "lsl {0}, {1}, {2}"                (W) = (W, W)                       "1AC02000 dnm";
    LSRVWr           "lsr {0}, {1}, {2}"                (W) = (W, W)                       "1AC02400 dnm";
    ASRVWr           "asr {0}, {1}, {2}"                (W) = (W, W)                       "1AC02800 dnm";
    RORVWr           "ror {0}, {1}, {2}"                (W) = (W, W)                       "1AC02C00 dnm";
    SBFMWri          "sbfm {0}, {1}, {2}, {3}"          (W) = (W, BIT32, BIT32)            "13000000 dnrs";
    UBFMWri          "ubfm {0}, {1}, {2}, {3}"          (W) = (W, BIT32, BIT32)            "53000000 dnrs";
    EXTRWrri         "extr {0}, {1}, {2}, {3}"          (W) = (W, W, BIT32)                "13800000 dnms";
    RBITWr           "rbit {0}, {1}"                    (W) = (W)                          "5AC00000 dn";
    REVWr            "rev {0}, {1}"                     (W) = (W)                          "5AC00800 dn";
    CLZWr            "clz {0}, {1}"                     (W) = (W)                          "5AC01000 dn";
    CSELWr           "csel {0}, {1}, {2}, {3}"          (W) = (W, W, CC)                   "1A800000 dnmc"      TESTS;
    CSINVWr          "csinv {0}, {1}, {2}, {3}"         (W) = (W, W, CC)                   "5A800000 dnmc"      TESTS;
    CSNEGWr          "csneg {0}, {1}, {2}, {3}"         (W) = (W, W, CC)                   "5A800400 dnmc"      TESTS;
    CSINCWr          "csinc {0}, {1}, {2}, {3}"         (W) = (W, W, CC)                   "1A800400 dnmc"      TESTS;
    LSLVXr           "lsl {0}, {1}, {2}"                (X) = (X, X)                       "9AC02000 dnm";
    LSRVXr           "lsr {0}, {1}, {2}"                (X) = (X, X)                       "9AC02400 dnm";
    ASRVXr           "asr {0}, {1}, {2}"                (X) = (X, X)                       "9AC02800 dnm";
    RORVXr           "ror {0}, {1}, {2}"                (X) = (X, X)                       "9AC02C00 dnm";
    SBFMXri          "sbfm {0}, {1}, {2}, {3}"          (X) = (X, BIT64, BIT64)            "93400000 dnrs";
    UBFMXri          "ubfm {0}, {1}, {2}, {3}"          (X) = (X, BIT64, BIT64)            "D3400000 dnrs";
    EXTRXrri         "extr {0}, {1}, {2}, {3}"          (X) = (X, X, BIT64)                "93C00000 dnms";
    RBITXr           "rbit {0}, {1}"                    (X) = (X)                          "DAC00000 dn";
    REVXr            "rev {0}, {1}"                     (X) = (X)                          "DAC00C00 dn";
    CLZXr            "clz {0}, {1}"                     (X) = (X)                          "DAC01000 dn";
    CSELXr           "csel {0}, {1}, {2}, {3}"          (X) = (X, X, CC)                   "9A800000 dnmc"      TESTS;
    CSINVXr          "csinv {0}, {1}, {2}, {3}"         (X) = (X, X, CC)                   "DA800000 dnmc"      TESTS;
    CSNEGXr          "csneg {0}, {1}, {2}, {3}"         (X) = (X, X, CC)                   "DA800400 dnmc"      TESTS;
    CSINCXr          "csinc {0}, {1}, {2}, {3}"         (X) = (X, X, CC)                   "9A800400 dnmc"      TESTS;

    // Loads and stores.
    LDRBBui          "ldrb {0}, [{1}, {2}]"             (W) = (BASE, OFFSET)               "39400000 dni *1"    LOAD;
    LDURBBi          "ldurb {0}, [{1}, {2}]"            (W) = (BASE, S9)                   "38400000 dnu"       LOAD;
    LDRBBroX         "ldrb {0}, [{1}, {2}{3}{4}]"       (W) = (XSP, X, FLAG, FLAG)         "38606800 dnmxy *1"  LOAD;
    LDRBBroW         "ldrb {0}, [{1}, {2}{3}{4}]"       (W) = (XSP, W, FLAG, FLAG)         "38604800 dnmxy *1"  LOAD;
    LDRHHui          "ldrh {0}, [{1}, {2}]"             (W) = (BASE, OFFSET)               "79400000 dni *2"    LOAD;
    LDURHHi          "ldurh {0}, [{1}, {2}]"            (W) = (BASE, S9)                   "78400000 dnu"       LOAD;
    LDRHHroX         "ldrh {0}, [{1}, {2}{3}{4}]"       (W) = (XSP, X, FLAG, FLAG)         "78606800 dnmxy *2"  LOAD;
    LDRHHroW         "ldrh {0}, [{1}, {2}{3}{4}]"       (W) = (XSP, W, FLAG, FLAG)         "78604800 dnmxy *2"  LOAD;
    LDRWui           "ldr {0}, [{1}, {2}]"              (W) = (BASE, OFFSET)               "B9400000 dni *4"    LOAD;
    LDURWi           "ldur {0}, [{1}, {2}]"             (W) = (BASE, S9)                   "B8400000 dnu"       LOAD;
    LDRWroX          "ldr {0}, [{1}, {2}{3}{4}]"        (W) = (XSP, X, FLAG, FLAG)         "B8606800 dnmxy *4"  LOAD;
    LDRWroW          "ldr {0}, [{1}, {2}{3}{4}]"        (W) = (XSP, W, FLAG, FLAG)         "B8604800 dnmxy *4"  LOAD;
    LDRXui           "ldr {0}, [{1}, {2}]"              (X) = (BASE, OFFSET)               "F9400000 dni *8"    LOAD;
    LDURXi           "ldur {0}, [{1}, {2}]"             (X) = (BASE, S9)                   "F8400000 dnu"       LOAD;
    LDRXroX          "ldr {0}, [{1}, {2}{3}{4}]"        (X) = (XSP, X, FLAG, FLAG)         "F8606800 dnmxy *8"  LOAD;
    LDRXroW          "ldr {0}, [{1}, {2}{3}{4}]"        (X) = (XSP, W, FLAG, FLAG)         "F8604800 dnmxy *8"  LOAD;
    LDRSui           "ldr {0}, [{1}, {2}]"              (S) = (BASE, OFFSET)               "BD400000 dni *4"    LOAD;
    LDURSi           "ldur {0}, [{1}, {2}]"             (S) = (BASE, S9)                   "BC400000 dnu"       LOAD;
    LDRSroX          "ldr {0}, [{1}, {2}{3}{4}]"        (S) = (XSP, X, FLAG, FLAG)         "BC606800 dnmxy *4"  LOAD;
    LDRSroW          "ldr {0}, [{1}, {2}{3}{4}]"        (S) = (XSP, W, FLAG, FLAG)         "BC604800 dnmxy *4"  LOAD;
    LDRDui           "ldr {0}, [{1}, {2}]"              (D) = (BASE, OFFSET)               "FD400000 dni *8"    LOAD;
    LDURDi           "ldur {0}, [{1}, {2}]"             (D) = (BASE, S9)                   "FC400000 dnu"       LOAD;
    LDRDroX          "ldr {0}, [{1}, {2}{3}{4}]"        (D) = (XSP, X, FLAG, FLAG)         "FC606800 dnmxy *8"  LOAD;
    LDRDroW          "ldr {0}, [{1}, {2}{3}{4}]"        (D) = (XSP, W, FLAG, FLAG)         "FC604800 dnmxy *8"  LOAD;
    LDRQui           "ldr {0}, [{1}, {2}]"              (Q) = (BASE, OFFSET)               "3DC00000 dni *16"   LOAD;
    LDURQi           "ldur {0}, [{1}, {2}]"             (Q) = (BASE, S9)                   "3CC00000 dnu"       LOAD;
    LDRQroX          "ldr {0}, [{1}, {2}{3}{4}]"        (Q) = (XSP, X, FLAG, FLAG)         "3CE06800 dnmxy *16" LOAD;
    LDRQroW          "ldr {0}, [{1}, {2}{3}{4}]"        (Q) = (XSP, W, FLAG, FLAG)         "3CE04800 dnmxy *16" LOAD;
    LDRSBWui         "ldrsb {0}, [{1}, {2}]"            (W) = (BASE, OFFSET)               "39C00000 dni *1"    LOAD;
    LDURSBWi         "ldursb {0}, [{1}, {2}]"           (W) = (BASE, S9)                   "38C00000 dnu"       LOAD;
    LDRSBWroX        "ldrsb {0}, [{1}, {2}{3}{4}]"      (W) = (XSP, X, FLAG, FLAG)         "38E06800 dnmxy *1"  LOAD;
    LDRSBWroW        "ldrsb {0}, [{1}, {2}{3}{4}]"      (W) = (XSP, W, FLAG, FLAG)         "38E04800 dnmxy *1"  LOAD;
    LDRSBXui         "ldrsb {0}, [{1}, {2}]"            (X) = (BASE, OFFSET)               "39800000 dni *1"    LOAD;
    LDURSBXi         "ldursb {0}, [{1}, {2}]"           (X) = (BASE, S9)                   "38800000 dnu"       LOAD;
    LDRSBXroX        "ldrsb {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, X, FLAG, FLAG)         "38A06800 dnmxy *1"  LOAD;
    LDRSBXroW        "ldrsb {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, W, FLAG, FLAG)         "38A04800 dnmxy *1"  LOAD;
    LDRSHWui         "ldrsh {0}, [{1}, {2}]"            (W) = (BASE, OFFSET)               "79C00000 dni *2"    LOAD;
    LDURSHWi         "ldursh {0}, [{1}, {2}]"           (W) = (BASE, S9)                   "78C00000 dnu"       LOAD;
    LDRSHWroX        "ldrsh {0}, [{1}, {2}{3}{4}]"      (W) = (XSP, X, FLAG, FLAG)         "78E06800 dnmxy *2"  LOAD;
    LDRSHWroW        "ldrsh {0}, [{1}, {2}{3}{4}]"      (W) = (XSP, W, FLAG, FLAG)         "78E04800 dnmxy *2"  LOAD;
    LDRSHXui         "ldrsh {0}, [{1}, {2}]"            (X) = (BASE, OFFSET)               "79800000 dni *2"    LOAD;
    LDURSHXi         "ldursh {0}, [{1}, {2}]"           (X) = (BASE, S9)                   "78800000 dnu"       LOAD;
    LDRSHXroX        "ldrsh {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, X, FLAG, FLAG)         "78A06800 dnmxy *2"  LOAD;
    LDRSHXroW        "ldrsh {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, W, FLAG, FLAG)         "78A04800 dnmxy *2"  LOAD;
    LDRSWui          "ldrsw {0}, [{1}, {2}]"            (X) = (BASE, OFFSET)               "B9800000 dni *4"    LOAD;
    LDURSWi          "ldursw {0}, [{1}, {2}]"           (X) = (BASE, S9)                   "B8800000 dnu"       LOAD;
    LDRSWroX         "ldrsw {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, X, FLAG, FLAG)         "B8A06800 dnmxy *4"  LOAD;
    LDRSWroW         "ldrsw {0}, [{1}, {2}{3}{4}]"      (X) = (XSP, W, FLAG, FLAG)         "B8A04800 dnmxy *4"  LOAD;
    STRBBui          "strb {0}, [{1}, {2}]"             () = (W, BASE, OFFSET)             "39000000 dni *1"    STORE;
    STURBBi          "sturb {0}, [{1}, {2}]"            () = (W, BASE, S9)                 "38000000 dnu"       STORE;
    STRBBroX         "strb {0}, [{1}, {2}{3}{4}]"       () = (W, XSP, X, FLAG, FLAG)       "38206800 dnmxy *1"  STORE;
    STRBBroW         "strb {0}, [{1}, {2}{3}{4}]"       () = (W, XSP, W, FLAG, FLAG)       "38204800 dnmxy *1"  STORE;
    STRHHui          "strh {0}, [{1}, {2}]"             () = (W, BASE, OFFSET)             "79000000 dni *2"    STORE;
    STURHHi          "sturh {0}, [{1}, {2}]"            () = (W, BASE, S9)                 "78000000 dnu"       STORE;
    STRHHroX         "strh {0}, [{1}, {2}{3}{4}]"       () = (W, XSP, X, FLAG, FLAG)       "78206800 dnmxy *2"  STORE;
    STRHHroW         "strh {0}, [{1}, {2}{3}{4}]"       () = (W, XSP, W, FLAG, FLAG)       "78204800 dnmxy *2"  STORE;
    STRWui           "str {0}, [{1}, {2}]"              () = (W, BASE, OFFSET)             "B9000000 dni *4"    STORE;
    STURWi           "stur {0}, [{1}, {2}]"             () = (W, BASE, S9)                 "B8000000 dnu"       STORE;
    STRWroX          "str {0}, [{1}, {2}{3}{4}]"        () = (W, XSP, X, FLAG, FLAG)       "B8206800 dnmxy *4"  STORE;
    STRWroW          "str {0}, [{1}, {2}{3}{4}]"        () = (W, XSP, W, FLAG, FLAG)       "B8204800 dnmxy *4"  STORE;
    STRXui           "str {0}, [{1}, {2}]"              () = (X, BASE, OFFSET)             "F9000000 dni *8"    STORE;
    STURXi           "stur {0}, [{1}, {2}]"             () = (X, BASE, S9)                 "F8000000 dnu"       STORE;
    STRXroX          "str {0}, [{1}, {2}{3}{4}]"        () = (X, XSP, X, FLAG, FLAG)       "F8206800 dnmxy *8"  STORE;
    STRXroW          "str {0}, [{1}, {2}{3}{4}]"        () = (X, XSP, W, FLAG, FLAG)       "F8204800 dnmxy *8"  STORE;
    STRSui           "str {0}, [{1}, {2}]"              () = (S, BASE, OFFSET)             "BD000000 dni *4"    STORE;
    STURSi           "stur {0}, [{1}, {2}]"             () = (S, BASE, S9)                 "BC000000 dnu"       STORE;
    STRSroX          "str {0}, [{1}, {2}{3}{4}]"        () = (S, XSP, X, FLAG, FLAG)       "BC206800 dnmxy *4"  STORE;
    STRSroW          "str {0}, [{1}, {2}{3}{4}]"        () = (S, XSP, W, FLAG, FLAG)       "BC204800 dnmxy *4"  STORE;
    STRDui           "str {0}, [{1}, {2}]"              () = (D, BASE, OFFSET)             "FD000000 dni *8"    STORE;
    STURDi           "stur {0}, [{1}, {2}]"             () = (D, BASE, S9)                 "FC000000 dnu"       STORE;
    STRDroX          "str {0}, [{1}, {2}{3}{4}]"        () = (D, XSP, X, FLAG, FLAG)       "FC206800 dnmxy *8"  STORE;
    STRDroW          "str {0}, [{1}, {2}{3}{4}]"        () = (D, XSP, W, FLAG, FLAG)       "FC204800 dnmxy *8"  STORE;
    STRQui           "str {0}, [{1}, {2}]"              () = (Q, BASE, OFFSET)             "3D800000 dni *16"   STORE;
    STURQi           "stur {0}, [{1}, {2}]"             () = (Q, BASE, S9)                 "3C800000 dnu"       STORE;
    STRQroX          "str {0}, [{1}, {2}{3}{4}]"        () = (Q, XSP, X, FLAG, FLAG)       "3CA06800 dnmxy *16" STORE;
    STRQroW          "str {0}, [{1}, {2}{3}{4}]"        () = (Q, XSP, W, FLAG, FLAG)       "3CA04800 dnmxy *16" STORE;
    LDPXi            "ldp {0}, {1}, [{2}, {3}]"         (X, X) = (XSP, S7)                 "A9400000 danp *8"   LOAD;
    STPXi            "stp {0}, {1}, [{2}, {3}]"         () = (X, X, XSP, S7)               "A9000000 danp *8"   STORE;
    LDPDi            "ldp {0}, {1}, [{2}, {3}]"         (D, D) = (XSP, S7)                 "6D400000 danp *8"   LOAD;
    STPDi            "stp {0}, {1}, [{2}, {3}]"         () = (D, D, XSP, S7)               "6D000000 danp *8"   STORE;

    // Atomics.
    LDARB            "ldarb {0}, [{1}]"                 (W) = (XSP)                        "08DFFC00 dn"        LOAD;
    LDARH            "ldarh {0}, [{1}]"                 (W) = (XSP)                        "48DFFC00 dn"        LOAD;
    LDARW            "ldar {0}, [{1}]"                  (W) = (XSP)                        "88DFFC00 dn"        LOAD;
    LDARX            "ldar {0}, [{1}]"                  (X) = (XSP)                        "C8DFFC00 dn"        LOAD;
    STLRB            "stlrb {0}, [{1}]"                 () = (W, XSP)                      "089FFC00 dn"        STORE;
    STLRH            "stlrh {0}, [{1}]"                 () = (W, XSP)                      "489FFC00 dn"        STORE;
    STLRW            "stlr {0}, [{1}]"                  () = (W, XSP)                      "889FFC00 dn"        STORE;
    STLRX            "stlr {0}, [{1}]"                  () = (X, XSP)                      "C89FFC00 dn"        STORE;
    DMB              "dmb {0}"                          () = (BARRIER)                     "D50330BF B"         EFFECT;
    CAS_LOOPB        "ldaxrb w16, [{0}]; cmp w16, {1}, uxtb; b.ne .+12; stlxrb w17, {2}, [{0}]; cbnz w17, .-16"
                     () = (XSP, W, W)                     "085FFC10 n--; 6B20021F -m-; 54000061 ---; 0811FC00 n-d; 35FFFF91 ---" EXCHANGE;
    CAS_LOOPH        "ldaxrh w16, [{0}]; cmp w16, {1}, uxth; b.ne .+12; stlxrh w17, {2}, [{0}]; cbnz w17, .-16"
                     () = (XSP, W, W)                     "485FFC10 n--; 6B20221F -m-; 54000061 ---; 4811FC00 n-d; 35FFFF91 ---" EXCHANGE;
    CAS_LOOPW        "ldaxr w16, [{0}]; cmp w16, {1}; b.ne .+12; stlxr w17, {2}, [{0}]; cbnz w17, .-16"
                     () = (XSP, W, W)                     "885FFC10 n--; 6B00021F -m-; 54000061 ---; 8811FC00 n-d; 35FFFF91 ---" EXCHANGE;
    CAS_LOOPX        "ldaxr x16, [{0}]; cmp x16, {1}; b.ne .+12; stlxr w17, {2}, [{0}]; cbnz w17, .-16"
                     () = (XSP, X, X)                     "C85FFC10 n--; EB00021F -m-; 54000061 ---; C811FC00 n-d; 35FFFF91 ---" EXCHANGE;
    CAS_LOOP_PAIR    "ldaxp x6, x7, [x0]; cmp x6, x2; ccmp x7, x3, #0, eq; csel x16, x4, x6, eq; csel x17, x5, x7, eq; \
                      stlxp w1, x16, x17, [x0]; cbnz w1, .-24"
                     () = ()  "C87F9C06; EB0200DF; FA4300E0; 9A860090; 9A8700B1; C821C410; 35FFFF41" EXCHANGE_PAIR;

    // The processor's state, and hints.
    MRS_FPCR         "mrs {0}, fpcr"                    (X) = ()                           "D53B4400 d"         EFFECT | ROUNDS;
    MSR_FPCR         "msr fpcr, {0}"                    () = (X)                           "D51B4400 d"         EFFECT | SETS_MODES;
    READ_COUNTER     "mrs {0}, cntvct_el0"              (X) = ()                           "D53BE040 d"         EFFECT;
    HINT             "hint {0}"                         () = (FLAG)                        "D503201F k"         EFFECT;
    BTIc             "hint #34"                         () = ()                            "D503245F"           EFFECT;
    BTIj             "hint #36"                         () = ()                            "D503249F"           EFFECT;
    PACIASP          "hint #25"                         () = ()                            "D503233F"           EFFECT | SIGNS;
    AUTIASP          "hint #29"                         () = ()                            "D50323BF"           EFFECT | SIGNS;
    XPACLRI          "hint #7"                          () = ()                            "D50320FF"           EFFECT | STRIPS;
    PRFMui           "prfm {0}, [{1}]"                  () = (BIT32, XSP, ZERO)            "F9800000 on-"       EFFECT;

    // Control flow. A `Far` branch skips a jump on the opposite condition.
    B                "b {0}"                            () = (LABEL)                       "14000000 j"         JUMP;
    Bcc              "b.{0} {1}"                        () = (CC, LABEL)                   "54000000 CJ"        BRANCH | TESTS;
    BccFar           "b.{0} .+8; b {1}"                 () = (CC, LABEL)                   "54000040 N-; 14000000 -j" BRANCH | TESTS;
    CBZW             "cbz {0}, {1}"                     () = (W, LABEL)                    "34000000 dJ"        BRANCH;
    CBZWFar          "cbnz {0}, .+8; b {1}"             () = (W, LABEL)                    "35000040 d-; 14000000 -j" BRANCH;
    TBZW             "tbz {0}, {1}, {2}"                () = (W, BIT32, LABEL)             "36000000 dtT"       BRANCH;
    TBZWFar          "tbnz {0}, {1}, .+8; b {2}"        () = (W, BIT32, LABEL)             "37000040 dt-; 14000000 --j" BRANCH;
    CBNZW            "cbnz {0}, {1}"                    () = (W, LABEL)                    "35000000 dJ"        BRANCH;
    CBNZWFar         "cbz {0}, .+8; b {1}"              () = (W, LABEL)                    "34000040 d-; 14000000 -j" BRANCH;
    TBNZW            "tbnz {0}, {1}, {2}"               () = (W, BIT32, LABEL)             "37000000 dtT"       BRANCH;
    TBNZWFar         "tbz {0}, {1}, .+8; b {2}"         () = (W, BIT32, LABEL)             "36000040 dt-; 14000000 --j" BRANCH;
    CBZX             "cbz {0}, {1}"                     () = (X, LABEL)                    "B4000000 dJ"        BRANCH;
    CBZXFar          "cbnz {0}, .+8; b {1}"             () = (X, LABEL)                    "B5000040 d-; 14000000 -j" BRANCH;
    TBZX             "tbz {0}, {1}, {2}"                () = (X, UPPER_BIT, LABEL)         "B6000000 dtT"       BRANCH;
    TBZXFar          "tbnz {0}, {1}, .+8; b {2}"        () = (X, UPPER_BIT, LABEL)         "B7000040 dt-; 14000000 --j" BRANCH;
    CBNZX            "cbnz {0}, {1}"                    () = (X, LABEL)                    "B5000000 dJ"        BRANCH;
    CBNZXFar         "cbz {0}, .+8; b {1}"              () = (X, LABEL)                    "B4000040 d-; 14000000 -j" BRANCH;
    TBNZX            "tbnz {0}, {1}, {2}"               () = (X, UPPER_BIT, LABEL)         "B7000000 dtT"       BRANCH;
    TBNZXFar         "tbz {0}, {1}, .+8; b {2}"         () = (X, UPPER_BIT, LABEL)         "B6000040 dt-; 14000000 --j" BRANCH;
    BR               "br {0}"                           () = (X)                           "D61F0000 n"         JUMP | INDIRECT;
    BL               "bl {0}"                           () = (SYMBOL)                      "94000000 j"         CALL;
    BLR              "blr {0}"                          () = (X)                           "D63F0000 n"         CALL;
    TCRETURNdi       "b {0}"                            () = (SYMBOL, ZERO)                "14000000 j-"        TAIL_CALL;
    TCRETURNri       "br {0}"                           () = (X, ZERO)                     "D61F0000 n-"        TAIL_CALL;
    RET              "ret {0}"                          () = (X)                           "D65F0000 n"         RETURN;
    RET_ReallyLR     "ret"                              () = ()                            "D65F03C0"           RETURN;
    BRK              "brk {0}"                          () = (U16)                         "D4200000 k"         EFFECT;
    TRAP_IF_BELOW    "b.hs .+8; brk #1"                 () = ()                            "54000042; D4200020" EFFECT | TESTS;
    ADJCALLSTACKDOWN ""                                 () = (SIZE, SIZE)                  ""                   CALL_FRAME;
    ADJCALLSTACKUP   ""                                 () = (SIZE, SIZE)                  ""                   CALL_FRAME;

    // Floats.
    FMULSrr          "fmul {0}, {1}, {2}"               (S) = (S, S)                       "1E200800 dnm"       ROUNDS;
    FDIVSrr          "fdiv {0}, {1}, {2}"               (S) = (S, S)                       "1E201800 dnm"       ROUNDS;
    FADDSrr          "fadd {0}, {1}, {2}"               (S) = (S, S)                       "1E202800 dnm"       ROUNDS;
    FSUBSrr          "fsub {0}, {1}, {2}"               (S) = (S, S)                       "1E203800 dnm"       ROUNDS;
    FMADDSrrr        "fmadd {0}, {1}, {2}, {3}"         (S) = (S, S, S)                    "1F000000 dnma"      ROUNDS;
    FMOVSr           "fmov {0}, {1}"                    (S) = (S)                          "1E204000 dn";
    FABSSr           "fabs {0}, {1}"                    (S) = (S)                          "1E20C000 dn";
    FNEGSr           "fneg {0}, {1}"                    (S) = (S)                          "1E214000 dn";
    FSQRTSr          "fsqrt {0}, {1}"                   (S) = (S)                          "1E21C000 dn"        ROUNDS;
    FRINTNSr         "frintn {0}, {1}"                  (S) = (S)                          "1E244000 dn"        ROUNDS;
    FRINTPSr         "frintp {0}, {1}"                  (S) = (S)                          "1E24C000 dn"        ROUNDS;
    FRINTMSr         "frintm {0}, {1}"                  (S) = (S)                          "1E254000 dn"        ROUNDS;
    FRINTZSr         "frintz {0}, {1}"                  (S) = (S)                          "1E25C000 dn"        ROUNDS;
    FRINTASr         "frinta {0}, {1}"                  (S) = (S)                          "1E264000 dn"        ROUNDS;
    FRINTXSr         "frintx {0}, {1}"                  (S) = (S)                          "1E274000 dn"        ROUNDS;
    FRINTISr         "frinti {0}, {1}"                  (S) = (S)                          "1E27C000 dn"        ROUNDS;
    FCMPSrr          "fcmp {0}, {1}"                    () = (S, S)                        "1E202000 nm"        COMPARES;
    FCVTZSUWSr       "fcvtzs {0}, {1}"                  (W) = (S)                          "1E380000 dn"        ROUNDS;
    SCVTFUWSri       "scvtf {0}, {1}"                   (S) = (W)                          "1E220000 dn"        ROUNDS;
    FCVTZUUWSr       "fcvtzu {0}, {1}"                  (W) = (S)                          "1E390000 dn"        ROUNDS;
    UCVTFUWSri       "ucvtf {0}, {1}"                   (S) = (W)                          "1E230000 dn"        ROUNDS;
    FCVTZSUXSr       "fcvtzs {0}, {1}"                  (X) = (S)                          "9E380000 dn"        ROUNDS;
    SCVTFUXSri       "scvtf {0}, {1}"                   (S) = (X)                          "9E220000 dn"        ROUNDS;
    FCVTZUUXSr       "fcvtzu {0}, {1}"                  (X) = (S)                          "9E390000 dn"        ROUNDS;
    UCVTFUXSri       "ucvtf {0}, {1}"                   (S) = (X)                          "9E230000 dn"        ROUNDS;
    FMULDrr          "fmul {0}, {1}, {2}"               (D) = (D, D)                       "1E600800 dnm"       ROUNDS;
    FDIVDrr          "fdiv {0}, {1}, {2}"               (D) = (D, D)                       "1E601800 dnm"       ROUNDS;
    FADDDrr          "fadd {0}, {1}, {2}"               (D) = (D, D)                       "1E602800 dnm"       ROUNDS;
    FSUBDrr          "fsub {0}, {1}, {2}"               (D) = (D, D)                       "1E603800 dnm"       ROUNDS;
    FMADDDrrr        "fmadd {0}, {1}, {2}, {3}"         (D) = (D, D, D)                    "1F400000 dnma"      ROUNDS;
    FMOVDr           "fmov {0}, {1}"                    (D) = (D)                          "1E604000 dn";
    FABSDr           "fabs {0}, {1}"                    (D) = (D)                          "1E60C000 dn";
    FNEGDr           "fneg {0}, {1}"                    (D) = (D)                          "1E614000 dn";
    FSQRTDr          "fsqrt {0}, {1}"                   (D) = (D)                          "1E61C000 dn"        ROUNDS;
    FRINTNDr         "frintn {0}, {1}"                  (D) = (D)                          "1E644000 dn"        ROUNDS;
    FRINTPDr         "frintp {0}, {1}"                  (D) = (D)                          "1E64C000 dn"        ROUNDS;
    FRINTMDr         "frintm {0}, {1}"                  (D) = (D)                          "1E654000 dn"        ROUNDS;
    FRINTZDr         "frintz {0}, {1}"                  (D) = (D)                          "1E65C000 dn"        ROUNDS;
    FRINTADr         "frinta {0}, {1}"                  (D) = (D)                          "1E664000 dn"        ROUNDS;
    FRINTXDr         "frintx {0}, {1}"                  (D) = (D)                          "1E674000 dn"        ROUNDS;
    FRINTIDr         "frinti {0}, {1}"                  (D) = (D)                          "1E67C000 dn"        ROUNDS;
    FCMPDrr          "fcmp {0}, {1}"                    () = (D, D)                        "1E602000 nm"        COMPARES;
    FCVTZSUWDr       "fcvtzs {0}, {1}"                  (W) = (D)                          "1E780000 dn"        ROUNDS;
    SCVTFUWDri       "scvtf {0}, {1}"                   (D) = (W)                          "1E620000 dn"        ROUNDS;
    FCVTZUUWDr       "fcvtzu {0}, {1}"                  (W) = (D)                          "1E790000 dn"        ROUNDS;
    UCVTFUWDri       "ucvtf {0}, {1}"                   (D) = (W)                          "1E630000 dn"        ROUNDS;
    FCVTZSUXDr       "fcvtzs {0}, {1}"                  (X) = (D)                          "9E780000 dn"        ROUNDS;
    SCVTFUXDri       "scvtf {0}, {1}"                   (D) = (X)                          "9E620000 dn"        ROUNDS;
    FCVTZUUXDr       "fcvtzu {0}, {1}"                  (X) = (D)                          "9E790000 dn"        ROUNDS;
    UCVTFUXDri       "ucvtf {0}, {1}"                   (D) = (X)                          "9E630000 dn"        ROUNDS;
    FCSELSrrr        "fcsel {0}, {1}, {2}, {3}"         (S) = (S, S, CC)                   "1E200C00 dnmc"      TESTS;
    FCSELDrrr        "fcsel {0}, {1}, {2}, {3}"         (D) = (D, D, CC)                   "1E600C00 dnmc"      TESTS;
    FCVTDSr          "fcvt {0}, {1}"                    (D) = (S)                          "1E22C000 dn"        ROUNDS;
    FCVTSDr          "fcvt {0}, {1}"                    (S) = (D)                          "1E624000 dn"        ROUNDS;
    FMOVWSr          "fmov {0}, {1}"                    (S) = (W)                          "1E270000 dn";
    FMOVSWr          "fmov {0}, {1}"                    (W) = (S)                          "1E260000 dn";
    FMOVXDr          "fmov {0}, {1}"                    (D) = (X)                          "9E670000 dn";
    FMOVDXr          "fmov {0}, {1}"                    (X) = (D)                          "9E660000 dn";

    // Whole vector registers.
    ORRv16i8         "orr {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "4EA01C00 dnm v";
    ANDv16i8         "and {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "4E201C00 dnm v";
    EORv16i8         "eor {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "6E201C00 dnm v";
    NOTv16i8         "mvn {0}.16b, {1}.16b"             (Q) = (Q)                          "6E205800 dn v";
    BSLv16i8         "bsl {0}.16b, {2}.16b, {3}.16b"    (Q) = (Q, Q, Q)                    "6E601C00 d-nm v"    TIED;
    MOVIv2d_ns       "movi {0}.2d, #0"                  (Q) = (ZERO)                       "6F00E400 d- v";
    // Integer lanes.
    ADDv16i8         "add {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "4E208400 dnm v";
    ADDv8i16         "add {0}.8h, {1}.8h, {2}.8h"       (Q) = (Q, Q)                       "4E608400 dnm v";
    ADDv4i32         "add {0}.4s, {1}.4s, {2}.4s"       (Q) = (Q, Q)                       "4EA08400 dnm v";
    ADDv2i64         "add {0}.2d, {1}.2d, {2}.2d"       (Q) = (Q, Q)                       "4EE08400 dnm v";
    SUBv16i8         "sub {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "6E208400 dnm v";
    SUBv8i16         "sub {0}.8h, {1}.8h, {2}.8h"       (Q) = (Q, Q)                       "6E608400 dnm v";
    SUBv4i32         "sub {0}.4s, {1}.4s, {2}.4s"       (Q) = (Q, Q)                       "6EA08400 dnm v";
    SUBv2i64         "sub {0}.2d, {1}.2d, {2}.2d"       (Q) = (Q, Q)                       "6EE08400 dnm v";
    MULv16i8         "mul {0}.16b, {1}.16b, {2}.16b"    (Q) = (Q, Q)                       "4E209C00 dnm v";
    MULv8i16         "mul {0}.8h, {1}.8h, {2}.8h"       (Q) = (Q, Q)                       "4E609C00 dnm v";
    MULv4i32         "mul {0}.4s, {1}.4s, {2}.4s"       (Q) = (Q, Q)                       "4EA09C00 dnm v";
    SMINv16i8        "smin {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E206C00 dnm v";
    SMINv8i16        "smin {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E606C00 dnm v";
    SMINv4i32        "smin {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4EA06C00 dnm v";
    SMAXv16i8        "smax {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E206400 dnm v";
    SMAXv8i16        "smax {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E606400 dnm v";
    SMAXv4i32        "smax {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4EA06400 dnm v";
    UMINv16i8        "umin {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "6E206C00 dnm v";
    UMINv8i16        "umin {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "6E606C00 dnm v";
    UMINv4i32        "umin {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6EA06C00 dnm v";
    UMAXv16i8        "umax {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "6E206400 dnm v";
    UMAXv8i16        "umax {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "6E606400 dnm v";
    UMAXv4i32        "umax {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6EA06400 dnm v";
    SQADDv16i8       "sqadd {0}.16b, {1}.16b, {2}.16b"  (Q) = (Q, Q)                       "4E200C00 dnm v";
    SQADDv8i16       "sqadd {0}.8h, {1}.8h, {2}.8h"     (Q) = (Q, Q)                       "4E600C00 dnm v";
    SQADDv4i32       "sqadd {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "4EA00C00 dnm v";
    SQADDv2i64       "sqadd {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "4EE00C00 dnm v";
    UQADDv16i8       "uqadd {0}.16b, {1}.16b, {2}.16b"  (Q) = (Q, Q)                       "6E200C00 dnm v";
    UQADDv8i16       "uqadd {0}.8h, {1}.8h, {2}.8h"     (Q) = (Q, Q)                       "6E600C00 dnm v";
    UQADDv4i32       "uqadd {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "6EA00C00 dnm v";
    UQADDv2i64       "uqadd {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "6EE00C00 dnm v";
    SQSUBv16i8       "sqsub {0}.16b, {1}.16b, {2}.16b"  (Q) = (Q, Q)                       "4E202C00 dnm v";
    SQSUBv8i16       "sqsub {0}.8h, {1}.8h, {2}.8h"     (Q) = (Q, Q)                       "4E602C00 dnm v";
    SQSUBv4i32       "sqsub {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "4EA02C00 dnm v";
    SQSUBv2i64       "sqsub {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "4EE02C00 dnm v";
    UQSUBv16i8       "uqsub {0}.16b, {1}.16b, {2}.16b"  (Q) = (Q, Q)                       "6E202C00 dnm v";
    UQSUBv8i16       "uqsub {0}.8h, {1}.8h, {2}.8h"     (Q) = (Q, Q)                       "6E602C00 dnm v";
    UQSUBv4i32       "uqsub {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "6EA02C00 dnm v";
    UQSUBv2i64       "uqsub {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "6EE02C00 dnm v";
    CMEQv16i8        "cmeq {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "6E208C00 dnm v";
    CMEQv8i16        "cmeq {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "6E608C00 dnm v";
    CMEQv4i32        "cmeq {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6EA08C00 dnm v";
    CMEQv2i64        "cmeq {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "6EE08C00 dnm v";
    CMGTv16i8        "cmgt {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E203400 dnm v";
    CMGTv8i16        "cmgt {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E603400 dnm v";
    CMGTv4i32        "cmgt {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4EA03400 dnm v";
    CMGTv2i64        "cmgt {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EE03400 dnm v";
    CMHIv16i8        "cmhi {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "6E203400 dnm v";
    CMHIv8i16        "cmhi {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "6E603400 dnm v";
    CMHIv4i32        "cmhi {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6EA03400 dnm v";
    CMHIv2i64        "cmhi {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "6EE03400 dnm v";
    SSHLv16i8        "sshl {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E204400 dnm v";
    SSHLv8i16        "sshl {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E604400 dnm v";
    SSHLv4i32        "sshl {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4EA04400 dnm v";
    SSHLv2i64        "sshl {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EE04400 dnm v";
    USHLv16i8        "ushl {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "6E204400 dnm v";
    USHLv8i16        "ushl {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "6E604400 dnm v";
    USHLv4i32        "ushl {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6EA04400 dnm v";
    USHLv2i64        "ushl {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "6EE04400 dnm v";
    ABSv16i8         "abs {0}.16b, {1}.16b"             (Q) = (Q)                          "4E20B800 dn v";
    ABSv8i16         "abs {0}.8h, {1}.8h"               (Q) = (Q)                          "4E60B800 dn v";
    ABSv4i32         "abs {0}.4s, {1}.4s"               (Q) = (Q)                          "4EA0B800 dn v";
    ABSv2i64         "abs {0}.2d, {1}.2d"               (Q) = (Q)                          "4EE0B800 dn v";
    NEGv16i8         "neg {0}.16b, {1}.16b"             (Q) = (Q)                          "6E20B800 dn v";
    NEGv8i16         "neg {0}.8h, {1}.8h"               (Q) = (Q)                          "6E60B800 dn v";
    NEGv4i32         "neg {0}.4s, {1}.4s"               (Q) = (Q)                          "6EA0B800 dn v";
    NEGv2i64         "neg {0}.2d, {1}.2d"               (Q) = (Q)                          "6EE0B800 dn v";
    SHLv16i8_shift   "shl {0}.16b, {1}.16b, {2}"        (Q) = (Q, BIT8)                    "4F085400 dnr v";
    SHLv8i16_shift   "shl {0}.8h, {1}.8h, {2}"          (Q) = (Q, BIT16)                   "4F105400 dnr v";
    SHLv4i32_shift   "shl {0}.4s, {1}.4s, {2}"          (Q) = (Q, BIT32)                   "4F205400 dnr v";
    SHLv2i64_shift   "shl {0}.2d, {1}.2d, {2}"          (Q) = (Q, BIT64)                   "4F405400 dnr v";
    USHRv16i8_shift  "ushr {0}.16b, {1}.16b, {2}"       (Q) = (Q, BY8)                     "6F080400 dnR v";
    USHRv8i16_shift  "ushr {0}.8h, {1}.8h, {2}"         (Q) = (Q, BY16)                    "6F100400 dnR v";
    USHRv4i32_shift  "ushr {0}.4s, {1}.4s, {2}"         (Q) = (Q, BY32)                    "6F200400 dnR v";
    USHRv2i64_shift  "ushr {0}.2d, {1}.2d, {2}"         (Q) = (Q, BY64)                    "6F400400 dnR v";
    SSHRv16i8_shift  "sshr {0}.16b, {1}.16b, {2}"       (Q) = (Q, BY8)                     "4F080400 dnR v";
    SSHRv8i16_shift  "sshr {0}.8h, {1}.8h, {2}"         (Q) = (Q, BY16)                    "4F100400 dnR v";
    SSHRv4i32_shift  "sshr {0}.4s, {1}.4s, {2}"         (Q) = (Q, BY32)                    "4F200400 dnR v";
    SSHRv2i64_shift  "sshr {0}.2d, {1}.2d, {2}"         (Q) = (Q, BY64)                    "4F400400 dnR v";
    // Float lanes.
    FADDv4f32        "fadd {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4E20D400 dnm v"     ROUNDS;
    FSUBv4f32        "fsub {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4EA0D400 dnm v"     ROUNDS;
    FMULv4f32        "fmul {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6E20DC00 dnm v"     ROUNDS;
    FDIVv4f32        "fdiv {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "6E20FC00 dnm v"     ROUNDS;
    FCMEQv4f32       "fcmeq {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "4E20E400 dnm v"     ROUNDS;
    FCMGEv4f32       "fcmge {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "6E20E400 dnm v"     ROUNDS;
    FCMGTv4f32       "fcmgt {0}.4s, {1}.4s, {2}.4s"     (Q) = (Q, Q)                       "6EA0E400 dnm v"     ROUNDS;
    FNEGv4f32        "fneg {0}.4s, {1}.4s"              (Q) = (Q)                          "6EA0F800 dn v";
    FABSv4f32        "fabs {0}.4s, {1}.4s"              (Q) = (Q)                          "4EA0F800 dn v";
    FSQRTv4f32       "fsqrt {0}.4s, {1}.4s"             (Q) = (Q)                          "6EA1F800 dn v"      ROUNDS;
    SCVTFv4f32       "scvtf {0}.4s, {1}.4s"             (Q) = (Q)                          "4E21D800 dn v"      ROUNDS;
    UCVTFv4f32       "ucvtf {0}.4s, {1}.4s"             (Q) = (Q)                          "6E21D800 dn v"      ROUNDS;
    FCVTZSv4f32      "fcvtzs {0}.4s, {1}.4s"            (Q) = (Q)                          "4EA1B800 dn v"      ROUNDS;
    FCVTZUv4f32      "fcvtzu {0}.4s, {1}.4s"            (Q) = (Q)                          "6EA1B800 dn v"      ROUNDS;
    FADDv2f64        "fadd {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4E60D400 dnm v"     ROUNDS;
    FSUBv2f64        "fsub {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EE0D400 dnm v"     ROUNDS;
    FMULv2f64        "fmul {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "6E60DC00 dnm v"     ROUNDS;
    FDIVv2f64        "fdiv {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "6E60FC00 dnm v"     ROUNDS;
    FCMEQv2f64       "fcmeq {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "4E60E400 dnm v"     ROUNDS;
    FCMGEv2f64       "fcmge {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "6E60E400 dnm v"     ROUNDS;
    FCMGTv2f64       "fcmgt {0}.2d, {1}.2d, {2}.2d"     (Q) = (Q, Q)                       "6EE0E400 dnm v"     ROUNDS;
    FNEGv2f64        "fneg {0}.2d, {1}.2d"              (Q) = (Q)                          "6EE0F800 dn v";
    FABSv2f64        "fabs {0}.2d, {1}.2d"              (Q) = (Q)                          "4EE0F800 dn v";
    FSQRTv2f64       "fsqrt {0}.2d, {1}.2d"             (Q) = (Q)                          "6EE1F800 dn v"      ROUNDS;
    SCVTFv2f64       "scvtf {0}.2d, {1}.2d"             (Q) = (Q)                          "4E61D800 dn v"      ROUNDS;
    UCVTFv2f64       "ucvtf {0}.2d, {1}.2d"             (Q) = (Q)                          "6E61D800 dn v"      ROUNDS;
    FCVTZSv2f64      "fcvtzs {0}.2d, {1}.2d"            (Q) = (Q)                          "4EE1B800 dn v"      ROUNDS;
    FCVTZUv2f64      "fcvtzu {0}.2d, {1}.2d"            (Q) = (Q)                          "6EE1B800 dn v"      ROUNDS;
    // Shuffles.
    ZIP1v16i8        "zip1 {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E003800 dnm v";
    ZIP1v8i16        "zip1 {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E403800 dnm v";
    ZIP1v4i32        "zip1 {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4E803800 dnm v";
    ZIP1v2i64        "zip1 {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EC03800 dnm v";
    ZIP2v16i8        "zip2 {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E007800 dnm v";
    ZIP2v8i16        "zip2 {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E407800 dnm v";
    ZIP2v4i32        "zip2 {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4E807800 dnm v";
    ZIP2v2i64        "zip2 {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EC07800 dnm v";
    UZP1v16i8        "uzp1 {0}.16b, {1}.16b, {2}.16b"   (Q) = (Q, Q)                       "4E001800 dnm v";
    UZP1v8i16        "uzp1 {0}.8h, {1}.8h, {2}.8h"      (Q) = (Q, Q)                       "4E401800 dnm v";
    UZP1v4i32        "uzp1 {0}.4s, {1}.4s, {2}.4s"      (Q) = (Q, Q)                       "4E801800 dnm v";
    UZP1v2i64        "uzp1 {0}.2d, {1}.2d, {2}.2d"      (Q) = (Q, Q)                       "4EC01800 dnm v";
    EXTv16i8         "ext {0}.16b, {1}.16b, {2}.16b, {3}" (Q) = (Q, Q, BIT16)                "6E000000 dnme v";
    TBLv16i8One      "tbl {0}.16b, <{1}.16b>, {2}.16b"  (Q) = (Q, Q)                       "4E000000 dnm v";
    DUPv4i32gpr      "dup {0}.4s, {1}"                  (Q) = (W)                          "4E040C00 dn v";
    DUPv2i64gpr      "dup {0}.2d, {1}"                  (Q) = (X)                          "4E080C00 dn v";
    DUPv4i32lane     "dup {0}.4s, {1}.s[{2}]"           (Q) = (Q, LANE32)                  "4E040400 dnM v";
    DUPv2i64lane     "dup {0}.2d, {1}.d[{2}]"           (Q) = (Q, FLAG)                    "4E080400 dnL v";
    INSvi32lane      "ins {0}.s[{2}], {3}.s[0]"         (Q) = (Q, LANE32, Q, ZERO)         "6E040400 d-Mn- v"   TIED;
    INSvi64lane      "ins {0}.d[{2}], {3}.d[0]"         (Q) = (Q, FLAG, Q, ZERO)           "6E080400 d-Ln- v"   TIED;
    INSvi32gpr       "ins {0}.s[{2}], {3}"              (Q) = (Q, LANE32, W)               "4E041C00 d-Mn v"    TIED;
    UMOVvi32         "umov {0}, {1}.s[{2}]"             (W) = (Q, LANE32)                  "0E043C00 dnM v";
    INSvi64gpr       "ins {0}.d[{2}], {3}"              (Q) = (Q, FLAG, X)                 "4E081C00 d-Ln v"    TIED;
    UMOVvi64         "umov {0}, {1}.d[{2}]"             (X) = (Q, FLAG)                    "4E083C00 dnL v";
}
