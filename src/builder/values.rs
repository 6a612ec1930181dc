//! Constants, addresses, and conversions that keep bits.

use super::{FunctionBuilder, Value};
use crate::{SymbolId, Type};
use mirlin_mir::op::*;
use mirlin_mir::{Opcode, Operand, Slot, Traits, operands};
use std::cmp::Ordering;

impl FunctionBuilder {
    operations! {
        convert(to: Type, a: Value) -> Value;
        /// The low bits of `a`. The result is narrower.
        trunc G_TRUNC;
        /// A signed integer as the nearest that a narrower signed one can be.
        trunc_sat G_TRUNC_SSAT_S;
        /// A signed integer as the nearest that a narrower unsigned one can be.
        trunc_sat_to_unsigned G_TRUNC_SSAT_U;
        /// An unsigned integer as the nearest that a narrower one can be.
        trunc_sat_unsigned G_TRUNC_USAT_U;
        /// `a` widened with zeros.
        zext G_ZEXT;
        /// `a` widened with its sign, so one set bit gives -1.
        sext G_SEXT;
        /// `a` widened with bits that may be anything.
        anyext G_ANYEXT;
        /// A pointer as an integer, truncated or widened with zeros.
        ptr_to_int G_PTRTOINT;
        /// An integer as a pointer, truncated or widened with zeros.
        int_to_ptr G_INTTOPTR;
        /// The bits of `a` as a vector or scalar of the same size, as a store and a load would give them. So the order of
        /// lanes follows the target's byte order.
        bitcast G_BITCAST;
    }

    operations! {
        unary(a: Value) -> Value;
        /// `a`, or if that is poison, some value that is the same for all its uses.
        freeze G_FREEZE;
        /// `a`, in such a way that no pass can tell. It is computed even if nothing uses the result.
        opaque G_OPAQUE;
    }

    operations! {
        binary(a: Value, b: Value) -> Value;
        /// The pointer `a` moved by `b` bytes. `b` is as wide as a pointer. It must not lead from one object into another.
        ptr_add G_PTR_ADD;
        /// The pointer `a` without the bits that are clear in `b`, which is as wide as a pointer.
        ptr_mask G_PTRMASK;
    }

    /// Any generic instruction whose operands are all values, by its name in MIR text, for a front end that reads
    /// such names. `types` has that of each result. Each opcode also has a method of its own.
    pub fn generic(&mut self, name: &str, types: &[Type], inputs: &[Value]) -> Vec<Value> {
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
        self.results(opcode, types.iter().copied(), &inputs).1
    }

    pub(super) fn int_operand(&mut self, ty: Type, value: i128) -> Operand {
        self.func.int_operand(ty.bits(), |word| (value >> (64 * word).min(127)) as u64)
    }

    /// `scalar` as a `ty`, which is its own type or a vector of that.
    #[inline]
    fn in_each_lane(&mut self, ty: Type, scalar: Value) -> Value {
        if ty.is_vector() { self.splat(ty.lanes(), scalar) } else { scalar }
    }

