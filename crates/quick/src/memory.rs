//! Addresses, loads and stores, block moves and the stack.

use crate::survey::MAX_OFFSET;
use crate::values::{Place, Source};
use crate::walk::Walker;
use mirlin_mir::op::*;
use mirlin_mir::plans::cover;
use mirlin_mir::{
    Bank, Extension, Inst, IntPredicate, Opcode, Ordering, Param, Reg, Traits, Type, zero_extend,
};
use mirlin_target::FrameLayout;
use mirlin_target::assembler::{Access, Address, Base, Binary, Binding, Input, Register, Update, Width};

/// The most additions that one address absorbs.
const MAX_STEPS: u8 = 4;
/// A block move of more bytes is a call.
const MAX_INLINE_BYTES: u64 = 128;

/// Addresses.
impl Walker<'_> {
    #[inline]
    fn displacement(&self, reg: Reg) -> Option<i32> {
        match self.values[reg].source {
            Source::Constant(offset) if offset.unsigned_abs() < MAX_OFFSET => Some(offset as i32),
            _ => None,
        }
    }

    /// What becomes of the result of a `G_PTR_ADD`, if `user` has an address that can take it in.
    #[inline]
    pub fn folds_address(&self, inst: Inst, user: Inst) -> Option<Source> {
        let func = self.func;
        let [result, base, offset] = func.regs_of(inst);
        let (steps, is_indexed) = match self.values[base].source {
            Source::Folded { steps, has_index } => (steps + 1, has_index),
            _ => (1, false),
        };
        let has_index = is_indexed || self.displacement(offset).is_none();
        let fits = match func.opcode(user) {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE => func.reg(user, 1) == result,
            G_PTR_ADD => steps < MAX_STEPS && (!has_index || self.displacement(func.reg(user, 2)).is_some()),
            _ => false,
        };
        fits.then_some(Source::Folded { steps, has_index })
    }

    #[inline(always)]
    pub fn address(&mut self, pointer: Reg) -> Address {
        match self.values[pointer].source {
            Source::Object(slot, offset) => self.slot_address(slot).plus(offset),
            Source::Symbol(to) if self.assembler.reaches(self.cx, to) => {
                Address { base: Base::Symbol(to.symbol), index: None, offset: to.offset }
            }
            Source::Folded { steps: 1.., .. } => self.sum(self.definition(pointer)),
            _ => Address::at(self.input(pointer, Bank::Gpr), 0),
        }
    }

    /// The address that a `G_PTR_ADD` gives.
    fn sum(&mut self, inst: Inst) -> Address {
        let [_, base, offset] = self.func.regs_of(inst);
        let displacement = self.displacement(offset);
        // What was near enough to a symbol has been added to it already.
        let address = match self.values[base].source {
            Source::Symbol(_) => Address::at(self.input(base, Bank::Gpr), 0),
            _ => self.address(base),
        };
        if let Some(displacement) = displacement {
            return address.plus(displacement);
        }
        let mut index = offset;
        let mut shift = 0;
        if let Source::Folded { .. } = self.values[offset].source
            && let Some([_, inner, amount]) =
                self.func.def_with(offset, G_SHL).map(|def| self.func.regs_of(def))
            && let Source::Constant(amount) = self.values[amount].source
        {
            index = inner;
            shift = amount as u8;
        }
        Address { index: Some((self.input(index, Bank::Gpr), shift)), ..address }
    }

    /// A register for the result of an instruction that reads `address`.
    #[inline(always)]
    fn over_address(&mut self, result: Reg, bank: Bank, address: Address) -> Register {
        match address.base {
            Base::Register(base) if bank == Bank::Gpr && self.values[result].hint.is_none() => {
                self.over(result, base)
            }
            _ => self.fresh(result, bank),
        }
    }

    pub fn compute_address(&mut self, inst: Inst) {
        let result = self.func.reg(inst, 0);
        let address = self.sum(inst);
        let to = self.over_address(result, Bank::Gpr, address);
        self.assembler.address(self.out, to, address);
        self.define(result, to, false);
    }
}

