//! The shape of the tables with which a target describes itself to the parser, printer and verifier.

use crate::{Error, Operand, Result, SymbolFlag, Type, op};

/// An index into the target-independent table, or past it into a target's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Opcode(pub u16);

/// An opcode as a front end names it. `mirlin::opcodes` has a constant for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct NamedOpcode {
    #[doc(hidden)]
    pub opcode: Opcode,
    /// This tells whether the number means the same to the target that it is used for.
    #[doc(hidden)]
    pub name: &'static str,
}

/// Defines the module `named`, with a [`NamedOpcode`] for each of these constants.
#[macro_export]
macro_rules! named_opcodes {
    ($($name:ident)*) => {
        pub mod named {$(
            #[doc = concat!("`", stringify!($name), "`.")]
            pub const $name: $crate::NamedOpcode = $crate::NamedOpcode { opcode: super::$name, name: stringify!($name) };
        )*}
    };
}

/// An index into [`Isa::regs`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct PhysReg(pub u16);

/// An index into [`Isa::classes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RegClass(pub u8);

/// An index into [`Isa::sub_regs`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SubReg(pub u8);

/// A set of register units. Two physical registers alias when they share a unit.
pub type Units = u128;

/// A register file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bank {
    /// Integers and pointers.
    Gpr,
    /// Floats and vectors.
    Fpr,
}

bitflags::bitflags! {
    /// What passes may assume of an opcode. The first six are the quickest to ask of an instruction.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u32 {
        /// Belongs to the group that ends a block.
        const TERMINATOR = 1;
        const CALL = 1 << 1;
        const LOADS = 1 << 2;
        const STORES = 1 << 3;
        /// Must stay, and stay in order, for a reason that its operands do not show.
        const EFFECT = 1 << 4;
        /// Works on typed values, and is gone after selection.
        const GENERIC = 1 << 5;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 6;
        const RETURN = 1 << 7;
        /// Takes operands beyond those in its row.
        const VARIADIC = 1 << 8;
        /// Applies to each lane of a vector separately.
        const LANEWISE = 1 << 9;
        /// The first input must be in the register of the result.
        const TIED = 1 << 10;
        const COMMUTES = 1 << 11;
        /// Jumps to an address in a register. Its extra operands name the possible targets.
        const INDIRECT = 1 << 12;
        /// Has no encoding; a pass replaces or removes it.
        const PSEUDO = 1 << 13;
        /// The last input must be in the register of the result.
        const TIED_LAST = 1 << 14;
        /// In the code, one more instruction runs before this one transfers control.
        const DELAYED = 1 << 15;
        /// Some of the row's implicit registers are of a class, unlike the flags.
        const FIXED = 1 << 16;
    }
}

/// What a generic operand may hold in each lane.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Domain {
    Int,
    Float,
    Pointer,
    IntOrPointer,
    Any,
}

/// What one operand of an instruction must be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Slot {
    /// A generic value. Operands with the same type index have the same type.
    Value(Domain, u8),
    Reg(RegClass),
    /// This register and no other.
    Fixed(PhysReg),
    /// A register, or `$noreg`.
    OptionalReg(RegClass),
    /// A register, `$noreg`, a stack object or the program counter.
    Base(RegClass),
    /// Stands for the operands listed in [`Isa::address`].
    Address,
    /// An integer between these bounds, inclusive.
    Imm(i64, i64),
    /// A 32-bit integer, or a symbol, constant or jump table with an offset.
    Displacement,
    Block,
    Symbol,
    /// Checked by a rule of the opcode.
    Other,
}

/// One row of an instruction table.
#[derive(Debug)]
pub struct InstDesc {
    pub name: &'static str,
    /// How many of the leading slots are results.
    pub defs: u8,
    pub slots: &'static [Slot],
    pub traits: Traits,
    /// These two lists hold for every instance, so instructions do not store them.
    pub implicit_uses: &'static [PhysReg],
    pub implicit_defs: &'static [PhysReg],
}

impl InstDesc {
    /// The index of the input that must be in the register of the result.
    #[inline]
    pub fn tied_input(&self) -> Option<usize> {
        let last = self.traits.contains(Traits::TIED_LAST).then(|| self.slots.len() - 1);
        last.or(self.traits.contains(Traits::TIED).then_some(1))
    }

    /// Whether `operand` is one of the implicit registers of every instance.
    pub fn implies(&self, operand: Operand) -> bool {
        match operand {
            Operand::ImplicitUse(reg) => self.implicit_uses.contains(&reg),
            Operand::ImplicitDef(reg) => self.implicit_defs.contains(&reg),
            _ => false,
        }
    }
}

/// A physical register.
#[derive(Clone, Copy, Debug)]
pub struct RegDesc {
    pub name: &'static str,
    pub units: Units,
    /// `None` for flags, the program counter and the like.
    pub class: Option<RegClass>,
    /// The index in its class, which is also its encoding.
    pub number: u8,
    pub dwarf: u16,
}

/// One view of a bank's registers.
#[derive(Debug)]
pub struct ClassDesc {
    pub name: &'static str,
    pub bank: Bank,
    pub bits: u32,
    /// The members, by number.
    pub regs: &'static [PhysReg],
}

/// A name for the low part of a register.
#[derive(Debug)]
pub struct SubRegDesc {
    pub name: &'static str,
    pub class: RegClass,
}

