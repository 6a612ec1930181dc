//! What the quick tier asks of an architecture: short sequences of instructions, on registers that are already chosen.
//!
//! A sequence may overwrite its result, the scratch registers and the flags. One that moves, loads, stores or makes a
//! constant or an address leaves the flags alone. The bits of a register above its value may be anything.

use crate::{Context, Features};
use mirlin_mir::{
    Bank, Block, Cursor, FloatPredicate, IntPredicate, Isa, JumpTable, Opcode, Operand, Ordering, PhysReg,
    Symbol, SymbolRef,
};

/// Where instructions go.
pub trait Sink {
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]);

    /// The short form of a direct branch. It is lengthened later if it does not reach.
    fn branch(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.emit(opcode, operands);
    }

    /// Where to put the bytes of an instruction directly, if nothing else is wanted of it.
    fn code(&mut self) -> Option<&mut crate::Code> {
        None
    }

    /// The operand for any 64-bit integer.
    fn integer(&mut self, value: i64) -> Operand;
}

impl Sink for Cursor<'_> {
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.func.insert(self.at, opcode, operands);
    }

    fn integer(&mut self, value: i64) -> Operand {
        self.func.integer(value)
    }
}

/// A register, whatever part of it is in use. Those of the float bank come after 32 of the integer bank.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = 64;

    pub const fn new(bank: Bank, number: u8) -> Register {
        Register(32 * bank as u8 + number)
    }

    #[inline]
    pub fn of(isa: &Isa, reg: PhysReg) -> Register {
        Register::new(isa.bank_of(reg).expect("a value's register has a bank"), isa.reg(reg).number)
    }

    #[inline]
    pub fn bank(self) -> Bank {
        if self.0 < 32 { Bank::Gpr } else { Bank::Fpr }
    }

    /// Its index in its bank, which is also its encoding.
    #[inline]
    pub fn number(self) -> usize {
        usize::from(self.0 % 32)
    }

    /// Its index among all registers.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0) % Register::COUNT
    }

    /// Its member of a set of registers.
    #[inline]
    pub fn bit(self) -> u64 {
        1 << self.index()
    }
}

/// How much of a register an operation works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    /// The narrowest that holds `bits` bits.
    #[inline]
    pub fn of(bits: u32) -> Width {
        if bits <= 32 { Width::W32 } else { Width::W64 }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.pick([32, 64])
    }

    #[inline]
    pub fn pick<T: Copy>(self, [narrow, wide]: [T; 2]) -> T {
        if self == Width::W32 { narrow } else { wide }
    }
}

/// `base + (index << shift) + offset`. A symbol has no index.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    pub index: Option<(Register, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub enum Base {
    Register(Register),
    /// One that [`Assembler::reaches`].
    Symbol(Symbol),
}

impl Address {
    #[inline]
    pub fn at(base: Register, offset: i32) -> Address {
        Address { base: Base::Register(base), index: None, offset }
    }

