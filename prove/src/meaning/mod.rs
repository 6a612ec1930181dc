//! What MIR means, as terms: generic or a target's, for scalar integers and pointers, in functions without loops.

#[path = "../../../crates/aarch64/src/meanings.rs"]
mod aarch64;
mod boundary;
pub mod function;
mod generic;
pub mod memory;
#[path = "../../../crates/mips/src/meanings.rs"]
mod mips;
pub mod processor;
pub mod step;
#[path = "../../../crates/x86_64/src/meanings.rs"]
mod x86_64;

use crate::term::Term;

/// A scalar, or one lane of a vector. Where it is poison, its bits mean nothing.
#[derive(Clone, Copy)]
pub struct Lane {
    pub bits: Term,
    pub poison: Term,
}

impl From<Term> for Lane {
    fn from(bits: Term) -> Lane {
        Lane { bits, poison: Term::truth(false) }
    }
}

impl Lane {
    pub fn map(self, change: impl FnOnce(Term) -> Term) -> Lane {
        Lane { bits: change(self.bits), ..self }
    }

    pub fn choose(condition: Term, yes: Lane, no: Lane) -> Lane {
        Lane { bits: condition.choose(yes.bits, no.bits), poison: condition.choose(yes.poison, no.poison) }
    }

    /// One value from its parts, lowest first.
    pub fn join(parts: &[Lane]) -> Lane {
        Lane {
            bits: Term::join(parts.iter().map(|part| part.bits)),
            poison: Term::any(parts.iter().map(|part| part.poison)),
        }
    }

    /// Whether `other` may not stand for this value.
    pub fn is_betrayed_by(self, other: Lane) -> Term {
        !self.poison & (other.poison | !self.bits.equals(other.bits))
    }
}
