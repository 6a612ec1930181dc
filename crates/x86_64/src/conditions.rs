//! What the flags say after a comparison.

use Condition::*;
use mirlin_mir::op::{G_AND, G_OR};
use mirlin_mir::{FloatPredicate, IntPredicate, Opcode, Operand};

/// A condition code, numbered as in the encoding. Flipping the lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Parity = 10,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Operand {
        Operand::small(condition as i32)
    }
}

pub(crate) fn condition(predicate: IntPredicate) -> Condition {
    [Equal, NotEqual, Above, AboveOrEqual, Below, BelowOrEqual, Greater, GreaterOrEqual, Less, LessOrEqual]
        [predicate as usize]
}

/// The condition after `ucomis`, and whether the operands must be swapped for it. An unordered result reads as
/// "below and equal", with parity. The predicates that are missing need two conditions, or none.
pub(crate) fn float_condition(predicate: FloatPredicate) -> Option<(Condition, bool)> {
    use FloatPredicate::*;
    Some(match predicate {
        Ogt | Olt => (Above, predicate == Olt),
        Oge | Ole => (AboveOrEqual, predicate == Ole),
        Ult | Ugt => (Below, predicate == Ugt),
        Ule | Uge => (BelowOrEqual, predicate == Uge),
        One => (NotEqual, false),
        Ueq => (Equal, false),
        Uno => (Parity, false),
        Ord => (NoParity, false),
        _ => return None,
    })
}

/// For a predicate that needs two conditions: those, and what joins them.
pub(crate) fn both_conditions(predicate: FloatPredicate) -> Option<([Condition; 2], Opcode)> {
    match predicate {
        FloatPredicate::Oeq => Some(([Equal, NoParity], G_AND)),
        FloatPredicate::Une => Some(([NotEqual, Parity], G_OR)),
        _ => None,
    }
}
