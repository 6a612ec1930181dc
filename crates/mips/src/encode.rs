//! Instructions to bytes, by their rows in the table, and relocations.

use super::encoding::Field;
use super::{flag, halves, insts, regs};
use mirlin_mir::{Bank, Error, Function, Inst, Operand, Result, Traits, sign_extend};
use mirlin_target::{Code, RelocKind, rows};
use object::elf::*;

pub(super) const R_MIPS_PCHI16: RelocKind = RelocationType(64);
pub(super) const R_MIPS_PCLO16: RelocKind = RelocationType(65);
pub(super) const R_MIPS_PC32: RelocKind = RelocationType(248);

/// By symbol flag: the relocation, and its spelling in assembly.
pub(super) const MODIFIERS: [(RelocKind, &str); 9] = [
    (R_MIPS_NONE, ""),
    (R_MIPS_HI16, "hi"),
    (R_MIPS_LO16, "lo"),
    (R_MIPS_GOT16, "got"),
    (R_MIPS_CALL16, "call16"),
    (R_MIPS_TLS_GD, "tlsgd"),
    (R_MIPS_TLS_GOTTPREL, "gottprel"),
    (R_MIPS_TLS_TPREL_HI16, "tprel_hi"),
    (R_MIPS_TLS_TPREL_LO16, "tprel_lo"),
];

/// An instruction's row, and its operands.
pub(super) fn row(func: &Function, inst: Inst) -> Result<(usize, &[Operand])> {
    rows::row(func, inst, insts::ASSEMBLY, (insts::TRAP, &[]))
}

/// The flag of a 16-bit operand that is not a number, if it has one that suits its instruction.
pub(super) fn flag_of(field: Field, operands: &[Operand], index: usize) -> Option<u8> {
    let flag = match operands[index] {
        // An entry of the table has no addend, unless it is the entry for a page.
        Operand::Symbol(to) if to.offset == 0 || to.flag <= flag::GOT => to.flag,
        Operand::Constant(_) | Operand::JumpTable(_) if field == Field::Unsigned => flag::HIGH,
        Operand::Constant(_) | Operand::JumpTable(_) if operands[1] == regs::GP.into() => flag::GOT,
        Operand::Constant(_) | Operand::JumpTable(_) => flag::LOW,
        _ => return None,
    };
    (flag != flag::NONE && matches!(flag, flag::HIGH | flag::TLS_HIGH) == (field == Field::Unsigned))
        .then_some(flag)
}

pub(super) fn encode(func: &Function, inst: Inst, code: &mut Code) -> Result<()> {
    let (isa, (row, operands)) = (func.isa, row(func, inst)?);
    if func.is(inst, Traits::CALL) && !func.is(inst, Traits::RETURN) && operands[0] == regs::RA.into() {
        return Err(Error::new("a call cannot go through the register that it links in"));
    }
    for &(mut word, fields) in insts::ENCODINGS[row].words() {
        for (index, (field, &operand)) in fields.into_iter().zip(operands).enumerate() {
            let number = match operand {
                Operand::Imm(value) => Some(value),
                Operand::Phys(reg) => {
                    let number = i64::from(isa.reg(reg).number);
                    isa.bank_of(reg).map(|bank| if bank == Bank::Fpr { 2 * number } else { number })
                }
                _ => None,
            };
            let mut refer = |kind: RelocKind, addend: i64| {
                code.fixup(kind, operand, addend);
                0
            };
            let bits = match (field, number) {
                (Field::Omitted, _) => Some(0),
                (Field::At(at), Some(number)) => Some(number << at),
                (Field::Both, Some(number)) => Some(number << 16 | number << 11),
                (Field::Signed, Some(value)) => i16::try_from(value).ok().map(|_| value & 0xffff),
                (Field::Unsigned, Some(value)) => u16::try_from(value).ok().map(i64::from),
                (Field::Width | Field::End, Some(width)) => {
                    let end = func.imm(inst, index - 1) + width;
                    (end <= 32).then_some((if field == Field::End { end } else { width } - 1) << 11)
                }
                (Field::Signed | Field::Unsigned, None) => {
                    flag_of(field, operands, index).map(|flag| refer(MODIFIERS[usize::from(flag)].0, 0))
                }
                (Field::Reloc(..), _) if matches!(operand, Operand::Symbol(to) if to.flag != flag::NONE) => {
                    None
                }
                (Field::Reloc(kind, addend), _) => Some(refer(kind, addend)),
                _ => None,
            };
            word |= bits.ok_or_else(|| Error::new(format!("operand {index} cannot be encoded")))? as u32;
        }
        code.bytes.extend(in_byte_order(isa.big_endian, word));
    }
    Ok(())
}

fn in_byte_order(big_endian: bool, word: u32) -> [u8; 4] {
    if big_endian { word.to_be_bytes() } else { word.to_le_bytes() }
}

pub(super) fn relocate(
    big_endian: bool,
    kind: RelocKind,
    bytes: &mut [u8],
    place: u64,
    value: u64,
) -> Result<()> {
    let (distance, value) = (value.wrapping_sub(place) as i64, value as i64);
    let in_words = |number: i64, bits: u32| {
        let fits = number % 4 == 0 && number == sign_extend(number, bits + 2);
        fits.then_some(number >> 2 & ((1 << bits) - 1))
            .ok_or_else(|| Error::new(format!("an address is out of the range of its {bits}-bit field")))
    };
    let field = match kind {
        R_MIPS_32 => value,
        R_MIPS_PC32 => distance,
        R_MIPS_PC16 => in_words(distance, 16)?,
        R_MIPS_26 => in_words(value, 26)?,
        R_MIPS_HI16 | R_MIPS_GOT16 => halves(value)[0],
        R_MIPS_PCHI16 => halves(distance)[0],
        R_MIPS_PCLO16 => distance & 0xffff,
        _ => value & 0xffff,
    };
    bytes.iter_mut().zip(in_byte_order(big_endian, field as u32)).for_each(|(byte, bits)| *byte |= bits);
    Ok(())
}
