//! Locations as DWARF's operations.

use super::places::{Holder, Places};
use gimli::write::Expression;
use gimli::{DwOp, Register, constants as dw};
use mirlin_mir::debug::{Location, Operator};
use mirlin_mir::{Bank, Function, Isa, Operand, Symbol, SymbolKind, SymbolTable};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// The most bytes of a constant that are spelled out.
const MAX_CONSTANT: u64 = 256;

#[derive(Clone, PartialEq)]
pub(super) enum Op {
    Plain(DwOp),
    Constant(i64),
    /// The location that is a register; and a register's value, now and on entry to the function.
    In(u16),
    Value(u16),
    EntryValue(u16),
    /// An address, from the canonical frame address.
    Frame(i64),
    Address(Symbol, i64),
    Bytes(SmallVec<[u8; 8]>),
    Piece(u64),
}

pub(super) type Ops = SmallVec<[Op; 2]>;

impl Op {
    /// The bytes `wanted` of a number that lies at `whole`.
    pub fn constant_bytes(isa: &Isa, value: i64, whole: &Range<u64>, wanted: &Range<u64>) -> Option<Op> {
        let significance = |at: u64| if isa.big_endian { whole.end - 1 - at } else { at - whole.start };
        let bytes = wanted.clone().map(|at| (value >> (8 * significance(at)).min(63)) as u8);
        (wanted.end - wanted.start <= MAX_CONSTANT).then(|| Op::Bytes(bytes.collect()))
    }
}

pub(super) fn to_expression(ops: &[Op]) -> Expression {
    let mut out = Expression::new();
    for op in ops {
        match *op {
            Op::Plain(op) => out.op(op),
            Op::Constant(value @ 0..) => out.op_constu(value as u64),
            Op::Constant(value) => out.op_consts(value),
            Op::In(reg) => out.op_reg(Register(reg)),
            Op::Value(reg) => out.op_breg(Register(reg), 0),
            Op::EntryValue(reg) => out.op_entry_value(to_expression(&[Op::In(reg)])),
            Op::Frame(offset) => out.op_fbreg(offset),
            Op::Address(symbol, offset) => out.op_addr(super::symbol_address(symbol, offset)),
            Op::Bytes(ref bytes) => out.op_implicit_value(bytes[..].into()),
            Op::Piece(size) => out.op_piece(size),
        }
    }
    out
}

/// Puts the location of a variable together from its first byte on.
pub(super) struct Pieces {
    ops: Ops,
    done: u64,
    size: u64,
}

impl Pieces {
    pub fn new(size: u64) -> Pieces {
        Pieces { ops: Ops::new(), done: 0, size }
    }

    pub fn add(&mut self, bytes: Range<u64>, ops: impl IntoIterator<Item = Op>) {
        if bytes.start >= self.done && bytes.end <= self.size {
            self.ops.extend((bytes.start > self.done).then(|| Op::Piece(bytes.start - self.done)));
            self.ops.extend(
                ops.into_iter().chain((bytes != (0..self.size)).then(|| Op::Piece(bytes.end - bytes.start))),
            );
            self.done = bytes.end;
        }
    }

    /// An unknown end needs a piece too, or gdb would show zeros there.
    pub fn finish(mut self) -> Option<Ops> {
        self.ops.extend((self.done < self.size).then(|| Op::Piece(self.size - self.done)));
        (self.done > 0).then_some(self.ops)
    }
}

/// Describes locations at one place in the code.
pub(super) struct Describer<'a> {
    pub func: &'a Function,
    pub symbols: &'a SymbolTable,
    pub places: &'a Places<'a>,
    /// The register or spill slot that has a value.
    pub holder: &'a dyn Fn(Operand) -> Option<Holder>,
    /// The stack objects whose memory cannot be trusted here.
    pub unsettled: &'a [Operand],
    /// Whether an argument that is gone may be asked of the caller.
    pub has_entry_values: bool,
}

