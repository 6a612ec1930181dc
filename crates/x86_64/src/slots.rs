//! What the operands of rows may be.

use crate::regs;
use mirlin_mir::Slot;

pub(crate) const R8: Slot = Slot::Reg(regs::GR8);
pub(crate) const R16: Slot = Slot::Reg(regs::GR16);
pub(crate) const R32: Slot = Slot::Reg(regs::GR32);
pub(crate) const R64: Slot = Slot::Reg(regs::GR64);
pub(crate) const F32: Slot = Slot::Reg(regs::FR32);
pub(crate) const F64: Slot = Slot::Reg(regs::FR64);
pub(crate) const V128: Slot = Slot::Reg(regs::VR128);
pub(crate) const V256: Slot = Slot::Reg(regs::VR256);
pub(crate) const MEM: Slot = Slot::Address;
pub(crate) const LABEL: Slot = Slot::Block;
pub(crate) const SYMBOL: Slot = Slot::Symbol;
pub(crate) const CC: Slot = Slot::Imm(0, 15);
pub(crate) const ZERO: Slot = Slot::Imm(0, 0);
pub(crate) const SIZE: Slot = Slot::Imm(0, 1 << 30);
// An immediate as wide as its operation may be written signed or unsigned.
pub(crate) const I8: Slot = Slot::Imm(i8::MIN as i64, u8::MAX as i64);
pub(crate) const I16: Slot = Slot::Imm(i16::MIN as i64, u16::MAX as i64);
pub(crate) const I32: Slot = Slot::Imm(i32::MIN as i64, u32::MAX as i64);
pub(crate) const I64: Slot = Slot::Imm(i64::MIN, i64::MAX);
pub(crate) const S32: Slot = Slot::Imm(i32::MIN as i64, i32::MAX as i64);
pub(crate) const U8: Slot = Slot::Imm(0, u8::MAX as i64);
pub(crate) const DEPTH: Slot = Slot::Imm(i32::MIN as i64, -4096);
