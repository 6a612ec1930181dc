//! The frame, whose size is known only at the end.
//!
//! Objects go downward from the frame pointer, below room for the registers that may be saved. Or, where the architecture
//! prefers that and the stack pointer stays put, they go upward from the arguments of calls.

use crate::walk::Walker;
use mirlin_mir::{Buffer, EntityRef, Frame, Result, StackSlot, Units};
use mirlin_target::FrameLayout;
use mirlin_target::assembler::Address;

/// A larger object gets its place when it is first used, and so leaves the short offsets to the others.
const SMALL: u64 = 32;
/// An object has no place while its offset is zero, so one from the stack pointer is kept less this until the end.
const BIAS: i64 = 2 * Frame::MAX_SIZE as i64;

#[derive(Default)]
pub(crate) struct FrameState {
    grows_up: bool,
    /// The bytes that are taken, from the end at which it starts. They begin as `reserved`.
    used: u64,
    reserved: u64,
    /// As [`FrameLayout::growth`].
    pub growth: u64,
    pub uses_frame_pointer: bool,
}

impl Walker<'_> {
    /// `saved` are the registers that the prologue may have to save.
    pub fn start_frame(&mut self, saved: Units) {
        let Walker { func, cx, needs, .. } = self;
        let abi = cx.target.abi;
        if func.frame.funclets.is_some() {
            self.out.buffer.func.signature.clone_from(&func.signature);
        }
        let own = &mut self.out.buffer.func.frame;
        own.objects.extend(
            func.frame.objects.values().map(|&object| mirlin_mir::StackObject { offset: 0, ..object }),
        );
        own.dynamic = needs.usage.is_dynamic;
        own.stack_maps = func.frame.stack_maps;
        own.funclets.clone_from(&func.frame.funclets);
        own.no_unwind_table = func.frame.no_unwind_table;
        own.exposes_returns_twice = func.frame.exposes_returns_twice;

        // An overflow must reach the guard before any spill slot.
        let has_guard = own.objects.values().any(|object| object.buffer == Buffer::Guard);
        let grows_up = self.profile.prefers_stack_pointer && !own.dynamic && !has_guard;
        let reserved = if grows_up {
            needs.usage.call_frame
        } else {
            cx.target.machine.save_area(&FrameLayout::new(func, abi, saved, true, 0))
        };
        needs.usage.popped = func.signature.as_ref().map_or(0, |own| abi.popped(own));
        let growth = needs.handed_on.saturating_sub(needs.usage.popped);
        self.frame = FrameState { grows_up, used: reserved, reserved, growth, uses_frame_pointer: false };

        let objects = &self.func.frame.objects;
        if has_guard {
            let mut order: Vec<_> =
                objects.keys().filter(|&slot| objects[slot].buffer != Buffer::None).collect();
            order.sort_by_key(|&slot| std::cmp::Reverse(objects[slot].buffer));
            for slot in order {
                self.place(slot);
            }
        }
        for slot in self.func.frame.funclets.iter().flat_map(|funclets| funclets.objects()) {
            self.place(slot);
        }
        for (slot, _) in objects.iter().filter(|(_, object)| object.size <= SMALL) {
            self.place(slot);
        }
    }

    /// Gives an object its place, unless it has one, and returns its offset.
    #[inline]
    pub fn place(&mut self, slot: StackSlot) -> i64 {
        let object = &mut self.out.buffer.func.frame.objects[slot];
        if object.offset == 0 && !object.fixed {
            let frame = &mut self.frame;
            let mask = object.align - 1;
            if frame.grows_up {
                let start = (frame.used + mask) & !mask;
                frame.used = start + object.size;
                object.offset = start as i64 - BIAS;
            } else {
                frame.used = (frame.used + object.size + mask) & !mask;
                object.offset = -(frame.used as i64);
            }
        }
        object.offset
    }

    #[inline]
    pub fn slot_address(&mut self, slot: StackSlot) -> Address {
        let offset = self.place(slot);
        if self.frame.grows_up && offset < 0 {
            return Address::at(self.sets.stack_pointer, (offset + BIAS) as i32);
        }
        self.frame_address(offset)
    }

    /// The address at `offset` from the first stack argument, as it is after the prologue.
    #[inline]
    pub fn frame_address(&mut self, offset: i64) -> Address {
        /// The caller's frame pointer and the return address.
        const RECORD: i64 = 16;
        self.frame.uses_frame_pointer = true;
        Address::at(self.sets.frame_pointer, (offset + RECORD) as i32)
    }

    /// The object for what a caller has put at `offset` among the stack arguments.
    pub fn incoming(&mut self, size: u64, offset: u64) -> StackSlot {
        self.out.buffer.func.frame.fixed(size, (offset + self.frame.growth) as i64)
    }

    pub fn new_object(&mut self, size: u64, align: u64) -> StackSlot {
        self.out.buffer.func.frame.allocate(size, align)
    }

    pub fn new_slot(&mut self) -> StackSlot {
        self.buffers.free_slots.pop().unwrap_or_else(|| self.new_object(8, 8))
    }

    /// After `setjmp` returns again, the code that followed its first return has run, so nothing may share a slot with that.
    #[inline]
    pub fn free_slot(&mut self, slot: StackSlot) {
        if !self.func.frame.exposes_returns_twice && !self.out.buffer.func.frame.objects[slot].fixed {
            self.buffers.free_slots.push(slot);
        }
    }

    /// Gives every object its last offset.
    pub fn finish_frame(&mut self, mut written: Units, wants_frame_pointer: bool) -> Result<FrameLayout> {
        let Walker { func, cx, frame, .. } = self;
        let abi = cx.target.abi;
        let usage = self.needs.usage;
        if usage.has_calls {
            written |= func.isa.reg(abi.return_address).units;
        }
        let has_objects = frame.used > frame.reserved;
        let frame_pointer = wants_frame_pointer
            || frame.uses_frame_pointer
            || usage.is_dynamic
            || cx.uses_frame_pointer(func);
        let mut layout = FrameLayout::new(func, abi, written, frame_pointer, frame.growth);
        let save_area = cx.target.machine.save_area(&layout);
        let depth = match frame.grows_up {
            true => save_area + (frame.used - frame.reserved).next_multiple_of(abi.stack_align),
            false if has_objects => frame.used,
            false => save_area,
        };
        layout.complete(func, cx, depth, usage)?;
        if frame.grows_up {
            let objects = &mut self.out.buffer.func.frame.objects;
            for index in 0..objects.len() {
                let object = &mut objects[StackSlot::new(index)];
                if object.offset < 0 {
                    object.offset += BIAS - layout.size as i64;
                }
            }
        }
        Ok(layout)
    }
}
