//! Instructions to bytes, by their rows in the table, and relocations.

use super::encoding::Field;
use super::{flag, immediates, insts};
use mirlin_mir::{Error, Function, Inst, Operand, Result, sign_extend, zero_extend};
use mirlin_target::{Code, RelocKind, rows};
use object::elf::*;

/// An instruction's row, and its operands.
pub(super) fn row(func: &Function, inst: Inst) -> Result<(usize, &[Operand])> {
    rows::row(func, inst, insts::ASSEMBLY, (insts::BRK, &[Operand::Imm(1)]))
}

/// The width of the operation, for the instructions whose top bit gives it.
pub(super) fn width(word: u32) -> u32 {
    32 << (word >> 31)
}

pub(super) fn encode(func: &Function, inst: Inst, code: &mut Code) -> Result<()> {
    let (row, operands) = row(func, inst)?;
    let encoding = &insts::ENCODINGS[row];
    if insts::DESCS[row].defs == 2 && operands[0] == operands[1] {
        return Err(Error::new("a pair cannot be loaded into one register"));
    }
    let scratch = || func.isa.units(insts::DESCS[row].implicit_defs);
    let is_scratch = |operand: &Operand| match *operand {
        Operand::Phys(reg) => func.isa.reg(reg).units & scratch() != 0,
        _ => false,
    };
    if encoding.words().len() > 1 && operands.iter().any(is_scratch) {
        return Err(Error::new("an operand is in a register that the sequence overwrites"));
    }
    for &(base, fields) in encoding.words() {
        let mut word = base;
        for (index, (field, &operand)) in fields.into_iter().zip(operands).enumerate() {
            let bits = match (field, operand) {
                (Field::Omitted, _) => Some(0),
                (Field::Reg(at), Operand::Phys(reg)) => {
                    func.isa.reg(reg).class.map(|_| u32::from(func.isa.reg(reg).number) << at)
                }
                (Field::Both, Operand::Phys(reg)) => Some(u32::from(func.isa.reg(reg).number) * (1 | 1 << 5)),
                (_, Operand::Imm(value)) => immediate(field, value, base).map(|bits| bits as u32),
                // An offset in a page cannot be shifted.
                (Field::Offset, _)
                    if fields[index + 1] != Field::Omitted && operands[index + 1] != Operand::Imm(0) =>
                {
                    None
                }
                _ => reloc_kind(field, operand, base, encoding.scale)
                    .map(|kind| code.fixup(kind, operand, 0))
                    .map(|()| 0),
            };
            word |= bits.ok_or_else(|| Error::new(format!("operand {index} cannot be encoded")))?;
        }
        code.bytes.extend(word.to_le_bytes());
    }
    Ok(())
}

fn immediate(field: Field, value: i64, word: u32) -> Option<i64> {
    let width = width(word);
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
        Field::Rightward => Some((i64::from(word >> 16 & 0x7f) - value) << 16),
        _ => None,
    }
}

