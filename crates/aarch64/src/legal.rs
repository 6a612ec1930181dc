//! What AArch64 can do.

use crate::abi::aapcs::Aapcs;
use crate::features::LSE;
use crate::insts::*;
use crate::regs::{LR, X0, X2, X3, X4, X5, X6, X7};
use mirlin_legalize::rules::{
    self, Action, LANES, POINTER, Rule, Rules, S32, S64, S128, SCALAR, V8, V16, V32, V64, rule,
};
use mirlin_legalize::{Legalizer, PairExchange, Processor};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Inst, Opcode, Reg, Type, operands};
use mirlin_target::Context;
use std::sync::LazyLock;

/// They are made once, which matters to a JIT that compiles little.
pub(crate) static RULES: LazyLock<Rules> = LazyLock::new(|| {
    Rules::new(
        [
            own_rules(),
            rules::core(S64),
            rules::rotates(SCALAR),
            rules::words_of_64_bits(),
            rules::vectors_of_128_bits(),
        ],
        &Aapcs,
        &Armv8,
    )
});

fn own_rules() -> Vec<Rule> {
    vec![
        rule(&[G_SDIV, G_UDIV]).legal(SCALAR).libcall(S128),
        rule(&[G_SREM, G_UREM]).libcall(S128),
        rule(&[G_BITREVERSE]).legal(SCALAR),
        rule(&[G_CTLZ, G_CTTZ]).legal_pair(S32, S32).legal_pair(S64, S64),
        rule(&[G_FMA, G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT]).legal(SCALAR),
        rule(&[G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN]).legal(SCALAR),
        rule(&[G_FPTOUI, G_UITOFP]).legal_pair(SCALAR, SCALAR),
        rule(&[G_ATOMIC_CMPXCHG]).legal(SCALAR | POINTER),
        rule(&[G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR])
            .legal(SCALAR | POINTER)
            .needs(LSE),
        // NEON.
        rule(&[G_FMA, G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT]).legal(V32 | V64),
        rule(&[G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN, G_FMINIMUM, G_FMAXIMUM])
            .legal(V32 | V64),
        rule(&[G_CTLZ]).on_lanes(V8 | V16 | V32, Action::Legal),
        rule(&[G_CTPOP]).on_lanes(V8, Action::Legal),
        rule(&[G_MUL, G_SMIN, G_SMAX, G_UMIN, G_UMAX]).legal(V8 | V16 | V32),
        rule(&[G_ABS, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT]).legal(LANES),
        rule(&[G_SHL, G_LSHR, G_ASHR]).on_lanes(LANES, Action::Legal),
        rule(&[G_FNEG, G_FABS]).legal(V32 | V64),
        rule(&[G_SITOFP, G_UITOFP, G_FPTOSI, G_FPTOUI]).on_lanes(V32 | V64, Action::Legal),
    ]
}

struct Armv8;

/// The place of the rounding mode in FPCR.
const ROUNDING_AT: u32 = 22;

impl Processor for Armv8 {
    fn intrinsic(&self, l: &mut Legalizer<'_>, inst: Inst) {
        l.func.erase(inst);
        match crate::intrinsics::lower(l, inst) {
            Ok(value) => l.replace(inst, value),
            Err(error) => l.fail(error.message()),
        };
    }

    fn unsigned_address(&self, l: &mut Legalizer<'_>, address: Reg) -> Reg {
        l.inst(COPY, operands![LR, address]);
        l.inst(XPACLRI, &[]);
        l.raw(COPY, l.func.isa.pointer(), operands![LR])
    }

    fn rounding_codes(&self) -> [i64; 4] {
        [3, 0, 1, 2]
    }

    fn rounding(&self, l: &mut Legalizer<'_>) -> Reg {
        let control = l.raw(MRS_FPCR, Type::S64, &[]);
        l.rounding_field(control, ROUNDING_AT)
    }

    fn set_rounding(&self, l: &mut Legalizer<'_>, code: Reg) {
        let old = l.raw(MRS_FPCR, Type::S64, &[]);
        let new = l.with_rounding_field(old, ROUNDING_AT, code);
        l.inst(MSR_FPCR, operands![new]);
    }

    fn cycle_counter(&self, l: &mut Legalizer<'_>) -> Reg {
        l.raw(READ_COUNTER, Type::S64, &[])
    }

    fn vector_instruction(
        &self,
        l: &mut Legalizer<'_>,
        opcode: Opcode,
        ty: Type,
        inputs: &[Reg],
    ) -> Option<Reg> {
        let from = l.func.ty(*inputs.first()?);
        let name = match opcode {
            G_SWIZZLE if ty.lanes() == 16 => return Some(l.intrinsic("aarch64.neon.tbl1", inputs)),
            _ if !l.has_packed_layout(ty)
                || from.bits() != 2 * ty.bits()
                || ty.bits() < 64
                || from.element().bits() > 64 =>
            {
                return None;
            }
            G_TRUNC_SSAT_S => "aarch64.neon.sqxtn",
            G_TRUNC_SSAT_U => "aarch64.neon.sqxtun",
            G_TRUNC_USAT_U => "aarch64.neon.uqxtn",
            _ => return None,
        };
        let registers = l.packed(inputs[0]);
        let narrow = |register: Reg| {
            let half = l.intrinsic(name, &[register]);
            l.packed(half)[0]
        };
        let halves: Vec<_> = registers.into_iter().map(narrow).collect();
        let count = u64::from(l.func.ty(halves[0]).lanes());
        let join = |pair: &[Reg]| l.shuffle([pair[0], pair[pair.len() - 1]], (0..count / 2).chain(count..));
        let registers: Vec<_> = halves.chunks(2).map(join).collect();
        Some(l.bundle(ty, &registers))
    }

    fn pair_exchange(&self, _: &Context<'_>) -> Option<PairExchange> {
        Some(PairExchange {
            opcode: CAS_LOOP_PAIR,
            address: X0,
            expected: [X2, X3],
            new: [X4, X5],
            found: [X6, X7],
        })
    }
}
