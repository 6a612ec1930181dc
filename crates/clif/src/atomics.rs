//! Atomic accesses and fences, all sequentially consistent, in either byte order.

use crate::body::{Body, Regs};
use cranelift_codegen::ir::{self, AtomicRmwOp, InstructionData as Data, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, IntPredicate, MemAccess, Opcode, Ordering, Reg, Result, Type, operands};

/// The scope of a fence that binds only the compiler.
const THREAD_SCOPE: i64 = 0;

/// The opcode of an update, and of its arithmetic if that depends on the order of the bytes.
fn update_opcodes(op: AtomicRmwOp) -> (Opcode, Option<Opcode>) {
    match op {
        AtomicRmwOp::Add => (G_ATOMICRMW_ADD, Some(G_ADD)),
        AtomicRmwOp::Sub => (G_ATOMICRMW_SUB, Some(G_SUB)),
        AtomicRmwOp::And => (G_ATOMICRMW_AND, None),
        AtomicRmwOp::Nand => (G_ATOMICRMW_NAND, None),
        AtomicRmwOp::Or => (G_ATOMICRMW_OR, None),
        AtomicRmwOp::Xor => (G_ATOMICRMW_XOR, None),
        AtomicRmwOp::Xchg => (G_ATOMICRMW_XCHG, None),
        AtomicRmwOp::Umin => (G_ATOMICRMW_UMIN, Some(G_UMIN)),
        AtomicRmwOp::Umax => (G_ATOMICRMW_UMAX, Some(G_UMAX)),
        AtomicRmwOp::Smin => (G_ATOMICRMW_MIN, Some(G_SMIN)),
        AtomicRmwOp::Smax => (G_ATOMICRMW_MAX, Some(G_SMAX)),
    }
}

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn atomic(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Regs>> {
        let result = match self.source.dfg.insts[inst] {
            Data::LoadNoOffset { opcode: Clif::AtomicLoad, flags, .. } => {
                let (address, access) = self.atomic_place(flags, args[0], ty)?;
                let found = self.value(G_LOAD, ty, operands![address, MemAccess { stores: false, ..access }]);
                Some(self.reorder(flags, found))
            }
            Data::StoreNoOffset { flags, .. } => {
                let (address, access) = self.atomic_place(flags, args[1], self.func.ty(args[0]))?;
                let value = self.reorder(flags, args[0]);
                self.inst(G_STORE, operands![value, address, MemAccess { loads: false, ..access }]);
                None
            }
            Data::AtomicRmw { flags, op, .. } => {
                let (address, access) = self.atomic_place(flags, args[0], ty)?;
                Some(match update_opcodes(op) {
                    (_, Some(step)) if self.swaps(flags, ty) => {
                        self.swapped_update(step, address, args[1], access)
                    }
                    (update, _) => {
                        let value = self.reorder(flags, args[1]);
                        let found = self.value(update, ty, operands![address, value, access]);
                        self.reorder(flags, found)
                    }
                })
            }
            Data::AtomicCas { flags, .. } => {
                let (address, access) = self.atomic_place(flags, args[0], ty)?;
                let [expected, new] = [args[1], args[2]].map(|value| self.reorder(flags, value));
                let found = self.value(G_ATOMIC_CMPXCHG, ty, operands![address, expected, new, access]);
                Some(self.reorder(flags, found))
            }
            Data::NullAry { opcode: opcode @ (Clif::Fence | Clif::SequencePoint) } => {
                let scope = if opcode == Clif::Fence { SYSTEM_SCOPE } else { THREAD_SCOPE };
                self.inst(G_FENCE, operands![Ordering::SeqCst.code(), scope]);
                None
            }
            _ => return Ok(None),
        };
        Ok(Some(result.into_iter().collect()))
    }

    /// The pointer and the access for an atomic update.
    fn atomic_place(&mut self, flags: ir::MemFlags, address: Reg, ty: Type) -> Result<(Reg, MemAccess)> {
        let plain = MemAccess { trap: self.access(flags, ty).trap, ..MemAccess::load(ty, ty.bytes().into()) };
        Ok((self.pointer(address)?, MemAccess { stores: true, ordering: Some(Ordering::SeqCst), ..plain }))
    }

    /// Applies `step` to a number in the other byte order, by a loop that compares and exchanges. Gives the old number.
    fn swapped_update(&mut self, step: Opcode, address: Reg, value: Reg, access: MemAccess) -> Reg {
        let ty = self.func.ty(value);
        let first = self.value(G_LOAD, ty, operands![address, MemAccess { stores: false, ..access }]);
        let before = self.at.block;
        let retry = self.continuation();
        let done = self.continuation();
        self.inst(G_BR, operands![retry]);

        self.at.block = retry;
        let found = self.func.new_reg(ty);
        let expected = self.value(G_PHI, ty, operands![first, before, found, retry]);
        let old = self.unary(G_BSWAP, expected);
        let new = self.binary(step, old, value);
        let new = self.unary(G_BSWAP, new);
        self.inst(G_ATOMIC_CMPXCHG, operands![found, address, expected, new, access]);
        let is_stored = self.icmp(IntPredicate::Eq, found, expected);
        self.branch(is_stored, done, retry);
        self.at.block = done;
        old
    }
}
