//! The notation for encodings in the instruction table: words separated by spaces.
//!
//! | Word | Meaning |
//! |---|---|
//! | `F0`, `66`, `F2`, `F3` | A prefix, when it comes before the opcode |
//! | `W` | REX.W |
//! | Two hex digits | A byte of the opcode |
//! | `/n` | The value of ModRM.reg |
//! | Letters | Where each slot goes: see [`Field`] |
//! | `+i8` | An immediate that fits a signed byte sets bit 1 of the opcode, and takes one byte |
//! | `+aXX` | With the accumulator, the opcode is `XX` and there is no ModRM |
//! | `+1` | An immediate of 1 sets bit 4 of the opcode, and takes no byte |

use mirlin_mir::Slot;

/// Where one slot's operand goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    /// `-`: nowhere. A tied input is already in the result's field.
    Omitted,
    /// `r`: ModRM.reg.
    Reg,
    /// `m`: ModRM.rm, as a register.
    Rm,
    /// `m`: ModRM.rm, as an address.
    Memory,
    /// `b`: both ModRM fields.
    Both,
    /// `o`: added to the opcode.
    InOpcode,
    /// `c`: a condition, added to the opcode.
    Condition,
    /// `i`: an immediate of this many bytes.
    Immediate(u8),
    /// `j`, `l`: a displacement to a target, of 1 or 4 bytes.
    Target(u8),
}

/// The commonest shapes of instruction, which have only a ModRM byte and what that calls for.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The indices of the operand in ModRM.reg, and of the first of an address.
    WithMemory {
        reg: u8,
        address: u8,
    },
    /// Those of the operands in ModRM.reg and ModRM.rm.
    Registers {
        reg: u8,
        rm: u8,
    },
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub form: Form,
    pub lock: bool,
    pub prefix: Option<u8>,
    pub rex_w: bool,
    pub opcode: [u8; 3],
    pub opcode_len: usize,
    pub digit: u8,
    pub fields: [Field; 4],
    pub field_count: usize,
    pub short_immediate: bool,
    pub accumulator: Option<u8>,
    pub by_one: bool,
}

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let mut out = Encoding {
            form: Form::Other,
            lock: false,
            prefix: None,
            rex_w: false,
            opcode: [0; 3],
            opcode_len: 0,
            digit: 0,
            fields: [Field::Omitted; 4],
            field_count: 0,
            short_immediate: false,
            accumulator: None,
            by_one: false,
        };
        let mut rest = text.as_bytes();
        while let [first, tail @ ..] = rest {
            rest = match (*first, tail) {
                (b' ', _) => tail,
                (b'W', _) => {
                    out.rex_w = true;
                    tail
                }
                (b'/', [digit, tail @ ..]) => {
                    out.digit = hex(*digit);
                    tail
                }
                (b'+', [b'i', b'8', tail @ ..]) => {
                    out.short_immediate = true;
                    tail
                }
                (b'+', [b'a', high, low, tail @ ..]) => {
                    out.accumulator = Some(hex(*high) << 4 | hex(*low));
                    tail
                }
                (b'+', [b'1', tail @ ..]) => {
                    out.by_one = true;
                    tail
                }
                (b'0'..=b'9' | b'A'..=b'F', [low, tail @ ..]) => {
                    out.push_byte(hex(*first) << 4 | hex(*low));
                    tail
                }
                (letter, _) => {
                    out.fields[out.field_count] = field(letter, slots[out.field_count]);
                    out.field_count += 1;
                    tail
                }
            };
        }
        assert!(text.is_empty() || out.field_count == slots.len(), "each slot needs a field");
        use Field::{Memory, Omitted, Reg, Rm};
        out.form = match out.fields {
            _ if out.lock || out.opcode_len > 2 || out.accumulator.is_some() => Form::Other,
            [Reg, Memory, Omitted, Omitted] => Form::WithMemory { reg: 0, address: 1 },
            [Reg, Omitted, Memory, Omitted] => Form::WithMemory { reg: 0, address: 2 },
            [Memory, Reg, Omitted, Omitted] => Form::WithMemory { reg: 5, address: 0 },
            [Reg, Rm, Omitted, Omitted] => Form::Registers { reg: 0, rm: 1 },
            [Reg, Omitted, Rm, Omitted] => Form::Registers { reg: 0, rm: 2 },
            [Rm, Reg, Omitted, Omitted] => Form::Registers { reg: 1, rm: 0 },
            [Rm, Omitted, Reg, Omitted] => Form::Registers { reg: 2, rm: 0 },
            _ => Form::Other,
        };
        out
    }

    const fn push_byte(&mut self, byte: u8) {
        match (self.opcode_len, byte) {
            (0, 0xf0) => self.lock = true,
            (0, 0x66 | 0xf2 | 0xf3) => self.prefix = Some(byte),
            _ => {
                self.opcode[self.opcode_len] = byte;
                self.opcode_len += 1;
            }
        }
    }
}

const fn hex(digit: u8) -> u8 {
    (digit as char).to_digit(16).expect("a hex digit") as u8
}

const fn field(letter: u8, slot: Slot) -> Field {
    match (letter, slot) {
        (b'-', _) => Field::Omitted,
        (b'r', _) => Field::Reg,
        (b'm', Slot::Address) => Field::Memory,
        (b'm', _) => Field::Rm,
        (b'b', _) => Field::Both,
        (b'o', _) => Field::InOpcode,
        (b'c', _) => Field::Condition,
        (b'i', Slot::Imm(_, max)) => Field::Immediate((max.ilog2() / 8 + 1) as u8),
        (b'j', _) => Field::Target(1),
        (b'l', _) => Field::Target(4),
        _ => panic!("unknown field"),
    }
}
