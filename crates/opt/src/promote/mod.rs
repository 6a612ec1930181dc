//! Stack objects to registers.
//!
//! An object qualifies if every use of its address is an access at a constant offset. `slices` cuts it wherever an access
//! begins or ends. Here each slice becomes a variable, each access becomes copies, and PHI synthesis does the rest.

mod budget;
mod slices;

use crate::alias::Access;
use crate::code::{graph, marked_object};
use crate::program::Program;
use crate::records::{self, Home};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Dominators;
use mirlin_mir::debug::Operator;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Function, Inst, MemAccess, Operand, Position, Reg, Result, StackSlot, Traits, Type, edit,
    operands,
};
use rustc_hash::FxHashSet;
use slices::{Slice, Survey};
use smallvec::SmallVec;
use std::ops::Range;

/// Whether control can come back to a call that has returned, as after `longjmp`.
pub(crate) fn returns_twice(func: &Function) -> bool {
    func.frame.exposes_returns_twice
        || !func.frame.objects.is_empty() && func.all_insts().any(|inst| func.opcode(inst) == G_SETJMP)
}

struct Promoter<'a> {
    func: &'a mut Function,
    at: Position,
    dominators: Dominators<'a>,
    survey: &'a Survey,
    /// By slice.
    variables: Vec<Variable>,
}

struct Variable {
    reg: Reg,
    first_write: Option<Block>,
    /// Whether a read may come before any write.
    may_be_unset: bool,
}

impl Emit for Promoter<'_> {
    fn func(&mut self) -> &mut Function {
        self.func
    }

    fn position(&self) -> Position {
        self.at
    }
}

pub fn promote_slots(func: &mut Function, program: &mut Program) -> Result<bool> {
    if func.frame.objects.is_empty() || returns_twice(func) {
        return Ok(false);
    }
    let cfg = graph(func);
    let mut survey = Survey::new(func, &cfg);
    if survey.addresses.is_empty() {
        return Ok(false);
    }
    let dominators = Dominators::new(&cfg);
    survey.refuse(func, &budget::too_costly(func, &cfg, &dominators, &survey));
    if survey.addresses.is_empty() {
        return Ok(false);
    }
    let variable =
        |slice: &Slice| Variable { reg: func.new_reg(slice.ty), first_write: None, may_be_unset: false };
    let variables = survey.slices.iter().map(variable).collect();
    let at = Position::end_of(func.layout[0]);
    let mut promoter = Promoter { func, at, dominators, survey: &survey, variables };
    promoter.describe(program);
    for &(inst, access) in survey.accesses.iter() {
        promoter.rewrite(inst, access);
    }

    let Promoter { func, variables, .. } = promoter;
    let first = func.insts(at.block).find(|&inst| func.opcode(inst) != G_PARAMS);
    let mut start = func.cursor(Position { before: first, ..at });
    for variable in variables.iter().filter(|variable| variable.may_be_unset) {
        let ty = start.ty(variable.reg);
        let nothing = start.value(G_IMPLICIT_DEF, ty, &[]);
        start.inst(COPY, operands![variable.reg, nothing]);
    }
    for &inst in survey.addresses.iter() {
        func.erase(inst);
    }
    edit::synthesize_phis(func).map(|_| true)
}

