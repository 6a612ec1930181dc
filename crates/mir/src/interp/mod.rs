//! The interpreter, which defines what each generic opcode means.
//!
//! A result that LLVM leaves undefined is poison, which spreads through values and memory. Branching on poison,
//! dividing by zero and the like are errors. An undefined value (`G_IMPLICIT_DEF`) is an arbitrary pattern.
//!
//! This file runs calls and branches; `eval` computes values, with `integer`, `float` and `exact`; `memory`
//! loads, stores and allocates; `host` is the world outside; `fold` lends `eval` to the optimiser.

mod eval;
mod exact;
mod float;
mod fold;
mod host;
mod integer;
mod memory;
mod value;

pub use float::nearest_float;
pub use fold::fold;
pub use host::{Host, Sandbox};
pub use value::Value;

use crate::op::*;
use crate::{
    Block, EntityRef, Error, ErrorKind, Function, Inst, Module, Operand, Result, SigRef, Signature, Symbol,
    SymbolData, Traits,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const STACK_SIZE: u64 = 64 << 20;
const THROWERS: [&str; 3] = ["_Unwind_RaiseException", "__cxa_throw", "__cxa_rethrow"];

/// Runs the generic functions of one module.
pub struct Interpreter<'a> {
    module: &'a Module,
    host: Box<dyn Host + 'a>,
    addresses: SecondaryMap<Symbol, Option<u64>>,
    /// The function, by index, or the label that each code address stands for.
    functions: FxHashMap<u64, usize>,
    labels: FxHashMap<u64, Symbol>,
    /// The addresses of the bytes that hold poison.
    poisoned: BTreeSet<u64>,
    /// The stack grows down from `stack_pointer` to `stack_limit`.
    stack_pointer: u64,
    stack_limit: u64,
    frames: Vec<Activation<'a>>,
    /// For each `jmp_buf`: the depth, the call of `setjmp` and the stack pointer.
    jump_buffers: FxHashMap<u64, (usize, Inst, u64)>,
    /// The context register. It is poison until it is set.
    context: Value,
    /// The number of instructions that may still run.
    pub fuel: u64,
}

struct Activation<'a> {
    func: &'a Function,
    /// The instruction that is running.
    inst: Inst,
    regs: Vec<Value>,
    objects: Vec<u64>,
    /// The memory for each aggregate that a call gives, by its signature and the number of the result.
    returned: FxHashMap<(SigRef, usize), u64>,
    params: Vec<Value>,
    /// The variadic arguments, in memory.
    extra_args: u64,
    caller_stack_pointer: u64,
    /// The lowest address that the frame may have.
    stack_limit: u64,
}

