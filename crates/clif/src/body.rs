//! Values, and the walk over a function.

use crate::guards::hide_comparisons;
use crate::interface::{check_address, signature, value_type};
use crate::nans::ARITHMETIC;
use crate::runtime::stack_limit;
use crate::{Fault, unsupported};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self, entities::AnyEntity};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, FloatPredicate, Function, IntPredicate, Opcode, Operand, Position, Reg, Result,
    SourceLoc, StackSlot, SymbolTable, Type, operands, sign_extend,
};
use smallvec::SmallVec;
use std::collections::BTreeMap;

pub(crate) type Regs = SmallVec<[Reg; 4]>;

/// What a Cranelift block has become.
#[derive(Clone, Default)]
pub(crate) struct Translated {
    /// Where it begins, then the blocks that its traps and edges needed. Empty until a branch to it is seen.
    pub blocks: SmallVec<[Block; 2]>,
    /// The operands of the PHI for each parameter.
    pub phis: Vec<SmallVec<[Operand; 5]>>,
}

pub(crate) struct Body<'a> {
    pub source: &'a ir::Function,
    pub symbols: &'a mut SymbolTable,
    pub func: Function,
    pub at: Position,
    pub current: ir::Block,
    pub translated: SecondaryMap<ir::Block, Translated>,
    /// A block is translated after some predecessor, and so after the definitions of all that it uses.
    pending: Vec<ir::Block>,
    regs: SecondaryMap<ir::Value, Option<Reg>>,
    pub slots: SecondaryMap<ir::StackSlot, Option<StackSlot>>,
    pub dynamic_slots: SecondaryMap<ir::DynamicStackSlot, Option<StackSlot>>,
    /// The blocks that failed checks go to, by source location and trap code.
    pub traps: BTreeMap<(u32, u8), Block>,
    /// The condition of each `select_spectre_guard`.
    pub guards: Vec<Reg>,
    canonical_nans: bool,
}

/// The shorthands that make a constant or compare take vectors too, so one translation serves scalars and lanes.
impl Emit for Body<'_> {
    #[inline]
    fn func(&mut self) -> &mut Function {
        &mut self.func
    }

    #[inline]
    fn position(&self) -> Position {
        self.at
    }

    fn constant(&mut self, ty: Type, value: i64) -> Reg {
        let value = self.func.integer(sign_extend(value, ty.element().bits()));
        let lane = self.value(G_CONSTANT, ty.element(), &[value]);
        self.splat(ty, lane)
    }

    fn shift(&mut self, opcode: Opcode, a: Reg, amount: u32) -> Reg {
        if amount == 0 {
            return a;
        }
        let amount = self.constant(amount_type(self.func.ty(a)), amount.into());
        self.binary(opcode, a, amount)
    }

    fn icmp(&mut self, predicate: IntPredicate, a: Reg, b: Reg) -> Reg {
        self.value(G_ICMP, self.func.ty(a).with_element(Type::S1), operands![predicate, a, b])
    }

    fn fcmp(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Reg {
        self.value(G_FCMP, self.func.ty(a).with_element(Type::S1), operands![predicate, a, b])
    }
}

/// The type of the amount by which a `ty` is shifted.
pub(crate) fn amount_type(ty: Type) -> Type {
    if ty.is_vector() { ty } else { Type::S32 }
}

pub(crate) fn translate(
    source: &ir::Function,
    mut func: Function,
    symbols: &mut SymbolTable,
    canonical_nans: bool,
) -> Result<Function, Fault> {
    let entry = source.layout.entry_block().ok_or_else(|| Error::new("the function has no blocks"))?;
    if let Some(limit) = source.stack_limit {
        let limit = stack_limit(source, limit, func.isa);
        func.frame.stack_limit = Some(limit.map_err(|error| Fault(AnyEntity::StackLimit, error))?);
        func.frame.limit_location =
            source.layout.first_inst(entry).map_or(0, |first| location(source, first).0);
    }
    let mut body = Body {
        source,
        symbols,
        at: Position::end_of(func.new_block()),
        func,
        current: entry,
        translated: SecondaryMap::with_capacity(source.dfg.num_blocks()),
        pending: vec![entry],
        regs: SecondaryMap::with_capacity(source.dfg.num_values()),
        slots: SecondaryMap::new(),
        dynamic_slots: SecondaryMap::new(),
        traps: BTreeMap::new(),
        guards: Vec::new(),
        canonical_nans,
    };
    body.params()?;
    while let Some(block) = body.pending.pop() {
        body.current = block;
        body.at.block = body.translated[block].blocks[0];
        for inst in source.layout.block_insts(block) {
            body.instruction(inst).map_err(|error| Fault(inst.into(), error))?;
        }
    }
    let guards = std::mem::take(&mut body.guards);
    let mut func = body.finish();
    hide_comparisons(&mut func, guards);
    Ok(func)
}

fn location(source: &ir::Function, inst: ir::Inst) -> SourceLoc {
    let loc = source.srcloc(inst);
    if loc.is_default() { SourceLoc::default() } else { SourceLoc(loc.bits()) }
}

