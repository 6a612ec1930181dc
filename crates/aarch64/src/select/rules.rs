//! The selection rules of AArch64.

use super::compare::counted;
use super::integers::{
    amount, fixed_amount, is_better_swapped, long_product, low_bits, mask, multiply_long, negated,
    negated_amount, one_past_power, places, positive, shifted, sign_extend, top, trailing_zeros, twice,
    widened, zero,
};
use super::vectors::{arrangement, fixed_amounts, negated_lanes, repeated_lane};
use super::{compare, global, indirect_branch, input_or_zero, memory, vectors};
use crate::features::LSE;
use crate::insts::*;
use crate::regs::{GPR32, WZR};
use crate::{BREAKPOINT, INNER_SHAREABLE, TPIDR_EL0, YIELD};
use mirlin_isel::common::{is_as_wide, nothing, retype, width};
use mirlin_isel::lanes::{NO, by_search, has_wide_lanes};
use mirlin_isel::{Selector, patterns};
use mirlin_mir::op::*;
use mirlin_mir::{Operand, Reg, operands};

fn clear_upper_half(s: &mut Selector<'_>, low: Operand) -> Reg {
    s.temporary(GPR32, ORRWrr, operands![WZR, low])
}

patterns! {
    pub(super) fn select_scalar(s, inst), as SCALAR, swapped: is_better_swapped;

    // Arithmetic.
    add_imm:     G_ADD | G_PTR_ADD(a, b @ positive)       => [ADDWri, ADDXri](a, b);
    add_negated: G_ADD | G_PTR_ADD(a, b @ negated)        => [SUBWri, SUBXri](a, b);
    sub_imm:     G_SUB(a, b @ positive)                   => [SUBWri, SUBXri](a, b);
    sub_negated: G_SUB(a, b @ negated)                    => [ADDWri, ADDXri](a, b);
    madd_long:   G_ADD | G_PTR_ADD(a, G_MUL(x, y)) if let Some(product) = long_product(s, x, y) => multiply_long(product, Some(a));
    madd:        G_ADD | G_PTR_ADD(a, G_MUL(x, y))        => [MADDWrrr, MADDXrrr](x, y, a);
    msub:        G_SUB(a, G_MUL(x, y))                    => [MSUBWrrr, MSUBXrrr](x, y, a);
    count:       G_ADD(a, truth @ counted)                => compare::count(a, truth);
    add_widened: G_ADD | G_PTR_ADD(a, (b, how) @ widened) => [ADDXrx](a, b, how);
    sub_widened: G_SUB(a, (b, how) @ widened)             => [SUBXrx](a, b, how);
    add_shifted: G_ADD | G_PTR_ADD(a, (b, how) @ shifted) => [ADDWrs, ADDXrs](input_or_zero(s, a), b, how);
    sub_shifted: G_SUB(a, (b, how) @ shifted)             => [SUBWrs, SUBXrs](input_or_zero(s, a), b, how);
    add:         G_ADD | G_PTR_ADD(a, b)                  => [ADDWrr, ADDXrr](input_or_zero(s, a), b);
    sub:         G_SUB(a, b)                              => [SUBWrr, SUBXrr](input_or_zero(s, a), b);
    mul_by_sum:  G_MUL(a, n @ one_past_power)             => [ADDWrs, ADDXrs](a, a, n);
    mul_long:    G_MUL(a, b) if let Some(product) = long_product(s, a, b) => multiply_long(product, None);
    mul:         G_MUL(a, b)                              => [MADDWrrr, MADDXrrr](a, b, zero(s));
    smulh:       G_SMULH(a, b) if width(s, a) == 1        => [SMULHrr](a, b);
    umulh:       G_UMULH(a, b) if width(s, a) == 1        => [UMULHrr](a, b);
    sdiv:        G_SDIV(a, b)                             => [SDIVWr, SDIVXr](a, b);
    udiv:        G_UDIV(a, b)                             => [UDIVWr, UDIVXr](a, b);
    // Logic.
    not:         G_XOR(a, -1)                 => [ORNWrr, ORNXrr](zero(s), a);
    take_field:  G_AND(G_LSHR(a, n @ places), last @ low_bits) => [UBFMWri, UBFMXri](a, n, top(s).min(n + last));
    and_not:     G_AND(a, G_XOR(b, -1))       => [BICWrr, BICXrr](a, b);
    not_and:     G_AND(G_XOR(b, -1), a)       => [BICWrr, BICXrr](a, b);
    and_imm:     G_AND(a, b @ mask)           => [ANDWri, ANDXri](a, b);
    and_shifted: G_AND(a, (b, how) @ shifted) => [ANDWrs, ANDXrs](input_or_zero(s, a), b, how);
    and:         G_AND(a, b)                  => [ANDWrr, ANDXrr](input_or_zero(s, a), b);
    or_imm:      G_OR(a, b @ mask)            => [ORRWri, ORRXri](a, b);
    or_shifted:  G_OR(a, (b, how) @ shifted)  => [ORRWrs, ORRXrs](input_or_zero(s, a), b, how);
    or:          G_OR(a, b)                   => [ORRWrr, ORRXrr](input_or_zero(s, a), b);
    xor_imm:     G_XOR(a, b @ mask)           => [EORWri, EORXri](a, b);
    xor_shifted: G_XOR(a, (b, how) @ shifted) => [EORWrs, EORXrs](input_or_zero(s, a), b, how);
    xor:         G_XOR(a, b)                  => [EORWrr, EORXrr](input_or_zero(s, a), b);
    // Shifts and bits.
    put_field:  G_SHL(G_AND(a, last @ low_bits), n @ places) => [UBFMWri, UBFMXri](a, -n & top(s), last.min(top(s) - n));
    shl_imm:    G_SHL(a, _) if let Some(n) = fixed_amount(s, inst) => [UBFMWri, UBFMXri](a, -n & top(s), top(s) - n);
    lshr_imm:   G_LSHR(a, _) if let Some(n) = fixed_amount(s, inst) => [UBFMWri, UBFMXri](a, n, top(s));
    ashr_imm:   G_ASHR(a, _) if let Some(n) = fixed_amount(s, inst) => [SBFMWri, SBFMXri](a, n, top(s));
    rotl_imm:   G_ROTL(a, _) if let Some(n) = fixed_amount(s, inst) => [EXTRWrri, EXTRXrri](twice(s, a), -n & top(s));
    rotr_imm:   G_ROTR(a, _) if let Some(n) = fixed_amount(s, inst) => [EXTRWrri, EXTRXrri](twice(s, a), n);
    shl:        G_SHL(a, _)               => [LSLVWr, LSLVXr](a, amount(s, inst));
    lshr:       G_LSHR(a, _)              => [LSRVWr, LSRVXr](a, amount(s, inst));
    ashr:       G_ASHR(a, _)              => [ASRVWr, ASRVXr](a, amount(s, inst));
    rotl:       G_ROTL(a, _)              => [RORVWr, RORVXr](a, negated_amount(s, inst));
    rotr:       G_ROTR(a, _)              => [RORVWr, RORVXr](a, amount(s, inst));
    bswap:      G_BSWAP(a)                => [REVWr, REVXr](a);
    bitreverse: G_BITREVERSE(a)           => [RBITWr, RBITXr](a);
    ctlz:       G_CTLZ | G_CTLZ_ZERO_UNDEF(a) if is_as_wide(s, a) => [CLZWr, CLZXr](a);
    cttz:       G_CTTZ | G_CTTZ_ZERO_UNDEF(a) if is_as_wide(s, a) => trailing_zeros(a);
    sext:       G_SEXT | G_SEXT_INREG(..) => sign_extend(inst);
    retype:     G_TRUNC | G_ZEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR | G_BITCAST(..) => retype(inst, clear_upper_half);
    // Floats.
    fadd:       G_FADD(a, b)             => [FADDSrr, FADDDrr](a, b);
    fsub:       G_FSUB(a, b)             => [FSUBSrr, FSUBDrr](a, b);
    fmul:       G_FMUL(a, b)             => [FMULSrr, FMULDrr](a, b);
    fdiv:       G_FDIV(a, b)             => [FDIVSrr, FDIVDrr](a, b);
    fma:        G_FMA(a, b, c)           => [FMADDSrrr, FMADDDrrr](a, b, c);
    fneg:       G_FNEG(a)                => [FNEGSr, FNEGDr](a);
    fabs:       G_FABS(a)                => [FABSSr, FABSDr](a);
    fsqrt:      G_FSQRT(a)               => [FSQRTSr, FSQRTDr](a);
    ffloor:     G_FFLOOR(a)              => [FRINTMSr, FRINTMDr](a);
    fceil:      G_FCEIL(a)               => [FRINTPSr, FRINTPDr](a);
    frint:      G_FRINT(a)               => [FRINTXSr, FRINTXDr](a);
    fnearbyint: G_FNEARBYINT(a)          => [FRINTISr, FRINTIDr](a);
    ftrunc:     G_INTRINSIC_TRUNC(a)     => [FRINTZSr, FRINTZDr](a);
    fround:     G_INTRINSIC_ROUND(a)     => [FRINTASr, FRINTADr](a);
    froundeven: G_INTRINSIC_ROUNDEVEN(a) => [FRINTNSr, FRINTNDr](a);
    fpext:      G_FPEXT(a)               => [FCVTDSr](a);
    fptrunc:    G_FPTRUNC(a)             => [FCVTSDr](a);
    fptosi:     G_FPTOSI(a)              => [[FCVTZSUWSr, FCVTZSUWDr], [FCVTZSUXSr, FCVTZSUXDr]](a);
    fptoui:     G_FPTOUI(a)              => [[FCVTZUUWSr, FCVTZUUWDr], [FCVTZUUXSr, FCVTZUUXDr]](a);
    sitofp:     G_SITOFP(a)              => [[SCVTFUWSri, SCVTFUXSri], [SCVTFUWDri, SCVTFUXDri]](a);
    uitofp:     G_UITOFP(a)              => [[UCVTFUWSri, UCVTFUXSri], [UCVTFUWDri, UCVTFUXDri]](a);
    // Memory.
    load:             G_LOAD | G_ZEXTLOAD(..)         => memory::load(s.result(), inst, false);
    signed_load:      G_SEXTLOAD(..)                  => memory::load(s.result(), inst, true);
    store:            G_STORE(..)                     => memory::store(inst);
    compare_and_swap: G_ATOMIC_CMPXCHG(..) if s.cx.has(LSE) => memory::atomic(inst, [CASALB, CASALH, CASALW, CASALX]);
    atomic_swap:      G_ATOMICRMW_XCHG(..)            => memory::atomic(inst, [SWPALB, SWPALH, SWPALW, SWPALX]);
    atomic_add:       G_ATOMICRMW_ADD(..)             => memory::atomic(inst, [LDADDALB, LDADDALH, LDADDALW, LDADDALX]);
    atomic_and:       G_ATOMICRMW_AND(..)             => memory::atomic(inst, [LDCLRALB, LDCLRALH, LDCLRALW, LDCLRALX]);
    atomic_or:        G_ATOMICRMW_OR(..)              => memory::atomic(inst, [LDSETALB, LDSETALH, LDSETALW, LDSETALX]);
    atomic_xor:       G_ATOMICRMW_XOR(..)             => memory::atomic(inst, [LDEORALB, LDEORALH, LDEORALW, LDEORALX]);
    compare_exchange: G_ATOMIC_CMPXCHG(..)            => memory::compare_exchange(inst);
    signal_fence:     G_FENCE(_, { Operand::ZERO }) => nothing();
    fence:            G_FENCE(..)                     => [DMB](INNER_SHAREABLE);
    prefetch:         G_PREFETCH(..)                  => memory::prefetch(inst);
    thread_pointer:   G_THREAD_POINTER()              => [MRS](TPIDR_EL0);
    thread_local:     G_GLOBAL_VALUE(..)              => global(s.result(), s.symbol(inst));
    // Comparisons and control.
    compare:       G_ICMP | G_FCMP(..)       => compare::to_register(inst);
    select:        G_SELECT(..)              => compare::select(inst);
    checked:       G_UADDO | G_SADDO | G_USUBO | G_SSUBO(..) => compare::checked(inst);
    branch:        G_BRCOND(..)              => compare::branch(inst);
    jump:          G_BR({ target })          => [B](target);
    indirect_jump: G_BRJT | G_BRINDIRECT(..) => indirect_branch(inst);
    trap:          G_TRAP(..)                => [BRK](1);
    breakpoint:    G_DEBUGTRAP()             => [BRK](BREAKPOINT);
    spin_hint:     G_SPIN_HINT()             => [HINT](YIELD);
}

