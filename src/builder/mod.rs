//! Building a function. This file has the builder, its ids and its mistakes.
//!
//! | File | Job |
//! |---|---|
//! | `control` | Blocks, variables and branches |
//! | `values`, `integers`, `floats`, `vectors` | Constants, conversions and arithmetic |
//! | `memory`, `atomics`, `frame` | Loads and stores, and the stack |
//! | `calls`, `exceptions` | Calls |
//! | `runtime`, `processor` | What a language's runtime needs, and what only the processor knows |
//! | `machine` | Instructions that are given operand by operand |
//! | `debug` | Source locations and debug records |
//! | `operations` | The table notation for methods that differ only in their opcode |
//! | `finish`, `arenas` | Checking and printing the function, and handing its memory to the next |
//!
//! A method has a `doc(alias)` for each opcode or key of the text that it stands for. `docs/opcodes.md` comes from those.

#[macro_use]
mod operations;

mod arenas;
mod atomics;
mod calls;
mod control;
mod debug;
mod exceptions;
mod finish;
mod floats;
mod frame;
mod integers;
mod machine;
mod memory;
mod processor;
mod runtime;
mod values;
mod vectors;

pub(crate) use arenas::recycle;
pub use debug::Assignment;
pub use exceptions::Clause;
pub use machine::{
    Operand, OwnOperand, Property, Register, RegisterBank, RegisterClass, RegisterMask, StackObject,
    SubRegister,
};
pub use memory::Access;
pub use runtime::StackLimit;

use crate::module::Stamp;
use crate::{FunctionId, SymbolId, Type};
use mirlin_mir::edit::Mention;
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Error, Function, Inst, InstFlags, Position, Reg};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;

type Operands = SmallVec<[mir::Operand; 10]>;

/// The builder that an id came from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Owner {
    function: SymbolId,
    builder: Stamp,
}

/// A mistake, and if it is the use of another builder's id, that builder.
struct Mistake(Error, Option<Owner>);

/// A value in one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value {
    reg: Reg,
    owner: Owner,
}

/// A register of one function that may be written many times. mirlin places the PHIs that this calls for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Variable(Value, u32);

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Block {
    block: mir::Block,
    owner: Owner,
}

/// Builds the body of a function, appending to one block at a time. It starts in the entry block.
///
/// A [`Value`] can be used wherever its definition has surely run. To merge values, set a [`Variable`] on each path.
///
/// A scalar is only bits, and each method says what it takes them for. Arithmetic works lane by lane on vectors.
/// *Poison* is a result that has no meaning. It spreads to whatever is computed from it, and to branch on it, or to use it
/// as an address or a divisor, is undefined behaviour.
///
/// No method fails: a mistake, such as a wrong type or a block with no end, is reported by
/// [`Module::define_function`](crate::Module::define_function).
pub struct FunctionBuilder {
    func: Function,
    owner: Owner,
    at: Position,
    /// The `G_PARAMS`, unless the builder is raw.
    params: Option<Inst>,
    /// The properties that were set, and the values that they were given.
    declared: [mir::Properties; 2],
    /// The operands of each PHI so far.
    phis: BTreeMap<Reg, Vec<mir::Operand>>,
    /// By block: whether it is in the layout.
    placed: SmallVec<[bool; 32]>,
    variables: SmallVec<[Reg; 8]>,
    mentions: Vec<Mention>,
    named: SmallVec<[mir::Symbol; 8]>,
    /// The blocks that checks go to. They are laid out last.
    traps: Vec<mir::Block>,
    /// With debug information: each source location that was set, and the number of instructions before it.
    marks: Vec<(usize, u32)>,
    /// The number of assignment ids given out.
    assignments: u32,
    selectors: mir::exceptions::Selectors,
    mistake: Option<Mistake>,
}

impl FunctionBuilder {
    /// Starts the body of `function`.
    #[doc(alias = "body")]
    pub fn new(function: &FunctionId) -> FunctionBuilder {
        let mut builder = FunctionBuilder::raw(function);
        let params = function.signature.params.iter().map(|param| builder.func.new_reg(param.ty).into());
        let params: Operands = params.collect();
        builder.params = Some(builder.func.insert_with_defs(builder.at, G_PARAMS, params.len(), &params));
        builder
    }

