//! Keeping debug records true when the code that they speak of goes.

use crate::alias::{Base, Place, split};
use crate::code::with_constant;
use crate::copy::set_assignment;
use mirlin_mir::debug::{Key, Nodes, Operator, Terms, UNKNOWN_SIZE, extend};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Node, Opcode, Operand, Position, Reg, StackSlot, Type, operands};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use std::ops::Range;

/// The variable, and the offset and size of its fragment.
const HEAD: usize = 3;
/// In a `DBG_ASSIGN`, the index of the address, and of the first term.
const ADDRESS: usize = 4;
const ASSIGNED: usize = 6;
/// The most instructions that the expression for one lost value stands for, and the most terms of a record.
const MAX_DEPTH: u32 = 4;
const MAX_TERMS: usize = 32;

/// Some bytes of a variable, and where in a stack object they are.
#[derive(Clone)]
pub(crate) struct Home {
    record: Inst,
    variable: Node,
    /// The offset in the variable of the first of them.
    start: i64,
    bytes: Range<i64>,
}

impl Home {
    /// What a declaration or an assign record says, if `locate` finds its address in a stack object.
    pub fn of(
        func: &Function,
        nodes: &Nodes,
        record: Inst,
        locate: impl Fn(Reg) -> Option<(StackSlot, i64)>,
    ) -> Option<(StackSlot, Home)> {
        let &[Operand::Node(variable), Operand::Imm(start), Operand::Imm(size), ref rest @ ..] =
            func.operands(record)
        else {
            return None;
        };
        let start = start.get();
        let size = size.get();
        let (address, displacement) = match (func.opcode(record), rest) {
            (DBG_DECLARE, &[Operand::Reg(address)]) => (address, 0),
            (
                DBG_DECLARE,
                &[Operand::Reg(address), Operand::Imm(more), Operand::Operator(Operator::Plus)],
            )
            | (DBG_ASSIGN, &[_, Operand::Reg(address), Operand::Imm(more), ..]) => (address, more.get()),
            _ => return None,
        };
        let size = if size == 0 { nodes.size_of(variable)?.min(UNKNOWN_SIZE) as i64 - start } else { size };
        let (slot, offset) = locate(address)?;
        let first = offset.checked_add(displacement)?;
        Some((slot, Home { record, variable, start, bytes: first..first.checked_add(size)? }))
    }

    /// Tells this from the homes of other variables, and of other parts of this one.
    pub fn key(&self, func: &Function, nodes: &Nodes) -> (Node, Option<Node>, i64) {
        let call = func.loc(self.record).node().and_then(|location| nodes.node(location, Key::InlinedAt));
        (self.variable, call, self.bytes.start - self.start)
    }

    pub fn holds(&self, bytes: &Range<i64>) -> bool {
        self.bytes.start <= bytes.start && bytes.end <= self.bytes.end
    }

    /// Adds a record for those of its bytes that are at `bytes` of the object.
    pub fn describe(
        &self,
        func: &mut Function,
        at: Position,
        opcode: Opcode,
        bytes: &Range<i64>,
        rest: &[Operand],
    ) {
        let head =
            operands![self.variable, self.start + bytes.start - self.bytes.start, bytes.end - bytes.start];
        func.insert(Position { loc: func.loc(self.record), ..at }, opcode, &[head, rest].concat());
    }
}

/// What is left of a declaration or an assign record whose stack object is gone.
pub(crate) fn lose_home(func: &mut Function, record: Inst) {
    let operands = func.operands(record);
    match func.opcode(record) {
        DBG_ASSIGN => func.replace(record, DBG_VALUE, &[&operands[..HEAD], &operands[ASSIGNED..]].concat()),
        _ => func.erase(record),
    }
}

/// Moves the records of a block that is going to `at`, which other paths reach too. There they say "unknown".
pub(crate) fn forget(func: &mut Function, block: Block, at: Position) {
    let records: Vec<_> = func.insts(block).filter(|&inst| func.is_record(inst)).collect();
    for record in records {
        let head = func.operands(record)[..HEAD].to_vec();
        if func.opcode(record) != DBG_DECLARE {
            func.replace(record, DBG_VALUE, &head);
        }
        func.move_to(record, at);
    }
}

