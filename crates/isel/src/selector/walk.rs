//! The walk. Blocks go in post-order and instructions from the bottom, so uses are selected before definitions.
//! A pattern folds a definition by reading it instead of asking for its register; one that nobody asks for dies.

use super::{Patterns, Selector, Usage};
use crate::hoisted::Hoisted;
use crate::salvage::Salvage;
use crate::sinking::{Reader, Sinking};
use crate::{common, lanes};
use mirlin_mir::analysis::Loops;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, EntityRef, Error, Function, Inst, Operand, Position, Result, Traits, Trap, Type, edit,
};
use mirlin_target::Context;
use rustc_hash::FxHashMap;

/// Needs a legalized function with banks. Gives a selected one.
pub fn select_instructions<P: Patterns>(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let cfg = edit::remove_unreachable(func);
    let at = Position::end_of(func.layout[0]);
    let unknown = Loops::default();
    let loops = if cx.optimize { cfg.loops() } else { &unknown };
    let hoisted = Hoisted::new(func, &cfg, loops, P::HOISTS_INTEGERS);
    let mut selector = Selector {
        func,
        cx,
        usage: Vec::new(),
        epochs: Vec::new(),
        root: Inst::new(0),
        above: None,
        at,
        epoch: 0,
        last_epoch: 0,
        reader: Reader::default(),
        shares: false,
        joins: false,
        barrier: None,
        time: 0,
        sinking: (cx.optimize && cfg.order().len() > 1).then(|| Sinking::new(&cfg)),
        materialize: P::materialize,
        flags_may_be_live: false,
        low_half: P::LOW_HALF,
        pool: FxHashMap::default(),
        scratch: None,
        loops,
        hoisted,
    };
    for &block in cfg.order() {
        selector.copy_constants_for_phis(&cfg, block);
    }
    selector.survey::<P>()?;
    let salvage = Salvage::prepare(selector.func, cx);
    for &block in cfg.order().iter().rev() {
        selector.select_block::<P>(block)?;
    }

    if let Some(salvage) = salvage {
        salvage.apply(&mut selector);
    }
    let isa = func.isa;
    // By bank, and by the logarithm of the number of 32-bit words.
    let classes = [Bank::Gpr, Bank::Fpr].map(|bank| [0, 1, 2, 3].map(|log| isa.class_for(bank, 32 << log)));
    for data in func.regs.values_mut() {
        if let Some(bank) = data.bank.take() {
            let log = (data.ty.bits() / 32).trailing_zeros();
            data.class = data.class.or(classes[bank as usize].get(log as usize).copied().flatten());
        }
        data.ty = Type::NONE;
    }
    Ok(())
}

