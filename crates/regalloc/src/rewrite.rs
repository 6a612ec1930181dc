//! Puts the allocator's registers, moves and spills into the function.

use crate::view::{Origin, View};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::Context;
use regalloc2::{self as ra, Allocation, Edit, Function as _, Output, ProgPoint};

struct Rewriter<'a> {
    func: &'a mut Function,
    cx: &'a Context<'a>,
    /// The edits still to make, in order.
    edits: &'a [(ProgPoint, Edit)],
    /// The class of a whole register, for integers and for floats.
    classes: [Option<RegClass>; 2],
    slots: Vec<Option<StackSlot>>,
}

pub(crate) fn apply(func: &mut Function, cx: &Context<'_>, view: &View, output: &Output) -> Result<()> {
    let isa = func.isa;
    let classes = [isa.class_for(Bank::Gpr, isa.pointer_bits), isa.class_for(Bank::Fpr, view.float_bits)];
    let mut rewriter =
        Rewriter { func, cx, edits: &output.edits, classes, slots: vec![None; output.num_spillslots] };
    let mut splits = Vec::new();
    for (index, data) in view.blocks.iter().enumerate() {
        for inst in view.block_insns(ra::Block::new(index)).iter() {
            let mut allocations = output.inst_allocs(inst).iter();
            match (view.origin(inst), data.edge_to) {
                (Origin::Entry, _) => {
                    rewriter.edit_through(ProgPoint::after(inst), rewriter.func.start_of(data.block))?
                }
                (Origin::Inst(own), _) => {
                    let after = rewriter.func.after(own);
                    rewriter.edit_through(ProgPoint::before(inst), rewriter.func.before(own))?;
                    rewriter.assign(own, &mut allocations);
                    rewriter.edit_through(ProgPoint::after(inst), after)?;
                }
                (Origin::Terminators(first), _) => {
                    rewriter.edit_through(ProgPoint::before(inst), rewriter.func.before(first))?;
                    let mut next = Some(first);
                    while let Some(own) = next {
                        next = rewriter.func.next(own);
                        rewriter.assign(own, &mut allocations);
                    }
                }
                (Origin::Edge, Some(target)) if rewriter.has_edit_by(ProgPoint::before(inst)) => {
                    let split = rewriter.func.new_block();
                    rewriter.edit_through(ProgPoint::before(inst), Position::end_of(split))?;
                    rewriter.func.insert(
                        Position::end_of(split),
                        cx.target.machine.jump(),
                        operands![target],
                    );
                    splits.push((data.block, target, split));
                }
                (Origin::Edge, _) => {}
            }
        }
    }
    if !rewriter.edits.is_empty() {
        return Err(Error::new("the allocator put a move after a branch"));
    }
    route_through(func, &splits)
}

/// For each `(source, target, split)`, makes the edge from `source` to `target` go to `split`.
fn route_through(func: &mut Function, splits: &[(Block, Block, Block)]) -> Result<()> {
    let mut routes = SecondaryMap::<Block, Option<(Block, Block)>>::new();
    let mut jumps_by_address = SecondaryMap::<Block, u32>::new();
    for block in func.layout.iter().filter(|_| !splits.is_empty()).filter_map(|&block| func.last(block)) {
        let targets = func.operands(block).iter().filter(|_| func.is(block, Traits::INDIRECT));
        targets.filter_map(|operand| operand.block()).for_each(|target| jumps_by_address[target] += 1);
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
                let label = func.blocks[target].label.take().filter(|_| alone);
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
        let (isa, machine) = (self.func.isa, self.cx.target.machine);
        let class = from.as_reg().or(to.as_reg()).and_then(|reg| self.classes[reg.class() as usize]);
        let class = class.ok_or_else(|| Error::new("the allocator asked for a move that has no register"))?;
        let physical = |place: Allocation| {
            Operand::Phys(isa.class(class).regs[place.as_reg().map_or(0, |reg| reg.hw_enc())])
        };
        let size = u64::from(isa.class(class).bits / 8);
        let mut object = |slot: ra::SpillSlot| {
            *self.slots[slot.index()].get_or_insert_with(|| self.func.frame.allocate(size, size))
        };
        match (from.as_stack().map(&mut object), to.as_stack().map(&mut object)) {
            (Some(slot), _) => machine.reload(self.func, at, physical(to), class, slot),
            (_, Some(slot)) => machine.spill(self.func, at, physical(from), class, slot),
            (None, None) => drop(self.func.insert(at, COPY, &[physical(to), physical(from)])),
        }
        Ok(())
    }

    #[inline]
    fn assign(&mut self, inst: Inst, allocations: &mut std::slice::Iter<'_, Allocation>) {
        let isa = self.func.isa;
        for index in 0..self.func.operands(inst).len() {
            let class = match self.func.operands(inst)[index] {
                Operand::Reg(reg) => self.func.regs[reg].class,
                Operand::Sub(_, sub) => Some(isa.sub_reg(sub).class),
                _ => continue,
            };
            let (class, reg) = class
                .zip(allocations.next().and_then(|place| place.as_reg()))
                .expect("each operand gets a register");
            self.func.operands_mut(inst)[index] = isa.class(class).regs[reg.hw_enc()].into();
        }
        match (self.func.opcode(inst), self.func.operands(inst)) {
            (IMPLICIT_DEF, _) => self.func.erase(inst),
            (INSERT_SUBREG, &[Operand::Phys(whole), _, part, Operand::SubRegIndex(sub), ..]) => {
                let low = isa.class(isa.sub_reg(sub).class).regs[usize::from(isa.reg(whole).number)];
                self.func.replace(inst, COPY, operands![low, part]);
            }
            _ => {}
        }
    }
}
