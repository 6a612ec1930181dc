//! The state that instructions work on, whether they are generic or a target's.

use super::Lane;
use super::memory::{Access, Heap, Initial};
use crate::term::{Name, Number, Term, signed};
use mirlin_mir::{Bank, Isa, PhysReg};
use mirlin_target::Target;
use rustc_hash::FxHasher;
use std::collections::BTreeMap;

/// The state beside the numbered registers. The flags have one bit.
#[derive(Clone, Copy)]
pub enum Special {
    /// The halves of an accumulator.
    High = 32,
    Low,
    Carry,
    Zero,
    Negative,
    Overflow,
}

pub const REGISTER: &str = "register";

/// The numbers in a function that its meaning may leave open, so that one proof serves for all their values.
#[derive(Default)]
pub struct Holes {
    /// In order: what to put in the first few, if not their numbers.
    pub filling: Vec<Option<Term>>,
    /// The width and the number of each that has been met.
    pub found: Vec<(u32, Number)>,
    /// A hash of all else about the instructions.
    pub shape: FxHasher,
}

impl Holes {
    pub fn fill(&mut self, number: Term) -> Term {
        let filling = self.filling.get(self.found.len()).copied().flatten();
        self.found.push((number.bits(), number.value().expect("a hole is for a number")));
        filling.unwrap_or(number)
    }
}

/// The state that depends on the way that control has come.
#[derive(Clone)]
pub struct Path {
    pub reached: Term,
    /// By number, and then those of [`Special`].
    pub registers: Vec<Term>,
    /// By the distance from the stack pointer on entry.
    pub frame: BTreeMap<i64, Lane>,
}

impl Path {
    /// At most one of the two is reached.
    pub fn merge(self, other: Path) -> Path {
        let registers = self.registers.iter().zip(&other.registers);
        let mut frame = other.frame;
        for (offset, own) in self.frame {
            let theirs = frame.get(&offset).copied().unwrap_or_else(|| Term::arbitrary(8).into());
            frame.insert(offset, Lane::choose(self.reached, own, theirs));
        }
        Path {
            reached: self.reached | other.reached,
            registers: registers.map(|(&own, &theirs)| self.reached.choose(own, theirs)).collect(),
            frame,
        }
    }
}

pub struct Processor<'a> {
    pub target: Target,
    pub path: Path,
    pub heap: Heap,
    pub initial: &'a mut Initial,
    pub holes: Holes,
    /// Whether anything so far has had undefined behaviour, or faulted.
    pub undefined: Term,
    /// Once the frame is laid out: the bytes above the stack pointer on entry that the function may touch.
    pub arguments: Option<std::ops::Range<i64>>,
}

/// The index of an integer register. One that is always zero has none.
pub fn index_of(isa: &Isa, reg: PhysReg) -> Option<usize> {
    (isa.bank_of(reg) == Some(Bank::Gpr) && isa.reg(reg).units != 0).then(|| isa.reg(reg).number.into())
}

