//! Instructions to assembly text.

use super::encoding::Field;
use super::{encode, insts, regs};
use mirlin_mir::{Bank, Isa, Opcode, Operand, Result};
use mirlin_target::{AsmNames, rows};

#[rustfmt::skip]
const RELATIONS: [&str; 16] =
    ["f", "un", "eq", "ueq", "olt", "ult", "ole", "ule", "sf", "ngle", "seq", "ngl", "lt", "nge", "le", "ngt"];

pub(super) fn write(
    isa: &Isa,
    opcode: Opcode,
    operands: &[Operand],
    names: AsmNames<'_>,
    out: &mut String,
) -> Result<()> {
    let row = encode::row(isa, opcode)?;
    let slot = |index: usize, _: &str| match (insts::ENCODINGS[row].words()[0].1[index], operands[index]) {
        (_, Operand::Phys(reg)) if isa.bank_of(reg) == Some(Bank::Fpr) => {
            format!("${}", isa.reg(regs::SINGLES[usize::from(isa.reg(reg).number)]).name)
        }
        (_, Operand::Phys(reg)) => format!("${}", isa.reg(reg).name),
        (Field::At(0), Operand::Imm(relation)) => RELATIONS[relation.get() as usize].to_owned(),
        (_, Operand::Imm(value)) => value.get().to_string(),
        (field, operand) => {
            let name = match operand {
                Operand::Symbol(to) if to.offset != 0 => {
                    format!("{}{:+}", (names.of)(operand), { to.offset })
                }
                _ => (names.of)(operand),
            };
            match encode::flag_of(field, operands, index) {
                Some(flag) => format!("%{}({name})", encode::modifier(flag).1),
                None => name,
            }
        }
    };
    rows::fill_template(insts::ASSEMBLY[row], slot, out);
    Ok(())
}
