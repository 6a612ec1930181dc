//! The notation for encodings in the instruction table: words separated by spaces.
//!
//! | Word | Meaning |
//! |---|---|
//! | `F0`, `66`, `F2`, `F3` | A prefix, when it comes before the opcode |
//! | `V` | The prefix, REX and the escape bytes `0F 38` or `0F 3A` are a VEX prefix, for 128 bits |
//! | `W` | REX.W |
//! | Two hex digits | A byte of the opcode |
//! | `/n` | The value of ModRM.reg |
//! | Letters | Where each slot goes, in order: the next nine rows |
//! | `-` | Nowhere. A tied input is already in the result's field |
//! | `r` | ModRM.reg |
//! | `m` | ModRM.rm, as a register or as an address |
//! | `v` | VEX.vvvv |
//! | `b` | Both ModRM fields |
//! | `o` | Added to the opcode |
//! | `c` | A condition, added to the opcode |
//! | `i` | An immediate |
//! | `j`, `l` | A displacement to a target, of 1 or 4 bytes |
//! | `+i8` | An immediate that fits a signed byte sets bit 1 of the opcode, and takes one byte |
//! | `+aXX` | With the accumulator, the opcode is `XX` and there is no ModRM |
//! | `+1` | An immediate of 1 sets bit 4 of the opcode, and takes no byte |

use mirlin_mir::Slot;

/// The index of the operand that goes in each part of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Places {
    pub reg: Option<u8>,
    pub rm: Option<u8>,
    pub in_vex: Option<u8>,
    /// The first of the five.
    pub address: Option<u8>,
    pub in_opcode: Option<u8>,
    pub condition: Option<u8>,
    /// These two come with their bytes.
    pub immediate: Option<(u8, u8)>,
    pub target: Option<(u8, u8)>,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub lock: bool,
    pub vex: bool,
    pub prefix: Option<u8>,
    pub rex_w: bool,
    pub opcode: [u8; 3],
    pub opcode_len: usize,
    pub digit: u8,
    pub places: Places,
    /// A bit for each slot that goes somewhere.
    pub encoded_slots: u8,
    pub short_immediate: bool,
    pub accumulator: Option<u8>,
    pub by_one: bool,
}

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let mut out = Encoding {
            lock: false,
            vex: false,
            prefix: None,
            rex_w: false,
            opcode: [0; 3],
            opcode_len: 0,
            digit: 0,
            places: Places::NONE,
            encoded_slots: 0,
            short_immediate: false,
            accumulator: None,
            by_one: false,
        };
        let mut slot = 0;
        let mut operand = 0;
        let mut rest = text.as_bytes();
        while let [first, tail @ ..] = rest {
            rest = match (*first, tail) {
                (b' ', _) => tail,
                (b'V', _) => {
                    out.vex = true;
                    tail
                }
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
                    out.places.set(letter, slots[slot], operand);
                    operand += if matches!(slots[slot], Slot::Address) { 5 } else { 1 };
                    out.encoded_slots |= ((letter != b'-') as u8) << slot;
                    slot += 1;
                    tail
                }
            };
        }
        assert!(text.is_empty() || slot == slots.len(), "each slot needs a field");
        assert!(!out.vex || out.opcode_len == 3, "the short form of VEX is not written");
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

impl Places {
    pub const NONE: Places = Places {
        reg: None,
        rm: None,
        in_vex: None,
        address: None,
        in_opcode: None,
        condition: None,
        immediate: None,
        target: None,
    };

    const fn set(&mut self, letter: u8, slot: Slot, index: u8) {
        match (letter, slot) {
            (b'-', _) => {}
            (b'r', _) => self.reg = Some(index),
            (b'm', Slot::Address) => self.address = Some(index),
            (b'm', _) => self.rm = Some(index),
            (b'v', _) => self.in_vex = Some(index),
            (b'b', _) => {
                self.reg = Some(index);
                self.rm = Some(index);
            }
            (b'o', _) => self.in_opcode = Some(index),
            (b'c', _) => self.condition = Some(index),
            (b'i', Slot::Imm(_, max)) => self.immediate = Some((index, (max.ilog2() / 8 + 1) as u8)),
            (b'j', _) => self.target = Some((index, 1)),
            (b'l', _) => self.target = Some((index, 4)),
            _ => panic!("unknown field"),
        }
    }
}
