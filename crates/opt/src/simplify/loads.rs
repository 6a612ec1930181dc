//! Loads of what is known: constant data, or what an earlier access has read or written.
//!
//! The last access to each address is remembered. Only when a load finds one are the writes between the two looked at.

use super::Simplifier;
use crate::alias::{Access, Aliases, Base, Place};
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Function, Inst, MemAccess, Operand, Reg, SymbolFlag, SymbolKind, SymbolRef, Type, operands,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most blocks and writes that are looked at for one load.
const MAX_STEPS: usize = 100;

#[derive(Clone, Copy)]
struct Known {
    value: Reg,
    block: Block,
    /// The index of the first write after it.
    since: usize,
}

#[derive(Default)]
pub(super) struct Memory {
    /// The instructions that may write, block by block, and the index of the next that the walk will come to.
    writes: Vec<Inst>,
    by_block: SecondaryMap<Block, Range<usize>>,
    next: usize,
    known: FxHashMap<(Base, i64, u32), Known>,
    /// The blocks that a search has yet to look at, and the last load whose search has met each.
    work: Vec<Block>,
    seen: SecondaryMap<Block, Option<Inst>>,
}

impl Memory {
    pub fn new(func: &Function, cfg: &Cfg, aliases: &Aliases<'_>) -> Memory {
        let mut memory = Memory::default();
        for &block in cfg.order() {
            let start = memory.writes.len();
            memory.writes.extend(func.insts(block).filter(|&inst| aliases.writes(func, inst)));
            memory.by_block[block] = start..memory.writes.len();
        }
        memory
    }

    pub fn enter(&mut self, block: Block) {
        self.next = self.by_block[block].start;
    }
}

impl Simplifier<'_> {
    /// The place of a load or store of a whole register.
    fn whole_access(&self, inst: Inst) -> Option<Place> {
        let [value, pointer] = self.func.regs_of(inst);
        let MemAccess { ty, class, .. } = self.func.mem(inst);
        let is_whole = ty.bits() == self.func.ty(value).bits() && ty.bits().is_multiple_of(8);
        is_whole.then(|| Place { class, ..self.aliases.place(self.func, pointer, Some(ty.bytes())) })
    }

    fn remember(&mut self, place: &Place, value: Reg) -> Option<Known> {
        let known = Known { value, block: self.at.block, since: self.memory.next };
        self.memory.known.insert((place.base, place.offset, place.size?), known)
    }

    pub(super) fn effect(&mut self, inst: Inst) {
        let access = Access::of(self.func, inst);
        match (self.func.opcode(inst), access.and_then(|access| access.size)) {
            (G_CALL, _) => self.call_directly(inst),
            (G_MEMCPY | G_MEMMOVE, Some(size @ (1 | 2 | 4 | 8))) => {
                let [to, from] = self.func.regs_of(inst);
                let load = self.func.mem(inst);
                let ty = Type::scalar(8 * size);
                let Operand::Mem(store) = self.func.operand(inst, 4) else { return };
                let value = self.load_part(ty, from, 0, MemAccess::load(ty, load.align()));
                self.func.replace(
                    inst,
                    G_STORE,
                    operands![value, to, MemAccess::store(ty, store.get().align())],
                );
            }
            _ => {}
        }
        self.memory.next += usize::from(self.memory.writes.get(self.memory.next) == Some(&inst));
        if access.is_some()
            && self.func.opcode(inst) == G_STORE
            && let Some(place) = self.whole_access(inst)
        {
            self.remember(&place, self.func.reg(inst, 0));
        }
    }

    fn call_directly(&mut self, call: Inst) {
        let address =
            self.func.call(call).0.reg().and_then(|callee| self.func.def_with(callee, G_GLOBAL_VALUE));
        if let Some(Operand::Symbol(to)) = address.map(|address| self.func.operand(address, 1))
            && let data = &self.program.symbols()[to.symbol]
            && to.offset == 0
            && data.kind == SymbolKind::Function
        {
            self.func.inputs_mut(call)[0] = to.into();
            self.changed = true;
        }
    }

    pub(super) fn load(&mut self, inst: Inst) -> Option<Reg> {
        let place = self.whole_access(inst)?;
        let result = self.func.reg(inst, 0);
        let ty = self.ty(result);
        if let Some(value) = self.read_constant(&place, ty) {
            return Some(value);
        }
        let earlier =
            self.remember(&place, result).filter(|earlier| self.still_holds(inst, earlier, &place))?;
        self.remember(&place, earlier.value);
        Some(self.reinterpret(earlier.value, ty))
    }

    /// Whether every path to `load` has passed `earlier`, and has not written `place` since.
    fn still_holds(&mut self, load: Inst, earlier: &Known, place: &Place) -> bool {
        let func = &*self.func;
        let memory = &mut self.memory;
        let here = self.at.block;
        let mut steps = 0;
        let mut is_clear = |writes: &[Inst]| {
            steps += 1 + writes.len();
            steps <= MAX_STEPS && !writes.iter().any(|&write| self.aliases.may_change(func, write, place))
        };
        if earlier.block == here {
            return is_clear(&memory.writes[earlier.since..memory.next]);
        }
        if !self.dominators.dominates(earlier.block, here)
            || !is_clear(&memory.writes[earlier.since..memory.by_block[earlier.block].end])
            || !is_clear(&memory.writes[memory.by_block[here].start..memory.next])
        {
            return false;
        }
        memory.work.clear();
        memory.work.push(here);
        memory.seen[earlier.block] = Some(load);
        while let Some(block) = memory.work.pop() {
            for &from in self.cfg.preds(block) {
                let is_new = memory.seen[from].replace(load) != Some(load);
                if !is_clear(if is_new { &memory.writes[memory.by_block[from].clone()] } else { &[] }) {
                    return false;
                }
                if is_new {
                    memory.work.push(from);
                }
            }
        }
        true
    }

    fn read_constant(&mut self, place: &Place, ty: Type) -> Option<Reg> {
        let Base::Symbol(symbol) = place.base else { return None };
        if self.program.symbols()[symbol].externally_initialized {
            return None;
        }
        let data = self
            .program
            .data(symbol)
            .filter(|data| !data.writable && self.aliases.exists(self.func, place))?;
        let start = place.offset as u64;
        let size = u64::from(ty.bytes());
        let next =
            data.addresses.partition_point(|address| address.offset + u64::from(address.size) <= start);
        if let Some(address) = data.addresses.get(next).filter(|address| address.offset < start + size) {
            let is_whole = (address.offset, u64::from(address.size), address.minus) == (start, size, None);
            let is_plain = self.program.symbols()[address.symbol].kind != SymbolKind::ThreadLocal;
            let to = SymbolRef {
                symbol: address.symbol,
                offset: address.addend.try_into().ok()?,
                flag: SymbolFlag::NONE,
            };
            return (is_whole && is_plain && ty.is_pointer())
                .then(|| self.value(G_GLOBAL_VALUE, ty, operands![to]));
        }
        let byte = |index: u64| {
            let at = start + if self.func.isa.big_endian { index } else { size - 1 - index };
            i64::from(data.bytes.get(at))
        };
        let bits = crate::identities::is_narrow(ty)
            .then(|| (0..size).fold(0, |bits, index| bits << 8 | byte(index)))?;
        Some(self.constant(ty, bits))
    }
}
