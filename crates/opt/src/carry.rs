//! Keeping in a register what one iteration of a loop stores and the next loads.
//!
//! The store stays. So memory is as it was for a debugger, a signal handler and every exit, but no iteration waits for it.

use crate::alias::{Access, Aliases, Base, Place, split};
use crate::code::{graph, is_hint, one_way};
use crate::loops::{self, Loop};
use crate::program::Program;
use mirlin_mir::analysis::Dominators;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Function, Inst, MemAccess, Opcode, Reg, Result, Traits, operands};

/// A loop with more accesses than this is left alone, and one gives up only so many loads.
const MAX_ACCESSES: usize = 64;
const MAX_CARRIED: usize = 6;

struct Carry {
    load: Inst,
    /// What the iteration before has stored.
    value: Reg,
    /// The first iteration's address, as a pointer and an offset.
    start: (Reg, i64),
}

struct Search<'a> {
    func: &'a Function,
    aliases: &'a Aliases<'a>,
    dominators: &'a Dominators<'a>,
    header: Block,
    entry: Block,
    latch: Block,
    /// Its loads and all that may write, in reverse post-order.
    accesses: Vec<Inst>,
}

pub fn carry_loads(func: &mut Function, program: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let mut found = loops::find(func, &cfg, cfg.loops());
    found.retain(|found| {
        found.is_innermost
            && found.blocks.iter().any(|&block| func.insts(block).any(|inst| func.opcode(inst) == G_STORE))
    });
    if found.is_empty() {
        return Ok(false);
    }
    let aliases = Aliases::new(func, &cfg, program);
    let dominators = Dominators::new(&cfg);
    let mut chosen = Vec::new();
    for Loop { header, blocks, entries, latches, .. } in found {
        let (&[entry], &[latch]) = (&entries[..], &latches[..]) else { continue };
        let insts = blocks.iter().flat_map(|&block| func.insts(block));
        let accesses: Vec<_> =
            insts.filter(|&inst| func.opcode(inst) == G_LOAD || aliases.writes(func, inst)).collect();
        // A cycle with two ways in may run a later access first.
        let goes_back = |&block: &Block| {
            cfg.succs(block)
                .iter()
                .any(|&next| next != header && blocks.contains(&next) && cfg.rank(next) <= cfg.rank(block))
        };
        // With a call in the loop, the value would be spilled instead.
        let calls = accesses.iter().any(|&inst| func.opcode(inst) == G_CALL);
        if accesses.len().max(blocks.len()) > MAX_ACCESSES
            || calls
            || one_way(func, entry).is_none()
            || blocks.iter().any(goes_back)
        {
            continue;
        }
        let search =
            Search { func, aliases: &aliases, dominators: &dominators, header, entry, latch, accesses };
        let carries = (0..search.accesses.len()).filter_map(|index| search.carry(index));
        chosen.extend(carries.take(MAX_CARRIED).map(|carry| (carry, [entry, header, latch])));
    }
    for &(Carry { load, value, start: (pointer, offset) }, [entry, header, latch]) in &chosen {
        let result = func.reg(load, 0);
        let ty = func.ty(result);
        let access = MemAccess { class: 0, ..func.mem(load) };
        let mut out = func.cursor(func.before_terminators(entry));
        let address = out.offset(pointer, offset);
        let first = out.value(G_LOAD, ty, operands![address, access]);
        let carried =
            func.insert_value(func.start_of(header), G_PHI, ty, operands![first, entry, value, latch]).1;
        func.replace(load, COPY, operands![result, carried]);
    }
    Ok(!chosen.is_empty())
}

impl Search<'_> {
    /// The place of a plain load or store of a whole register.
    fn place(&self, inst: Inst, opcode: Opcode) -> Option<Place> {
        let func = self.func;
        let access = Access::of(func, inst).filter(|_| func.opcode(inst) == opcode)?;
        let is_whole =
            func.mem(inst).ty == func.ty(func.reg(inst, 0)) && func.mem(inst).ty.bits().is_multiple_of(8);
        is_whole.then(|| self.aliases.accessed(func, func.reg(inst, 1), access))
    }

    /// Where `load` first reads, and how far that moves in an iteration.
    fn motion(&self, load: Inst, place: &Place) -> Option<((Reg, i64), i64)> {
        let func = self.func;
        let pointer = func.reg(load, 1);
        if self.dominators.dominates(func.block_of(func.def(pointer)?), self.entry) {
            return Some(((pointer, 0), 0));
        }
        let Base::Value(base) = place.base else { return None };
        let phi = func.def_with(base, G_PHI).filter(|&phi| func.block_of(phi) == self.header)?;
        let (from, step) = split(func, func.phi_input(phi, self.latch)?);
        (from == place.base).then_some(((func.phi_input(phi, self.entry)?, place.offset), step))
    }

    /// Whether `load` may be made before the loop.
    fn is_safe_early(&self, load: Inst, place: &Place) -> bool {
        let func = self.func;
        let may_stop = |inst: Inst| {
            func.has_effect(inst)
                && !is_hint(func, inst)
                && !func.is(inst, Traits::TERMINATOR)
                && Access::of(func, inst).is_none()
        };
        let is_certain = func.insts(self.header).find(|&inst| inst == load || may_stop(inst)) == Some(load);
        is_certain
            || self.aliases.exists(func, place)
                && self.aliases.is_aligned(func, place, func.mem(load).align())
    }

    fn carry(&self, index: usize) -> Option<Carry> {
        let func = self.func;
        let load = self.accesses[index];
        let place = self.place(load, G_LOAD)?;
        let (start, step) = self.motion(load, &place)?;
        let next = Place { offset: place.offset.wrapping_add(step), ..place };
        let changes = |inst: Inst, place: &Place| {
            self.aliases.writes(func, inst) && self.aliases.may_change(func, inst, place)
        };
        let store = *self.accesses[index..].iter().rfind(|&&inst| changes(inst, &next))?;
        let value =
            self.place(store, G_STORE).filter(|stored| stored.covers(&next)).map(|_| func.reg(store, 0))?;
        (func.ty(value) == func.ty(func.reg(load, 0))
            && self.dominators.dominates(func.block_of(store), self.latch)
            && self.is_safe_early(load, &place)
            && !self.accesses[..index].iter().any(|&inst| changes(inst, &place)))
        .then_some(Carry { load, value, start })
    }
}
