//! Puts the allocator's registers, moves and spills into the function.

use crate::facts;
use crate::view::{Home, Origin, View};
use cranelift_entity::SecondaryMap;
use mirlin_mir::debug::{Fact, FactKind};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, Error, Function, Inst, Isa, Operand, PhysReg, Position, RegClass, Result, StackSlot, Traits,
    edit, operands,
};
use mirlin_target::Context;
use regalloc2::{self as ra, Allocation, Edit, Function as _, Output, ProgPoint};

struct Rewriter<'a> {
    func: &'a mut Function,
    cx: &'a Context<'a>,
    view: &'a View,
    output: &'a Output,
    /// The spills and reloads that wait for an instruction to stand before.
    transfers: Vec<ra::Inst>,
    /// The edits still to make, in order.
    edits: &'a [(ProgPoint, Edit)],
    /// The class of a whole register, for integers and for floats.
    classes: [Option<RegClass>; 2],
    /// The allocator's spill slots, and then the view's homes.
    slots: Vec<Option<StackSlot>>,
    names: facts::Names,
}

pub(crate) fn apply(func: &mut Function, cx: &Context<'_>, view: &View, output: &Output) -> Result<()> {
    let isa = func.isa;
    let classes = [isa.class_for(Bank::Gpr, isa.pointer_bits), isa.class_for(Bank::Fpr, view.float_bits)];
    let register = |reg: ra::PReg| whole_register(isa, classes, reg);
    let names =
        func.debug.as_mut().map(|debug| facts::choose_names(debug, view, register)).unwrap_or_default();
    let slots = vec![None; output.num_spillslots + view.home_count as usize];
    if slots.len() > ra::SpillSlot::MAX {
        return Err(Error::limit(format!("more than {} values are spilled", ra::SpillSlot::MAX)));
    }
    let mut rewriter = Rewriter {
        func,
        cx,
        view,
        output,
        transfers: Vec::new(),
        edits: &output.edits,
        classes,
        slots,
        names,
    };
    let mut splits = Vec::new();
    for (index, data) in view.blocks.iter().enumerate() {
        for inst in view.block_insns(ra::Block::new(index)).iter() {
            let operands = view.inst_operands(inst);
            let places = output.inst_allocs(inst);
            match (view.origin(inst), data.edge_to) {
                (Origin::Entry, _) => {
                    rewriter.edit_through(ProgPoint::after(inst), rewriter.func.start_of(data.block))?
                }
                (Origin::Insts { first, last }, _)
                    if !rewriter.has_edit_by(ProgPoint::after(inst)) && rewriter.transfers.is_empty() =>
                {
                    rewriter.assign_run(first, last, operands, places)
                }
                (Origin::Insts { first, last }, _) => {
                    let after = rewriter.func.after(last);
                    rewriter.lead_up_to(inst, rewriter.func.before(first))?;
                    rewriter.assign_run(first, last, operands, places);
                    rewriter.edit_through(ProgPoint::after(inst), after)?;
                }
                (Origin::Move(copy), _) => {
                    let at = rewriter.func.after(copy);
                    rewriter.func.erase(copy);
                    rewriter.lead_up_to(inst, at)?;
                    if places[0] != places[1] {
                        rewriter.emit_move(places[1], places[0], at)?;
                    }
                    rewriter.edit_through(ProgPoint::after(inst), at)?;
                }
                (Origin::Terminators(first), _) => {
                    rewriter.lead_up_to(inst, rewriter.func.before(first))?;
                    let mut next = Some(first);
                    let mut done = 0;
                    while let Some(own) = next {
                        next = rewriter.func.next(own);
                        done += rewriter.assign(own, &operands[done..], &places[done..], None);
                    }
                }
                (Origin::Spill(_) | Origin::Reload(_), _) => rewriter.transfers.push(inst),
                (Origin::Edge, Some(target))
                    if rewriter.has_edit_by(ProgPoint::before(inst)) || !rewriter.transfers.is_empty() =>
                {
                    let split = rewriter.func.new_block();
                    let at = Position {
                        block: split,
                        before: None,
                        ..rewriter.func.before_terminators(data.block)
                    };
                    rewriter.lead_up_to(inst, at)?;
                    rewriter.func.insert(at, cx.target.machine.jump(), operands![target]);
                    splits.push((data.block, target, split));
                }
                (Origin::Edge, _) => {}
            }
        }
    }
    if !rewriter.edits.is_empty() {
        return Err(Error::bug("the allocator put a move after a branch"));
    }
    if rewriter.names.by_value.iter().any(Option::is_some) {
        for (block, place, value) in facts::places_of_phis(view, output) {
            let fact = rewriter.holds(place, value);
            for debug in rewriter.func.debug.iter_mut() {
                debug.entry_facts[block].extend(fact.clone());
            }
        }
    }
    route_through(func, &splits)
}

