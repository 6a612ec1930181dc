//! IR text to object, beside llc-22. Both run as commands, in turn, pinned to one core. The time is CPU time, user
//! and system, of the quickest of several runs.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;
use support::programs::{LUA, SQLITE};
use support::{LEVELS, MACHINES, MIRLIN, Machine, X86_64, attempt, run, scratch};

const RUNS: usize = 3;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

fn flags(machine: &Machine, level: &str) -> [String; 4] {
    [&format!("-mtriple={}", machine.triple), level, "-relocation-model=pic", "-filetype=obj"]
        .map(String::from)
}

/// Bash reports CPU time to the millisecond, and GNU time the peak memory.
fn measure(compiler: &str, flags: &[String], input: &Path, output: &Path) -> Cost {
    let script = "TIMEFORMAT='%3U %3S'; { time taskset -c 0 /usr/bin/time -f %M \"$@\"; } 2>&1";
    let report = run(Command::new("bash")
        .args(["-c", script, "-", compiler])
        .args(flags)
        .arg(input)
        .arg("-o")
        .arg(output));
    let numbers: Vec<f64> =
        report.split_whitespace().map(|number| number.parse().expect("only numbers")).collect();
    Cost { seconds: numbers[1] + numbers[2], mebibytes: numbers[0] / 1024.0 }
}

/// The lines of function bodies, less debug records and the further lines of a `switch`.
fn count_instructions(ir: &str) -> usize {
    ir.lines().filter_map(|line| line.strip_prefix("  ")).filter(|line| !line.starts_with([' ', ']'])).count()
}

fn main() {
    let folder = scratch();
    let object = folder.path().join("out.o");
    let mut passes = String::new();
    println!(
        "| Target | Program | Level | IR instructions | mirlin | Instructions/s | llc-22 | Ratio | Peak memory | llc-22's |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    let builds = MACHINES.iter().map(|machine| (machine, "")).chain([(&X86_64, " -g")]);
    for ((machine, debug), level, program) in builds
        .flat_map(|build| LEVELS.map(|level| [LUA, SQLITE].map(|program| (build, level, program))))
        .flatten()
    {
        let ir = if debug.is_empty() { program.ir(machine, level) } else { program.debug_ir(machine, level) };
        let flags = flags(machine, level);
        let rounds: Vec<[Cost; 2]> = (0..RUNS)
            .map(|_| [MIRLIN, "llc-22"].map(|compiler| measure(compiler, &flags, &ir, &object)))
            .collect();
        let quickest = |side: usize| {
            rounds.iter().map(|round| round[side]).min_by(|a, b| a.seconds.total_cmp(&b.seconds))
        };
        let [ours, theirs] = [0, 1].map(|side| quickest(side).expect("there is a run"));
        let count = count_instructions(&std::fs::read_to_string(&ir).expect("the IR was just made"));
        println!(
            "| {} | {} | {level}{debug} | {count} | {:.3} s | {:.0} | {:.3} s | {:.1}x | {:.0} MiB | {:.0} MiB |",
            machine.triple,
            program.name,
            ours.seconds,
            count as f64 / ours.seconds,
            theirs.seconds,
            theirs.seconds / ours.seconds,
            ours.mebibytes,
            theirs.mebibytes,
        );
        let timed =
            attempt(Command::new(MIRLIN).args(&flags).arg("-time-passes").arg(&ir).arg("-o").arg(&object));
        passes += &format!(
            "\n{} {} {level}{debug}\n{}",
            machine.triple,
            program.name,
            String::from_utf8_lossy(&timed.stderr)
        );
    }
    print!("{passes}");
}
