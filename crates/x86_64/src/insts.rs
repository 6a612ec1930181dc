//! The instruction table. Names and operand order are LLVM's, except for the sequences and x87's.
//!
//! A row is: name, assembly, `(results) = (inputs)`, encoding, effects.
//! In the assembly, `{n}` is the nth slot; a bare mnemonic is followed by its operands in AT&T order.
//! `encoding.rs` explains the encodings.

#![allow(non_upper_case_globals)]

use super::encoding::Encoding;
use super::regs::{self, AL, AX, CL, EAX, EDX, EFLAGS, MXCSR, R11, RAX, RDX, RSP, SSP};
use mirlin_mir::{InstDesc, Opcode, Slot, Traits, op};
use mirlin_target::rows::{Effects, instructions};

const R8: Slot = Slot::Reg(regs::GR8);
const R16: Slot = Slot::Reg(regs::GR16);
const R32: Slot = Slot::Reg(regs::GR32);
const R64: Slot = Slot::Reg(regs::GR64);
const F32: Slot = Slot::Reg(regs::FR32);
const F64: Slot = Slot::Reg(regs::FR64);
const V128: Slot = Slot::Reg(regs::VR128);
const MEM: Slot = Slot::Address;
const LABEL: Slot = Slot::Block;
const SYMBOL: Slot = Slot::Symbol;
const CC: Slot = Slot::Imm(0, 15);
const ZERO: Slot = Slot::Imm(0, 0);
const SIZE: Slot = Slot::Imm(0, 1 << 30);
// An immediate as wide as its operation may be written signed or unsigned.
const I8: Slot = Slot::Imm(i8::MIN as i64, u8::MAX as i64);
const I16: Slot = Slot::Imm(i16::MIN as i64, u16::MAX as i64);
const I32: Slot = Slot::Imm(i32::MIN as i64, u32::MAX as i64);
const I64: Slot = Slot::Imm(i64::MIN, i64::MAX);
const S32: Slot = Slot::Imm(i32::MIN as i64, i32::MAX as i64);
const U8: Slot = Slot::Imm(0, u8::MAX as i64);
const DEPTH: Slot = Slot::Imm(i32::MIN as i64, -4096);

const TIED: Effects = Effects::of(Traits::TIED);
const LOAD: Effects = Effects::of(Traits::LOADS);
const STORE: Effects = Effects::of(Traits::STORES);
const EFFECT: Effects = Effects::of(Traits::EFFECT);
const FLAGS: Effects = Effects::regs(&[], &[EFLAGS]);
const TESTS: Effects = Effects::regs(&[EFLAGS], &[]);
const CARRIES: Effects = FLAGS.and(TESTS);
const UPDATE: Effects = FLAGS.and(LOAD).and(STORE);
const BY_CL: Effects = Effects::regs(&[CL], &[EFLAGS]);
const STACK: Effects = Effects::regs(&[RSP], &[RSP]);
const PROBES: Effects = Effects::regs(&[RSP], &[R11, EFLAGS]).and(EFFECT);
/// Lowers the stack pointer to the other register, and reads each page on the way.
const DESCENDS: Effects = Effects::regs(&[RSP, R11], &[RSP, EFLAGS]).and(EFFECT);
/// Takes a buffer that has a frame pointer, an address to go on at, and a stack pointer.
const NONLOCAL: Effects = Effects::regs(&[regs::RDI], &[]).and(EFFECT);
const RETURNS_TWICE: Effects = NONLOCAL.and(Effects::of(Traits::CALL));
const ROUNDS: Effects = Effects::regs(&[MXCSR], &[]);
const SETS_MODES: Effects = Effects::regs(&[], &[MXCSR]);
const COUNTS: Effects = Effects::regs(&[], &[RAX, RDX]);
const COMPARES: Effects = Effects::regs(&[MXCSR], &[EFLAGS]);
const MULTIPLY32: Effects = Effects::regs(&[EAX], &[EAX, EDX, EFLAGS]);
const MULTIPLY64: Effects = Effects::regs(&[RAX], &[RAX, RDX, EFLAGS]);
const DIVIDE32: Effects = Effects::regs(&[EAX, EDX], &[EAX, EDX, EFLAGS]);
const DIVIDE64: Effects = Effects::regs(&[RAX, RDX], &[RAX, RDX, EFLAGS]);
const WIDEN32: Effects = Effects::regs(&[EAX], &[EAX, EDX]);
const WIDEN64: Effects = Effects::regs(&[RAX], &[RAX, RDX]);
const EXCHANGE8: Effects = Effects::regs(&[AL], &[AL, EFLAGS]).and(LOAD).and(STORE);
const EXCHANGE16: Effects = Effects::regs(&[AX], &[AX, EFLAGS]).and(LOAD).and(STORE);
const EXCHANGE32: Effects = Effects::regs(&[EAX], &[EAX, EFLAGS]).and(LOAD).and(STORE);
const EXCHANGE64: Effects = Effects::regs(&[RAX], &[RAX, EFLAGS]).and(LOAD).and(STORE);
const BRANCH: Effects = TESTS.and(Effects::of(Traits::TERMINATOR));
const JUMP: Effects = Effects::of(Traits::TERMINATOR.union(Traits::BARRIER));
const VARIADIC: Effects = Effects::of(Traits::VARIADIC);
const INDIRECT: Effects = VARIADIC.and(Effects::of(Traits::INDIRECT));
const RETURN: Effects = JUMP.and(Effects::of(Traits::RETURN));
const CALL: Effects = Effects::regs(&[RSP, SSP], &[]).and(Effects::of(Traits::CALL));
const CALL_FRAME: Effects = Effects::regs(&[RSP, SSP], &[RSP, EFLAGS, SSP]).and(Effects::of(Traits::PSEUDO));

