//! Vectors: a lane at a time, or packed into 128-bit registers.

pub(crate) mod operations;
pub(crate) mod pack;
pub(crate) mod scalarize;
