//! Writing the blocks before a loop, and in them the values of its first iteration.

use super::plan::{Id, Input, Plan};
use crate::code::uses;
use crate::identities::{self, Rewriter, is_narrow};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::rules::Look;
use mirlin_mir::{Block, Emit, Function, Opcode, Operand, Position, Reg, Traits, Type, interp, operands};
use smallvec::SmallVec;

pub(super) struct Writer<'a> {
    pub func: &'a mut Function,
    pub plan: &'a Plan,
    pub at: Position,
    /// The new blocks, in order.
    pub blocks: Vec<Block>,
    /// Once the guards are written, the block for the values of the first iteration. Until then they go where they are asked for.
    pub ready: Option<Block>,
    /// The function is only for finding a cost, and has none of the loop's inputs.
    is_trial: bool,
    firsts: SecondaryMap<Id, Option<Reg>>,
}

impl Look for Writer<'_> {
    fn code(&self) -> &Function {
        self.func
    }
}

impl Rewriter for Writer<'_> {
    fn possible_bits(&self, _: Reg) -> u64 {
        u64::MAX
    }
}

impl Emit for Writer<'_> {
    fn func(&mut self) -> &mut Function {
        self.func
    }

    fn position(&self) -> Position {
        self.at
    }

    /// No pass simplifies after this one, so it folds what it can.
    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        let (inst, result) = self.func.insert_value(self.at, opcode, ty, inputs);
        if !is_narrow(ty) || !self.func.is(inst, Traits::LANEWISE) || inputs.is_empty() {
            return result;
        }
        if self.func.is(inst, Traits::COMMUTES) && self.func.constant_value(self.func.reg(inst, 1)).is_some()
        {
            self.func.inputs_mut(inst).swap(0, 1);
        }
        let is_constant = uses(self.func, inst).all(|input| self.func.constant_bits(input).is_some());
        let simpler = match is_constant.then(|| interp::fold(self.func, inst)).flatten() {
            Some(results) => Some(self.folded(inst, 0, &results[0])),
            None => identities::of_two(self, inst),
        };
        simpler.inspect(|_| self.func.erase(inst)).unwrap_or(result)
    }
}

impl<'a> Writer<'a> {
    /// It begins in a new block.
    pub fn new(func: &'a mut Function, plan: &'a Plan, is_trial: bool) -> Writer<'a> {
        let block = func.new_block();
        let at = Position::end_of(block);
        Writer { func, plan, at, blocks: vec![block], ready: None, is_trial, firsts: SecondaryMap::new() }
    }

    /// Goes on in `block`, which is new.
    pub fn begin(&mut self, block: Block) {
        self.blocks.push(block);
        self.at.block = block;
    }

    /// Jumps to a new block, and goes on there. Returns the one that it leaves.
    pub fn move_on(&mut self) -> Block {
        let (left, next) = (self.at.block, self.func.new_block());
        self.inst(G_BR, operands![next]);
        self.begin(next);
        left
    }

    /// Returns the block that branches.
    pub fn leave_if(&mut self, condition: Reg, target: Block) -> Block {
        self.inst(G_BRCOND, operands![condition, target]);
        self.move_on()
    }

    /// Has `work` write at the end of a block that is complete.
    pub fn within<T>(&mut self, block: Block, work: impl FnOnce(&mut Self) -> T) -> T {
        let at = Position { loc: self.at.loc, ..self.func.before_terminators(block) };
        let resume = std::mem::replace(&mut self.at, at);
        let result = work(self);
        self.at = resume;
        result
    }

    /// The value that `id` has in the first iteration.
    pub fn first(&mut self, id: Id) -> Reg {
        let made = self.firsts[id].unwrap_or_else(|| match self.ready {
            Some(ready) => self.within(ready, |this| this.make_first(id)),
            None => self.make_first(id),
        });
        self.firsts[id] = Some(made);
        made
    }

    fn make_first(&mut self, id: Id) -> Reg {
        let node = &self.plan.nodes[id];
        match (node.opcode, &node.inputs[..]) {
            (_, &[Input::Number(number)]) => {
                let number = self.func.integer(number);
                self.value(node.opcode, node.ty, &[number])
            }
            _ if self.is_trial => self.unknown(node.ty),
            (COPY, &[Input::Other(Operand::Reg(outside))]) => outside,
            (G_PHI, &[Input::Value(first), _]) => self.first(first),
            (opcode, inputs) => {
                let operand = |&input: &Input| match input {
                    Input::Value(value) => self.first(value).into(),
                    Input::Number(number) => self.func.integer(number),
                    Input::Other(operand) => operand,
                };
                let inputs: SmallVec<[Operand; 3]> = inputs.iter().map(operand).collect();
                self.value(opcode, node.ty, &inputs)
            }
        }
    }

    /// For a trial: a value of which nothing is known.
    pub fn unknown(&mut self, ty: Type) -> Reg {
        let undefined = self.value(G_IMPLICIT_DEF, ty, &[]);
        self.unary(G_OPAQUE, undefined)
    }

    /// The value that the linear `id` has after so many iterations.
    pub fn after(&mut self, id: Id, iterations: Reg) -> Reg {
        let first = self.first(id);
        let ty = self.ty(first);
        let iterations = self.resize(G_ZEXT, iterations, Type::scalar(ty.bits()));
        let moved = self.binary_imm(G_MUL, iterations, self.plan.motions[id].step().unwrap_or(0));
        self.binary(if ty.is_pointer() { G_PTR_ADD } else { G_ADD }, first, moved)
    }
}