impl Selector<'_> {
    /// Counts uses, numbers the stretches between effects, and checks that every type has a register.
    fn survey<P: Patterns>(&mut self) -> Result<()> {
        let func = &*self.func;
        let mut epoch = 0;
        self.usage.resize(func.regs.len(), Usage::default());
        self.epochs.resize(func.inst_capacity(), 0);
        for &block in &func.layout {
            for inst in func.insts(block) {
                for data in func.defs(inst).iter().filter_map(|def| def.reg()).map(|reg| &func.regs[reg]) {
                    if !common::fills_register(func.isa, data)
                        && (data.class.is_none() || func.is(inst, Traits::GENERIC))
                    {
                        return Err(Error::at(
                            inst,
                            format!("the type {} is not legal on this target", data.ty),
                        ));
                    }
                }
                if !func.is(inst, Traits::GENERIC | Traits::PSEUDO) {
                    self.flags_may_be_live |=
                        P::FLAGS.is_some_and(|flags| func.desc(inst).implicit_uses.contains(&flags));
                }
                for reg in func.inputs(inst).iter().filter_map(|input| input.reg()) {
                    self.usage[reg.index()].count += 1;
                }
                if func.is_phi(inst) {
                    for (reg, from) in func.phi_inputs(inst) {
                        let usage = &mut self.usage[reg.index()];
                        usage.needed = true;
                        usage.readers.add(
                            self.sinking
                                .as_ref()
                                .map(|sinking| sinking.reader(from, false))
                                .unwrap_or_default(),
                        );
                    }
                }
                self.epochs[inst.index()] = epoch;
                epoch += u32::from(self.must_run(inst));
            }
            epoch += 1;
        }
        Ok(())
    }

    fn select_block<P: Patterns>(&mut self, block: Block) -> Result<()> {
        let reader = |s: &Self, is_early: bool| {
            s.sinking.as_ref().map(|sinking| sinking.reader(block, is_early)).unwrap_or_default()
        };
        let [late, early] = [false, true].map(|is_early| reader(self, is_early));
        let first_terminator = self.func.first_terminator(block);
        let mut here = if first_terminator.is_some() { late } else { early };
        self.hoisted.forget_recent();
        self.stop_sinking();
        self.barrier = None;
        let mut next = self.func.last(block);
        while let Some(inst) = next {
            next = self.func.prev(inst);
            let opcode = self.func.opcode(inst);
            let must_run = self.must_run(inst);
            let is_needed = |def: &Operand| def.reg().is_some_and(|reg| self.is_needed(reg));
            if !must_run && !self.func.defs(inst).iter().any(is_needed) {
                self.func.erase(inst);
                continue;
            }
            (self.root, self.above, self.at) = (inst, next, self.func.before(inst));
            self.time += 1;
            if !must_run && let Some(place) = self.better_place(inst) {
                self.select_into::<P>(inst, place)?;
                continue;
            }
            self.epoch = self.epochs.get(inst.index()).copied().unwrap_or(0);
            self.reader = here;
            self.shares = self.cx.optimize && opcode != COPY;
            let is_barrier = must_run && !self.is_plain_store(inst);
            self.joins = self.cx.optimize && !is_barrier;
            self.select::<P>(inst)?;
            // It may be a call, past which values would have to be saved, or change how floats round.
            if is_barrier {
                self.barrier = self.below_above();
                self.stop_sinking();
            }
            if Some(inst) == first_terminator {
                here = early;
                self.last_epoch = self.epoch;
                if let (G_BRCOND | G_BR, Some(first), Some(sinking)) =
                    (opcode, self.barrier, &mut self.sinking)
                {
                    sinking.enter(self.func, self.loops, block, first);
                }
            } else if is_barrier {
                self.hoisted.forget_recent();
            }
        }
        Ok(())
    }

    #[inline]
    fn is_plain_store(&self, inst: Inst) -> bool {
        self.func.opcode(inst) == G_STORE && self.func.packed_access(inst).is_plain()
    }

    fn stop_sinking(&mut self) {
        if let Some(sinking) = &mut self.sinking {
            sinking.stop();
        }
    }

    #[inline]
    fn better_place(&self, inst: Inst) -> Option<Position> {
        let &[Operand::Reg(result)] = self.func.defs(inst) else { return None };
        let place = self.sinking.as_ref()?.place(self.func, inst, self.usage[result.index()].readers)?;
        let is_fixed = match self.func.opcode(inst) {
            G_PHI | G_OPAQUE | G_INTRINSIC => true,
            COPY => self.func.operand(inst, 1).reg().is_none(),
            _ => self.func.is(inst, Traits::LOADS) && self.epochs[inst.index()] != self.last_epoch,
        };
        (!is_fixed && !self.flags_may_be_live).then_some(place)
    }

    /// To a debugger, the instructions belong to the statement at `place`, and see the variables as that does.
    fn select_into<P: Patterns>(&mut self, inst: Inst, place: Position) -> Result<()> {
        let end = self.func.next(inst);
        self.epoch = self.last_epoch;
        self.reader =
            self.sinking.as_ref().map(|sinking| sinking.reader(place.block, false)).unwrap_or_default();
        self.shares = false;
        self.joins = false;
        self.select::<P>(inst)?;
        if place.before == end {
            return Ok(());
        }
        while let Some(emitted) = self.below_above().filter(|&emitted| Some(emitted) != end) {
            self.func.move_to(emitted, place);
            self.func.set_loc(emitted, place.loc);
        }
        Ok(())
    }

    #[inline]
    fn select<P: Patterns>(&mut self, inst: Inst) -> Result<()> {
        match (self.func.opcode(inst), self.func.operands(inst)) {
            (G_PHI, _) => self.func.set_opcode(inst, PHI),
            (G_IMPLICIT_DEF, _) => self.func.set_opcode(inst, IMPLICIT_DEF),
            (G_OPAQUE, &[_, Operand::Reg(from)]) => {
                self.func.operands_mut(inst)[1] = self.input(from);
                self.func.set_opcode(inst, COPY);
            }
            (COPY, &[to, Operand::Reg(from)]) => match self.repeatable(from) {
                Some(def) if to.reg().is_some_and(|to| self.func.regs[to].bank == self.func.bank(from)) => {
                    P::materialize(self, def, self.func.reg(inst, 0));
                    self.func.erase(inst);
                }
                Some(_) => self.func.operands_mut(inst)[1] = self.input(from),
                None => self.require(from),
            },
            (_, operands) if !self.func.is(inst, Traits::GENERIC) => {
                for reg in operands.iter().filter_map(|operand| operand.reg()) {
                    let usage = &mut self.usage[reg.index()];
                    usage.needed = true;
                    usage.readers.add(self.reader);
                }
            }
            (_, operands) => {
                if let Some(result) = operands
                    .first()
                    .and_then(|first| first.reg())
                    .filter(|&reg| self.repeatable(reg) == Some(inst))
                {
                    P::materialize(self, inst, result);
                } else if if lanes::works_on_lanes(self, inst) {
                    P::select_vector(self, inst)
                } else {
                    P::select(self, inst)
                }
                .is_none()
                {
                    return Err(Error::at(inst, "this instruction cannot be selected"));
                }
                if let Some(trap) = self.func.trap_of(inst, &self.cx.symbols.nodes) {
                    self.note_trap(trap);
                }
                self.func.erase(inst);
            }
        }
        Ok(())
    }

    /// Gives `trap` to each of the instructions just emitted that could raise it.
    fn note_trap(&mut self, trap: Trap) {
        let raising = if self.func.opcode(self.root) == G_TRAP {
            Traits::EFFECT
        } else {
            Traits::LOADS | Traits::STORES
        };
        let mut last = self.root;
        while let Some(inst) = self.func.prev(last).filter(|&inst| Some(inst) != self.above) {
            if self.func.is(inst, raising) {
                let operands = [self.func.operands(inst), &[Operand::from(trap)]].concat();
                self.func.replace(inst, self.func.opcode(inst), &operands);
            }
            last = inst;
        }
    }
}
