//! Operands, and the small enumerations that they carry.

mod packed;

pub use packed::{Imm, PackedAccess, PackedCfi, PackedTrap, Part, SymbolFlag, SymbolRef};

use crate::debug::Operator;
use crate::{
    Block, Constant, JumpTable, Long, Node, PhysReg, Reg, SigRef, StackSlot, SubReg, Symbol, Trap, Type,
};

/// One operand. An instruction lists its results, its inputs, its implicit registers and notes, then its memory
/// accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    Reg(Reg),
    /// The low part of a virtual register.
    Sub(Part),
    Phys(PhysReg),
    NoReg,
    /// An integer, or a float's bits. A constant is sign-extended from its type's width.
    Imm(Imm),
    /// The same, if it needs more than 56 bits. [`crate::Function::integer`] makes either, and `value_of` reads either.
    Long(Long),
    /// A constant that 64 bits cannot hold: as many words as its type needs, lowest first, sign-extended.
    Wide(Words),
    Block(Block),
    Symbol(SymbolRef),
    Stack(StackSlot),
    JumpTable(JumpTable),
    Constant(Constant),
    IntPredicate(IntPredicate),
    FloatPredicate(FloatPredicate),
    /// The source lane of each result lane; `u64::MAX` leaves it undefined.
    Shuffle(Words),
    /// A string of inline assembly.
    Text(Words),
    Signature(SigRef),
    SubRegIndex(SubReg),
    /// An index into [`crate::Isa::reg_masks`].
    RegMask(u8),
    /// An index into [`crate::Isa::intrinsics`].
    Intrinsic(u16),
    Cfi(PackedCfi),
    Node(Node),
    Operator(Operator),
    ImplicitUse(PhysReg),
    ImplicitDef(PhysReg),
    /// On a target instruction: what it means if this faults.
    Trap(PackedTrap),
    /// On a target's call: the stack objects that hold references, by index.
    StackMap(Words),
    /// On a target's tail call: the bytes of arguments that the callee pops.
    Pops(u32),
    Mem(PackedAccess),
}

const _: () = assert!(size_of::<Operand>() == 8);

impl Operand {
    pub const ZERO: Operand = Operand::small(0);
    pub const ONE: Operand = Operand::small(1);

    pub const fn small(value: i32) -> Operand {
        Operand::Imm(Imm::wrapping(value as i64))
    }

    /// The virtual register that this operand names, whole or in part.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) | Operand::Sub(Part { reg, .. }) => Some(reg),
            _ => None,
        }
    }

    /// Changes that register, if there is one.
    #[inline]
    pub fn map_reg(&mut self, change: impl FnOnce(Reg) -> Reg) {
        match self {
            Operand::Reg(reg) => *reg = change(*reg),
            Operand::Sub(part) => part.reg = change(part.reg),
            _ => {}
        }
    }

    #[inline]
    pub fn imm(self) -> Option<i64> {
        match self {
            Operand::Imm(value) => Some(value.get()),
            _ => None,
        }
    }

    #[inline]
    pub fn access(self) -> Option<MemAccess> {
        match self {
            Operand::Mem(access) => Some(access.get()),
            _ => None,
        }
    }

    #[inline]
    pub fn block(self) -> Option<Block> {
        match self {
            Operand::Block(block) => Some(block),
            _ => None,
        }
    }

    /// Whether this comes after the operands that a table row describes.
    #[inline]
    pub fn is_trailing(self) -> bool {
        matches!(
            self,
            Operand::RegMask(_)
                | Operand::ImplicitUse(_)
                | Operand::ImplicitDef(_)
                | Operand::Trap(_)
                | Operand::StackMap(_)
                | Operand::Pops(_)
                | Operand::Mem(_)
        )
    }
}

macro_rules! into_operand {
    ($($type:ty => $variant:ident,)*) => {$(
        impl From<$type> for Operand {
            #[inline]
            fn from(value: $type) -> Operand {
                Operand::$variant(value.into())
            }
        }
    )*};
}

into_operand! {
    Reg => Reg,
    PhysReg => Phys,
    Imm => Imm,
    Trap => Trap,
    Block => Block,
    SymbolRef => Symbol,
    StackSlot => Stack,
    JumpTable => JumpTable,
    Constant => Constant,
    IntPredicate => IntPredicate,
    FloatPredicate => FloatPredicate,
    SigRef => Signature,
    SubReg => SubRegIndex,
    Cfi => Cfi,
    Node => Node,
    Operator => Operator,
    MemAccess => Mem,
}

/// For a number that is known to fit 56 bits. One that comes from the input needs [`crate::Function::integer`].
impl From<i64> for Operand {
    #[inline]
    #[track_caller]
    fn from(value: i64) -> Operand {
        Operand::Imm(Imm::new(value).expect("this number fits an operand"))
    }
}

impl From<Symbol> for SymbolRef {
    fn from(symbol: Symbol) -> SymbolRef {
        SymbolRef { symbol, offset: 0, flag: SymbolFlag::NONE }
    }
}

