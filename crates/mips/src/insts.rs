//! The instruction table. Names and operand order are LLVM's, except for `READ_COUNTER`, the moves of `$fcr31` and
//! the rows that are several instructions.
//!
//! A row is: name, assembly, `(results) = (inputs)`, encoding, effects. In the assembly, `{n}` is the nth slot.
//! `encoding.rs` explains the encodings.

#![allow(non_upper_case_globals)]

use super::encoding::Encoding;
use super::regs::{self, A0, A1, A2, A3, AC0, AT, FCC0, FCR31, GP, HI0, HWR29, LO0, RA, SP, T9, V0};
use mirlin_mir::{InstDesc, Opcode, Slot, Traits, op};
use mirlin_target::rows::{Effects, instructions};

const R: Slot = Slot::Reg(regs::GPR32);
const BASE: Slot = Slot::Base(regs::GPR32);
const S: Slot = Slot::Reg(regs::FGR32);
const D: Slot = Slot::Reg(regs::AFGR64);
const CC: Slot = Slot::Fixed(FCC0);
const THREAD: Slot = Slot::Fixed(HWR29);
const LABEL: Slot = Slot::Block;
const SYMBOL: Slot = Slot::Symbol;
const OFFSET: Slot = Slot::Displacement;
const S16: Slot = Slot::Imm(-0x8000, 0x7fff);
const U16: Slot = Slot::Imm(0, 0xffff);
const BIT: Slot = Slot::Imm(0, 31);
const WIDTH: Slot = Slot::Imm(1, 32);
const ZERO: Slot = Slot::Imm(0, 0);
const HALF: Slot = Slot::Imm(0, 1);
const CODE: Slot = Slot::Imm(0, 1023);
const SIZE: Slot = Slot::Imm(0, 1 << 30);
/// From the lowest, its bits stand for unordered, equal, less, and signalling on a NaN.
const RELATION: Slot = Slot::Imm(0, 15);

const TIED: Effects = Effects::of(Traits::TIED);
/// The result may keep some or all of the last input.
const KEEPS: Effects = Effects::of(Traits::TIED_LAST);
const LOAD: Effects = Effects::of(Traits::LOADS);
const STORE: Effects = Effects::of(Traits::STORES);
const EFFECT: Effects = Effects::of(Traits::EFFECT);
const PSEUDO: Effects = Effects::of(Traits::PSEUDO);
const ACCUMULATES: Effects = Effects::regs(&[], &[HI0, LO0]);
const COLLECTS: Effects = Effects::regs(&[AC0], &[]);
/// Reads the modes of the float unit, as LLVM has it.
const MODAL: Effects = Effects::regs(&[FCR31], &[]);
const SETS_MODES: Effects = Effects::regs(&[], &[FCR31, FCC0]);
const COMPARES: Effects = Effects::regs(&[FCR31], &[FCC0]);
/// Replaces the bits of the word at a0 that are under the mask a3 by a2, if they are a1. Leaves those found in v0.
const EXCHANGE: Effects = Effects::regs(&[A0, A1, A2, A3], &[V0, AT]).and(LOAD).and(STORE).and(EFFECT);
/// It must be the first instruction of its function, whose address is in t9.
const FINDS_GOT: Effects = Effects::regs(&[T9], &[GP]).and(EFFECT);
/// Goes down to the address in t8.
const PROBES: Effects = Effects::regs(&[SP, regs::T8], &[AT, regs::V1]).and(EFFECT);
/// Lowers the stack pointer to the other register, and reads each page on the way.
const DESCENDS: Effects = Effects::regs(&[SP, regs::T8], &[SP]).and(EFFECT);
const BRANCH: Effects = Effects::of(Traits::TERMINATOR.union(Traits::DELAYED));
/// Any direct branch may become a long one, which jumps through at.
pub(super) const DIRECT: Effects = Effects::regs(&[], &[AT]).and(BRANCH);
const ENDS: Effects = Effects::of(Traits::BARRIER);
const JUMP: Effects = BRANCH.and(ENDS);
/// Needs ra pushed in 8 bytes, and pops it. It fills its own delay slots.
const LONG: Effects = Effects::regs(&[SP], &[AT]).and(Effects::of(Traits::TERMINATOR)).and(ENDS).and(LOAD);
const INDIRECT: Effects = Effects::of(Traits::INDIRECT.union(Traits::VARIADIC));
const RETURN: Effects = JUMP.and(Effects::of(Traits::RETURN));
const LINKED: Effects = Effects::regs(&[RA], &[]);
const CALL: Effects = Effects::regs(&[SP], &[RA]).and(Effects::of(Traits::CALL.union(Traits::DELAYED)));
const TAIL_CALL: Effects = RETURN.and(Effects::of(Traits::CALL));
const CALL_FRAME: Effects = Effects::regs(&[SP], &[SP]).and(PSEUDO);

