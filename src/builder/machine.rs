//! Instructions given operand by operand, with LLVM's names: a target's own, or generic ones beside them.

use super::{Access, Block, FunctionBuilder, Owner, Value};
use crate::{FloatPredicate, IntPredicate, SymbolId, Target, Type};
use mirlin_mir::{self as mir, Error, Isa, MemAccess, Properties, Result};

/// Something from one target's tables. It remembers the target, so that it cannot be used with another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Entry {
    triple: &'static str,
    index: usize,
}

macro_rules! lookups {
    ($($method:ident -> $name:ident, $what:literal, $example:literal, |$isa:ident| $names:expr;)*) => {
        $(
            #[doc = concat!("A target's ", $what, ", from [`Target::", stringify!($method), "`].")]
            #[derive(Clone, Copy, PartialEq, Eq, Debug)]
            pub struct $name(Entry);
        )*

        impl Target {$(
            #[doc = concat!("The ", $what, " that LLVM calls `name`, such as ", $example, ".")]
            pub fn $method(self, name: &str) -> Result<$name> {
                let $isa: &Isa = self.0.isa;
                let index = $names.position(|known| known == name.trim_start_matches('$'));
                let unknown = || Error::new(format!("{} has no {} '{name}'", self.triple(), $what));
                Ok($name(Entry { triple: self.triple(), index: index.ok_or_else(unknown)? }))
            }
        )*}
    };
}

lookups! {
    opcode -> Opcode, "opcode", "`ADDWrr`, `COPY` or `G_ADD`", |isa| isa.opcodes().map(|opcode| isa.desc(opcode).name);
    register -> Register, "physical register", "`$w0` or `w0`", |isa| isa.regs.iter().map(|reg| reg.name);
    register_class -> RegisterClass, "register class", "`gpr32`", |isa| isa.classes.iter().map(|class| class.name);
    sub_register -> SubRegister, "sub-register index", "`sub_32`", |isa| isa.sub_regs.iter().map(|sub| sub.name);
    register_mask -> RegisterMask, "set of preserved registers", "`csr_64`", |isa| isa.reg_masks.iter().map(|mask| mask.name);
}

/// An object in one function's frame, from [`FunctionBuilder::new_stack_object`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackObject {
    slot: mir::StackSlot,
    owner: Owner,
}

/// An operand for [`FunctionBuilder::instruction`]. The commonest kinds convert into it with `into`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// A virtual register.
    Value(Value),
    /// The low part of a virtual register.
    Part(Value, SubRegister),
    /// A physical register.
    Register(Register),
    /// `$noreg`.
    NoRegister,
    /// An integer. For `G_CONSTANT` and `G_FCONSTANT`, the bits sign-extended from the type's width.
    Immediate(i64),
    /// A branch target, or a PHI's predecessor.
    Block(Block),
    /// A function or data object.
    Symbol(SymbolId),
    /// A stack object, as the base of an address.
    Stack(StackObject),
    /// The predicate of a `G_ICMP`.
    IntPredicate(IntPredicate),
    /// The predicate of a `G_FCMP`.
    FloatPredicate(FloatPredicate),
    /// The last operand of `SUBREG_TO_REG` or `INSERT_SUBREG`.
    SubRegister(SubRegister),
    /// The registers that a call preserves.
    Mask(RegisterMask),
    /// A register that the instruction reads beside those in its row of the table, such as an argument.
    ImplicitUse(Register),
    /// A register that the instruction writes beside those in its row of the table, such as a call's result.
    ImplicitDef(Register),
    /// What a generic load reads.
    Load(Type, Access),
    /// What a generic store writes.
    Store(Type, Access),
}

macro_rules! into_operand {
    ($($type:ty => $variant:ident,)*) => {$(
        impl From<$type> for Operand {
            fn from(value: $type) -> Operand {
                Operand::$variant(value)
            }
        }
    )*};
}

into_operand! {
    Value => Value,
    Register => Register,
    i64 => Immediate,
    Block => Block,
    SymbolId => Symbol,
    StackObject => Stack,
    IntPredicate => IntPredicate,
    FloatPredicate => FloatPredicate,
    SubRegister => SubRegister,
    RegisterMask => Mask,
}

