//! What the meaning of a target's instruction is written in. Each architecture has its own in `meanings.rs`, beside its table.

use super::processor::{Processor, Special};
use crate::term::Term;
use mirlin_mir::{EntityRef, InstDesc, Operand, PhysReg};
use mirlin_target::Instruction;
use std::hash::Hash;

/// One instruction, on physical registers. A method gives `None` for an operand that is not of the kind that it takes.
pub struct Step<'a, 'b> {
    pub cpu: &'a mut Processor<'b>,
    pub row: &'static InstDesc,
    inst: Instruction<'a>,
    /// For a branch: whether it is taken.
    taken: Option<Term>,
}

/// Carries out an instruction, if it has a meaning. A branch also tells whether it is taken.
pub fn run(cpu: &mut Processor<'_>, inst: Instruction<'_>) -> Option<Option<Term>> {
    let isa = cpu.target.isa;
    let meaning = match isa.architecture {
        "x86_64" => super::x86_64::meaning,
        "aarch64" => super::aarch64::meaning,
        _ => super::mips::meaning,
    };
    let mut step = Step { cpu, row: isa.desc(inst.opcode), inst, taken: None };
    meaning(&mut step)?;
    Some(step.taken)
}

impl Step<'_, '_> {
    pub fn operand(&self, index: usize) -> Operand {
        self.inst.operands[index]
    }

    fn register(&self, index: usize) -> Option<PhysReg> {
        if let Operand::Phys(reg) = self.operand(index) { Some(reg) } else { None }
    }

    pub fn read(&self, index: usize) -> Option<Term> {
        self.cpu.get(self.register(index)?)
    }

    pub fn write(&mut self, index: usize, value: Term) -> Option<()> {
        self.cpu.set(self.register(index)?, value)
    }

    fn integer(&self, index: usize) -> Option<i64> {
        match self.operand(index) {
            Operand::Long(long) => Some(self.inst.longs[long.index()]),
            other => other.imm(),
        }
    }

    /// A number that chooses what the instruction does, such as a condition. Each of its values needs its own proof.
    pub fn choice(&mut self, index: usize) -> Option<i64> {
        let number = self.integer(index)?;
        number.hash(&mut self.cpu.holes.shape);
        Some(number)
    }

    /// A number that the instruction computes with.
    pub fn immediate(&mut self, index: usize, bits: u32) -> Option<Term> {
        self.decoded(index, bits, Some)
    }

    /// The same, where the operand is a code for the number.
    pub fn decoded(&mut self, index: usize, bits: u32, decode: impl Fn(i64) -> Option<i64>) -> Option<Term> {
        let number = decode(self.integer(index)?)?;
        Some(self.cpu.holes.fill(Term::int(bits, number)))
    }

    pub fn special(&self, which: Special) -> Term {
        self.cpu.path.registers[which as usize]
    }

    pub fn set_special(&mut self, which: Special, value: Term) {
        self.cpu.path.registers[which as usize] = value;
    }

    /// The processor's manual does not say what these are left with.
    pub fn spoil(&mut self, specials: &[Special]) {
        for &which in specials {
            self.set_special(which, Term::arbitrary(self.special(which).bits()));
        }
    }

    /// Sets all four flags, from a result and its carry and overflow.
    pub fn set_flags(&mut self, [result, carry, overflow]: [Term; 3]) {
        self.set_special(Special::Zero, result.is(0));
        self.set_special(Special::Negative, result.sign());
        self.set_special(Special::Carry, carry);
        self.set_special(Special::Overflow, overflow);
    }

    pub fn load(&mut self, address: Term, bits: u32) -> Term {
        self.cpu.load(address, bits).bits
    }

    pub fn store(&mut self, address: Term, value: Term) {
        self.cpu.store(address, value.into());
    }

    pub fn branch(&mut self, condition: Term) -> Option<()> {
        self.taken = Some(condition);
        Some(())
    }

    /// Does some work only where a condition holds.
    pub fn when<T>(&mut self, condition: Term, work: impl FnOnce(&mut Step<'_, '_>) -> T) -> T {
        let Step { row, inst, .. } = *self;
        self.cpu.when(condition, |cpu| work(&mut Step { cpu, row, inst, taken: None }))
    }
}
