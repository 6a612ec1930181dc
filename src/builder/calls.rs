//! Calls, and the extra arguments of a variadic function.

use super::{Access, FunctionBuilder, Operands, Value};
use crate::{FunctionId, Param, Signature, Type};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Emit, Inst, InstFlags, Traits};
use smallvec::SmallVec;

impl FunctionBuilder {
    fn call_operand(
        &mut self,
        callee: mir::Operand,
        signature: Signature,
        args: &[Value],
    ) -> (Inst, Vec<Value>) {
        let types: SmallVec<[_; 2]> = signature.results.iter().map(|result| result.ty).collect();
        let mut inputs = Operands::from_slice(&[callee, self.func.signatures.push(signature).into()]);
        inputs.extend(args.iter().map(|&arg| self.input(arg)));
        self.results(G_CALL, types.into_iter(), &inputs)
    }

    /// Calls a function, and gives its results. It is undefined behaviour if its definition has another signature.
    #[doc(alias = "G_CALL")]
    pub fn call(&mut self, callee: &FunctionId, args: &[Value]) -> Vec<Value> {
        let symbol = self.named(callee.symbol);
        self.call_operand(symbol, callee.signature.clone(), args).1
    }

    /// Calls a variadic function. `extra` describes the arguments that follow the fixed ones.
    pub fn call_variadic(&mut self, callee: &FunctionId, extra: &[Param], args: &[Value]) -> Vec<Value> {
        let symbol = self.named(callee.symbol);
        self.call_operand(symbol, callee.signature.clone().variadic(extra.iter().copied()), args).1
    }

    /// Calls the function at an address.
    pub fn call_indirect(&mut self, address: Value, signature: &Signature, args: &[Value]) -> Vec<Value> {
        let address = self.input(address);
        self.call_operand(address, signature.clone(), args).1
    }

    /// Ends the block by returning what `callee` returns, with a jump in place of the call at every level.
    /// Unless both have the [tail convention](Signature::tail_convention), the callee's arguments must need no more
    /// stack than this function's own.
    #[doc(alias = "musttail")]
    pub fn tail_call(&mut self, callee: &FunctionId, args: &[Value]) {
        let symbol = self.named(callee.symbol);
        self.jump_to(symbol, &callee.signature, args);
    }

    /// A [tail call](Self::tail_call) of the function at an address.
    pub fn tail_call_indirect(&mut self, address: Value, signature: &Signature, args: &[Value]) {
        let address = self.input(address);
        self.jump_to(address, signature, args);
    }

    fn jump_to(&mut self, callee: mir::Operand, signature: &Signature, args: &[Value]) {
        let (call, results) = self.call_operand(callee, signature.clone(), args);
        self.func.set_flags(call, InstFlags::MUST_TAIL);
        self.ret(&results);
    }

    /// Directly after a call: promises that the callee does not touch this function's frame. If its results are then
    /// returned, `-O2` makes it a jump where it can. Unlike [`Self::tail_call`], it otherwise stays a call.
    #[doc(alias = "tail")]
    pub fn allow_tail_call(&mut self) {
        self.flag_last(InstFlags::TAIL, Traits::CALL, "allow_tail_call must follow a call");
    }

    /// Directly after a call: says that it never returns but may unwind, so the stack protector checks its guard first.
    #[doc(alias = "throws")]
    pub fn mark_throwing(&mut self) {
        self.flag_last(InstFlags::THROWS, Traits::CALL, "mark_throwing must follow a call");
    }

    /// C's `__builtin_setjmp`, on x86-64 only. The buffer has five words, of which the first must hold the frame address and
    /// the third the saved stack. The 32-bit result is 0, and then 1 after each [`Self::long_jump`].
    #[doc(alias = "G_SETJMP")]
    pub fn set_jump(&mut self, buffer: Value) -> Value {
        self.convert(G_SETJMP, Type::S32, buffer)
    }

    /// C's `__builtin_longjmp`, on x86-64 only. It ends the block. The function that set the buffer must not have returned.
    #[doc(alias = "G_LONGJMP")]
    pub fn long_jump(&mut self, buffer: Value) {
        self.consume(G_LONGJMP, buffer);
        self.unreachable();
    }

    /// Declares that this function calls one that can return twice. The C library's, such as `setjmp`, are known
    /// by name.
    #[doc(alias = "exposesReturnsTwice")]
    pub fn calls_returns_twice(&mut self) {
        self.func.frame.exposes_returns_twice = true;
    }

    fn new_va_list(&mut self) -> Value {
        let isa = self.func.isa;
        self.stack_object(isa.va_list.exhausted.len() as u64, isa.word().bytes().into())
    }

    /// In a variadic function: a pointer to a new `va_list`, at the first of the extra arguments. It needs no `va_end`.
    #[doc(alias = "G_VASTART")]
    pub fn va_start(&mut self) -> Value {
        let list = self.new_va_list();
        self.func.insert(self.at, G_VASTART, &[list.reg.into()]);
        list
    }

    /// A pointer to a new `va_list` that is as far on as `list`.
    pub fn va_copy(&mut self, list: Value) -> Value {
        let copy = self.new_va_list();
        let list = self.reg(list);
        self.func.cursor(self.at).copy_va_list(copy.reg, list);
        copy
    }

    /// Takes the next argument from a list. `param` must be as the caller passed it: C passes a `float` as a
    /// `double`, and a narrow integer as an `int`.
    #[doc(alias = "G_VAARG")]
    pub fn va_arg(&mut self, list: Value, param: Param) -> Value {
        let inputs = [self.input(list), self.func.signatures.push(Signature::new([], [param])).into()];
        self.value(G_VAARG, param.ty, &inputs)
    }

    /// The pointer to pass for a parameter that C declares as `va_list`, as that of `vprintf`. The callee uses the
    /// list up.
    pub fn va_list_argument(&mut self, list: Value) -> Value {
        let pointer = self.func.isa.pointer();
        match self.func.isa.va_list.exhausted.len() == pointer.bytes() as usize {
            true => self.load(pointer, list, Access::aligned(pointer.bytes().into())),
            false => list,
        }
    }
}
