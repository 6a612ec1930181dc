//! Counting the instructions that a program runs, from qemu's log of the blocks that it translates and enters.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use support::{Machine, tool};

pub fn instructions(machine: &Machine, program: &Path, argument: &OsStr) -> u64 {
    let mut qemu = tool("env");
    qemu.args(machine.runner).args(["-d", "in_asm,exec,nochain"]).arg(program).arg(argument);
    let mut child = qemu.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("qemu starts");
    // A block is listed just before it is first entered. An entry has the address of its translation.
    let (mut lengths, mut listed, mut total) = (HashMap::new(), 0, 0);
    for line in BufReader::new(child.stderr.take().expect("it is piped")).lines() {
        let line = line.expect("the log is text");
        listed += u64::from(line.starts_with("0x"));
        if let Some((block, _)) = line.strip_prefix("Trace").and_then(|entry| entry.split_once('[')) {
            if listed > 0 {
                lengths.insert(block.to_owned(), std::mem::take(&mut listed));
            }
            total += lengths[block];
        }
    }
    assert!(child.wait().expect("qemu ends").success());
    total
}
