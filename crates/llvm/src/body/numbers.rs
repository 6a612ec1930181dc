//! Constant numbers. A quarter of all instructions would be these, so equal ones share a definition in the entry block.

use super::Body;
use mirlin_mir::op::{G_CONSTANT, G_FCONSTANT};
use mirlin_mir::{Imm, Inst, Opcode, Operand, Position, Reg, SourceLoc, Type};

const SLOT_BITS: u32 = 7;

/// The latest constant with each hash. One that was pushed out is just defined again.
pub(super) struct Numbers {
    slots: [Option<(Opcode, Type, Imm, Reg)>; 1 << SLOT_BITS],
    /// What the next one follows.
    last: Option<Inst>,
}

impl Default for Numbers {
    fn default() -> Numbers {
        Numbers { slots: [None; _], last: None }
    }
}

impl Numbers {
    /// Begins a function, whose first instruction is `params`.
    pub fn reset(&mut self, params: Inst) {
        self.slots.fill(None);
        self.last = Some(params);
    }
}

impl Body<'_, '_> {
    /// `opcode` is `G_CONSTANT` or `G_FCONSTANT`.
    #[inline]
    pub(super) fn shared_number(&mut self, opcode: Opcode, ty: Type, number: Imm) -> Reg {
        let key = number.get() as u64 ^ u64::from(ty.bits()) << 40;
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize;
        match self.locals.numbers.slots[slot] {
            Some(known) if (known.0, known.1, known.2) == (opcode, ty, number) => known.3,
            _ => self.define_number(slot, opcode, ty, number),
        }
    }

    pub(super) fn is_shared_number(&self, inst: Inst) -> bool {
        matches!(
            (self.func.opcode(inst), self.func.operands(inst)),
            (G_CONSTANT | G_FCONSTANT, [_, Operand::Imm(_)])
        )
    }

    #[inline(never)]
    fn define_number(&mut self, slot: usize, opcode: Opcode, ty: Type, number: Imm) -> Reg {
        let numbers = &mut self.locals.numbers;
        let last = numbers.last.expect("the parameters come first");
        let at = Position { loc: SourceLoc::default(), ..self.func.after(last) };
        let (inst, reg) = self.func.insert_value(at, opcode, ty, &[Operand::Imm(number)]);
        numbers.slots[slot] = Some((opcode, ty, number, reg));
        numbers.last = Some(inst);
        reg
    }
}
