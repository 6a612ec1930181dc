//! Stack memory that the frame's fixed layout cannot give.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// Pads each object that needs more alignment than the stack has, and rounds its address up where it is taken.
/// So no target needs to realign its stack, or to spend a register on the unaligned one.
pub(crate) fn realign_objects(func: &mut Function, stack_align: u64) {
    if func.frame.objects.values().all(|object| object.align <= stack_align) {
        return;
    }
    // An object that a target instruction names cannot be moved, so it is left for `prologepilog` to refuse.
    let mut movable: Vec<_> = func.frame.objects.values().map(|object| object.align > stack_align).collect();
    for inst in func.all_insts().filter(|&inst| func.opcode(inst) != G_FRAME_INDEX) {
        for operand in func.operands(inst) {
            if let Operand::Stack(slot) = operand {
                movable[slot.index()] = false;
            }
        }
    }
    for inst in func.all_insts().collect::<Vec<_>>() {
        if let (G_FRAME_INDEX, &[result, Operand::Stack(slot)]) = (func.opcode(inst), func.operands(inst))
            && movable[slot.index()]
        {
            let align = func.frame.objects[slot].align;
            let mut cursor = func.cursor(func.before(inst));
            let start = cursor.stack_address(slot);
            let rounded = cursor.round_up(start, align, stack_align);
            func.replace(inst, COPY, &[result, rounded.into()]);
        }
    }
    for (_, object) in func.frame.objects.iter_mut().filter(|(slot, _)| movable[slot.index()]) {
        (object.size, object.align) = (object.size + object.align - stack_align, stack_align);
    }
}

impl Legalizer<'_> {
    pub fn lower_stack(&mut self, inst: Inst) -> bool {
        let address = match self.func.opcode(inst) {
            G_STACKSAVE => self.stack_pointer(),
            G_STACKRESTORE => {
                self.set_stack_pointer(self.func.reg(inst, 0));
                return true;
            }
            _ => {
                let size = self.resize(G_ZEXT, self.func.reg(inst, 1), self.word);
                self.grow_stack(size, self.func.imm(inst, 2) as u64)
            }
        };
        self.replace(inst, address)
    }

    /// New memory in the frame.
    pub fn temporary(&mut self, size: u64, align: u64) -> Reg {
        let known = align.min(self.cx.target.abi.stack_align);
        let slot = self.func.frame.allocate(size + align - known, known);
        let address = self.stack_address(slot);
        self.round_up(address, align, known)
    }

    pub fn stack_pointer(&mut self) -> Reg {
        self.raw(COPY, self.func.isa.pointer(), operands![self.cx.target.abi.stack_pointer])
    }

    pub fn set_stack_pointer(&mut self, value: Reg) {
        self.func.frame.dynamic = true;
        self.inst(COPY, operands![self.cx.target.abi.stack_pointer, value]);
    }

    /// Moves the stack pointer down by at least `size` to a multiple of `align`, and returns it.
    pub fn grow_stack(&mut self, size: Reg, align: u64) -> Reg {
        let old = self.stack_pointer();
        let old = self.as_scalar(old);
        let lowered = self.binary(G_SUB, old, size);
        let aligned = self.binary_imm(G_AND, lowered, -(align.max(self.cx.target.abi.stack_align) as i64));
        let new = self.reinterpret(aligned, self.func.isa.pointer());
        self.set_stack_pointer(new);
        new
    }
}