/// Accesses.
impl Walker<'_> {
    /// Gives the trap of `inst`, if it has one, to the next instruction that has one of `traits`.
    #[inline]
    pub fn arm_trap(&mut self, inst: Inst, traits: Traits) {
        self.out.note = self.func.trap_of(inst, &self.cx.symbols.nodes).map(|trap| (traits, trap.into()));
    }

    /// Call this once the inputs are in registers, since a reload must not take the trap.
    #[inline(always)]
    fn access(&mut self, inst: Inst) -> Access {
        let packed = self.func.packed_access(inst);
        if packed.is_plain() { Access::plain(packed.ty().bits() / 8) } else { self.special_access(inst) }
    }

    #[cold]
    fn special_access(&mut self, inst: Inst) -> Access {
        let access = self.func.mem(inst);
        if access.trap.is_some() {
            self.arm_trap(inst, Traits::LOADS | Traits::STORES);
        }
        let ordering = access.ordering.filter(|_| access.is_ordered());
        Access { bytes: access.ty.bits() / 8, is_signed: false, ordering }
    }

    /// Whether a float register can make an access.
    #[inline(always)]
    fn suits_floats(&self, inst: Inst) -> bool {
        let packed = self.func.packed_access(inst);
        packed.ty().bits() >= 32 && (packed.is_plain() || packed.get().ordering.is_none())
    }

    pub fn load(&mut self, inst: Inst, opcode: Opcode) {
        let [result, pointer] = self.func.regs_of(inst);
        let is_float = self.values[result].is_float && opcode == G_LOAD && self.suits_floats(inst);
        let address = self.address(pointer);
        let to = self.over_address(result, if is_float { Bank::Fpr } else { Bank::Gpr }, address);
        let is_signed = opcode == G_SEXTLOAD;
        let access = Access { is_signed, ..self.access(inst) };
        self.assembler.load(self.out, to, address, access);
        self.define(result, to, !is_signed);
    }

    #[inline(always)]
    pub fn store(&mut self, inst: Inst, stored: Reg, pointer: Reg) {
        let value = match (self.values[stored].source, self.values[stored].register) {
            (Source::Constant(number), _) => Input::Number(number),
            (_, Some(register)) if self.suits_floats(inst) => {
                Input::Register(self.input(stored, register.bank()))
            }
            _ => Input::Register(self.input(stored, Bank::Gpr)),
        };
        let address = self.address(pointer);
        let access = self.access(inst);
        self.assembler.store(self.out, value, address, access);
    }

    pub fn update(&mut self, inst: Inst, opcode: Opcode) {
        let [result, pointer, operand] = self.func.regs_of(inst);
        let to = match self.assembler.binding(opcode) {
            Binding::SecondIn(register) => {
                self.claim(&[register], operand);
                register
            }
            _ => self.fresh(result, Bank::Gpr),
        };
        let pointer = self.input(pointer, Bank::Gpr);
        let new = (opcode == G_ATOMIC_CMPXCHG).then(|| self.input(self.func.reg(inst, 3), Bank::Gpr));
        self.fetch(to, operand);
        self.out.expect(Place::Register(to), operand);
        let bytes = self.access(inst).bytes;
        self.assembler.update(self.out, Update { opcode, bytes, to, pointer, new });
        self.define(result, to, false);
    }

    /// A fence within one thread only holds the compiler back.
    pub fn fence(&mut self, inst: Inst) {
        if self.func.imm(inst, 1) != 0 {
            self.assembler.fence(self.out, self.func.imm(inst, 0) == Ordering::SeqCst.code());
        }
    }

    /// The pieces of `size` bytes, each with the scratch register that carries it.
    fn pieces(
        &self,
        size: u64,
        widest: Type,
        may_overlap: bool,
    ) -> impl Iterator<Item = (i32, Access, Register)> + use<> {
        let [narrow, wide] = self.profile.scratch;
        cover(size, widest, may_overlap).map(move |(offset, ty)| {
            (offset as i32, Access::plain(ty.bytes()), if ty.is_vector() { wide } else { narrow })
        })
    }

    pub fn copy_bytes(&mut self, to: Address, from: Address, size: u64, may_overlap: bool) {
        for (offset, access, scratch) in self.pieces(size, self.cx.target.abi.vector, may_overlap) {
            self.assembler.load(self.out, scratch, from.plus(offset), access);
            self.assembler.store(self.out, Input::Register(scratch), to.plus(offset), access);
        }
    }

    fn fill_bytes(&mut self, to: Address, byte: u8, size: u64, may_overlap: bool) {
        let abi = self.cx.target.abi;
        let [narrow, wide] = self.profile.scratch;
        self.assembler.constant(self.out, narrow, i64::from_ne_bytes([byte; 8]));
        // That copy clears the rest of the register.
        let widest = if byte == 0 && size >= abi.vector.bytes().into() {
            self.assembler.copy(self.out, wide, narrow);
            abi.vector
        } else {
            abi.word
        };
        for (offset, access, scratch) in self.pieces(size, widest, may_overlap) {
            self.assembler.store(self.out, Input::Register(scratch), to.plus(offset), access);
        }
    }

    pub fn block_move(&mut self, inst: Inst, opcode: Opcode) {
        let func = self.func;
        let [to, source, size] = func.regs_of(inst);
        let may_overlap =
            func.operands(inst).iter().filter_map(|operand| operand.access()).all(|access| !access.volatile);
        let known = match self.values[size].source {
            Source::Constant(bytes) => zero_extend(bytes, func.ty(size).bits()),
            _ => u64::MAX,
        };
        // The places of a `G_MEMMOVE` may overlap, which only one piece can bear.
        let is_short =
            known <= MAX_INLINE_BYTES && (opcode != G_MEMMOVE || matches!(known, 0 | 1 | 2 | 4 | 8 | 16));
        match (opcode, self.values[source].source) {
            (G_MEMSET, Source::Constant(byte)) if is_short => {
                let to = self.address(to);
                self.fill_bytes(to, byte as u8, known, may_overlap);
            }
            (G_MEMCPY | G_MEMMOVE, _) if is_short => {
                let to = self.address(to);
                let from = self.address(source);
                self.copy_bytes(to, from, known, may_overlap);
            }
            _ => {
                let name = match opcode {
                    G_MEMSET => "memset",
                    G_MEMCPY => "memcpy",
                    _ => "memmove",
                };
                let params = [to, source, size].map(|arg| Param::int(func.ty(arg)).zero_extended());
                self.call_helper(name, inst, &params, None);
            }
        }
    }
}

