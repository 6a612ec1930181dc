//! Running a program under gdb, and what that shows.

use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;
use support::*;

pub struct Frame {
    pub function: String,
    pub line: usize,
    /// The text of that line.
    pub source: String,
    /// Each number in a variable, by a path such as `m.a`. `None` is optimised out.
    pub values: BTreeMap<String, Option<String>>,
    pub in_memory: Vec<String>,
}

pub struct Event {
    /// Whether this is a breakpoint, rather than a step.
    pub is_stop: bool,
    pub pc: u64,
    /// From the innermost.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    /// From one breakpoint to the next: `stop`, and the lines that are marked `break`.
    Stops,
    /// Through every line of the reference build, and every instruction of the others.
    Steps,
}

pub fn gdb(folder: &Path, commands: &[&str]) -> Command {
    let mut gdb = tool("gdb-multiarch");
    gdb.current_dir(folder).args(["-batch", "-nx"]);
    for setting in ["debuginfod enabled off", "debug-file-directory", "breakpoint pending on"] {
        gdb.args(["-iex", &format!("set {setting}")]);
    }
    gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
    gdb
}

fn marked_lines(source: &Path) -> Vec<String> {
    let text = fs::read_to_string(source).unwrap();
    let name = source.file_name().unwrap().display();
    let own = (1..).zip(text.lines()).filter(|line| line.1.contains("; // break"));
    let included = text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
    let included = included.map(|name| in_repository("tests/system/debugger").join(name));
    own.map(|line| format!("{name}:{}", line.0))
        .chain(included.flat_map(|path| marked_lines(&path)))
        .collect()
}

pub struct Session<'a> {
    pub machine: &'a Machine,
    pub source: &'a Path,
    pub motion: Motion,
    pub is_truth: bool,
}

impl Session<'_> {
    /// `program` is a command line.
    pub fn record(&self, program: &[&OsStr]) -> Vec<Event> {
        let scratch = scratch();
        let folder = scratch.path();
        let qemu = self.machine.runner.split_first().map(|(qemu, flags)| {
            let mut qemu = tool(qemu);
            let mut qemu =
                qemu.args(flags).args(["-g", "socket"]).args(program).current_dir(folder).spawn().unwrap();
            while !folder.join("socket").exists() && qemu.try_wait().unwrap().is_none() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            qemu
        });
        let (lines, motion) = match self.motion {
            Motion::Stops => (marked_lines(self.source), "continue"),
            Motion::Steps => (Vec::new(), if self.is_truth { "step" } else { "stepi" }),
        };
        let (start, truth) = (if qemu.is_some() { "continue" } else { "run" }, u8::from(self.is_truth));
        let load = format!("source {}", in_repository("tests/system/debugger/record.py").display());
        let record = format!("python record({start:?}, {lines:?}, {motion:?}, {truth})");
        let sysroot = format!("set sysroot /usr/{}", self.machine.triple);
        let mut commands =
            vec!["set auto-solib-add off", "set may-call-functions off", "set breakpoint always-inserted on"];
        // Otherwise each step prints its frame, and reads the code again.
        commands.extend(["set suppress-cli-notifications on", "set trust-readonly-sections on", &load]);
        commands.extend([&sysroot, "target remote socket"].into_iter().filter(|_| qemu.is_some()));
        commands.push(&record);
        let output = attempt(gdb(folder, &commands).arg("--args").args(program));
        let has_ended = qemu.is_none_or(|mut qemu| qemu.wait().unwrap().success());
        assert!(
            has_ended && output.status.success(),
            "{program:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );

        let mut files = BTreeMap::new();
        let mut frame = |shown: &Value| {
            let text = |value: &Value| value.as_str().map(String::from);
            let read = |path: &String| fs::read_to_string(path).unwrap().lines().map(String::from).collect();
            let lines: &Vec<_> = files.entry(text(&shown["file"]).unwrap()).or_insert_with_key(read);
            let line = shown["line"].as_u64().unwrap() as usize;
            let values = shown["values"].as_object().unwrap().iter();
            Frame {
                function: text(&shown["function"]).unwrap(),
                line,
                source: lines[line - 1].clone(),
                values: values.map(|(path, value)| (path.clone(), text(value))).collect(),
                in_memory: shown["in_memory"].as_array().unwrap().iter().filter_map(text).collect(),
            }
        };
        let event = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap();
            let frames = event["frames"].as_array().unwrap().iter().map(&mut frame).collect();
            Event { is_stop: event["is_stop"] == true, pc: event["pc"].as_u64().unwrap(), frames }
        };
        fs::read_to_string(folder.join("events")).unwrap().lines().map(event).collect()
    }
}