    /// Starts a body in LLVM's style, which takes its parameters from physical registers itself, and in which a
    /// block may fall through to the next. Fill it with [`FunctionBuilder::instruction`].
    pub fn raw(function: &FunctionId) -> FunctionBuilder {
        let mut func = arenas::new_function(function.target.0.isa, function.symbol.symbol);
        let at = Position::end_of(func.new_block());
        func.layout.push(at.block);
        func.signature = Some(function.signature.clone());
        let declared = [mir::Properties::empty(); 2];
        FunctionBuilder {
            func,
            owner: Owner { function: function.symbol, builder: Stamp::new() },
            at,
            params: None,
            declared,
            phis: BTreeMap::new(),
            placed: smallvec![true],
            variables: SmallVec::new(),
            mentions: Vec::new(),
            named: SmallVec::new(),
            traps: Vec::new(),
            marks: Vec::new(),
            assignments: 0,
            selectors: Default::default(),
            mistake: None,
        }
    }

    pub(crate) fn symbol(&self) -> SymbolId {
        self.owner.function
    }

    /// For bindings that report a mistake at once.
    #[doc(hidden)]
    pub fn has_mistake(&self) -> bool {
        self.mistake.is_some()
    }

    /// Records a mistake, and gives a value to carry on with.
    fn fail(&mut self, message: impl Into<String>) -> Value {
        self.mistake.get_or_insert(Mistake(Error::new(message), None));
        self.fresh(Type::NONE)
    }

    fn fresh(&mut self, ty: Type) -> Value {
        Value { reg: self.func.new_reg(ty), owner: self.owner }
    }

    /// Whether `id`, which `maker` made, belongs here. If not, that is a mistake.
    #[inline]
    fn owns(&mut self, maker: Owner, id: impl std::fmt::Display) -> bool {
        if maker != self.owner {
            self.misuse(maker, &id);
        }
        maker == self.owner
    }

    #[cold]
    fn misuse(&mut self, maker: Owner, id: &dyn std::fmt::Display) {
        let message = format!("{id} of another builder is used in {}", self.at.block);
        self.mistake.get_or_insert(Mistake(Error::new(message), Some(maker)));
    }

    #[inline]
    fn reg(&mut self, value: Value) -> Reg {
        if self.owns(value.owner, value.reg) { value.reg } else { self.func.new_reg(Type::NONE) }
    }

    fn named(&mut self, id: SymbolId) -> mir::Operand {
        if id.module != self.owner.function.module {
            self.fail(format!("a symbol of another module is used in {}", self.at.block));
        }
        self.named.push(id.symbol);
        id.symbol.into()
    }

    #[inline]
    fn input(&mut self, value: Value) -> mir::Operand {
        self.reg(value).into()
    }

    fn inputs(&mut self, values: &[Value]) -> Operands {
        values.iter().map(|&value| self.input(value)).collect()
    }

    /// Front ends disagree on what a wider value means, so it is a mistake.
    fn condition(&mut self, value: Value) -> mir::Operand {
        let ty = self.type_of(value);
        if ty.element() != Type::S1 {
            self.fail(format!("the condition in {} is {ty}, not s1; compare it with zero", self.at.block));
        }
        self.input(value)
    }

    fn target(&mut self, block: Block) -> mir::Block {
        if self.owns(block.owner, block.block) { block.block } else { self.at.block }
    }

    #[inline]
    fn value(&mut self, opcode: mir::Opcode, ty: Type, inputs: &[mir::Operand]) -> Value {
        Value { reg: self.func.insert_value(self.at, opcode, ty, inputs).1, owner: self.owner }
    }

    fn results(
        &mut self,
        opcode: mir::Opcode,
        types: impl Iterator<Item = Type>,
        inputs: &[mir::Operand],
    ) -> (Inst, Vec<Value>) {
        let results: Vec<_> = types.map(|ty| self.fresh(ty)).collect();
        let mut operands = self.inputs(&results);
        operands.extend_from_slice(inputs);
        (self.func.insert_with_defs(self.at, opcode, results.len(), &operands), results)
    }

    /// Gives a flag to the instruction that was just appended, which must be of a `kind`.
    fn flag_last(&mut self, flag: InstFlags, kind: mir::Traits, mistake: &str) {
        match self.func.last(self.at.block).filter(|&inst| self.func.desc(inst).traits.contains(kind)) {
            Some(inst) => self.func.set_flags(inst, self.func.flags(inst) | flag),
            None => _ = self.fail(mistake),
        }
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&mut self, value: Value) -> Type {
        let reg = self.reg(value);
        self.func.ty(reg)
    }

    /// A parameter, counted from 0.
    #[doc(alias = "G_PARAMS")]
    pub fn param(&mut self, index: usize) -> Value {
        match self.params.and_then(|params| self.func.defs(params).get(index)?.reg()) {
            Some(reg) => Value { reg, owner: self.owner },
            None => self.fail(format!("the function has no parameter {index}")),
        }
    }
}
