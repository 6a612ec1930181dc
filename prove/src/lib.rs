//! Proofs of mirlin's rules. `docs/proofs.md` says what is proved, and how.
//!
//! The real compiler is run on the functions of `claim`. `meaning` turns what goes in and what comes out into a `term` each,
//! `refinement` asks when the two differ, and the `solver` shows that they never do. `proof` does so for a whole rule.

pub mod catalogue;
pub mod claim;
mod counterexample;
mod exhaustion;
mod forms;
pub mod meaning;
pub mod proof;
pub mod random;
pub mod refinement;
pub mod route;
pub mod solver;
pub mod term;