/// How far through the pipeline a function is. A property that is not set is inferred from the instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Property {
    /// It uses only the generic opcodes and types that the target has.
    Legalized,
    /// Every virtual register has a bank or a class.
    RegBankSelected,
    /// It has no generic instructions.
    Selected,
    /// It has no virtual registers.
    NoVRegs,
    /// It has its prologue and epilogues.
    FrameLowered,
    /// No virtual register has two definitions. This one is not inferred: it holds unless it is declared not to,
    /// as [`FunctionBuilder::variable`] does. A register may then have several, if all are `COPY`.
    Ssa,
}

impl FunctionBuilder {
    fn index(&mut self, entry: Entry) -> usize {
        if entry.triple == self.func.isa.triple {
            return entry.index;
        }
        self.fail(format!("a name from the tables of {} is used", entry.triple));
        0
    }

    /// A generic virtual register, for an instruction to define.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.fresh(ty)
    }

    /// A virtual register of a class, for an instruction to define.
    pub fn new_value_in(&mut self, class: RegisterClass) -> Value {
        let class = mir::RegClass(self.index(class.0) as u8);
        Value { reg: self.func.new_reg_in(class), owner: self.owner }
    }

    /// `size` new bytes in the frame, for instructions to name.
    pub fn new_stack_object(&mut self, size: u64, align: u64) -> StackObject {
        StackObject { slot: self.func.frame.allocate(size, align), owner: self.owner }
    }

    /// Declares whether the function has a property. The verifier checks that it does.
    pub fn set_property(&mut self, property: Property, holds: bool) {
        let flag: Properties = mir::text::PROPERTY_KEYS[property as usize].1;
        self.declared[0].insert(flag);
        self.declared[1].set(flag, holds);
    }

    /// Appends any instruction, with its operands in LLVM's order. The implicit registers that every instance of
    /// the opcode has need not be given.
    pub fn instruction(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand]) {
        let opcode = mir::Opcode(self.index(opcode.0) as u16);
        let desc = self.func.isa.desc(opcode);
        if results.len() > mir::Function::MAX_DEFS {
            self.fail(format!("an instruction has at most {} results", mir::Function::MAX_DEFS));
        }
        let mut operands: Vec<_> =
            results.iter().chain(inputs).map(|&operand| self.operand(operand)).collect();
        let given = operands.split_off(results.len());
        operands.extend(given.into_iter().filter(|&operand| !desc.implies(operand)));
        self.func.insert_with_defs(self.at, opcode, results.len(), &operands);
    }

    fn operand(&mut self, operand: Operand) -> mir::Operand {
        let physical =
            |builder: &mut Self, register: Register| mir::PhysReg(builder.index(register.0) as u16);
        let sub = |builder: &mut Self, index: SubRegister| mir::SubReg(builder.index(index.0) as u8);
        match operand {
            Operand::Value(value) => self.input(value),
            Operand::Part(value, index) => {
                mir::Operand::Sub(mir::Part::new(self.reg(value), sub(self, index)))
            }
            Operand::Register(register) => physical(self, register).into(),
            Operand::NoRegister => mir::Operand::NoReg,
            Operand::Immediate(value) => self.func.integer(value),
            Operand::Block(block) => self.target(block).into(),
            Operand::Symbol(symbol) => self.named(symbol),
            Operand::Stack(StackObject { slot, owner }) if self.owns(owner, slot) => slot.into(),
            Operand::Stack(_) => mir::Operand::NoReg,
            Operand::IntPredicate(predicate) => predicate.into(),
            Operand::FloatPredicate(predicate) => predicate.into(),
            Operand::SubRegister(index) => sub(self, index).into(),
            Operand::Mask(mask) => mir::Operand::RegMask(self.index(mask.0) as u8),
            Operand::ImplicitUse(register) => mir::Operand::ImplicitUse(physical(self, register)),
            Operand::ImplicitDef(register) => mir::Operand::ImplicitDef(physical(self, register)),
            Operand::Load(ty, access) => self.access(MemAccess::load, ty, access),
            Operand::Store(ty, access) => self.access(MemAccess::store, ty, access),
        }
    }
}