/// The registers that a call preserves.
#[derive(Debug)]
pub struct RegMaskDesc {
    pub name: &'static str,
    pub preserved: &'static [PhysReg],
}

/// The layout of C's `va_list`, as far as reading arguments from memory goes.
#[derive(Debug)]
pub struct VaList {
    /// A list whose register arguments are used up; its length is the size of a list.
    pub exhausted: &'static [u8],
    /// The offset of the pointer to the next argument in memory.
    pub cursor: u32,
}

impl VaList {
    /// A list that is only a pointer to the next argument, of 8 bytes.
    pub const POINTER: VaList = VaList { exhausted: &[0; 8], cursor: 0 };
}

/// Everything that target-independent code knows of an architecture's instructions, and of its data on one system.
#[derive(Debug)]
pub struct Isa {
    pub triple: &'static str,
    /// Rust's name for the architecture.
    pub architecture: &'static str,
    pub system: crate::System,
    pub pointer_bits: u32,
    pub big_endian: bool,
    /// The alignment of the widest integers, in bytes.
    pub max_int_align: u64,
    /// The most that C aligns a vector to, in bytes.
    pub max_vector_align: u64,
    /// The float that is C's `long double`.
    pub long_double: Type,
    /// An ordinary load or store faults unless its address is a multiple of its size.
    pub strict_alignment: bool,
    /// Whether a debugger sees a double as two registers, of which the first has the low word.
    pub float_pairs: bool,
    /// What every direct branch overwrites. A pass may put a jump on any edge, so no block can expect a value there.
    pub branch_clobbers: &'static [PhysReg],
    /// The rows of the opcodes from [`op::FIRST_TARGET`] on.
    pub insts: &'static [InstDesc],
    pub address: &'static [Slot],
    pub regs: &'static [RegDesc],
    pub classes: &'static [ClassDesc],
    pub sub_regs: &'static [SubRegDesc],
    pub reg_masks: &'static [RegMaskDesc],
    /// The names of [`Bank::Gpr`] and [`Bank::Fpr`].
    pub bank_names: [&'static str; 2],
    /// The names of the ways to refer to a symbol; the first is the plain one.
    pub symbol_flags: &'static [&'static str],
    pub features: crate::FeatureTable,
    pub intrinsics: &'static [crate::Intrinsic],
    pub va_list: VaList,
}

impl Isa {
    #[inline(always)]
    pub fn desc(&self, opcode: Opcode) -> &'static InstDesc {
        match opcode.0.checked_sub(op::FIRST_TARGET) {
            Some(index) => &self.insts[usize::from(index)],
            None => &op::TABLE[usize::from(opcode.0)],
        }
    }

    /// Every opcode, the target-independent ones first.
    pub fn opcodes(&self) -> impl ExactSizeIterator<Item = Opcode> + use<> {
        (0..op::FIRST_TARGET + self.insts.len() as u16).map(Opcode)
    }

    /// The way to refer to a symbol that has these names, in any order.
    pub fn symbol_flag(&self, mut given: Vec<&str>) -> Result<SymbolFlag> {
        given.sort_unstable();
        let is_given = |known: &&str| {
            let mut known: Vec<_> = known.split(", ").collect();
            known.sort_unstable();
            known == given
        };
        let index = self.symbol_flags.iter().position(is_given);
        index.map(SymbolFlag::new).ok_or_else(|| Error::unsupported("these target flags are not supported"))
    }

    /// The slots of an opcode, with addresses spelled out.
    pub fn slots(&self, opcode: Opcode) -> impl Iterator<Item = Slot> + use<> {
        let address = self.address;
        let slots = self.desc(opcode).slots.iter();
        slots
            .flat_map(move |slot| if *slot == Slot::Address { address } else { std::slice::from_ref(slot) })
            .copied()
    }

    #[inline]
    pub fn reg(&self, reg: PhysReg) -> &'static RegDesc {
        &self.regs[usize::from(reg.0)]
    }

    #[inline]
    pub fn class(&self, class: RegClass) -> &'static ClassDesc {
        &self.classes[usize::from(class.0)]
    }

    #[inline]
    pub fn sub_reg(&self, sub: SubReg) -> &'static SubRegDesc {
        &self.sub_regs[usize::from(sub.0)]
    }

    #[inline]
    pub fn bank_of(&self, reg: PhysReg) -> Option<Bank> {
        self.reg(reg).class.map(|class| self.class(class).bank)
    }

    /// The first class of `bank` that holds `bits` bits exactly.
    #[inline]
    pub fn class_for(&self, bank: Bank, bits: u32) -> Option<RegClass> {
        let index = self.classes.iter().position(|class| class.bank == bank && class.bits == bits)?;
        Some(RegClass(index as u8))
    }

    /// The `bits`-wide register that overlaps `reg`.
    pub fn resize(&self, reg: PhysReg, bits: u32) -> Option<PhysReg> {
        let class = self.class_for(self.bank_of(reg)?, bits)?;
        self.class(class).regs.get(usize::from(self.reg(reg).number)).copied()
    }

    pub fn units(&self, regs: &[PhysReg]) -> Units {
        regs.iter().fold(0, |units, &reg| units | self.reg(reg).units)
    }

    #[inline]
    pub const fn pointer(&self) -> Type {
        Type::pointer(self.pointer_bits)
    }

    /// The integer type as wide as a pointer.
    #[inline]
    pub const fn word(&self) -> Type {
        Type::scalar(self.pointer_bits)
    }
}
