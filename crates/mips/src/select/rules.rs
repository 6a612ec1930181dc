//! The selection rules of MIPS.

use super::integers::{
    base, fixed_amount, is_better_swapped, low_bits, low_mask, negated_amount, negated_half, sign_extend,
    signed_half, through_accumulator, unsigned_half,
};
use super::{addresses, compare, indirect_branch, input_or_zero as or_zero, memory, take_halves, through};
use crate::insts::*;
use crate::regs::{FGR32, GPR32, ZERO};
use mirlin_isel::common::{is_as_wide, nothing, shift_amount, width};
use mirlin_isel::patterns;
use mirlin_mir::Operand;
use mirlin_mir::op::*;

patterns! {
    pub(super) fn select_scalar(s, inst), as SCALAR, swapped: is_better_swapped;

    // Arithmetic.
    add_imm: G_ADD | G_PTR_ADD(a, b @ signed_half) => [ADDiu](base(s, a), b);
    sub_imm: G_SUB(a, b @ negated_half)            => [ADDiu](base(s, a), b);
    add:     G_ADD | G_PTR_ADD(a, b)               => [ADDu](or_zero(s, a), or_zero(s, b));
    sub:     G_SUB(a, b)                           => [SUBu](or_zero(s, a), or_zero(s, b));
    mul:     G_MUL(a, b)                           => [MUL](or_zero(s, a), or_zero(s, b));
    sdiv:    G_SDIV(..)                            => through_accumulator(inst, SDIV, MFLO);
    udiv:    G_UDIV(..)                            => through_accumulator(inst, UDIV, MFLO);
    srem:    G_SREM(..)                            => through_accumulator(inst, SDIV, MFHI);
    urem:    G_UREM(..)                            => through_accumulator(inst, UDIV, MFHI);
    smulh:   G_SMULH(..)                           => through_accumulator(inst, MULT, MFHI);
    umulh:   G_UMULH(..)                           => through_accumulator(inst, MULTu, MFHI);
    // Logic.
    not:      G_XOR(a, -1)                => [NOR](a, ZERO);
    low_bits: G_AND(a, count @ low_mask)  => low_bits(a, count);
    and_imm:  G_AND(a, b @ unsigned_half) => [ANDi](a, b);
    and:      G_AND(a, b)                 => [AND](or_zero(s, a), or_zero(s, b));
    or_imm:   G_OR(a, b @ unsigned_half)  => [ORi](a, b);
    or:       G_OR(a, b)                  => [OR](or_zero(s, a), or_zero(s, b));
    xor_imm:  G_XOR(a, b @ unsigned_half) => [XORi](a, b);
    xor:      G_XOR(a, b)                 => [XOR](or_zero(s, a), or_zero(s, b));
    // Shifts and bits.
    shl_imm:  G_SHL(a, _) if let Some(n) = fixed_amount(s, inst) => [SLL](or_zero(s, a), n & 31);
    shl:      G_SHL(a, _)                   => [SLLV](or_zero(s, a), shift_amount(s, inst));
    lshr_imm: G_LSHR(a, _) if let Some(n) = fixed_amount(s, inst) => [SRL](or_zero(s, a), n & 31);
    lshr:     G_LSHR(a, _)                  => [SRLV](or_zero(s, a), shift_amount(s, inst));
    ashr_imm: G_ASHR(a, _) if let Some(n) = fixed_amount(s, inst) => [SRA](or_zero(s, a), n & 31);
    ashr:     G_ASHR(a, _)                  => [SRAV](or_zero(s, a), shift_amount(s, inst));
    rotr_imm: G_ROTR(a, _) if let Some(n) = fixed_amount(s, inst) => [ROTR](or_zero(s, a), n & 31);
    rotr:     G_ROTR(a, _)                  => [ROTRV](or_zero(s, a), shift_amount(s, inst));
    rotl_imm: G_ROTL(a, _) if let Some(n) = fixed_amount(s, inst) => [ROTR](or_zero(s, a), n.wrapping_neg() & 31);
    rotl:     G_ROTL(a, _)                  => [ROTRV](or_zero(s, a), negated_amount(s, inst));
    bswap:    G_BSWAP(a)                    => [ROTR](through(s, GPR32, WSBH, a), 16);
    ctlz:     G_CTLZ | G_CTLZ_ZERO_UNDEF(a) => [CLZ](or_zero(s, a));
    sext:     G_SEXT_INREG(..)              => sign_extend(inst);
    retype:   G_PTRTOINT | G_INTTOPTR | G_BITCAST(a) if is_as_wide(s, a) => [COPY](a);
    // Floats.
    fadd:    G_FADD(a, b) => [FADD_S, FADD_D32](or_zero(s, a), or_zero(s, b));
    fsub:    G_FSUB(a, b) => [FSUB_S, FSUB_D32](or_zero(s, a), or_zero(s, b));
    fmul:    G_FMUL(a, b) => [FMUL_S, FMUL_D32](or_zero(s, a), or_zero(s, b));
    fdiv:    G_FDIV(a, b) => [FDIV_S, FDIV_D32](or_zero(s, a), or_zero(s, b));
    fsqrt:   G_FSQRT(a)   => [FSQRT_S, FSQRT_D32](or_zero(s, a));
    fpext:   G_FPEXT(a)   => [CVT_D32_S](or_zero(s, a));
    fptrunc: G_FPTRUNC(a) => [CVT_S_D32](or_zero(s, a));
    fptosi:  G_FPTOSI(a)  => [MFC1](through(s, FGR32, [TRUNC_W_S, TRUNC_W_D32][width(s, a)], a));
    sitofp:  G_SITOFP(a)  => [CVT_S_W, CVT_D32_W](through(s, FGR32, MTC1, a));
    merge:   G_MERGE_VALUES(a, b) if s.func.inputs(inst).len() == 2 => [BuildPairF64](or_zero(s, a), or_zero(s, b));
    unmerge: G_UNMERGE_VALUES(_) if s.func.num_defs(inst) == 2 => take_halves(inst);
    // Memory.
    load:             G_LOAD | G_ZEXTLOAD(..)         => memory::load(s.result(), inst, false);
    signed_load:      G_SEXTLOAD(..)                  => memory::load(s.result(), inst, true);
    store:            G_STORE(..)                     => memory::store(inst);
    compare_exchange: G_ATOMIC_CMPXCHG(..)            => memory::compare_exchange(inst);
    signal_fence:     G_FENCE(_, { Operand::ZERO }) => nothing();
    fence:            G_FENCE(..)                     => [SYNC](0);
    hint:             G_SPIN_HINT | G_PREFETCH(..)    => nothing();
    thread_pointer:   G_THREAD_POINTER()              => [COPY](addresses::thread_pointer(s));
    thread_local:     G_GLOBAL_VALUE(..)              => addresses::thread_local(s.result(), s.symbol(inst));
    // Comparisons and control.
    compare:       G_ICMP | G_FCMP(..)       => compare::to_register(inst);
    select:        G_SELECT(..)              => compare::select(inst);
    branch:        G_BRCOND(..)              => compare::branch(inst);
    jump:          G_BR({ target })          => [B](target);
    indirect_jump: G_BRJT | G_BRINDIRECT(..) => indirect_branch(inst);
    trap:          G_TRAP | G_DEBUGTRAP(..)  => [TRAP]();
}
