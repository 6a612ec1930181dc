//! Stack objects, addresses, loads, stores and atomics.

use super::Body;
use super::values::Value;
use crate::constants::Scalar;
use crate::demands::{self, Place};
use crate::types::{Shape, Ty};
use mirlin_mir::op::*;
use mirlin_mir::{
    Buffer, Emit, Error, Frame, IntPredicate, MemAccess, Opcode, Ordering, Reg, Result, Type, operands,
    sign_extend, zero_extend,
};

const ATOMIC_UPDATES: &[(&str, Opcode)] = &[
    ("xchg", G_ATOMICRMW_XCHG),
    ("add", G_ATOMICRMW_ADD),
    ("sub", G_ATOMICRMW_SUB),
    ("and", G_ATOMICRMW_AND),
    ("nand", G_ATOMICRMW_NAND),
    ("or", G_ATOMICRMW_OR),
    ("xor", G_ATOMICRMW_XOR),
    ("max", G_ATOMICRMW_MAX),
    ("min", G_ATOMICRMW_MIN),
    ("umax", G_ATOMICRMW_UMAX),
    ("umin", G_ATOMICRMW_UMIN),
    ("fadd", G_ATOMICRMW_FADD),
    ("fsub", G_ATOMICRMW_FSUB),
    ("fmax", G_ATOMICRMW_FMAX),
    ("fmin", G_ATOMICRMW_FMIN),
    ("fmaximum", G_ATOMICRMW_FMAXIMUM),
    ("fminimum", G_ATOMICRMW_FMINIMUM),
    ("usub_sat", G_ATOMICRMW_USUB_SAT),
    ("usub_cond", G_ATOMICRMW_USUB_COND),
    ("uinc_wrap", G_ATOMICRMW_UINC_WRAP),
    ("udec_wrap", G_ATOMICRMW_UDEC_WRAP),
];

impl Body<'_, '_> {
    #[inline]
    fn pointer(&mut self) -> Result<Reg> {
        self.reg_of(Ty::Int(self.func.isa.pointer()))
    }

    /// An optional `, align N`; without one, the alignment of `ty`.
    #[inline]
    fn alignment(&mut self, ty: Ty) -> Result<u64> {
        let start = self.lexer.pos;
        if !self.lexer.eat(b',') || !self.lexer.eat_word("align") {
            self.lexer.pos = start;
            return Ok(self.types.align(ty));
        }
        // LLVM gives a null pointer the most that it has. The verifier limits that of a stack object.
        self.lexer.alignment(32)
    }

    pub(super) fn alloca(&mut self) -> Result<Value> {
        demands::check(Place::Parameter, self.lexer.peek_word(), "", &self.lexer, self.lexer.pos)?;
        let ty = self.parse_type()?;
        let before = self.lexer.pos;
        let mut count = None;
        if self.more_operands() && self.lexer.peek() == b'i' {
            count = Some(self.typed_reg()?.1);
        } else {
            self.lexer.pos = before;
        }
        // This is how C's `alloca` comes. GCC promises it the alignment of a bare `aligned` attribute, and on MIPS
        // clang asks for half of that.
        let least = if count.is_some() && ty == Ty::Int(Type::S8) { 16 } else { 1 };
        let align = self.alignment(ty)?.max(least);
        if self.more_operands() {
            self.lexer.address_space()?;
        }
        Ok(Value::new(Ty::Int(self.func.isa.pointer()), self.allocate(ty, count, align)?))
    }

    /// The address of a new stack object.
    #[inline(always)]
    pub(super) fn allocate(&mut self, ty: Ty, count: Option<Reg>, align: u64) -> Result<Reg> {
        let isa = self.func.isa;
        let size = self.types.size(ty);
        let known = |count: Reg| {
            self.func.constant_value(count).map(|value| zero_extend(value, self.func.ty(count).bits()))
        };
        Ok(match count.map_or(Some(1), known) {
            Some(count) if self.func.layout.len() == 1 => {
                // Even an empty object has an address of its own.
                let size = size.saturating_mul(count).max(1);
                if size > Frame::MAX_SIZE {
                    return Err(Error::limit(format!(
                        "this is larger than the limit of {} bytes",
                        Frame::MAX_SIZE
                    )));
                }
                let slot = self.func.frame.allocate(size, align);
                self.func.frame.objects[slot].buffer = self.buffer(ty, count);
                self.value(G_FRAME_INDEX, isa.pointer(), operands![slot])
            }
            _ => {
                let count = count.unwrap_or_else(|| self.constant(isa.word(), 1));
                let count = self.resize(G_ZEXT, count, isa.word());
                let bytes = self.binary_imm(G_MUL, count, size as i64);
                self.value(G_DYN_STACKALLOC, isa.pointer(), operands![bytes, align as i64])
            }
        })
    }

