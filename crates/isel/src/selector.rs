//! The walk. Blocks go in post-order and instructions from the bottom, so uses are selected before definitions.
//! A pattern folds a definition by reading it instead of asking for its register; one that nobody asks for dies.

use crate::hoisted::Hoisted;
use crate::salvage::Salvage;
use crate::sinking::{Reader, Readers, Sinking};
use crate::{common, lanes};
use mirlin_mir::analysis::Loops;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, Constant, EntityRef, Error, Function, Inst, IntPredicate, Opcode, Operand, Part, PhysReg,
    Position, Reg, RegClass, Result, StackSlot, SubReg, SymbolKind, SymbolRef, Traits, Trap, Type, edit,
    operands,
};
use mirlin_target::Context;
use rustc_hash::FxHashMap;

/// A target's patterns.
pub trait Patterns {
    /// The register that holds the results of comparisons, if the target has one.
    const FLAGS: Option<PhysReg>;

    /// The 32-bit half of an integer register, if that has 64.
    const LOW_HALF: Option<SubReg>;

    /// Whether an integer or an address takes enough work that a tight loop should keep it in a register.
    const HOISTS_INTEGERS: bool = true;

    /// Emits the instructions for the generic instruction `inst`. Returns `None` if it has no pattern.
    fn select(selector: &mut Selector<'_>, inst: Inst) -> Option<()>;

    /// The same, for an instruction on the lanes of a vector.
    fn select_vector(_: &mut Selector<'_>, _: Inst) -> Option<()> {
        None
    }

    /// Emits the value of a constant or address into `to`.
    fn materialize(selector: &mut Selector<'_>, inst: Inst, to: Reg);
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// The number of generic uses.
    count: u32,
    /// Whether a selected instruction reads the register.
    needed: bool,
    readers: Readers,
}

pub struct Selector<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context<'a>,
    usage: Vec<Usage>,
    /// By instruction: a number that changes at each block and after each effect.
    epochs: Vec<u32>,
    /// The instruction being selected, and the one above it.
    root: Inst,
    above: Option<Inst>,
    at: Position,
    /// Its epoch, or that of the place to which it is to sink.
    epoch: u32,
    /// That of the end of its block.
    last_epoch: u32,
    reader: Reader,
    /// Whether it may share a constant with its neighbours, and whether an instruction.
    shares: bool,
    joins: bool,
    /// The first instruction below it that stands for one with an effect, other than a plain store.
    barrier: Option<Inst>,
    /// How many have been selected.
    time: u32,
    /// Only when optimising.
    sinking: Option<Sinking<'a>>,
    materialize: fn(&mut Selector<'_>, Inst, Reg),
    /// The input has target instructions that test flags, so flags may be live anywhere.
    pub flags_may_be_live: bool,
    low_half: Option<SubReg>,
    pool: FxHashMap<Vec<u8>, Constant>,
    scratch: Option<StackSlot>,
    /// None are known unless it optimises.
    loops: &'a Loops,
    hoisted: Hoisted,
}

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
        selector.copy_constants_for_phis(block);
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
    /// The definition of `reg`, if it is cheaper to repeat at each use than to keep in a register.
    #[inline]
    fn repeatable(&self, reg: Reg) -> Option<Inst> {
        self.func.def(reg).filter(|&def| match self.func.opcode(def) {
            G_CONSTANT | G_FCONSTANT | G_FRAME_INDEX | G_JUMP_TABLE => true,
            G_GLOBAL_VALUE => !self.is_thread_local(self.symbol(def)),
            G_BUILD_VECTOR | G_SHUFFLE_VECTOR | G_BITCAST => self.func.vector_constant(reg).is_some(),
            _ => false,
        })
    }

    pub fn symbol(&self, global_value: Inst) -> SymbolRef {
        match self.func.operand(global_value, 1) {
            Operand::Symbol(symbol) => symbol,
            _ => unreachable!("the verifier checks the operand of G_GLOBAL_VALUE"),
        }
    }

    pub fn is_thread_local(&self, to: SymbolRef) -> bool {
        self.cx.symbols[to.symbol].kind == SymbolKind::ThreadLocal
    }

    /// Gives each constant input of a PHI a use in its predecessor, where it is then made. An undefined one is made there too.
    fn copy_constants_for_phis(&mut self, block: Block) {
        let mut next = self.func.first(block);
        while let Some(phi) = next.filter(|&inst| self.func.is_phi(inst)) {
            next = self.func.next(phi);
            for index in (1..self.func.operands(phi).len()).step_by(2) {
                let [Operand::Reg(value), Operand::Block(from), ..] = self.func.operands(phi)[index..] else {
                    continue;
                };
                if let Some(equal) = self.known_equal(value, from, block) {
                    self.func.operands_mut(phi)[index] = equal.into();
                    continue;
                }
                let (opcode, inputs): (_, &[Operand]) = match self.repeatable(value) {
                    Some(_) => (COPY, operands![value]),
                    None if self.func.def_with(value, G_IMPLICIT_DEF).is_some() => (G_IMPLICIT_DEF, &[]),
                    None => continue,
                };
                let at = self.func.before_terminators(from);
                let copy = self.func.insert_value(at, opcode, self.func.ty(value), inputs).1;
                self.func.regs[copy].bank = self.func.bank(value);
                self.func.operands_mut(phi)[index] = copy.into();
            }
        }
    }

    /// A PHI that the branch from `from` to `to` has found to equal the constant `value`. Its register may do as it is.
    #[inline]
    fn known_equal(&self, value: Reg, from: Block, to: Block) -> Option<Reg> {
        let func = &*self.func;
        let number = func.constant_value(value).filter(|_| self.cx.optimize)?;
        let branch = func.first_terminator(from).filter(|&branch| func.opcode(branch) == G_BRCOND)?;
        let (predicate, tested, bound) = func.icmp(func.def_with(func.reg(branch, 0), G_ICMP)?);
        let targets = [branch, func.next(branch)?].map(|jump| func.branch_target(jump) == Some(to));
        let is_equal = matches!(
            (predicate, targets),
            (IntPredicate::Eq, [true, false]) | (IntPredicate::Ne, [false, true])
        );
        let is_alike = func.ty(tested) == func.ty(value) && func.bank(tested) == func.bank(value);
        (is_equal
            && is_alike
            && func.constant_value(bound) == Some(number)
            && func.def_with(tested, G_PHI).is_some())
        .then_some(tested)
    }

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

    #[inline]
    pub fn must_run(&self, inst: Inst) -> bool {
        match self.func.opcode(inst) {
            COPY => self.func.operand(inst, 0).reg().is_none(),
            _ => !self.func.is(inst, Traits::GENERIC) || self.func.has_effect(inst),
        }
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

    /// The selected instructions that follow a plain load or store, as far as nothing else has an effect. One of them may
    /// be joined to it.
    pub fn following(&self) -> impl Iterator<Item = Inst> {
        let first = if self.joins { self.func.next(self.root) } else { None };
        std::iter::successors(first, |&inst| self.func.next(inst))
            .take_while(|&inst| Some(inst) != self.barrier)
    }

    fn stop_sinking(&mut self) {
        if let Some(sinking) = &mut self.sinking {
            sinking.stop();
        }
    }

    /// The first instruction that has been emitted for the one being selected, or else the one below those.
    #[inline]
    fn below_above(&self) -> Option<Inst> {
        self.above.map_or(self.func.first(self.at.block), |above| self.func.next(above))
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
    fn require(&mut self, reg: Reg) {
        let usage = &mut self.usage[reg.index()];
        usage.needed = true;
        usage.readers.add(self.reader);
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

    /// The operand through which a selected instruction reads `reg`.
    #[inline]
    pub fn input(&mut self, reg: Reg) -> Operand {
        let Some(def) = self.repeatable(reg) else {
            self.require(reg);
            return reg.into();
        };
        if let Some((kept, approach)) = self.hoisted.find(self.func, self.cx, reg, self.at.block)
            && !self.flags_may_be_live
        {
            if let Some(approach) = approach {
                self.materialize_at(self.func.before_terminators(approach), def, kept);
                self.usage.resize(self.func.regs.len(), Usage { count: 1, needed: true, ..Usage::default() });
            }
            return kept.into();
        }
        // Above all that the pattern has emitted, so never between a comparison and the use of its flags.
        let at = Position { before: self.below_above(), ..self.at };
        if self.shares
            && !self.flags_may_be_live
            && let Some(shared) = self.share(reg, def, at)
        {
            return shared.into();
        }
        let copy = self.func.new_reg_like(reg);
        self.materialize_at(at, def, copy);
        copy.into()
    }

    /// Makes the constant `reg` at `at`, by moving it up there if a use nearby has made it.
    fn share(&mut self, reg: Reg, def: Inst, at: Position) -> Option<Reg> {
        let recent = self.hoisted.share(self.func, self.cx, reg, self.time)?;
        let shared = recent.reg;
        if !recent.insts.is_empty() {
            for &inst in recent.insts.iter().filter(|_| at.before != Some(recent.insts[0])) {
                self.func.move_to(inst, at);
                self.func.set_loc(inst, at.loc);
            }
            return Some(shared);
        }
        self.materialize_at(at, def, shared);
        let made = std::iter::successors(self.below_above(), |&inst| self.func.next(inst));
        let made = made.take_while(|&inst| Some(inst) != at.before).collect();
        self.hoisted.share(self.func, self.cx, reg, self.time)?.insts = made;
        Some(shared)
    }

    #[inline]
    fn materialize_at(&mut self, at: Position, def: Inst, to: Reg) {
        let resume = std::mem::replace(&mut self.at, at);
        (self.materialize)(self, def, to);
        self.at = resume;
    }

    /// The result of the instruction being selected.
    #[inline]
    pub fn result(&self) -> Reg {
        self.func.reg(self.root, 0)
    }

    pub fn low_half(&self) -> SubReg {
        self.low_half.expect("only the patterns of 64-bit targets take registers apart")
    }

    /// Whether an instruction that is already selected reads `reg`.
    pub fn is_needed(&self, reg: Reg) -> bool {
        self.usage[reg.index()].needed
    }

    /// Whether `reg` is likely to be needed after the instruction being selected, so that to overwrite it takes a copy.
    pub fn lives_on(&self, reg: Reg) -> bool {
        let is_distant = |def: Inst| {
            !self.is_local(def)
                && self.repeatable(reg).is_none()
                && (!self.has_one_use(reg)
                    || self.loops.header(self.func.block_of(def)) != self.loops.header(self.at.block))
        };
        self.is_needed(reg) || self.func.def(reg).is_some_and(is_distant)
    }

    /// The low part of `reg`, as an input.
    pub fn input_part(&mut self, reg: Reg, part: SubReg) -> Operand {
        self.input(reg).reg().map_or(Operand::NoReg, |reg| Operand::Sub(Part::new(reg, part)))
    }

    #[inline]
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Option<()> {
        self.func.insert(self.at, opcode, operands);
        Some(())
    }

    /// Emits an instruction whose result is a new register of `class`.
    pub fn temporary(&mut self, class: RegClass, opcode: Opcode, inputs: &[Operand]) -> Reg {
        let result = self.func.insert_value(self.at, opcode, Type::NONE, inputs).1;
        self.func.regs[result].class = Some(class);
        result
    }

    #[inline]
    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.usage[reg.index()].count == 1
    }

    /// Whether `inst` is in the block being selected. Folding from further away could move work into a loop.
    #[inline]
    pub fn is_local(&self, inst: Inst) -> bool {
        self.func.block_of(inst) == self.at.block
    }

    /// The definition of `reg`, if it has this opcode, is in this block, and has no other use.
    #[inline]
    pub fn foldable(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.func.def_with(reg, opcode).filter(|&def| self.has_one_use(reg) && self.is_local(def))
    }

    /// The load that defines `reg`, if it may happen in the instruction being selected instead.
    #[inline]
    pub fn foldable_load(&self, reg: Reg) -> Option<Inst> {
        self.has_one_use(reg).then(|| self.repeatable_load(reg))?
    }

    /// The load that defines `reg`, if it would give the same in the instruction being selected.
    #[inline]
    pub fn repeatable_load(&self, reg: Reg) -> Option<Inst> {
        let load = self
            .func
            .def(reg)
            .filter(|&def| matches!(self.func.opcode(def), G_LOAD | G_ZEXTLOAD | G_SEXTLOAD))?;
        // Without optimisation a debugger should find what was loaded, and in the frame it can.
        if !self.cx.optimize && self.func.def_with(self.func.reg(load, 1), G_FRAME_INDEX).is_none() {
            return None;
        }
        let undisturbed = self.epochs[load.index()] == self.epoch;
        (undisturbed && self.func.packed_access(load).is_plain()).then_some(load)
    }

    /// Memory that a pattern can use within itself.
    pub fn scratch(&mut self, size: u64) -> StackSlot {
        let slot = *self.scratch.get_or_insert_with(|| self.func.frame.allocate(size, 16));
        self.func.frame.objects[slot].size = self.func.frame.objects[slot].size.max(size);
        slot
    }

    /// The entry of the constant pool that holds `bytes`.
    pub fn pooled(&mut self, bytes: &[u8]) -> Constant {
        *self.pool.entry(bytes.to_vec()).or_insert_with(|| self.func.constants.push(bytes.to_vec()))
    }
}
