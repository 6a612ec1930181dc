//! The function's stack frame: its objects, their lifetimes, and its protection.

use super::{FunctionBuilder, Value};
use crate::Protector;
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Buffer, StackSlot, operands};

impl FunctionBuilder {
    /// The address of `size` new bytes in the function's frame. It can be used in any block.
    pub fn stack_object(&mut self, size: u64, align: u64) -> Value {
        let slot = self.func.frame.allocate(size, align);
        self.address_of_slot(slot)
    }

    /// As [`Self::stack_object`], for an array that a program might overrun. Every [`Protector`] guards it.
    pub fn stack_buffer(&mut self, size: u64, align: u64) -> Value {
        let slot = self.func.frame.allocate(size, align);
        self.func.frame.objects[slot].buffer = Buffer::Characters;
        self.address_of_slot(slot)
    }

    fn address_of_slot(&mut self, slot: StackSlot) -> Value {
        let here = self.at;
        self.at = self
            .params
            .map_or_else(|| self.func.start_of(self.func.layout[0]), |params| self.func.after(params));
        let address = self.value(G_FRAME_INDEX, self.func.isa.pointer(), operands![slot]);
        self.at = here;
        address
    }

    /// The address of `size` new bytes on the stack, which last until the function returns.
    pub fn dynamic_stack_object(&mut self, size: Value, align: u32) -> Value {
        let size = self.input(size);
        self.value(G_DYN_STACKALLOC, self.func.isa.pointer(), operands![size, i64::from(align)])
    }

    /// Begins the life of a [stack object](Self::stack_object). An object that has such a start holds nothing before
    /// it, and may share its place with others whose lives are apart from its own.
    pub fn start_lifetime(&mut self, object: Value) {
        self.mark_lifetime(LIFETIME_START, object);
    }

    /// Ends the life of a stack object, until its next [start](Self::start_lifetime).
    pub fn end_lifetime(&mut self, object: Value) {
        self.mark_lifetime(LIFETIME_END, object);
    }

    fn mark_lifetime(&mut self, opcode: mir::Opcode, object: Value) {
        let address = self.reg(object);
        match self.func.def(address).filter(|&inst| self.func.opcode(inst) == G_FRAME_INDEX) {
            Some(inst) => {
                let slot = self.func.operand(inst, 1);
                self.func.insert(self.at, opcode, &[slot]);
            }
            None => _ = self.fail(format!("{address} is not a stack object, so it has no lifetime")),
        }
    }

    /// Asks for the stack protector, which calls the C library's `__stack_chk_fail` if a buffer was overrun.
    pub fn protect_stack(&mut self, strength: Protector) {
        self.func.frame.protector = strength;
    }

    /// Promises that nothing unwinds through the function, so that an object needs no unwind table for it.
    pub fn omit_unwind_table(&mut self) {
        self.func.frame.no_unwind_table = true;
    }
}
