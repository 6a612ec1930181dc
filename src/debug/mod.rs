//! Debug information: `info` describes the source, and `locations` shows where its variables end up.

mod info;
mod locations;

pub use info::*;
pub use locations::*;
