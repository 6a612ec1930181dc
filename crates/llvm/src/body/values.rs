//! Local names, and operands.

use super::Body;
use super::numbers::Numbers;
use crate::constants::{Compound, Scalar};
use crate::features::{Features, Processor};
use crate::lexer::{Lexer, Name};
use crate::types::Ty;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Error, Inst, Reg, Result, SymbolFlag, SymbolRef, Type, operands};
use rustc_hash::FxHashMap;

/// An IR value: one register, or for an aggregate a run of [`Locals::leaves`].
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub ty: Ty,
    first: u32,
    count: u32,
}

impl Value {
    #[inline]
    pub fn new(ty: Ty, reg: Reg) -> Value {
        Value { ty, first: reg.as_u32(), count: 1 }
    }

    #[inline]
    pub fn reg(self) -> Result<Reg> {
        self.ty.reg().map(|_| Reg::from_u32(self.first))
    }
}

#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Unseen,
    Value(Value),
    Block(Block),
}

#[derive(Clone, Copy, Default)]
struct Local {
    meaning: Meaning,
    /// The offset of the first use, until the definition is read.
    awaited_at: Option<u32>,
}

/// The names in one function. Its memory is kept for the next.
#[derive(Default)]
pub(crate) struct Locals<'a> {
    numbered: Vec<Local>,
    named: FxHashMap<Name<'a>, Local>,
    /// The number that the next unnamed value or block gets.
    next_number: usize,
    awaited: usize,
    leaves: Vec<Reg>,
    pub(super) numbers: Numbers,
    /// The first instruction and the offset of each statement, for errors.
    statements: Vec<(u32, u32)>,
    /// The class of each `!tbaa` node that has been met. They hold for the whole file.
    pub(super) classes: FxHashMap<u32, u8>,
    /// Those of the last function, which the next is likely to share.
    pub(super) features: Option<(Processor<'a>, Features)>,
}

impl<'a> Locals<'a> {
    pub(super) fn reset(&mut self, start: usize) {
        self.numbered.clear();
        self.named.clear();
        self.leaves.clear();
        self.statements.clear();
        self.statements.push((0, start as u32));
        self.next_number = 0;
        self.awaited = 0;
    }

    #[inline]
    pub(super) fn begin_statement(&mut self, first_inst: usize, offset: usize) {
        self.statements.push((first_inst as u32, offset as u32));
    }

    /// The offset of the statement that made `inst`, or else of the last one begun.
    pub(super) fn offset_of(&self, inst: Option<Inst>) -> usize {
        let after =
            self.statements.partition_point(|&(first, _)| inst.is_none_or(|inst| first <= inst.as_u32()));
        self.statements[after - 1].1 as usize
    }

