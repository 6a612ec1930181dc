//! Instructions given operand by operand, with LLVM's names: a target's own, or generic ones beside them.

use super::{Access, Block, FunctionBuilder, Owner, Value};
use crate::{FloatPredicate, IntPredicate, Opcode, SymbolId, Target, Type};
use mirlin_mir::{self as mir, Cfi, Error, InstFlags, MemAccess, Properties, Result, SymbolRef, Traits};

/// Something from one target's tables. It remembers the target, so that it cannot be used with another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Entry {
    triple: &'static str,
    index: usize,
}

/// A target's physical register, from [`Target::register`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register(Entry);

/// A target's register class, from [`Target::register_class`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RegisterClass(Entry);

/// A target's sub-register index, from [`Target::sub_register`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SubRegister(Entry);

/// A target's set of preserved registers, from [`Target::register_mask`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RegisterMask(Entry);

/// A register file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegisterBank {
    /// Integers and pointers.
    General,
    /// Floats and vectors.
    Float,
}

impl Target {
    fn entry(self, what: &str, name: &str, mut names: impl Iterator<Item = &'static str>) -> Result<Entry> {
        let index = names.position(|known| known == name.trim_start_matches('$'));
        let unknown = || Error::new(format!("{} has no {what} '{name}'", self.triple()));
        Ok(Entry { triple: self.triple(), index: index.ok_or_else(unknown)? })
    }

    /// The opcode that has this name in MIR text. In Rust, each is also a constant of the module `opcodes`.
    pub fn opcode(self, name: &str) -> Result<Opcode> {
        let isa = self.0.isa;
        let entry = self.entry("opcode", name, isa.opcodes().map(|opcode| isa.desc(opcode).name))?;
        let opcode = mir::Opcode(entry.index as u16);
        Ok(Opcode { opcode, name: isa.desc(opcode).name })
    }

    /// The physical register that LLVM calls `name`, such as `$w0` or `w0`.
    pub fn register(self, name: &str) -> Result<Register> {
        self.entry("physical register", name, self.0.isa.regs.iter().map(|reg| reg.name)).map(Register)
    }

    /// The register class that LLVM calls `name`, such as `gpr32`.
    pub fn register_class(self, name: &str) -> Result<RegisterClass> {
        self.entry("register class", name, self.0.isa.classes.iter().map(|class| class.name))
            .map(RegisterClass)
    }

    /// The sub-register index that LLVM calls `name`, such as `sub_32`.
    pub fn sub_register(self, name: &str) -> Result<SubRegister> {
        self.entry("sub-register index", name, self.0.isa.sub_regs.iter().map(|sub| sub.name))
            .map(SubRegister)
    }

    /// The set of preserved registers that LLVM calls `name`, such as `csr_64`.
    pub fn register_mask(self, name: &str) -> Result<RegisterMask> {
        let names = self.0.isa.reg_masks.iter().map(|mask| mask.name);
        self.entry("set of preserved registers", name, names).map(RegisterMask)
    }
}

/// An operand that one builder has made for its own use.
#[derive(Clone, Copy, Debug)]
pub struct OwnOperand {
    operand: mir::Operand,
    owner: Owner,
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
    /// What one of the builder's `_operand` methods gives.
    Own(OwnOperand),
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

    pub(super) fn physical(&mut self, register: Register) -> mir::PhysReg {
        mir::PhysReg(self.index(register.0) as u16)
    }

    /// A generic virtual register, for an instruction to define.
    pub fn new_value(&mut self, ty: Type) -> Value {
        self.fresh(ty)
    }

    /// A generic virtual register that has its bank, for an instruction to define.
    pub fn new_value_in_bank(&mut self, ty: Type, bank: RegisterBank) -> Value {
        let value = self.fresh(ty);
        self.func.regs[value.reg].bank = Some(match bank {
            RegisterBank::General => mir::Bank::Gpr,
            RegisterBank::Float => mir::Bank::Fpr,
        });
        value
    }

    /// A virtual register of a class, for an instruction to define.
    #[doc(alias = "registers")]
    pub fn new_value_in(&mut self, class: RegisterClass) -> Value {
        let class = mir::RegClass(self.index(class.0) as u8);
        Value { reg: self.func.new_reg_in(class), owner: self.owner }
    }

    /// `size` new bytes in the frame, for instructions to name.
    pub fn new_stack_object(&mut self, size: u64, align: u64) -> StackObject {
        StackObject { slot: self.func.frame.allocate(size, align), owner: self.owner }
    }

    /// The `size` bytes that the caller has put `offset` bytes from the first stack argument, for instructions to name.
    #[doc(alias("fixedStack", "offset"))]
    pub fn new_fixed_stack_object(&mut self, size: u64, offset: i64) -> StackObject {
        StackObject { slot: self.func.frame.fixed(size, offset), owner: self.owner }
    }

    /// Declares that the function's own instructions move the stack pointer, so that its frame is found from another register.
    #[doc(alias = "hasOpaqueSPAdjustment")]
    pub fn moves_stack_pointer(&mut self) {
        self.func.frame.dynamic = true;
    }

    /// On MIPS: lets the instruction that was just appended be encoded in the delay slot of the branch that follows it.
    #[doc(alias = "delay-slot")]
    pub fn allow_in_delay_slot(&mut self) {
        self.flag_last(
            InstFlags::DELAY_SLOT,
            Traits::empty(),
            "allow_in_delay_slot must follow an instruction",
        );
    }

    fn own(&self, operand: impl Into<mir::Operand>) -> Operand {
        Operand::Own(OwnOperand { operand: operand.into(), owner: self.owner })
    }

