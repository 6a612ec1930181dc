//! Turning each block's instructions into the allocator's operands and constraints.

use super::{Advice, Origin, Run, View, ViewBlock, class_of, preg};
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Block, EntityRef, Error, Function, Inst, Operand, PhysReg, Reg, Result, Traits};
use mirlin_target::{Context, Machine};
use regalloc2 as ra;
use regalloc2::{PReg, PRegSet, VReg};
use std::ops::Range;

pub(super) struct Builder<'a> {
    view: &'a mut View,
    func: &'a Function,
    advice: &'a Advice,
    /// Only when optimising, to ask what can be read from memory.
    machine: Option<&'static dyn Machine>,
    allocatable: PRegSet,
    tail_call: Option<PReg>,
    /// The value in each physical register that is `holding` one.
    held: [VReg; PReg::NUM_INDEX],
    holding: PRegSet,
    /// The registers that still have what they had on entry to the function.
    untouched: PRegSet,
    /// Only when optimising.
    run: Option<Run>,
}

impl<'a> Builder<'a> {
    pub fn new(
        view: &'a mut View,
        func: &'a Function,
        cx: &Context<'_>,
        advice: &'a Advice,
        run: Option<Run>,
        allocatable: PRegSet,
    ) -> Builder<'a> {
        Builder {
            view,
            func,
            advice,
            machine: cx.optimize.then_some(cx.target.machine),
            allocatable,
            tail_call: preg(cx.target.isa, cx.target.abi.tail_call),
            held: [VReg::invalid(); PReg::NUM_INDEX],
            holding: PRegSet::empty(),
            untouched: allocatable,
            run,
        }
    }

    /// The allocator's class for a virtual register.
    #[inline]
    fn class(&mut self, reg: Reg) -> ra::RegClass {
        let class = self.func.isa.class(self.func.regs[reg].class.expect("a selected register has a class"));
        if class.bank == Bank::Fpr {
            self.view.float_bits = self.view.float_bits.max(class.bits);
        }
        class_of(class.bank)
    }

    #[inline]
    fn define(&mut self, reg: Reg) -> VReg {
        let class = self.class(reg);
        self.view.names[reg.index()] = self.view.fresh(class);
        self.view.names[reg.index()]
    }

    #[inline]
    fn allocatable(&self, reg: PhysReg) -> Option<PReg> {
        preg(self.func.isa, reg).filter(|&reg| self.allocatable.contains(reg))
    }

    fn hold(&mut self, reg: PReg, value: VReg) {
        self.held[reg.index()] = value;
        self.holding.add(reg);
        self.untouched.remove(reg);
    }

    fn value_in(&mut self, reg: PhysReg, preg: PReg) -> Result<VReg> {
        if self.untouched.contains(preg) {
            let value = self.view.fresh(preg.class());
            self.view.entry_operands.push(ra::Operand::reg_fixed_def(value, preg));
            self.hold(preg, value);
        }
        if !self.holding.contains(preg) {
            let name = self.func.isa.reg(reg).name;
            return Err(Error::new(format!(
                "${name} is read, but this block has put no value in it that is still there"
            )));
        }
        Ok(self.held[preg.index()])
    }

    fn push_block(&mut self, block: Block, edge_to: Option<Block>, first_inst: usize, params: Range<u32>) {
        let insts = first_inst as u32..self.view.insts.len() as u32;
        self.view.blocks.push(ViewBlock {
            block,
            edge_to,
            is_cold: self.advice.cold[block] || edge_to.is_some_and(|target| self.advice.cold[target]),
            insts,
            succs: 0..0,
            preds: 0..0,
            params,
            args: 0..0,
        });
    }

    /// Returns the block's index in the view.
    pub fn block(&mut self, block: Block, cfg: &Cfg) -> Result<usize> {
        let index = self.view.blocks.len();
        let first_inst = self.view.insts.len();
        let first_param = self.view.values.len() as u32;
        if first_inst == 0 {
            self.view.push_inst(Origin::Entry, 0, 0, false);
        }
        let mut next = self.func.first(block);
        while let Some(inst) = next.filter(|&inst| !self.func.is(inst, Traits::TERMINATOR)) {
            next = self.func.next(inst);
            if self.func.opcode(inst) == PHI {
                self.phi(inst, cfg.preds(block).len() == 1);
            } else if !self.rename(inst).map_err(|error| error.or_at(inst))? {
                let start = self.view.operands.len();
                let clobbers = match self.virtual_operands(inst) {
                    true => self.fixed_operands(inst, start).map_err(|error| error.or_at(inst))?,
                    false => 0,
                };
                // An access of the frame with no register in it, or the bounds of a call, is nothing to the allocator.
                if clobbers == 0 && self.view.operands.len() == start {
                    continue;
                }
                if let Some(run) = self.run.as_mut().filter(|_| clobbers == 0) {
                    run.add(self.view, self.func, inst, start);
                } else {
                    self.view.push_inst(Origin::Insts { first: inst, last: inst }, start, clobbers, false);
                }
            }
        }

        let first = next.expect("every block ends in a jump or a return");
        let start = self.view.operands.len();
        let func = self.func;
        let group = std::iter::successors(Some(first), |&inst| func.next(inst));
        let has_fixed = group.clone().fold(false, |has_fixed, inst| self.virtual_operands(inst) | has_fixed);
        for inst in group.clone().filter(|_| has_fixed) {
            self.fixed_operands(inst, start).map_err(|error| error.or_at(inst))?;
        }
        if func.next(first).is_some()
            && let Some(inst) = group.clone().find(|&inst| func.is(inst, Traits::RETURN))
        {
            return Err(Error::at(inst, "a return must be the only terminator of its block"));
        }
        let operands = &self.view.operands[start..];
        if operands.iter().any(|operand| operand.kind() == ra::OperandKind::Def) {
            return Err(Error::at(first, "a terminator cannot define an allocatable register"));
        }
        // Moves for an edge can go before a jump only if it has no other edge and reads no register.
        let has_no_room = cfg.succs(block).len() > 1 || !operands.is_empty();
        self.view.push_inst(Origin::Terminators(first), start, 0, cfg.succs(block).is_empty());
        self.push_block(block, None, first_inst, first_param..self.view.values.len() as u32);
        for &target in cfg.succs(block).iter().filter(|&&target| has_no_room && cfg.preds(target).len() > 1) {
            self.view.push_inst(Origin::Edge, self.view.operands.len(), 0, false);
            self.push_block(block, Some(target), self.view.insts.len() - 1, 0..0);
        }
        self.holding = PRegSet::empty();
        self.untouched = PRegSet::empty();
        Ok(index)
    }

    fn phi(&mut self, inst: Inst, has_one_input: bool) {
        let result = self.func.reg(inst, 0);
        if has_one_input {
            self.view.names[result.index()] = self.view.names[self.func.reg(inst, 1).index()];
        } else {
            let param = self.define(result);
            self.view.values.push(param);
        }
    }

    /// If `inst` only gives a value another name or place, records that and returns true.
    #[inline]
    fn rename(&mut self, inst: Inst) -> Result<bool> {
        let (to, from) = match (self.func.opcode(inst), self.func.operands(inst)) {
            (COPY, &[to, from, ..]) | (SUBREG_TO_REG, &[to, _, from, ..]) => (to, from),
            (INSERT_SUBREG, &[to, Operand::Reg(base), from, ..])
                if self.func.def_with(base, IMPLICIT_DEF).is_some() =>
            {
                (to, from)
            }
            _ => return Ok(false),
        };
        let value = match (from, from.reg()) {
            (_, Some(reg)) => self.view.names[reg.index()],
            (Operand::Phys(reg), _) if let Some(preg) = self.allocatable(reg) => self.value_in(reg, preg)?,
            _ => return Ok(false),
        };
        let fixed = match to {
            Operand::Reg(reg) if self.class(reg) == value.class() => None,
            Operand::Phys(reg)
                if let Some(preg) = self.allocatable(reg).filter(|reg| reg.class() == value.class()) =>
            {
                Some(preg)
            }
            _ => return Ok(false),
        };
        let mut name = value;
        if self.advice.moves[inst] {
            name = self.keep_move(inst, value, from, fixed);
        } else {
            self.view.renamed.push(inst);
            if let (Some(run), Some(to), Some(from)) = (&mut self.run, to.reg(), from.reg()) {
                run.rename(self.view, to, from);
            }
        }
        match fixed {
            Some(preg) => self.hold(preg, name),
            None => self.view.names[self.func.reg(inst, 0).index()] = name,
        }
        Ok(true)
    }

    /// Returns the new name of `value`, which is in `from`, and goes to `fixed` if that is given.
    fn keep_move(&mut self, inst: Inst, value: VReg, from: Operand, fixed: Option<PReg>) -> VReg {
        let start = self.view.operands.len();
        let name = self.view.fresh(value.class());
        let source = if let Operand::Phys(reg) = from { self.allocatable(reg) } else { None };
        self.view.operands.extend([
            fixed.map_or(ra::Operand::any_def(name), |preg| ra::Operand::reg_fixed_def(name, preg)),
            source.map_or(ra::Operand::any_use(value), |preg| ra::Operand::reg_fixed_use(value, preg)),
        ]);
        if fixed.or(source).is_none() {
            self.view.operands[start] = ra::Operand::reg_def(name);
        }
        if self.func.debug.is_some() {
            self.view.originals.insert(name, self.view.original(value));
        }
        self.view.push_inst(Origin::Move(inst), start, 0, false);
        name
    }

    /// These come first, in the order of the instruction's operands; `rewrite` relies on that.
    /// Returns whether the instruction may have fixed operands too.
    #[inline(always)]
    fn virtual_operands(&mut self, inst: Inst) -> bool {
        let start = self.view.operands.len();
        let desc = self.func.desc(inst);
        let (operands, defs) = self.func.list(inst);
        let optimize = self.machine.is_some() && !desc.traits.contains(Traits::TERMINATOR);
        let in_memory = self.machine.and_then(|machine| machine.memory_input(self.func.opcode(inst)));
        // An epilogue will come between the last move and a tail call.
        let tail_call = self.tail_call.filter(|_| desc.traits.contains(Traits::RETURN));
        let tied = desc.tied_input();
        let mut has_fixed = false;
        for (index, operand) in operands.iter().enumerate() {
            has_fixed |= matches!(
                operand,
                Operand::Phys(_) | Operand::ImplicitUse(_) | Operand::ImplicitDef(_) | Operand::RegMask(_)
            );
            let Some(reg) = operand.reg() else { continue };
            let name = self.view.names[reg.index()];
            let operand = match (tied, tail_call) {
                (Some(tied), _) if index < defs => {
                    let position = operands[..tied].iter().filter(|operand| operand.reg().is_some()).count();
                    ra::Operand::reg_reuse_def(self.define(reg), position)
                }
                _ if index < defs => ra::Operand::reg_def(self.define(reg)),
                (_, Some(fixed)) => ra::Operand::reg_fixed_use(name, fixed),
                _ => {
                    // A value that is read twice needs to be loaded once.
                    let is_repeated = optimize
                        && self.view.operands[start..].iter().any(|&seen| seen == ra::Operand::reg_use(name));
                    let is_free = in_memory == Some(index) || is_repeated && tied != Some(index);
                    if is_free { ra::Operand::any_use(name) } else { ra::Operand::reg_use(name) }
                }
            };
            self.view.operands.push(operand);
        }
        has_fixed || desc.traits.contains(Traits::FIXED)
    }

    /// Adds the constraints for the physical registers of `inst`, whose operands begin at `start`.
    /// Returns the index of what it clobbers.
    fn fixed_operands(&mut self, inst: Inst, start: usize) -> Result<u32> {
        let desc = self.func.desc(inst);
        let (operands, defs) = self.func.list(inst);
        let mut written = PRegSet::empty();
        let mut mask = 0;
        for (index, &operand) in operands.iter().enumerate() {
            match operand {
                Operand::Phys(reg) if index < defs => {
                    if let Some(reg) = self.allocatable(reg) {
                        written.add(reg);
                    }
                }
                Operand::ImplicitDef(reg) => {
                    if let Some(reg) = self.allocatable(reg) {
                        written.add(reg);
                    }
                }
                Operand::Phys(reg) | Operand::ImplicitUse(reg) => self.fixed_use(reg, start)?,
                Operand::RegMask(index) => mask = 1 + u32::from(index),
                _ => {}
            }
        }
        desc.implicit_uses.iter().try_for_each(|&reg| self.fixed_use(reg, start))?;
        for reg in desc.implicit_defs.iter().filter_map(|&reg| self.allocatable(reg)) {
            written.add(reg);
        }

        if mask != 0 {
            let clobbered = self.view.clobbers[mask as usize];
            self.holding.intersect_from(clobbered.invert());
            self.untouched.intersect_from(clobbered.invert());
            // A clobber must not overlap a definition.
            if written != PRegSet::empty() {
                mask = self.view.clobbers.len() as u32;
                self.view.clobbers.push(clobbered & written.invert());
            }
        }
        for reg in written {
            let value = self.view.fresh(reg.class());
            self.view.operands.push(ra::Operand::reg_fixed_def(value, reg));
            self.hold(reg, value);
        }
        Ok(mask)
    }

    fn fixed_use(&mut self, reg: PhysReg, start: usize) -> Result<()> {
        if let Some(preg) = self.allocatable(reg) {
            let operand = ra::Operand::reg_fixed_use(self.value_in(reg, preg)?, preg);
            if !self.view.operands[start..].contains(&operand) {
                self.view.operands.push(operand);
            }
        }
        Ok(())
    }
}