    /// Makes room for a function that has so many statements.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.numbered.reserve(count);
        self.statements.reserve(count);
    }

    /// Makes a place for each of the first `count` numbers.
    #[inline(never)]
    pub(super) fn expect_numbers(&mut self, count: usize) {
        self.numbered.resize(count, Local::default());
    }

    #[inline(always)]
    fn by_number(&mut self, number: usize) -> &mut Local {
        if number >= self.numbered.len() {
            self.expect_numbers(number + 32);
        }
        &mut self.numbered[number]
    }

    #[inline(always)]
    fn by_name(&mut self, name: Name<'a>) -> &mut Local {
        match name.small_number() {
            Some(number) => self.by_number(number),
            None => self.by_spelling(name),
        }
    }

    #[inline(never)]
    fn by_spelling(&mut self, name: Name<'a>) -> &mut Local {
        self.named.entry(name).or_default()
    }

    /// Gives a name its meaning, and returns the meaning that uses of it have assumed so far.
    #[inline(always)]
    fn define(&mut self, name: Option<Name<'a>>, meaning: Meaning) -> Result<Meaning> {
        let local = match name.map_or(Ok(self.next_number), |name| name.small_number().ok_or(name)) {
            Ok(number) => {
                self.next_number = number + 1;
                self.by_number(number)
            }
            Err(name) => self.by_spelling(name),
        };
        if let Meaning::Unseen = local.meaning {
            return Ok(std::mem::replace(&mut local.meaning, meaning));
        }
        let assumed = local.meaning;
        let awaited = local.awaited_at.take();
        awaited.ok_or_else(|| {
            let name = name.map_or("<unnamed>".to_owned(), |name| name.to_string());
            Error::new(format!("%{name} is defined twice"))
        })?;
        self.awaited -= 1;
        Ok(assumed)
    }

    /// The register of a name, if it is known already as a value of type `ty`.
    #[inline(always)]
    pub(super) fn known(&self, name: Name<'a>, ty: Ty) -> Option<Reg> {
        let local = match name.small_number() {
            Some(number) => self.numbered.get(number),
            None => self.named.get(&name),
        };
        match local?.meaning {
            Meaning::Value(value) if value.ty == ty => Some(Reg::from_u32(value.first)),
            _ => None,
        }
    }

    /// The value that has this number, if it is one register and has been defined or used.
    #[inline(always)]
    pub(super) fn numbered_reg(&self, number: u32) -> Option<(Ty, Reg)> {
        match self.numbered.get(number as usize)?.meaning {
            Meaning::Value(Value { ty: ty @ (Ty::Int(_) | Ty::Float(_) | Ty::BFloat(_)), first, .. }) => {
                Some((ty, Reg::from_u32(first)))
            }
            _ => None,
        }
    }

    /// Gives a number its value, unless it has been used already. Then it takes [`Body::define`].
    #[inline(always)]
    pub(super) fn define_unused(&mut self, number: u32, ty: Ty, reg: Reg) -> bool {
        let Some(Local { meaning: meaning @ Meaning::Unseen, .. }) = self.numbered.get_mut(number as usize)
        else {
            return false;
        };
        *meaning = Meaning::Value(Value::new(ty, reg));
        true
    }

    /// Defines the block that has this number, if a branch has named it already, as is usual.
    #[inline(always)]
    pub(super) fn define_awaited_block(&mut self, number: u32) -> Option<Block> {
        let local = self.numbered.get_mut(number as usize)?;
        let Meaning::Block(block) = local.meaning else { return None };
        local.awaited_at.take()?;
        self.awaited -= 1;
        Some(block)
    }

    #[inline(always)]
    fn assume(&mut self, name: Name<'a>, meaning: Meaning, offset: usize) {
        *self.by_name(name) = Local { meaning, awaited_at: Some(offset as u32) };
        self.awaited += 1;
    }

    #[inline(always)]
    pub(super) fn find_block(&mut self, name: Name<'a>) -> Option<Block> {
        if let Meaning::Block(block) = self.by_name(name).meaning { Some(block) } else { None }
    }

    pub(super) fn find_reg(&mut self, name: Name<'a>) -> Option<Reg> {
        if let Meaning::Value(value) = self.by_name(name).meaning { value.reg().ok() } else { None }
    }

    pub(super) fn check_all_defined(&self, lexer: &Lexer<'_>) -> Result<()> {
        if self.awaited == 0 {
            return Ok(());
        }
        let locals = self.numbered.iter().chain(self.named.values());
        match locals.filter_map(|local| local.awaited_at).min() {
            Some(offset) => {
                let offset = offset as usize;
                let name = Lexer::new(lexer.source, offset).name(b'%')?;
                Err(lexer.error_at(offset, format!("%{name} is never defined")))
            }
            None => Ok(()),
        }
    }
}

fn mismatch() -> Error {
    Error::new("this name was used before as something of another type")
}