fn whole_register(isa: &Isa, classes: [Option<RegClass>; 2], reg: ra::PReg) -> Option<PhysReg> {
    Some(isa.class(classes[reg.class() as usize]?).regs[reg.hw_enc()])
}

/// For each `(source, target, split)`, makes the edge from `source` to `target` go to `split`.
fn route_through(func: &mut Function, splits: &[(Block, Block, Block)]) -> Result<()> {
    let mut routes = SecondaryMap::<Block, Option<(Block, Block)>>::new();
    let mut jumps_by_address = SecondaryMap::<Block, u32>::new();
    let blocks = if splits.is_empty() { &[] } else { &func.layout[..] };
    for jump in
        blocks.iter().filter_map(|&block| func.last(block)).filter(|&last| func.is(last, Traits::INDIRECT))
    {
        for target in func.operands(jump).iter().filter_map(|operand| operand.block()) {
            jumps_by_address[target] += 1;
        }
    }
    for group in splits.chunk_by(|a, b| a.0 == b.0) {
        let source = group[0].0;
        let last = func.last(source).expect("a block with an edge has a terminator");
        let by_address = func.is(last, Traits::INDIRECT)
            && func.operands(last).iter().any(|operand| operand.block().is_some());
        for &(_, target, split) in group {
            routes[target] = Some((source, split));
            if by_address {
                // The address is out of our hands, so the label moves instead.
                let alone = jumps_by_address[target] == 1 && func.first_terminator(source) == Some(last);
                let label = if alone { func.blocks[target].label.take() } else { None };
                func.blocks[split].label = Some(label.ok_or_else(|| {
                    Error::at(last, format!("there is no place for moves on the edge to {target}"))
                })?);
            }
        }
        edit::retarget(func, source, |target| {
            routes[target].filter(|route| route.0 == source).map_or(target, |route| route.1)
        });
    }
    edit::place_after(func, splits.iter().map(|&(source, _, split)| (source, split)).collect());
    Ok(())
}

