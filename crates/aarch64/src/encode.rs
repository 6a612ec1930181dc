//! Instructions to bytes, by their rows in the table.

use super::encoding::{Encoding, Field, Size};
use super::fixups::*;
use super::{ISA, asm, flag, immediates, insts};
use mirlin_mir::{Error, Opcode, Operand, Result, SymbolFlag, op, zero_extend};
use mirlin_target::{AsmNames, Code, Encoder, FixupKind, Instruction, rows};

pub(super) struct AArch64;

impl Encoder for AArch64 {
    fn encode(&self, inst: Instruction<'_>, code: &mut Code) -> Result<()> {
        encode(inst.opcode, inst.operands, code)
    }

    fn write_asm(&self, inst: Instruction<'_>, names: AsmNames<'_>, out: &mut String) -> Result<()> {
        asm::write(inst.opcode, inst.operands, names, out)
    }

    fn jump_through(&self, slot: Operand, code: &mut Code) -> Result<()> {
        // adrp x16, slot; ldr x16, [x16, :lo12:slot]; br x16
        for (word, kind) in
            [(0x9000_0010u32, Some(PAGE)), (0xf940_0210, Some(OFFSET_64)), (0xd61f_0200, None)]
        {
            if let Some(kind) = kind {
                code.fixup(kind, slot, 0);
            }
            code.bytes.extend(word.to_le_bytes());
        }
        Ok(())
    }
}

/// An instruction's row, and its operands.
pub(super) fn row(opcode: Opcode, operands: &[Operand]) -> Result<(usize, &[Operand])> {
    if opcode == op::UNREACHABLE {
        return row(insts::BRK, &[Operand::ONE]);
    }
    Ok((rows::row(&ISA, insts::ASSEMBLY, opcode)?, operands))
}

/// The width of the operation, for the instructions whose top bit gives it.
pub(super) fn width(word: u32) -> u32 {
    32 << (word >> 31)
}

