//! The instructions that compute values and touch memory.

use super::{FunctionBuilder, Value};
use crate::{FloatPredicate, IntPredicate, SymbolId, Type};
use mirlin_mir::op::*;
use mirlin_mir::{MemAccess, Operand, Slot, Traits, operands};

/// How a load or store touches memory.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    align: u64,
    volatile: bool,
    trap: Option<u8>,
}

impl Access {
    /// An access whose address is a multiple of `bytes`, which is a power of two.
    pub fn aligned(bytes: u64) -> Access {
        Access { align: bytes, volatile: false, trap: None }
    }

    /// Makes the access happen exactly once, in its place.
    pub fn volatile(self) -> Access {
        Access { volatile: true, ..self }
    }

    /// Makes a fault of this load or store a trap with `code`. It then happens exactly once, in its place.
    pub fn trapping(self, code: u8) -> Access {
        Access { trap: Some(code), ..self }
    }
}

macro_rules! binary {
    ($($name:ident $opcode:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
let ty = self.type_of(a);
let inputs = [self.input(a), self.input(b)];
            self.value($opcode, ty, &inputs)
        }
    )*};
}

macro_rules! conversions {
    ($($name:ident $opcode:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $name(&mut self, to: Type, a: Value) -> Value {
            let input = self.input(a);
            self.value($opcode, to, &[input])
        }
    )*};
}

impl FunctionBuilder {
    binary! {
        add G_ADD "`a + b`, wrapping.";
        sub G_SUB "`a - b`, wrapping.";
        mul G_MUL "`a * b`, wrapping.";
        sdiv G_SDIV "Signed `a / b`, toward zero. Dividing by zero, or overflowing, is undefined behaviour.";
        udiv G_UDIV "Unsigned `a / b`. Dividing by zero is undefined behaviour.";
        srem G_SREM "The remainder of [`Self::sdiv`].";
        urem G_UREM "The remainder of [`Self::udiv`].";
        and G_AND "`a & b`.";
        or G_OR "`a | b`.";
        xor G_XOR "`a ^ b`.";
        shl G_SHL "`a << b`. A shift by the width or more gives poison.";
        lshr G_LSHR "Unsigned `a >> b`. A shift by the width or more gives poison.";
        ashr G_ASHR "Signed `a >> b`. A shift by the width or more gives poison.";
        fadd G_FADD "`a + b`, on floats.";
        fsub G_FSUB "`a - b`, on floats.";
        fmul G_FMUL "`a * b`, on floats.";
        fdiv G_FDIV "`a / b`, on floats.";
        frem G_FREM "The remainder of `a / b` on floats, as C's `fmod` gives it. It calls the maths library.";
        ptr_add G_PTR_ADD "The pointer `a` moved by `b` bytes. `b` is as wide as a pointer.";
    }

    conversions! {
        trunc G_TRUNC "The low bits of `a`.";
        zext G_ZEXT "`a` widened with zeros.";
        sext G_SEXT "`a` widened with its sign.";
        fptrunc G_FPTRUNC "A float rounded to a narrower one.";
        fpext G_FPEXT "A float as a wider one.";
        fptosi G_FPTOSI "A float as a signed integer, toward zero. One out of range gives poison.";
        fptoui G_FPTOUI "A float as an unsigned integer, toward zero. One out of range gives poison.";
        sitofp G_SITOFP "A signed integer as the nearest float.";
        uitofp G_UITOFP "An unsigned integer as the nearest float.";
        ptr_to_int G_PTRTOINT "A pointer as an integer.";
        int_to_ptr G_INTTOPTR "An integer as a pointer.";
        bitcast G_BITCAST "The bits of `a` as a vector or scalar of the same size.";
    }

    /// A float with its sign flipped. Unlike `0.0 - a`, this makes `-0.0` of `0.0`.
    pub fn fneg(&mut self, a: Value) -> Value {
        let ty = self.type_of(a);
        let input = self.input(a);
        self.value(G_FNEG, ty, &[input])
    }

    /// Any generic instruction whose operands are all values, by LLVM's name for it, such as `G_CTPOP`, `G_UADDO`
    /// or `G_BUILD_VECTOR`. `results` has the type of each result.
    pub fn generic(&mut self, name: &str, results: &[Type], inputs: &[Value]) -> Vec<Value> {
        let isa = self.func.isa;
        let takes_values = |opcode: &_| {
            let desc = isa.desc(*opcode);
            desc.name == name
                && desc.traits.contains(Traits::GENERIC)
                && desc.slots.iter().all(|slot| matches!(slot, Slot::Value(..)))
        };
        let opcode = isa.opcodes().find(takes_values).unwrap_or_else(|| {
            self.fail(format!("'{name}' is not a generic opcode whose operands are all values"));
            G_TRAP
        });
        let inputs = self.inputs(inputs);
        self.results(opcode, results.iter().copied(), &inputs).1
    }

