//! One walk from definitions to uses, which gives each instruction a simpler or an earlier value where there is one.
//!
//! It folds constants and the branches on them, and passes over the blocks that this cuts off. `rules` has
//! the rewrites, and `loads` finds what memory is known to hold. What a rule emits is itself simplified at once.

mod algebra;
mod compare;
mod loads;
pub(crate) mod rules;

use crate::alias::Aliases;
use crate::code::{end_of, end_with_jump, give_number, graph, is_pinned, two_way, uses};
use crate::identities::Rewriter;
use crate::object_size;
use crate::program::Program;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use mirlin_mir::analysis::{Cfg, Dominators, possible_bits};
use mirlin_mir::op::*;
use mirlin_mir::rules::Look;
use mirlin_mir::{
    Block, Domain, Emit, Function, Inst, InstFlags, Opcode, Operand, Position, Purity, Reg, Result, Slot,
    SourceLoc, SymbolKind, Traits, Type, edit, interp,
};
use rustc_hash::FxHashMap;

/// What an instruction computes. Two with the same key give the same value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    opcode: Opcode,
    ty: Type,
    inputs: [u32; 3],
    number: i64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Exits {
    #[default]
    Unseen,
    /// The block never runs.
    None,
    Only(Block),
    All,
}

struct Simplifier<'a> {
    func: &'a mut Function,
    program: &'a Program,
    cfg: &'a Cfg,
    dominators: Dominators<'a>,
    aliases: Aliases<'a>,
    at: Position,
    exits: SecondaryMap<Block, Exits>,
    replacements: SecondaryMap<Reg, PackedOption<Reg>>,
    numbers: FxHashMap<Key, Reg>,
    /// The cases that are left for a condition, or for a pair of integers, in all that a block dominates.
    facts: FxHashMap<Key, (Block, compare::Cases)>,
    /// The bits of each value that may be set.
    possible: SecondaryMap<Reg, u64>,
    memory: loads::Memory,
    changed: bool,
}

impl Emit for Simplifier<'_> {
    fn func(&mut self) -> &mut Function {
        self.func
    }

    fn position(&self) -> Position {
        self.at
    }

    fn value(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
        self.flagged(opcode, ty, inputs, InstFlags::empty())
    }
}

impl Look for Simplifier<'_> {
    #[inline]
    fn code(&self) -> &Function {
        self.func
    }
}

impl Rewriter for Simplifier<'_> {
    #[inline]
    fn possible_bits(&self, reg: Reg) -> u64 {
        self.possible[reg]
    }
}

/// The most times that the passes are repeated on what the last answers have decided.
const MAX_CLEANUPS: usize = 4;

pub fn simplify(func: &mut Function, program: &mut Program) -> Result<bool> {
    let (changed, asks_sizes) = walk(func, program);
    if asks_sizes && object_size::answer_exact(func, program) {
        walk(func, program);
        return Ok(true);
    }
    Ok(changed)
}

/// Returns whether the function has changed, and whether it has a `G_OBJECT_SIZE`.
fn walk(func: &mut Function, program: &Program) -> (bool, bool) {
    let cfg = graph(func);
    let aliases = Aliases::new(func, &cfg, program);
    let mut simplifier = Simplifier {
        memory: loads::Memory::new(func, &cfg, &aliases),
        at: Position::end_of(func.layout[0]),
        replacements: SecondaryMap::with_capacity(func.regs.len()),
        numbers: FxHashMap::with_capacity_and_hasher(func.regs.len() / 4, Default::default()),
        func,
        program,
        cfg: &cfg,
        dominators: Dominators::new(&cfg),
        aliases,
        exits: SecondaryMap::new(),
        facts: FxHashMap::default(),
        possible: SecondaryMap::with_default(u64::MAX),
        changed: false,
    };
    simplifier.possible.resize(simplifier.func.regs.len());
    simplifier.exits.resize(simplifier.func.blocks.len());
    let mut late = Vec::new();
    let mut has_cut = false;
    let mut asks_sizes = false;
    for &block in cfg.order() {
        if !simplifier.enter(block) {
            simplifier.exits[block] = Exits::None;
            continue;
        }
        let mut next = simplifier.func.first(block);
        while let Some(inst) = next.filter(|&inst| !simplifier.func.is(inst, Traits::TERMINATOR)) {
            next = simplifier.func.next(inst);
            // These may name a value that the walk has not come to.
            if simplifier.func.is_phi(inst) || simplifier.func.is_record(inst) {
                late.push(inst);
            }
            asks_sizes |= simplifier.func.opcode(inst) == G_OBJECT_SIZE;
            simplifier.at = simplifier.func.before(inst);
            simplifier.visit(inst);
        }
        has_cut |= simplifier.leave(block);
    }
    for inst in late {
        simplifier.update_inputs(inst);
    }
    let changed = simplifier.changed;
    if has_cut {
        let cfg = edit::remove_unreachable(func);
        edit::repair_phis(func, &cfg, |block| block);
    }
    (changed || has_cut, asks_sizes)
}

