//! One instruction: matching its text against the templates of its mnemonic, or of what that stands for.

use super::forms::{FORMS, Form};
use super::{aliases, find_register};
use crate::asm::{APPLE_MODIFIERS, CONDITIONS, EXTENSIONS, MODIFIERS, SHIFTS};
use crate::encoding::Field;
use crate::regs::{FPR128, QS};
use crate::{ISA, encode, flag, immediates};
use mirlin_mir::{Error, Operand, Result, Slot, SymbolFlag};
use mirlin_target::Code;
use mirlin_target::syntax::Line;

pub(super) fn assemble(line: &mut Line<'_>, code: &mut Code) -> Result<()> {
    let written = line.word().to_ascii_lowercase();
    let operands = std::mem::take(&mut line.rest);
    let mut is_known = false;
    for (mnemonic, text) in aliases::spellings(&written, operands, line) {
        for form in FORMS.get(&mnemonic).into_iter().flatten() {
            is_known = true;
            let mut line = Line::new(&text, line.dialect, line.scope);
            if form
                .read(&mnemonic, &mut line)
                .is_some_and(|operands| encode::encode_words(&form.encoding, &operands, code).is_ok())
            {
                return Ok(());
            }
            code.clear();
        }
    }
    Err(Error::unsupported(match is_known {
        true => format!("'{written}' is not supported with these operands"),
        false => format!("the instruction '{written}' is not supported"),
    }))
}

pub(super) fn condition(name: &str) -> Option<usize> {
    CONDITIONS
        .iter()
        .position(|&known| known == name)
        .or(["cs", "cc"].iter().position(|&known| known == name).map(|index| index + 2))
}

fn number(line: &mut Line<'_>) -> Option<i64> {
    line.eat("#");
    line.number().ok()
}

/// Takes some letters and then digits, which is all of a register's name.
fn register_name(line: &mut Line<'_>) -> String {
    line.take_while(|c| c.is_ascii_alphanumeric()).to_ascii_lowercase()
}

/// If a comma and one of `names` are next: its index, and any amount after it.
fn modifier(line: &mut Line<'_>, names: &[&str]) -> Option<(i64, Option<i64>)> {
    let start = line.rest;
    let kind =
        line.eat(",").then(|| line.try_word(|word| names.iter().position(|&known| known == word))).flatten();
    let Some(kind) = kind else {
        line.rest = start;
        return None;
    };
    let has_amount = !line.rest.is_empty() && !line.rest.starts_with(']');
    Some((kind as i64, has_amount.then(|| number(line).unwrap_or(-1))))
}

impl Form {
    /// The operands, if the template matches all of `line`.
    fn read(&self, mnemonic: &str, line: &mut Line<'_>) -> Option<Vec<Operand>> {
        let least = |slot: &Slot| if let Slot::Imm(least, _) = *slot { least.into() } else { Operand::NoReg };
        let mut operands: Vec<_> = self.slots.iter().map(least).collect();
        // The amount that came with an index's extension.
        let mut amount = None;
        for (index, part) in self.template.split(['{', '}']).enumerate() {
            if index % 2 == 0 {
                for expected in part.chars().filter(|&c| c != ' ') {
                    let expected = match expected {
                        '<' => '{',
                        '>' => '}',
                        _ => expected,
                    };
                    let is_there = line.eat(&expected.to_string())
                        || line.eat(&expected.to_ascii_uppercase().to_string());
                    (is_there || expected == '#').then_some(())?;
                }
                continue;
            }
            let (slot, mark) = (usize::from(part.as_bytes()[0] - b'0'), &part[1..]);
            let operand = match self.slots[slot] {
                Slot::Reg(class) | Slot::Base(class) => {
                    let name = register_name(line);
                    let reg = match mark {
                        "#" => *ISA.class(class).regs.get(name.parse::<usize>().ok()?)?,
                        _ if class == FPR128 && self.encoding.vector_names => {
                            let number = name
                                .strip_prefix('v')?
                                .parse::<usize>()
                                .ok()
                                .filter(|&number| number < 32)?;
                            QS[(number + 32 - mark.len()) % 32]
                        }
                        _ => find_register(&name).filter(|reg| ISA.class(class).regs.contains(reg))?,
                    };
                    Some(reg.into()).filter(|&reg| [Operand::NoReg, reg].contains(&operands[slot]))?
                }
                Slot::Imm(least, most) => self
                    .immediate(self.field(slot), mnemonic, line, &mut amount)
                    .filter(|value| (least..=most).contains(value))?
                    .into(),
                _ => self.reference(self.field(slot), line)?,
            };
            operands[slot] = operand;
        }
        line.end().ok().map(|()| operands)
    }

