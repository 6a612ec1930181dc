//! Blocks, variables and branches.

use super::{Block, FunctionBuilder, Property, Value, Variable};
use crate::{SymbolId, Type};
use mirlin_mir::edit::Mention;
use mirlin_mir::op::*;
use mirlin_mir::{IntPredicate, JumpTable, Operand, Position, operands};

impl FunctionBuilder {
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
    #[doc(alias = "isSSA")]
    pub fn variable(&mut self, name: &str, ty: Type) -> Variable {
        self.set_property(Property::Ssa, false);
        self.mentions.reserve(16);
        let value = self.fresh(ty);
        self.func.names.insert(value.reg, name.to_owned());
        self.variables.push(value.reg);
        Variable(value, self.variables.len() as u32 - 1)
    }

    /// Copies `value` into a variable.
    #[doc(alias = "COPY")]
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
    #[doc(alias = "G_PHI")]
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
    #[doc(alias = "G_BR")]
    pub fn jump(&mut self, target: Block) {
        let target = self.target(target);
        self.func.insert(self.at, G_BR, &[target.into()]);
    }

    /// Ends the block with a jump to `yes` if `condition`, which has one bit, is set, or else to `no`.
    #[doc(alias = "G_BRCOND")]
    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        let operands = [self.condition(condition), self.target(yes).into()];
        self.func.insert(self.at, G_BRCOND, &operands);
        self.jump(no);
    }

    /// Ends the block with a jump to `yes` if an integer or pointer of any width is not zero, or else to `no`.
    pub fn branch_nonzero(&mut self, value: Value, yes: Block, no: Block) {
        let condition = self.icmp_imm(IntPredicate::Ne, value, 0);
        self.branch(condition, yes, no);
    }

    pub(super) fn new_jump_table(&mut self, targets: &[Block]) -> JumpTable {
        let targets = targets.iter().map(|&target| self.target(target)).collect();
        self.func.jump_tables.push(targets)
    }

    /// Ends the block with a jump to entry `index` of `targets`. An index past the last is undefined behaviour, so most
    /// front ends want [`Self::switch`], which makes a table where that pays.
    #[doc(alias("G_JUMP_TABLE", "G_BRJT", "jumpTable"))]
    pub fn jump_by_index(&mut self, index: Value, targets: &[Block]) {
        if targets.is_empty() {
            self.fail(format!("the jump table of {} is empty", self.at.block));
        }
        let table = self.new_jump_table(targets);
        let address = self.value(G_JUMP_TABLE, self.func.isa.pointer(), operands![table]);
        let index = self.resize_unsigned(self.func.isa.word(), index);
        let operands = [self.input(address), table.into(), self.input(index)];
        self.func.insert(self.at, G_BRJT, &operands);
    }

    /// Makes `label`, from [`Module::declare_label`](crate::Module::declare_label), the address of a block. Code takes it
    /// with [`Self::address_of`], and data with [`Data::address`](crate::Data::address).
    pub fn label_block(&mut self, block: Block, label: SymbolId) {
        self.named(label);
        let block = self.target(block);
        if label.module == self.owner.function.module
            && self.func.blocks[block].label.replace(label.symbol).is_some()
        {
            self.fail(format!("{block} has two labels"));
        }
    }

    /// Ends the block with a jump to the [address of a block](Self::label_block). It is undefined behaviour unless that
    /// is one of `targets`.
    #[doc(alias = "G_BRINDIRECT")]
    pub fn jump_indirect(&mut self, address: Value, targets: &[Block]) {
        let mut operands = vec![self.input(address)];
        operands.extend(targets.iter().map(|&target| Operand::from(self.target(target))));
        self.func.insert(self.at, G_BRINDIRECT, &operands);
    }

    /// Ends the block with a jump to the case that equals `value`, or else to `default`. The cases must differ.
    #[doc(alias = "G_SWITCH")]
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        let ty = self.type_of(value);
        let mut operands = vec![self.input(value), self.target(default).into()];
        for &(case, target) in cases {
            operands.extend([self.int_operand(ty, case), self.target(target).into()]);
        }
        self.func.insert(self.at, G_SWITCH, &operands);
    }

    /// Makes every [switch](Self::switch) of the function a tree of comparisons, never an indirect jump.
    #[doc(alias = "noJumpTables")]
    pub fn avoid_jump_tables(&mut self) {
        self.func.frame.no_jump_tables = true;
    }

    /// Ends the block by returning `results`.
    #[doc(alias = "G_RETURN")]
    pub fn ret(&mut self, results: &[Value]) {
        let results = self.inputs(results);
        self.func.insert(self.at, G_RETURN, &results);
    }

    /// Ends a block whose end is never reached. To reach it is undefined behaviour.
    #[doc(alias = "UNREACHABLE")]
    pub fn unreachable(&mut self) {
        self.func.insert(self.at, UNREACHABLE, &[]);
    }
}
