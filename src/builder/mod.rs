//! Building a function. This file has blocks, control flow and calls; `values` has the other
//! portable instructions, and `machine` those that are given operand by operand.

mod machine;
mod values;

pub use machine::{
    Opcode, Operand, Property, Register, RegisterClass, RegisterMask, StackObject, SubRegister,
};
pub use values::Access;

use crate::{FunctionId, Signature, Type};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Error, Function, Inst, InstFlags, Position, Reg, Result, SourceLoc, Symbol};
use std::collections::BTreeMap;

/// A value in one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value {
    reg: Reg,
    owner: Symbol,
}

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Block {
    block: mir::Block,
    owner: Symbol,
}

/// Builds the body of a function in SSA form, appending to one block at a time. It starts in the entry block.
///
/// No method fails: a mistake, such as a wrong type or a block with no end, is reported by
/// [`Module::define_function`](crate::Module::define_function).
pub struct FunctionBuilder {
    func: Function,
    at: Position,
    /// The `G_PARAMS`, unless the builder is raw.
    params: Option<Inst>,
    /// The properties that were set, and the values that they were given.
    declared: [mir::Properties; 2],
    /// The operands of each PHI so far.
    phis: BTreeMap<Reg, Vec<mir::Operand>>,
    /// By block: whether it is in the layout.
    placed: Vec<bool>,
    mistake: Option<Error>,
}

impl FunctionBuilder {
    /// Starts the body of `function`.
    pub fn new(function: &FunctionId) -> FunctionBuilder {
        let mut builder = FunctionBuilder::raw(function);
        builder.params =
            Some(builder.results(G_PARAMS, function.signature.params.iter().map(|param| param.ty), &[]).0);
        builder
    }

    /// Starts a body in LLVM's style, which takes its parameters from physical registers itself, and in which a
    /// block may fall through to the next. Fill it with [`FunctionBuilder::instruction`].
    pub fn raw(function: &FunctionId) -> FunctionBuilder {
        let mut func = Function::new(function.target.0.isa, function.symbol);
        let at = Position::end_of(func.new_block());
        func.layout.push(at.block);
        func.signature = Some(function.signature.clone());
        let declared = [mir::Properties::empty(); 2];
        FunctionBuilder {
            func,
            at,
            params: None,
            declared,
            phis: BTreeMap::new(),
            placed: vec![true],
            mistake: None,
        }
    }

    pub(crate) fn symbol(&self) -> Symbol {
        self.func.symbol
    }

    pub(crate) fn finish(mut self, module: &mir::Module) -> Result<Function> {
        if !std::ptr::eq(module.isa, self.func.isa) {
            self.fail("the function was declared in a module for another target");
        }
        for (result, operands) in std::mem::take(&mut self.phis) {
            self.func.def(result).into_iter().for_each(|phi| self.func.replace(phi, G_PHI, &operands));
        }
        if let Some(open) =
            self.func.layout.iter().find(|&&block| self.params.is_some() && self.func.falls_through(block))
        {
            self.fail(format!("{open} does not end in a jump, a branch or a return"));
        }
        let [set, values] = self.declared;
        self.func.properties = (mir::text::infer_properties(&self.func) - set) | values;
        match self.mistake {
            Some(mistake) => Err(self.func.explain(mistake, &module.symbols)),
            None => mir::verify(&self.func, &module.symbols).map(|()| self.func),
        }
    }

    /// Records a mistake, and gives a value to carry on with.
    fn fail(&mut self, message: impl Into<String>) -> Value {
        self.mistake.get_or_insert(Error::new(message));
        self.fresh(Type::NONE)
    }

    fn fresh(&mut self, ty: Type) -> Value {
        Value { reg: self.func.new_reg(ty), owner: self.func.symbol }
    }

    fn reg(&mut self, value: Value) -> Reg {
        let is_ours = value.owner == self.func.symbol && self.func.regs.is_valid(value.reg);
        if is_ours { value.reg } else { self.fail("a value of another function is used").reg }
    }

    fn input(&mut self, value: Value) -> mir::Operand {
        self.reg(value).into()
    }

    fn inputs(&mut self, values: &[Value]) -> Vec<mir::Operand> {
        values.iter().map(|&value| self.input(value)).collect()
    }

    fn target(&mut self, block: Block) -> mir::Block {
        if block.owner == self.func.symbol && self.func.blocks.is_valid(block.block) {
            return block.block;
        }
        self.fail("a block of another function is used");
        self.at.block
    }

    fn value(&mut self, opcode: mir::Opcode, ty: Type, inputs: &[mir::Operand]) -> Value {
        Value { reg: self.func.insert_value(self.at, opcode, ty, inputs).1, owner: self.func.symbol }
    }

    fn results(
        &mut self,
        opcode: mir::Opcode,
        types: impl Iterator<Item = Type>,
        inputs: &[mir::Operand],
    ) -> (Inst, Vec<Value>) {
        let results: Vec<_> = types.map(|ty| self.fresh(ty)).collect();
        let operands = [self.inputs(&results), inputs.to_vec()].concat();
        (self.func.insert_with_defs(self.at, opcode, results.len(), &operands), results)
    }

