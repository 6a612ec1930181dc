//! Addressing modes: `base + index * scale + displacement`.

use super::emit_memory;
use crate::insts::LEA64r;
use crate::is_direct;
use crate::regs::RIP;
use mirlin_isel::Selector;
use mirlin_isel::common::MAX_ADDRESS_STEPS;
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Operand, Reg, SymbolRef, operands};

/// Leaves room in 32 bits for the offset of a stack object.
const MAX_DISPLACEMENT: u64 = 1 << 29;

/// `reg` as `index * scale`.
pub(super) fn scaled(s: &Selector<'_>, reg: Reg) -> (Reg, i64) {
    let shift =
        s.func.def_with(reg, G_SHL).filter(|&shift| s.is_local(shift)).map(|shift| s.func.regs_of(shift));
    match shift.map(|[_, index, amount]| (index, s.func.constant_value(amount))) {
        Some((index, Some(amount @ 1..=3))) => (index, 1 << amount),
        _ => (reg, 1),
    }
}

pub(super) fn of(s: &mut Selector<'_>, pointer: Reg) -> [Operand; 5] {
    past(s, pointer, 0)
}

/// A few bytes past `pointer`.
pub(super) fn past(s: &mut Selector<'_>, pointer: Reg, mut displacement: i64) -> [Operand; 5] {
    let mut base = pointer;
    let mut index = None;
    for _ in 0..MAX_ADDRESS_STEPS {
        let Some(add) = s.func.def_with(base, G_PTR_ADD) else { break };
        let [_, inner, offset] = s.func.regs_of(add);
        let sum = s.func.constant_value(offset).and_then(|offset| displacement.checked_add(offset));
        match sum.filter(|sum| sum.unsigned_abs() < MAX_DISPLACEMENT) {
            Some(sum) => displacement = sum,
            None if index.is_none() && s.is_local(add) => index = Some(scaled(s, offset)),
            None => break,
        }
        base = inner;
    }

    // A constant that is added to the index goes in the displacement.
    if let Some((sum, scale)) = index
        && let Some([_, inner, more]) = s.foldable(sum, G_ADD).map(|add| s.func.regs_of(add))
        && let Some(more) = s.func.constant_value(more).filter(|more| more.unsigned_abs() < 1 << 20)
    {
        index = Some((inner, scale));
        displacement += more * scale;
    }
    let definition = s.func.def(base).map(|def| (s.func.opcode(def), s.func.operands(def)));
    let (base, displacement) = match definition {
        Some((G_FRAME_INDEX, &[_, object])) => (object, displacement.into()),
        Some((G_GLOBAL_VALUE, &[_, Operand::Symbol(symbol)]))
            if index.is_none()
                && let symbol =
                    (SymbolRef { offset: symbol.offset.saturating_add(displacement as i32), ..symbol })
                && is_direct(s.cx, symbol) =>
        {
            (RIP.into(), symbol.into())
        }
        _ => (s.input(base), displacement.into()),
    };
    let (index, scale) = index.map_or((Operand::NoReg, 1), |(index, scale)| (s.input(index), scale));
    [base, scale.into(), index, displacement, Operand::NoReg]
}

/// The address that a load reads.
pub(super) fn of_load(s: &mut Selector<'_>, load: Inst) -> [Operand; 5] {
    of(s, s.func.reg(load, 1))
}

pub(super) fn compute(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let result = s.func.reg(inst, 0);
    let address = of(s, result);
    emit_memory(s, LEA64r, operands![result], address, &[])
}