fn encode(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<()> {
    let (row, operands) = row(opcode, operands)?;
    let encoding = &insts::ENCODINGS[row];
    if insts::DESCS[row].defs == 2 && operands[0] == operands[1] {
        return Err(Error::new("a pair cannot be loaded into one register"));
    }
    let scratch = || ISA.units(insts::DESCS[row].implicit_defs);
    let is_scratch = |operand: &Operand| match *operand {
        Operand::Phys(reg) => ISA.reg(reg).units & scratch() != 0,
        _ => false,
    };
    if encoding.words().len() > 1 && operands.iter().any(is_scratch) {
        return Err(Error::new("an operand is in a register that the sequence overwrites"));
    }
    encode_words(encoding, operands, code)
}

#[inline]
pub(super) fn encode_words(encoding: &Encoding, operands: &[Operand], code: &mut Code) -> Result<()> {
    for &(base, fields) in encoding.words() {
        let mut word = base;
        for (index, (field, &operand)) in fields.into_iter().zip(operands).enumerate() {
            let bits = match (field, operand) {
                (Field::Omitted, _) => Some(0),
                (Field::Reg(at), Operand::Phys(reg)) => {
                    ISA.reg(reg).class.map(|_| u32::from(ISA.reg(reg).number) << at)
                }
                (Field::Both, Operand::Phys(reg)) => Some(u32::from(ISA.reg(reg).number) * (1 | 1 << 5)),
                (Field::Arrangement(_), Operand::Imm(value))
                    if encoding.arrangements >> (value.get() & 7) & 1 == 0 =>
                {
                    None
                }
                (_, Operand::Imm(value)) => immediate(field, value.get(), word).map(|bits| bits as u32),
                // An offset in a page cannot be shifted.
                (Field::Offset, _)
                    if fields[index + 1] != Field::Omitted && operands[index + 1] != Operand::ZERO =>
                {
                    None
                }
                _ => fixup_kind(field, operand, base, encoding.scale)
                    .map(|kind| code.fixup(kind, operand, 0))
                    .map(|()| 0),
            };
            word |= bits.ok_or_else(|| Error::new(format!("operand {index} cannot be encoded")))?;
        }
        code.bytes.extend(word.to_le_bytes());
    }
    Ok(())
}

/// `word` has the fields before this one.
fn immediate(field: Field, value: i64, word: u32) -> Option<i64> {
    let width = width(word);
    let lane_bits = || i64::from(word >> 16 & 0x7f);
    let lane_size = || (word >> 16 | 16).trailing_zeros();
    match field {
        Field::Number(at, bits) => Some((zero_extend(value, bits) as i64) << at),
        Field::Condition(at) => Some(value << at),
        Field::Opposite => Some(value ^ 1),
        Field::Offset => (0..0x1000).contains(&value).then_some(value << 10),
        Field::Steps(step, at) => (value % step == 0 && value < width.into()).then_some((value / step) << at),
        Field::Shift => (value & 63 < width.into()).then_some((value >> 6) << 22 | (value & 63) << 10),
        Field::Extend => (value & 7 <= 4 && value >> 3 & 3 != 3).then_some(value << 10),
        Field::Mask => immediates::logical_value(value, width).map(|_| value << 10),
        Field::IndexSigned => Some(value << 15),
        Field::IndexScaled => Some(value << 12),
        Field::Lane(at) => Some(value << at),
        // The word has the width of a lane there. The field counts down from twice that.
        Field::Rightward => (1..=lane_bits()).contains(&value).then(|| (lane_bits() - value) << 16),
        Field::Leftward => (value < lane_bits()).then_some(value << 16),
        Field::Arrangement(size) => Some(
            (value & 1) << 30
                | match size {
                    Size::At(at) => value >> 1 << at,
                    Size::Precision => (value >> 1 & 1) << 22,
                    Size::Nowhere => 0,
                    Size::Marker(at) => 1 << (i64::from(at) + (value >> 1)),
                },
        ),
        Field::FirstLane => (value < 16 >> lane_size()).then(|| value << (17 + lane_size())),
        Field::SecondLane => (value < 16 >> lane_size()).then(|| value << (11 + lane_size())),
        // Its three bits are 11, 21 and 20. A register for lanes of 16 bits leaves the last to it.
        Field::FactorLane => {
            let size = (word >> 22 & 3).max(1);
            let index = value << (size - 1);
            (index < 8 && (size > 1 || word >> 20 & 1 == 0)).then_some(index >> 2 << 11 | (index & 3) << 20)
        }
        Field::Pattern | Field::ByteMask => Some(value >> 5 << 16 | (value & 31) << 5),
        Field::Float => Some(value << 13),
        _ => None,
    }
}

fn fixup_kind(field: Field, operand: Operand, word: u32, scale: i64) -> Option<FixupKind> {
    const LOW_12: [FixupKind; 5] = [OFFSET_8, OFFSET_16, OFFSET_32, OFFSET_64, OFFSET_128];
    const THREAD_LOCAL: [FixupKind; 6] =
        [DESCRIPTOR_PAGE, DESCRIPTOR_LOAD, DESCRIPTOR_ADD, DESCRIPTOR_CALL, LOCAL_EXEC_HIGH, LOCAL_EXEC_LOW];
    let is_call = word >> 31 == 1;
    let is_add = word >> 24 == 0x91;
    let loads_pointer = word == 0xf940_0000;
    // The flag of an offset in a page is one more than that of the page. A table's entry has no addend.
    let page = match operand {
        Operand::Symbol(to) if to.offset != 0 && to.flag >= flag::GOT_PAGE => return None,
        Operand::Symbol(to) if field == Field::Offset => SymbolFlag::new(to.flag.index().checked_sub(1)?),
        Operand::Symbol(to) => to.flag,
        Operand::Constant(_) | Operand::JumpTable(_) => flag::PAGE,
        Operand::Block(_) => flag::NONE,
        _ => return None,
    };
    Some(match (field, page) {
        (Field::Target(26), flag::NONE) if is_call => CALL,
        (Field::Target(26), flag::NONE) => JUMP,
        (Field::Near, flag::NONE) => NEAR_ADDRESS,
        (Field::Target(19), _) if word >> 27 & 1 == 1 => LITERAL,
        (Field::Target(19), _) => CONDITIONAL_BRANCH,
        (Field::Target(14), _) => TEST_BRANCH,
        (Field::ThreadLocal(step), flag::NONE) if matches!(operand, Operand::Symbol(to) if to.offset == 0) => {
            THREAD_LOCAL[step]
        }
        (Field::Page, flag::PAGE) => PAGE,
        (Field::Page, flag::GOT_PAGE) => GOT_PAGE,
        (Field::Page, flag::TLS_PAGE) => INITIAL_EXEC_PAGE,
        (Field::Offset, flag::PAGE) if is_add => ADD_OFFSET,
        (Field::Offset, flag::PAGE) => LOW_12[scale.ilog2() as usize],
        (Field::Offset, flag::GOT_PAGE) if loads_pointer => GOT_OFFSET,
        (Field::Offset, flag::TLS_PAGE) if loads_pointer => INITIAL_EXEC_OFFSET,
        _ => return None,
    })
}
