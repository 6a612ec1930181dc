//! What x86-64 can do.

use crate::abi::sysv::Calls;
use crate::features::{AVX, AVX2, BMI, CX16, FMA, LZCNT, POPCNT, SSE41, SSSE3};
use crate::insts::*;
use crate::regs::{RAX, RBX, RCX, RDI, RDX};
use crate::x87::X87;
use crate::{STACK_GUARD, address};
use mirlin_legalize::rules::{
    self, Action, POINTER, Rule, Rules, S32, S64, S128, SCALAR, V8, V16, V32, V64, rule,
};
use mirlin_legalize::{FloatStack, Legalizer, PairExchange, Processor};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, MemAccess, Opcode, Reg, Type, operands};
use mirlin_target::Context;
use std::sync::LazyLock;

/// They are made once, which matters to a JIT that compiles little.
pub(crate) static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let (own, vectors) = (own_rules(), rules::vectors_of_128_bits());
    let wide = rules::vectors_of_256_bits(&[&own, &vectors], [AVX, AVX2]);
    Rules::new(
        [own, rules::core(S64), rules::rotates(SCALAR), rules::words_of_64_bits(), vectors, wide],
        &Calls,
        &X86,
    )
});

/// The immediate that makes `roundss` and its like each operation. Bit 3 keeps it from raising "inexact".
const ROUNDINGS: [(Opcode, i64); 6] = [
    (G_INTRINSIC_ROUNDEVEN, 8),
    (G_FFLOOR, 9),
    (G_FCEIL, 10),
    (G_INTRINSIC_TRUNC, 11),
    (G_FRINT, 4),
    (G_FNEARBYINT, 12),
];

pub(crate) fn rounding_mode(opcode: Opcode) -> Option<i64> {
    ROUNDINGS.iter().find(|row| row.0 == opcode).map(|row| row.1)
}

fn own_rules() -> Vec<Rule> {
    vec![
        rule(&[G_SDIV, G_UDIV, G_SREM, G_UREM]).legal(SCALAR).libcall(S128),
        rule(&[G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD]).legal(SCALAR | POINTER),
        rule(&[G_SMULO]).legal_pair(SCALAR, S32),
        rule(&[G_CTPOP]).legal_pair(S32, S32).legal_pair(S64, S64).needs(POPCNT),
        rule(&[G_CTLZ]).legal_pair(S32, S32).legal_pair(S64, S64).needs(LZCNT),
        rule(&[G_CTTZ]).legal_pair(S32, S32).legal_pair(S64, S64).needs(BMI),
        rule(&ROUNDINGS.map(|row| row.0)).legal(SCALAR | V32 | V64).needs(SSE41),
        rule(&[G_FMA]).legal(SCALAR | V32 | V64).needs(FMA),
        rule(&[G_ABS]).legal(V8 | V16 | V32).needs(SSSE3),
        rule(&[G_SMIN, G_SMAX, G_UMIN, G_UMAX]).legal(V8 | V16 | V32).needs(SSE41),
        rule(&[G_SHL, G_LSHR]).on_lanes(V32 | V64, Action::Legal).needs(AVX2),
        rule(&[G_ASHR]).on_lanes(V32, Action::Legal).needs(AVX2),
        // SSE2.
        rule(&[G_LANE_MASK]).legal_pair(S32, V8 | V32 | V64),
        rule(&[G_MUL]).legal(V16 | V32 | V64),
        rule(&[G_SMIN, G_SMAX, G_SMULH, G_UMULH]).legal(V16),
        rule(&[G_UMIN, G_UMAX]).legal(V8),
        rule(&[G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT]).legal(V8 | V16),
        rule(&[G_SHL, G_LSHR]).on_lanes(V16 | V32 | V64, Action::LegalIfUniform),
        rule(&[G_ASHR]).on_lanes(V16 | V32, Action::LegalIfUniform),
        rule(&[G_SITOFP, G_FPTOSI]).on_lanes(V32, Action::Legal),
    ]
}

struct X86;

/// A control register, which is read and written through memory.
struct Control {
    store: Opcode,
    load: Opcode,
    ty: Type,
    rounding_at: u32,
}

const X87_CONTROL: Control = Control { store: FNSTCW16m, load: FLDCW16m, ty: Type::S16, rounding_at: 10 };
const SSE_CONTROL: Control = Control { store: STMXCSR, load: LDMXCSR, ty: Type::S32, rounding_at: 13 };

impl Control {
    fn read(&self, l: &mut Legalizer<'_>) -> Reg {
        let slot = l.scratch_slot();
        l.inst(self.store, &address(slot, 0));
        let place = l.stack_address(slot);
        l.load_part(self.ty, place, 0, MemAccess::load(self.ty, 4))
    }

    fn write(&self, l: &mut Legalizer<'_>, value: Reg) {
        let slot = l.scratch_slot();
        let place = l.stack_address(slot);
        l.store_part(value, place, 0, MemAccess::store(self.ty, 4));
        l.inst(self.load, &address(slot, 0));
    }
}

impl Processor for X86 {
    fn float_stack(&self) -> Option<&'static dyn FloatStack> {
        Some(&X87)
    }

    fn pair_exchange(&self, cx: &Context<'_>) -> Option<PairExchange> {
        let (expected, new) = ([RAX, RDX], [RBX, RCX]);
        cx.has(CX16).then_some(PairExchange {
            opcode: CAS_PAIR,
            address: RDI,
            expected,
            new,
            found: expected,
        })
    }

    fn vector_instruction(
        &self,
        l: &mut Legalizer<'_>,
        opcode: Opcode,
        ty: Type,
        inputs: &[Reg],
    ) -> Option<Reg> {
        crate::sequences::of_vectors(l, opcode, ty, inputs)
    }

    fn blend(&self, l: &mut Legalizer<'_>, mask: Reg, yes: Reg, no: Reg) -> Option<Reg> {
        l.cx.has(AVX2).then(|| crate::sequences::blend(l, [no, yes, mask]))
    }

    fn shuffles_bytes(&self, cx: &Context<'_>) -> bool {
        cx.has(SSSE3)
    }

    fn max_inline_accesses(&self) -> usize {
        8
    }

    fn rounding_codes(&self) -> [i64; 4] {
        [3, 0, 2, 1]
    }

    // The C library's `fegetround` asks x87 too.
    fn rounding(&self, l: &mut Legalizer<'_>) -> Reg {
        let control = X87_CONTROL.read(l);
        l.rounding_field(control, X87_CONTROL.rounding_at)
    }

    fn set_rounding(&self, l: &mut Legalizer<'_>, code: Reg) {
        for control in [X87_CONTROL, SSE_CONTROL] {
            let old = control.read(l);
            let new = l.with_rounding_field(old, control.rounding_at, code);
            control.write(l, new);
        }
    }

    fn cycle_counter(&self, l: &mut Legalizer<'_>) -> Reg {
        l.inst(RDTSC, &[]);
        let [low, high] = [RAX, RDX].map(|reg| l.raw(COPY, Type::S64, operands![reg]));
        let high = l.shift(G_SHL, high, 32);
        l.binary(G_OR, high, low)
    }

    fn stack_guard(&self, l: &mut Legalizer<'_>) -> Option<Reg> {
        (!l.cx.has_global_guard()).then(|| l.raw(MOV64rm, l.func.isa.pointer(), &STACK_GUARD))
    }
}