    /// An integer or pointer constant: `value`, truncated or sign-extended to `ty`, or to each lane of it.
    #[doc(alias = "G_CONSTANT")]
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        let value = self.int_operand(ty.element(), value);
        let scalar = self.value(G_CONSTANT, ty.element(), &[value]);
        self.in_each_lane(ty, scalar)
    }

    fn of_words(&mut self, opcode: Opcode, ty: Type, words: &[u64]) -> Value {
        let value =
            self.func.int_operand(ty.element().bits(), |index| words.get(index).copied().unwrap_or(0));
        let scalar = self.value(opcode, ty.element(), &[value]);
        self.in_each_lane(ty, scalar)
    }

    /// An integer constant of any width, from its 64-bit words, the lowest first. It is truncated or widened with zeros.
    pub fn int_bits(&mut self, ty: Type, words: &[u64]) -> Value {
        self.of_words(G_CONSTANT, ty, words)
    }

    /// A float constant of any format, from the 64-bit words of its bits, the lowest first.
    #[doc(alias = "G_FCONSTANT")]
    pub fn float_bits(&mut self, ty: Type, words: &[u64]) -> Value {
        self.of_words(G_FCONSTANT, ty, words)
    }

    /// A 32-bit float constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.float_bits(Type::S32, &[value.to_bits().into()])
    }

    /// A 64-bit float constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.float_bits(Type::S64, &[value.to_bits()])
    }

    /// The float constant that is nearest to `value` in any format, or a vector that has it in each lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        match mirlin_mir::interp::nearest_float(ty.element(), value) {
            Some(bits) => self.float_bits(ty, &[bits as u64, (bits >> 64) as u64]),
            None => self.fail(format!("there is no float of the type {ty}")),
        }
    }

    /// A value that may be anything. Unlike poison, it is some number.
    #[doc(alias = "G_IMPLICIT_DEF")]
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.value(G_IMPLICIT_DEF, ty, &[])
    }

    fn resize(&mut self, extension: Opcode, to: Type, a: Value) -> Value {
        let from = self.type_of(a);
        match from.bits().cmp(&to.bits()) {
            Ordering::Less => self.convert(extension, to, a),
            Ordering::Equal if from == to => a,
            Ordering::Equal => self.fail(format!("a {from} cannot be resized to a {to}")),
            Ordering::Greater => self.trunc(to, a),
        }
    }

    /// An integer at any width: as it is, truncated, or widened with zeros.
    pub fn resize_unsigned(&mut self, to: Type, a: Value) -> Value {
        self.resize(G_ZEXT, to, a)
    }

    /// An integer at any width: as it is, truncated, or widened with its sign.
    pub fn resize_signed(&mut self, to: Type, a: Value) -> Value {
        self.resize(G_SEXT, to, a)
    }

    /// The low `bits` bits of `a`, widened with their sign to the type of `a`. They are at least one, and not all.
    #[doc(alias = "G_SEXT_INREG")]
    pub fn sext_in_register(&mut self, a: Value, bits: u32) -> Value {
        let ty = self.type_of(a);
        let inputs = [self.input(a), i64::from(bits).into()];
        self.value(G_SEXT_INREG, ty, &inputs)
    }

    /// The integer that is made of these parts, which have one width. The lowest comes first, in either byte order.
    #[doc(alias = "G_MERGE_VALUES")]
    pub fn merge(&mut self, parts: &[Value]) -> Value {
        let bits = parts.iter().map(|&part| self.type_of(part).bits()).fold(0, u32::saturating_add);
        let inputs = self.inputs(parts);
        self.value(G_MERGE_VALUES, Type::scalar(bits), &inputs)
    }

    /// The equal parts of an integer, the lowest first, or the lanes of a vector. Each has the type `part`.
    #[doc(alias = "G_UNMERGE_VALUES")]
    pub fn unmerge(&mut self, part: Type, whole: Value) -> Vec<Value> {
        let count = (self.type_of(whole).bits() / part.bits().max(1)).max(1);
        let input = self.input(whole);
        self.results(G_UNMERGE_VALUES, std::iter::repeat_n(part, count as usize), &[input]).1
    }

    /// `yes` if `condition` is set, or else `no`. It has one bit, or one for each lane. The value that is not chosen may
    /// be poison.
    #[doc(alias = "G_SELECT")]
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let ty = self.type_of(yes);
        let inputs = [self.condition(condition), self.input(yes), self.input(no)];
        self.value(G_SELECT, ty, &inputs)
    }

    /// The address of a function, a data object or a label. For thread-local data it is that of this thread's copy. A weak
    /// symbol that nothing defines gives null.
    #[doc(alias = "G_GLOBAL_VALUE")]
    pub fn address_of(&mut self, symbol: SymbolId) -> Value {
        let symbol = self.named(symbol);
        self.value(G_GLOBAL_VALUE, self.func.isa.pointer(), &[symbol])
    }

    /// The address `bytes` bytes from `pointer`.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.int(self.func.isa.word(), bytes.into());
        self.ptr_add(pointer, bytes)
    }

    /// One bit, which is set if `-O3` finds that `a` is a constant. At other levels it is clear.
    #[doc(alias = "G_IS_CONSTANT")]
    pub fn is_constant(&mut self, a: Value) -> Value {
        self.convert(G_IS_CONSTANT, Type::S1, a)
    }

    /// A bound on the bytes from `pointer` to the end of its object, which only `-O3` looks for. If nothing is known, a
    /// `lower` bound is zero and an upper one is all ones. A `dynamic` answer may be computed at run time. Null has
    /// no bytes, unless `null_is_unknown`.
    #[doc(alias = "G_OBJECT_SIZE")]
    pub fn object_size(
        &mut self,
        pointer: Value,
        lower: bool,
        null_is_unknown: bool,
        dynamic: bool,
    ) -> Value {
        let choices = [
            (lower, object_size::MINIMUM),
            (null_is_unknown, object_size::NULL_IS_UNKNOWN),
            (dynamic, object_size::DYNAMIC),
        ];
        let flags: i64 = choices.iter().filter(|choice| choice.0).map(|choice| choice.1).sum();
        let pointer = self.reg(pointer);
        self.value(G_OBJECT_SIZE, self.func.isa.word(), operands![pointer, flags])
    }

    /// Uses `a` here, with no code. So it is computed, and a reference stays live until this point.
    #[doc(alias = "KEEP_ALIVE")]
    pub fn keep_alive(&mut self, a: Value) {
        self.consume(KEEP_ALIVE, a);
    }
}
