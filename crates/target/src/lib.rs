//! Facts about each architecture: registers, instructions, calling convention, encodings. No passes.
//!
//! | File | Job |
//! |---|---|
//! | `abi` | The shape of a calling convention, and the one assigner that places values by it |
//! | `classify` | C's structs, unions and arrays as plain parameters |
//! | `machine` | What the passes after selection ask of a target |
//! | `elf` | What object files and assembly need to know of a target |
//! | `context` | What one compilation tells every pass |
//! | `triple` | From a triple to its target |
//! | `rows` | The notation of the register and instruction tables, and what encoders share |
//! | `x86_64/`, `aarch64/`, `mips/` | The targets |

pub mod aarch64;
mod abi;
mod classify;
mod context;
mod elf;
mod machine;
pub mod mips;
mod rows;
mod triple;
pub mod x86_64;

pub use abi::{Abi, Assignment, Lanes, Location, Piece, SavedBank};
pub use classify::{Aggregates, Classified, Passing};
pub use context::{Context, Placement};
pub use elf::{Elf, Flavor, RelocKind};
pub use machine::{AsmNames, Code, Fixup, FrameLayout, Frames, Machine, Reach, SlotUse, StackCheck};

use mirlin_mir::Isa;

/// Chooses a target's own module in each stage.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arch {
    X86_64,
    AArch64,
    Mips,
}

/// Everything known about one architecture.
pub struct Target {
    pub arch: Arch,
    /// The first components of the triples that name it. The first is also Rust's name for it.
    pub names: &'static [&'static str],
    pub isa: &'static Isa,
    pub abi: Abi,
    pub elf: Elf,
    pub machine: &'static dyn Machine,
}

/// Every target.
pub static TARGETS: &[&Target] = &[&x86_64::TARGET, &aarch64::TARGET, &mips::LITTLE, &mips::BIG];
