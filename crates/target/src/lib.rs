//! What a target is: the traits that an architecture implements, and the types of its tables. It names no architecture.
//!
//! | File | Job |
//! |---|---|
//! | `triple` | From a triple to its target |
//! | `abi/` | The trait for calling conventions, and what is worked out from any of them |
//! | `machine`, `frame` | What the passes after selection ask of an architecture, and the shape of a frame |
//! | `assembler` | What the quick tier asks of one |
//! | `encoder`, `fixups` | From an instruction to bytes or text, and the fields in them that refer to something |
//! | `syntax/` | What inline assembly asks of one, and the words and expressions that all assemblers read |
//! | `elf`, `mach_o`, `coff` | What each object format needs to know of an architecture |
//! | `context` | What one compilation tells every pass |
//! | `rows` | The notation of the register and instruction tables, and what encoders share |

pub mod abi;
pub mod assembler;
pub mod coff;
mod context;
mod elf;
mod encoder;
pub mod fixups;
mod frame;
pub mod mach_o;
mod machine;
pub mod rows;
pub mod syntax;
mod triple;

pub use abi::{Abi, Assignment, Classified, Lanes, Location, Passing, Piece};
pub use context::{Context, Placement};
pub use elf::Elf;
pub use encoder::{AsmNames, Code, Encoder, Instruction};
pub use fixups::{Fixup, FixupDesc, FixupKind, Reach};
pub use frame::{FrameLayout, Frames, StackCheck, StackUsage};
pub use machine::{Machine, SlotUse};
pub use triple::Version;

pub use mirlin_mir::{Features, System};

use mirlin_mir::{Error, FeatureChoice, Function, Isa, Result};

/// What to compile for. It dereferences to its [`Backend`].
#[derive(Clone, Copy)]
pub struct Target {
    pub backend: &'static Backend,
    /// The architecture's tables, and C's types on one system.
    pub isa: &'static Isa,
    /// The oldest version of that system that the code is for. Only Mach-O records it.
    pub version: Version,
    pub format: ObjectFormat,
    /// The code may use those that are added.
    pub features: FeatureChoice,
    /// The convention that the architecture has on that system.
    pub abi: &'static Abi,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
}

/// A stage, run with one architecture's tables.
pub type Stage = fn(&mut Function, &Context<'_>) -> Result<()>;

/// All that one architecture gives to the stages. Each is a static of its crate.
pub struct Backend {
    /// The first components of the triples that name it. The first is also Rust's name for it.
    pub names: &'static [&'static str],
    /// Its tables for each system that it runs, with the convention there. The first is Linux.
    pub systems: &'static [(&'static Isa, &'static Abi)],
    pub legalize: Stage,
    pub select: Stage,
    /// The paths of its selection rules.
    pub rules: &'static [&'static [&'static str]],
    pub quick: Option<Quick>,
    pub machine: &'static dyn Machine,
    pub encoder: &'static dyn Encoder,
    pub syntax: Option<&'static dyn syntax::Syntax>,
    pub fixups: &'static [FixupDesc],
    pub function_align: u64,
    /// The byte between functions.
    pub padding: u8,
    pub elf: Elf,
    pub mach_o: Option<&'static mach_o::MachO>,
    pub coff: Option<&'static dyn coff::Coff>,
}

/// What an architecture gives to the quick tier.
#[derive(Clone, Copy)]
pub struct Quick {
    pub assembler: fn(System) -> &'static dyn assembler::Assembler,
    /// The legalizer, but that calls and switches stay as they are.
    pub legalize_values: Stage,
}

impl std::ops::Deref for Target {
    type Target = Backend;

    #[inline]
    fn deref(&self) -> &Backend {
        self.backend
    }
}

impl Target {
    pub fn syntax(&self) -> Result<&'static dyn syntax::Syntax> {
        let message =
            || format!("inline assembly for {} is not supported, unless it is empty", self.isa.triple);
        self.backend.syntax.ok_or_else(|| Error::unsupported(message()))
    }

    /// What begins a comment in assembly. Where that is `;`, `%%` separates statements.
    pub fn comment(&self) -> Result<&'static str> {
        let lexicon = self.syntax()?.lexicon();
        Ok(if self.format == ObjectFormat::MachO { lexicon.apple_comment } else { lexicon.comment })
    }

    /// The bytes that follow a call that has a landing pad.
    #[inline]
    pub fn after_unwinding_call(&self) -> &'static [u8] {
        self.coff.filter(|_| self.format == ObjectFormat::Coff).map_or(&[], |coff| coff.nop())
    }

    /// The convention follows what is chosen, and not what the JIT finds that it may use.
    #[inline]
    pub fn choosing(self, features: FeatureChoice) -> Target {
        let plain =
            self.systems.iter().find(|row| row.0.system == self.isa.system).map_or(self.abi, |row| row.1);
        let fits = |&&(needed, abi): &&(Features, &Abi)| {
            features.added.contains(needed)
                || std::ptr::eq(abi, self.abi) && needed.without(features.removed) == needed
        };
        let abi = plain.successors.iter().find(fits).map_or(plain, |row| row.1);
        Target { features: self.features.then(features), abi, ..self }
    }

    /// Whether the two differ at most in their features, so that their code can be linked together.
    pub fn is_compatible(&self, other: &Target) -> bool {
        std::ptr::eq(self.isa, other.isa)
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Target) -> bool {
        self.is_compatible(other) && self.features == other.features && self.version == other.version
    }
}
