//! The JIT's tests that only Linux can run. `tests/host` has the others, and `scripts/test-jit-aarch64` runs both under qemu.
//!
//! | File | Why only here |
//! |---|---|
//! | `objects` | The JIT reads only ELF objects |
//! | `debugger`, `tools` | It has gdb's interface and perf's map only on Linux |
//! | `pool` | Only there do modules share a file of code |
//! | `sections` | The names are ELF's |
//! | `exits` | They use glibc's own functions, and need clang |
//! | `programs` | They need clang |

#[path = "../../host/common.rs"]
mod common;
mod debugger;
mod exits;
mod objects;
mod pool;
mod programs;
mod sections;
mod tools;

use common::*;
use mirlin::{Jit, Module, ModuleId, OptLevel};
use std::process::Command;
use support::*;

const HOST: &Machine = if cfg!(target_arch = "aarch64") { &AARCH64 } else { &X86_64 };

/// A C++ program, for any level.
fn cpp_module(source: &str, flags: &[&str]) -> Module {
    let folder = scratch();
    let path = folder.path().join("source.cpp");
    std::fs::write(&path, source).unwrap();
    module(&run(HOST.clang("-O1").args(flags).arg(path).args(["-o", "-"])))
}

/// Adds to `command` the words that run one of these tests by itself.
fn only<'a>(command: &'a mut Command, test: &str) -> &'a mut Command {
    command.env(CHILD, "1").arg(std::env::current_exe().unwrap()).args([
        "--exact",
        &format!("jit::{test}"),
        "--nocapture",
    ])
}

/// Runs a test in a process of its own, and returns what that prints.
fn in_child(test: &str) -> String {
    let output = run(only(tool("env").args(HOST.runner), test));
    assert!(output.contains("running 1 test"), "{output}");
    output
}