    fn unscaled(&self, value: i64) -> Option<i64> {
        (value % self.encoding.scale == 0).then(|| value / self.encoding.scale)
    }

    fn immediate(
        &self,
        field: Field,
        mnemonic: &str,
        line: &mut Line<'_>,
        amount: &mut Option<i64>,
    ) -> Option<i64> {
        let bits = encode::width(self.word());
        let below = |amount: i64, limit: i64| (0..limit).contains(&amount).then_some(amount);
        match field {
            Field::Condition(_) => line.try_word(condition).map(|code| code as i64),
            Field::Steps(..) => modifier(line, &SHIFTS[..1]).map_or(Some(0), |(_, amount)| amount),
            Field::Shift => modifier(line, &SHIFTS)
                .map_or(Some(0), |(kind, amount)| Some(64 * kind + below(amount?, 64)?)),
            Field::Extend => modifier(line, &EXTENSIONS)
                .and_then(|(kind, amount)| Some(8 * kind + below(amount.unwrap_or(0), 8)?)),
            Field::Mask => immediates::logical(
                number(line).filter(|value| bits == 64 || matches!(value >> 32, 0 | -1))?,
                bits,
            ),
            Field::IndexSigned => {
                let is_wide = self.word() >> 13 & 1 == 1;
                let signed;
                (signed, *amount) =
                    modifier(line, if is_wide { &["lsl", "sxtx"] } else { &["uxtw", "sxtw"] })
                        .or(is_wide.then_some((0, None)))?;
                Some(signed)
            }
            Field::IndexScaled => match *amount {
                Some(amount) if amount == self.encoding.scale.ilog2().into() => Some(1),
                None | Some(0) => Some(0),
                Some(_) => None,
            },
            Field::Float => {
                line.eat("#");
                let value: f64 = std::mem::take(&mut line.rest).parse().ok()?;
                (0..256).find(|&byte| immediates::float_value(byte) == value)
            }
            Field::ByteMask => number(line)
                .and_then(|mask| (0..256).find(|&bits| immediates::byte_mask(bits) == mask as u64)),
            _ if let Some(value) = line.try_word(|word| aliases::named_number(mnemonic, word)) => Some(value),
            Field::Number(0, _) => number(line),
            _ => self.unscaled(number(line)?),
        }
    }

    /// A symbol, or for an offset a number too.
    fn reference(&self, field: Field, line: &mut Line<'_>) -> Option<Operand> {
        line.eat("#");
        let named =
            MODIFIERS.iter().position(|known| !known.is_empty() && line.eat(known)).map(SymbolFlag::new);
        let value = line.expression().ok()?;
        let named = match APPLE_MODIFIERS.iter().position(|&known| known == value.modifier)? {
            0 => named,
            index => Some(SymbolFlag::new(index)),
        };
        match (field, value.constant(), named) {
            (Field::Offset, Some(offset), None) => {
                Some(self.unscaled(offset.try_into().map(|offset: i32| offset.into()).ok()?)?.into())
            }
            (Field::Page, _, _) => value.reference(named.unwrap_or(flag::PAGE)).map(Operand::from),
            (Field::Offset, _, Some(flag)) => value.reference(flag).map(Operand::from),
            (Field::Target(_) | Field::Near, _, None) => value.reference(flag::NONE).map(Operand::from),
            _ => None,
        }
    }
}
