//! `G_INTRINSIC`. Most are one instruction with the same operands.

#![allow(non_upper_case_globals)]

use crate::Condition;
use crate::features::AVX;
use crate::insts::*;
use crate::regs::*;
use crate::twins::twin;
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

/// Those that take their mask from xmm0, each with its form that takes it from any register.
const BLENDS: [(Opcode, Opcode); 3] =
    [(PBLENDVBrr0, VPBLENDVBrrr), (BLENDVPSrr0, VBLENDVPSrrr), (BLENDVPDrr0, VBLENDVPDrrr)];

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let &[to, Operand::Intrinsic(index), ref inputs @ ..] = s.func.operands(inst) else { return None };
    let mut inputs = inputs.to_vec();
    let row = &s.func.isa.intrinsics[usize::from(index)];
    let mut opcode = row.opcode;
    match opcode {
        VPERMDYrr => inputs.reverse(),
        VFMADDSUB231PSr | VFMADDSUB231PDr => inputs.rotate_right(1),
        // Only AVX has these predicates.
        _ if row.types.ends_with('p') && inputs[2].imm()? > 7 => {
            opcode = twin(opcode, row.name.ends_with(".256"))
        }
        _ if s.cx.has(AVX) => {
            opcode = BLENDS.iter().find(|forms| forms.0 == opcode).map_or(opcode, |forms| forms.1)
        }
        _ => {}
    }
    let desc = s.func.isa.desc(opcode);
    if let Some(&(by_number, by_register)) = SHIFTS.iter().find(|forms| forms.0 == row.opcode) {
        let (a, amount) = (s.input(inputs[0].reg()?), inputs[1].reg()?);
        if let Some(amount) = s.func.constant_value(amount) {
            return s.emit(by_number, operands![to, a, i64::from((amount as u32).min(255))]);
        }
        // The move clears the rest of the register, and the shift reads 64 bits of it.
        let amount = s.input(amount);
        let amount = s.temporary(VR128, MOVDI2PDIrr, &[amount]);
        return s.emit(by_register, operands![to, a, amount]);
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
    if desc.defs > 0 {
        return s.emit(opcode, &[&[to], &inputs[..]].concat());
    }
    let condition = match row.name {
        name if name.contains("testz") => Condition::Equal,
        name if name.contains("testc") => Condition::Below,
        _ => Condition::Above,
    };
    s.emit(opcode, &inputs);
    let holds = s.temporary(GR8, SETCCr, &[condition.into()]);
    s.emit(MOVZX32rr8, operands![to, holds])
}