    /// What `count` values of `ty` are to the stack protector. A function without one may be inlined into one with.
    #[inline]
    fn buffer(&self, ty: Ty, count: u64) -> Buffer {
        let arrays = self.types.arrays(ty);
        if count == 1 && arrays.any.is_none() {
            return Buffer::None;
        }
        let threshold = self.definition.attributes.get("stack-protector-buffer-size");
        let large = Some(threshold.and_then(|bytes| bytes.parse().ok()).unwrap_or(8));
        match count {
            1 if arrays.of_characters >= large => Buffer::Characters,
            1 if arrays.any >= large => Buffer::Large,
            2.. if Some(count) >= large => Buffer::Characters,
            _ => Buffer::Small,
        }
    }

    pub(super) fn element_address(&mut self) -> Result<Value> {
        self.skip_flags();
        let element = self.parse_type()?;
        self.lexer.expect(b',')?;
        let mut address = self.typed_reg()?.1;
        let mut current = None;
        let mut offset = 0i64;
        while self.more_operands() {
            if self.in_expression {
                self.lexer.eat_word("inrange");
            }
            let index_ty = self.parse_type()?;
            if matches!(index_ty, Ty::Int(ty) if ty.is_scalar())
                && let Some(index) = self.lexer.try_word(|text| text.parse().ok())
            {
                let (member, distance) =
                    self.types.step(element, current, sign_extend(index, index_ty.bits()?))?;
                current = Some(member);
                offset = offset.wrapping_add(distance);
                continue;
            }
            let shape = if index_ty.reg()?.is_vector() { index_ty.reg()? } else { self.ty(address) };
            let pointer = shape.with_element(self.ty(address).element());
            address = self.splat(pointer, address);
            if let Some(Shape::Struct { .. }) = current.and_then(|outer| self.types.shape(outer)) {
                let field = match index_ty.reg()?.is_vector() {
                    true => self.constants().members(index_ty)?.and_then(|mut lanes| lanes.pop()),
                    false => {
                        (self.lexer.peek() != b'%').then(|| self.constants().scalar(index_ty)).transpose()?
                    }
                };
                let field = field.filter(Scalar::is_number);
                let field = field.ok_or_else(|| Error::new("the index of a field must be a constant"))?;
                let (member, distance) = self.types.step(element, current, field.low())?;
                current = Some(member);
                offset = offset.wrapping_add(distance);
                continue;
            }
            let (member, stride) = self.types.step(element, current, 1)?;
            current = Some(member);
            let index = self.reg(index_ty)?;
            address = self.add_index(address, index, stride);
        }
        let address = self.add_offset(address, offset);
        Ok(Value::new(Ty::Int(self.ty(address)), address))
    }

    /// `address + index * stride`, in each lane.
    pub(super) fn add_index(&mut self, address: Reg, index: Reg, stride: i64) -> Reg {
        let word = self.func.isa.word();
        let words = self.ty(address).with_element(word);
        let index = self.resize(G_SEXT, index, self.func.ty(index).with_element(word));
        let mut index = self.splat(words, index);
        if stride != 1 {
            let by_shift = stride.count_ones() == 1;
            let factor = if by_shift { stride.trailing_zeros().into() } else { stride };
            let factor = self.splat_constant(words, factor);
            index = self.binary(if by_shift { G_SHL } else { G_MUL }, index, factor);
        }
        self.binary(G_PTR_ADD, address, index)
    }

    /// The result of a `getelementptr`, whose constant indices came to `offset`.
    #[inline(always)]
    pub(super) fn add_offset(&mut self, mut address: Reg, offset: i64) -> Reg {
        if offset != 0 {
            let ty = self.ty(address);
            let word = self.func.isa.word();
            let offset = self.func.integer(sign_extend(offset, word.bits()));
            let offset = self.value(G_CONSTANT, word, &[offset]);
            let offset = if ty.is_vector() { self.splat(ty.with_element(word), offset) } else { offset };
            address = self.value(G_PTR_ADD, ty, operands![address, offset]);
        }
        address
    }