patterns! {
    pub(super) fn select_vector(s, inst), as VECTOR;

    blend:          G_XOR(G_AND(G_XOR(yes, other), mask), no) if other == no => [BSLv16i8](mask, yes, no);
    vector_and:     G_AND(a, b)     => [ANDv16i8; 4](a, b);
    vector_or:      G_OR(a, b)      => [ORRv16i8; 4](a, b);
    vector_xor:     G_XOR(a, b)     => [EORv16i8; 4](a, b);
    vector_add:     G_ADD(a, b)     => [ADDv16i8, ADDv8i16, ADDv4i32, ADDv2i64](a, b);
    vector_sub:     G_SUB(a, b)     => [SUBv16i8, SUBv8i16, SUBv4i32, SUBv2i64](a, b);
    vector_mul:     G_MUL(a, b)     => [MULv16i8, MULv8i16, MULv4i32, NO](a, b);
    vector_abs:     G_ABS(a)        => [ABSv16i8, ABSv8i16, ABSv4i32, ABSv2i64](a);
    vector_smin:    G_SMIN(a, b)    => [SMINv16i8, SMINv8i16, SMINv4i32, NO](a, b);
    vector_smax:    G_SMAX(a, b)    => [SMAXv16i8, SMAXv8i16, SMAXv4i32, NO](a, b);
    vector_umin:    G_UMIN(a, b)    => [UMINv16i8, UMINv8i16, UMINv4i32, NO](a, b);
    vector_umax:    G_UMAX(a, b)    => [UMAXv16i8, UMAXv8i16, UMAXv4i32, NO](a, b);
    vector_saddsat: G_SADDSAT(a, b) => [SQADDv16i8, SQADDv8i16, SQADDv4i32, SQADDv2i64](a, b);
    vector_uaddsat: G_UADDSAT(a, b) => [UQADDv16i8, UQADDv8i16, UQADDv4i32, UQADDv2i64](a, b);
    vector_ssubsat: G_SSUBSAT(a, b) => [SQSUBv16i8, SQSUBv8i16, SQSUBv4i32, SQSUBv2i64](a, b);
    vector_usubsat: G_USUBSAT(a, b) => [UQSUBv16i8, UQSUBv8i16, UQSUBv4i32, UQSUBv2i64](a, b);
    vector_fadd:    G_FADD(a, b)    => [NO, NO, FADDv4f32, FADDv2f64](a, b);
    vector_fsub:    G_FSUB(a, b)    => [NO, NO, FSUBv4f32, FSUBv2f64](a, b);
    by_lane:        G_FMUL(a, lane @ repeated_lane) => vectors::multiply_by_lane(a, lane);
    lane_by:        G_FMUL(lane @ repeated_lane, b) => vectors::multiply_by_lane(b, lane);
    vector_fmul:    G_FMUL(a, b)    => [NO, NO, FMULv4f32, FMULv2f64](a, b);
    vector_fdiv:    G_FDIV(a, b)    => [NO, NO, FDIVv4f32, FDIVv2f64](a, b);
    vector_fneg:    G_FNEG(a)       => [NO, NO, FNEGv4f32, FNEGv2f64](a);
    vector_fabs:    G_FABS(a)       => [NO, NO, FABSv4f32, FABSv2f64](a);
    vector_fsqrt:   G_FSQRT(a)      => [NO, NO, FSQRTv4f32, FSQRTv2f64](a);
    vector_sitofp:  G_SITOFP(a)     => [NO, NO, SCVTFv4f32, SCVTFv2f64](a);
    vector_uitofp:  G_UITOFP(a)     => [NO, NO, UCVTFv4f32, UCVTFv2f64](a);
    vector_fptosi:  G_FPTOSI(a)     => [NO, NO, FCVTZSv4f32, FCVTZSv2f64](a);
    vector_fptoui:  G_FPTOUI(a)     => [NO, NO, FCVTZUv4f32, FCVTZUv2f64](a);
    // Families, whose arrangement is an operand.
    vector_ffloor:      G_FFLOOR(a)              => [FRINTMv](a, arrangement(s)?);
    vector_fceil:       G_FCEIL(a)               => [FRINTPv](a, arrangement(s)?);
    vector_frint:       G_FRINT(a)               => [FRINTXv](a, arrangement(s)?);
    vector_fnearbyint:  G_FNEARBYINT(a)          => [FRINTIv](a, arrangement(s)?);
    vector_ftrunc:      G_INTRINSIC_TRUNC(a)     => [FRINTZv](a, arrangement(s)?);
    vector_fround:      G_INTRINSIC_ROUND(a)     => [FRINTAv](a, arrangement(s)?);
    vector_froundeven:  G_INTRINSIC_ROUNDEVEN(a) => [FRINTNv](a, arrangement(s)?);
    vector_ctlz:        G_CTLZ(a)                => [CLZv](a, arrangement(s)?);
    vector_ctpop:       G_CTPOP(a)               => [CNTv](a, arrangement(s)?);
    vector_fminimum:    G_FMINIMUM(a, b)         => [FMINv](a, b, arrangement(s)?);
    vector_fmaximum:    G_FMAXIMUM(a, b)         => [FMAXv](a, b, arrangement(s)?);
    vector_fma:         G_FMA(a, b, c)           => [FMLAv](c, a, b, arrangement(s)?);
    // Shifts.
    vector_shl_imm:  G_SHL(a, n @ fixed_amounts)  => [SHLv16i8_shift, SHLv8i16_shift, SHLv4i32_shift, SHLv2i64_shift](a, n);
    vector_shl:      G_SHL(a, b)                  => [USHLv16i8, USHLv8i16, USHLv4i32, USHLv2i64](a, b);
    vector_lshr_imm: G_LSHR(a, n @ fixed_amounts) => [USHRv16i8_shift, USHRv8i16_shift, USHRv4i32_shift, USHRv2i64_shift](a, n);
    vector_lshr:     G_LSHR(a, b)                 => [USHLv16i8, USHLv8i16, USHLv4i32, USHLv2i64](a, negated_lanes(s, b)?);
    vector_ashr_imm: G_ASHR(a, n @ fixed_amounts) => [SSHRv16i8_shift, SSHRv8i16_shift, SSHRv4i32_shift, SSHRv2i64_shift](a, n);
    vector_ashr:     G_ASHR(a, b)                 => [SSHLv16i8, SSHLv8i16, SSHLv4i32, SSHLv2i64](a, negated_lanes(s, b)?);
    // Comparing and moving lanes.
    vector_icmp: G_ICMP(..)                              => by_search(inst, |s, inst, size| Some(vectors::compare_integers(s, inst, size)));
    vector_fcmp: G_FCMP(..) if has_wide_lanes(s)         => by_search(inst, |s, inst, size| Some(vectors::compare_floats(s, inst, size - 2)));
    build:       G_BUILD_VECTOR(..) if has_wide_lanes(s) => by_search(inst, |s, inst, _| Some(vectors::build(s, inst)));
    insert:      G_INSERT_VECTOR_ELT(..)                 => by_search(inst, vectors::insert_lane);
    extract:     G_EXTRACT_VECTOR_ELT(..)                => vectors::extract(inst);
    shuffle:     G_SHUFFLE_VECTOR(..)                    => by_search(inst, |s, inst, _| vectors::shuffle(s, inst));
}
