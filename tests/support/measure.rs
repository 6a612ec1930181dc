//! What a command costs, for the benchmarks.

use super::run;
use std::process::Command;

#[derive(Clone, Copy)]
pub struct Cost {
    pub elapsed: f64,
    /// User and system time.
    pub seconds: f64,
    pub mebibytes: f64,
}

/// Bash reports times to the millisecond, and GNU time the peak memory.
fn once(command: &Command) -> Cost {
    let script = "TIMEFORMAT='%3R %3U %3S'; { time /usr/bin/time -f %M \"$@\" >/dev/null; } 2>&1";
    let report = run(Command::new("bash")
        .args(["-c", script, "-"])
        .arg(command.get_program())
        .args(command.get_args()));
    let numbers: Vec<f64> =
        report.split_whitespace().map(|number| number.parse().expect("only numbers")).collect();
    Cost { elapsed: numbers[1], seconds: numbers[2] + numbers[3], mebibytes: numbers[0] / 1024.0 }
}

/// Runs the commands in turn, and gives the least of each figure. Other work on the machine can only add to one.
pub fn least<const N: usize>(rounds: usize, commands: &[Command; N]) -> [Cost; N] {
    let mut costs = commands.each_ref().map(once);
    for (index, command) in (1..rounds).flat_map(|_| commands.iter().enumerate()) {
        let (old, new) = (costs[index], once(command));
        costs[index] = Cost {
            elapsed: old.elapsed.min(new.elapsed),
            seconds: old.seconds.min(new.seconds),
            mebibytes: old.mebibytes.min(new.mebibytes),
        };
    }
    costs
}

/// A command that stays on one core.
pub fn pinned(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", "0"]).arg(program);
    command
}

/// Whether a benchmark's argument, if it has one, is in `title`.
pub fn is_chosen(title: &str) -> bool {
    std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .is_none_or(|filter| title.contains(&filter))
}