/// Says at `at` that the variables to which `block` assigns are unknown, for code that does its work without its records.
pub(crate) fn outdate(func: &mut Function, block: Block, at: Position) {
    let assigns = |&inst: &Inst| matches!(func.opcode(inst), DBG_VALUE | DBG_ASSIGN);
    for record in func.insts(block).filter(assigns).collect::<Vec<_>>() {
        let head = func.operands(record)[..HEAD].to_vec();
        func.insert(Position { loc: func.loc(record), ..at }, DBG_VALUE, &head);
    }
}

/// Repeats the value records of a block, but for those that a later one outdates, at the start of its only way on.
pub(crate) fn repeat(func: &mut Function, block: Block, successor: Block) {
    let records: Vec<_> = func.insts(block).filter(|&inst| func.is_record(inst)).collect();
    let is_plain = |&record: &Inst| func.opcode(record) == DBG_VALUE;
    if records.iter().all(is_plain) {
        let at = func.start_of(successor);
        for record in records {
            func.duplicate(record, at);
        }
    }
}

/// Writes each value that `is_lost` as an expression of those that it was made from, or else as unknown.
pub(crate) fn salvage(func: &mut Function, record: Inst, is_lost: &impl Fn(Reg) -> bool) {
    if !func.operands(record).iter().filter_map(|operand| operand.reg()).any(is_lost) {
        return;
    }
    let first_term = if func.opcode(record) == DBG_ASSIGN { ASSIGNED } else { HEAD };
    let mut head = func.operands(record)[..first_term].to_vec();
    let mut terms = Terms::new();
    if let Some(&[Operand::Reg(address), displacement]) = head.get(ADDRESS..).filter(|rest| !rest.is_empty())
        && is_lost(address)
    {
        let inner = with_constant(func, address, G_PTR_ADD).filter(|inner| !is_lost(inner.0));
        let (address, more) = inner.map_or((Operand::NoReg, 0), |(address, more)| (address.into(), more));
        let displacement = func.integer(more.wrapping_add_unsigned(func.int_word(displacement, 0)));
        head[ADDRESS..].copy_from_slice(&[address, displacement]);
    }
    for &term in &func.operands(record)[first_term..] {
        let known = term.reg().map_or(Some(smallvec![term]), |reg| express(func, reg, is_lost, 0));
        terms.extend(known.unwrap_or(smallvec![Operand::NoReg]));
    }
    let is_known = terms.len() <= MAX_TERMS && !terms.contains(&Operand::NoReg);
    if is_known {
        head.extend(terms);
    }
    func.replace(record, func.opcode(record), &head);
}

fn express(func: &Function, reg: Reg, is_lost: &impl Fn(Reg) -> bool, depth: u32) -> Option<Terms> {
    if !is_lost(reg) {
        return Some(smallvec![reg.into()]);
    }
    if depth >= MAX_DEPTH {
        return None;
    }
    let def = func.def(reg)?;
    let ty = func.ty(reg);
    let is_word = |ty: Type| !ty.is_vector() && ty.bits() <= func.isa.pointer_bits;
    let input = |index: usize| {
        let input = func.reg(def, index);
        if is_word(func.ty(input)) && is_word(ty) { express(func, input, is_lost, depth + 1) } else { None }
    };
    let operator = match func.opcode(def) {
        opcode if opcode == G_CONSTANT || opcode == G_FCONSTANT && ty.bits() <= 64 => {
            return Some(smallvec![func.bits_operand(def)?]);
        }
        G_GLOBAL_VALUE => return Some(smallvec![func.operand(def, 1)]),
        COPY => return express(func, func.reg(def, 1), is_lost, depth + 1),
        opcode @ (G_ZEXT | G_SEXT | G_TRUNC | G_PTRTOINT | G_INTTOPTR) => {
            let mut terms = input(1)?;
            extend(&mut terms, func.isa, func.ty(func.reg(def, 1)).bits().min(ty.bits()), opcode == G_SEXT);
            return Some(terms);
        }
        G_ADD | G_PTR_ADD => Operator::Plus,
        G_SUB => Operator::Minus,
        G_MUL => Operator::Mul,
        G_AND => Operator::And,
        G_OR => Operator::Or,
        G_XOR => Operator::Xor,
        _ => return None,
    };
    Some(input(1)?.into_iter().chain(input(2)?).chain([operator.into()]).collect())
}

