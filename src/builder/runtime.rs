//! What a language's runtime needs: traps, a limit on the stack, the context register, and references.

use super::{FunctionBuilder, Value};
use crate::{FloatPredicate, Type};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, DivisionFault, Emit, FloatFormat, Function, Position, Reg, operands};

/// Where a prologue finds the lowest address that the stack may reach: in the word at `offset` from a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum StackLimit {
    /// The pointer is in the context register.
    Context {
        /// In bytes.
        offset: i32,
    },
    /// The pointer is a parameter.
    Param {
        /// Counted from 0.
        index: u32,
        /// In bytes.
        offset: i32,
    },
}

/// Lets code that is shared with other inputs append to a builder.
struct Appender<'a>(&'a mut FunctionBuilder);

impl Emit for Appender<'_> {
    fn func(&mut self) -> &mut Function {
        &mut self.0.func
    }

    fn position(&self) -> Position {
        self.0.at
    }
}

impl FunctionBuilder {
    /// Ends the block with a trap. [`CodeTables::trap`](crate::CodeTables::trap) gives `code`, and the source
    /// location that is set now.
    #[doc(alias = "G_TRAP")]
    pub fn trap(&mut self, code: u8) {
        self.func.insert(self.at, G_TRAP, operands![i64::from(code)]);
        self.unreachable();
    }

    /// Ends the block with a trap that has no code, and is in no table, as C's `__builtin_trap` does.
    pub fn abort(&mut self) {
        self.func.insert(self.at, G_TRAP, &[]);
        self.unreachable();
    }

    /// Traps if `condition`, which has one bit, is set. The builder goes on in a new block.
    pub fn trap_if(&mut self, condition: Value, code: u8) {
        let trap = self.new_block();
        let next = self.new_block();
        self.branch(condition, trap, next);
        self.traps.push(trap.block);
        self.at.block = trap.block;
        self.mark_cold();
        self.trap(code);
        self.switch_to(next);
    }