instructions! {
    Encoding;

    // Moves.
    MOV8rr           "movb"                   (R8) = (R8)                  "88 mr";
    MOV16rr          "movw"                   (R16) = (R16)                "66 89 mr";
    MOV32rr          "movl"                   (R32) = (R32)                "89 mr";
    MOV64rr          "movq"                   (R64) = (R64)                "W 89 mr";
    MOV8rm           "movb"                   (R8) = (MEM)                 "8A rm"                    LOAD;
    MOV16rm          "movw"                   (R16) = (MEM)                "66 8B rm"                 LOAD;
    MOV32rm          "movl"                   (R32) = (MEM)                "8B rm"                    LOAD;
    MOV64rm          "movq"                   (R64) = (MEM)                "W 8B rm"                  LOAD;
    MOV8mr           "movb"                   () = (MEM, R8)               "88 mr"                    STORE;
    MOV16mr          "movw"                   () = (MEM, R16)              "66 89 mr"                 STORE;
    MOV32mr          "movl"                   () = (MEM, R32)              "89 mr"                    STORE;
    MOV64mr          "movq"                   () = (MEM, R64)              "W 89 mr"                  STORE;
    MOV8mi           "movb"                   () = (MEM, I8)               "C6 /0 mi"                 STORE;
    MOV16mi          "movw"                   () = (MEM, I16)              "66 C7 /0 mi"              STORE;
    MOV32mi          "movl"                   () = (MEM, I32)              "C7 /0 mi"                 STORE;
    MOV64mi32        "movq"                   () = (MEM, S32)              "W C7 /0 mi"               STORE;
    MOV8ri           "movb"                   (R8) = (I8)                  "B0 oi";
    MOV16ri          "movw"                   (R16) = (I16)                "66 B8 oi";
    MOV32ri          "movl"                   (R32) = (I32)                "B8 oi";
    MOV64ri32        "movq"                   (R64) = (S32)                "W C7 /0 mi";
    MOV64ri          "movabsq"                (R64) = (I64)                "W B8 oi";
    MOV32r0          "xorl {0}, {0}"          (R32) = ()                   "31 b"                     FLAGS;
    MOVZX32rr8       "movzbl"                 (R32) = (R8)                 "0F B6 rm";
    MOVZX32rr16      "movzwl"                 (R32) = (R16)                "0F B7 rm";
    MOVSX32rr8       "movsbl"                 (R32) = (R8)                 "0F BE rm";
    MOVSX32rr16      "movswl"                 (R32) = (R16)                "0F BF rm";
    MOVSX64rr8       "movsbq"                 (R64) = (R8)                 "W 0F BE rm";
    MOVSX64rr16      "movswq"                 (R64) = (R16)                "W 0F BF rm";
    MOVSX64rr32      "movslq"                 (R64) = (R32)                "W 63 rm";
    MOVZX32rm8       "movzbl"                 (R32) = (MEM)                "0F B6 rm"                 LOAD;
    MOVZX32rm16      "movzwl"                 (R32) = (MEM)                "0F B7 rm"                 LOAD;
    MOVSX32rm8       "movsbl"                 (R32) = (MEM)                "0F BE rm"                 LOAD;
    MOVSX32rm16      "movswl"                 (R32) = (MEM)                "0F BF rm"                 LOAD;
    MOVSX64rm8       "movsbq"                 (R64) = (MEM)                "W 0F BE rm"               LOAD;
    MOVSX64rm16      "movswq"                 (R64) = (MEM)                "W 0F BF rm"               LOAD;
    MOVSX64rm32      "movslq"                 (R64) = (MEM)                "W 63 rm"                  LOAD;
    LEA64r           "leaq"                   (R64) = (MEM)                "W 8D rm";
    LEA64_32r        "leal"                   (R32) = (MEM)                "8D rm";
    CMOV32rr         "cmov{3}l {2}, {0}"      (R32) = (R32, R32, CC)       "0F 40 r-mc"               TIED | TESTS;
    CMOV64rr         "cmov{3}q {2}, {0}"      (R64) = (R64, R64, CC)       "W 0F 40 r-mc"             TIED | TESTS;
    SETCCr           "set{1} {0}"             (R8) = (CC)                  "0F 90 /0 mc"              TESTS;
    PUSH64r          "pushq"                  () = (R64)                   "50 o"                     STORE | STACK;
    POP64r           "popq"                   (R64) = ()                   "58 o"                     LOAD | STACK;

    // Addition.
    ADD8rr           "addb"                   (R8) = (R8, R8)              "00 m-r"                   TIED | FLAGS;
    ADD8ri           "addb"                   (R8) = (R8, I8)              "80 /0 m-i +a04"           TIED | FLAGS;
    ADD32rr          "addl"                   (R32) = (R32, R32)           "01 m-r"                   TIED | FLAGS;
    ADD64rr          "addq"                   (R64) = (R64, R64)           "W 01 m-r"                 TIED | FLAGS;
    ADD32ri          "addl"                   (R32) = (R32, I32)           "81 /0 m-i +i8 +a05"       TIED | FLAGS;
    ADD64ri32        "addq"                   (R64) = (R64, S32)           "W 81 /0 m-i +i8 +a05"     TIED | FLAGS;
    ADD32rm          "addl"                   (R32) = (R32, MEM)           "03 r-m"                   TIED | FLAGS | LOAD;
    ADD64rm          "addq"                   (R64) = (R64, MEM)           "W 03 r-m"                 TIED | FLAGS | LOAD;
    ADD8mr           "addb"                   () = (MEM, R8)               "00 mr"                    UPDATE;
    ADD16mr          "addw"                   () = (MEM, R16)              "66 01 mr"                 UPDATE;
    ADD32mr          "addl"                   () = (MEM, R32)              "01 mr"                    UPDATE;
    ADD64mr          "addq"                   () = (MEM, R64)              "W 01 mr"                  UPDATE;
    ADD8mi           "addb"                   () = (MEM, I8)               "80 /0 mi"                 UPDATE;
    ADD16mi          "addw"                   () = (MEM, I16)              "66 81 /0 mi +i8"          UPDATE;
    ADD32mi          "addl"                   () = (MEM, I32)              "81 /0 mi +i8"             UPDATE;
    ADD64mi32        "addq"                   () = (MEM, S32)              "W 81 /0 mi +i8"           UPDATE;
    ADC32rr          "adcl"                   (R32) = (R32, R32)           "11 m-r"                   TIED | CARRIES;
    ADC64rr          "adcq"                   (R64) = (R64, R64)           "W 11 m-r"                 TIED | CARRIES;

    // Subtraction.
    SUB8rr           "subb"                   (R8) = (R8, R8)              "28 m-r"                   TIED | FLAGS;
    SUB8ri           "subb"                   (R8) = (R8, I8)              "80 /5 m-i +a2C"           TIED | FLAGS;
    SUB32rr          "subl"                   (R32) = (R32, R32)           "29 m-r"                   TIED | FLAGS;
    SUB64rr          "subq"                   (R64) = (R64, R64)           "W 29 m-r"                 TIED | FLAGS;
    SUB32ri          "subl"                   (R32) = (R32, I32)           "81 /5 m-i +i8 +a2D"       TIED | FLAGS;
    SUB64ri32        "subq"                   (R64) = (R64, S32)           "W 81 /5 m-i +i8 +a2D"     TIED | FLAGS;
    SUB32rm          "subl"                   (R32) = (R32, MEM)           "2B r-m"                   TIED | FLAGS | LOAD;
    SUB64rm          "subq"                   (R64) = (R64, MEM)           "W 2B r-m"                 TIED | FLAGS | LOAD;
    SUB8mr           "subb"                   () = (MEM, R8)               "28 mr"                    UPDATE;
    SUB16mr          "subw"                   () = (MEM, R16)              "66 29 mr"                 UPDATE;
    SUB32mr          "subl"                   () = (MEM, R32)              "29 mr"                    UPDATE;
    SUB64mr          "subq"                   () = (MEM, R64)              "W 29 mr"                  UPDATE;
    SUB8mi           "subb"                   () = (MEM, I8)               "80 /5 mi"                 UPDATE;
    SUB16mi          "subw"                   () = (MEM, I16)              "66 81 /5 mi +i8"          UPDATE;
    SUB32mi          "subl"                   () = (MEM, I32)              "81 /5 mi +i8"             UPDATE;
    SUB64mi32        "subq"                   () = (MEM, S32)              "W 81 /5 mi +i8"           UPDATE;
    SBB32rr          "sbbl"                   (R32) = (R32, R32)           "19 m-r"                   TIED | CARRIES;
    SBB64rr          "sbbq"                   (R64) = (R64, R64)           "W 19 m-r"                 TIED | CARRIES;

    // And.
    AND8rr           "andb"                   (R8) = (R8, R8)              "20 m-r"                   TIED | FLAGS;
    AND8ri           "andb"                   (R8) = (R8, I8)              "80 /4 m-i +a24"           TIED | FLAGS;
    AND32rr          "andl"                   (R32) = (R32, R32)           "21 m-r"                   TIED | FLAGS;
    AND64rr          "andq"                   (R64) = (R64, R64)           "W 21 m-r"                 TIED | FLAGS;
    AND32ri          "andl"                   (R32) = (R32, I32)           "81 /4 m-i +i8 +a25"       TIED | FLAGS;
    AND64ri32        "andq"                   (R64) = (R64, S32)           "W 81 /4 m-i +i8 +a25"     TIED | FLAGS;
    AND32rm          "andl"                   (R32) = (R32, MEM)           "23 r-m"                   TIED | FLAGS | LOAD;
    AND64rm          "andq"                   (R64) = (R64, MEM)           "W 23 r-m"                 TIED | FLAGS | LOAD;
    AND8mr           "andb"                   () = (MEM, R8)               "20 mr"                    UPDATE;
    AND16mr          "andw"                   () = (MEM, R16)              "66 21 mr"                 UPDATE;
    AND32mr          "andl"                   () = (MEM, R32)              "21 mr"                    UPDATE;
    AND64mr          "andq"                   () = (MEM, R64)              "W 21 mr"                  UPDATE;
    AND8mi           "andb"                   () = (MEM, I8)               "80 /4 mi"                 UPDATE;
    AND16mi          "andw"                   () = (MEM, I16)              "66 81 /4 mi +i8"          UPDATE;
    AND32mi          "andl"                   () = (MEM, I32)              "81 /4 mi +i8"             UPDATE;
    AND64mi32        "andq"                   () = (MEM, S32)              "W 81 /4 mi +i8"           UPDATE;

    // Or.
    OR8rr            "orb"                    (R8) = (R8, R8)              "08 m-r"                   TIED | FLAGS;
    OR8ri            "orb"                    (R8) = (R8, I8)              "80 /1 m-i +a0C"           TIED | FLAGS;
    OR32rr           "orl"                    (R32) = (R32, R32)           "09 m-r"                   TIED | FLAGS;
    OR64rr           "orq"                    (R64) = (R64, R64)           "W 09 m-r"                 TIED | FLAGS;
    OR32ri           "orl"                    (R32) = (R32, I32)           "81 /1 m-i +i8 +a0D"       TIED | FLAGS;
    OR64ri32         "orq"                    (R64) = (R64, S32)           "W 81 /1 m-i +i8 +a0D"     TIED | FLAGS;
    OR32rm           "orl"                    (R32) = (R32, MEM)           "0B r-m"                   TIED | FLAGS | LOAD;
    OR64rm           "orq"                    (R64) = (R64, MEM)           "W 0B r-m"                 TIED | FLAGS | LOAD;
    OR8mr            "orb"                    () = (MEM, R8)               "08 mr"                    UPDATE;
    OR16mr           "orw"                    () = (MEM, R16)              "66 09 mr"                 UPDATE;
    OR32mr           "orl"                    () = (MEM, R32)              "09 mr"                    UPDATE;
    OR64mr           "orq"                    () = (MEM, R64)              "W 09 mr"                  UPDATE;
    OR8mi            "orb"                    () = (MEM, I8)               "80 /1 mi"                 UPDATE;
    OR16mi           "orw"                    () = (MEM, I16)              "66 81 /1 mi +i8"          UPDATE;
    OR32mi           "orl"                    () = (MEM, I32)              "81 /1 mi +i8"             UPDATE;
    OR64mi32         "orq"                    () = (MEM, S32)              "W 81 /1 mi +i8"           UPDATE;

    // Exclusive or.
    XOR8rr           "xorb"                   (R8) = (R8, R8)              "30 m-r"                   TIED | FLAGS;
    XOR8ri           "xorb"                   (R8) = (R8, I8)              "80 /6 m-i +a34"           TIED | FLAGS;
    XOR32rr          "xorl"                   (R32) = (R32, R32)           "31 m-r"                   TIED | FLAGS;
    XOR64rr          "xorq"                   (R64) = (R64, R64)           "W 31 m-r"                 TIED | FLAGS;
    XOR32ri          "xorl"                   (R32) = (R32, I32)           "81 /6 m-i +i8 +a35"       TIED | FLAGS;
    XOR64ri32        "xorq"                   (R64) = (R64, S32)           "W 81 /6 m-i +i8 +a35"     TIED | FLAGS;
    XOR32rm          "xorl"                   (R32) = (R32, MEM)           "33 r-m"                   TIED | FLAGS | LOAD;
    XOR64rm          "xorq"                   (R64) = (R64, MEM)           "W 33 r-m"                 TIED | FLAGS | LOAD;
    XOR8mr           "xorb"                   () = (MEM, R8)               "30 mr"                    UPDATE;
    XOR16mr          "xorw"                   () = (MEM, R16)              "66 31 mr"                 UPDATE;
    XOR32mr          "xorl"                   () = (MEM, R32)              "31 mr"                    UPDATE;
    XOR64mr          "xorq"                   () = (MEM, R64)              "W 31 mr"                  UPDATE;
    XOR8mi           "xorb"                   () = (MEM, I8)               "80 /6 mi"                 UPDATE;
    XOR16mi          "xorw"                   () = (MEM, I16)              "66 81 /6 mi +i8"          UPDATE;
    XOR32mi          "xorl"                   () = (MEM, I32)              "81 /6 mi +i8"             UPDATE;
    XOR64mi32        "xorq"                   () = (MEM, S32)              "W 81 /6 mi +i8"           UPDATE;

    // Comparisons.
    CMP8rr           "cmpb"                   () = (R8, R8)                "38 mr"                    FLAGS;
    CMP16rr          "cmpw"                   () = (R16, R16)              "66 39 mr"                 FLAGS;
    CMP32rr          "cmpl"                   () = (R32, R32)              "39 mr"                    FLAGS;
    CMP64rr          "cmpq"                   () = (R64, R64)              "W 39 mr"                  FLAGS;
    CMP8ri           "cmpb"                   () = (R8, I8)                "80 /7 mi +a3C"            FLAGS;
    CMP16ri          "cmpw"                   () = (R16, I16)              "66 81 /7 mi +i8 +a3D"     FLAGS;
    CMP32ri          "cmpl"                   () = (R32, I32)              "81 /7 mi +i8 +a3D"        FLAGS;
    CMP64ri32        "cmpq"                   () = (R64, S32)              "W 81 /7 mi +i8 +a3D"      FLAGS;
    CMP32rm          "cmpl"                   () = (R32, MEM)              "3B rm"                    FLAGS | LOAD;
    CMP64rm          "cmpq"                   () = (R64, MEM)              "W 3B rm"                  FLAGS | LOAD;
    CMP32mr          "cmpl"                   () = (MEM, R32)              "39 mr"                    FLAGS | LOAD;
    CMP64mr          "cmpq"                   () = (MEM, R64)              "W 39 mr"                  FLAGS | LOAD;
    CMP8mi           "cmpb"                   () = (MEM, I8)               "80 /7 mi"                 FLAGS | LOAD;
    CMP16mi          "cmpw"                   () = (MEM, I16)              "66 81 /7 mi +i8"          FLAGS | LOAD;
    CMP32mi          "cmpl"                   () = (MEM, I32)              "81 /7 mi +i8"             FLAGS | LOAD;
    CMP64mi32        "cmpq"                   () = (MEM, S32)              "W 81 /7 mi +i8"           FLAGS | LOAD;
    BT32rr           "btl"                    () = (R32, R32)              "0F A3 mr"                  FLAGS;
    BT64rr           "btq"                    () = (R64, R64)              "W 0F A3 mr"                FLAGS;
    TEST8rr          "testb"                  () = (R8, R8)                "84 mr"                    FLAGS;
    TEST16rr         "testw"                  () = (R16, R16)              "66 85 mr"                 FLAGS;
    TEST32rr         "testl"                  () = (R32, R32)              "85 mr"                    FLAGS;
    TEST64rr         "testq"                  () = (R64, R64)              "W 85 mr"                  FLAGS;
    TEST8ri          "testb"                  () = (R8, I8)                "F6 /0 mi +aA8"            FLAGS;
    TEST32ri         "testl"                  () = (R32, I32)              "F7 /0 mi +aA9"            FLAGS;
    TEST64ri32       "testq"                  () = (R64, S32)              "W F7 /0 mi +aA9"          FLAGS;
    TEST8mi          "testb"                  () = (MEM, I8)               "F6 /0 mi"                 FLAGS | LOAD;
    TEST16mi         "testw"                  () = (MEM, I16)              "66 F7 /0 mi"              FLAGS | LOAD;
    TEST32mi         "testl"                  () = (MEM, I32)              "F7 /0 mi"                 FLAGS | LOAD;
    TEST64mi32       "testq"                  () = (MEM, S32)              "W F7 /0 mi"               FLAGS | LOAD;

    // Multiplication and division.
    IMUL32rr         "imull"                  (R32) = (R32, R32)           "0F AF r-m"                TIED | FLAGS;
    IMUL64rr         "imulq"                  (R64) = (R64, R64)           "W 0F AF r-m"              TIED | FLAGS;
    IMUL32rm         "imull"                  (R32) = (R32, MEM)           "0F AF r-m"                TIED | FLAGS | LOAD;
    IMUL64rm         "imulq"                  (R64) = (R64, MEM)           "W 0F AF r-m"              TIED | FLAGS | LOAD;
    IMUL32rri        "imull"                  (R32) = (R32, I32)           "69 rmi +i8"               FLAGS;
    IMUL64rri32      "imulq"                  (R64) = (R64, S32)           "W 69 rmi +i8"             FLAGS;
    MUL32r           "mull"                   () = (R32)                   "F7 /4 m"                  MULTIPLY32;
    MUL64r           "mulq"                   () = (R64)                   "W F7 /4 m"                MULTIPLY64;
    IMUL32r          "imull"                  () = (R32)                   "F7 /5 m"                  MULTIPLY32;
    IMUL64r          "imulq"                  () = (R64)                   "W F7 /5 m"                MULTIPLY64;
    DIV32r           "divl"                   () = (R32)                   "F7 /6 m"                  DIVIDE32;
    DIV64r           "divq"                   () = (R64)                   "W F7 /6 m"                DIVIDE64;
    IDIV32r          "idivl"                  () = (R32)                   "F7 /7 m"                  DIVIDE32;
    IDIV64r          "idivq"                  () = (R64)                   "W F7 /7 m"                DIVIDE64;
    CDQ              "cltd"                   () = ()                      "99"                       WIDEN32;
    CQO              "cqto"                   () = ()                      "W 99"                     WIDEN64;

    // Shifts and other bit operations.
    SHL32ri          "shll"                   (R32) = (R32, U8)            "C1 /4 m-i +1"             TIED | FLAGS;
    SHL64ri          "shlq"                   (R64) = (R64, U8)            "W C1 /4 m-i +1"           TIED | FLAGS;
    SHL32rCL         "shll %cl, {0}"          (R32) = (R32)                "D3 /4 m-"                 TIED | BY_CL;
    SHL64rCL         "shlq %cl, {0}"          (R64) = (R64)                "W D3 /4 m-"               TIED | BY_CL;
    SHR32ri          "shrl"                   (R32) = (R32, U8)            "C1 /5 m-i +1"             TIED | FLAGS;
    SHR64ri          "shrq"                   (R64) = (R64, U8)            "W C1 /5 m-i +1"           TIED | FLAGS;
    SHR32rCL         "shrl %cl, {0}"          (R32) = (R32)                "D3 /5 m-"                 TIED | BY_CL;
    SHR64rCL         "shrq %cl, {0}"          (R64) = (R64)                "W D3 /5 m-"               TIED | BY_CL;
    SAR32ri          "sarl"                   (R32) = (R32, U8)            "C1 /7 m-i +1"             TIED | FLAGS;
    SAR64ri          "sarq"                   (R64) = (R64, U8)            "W C1 /7 m-i +1"           TIED | FLAGS;
    SAR32rCL         "sarl %cl, {0}"          (R32) = (R32)                "D3 /7 m-"                 TIED | BY_CL;
    SAR64rCL         "sarq %cl, {0}"          (R64) = (R64)                "W D3 /7 m-"               TIED | BY_CL;
    ROL32ri          "roll"                   (R32) = (R32, U8)            "C1 /0 m-i +1"             TIED | FLAGS;
    ROL64ri          "rolq"                   (R64) = (R64, U8)            "W C1 /0 m-i +1"           TIED | FLAGS;
    ROL32rCL         "roll %cl, {0}"          (R32) = (R32)                "D3 /0 m-"                 TIED | BY_CL;
    ROL64rCL         "rolq %cl, {0}"          (R64) = (R64)                "W D3 /0 m-"               TIED | BY_CL;
    ROR32ri          "rorl"                   (R32) = (R32, U8)            "C1 /1 m-i +1"             TIED | FLAGS;
    ROR64ri          "rorq"                   (R64) = (R64, U8)            "W C1 /1 m-i +1"           TIED | FLAGS;
    ROR32rCL         "rorl %cl, {0}"          (R32) = (R32)                "D3 /1 m-"                 TIED | BY_CL;
    ROR64rCL         "rorq %cl, {0}"          (R64) = (R64)                "W D3 /1 m-"               TIED | BY_CL;
    INC32r           "incl"                   (R32) = (R32)                "FF /0 m-"                 TIED | FLAGS;
    INC64r           "incq"                   (R64) = (R64)                "W FF /0 m-"               TIED | FLAGS;
    DEC32r           "decl"                   (R32) = (R32)                "FF /1 m-"                 TIED | FLAGS;
    DEC64r           "decq"                   (R64) = (R64)                "W FF /1 m-"               TIED | FLAGS;
    NEG32r           "negl"                   (R32) = (R32)                "F7 /3 m-"                 TIED | FLAGS;
    NEG64r           "negq"                   (R64) = (R64)                "W F7 /3 m-"               TIED | FLAGS;
    NOT32r           "notl"                   (R32) = (R32)                "F7 /2 m-"                 TIED;
    NOT64r           "notq"                   (R64) = (R64)                "W F7 /2 m-"               TIED;
    BSWAP32r         "bswapl"                 (R32) = (R32)                "0F C8 o-"                 TIED;
    BSWAP64r         "bswapq"                 (R64) = (R64)                "W 0F C8 o-"               TIED;
    POPCNT32rr       "popcntl"                (R32) = (R32)                "F3 0F B8 rm"              FLAGS;
    POPCNT64rr       "popcntq"                (R64) = (R64)                "F3 W 0F B8 rm"            FLAGS;
    BSF32rr          "bsfl"                   (R32) = (R32, R32)           "0F BC r-m"                TIED | FLAGS;
    BSF64rr          "bsfq"                   (R64) = (R64, R64)           "W 0F BC r-m"              TIED | FLAGS;
    BSR32rr          "bsrl"                   (R32) = (R32, R32)           "0F BD r-m"                TIED | FLAGS;
    BSR64rr          "bsrq"                   (R64) = (R64, R64)           "W 0F BD r-m"              TIED | FLAGS;

    // Atomics.
    XCHG8rm          "xchgb"                  (R8) = (R8, MEM)             "86 r-m"                   TIED | LOAD | STORE;
    XCHG16rm         "xchgw"                  (R16) = (R16, MEM)           "66 87 r-m"                TIED | LOAD | STORE;
    XCHG32rm         "xchgl"                  (R32) = (R32, MEM)           "87 r-m"                   TIED | LOAD | STORE;
    XCHG64rm         "xchgq"                  (R64) = (R64, MEM)           "W 87 r-m"                 TIED | LOAD | STORE;
    LXADD8           "lock xaddb {0}, {2}"    (R8) = (R8, MEM)             "F0 0F C0 r-m"             TIED | UPDATE;
    LXADD16          "lock xaddw {0}, {2}"    (R16) = (R16, MEM)           "F0 66 0F C1 r-m"          TIED | UPDATE;
    LXADD32          "lock xaddl {0}, {2}"    (R32) = (R32, MEM)           "F0 0F C1 r-m"             TIED | UPDATE;
    LXADD64          "lock xaddq {0}, {2}"    (R64) = (R64, MEM)           "F0 W 0F C1 r-m"           TIED | UPDATE;
    LCMPXCHG8        "lock cmpxchgb"          () = (MEM, R8)               "F0 0F B0 mr"              EXCHANGE8;
    LCMPXCHG16       "lock cmpxchgw"          () = (MEM, R16)              "F0 66 0F B1 mr"           EXCHANGE16;
    LCMPXCHG32       "lock cmpxchgl"          () = (MEM, R32)              "F0 0F B1 mr"              EXCHANGE32;
    LCMPXCHG64       "lock cmpxchgq"          () = (MEM, R64)              "F0 W 0F B1 mr"            EXCHANGE64;
    MFENCE           "mfence"                 () = ()                      "0F AE F0"                 EFFECT;

    // The processor's state, and hints.
    STMXCSR          "stmxcsr"                () = (MEM)                   "0F AE /3 m"               STORE | EFFECT | ROUNDS;
    LDMXCSR          "ldmxcsr"                () = (MEM)                   "0F AE /2 m"               LOAD | EFFECT | SETS_MODES;
    RDTSC            "rdtsc"                  () = ()                      "0F 31"                    EFFECT | COUNTS;
    ENDBR64          "endbr64"                () = ()                      "F3 0F 1E FA"              EFFECT;
    PAUSE            "pause"                  () = ()                      "F3 90"                    EFFECT;
    PREFETCHNTA      "prefetchnta"            () = (MEM)                   "0F 18 /0 m"               EFFECT;
    PREFETCHT0       "prefetcht0"             () = (MEM)                   "0F 18 /1 m"               EFFECT;
    PREFETCHT1       "prefetcht1"             () = (MEM)                   "0F 18 /2 m"               EFFECT;
    PREFETCHT2       "prefetcht2"             () = (MEM)                   "0F 18 /3 m"               EFFECT;

    // Control flow.
    JMP_1            "jmp"                    () = (LABEL)                 "EB j"                     JUMP;
    JMP_4            "jmp"                    () = (LABEL)                 "E9 l"                     JUMP;
    JCC_1            "j{1} {0}"               () = (LABEL, CC)             "70 jc"                    BRANCH;
    JCC_4            "j{1} {0}"               () = (LABEL, CC)             "0F 80 lc"                 BRANCH;
    JMP64r           "jmpq *{0}"              () = (R64)                   "FF /4 m"                  JUMP | INDIRECT;
    CALL64pcrel32    "callq"                  () = (SYMBOL)                "E8 l"                     CALL;
    CALL64r          "callq *{0}"             () = (R64)                   "FF /2 m"                  CALL;
    TAILJMPd64       "jmp"                    () = (SYMBOL)                "E9 l"                     CALL | RETURN;
    TAILJMPr64       "jmpq *{0}"              () = (R64)                   "FF /4 m"                  CALL | RETURN;
    TCRETURNdi64     "jmp"                    () = (SYMBOL, ZERO)          "E9 l-"                    CALL | RETURN;
    TCRETURNri64     "jmpq *{0}"              () = (R64, ZERO)             "FF /4 m-"                 CALL | RETURN;
    RET              "retq"                   () = (ZERO)                  "C3 -"                     RETURN | VARIADIC;
    RET64            "retq"                   () = ()                      "C3"                       RETURN;
    TRAP             "ud2"                    () = ()                      "0F 0B"                    EFFECT;
    INT3             "int3"                   () = ()                      "CC"                       EFFECT;
    TRAP_IF_BELOW    "jae .+4; ud2"           () = ()                      ""                         EFFECT | TESTS;
    ADJCALLSTACKDOWN64 ""                       () = (SIZE, SIZE, SIZE)      ""                         CALL_FRAME;
    ADJCALLSTACKUP64 ""                       () = (SIZE, SIZE)            ""                         CALL_FRAME;
    TLS_CALL64       "data16 leaq {0}@TLSGD(%rip), %rdi; .short 0x6666; rex64 callq {1}" () = (SYMBOL, SYMBOL)        ""                         CALL;
    TLS_CALL64_GOT "data16 leaq {0}@TLSGD(%rip), %rdi; .short 0x4866; callq *{1}@GOTPCREL(%rip)" () = (SYMBOL, SYMBOL) "" CALL;
    SET_JUMP         "leaq 1f(%rip), %rax; movq %rax, 8(%rdi); xorl %eax, %eax; jmp 2f; 1: movl $1, %eax; 2:" () = () "" RETURNS_TWICE;
    LONG_JUMP        "movq (%rdi), %rbp; movq 16(%rdi), %rsp; jmpq *8(%rdi)" () = () ""               NONLOCAL;
    PROBE_LOOP "subq $4096, %rsp; testb %r11b, (%rsp); cmpq %r11, %rsp; jne .-14" () = () "" DESCENDS;
    // Only stored MIR has this one.
    STACK_PROBE      "xorl %r11d, %r11d; subq $4096, %r11; testb %r11b, (%rsp,%r11); cmpq {0}, %r11; jg .-18" () = (DEPTH) "" PROBES;

    // x87. Its registers are not tracked: these stay in order, and leave its stack empty but for a function's results.
    FLD32m           "flds"                   () = (MEM)                   "D9 /0 m"                  LOAD | EFFECT;
    FLD64m           "fldl"                   () = (MEM)                   "DD /0 m"                  LOAD | EFFECT;
    FLD80m           "fldt"                   () = (MEM)                   "DB /5 m"                  LOAD | EFFECT;
    FSTP32m          "fstps"                  () = (MEM)                   "D9 /3 m"                  STORE | EFFECT;
    FSTP64m          "fstpl"                  () = (MEM)                   "DD /3 m"                  STORE | EFFECT;
    FSTP80m          "fstpt"                  () = (MEM)                   "DB /7 m"                  STORE | EFFECT;
    FADDP            "faddp %st, %st(1)"      () = ()                      "DE C1"                    EFFECT;
    FSUBP            "fsubrp %st, %st(1)"     () = ()                      "DE E9"                    EFFECT;
    FMULP            "fmulp %st, %st(1)"      () = ()                      "DE C9"                    EFFECT;
    FDIVP            "fdivrp %st, %st(1)"     () = ()                      "DE F9"                    EFFECT;
    FSQRT            "fsqrt"                  () = ()                      "D9 FA"                    EFFECT;
    FNSTCW16m        "fnstcw"                 () = (MEM)                   "D9 /7 m"                  STORE | EFFECT;
    FLDCW16m         "fldcw"                  () = (MEM)                   "D9 /5 m"                  LOAD | EFFECT;

    // Floats.
    MOVSSrm_alt      "movss"                  (F32) = (MEM)                "F3 0F 10 rm"              LOAD;
    MOVSDrm_alt      "movsd"                  (F64) = (MEM)                "F2 0F 10 rm"              LOAD;
    MOVSSmr          "movss"                  () = (MEM, F32)              "F3 0F 11 mr"              STORE;
    MOVSDmr          "movsd"                  () = (MEM, F64)              "F2 0F 11 mr"              STORE;
    FsFLD0SS         "xorps {0}, {0}"         (F32) = ()                   "0F 57 b";
    FsFLD0SD         "xorps {0}, {0}"         (F64) = ()                   "0F 57 b";
    ADDSSrr          "addss"                  (F32) = (F32, F32)           "F3 0F 58 r-m"             TIED | ROUNDS;
    ADDSSrm          "addss"                  (F32) = (F32, MEM)           "F3 0F 58 r-m"             TIED | ROUNDS | LOAD;
    ADDSDrr          "addsd"                  (F64) = (F64, F64)           "F2 0F 58 r-m"             TIED | ROUNDS;
    ADDSDrm          "addsd"                  (F64) = (F64, MEM)           "F2 0F 58 r-m"             TIED | ROUNDS | LOAD;
    SUBSSrr          "subss"                  (F32) = (F32, F32)           "F3 0F 5C r-m"             TIED | ROUNDS;
    SUBSSrm          "subss"                  (F32) = (F32, MEM)           "F3 0F 5C r-m"             TIED | ROUNDS | LOAD;
    SUBSDrr          "subsd"                  (F64) = (F64, F64)           "F2 0F 5C r-m"             TIED | ROUNDS;
    SUBSDrm          "subsd"                  (F64) = (F64, MEM)           "F2 0F 5C r-m"             TIED | ROUNDS | LOAD;
    MULSSrr          "mulss"                  (F32) = (F32, F32)           "F3 0F 59 r-m"             TIED | ROUNDS;
    MULSSrm          "mulss"                  (F32) = (F32, MEM)           "F3 0F 59 r-m"             TIED | ROUNDS | LOAD;
    MULSDrr          "mulsd"                  (F64) = (F64, F64)           "F2 0F 59 r-m"             TIED | ROUNDS;
    MULSDrm          "mulsd"                  (F64) = (F64, MEM)           "F2 0F 59 r-m"             TIED | ROUNDS | LOAD;
    DIVSSrr          "divss"                  (F32) = (F32, F32)           "F3 0F 5E r-m"             TIED | ROUNDS;
    DIVSSrm          "divss"                  (F32) = (F32, MEM)           "F3 0F 5E r-m"             TIED | ROUNDS | LOAD;
    DIVSDrr          "divsd"                  (F64) = (F64, F64)           "F2 0F 5E r-m"             TIED | ROUNDS;
    DIVSDrm          "divsd"                  (F64) = (F64, MEM)           "F2 0F 5E r-m"             TIED | ROUNDS | LOAD;
    MINSSrr          "minss"                  (F32) = (F32, F32)           "F3 0F 5D r-m"              TIED | ROUNDS;
    MINSDrr          "minsd"                  (F64) = (F64, F64)           "F2 0F 5D r-m"              TIED | ROUNDS;
    MAXSSrr          "maxss"                  (F32) = (F32, F32)           "F3 0F 5F r-m"              TIED | ROUNDS;
    MAXSDrr          "maxsd"                  (F64) = (F64, F64)           "F2 0F 5F r-m"              TIED | ROUNDS;
    SQRTSSr          "sqrtss"                 (F32) = (F32)                "F3 0F 51 rm"              ROUNDS;
    SQRTSDr          "sqrtsd"                 (F64) = (F64)                "F2 0F 51 rm"              ROUNDS;
    UCOMISSrr        "ucomiss"                () = (F32, F32)              "0F 2E rm"                 COMPARES;
    UCOMISDrr        "ucomisd"                () = (F64, F64)              "66 0F 2E rm"              COMPARES;
    CVTSS2SDrr       "cvtss2sd"               (F64) = (F32)                "F3 0F 5A rm"              ROUNDS;
    CVTSD2SSrr       "cvtsd2ss"               (F32) = (F64)                "F2 0F 5A rm"              ROUNDS;
    CVTSI2SSrr       "cvtsi2ssl"              (F32) = (R32)                "F3 0F 2A rm"              ROUNDS;
    CVTSI642SSrr     "cvtsi2ssq"              (F32) = (R64)                "F3 W 0F 2A rm"            ROUNDS;
    CVTSI2SDrr       "cvtsi2sdl"              (F64) = (R32)                "F2 0F 2A rm";
    CVTSI642SDrr     "cvtsi2sdq"              (F64) = (R64)                "F2 W 0F 2A rm"            ROUNDS;
    CVTSI2SSrr_Int   "cvtsi2ssl"              (V128) = (V128, R32)         "F3 0F 2A r-m"             TIED | ROUNDS;
    CVTSI642SSrr_Int "cvtsi2ssq"              (V128) = (V128, R64)         "F3 W 0F 2A r-m"           TIED | ROUNDS;
    CVTSI2SDrr_Int   "cvtsi2sdl"              (V128) = (V128, R32)         "F2 0F 2A r-m"             TIED;
    CVTSI642SDrr_Int "cvtsi2sdq"              (V128) = (V128, R64)         "F2 W 0F 2A r-m"           TIED | ROUNDS;
    CVTTSS2SIrr      "cvttss2si"              (R32) = (F32)                "F3 0F 2C rm"              ROUNDS;
    CVTTSS2SI64rr    "cvttss2si"              (R64) = (F32)                "F3 W 0F 2C rm"            ROUNDS;
    CVTTSD2SIrr      "cvttsd2si"              (R32) = (F64)                "F2 0F 2C rm"              ROUNDS;
    CVTTSD2SI64rr    "cvttsd2si"              (R64) = (F64)                "F2 W 0F 2C rm"            ROUNDS;
    MOVDI2SSrr       "movd"                   (F32) = (R32)                "66 0F 6E rm";
    MOVSS2DIrr       "movd"                   (R32) = (F32)                "66 0F 7E mr";
    MOV64toSDrr      "movq"                   (F64) = (R64)                "66 W 0F 6E rm";
    MOVSDto64rr      "movq"                   (R64) = (F64)                "66 W 0F 7E mr";

    // Whole vector registers.
    MOVAPSrr         "movaps"                 (V128) = (V128)              "0F 28 rm";
    MOVUPSrm         "movups"                 (V128) = (MEM)               "0F 10 rm"                 LOAD;
    MOVUPSmr         "movups"                 () = (MEM, V128)             "0F 11 mr"                 STORE;
    V_SET0           "xorps {0}, {0}"         (V128) = ()                  "0F 57 b";
    ANDPSrm          "andps"                  (V128) = (V128, MEM)         "0F 54 r-m"                TIED | LOAD;
    XORPSrm          "xorps"                  (V128) = (V128, MEM)         "0F 57 r-m"                TIED | LOAD;
    ANDPSrr          "andps"                  (V128) = (V128, V128)        "0F 54 r-m"                 TIED;
    ANDNPSrr         "andnps"                 (V128) = (V128, V128)        "0F 55 r-m"                 TIED;
    ORPSrr           "orps"                   (V128) = (V128, V128)        "0F 56 r-m"                 TIED;
    XORPSrr          "xorps"                  (V128) = (V128, V128)        "0F 57 r-m"                 TIED;
    // Integer lanes.
    PADDBrr          "paddb"                  (V128) = (V128, V128)        "66 0F FC r-m"              TIED;
    PADDWrr          "paddw"                  (V128) = (V128, V128)        "66 0F FD r-m"              TIED;
    PADDDrr          "paddd"                  (V128) = (V128, V128)        "66 0F FE r-m"              TIED;
    PADDQrr          "paddq"                  (V128) = (V128, V128)        "66 0F D4 r-m"              TIED;
    PSUBBrr          "psubb"                  (V128) = (V128, V128)        "66 0F F8 r-m"              TIED;
    PSUBWrr          "psubw"                  (V128) = (V128, V128)        "66 0F F9 r-m"              TIED;
    PSUBDrr          "psubd"                  (V128) = (V128, V128)        "66 0F FA r-m"              TIED;
    PSUBQrr          "psubq"                  (V128) = (V128, V128)        "66 0F FB r-m"              TIED;
    PADDSBrr         "paddsb"                 (V128) = (V128, V128)        "66 0F EC r-m"              TIED;
    PADDSWrr         "paddsw"                 (V128) = (V128, V128)        "66 0F ED r-m"              TIED;
    PADDUSBrr        "paddusb"                (V128) = (V128, V128)        "66 0F DC r-m"              TIED;
    PADDUSWrr        "paddusw"                (V128) = (V128, V128)        "66 0F DD r-m"              TIED;
    PSUBSBrr         "psubsb"                 (V128) = (V128, V128)        "66 0F E8 r-m"              TIED;
    PSUBSWrr         "psubsw"                 (V128) = (V128, V128)        "66 0F E9 r-m"              TIED;
    PSUBUSBrr        "psubusb"                (V128) = (V128, V128)        "66 0F D8 r-m"              TIED;
    PSUBUSWrr        "psubusw"                (V128) = (V128, V128)        "66 0F D9 r-m"              TIED;
    PMULLWrr         "pmullw"                 (V128) = (V128, V128)        "66 0F D5 r-m"              TIED;
    PMULHWrr         "pmulhw"                 (V128) = (V128, V128)        "66 0F E5 r-m"              TIED;
    PMULHUWrr        "pmulhuw"                (V128) = (V128, V128)        "66 0F E4 r-m"              TIED;
    PMULUDQrr        "pmuludq"                (V128) = (V128, V128)        "66 0F F4 r-m"              TIED;
    PMINSWrr         "pminsw"                 (V128) = (V128, V128)        "66 0F EA r-m"              TIED;
    PMAXSWrr         "pmaxsw"                 (V128) = (V128, V128)        "66 0F EE r-m"              TIED;
    PMINUBrr         "pminub"                 (V128) = (V128, V128)        "66 0F DA r-m"              TIED;
    PMAXUBrr         "pmaxub"                 (V128) = (V128, V128)        "66 0F DE r-m"              TIED;
    PCMPEQBrr        "pcmpeqb"                (V128) = (V128, V128)        "66 0F 74 r-m"              TIED;
    PCMPEQWrr        "pcmpeqw"                (V128) = (V128, V128)        "66 0F 75 r-m"              TIED;
    PCMPEQDrr        "pcmpeqd"                (V128) = (V128, V128)        "66 0F 76 r-m"              TIED;
    PCMPGTBrr        "pcmpgtb"                (V128) = (V128, V128)        "66 0F 64 r-m"              TIED;
    PCMPGTWrr        "pcmpgtw"                (V128) = (V128, V128)        "66 0F 65 r-m"              TIED;
    PCMPGTDrr        "pcmpgtd"                (V128) = (V128, V128)        "66 0F 66 r-m"              TIED;
    PSLLWrr          "psllw"                  (V128) = (V128, V128)        "66 0F F1 r-m"              TIED;
    PSLLDrr          "pslld"                  (V128) = (V128, V128)        "66 0F F2 r-m"              TIED;
    PSLLQrr          "psllq"                  (V128) = (V128, V128)        "66 0F F3 r-m"              TIED;
    PSRLWrr          "psrlw"                  (V128) = (V128, V128)        "66 0F D1 r-m"              TIED;
    PSRLDrr          "psrld"                  (V128) = (V128, V128)        "66 0F D2 r-m"              TIED;
    PSRLQrr          "psrlq"                  (V128) = (V128, V128)        "66 0F D3 r-m"              TIED;
    PSRAWrr          "psraw"                  (V128) = (V128, V128)        "66 0F E1 r-m"              TIED;
    PSRADrr          "psrad"                  (V128) = (V128, V128)        "66 0F E2 r-m"              TIED;
    PSLLWri          "psllw"                  (V128) = (V128, U8)          "66 0F 71 /6 m-i"           TIED;
    PSLLDri          "pslld"                  (V128) = (V128, U8)          "66 0F 72 /6 m-i"           TIED;
    PSLLQri          "psllq"                  (V128) = (V128, U8)          "66 0F 73 /6 m-i"           TIED;
    PSRLWri          "psrlw"                  (V128) = (V128, U8)          "66 0F 71 /2 m-i"           TIED;
    PSRLDri          "psrld"                  (V128) = (V128, U8)          "66 0F 72 /2 m-i"           TIED;
    PSRLQri          "psrlq"                  (V128) = (V128, U8)          "66 0F 73 /2 m-i"           TIED;
    PSRAWri          "psraw"                  (V128) = (V128, U8)          "66 0F 71 /4 m-i"           TIED;
    PSRADri          "psrad"                  (V128) = (V128, U8)          "66 0F 72 /4 m-i"           TIED;
    PSRLDQri         "psrldq"                 (V128) = (V128, U8)          "66 0F 73 /3 m-i"           TIED;
    // Float lanes.
    ADDPSrr          "addps"                  (V128) = (V128, V128)        "0F 58 r-m"                 TIED | ROUNDS;
    SUBPSrr          "subps"                  (V128) = (V128, V128)        "0F 5C r-m"                 TIED | ROUNDS;
    MULPSrr          "mulps"                  (V128) = (V128, V128)        "0F 59 r-m"                 TIED | ROUNDS;
    DIVPSrr          "divps"                  (V128) = (V128, V128)        "0F 5E r-m"                 TIED | ROUNDS;
    SQRTPSr          "sqrtps"                 (V128) = (V128)              "0F 51 rm"                  ROUNDS;
    ADDPDrr          "addpd"                  (V128) = (V128, V128)        "66 0F 58 r-m"              TIED | ROUNDS;
    SUBPDrr          "subpd"                  (V128) = (V128, V128)        "66 0F 5C r-m"              TIED | ROUNDS;
    MULPDrr          "mulpd"                  (V128) = (V128, V128)        "66 0F 59 r-m"              TIED | ROUNDS;
    DIVPDrr          "divpd"                  (V128) = (V128, V128)        "66 0F 5E r-m"              TIED | ROUNDS;
    SQRTPDr          "sqrtpd"                 (V128) = (V128)              "66 0F 51 rm"               ROUNDS;
    CMPPSrri         "cmpps"                  (V128) = (V128, V128, U8)    "0F C2 r-mi"                TIED | ROUNDS;
    CMPPDrri         "cmppd"                  (V128) = (V128, V128, U8)    "66 0F C2 r-mi"             TIED | ROUNDS;
    CMPSSrri_Int     "cmpss"                  (V128) = (V128, V128, U8)    "F3 0F C2 r-mi"             TIED | ROUNDS;
    CMPSDrri_Int     "cmpsd"                  (V128) = (V128, V128, U8)    "F2 0F C2 r-mi"             TIED | ROUNDS;
    CVTDQ2PSrr       "cvtdq2ps"               (V128) = (V128)              "0F 5B rm"                  ROUNDS;
    CVTTPS2DQrr      "cvttps2dq"              (V128) = (V128)              "F3 0F 5B rm"               ROUNDS;
    // Shuffles.
    PUNPCKLBWrr      "punpcklbw"              (V128) = (V128, V128)        "66 0F 60 r-m"              TIED;
    PUNPCKLWDrr      "punpcklwd"              (V128) = (V128, V128)        "66 0F 61 r-m"              TIED;
    PUNPCKLDQrr      "punpckldq"              (V128) = (V128, V128)        "66 0F 62 r-m"              TIED;
    PUNPCKHBWrr      "punpckhbw"              (V128) = (V128, V128)        "66 0F 68 r-m"              TIED;
    PUNPCKHWDrr      "punpckhwd"              (V128) = (V128, V128)        "66 0F 69 r-m"              TIED;
    PUNPCKHDQrr      "punpckhdq"              (V128) = (V128, V128)        "66 0F 6A r-m"              TIED;
    PUNPCKHQDQrr     "punpckhqdq"             (V128) = (V128, V128)        "66 0F 6D r-m"              TIED;
    PACKUSWBrr       "packuswb"               (V128) = (V128, V128)        "66 0F 67 r-m"              TIED;
    PACKSSDWrr       "packssdw"               (V128) = (V128, V128)        "66 0F 6B r-m"              TIED;
    SHUFPSrri        "shufps"                 (V128) = (V128, V128, U8)    "0F C6 r-mi"                TIED;
    PINSRWrri        "pinsrw"                 (V128) = (V128, R32, U8)     "66 0F C4 r-mi"             TIED;
    PUNPCKLQDQrr     "punpcklqdq"             (V128) = (V128, V128)        "66 0F 6C r-m"             TIED;
    PSHUFDri         "pshufd"                 (V128) = (V128, U8)          "66 0F 70 rmi";

    // LZCNT, BMI and BMI2.
    LZCNT32rr        "lzcntl"                 (R32) = (R32)                "F3 0F BD rm"              FLAGS;
    LZCNT64rr        "lzcntq"                 (R64) = (R64)                "F3 W 0F BD rm"            FLAGS;
    TZCNT32rr        "tzcntl"                 (R32) = (R32)                "F3 0F BC rm"              FLAGS;
    TZCNT64rr        "tzcntq"                 (R64) = (R64)                "F3 W 0F BC rm"            FLAGS;
    ANDN32rr         "andnl"                  (R32) = (R32, R32)           "V 0F 38 F2 rvm"           FLAGS;
    ANDN64rr         "andnq"                  (R64) = (R64, R64)           "V W 0F 38 F2 rvm"         FLAGS;
    BLSR32rr         "blsrl"                  (R32) = (R32)                "V 0F 38 F3 /1 vm"         FLAGS;
    BLSR64rr         "blsrq"                  (R64) = (R64)                "V W 0F 38 F3 /1 vm"       FLAGS;
    SHLX32rr         "shlxl"                  (R32) = (R32, R32)           "V 66 0F 38 F7 rmv";
    SHLX64rr         "shlxq"                  (R64) = (R64, R64)           "V 66 W 0F 38 F7 rmv";
    SHRX32rr         "shrxl"                  (R32) = (R32, R32)           "V F2 0F 38 F7 rmv";
    SHRX64rr         "shrxq"                  (R64) = (R64, R64)           "V F2 W 0F 38 F7 rmv";
    SARX32rr         "sarxl"                  (R32) = (R32, R32)           "V F3 0F 38 F7 rmv";
    SARX64rr         "sarxq"                  (R64) = (R64, R64)           "V F3 W 0F 38 F7 rmv";
    RORX32ri         "rorxl"                  (R32) = (R32, U8)            "V F2 0F 3A F0 rmi";
    RORX64ri         "rorxq"                  (R64) = (R64, U8)            "V F2 W 0F 3A F0 rmi";

    // SSSE3.
    PSHUFBrm         "pshufb"                 (V128) = (V128, MEM)         "66 0F 38 00 r-m"          TIED | LOAD;
    PALIGNRrri       "palignr"                (V128) = (V128, V128, U8)    "66 0F 3A 0F r-mi"         TIED;
    PABSBrr          "pabsb"                  (V128) = (V128)              "66 0F 38 1C rm";
    PABSWrr          "pabsw"                  (V128) = (V128)              "66 0F 38 1D rm";
    PABSDrr          "pabsd"                  (V128) = (V128)              "66 0F 38 1E rm";

    // SSE4.1 and SSE4.2.
    ROUNDSSri        "roundss"                (F32) = (F32, U8)            "66 0F 3A 0A rmi"          ROUNDS;
    ROUNDSDri        "roundsd"                (F64) = (F64, U8)            "66 0F 3A 0B rmi"          ROUNDS;
    ROUNDPSri        "roundps"                (V128) = (V128, U8)          "66 0F 3A 08 rmi"          ROUNDS;
    ROUNDPDri        "roundpd"                (V128) = (V128, U8)          "66 0F 3A 09 rmi"          ROUNDS;
    PMULLDrr         "pmulld"                 (V128) = (V128, V128)        "66 0F 38 40 r-m"          TIED;
    PMINSBrr         "pminsb"                 (V128) = (V128, V128)        "66 0F 38 38 r-m"          TIED;
    PMINSDrr         "pminsd"                 (V128) = (V128, V128)        "66 0F 38 39 r-m"          TIED;
    PMINUWrr         "pminuw"                 (V128) = (V128, V128)        "66 0F 38 3A r-m"          TIED;
    PMINUDrr         "pminud"                 (V128) = (V128, V128)        "66 0F 38 3B r-m"          TIED;
    PMAXSBrr         "pmaxsb"                 (V128) = (V128, V128)        "66 0F 38 3C r-m"          TIED;
    PMAXSDrr         "pmaxsd"                 (V128) = (V128, V128)        "66 0F 38 3D r-m"          TIED;
    PMAXUWrr         "pmaxuw"                 (V128) = (V128, V128)        "66 0F 38 3E r-m"          TIED;
    PMAXUDrr         "pmaxud"                 (V128) = (V128, V128)        "66 0F 38 3F r-m"          TIED;
    PCMPEQQrr        "pcmpeqq"                (V128) = (V128, V128)        "66 0F 38 29 r-m"          TIED;
    PCMPGTQrr        "pcmpgtq"                (V128) = (V128, V128)        "66 0F 38 37 r-m"          TIED;

    // FMA, and AVX2 on 128 bits.
    VFMADD231SSr     "vfmadd231ss"            (F32) = (F32, F32, F32)      "V 66 0F 38 B9 r-vm"       TIED | ROUNDS;
    VFMADD231SDr     "vfmadd231sd"            (F64) = (F64, F64, F64)      "V 66 W 0F 38 B9 r-vm"     TIED | ROUNDS;
    VFMADD231PSr     "vfmadd231ps"            (V128) = (V128, V128, V128)  "V 66 0F 38 B8 r-vm"       TIED | ROUNDS;
    VFMADD231PDr     "vfmadd231pd"            (V128) = (V128, V128, V128)  "V 66 W 0F 38 B8 r-vm"     TIED | ROUNDS;
    VPSLLVDrr        "vpsllvd"                (V128) = (V128, V128)        "V 66 0F 38 47 rvm";
    VPSLLVQrr        "vpsllvq"                (V128) = (V128, V128)        "V 66 W 0F 38 47 rvm";
    VPSRLVDrr        "vpsrlvd"                (V128) = (V128, V128)        "V 66 0F 38 45 rvm";
    VPSRLVQrr        "vpsrlvq"                (V128) = (V128, V128)        "V 66 W 0F 38 45 rvm";
    VPSRAVDrr        "vpsravd"                (V128) = (V128, V128)        "V 66 0F 38 46 rvm";
}
