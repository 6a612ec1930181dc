//! The function's stack frame: its objects, their lifetimes, and its protection.

use super::{FunctionBuilder, Value};
use crate::{Buffer, Protector};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, StackSlot, operands};

impl FunctionBuilder {
    /// The address of `size` new bytes in the function's frame. It can be used in any block. The bytes may be anything at first.
    #[doc(alias("G_FRAME_INDEX", "stack", "size"))]
    pub fn stack_object(&mut self, size: u64, align: u64) -> Value {
        let slot = self.func.frame.allocate(size, align);
        self.address_of_slot(slot)
    }

    /// As [`Self::stack_object`], for an array that a program might overrun. Every [`Protector`] guards it.
    pub fn stack_buffer(&mut self, size: u64, align: u64) -> Value {
        self.stack_object_of_kind(size, align, Buffer::Characters)
    }

    /// As [`Self::stack_object`], and says what the object is to the [`Protector`].
    #[doc(alias = "buffer")]
    pub fn stack_object_of_kind(&mut self, size: u64, align: u64, kind: Buffer) -> Value {
        let slot = self.func.frame.allocate(size, align);
        self.func.frame.objects[slot].buffer = kind;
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

    /// The address of `size` new bytes on the stack, which last until the function returns or the stack is
    /// [restored](Self::restore_stack). The size is unsigned.
    #[doc(alias("G_DYN_STACKALLOC", "type"))]
    pub fn dynamic_stack_object(&mut self, size: Value, align: u32) -> Value {
        let size = self.input(size);
        self.value(G_DYN_STACKALLOC, self.func.isa.pointer(), operands![size, i64::from(align)])
    }

    /// Begins the life of a [stack object](Self::stack_object). An object that has such a start holds nothing before
    /// it, and may share its place with others whose lives are apart from its own.
    #[doc(alias = "LIFETIME_START")]
    pub fn start_lifetime(&mut self, object: Value) {
        self.mark_lifetime(LIFETIME_START, object);
    }

    /// Ends the life of a stack object, until its next [start](Self::start_lifetime).
    #[doc(alias = "LIFETIME_END")]
    pub fn end_lifetime(&mut self, object: Value) {
        self.mark_lifetime(LIFETIME_END, object);
    }

    fn mark_lifetime(&mut self, opcode: mir::Opcode, object: Value) {
        let slot = self.slot_of(object);
        self.func.insert(self.at, opcode, &[slot]);
    }

    pub(super) fn slot_of(&mut self, object: Value) -> mir::Operand {
        let address = self.reg(object);
        let slot = self
            .func
            .def_with(address, G_FRAME_INDEX)
            .and_then(|inst| self.func.inputs(inst).first().copied());
        slot.unwrap_or_else(|| {
            self.fail(format!("{address} is not a stack object"));
            mir::Operand::NoReg
        })
    }

    /// The stack pointer, for [`Self::restore_stack`].
    #[doc(alias = "G_STACKSAVE")]
    pub fn save_stack(&mut self) -> Value {
        self.pointer(G_STACKSAVE)
    }

    /// Frees the dynamic stack objects that were made since this function saved the stack.
    #[doc(alias = "G_STACKRESTORE")]
    pub fn restore_stack(&mut self, saved: Value) {
        self.consume(G_STACKRESTORE, saved);
    }

    /// The frame pointer of the caller that is `depth` calls up, where 0 is this function. Each frame on the way must
    /// have a frame pointer. On MIPS the depth must be 0.
    #[doc(alias = "G_FRAME_ADDRESS")]
    pub fn frame_address_at(&mut self, depth: u8) -> Value {
        self.value(G_FRAME_ADDRESS, self.func.isa.pointer(), operands![i64::from(depth)])
    }

    /// Where the function that is `depth` calls up returns to, as for [`Self::frame_address_at`].
    #[doc(alias = "G_RETURN_ADDRESS")]
    pub fn return_address(&mut self, depth: u8) -> Value {
        self.value(G_RETURN_ADDRESS, self.func.isa.pointer(), operands![i64::from(depth)])
    }

    /// Gives the function a frame pointer, whatever the options say.
    #[doc(alias("frameInfo", "keepsFramePointer"))]
    pub fn keep_frame_pointer(&mut self) {
        self.func.frame.keeps_frame_pointer = true;
    }

    /// Adds or removes features of the processor for this function alone, by a list such as `+avx2,-fma`. That changes its
    /// instructions, and never how it is called. Call it only where the processor has what is added.
    #[doc(alias = "features")]
    pub fn choose_features(&mut self, list: &str) {
        match self.func.isa.features.exact_list(list) {
            Ok(choice) => self.func.frame.features = self.func.frame.features.then(choice),
            Err(fault) => _ = self.fail(fault),
        }
    }

    /// Makes the prologue save every callee-saved register, so that a conservative collector finds them in the frame.
    #[doc(alias = "savesAllRegisters")]
    pub fn save_all_registers(&mut self) {
        self.func.frame.saves_all_registers = true;
    }

    /// Leaves out the prologue. The body must be inline assembly that finds its own arguments and returns by itself.
    #[doc(alias = "naked")]
    pub fn make_naked(&mut self) {
        self.func.frame.is_naked = true;
    }

    /// Lets the function be called with a stack that is aligned only to a word.
    #[doc(alias = "realignsStack")]
    pub fn realign_stack(&mut self) {
        self.func.frame.realigns_stack = true;
    }

    /// Keeps copies and fills of memory out of the vector registers.
    #[doc(alias = "noImplicitFloats")]
    pub fn forbid_implicit_floats(&mut self) {
        self.func.frame.no_implicit_floats = true;
    }

    /// Asks for the stack protector, which calls the C library's `__stack_chk_fail` if a buffer was overrun.
    #[doc(alias = "protector")]
    pub fn protect_stack(&mut self, strength: Protector) {
        self.func.frame.protector = strength;
    }

    /// Promises that nothing unwinds through the function, so that an object needs no unwind table for it.
    #[doc(alias = "noUnwindTable")]
    pub fn omit_unwind_table(&mut self) {
        self.func.frame.no_unwind_table = true;
    }
}