impl<'a> Processor<'a> {
    pub fn new(target: Target, initial: &'a mut Initial, holes: Holes) -> Processor<'a> {
        let bits = |index: usize| if index < Special::Carry as usize { target.isa.pointer_bits } else { 1 };
        let registers =
            (0..=Special::Overflow as usize).map(|index| Term::variable(Name(REGISTER, index), bits(index)));
        Processor {
            target,
            path: Path { reached: Term::truth(true), registers: registers.collect(), frame: BTreeMap::new() },
            heap: Heap::default(),
            initial,
            holes,
            undefined: Term::truth(false),
            arguments: None,
        }
    }

    pub fn require(&mut self, condition: Term) {
        self.undefined = self.undefined | self.path.reached & !condition;
    }

    /// As much of an integer register as its name says.
    pub fn get(&self, reg: PhysReg) -> Option<Term> {
        let isa = self.target.isa;
        let class = isa.class(isa.reg(reg).class?);
        let whole = index_of(isa, reg).map_or(Term::int(class.bits, 0), |index| self.path.registers[index]);
        (class.bank == Bank::Gpr).then(|| whole.low(class.bits))
    }

    /// To write 32 bits clears the rest of a register, and to write fewer leaves it.
    pub fn set(&mut self, reg: PhysReg, value: Term) -> Option<()> {
        assert_eq!(self.get(reg)?.bits(), value.bits(), "{}", self.target.isa.reg(reg).name);
        if let Some(whole) = index_of(self.target.isa, reg).map(|index| &mut self.path.registers[index]) {
            *whole = match value.bits() {
                32.. => value.zero_extend(whole.bits()),
                bits => whole.part(bits, whole.bits() - bits).concat(value),
            };
        }
        Some(())
    }

    /// What a register held on entry.
    pub fn on_entry(&self, reg: PhysReg) -> Term {
        let isa = self.target.isa;
        Term::variable(Name(REGISTER, isa.reg(reg).number.into()), isa.pointer_bits)
    }

    /// Where an address is in the frame, if it is there.
    fn frame_offset(&self, address: Term) -> Option<i64> {
        let (base, offset) = address.displaced();
        (base == self.on_entry(self.target.abi.stack_pointer)).then(|| signed(offset, base.bits()).as_i64())
    }

    /// The same, for an access. A signal may overwrite what is below the stack pointer, and the caller has what is above its arguments.
    fn access_frame(&mut self, address: Term) -> Option<i64> {
        let offset = self.frame_offset(address)?;
        if let Some(arguments) = &self.arguments {
            let top = self.get(self.target.abi.stack_pointer).and_then(|top| self.frame_offset(top));
            let is_own = top.is_some_and(|top| (top..0).contains(&offset)) || arguments.contains(&offset);
            self.require(Term::truth(is_own));
        }
        Some(offset)
    }

    /// The stack pointer is aligned on entry, as the convention says.
    pub fn require_aligned(&mut self, address: Term, align: u64) {
        let entry = i64::from(self.target.abi.entry_frame_size);
        let known = self.frame_offset(address).map(|offset| address.like(offset - entry));
        self.require((known.unwrap_or(address) & address.like(align as i64 - 1)).is(0));
    }

    fn load_byte(&mut self, address: Term) -> Lane {
        if let Some(offset) = self.access_frame(address) {
            return *self.path.frame.entry(offset).or_insert_with(|| Term::arbitrary(8).into());
        }
        self.heap.accesses.push(Access { reached: self.path.reached, address });
        self.heap.peek(self.initial, address)
    }

    fn store_byte(&mut self, address: Term, byte: Lane) {
        if let Some(offset) = self.access_frame(address) {
            self.path.frame.insert(offset, byte);
            return;
        }
        let access = Access { reached: self.path.reached, address };
        self.heap.accesses.push(access);
        self.heap.stores.push((access, byte));
    }

    /// The addresses of the bytes of a value, from its lowest.
    fn addresses(&self, address: Term, count: u32) -> impl Iterator<Item = Term> + use<> {
        let is_big = self.target.isa.big_endian;
        (0..count)
            .map(move |index| address + address.like(if is_big { count - 1 - index } else { index }.into()))
    }

    pub fn load(&mut self, address: Term, bits: u32) -> Lane {
        let bytes: Vec<_> = self.addresses(address, bits.div_ceil(8)).map(|at| self.load_byte(at)).collect();
        Lane::join(&bytes).map(|whole| whole.low(bits))
    }

    pub fn store(&mut self, address: Term, value: Lane) {
        let padded = value.bits.zero_extend(value.bits.bits().next_multiple_of(8));
        for (at, bits) in self.addresses(address, padded.bits() / 8).zip(padded.split(8)) {
            self.store_byte(at, Lane { bits, ..value });
        }
    }

    /// Does some work only where a condition holds.
    pub fn when<T>(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> T) -> T {
        let skipped = self.path.clone();
        let reached = self.path.reached;
        self.path.reached = reached & condition;
        let result = work(self);
        self.path = Path { reached, ..Path { reached: condition, ..self.path.clone() }.merge(skipped) };
        result
    }
}