instructions! {
    Encoding;

    // Arithmetic and logic.
    ADDu             "addu {0}, {1}, {2}"         (R) = (R, R)                 "00000021 dst";
    SUBu             "subu {0}, {1}, {2}"         (R) = (R, R)                 "00000023 dst";
    AND              "and {0}, {1}, {2}"          (R) = (R, R)                 "00000024 dst";
    OR               "or {0}, {1}, {2}"           (R) = (R, R)                 "00000025 dst";
    XOR              "xor {0}, {1}, {2}"          (R) = (R, R)                 "00000026 dst";
    NOR              "nor {0}, {1}, {2}"          (R) = (R, R)                 "00000027 dst";
    SLT              "slt {0}, {1}, {2}"          (R) = (R, R)                 "0000002A dst";
    SLTu             "sltu {0}, {1}, {2}"         (R) = (R, R)                 "0000002B dst";
    ADDiu            "addiu {0}, {1}, {2}"        (R) = (BASE, OFFSET)         "24000000 tsi";
    SLTi             "slti {0}, {1}, {2}"         (R) = (R, S16)               "28000000 tsi";
    SLTiu            "sltiu {0}, {1}, {2}"        (R) = (R, S16)               "2C000000 tsi";
    ANDi             "andi {0}, {1}, {2}"         (R) = (R, U16)               "30000000 tsu";
    ORi              "ori {0}, {1}, {2}"          (R) = (R, U16)               "34000000 tsu";
    XORi             "xori {0}, {1}, {2}"         (R) = (R, U16)               "38000000 tsu";
    LUi              "lui {0}, {1}"               (R) = (OFFSET)               "3C000000 tu";
    NOP              "nop"                        () = ()                      "00000000";

    // Shifts and bits.
    SLL              "sll {0}, {1}, {2}"          (R) = (R, BIT)               "00000000 dth";
    SRL              "srl {0}, {1}, {2}"          (R) = (R, BIT)               "00000002 dth";
    SRA              "sra {0}, {1}, {2}"          (R) = (R, BIT)               "00000003 dth";
    ROTR             "rotr {0}, {1}, {2}"         (R) = (R, BIT)               "00200002 dth";
    SLLV             "sllv {0}, {1}, {2}"         (R) = (R, R)                 "00000004 dts";
    SRLV             "srlv {0}, {1}, {2}"         (R) = (R, R)                 "00000006 dts";
    SRAV             "srav {0}, {1}, {2}"         (R) = (R, R)                 "00000007 dts";
    ROTRV            "rotrv {0}, {1}, {2}"        (R) = (R, R)                 "00000046 dts";
    CLZ              "clz {0}, {1}"               (R) = (R)                    "70000020 bs";
    CLO              "clo {0}, {1}"               (R) = (R)                    "70000021 bs";
    SEB              "seb {0}, {1}"               (R) = (R)                    "7C000420 dt";
    SEH              "seh {0}, {1}"               (R) = (R)                    "7C000620 dt";
    WSBH             "wsbh {0}, {1}"              (R) = (R)                    "7C0000A0 dt";
    EXT              "ext {0}, {1}, {2}, {3}"     (R) = (R, BIT, WIDTH)        "7C000000 tshw";
    INS              "ins {0}, {1}, {2}, {3}"     (R) = (R, BIT, WIDTH, R)     "7C000004 tshe-"   KEEPS;

    // Multiplication and division.
    MUL              "mul {0}, {1}, {2}"          (R) = (R, R)                 "70000002 dst"     ACCUMULATES;
    MULT             "mult {0}, {1}"              () = (R, R)                  "00000018 st"      ACCUMULATES;
    MULTu            "multu {0}, {1}"             () = (R, R)                  "00000019 st"      ACCUMULATES;
    SDIV             "div $zero, {0}, {1}"        () = (R, R)                  "0000001A st"      ACCUMULATES;
    UDIV             "divu $zero, {0}, {1}"       () = (R, R)                  "0000001B st"      ACCUMULATES;
    MFHI             "mfhi {0}"                   (R) = ()                     "00000010 d"       COLLECTS;
    MFLO             "mflo {0}"                   (R) = ()                     "00000012 d"       COLLECTS;

    // Conditional moves.
    MOVZ_I_I         "movz {0}, {1}, {2}"         (R) = (R, R, R)              "0000000A dst-"    KEEPS;
    MOVZ_I_S         "movz.s {0}, {1}, {2}"       (S) = (S, R, S)              "46000012 hdt-"    KEEPS;
    MOVZ_I_D32       "movz.d {0}, {1}, {2}"       (D) = (D, R, D)              "46200012 hdt-"    KEEPS;
    MOVN_I_I         "movn {0}, {1}, {2}"         (R) = (R, R, R)              "0000000B dst-"    KEEPS;
    MOVN_I_S         "movn.s {0}, {1}, {2}"       (S) = (S, R, S)              "46000013 hdt-"    KEEPS;
    MOVN_I_D32       "movn.d {0}, {1}, {2}"       (D) = (D, R, D)              "46200013 hdt-"    KEEPS;
    MOVF_I           "movf {0}, {1}, {2}"         (R) = (R, CC, R)             "00000001 ds--"    KEEPS;
    MOVF_S           "movf.s {0}, {1}, {2}"       (S) = (S, CC, S)             "46000011 hd--"    KEEPS;
    MOVF_D32         "movf.d {0}, {1}, {2}"       (D) = (D, CC, D)             "46200011 hd--"    KEEPS;
    MOVT_I           "movt {0}, {1}, {2}"         (R) = (R, CC, R)             "00010001 ds--"    KEEPS;
    MOVT_S           "movt.s {0}, {1}, {2}"       (S) = (S, CC, S)             "46010011 hd--"    KEEPS;
    MOVT_D32         "movt.d {0}, {1}, {2}"       (D) = (D, CC, D)             "46210011 hd--"    KEEPS;

    // Memory.
    LB               "lb {0}, {2}({1})"           (R) = (BASE, OFFSET)         "80000000 tsi"     LOAD;
    LH               "lh {0}, {2}({1})"           (R) = (BASE, OFFSET)         "84000000 tsi"     LOAD;
    LW               "lw {0}, {2}({1})"           (R) = (BASE, OFFSET)         "8C000000 tsi"     LOAD;
    LBu              "lbu {0}, {2}({1})"          (R) = (BASE, OFFSET)         "90000000 tsi"     LOAD;
    LHu              "lhu {0}, {2}({1})"          (R) = (BASE, OFFSET)         "94000000 tsi"     LOAD;
    LWC1             "lwc1 {0}, {2}({1})"         (S) = (BASE, OFFSET)         "C4000000 tsi"     LOAD;
    LDC1             "ldc1 {0}, {2}({1})"         (D) = (BASE, OFFSET)         "D4000000 tsi"     LOAD;
    LWL              "lwl {0}, {2}({1})"          (R) = (BASE, OFFSET, R)      "88000000 tsi-"    LOAD | KEEPS;
    LWR              "lwr {0}, {2}({1})"          (R) = (BASE, OFFSET, R)      "98000000 tsi-"    LOAD | KEEPS;
    SB               "sb {0}, {2}({1})"           () = (R, BASE, OFFSET)       "A0000000 tsi"     STORE;
    SH               "sh {0}, {2}({1})"           () = (R, BASE, OFFSET)       "A4000000 tsi"     STORE;
    SW               "sw {0}, {2}({1})"           () = (R, BASE, OFFSET)       "AC000000 tsi"     STORE;
    SWL              "swl {0}, {2}({1})"          () = (R, BASE, OFFSET)       "A8000000 tsi"     STORE;
    SWR              "swr {0}, {2}({1})"          () = (R, BASE, OFFSET)       "B8000000 tsi"     STORE;
    SWC1             "swc1 {0}, {2}({1})"         () = (S, BASE, OFFSET)       "E4000000 tsi"     STORE;
    SDC1             "sdc1 {0}, {2}({1})"         () = (D, BASE, OFFSET)       "F4000000 tsi"     STORE;
    SYNC             "sync {0}"                   () = (BIT)                   "0000000F h"       EFFECT;
    CAS_LOOP         "sync; 1: ll $at, 0($a0); and $v0, $at, $a3; bne $v0, $a1, 2f; xor $at, $at, $v0; \
                      or $at, $at, $a2; sc $at, 0($a0); beqz $at, 1b; nop; 2: sync"
                     () = () "0000000F; C0810000; 00271024; 14450005; 00220826; 00260825; E0810000; 1020FFF9; 00000000; 0000000F" EXCHANGE;
    RDHWR            "rdhwr {0}, $29"             (R) = (THREAD, ZERO)         "7C00E83B t--"     EFFECT;
    READ_COUNTER     "rdhwr {0}, $2"              (R) = ()                     "7C00103B t"       EFFECT;
    READ_FCR31       "cfc1 {0}, $31"              (R) = ()                     "4440F800 t"       EFFECT | MODAL;
    WRITE_FCR31      "ctc1 {0}, $31"              () = (R)                     "44C0F800 t"       EFFECT | SETS_MODES;
    SETUP_GP         "lui $gp, %hi({0}); addiu $gp, $gp, %lo({0}); addu $gp, $gp, $t9"
                     () = (SYMBOL) "3C1C0000 H; 279C0000 L; 0399E021 -" FINDS_GOT;
    PROBE_LOOP "1: addiu $sp, $sp, -4096; bne $sp, $t8, 1b; lw $zero, 0($sp)"
               () = () "27BDF000; 17B8FFFE; 8FA00000" DESCENDS;
    // Only stored MIR has this one.
    STACK_PROBE      "move $at, $sp; 1: addiu $at, $at, -4096; sltu $v1, $t8, $at; bnez $v1, 1b; lw $zero, 0($at)"
                     () = () "03A00825; 2421F000; 0301182B; 1460FFFD; 8C200000" PROBES;

    // Branches and calls.
    B                "b {0}"                      () = (LABEL)                 "10000000 p"       DIRECT | ENDS;
    J                "j {0}"                      () = (LABEL)                 "08000000 j"       DIRECT | ENDS;
    BEQ              "beq {0}, {1}, {2}"          () = (R, R, LABEL)           "10000000 stp"     DIRECT;
    BNE              "bne {0}, {1}, {2}"          () = (R, R, LABEL)           "14000000 stp"     DIRECT;
    BLEZ             "blez {0}, {1}"              () = (R, LABEL)              "18000000 sp"      DIRECT;
    BGTZ             "bgtz {0}, {1}"              () = (R, LABEL)              "1C000000 sp"      DIRECT;
    BLTZ             "bltz {0}, {1}"              () = (R, LABEL)              "04000000 sp"      DIRECT;
    BGEZ             "bgez {0}, {1}"              () = (R, LABEL)              "04010000 sp"      DIRECT;
    BC1F             "bc1f {1}"                   () = (CC, LABEL)             "45000000 -p"      DIRECT;
    BC1T             "bc1t {1}"                   () = (CC, LABEL)             "45010000 -p"      DIRECT;
    LONG_BRANCH      "lui $at, %hi({0}-1f); bal 1f; addiu $at, $at, %lo({0}-1f); \
                      1: addu $at, $ra, $at; lw $ra, 0($sp); jr $at; addiu $sp, $sp, 8"
                     () = (LABEL) "3C010000 P; 04110001 -; 24210000 Q; 03E10821 -; 8FBF0000 -; 00200008 -; 27BD0008 -" LONG;
    PseudoIndirectBranch "jr {0}"                     () = (R)                     "00000008 s"       JUMP | INDIRECT;
    RetRA            "jr $ra"                     () = ()                      "03E00008"         RETURN | LINKED;
    PseudoReturn     "jr {0}"                     () = (R)                     "00000008 s"       RETURN;
    JAL              "jal {0}"                    () = (SYMBOL)                "0C000000 j"       CALL;
    JALRPseudo       "jalr {0}"                   () = (R)                     "0000F809 s"       CALL;
    TAILCALL         "j {0}"                      () = (SYMBOL)                "08000000 j"       TAIL_CALL;
    TAILCALLREG      "jr {0}"                     () = (R)                     "00000008 s"       TAIL_CALL;
    TRAP             "break"                      () = ()                      "0000000D"         EFFECT;
    TEQ              "teq {0}, {1}, {2}"          () = (R, R, CODE)            "00000034 sth"     EFFECT;
    TLTU             "tltu {0}, {1}, {2}"         () = (R, R, CODE)            "00000033 sth"     EFFECT;
    ADJCALLSTACKDOWN ""                           () = (SIZE, SIZE)            ""                 CALL_FRAME;
    ADJCALLSTACKUP   ""                           () = (SIZE, SIZE)            ""                 CALL_FRAME;

    // Floats.
    FADD_S           "add.s {0}, {1}, {2}"        (S) = (S, S)                 "46000000 hdt"     MODAL;
    FSUB_S           "sub.s {0}, {1}, {2}"        (S) = (S, S)                 "46000001 hdt"     MODAL;
    FMUL_S           "mul.s {0}, {1}, {2}"        (S) = (S, S)                 "46000002 hdt"     MODAL;
    FDIV_S           "div.s {0}, {1}, {2}"        (S) = (S, S)                 "46000003 hdt"     MODAL;
    FSQRT_S          "sqrt.s {0}, {1}"            (S) = (S)                    "46000004 hd"      MODAL;
    FABS_S           "abs.s {0}, {1}"             (S) = (S)                    "46000005 hd"      MODAL;
    FMOV_S           "mov.s {0}, {1}"             (S) = (S)                    "46000006 hd"      MODAL;
    FNEG_S           "neg.s {0}, {1}"             (S) = (S)                    "46000007 hd"      MODAL;
    TRUNC_W_S        "trunc.w.s {0}, {1}"         (S) = (S)                    "4600000D hd"      MODAL;
    CVT_S_W          "cvt.s.w {0}, {1}"           (S) = (S)                    "46800020 hd"      MODAL;
    FCMP_S32         "c.{2}.s {0}, {1}"           () = (S, S, RELATION)        "46000030 dtc"     COMPARES;
    FADD_D32         "add.d {0}, {1}, {2}"        (D) = (D, D)                 "46200000 hdt"     MODAL;
    FSUB_D32         "sub.d {0}, {1}, {2}"        (D) = (D, D)                 "46200001 hdt"     MODAL;
    FMUL_D32         "mul.d {0}, {1}, {2}"        (D) = (D, D)                 "46200002 hdt"     MODAL;
    FDIV_D32         "div.d {0}, {1}, {2}"        (D) = (D, D)                 "46200003 hdt"     MODAL;
    FSQRT_D32        "sqrt.d {0}, {1}"            (D) = (D)                    "46200004 hd"      MODAL;
    FABS_D32         "abs.d {0}, {1}"             (D) = (D)                    "46200005 hd"      MODAL;
    FMOV_D32         "mov.d {0}, {1}"             (D) = (D)                    "46200006 hd"      MODAL;
    FNEG_D32         "neg.d {0}, {1}"             (D) = (D)                    "46200007 hd"      MODAL;
    TRUNC_W_D32      "trunc.w.d {0}, {1}"         (S) = (D)                    "4620000D hd"      MODAL;
    CVT_D32_W        "cvt.d.w {0}, {1}"           (D) = (S)                    "46800021 hd"      MODAL;
    FCMP_D32         "c.{2}.d {0}, {1}"           () = (D, D, RELATION)        "46200030 dtc"     COMPARES;
    CVT_S_D32        "cvt.s.d {0}, {1}"           (S) = (D)                    "46200020 hd"      MODAL;
    CVT_D32_S        "cvt.d.s {0}, {1}"           (D) = (S)                    "46000021 hd"      MODAL;
    MFC1             "mfc1 {0}, {1}"              (R) = (S)                    "44000000 td";
    MTC1             "mtc1 {1}, {0}"              (S) = (R)                    "44800000 dt";
    MFHC1_D32        "mfhc1 {0}, {1}"             (R) = (D)                    "44600000 td";
    MTHC1_D32        "mthc1 {2}, {0}"             (D) = (D, R)                 "44E00000 d-t"     TIED;
    BuildPairF64     ""                           (D) = (R, R)                 ""                 PSEUDO;
    ExtractElementF64 ""                           (R) = (D, HALF)              ""                 PSEUDO;
}
