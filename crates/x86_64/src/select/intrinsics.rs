//! `G_INTRINSIC`. Most are one instruction with the same operands.

use super::vectors::op;
use crate::Condition;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_mir::op::COPY;
use mirlin_mir::{Inst, Opcode, Operand, Slot, operands};

/// The shifts by an immediate, each with its form that takes the amount from a vector register.
const SHIFTS: [(Opcode, Opcode); 8] = [
    (PSLLWri, PSLLWrr),
    (PSLLDri, PSLLDrr),
    (PSLLQri, PSLLQrr),
    (PSRLWri, PSRLWrr),
    (PSRLDri, PSRLDrr),
    (PSRLQri, PSRLQrr),
    (PSRAWri, PSRAWrr),
    (PSRADri, PSRADrr),
];

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let &[to, Operand::Intrinsic(index), ref inputs @ ..] = s.func.operands(inst) else { return None };
    let mut inputs = inputs.to_vec();
    let row = &s.func.isa.intrinsics[usize::from(index)];
    let desc = s.func.isa.desc(row.opcode);
    if let Some(&(by_number, by_register)) = SHIFTS.iter().find(|forms| forms.0 == row.opcode) {
        let (a, amount) = (s.input(inputs[0].reg()?), inputs[1].reg()?);
        if let Some(amount) = s.func.constant_value(amount) {
            return s.emit(by_number, operands![to, a, i64::from((amount as u32).min(255))]);
        }
        // The move clears the rest of the register, and the shift reads 64 bits of it.
        let amount = s.input(amount);
        let amount = op(s, MOVDI2PDIrr, &[amount]);
        return s.emit(by_register, &[to, a, amount]);
    }

    let in_xmm0 = inputs.pop_if(|_| desc.implicit_uses.contains(&XMM0));
    let slots = &desc.slots[desc.defs.into()..];
    // Such a one keeps the other lanes of its only input.
    inputs.resize(slots.len(), inputs[0]);
    for (input, slot) in inputs.iter_mut().zip(slots) {
        match (input.reg(), slot) {
            (Some(reg), Slot::Reg(GR8)) => *input = s.input_part(reg, SUB_8BIT),
            (Some(reg), _) => *input = s.input(reg),
            (None, _) => {}
        }
    }
    if let Some(last) = in_xmm0 {
        let last = s.input(last.reg()?);
        s.emit(COPY, operands![XMM0, last]);
    }
    if row.opcode != PTESTrr {
        return s.emit(row.opcode, &[&[to], &inputs[..]].concat());
    }
    let condition = match row.name {
        "x86.sse41.ptestz" => Condition::Equal,
        "x86.sse41.ptestc" => Condition::Below,
        _ => Condition::Above,
    };
    s.emit(PTESTrr, &inputs);
    let holds = s.temporary(GR8, SETCCr, &[condition.into()]);
    s.emit(MOVZX32rr8, operands![to, holds])
}
