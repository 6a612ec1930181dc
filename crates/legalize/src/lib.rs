//! Generic MIR in; generic MIR that uses only the target's opcodes, types and calling convention out.
//!
//! One sweep in reverse post-order legalizes each instruction, and everything emitted for it, on the spot. A value
//! of a type that the target lacks is never made: the sweep remembers which legal registers stand for it. So
//! there are no merges, splits or extensions to clean up afterwards.
//!
//! | File | Job |
//! |---|---|
//! | `references` | The pass that keeps a collector's references in the frame across calls |
//! | `protector` | The pass that guards the return address against overflowing buffers |
//! | `rules` | What a target declares, and the actions that it can choose from |
//! | `sweep`, `forms` | The walk, and the map from values to the registers that stand for them |
//! | `widen`, `narrow`, `vectors` | Changing a type: odd widths, multi-word integers, vectors |
//! | `words` | Very wide integers, as loops over their words in memory |
//! | `factoring` | Sending many edges through one block, before the sweep |
//! | `packed`, `simd` | Vectors in vector registers, and the operations on them |
//! | `integers`, `floats`, `memory`, `block_moves`, `atomics`, `stack`, `switches`, `calls` | Lowering an operation to simpler ones |
//! | `soft`, `quad`, `x87` | The float formats that have no registers |
//! | `processor` | What only a target's own instructions can do: rounding modes, counters, named registers |
//! | `aggregates`, `variadic`, `tail_calls`, `exceptions` | Structs by value, extra arguments, jumps and unwind edges, on top of `calls` |
//! | `division`, `conditions` | Quicker forms of division by a constant and of a compound condition, when optimising |
//! | `combine/` | The pass after the sweep, which removes what is redundant across instructions |
//! | `debug` | Where variables are, once their values are widened or split |
//! | `doubles` | Which 64-bit values stay whole on a 32-bit target |
//! | `x86_64`, `aarch64`, `mips` | Each target's rules and call sequences |

mod aarch64;
mod aggregates;
mod atomics;
mod block_moves;
mod calls;
mod combine;
mod conditions;
mod debug;
mod division;
mod doubles;
mod exceptions;
mod factoring;
mod floats;
mod forms;
mod integers;
mod memory;
mod mips;
mod narrow;
mod packed;
mod processor;
mod protector;
mod quad;
mod references;
mod rules;
mod simd;
mod soft;
mod stack;
mod sweep;
mod switches;
mod tail_calls;
mod variadic;
mod vectors;
mod widen;
mod words;
mod x86_64;
mod x87;

pub use combine::combine;
pub use protector::protect_stack;
pub use references::spill_references;
pub use rules::Rules;
pub use sweep::legalize;