    #[inline]
    pub fn plus(self, offset: i32) -> Address {
        Address { offset: self.offset + offset, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Input {
    Register(Register),
    /// Any number. One that no instruction can hold goes through the scratch register.
    Number(i64),
    /// Only where [`Profile::has_memory_inputs`].
    Memory(Address),
}

/// One load or store.
#[derive(Clone, Copy)]
pub struct Access {
    /// A power of two: up to 8 for the integer bank, and from 4 to 16 for the other.
    pub bytes: u32,
    /// A load fills 64 bits with the sign, and otherwise with zeros.
    pub is_signed: bool,
    /// Only one that is stronger than relaxed.
    pub ordering: Option<Ordering>,
}

impl Access {
    #[inline]
    pub fn plain(bytes: u32) -> Access {
        Access { bytes, is_signed: false, ordering: None }
    }
}

/// A condition on the flags, as the architecture encodes it. Flipping the lowest bit negates it.
#[derive(Clone, Copy)]
pub struct Condition(pub u8);

impl Condition {
    pub fn negated(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Operand {
        Operand::small(condition.0.into())
    }
}

/// How to read a predicate from the flags, after a comparison of floats.
#[derive(Clone, Copy)]
pub struct FloatTest {
    /// The comparison must take its inputs in the other order.
    pub is_swapped: bool,
    pub condition: Condition,
    /// A second condition, and whether `G_AND` or `G_OR` joins the two.
    pub second: Option<(Opcode, Condition)>,
}

/// The registers that an operation insists on.
#[derive(Clone, Copy)]
pub enum Binding {
    Free,
    /// The second input is there, unless it is a number.
    SecondIn(Register),
    /// The first input is in `low`, and the second in a register. It overwrites both of these.
    Accumulator {
        low: Register,
        high: Register,
        result: Register,
    },
}

/// `to = a OPCODE b`. The result is in the register of `a`, or in one that neither input uses.
/// For `G_FMA`, it holds the addend at first.
#[derive(Clone, Copy)]
pub struct Binary {
    pub opcode: Opcode,
    pub width: Width,
    pub to: Register,
    pub a: Register,
    pub b: Input,
}

/// An atomic update, which gives the old value. A compare-and-exchange stores `new` if it finds `operand`.
#[derive(Clone, Copy)]
pub struct Update {
    pub opcode: Opcode,
    pub bytes: u32,
    /// It holds the operand at first.
    pub to: Register,
    pub pointer: Register,
    pub new: Option<Register>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Symbol(Symbol),
    Register(Register),
}

pub struct Profile {
    /// One of each bank, which no value is given.
    pub scratch: [Register; 2],
    /// Registers that no operation is bound to, and that a loop without calls can spare for its PHIs.
    pub spare: &'static [PhysReg],
    /// Arithmetic can read memory, and a comparison can be of 8 or 16 bits.
    pub has_memory_inputs: bool,
    /// Positive offsets reach further, so objects are best found from the stack pointer.
    pub prefers_stack_pointer: bool,
}

pub trait Assembler: Sync {
    fn profile(&self) -> &Profile;

    /// Whether it has a generic operation, on 32 and 64 bits, of those that not every architecture has.
    fn has(&self, opcode: Opcode, features: Features) -> bool;

    fn binding(&self, _opcode: Opcode) -> Binding {
        Binding::Free
    }

    /// Whether an address can name this place itself.
    fn reaches(&self, _cx: &Context<'_>, _to: SymbolRef) -> bool {
        false
    }

    /// Copies 64 bits, within a bank or between the two.
    fn copy(&self, out: &mut dyn Sink, to: Register, from: Register);

    fn constant(&self, out: &mut dyn Sink, to: Register, value: i64);

    fn symbol(&self, out: &mut dyn Sink, cx: &Context<'_>, to: Register, symbol: SymbolRef);

    fn address(&self, out: &mut dyn Sink, to: Register, address: Address);

    fn load(&self, out: &mut dyn Sink, to: Register, address: Address, access: Access);

    /// Stores a register or a number.
    fn store(&self, out: &mut dyn Sink, value: Input, address: Address, access: Access);

    /// Fills 64 bits from the low `bits` bits of `from`.
    fn extend(&self, out: &mut dyn Sink, to: Register, from: Register, bits: u32, is_signed: bool);

    fn unary(&self, out: &mut dyn Sink, opcode: Opcode, to: (Register, Width), from: (Register, Width));

    /// A result of 32 bits has zeros above it.
    fn binary(&self, out: &mut dyn Sink, operation: Binary);

    /// The same for an operation that also says whether it overflowed.
    fn with_overflow(&self, out: &mut dyn Sink, operation: Binary) -> Condition;

    /// At most one input is in memory, and the first is no number.
    fn compare(
        &self,
        out: &mut dyn Sink,
        predicate: IntPredicate,
        bits: u32,
        a: Input,
        b: Input,
    ) -> Condition;

    /// For a predicate that is not always true, or always false.
    fn float_test(&self, predicate: FloatPredicate) -> FloatTest;

    fn compare_floats(&self, out: &mut dyn Sink, width: Width, a: Register, b: Register);

    /// The condition holds if the lowest bit is set.
    fn test(&self, out: &mut dyn Sink, truth: Register) -> Condition;

    /// Makes 0 or 1, and leaves the flags alone.
    fn set(&self, out: &mut dyn Sink, to: Register, condition: Condition);

    /// In the integer bank. The result is in `no`, or in a third register.
    fn choose(&self, out: &mut dyn Sink, to: Register, condition: Condition, yes: Register, no: Register);

    fn branch(&self, out: &mut dyn Sink, condition: Condition, target: Block);

    /// Replaces an index by the address that the table has for it.
    fn look_up(&self, out: &mut dyn Sink, table: JumpTable, index: Register);

    /// `targets` are the blocks, or the table, that it may go to.
    fn jump_to(&self, out: &mut dyn Sink, address: Register, targets: &[Operand]);

    /// For a variadic call, `floats` is the number of float registers that carry arguments.
    fn call(&self, out: &mut dyn Sink, cx: &Context<'_>, callee: Callee, floats: Option<usize>);

    /// One instruction, which returns or else jumps to `callee`. The epilogue goes before it.
    fn leave(&self, out: &mut dyn Sink, cx: &Context<'_>, callee: Option<Callee>);

    fn update(&self, out: &mut dyn Sink, update: Update);

    /// A fence between threads.
    fn fence(&self, out: &mut dyn Sink, is_sequential: bool);

    /// `G_TRAP`, `G_DEBUGTRAP` or `G_SPIN_HINT`.
    fn signal(&self, out: &mut dyn Sink, opcode: Opcode);

    /// Loads the stack protector's value, unless the C library keeps that in `__stack_chk_guard`.
    fn stack_guard(&self, _out: &mut dyn Sink, _to: Register) -> bool {
        false
    }
}
