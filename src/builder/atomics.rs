//! Atomic updates and fences. An atomic load or store is an ordinary one with [`Access::atomic`].

use super::{Access, FunctionBuilder, Value};
use crate::AtomicOrdering;
use mirlin_mir::op::*;
use mirlin_mir::{MemAccess, Opcode, operands};

impl FunctionBuilder {
    operations! {
        update(address: Value, value: Value, access: Access) -> Value;
        /// Stores `value`, and gives what was there. As every atomic update does, it takes one indivisible step, which is
        /// sequentially consistent unless the access has another ordering.
        atomic_exchange G_ATOMICRMW_XCHG;
        /// Adds `value` in memory, wrapping, and gives what was there.
        atomic_add G_ATOMICRMW_ADD;
        /// Subtracts `value` in memory, wrapping, and gives what was there.
        atomic_sub G_ATOMICRMW_SUB;
        /// Stores `old & value`, and gives `old`.
        atomic_and G_ATOMICRMW_AND;
        /// Stores `old & value` with every bit flipped, and gives `old`.
        atomic_nand G_ATOMICRMW_NAND;
        /// Stores `old | value`, and gives `old`.
        atomic_or G_ATOMICRMW_OR;
        /// Stores `old ^ value`, and gives `old`.
        atomic_xor G_ATOMICRMW_XOR;
        /// Stores the lesser of signed `old` and `value`, and gives `old`.
        atomic_smin G_ATOMICRMW_MIN;
        /// Stores the greater of signed `old` and `value`, and gives `old`.
        atomic_smax G_ATOMICRMW_MAX;
        /// Stores the lesser of unsigned `old` and `value`, and gives `old`.
        atomic_umin G_ATOMICRMW_UMIN;
        /// Stores the greater of unsigned `old` and `value`, and gives `old`.
        atomic_umax G_ATOMICRMW_UMAX;
        /// Stores unsigned `old - value`, or zero if `value` is greater, and gives `old`.
        atomic_usub_sat G_ATOMICRMW_USUB_SAT;
        /// Stores unsigned `old - value`, or `old` if `value` is greater, and gives `old`.
        atomic_usub_if_enough G_ATOMICRMW_USUB_COND;
        /// Stores `old + 1`, or zero if unsigned `old` is at least `value`, and gives `old`.
        atomic_increment_wrapping G_ATOMICRMW_UINC_WRAP;
        /// Stores `old - 1`, or `value` if unsigned `old` is zero or greater than that, and gives `old`.
        atomic_decrement_wrapping G_ATOMICRMW_UDEC_WRAP;
        /// Adds a float in memory, and gives what was there.
        atomic_fadd G_ATOMICRMW_FADD;
        /// Subtracts a float in memory, and gives what was there.
        atomic_fsub G_ATOMICRMW_FSUB;
        /// Stores the lesser float, or the other if one is a NaN, and gives what was there.
        atomic_fmin_num G_ATOMICRMW_FMIN;
        /// Stores the greater float, or the other if one is a NaN, and gives what was there.
        atomic_fmax_num G_ATOMICRMW_FMAX;
        /// Stores the lesser float, or a NaN if either is one, and gives what was there.
        atomic_fminimum G_ATOMICRMW_FMINIMUM;
        /// Stores the greater float, or a NaN if either is one, and gives what was there.
        atomic_fmaximum G_ATOMICRMW_FMAXIMUM;
    }

    fn atomic(&mut self, opcode: Opcode, address: Value, values: &[Value], access: Access) -> Value {
        let ty = self.type_of(values[0]);
        let access = access.atomic(access.ordering.unwrap_or(AtomicOrdering::SeqCst));
        let mut inputs = self.inputs(values);
        inputs.insert(0, self.input(address));
        inputs.push(MemAccess { stores: true, ..self.access(MemAccess::load, ty, access) }.into());
        self.value(opcode, ty, &inputs)
    }

    fn update(&mut self, opcode: Opcode, address: Value, value: Value, access: Access) -> Value {
        self.atomic(opcode, address, &[value], access)
    }

    /// Stores `new` if memory holds `expected`, and gives what was there. It never fails spuriously, so it has stored just if
    /// that equals `expected`. The ordering holds in both cases.
    #[doc(alias = "G_ATOMIC_CMPXCHG")]
    pub fn compare_exchange(&mut self, address: Value, expected: Value, new: Value, access: Access) -> Value {
        self.atomic(G_ATOMIC_CMPXCHG, address, &[expected, new], access)
    }

    /// Orders this thread's accesses as other threads see them, as C's `atomic_thread_fence` does.
    #[doc(alias = "G_FENCE")]
    pub fn fence(&mut self, ordering: AtomicOrdering) {
        self.func.insert(self.at, G_FENCE, operands![ordering.code(), SYSTEM_SCOPE]);
    }

    /// Orders this thread's accesses as its own signal handlers see them. It is no code.
    pub fn signal_fence(&mut self, ordering: AtomicOrdering) {
        self.func.insert(self.at, G_FENCE, operands![ordering.code(), 0]);
    }
}
