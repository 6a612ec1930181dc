//! Generic MIR in; generic MIR that uses only the target's opcodes, types and calling convention out.
//!
//! One sweep in reverse post-order legalizes each instruction, and everything emitted for it, on the spot. A value
//! of a type that the target lacks is never made: the sweep remembers which legal registers stand for it. So
//! there are no merges, splits or extensions to clean up afterwards.
//!
//! | File | Job |
//! |---|---|
//! | `rules`, `processor` | What a target declares: its legal opcodes, and what only its own instructions can do |
//! | `sweep`, `forms` | The walk, and the map from values to the registers that stand for them |
//! | `integers/` | Lowering integer operations; widening odd widths, and narrowing wide ones to words |
//! | `floats/` | Lowering float operations, and the formats that have no registers |
//! | `vectors/` | Taking a vector apart, or packing it into registers and operating on those |
//! | `memory/` | Loads and stores, atomics, block moves and the stack |
//! | `calls/` | Parameters, calls and returns; structs by value, extra arguments, tail calls and unwind edges |
//! | `control/` | Switches, compound conditions, the ways into loops, and sending many edges through one block |
//! | `assembly` | Giving registers to the operands of inline assembly |
//! | `debug` | Where variables are, once their values are widened or split |
//! | `references/` | The pass that keeps a collector's references in the frame across calls |
//! | `protector` | The pass that guards the return address against overflowing buffers |

mod assembly;
pub mod calls;
mod control;
mod debug;
mod floats;
mod forms;
mod integers;
mod memory;
mod processor;
mod protector;
mod references;
pub mod rules;
mod sweep;
mod vectors;

pub use memory::atomics::PairExchange;
pub use processor::{FloatStack, Processor};
pub use protector::protect_stack;
pub use references::spill_references;
pub use sweep::{Legalizer, legalize, legalize_values};

/// The paths of its rewrites.
pub const RULES: &[&[&str]] = &[integers::division::RULES];
