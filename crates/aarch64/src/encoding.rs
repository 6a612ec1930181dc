//! The notation for encodings in the instruction table.
//!
//! An instruction word is eight hex digits, then a letter for each slot that says where its operand goes (see
//! [`Field`]; `-` is nowhere). A row of several words separates them with `;`. After the last, `*N` gives the scale
//! of an offset, and `v` has vector registers written as `v0`, not `q0`. `@XX` does too, and has a bit for each arrangement that the row
//! allows, from `8b` and `16b` to `1d` and `2d`. For the assembler, `x` and `y` say that bit 31 or 30 widens each `W` to an `X`.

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
    /// `R`, `U`: the amount by which each lane is shifted right, or left.
    Rightward,
    Leftward,
    /// `A`, `F`, `q`, `z`, `w`, `Z`: an arrangement. Its length is bit 30.
    Arrangement(Size),
    /// `h`, `g`: a lane, whose size is in the word by now, as the first or second that it names. `I`: that of a factor.
    FirstLane,
    SecondLane,
    FactorLane,
    /// `v`: a byte that every lane is made from. `f`: a float as a byte. `V`: a mask of bytes as a byte.
    Pattern,
    Float,
    ByteMask,
    /// `D`: a symbol within 1 MiB.
    Near,
    /// `j`, `J`, `T`: a branch target, in this many bits.
    Target(u32),
    /// `1` to `6`: a plain thread-local symbol, at the four steps of the call of its descriptor, and then as the two
    /// halves of its distance from the thread pointer.
    ThreadLocal(usize),
}

/// Where the size of a lane goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Size {
    /// As two bits from this one.
    At(u32),
    /// As bit 22, for floats.
    Precision,
    Nowhere,
    /// As one bit, so many above this one.
    Marker(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub words: Words<Field, 7>,
    pub arrangements: u8,
    pub widening_bit: Option<u32>,
    pub scale: i64,
    pub vector_names: bool,
}

impl Encoding {
    pub const fn parse(text: &str, slots: &[Slot]) -> Encoding {
        let (words, rest) = parse_words!(text, slots, field);
        let mut out = Encoding { words, arrangements: 0, widening_bit: None, scale: 1, vector_names: false };
        let rest = match rest {
            [b' ', mark @ (b'x' | b'y'), tail @ ..] => {
                out.widening_bit = Some(if *mark == b'x' { 31 } else { 30 });
                tail
            }
            _ => rest,
        };
        match rest {
            [b' ', b'@', mask @ ..] => (out.arrangements, out.vector_names) = (number(mask, 16) as u8, true),
            [b' ', b'*', scale @ ..] => out.scale = number(scale, 10) as i64,
            [b' ', b'v'] => out.vector_names = true,
            _ => assert!(rest.is_empty(), "each slot needs one field"),
        }
        out
    }

    /// The slot that is the arrangement.
    pub fn arrangement(&self) -> Option<usize> {
        self.words.words[0].1.iter().position(|field| matches!(field, Field::Arrangement(_)))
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
        b'U' => Field::Leftward,
        b'A' => Field::Arrangement(Size::At(22)),
        b'Z' => Field::Arrangement(Size::At(10)),
        b'F' => Field::Arrangement(Size::Precision),
        b'q' => Field::Arrangement(Size::Nowhere),
        b'z' => Field::Arrangement(Size::Marker(19)),
        b'w' => Field::Arrangement(Size::Marker(16)),
        b'h' => Field::FirstLane,
        b'g' => Field::SecondLane,
        b'I' => Field::FactorLane,
        b'v' => Field::Pattern,
        b'f' => Field::Float,
        b'V' => Field::ByteMask,
        b'D' => Field::Near,
        b'e' => Field::Number(11, 4),
        b'o' => Field::Number(0, 5),
        b'j' => Field::Target(26),
        b'J' => Field::Target(19),
        b'T' => Field::Target(14),
        b'1'..=b'6' => Field::ThreadLocal((letter - b'1') as usize),
        _ => panic!("unknown field"),
    }
}
