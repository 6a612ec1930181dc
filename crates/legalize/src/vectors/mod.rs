//! Vectors: a lane at a time, or packed into registers.

pub(crate) mod operations;
pub(crate) mod pack;
mod portable;
pub(crate) mod scalarize;
pub(crate) mod wide;
