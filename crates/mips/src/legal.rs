//! What MIPS can do.
//!
//! A 64-bit scalar is legal only as a double, in a float register. As an integer it is two words.

use crate::abi::o32::O32;
use crate::insts::*;
use mirlin_legalize::rules::{self, ANY, Action, POINTER, Rule, Rules, S32, S64, SCALAR, rule};
use mirlin_legalize::{Legalizer, Processor};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Reg, Type, operands};
use std::sync::LazyLock;

/// They are made once, which matters to a JIT that compiles little.
pub(crate) static RULES: LazyLock<Rules> =
    LazyLock::new(|| Rules::new([own_rules(), rules::core(S32), rules::rotates(S32)], &O32, &Mips32));

// G_FNEG and G_FABS are left to be done on the bits: this processor's own instructions do not keep those of a NaN.
fn own_rules() -> Vec<Rule> {
    vec![
        rule(&[G_SDIV, G_UDIV, G_SREM, G_UREM]).legal(S32).libcall(S64),
        rule(&[G_CTLZ, G_CTLZ_ZERO_UNDEF]).legal_pair(S32, S32),
        rule(&[G_IMPLICIT_DEF, G_PHI, G_LOAD]).when(S64, ANY, Action::LegalIfFloat),
        rule(&[G_STORE]).when(S64, ANY, Action::LegalIfWhole),
        rule(&[G_SELECT]).when(S64, S32, Action::LegalIfWhole),
        rule(&[G_FPTOSI, G_FPTOUI]).when(S64, SCALAR, Action::Libcall),
        rule(&[G_SITOFP, G_UITOFP]).when(SCALAR, S64, Action::Libcall),
        rule(&[G_ATOMIC_CMPXCHG]).legal(S32 | POINTER),
    ]
}

struct Mips32;

impl Processor for Mips32 {
    fn rounding_codes(&self) -> [i64; 4] {
        [1, 0, 2, 3]
    }

    fn rounding(&self, l: &mut Legalizer<'_>) -> Reg {
        let control = l.raw(READ_FCR31, Type::S32, &[]);
        l.rounding_field(control, 0)
    }

    fn set_rounding(&self, l: &mut Legalizer<'_>, code: Reg) {
        let old = l.raw(READ_FCR31, Type::S32, &[]);
        let new = l.with_rounding_field(old, 0, code);
        l.inst(WRITE_FCR31, operands![new]);
    }

    fn cycle_counter(&self, l: &mut Legalizer<'_>) -> Reg {
        l.raw(READ_COUNTER, Type::S32, &[])
    }
}
