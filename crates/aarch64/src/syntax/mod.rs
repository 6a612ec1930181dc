//! Inline assembly. This file has its constraints and modifiers.
//!
//! | File | Job |
//! |---|---|
//! | `forms`, `others` | The templates of each mnemonic: from the table of instructions, and those that only assembly has |
//! | `aliases` | The mnemonics that stand for others, and the names that stand for numbers |
//! | `statement` | Matching a statement against a template |

mod aliases;
mod forms;
mod others;
mod statement;

pub use forms::samples;

use crate::regs::*;
use crate::{ISA, immediates};
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Bank, Error, PhysReg, Result, Type};
use mirlin_target::Code;
use mirlin_target::syntax::{Allowed, Lexicon, Line, Placed, Syntax};

pub(crate) struct AArch64;

/// The registers for arguments come late, since a text may well use those without saying so.
#[rustfmt::skip]
const INTEGERS: &[PhysReg] = &[
    X8, X9, X10, X11, X12, X13, X14, X15, X0, X1, X2, X3, X4, X5, X6, X7, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28,
];

fn find_register(name: &str) -> Option<PhysReg> {
    match name {
        "x29" => Some(FP),
        "x30" => Some(LR),
        "ip0" => Some(X16),
        "ip1" => Some(X17),
        _ => REGS
            .iter()
            .position(|reg| reg.name == name && reg.class.is_some())
            .map(|index| PhysReg(index as u16)),
    }
}

impl Syntax for AArch64 {
    fn lexicon(&self) -> &'static Lexicon {
        &Lexicon {
            comment: "//",
            apple_comment: ";",
            word: 4,
            aligns_by_exponent: true,
            nops: &[b"\x1f\x20\x03\xd5"],
            has_intel_dialect: false,
        }
    }

    fn assemble(&self, line: &mut Line<'_>, code: &mut Code) -> Result<()> {
        statement::assemble(line, code)
    }

    fn register(&self, name: &str) -> Result<Option<PhysReg>> {
        let name = name.to_ascii_lowercase();
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let whole = |letter: char| find_register(&format!("{letter}{}", &name[family.len()..]));
        let found = match family {
            "cc" | "nzcv" => Some(NZCV),
            "fpcr" | "fpsr" | "ffr" | "p" | "za" | "zt" => return Ok(None),
            "r" | "w" => whole('x'),
            "v" | "z" | "b" | "h" | "s" | "d" => whole('q'),
            _ => find_register(&name),
        };
        found.map(Some).ok_or_else(|| Error::new(format!("there is no register '{name}'")))
    }

    fn allowed(&self, code: &str, ty: Type) -> Option<Allowed> {
        Some(match code {
            "w" | "X" => Allowed::Registers(QS),
            "x" => Allowed::Registers(&QS[..16]),
            "y" => Allowed::Registers(&QS[..8]),
            "Q" | "Ump" => Allowed::Memory,
            _ if ty.bits() > 64 => return None,
            "r" | "p" => Allowed::Registers(INTEGERS),
            "I" => Allowed::Number(|value, _| immediates::arithmetic(value).is_some()),
            "J" => Allowed::Number(|value, _| immediates::arithmetic(value.wrapping_neg()).is_some()),
            "K" => Allowed::Number(|value, _| immediates::logical(value, 32).is_some()),
            "L" => Allowed::Number(|value, _| immediates::logical(value, 64).is_some()),
            "M" => Allowed::Number(|value, _| aliases::move_of(value, 32).is_some()),
            "N" => Allowed::Number(|value, _| aliases::move_of(value, 64).is_some()),
            "Z" | "z" => Allowed::Number(|value, _| value == 0),
            "S" => Allowed::Symbol,
            _ => return None,
        })
    }

    fn spell(&self, operand: Placed<'_>, modifier: &str, _: Dialect) -> Option<String> {
        let integer = |reg: PhysReg, bits: u32| {
            ISA.reg(ISA.resize(reg, bits).filter(|_| reg != SP).unwrap_or(reg)).name
        };
        Some(match (operand, modifier) {
            (Placed::Memory(reg), "" | "a") | (Placed::Register(reg, _), "a") => {
                format!("[{}]", integer(reg, 64))
            }
            (Placed::Register(reg, _), _) => match (ISA.bank_of(reg)?, modifier) {
                (Bank::Gpr, "" | "x") => integer(reg, 64).to_owned(),
                (Bank::Gpr, "w") => integer(reg, 32).to_owned(),
                (Bank::Fpr, "") => format!("v{}", ISA.reg(reg).number),
                (Bank::Fpr, "b" | "h" | "s" | "d" | "q") => format!("{modifier}{}", ISA.reg(reg).number),
                _ => return None,
            },
            (Placed::Number(0), "w" | "x") => format!("{modifier}zr"),
            (Placed::Number(value), "" | "c" | "w" | "x") => value.to_string(),
            (Placed::Number(value), "n") => value.wrapping_neg().to_string(),
            (Placed::Symbol(name), "" | "c" | "l") => name.to_owned(),
            _ => return None,
        })
    }

    fn read_flag(&self, condition: &str, to: PhysReg) -> String {
        format!("cset {}, {condition}", ISA.reg(to).name)
    }

    fn load_and_jump(&self, number: usize, to: PhysReg, label: &str) -> String {
        format!("mov {}, {number}\n\tb {label}", ISA.reg(to).name)
    }
}
