//! Machine IR: the one representation that a function has from the front end to its bytes.
//!
//! This crate knows no architecture. A target describes itself with an [`Isa`] table.
//!
//! | File | Job |
//! |---|---|
//! | `types`, `floats`, `ids`, `operand`, `signature`, `shape`, `exceptions` | The small values that instructions are made of |
//! | `op` | The table of target-independent opcodes |
//! | `isa`, `system` | The shape of a target's tables, and the operating systems |
//! | `features`, `intrinsics`, `hardening` | The optional parts of a processor, and its own operations; the protections of control flow |
//! | `assembly` | The templates and constraints of inline assembly |
//! | `function`, `frame`, `module`, `data`, `sparse`, `fixed_map` | The containers |
//! | `edit`, `emit` | Editing control flow, and emitting generic arithmetic, for passes |
//! | `plans` | How switches and block moves are cut up |
//! | `rules` | The notation for named rules |
//! | `runtime` | Traps, stack limits and guaranteed tail calls |
//! | `funclets` | Exceptions as Microsoft's runtime has them |
//! | `vectors` | Constant and uniform vectors |
//! | `analysis/` | Control-flow graph, dominators, loops, liveness of physical registers |
//! | `debug/` | Debug information: what the front end says, and where variables are |
//! | `verify/`, `text/`, `interp/` | Verifier, `.mir` text, interpreter |

pub mod analysis;
pub mod assembly;
mod data;
pub mod debug;
pub mod edit;
mod emit;
mod error;
pub mod exceptions;
mod features;
mod fixed_map;
mod floats;
mod frame;
pub mod funclets;
mod function;
mod hardening;
mod ids;
pub mod interp;
mod intrinsics;
mod isa;
mod module;
pub mod op;
mod operand;
pub mod plans;
pub mod rules;
mod runtime;
mod shape;
mod signature;
mod sparse;
mod system;
pub mod text;
mod types;
mod vectors;
mod verify;

pub use cranelift_entity::EntityRef;
pub use data::{Data, DataAddress, DataPiece};
pub use emit::{Cursor, Emit};
pub use error::{Error, ErrorKind, Result, Source};
pub use features::{Feature, FeatureChoice, FeatureTable, Features};
pub use fixed_map::FixedMap;
pub use floats::FloatFormat;
pub use frame::{Buffer, Frame, Protector, StackObject};
pub use function::{BlockData, Function, InstFlags, Position, Properties, RegData};
pub use hardening::Hardening;
pub use ids::*;
pub use intrinsics::Intrinsic;
pub use isa::*;
pub use module::*;
pub use operand::*;
pub use runtime::{DivisionFault, StackLimit, Trap, conversion_limits, divide_checked};
pub use shape::{Aggregate, Contents, Shape};
pub use signature::*;
pub use sparse::SparseBytes;
pub use system::System;
pub use types::Type;
pub use vectors::{Uniform, repeated_lane};
pub use verify::verify;
