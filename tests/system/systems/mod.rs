//! What only macOS and Windows have. The suites `cases`, `programs`, `interop`, `runtime` and `conformance` take them too.

mod debugging;
mod frames;
mod linking;
mod refusals;
mod unwinding;

use std::path::{Path, PathBuf};
use support::*;

/// Compiles a file of this folder to an object in `folder`.
fn object_of(machine: &Machine, level: &str, name: &str, flags: &[&str], folder: &Path) -> PathBuf {
    let ir = machine.ir_of(&in_repository("tests/system/systems").join(name), level, flags);
    let object = folder.join(ir.file_name().unwrap()).with_extension("o");
    run(&mut machine.mirlin(level, &ir, &object));
    machine.inspect(&object);
    object
}

fn hexadecimal(text: &str) -> u64 {
    u64::from_str_radix(text.trim().trim_start_matches("0x"), 16)
        .unwrap_or_else(|_| panic!("'{text}' is no number"))
}

/// What lies between the first `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}
