//! Loads, stores and block moves.

use super::{FunctionBuilder, Value};
use crate::{AtomicOrdering, Type};
use mirlin_mir::op::*;
use mirlin_mir::{MemAccess, Opcode, Operand, operands};

/// How a load or store touches memory.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// `None` is the size of what is accessed.
    align: Option<u64>,
    volatile: bool,
    trap: Option<u8>,
    class: u8,
    pub(super) ordering: Option<AtomicOrdering>,
}

impl Access {
    /// An access whose address is a multiple of `bytes`, which is a power of two.
    pub fn aligned(bytes: u64) -> Access {
        Access { align: Some(bytes), ..Access::natural() }
    }

    /// An access whose address is a multiple of its size, once that is rounded up to a power of two.
    pub fn natural() -> Access {
        Access { align: None, volatile: false, trap: None, class: 0, ordering: None }
    }

    /// Makes the access happen exactly once, in its place.
    pub fn volatile(self) -> Access {
        Access { volatile: true, ..self }
    }

    /// Makes a fault of this load or store a trap with `code`. It then happens exactly once, in its place: when it
    /// traps, every earlier store has been made, and no later one.
    pub fn trapping(self, code: u8) -> Access {
        Access { trap: Some(code), ..self }
    }

    /// Promises that no access of another class touches the same bytes, as with the types of C. Class 0, the default, may
    /// meet any. Only `-O3` makes use of it, and not for an access that is volatile, trapping or atomic.
    pub fn of_class(self, class: u8) -> Access {
        Access { class, ..self }
    }

    /// Makes the access indivisible, and orders it with others. It must be of a scalar of a power of two bytes. One that
    /// is wider than a pointer, or is not aligned to its size, may call `libatomic`.
    pub fn atomic(self, ordering: AtomicOrdering) -> Access {
        Access { ordering: Some(ordering), ..self }
    }
}

impl FunctionBuilder {
    operations! {
        extending_load(ty: Type, stored: Type, address: Value, access: Access) -> Value;
        /// Reads an integer of the narrower type `stored`, and widens it with zeros.
        zext_load G_ZEXTLOAD;
        /// Reads an integer of the narrower type `stored`, and widens it with its sign.
        sext_load G_SEXTLOAD;
    }

    operations! {
        copy(to: Value, from: Value, size: Value, access: Access) -> ();
        /// Copies `size` bytes. The two places may overlap. With a size of zero, the pointers may be anything.
        copy_bytes G_MEMMOVE;
        /// Copies `size` bytes. It is undefined behaviour if the two places overlap in part.
        copy_disjoint_bytes G_MEMCPY;
        /// Copies `size` bytes between places that do not overlap, and never calls the C library for it.
        copy_bytes_inline G_MEMCPY_INLINE;
    }

    operations! {
        fill(to: Value, byte: Value, size: Value, access: Access) -> ();
        /// Sets `size` bytes to the 8-bit value `byte`. With a size of zero, the pointer may be anything.
        fill_bytes G_MEMSET;
        /// Sets `size` bytes to the 8-bit value `byte`, and never calls the C library for it.
        fill_bytes_inline G_MEMSET_INLINE;
    }

    #[inline]
    pub(super) fn access(&mut self, make: fn(Type, u64) -> MemAccess, ty: Type, access: Access) -> MemAccess {
        let Access { align, volatile, trap, class, ordering } = access;
        let align = align.unwrap_or(ty.bytes().next_power_of_two().into());
        if !align.is_power_of_two() {
            self.fail(format!("the alignment {align} is not a power of two"));
        }
        MemAccess { volatile, trap, class, ordering, ..make(ty, align.max(1)) }
    }

    /// Reads a `ty` from memory. An address that is not aligned as `access` says is undefined behaviour.
    #[doc(alias = "G_LOAD")]
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.extending_load(G_LOAD, ty, ty, address, access)
    }

    #[inline]
    fn extending_load(
        &mut self,
        opcode: Opcode,
        ty: Type,
        stored: Type,
        address: Value,
        access: Access,
    ) -> Value {
        let inputs = [self.input(address), self.access(MemAccess::load, stored, access).into()];
        self.value(opcode, ty, &inputs)
    }

    /// Writes `value` to memory. An integer is zero-extended to whole bytes, so one bit is stored as C's `_Bool` is.
    #[doc(alias = "G_STORE")]
    pub fn store(&mut self, value: Value, address: Value, access: Access) {
        let ty = self.type_of(value);
        let operands =
            [self.input(value), self.input(address), self.access(MemAccess::store, ty, access).into()];
        self.func.insert(self.at, G_STORE, &operands);
    }

    fn block_move(
        &mut self,
        opcode: Opcode,
        values: [Value; 3],
        accesses: &[fn(Type, u64) -> MemAccess],
        access: Access,
    ) {
        if access.ordering.is_some() {
            self.fail(format!("a block move in {} cannot be atomic", self.at.block));
        }
        let mut operands = self.inputs(&values);
        // LLVM says here whether the call may be a tail call.
        if !matches!(opcode, G_MEMCPY_INLINE | G_MEMSET_INLINE) {
            operands.push(Operand::ZERO);
        }
        operands.extend(accesses.iter().map(|&make| self.access(make, Type::S8, access).into()));
        self.func.insert(self.at, opcode, &operands);
    }

    fn copy(&mut self, opcode: Opcode, to: Value, from: Value, size: Value, access: Access) {
        self.block_move(opcode, [to, from, size], &[MemAccess::store, MemAccess::load], access);
    }

    fn fill(&mut self, opcode: Opcode, to: Value, byte: Value, size: Value, access: Access) {
        self.block_move(opcode, [to, byte, size], &[MemAccess::store], access);
    }

    /// Hints that data, or else code, at `address` will soon be read or written. It never faults. `locality` runs from 0,
    /// for one use, to 3, for keeping it in every cache.
    #[doc(alias = "G_PREFETCH")]
    pub fn prefetch(&mut self, address: Value, for_write: bool, locality: u8, is_data: bool) {
        let address = self.reg(address);
        let operands = operands![address, i64::from(for_write), i64::from(locality), i64::from(is_data)];
        self.func.insert(self.at, G_PREFETCH, operands);
    }
}
