//! Inline assembly. This file has its constraints and modifiers.
//!
//! | File | Job |
//! |---|---|
//! | `operands` | Reading operands, in either dialect |
//! | `forms`, `others` | The forms of each mnemonic: from the table of instructions, and those that only assembly has |
//! | `statement` | Finding the form that fits, and encoding it |

mod forms;
mod operands;
mod others;
mod statement;

pub use forms::samples;

use crate::ISA;
use crate::regs::*;
use mirlin_mir::assembly::Dialect;
use mirlin_mir::{Bank, Error, PhysReg, Result, Type, zero_extend};
use mirlin_target::Code;
use mirlin_target::syntax::{Allowed, Lexicon, Line, Placed, Syntax};

pub(crate) struct X86;

/// Those that a call overwrites come first, and the frame pointer is left out.
const INTEGERS: &[PhysReg] = &[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R12, R13, R14, R15];

/// The second bytes of the first four registers.
const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];

fn find_register(name: &str) -> Option<PhysReg> {
    REGS.iter().position(|reg| reg.name == name).map(|index| PhysReg(index as u16))
}

impl Syntax for X86 {
    fn lexicon(&self) -> &'static Lexicon {
        &Lexicon {
            comment: "#",
            apple_comment: "#",
            word: 2,
            aligns_by_exponent: false,
            nops: &[b"\x0f\x1f\x84\0\0\0\0\0", b"\x0f\x1f\x40\0", b"\x66\x90", b"\x90"],
            has_intel_dialect: true,
        }
    }

    fn assemble(&self, line: &mut Line<'_>, code: &mut Code) -> Result<()> {
        statement::assemble(line, code)
    }

    fn register(&self, name: &str) -> Result<Option<PhysReg>> {
        let name = name.to_ascii_lowercase().replace("zmm", "ymm");
        let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '(' | ')'));
        match name.as_str() {
            "cc" | "flags" => Ok(Some(EFLAGS)),
            _ if let Some(number) = HIGH_BYTES.iter().position(|&high| high == name) => {
                Ok(Some(QWORDS[number]))
            }
            _ if let Some(reg) = find_register(&name) => Ok(ISA.resize(reg, 64).or(Some(reg))),
            _ if matches!(
                family,
                "dirflag" | "fpsr" | "fpcr" | "redzone" | "st" | "mm" | "xmm" | "ymm" | "k" | "tmm"
            ) =>
            {
                Ok(None)
            }
            _ => Err(Error::new(format!("there is no register '{name}'"))),
        }
    }

    fn allowed(&self, code: &str, ty: Type) -> Option<Allowed> {
        Some(match code {
            "x" | "v" | "X" | "Yi" | "Yt" | "Y2" => Allowed::Registers(XMMS),
            "Yz" => Allowed::Registers(&[XMM0]),
            _ if ty.bits() > 64 => return None,
            "r" | "q" | "l" | "p" => Allowed::Registers(INTEGERS),
            "R" => Allowed::Registers(&[RAX, RCX, RDX, RSI, RDI, RBX]),
            "Q" => Allowed::Registers(&[RAX, RCX, RDX, RBX]),
            "a" => Allowed::Registers(&[RAX]),
            "b" => Allowed::Registers(&[RBX]),
            "c" => Allowed::Registers(&[RCX]),
            "d" => Allowed::Registers(&[RDX]),
            "A" => Allowed::Registers(&[RAX, RDX]),
            "S" => Allowed::Registers(&[RSI]),
            "D" => Allowed::Registers(&[RDI]),
            "I" => Allowed::Number(|value, bits| zero_extend(value, bits) < 32),
            "J" => Allowed::Number(|value, bits| zero_extend(value, bits) < 64),
            "K" => Allowed::Number(|value, _| i8::try_from(value).is_ok()),
            "L" => {
                Allowed::Number(|value, bits| matches!(zero_extend(value, bits), 0xff | 0xffff | 0xffff_ffff))
            }
            "M" => Allowed::Number(|value, bits| zero_extend(value, bits) < 4),
            "N" => Allowed::Number(|value, bits| zero_extend(value, bits) < 256),
            "O" => Allowed::Number(|value, bits| zero_extend(value, bits) < 128),
            "e" => Allowed::Number(|value, _| i32::try_from(value).is_ok()),
            "Z" => Allowed::Number(|value, bits| zero_extend(value, bits) >> 32 == 0),
            "Ws" => Allowed::Symbol,
            _ => return None,
        })
    }

    fn spell(&self, operand: Placed<'_>, modifier: &str, dialect: Dialect) -> Option<String> {
        let is_gnu = dialect == Dialect::Gnu;
        let sigil = if is_gnu && modifier != "V" { "%" } else { "" };
        let address = |offset: &str, base: PhysReg| match ISA.reg(base).name {
            base if is_gnu => format!("{offset}(%{base})"),
            base if offset.is_empty() => format!("[{base}]"),
            base => format!("[{base} + {offset}]"),
        };
        Some(match (operand, modifier) {
            (Placed::Register(reg, _), "a")
            | (Placed::Memory(reg), "" | "a" | "b" | "h" | "w" | "k" | "q" | "P") => address("", reg),
            (Placed::Memory(reg), "H") => address("8", reg),
            (Placed::Register(reg, _), "h") => {
                format!("{sigil}{}", HIGH_BYTES.get(usize::from(ISA.reg(reg).number))?)
            }
            (Placed::Register(reg, bits), _) => {
                let bits = match (ISA.bank_of(reg)?, modifier) {
                    (Bank::Gpr, "" | "P" | "c") => bits.next_power_of_two().max(8),
                    (Bank::Gpr, "b") => 8,
                    (Bank::Gpr, "w") => 16,
                    (Bank::Gpr, "k") => 32,
                    (Bank::Gpr, "q" | "V" | "A") => 64,
                    (Bank::Fpr, "") => bits.max(128),
                    (Bank::Fpr, "x") => 128,
                    (Bank::Fpr, "t") => 256,
                    _ => return None,
                };
                let star = if modifier == "A" && is_gnu { "*" } else { "" };
                format!("{star}{sigil}{}", ISA.reg(ISA.resize(reg, bits)?).name)
            }
            (Placed::Number(value), "c" | "P" | "p" | "a") => value.to_string(),
            (Placed::Number(value), "n") => value.wrapping_neg().to_string(),
            (Placed::Number(value), "" | "b" | "h" | "w" | "k" | "q") => {
                format!("{}{value}", if is_gnu { "$$" } else { "" })
            }
            (Placed::Symbol(name), "c" | "P" | "p" | "l") => name.to_owned(),
            (Placed::Symbol(name), "a") => address(name, RIP),
            (Placed::Symbol(name), "") => format!("{}{name}", if is_gnu { "$$" } else { "offset " }),
            _ => return None,
        })
    }

    fn read_flag(&self, condition: &str, to: PhysReg) -> String {
        let [byte, whole] = [BYTES, DWORDS].map(|class| ISA.reg(class[usize::from(ISA.reg(to).number)]).name);
        format!("set{condition} %{byte}; movzbl %{byte}, %{whole}")
    }

    fn load_and_jump(&self, number: usize, to: PhysReg, label: &str) -> String {
        format!("movl $${number}, %{}; jmp {label}", ISA.reg(DWORDS[usize::from(ISA.reg(to).number)]).name)
    }
}