impl From<Symbol> for Operand {
    fn from(symbol: Symbol) -> Operand {
        Operand::Symbol(symbol.into())
    }
}

/// A slice of operands, from anything that converts to one.
#[macro_export]
macro_rules! operands {
    ($($operand:expr),* $(,)?) => {
        &[$($crate::Operand::from($operand)),*]
    };
}

/// A run of words in a function's pool, by the place of the word before it, which has its length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Words(pub(crate) u32);

/// A step in the description of a frame for unwinding.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Cfi {
    /// The canonical frame address is now this register plus this offset.
    DefCfa(PhysReg, i32),
    /// The caller's value of this register is at this offset from the canonical frame address.
    Offset(PhysReg, i32),
    /// The steps from here to the end of the block are undone as control leaves it.
    Remember,
    /// The return address is now signed if it was not, and the other way round.
    FlipSignature,
}

/// Defines an enumeration whose variants have names in text.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// The spelling in text.
            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            /// The value with this spelling.
            pub fn from_name(name: &str) -> Option<$name> {
                match name { $($text => Some($name::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use named;

named! {
    /// How to compare integers or pointers. `U` is unsigned and `S` is signed.
    #[non_exhaustive]
    IntPredicate {
        Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds of the operands in the other order.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    #[doc(hidden)]
    pub fn opposite(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same comparison, of unsigned numbers.
    pub fn unsigned(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Whether the operands are taken as signed.
    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    /// Whether this is `Eq` or `Ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, IntPredicate::Eq | IntPredicate::Ne)
    }
}

named! {
    /// How to compare floats. If an operand is a NaN, `O` predicates are false and `U` predicates true.
    // From the lowest, the bits of a variant's number stand for equal, greater, less and unordered.
    #[non_exhaustive]
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

named! {
    /// The ordering of an atomic access, as in C++.
    #[non_exhaustive]
    Ordering {
        /// Indivisible, and nothing more, as Java's plain fields are.
        Unordered "unordered",
        /// All threads also agree on the order of the accesses to this place.
        Relaxed "monotonic",
        /// No later access of the thread comes before it.
        Acquire "acquire",
        /// No earlier access of the thread comes after it.
        Release "release",
        /// Both of those.
        AcqRel "acq_rel",
        /// All threads also agree on the order of all such accesses.
        SeqCst "seq_cst",
    }
}

impl Ordering {
    /// An ordering for a compare-and-exchange that covers this one, for success, and `failure`.
    #[doc(hidden)]
    pub fn with(self, failure: Ordering) -> Ordering {
        if failure == self || failure == Ordering::Relaxed { self } else { Ordering::SeqCst }
    }

    /// The first operand of `G_FENCE`.
    #[doc(hidden)]
    pub fn code(self) -> i64 {
        [1, 2, 4, 5, 6, 7][self as usize]
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemAccess {
    /// The type in memory, which may be narrower than the register.
    pub ty: Type,
    pub align_log2: u8,
    pub loads: bool,
    pub stores: bool,
    pub volatile: bool,
    pub ordering: Option<Ordering>,
    /// The access may fault, and that is a trap with this code.
    pub trap: Option<u8>,
    /// Accesses of two classes never touch the same bytes. Zero is no class, and an access that traps has none.
    pub class: u8,
}

impl MemAccess {
    /// A plain load. `align` is a power of two, in bytes.
    #[inline]
    pub fn load(ty: Type, align: u64) -> MemAccess {
        let align_log2 = align.trailing_zeros() as u8;
        MemAccess {
            ty,
            align_log2,
            loads: true,
            stores: false,
            volatile: false,
            ordering: None,
            trap: None,
            class: 0,
        }
    }

    #[inline]
    pub fn store(ty: Type, align: u64) -> MemAccess {
        MemAccess { loads: false, stores: true, ..MemAccess::load(ty, align) }
    }

    pub fn align(self) -> u64 {
        1 << self.align_log2
    }

    /// The part of this access that has type `ty` and starts `offset` bytes in.
    pub fn part(self, offset: u64, ty: Type) -> MemAccess {
        MemAccess { ty, align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }

    #[inline]
    pub fn is_aligned(self) -> bool {
        self.align() >= self.ty.bytes().into()
    }

    /// Whether the access must be ordered with others, beyond being indivisible.
    pub fn is_ordered(self) -> bool {
        !matches!(self.ordering, None | Some(Ordering::Unordered | Ordering::Relaxed))
    }

    /// Whether the access may be removed, repeated or merged.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering.is_none() && self.trap.is_none()
    }
}

/// The low `bits` bits of `value`, sign-extended.
#[inline]
pub fn sign_extend(value: i64, bits: u32) -> i64 {
    let unused = 64u32.saturating_sub(bits).min(63);
    value << unused >> unused
}

/// The low `bits` bits of `value`.
#[inline]
pub fn zero_extend(value: i64, bits: u32) -> u64 {
    let unused = 64u32.saturating_sub(bits).min(63);
    (value as u64) << unused >> unused
}
