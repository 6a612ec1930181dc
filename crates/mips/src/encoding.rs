//! The notation for encodings in the instruction table.
//!
//! An instruction word is eight hex digits, then a letter for each slot that says where its operand goes (see
//! [`Field`]; `-` is nowhere). A row of several words separates them with `;`.

use crate::fixups;
use mirlin_mir::Slot;
use mirlin_target::FixupKind;
use mirlin_target::rows::Words;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Omitted,
    /// `s`, `t`, `d`, `h`, `c`: a register or a number, at this bit.
    At(u32),
    /// `b`: a register, at both `t` and `d`.
    Both,
    /// `i`, `u`: 16 bits, signed or unsigned, or the half of an address that a symbol's flag names.
    Signed,
    Unsigned,
    /// `w`, `e`: the width of a bit field, as its last bit counted from its first or from bit 0.
    Width,
    End,
    /// `p`, `j`, `H`, `L`, `P`, `Q`: a block or a plain symbol, with an addend.
    Fixup(FixupKind, i64),
}

#[derive(Clone, Copy)]
pub(super) struct Encoding(Words<Field, 10>);

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let (words, rest) = mirlin_target::rows::parse_words!(text, slots, field);
        assert!(rest.is_empty(), "each slot needs one field");
        Encoding(words)
    }

    pub fn words(&self) -> &[(u32, [Field; 5])] {
        self.0.as_slice()
    }
}

const fn field(letter: u8) -> Field {
    match letter {
        b'-' => Field::Omitted,
        b's' => Field::At(21),
        b't' => Field::At(16),
        b'd' => Field::At(11),
        b'h' => Field::At(6),
        b'c' => Field::At(0),
        b'b' => Field::Both,
        b'i' => Field::Signed,
        b'u' => Field::Unsigned,
        b'w' => Field::Width,
        b'e' => Field::End,
        b'p' => Field::Fixup(fixups::BRANCH, -4),
        b'j' => Field::Fixup(fixups::JUMP, 0),
        b'H' => Field::Fixup(fixups::HIGH, 0),
        b'L' => Field::Fixup(fixups::LOW, 0),
        // The distance from the return address of the long branch's `bal`.
        b'P' => Field::Fixup(fixups::RELATIVE_HIGH, -12),
        b'Q' => Field::Fixup(fixups::RELATIVE_LOW, -4),
        _ => panic!("unknown field"),
    }
}
