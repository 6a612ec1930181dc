//! Atomic updates as loops, accesses of two words, and the accesses that only libatomic can do.

use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::{
    Emit, Inst, IntPredicate, Isa, MemAccess, Opcode, Operand, Ordering, Param, PhysReg, Reg, Type, operands,
};

/// Whether the target's instructions for a word or less can do an atomic access.
#[inline]
pub(crate) fn is_within_word(isa: &Isa, access: MemAccess) -> bool {
    access.ty.bits() <= isa.pointer_bits && access.is_aligned()
}

/// C's `__ATOMIC_SEQ_CST`, which is right for every ordering.
const SEQUENTIAL: i64 = 5;

/// An instruction that compares and exchanges two words, and the registers that it works on. The low word is first.
pub struct PairExchange {
    pub opcode: Opcode,
    pub address: PhysReg,
    pub expected: [PhysReg; 2],
    pub new: [PhysReg; 2],
    pub found: [PhysReg; 2],
}

impl Legalizer<'_> {
    /// A load, a store or a compare-and-exchange that is not within a word. The library's lock would not exclude other
    /// compilers' instructions, so it serves only where they have none.
    pub fn wide_atomic(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let access = self.func.mem(inst);
        let is_pair = access.ty.bits() == 2 * self.word.bits() && access.is_aligned();
        let found = match self.rules.processor.pair_exchange(self.cx) {
            Some(exchange) if is_pair => self.atomic_pair(inst, exchange),
            _ => self.atomic_by_library(inst),
        };
        let Some(found) = found else { return true };
        let ty = self.func.ty(self.func.reg(inst, 0));
        let extend = if opcode == G_SEXTLOAD { G_SEXT } else { G_ZEXT };
        let found = self.resize(extend, found, Type::scalar(ty.bits()));
        let found = self.reinterpret(found, ty);
        self.replace(inst, found)
    }

    /// Operand `index` of the access `inst`, as the scalar that lies in memory.
    fn as_stored(&mut self, inst: Inst, index: usize) -> Reg {
        let bits = self.as_scalar(self.func.reg(inst, index));
        self.resize(G_TRUNC, bits, Type::scalar(self.func.mem(inst).ty.bits()))
    }

    /// Returns what was in memory, unless `inst` is a store.
    fn atomic_pair(&mut self, inst: Inst, exchange: PairExchange) -> Option<Reg> {
        let pointer = self.func.reg(inst, 1);
        let access = self.func.mem(inst);
        let stored = Type::scalar(access.ty.bits());
        let [expected, new] = match self.func.opcode(inst) {
            G_STORE => {
                let value = self.as_stored(inst, 0);
                let update = MemAccess { ty: stored, loads: true, ..access };
                self.value(G_ATOMICRMW_XCHG, stored, operands![pointer, value, update]);
                return None;
            }
            G_ATOMIC_CMPXCHG => [self.as_stored(inst, 2), self.as_stored(inst, 3)],
            // To replace zero by zero changes nothing.
            _ => [self.constant(stored, 0); 2],
        };
        let words = [self.parts(expected), self.parts(new)].concat();
        self.inst(COPY, operands![exchange.address, pointer]);
        for (reg, word) in [exchange.expected, exchange.new].concat().into_iter().zip(words) {
            self.inst(COPY, operands![reg, word]);
        }
        let trap = self.func.trap_of(inst, &self.cx.symbols.nodes);
        self.inst(exchange.opcode, trap.map(Operand::from).as_slice());
        let found = exchange.found.map(|reg| self.raw(COPY, self.word, operands![reg]));
        Some(self.gather(stored, &found))
    }

    /// Returns what was in memory, unless `inst` is a store. The library takes and gives values in memory.
    fn atomic_by_library(&mut self, inst: Inst) -> Option<Reg> {
        let opcode = self.func.opcode(inst);
        let pointer = self.func.reg(inst, 1);
        let stored = Type::scalar(self.func.mem(inst).ty.bits());
        // A fault in the library would be in no table, so each end of the access is read here first.
        if let Some(code) = self.func.mem(inst).trap {
            let probe = MemAccess { trap: Some(code), ..MemAccess::load(Type::S8, 1) };
            for offset in [0, stored.bytes() - 1] {
                self.load_part(Type::S8, pointer, offset.into(), probe);
            }
        }
        let size = self.constant(self.word, stored.bytes().into());
        let order = self.constant(Type::S32, SEQUENTIAL);
        let align = u64::from(stored.bytes()).min(self.cx.target.abi.stack_align);
        let mut in_memory = |operand: Option<usize>| {
            let place = self.temporary(stored.bytes().into(), align);
            if let Some(index) = operand {
                let bits = self.as_stored(inst, index);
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
        (opcode != G_STORE).then(|| self.load_part(stored, args[2], 0, MemAccess::load(stored, align)))
    }

    /// What the atomic update `opcode` makes of `old`.
    fn updated(&mut self, opcode: Opcode, old: Reg, operand: Reg) -> Reg {
        match opcode {
            G_ATOMICRMW_NAND => {
                let both = self.binary(G_AND, old, operand);
                self.not(both)
            }
            G_ATOMICRMW_UINC_WRAP => {
                let is_below = self.icmp(IntPredicate::Ult, old, operand);
                let next = self.binary_imm(G_ADD, old, 1);
                let zero = self.constant(self.func.ty(old), 0);
                self.select(is_below, next, zero)
            }
            G_ATOMICRMW_UDEC_WRAP => {
                // Zero wraps to the largest number, so it too gives way to the operand.
                let previous = self.binary_imm(G_SUB, old, 1);
                self.binary(G_UMIN, previous, operand)
            }
            G_ATOMICRMW_USUB_COND => {
                let is_below = self.icmp(IntPredicate::Ult, old, operand);
                let difference = self.binary(G_SUB, old, operand);
                self.select(is_below, old, difference)
            }
            _ => step_of(opcode).map_or(operand, |step| self.binary(step, old, operand)),
        }
    }

    pub fn atomic_update(&mut self, inst: Inst) -> bool {
        let opcode = self.func.opcode(inst);
        let [result, pointer, operand] = self.func.regs_of(inst);
        let access = self.func.mem(inst);
        let ty = self.func.ty(result);
        let stored = Type::scalar(access.ty.bits());
        let container = self.container(stored);
        let has = |opcode: Opcode| {
            is_within_word(self.func.isa, access)
                && self.is_legal(opcode, [container, self.func.isa.pointer()])
        };
        let old = if has(opcode) {
            let mut inputs = self.func.inputs(inst).to_vec();
            for input in &mut inputs[1..] {
                input.map_reg(|reg| self.resize(G_ANYEXT, reg, container));
            }
            self.value(opcode, container, &inputs)
        } else if opcode == G_ATOMICRMW_SUB && has(G_ATOMICRMW_ADD) {
            let negated = self.subtract_from(0, operand);
            self.value(G_ATOMICRMW_ADD, ty, operands![pointer, negated, access])
        } else {
            // The first value is only a guess, so it may be torn.
            let ordering = is_within_word(self.func.isa, access).then_some(Ordering::Relaxed);
            let first = self.load_part(stored, pointer, 0, MemAccess { stores: false, ordering, ..access });
            let operand = self.as_stored(inst, 2);
            let access = MemAccess { ty: stored, ..access };
            let computed = if ty.is_vector() { ty } else { stored };
            let operand = self.reinterpret(operand, computed);
            let [old] = self.repeat([first], |this, [expected]| {
                let old = this.reinterpret(expected, computed);
                let new = this.updated(opcode, old, operand);
                let new = this.as_scalar(new);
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
