//! A compiler back end: generic machine IR (MIR) in; an object, assembly or callable code out.
//!
//! Make a [`Module`] for a [`Target`], and fill it with a [`FunctionBuilder`], or read it from MIR or LLVM IR
//! text. Then hand it to a [`Compiler`], a [`Jit`] or an [`Interpreter`]. Every failure is an [`Error`].
//!
//! ```
//! use mirlin::{FunctionBuilder, Interpreter, Linkage, Module, Param, Signature, Target};
//!
//! let mut module = Module::new(Target::from_triple("x86_64-linux-gnu")?);
//! let signature = Signature::new([Param::I32, Param::I32], [Param::I32]);
//! let add = module.declare_function("add", signature, Linkage::External)?;
//! let mut b = FunctionBuilder::new(&add);
//! let (x, y) = (b.param(0), b.param(1));
//! let sum = b.add(x, y);
//! b.ret(&[sum]);
//! module.define_function(b)?;
//!
//! assert_eq!(Interpreter::new(&module)?.call("add", &[2, 40])?, [Some(42)]);
//! # Ok::<(), mirlin::Error>(())
//! ```

// | File | Job |
// |---|---|
// | `target` | The machines to compile for |
// | `module`, `builder/` | Making a module |
// | `debug/` | Describing the source, and where its variables end up |
// | `options`, `pipeline/` | What to run, and the tables of passes |
// | `compiler`, `jit`, `interpreter` | The three things to do with a module |
// | `compiled` | What a compiler hands to a JIT |
// | `link` | From objects to an executable |
// | `runtime` | Looking up traps and stack maps |
// | `bin/mirlin/` | The command |

#![warn(missing_docs)]

mod builder;
#[cfg(feature = "jit")]
mod compiled;
mod compiler;
mod debug;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod link;
mod module;
mod options;
mod pipeline;
#[cfg(feature = "jit")]
mod runtime;
mod target;

pub use builder::*;
#[cfg(feature = "jit")]
pub use compiled::{Compiled, CompiledFunction};
pub use compiler::*;
pub use debug::*;
pub use interpreter::Interpreter;
#[cfg(feature = "jit")]
pub use jit::*;
pub use link::Linker;
pub use mirlin_mir::assembly::Dialect;
pub use mirlin_mir::{
    Buffer, Copies, DllStorage, Error, ErrorKind, FloatPredicate, Hardening, Inlining, IntPredicate, Linkage,
    Mergeable, NamedOpcode as Opcode, Ordering as AtomicOrdering, Param, Protector, Purity, Result, Shape,
    Signature, ThreadModel, Trap, Type, Visibility,
};
pub use module::*;
pub use options::*;
pub use pipeline::Tiers;
#[cfg(feature = "jit")]
pub use runtime::*;
pub use target::Target;

/// A constant for each opcode, for [`FunctionBuilder::instruction`]. Those of every target are here, and each architecture
/// has a module for its own.
pub mod opcodes {
    #[cfg(feature = "aarch64")]
    pub use mirlin_aarch64::insts::named as aarch64;
    #[cfg(feature = "mips")]
    pub use mirlin_mips::insts::named as mips;
    pub use mirlin_mir::op::named::*;
    #[cfg(feature = "x86_64")]
    pub use mirlin_x86_64::insts::named as x86_64;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/front-ends.md")]
struct FrontEndsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/debugging.md")]
struct DebuggingPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/runtimes.md")]
struct RuntimesPage;

#[cfg(doctest)]
#[doc = include_str!("../tests/system/released/programs.md")]
struct ReleasedPrograms;
