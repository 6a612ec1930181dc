//! Building a function. This file has ids, blocks, variables and control flow; `calls`, `exceptions`, `frame`,
//! `runtime` and `values` have the other portable instructions, `machine` those that are given operand by operand, and
//! `debug` debug records. `arenas` hands memory from one function to the next.

mod arenas;
mod calls;
mod debug;
mod exceptions;
mod frame;
mod machine;
mod runtime;
mod values;

pub(crate) use arenas::recycle;
pub use debug::Assignment;
pub use exceptions::Clause;
pub use machine::{
    Opcode, Operand, Property, Register, RegisterClass, RegisterMask, StackObject, SubRegister,
};
pub use runtime::StackLimit;
pub use values::Access;

use crate::module::{Settings, Stamp};
use crate::{FunctionId, SymbolId, Type};
use mirlin_mir::edit::{Mention, place_phis};
use mirlin_mir::op::*;
use mirlin_mir::{self as mir, Error, Function, Inst, Position, Reg, Result, SourceLoc};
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
    /// The number of assignment ids given out.
    assignments: u32,
    selectors: mir::exceptions::Selectors,
    mistake: Option<Mistake>,
}

impl FunctionBuilder {
    /// Starts the body of `function`.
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
            assignments: 0,
            selectors: Default::default(),
            mistake: None,
        }
    }

    pub(crate) fn symbol(&self) -> SymbolId {
        self.owner.function
    }

    pub(crate) fn finish(mut self, module: &mir::Module, settings: Settings) -> Result<Function> {
        self.func.layout.append(&mut self.traps);
        for (result, operands) in std::mem::take(&mut self.phis) {
            if let Some(phi) = self.func.def(result) {
                self.func.replace(phi, G_PHI, &operands);
            }
        }
        if let Some(open) =
            self.func.layout.iter().find(|&&block| self.params.is_some() && self.func.falls_through(block))
        {
            self.fail(format!("{open} does not end in a jump, a branch or a return"));
        }
        let [set, values] = self.declared;
        self.func.properties = (mir::text::infer_properties(&self.func) - set) | values;
        settings.apply(&mut self.func);
        match self.mistake {
            Some(Mistake(mut error, maker)) => {
                if let Some(Owner { function, .. }) = maker {
                    let is_known = function.module == self.owner.function.module
                        && module.symbols.contains(function.symbol);
                    error = error.with_note(Error::new(match is_known {
                        true => {
                            format!("it was made by a builder of '{}'", module.symbols[function.symbol].name)
                        }
                        false => "it was made by a builder for another module".to_owned(),
                    }));
                }
                Err(self.func.explain(error, &module.symbols))
            }
            None => {
                let has_variables = self.func.properties.is_empty() && !self.variables.is_empty();
                if !(has_variables
                    && place_phis(&mut self.func, &module.symbols, &self.variables, &self.mentions))
                {
                    mir::verify(&self.func, &module.symbols)?;
                }
                let returns_twice = |&symbol: &_| {
                    module.symbols.contains(symbol) && module.symbols[symbol].may_return_twice()
                };
                self.func.frame.exposes_returns_twice |= self.named.iter().any(returns_twice);
                Ok(self.func)
            }
        }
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

    /// The type of a value.
    #[inline]
    pub fn type_of(&mut self, value: Value) -> Type {
        let reg = self.reg(value);
        self.func.ty(reg)
    }

    /// A parameter, counted from 0.
    pub fn param(&mut self, index: usize) -> Value {
        match self.params.and_then(|params| self.func.defs(params).get(index)?.reg()) {
            Some(reg) => Value { reg, owner: self.owner },
            None => self.fail(format!("the function has no parameter {index}")),
        }
    }

    /// Marks the instructions that follow with a number of the front end's choice. It stays with them through
    /// every pass, and shows in MIR text and in errors. Zero is no mark. It is for a function without debug information.
    pub fn set_source_location(&mut self, location: u32) {
        if self.func.debug.is_some() {
            self.fail("a function that has debug information takes set_debug_location");
        }
        self.at.loc = SourceLoc(location);
    }

    /// Makes a block. Blocks are laid out in the order in which they are first switched to.
    pub fn new_block(&mut self) -> Block {
        self.placed.push(false);
        Block { block: self.func.new_block(), owner: self.owner }
    }

    /// Says that the current block rarely runs. At `-O2` it goes out of the way, and has the last claim on registers.
    pub fn mark_cold(&mut self) {
        self.func.blocks[self.at.block].cold = true;
    }

    /// The block that is being appended to.
    pub fn current_block(&self) -> Block {
        Block { block: self.at.block, owner: self.owner }
    }

    /// Whether the current block has its end: a jump, a branch or a return.
    pub fn is_ended(&self) -> bool {
        !self.func.falls_through(self.at.block)
    }

    /// Appends to `block` from now on.
    pub fn switch_to(&mut self, block: Block) {
        self.at.block = self.target(block);
        if !std::mem::replace(&mut self.placed[self.at.block.as_u32() as usize], true) {
            self.func.layout.push(self.at.block);
        }
    }

    /// A variable. It holds nothing until it is set, and to read it before then, on any path, is a mistake. `name` is
    /// for messages.
    ///
    /// ```
    /// # use mirlin::*;
    /// # let mut module = Module::new(Target::host()?);
    /// # let id = module.declare_function("f", Signature::new([Param::BOOL], [Param::I32]), Linkage::External)?;
    /// let mut b = FunctionBuilder::new(&id);
    /// let (result, yes, no, merge) = (b.variable("result", Type::S32), b.new_block(), b.new_block(), b.new_block());
    /// let condition = b.param(0);
    /// b.branch(condition, yes, no);
    /// for (arm, number) in [(yes, 7), (no, 3)] {
    ///     b.switch_to(arm);
    ///     let number = b.int(Type::S32, number);
    ///     b.set(result, number);
    ///     b.jump(merge);
    /// }
    /// b.switch_to(merge);
    /// let merged = b.get(result);
    /// b.ret(&[merged]);
    /// module.define_function(b)?;
    /// assert_eq!(Interpreter::new(&module)?.call("f", &[1])?, [Some(7)]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn variable(&mut self, name: &str, ty: Type) -> Variable {
        self.set_property(Property::Ssa, false);
        self.mentions.reserve(16);
        let value = self.fresh(ty);
        self.func.names.insert(value.reg, name.to_owned());
        self.variables.push(value.reg);
        Variable(value, self.variables.len() as u32 - 1)
    }

    /// Copies `value` into a variable.
    pub fn set(&mut self, variable: Variable, value: Value) {
        let operands = [self.input(variable.0), self.input(value)];
        let copy = self.func.insert(self.at, COPY, &operands);
        self.mentions.push(Mention { copy, variable: variable.1 });
    }

    /// What a variable holds now. Setting it later does not change this value.
    pub fn get(&mut self, variable: Variable) -> Value {
        let ty = self.type_of(variable.0);
        let input = self.input(variable.0);
        let (copy, reg) = self.func.insert_value(self.at, COPY, ty, &[input]);
        self.mentions.push(Mention { copy, variable: variable.1 });
        Value { reg, owner: self.owner }
    }

    /// A value that depends on the edge by which the current block is entered, for a front end that has SSA form.
    /// Give it one input for each predecessor with [`FunctionBuilder::add_incoming`].
    pub fn phi(&mut self, ty: Type) -> Value {
        let at = Position { loc: self.at.loc, ..self.func.start_of(self.at.block) };
        let reg = self.func.insert_value(at, G_PHI, ty, &[]).1;
        self.phis.insert(reg, vec![reg.into()]);
        Value { reg, owner: self.owner }
    }

    /// Makes `phi` be `value` when its block is entered from `predecessor`.
    pub fn add_incoming(&mut self, phi: Value, value: Value, predecessor: Block) {
        let phi = self.reg(phi);
        let pair = [self.input(value), self.target(predecessor).into()];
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

    /// Ends the block with a jump to `yes` if `condition`, which has one bit, is set, or else to `no`.
    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        let operands = [self.condition(condition), self.target(yes).into()];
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

    /// Makes every [switch](Self::switch) of the function a tree of comparisons, never an indirect jump.
    pub fn avoid_jump_tables(&mut self) {
        self.func.frame.no_jump_tables = true;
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
}