    /// The address `offset` bytes past a symbol, or the part of it that the target's `flags` name, such as `aarch64-page`.
    pub fn symbol_operand(&mut self, symbol: SymbolId, offset: i32, flags: &[&str]) -> Operand {
        self.named(symbol);
        let flag = match flags {
            [] => mir::SymbolFlag::NONE,
            _ => self.func.isa.symbol_flag(flags.to_vec()).unwrap_or_else(|_| {
                self.fail(format!("{} has no target flags '{}'", self.func.isa.triple, flags.join(", ")));
                mir::SymbolFlag::NONE
            }),
        };
        self.own(SymbolRef { symbol: symbol.symbol, offset, flag })
    }

    /// The address of these bytes in the constant pool. They are padded and aligned to a power of two.
    #[doc(alias = "constants")]
    pub fn constant_operand(&mut self, bytes: &[u8]) -> Operand {
        if bytes.len() > Type::MAX_BITS as usize {
            self.fail(format!("a constant has at most {} bytes", Type::MAX_BITS));
        }
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_power_of_two(), 0);
        let constant = self.func.constants.push(padded);
        self.own(constant)
    }

    /// A table of branch targets. One indirect branch must name it.
    pub fn jump_table_operand(&mut self, targets: &[Block]) -> Operand {
        let table = self.new_jump_table(targets);
        self.own(table)
    }

    /// After the operands of a target's instruction: its fault is a trap with `code`, at the source location that is set now.
    pub fn trap_operand(&mut self, code: u8) -> Operand {
        self.own(mir::Trap::new(code, self.source_location()))
    }

    /// After the operands of a target's call: the stack objects that hold references.
    pub fn stack_map_operand(&mut self, objects: &[StackObject]) -> Operand {
        let slots: Vec<_> = objects.iter().map(|&object| self.operand(object.into())).collect();
        let words = self.func.add_stack_map(&slots);
        self.own(mir::Operand::StackMap(words))
    }

    /// After the operands of a target's tail call: the bytes of stack arguments that the callee pops.
    pub fn pops_operand(&mut self, bytes: u32) -> Operand {
        self.own(mir::Operand::Pops(bytes))
    }

    /// For `CFI_INSTRUCTION`: the canonical frame address is now a register plus an offset.
    pub fn frame_base_operand(&mut self, register: Register, offset: i32) -> Operand {
        let register = self.physical(register);
        self.own(Cfi::DefCfa(register, offset))
    }

    /// For `CFI_INSTRUCTION`: the caller's value of a register is at an offset from the canonical frame address.
    pub fn saved_register_operand(&mut self, register: Register, offset: i32) -> Operand {
        let register = self.physical(register);
        self.own(Cfi::Offset(register, offset))
    }

    /// For `CFI_INSTRUCTION`: the directives from here to the end of the block are undone as control leaves it.
    pub fn remember_state_operand(&mut self) -> Operand {
        self.own(Cfi::Remember)
    }

    /// For `CFI_INSTRUCTION` on AArch64: the return address is now signed if it was not, and the other way round.
    pub fn flip_signature_operand(&mut self) -> Operand {
        self.own(Cfi::FlipSignature)
    }

    /// Declares whether the function has a property. The verifier checks that it does.
    #[doc(alias("legalized", "regBankSelected", "selected", "noVRegs", "frameLowered"))]
    pub fn set_property(&mut self, property: Property, holds: bool) {
        let flag: Properties = mir::text::PROPERTY_KEYS[property as usize].1;
        self.declared[0].insert(flag);
        self.declared[1].set(flag, holds);
    }

    /// Appends any instruction, with its operands in LLVM's order. The implicit registers that every instance of
    /// the opcode has need not be given.
    #[doc(alias("PHI", "IMPLICIT_DEF", "SUBREG_TO_REG", "INSERT_SUBREG", "CFI_INSTRUCTION"))]
    pub fn instruction(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand]) {
        let isa = self.func.isa;
        let Opcode { opcode, name } = opcode;
        if usize::from(opcode.0) >= isa.opcodes().len() || isa.desc(opcode).name != name {
            self.fail(format!("{} has no opcode '{name}'", isa.triple));
            return;
        }
        let desc = isa.desc(opcode);
        if results.len() > mir::Function::MAX_DEFS {
            self.fail(format!("an instruction has at most {} results", mir::Function::MAX_DEFS));
            return;
        }
        let mut operands: Vec<_> =
            results.iter().chain(inputs).map(|&operand| self.operand(operand)).collect();
        let given = operands.split_off(results.len());
        operands.extend(given.into_iter().filter(|&operand| !desc.implies(operand)));
        self.func.insert_with_defs(self.at, opcode, results.len(), &operands);
    }

    fn operand(&mut self, operand: Operand) -> mir::Operand {
        let sub = |builder: &mut Self, index: SubRegister| mir::SubReg(builder.index(index.0) as u8);
        match operand {
            Operand::Value(value) => self.input(value),
            Operand::Part(value, index) => {
                mir::Operand::Sub(mir::Part::new(self.reg(value), sub(self, index)))
            }
            Operand::Register(register) => self.physical(register).into(),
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
            Operand::ImplicitUse(register) => mir::Operand::ImplicitUse(self.physical(register)),
            Operand::ImplicitDef(register) => mir::Operand::ImplicitDef(self.physical(register)),
            Operand::Load(ty, access) => self.access(MemAccess::load, ty, access).into(),
            Operand::Store(ty, access) => self.access(MemAccess::store, ty, access).into(),
            Operand::Own(OwnOperand { operand, owner }) if self.owns(owner, "an operand") => operand,
            Operand::Own(_) => mir::Operand::NoReg,
        }
    }
}
