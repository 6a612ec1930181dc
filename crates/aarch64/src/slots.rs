//! What the operands of rows may be.

use crate::regs;
use mirlin_mir::Slot;

// Register 31 is zero in `W` and `X`, and the stack pointer in the others.
pub(crate) const W: Slot = Slot::Reg(regs::GPR32);
pub(crate) const X: Slot = Slot::Reg(regs::GPR64);
pub(crate) const WSP: Slot = Slot::Reg(regs::GPR32SP);
pub(crate) const XSP: Slot = Slot::Reg(regs::GPR64SP);
pub(crate) const X_NOT_ZERO: Slot = Slot::Reg(regs::GPR64COMMON);
pub(crate) const BASE: Slot = Slot::Base(regs::GPR64SP);
pub(crate) const S: Slot = Slot::Reg(regs::FPR32);
pub(crate) const D: Slot = Slot::Reg(regs::FPR64);
pub(crate) const Q: Slot = Slot::Reg(regs::FPR128);
pub(crate) const LABEL: Slot = Slot::Block;
pub(crate) const SYMBOL: Slot = Slot::Symbol;
pub(crate) const OFFSET: Slot = Slot::Displacement;
pub(crate) const CC: Slot = Slot::Imm(0, 13);
pub(crate) const ZERO: Slot = Slot::Imm(0, 0);
pub(crate) const FLAG: Slot = Slot::Imm(0, 1);
pub(crate) const SIZE: Slot = Slot::Imm(0, 1 << 30);
pub(crate) const S7: Slot = Slot::Imm(-64, 63);
pub(crate) const S9: Slot = Slot::Imm(-256, 255);
pub(crate) const BYTE: Slot = Slot::Imm(0, 0xff);
pub(crate) const U12: Slot = Slot::Imm(0, 0xfff);
pub(crate) const U16: Slot = Slot::Imm(0, 0xffff);
pub(crate) const I32: Slot = Slot::Imm(i32::MIN as i64, u32::MAX as i64);
pub(crate) const I64: Slot = Slot::Imm(i64::MIN, i64::MAX);
pub(crate) const LANE32: Slot = Slot::Imm(0, 3);
pub(crate) const BIT8: Slot = Slot::Imm(0, 7);
pub(crate) const BIT16: Slot = Slot::Imm(0, 15);
pub(crate) const BIT32: Slot = Slot::Imm(0, 31);
pub(crate) const BIT64: Slot = Slot::Imm(0, 63);
pub(crate) const BY8: Slot = Slot::Imm(1, 8);
pub(crate) const BY16: Slot = Slot::Imm(1, 16);
pub(crate) const BY32: Slot = Slot::Imm(1, 32);
pub(crate) const BY64: Slot = Slot::Imm(1, 64);
pub(crate) const UPPER_BIT: Slot = Slot::Imm(32, 63);
pub(crate) const HIGH: Slot = Slot::Imm(0, 12);
pub(crate) const HALFWORD: Slot = Slot::Imm(0, 48);
pub(crate) const SHIFT: Slot = Slot::Imm(0, 3 * 64 - 1);
pub(crate) const SHIFT_OR_ROTATE: Slot = Slot::Imm(0, 4 * 64 - 1);
pub(crate) const EXTEND: Slot = Slot::Imm(0, 63);
pub(crate) const UXTX: Slot = Slot::Imm(super::UXTX, super::UXTX);
pub(crate) const MASK: Slot = Slot::Imm(0, 0x1fff);
pub(crate) const BARRIER: Slot = Slot::Imm(0, 15);
pub(crate) const THREAD_POINTER: Slot = Slot::Imm(super::TPIDR_EL0, super::TPIDR_EL0);
/// Twice the size of a lane, from 0 for a byte, plus 1 for 128 bits.
pub(crate) const ARRANGEMENT: Slot = Slot::Imm(0, 7);
