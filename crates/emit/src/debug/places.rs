//! Which value each register and spill slot has, along the finished code. A value stays until it is overwritten, even
//! after its last use.
//!
//! A value made in a loop needs no care for its older copies: the first way into the loop has none, so the join at its
//! head drops them.

use mirlin_mir::analysis::{Cfg, UnitEffects, solve_forward};
use mirlin_mir::debug::{Debug, Fact, FactKind, Trie, Tries};
use mirlin_mir::{Bank, Block, Function, Inst, Operand, StackSlot, Traits, Units};
use mirlin_target::Target;

/// No bank has more registers.
const BANK_SIZE: usize = 32;
const REGISTERS: usize = 2 * BANK_SIZE;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Register(usize),
    Slot(StackSlot),
}

/// The [`Places::key`] of the value in each place, or zero.
#[derive(Clone, PartialEq)]
pub(super) struct Contents {
    registers: [u32; REGISTERS],
    slots: Trie,
}

pub(super) const EMPTY: Contents = Contents { registers: [0; REGISTERS], slots: Trie::EMPTY };

pub(super) struct Places<'a> {
    func: &'a Function,
    debug: &'a Debug,
    tries: Tries,
    /// By index: the units of the registers that are followed, and their numbers in DWARF.
    units: [Units; REGISTERS],
    numbers: [u16; REGISTERS],
    preserved: Units,
    on_entry: Contents,
}

impl<'a> Places<'a> {
    pub fn new(func: &'a Function, debug: &'a Debug, target: &Target) -> Places<'a> {
        let isa = func.isa;
        let abi = target.abi;
        let mut places = Places {
            func,
            debug,
            tries: Tries::new(func.frame.objects.len(), false),
            units: [0; REGISTERS],
            numbers: [0; REGISTERS],
            preserved: isa.units(abi.callee_saved),
            on_entry: EMPTY,
        };
        let arguments = || {
            abi.arguments.iter().copied().flatten().chain(&abi.struct_argument).map(|&reg| Operand::Phys(reg))
        };
        let facts = debug.facts.values().chain(debug.entry_facts.values()).flatten();
        for operand in facts.flat_map(|fact| fact.operands.iter().copied()).chain(arguments()) {
            if let (Operand::Phys(reg), Some(Holder::Register(index))) = (operand, places.holder(operand)) {
                places.units[index] |= isa.reg(reg).units;
                places.numbers[index] = isa.reg(reg).dwarf;
            }
        }
        let mut on_entry = EMPTY;
        for reg in arguments() {
            places.set(&mut on_entry, reg, places.key(reg));
        }
        Places { on_entry, ..places }
    }

    fn holder(&self, place: Operand) -> Option<Holder> {
        let isa = self.func.isa;
        match place {
            Operand::Phys(reg) => Some(Holder::Register(
                isa.bank_of(reg)? as usize * BANK_SIZE + usize::from(isa.reg(reg).number),
            )),
            Operand::Stack(slot) => Some(Holder::Slot(slot)),
            _ => None,
        }
    }

    /// A number for a term whose meaning changes along the code, or else zero.
    pub fn key(&self, term: Operand) -> u32 {
        match (term, self.holder(term)) {
            (Operand::Reg(reg), _) => REGISTERS as u32 + 1 + 2 * reg.as_u32(),
            (_, Some(Holder::Slot(slot))) => REGISTERS as u32 + 2 + 2 * slot.as_u32(),
            (_, Some(Holder::Register(index))) => 1 + index as u32,
            _ => 0,
        }
    }

    pub fn register(&self, index: usize) -> (u16, Bank) {
        (self.numbers[index], if index < BANK_SIZE { Bank::Gpr } else { Bank::Fpr })
    }

    /// Whether a call leaves it alone.
    pub fn is_lasting(&self, holder: Holder) -> bool {
        !matches!(holder, Holder::Register(index) if self.units[index] & !self.preserved != 0)
    }

    fn set(&mut self, contents: &mut Contents, place: Operand, value: u32) {
        match self.holder(place) {
            Some(Holder::Register(index)) => contents.registers[index] = value,
            Some(Holder::Slot(slot)) => self.tries.set(&mut contents.slots, slot.as_u32(), value),
            None => {}
        }
    }

    /// All that `inst` does but make its results.
    pub fn overwrite(&mut self, inst: Inst, contents: &mut Contents) {
        let moves = self.debug.facts[inst].iter().filter(|fact| fact.kind == FactKind::Moves);
        let read = |fact: &Fact| match self.holder(fact.operands[1]) {
            Some(Holder::Register(index)) => (fact.operands[0], contents.registers[index]),
            Some(Holder::Slot(slot)) => (fact.operands[0], self.tries.get(contents.slots, slot.as_u32())),
            None => (fact.operands[0], 0),
        };
        let moved: smallvec::SmallVec<[_; 1]> = moves.map(read).collect();
        let written = UnitEffects::of(self.func, inst).writes;
        for (value, units) in contents.registers.iter_mut().zip(&self.units) {
            *value = if units & written == 0 { *value } else { 0 };
        }
        // By its second return, the code after the first may have reused any slot.
        if self.func.frame.exposes_returns_twice && self.func.is(inst, Traits::CALL) {
            contents.slots = Trie::EMPTY;
        }
        for (to, value) in moved {
            self.set(contents, to, value);
        }
    }

    pub fn learn(&mut self, facts: &[Fact], contents: &mut Contents) {
        for fact in facts.iter().filter(|fact| fact.kind == FactKind::Holds) {
            self.set(contents, fact.operands[0], self.key(fact.operands[1]));
        }
    }

    /// By rank: the contents at the start of each block, before its own facts, and at its end.
    pub fn solve(&mut self, cfg: &Cfg) -> Vec<[Contents; 2]> {
        let func = self.func;
        let debug = self.debug;
        let on_entry = self.on_entry.clone();
        let through = |places: &mut Self, block: Block, contents: &mut Contents| {
            places.learn(&debug.entry_facts[block], contents);
            for inst in func.insts(block) {
                places.overwrite(inst, contents);
                places.learn(&debug.facts[inst], contents);
            }
        };
        solve_forward(cfg, self, on_entry, through, |places, a, b| Contents {
            registers: std::array::from_fn(|at| {
                if a.registers[at] == b.registers[at] { a.registers[at] } else { 0 }
            }),
            slots: places.tries.join(a.slots, b.slots, &mut |_, _| 0),
        })
    }

    /// Visits each place whose contents differ, with the two values.
    pub fn differences(&self, a: &Contents, b: &Contents, mut visit: impl FnMut(Holder, u32, u32)) {
        if a.registers != b.registers {
            let pairs = a.registers.iter().zip(&b.registers).enumerate();
            for (index, (&a, &b)) in pairs.filter(|(_, (a, b))| a != b) {
                visit(Holder::Register(index), a, b);
            }
        }
        self.tries.differences(a.slots, b.slots, &mut |slot, a, b| {
            visit(Holder::Slot(StackSlot::from_u32(slot)), a, b)
        });
    }
}
