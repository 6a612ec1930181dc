//! What the flags say after a comparison.

use Condition::*;
use mirlin_mir::Operand;

/// A condition code, numbered as in the encoding. Flipping the lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Condition {
    pub(crate) fn opposite(self) -> Condition {
        use Condition::*;
        [Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }

    /// Values of N, Z, C and V under which it holds.
    pub(crate) fn flags(self) -> i64 {
        use Condition::*;
        match self {
            Mi | Lt => 8,
            Eq | Le => 4,
            Hs | Hi => 2,
            Vs => 1,
            Ne | Lo | Pl | Vc | Ls | Ge | Gt => 0,
        }
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Operand {
        Operand::small(condition as i32)
    }
}

/// By predicate.
pub(crate) const INTEGER_CONDITIONS: [Condition; 10] = [Eq, Ne, Hi, Hs, Lo, Ls, Gt, Ge, Lt, Le];

/// By float predicate: the conditions, one of which must hold after `fcmp`.
pub(crate) const FLOAT_CONDITIONS: [&[Condition]; 16] = [
    &[],
    &[Eq],
    &[Gt],
    &[Ge],
    &[Mi],
    &[Ls],
    &[Mi, Gt],
    &[Vc],
    &[Vs],
    &[Eq, Vs],
    &[Hi],
    &[Pl],
    &[Lt],
    &[Le],
    &[Ne],
    &[Vs, Vc],
];
