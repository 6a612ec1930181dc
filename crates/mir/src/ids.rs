//! Typed indices. All but [`Symbol`] and [`Node`] index an arena of one function.

use cranelift_entity::EntityRef;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A virtual register.
    Reg "%";
    /// An instruction. It can still be read after it is erased.
    Inst "inst";
    /// A basic block.
    Block "%bb.";
    /// An object in the stack frame.
    StackSlot "%stack.";
    /// A table of branch targets.
    JumpTable "%jump-table.";
    /// An entry of the constant pool.
    Constant "%const.";
    /// The signature of a call.
    SigRef "sig";
    /// A piece of a module's debug information.
    Node "!";
    /// A 64-bit integer that is too long for an operand. Equal integers have the same index.
    Long "long";
}

/// A name in a module. It takes three bytes, so that an operand has room for an offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbol([u8; 3]);

impl Symbol {
    /// The most symbols that a module can have.
    pub const MAX_COUNT: usize = 16_000_000;

    #[inline]
    pub fn as_u32(self) -> u32 {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0])
    }
}

impl EntityRef for Symbol {
    #[inline]
    fn new(index: usize) -> Symbol {
        let [low @ .., _] = (index as u32).to_le_bytes();
        Symbol(low)
    }

    #[inline]
    fn index(self) -> usize {
        self.as_u32() as usize
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.as_u32().cmp(&other.as_u32())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_u32().hash(state);
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "symbol{}", self.as_u32())
    }
}

/// Where an instruction came from. Zero is nowhere. Without debug information it is the front end's own number.
/// With it, it is one more than that of a location's node, and after assignment tracking than that of a point.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct SourceLoc(pub u32);
