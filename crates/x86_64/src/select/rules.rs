//! The selection rules of x86-64.

use super::integers::{
    fixed_amount, in_accumulator, is_better_swapped, lea, leading_zeros, move_field, moved_field, scaled,
    shift_by_cl, shift_by_register, sign_extend, trailing_zeros, zero_extend,
};
use super::memory::{in_memory, operand};
use super::vectors::uniform_value;
use super::{
    addresses, compare, floats, immediate, indirect_branch, intrinsics, memory, shuffles, thread_local,
    thread_pointer, vectors, wide,
};
use crate::features::{AVX2, BMI, BMI2, FMA, LZCNT, MOVBE, POPCNT, SSE41, SSSE3};
use crate::insts::*;
use crate::legal::rounding_mode;
use crate::regs::{GR32, SUB_8BIT, SUB_16BIT, SUB_32BIT};
use mirlin_isel::common::{is_as_wide, nothing, retype};
use mirlin_isel::lanes::{NO, by_search, has_wide_lanes, lane_size, uniform_constant};
use mirlin_isel::{Selector, patterns};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Operand, Reg};

fn clear_upper_half(s: &mut Selector<'_>, low: Operand) -> Reg {
    s.temporary(GR32, MOV32rr, &[low])
}

patterns! {
    pub(super) fn select_scalar(s, inst), as SCALAR, swapped: is_better_swapped;

    // Arithmetic.
    not:      G_XOR(a, -1)          => [NOT32r, NOT64r](a);
    negate:   G_SUB(0, b)           => [NEG32r, NEG64r](b);
    low_byte: G_AND(a, 0xff)        => zero_extend(a, MOVZX32rr8, SUB_8BIT);
    low_word: G_AND(a, 0xffff)      => zero_extend(a, MOVZX32rr16, SUB_16BIT);
    low_half: G_AND(a, 0xffff_ffff) => zero_extend(a, MOV32rr, SUB_32BIT);
    // An addition is `lea` where that saves a shift, or a copy of an input that lives on.
    lea_offset:       G_ADD(a, b @ immediate) if s.cx.optimize, s.lives_on(a) => lea(a, None, b);
    add_imm:          G_ADD(a, b @ immediate)                   => [ADD32ri, ADD64ri32](a, b);
    lea_scaled:       G_ADD(a, index @ scaled) if s.cx.optimize => lea(a, Some(index), 0);
    lea_scaled_first: G_ADD(index @ scaled, b) if s.cx.optimize => lea(b, Some(index), 0);
    add_load:         G_ADD(a, b @ in_memory)                   => [ADD32rm, ADD64rm](a, operand(s, b)?);
    lea_sum:          G_ADD(a, b) if s.cx.optimize, s.lives_on(a) => lea(a, Some((b, 1)), 0);
    add:              G_ADD(a, b)                               => [ADD32rr, ADD64rr](a, b);
    sub_imm:          G_SUB(a, b @ immediate)                   => [SUB32ri, SUB64ri32](a, b);
    sub_load:         G_SUB(a, b @ in_memory)                   => [SUB32rm, SUB64rm](a, operand(s, b)?);
    sub:              G_SUB(a, b)                               => [SUB32rr, SUB64rr](a, b);
    clear_lowest:     G_AND(G_ADD(a, -1), b) if s.cx.has(BMI), a == b => [BLSR32rr, BLSR64rr](a);
    and_imm:          G_AND(a, b @ immediate)                   => [AND32ri, AND64ri32](a, b);
    not_and:          G_AND(G_XOR(a, -1), b) if s.cx.has(BMI)   => [ANDN32rr, ANDN64rr](a, b);
    and_not:          G_AND(b, G_XOR(a, -1)) if s.cx.has(BMI)   => [ANDN32rr, ANDN64rr](a, b);
    and_load:         G_AND(a, b @ in_memory)                   => [AND32rm, AND64rm](a, operand(s, b)?);
    and:              G_AND(a, b)                               => [AND32rr, AND64rr](a, b);
    or_imm:           G_OR(a, b @ immediate)                    => [OR32ri, OR64ri32](a, b);
    or_load:          G_OR(a, b @ in_memory)                    => [OR32rm, OR64rm](a, operand(s, b)?);
    or:               G_OR(a, b)                                => [OR32rr, OR64rr](a, b);
    xor_imm:          G_XOR(a, b @ immediate)                   => [XOR32ri, XOR64ri32](a, b);
    xor_load:         G_XOR(a, b @ in_memory)                   => [XOR32rm, XOR64rm](a, operand(s, b)?);
    xor:              G_XOR(a, b)                               => [XOR32rr, XOR64rr](a, b);
    lea_multiple:     G_MUL(a, b @ immediate) if matches!(b, 3 | 5 | 9) => lea(a, Some((a, b - 1)), 0);
    mul_imm:          G_MUL(a, b @ immediate)                   => [IMUL32rri, IMUL64rri32](a, b);
    mul_load:         G_MUL(a, b @ in_memory)                   => [IMUL32rm, IMUL64rm](a, operand(s, b)?);
    mul:              G_MUL(a, b)                               => [IMUL32rr, IMUL64rr](a, b);
    divide:           G_SDIV | G_UDIV | G_SREM | G_UREM(..)     => in_accumulator(inst);
    mul_high:         G_SMULH | G_UMULH(..)                     => in_accumulator(inst);
    // Shifts and bits.
    move_field: G_SHL(a, _) if let Some(field) = moved_field(s, inst, a) => move_field(field);
    shl_imm:  G_SHL(a, _) if let Some(n) = fixed_amount(s, inst) => [SHL32ri, SHL64ri](a, n);
    shl_any:  G_SHL(..) if s.cx.has(BMI2)              => shift_by_register(inst, [SHLX32rr, SHLX64rr]);
    shl:      G_SHL(..)                                => shift_by_cl(inst, [SHL32rCL, SHL64rCL]);
    lshr_imm: G_LSHR(a, _) if let Some(n) = fixed_amount(s, inst) => [SHR32ri, SHR64ri](a, n);
    lshr_any: G_LSHR(..) if s.cx.has(BMI2)             => shift_by_register(inst, [SHRX32rr, SHRX64rr]);
    lshr:     G_LSHR(..)                               => shift_by_cl(inst, [SHR32rCL, SHR64rCL]);
    ashr_imm: G_ASHR(a, _) if let Some(n) = fixed_amount(s, inst) => [SAR32ri, SAR64ri](a, n);
    ashr_any: G_ASHR(..) if s.cx.has(BMI2)             => shift_by_register(inst, [SARX32rr, SARX64rr]);
    ashr:     G_ASHR(..)                               => shift_by_cl(inst, [SAR32rCL, SAR64rCL]);
    // This spares a copy of an input that lives on, and is longer otherwise.
    rotl_new: G_ROTL(a, _) if s.cx.has(BMI2), !s.has_one_use(a), let Some(n) = fixed_amount(s, inst) => [RORX32ri, RORX64ri](a, -n & i64::from(s.func.ty(a).bits() - 1));
    rotr_new: G_ROTR(a, _) if s.cx.has(BMI2), !s.has_one_use(a), let Some(n) = fixed_amount(s, inst) => [RORX32ri, RORX64ri](a, n);
    rotl_imm: G_ROTL(a, _) if let Some(n) = fixed_amount(s, inst) => [ROL32ri, ROL64ri](a, n);
    rotl:     G_ROTL(..)                               => shift_by_cl(inst, [ROL32rCL, ROL64rCL]);
    rotr_imm: G_ROTR(a, _) if let Some(n) = fixed_amount(s, inst) => [ROR32ri, ROR64ri](a, n);
    rotr:     G_ROTR(..)                               => shift_by_cl(inst, [ROR32rCL, ROR64rCL]);
    movbe:    G_BSWAP(a @ in_memory) if s.cx.has(MOVBE) => [MOVBE32rm, MOVBE64rm](operand(s, a)?);
    bswap:    G_BSWAP(a)                               => [BSWAP32r, BSWAP64r](a);
    tzcnt:    G_CTTZ | G_CTTZ_ZERO_UNDEF(a) if s.cx.has(BMI), is_as_wide(s, a)   => [TZCNT32rr, TZCNT64rr](a);
    lzcnt:    G_CTLZ | G_CTLZ_ZERO_UNDEF(a) if s.cx.has(LZCNT), is_as_wide(s, a) => [LZCNT32rr, LZCNT64rr](a);
    cttz:     G_CTTZ_ZERO_UNDEF(a) if is_as_wide(s, a) => trailing_zeros(a);
    ctlz:     G_CTLZ_ZERO_UNDEF(a) if is_as_wide(s, a) => leading_zeros(a);
    ctpop:    G_CTPOP(a) if s.cx.has(POPCNT), is_as_wide(s, a) => [POPCNT32rr, POPCNT64rr](a);
    sext:     G_SEXT | G_SEXT_INREG(..)                => sign_extend(inst);
    retype:   G_TRUNC | G_ZEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR | G_BITCAST(..) => retype(inst, clear_upper_half);
    // Floats.
    fadd_load: G_FADD(a, b @ in_memory) => [ADDSSrm, ADDSDrm](a, operand(s, b)?);
    fadd:      G_FADD(a, b)             => [ADDSSrr, ADDSDrr](a, b);
    fsub_load: G_FSUB(a, b @ in_memory) => [SUBSSrm, SUBSDrm](a, operand(s, b)?);
    fsub:      G_FSUB(a, b)             => [SUBSSrr, SUBSDrr](a, b);
    fmul_load: G_FMUL(a, b @ in_memory) => [MULSSrm, MULSDrm](a, operand(s, b)?);
    fmul:      G_FMUL(a, b)             => [MULSSrr, MULSDrr](a, b);
    fdiv_load: G_FDIV(a, b @ in_memory) => [DIVSSrm, DIVSDrm](a, operand(s, b)?);
    fdiv:      G_FDIV(a, b)             => [DIVSSrr, DIVSDrr](a, b);
    fsqrt:     G_FSQRT(a)               => [SQRTSSr, SQRTSDr](a);
    fma:       G_FMA(a, b, c) if s.cx.has(FMA) => [VFMADD231SSr, VFMADD231SDr](c, a, b);
    round:     G_FFLOOR | G_FCEIL | G_FRINT | G_FNEARBYINT | G_INTRINSIC_TRUNC | G_INTRINSIC_ROUNDEVEN(a)
        if s.cx.has(SSE41), let Some(mode) = rounding_mode(s.func.opcode(inst)) => [ROUNDSSri, ROUNDSDri](a, mode);
    fneg:      G_FNEG(a)                => floats::with_mask(XORPSrm, a, floats::sign_bit(s, a));
    fabs:      G_FABS(a)                => floats::with_mask(ANDPSrm, a, floats::sign_bit(s, a) - 1);
    fpext:     G_FPEXT(a)               => [CVTSS2SDrr](a);
    fptrunc:   G_FPTRUNC(a)             => [CVTSD2SSrr](a);
    fptosi:    G_FPTOSI(a)              => [[CVTTSS2SIrr, CVTTSD2SIrr], [CVTTSS2SI64rr, CVTTSD2SI64rr]](a);
    sitofp:    G_SITOFP(a)              => floats::from_integer(a);
    // Memory.
    load:           G_LOAD | G_ZEXTLOAD | G_SEXTLOAD(..) => memory::load(inst);
    store:          G_STORE(..)                          => memory::store(inst);
    address:        G_PTR_ADD(..)                        => addresses::compute(inst);
    atomic:         G_ATOMIC_CMPXCHG | G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD(..) => memory::atomic(inst);
    full_fence:     G_FENCE(..) if memory::orders_stores_before_loads(s, inst) => [MFENCE]();
    fence:          G_FENCE(..)                          => nothing();
    prefetch:       G_PREFETCH(..)                       => memory::prefetch(inst);
    thread_pointer: G_THREAD_POINTER()                   => thread_pointer(s.result());
    thread_local:   G_GLOBAL_VALUE(..)                   => thread_local(inst);
    // Comparisons and control.
    compare:       G_ICMP | G_FCMP(..)       => compare::to_register(inst);
    checked:       G_UADDO | G_SADDO | G_USUBO | G_SSUBO | G_SMULO(..) => compare::checked(inst);
    select_float:  G_SELECT(..) if s.func.bank(s.result()) == Some(Bank::Fpr) => floats::choose(inst);
    select:        G_SELECT(..)              => compare::select(inst);
    branch:        G_BRCOND(..)              => compare::branch(inst);
    jump:          G_BR({ target })          => [JMP_1](target);
    indirect_jump: G_BRJT | G_BRINDIRECT(..) => indirect_branch(inst);
    trap:          G_TRAP(..)                => [TRAP]();
    breakpoint:    G_DEBUGTRAP()             => [INT3]();
    lane_mask:     G_LANE_MASK(a)            => vectors::lane_mask(a);
    intrinsic:     G_INTRINSIC(..)           => intrinsics::select(inst);
    spin_hint:     G_SPIN_HINT()             => [PAUSE]();
}

