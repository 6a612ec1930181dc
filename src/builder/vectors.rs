//! Making vectors, and taking them apart.

use super::{FunctionBuilder, Value};
use crate::Type;
use mirlin_mir::op::*;
use mirlin_mir::{Opcode, Operand};

impl FunctionBuilder {
    operations! {
        reduce(vector: Value) -> Value;
        /// The sum of the lanes, wrapping.
        reduce_add G_VECREDUCE_ADD;
        /// The product of the lanes, wrapping.
        reduce_mul G_VECREDUCE_MUL;
        /// The bits that every lane has. Of a comparison, whether it holds in all lanes.
        reduce_and G_VECREDUCE_AND;
        /// The bits that any lane has. Of a comparison, whether it holds in any lane.
        reduce_or G_VECREDUCE_OR;
        /// The bits that an odd number of lanes have.
        reduce_xor G_VECREDUCE_XOR;
        /// The least signed lane.
        reduce_smin G_VECREDUCE_SMIN;
        /// The greatest signed lane.
        reduce_smax G_VECREDUCE_SMAX;
        /// The least unsigned lane.
        reduce_umin G_VECREDUCE_UMIN;
        /// The greatest unsigned lane.
        reduce_umax G_VECREDUCE_UMAX;
        /// The least float. It is a NaN only if every lane is.
        reduce_fmin_num G_VECREDUCE_FMIN;
        /// The greatest float. It is a NaN only if every lane is.
        reduce_fmax_num G_VECREDUCE_FMAX;
        /// The least float, or a NaN if any lane is one. `-0.0` is less than `0.0`.
        reduce_fminimum G_VECREDUCE_FMINIMUM;
        /// The greatest float, or a NaN if any lane is one. `0.0` is greater than `-0.0`.
        reduce_fmaximum G_VECREDUCE_FMAXIMUM;
    }

    operations! {
        binary(start: Value, vector: Value) -> Value;
        /// `start` plus each lane in turn from the first, rounded at each step.
        reduce_fadd G_VECREDUCE_SEQ_FADD;
        /// `start` times each lane in turn from the first, rounded at each step.
        reduce_fmul G_VECREDUCE_SEQ_FMUL;
    }

    fn reduce(&mut self, opcode: Opcode, vector: Value) -> Value {
        let ty = self.type_of(vector).element();
        self.convert(opcode, ty, vector)
    }

    /// A vector of these lanes, which have one type. In memory, the first is at the lowest address.
    #[doc(alias = "G_BUILD_VECTOR")]
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        let Some(&first) = lanes.first() else { return self.fail("a vector needs at least one lane") };
        let ty = Type::vector(lanes.len().try_into().unwrap_or(u32::MAX), self.type_of(first));
        let inputs = self.inputs(lanes);
        self.value(G_BUILD_VECTOR, ty, &inputs)
    }

    /// A vector that has `value` in each of its lanes.
    pub fn splat(&mut self, lanes: u32, value: Value) -> Value {
        let element = self.type_of(value);
        if Type::vector(lanes, element) == Type::NONE {
            return self.fail(format!("there is no vector of {lanes} lanes of {element}"));
        }
        self.vector(&vec![value; lanes as usize])
    }

    /// One lane of a vector. The index is unsigned, and one past the last lane gives poison.
    #[doc(alias = "G_EXTRACT_VECTOR_ELT")]
    pub fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.type_of(vector).element();
        let inputs = [self.input(vector), self.input(index)];
        self.value(G_EXTRACT_VECTOR_ELT, ty, &inputs)
    }

    /// The lane of a vector that has this number.
    pub fn extract_lane_imm(&mut self, vector: Value, index: u32) -> Value {
        let index = self.lane_index(vector, index);
        self.extract_lane(vector, index)
    }

    /// A vector with one lane replaced. The index is unsigned, and one past the last lane makes every lane poison.
    #[doc(alias = "G_INSERT_VECTOR_ELT")]
    pub fn insert_lane(&mut self, vector: Value, value: Value, index: Value) -> Value {
        self.ternary(G_INSERT_VECTOR_ELT, vector, value, index)
    }

    /// A vector with the lane that has this number replaced.
    pub fn insert_lane_imm(&mut self, vector: Value, value: Value, index: u32) -> Value {
        let index = self.lane_index(vector, index);
        self.insert_lane(vector, value, index)
    }

    /// For each byte of `indices`, the byte of `table` that it numbers, or zero if there is none.
    #[doc(alias = "G_SWIZZLE")]
    pub fn swizzle(&mut self, table: Value, indices: Value) -> Value {
        self.binary(G_SWIZZLE, table, indices)
    }

    /// The top bit of each lane, with the first lane's lowest, in an integer that has room for them.
    #[doc(alias = "G_LANE_MASK")]
    pub fn lane_mask(&mut self, to: Type, vector: Value) -> Value {
        self.convert(G_LANE_MASK, to, vector)
    }

    /// Multiplies signed lanes exactly, and adds each two neighbours in a lane of twice the width, wrapping.
    #[doc(alias = "G_DOT_PRODUCT")]
    pub fn dot_product(&mut self, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let inputs = [self.input(a), self.input(b)];
        self.value(
            G_DOT_PRODUCT,
            Type::vector(ty.lanes() / 2, Type::scalar(2 * ty.element().bits())),
            &inputs,
        )
    }

    fn lane_index(&mut self, vector: Value, index: u32) -> Value {
        let ty = self.type_of(vector);
        if index >= ty.lanes() {
            self.fail(format!("a {ty} has no lane {index}"));
        }
        self.int(Type::S32, index.into())
    }

    /// A vector of the lanes that `mask` numbers, counting through those of `a` and then those of `b`. It may have
    /// another length than they do. An entry of all ones leaves its lane poison.
    #[doc(alias = "G_SHUFFLE_VECTOR")]
    pub fn shuffle(&mut self, a: Value, b: Value, mask: &[u32]) -> Value {
        let ty = Type::vector(mask.len().try_into().unwrap_or(u32::MAX), self.type_of(a).element());
        let lanes = mask.iter().map(|&lane| if lane == u32::MAX { u64::MAX } else { lane.into() });
        let inputs = [self.input(a), self.input(b), Operand::Shuffle(self.func.add_words(lanes))];
        self.value(G_SHUFFLE_VECTOR, ty, &inputs)
    }
}
