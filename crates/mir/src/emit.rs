//! Shorthand for passes that emit generic instructions.

use crate::op::*;
use crate::{
    FloatPredicate, Function, IntPredicate, MemAccess, Opcode, Operand, Position, Reg, StackSlot, Type,
    operands, sign_extend,
};

/// Something that generic instructions can be emitted into, one after another.
pub trait Emit {
    fn func(&mut self) -> &mut Function;

    fn position(&self) -> Position;

    /// Emits an instruction that has the number of results in its row.
    #[inline]
    fn inst(&mut self, opcode: Opcode, operands: &[Operand]) {
        let at = self.position();
        self.func().insert(at, opcode, operands);
    }

    /// Emits an instruction with one result, and returns the register that holds it.
    #[inline]
    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let at = self.position();
        self.func().insert_value(at, opcode, ty, inputs).1
    }

    #[inline]
    fn ty(&mut self, reg: Reg) -> Type {
        self.func().ty(reg)
    }

    /// A constant, sign-extended or truncated to `ty`.
    fn constant(&mut self, ty: Type, value: i64) -> Reg {
        let value = self.func().integer(sign_extend(value, ty.bits()));
        self.value(G_CONSTANT, ty, &[value])
    }

    /// The constant whose 64-bit words are `word(0)`, `word(1)` and so on.
    fn wide_constant(&mut self, ty: Type, word: impl Fn(usize) -> u64) -> Reg {
        let value = self.func().int_operand(ty.bits(), word);
        self.value(G_CONSTANT, ty, &[value])
    }

    /// The constant that has these low bits, and zeros above.
    fn bits(&mut self, ty: Type, bits: u128) -> Reg {
        self.wide_constant(ty, |word| bits.unbounded_shr(64 * word as u32) as u64)
    }

    /// The constant that has only the bits in `range` set.
    fn bit_mask(&mut self, ty: Type, range: std::ops::Range<u32>) -> Reg {
        let below =
            |bit: u32, word: usize| ((1u128 << bit.saturating_sub(64 * word as u32).min(64)) - 1) as u64;
        self.wide_constant(ty, |word| below(range.end, word) & !below(range.start, word))
    }

    fn unary(&mut self, opcode: Opcode, a: Reg) -> Reg {
        let ty = self.ty(a);
        self.value(opcode, ty, operands![a])
    }

    /// An operation whose result has the type of `a`.
    fn binary(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let ty = self.ty(a);
        self.value(opcode, ty, operands![a, b])
    }

    fn binary_imm(&mut self, opcode: Opcode, a: Reg, b: i64) -> Reg {
        let ty = self.ty(a);
        let b = self.constant(ty, b);
        self.binary(opcode, a, b)
    }

    /// A shift by less than the width of `a`.
    fn shift(&mut self, opcode: Opcode, a: Reg, amount: u32) -> Reg {
        if amount == 0 {
            return a;
        }
        let amount = self.constant(Type::S32, amount.into());
        self.binary(opcode, a, amount)
    }

    fn not(&mut self, a: Reg) -> Reg {
        self.binary_imm(G_XOR, a, -1)
    }

    /// `a - b`.
    fn subtract_from(&mut self, a: i64, b: Reg) -> Reg {
        let ty = self.ty(b);
        let a = self.constant(ty, a);
        self.binary(G_SUB, a, b)
    }

    fn icmp(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
        self.value(G_ICMP, Type::S1, operands![predicate, a, b])
    }

    fn icmp_imm(&mut self, predicate: IntPredicate, a: Reg, b: i64) -> Reg {
        let ty = self.ty(a);
        let b = self.constant(ty, b);
        self.icmp(predicate, a, b)
    }

    fn fcmp(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Reg {
        self.value(G_FCMP, Type::S1, operands![predicate, a, b])
    }

    fn select(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        let ty = self.ty(yes);
        self.value(G_SELECT, ty, operands![condition, yes, no])
    }

    /// `lane` in each lane of a `ty`. If that is no vector, or `lane` is one already, it is `lane` itself.
    fn splat(&mut self, ty: Type, lane: Reg) -> Reg {
        if !ty.is_vector() || self.ty(lane).is_vector() {
            return lane;
        }
        self.value(G_BUILD_VECTOR, ty, &vec![lane.into(); ty.lanes() as usize])
    }

    /// `a` as a `ty`: unchanged, truncated, or extended with the opcode `extend`.
    fn resize(&mut self, extend: Opcode, a: Reg, ty: Type) -> Reg {
        match self.ty(a).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.value(extend, ty, operands![a]),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.value(G_TRUNC, ty, operands![a]),
        }
    }

    /// The bits of `a` as a value of another type of the same size.
    fn reinterpret(&mut self, mut a: Reg, ty: Type) -> Reg {
        let as_int = |ty: Type| ty.with_element(Type::scalar(ty.element().bits()));
        let from = self.ty(a);
        if from == ty {
            return a;
        }
        if from != as_int(from) {
            a = self.value(G_PTRTOINT, as_int(from), operands![a]);
        }
        if as_int(from) != as_int(ty) {
            a = self.value(G_BITCAST, as_int(ty), operands![a]);
        }
        if ty != as_int(ty) {
            a = self.value(G_INTTOPTR, ty, operands![a]);
        }
        a
    }

    /// The bits of `a` as one scalar.
    fn as_scalar(&mut self, a: Reg) -> Reg {
        let bits = self.ty(a).bits();
        self.reinterpret(a, Type::scalar(bits))
    }

    fn offset(&mut self, pointer: Reg, offset: i64) -> Reg {
        if offset == 0 {
            return pointer;
        }
        let word = self.func().isa.word();
        let offset = self.constant(word, offset);
        self.binary(G_PTR_ADD, pointer, offset)
    }

    /// The first multiple of `align` from `pointer`, which is a multiple of `known`.
    fn round_up(&mut self, pointer: Reg, align: u64, known: u64) -> Reg {
        if align <= known {
            return pointer;
        }
        let word = self.func().isa.word();
        let padded = self.offset(pointer, (align - known) as i64);
        let mask = self.constant(word, -(align as i64));
        self.binary(G_PTRMASK, padded, mask)
    }

    fn stack_address(&mut self, slot: StackSlot) -> Reg {
        let pointer = self.func().isa.pointer();
        self.value(G_FRAME_INDEX, pointer, operands![slot])
    }

    /// Loads from `pointer + offset`; `whole` describes the access that starts at `pointer`.
    fn load_part(&mut self, ty: Type, pointer: Reg, offset: u64, whole: MemAccess) -> Reg {
        let address = self.offset(pointer, offset as i64);
        self.value(G_LOAD, ty, operands![address, whole.part(offset, ty)])
    }

    /// Stores to `pointer + offset`; `whole` describes the access that starts at `pointer`.
    fn store_part(&mut self, value: Reg, pointer: Reg, offset: u64, whole: MemAccess) {
        let address = self.offset(pointer, offset as i64);
        let access = whole.part(offset, self.ty(value));
        self.inst(G_STORE, operands![value, address, access]);
    }

    fn copy_va_list(&mut self, to: Reg, from: Reg) {
        let isa = self.func().isa;
        self.copy_bytes(to, from, isa.va_list.exhausted.len() as u64, isa.word().bytes().into());
    }

    /// Copies `size` bytes between places that do not overlap and are aligned to `align`.
    fn copy_bytes(&mut self, to: Reg, from: Reg, size: u64, align: u64) {
        self.move_bytes(G_MEMCPY, to, from, size, align);
    }

    /// `G_MEMCPY` or `G_MEMMOVE`.
    fn move_bytes(&mut self, opcode: Opcode, to: Reg, from: Reg, size: u64, align: u64) {
        let word = self.func().isa.word();
        let size = self.constant(word, size as i64);
        let store = MemAccess::store(Type::S8, align);
        let load = MemAccess::load(Type::S8, align);
        self.inst(opcode, operands![to, from, size, 0, store, load]);
    }
}

/// Emits at a position, as it is told.
pub struct Cursor<'a> {
    pub func: &'a mut Function,
    pub at: Position,
}

impl Function {
    #[inline]
    pub fn cursor(&mut self, at: Position) -> Cursor<'_> {
        Cursor { func: self, at }
    }
}

impl Emit for Cursor<'_> {
    #[inline]
    fn func(&mut self) -> &mut Function {
        self.func
    }

    #[inline]
    fn position(&self) -> Position {
        self.at
    }
}
