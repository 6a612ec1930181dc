//! Widening counters. One of 32 bits that cannot overflow, and that is extended to be an index, is counted in 64 bits instead.
//!
//! What is computed from it with no overflow, on the way to an extension, is widened too. Each narrow value becomes the low
//! half of its wide one, which costs nothing.

use crate::code::{graph, is_portable};
use crate::loops;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Dominators;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Function, Inst, InstFlags, Operand, Reg, Type, operands};
use rustc_hash::FxHashMap;

/// The most operations between a counter and its extension.
const MAX_DEPTH: u32 = 4;

/// A loop that has one way in.
#[derive(Clone, Copy, PartialEq)]
struct Counted {
    header: Block,
    entry: Block,
}

struct Widener<'a> {
    func: &'a mut Function,
    dominators: Dominators<'a>,
    /// For the PHI of each counter.
    counters: SecondaryMap<Reg, Option<Counted>>,
    wide: SecondaryMap<Reg, Option<Reg>>,
    /// The extensions of invariants, by the block that they are made in.
    extended: FxHashMap<(Reg, Block), Reg>,
}

/// Returns whether it changed anything.
pub fn widen_counters(func: &mut Function) -> bool {
    if func.isa.pointer_bits < 64 || func.layout.len() == 1 || !is_portable(func) {
        return false;
    }
    let cfg = graph(func);
    let found = loops::find(func, &cfg, cfg.loops());
    let mut widener = Widener {
        func,
        dominators: Dominators::new(&cfg),
        counters: SecondaryMap::new(),
        wide: SecondaryMap::new(),
        extended: FxHashMap::default(),
    };
    for found in &found {
        if let [entry] = found.entries[..] {
            widener.find_counters(Counted { header: found.header, entry });
        }
    }
    if widener.counters.is_empty() {
        return false;
    }
    let func = &*widener.func;
    let is_extension = |&inst: &Inst| func.opcode(inst) == G_SEXT && func.ty(func.reg(inst, 0)) == Type::S64;
    let extensions: Vec<_> = found
        .iter()
        .flat_map(|found| &found.blocks)
        .flat_map(|&block| func.insts(block))
        .filter(is_extension)
        .collect();
    for inst in extensions {
        let [result, narrow] = widener.func.regs_of(inst);
        if let Some(around) = widener.loop_of(narrow, MAX_DEPTH) {
            let wide = widener.widen(narrow, around);
            widener.func.replace(inst, COPY, operands![result, wide]);
        }
    }
    !widener.wide.is_empty()
}

impl Widener<'_> {
    fn is_invariant(&self, reg: Reg, around: Counted) -> bool {
        self.func.def(reg).is_some_and(|def| {
            self.func.opcode(def) == G_CONSTANT
                || self.dominators.dominates(self.func.block_of(def), around.entry)
        })
    }

    /// The inputs of `reg`, if an operation that cannot overflow makes it.
    fn exact_inputs(&self, reg: Reg) -> Option<[Reg; 2]> {
        let def =
            self.func.def(reg).filter(|&def| self.func.flags(def).contains(InstFlags::NO_SIGNED_WRAP))?;
        let [_, a, b] = self.func.regs_of(def);
        let is_fit = match self.func.opcode(def) {
            G_SHL => self.func.constant_value(b).is_some_and(|amount| (0..32).contains(&amount)),
            opcode => matches!(opcode, G_ADD | G_SUB | G_MUL),
        };
        is_fit.then_some([a, b])
    }

    fn find_counters(&mut self, around: Counted) {
        for phi in
            self.func.phis(around.header).filter(|&phi| self.func.ty(self.func.reg(phi, 0)) == Type::S32)
        {
            let counter = self.func.reg(phi, 0);
            let is_step = |next: Reg| {
                self.exact_inputs(next).is_some_and(|[a, b]| a == counter && self.is_invariant(b, around))
            };
            if self.func.phi_inputs(phi).all(|(input, from)| from == around.entry || is_step(input)) {
                self.counters[counter] = Some(around);
            }
        }
    }

    /// The loop whose counters and invariants `reg` is made of, if it has a counter in it.
    fn loop_of(&self, reg: Reg, depth: u32) -> Option<Counted> {
        if self.counters[reg].is_some() || depth == 0 {
            return self.counters[reg];
        }
        let inputs = self.exact_inputs(reg)?;
        let loops = inputs.map(|input| self.loop_of(input, depth - 1));
        let suits = |around: &Counted| {
            (0..2).all(|side| loops[side] == Some(*around) || self.is_invariant(inputs[side], *around))
        };
        loops.into_iter().flatten().find(suits)
    }

    fn widen(&mut self, reg: Reg, around: Counted) -> Reg {
        if let Some(wide) = self.wide[reg] {
            return wide;
        }
        if self.is_invariant(reg, around) {
            return self.extend(reg, around.entry);
        }
        let def = self.func.def(reg).expect("a value that varies has a definition");
        let opcode = self.func.opcode(def);
        let wide = self.func.new_reg(Type::S64);
        // From here on it leads to its wide value as a counter does.
        self.wide[reg] = Some(wide);
        self.counters[reg] = Some(around);
        let mut operands = vec![Operand::Reg(wide)];
        for index in 1..self.func.operands(def).len() {
            let operand = self.func.operand(def, index);
            let is_amount = opcode == G_SHL && index == 2;
            operands.push(
                operand
                    .reg()
                    .filter(|_| !is_amount)
                    .map_or(operand, |input| self.widen(input, around).into()),
            );
        }
        self.func.replace(def, opcode, &operands);
        let mut at = if opcode == G_PHI { self.func.start_of(around.header) } else { self.func.after(def) };
        at.loc = self.func.loc(def);
        self.func.insert(at, G_TRUNC, operands![reg, wide]);
        wide
    }

    fn extend(&mut self, invariant: Reg, entry: Block) -> Reg {
        *self.extended.entry((invariant, entry)).or_insert_with(|| {
            let number = self.func.constant_value(invariant);
            let at = self.func.before_terminators(entry);
            let mut out = self.func.cursor(at);
            match number {
                Some(number) => out.constant(Type::S64, number),
                None => out.resize(G_SEXT, invariant, Type::S64),
            }
        })
    }
}
