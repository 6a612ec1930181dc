//! Instructions to bytes, by their rows in the table.

use super::encoding::Field;
use super::{asm, fixups, flag, insts, regs};
use mirlin_mir::{Bank, Error, Isa, Opcode, Operand, Result, SymbolFlag, Traits, op};
use mirlin_target::{AsmNames, Code, Encoder, FixupKind, Instruction, rows};

/// It has the tables for one byte order.
pub(super) struct Mips(pub &'static Isa);

impl Encoder for Mips {
    fn encode(&self, inst: Instruction<'_>, code: &mut Code) -> Result<()> {
        encode(self.0, inst.opcode, inst.operands, code)
    }

    fn write_asm(&self, inst: Instruction<'_>, names: AsmNames<'_>, out: &mut String) -> Result<()> {
        asm::write(self.0, inst.opcode, inst.operands, names, out)
    }

    fn empty_slot(&self) -> &'static [u8] {
        &[0; 4]
    }

    fn jump_through(&self, _: Operand, _: &mut Code) -> Result<()> {
        Err(Error::new("the JIT does not run on MIPS"))
    }
}

/// The kind of fixup for a symbol's flag other than the plain one, and its spelling in assembly.
pub(super) fn modifier(flag: SymbolFlag) -> (FixupKind, &'static str) {
    const MODIFIERS: [(FixupKind, &str); 8] = [
        (fixups::HIGH, "hi"),
        (fixups::LOW, "lo"),
        (fixups::GOT, "got"),
        (fixups::GOT_CALL, "call16"),
        (fixups::GENERAL_DYNAMIC, "tlsgd"),
        (fixups::INITIAL_EXEC, "gottprel"),
        (fixups::LOCAL_EXEC_HIGH, "tprel_hi"),
        (fixups::LOCAL_EXEC_LOW, "tprel_lo"),
    ];
    MODIFIERS[flag.index() - flag::HIGH.index()]
}

/// The index of an instruction's row in the tables.
pub(super) fn row(isa: &Isa, opcode: Opcode) -> Result<usize> {
    rows::row(isa, insts::ASSEMBLY, if opcode == op::UNREACHABLE { insts::TRAP } else { opcode })
}

/// The flag of a 16-bit operand that is not a number, if it has one that suits its instruction.
pub(super) fn flag_of(field: Field, operands: &[Operand], index: usize) -> Option<SymbolFlag> {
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

fn encode(isa: &Isa, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<()> {
    let row = row(isa, opcode)?;
    let is_linking = insts::DESCS[row].traits & (Traits::CALL | Traits::RETURN) == Traits::CALL;
    if is_linking && operands[0] == regs::RA.into() {
        return Err(Error::new("a call cannot go through the register that it links in"));
    }
    for &(mut word, fields) in insts::ENCODINGS[row].words() {
        for (index, (field, &operand)) in fields.into_iter().zip(operands).enumerate() {
            let number = match operand {
                Operand::Imm(value) => Some(value.get()),
                Operand::Phys(reg) => {
                    let number = i64::from(isa.reg(reg).number);
                    isa.bank_of(reg).map(|bank| if bank == Bank::Fpr { 2 * number } else { number })
                }
                _ => None,
            };
            let mut refer = |kind: FixupKind, addend: i64| {
                code.fixup(kind, operand, addend);
                0
            };
            let bits = match (field, number) {
                (Field::Omitted, _) => Some(0),
                (Field::At(at), Some(number)) => Some(number << at),
                (Field::Both, Some(number)) => Some(number << 16 | number << 11),
                (Field::Signed, Some(value)) => i16::try_from(value).ok().map(|_| value & 0xffff),
                (Field::Unsigned, Some(value)) => u16::try_from(value).ok().map(i64::from),
                (Field::Width | Field::End, Some(width)) if let Operand::Imm(start) = operands[index - 1] => {
                    let end = start.get() + width;
                    (end <= 32).then_some((if field == Field::End { end } else { width } - 1) << 11)
                }
                (Field::Signed | Field::Unsigned, None) => {
                    flag_of(field, operands, index).map(|flag| refer(modifier(flag).0, 0))
                }
                (Field::Fixup(..), _) if matches!(operand, Operand::Symbol(to) if to.flag != flag::NONE) => {
                    None
                }
                (Field::Fixup(kind, addend), _) => Some(refer(kind, addend)),
                _ => None,
            };
            word |= bits.ok_or_else(|| Error::new(format!("operand {index} cannot be encoded")))? as u32;
        }
        code.bytes.extend(if isa.big_endian { word.to_be_bytes() } else { word.to_le_bytes() });
    }
    Ok(())
}
