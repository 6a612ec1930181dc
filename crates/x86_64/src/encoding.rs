//! The notation for encodings in the instruction table: words separated by spaces.
//!
//! | Word | Meaning |
//! |---|---|
//! | `F0`, `66`, `F2`, `F3` | A prefix, when it comes before the opcode |
//! | `V`, `L` | The prefix, REX and the escape bytes are a VEX prefix, for 128 bits or for 256 |
//! | `W` | REX.W |
//! | Two hex digits | A byte of the opcode |
//! | `/n` | The value of ModRM.reg |
//! | Letters | Where each slot goes, in order: the next ten rows |
//! | `-` | Nowhere. A tied input is already in the result's field |
//! | `r` | ModRM.reg |
//! | `m` | ModRM.rm, as a register or as an address |
//! | `v` | VEX.vvvv |
//! | `s` | The upper half of a last byte |
//! | `b` | Both ModRM fields |
//! | `o` | Added to the opcode |
//! | `c` | A condition, added to the opcode |
//! | `i` | An immediate |
//! | `j`, `l` | A displacement to a target, of 1 or 4 bytes |
//! | `+i8` | An immediate that fits a signed byte sets bit 1 of the opcode, and takes one byte |
//! | `+aXX` | With the accumulator, the opcode is `XX` and there is no ModRM |
//! | `+1` | An immediate of 1 sets bit 4 of the opcode, and takes no byte |
//! | `+x` | The row has a [twin](crate::twins) in VEX's encoding, for 128 bits |
//! | `+y`, `+yN` | It has one for 256 bits too, in which slot N keeps 128 |
//! | `+s` | As `+x`. The twin takes the rest of its result from its input |
//! | `+q`, `+w`, `+b` | To the assembler it stands for 32 and 64 bits; also for 16; also for 8, with bit 0 of the opcode clear |
//! | `+h` | The assembler adds the prefix for 16 bits |
//! | `+r` | To the assembler, `m` is only a register |

use mirlin_mir::Slot;

/// The index of the operand that goes in each part of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Places {
    pub reg: Option<u8>,
    pub rm: Option<u8>,
    pub in_vex: Option<u8>,
    pub in_last_byte: Option<u8>,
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
    pub vex_l: bool,
    pub prefix: Option<u8>,
    pub rex_w: bool,
    pub opcode: [u8; 3],
    pub opcode_len: usize,
    pub digit: u8,
    pub places: Places,
    /// How often assembly writes each slot.
    pub mentions: [u8; 6],
    pub short_immediate: bool,
    pub accumulator: Option<u8>,
    pub by_one: bool,
    pub twins: Twins,
    /// For a row that stands for several widths, the least.
    pub least_bits: Option<u8>,
    pub is_register_only: bool,
    pub is_halfword: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Twins {
    None,
    Narrow,
    Merging,
    /// With the slot that stays narrow.
    Wide(Option<u8>),
}

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let mut out = Encoding {
            lock: false,
            vex: false,
            vex_l: false,
            prefix: None,
            rex_w: false,
            opcode: [0; 3],
            opcode_len: 0,
            digit: 0,
            places: Places::NONE,
            mentions: [0; 6],
            short_immediate: false,
            accumulator: None,
            by_one: false,
            twins: Twins::None,
            least_bits: None,
            is_register_only: false,
            is_halfword: false,
        };
        let mut slot = 0;
        let mut operand = 0;
        let mut rest = text.as_bytes();
        while let [first, tail @ ..] = rest {
            rest = match (*first, tail) {
                (b' ', _) => tail,
                (b'V' | b'L', _) => {
                    out.vex = true;
                    out.vex_l = *first == b'L';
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
                (b'+', [b'y', slot @ b'0'..=b'9', tail @ ..]) => {
                    out.twins = Twins::Wide(Some(hex(*slot)));
                    tail
                }
                (b'+', [mark, tail @ ..]) => {
                    out.mark(*mark);
                    tail
                }
                (b'0'..=b'9' | b'A'..=b'F', [low, tail @ ..]) => {
                    out.push_byte(hex(*first) << 4 | hex(*low));
                    tail
                }
                (letter, _) => {
                    out.places.set(letter, slots[slot], operand);
                    operand += if matches!(slots[slot], Slot::Address) { 5 } else { 1 };
                    out.mentions[slot] = (letter != b'-') as u8 + (letter == b'b') as u8;
                    slot += 1;
                    tail
                }
            };
        }
        assert!(text.is_empty() || slot == slots.len(), "each slot needs a field");
        out
    }

    const fn mark(&mut self, mark: u8) {
        match mark {
            b'1' => self.by_one = true,
            b'x' => self.twins = Twins::Narrow,
            b's' => self.twins = Twins::Merging,
            b'y' => self.twins = Twins::Wide(None),
            b'q' => self.least_bits = Some(32),
            b'w' => self.least_bits = Some(16),
            b'b' => self.least_bits = Some(8),
            b'r' => self.is_register_only = true,
            b'h' => self.is_halfword = true,
            _ => panic!("unknown mark"),
        }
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
        in_last_byte: None,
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
            (b's', _) => self.in_last_byte = Some(index),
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
