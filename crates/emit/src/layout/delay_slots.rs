//! Delay slots.
//!
//! In MIR, instructions always run in the order in which they are listed. One that is marked `delay-slot` stands
//! just before its branch, and changes places with it only in the code, and only if that makes no difference. So no
//! other pass, and no analysis, needs to know of slots.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, UnitEffects, live_in_units};
use mirlin_mir::{Block, Function, Inst, InstFlags, Position, Result, Traits, Units, edit};
use mirlin_target::{Context, Machine, SlotUse};

/// The most instructions that one search looks at.
const WINDOW: usize = 12;
const MEMORY: Traits = Traits::LOADS.union(Traits::STORES);

fn fits(func: &Function, machine: &dyn Machine, inst: Inst, branch: Inst) -> bool {
    func.is(branch, Traits::DELAYED)
        && machine.slot_use(func, inst) != SlotUse::Never
        && UnitEffects::of(func, inst).commutes_with(UnitEffects::of_own(func, branch))
}

/// Visits the instructions of a block in the order of their bytes. `None` is a slot with nothing in it.
#[inline]
pub(crate) fn in_code_order(
    func: &Function,
    machine: &dyn Machine,
    block: Block,
    mut visit: impl FnMut(Option<Inst>) -> Result<()>,
) -> Result<()> {
    let mut waiting = None;
    for inst in func.insts(block) {
        if is_in_slot(func, inst) && func.next(inst).is_some_and(|branch| fits(func, machine, inst, branch)) {
            waiting = Some(inst);
            continue;
        }
        visit(Some(inst)).map_err(|error| error.or_at(inst))?;
        if func.is(inst, Traits::TERMINATOR | Traits::CALL) && func.is(inst, Traits::DELAYED) {
            let slot = waiting.take();
            visit(slot).map_err(|error| error.or_at(slot.unwrap_or(inst)))?;
        }
    }
    Ok(())
}

#[inline]
fn is_in_slot(func: &Function, inst: Inst) -> bool {
    func.flags(inst).contains(InstFlags::DELAY_SLOT)
}

struct Filler<'a> {
    func: &'a mut Function,
    machine: &'a dyn Machine,
    stack_pointer: Units,
}

/// Fills each slot from the code above its branch, or else from the code that the branch leads to.
pub fn fill_delay_slots(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let abi = cx.target.abi;
    let machine = cx.target.machine;
    if cx.target.encoder.empty_slot().is_empty() {
        return Ok(());
    }
    separate_terminators(func);
    let branches: Vec<_> = func.all_insts().filter(|&inst| func.is(inst, Traits::DELAYED)).collect();
    let mut filler = Filler { stack_pointer: func.isa.reg(abi.stack_pointer).units, func, machine };
    let unfilled: Vec<_> = branches.into_iter().filter(|&branch| !filler.fill_from_above(branch)).collect();
    filler.fill_from_below(&unfilled, cx.target.isa.units(abi.callee_saved));
    Ok(())
}

/// Gives each terminator after the first a block of its own, so that there is room before it.
fn separate_terminators(func: &mut Function) {
    let mut added = Vec::new();
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        let mut next = func.first_terminator(block).and_then(|first| func.next(first));
        while let Some(inst) = next {
            next = func.next(inst);
            let own = func.new_block();
            func.move_to(inst, Position::end_of(own));
            added.push((block, own));
        }
    }
    edit::place_after(func, added);
}