patterns! {
    pub(super) fn select_vector(s, inst), as VECTOR, swapped: is_better_swapped;

    // Beyond SSE2.
    vector_mul_32:   G_MUL(a, b) if s.cx.has(SSE41), lane_size(s, a) == Some(2) => [PMULLDrr; 4](a, b);
    vector_abs:      G_ABS(a) if s.cx.has(SSSE3)     => [PABSBrr, PABSWrr, PABSDrr, NO](a);
    vector_smin_any: G_SMIN(a, b) if s.cx.has(SSE41) => [PMINSBrr, PMINSWrr, PMINSDrr, NO](a, b);
    vector_smax_any: G_SMAX(a, b) if s.cx.has(SSE41) => [PMAXSBrr, PMAXSWrr, PMAXSDrr, NO](a, b);
    vector_umin_any: G_UMIN(a, b) if s.cx.has(SSE41) => [PMINUBrr, PMINUWrr, PMINUDrr, NO](a, b);
    vector_umax_any: G_UMAX(a, b) if s.cx.has(SSE41) => [PMAXUBrr, PMAXUWrr, PMAXUDrr, NO](a, b);
    vector_fma:      G_FMA(a, b, c) if s.cx.has(FMA) => [NO, NO, VFMADD231PSr, VFMADD231PDr](c, a, b);
    vector_round:    G_FFLOOR | G_FCEIL | G_FRINT | G_FNEARBYINT | G_INTRINSIC_TRUNC | G_INTRINSIC_ROUNDEVEN(a)
        if s.cx.has(SSE41), let Some(mode) = rounding_mode(s.func.opcode(inst)) => [NO, NO, ROUNDPSri, ROUNDPDri](a, mode);
    vector_zext:     G_ZEXT(a) if wide::doubles_lanes(s, inst) => [NO, PMOVZXBWrr, PMOVZXWDrr, PMOVZXDQrr](a);
    vector_sext:     G_SEXT(a) if wide::doubles_lanes(s, inst) => [NO, PMOVSXBWrr, PMOVSXWDrr, PMOVSXDQrr](a);
    // A result takes a cycle longer to reach the other kind of unit. These are a byte longer than those for floats, except in AVX.
    integer_and:     G_AND(a, b) if vectors::is_for_integers(s, [a, b]) => [PANDrr; 4](a, b);
    integer_or:      G_OR(a, b) if vectors::is_for_integers(s, [a, b])  => [PORrr; 4](a, b);
    integer_xor:     G_XOR(a, b) if vectors::is_for_integers(s, [a, b]) => [PXORrr; 4](a, b);
    // SSE2.
    vector_mul_wide: G_MUL(..) if has_wide_lanes(s) => by_search(inst, |s, inst, size| Some(vectors::multiply(s, inst, size)));
    vector_and:      G_AND(a, b)                    => [ANDPSrr; 4](a, b);
    vector_or:       G_OR(a, b)                     => [ORPSrr; 4](a, b);
    vector_xor:      G_XOR(a, b)                    => [XORPSrr; 4](a, b);
    vector_add:      G_ADD(a, b)                    => [PADDBrr, PADDWrr, PADDDrr, PADDQrr](a, b);
    vector_sub:      G_SUB(a, b)                    => [PSUBBrr, PSUBWrr, PSUBDrr, PSUBQrr](a, b);
    vector_mul:      G_MUL(a, b)                    => [NO, PMULLWrr, NO, NO](a, b);
    vector_smulh:    G_SMULH(a, b)                  => [NO, PMULHWrr, NO, NO](a, b);
    vector_umulh:    G_UMULH(a, b)                  => [NO, PMULHUWrr, NO, NO](a, b);
    vector_smin:     G_SMIN(a, b)                   => [NO, PMINSWrr, NO, NO](a, b);
    vector_smax:     G_SMAX(a, b)                   => [NO, PMAXSWrr, NO, NO](a, b);
    vector_umin:     G_UMIN(a, b)                   => [PMINUBrr, NO, NO, NO](a, b);
    vector_umax:     G_UMAX(a, b)                   => [PMAXUBrr, NO, NO, NO](a, b);
    vector_saddsat:  G_SADDSAT(a, b)                => [PADDSBrr, PADDSWrr, NO, NO](a, b);
    vector_uaddsat:  G_UADDSAT(a, b)                => [PADDUSBrr, PADDUSWrr, NO, NO](a, b);
    vector_ssubsat:  G_SSUBSAT(a, b)                => [PSUBSBrr, PSUBSWrr, NO, NO](a, b);
    vector_usubsat:  G_USUBSAT(a, b)                => [PSUBUSBrr, PSUBUSWrr, NO, NO](a, b);
    vector_fadd:     G_FADD(a, b)                   => [NO, NO, ADDPSrr, ADDPDrr](a, b);
    vector_fsub:     G_FSUB(a, b)                   => [NO, NO, SUBPSrr, SUBPDrr](a, b);
    vector_fmul:     G_FMUL(a, b)                   => [NO, NO, MULPSrr, MULPDrr](a, b);
    vector_fdiv:     G_FDIV(a, b)                   => [NO, NO, DIVPSrr, DIVPDrr](a, b);
    vector_fsqrt:    G_FSQRT(a)                     => [NO, NO, SQRTPSr, SQRTPDr](a);
    vector_sitofp:   G_SITOFP(a)                    => [NO, NO, CVTDQ2PSrr, NO](a);
    vector_fptosi:   G_FPTOSI(a)                    => [NO, NO, CVTTPS2DQrr, NO](a);
    // SSE2 shifts every lane by the same amount.
    vector_shl_imm:  G_SHL(a, n @ uniform_constant)  => [NO, PSLLWri, PSLLDri, PSLLQri](a, n.min(255) as i64);
    vector_shl:      G_SHL(a, n @ uniform_value)     => vectors::shift_by_value([NO, PSLLWrr, PSLLDrr, PSLLQrr], a, n);
    vector_lshr_imm: G_LSHR(a, n @ uniform_constant) => [NO, PSRLWri, PSRLDri, PSRLQri](a, n.min(255) as i64);
    vector_lshr:     G_LSHR(a, n @ uniform_value)    => vectors::shift_by_value([NO, PSRLWrr, PSRLDrr, PSRLQrr], a, n);
    vector_ashr_imm: G_ASHR(a, n @ uniform_constant) => [NO, PSRAWri, PSRADri, NO](a, n.min(255) as i64);
    vector_ashr:     G_ASHR(a, n @ uniform_value)    => vectors::shift_by_value([NO, PSRAWrr, PSRADrr, NO], a, n);
    vector_shl_each:  G_SHL(a, n) if s.cx.has(AVX2)  => [NO, NO, VPSLLVDrr, VPSLLVQrr](a, n);
    vector_lshr_each: G_LSHR(a, n) if s.cx.has(AVX2) => [NO, NO, VPSRLVDrr, VPSRLVQrr](a, n);
    vector_ashr_each: G_ASHR(a, n) if s.cx.has(AVX2) => [NO, NO, VPSRAVDrr, NO](a, n);
    // Comparing and moving lanes.
    vector_icmp: G_ICMP(..)                              => by_search(inst, |s, inst, size| Some(vectors::compare_integers(s, inst, size)));
    vector_fcmp: G_FCMP(..)                              => by_search(inst, vectors::compare_lanes_of_floats);
    build:       G_BUILD_VECTOR(..) if has_wide_lanes(s) => by_search(inst, |s, inst, size| Some(vectors::build(s, inst, size)));
    insert:      G_INSERT_VECTOR_ELT(..)                 => by_search(inst, vectors::insert);
    extract:     G_EXTRACT_VECTOR_ELT(..)                => vectors::extract(inst);
    take_half:   G_SHUFFLE_VECTOR(..) if let Some(half) = s.func.half_of(s.result()) => wide::take_half(half);
    join:        G_SHUFFLE_VECTOR(..) if let Some(halves) = s.func.halves(s.result()) => wide::join(halves);
    shuffle:     G_SHUFFLE_VECTOR(..)                    => by_search(inst, |s, inst, _| shuffles::select(s, inst));
}