    fn divide(&mut self, opcode: mir::Opcode, inputs: [Value; 2], by_zero: u8, overflow: u8) -> Value {
        let [a, b] = inputs.map(|input| self.type_of(input));
        if !a.is_scalar() || a != b {
            return self.fail(format!("a checked division needs two integers of one type, not {a} and {b}"));
        }
        let inputs = inputs.map(|input| self.reg(input));
        let owner = self.owner;
        let trap_if = |out: &mut Appender<'_>, reg: Reg, fault: DivisionFault| {
            out.0.trap_if(
                Value { reg, owner },
                if fault == DivisionFault::ByZero { by_zero } else { overflow },
            )
        };
        Value { reg: mir::divide_checked(&mut Appender(self), opcode, inputs, trap_if), owner }
    }

    /// Signed `a / b`, with a trap if `b` is zero, and another if the least number is divided by -1. After any checked
    /// division, the builder may be in a new block.
    pub fn checked_sdiv(&mut self, a: Value, b: Value, by_zero: u8, overflow: u8) -> Value {
        self.divide(G_SDIV, [a, b], by_zero, overflow)
    }

    /// Unsigned `a / b`, with a trap if `b` is zero.
    pub fn checked_udiv(&mut self, a: Value, b: Value, by_zero: u8) -> Value {
        self.divide(G_UDIV, [a, b], by_zero, by_zero)
    }

    /// The signed remainder, with a trap if `b` is zero. That of the least number by -1 is zero.
    pub fn checked_srem(&mut self, a: Value, b: Value, by_zero: u8) -> Value {
        self.divide(G_SREM, [a, b], by_zero, by_zero)
    }

    /// The unsigned remainder, with a trap if `b` is zero.
    pub fn checked_urem(&mut self, a: Value, b: Value, by_zero: u8) -> Value {
        self.divide(G_UREM, [a, b], by_zero, by_zero)
    }

    fn checked_conversion(
        &mut self,
        opcode: mir::Opcode,
        to: Type,
        a: Value,
        not_a_number: u8,
        overflow: u8,
    ) -> Value {
        let from = self.type_of(a);
        let Some(format) = FloatFormat::find(from).filter(|_| to.is_scalar()) else {
            return self.fail(format!(
                "a checked conversion is from a float to an integer, not from {from} to {to}"
            ));
        };
        let is_nan = self.fcmp(FloatPredicate::Uno, a, a);
        self.trap_if(is_nan, not_a_number);
        for (predicate, limit) in mir::conversion_limits(format, to.bits(), opcode == G_FPTOSI) {
            let limit = self.float_bits(from, &[limit as u64, (limit >> 64) as u64]);
            let is_beyond = self.fcmp(predicate, a, limit);
            self.trap_if(is_beyond, overflow);
        }
        self.convert(opcode, to, a)
    }

    /// A float as a signed integer, toward zero, with one trap for a NaN and another for a number that does not fit. The
    /// builder goes on in a new block.
    pub fn checked_fptosi(&mut self, to: Type, a: Value, not_a_number: u8, overflow: u8) -> Value {
        self.checked_conversion(G_FPTOSI, to, a, not_a_number, overflow)
    }

    /// As [`Self::checked_fptosi`], for an unsigned integer. A number above -1 and below 0 gives 0.
    pub fn checked_fptoui(&mut self, to: Type, a: Value, not_a_number: u8, overflow: u8) -> Value {
        self.checked_conversion(G_FPTOUI, to, a, not_a_number, overflow)
    }

    /// Makes the function trap with `code`, before it touches the stack, if its frame or a dynamic stack object would
    /// reach below a limit. The prologue's trap has the source location that is set now.
    pub fn set_stack_limit(&mut self, limit: StackLimit, code: u8) {
        match limit {
            StackLimit::Context { offset } => self.set_stack_limit_chain(None, &[offset], code),
            StackLimit::Param { index, offset } => self.set_stack_limit_chain(Some(index), &[offset], code),
        }
    }

    /// Makes the function trap with `code` before its frame would reach below a limit that is any number of loads away.
    /// The chain starts from a parameter, or with `None` from the context register. Each step loads the word at an offset
    /// from the value so far. With no steps, the start itself is the limit.
    #[doc(alias("stackLimit", "parameter", "loads", "trap"))]
    pub fn set_stack_limit_chain(&mut self, param: Option<u32>, offsets: &[i32], code: u8) {
        self.func.frame.stack_limit = Some(mir::StackLimit { param, loads: offsets.to_vec(), code });
        self.func.frame.limit_location = self.source_location();
    }

    /// The pointer in the context register. That needs [`Module::reserve_context`](crate::Module::reserve_context).
    #[doc(alias = "G_GET_CONTEXT")]
    pub fn context(&mut self) -> Value {
        self.pointer(G_GET_CONTEXT)
    }

    /// Puts a pointer in the context register, where it stays after this function returns. C expects the register to
    /// be preserved, so a function that C calls must put the old value back.
    #[doc(alias = "G_SET_CONTEXT")]
    pub fn set_context(&mut self, pointer: Value) {
        self.consume(G_SET_CONTEXT, pointer);
    }

    /// Says that a collector may change `reference` during any call. It is a pointer, or a tagged integer as wide as one.
    /// Mark each reference where it comes from: a parameter, a load or a call. Copies, variables, PHIs, selects, and the
    /// pointers and offsets that are made of it follow from that. It needs
    /// [`Module::enable_stack_maps`](crate::Module::enable_stack_maps).
    #[doc(alias = "G_REFERENCE")]
    pub fn mark_reference(&mut self, reference: Value) {
        self.consume(G_REFERENCE, reference);
    }

    /// Directly before a call: adds the first word of each of these stack objects to its stack map. It is for a front end that
    /// keeps its references in memory itself.
    #[doc(alias = "STACK_MAP")]
    pub fn stack_map(&mut self, objects: &[Value]) {
        let slots: Vec<_> = objects.iter().map(|&object| self.slot_of(object)).collect();
        self.func.insert(self.at, STACK_MAP, &slots);
    }

    /// The function's frame pointer, from which [`CodeTables::visit_roots`](crate::CodeTables::visit_roots) finds
    /// the references of its callers.
    pub fn frame_address(&mut self) -> Value {
        self.frame_address_at(0)
    }
}