impl Filler<'_> {
    /// The first of `insts` that suits, and can change places with all those before it in that list.
    fn search(
        &self,
        insts: impl Iterator<Item = Inst>,
        suits: impl Fn(Inst, UnitEffects) -> bool,
    ) -> Option<Inst> {
        let func = &*self.func;
        let mut passed = UnitEffects::default();
        let mut passed_memory = false;
        for inst in insts.take(WINDOW) {
            let effects = UnitEffects::of(func, inst);
            let is_fixed =
                func.is(inst, Traits::TERMINATOR | Traits::CALL | Traits::EFFECT) || is_in_slot(func, inst);
            if is_fixed || effects.writes & self.stack_pointer != 0 {
                return None;
            }
            if effects.commutes_with(passed)
                && !(passed_memory && func.is(inst, MEMORY))
                && suits(inst, effects)
            {
                return Some(inst);
            }
            passed = passed.and(effects);
            passed_memory = passed_memory || func.is(inst, MEMORY);
        }
        None
    }

    fn put_in_slot(&mut self, inst: Inst, branch: Inst) {
        self.func.move_to(inst, self.func.before(branch));
        self.func.set_flags(inst, InstFlags::DELAY_SLOT);
    }

    /// Returns whether the slot is now full.
    fn fill_from_above(&mut self, branch: Inst) -> bool {
        let func = &*self.func;
        if func.prev(branch).is_some_and(|above| is_in_slot(func, above)) {
            return true;
        }
        let above = std::iter::successors(func.prev(branch), |&inst| func.prev(inst));
        let found = self.search(above, |inst, _| fits(func, self.machine, inst, branch));
        let Some(inst) = found else { return false };
        self.func.prepare_to_sink(inst, branch);
        self.put_in_slot(inst, branch);
        true
    }

    /// An instruction of a successor runs early. On the other path, if there is one, it must do no harm.
    fn fill_from_below(&mut self, branches: &[Inst], callee_saved: Units) {
        let cfg = Cfg::new(self.func);
        let live_in = live_in_units(self.func, &cfg, callee_saved);
        let exits = |&branch: &Inst| {
            let block = self.func.block_of(branch);
            let taken = self.func.branch_target(branch)?;
            let other = cfg.succs(block).iter().copied().find(|&next| next != taken);
            // With one successor, only a jump is sure to go through the instruction that it skips.
            let is_plain =
                cfg.is_reachable(block) && (other.is_some() || self.func.is(branch, Traits::BARRIER));
            is_plain.then_some((branch, taken, other))
        };
        // For a block that a branch now enters after its first instruction, the block with the rest.
        let mut rests = SecondaryMap::<Block, Option<Block>>::new();
        let mut added = Vec::new();
        for (branch, taken, other) in branches.iter().filter_map(exits).collect::<Vec<_>>() {
            let func = &*self.func;
            let find = |from: Block, other: Option<Block>, depth: usize| {
                self.search(func.insts(from).take(depth), |inst, effects| {
                    let is_harmless = |other: Block| {
                        self.machine.slot_use(func, inst) == SlotUse::Speculative
                            && effects.writes & live_in[other] == 0
                    };
                    fits(func, self.machine, inst, branch) && other.is_none_or(is_harmless)
                })
            };
            let private = |from: Block, other: Option<Block>| {
                let is_private = cfg.preds(from).len() == 1 && func.blocks[from].label.is_none();
                is_private.then(|| find(from, other, WINDOW))?
            };
            if let Some(inst) =
                other.and_then(|next| private(next, Some(taken))).or_else(|| private(taken, other))
            {
                self.func.set_flags(inst, InstFlags::DELAY_SLOT);
                self.func.prepare_to_rise(inst, self.func.block_of(inst), inst, branch);
                self.put_in_slot(inst, branch);
            } else if let Some(first) = find(taken, other, 1)
                && let Some(rest) = rests[taken].or_else(|| {
                    let rest = edit::split_before(self.func, self.func.next(first)?);
                    added.push((taken, rest));
                    Some(rest)
                })
            {
                rests[taken] = Some(rest);
                let copy = self.func.duplicate(first, self.func.before(branch));
                self.put_in_slot(copy, branch);
                self.func.prepare_to_rise(first, rest, copy, branch);
                edit::retarget(self.func, self.func.block_of(branch), |_| rest);
            }
        }
        edit::place_after(self.func, added);
    }
}
