//! What a target is: the traits that an architecture implements, and the types of its tables. It names no architecture.
//!
//! | File | Job |
//! |---|---|
//! | `abi/` | The trait for calling conventions, and what is worked out from any of them |
//! | `machine` | What the passes after selection ask of a target, its encoder among them |
//! | `elf` | What object files and assembly need to know of a target |
//! | `context` | What one compilation tells every pass |
//! | `triple` | From a triple to its target |
//! | `rows` | The notation of the register and instruction tables, and what encoders share |

pub mod abi;
mod context;
mod elf;
mod machine;
pub mod rows;
mod triple;

pub use abi::{Abi, Assignment, Classified, Lanes, Location, Passing, Piece};
pub use context::{Context, Placement};
pub use elf::{Elf, Flavor, RelocKind};
pub use machine::{AsmNames, Code, Fixup, FrameLayout, Frames, Machine, Reach, SlotUse, StackCheck};

use mirlin_mir::{Function, Isa, Result};

/// A stage, run with one architecture's tables.
pub type Stage = fn(&mut Function, &Context<'_>) -> Result<()>;

/// One architecture on one system. Each is a static, so a reference to it is the target as a value.
pub struct Target {
    /// The first components of the triples that name it. The first is also Rust's name for it.
    pub names: &'static [&'static str],
    pub isa: &'static Isa,
    pub abi: Abi,
    pub elf: Elf,
    pub legalize: Stage,
    pub select: Stage,
    pub machine: &'static dyn Machine,
}

impl PartialEq for Target {
    fn eq(&self, other: &Target) -> bool {
        std::ptr::eq(self, other)
    }
}
