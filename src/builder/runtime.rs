//! What a language's runtime needs: traps, a limit on the stack, the context register, and references.

use super::{FunctionBuilder, Value};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, DivisionFault, Emit, Function, Position, Reg, operands};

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
    pub fn trap(&mut self, code: u8) {
        self.func.insert(self.at, G_TRAP, operands![i64::from(code)]);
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

    /// Makes the function trap with `code`, before it touches the stack, if its frame or a dynamic stack object would
    /// reach below a limit. The prologue's trap has the source location that is set now.
    pub fn set_stack_limit(&mut self, limit: StackLimit, code: u8) {
        let (param, offset) = match limit {
            StackLimit::Context { offset } => (None, offset),
            StackLimit::Param { index, offset } => (Some(index), offset),
        };
        self.func.frame.stack_limit = Some(mir::StackLimit { param, loads: vec![offset], code });
        self.func.frame.limit_location = if self.func.debug.is_some() { 0 } else { self.at.loc.0 };
    }

    /// The pointer in the context register. That needs [`Module::reserve_context`](crate::Module::reserve_context).
    pub fn context(&mut self) -> Value {
        self.value(G_GET_CONTEXT, self.func.isa.pointer(), &[])
    }

    /// Puts a pointer in the context register, where it stays after this function returns. C expects the register to
    /// be preserved, so a function that C calls must put the old value back.
    pub fn set_context(&mut self, pointer: Value) {
        let pointer = self.input(pointer);
        self.func.insert(self.at, G_SET_CONTEXT, &[pointer]);
    }

    /// Says that a collector may move what `pointer` points to during any call. Mark each reference where it comes
    /// from: a parameter, a load or a call. Copies, variables, PHIs, selects and offsets follow from that. It needs
    /// [`Module::enable_stack_maps`](crate::Module::enable_stack_maps).
    pub fn mark_reference(&mut self, pointer: Value) {
        let pointer = self.input(pointer);
        self.func.insert(self.at, G_REFERENCE, &[pointer]);
    }

    /// The function's frame pointer, from which [`CodeTables::visit_roots`](crate::CodeTables::visit_roots) finds
    /// the references of its callers.
    pub fn frame_address(&mut self) -> Value {
        self.value(G_FRAME_ADDRESS, self.func.isa.pointer(), operands![0])
    }
}