    /// The type of a value.
    pub fn type_of(&mut self, value: Value) -> Type {
        let reg = self.reg(value);
        self.func.ty(reg)
    }

    /// A parameter, counted from 0.
    pub fn param(&mut self, index: usize) -> Value {
        match self.params.and_then(|params| self.func.defs(params).get(index)?.reg()) {
            Some(reg) => Value { reg, owner: self.func.symbol },
            None => self.fail(format!("the function has no parameter {index}")),
        }
    }

    /// Marks the instructions that follow with a number of the front end's choice. It stays with them through
    /// every pass, and shows in MIR text and in errors. Zero is no mark.
    pub fn set_source_location(&mut self, location: u32) {
        self.at.loc = SourceLoc(location);
    }

    /// Makes a block. Blocks are laid out in the order in which they are first switched to.
    pub fn new_block(&mut self) -> Block {
        self.placed.push(false);
        Block { block: self.func.new_block(), owner: self.func.symbol }
    }

    /// The block that is being appended to.
    pub fn current_block(&self) -> Block {
        Block { block: self.at.block, owner: self.func.symbol }
    }

    /// Appends to `block` from now on.
    pub fn switch_to(&mut self, block: Block) {
        self.at.block = self.target(block);
        if !std::mem::replace(&mut self.placed[self.at.block.as_u32() as usize], true) {
            self.func.layout.push(self.at.block);
        }
    }

    /// A value that depends on the edge by which the current block is entered.
    /// Give it one input for each predecessor with [`FunctionBuilder::add_incoming`].
    pub fn phi(&mut self, ty: Type) -> Value {
        let at = Position { loc: self.at.loc, ..self.func.start_of(self.at.block) };
        let reg = self.func.insert_value(at, G_PHI, ty, &[]).1;
        self.phis.insert(reg, vec![reg.into()]);
        Value { reg, owner: self.func.symbol }
    }

    /// Makes `phi` be `value` when its block is entered from `predecessor`.
    pub fn add_incoming(&mut self, phi: Value, value: Value, predecessor: Block) {
        let (phi, pair) = (self.reg(phi), [self.input(value), self.target(predecessor).into()]);
        match self.phis.get_mut(&phi) {
            Some(operands) => operands.extend(pair),
            None => _ = self.fail(format!("{phi} is not a PHI")),
        }
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block) {
        let target = self.target(target);
        self.func.insert(self.at, G_BR, &[target.into()]);
    }

    /// Ends the block with a jump to `yes` if the lowest bit of `condition` is set, or else to `no`.
    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        let operands = [self.input(condition), self.target(yes).into()];
        self.func.insert(self.at, G_BRCOND, &operands);
        self.jump(no);
    }

    /// Ends the block with a jump to the case that equals `value`, or else to `default`.
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        let ty = self.type_of(value);
        let mut operands = vec![self.input(value), self.target(default).into()];
        for &(case, target) in cases {
            operands.extend([self.int_operand(ty, case), self.target(target).into()]);
        }
        self.func.insert(self.at, G_SWITCH, &operands);
    }

    /// Ends the block by returning `results`.
    pub fn ret(&mut self, results: &[Value]) {
        let results = self.inputs(results);
        self.func.insert(self.at, G_RETURN, &results);
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&mut self) {
        self.func.insert(self.at, UNREACHABLE, &[]);
    }

    fn call_operand(
        &mut self,
        callee: mir::Operand,
        signature: Signature,
        args: &[Value],
    ) -> (Inst, Vec<Value>) {
        let types: Vec<_> = signature.results.iter().map(|result| result.ty).collect();
        let inputs = [vec![callee, self.func.signatures.push(signature).into()], self.inputs(args)].concat();
        self.results(G_CALL, types.into_iter(), &inputs)
    }

    /// Calls a function, and gives its results.
    pub fn call(&mut self, callee: &FunctionId, args: &[Value]) -> Vec<Value> {
        self.call_operand(callee.symbol.into(), callee.signature.clone(), args).1
    }

    /// Calls a variadic function. `extra` describes the arguments that follow the fixed ones.
    pub fn call_variadic(
        &mut self,
        callee: &FunctionId,
        extra: &[crate::Param],
        args: &[Value],
    ) -> Vec<Value> {
        self.call_operand(
            callee.symbol.into(),
            callee.signature.clone().variadic(extra.iter().copied()),
            args,
        )
        .1
    }

    /// Calls the function at an address.
    pub fn call_indirect(&mut self, address: Value, signature: &Signature, args: &[Value]) -> Vec<Value> {
        let address = self.input(address);
        self.call_operand(address, signature.clone(), args).1
    }

    /// Ends the block by returning what `callee` returns, with a jump in place of the call at every level.
    /// The callee's arguments must need no more stack than this function's own.
    pub fn tail_call(&mut self, callee: &FunctionId, args: &[Value]) {
        let (call, results) = self.call_operand(callee.symbol.into(), callee.signature.clone(), args);
        self.func.set_flags(call, InstFlags::MUST_TAIL);
        self.ret(&results);
    }

    /// Declares that this function calls one that can return twice. The C library's, such as `setjmp`, are known
    /// by name.
    pub fn calls_returns_twice(&mut self) {
        self.func.frame.exposes_returns_twice = true;
    }
}
