//! Shorter code, now that registers are known: no comparison whose flags are there.

use super::regs::{NZCV, WZR, XZR};
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::{Function, Inst, Traits};

/// How far up to look for an instruction that has set the same flags.
const MAX_DISTANCE: usize = 6;

pub(super) fn improve(func: &mut Function) {
    for index in 0..func.layout.len() {
        let mut next = func.first(func.layout[index]);
        while let Some(inst) = next {
            next = func.next(inst);
            if is_comparison(func, inst) && is_repeated(func, inst) {
                func.hand_facts_up(inst);
                func.erase(inst);
            }
        }
    }
}

/// Whether `inst` does nothing but set the flags, from registers.
#[inline]
fn is_comparison(func: &Function, inst: Inst) -> bool {
    let desc = func.desc(inst);
    desc.implicit_defs == [NZCV]
        && !desc.implicit_uses.contains(&NZCV)
        && !func.is(inst, Traits::LOADS | Traits::STORES | Traits::EFFECT | Traits::TERMINATOR)
        && func.defs(inst).iter().all(|&def| def == WZR.into() || def == XZR.into())
}

fn is_repeated(func: &Function, inst: Inst) -> bool {
    let touched = UnitEffects::of(func, inst).reads | func.isa.reg(NZCV).units;
    let mut above = std::iter::successors(func.prev(inst), |&other| func.prev(other)).take(MAX_DISTANCE);
    above
        .find(|&other| UnitEffects::of(func, other).writes & touched != 0)
        .is_some_and(|other| func.are_identical(other, inst))
}