/// The stack, and the registers that have a role.
impl Walker<'_> {
    pub fn read_register(&mut self, inst: Inst, register: Register) {
        let result = self.func.reg(inst, 0);
        let to = self.fresh(result, Bank::Gpr);
        self.assembler.copy(self.out, to, register);
        self.define(result, to, false);
    }

    pub fn write_register(&mut self, inst: Inst, register: Register) {
        let from = self.input(self.func.reg(inst, 0), Bank::Gpr);
        self.assembler.copy(self.out, register, from);
    }

    pub fn follow_frames(&mut self, inst: Inst, opcode: Opcode) {
        let result = self.func.reg(inst, 0);
        let to = self.fresh(result, Bank::Gpr);
        self.frame.uses_frame_pointer = true;
        self.assembler.copy(self.out, to, self.sets.frame_pointer);
        for _ in 0..self.func.imm(inst, 1) {
            self.assembler.load(self.out, to, Address::at(to, 0), Access::plain(8));
        }
        if opcode == G_RETURN_ADDRESS {
            self.assembler.load(self.out, to, Address::at(to, 8), Access::plain(8));
        }
        self.define(result, to, false);
    }

    pub fn stack_guard(&mut self, inst: Inst) {
        let result = self.func.reg(inst, 0);
        let to = self.fresh(result, Bank::Gpr);
        if self.cx.has_global_guard() || !self.assembler.stack_guard(self.out, to) {
            let symbol = self.cx.global_guard().expect("every table has the helpers");
            self.assembler.symbol(self.out, self.cx, to, symbol.into());
            self.assembler.load(self.out, to, Address::at(to, 0), Access::plain(8));
        }
        self.define(result, to, false);
    }

    /// `G_DYN_STACKALLOC`. It goes down a page at a time and reads a byte at each stop, so as not to step over the guard.
    pub fn grow_stack(&mut self, inst: Inst) {
        let [result, size] = self.func.regs_of(inst);
        let align = self.func.imm(inst, 2).max(self.cx.target.abi.stack_align as i64);
        let size = Input::Register(self.extended(size, Extension::Zero));
        let [top, goal, step] = [(); 3].map(|()| self.temporary(Bank::Gpr, None));
        let page = self.scratch(Bank::Gpr);
        let Walker { assembler, sets, .. } = *self;
        let out = &mut *self.out;
        let binary = |opcode, to, a, b| Binary { opcode, width: Width::W64, to, a, b };
        assembler.copy(out, top, sets.stack_pointer);
        assembler.binary(out, binary(G_SUB, goal, top, size));
        assembler.binary(out, binary(G_AND, goal, goal, Input::Number(-align)));
        out.settle();

        let again = out.buffer.new_label();
        out.buffer.bind(again);
        assembler.binary(out, binary(G_SUB, step, top, Input::Register(goal)));
        assembler.constant(out, page, FrameLayout::PROBE_STEP as i64);
        let is_far =
            assembler.compare(out, IntPredicate::Ugt, 64, Input::Register(step), Input::Register(page));
        assembler.choose(out, step, is_far, page, step);
        assembler.binary(out, binary(G_SUB, top, top, Input::Register(step)));
        assembler.copy(out, sets.stack_pointer, top);
        assembler.load(out, step, Address::at(top, 0), Access::plain(1));
        let goes_on =
            assembler.compare(out, IntPredicate::Ne, 64, Input::Register(top), Input::Register(goal));
        assembler.branch(out, goes_on, again);
        self.define(result, top, false);
    }
}
