//! Each ability of the JIT, on the machine that this is built for. `scripts/test-jit-aarch64` runs it under qemu.

mod apart;
mod data;
mod debugger;
mod exits;
mod lazy;
mod linking;
mod memory;
mod names;
mod redefining;
mod tools;

use mirlin::{Jit, Module, ModuleId, OptLevel, Text};
use std::process::Command;
use support::*;

const HOST: &Machine = if cfg!(target_arch = "aarch64") { &AARCH64 } else { &X86_64 };

fn module(ir: &str) -> Module {
    Module::parse(&Text::llvm_ir("test.ll", ir)).unwrap()
}

/// A C++ program, for any level.
fn cpp_module(source: &str, flags: &[&str]) -> Module {
    let folder = scratch();
    let path = folder.path().join("source.cpp");
    std::fs::write(&path, source).unwrap();
    module(&run(HOST.clang("-O1").args(flags).arg(path).args(["-o", "-"])))
}

fn load(jit: &mut Jit, ir: &str) -> ModuleId {
    jit.load(&module(ir)).unwrap()
}

fn refusal(jit: &mut Jit, ir: &str) -> String {
    jit.load(&module(ir)).unwrap_err().message().to_owned()
}

/// `define i64 @name(i64 %x)`, which adds `amount`.
fn adder(name: &str, amount: i64) -> String {
    format!("define i64 @{name}(i64 %x) {{\n %y = add i64 %x, {amount}\n ret i64 %y\n}}\n")
}

/// `define i64 @name(i64 %x)`, which doubles what another module's `callee` returns.
fn doubler(name: &str, callee: &str) -> String {
    format!(
        "declare i64 @{callee}(i64)
        define i64 @{name}(i64 %x) {{\n %y = call i64 @{callee}(i64 %x)\n %z = add i64 %y, %y\n ret i64 %z\n}}\n"
    )
}

fn function<F>(jit: &Jit, name: &str) -> F {
    unsafe { std::mem::transmute_copy(&jit.address(name).unwrap()) }
}

fn unary(jit: &Jit, name: &str) -> extern "C-unwind" fn(i64) -> i64 {
    function(jit, name)
}

fn new_jit(level: OptLevel, lazy: bool) -> Jit {
    let mut jit = Jit::new(checked(level)).unwrap();
    jit.set_lazy(lazy);
    jit
}

fn lazy_jits() -> [Jit; 3] {
    OPT_LEVELS.map(|level| new_jit(level, true))
}

/// Each level, compiling at once and on first call.
fn jits() -> impl Iterator<Item = Jit> {
    OPT_LEVELS.map(|level| new_jit(level, false)).into_iter().chain(lazy_jits())
}

const CHILD: &str = "MIRLIN_TEST_CHILD";

/// Whether this process was started by [`only`].
fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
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
