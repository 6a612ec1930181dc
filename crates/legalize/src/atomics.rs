//! Atomic updates as loops, and the accesses that only libatomic can do.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;

/// Whether the target's own instructions can do an atomic access.
#[inline]
pub(crate) fn is_lock_free(isa: &Isa, access: MemAccess) -> bool {
    access.ty.bits() <= isa.pointer_bits && access.is_aligned()
}

/// C's `__ATOMIC_SEQ_CST`, which is right for every ordering.
const SEQUENTIAL: i64 = 5;

impl Legalizer<'_> {
    /// A load, a store or a compare-and-exchange. The library takes and gives values in memory.
    pub fn atomic_by_library(&mut self, inst: Inst) -> bool {
        let (opcode, [first, pointer]) = (self.func.opcode(inst), self.func.regs_of(inst));
        let (ty, stored) = (self.func.ty(first), Type::scalar(self.func.mem(inst).ty.bits()));
        // A fault in the library would be in no table, so each end of the access is read here first.
        if let Some(code) = self.func.mem(inst).trap {
            let probe = MemAccess { trap: Some(code), ..MemAccess::load(Type::S8, 1) };
            for offset in [0, stored.bytes() - 1] {
                self.load_part(Type::S8, pointer, offset.into(), probe);
            }
        }
        let (size, order) =
            (self.constant(self.word, stored.bytes().into()), self.constant(Type::S32, SEQUENTIAL));
        let align = u64::from(stored.bytes()).min(self.cx.target.abi.stack_align);
        let mut in_memory = |operand: Option<usize>| {
            let place = self.temporary(stored.bytes().into(), align);
            if let Some(index) = operand {
                let bits = self.as_scalar(self.func.reg(inst, index));
                let bits = self.resize(G_TRUNC, bits, stored);
                self.store_part(bits, place, 0, MemAccess::store(stored, align));
            }
            place
        };
        let (name, args) = match opcode {
            G_STORE => ("__atomic_store", vec![size, pointer, in_memory(Some(0)), order]),
            G_ATOMIC_CMPXCHG => (
                "__atomic_compare_exchange",
                vec![size, pointer, in_memory(Some(2)), in_memory(Some(3)), order, order],
            ),
            _ => ("__atomic_load", vec![size, pointer, in_memory(None), order]),
        };
        self.call_helper(name, &args, Param::int, None);
        opcode == G_STORE || {
            let found = self.load_part(stored, args[2], 0, MemAccess::load(stored, align));
            let found = self.resize(
                if opcode == G_SEXTLOAD { G_SEXT } else { G_ZEXT },
                found,
                Type::scalar(ty.bits()),
            );
            let found = self.reinterpret(found, ty);
            self.replace(inst, found)
        }
    }

    pub fn atomic_update(&mut self, inst: Inst) -> bool {
        let (opcode, [result, pointer, operand], access) =
            (self.func.opcode(inst), self.func.regs_of(inst), self.func.mem(inst));
        let (ty, stored) = (self.func.ty(result), Type::scalar(access.ty.bits()));
        let container = self.container(stored);
        let has = |opcode: Opcode| {
            is_lock_free(self.func.isa, access)
                && self.rules.is_legal(opcode, [container, self.func.isa.pointer()])
        };
        let old = if has(opcode) {
            let mut inputs = self.func.inputs(inst).to_vec();
            for reg in inputs[1..].iter_mut().filter_map(Operand::reg_mut) {
                *reg = self.resize(G_ANYEXT, *reg, container);
            }
            self.value(opcode, container, &inputs)
        } else if opcode == G_ATOMICRMW_SUB && has(G_ATOMICRMW_ADD) {
            let negated = self.subtract_from(0, operand);
            self.value(G_ATOMICRMW_ADD, ty, operands![pointer, negated, access])
        } else {
            let peek = MemAccess { stores: false, ordering: Some(Ordering::Relaxed), ..access };
            let (first, operand) = (self.load_part(stored, pointer, 0, peek), self.as_scalar(operand));
            let operand = self.resize(G_TRUNC, operand, stored);
            let [old] = self.repeat([first], |this, [expected]| {
                let new = step_of(opcode).map_or(operand, |step| this.binary(step, expected, operand));
                let new = if opcode == G_ATOMICRMW_NAND { this.not(new) } else { new };
                let found = this.value(G_ATOMIC_CMPXCHG, stored, operands![pointer, expected, new, access]);
                ([found], this.icmp(IntPredicate::Ne, found, expected))
            });
            old
        };
        let old = self.resize(G_ANYEXT, old, Type::scalar(ty.bits()));
        let old = self.reinterpret(old, ty);
        self.replace(inst, old)
    }
}