impl<'a> Interpreter<'a> {
    /// Lays out the data of a verified module in the host's memory.
    pub fn new(module: &'a Module, mut host: Box<dyn Host + 'a>) -> Result<Interpreter<'a>> {
        let stack_limit = host.allocate(STACK_SIZE, 16)?;
        let mut interpreter = Interpreter {
            module,
            host,
            addresses: SecondaryMap::new(),
            functions: FxHashMap::default(),
            labels: FxHashMap::default(),
            poisoned: BTreeSet::new(),
            stack_pointer: stack_limit + STACK_SIZE,
            stack_limit,
            frames: Vec::new(),
            jump_buffers: FxHashMap::default(),
            context: Value::from(None),
            fuel: u64::MAX,
        };
        interpreter.place_symbols()?;
        Ok(interpreter)
    }

    fn function(&self, symbol: Symbol) -> Result<&'a Function> {
        let module = self.module;
        let index = self.addresses[symbol].and_then(|address| self.functions.get(&address));
        let undefined =
            || Error::symbol(format!("function '{}' is not defined", module.symbols[symbol].name));
        Ok(&module.functions[*index.ok_or_else(undefined)?])
    }

    pub fn signature(&self, symbol: Symbol) -> Result<&'a Signature> {
        let missing = || Error::new(format!("'{}' has no signature", self.module.symbols[symbol].name));
        self.function(symbol)?.signature.as_ref().ok_or_else(missing)
    }

    /// Calls a function of the module, and returns its results.
    pub fn call(&mut self, symbol: Symbol, args: Vec<Value>) -> Result<Vec<Value>> {
        let func = self.function(symbol)?;
        let signature = self.signature(symbol)?;
        let stack_pointer = self.stack_pointer;
        let results = self.enter(func, signature, args, false).and_then(|()| self.run());
        let results = results.map_err(|error| error.or_kind(ErrorKind::Run)).map_err(|error| {
            match self.frames.last() {
                Some(frame) => frame.func.explain(error.or_at(frame.inst), &self.module.symbols),
                None => error,
            }
        });
        self.frames.clear();
        self.stack_pointer = stack_pointer;
        results
    }

    fn frame(&mut self) -> &mut Activation<'a> {
        self.frames.last_mut().expect("an instruction runs in a frame")
    }

    /// The values of the registers among `operands`.
    fn values(&mut self, operands: &[Operand]) -> Vec<Value> {
        let regs = &self.frame().regs;
        operands.iter().filter_map(|operand| operand.reg()).map(|reg| regs[reg.index()].clone()).collect()
    }

    fn run(&mut self) -> Result<Vec<Value>> {
        loop {
            self.fuel = self
                .fuel
                .checked_sub(1)
                .ok_or_else(|| Error::new("the limit on instructions was reached"))?;
            let Activation { func, inst, .. } = *self.frame();
            let inputs = self.values(func.inputs(inst));
            let results = match func.opcode(inst) {
                G_PARAMS => std::mem::take(&mut self.frame().params),
                G_CALL => match self.dispatch(func, inst, inputs)? {
                    Some(results) => results,
                    None => continue,
                },
                G_RETURN => {
                    self.stack_pointer = self.frame().caller_stack_pointer;
                    self.frames.pop();
                    if self.frames.is_empty() {
                        return Ok(inputs);
                    }
                    inputs
                }
                _ if func.is_record(inst) => Vec::new(),
                UNWIND | KEEP_ALIVE | STACK_MAP | G_REFERENCE | LIFETIME_START | LIFETIME_END => Vec::new(),
                G_PREFETCH | G_SPIN_HINT => Vec::new(),
                G_SET_ROUNDING if inputs[0].to_u64()? == eval::TO_NEAREST => Vec::new(),
                G_SET_ROUNDING => return Err(Error::unsupported("the interpreter rounds only to nearest")),
                // Each instruction takes a cycle.
                G_READCYCLECOUNTER => {
                    vec![Value::from_bits((!self.fuel).into(), func.ty(func.reg(inst, 0)), func.isa)]
                }
                G_THREAD_POINTER | G_READ_REGISTER => {
                    return Err(Error::unsupported(
                        "this needs machine registers, which the interpreter does not have",
                    ));
                }
                G_INTRINSIC => return Err(Error::unsupported("a target's intrinsic cannot be interpreted")),
                G_INLINEASM => return Err(Error::unsupported("inline assembly cannot be interpreted")),
                G_DEBUGTRAP => return Err(Error::new("breakpoint")),
                G_GET_CONTEXT => vec![self.context.clone()],
                G_SET_CONTEXT => {
                    self.context.clone_from(&inputs[0]);
                    Vec::new()
                }
                G_RESUME | G_FRAME_ADDRESS | G_RETURN_ADDRESS | G_SETJMP | G_LONGJMP => {
                    return Err(Error::unsupported(
                        "this needs machine frames, which the interpreter does not have",
                    ));
                }
                G_TRAP => {
                    return Err(Error::new("trap").with_trap(func.trap_of(inst, &self.module.symbols.nodes)));
                }
                UNREACHABLE => return Err(Error::new("reached an unreachable instruction")),
                G_BR | G_BRCOND | G_SWITCH | G_BRJT | G_BRINDIRECT => {
                    match self.branch_target(func, inst, &inputs)? {
                        Some(target) => {
                            self.go_to(Some(func.block_of(inst)), target);
                            continue;
                        }
                        None => Vec::new(),
                    }
                }
                opcode if opcode != COPY && !func.is(inst, Traits::GENERIC) => {
                    return Err(Error::new("only generic instructions can be interpreted"));
                }
                _ => match self.access(func, inst, &inputs)? {
                    Some(results) => results,
                    None => eval::evaluate(func, inst, &inputs)?,
                },
            };
            self.finish_inst(results)?;
        }
    }

    /// Gives the running instruction its results, and moves past it.
    fn finish_inst(&mut self, results: Vec<Value>) -> Result<()> {
        let Activation { func, inst, .. } = *self.frame();
        if results.len() < func.num_defs(inst) {
            return Err(Error::new("the callee returned fewer results than the call expects"));
        }
        for (index, mut value) in results.into_iter().take(func.num_defs(inst)).enumerate() {
            if let Some(signature) = func.signature_of(inst)
                && let Some((size, _)) = func.signatures[signature].results[index].copied()
            {
                let own = self.frame().returned[&(signature, index)];
                self.copy(own, value.to_u64()?, size.into())?;
                value = u128::from(own).into();
            }
            let reg = func.reg(inst, index);
            self.frame().regs[reg.index()] = value.checked(func.ty(reg))?;
        }
        match func.next(inst) {
            Some(next) => self.frame().inst = next,
            None => self.go_to(Some(func.block_of(inst)), layout_successor(func, func.block_of(inst))),
        }
        Ok(())
    }

    /// Runs the PHIs of `to`, all at once, and stops at its first other instruction.
    fn go_to(&mut self, mut from: Option<Block>, mut to: Block) {
        let frame = self.frame();
        let func = frame.func;
        loop {
            let incoming = |phi: Inst| {
                let reg = func.phi_input(phi, from?)?;
                Some((func.reg(phi, 0), frame.regs[reg.index()].clone()))
            };
            for (reg, value) in func.phis(to).filter_map(incoming).collect::<Vec<_>>() {
                frame.regs[reg.index()] = value;
            }
            match func.start_of(to).before {
                Some(inst) => return frame.inst = inst,
                None => (from, to) = (Some(to), layout_successor(func, to)),
            }
        }
    }

    fn branch_target(&self, func: &Function, inst: Inst, inputs: &[Value]) -> Result<Option<Block>> {
        let operands = func.operands(inst);
        Ok(match (func.opcode(inst), operands) {
            (G_BRCOND, _) if inputs[0].defined()?.bit(0) => operands[1].block(),
            (G_BRCOND, _) => None,
            (G_SWITCH, _) => {
                let value = inputs[0].defined()?;
                let ty = func.ty(func.reg(inst, 0));
                let case =
                    operands[2..].chunks_exact(2).find(|case| eval::constant(func, case[0], ty) == *value);
                case.map_or(operands[1], |case| case[1]).block()
            }
            (G_BRJT, &[_, Operand::JumpTable(table), _]) => {
                let target = func.jump_tables[table].get(inputs[1].to_u64()? as usize);
                Some(*target.ok_or_else(|| Error::new("the index is outside the jump table"))?)
            }
            (G_BRINDIRECT, _) => {
                let label = self.labels.get(&inputs[0].to_u64()?).copied();
                let target = operands
                    .iter()
                    .filter_map(|operand| operand.block())
                    .find(|&to| func.blocks[to].label == label);
                Some(target.ok_or_else(|| Error::new("the address is not one of the branch's targets"))?)
            }
            _ => operands[0].block(),
        })
    }

    /// Starts a call. Returns the results if the callee is outside the module.
    fn dispatch(
        &mut self,
        func: &'a Function,
        inst: Inst,
        mut args: Vec<Value>,
    ) -> Result<Option<Vec<Value>>> {
        let (callee, signature) = func.call(inst);
        let module = self.module;
        let address = match callee {
            Operand::Symbol(to) => {
                let data = &module.symbols[to.symbol];
                if !data.defined && THROWERS.contains(&data.name.as_str()) {
                    return Err(Error::unsupported("the interpreter cannot throw an exception"));
                }
                if let Some(results) = self.nonlocal_jump(data, inst, &args)? {
                    return Ok(Some(results));
                }
                self.address_of(to.symbol)?
            }
            _ => args.remove(0).to_u64()?,
        };
        if let Some(&index) = self.functions.get(&address) {
            if signature.is_tail() != module.functions[index].has_tail_convention() {
                return Err(Error::new("only one of the call and the callee has the tail convention"));
            }
            let replaces = signature.is_tail() && func.must_jump(inst);
            return self.enter(&module.functions[index], signature, args, replaces).map(|()| None);
        }

        let mut bytes = Vec::new();
        for (arg, param) in args.iter().zip(&signature.params) {
            if param.ty.is_pointer() && self.functions.contains_key(&arg.to_u64()?) {
                return Err(Error::unsupported("an interpreted function cannot be passed to a native one"));
            }
            bytes
                .push(arg.to_bytes(param.ty, module.isa).ok_or_else(|| Error::new("an argument is poison"))?);
        }
        // The callee may write anywhere, unseen.
        self.poisoned.clear();
        let results = self.host.call(address, signature, &bytes)?;
        let stack_pointer = self.stack_pointer;
        let mut values = Vec::new();
        for (bytes, result) in results.into_iter().zip(&signature.results) {
            values.push(match result.copied() {
                // It lies below the stack until the call's results are taken.
                Some((size, align)) => {
                    let address = self.push_stack(size.into(), align.into())?;
                    self.host.write(address, &bytes)?;
                    u128::from(address).into()
                }
                None => Value::from_bytes(&bytes, result.ty, module.isa),
            });
        }
        self.stack_pointer = stack_pointer;
        Ok(Some(values))
    }

    /// C's `setjmp` and `longjmp` must act on the interpreter's frames, not the host's.
    fn nonlocal_jump(
        &mut self,
        callee: &SymbolData,
        inst: Inst,
        args: &[Value],
    ) -> Result<Option<Vec<Value>>> {
        let code = match (callee.name.trim_start_matches('_'), args) {
            _ if callee.defined => return Ok(None),
            ("setjmp" | "sigsetjmp", [buffer, ..]) => {
                self.jump_buffers.insert(buffer.to_u64()?, (self.frames.len(), inst, self.stack_pointer));
                0
            }
            ("longjmp" | "siglongjmp" | "longjmp_chk", [buffer, code]) => {
                let saved = self.jump_buffers.get(&buffer.to_u64()?).copied();
                let is_live = |&(depth, call, _): &(usize, Inst, u64)| {
                    self.frames
                        .get(depth - 1)
                        .is_some_and(|frame| frame.func.all_insts().any(|inst| inst == call))
                };
                let (depth, call, stack_pointer) =
                    saved.filter(is_live).ok_or_else(|| Error::new("longjmp to no frame"))?;
                self.frames.truncate(depth);
                self.frame().inst = call;
                self.stack_pointer = stack_pointer;
                code.to_u64()?.max(1)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![Value::from(u128::from(code))]))
    }

    /// Pushes a frame for `func`, called with `signature`. That of a tail call `replaces` the running one.
    fn enter(
        &mut self,
        func: &'a Function,
        signature: &Signature,
        mut args: Vec<Value>,
        replaces: bool,
    ) -> Result<()> {
        let declared = func.signature.as_ref().map_or(&[][..], |own| &own.params);
        if args.len() != signature.params.len()
            || !signature.params.iter().map(|p| p.ty).take(declared.len()).eq(declared.iter().map(|p| p.ty))
        {
            return Err(Error::new("the arguments do not match the callee's signature"));
        }
        // What is passed by value may lie in the frame that is replaced.
        let mut copies = Vec::new();
        for (index, param) in declared.iter().enumerate() {
            if let Some((size, align)) = param.copied() {
                copies.push((index, align, self.snapshot(args[index].to_u64()?, size.into())?));
            }
        }
        if let Some(replaced) = self.frames.pop_if(|_| replaces) {
            self.stack_pointer = replaced.caller_stack_pointer;
        }
        let caller_stack_pointer = self.stack_pointer;
        let stack_limit = self.limit_of(func, &args)?;
        let overflow = func.overflow_trap(&self.module.symbols.nodes);
        let push = |this: &mut Self, size: u64, align: u64| {
            this.push_above(stack_limit, size, align).map_err(|error| error.with_trap(overflow))
        };
        // What a return address would take, so that endless recursion overflows the stack.
        push(self, 64, 16)?;
        let extra = args.split_off(declared.len());
        let extra_args = self.push_arguments(&signature.params[declared.len()..], &extra)?;
        for (index, align, contents) in copies {
            let copy = push(self, contents.size(), align.into())?;
            self.restore(copy, contents)?;
            args[index] = Value::from(u128::from(copy));
        }
        let objects = func.frame.objects.values().map(|object| push(self, object.size, object.align));
        let objects = objects.collect::<Result<_>>()?;
        let mut returned = FxHashMap::default();
        for (id, signature) in &func.signatures {
            for (index, result) in signature.results.iter().enumerate() {
                if let Some((size, align)) = result.copied() {
                    returned.insert((id, index), push(self, size.into(), align.into())?);
                }
            }
        }
        let regs = vec![Value::default(); func.regs.len()];
        self.frames.push(Activation {
            func,
            inst: Inst::new(0),
            regs,
            objects,
            returned,
            params: args,
            extra_args,
            caller_stack_pointer,
            stack_limit,
        });
        self.go_to(None, func.layout[0]);
        Ok(())
    }
}

fn layout_successor(func: &Function, block: Block) -> Block {
    let mut rest = func.layout.iter().skip_while(|&&other| other != block);
    *rest.nth(1).expect("the verifier checks that the last block does not fall through")
}