/// One more than the highest id of an assignment in a function.
pub(crate) fn free_id(func: &Function) -> u32 {
    let on_stores = func.debug.iter().flat_map(|debug| debug.assignments.values().copied());
    let records = func.records().filter(|&inst| func.opcode(inst) == DBG_ASSIGN);
    on_stores
        .chain(records.map(|record| func.imm(record, HEAD) as u32))
        .filter(|&id| id != u32::MAX)
        .max()
        .map_or(0, |id| id + 1)
}

/// The variables that live in stack objects, for a pass that removes stores to them.
pub(crate) struct Residents {
    homes: FxHashMap<StackSlot, Vec<(Home, Reg)>>,
    next_id: u32,
}

impl Residents {
    pub fn new(func: &Function, nodes: &Nodes) -> Residents {
        let mut homes = FxHashMap::<_, Vec<_>>::default();
        let mut seen = FxHashSet::default();
        let locate = |address: Reg| {
            if let (Base::Slot(slot), offset) = split(func, address) { Some((slot, offset)) } else { None }
        };
        for record in func.records() {
            let Some((slot, home)) = Home::of(func, nodes, record, locate) else { continue };
            // Each declaration counts, since each must become an assign record.
            if seen.insert((slot, home.key(func, nodes), home.start)) || func.opcode(record) == DBG_DECLARE {
                let index = if func.opcode(record) == DBG_DECLARE { HEAD } else { ADDRESS };
                homes.entry(slot).or_default().push((home, func.reg(record, index)));
            }
        }
        Residents { homes, next_id: free_id(func) }
    }

    fn new_id(&mut self) -> u32 {
        self.next_id = self.next_id.saturating_add(1);
        self.next_id - 1
    }

    /// Says that the variables in `slot` get what `store` writes to `place`, though their home does not.
    pub fn outdate(&mut self, func: &mut Function, store: Inst, slot: StackSlot, place: &Place) {
        let size = if place.base == Base::Slot(slot) { place.size } else { None };
        let written = size.map(|size| place.offset..place.offset.saturating_add(size.into()));
        for (home, address) in self.homes.get(&slot).cloned().into_iter().flatten() {
            let displacement = |bytes: &Range<i64>| bytes.start - split(func, address).1;
            let bytes = written.clone().map_or(home.bytes.clone(), |written| {
                written.start.max(home.bytes.start)..written.end.min(home.bytes.end)
            });
            if bytes.is_empty() {
                continue;
            }
            let [to_home, to_bytes] =
                [&home.bytes, &bytes].map(displacement).map(|distance| func.integer(distance));
            if func.opcode(home.record) == DBG_DECLARE {
                let birth = self.birth_of(func, address);
                let head = &func.operands(home.record)[..HEAD];
                func.replace(
                    home.record,
                    DBG_ASSIGN,
                    &[head, operands![i64::from(birth), address, to_home]].concat(),
                );
            }
            let mut rest = operands![i64::from(self.new_id()), address, to_bytes].to_vec();
            let is_whole = func.opcode(store) == G_STORE && written.as_ref() == Some(&bytes);
            rest.extend(is_whole.then(|| func.operand(store, 0)));
            home.describe(func, func.before(store), DBG_ASSIGN, &bytes, &rest);
        }
    }

    /// The id of the making of the object that `address` is in.
    fn birth_of(&mut self, func: &mut Function, address: Reg) -> u32 {
        let bases =
            std::iter::successors(Some(address), |&pointer| Some(with_constant(func, pointer, G_PTR_ADD)?.0));
        let making = bases.last().and_then(|base| func.def(base)).expect("a home has a G_FRAME_INDEX");
        let id = crate::copy::assignment(func, making).unwrap_or_else(|| self.new_id());
        set_assignment(func, making, Some(id));
        id
    }
}