    pub(super) fn int_operand(&mut self, ty: Type, value: i128) -> Operand {
        self.func.int_operand(ty.bits(), |word| (value >> (64 * word).min(127)) as u64)
    }

    /// An integer or pointer constant: `value`, truncated or sign-extended to `ty`.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        let value = self.int_operand(ty, value);
        self.value(G_CONSTANT, ty, &[value])
    }

    /// A 32-bit float constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.value(G_FCONSTANT, Type::S32, operands![i64::from(value.to_bits() as i32)])
    }

    /// A 64-bit float constant.
    pub fn f64(&mut self, value: f64) -> Value {
        let bits = self.func.integer(value.to_bits() as i64);
        self.value(G_FCONSTANT, Type::S64, &[bits])
    }

    /// Compares integers or pointers. The result has one bit for each lane.
    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.type_of(a).with_element(Type::S1);
        let inputs = [predicate.into(), self.input(a), self.input(b)];
        self.value(G_ICMP, ty, &inputs)
    }

    /// Compares floats. The result has one bit for each lane.
    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        let ty = self.type_of(a).with_element(Type::S1);
        let inputs = [predicate.into(), self.input(a), self.input(b)];
        self.value(G_FCMP, ty, &inputs)
    }

    /// `yes` if `condition` is set, or else `no`. It has one bit, or one for each lane.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let ty = self.type_of(yes);
        let inputs = [self.condition(condition), self.input(yes), self.input(no)];
        self.value(G_SELECT, ty, &inputs)
    }

    /// A vector of the lanes that `mask` numbers, counting through those of `a` and then those of `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, mask: &[u32]) -> Value {
        let ty = Type::vector(mask.len().try_into().unwrap_or(u32::MAX), self.type_of(a).element());
        let inputs = [
            self.input(a),
            self.input(b),
            Operand::Shuffle(self.func.add_words(mask.iter().map(|&lane| lane.into()))),
        ];
        self.value(G_SHUFFLE_VECTOR, ty, &inputs)
    }

    /// The address of a function or data object.
    pub fn address_of(&mut self, symbol: SymbolId) -> Value {
        let symbol = self.named(symbol);
        self.value(G_GLOBAL_VALUE, self.func.isa.pointer(), &[symbol])
    }

    /// The address `bytes` bytes from `pointer`.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.func.isa.word(), bytes.into());
        self.ptr_add(pointer, bytes)
    }

    /// `value`, in such a way that no pass can tell. It is computed even if nothing uses the result.
    pub fn opaque(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let input = self.input(value);
        self.value(G_OPAQUE, ty, &[input])
    }

    pub(super) fn access(&mut self, make: fn(Type, u64) -> MemAccess, ty: Type, access: Access) -> Operand {
        if !access.align.is_power_of_two() {
            self.fail(format!("the alignment {} is not a power of two", access.align));
        }
        MemAccess { volatile: access.volatile, trap: access.trap, ..make(ty, access.align.max(1)) }.into()
    }

    /// Reads a `ty` from memory.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        let inputs = [self.input(address), self.access(MemAccess::load, ty, access)];
        self.value(G_LOAD, ty, &inputs)
    }

    /// Writes `value` to memory. An integer is zero-extended to whole bytes, so one bit is stored as C's `_Bool` is.
    pub fn store(&mut self, value: Value, address: Value, access: Access) {
        let ty = self.type_of(value);
        let operands = [self.input(value), self.input(address), self.access(MemAccess::store, ty, access)];
        self.func.insert(self.at, G_STORE, &operands);
    }

    /// Copies `size` bytes. The two places may overlap.
    pub fn copy_bytes(&mut self, to: Value, from: Value, size: Value, access: Access) {
        let accesses = [MemAccess::store, MemAccess::load].map(|make| self.access(make, Type::S8, access));
        let operands = [&self.inputs(&[to, from, size])[..], &operands![0][..], &accesses].concat();
        self.func.insert(self.at, G_MEMMOVE, &operands);
    }

    /// Sets `size` bytes to the 8-bit value `byte`.
    pub fn fill_bytes(&mut self, to: Value, byte: Value, size: Value, access: Access) {
        let operands = [
            self.input(to),
            self.input(byte),
            self.input(size),
            0.into(),
            self.access(MemAccess::store, Type::S8, access),
        ];
        self.func.insert(self.at, G_MEMSET, &operands);
    }
}