impl Describer<'_> {
    /// Adds what `location` says of `bytes` of a variable.
    pub fn describe(&self, location: &Location, bytes: Range<u64>, pieces: &mut Pieces) {
        match location {
            Location::Memory(address) if address.iter().any(|term| self.unsettled.contains(term)) => {}
            Location::Memory(address) => {
                if let Some(mut ops) = self.compute(address) {
                    push(&mut ops, Op::Constant(bytes.start as i64));
                    push(&mut ops, Op::Plain(dw::DW_OP_plus));
                    pieces.add(bytes, ops);
                }
            }
            Location::Values(parts) => {
                for (whole, terms) in parts {
                    let wanted = whole.start.max(bytes.start)..whole.end.min(bytes.end);
                    // gdb puts a pair together by itself only for a whole variable.
                    if let Some(words) = self.pair(terms, whole)
                        && *whole != (0..pieces.size)
                    {
                        for (start, reg) in (whole.start..).step_by(4).zip(words) {
                            if wanted.start <= start && start + 4 <= wanted.end {
                                pieces.add(start..start + 4, [Op::In(reg)]);
                            }
                        }
                    } else if let Some(ops) =
                        (!wanted.is_empty()).then(|| self.value(terms, whole, &wanted)).flatten()
                    {
                        pieces.add(wanted, ops);
                    }
                }
            }
        }
    }

    /// If a value is in a pair of float registers, those that have its first and its second word in memory.
    fn pair(&self, terms: &[Operand], whole: &Range<u64>) -> Option<[u16; 2]> {
        let isa = self.func.isa;
        if isa.float_pairs
            && whole.end - whole.start == 8
            && let [term] = *terms
            && let Holder::Register(index) = (self.holder)(term)?
            && let (low, Bank::Fpr) = self.places.register(index)
        {
            return Some(if isa.big_endian { [low + 1, low] } else { [low, low + 1] });
        }
        None
    }

    fn value(&self, terms: &[Operand], whole: &Range<u64>, wanted: &Range<u64>) -> Option<Ops> {
        let isa = self.func.isa;
        let size = whole.end - whole.start;
        match *terms {
            [term] if let Some(value) = self.func.value_of(term) => {
                return Some(smallvec![Op::constant_bytes(isa, value, whole, wanted)?]);
            }
            [term @ (Operand::Reg(_) | Operand::Phys(_))] => match (self.holder)(term) {
                Some(Holder::Register(index)) if wanted == whole => {
                    return Some(smallvec![Op::In(self.places.register(index).0)]);
                }
                // A whole register is spilled.
                Some(Holder::Slot(slot)) => {
                    let object = self.func.frame.objects[slot];
                    let skipped = if isa.big_endian { object.size.checked_sub(size)? } else { 0 };
                    return Some(smallvec![Op::Frame(
                        object.offset + (skipped + wanted.start - whole.start) as i64
                    )]);
                }
                _ => {}
            },
            _ => {}
        }
        if size > isa.word().bytes().into() {
            return None;
        }
        let mut ops = self.compute(terms)?;
        let below = if isa.big_endian { whole.end - wanted.end } else { wanted.start - whole.start };
        if below > 0 {
            ops.extend([Op::Constant(8 * below as i64), Op::Plain(dw::DW_OP_shr)]);
        }
        ops.push(Op::Plain(dw::DW_OP_stack_value));
        Some(ops)
    }

    /// The operations that leave the value of `terms` on the stack.
    pub fn compute(&self, terms: &[Operand]) -> Option<Ops> {
        let isa = self.func.isa;
        let objects = &self.func.frame.objects;
        let mut ops = Ops::new();
        for &term in terms {
            let op = match (term, (self.holder)(term)) {
                _ if let Some(value) = self.func.value_of(term) => Op::Constant(value),
                (Operand::Operator(operator), _) => Op::Plain(operation(operator)),
                // An object that the code never uses has no place.
                (Operand::Stack(slot), _) if objects[slot].fixed || objects[slot].offset != 0 => {
                    Op::Frame(objects[slot].offset)
                }
                (Operand::Symbol(to), _)
                    if self.symbols[to.symbol].defined
                        && self.symbols[to.symbol].kind != SymbolKind::ThreadLocal =>
                {
                    Op::Address(to.symbol, to.offset.into())
                }
                (_, Some(Holder::Register(index))) if let (reg, Bank::Gpr) = self.places.register(index) => {
                    Op::Value(reg)
                }
                (_, Some(Holder::Slot(slot)))
                    if !isa.big_endian || objects[slot].size == isa.word().bytes().into() =>
                {
                    ops.push(Op::Frame(objects[slot].offset));
                    Op::Plain(dw::DW_OP_deref)
                }
                (Operand::Phys(reg), _) if self.has_entry_values && isa.bank_of(reg) == Some(Bank::Gpr) => {
                    Op::EntryValue(isa.reg(reg).dwarf)
                }
                _ => return None,
            };
            push(&mut ops, op);
        }
        (!ops.is_empty()).then_some(ops)
    }
}

/// Appends an operation, and folds the addition of a constant where that is easy.
fn push(ops: &mut Ops, op: Op) {
    match (&mut ops[..], op) {
        (
            [.., Op::Frame(offset) | Op::Address(_, offset), Op::Constant(added)],
            Op::Plain(dw::DW_OP_plus),
        ) => {
            *offset = offset.wrapping_add(*added);
            ops.pop();
        }
        ([_, .., Op::Constant(0)], Op::Plain(dw::DW_OP_plus)) => drop(ops.pop()),
        (_, op) => ops.push(op),
    }
}

#[rustfmt::skip]
fn operation(operator: Operator) -> DwOp {
    use dw::{DW_OP_plus, DW_OP_minus, DW_OP_mul, DW_OP_div, DW_OP_and, DW_OP_or, DW_OP_xor, DW_OP_shl, DW_OP_shr, DW_OP_shra, DW_OP_not, DW_OP_neg, DW_OP_eq, DW_OP_ne, DW_OP_lt, DW_OP_le, DW_OP_gt, DW_OP_ge, DW_OP_over, DW_OP_deref};
    [
        DW_OP_plus, DW_OP_minus, DW_OP_mul, DW_OP_div, DW_OP_and, DW_OP_or, DW_OP_xor, DW_OP_shl, DW_OP_shr, DW_OP_shra,
        DW_OP_not, DW_OP_neg, DW_OP_eq, DW_OP_ne, DW_OP_lt, DW_OP_le, DW_OP_gt, DW_OP_ge, DW_OP_over, DW_OP_deref,
    ][operator as usize]
}
