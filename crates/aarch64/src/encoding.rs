//! The notation for encodings in the instruction table.
//!
//! An instruction word is eight hex digits, then a letter for each slot that says where its operand goes (see
//! [`Field`]; `-` is nowhere). A row of several words separates them with `;`. After the last, `*N` gives the scale
//! of an offset, and `v` has vector registers written as `v0`, not `q0`.

use mirlin_mir::Slot;
use mirlin_target::rows::{Words, number, parse_words};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Omitted,
    /// `d`, `n`, `a`, `m`: a register, at this bit.
    Reg(u32),
    /// `b`: a register, as both the result and the base.
    Both,
    /// `r`, `s`, `k`, `t`, `B`, `u`, `p`, `e`, `o`: a number, at this bit and of this width.
    Number(u32, u32),
    /// `c`, `C`: a condition at this bit. `N`: its opposite.
    Condition(u32),
    Opposite,
    /// `i`: 12 bits of a scaled offset, or the offset of a symbol in its page. `P`: the symbol's page.
    Offset,
    Page,
    /// `H`, `K`: a left shift of the immediate, in steps of this size, at this bit.
    Steps(i64, u32),
    /// `S`: a kind of shift times 64, plus its amount. `E`: a kind of extension times 8, plus a shift.
    Shift,
    Extend,
    /// `l`: the pattern of a logical instruction.
    Mask,
    /// `x`, `y`: whether an index is signed, and whether it is scaled.
    IndexSigned,
    IndexScaled,
    /// `M`, `L`: a lane of 32 or of 64 bits, at this bit.
    Lane(u32),
    /// `R`: the amount by which each lane is shifted right.
    Rightward,
    /// `j`, `J`, `T`: a branch target, in this many bits.
    Target(u32),
    /// `1` to `6`: a plain thread-local symbol, at the four steps of the call of its descriptor, and then as the two
    /// halves of its distance from the thread pointer.
    ThreadLocal(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    words: Words<Field, 7>,
    pub scale: i64,
    pub vector_names: bool,
}

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let (words, rest) = parse_words!(text, slots, field);
        let mut out = Encoding { words, scale: 1, vector_names: false };
        match rest {
            [b' ', b'*', scale @ ..] => out.scale = number(scale, 10) as i64,
            [b' ', b'v'] => out.vector_names = true,
            _ => assert!(rest.is_empty(), "each slot needs one field"),
        }
        out
    }

    pub fn words(&self) -> &[(u32, [Field; 5])] {
        self.words.as_slice()
    }
}

const fn field(letter: u8) -> Field {
    match letter {
        b'-' => Field::Omitted,
        b'd' => Field::Reg(0),
        b'n' => Field::Reg(5),
        b'a' => Field::Reg(10),
        b'm' => Field::Reg(16),
        b'b' => Field::Both,
        b'r' => Field::Number(16, 6),
        b's' => Field::Number(10, 6),
        b'k' => Field::Number(5, 16),
        b't' => Field::Number(19, 5),
        b'B' => Field::Number(8, 4),
        b'u' => Field::Number(12, 9),
        b'p' => Field::Number(15, 7),
        b'c' => Field::Condition(12),
        b'C' => Field::Condition(0),
        b'N' => Field::Opposite,
        b'i' => Field::Offset,
        b'P' => Field::Page,
        b'H' => Field::Steps(12, 22),
        b'K' => Field::Steps(16, 21),
        b'S' => Field::Shift,
        b'E' => Field::Extend,
        b'l' => Field::Mask,
        b'x' => Field::IndexSigned,
        b'y' => Field::IndexScaled,
        b'M' => Field::Lane(19),
        b'L' => Field::Lane(20),
        b'R' => Field::Rightward,
        b'e' => Field::Number(11, 4),
        b'o' => Field::Number(0, 5),
        b'j' => Field::Target(26),
        b'J' => Field::Target(19),
        b'T' => Field::Target(14),
        b'1'..=b'6' => Field::ThreadLocal((letter - b'1') as usize),
        _ => panic!("unknown field"),
    }
}