impl Rewriter<'_> {
    #[inline]
    fn has_edit_by(&self, point: ProgPoint) -> bool {
        self.edits.first().is_some_and(|edit| edit.0 <= point)
    }

    /// Emits all that comes before `inst`.
    #[inline]
    fn lead_up_to(&mut self, inst: ra::Inst, at: Position) -> Result<()> {
        if !self.transfers.is_empty() {
            for transfer in std::mem::take(&mut self.transfers) {
                self.emit_transfer(transfer, at)?;
            }
        }
        self.edit_through(ProgPoint::before(inst), at)
    }

    fn emit_transfer(&mut self, inst: ra::Inst, at: Position) -> Result<()> {
        let view = self.view;
        let output = self.output;
        let places = output.inst_allocs(inst);
        let slot =
            |Home(index)| Allocation::stack(ra::SpillSlot::new(output.num_spillslots + index as usize));
        self.edit_through(ProgPoint::before(inst), at)?;
        match view.origin(inst) {
            Origin::Spill(home) => self.emit_move(places[0], slot(home), at)?,
            Origin::Reload(home) => self.emit_move(slot(home), places[0], at)?,
            _ => unreachable!("only spills and reloads wait"),
        }
        // A parameter that comes through memory is made by its reload.
        if let Some(emitted) = self.func.above(at) {
            self.note_results(emitted, view.inst_operands(inst), places);
        }
        self.edit_through(ProgPoint::after(inst), at)
    }

    /// Emits the edits up to and including those at `point`.
    #[inline]
    fn edit_through(&mut self, point: ProgPoint, at: Position) -> Result<()> {
        while self.has_edit_by(point) {
            let Edit::Move { from, to } = self.edits[0].1;
            self.edits = &self.edits[1..];
            self.emit_move(from, to, at)?;
        }
        Ok(())
    }

    fn emit_move(&mut self, from: Allocation, to: Allocation, at: Position) -> Result<()> {
        let isa = self.func.isa;
        let machine = self.cx.target.machine;
        let class = from.as_reg().or(to.as_reg()).and_then(|reg| self.classes[reg.class() as usize]);
        let class = class.ok_or_else(|| Error::bug("the allocator asked for a move that has no register"))?;
        let physical = |place: Allocation| {
            Operand::Phys(isa.class(class).regs[place.as_reg().map_or(0, |reg| reg.hw_enc())])
        };
        let mut object = |slot: ra::SpillSlot| self.object(slot, class);
        match (from.as_stack().map(&mut object), to.as_stack().map(&mut object)) {
            (Some(slot), _) => machine.reload(self.func, at, physical(to), class, slot),
            (_, Some(slot)) => machine.spill(self.func, at, physical(from), class, slot),
            (None, None) => drop(self.func.insert(at, COPY, &[physical(to), physical(from)])),
        }
        if self.func.debug.is_some()
            && let (Some(inst), Some(to), Some(from)) =
                (self.func.above(at), self.place(to), self.place(from))
        {
            self.add_fact(inst, Fact::new(FactKind::Moves, &[to, from]));
        }
        Ok(())
    }

    fn object(&mut self, slot: ra::SpillSlot, class: RegClass) -> StackSlot {
        let size = u64::from(self.func.isa.class(class).bits / 8);
        *self.slots[slot.index()]
            .get_or_insert_with(|| self.func.frame.allocate(size, size.min(self.cx.target.abi.stack_align)))
    }

    fn place(&self, place: Allocation) -> Option<Operand> {
        match place.as_stack() {
            Some(slot) => self.slots[slot.index()].map(Operand::Stack),
            None => whole_register(self.func.isa, self.classes, place.as_reg()?).map(Operand::Phys),
        }
    }

    fn holds(&self, place: Allocation, value: ra::VReg) -> Option<Fact> {
        let name = self.names.by_value[value.vreg()]?;
        Some(Fact::new(FactKind::Holds, &[self.place(place)?, name.into()]))
    }

    fn add_fact(&mut self, inst: Inst, fact: Fact) {
        if let Some(debug) = &mut self.func.debug {
            debug.facts[inst].push(fact);
        }
    }

    #[inline]
    fn note_results(&mut self, inst: Inst, operands: &[ra::Operand], places: &[Allocation]) {
        if self.names.by_value.is_empty() {
            return;
        }
        let first = self.func.defs(inst).first().and_then(|def| def.reg());
        if let Some(reg) = first.filter(|reg| self.view.overwritten.contains_key(reg)) {
            if let Some(place) = self.place(places[0]).filter(|_| self.names.overwritten.contains(&reg)) {
                self.add_fact(inst, Fact::new(FactKind::Holds, &[place, reg.into()]));
            }
            return;
        }
        for (operand, &place) in operands.iter().zip(places) {
            if operand.kind() == ra::OperandKind::Def
                && let Some(fact) = self.holds(place, operand.vreg())
            {
                self.add_fact(inst, fact);
            }
        }
    }

    /// Gives registers to the instructions from `first` to `last`, which the allocator saw as one.
    #[inline]
    fn assign_run(&mut self, first: Inst, last: Inst, operands: &[ra::Operand], places: &[Allocation]) {
        let mut next = self.func.next(first).filter(|_| first != last);
        self.note_results(first, operands, places);
        let mut done = self.assign(first, operands, places, None);
        while let Some(inst) = next {
            next = self.func.next(inst).filter(|_| inst != last);
            if self.func.defs(inst).iter().any(|def| def.reg().is_some()) {
                self.note_results(inst, operands, places);
            }
            done +=
                self.assign(inst, &operands[done..], &places[done..], Some((operands[0].vreg(), places[0])));
        }
    }

    /// Returns how many of `places` it took. `handed` is the value that a run hands along, which takes none of them.
    #[inline(always)]
    fn assign(
        &mut self,
        inst: Inst,
        operands: &[ra::Operand],
        places: &[Allocation],
        handed: Option<(ra::VReg, Allocation)>,
    ) -> usize {
        let isa = self.func.isa;
        let mut taken = 0;
        let mut in_memory = None;
        let (own, regs) = self.func.operands_and_regs(inst);
        for operand in own {
            let (reg, class) = match *operand {
                Operand::Reg(reg) => (reg, regs[reg].class),
                Operand::Sub(part) => (part.reg, Some(isa.sub_reg(part.index).class)),
                _ => continue,
            };
            let class = class.expect("a selected register has a class");
            if let Some((value, place)) = handed
                && self.view.is_named(reg, value)
            {
                let place = place.as_reg().expect("the result of a run is in a register");
                *operand = isa.class(class).regs[place.hw_enc()].into();
                continue;
            }
            let value = operands[taken].vreg();
            let place = places[taken];
            let loaded = || {
                (0..taken)
                    .filter(|&earlier| operands[earlier].vreg() == value)
                    .find_map(|earlier| places[earlier].as_reg())
            };
            match place.as_reg().or_else(loaded) {
                Some(reg) => *operand = isa.class(class).regs[reg.hw_enc()].into(),
                None => in_memory = place.as_stack().zip(self.classes[value.class() as usize]),
            }
            taken += 1;
            if taken == places.len() && handed.is_none() {
                break;
            }
        }
        if let Some((slot, class)) = in_memory {
            let slot = self.object(slot, class);
            self.cx.target.machine.read_from_stack(self.func, inst, slot);
        }
        match (self.func.opcode(inst), self.func.operands(inst)) {
            (IMPLICIT_DEF, _) => self.func.erase(inst),
            (INSERT_SUBREG, &[Operand::Phys(whole), _, part, Operand::SubRegIndex(sub), ..]) => {
                let low = isa.class(isa.sub_reg(sub).class).regs[usize::from(isa.reg(whole).number)];
                self.func.replace(inst, COPY, operands![low, part]);
            }
            _ => {}
        }
        taken
    }
}