impl<'a> Body<'_, 'a> {
    pub(super) fn leaf(&self, value: Value, index: usize) -> Reg {
        match value.ty {
            Ty::Aggregate(_) => self.locals.leaves[value.first as usize + index],
            _ => Reg::from_u32(value.first),
        }
    }

    pub(super) fn regs(&self, value: Value) -> impl Iterator<Item = Reg> + '_ {
        (0..value.count as usize).map(move |index| self.leaf(value, index))
    }

    /// The value of type `ty` that has these leaves.
    pub(super) fn gather(&mut self, ty: Ty, regs: &[Reg]) -> Value {
        if let (Ty::Int(_) | Ty::Float(_) | Ty::BFloat(_), &[reg]) = (ty, regs) {
            return Value::new(ty, reg);
        }
        let first = self.locals.leaves.len() as u32;
        self.locals.leaves.extend(regs);
        Value { ty, first, count: regs.len() as u32 }
    }

    /// The register type and offset of each leaf of `ty`.
    pub(super) fn layout(&self, ty: Ty) -> Result<smallvec::SmallVec<[(Type, u64); 2]>> {
        let mut leaves = smallvec::SmallVec::new();
        self.types.each_leaf(ty, 0, &mut |leaf, offset| leaf.reg().map(|ty| leaves.push((ty, offset))))?;
        Ok(leaves)
    }

    /// A value whose leaves `make` gives, from their types and offsets.
    #[inline]
    pub(super) fn build(
        &mut self,
        ty: Ty,
        mut make: impl FnMut(&mut Self, Type, u64) -> Reg,
    ) -> Result<Value> {
        if let Ty::Int(reg) | Ty::Float(reg) | Ty::BFloat(reg) = ty {
            return Ok(Value::new(ty, make(self, reg, 0)));
        }
        let regs: Vec<_> =
            self.layout(ty)?.into_iter().map(|(leaf, offset)| make(self, leaf, offset)).collect();
        Ok(self.gather(ty, &regs))
    }

    pub(super) fn fresh(&mut self, ty: Ty) -> Result<Value> {
        self.build(ty, |body, leaf, _| body.func.new_reg(leaf))
    }

    /// Names a value that has been computed.
    #[inline(always)]
    pub(super) fn define(&mut self, name: Option<Name<'a>>, value: Value) -> Result<()> {
        match self.locals.define(name, Meaning::Value(value))? {
            Meaning::Unseen => {}
            Meaning::Value(assumed) if assumed.ty == value.ty => {
                for index in 0..value.count as usize {
                    self.inst(COPY, operands![self.leaf(assumed, index), self.leaf(value, index)]);
                }
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }

    /// Names a value whose registers the caller is about to define.
    pub(super) fn define_fresh(&mut self, name: Option<Name<'a>>, ty: Ty) -> Result<Value> {
        let value = self.fresh(ty)?;
        match self.locals.define(name, Meaning::Value(value))? {
            Meaning::Unseen => Ok(value),
            Meaning::Value(assumed) if assumed.ty == ty => Ok(assumed),
            _ => Err(mismatch()),
        }
    }

    #[inline(always)]
    pub(super) fn define_block(&mut self, name: Option<Name<'a>>, entry: Option<Block>) -> Result<Block> {
        let known = entry.or_else(|| self.locals.find_block(name?));
        let block = known.unwrap_or_else(|| self.func.new_block());
        match self.locals.define(name, Meaning::Block(block))? {
            Meaning::Unseen => Ok(block),
            Meaning::Block(assumed) => Ok(assumed),
            Meaning::Value(_) => Err(mismatch()),
        }
    }

    pub(super) fn block(&mut self) -> Result<Block> {
        let start = self.lexer.pos;
        let name = self.lexer.local_name()?;
        self.block_named(name, start)
    }

    /// The name is at `start`.
    #[inline(always)]
    pub(super) fn block_named(&mut self, name: Name<'a>, start: usize) -> Result<Block> {
        match self.locals.by_name(name).meaning {
            Meaning::Block(block) => Ok(block),
            Meaning::Unseen => {
                let block = self.func.new_block();
                self.locals.assume(name, Meaning::Block(block), start);
                Ok(block)
            }
            Meaning::Value(_) => Err(self.lexer.error_at(start, format!("%{name} is not a block"))),
        }
    }

    /// Reads a value of type `ty`.
    #[inline]
    pub(super) fn operand(&mut self, ty: Ty) -> Result<Value> {
        if self.lexer.peek() != b'%' {
            return self.constant_operand(ty);
        }
        let start = self.lexer.pos;
        let name = self.lexer.local_name()?;
        self.local(name, ty, start)
    }

    /// The value of type `ty` whose name is at `start`.
    #[inline(always)]
    pub(super) fn local(&mut self, name: Name<'a>, ty: Ty, start: usize) -> Result<Value> {
        match self.locals.by_name(name).meaning {
            Meaning::Value(value) if value.ty == ty => Ok(value),
            Meaning::Unseen => {
                let value = self.fresh(ty)?;
                self.locals.assume(name, Meaning::Value(value), start);
                Ok(value)
            }
            _ => Err(self.lexer.error_at(start, format!("%{name} does not have the type given"))),
        }
    }

    #[inline]
    pub(super) fn reg(&mut self, ty: Ty) -> Result<Reg> {
        self.operand(ty)?.reg()
    }

    #[inline]
    pub(super) fn typed_operand(&mut self) -> Result<Value> {
        let ty = self.parse_type()?;
        self.operand(ty)
    }

    #[inline]
    pub(super) fn typed_reg(&mut self) -> Result<(Ty, Reg)> {
        let value = self.typed_operand()?;
        Ok((value.ty, value.reg()?))
    }

    /// Reads a type, which must be `expected`, and a value.
    #[inline]
    pub(super) fn reg_of(&mut self, expected: Ty) -> Result<Reg> {
        let start = self.lexer.pos;
        if self.parse_type()? != expected {
            return Err(self.lexer.error_at(start, "this instruction needs another type here"));
        }
        self.reg(expected)
    }

    fn constant_operand(&mut self, ty: Ty) -> Result<Value> {
        if let Some(value) = self.printed_number(ty) {
            return Ok(value);
        }
        if matches!(self.lexer.peek(), b'u' | b'p')
            && (self.lexer.eat_word("undef") || self.lexer.eat_word("poison"))
        {
            return self.build(ty, |body, leaf, _| body.value(G_IMPLICIT_DEF, leaf, &[]));
        }
        if let Ty::Aggregate(_) = ty {
            return self.aggregate_constant(ty);
        }
        let start = self.lexer.pos;
        let reg_ty = ty.reg()?;
        if !reg_ty.is_vector() {
            let scalar = self.constants().scalar(ty)?;
            if !scalar.is_opaque {
                return Ok(Value::new(ty, self.materialize(ty, reg_ty, &scalar)));
            }
        } else if let lanes = self.constants().members(ty)?.unwrap_or_default()
            && !lanes.iter().any(|lane| lane.is_opaque)
        {
            let lanes: Vec<_> =
                lanes.iter().map(|lane| self.materialize(ty, reg_ty.element(), lane).into()).collect();
            return Ok(Value::new(ty, self.value(G_BUILD_VECTOR, reg_ty, &lanes)));
        }
        self.lexer.pos = start;
        let outer = std::mem::replace(&mut self.in_expression, true);
        let value = self.compute_constant(ty)?;
        self.in_expression = outer;
        if value.ty == ty {
            Ok(value)
        } else {
            Err(self.lexer.error_at(start, "the expression does not have the type given"))
        }
    }

    /// Reads a constant that does not fold, as instructions.
    fn compute_constant(&mut self, ty: Ty) -> Result<Value> {
        let start = self.lexer.pos;
        if self.lexer.eat(b'<') {
            let mut lanes = vec![self.typed_reg()?.1.into()];
            while self.lexer.more_before(b'>')? {
                lanes.push(self.typed_reg()?.1.into());
            }
            return Ok(Value::new(ty, self.value(G_BUILD_VECTOR, ty.reg()?, &lanes)));
        }
        let operator = self.lexer.word();
        if !matches!(operator, "icmp" | "fcmp") {
            self.constants().open_operands()?;
        }
        let value = match operator {
            "splat" => {
                let lane = self.typed_reg()?.1;
                Value::new(ty, self.splat(ty.reg()?, lane))
            }
            "getelementptr" => self.element_address()?,
            "icmp" => self.compare(false)?,
            _ => self.operation(operator, start)?,
        };
        self.lexer.expect(b')').map(|()| value)
    }

    fn aggregate_constant(&mut self, ty: Ty) -> Result<Value> {
        self.types.leaf_count(ty)?;
        match self.constants().open(ty)? {
            Compound::Listed(brackets) => {
                let mut regs = Vec::new();
                for index in 0..self.types.count(ty) {
                    let member = self.constants().member(ty, index)?.0;
                    let member = self.constant_operand(member)?;
                    regs.extend(self.regs(member));
                }
                self.constants().close(brackets)?;
                Ok(self.gather(ty, &regs))
            }
            Compound::Bytes(bytes) => {
                self.build(ty, |body, leaf, offset| body.constant(leaf, bytes[offset as usize].into()))
            }
            Compound::Uniform(_) | Compound::Splat(_) | Compound::Lanes(_) => {
                self.build(ty, |body, leaf, _| body.splat_constant(leaf, 0))
            }
        }
    }

    pub(super) fn splat_constant(&mut self, ty: Type, value: i64) -> Reg {
        let lane = self.constant(ty.element(), value);
        self.splat(ty, lane)
    }

    pub(super) fn materialize(&mut self, kind: Ty, ty: Type, scalar: &Scalar) -> Reg {
        if scalar.is_number() {
            let bits = self.func.int_operand(ty.bits(), |index| scalar.word(index));
            return self.value(
                if matches!(kind, Ty::Float(_)) { G_FCONSTANT } else { G_CONSTANT },
                ty,
                &[bits],
            );
        }
        let pointer = self.func.isa.pointer();
        if let (Some(symbol), None, Ok(offset), true) =
            (scalar.symbol, scalar.minus, scalar.low().try_into(), ty == pointer)
        {
            return self.value(
                G_GLOBAL_VALUE,
                pointer,
                operands![SymbolRef { symbol, offset, flag: SymbolFlag::NONE }],
            );
        }
        let int = Type::scalar(ty.bits());
        let mut sum = self.constant(int, scalar.low());
        for (opcode, symbol) in [(G_ADD, scalar.symbol), (G_SUB, scalar.minus)] {
            if let Some(symbol) = symbol {
                let address = self.value(G_GLOBAL_VALUE, pointer, operands![symbol]);
                let address = self.value(G_PTRTOINT, int, operands![address]);
                sum = self.binary(opcode, sum, address);
            }
        }
        self.reinterpret(sum, ty)
    }
}