    /// `[syncscope("...")] ordering`. Returns whether the scope is one thread, too.
    fn ordering(&mut self) -> Result<(Ordering, bool)> {
        let mut single_thread = false;
        if self.lexer.eat_word("syncscope") {
            self.lexer.expect(b'(')?;
            single_thread = self.lexer.raw_string()? == "singlethread";
            self.lexer.expect(b')')?;
        }
        Ok((self.lexer.word_with("an atomic ordering", Ordering::from_name)?, single_thread))
    }

    /// The words that may follow `load` or `store`: whether it is atomic, and volatile.
    #[inline]
    fn qualifiers(&mut self) -> (bool, bool) {
        (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"))
    }

    /// The end of an instruction that accesses a `ty`. The access has no type yet.
    #[inline]
    fn access(&mut self, ty: Ty, (atomic, volatile): (bool, bool)) -> Result<MemAccess> {
        let ordering = if atomic { Some(self.ordering()?.0) } else { None };
        Ok(MemAccess { volatile, ordering, ..MemAccess::load(Type::NONE, self.alignment(ty)?) })
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let qualifiers = self.qualifiers();
        let ty = self.parse_type()?;
        self.lexer.expect(b',')?;
        let pointer = self.pointer()?;
        let access = self.access(ty, qualifiers)?;
        if access.ordering.is_some()
            && let vector = ty.reg()?
            && vector.is_vector()
        {
            let bits = self.load_part(Type::scalar(vector.bits()), pointer, 0, access);
            return Ok(Value::new(ty, self.reinterpret(bits, vector)));
        }
        self.load_value(ty, pointer, access)
    }

    /// The access has no type yet.
    #[inline]
    pub(super) fn load_value(&mut self, ty: Ty, pointer: Reg, access: MemAccess) -> Result<Value> {
        self.build(ty, |body, leaf, offset| body.load_part(leaf, pointer, offset, access))
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let qualifiers = self.qualifiers();
        let value = self.typed_operand()?;
        self.lexer.expect(b',')?;
        let pointer = self.pointer()?;
        let access = self.access(value.ty, qualifiers)?;
        self.store_value(value, pointer, access)
    }

    /// The access is that of a load, and has no type yet.
    #[inline]
    pub(super) fn store_value(&mut self, value: Value, pointer: Reg, access: MemAccess) -> Result<()> {
        for (index, (_, offset)) in self.layout(value.ty)?.into_iter().enumerate() {
            let leaf = self.leaf(value, index);
            let is_atomic_vector = access.ordering.is_some() && self.ty(leaf).is_vector();
            let leaf = if is_atomic_vector { self.as_scalar(leaf) } else { leaf };
            self.store_part(leaf, pointer, offset, MemAccess { loads: false, stores: true, ..access });
        }
        Ok(())
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let (ordering, single_thread) = self.ordering()?;
        self.inst(G_FENCE, operands![ordering.code(), if single_thread { 0 } else { SYSTEM_SCOPE }]);
        Ok(())
    }

    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        let volatile = self.lexer.eat_word("volatile");
        let find = |word: &str| ATOMIC_UPDATES.iter().find(|entry| entry.0 == word).map(|entry| entry.1);
        let opcode = self.lexer.word_with("a supported atomic operation", find)?;
        let pointer = self.pointer()?;
        self.lexer.expect(b',')?;
        let (ty, value) = self.typed_reg()?;
        if matches!(ty, Ty::BFloat(_)) && opcode != G_ATOMICRMW_XCHG {
            return Err(Error::unsupported("atomic arithmetic on a bfloat is not supported"));
        }
        let access = MemAccess { ty: ty.reg()?, stores: true, ..self.access(ty, (true, volatile))? };
        Ok(Value::new(ty, self.value(opcode, access.ty, operands![pointer, value, access])))
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        // A weak exchange may fail for no reason; ours never does.
        self.lexer.eat_word("weak");
        let volatile = self.lexer.eat_word("volatile");
        let pointer = self.pointer()?;
        self.lexer.expect(b',')?;
        let (ty, expected) = self.typed_reg()?;
        self.lexer.expect(b',')?;
        let new = self.reg_of(ty)?;
        let success = self.ordering()?.0;
        let mut access = MemAccess { ty: ty.reg()?, stores: true, ..self.access(ty, (true, volatile))? };
        access.ordering = access.ordering.map(|failure| success.with(failure));
        let old = self.value(G_ATOMIC_CMPXCHG, access.ty, operands![pointer, expected, new, access]);
        let succeeded = self.icmp(IntPredicate::Eq, old, expected);
        let pair = self.types.structure(vec![ty, Ty::Int(Type::S1)])?;
        Ok(self.gather(pair, &[old, succeeded]))
    }
}
