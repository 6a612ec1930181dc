//! Instructions to assembly text.
//!
//! In a template, `{0#}` is only the number of a register, and `{0+}` the register after it. With the arrangement `4h` or `8h`:
//!
//! | Capital | Stands for |
//! |---|---|
//! | `T` | Itself |
//! | `W`, `P` | Lanes of twice the size: `4s`, which fills a register, and `2s` or `4s`, which is as long |
//! | `B` | As many bytes: `8b` or `16b` |
//! | `E`, `L` | The letter of one lane, `h`, and of one of twice the size, `s` |
//! | `Z` | Nothing or `2`, by the half of a register that it is |

use super::encoding::{Encoding, Field};
use super::{ISA, encode, flag, immediates, insts};
use mirlin_mir::{Opcode, Operand, Result};
use mirlin_target::{AsmNames, ObjectFormat, rows};

pub(super) const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
pub(super) const SHIFTS: [&str; 4] = ["lsl", "lsr", "asr", "ror"];
pub(super) const EXTENSIONS: [&str; 8] = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];

/// By symbol flag.
pub(super) const MODIFIERS: [&str; 7] =
    ["", "", ":lo12:", ":got:", ":got_lo12:", ":gottprel:", ":gottprel_lo12:"];
pub(super) const APPLE_MODIFIERS: [&str; 7] =
    ["", "PAGE", "PAGEOFF", "GOTPAGE", "GOTPAGEOFF", "TLVPPAGE", "TLVPPAGEOFF"];

pub(super) fn write(
    opcode: Opcode,
    operands: &[Operand],
    names: AsmNames<'_>,
    out: &mut String,
) -> Result<()> {
    let (row, operands) = encode::row(opcode, operands)?;
    let encoding = &insts::ENCODINGS[row];
    match encoding.arrangement().and_then(|slot| operands[slot].imm()) {
        Some(arrangement) => {
            fill(&arranged(insts::ASSEMBLY[row], arrangement), encoding, operands, names, out)
        }
        None => fill(insts::ASSEMBLY[row], encoding, operands, names, out),
    }
    Ok(())
}

pub(super) fn fill(
    template: &str,
    encoding: &Encoding,
    operands: &[Operand],
    names: AsmNames<'_>,
    out: &mut String,
) {
    let is_apple = names.format == ObjectFormat::MachO;
    let modified = |name: String, flag: usize| match flag {
        1.. if is_apple => format!("{name}@{}", APPLE_MODIFIERS[flag]),
        _ => format!("{}{name}", MODIFIERS[flag]),
    };
    let names = names.of;
    let slot = |index: usize, mark: &str| {
        let field = encoding.words().iter().map(|word| word.1[index]).find(|&field| field != Field::Omitted);
        match (field.unwrap_or(Field::Omitted), operands[index]) {
            (_, Operand::Phys(reg)) if mark == "#" => ISA.reg(reg).number.to_string(),
            (_, Operand::Phys(reg)) if !mark.is_empty() => {
                format!("v{}", (usize::from(ISA.reg(reg).number) + mark.len()) % 32)
            }
            (_, Operand::Phys(reg)) if encoding.vector_names => ISA.reg(reg).name.replace('q', "v"),
            (_, Operand::Phys(reg)) => ISA.reg(reg).name.to_owned(),
            (field, Operand::Imm(value)) => immediate(encoding, field, value.get(), operands.get(index + 1)),
            (_, Operand::Symbol(to)) => {
                // A short name could be taken for a register.
                let name = names(to.into());
                let name = if name.len() <= 4 { format!("\"{}\"", name.trim_matches('"')) } else { name };
                let offset = if to.offset == 0 { String::new() } else { format!("{:+}", { to.offset }) };
                modified(name, to.flag.index()) + &offset
            }
            (Field::Page, other) => modified(names(other), flag::PAGE.index()),
            (Field::Offset, other) => modified(names(other), flag::PAGE.index() + 1),
            (_, other) => names(other),
        }
    };
    // To Apple's assembler, `;` begins a comment.
    rows::fill_template(&template.replace("; ", if is_apple { "\n\t" } else { "; " }), slot, out);
}

/// A template with its capitals spelled out.
pub(super) fn arranged(template: &str, arrangement: i64) -> String {
    let letter = |size: i64| ["b", "h", "s", "d", "q"][size as usize];
    let lanes = |size: i64, length: i64| format!("{}{}", 8 << length >> size, letter(size));
    let (size, length) = (arrangement >> 1, arrangement & 1);
    let spell = |c: char| match c {
        'T' => lanes(size, length),
        'W' => lanes(size + 1, 1),
        'P' => lanes(size + 1, length),
        'B' => lanes(0, length),
        'E' => letter(size).to_owned(),
        'L' => letter(size + 1).to_owned(),
        'Z' => "2".repeat(length as usize),
        _ => c.to_string(),
    };
    template.chars().map(spell).collect()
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
        Field::Lane(_) | Field::FirstLane | Field::SecondLane | Field::FactorLane => value.to_string(),
        Field::Number(0, _) => format!("#{value}"),
        Field::Float => format!("#{:?}", immediates::float_value(value)),
        Field::ByteMask => format!("#{:#x}", immediates::byte_mask(value)),
        _ => format!("#{}", value * encoding.scale),
    }
}