impl Promoter<'_> {
    /// Makes the records of the variables that lived in the objects name the slices instead.
    fn describe(&mut self, program: &Program) {
        let nodes = &program.symbols().nodes;
        let mut seen = FxHashSet::default();
        let mut writes = SecondaryMap::<StackSlot, u32>::new();
        let written =
            self.survey.accesses.iter().filter_map(|(_, access)| self.survey.locate(access.writes?));
        if !self.survey.records.is_empty() {
            for (slot, _) in written {
                writes[slot] += 1;
            }
        }
        for &record in &self.survey.records {
            // The object holds the variable's address. If that never changes, its register will do as well.
            if let &[
                variable,
                offset,
                size,
                Operand::Reg(address),
                Operand::Operator(Operator::Deref),
                ref rest @ ..,
            ] = self.func.operands(record)
                && let Some((slot, start)) = self.survey.locate(address)
                && let slices = self.survey.slices_in(slot, &(start..start + 1))
                && self.func.opcode(record) == DBG_DECLARE
                && writes[slot] == 1
                && self.survey.slices[slices.clone()].iter().map(|slice| slice.ty).eq([self.func.ty(address)])
            {
                let operands =
                    [&[variable, offset, size, self.variables[slices.start].reg.into()], rest].concat();
                self.func.replace(record, DBG_DECLARE, &operands);
                continue;
            }
            let Some((slot, home)) =
                Home::of(self.func, nodes, record, |address| self.survey.locate(address))
            else {
                continue;
            };
            for index in self.survey.slices_of(slot) {
                let bytes = &self.survey.slices[index].bytes;
                if home.holds(bytes) && seen.insert((home.key(self.func, nodes), index)) {
                    home.describe(
                        self.func,
                        self.func.before(record),
                        DBG_VARIABLE,
                        bytes,
                        operands![self.variables[index].reg],
                    );
                }
            }
            records::lose_home(self.func, record);
        }
    }

    /// A new life begins with nothing in the variables, so no value is carried round a loop to it.
    fn remove_marker(&mut self, marker: Inst, slot: StackSlot) {
        if self.func.opcode(marker) == LIFETIME_START {
            self.at = self.func.before(marker);
            for index in self.survey.slices_of(slot) {
                let nothing = self.value(G_IMPLICIT_DEF, self.survey.slices[index].ty, &[]);
                self.assign(index, nothing);
            }
        }
        self.func.erase(marker);
    }

    fn rewrite(&mut self, inst: Inst, access: Access) {
        if let Some(slot) = marked_object(self.func, inst).filter(|&slot| self.survey.is_promoted(slot)) {
            return self.remove_marker(inst, slot);
        }
        let [from, to] = [access.reads, access.writes].map(|pointer| self.survey.locate(pointer?));
        let (Some(size), true) = (access.size.map(i64::from), from.or(to).is_some()) else { return };
        self.at = self.func.before(inst);
        match (self.func.opcode(inst), from, to) {
            (G_STORE, _, Some((slot, offset))) => {
                let mut value = self.func.reg(inst, 0);
                let stored = self.func.mem(inst).ty;
                if self.ty(value).is_scalar() {
                    value = self.resize(G_TRUNC, value, Type::scalar(stored.bits()));
                    value = self.resize(G_ZEXT, value, Type::scalar(8 * stored.bytes()));
                }
                self.write(slot, offset..offset + size, value);
            }
            (opcode @ (G_LOAD | G_ZEXTLOAD | G_SEXTLOAD), Some((slot, offset)), _) => {
                let result = self.func.reg(inst, 0);
                let stored = self.func.mem(inst).ty;
                let ty = self.ty(result);
                let whole = if ty.is_scalar() { Type::scalar(8 * stored.bytes()) } else { ty };
                let mut value = self.read(slot, offset..offset + size, whole);
                if ty.is_scalar() {
                    value = self.resize(G_TRUNC, value, Type::scalar(stored.bits()));
                    value = self.resize(if opcode == G_SEXTLOAD { G_SEXT } else { G_ZEXT }, value, ty);
                }
                return self.func.replace(inst, COPY, operands![result, value]);
            }
            _ => self.move_block(inst, [from, to], size),
        }
        self.func.erase(inst);
    }

    /// A copy or a fill, slice by slice. All is read before anything is written, since the two may overlap.
    fn move_block(&mut self, inst: Inst, [from, to]: [Option<(StackSlot, i64)>; 2], size: i64) {
        let Some((slot, start)) = to.or(from) else { return };
        let [target, source] = self.func.regs_of(inst);
        let (&[.., Operand::Mem(store), Operand::Mem(load)] | &[.., Operand::Mem(store @ load)]) =
            self.func.operands(inst)
        else {
            return;
        };
        let store = MemAccess::store(Type::S8, store.get().align());
        let load = MemAccess::load(Type::S8, load.get().align());
        let mut values = Vec::new();
        for Slice { bytes, ty } in &self.survey.slices[self.survey.slices_in(slot, &(start..start + size))] {
            let part = bytes.start - start..bytes.end - start;
            let value = match from {
                Some((slot, offset)) => {
                    let variable = self.read(slot, offset + part.start..offset + part.end, *ty);
                    self.unary(COPY, variable)
                }
                None if !self.func.is(inst, Traits::LOADS) => self.repeat_byte(source, *ty),
                None => self.load_part(*ty, source, part.start as u64, load),
            };
            values.push((part, value));
        }
        for (part, value) in values {
            match to {
                Some((slot, offset)) => self.write(slot, offset + part.start..offset + part.end, value),
                None => self.store_part(value, target, part.start as u64, store),
            }
        }
    }

    fn repeat_byte(&mut self, byte: Reg, ty: Type) -> Reg {
        let scalar = Type::scalar(ty.bits());
        let byte = self.resize(G_ZEXT, byte, scalar);
        let ones = self.wide_constant(scalar, |_| u64::MAX / 0xff);
        let bits = self.binary(G_MUL, byte, ones);
        self.reinterpret(bits, ty)
    }

    /// The number of the lowest bit that `part` has in a value that fills `whole`.
    fn lowest_bit(&self, whole: &Range<i64>, part: &Range<i64>) -> u32 {
        8 * (if self.func.isa.big_endian { whole.end - part.end } else { part.start - whole.start }) as u32
    }

    /// Whether `slices` are the lanes of `ty`.
    fn are_lanes(&self, slices: &Range<usize>, ty: Type) -> bool {
        ty.is_vector()
            && self.survey.slices[slices.clone()].iter().all(|slice| slice.ty.bits() == ty.element().bits())
    }

    fn read(&mut self, slot: StackSlot, bytes: Range<i64>, ty: Type) -> Reg {
        let slices = self.survey.slices_in(slot, &bytes);
        let mut parts = SmallVec::<[Reg; 4]>::new();
        for index in slices.clone() {
            let variable = &mut self.variables[index];
            variable.may_be_unset |=
                variable.first_write.is_none_or(|home| !self.dominators.dominates(home, self.at.block));
            parts.push(variable.reg);
        }
        if let [only] = parts[..] {
            return self.reinterpret(only, ty);
        }
        if self.are_lanes(&slices, ty) {
            let lanes: Vec<Operand> =
                parts.iter().map(|&part| self.reinterpret(part, ty.element()).into()).collect();
            return self.value(G_BUILD_VECTOR, ty, &lanes);
        }
        let mut sum = self.constant(Type::scalar(ty.bits()), 0);
        for (part, index) in parts.into_iter().zip(slices) {
            let bits = self.as_scalar(part);
            let wide = self.resize(G_ZEXT, bits, Type::scalar(ty.bits()));
            let placed = self.shift(G_SHL, wide, self.lowest_bit(&bytes, &self.survey.slices[index].bytes));
            sum = self.binary(G_OR, sum, placed);
        }
        self.reinterpret(sum, ty)
    }

    fn write(&mut self, slot: StackSlot, bytes: Range<i64>, value: Reg) {
        let slices = self.survey.slices_in(slot, &bytes);
        let ty = self.ty(value);
        for (lane, index) in (0..).zip(slices.clone()) {
            let slice = &self.survey.slices[index];
            let part = if slices.len() == 1 {
                value
            } else if self.are_lanes(&slices, ty) {
                let lane = self.constant(Type::S32, lane);
                self.value(G_EXTRACT_VECTOR_ELT, ty.element(), operands![value, lane])
            } else {
                let bits = self.as_scalar(value);
                let lowered = self.shift(G_LSHR, bits, self.lowest_bit(&bytes, &slice.bytes));
                self.resize(G_TRUNC, lowered, Type::scalar(slice.ty.bits()))
            };
            let part = self.reinterpret(part, slice.ty);
            self.assign(index, part);
        }
    }

    fn assign(&mut self, slice: usize, value: Reg) {
        self.variables[slice].first_write.get_or_insert(self.at.block);
        self.inst(COPY, operands![self.variables[slice].reg, value]);
    }
}