impl Body<'_> {
    fn params(&mut self) -> Result<()> {
        let signature = signature(&self.source.signature, self.func.isa)?;
        self.translated[self.current].blocks.push(self.at.block);
        let regs = self.receive(G_PARAMS, &signature.params, &[])?.1;
        self.define(self.source.dfg.block_params(self.current), &regs);
        self.func.signature = Some(signature);
        Ok(())
    }

    fn instruction(&mut self, inst: ir::Inst) -> Result<()> {
        let dfg = &self.source.dfg;
        let opcode = dfg.insts[inst].opcode();
        let results = dfg.inst_results(inst);
        self.at.loc = location(self.source, inst);
        let args = dfg.inst_args(inst).iter().map(|&value| self.reg(value)).collect::<Result<Regs>>()?;
        let mut ty = Type::NONE;
        for &result in results.iter().rev() {
            ty = value_type(dfg.value_type(result))
                .map_err(|error| Error::new(format!("{} in '{opcode}'", error.message())))?;
        }
        let mut regs = if let Some(regs) = self.integer(inst, &args, ty) {
            regs
        } else if let Some(reg) = self.float(inst, &args, ty) {
            Regs::from_elem(reg, 1)
        } else if let Some(regs) = self.memory(inst, &args, ty)? {
            regs
        } else if let Some(regs) = self.control(inst, &args)? {
            regs
        } else if let Some(reg) = self.lanes(inst, &args, ty)? {
            Regs::from_elem(reg, 1)
        } else if let Some(reg) = self.widths(inst, &args, ty)? {
            Regs::from_elem(reg, 1)
        } else if let Some(regs) = self.atomic(inst, &args, ty)? {
            regs
        } else {
            self.runtime(inst, &args, ty)?
                .ok_or_else(|| unsupported(format_args!("the opcode '{opcode}'")))?
        };
        if self.canonical_nans && ARITHMETIC.contains(&opcode) {
            regs[0] = self.canonicalize(regs[0]);
        }
        self.define(results, &regs);
        Ok(())
    }

    /// Completes the PHIs, and keeps Cranelift's order of blocks, with the cold ones last.
    fn finish(mut self) -> Function {
        let layout = &self.source.layout;
        let is_late = |&block: &ir::Block| layout.is_cold(block) && Some(block) != layout.entry_block();
        for block in layout.blocks().filter(|block| !is_late(block)).chain(layout.blocks().filter(is_late)) {
            let Translated { blocks, phis } = &self.translated[block];
            self.func.layout.extend(blocks);
            for &own in blocks.iter() {
                self.func.blocks[own].cold |= is_late(&block);
            }
            for phi in phis.iter().rev() {
                let at = Position { before: self.func.first(blocks[0]), ..Position::end_of(blocks[0]) };
                self.func.insert(at, G_PHI, phi);
            }
        }
        self.func.layout.extend(self.traps.values());
        self.func
    }

    /// Where a Cranelift block begins. The first call makes that, and puts the block in line for translation.
    pub fn reach(&mut self, block: ir::Block) -> Result<Block> {
        if self.translated[block].blocks.is_empty() {
            self.translated[block].blocks.push(self.func.new_block());
            self.pending.push(block);
            for &param in self.source.dfg.block_params(block) {
                let reg = self.func.new_reg(value_type(self.source.dfg.value_type(param))?);
                self.regs[param] = Some(reg);
                self.translated[block].phis.push(SmallVec::from_elem(reg.into(), 1));
            }
        }
        Ok(self.translated[block].blocks[0])
    }

    pub fn reg(&self, value: ir::Value) -> Result<Reg> {
        let reg = self.regs[self.source.dfg.resolve_aliases(value)];
        reg.ok_or_else(|| Error::new(format!("{value} is used before it is defined")))
    }

    fn define(&mut self, values: &[ir::Value], regs: &[Reg]) {
        for (&value, &reg) in values.iter().zip(regs) {
            self.regs[value] = Some(reg);
        }
    }

    /// The input of `reg`'s definition, if that has this opcode.
    fn before(&self, reg: Reg, opcode: Opcode) -> Option<Reg> {
        self.func.def_with(reg, opcode).map(|inst| self.func.reg(inst, 1))
    }

    /// Whether an integer is not zero, as one bit. A comparison is used directly, so that the selector can fold it.
    pub fn truth(&mut self, reg: Reg) -> Reg {
        let compared = self.before(reg, G_ZEXT).filter(|&bit| self.func.ty(bit) == Type::S1);
        compared.unwrap_or_else(|| self.icmp_imm(IntPredicate::Ne, reg, 0))
    }

    /// One bit as Cranelift's 0 or 1 in an `i8`.
    pub fn byte(&mut self, bit: Reg) -> Reg {
        self.resize(G_ZEXT, bit, Type::S8)
    }

    /// The outcome of a comparison as a `ty`: 0 or 1 for scalars, and 0 or all ones in each lane of a vector.
    pub fn outcome(&mut self, bits: Reg, ty: Type) -> Reg {
        self.resize(if ty.is_vector() { G_SEXT } else { G_ZEXT }, bits, ty)
    }

    /// An integer as a pointer. One that was made from a pointer is that again, for the selector's sake.
    pub fn pointer(&mut self, reg: Reg) -> Result<Reg> {
        let isa = self.func.isa;
        check_address(self.func.ty(reg), isa)?;
        Ok(self.before(reg, G_PTRTOINT).unwrap_or_else(|| self.reinterpret(reg, isa.pointer())))
    }
}
