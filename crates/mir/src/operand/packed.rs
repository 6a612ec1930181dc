//! What operands carry, in at most seven bytes each, so that an operand takes eight.

use crate::{Cfi, MemAccess, Ordering, PhysReg, Reg, SubReg, Symbol, Trap, Type, sign_extend};
use std::fmt;

/// A signed integer of 56 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Imm([u8; 7]);

impl Imm {
    #[inline]
    pub fn new(value: i64) -> Option<Imm> {
        (value == sign_extend(value, 56)).then_some(Imm::wrapping(value))
    }

    #[inline]
    pub(super) const fn wrapping(value: i64) -> Imm {
        let [low @ .., _] = value.to_le_bytes();
        Imm(low)
    }

    #[inline]
    pub fn get(self) -> i64 {
        let mut bytes = [0; 8];
        bytes[1..].copy_from_slice(&self.0);
        i64::from_le_bytes(bytes) >> 8
    }
}

impl fmt::Debug for Imm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// The low part of a virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, packed)]
pub struct Part {
    pub index: SubReg,
    /// This puts the register where a whole one is in its operand, so that the same code reads both.
    padding: [u8; 2],
    pub reg: Reg,
}

impl Part {
    pub fn new(reg: Reg, index: SubReg) -> Part {
        Part { index, padding: [0; 2], reg }
    }
}

/// A symbol's address plus an offset. It takes all eight bytes, and the other operands' tags are values that its flag lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, packed)]
pub struct SymbolRef {
    pub flag: SymbolFlag,
    pub symbol: Symbol,
    pub offset: i32,
}

/// A way to refer to a symbol, as an index into [`crate::Isa::symbol_flags`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[rustfmt::skip]
pub enum SymbolFlag { F0, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15 }

impl SymbolFlag {
    /// The plain address.
    pub const NONE: SymbolFlag = SymbolFlag::F0;

    pub const fn new(index: usize) -> SymbolFlag {
        use SymbolFlag::*;
        [F0, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15][index]
    }

    pub const fn index(self) -> usize {
        self as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, packed)]
pub struct PackedAccess {
    align_log2: u8,
    /// The flags below, and above them one more than the number of any ordering.
    bits: u8,
    /// The code of its trap, or else its class.
    code: u8,
    ty: Type,
}

const LOADS: u8 = 1;
const STORES: u8 = 1 << 1;
const VOLATILE: u8 = 1 << 2;
const TRAPS: u8 = 1 << 3;
const ORDERING_SHIFT: u32 = 4;
const ORDERINGS: [Option<Ordering>; 8] = {
    use Ordering::*;
    [None, Some(Unordered), Some(Relaxed), Some(Acquire), Some(Release), Some(AcqRel), Some(SeqCst), None]
};

impl From<MemAccess> for PackedAccess {
    #[inline(always)]
    fn from(access: MemAccess) -> PackedAccess {
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let bits = flag(access.loads, LOADS)
            | flag(access.stores, STORES)
            | flag(access.volatile, VOLATILE)
            | flag(access.trap.is_some(), TRAPS)
            | access.ordering.map_or(0, |ordering| ordering as u8 + 1) << ORDERING_SHIFT;
        PackedAccess {
            align_log2: access.align_log2,
            bits,
            code: access.trap.unwrap_or(access.class),
            ty: access.ty,
        }
    }
}

impl PackedAccess {
    #[inline]
    pub fn ty(self) -> Type {
        self.ty
    }

    /// As [`MemAccess::is_plain`].
    #[inline]
    pub fn is_plain(self) -> bool {
        self.bits & !(LOADS | STORES) == 0
    }

    #[inline(always)]
    pub fn get(self) -> MemAccess {
        MemAccess {
            ty: self.ty,
            align_log2: self.align_log2,
            loads: self.bits & LOADS != 0,
            stores: self.bits & STORES != 0,
            volatile: self.bits & VOLATILE != 0,
            ordering: ORDERINGS[usize::from(self.bits >> ORDERING_SHIFT & 7)],
            trap: (self.bits & TRAPS != 0).then_some(self.code),
            class: if self.bits & TRAPS == 0 { self.code } else { 0 },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum CfiKind {
    DefCfa,
    Offset,
    Remember,
    FlipSignature,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, packed)]
pub struct PackedCfi(CfiKind, PhysReg, i32);

impl From<Cfi> for PackedCfi {
    fn from(cfi: Cfi) -> PackedCfi {
        match cfi {
            Cfi::DefCfa(reg, offset) => PackedCfi(CfiKind::DefCfa, reg, offset),
            Cfi::Offset(reg, offset) => PackedCfi(CfiKind::Offset, reg, offset),
            Cfi::Remember => PackedCfi(CfiKind::Remember, PhysReg(0), 0),
            Cfi::FlipSignature => PackedCfi(CfiKind::FlipSignature, PhysReg(0), 0),
        }
    }
}

impl PackedCfi {
    pub fn get(self) -> Cfi {
        match self.0 {
            CfiKind::DefCfa => Cfi::DefCfa(self.1, self.2),
            CfiKind::Offset => Cfi::Offset(self.1, self.2),
            CfiKind::Remember => Cfi::Remember,
            CfiKind::FlipSignature => Cfi::FlipSignature,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, packed)]
pub struct PackedTrap {
    pub code: u8,
    pub location: u32,
}

impl From<Trap> for PackedTrap {
    fn from(Trap { code, location }: Trap) -> PackedTrap {
        PackedTrap { code, location }
    }
}
