//! Keeping the condition of a `select_spectre_guard` computed.
//!
//! A guard usually follows a branch on the same comparison, so an optimiser knows its outcome. The processor, running
//! ahead down the wrong side of that branch, does not, and only the real comparison stops it.

use mirlin_mir::op::*;
use mirlin_mir::{Emit, Function, Reg};

/// Hides the inputs of each comparison that one of `conditions` is made from, and the choice of each such select.
pub(crate) fn hide_comparisons(func: &mut Function, mut conditions: Vec<Reg>) {
    let mut is_seen = cranelift_codegen::entity::SecondaryMap::<Reg, bool>::new();
    while let Some(reg) = conditions.pop() {
        if std::mem::replace(&mut is_seen[reg], true) {
            continue;
        }
        let Some(def) = func.def(reg) else { continue };
        let hidden = match func.opcode(def) {
            G_ICMP | G_FCMP => 2..4,
            G_SELECT => 1..2,
            G_AND | G_OR | G_XOR | G_ZEXT | G_SEXT | G_TRUNC | G_PHI => 0..0,
            _ => continue,
        };
        conditions.extend(func.inputs(def).iter().filter_map(|input| input.reg()));
        for index in hidden {
            let input = func.reg(def, index);
            if func.constant_value(input).is_none() {
                let opaque = func.cursor(func.before(def)).unary(G_OPAQUE, input);
                func.operands_mut(def)[index] = opaque.into();
            }
        }
    }
}