fn reloc_kind(field: Field, operand: Operand, word: u32, scale: i64) -> Option<RelocKind> {
    const LOW_12: [RelocKind; 5] = [
        R_AARCH64_LDST8_ABS_LO12_NC,
        R_AARCH64_LDST16_ABS_LO12_NC,
        R_AARCH64_LDST32_ABS_LO12_NC,
        R_AARCH64_LDST64_ABS_LO12_NC,
        R_AARCH64_LDST128_ABS_LO12_NC,
    ];
    const THREAD_LOCAL: [RelocKind; 6] = [
        R_AARCH64_TLSDESC_ADR_PAGE21,
        R_AARCH64_TLSDESC_LD64_LO12,
        R_AARCH64_TLSDESC_ADD_LO12,
        R_AARCH64_TLSDESC_CALL,
        R_AARCH64_TLSLE_MOVW_TPREL_G1,
        R_AARCH64_TLSLE_MOVW_TPREL_G0_NC,
    ];
    let (is_call, is_add, loads_pointer) = (word >> 31 == 1, word >> 24 == 0x91, word == 0xf940_0000);
    // The flag of an offset in a page is one more than that of the page. A table's entry has no addend.
    let page = match operand {
        Operand::Symbol(to) if to.offset != 0 && to.flag >= flag::GOT_PAGE => return None,
        Operand::Symbol(to) => to.flag.checked_sub(u8::from(field == Field::Offset))?,
        Operand::Constant(_) | Operand::JumpTable(_) => flag::PAGE,
        Operand::Block(_) => flag::NONE,
        _ => return None,
    };
    Some(match (field, page) {
        (Field::Target(26), flag::NONE) if is_call => R_AARCH64_CALL26,
        (Field::Target(26), flag::NONE) => R_AARCH64_JUMP26,
        (Field::Target(19), _) => R_AARCH64_CONDBR19,
        (Field::Target(14), _) => R_AARCH64_TSTBR14,
        (Field::ThreadLocal(step), flag::NONE) if matches!(operand, Operand::Symbol(to) if to.offset == 0) => {
            THREAD_LOCAL[step]
        }
        (Field::Page, flag::PAGE) => R_AARCH64_ADR_PREL_PG_HI21,
        (Field::Page, flag::GOT_PAGE) => R_AARCH64_ADR_GOT_PAGE,
        (Field::Page, flag::TLS_PAGE) => R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21,
        (Field::Offset, flag::PAGE) if is_add => R_AARCH64_ADD_ABS_LO12_NC,
        (Field::Offset, flag::PAGE) => LOW_12[scale.ilog2() as usize],
        (Field::Offset, flag::GOT_PAGE) if loads_pointer => R_AARCH64_LD64_GOT_LO12_NC,
        (Field::Offset, flag::TLS_PAGE) if loads_pointer => R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC,
        _ => return None,
    })
}

pub(super) fn relocate(kind: RelocKind, bytes: &mut [u8], place: u64, value: u64) -> Result<()> {
    let distance = value.wrapping_sub(place) as i64;
    let signed = |number: i64, bits: u32| {
        let fits = number == sign_extend(number, bits);
        fits.then(|| zero_extend(number, bits))
            .ok_or_else(|| Error::new(format!("an address is out of the range of its {bits}-bit field")))
    };
    let in_page = |shift: u32| ((value & 0xfff) >> shift) << 10;
    let field = match kind {
        R_AARCH64_ABS64 => return rows::write_field(bytes, value as i64, 8),
        R_AARCH64_PREL64 => return rows::write_field(bytes, distance, 8),
        R_AARCH64_ABS32 => return rows::write_field(bytes, value as i64, 4),
        R_AARCH64_PREL32 => return rows::write_field(bytes, distance, 4),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => signed(distance >> 2, 26)?,
        R_AARCH64_CONDBR19 => signed(distance >> 2, 19)? << 5,
        R_AARCH64_TSTBR14 => signed(distance >> 2, 14)? << 5,
        R_AARCH64_ADR_PREL_PG_HI21 | R_AARCH64_ADR_GOT_PAGE => {
            let pages = signed((value >> 12) as i64 - (place >> 12) as i64, 21)?;
            (pages & 3) << 29 | (pages >> 2) << 5
        }
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => in_page(0),
        R_AARCH64_LDST16_ABS_LO12_NC => in_page(1),
        R_AARCH64_LDST32_ABS_LO12_NC => in_page(2),
        R_AARCH64_LDST64_ABS_LO12_NC | R_AARCH64_LD64_GOT_LO12_NC => in_page(3),
        R_AARCH64_LDST128_ABS_LO12_NC => in_page(4),
        _ => return Err(Error::new("only a linker can resolve a reference to thread-local data")),
    };
    bytes.iter_mut().zip((field as u32).to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
    Ok(())
}
