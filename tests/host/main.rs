//! What must work on the machine that this is built for: `cargo test --test host`. It needs only Rust and its linker.
//!
//! A test that a system cannot run, or for which it needs more, is ignored there with its reason. `tests/system/jit` has
//! the tests for Linux alone, and `scripts/test-hosts` runs these under Wine.

#![allow(unsafe_code)]

mod apart;
mod calls;
mod command;
mod common;
mod data;
mod exits;
mod keys;
mod lazy;
mod linking;
mod memory;
mod names;
mod redefining;
mod unwinding;
mod watch;

use common::*;
use mirlin::{Jit, Module, ModuleId, OptLevel, Target};
use std::ffi::OsStr;
use std::process::Command;
use support::{ALL_LEVELS, OPT_LEVELS, checked, run};

/// The words with which Cargo started this program, if that is under qemu.
fn runner() -> Vec<String> {
    let words = std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").unwrap_or_default();
    let is_for_this = cfg!(all(target_os = "linux", target_arch = "aarch64"));
    if is_for_this { words.split_whitespace().map(String::from).collect() } else { Vec::new() }
}

fn start(program: impl AsRef<OsStr>) -> Command {
    let runner = runner();
    let Some((qemu, flags)) = runner.split_first() else { return Command::new(program) };
    let mut command = Command::new(qemu);
    command.args(flags).arg(program);
    command
}

/// Runs a test in a process of its own, and returns what that prints.
fn in_child(test: &str) -> String {
    let output =
        run(start(std::env::current_exe().unwrap()).env(CHILD, "1").args(["--exact", test, "--nocapture"]));
    assert!(output.contains("running 1 test"), "{output}");
    output
}
