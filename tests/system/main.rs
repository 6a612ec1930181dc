//! The tests that need outside tools, as one program. Each module is a suite, and `docs/testing.md` says what it checks.

#![allow(unsafe_code)]

mod api;
mod assembly;
mod bindings;
mod bitcode;
mod branches;
mod builder;
mod cases;
#[cfg(feature = "cranelift")]
mod clif;
mod command;
mod conformance;
mod conventions;
mod debugger;
mod dwarf;
mod edge_copies;
mod encoder;
mod exceptions;
mod features;
mod folding;
mod hand_built;
mod hardening;
mod input;
mod interop;
mod intrinsics;
mod jit;
mod llvm;
mod loops;
mod mips;
mod objects;
mod optimiser;
mod output;
mod package;
mod programs;
mod properties;
mod random;
mod reference;
mod released;
mod restrictions;
mod round_trip;
mod runtime;
mod systems;
mod threads;
mod tiers;
mod tracking;
mod variants;
mod view;

/// Every target, for the tests of inner crates.
static BACKENDS: &[&mirlin_target::Backend] =
    &[&mirlin_x86_64::BACKEND, &mirlin_aarch64::BACKEND, &mirlin_mips::LITTLE, &mirlin_mips::BIG];

/// Defines a test for each target and level, which calls `$check` with the two.
macro_rules! for_each_build {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;
            crate::for_each_build!(@machines $check; x86_64 X86_64, aarch64 AARCH64, mipsel MIPSEL, mips MIPS);
        }
    };
    (@machines $check:expr; $($name:ident $machine:ident),*) => {$(
        mod $name {
            use super::*;
            crate::for_each_build!(@levels $check, $machine; o0 "-O0", o2 "-O2", o3 "-O3");
        }
    )*};
    (@levels $check:expr, $machine:ident; $($name:ident $level:literal),*) => {$(
        #[test]
        fn $name() {
            $check(&support::$machine, $level);
        }
    )*};
}
use for_each_build;

/// Defines a test for each target that is not Linux, which calls `$check` with it.
macro_rules! for_each_system {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;
            crate::for_each_system!(@each $check; mingw WINDOWS_GNU, msvc WINDOWS_MSVC, macos_arm64 MACOS_ARM64, macos_x86_64 MACOS_X86_64);
        }
    };
    (@each $check:expr; $($name:ident $machine:ident),*) => {$(
        #[test]
        fn $name() {
            $check(&support::$machine);
        }
    )*};
}
use for_each_system;
