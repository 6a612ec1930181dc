//! Instructions to assembly text.

use super::encoding::{Encoding, Field};
use super::{ISA, encode, immediates, insts};
use mirlin_mir::{Opcode, Operand, Result};
use mirlin_target::{AsmNames, rows};

const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
const SHIFTS: [&str; 4] = ["lsl", "lsr", "asr", "ror"];
const EXTENSIONS: [&str; 8] = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];

/// By symbol flag.
const MODIFIERS: [&str; 7] = ["", "", ":lo12:", ":got:", ":got_lo12:", ":gottprel:", ":gottprel_lo12:"];

pub(super) fn write(
    opcode: Opcode,
    operands: &[Operand],
    names: AsmNames<'_>,
    out: &mut String,
) -> Result<()> {
    let (row, operands) = encode::row(opcode, operands)?;
    let encoding = &insts::ENCODINGS[row];
    let slot = |index: usize| {
        let field = encoding.words().iter().map(|word| word.1[index]).find(|&field| field != Field::Omitted);
        match (field.unwrap_or(Field::Omitted), operands[index]) {
            (_, Operand::Phys(reg)) if encoding.vector_names => ISA.reg(reg).name.replace('q', "v"),
            (_, Operand::Phys(reg)) => ISA.reg(reg).name.to_owned(),
            (field, Operand::Imm(value)) => immediate(encoding, field, value.get(), operands.get(index + 1)),
            (_, Operand::Symbol(to)) => {
                // A short name could be taken for a register.
                let name = names(to.into());
                let name = if name.len() <= 4 { format!("\"{}\"", name.trim_matches('"')) } else { name };
                let offset = if to.offset == 0 { String::new() } else { format!("{:+}", { to.offset }) };
                format!("{}{name}{offset}", MODIFIERS[to.flag.index()])
            }
            (Field::Offset, other) => format!(":lo12:{}", names(other)),
            (_, other) => names(other),
        }
    };
    rows::fill_template(insts::ASSEMBLY[row], slot, out);
    Ok(())
}

fn immediate(encoding: &Encoding, field: Field, value: i64, next: Option<&Operand>) -> String {
    let word = encoding.words()[0].0;
    let index = value as usize;
    match field {
        Field::Condition(_) => CONDITIONS[index].to_owned(),
        Field::Opposite => CONDITIONS[index ^ 1].to_owned(),
        Field::Steps(..) | Field::Shift | Field::IndexScaled if value == 0 => String::new(),
        Field::Steps(..) => format!(", lsl #{value}"),
        Field::Shift => format!(", {} #{}", SHIFTS[index >> 6], value & 63),
        Field::Extend => format!(", {} #{}", EXTENSIONS[index >> 3], value & 7),
        Field::Mask => {
            format!("#{:#x}", immediates::logical_value(value, encode::width(word)).unwrap_or_default())
        }
        Field::IndexSigned => match EXTENSIONS[(word >> 13 & 3) as usize + 4 * index] {
            "uxtx" if next == Some(&Operand::ZERO) => String::new(),
            "uxtx" => ", lsl".to_owned(),
            extension => format!(", {extension}"),
        },
        Field::IndexScaled => format!(" #{}", encoding.scale.ilog2()),
        Field::Lane(_) => value.to_string(),
        _ => format!("#{}", value * encoding.scale),
    }
}
