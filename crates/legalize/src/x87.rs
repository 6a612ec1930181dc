//! x87's stack. No value stays on it: each operation loads its inputs from memory, and stores its result.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::x86_64::address;
use mirlin_target::x86_64::insts::*;

/// The load and the store for each type.
const TRANSFERS: [(Type, [Opcode; 2]); 3] = [
    (Type::S32, [FLD32m, FSTP32m]),
    (Type::S64, [FLD64m, FSTP64m]),
    (FloatFormat::X87.ty, [FLD80m, FSTP80m]),
];

pub(crate) fn can_load(ty: Type) -> bool {
    TRANSFERS.iter().any(|row| row.0 == ty)
}

impl Legalizer<'_> {
    pub fn x87_slot(&mut self) -> StackSlot {
        *self.x87_slot.get_or_insert_with(|| self.func.frame.allocate(16, 16))
    }

    fn transfer(&mut self, ty: Type, stores: bool) {
        let (row, slot) =
            (TRANSFERS.iter().find(|row| row.0 == ty).expect("x87 has the type"), self.x87_slot());
        self.inst(row.1[usize::from(stores)], &address(slot, 0));
    }

    pub fn push_x87(&mut self, value: Reg) {
        let (slot, ty) = (self.x87_slot(), self.func.ty(value));
        let place = self.stack_address(slot);
        self.store_part(value, place, 0, MemAccess::store(ty, 16));
        self.transfer(ty, false);
    }

    pub fn pop_x87(&mut self, ty: Type) -> Reg {
        self.transfer(ty, true);
        let slot = self.x87_slot();
        let place = self.stack_address(slot);
        self.load_part(ty, place, 0, MemAccess::load(ty, 16))
    }

    pub fn compute_on_x87(&mut self, inst: Inst) -> Reg {
        let opcode = match self.func.opcode(inst) {
            G_FADD => FADDP,
            G_FSUB => FSUBP,
            G_FMUL => FMULP,
            G_FSQRT => FSQRT,
            _ => FDIVP,
        };
        for index in 1..self.func.operands(inst).len() {
            self.push_x87(self.func.reg(inst, index));
        }
        self.inst(opcode, &[]);
        self.pop_x87(FloatFormat::X87.ty)
    }
}