/// Answers each `G_OBJECT_SIZE` and `G_IS_CONSTANT` that is left, and removes the code that waited for another answer.
/// Sizes come first, since glibc asks whether its tests of them are constant.
pub(crate) fn answer_questions(func: &mut Function, program: &mut Program) -> Result<()> {
    if object_size::answer_all(func, program) {
        clean_up(func, program)?;
    }
    for question in func.all_insts().filter(|&inst| func.opcode(inst) == G_IS_CONSTANT).collect::<Vec<_>>() {
        give_number(func, question, 0);
    }
    clean_up(func, program)
}

fn clean_up(func: &mut Function, program: &mut Program) -> Result<()> {
    for iteration in 1..=MAX_CLEANUPS {
        simplify(func, program)?;
        crate::remove_dead_code(func, program)?;
        let merged = crate::simplify_flow(func, program)?;
        if iteration == MAX_CLEANUPS || !(crate::thread_jumps(func, program)? || merged) {
            break;
        }
    }
    Ok(())
}

#[inline]
fn current(replacements: &SecondaryMap<Reg, PackedOption<Reg>>, mut reg: Reg) -> Reg {
    while let Some(other) = replacements[reg].expand() {
        reg = other;
    }
    reg
}

impl Simplifier<'_> {
    fn flagged(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand], flags: InstFlags) -> Reg {
        let (inst, result) = self.func.insert_value(self.at, opcode, ty, inputs);
        self.func.set_flags(inst, flags);
        let at = std::mem::replace(&mut self.at, self.func.before(inst));
        let changed = self.changed;
        self.visit(inst);
        self.at = at;
        self.changed = changed;
        current(&self.replacements, result)
    }

    #[inline]
    fn update_inputs(&mut self, inst: Inst) {
        for input in self.func.inputs_mut(inst) {
            if let Operand::Reg(reg) = input {
                *reg = current(&self.replacements, *reg);
            }
        }
    }

    fn may_take(&self, from: Block, to: Block) -> bool {
        match self.exits[from] {
            Exits::Only(only) => only == to,
            exits => exits != Exits::None,
        }
    }

    /// Returns whether the block can run, and notes what the branch to it shows.
    fn enter(&mut self, block: Block) -> bool {
        self.memory.enter(block);
        let is_way_in =
            |&&from: &&Block| self.may_take(from, block) && !self.dominators.dominates(block, from);
        let mut ways = self.cfg.preds(block).iter().filter(is_way_in);
        let Some(&from) = ways.next() else { return block == self.func.layout[0] };
        if ways.next().is_none()
            && self.exits[from] == Exits::All
            && let Some((condition, [yes, _])) = two_way(self.func, from)
        {
            self.learn(condition, block, block == yes);
        }
        self.exits[self.dominators.parent(block)] != Exits::None
    }

    /// Simplifies the terminators. Returns whether an edge is gone.
    fn leave(&mut self, block: Block) -> bool {
        let Some(test) = self.func.first_terminator(block) else { return false };
        self.update_inputs(test);
        self.at = self.func.before(test);
        let only = self.decide(test);
        self.exits[block] = only.map_or(Exits::All, Exits::Only);
        only.map(|target| end_with_jump(self.func, block, target)).is_some()
    }

    fn visit(&mut self, inst: Inst) {
        self.update_inputs(inst);
        let found = match self.func.opcode(inst) {
            G_PHI => self.only_input(inst),
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD if self.func.packed_access(inst).is_plain() => self.load(inst),
            G_CALL if self.is_pure_call(inst) => self.find_earlier(inst),
            _ if is_pinned(self.func, inst) => return self.effect(inst),
            _ if self.func.num_defs(inst) != 1 => return self.fold_all(inst),
            G_CONSTANT | G_FCONSTANT | G_FRAME_INDEX | G_GLOBAL_VALUE => self.find_earlier(inst),
            COPY => Some(self.func.reg(inst, 1))
                .filter(|&from| self.func.ty(from) == self.func.ty(self.func.reg(inst, 0))),
            _ => self
                .fold(inst)
                .map(|results| results[0])
                .or_else(|| self.rewrite(inst))
                .or_else(|| self.find_earlier(inst)),
        };
        let result = self.func.reg(inst, 0);
        match found {
            Some(other) => self.replace(inst, &[other]),
            None => self.possible[result] = possible_bits(self.func, inst, |reg| self.possible[reg]),
        }
    }

    fn is_pure_call(&self, call: Inst) -> bool {
        self.program.purity(self.func, call) == Some(Purity::Pure)
            && self.func.num_defs(call) == 1
            && self.program.is_spare_call(self.func, call)
    }

    fn replace(&mut self, inst: Inst, values: &[Reg]) {
        for (index, &value) in values.iter().enumerate() {
            self.replacements[self.func.reg(inst, index)] = value.into();
        }
        self.func.erase(inst);
        self.changed = true;
    }

    fn fold(&mut self, inst: Inst) -> Option<Vec<Reg>> {
        if uses(self.func, inst).any(|reg| self.func.constant_bits(reg).is_none())
            || self.func.inputs(inst).is_empty()
        {
            return None;
        }
        let results = interp::fold(self.func, inst)?;
        Some(results.iter().enumerate().map(|(index, words)| self.folded(inst, index, words)).collect())
    }

    fn fold_all(&mut self, inst: Inst) {
        if let Some(results) = (!self.func.is_record(inst)).then(|| self.fold(inst)).flatten() {
            self.replace(inst, &results);
        }
    }

    /// The value that a PHI has by every way in that can be taken.
    fn only_input(&self, phi: Inst) -> Option<Reg> {
        let func = &*self.func;
        let block = self.at.block;
        let result = self.func.reg(phi, 0);
        let inputs = || {
            func.phi_inputs(phi)
                .filter(|&(value, from)| value != result && self.may_take(from, block))
                .map(|input| input.0)
        };
        let is_defined = |&value: &Reg| func.def_with(value, G_IMPLICIT_DEF).is_none();
        let mut defined = inputs().filter(is_defined);
        let only = defined
            .next()
            .or_else(|| inputs().next())
            .filter(|&first| defined.all(|value| value == first))?;
        // The result of a call that may unwind is not there in all that its block dominates.
        let home = func.block_of(func.def(only)?);
        let is_there =
            home != block && self.dominators.dominates(home, block) && func.unwind_of(home).is_none();
        let is_earlier = self.exits[home] != Exits::Unseen;
        (is_earlier && (is_there || inputs().all(|value| value == only))).then_some(only)
    }

    fn key(&self, inst: Inst) -> Option<Key> {
        let opcode = self.func.opcode(inst);
        let ty = self.func.ty(self.func.reg(inst, 0));
        let mut key = Key { opcode, ty, inputs: [0; 3], number: 0 };
        let mut inputs = self.func.inputs(inst);
        if let (G_CALL, [Operand::Symbol(callee), _, arguments @ ..]) = (opcode, inputs) {
            key.number = i64::from(callee.symbol.as_u32()) << 2 | arguments.len() as i64;
            inputs = arguments;
        }
        if !(1..=key.inputs.len()).contains(&inputs.len()) || opcode == G_FREEZE {
            return None;
        }
        for (slot, &input) in key.inputs.iter_mut().zip(inputs) {
            match input {
                Operand::Reg(reg) => *slot = reg.as_u32(),
                Operand::Imm(_) | Operand::Long(_) => key.number = self.func.value_of(input)?,
                Operand::IntPredicate(predicate) => *slot = predicate as u32,
                Operand::FloatPredicate(predicate) => *slot = predicate as u32,
                Operand::Stack(object) => *slot = object.as_u32(),
                Operand::Symbol(to) => (*slot, key.number) = (to.symbol.as_u32(), to.offset.into()),
                _ => return None,
            }
        }
        if self.func.is(inst, Traits::COMMUTES)
            && matches!(self.func.desc(inst).slots[0], Slot::Value(Domain::Int, _))
        {
            key.inputs[..2].sort_unstable();
        }
        Some(key)
    }

    /// A value that is the same everywhere, and that the selector makes again wherever it is used.
    fn is_free(&self, inst: Inst) -> bool {
        match (self.func.opcode(inst), self.func.operands(inst)) {
            (G_GLOBAL_VALUE, &[_, Operand::Symbol(to)]) => {
                self.program.symbols()[to.symbol].kind != SymbolKind::ThreadLocal
            }
            (opcode, _) => matches!(opcode, G_CONSTANT | G_FCONSTANT | G_FRAME_INDEX),
        }
    }

    fn find_earlier(&mut self, inst: Inst) -> Option<Reg> {
        let key = self.key(inst)?;
        let result = self.func.reg(inst, 0);
        let entry = self.func.layout[0];
        let is_test = matches!(key.opcode, G_ICMP | G_FCMP);
        if let Some(known) = is_test.then(|| self.recall(result)).flatten() {
            return Some(self.constant(key.ty, known.into()));
        }
        let earlier = self.numbers.entry(key).or_insert(result);
        let def = self.func.def(*earlier)?;
        let home = self.func.block_of(def);
        // The selector joins a comparison to the branch in its block, so it is better made again.
        if def != inst
            && (home == self.at.block || !is_test && self.dominators.dominates(home, self.at.block))
        {
            self.func.set_flags(def, self.func.flags(def) & self.func.flags(inst));
            return Some(*earlier);
        }
        *earlier = result;
        if self.at.block != entry && self.is_free(inst) {
            self.func.move_to(inst, end_of(self.func, entry));
            self.func.set_loc(inst, SourceLoc::default());
        }
        None
    }
}
