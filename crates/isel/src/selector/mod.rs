//! The questions that patterns ask before they fold, and the ways in which they emit.

mod walk;

pub use walk::select_instructions;

use crate::hoisted::Hoisted;
use crate::sinking::{Reader, Readers, Sinking};
use mirlin_mir::analysis::Loops;
use mirlin_mir::op::*;
use mirlin_mir::{
    Constant, EntityRef, Function, Inst, Opcode, Operand, Part, PhysReg, Position, Reg, RegClass, StackSlot,
    SubReg, SymbolKind, SymbolRef, Traits, Type,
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

impl Selector<'_> {
    /// The definition of `reg`, if it is cheaper to repeat at each use than to keep in a register.
    #[inline]
    pub(crate) fn repeatable(&self, reg: Reg) -> Option<Inst> {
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

    #[inline]
    pub fn must_run(&self, inst: Inst) -> bool {
        match self.func.opcode(inst) {
            COPY => self.func.operand(inst, 0).reg().is_none(),
            _ => !self.func.is(inst, Traits::GENERIC) || self.func.has_effect(inst),
        }
    }

    /// The selected instructions that follow a plain load or store, as far as nothing else has an effect. One of them may
    /// be joined to it.
    pub fn following(&self) -> impl Iterator<Item = Inst> {
        let first = if self.joins { self.func.next(self.root) } else { None };
        std::iter::successors(first, |&inst| self.func.next(inst))
            .take_while(|&inst| Some(inst) != self.barrier)
    }

    /// The first instruction that has been emitted for the one being selected, or else the one below those.
    #[inline]
    fn below_above(&self) -> Option<Inst> {
        self.above.map_or(self.func.first(self.at.block), |above| self.func.next(above))
    }

    #[inline]
    fn require(&mut self, reg: Reg) {
        let usage = &mut self.usage[reg.index()];
        usage.needed = true;
        usage.readers.add(self.reader);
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
