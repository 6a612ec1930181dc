//! What the proofs trust is tested here, and so is that the prover catches a wrong rule.

mod interpreter;
mod processors;
mod terms;
mod variants;
