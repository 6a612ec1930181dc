//! The machines to compile for.

use crate::{Result, Type};
use std::env::consts::{ARCH, OS};
use std::fmt;
use std::sync::LazyLock;

/// Those that this build has the features for.
static BACKENDS: &[&mirlin_target::Backend] = &[
    #[cfg(feature = "x86_64")]
    &mirlin_x86_64::BACKEND,
    #[cfg(feature = "aarch64")]
    &mirlin_aarch64::BACKEND,
    #[cfg(feature = "mips")]
    &mirlin_mips::LITTLE,
    #[cfg(feature = "mips")]
    &mirlin_mips::BIG,
];

/// A machine to compile for.
#[derive(Clone, Copy, PartialEq)]
pub struct Target(pub(crate) mirlin_target::Target);

impl Target {
    /// The target that a triple such as `x86_64-linux-gnu`, `arm64-apple-macos14` or `x86_64-pc-windows-msvc` names.
    /// The architecture alone means Linux.
    pub fn from_triple(triple: &str) -> Result<Target> {
        mirlin_target::Target::find(BACKENDS, triple).map(Target)
    }

    /// The machine that this process runs on.
    pub fn host() -> Result<Target> {
        const FLAVOUR: &str = if cfg!(all(windows, target_env = "gnu")) { "-gnu" } else { "" };
        static HOST: LazyLock<Result<Target>> =
            LazyLock::new(|| Target::from_triple(&format!("{ARCH}-{OS}{FLAVOUR}")));
        HOST.clone()
    }

    /// Every target that this build has. Each architecture is a Cargo feature.
    pub fn all() -> impl Iterator<Item = Target> {
        BACKENDS.iter().flat_map(|backend| backend.targets()).map(Target)
    }

    /// The same target with features added or removed, by a list such as `+popcnt`, as `-mattr` takes it.
    /// One that the code does not use changes nothing. `docs/support.md` lists those that it does.
    pub fn with_features(self, list: &str) -> Target {
        Target(self.0.choosing(self.0.isa.features.list(list)))
    }

    /// The same target with exactly the features of a processor, such as `x86-64-v3` or `native`, as `-mcpu` takes it.
    /// An unknown one has the baseline. Without this an object has the baseline, and the JIT has this machine's features.
    pub fn with_processor(self, name: &str) -> Target {
        Target(self.0.choosing(self.0.isa.features.processor(name)))
    }

    /// The target's triple, without any version of its system.
    pub fn triple(self) -> &'static str {
        self.0.isa.triple
    }

    /// The type of a pointer.
    pub fn pointer(self) -> Type {
        self.0.isa.pointer()
    }

    /// The integer type that is as wide as a pointer.
    pub fn word(self) -> Type {
        self.0.isa.word()
    }

    /// C's `long double`: x87's 80 bits on x86-64, 128 bits on AArch64, and a `double` on MIPS, on Apple's arm64 and with MSVC.
    pub fn long_double(self) -> crate::Param {
        crate::Param::float(self.0.isa.long_double)
    }

    /// A parameter or result that is a struct, union or array by value, passed as this target's C compiler would.
    ///
    /// Its [`Value`](crate::Value) is a pointer to the bytes. A callee has its own copy of a parameter. A call's result
    /// is in the caller's frame, and lasts until that same call runs again or the caller returns.
    ///
    /// ```
    /// # use mirlin::*;
    /// // div_t div(int, int);
    /// let div_t = Shape::structure([Shape::int(Type::S32), Shape::int(Type::S32)]);
    /// let div = Signature::new([Param::I32, Param::I32], [Target::host()?.aggregate(&div_t)]);
    /// assert_eq!(div_t.offsets(), [0, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn aggregate(self, shape: &crate::Shape) -> crate::Param {
        shape.param(self.0.isa)
    }

    /// The shape of a scalar or vector, as this target's C compiler lays it out.
    pub fn shape(self, value: crate::Param) -> crate::Shape {
        crate::Shape::of_value(value, self.0.isa)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.triple())
    }
}
