//! What a command costs, for the benchmarks.

use super::attempt;
use std::process::{Command, Stdio};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Cost {
    pub elapsed: f64,
    /// User and system time.
    pub seconds: f64,
}

/// The user and system time of all the children that have ended.
#[allow(unsafe_code)]
fn children_seconds() -> f64 {
    // SAFETY: zeros are a valid record, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

/// No shell or other wrapper is started, since one would take a fifth of a short compilation's time.
fn once(command: &Command) -> Cost {
    let mut own = Command::new(command.get_program());
    own.args(command.get_args()).stdout(Stdio::null());
    let before = children_seconds();
    let start = Instant::now();
    assert!(own.status().is_ok_and(|status| status.success()), "{command:?} fails");
    Cost { elapsed: start.elapsed().as_secs_f64(), seconds: children_seconds() - before }
}

/// Runs the commands in turn, and gives the least of each figure. Other work on the machine can only add to one.
pub fn least_on_all_cores<const N: usize>(rounds: usize, commands: &[Command; N]) -> [Cost; N] {
    let mut costs = commands.each_ref().map(once);
    for (index, command) in (1..rounds).flat_map(|_| commands.iter().enumerate()) {
        let (old, new) = (costs[index], once(command));
        costs[index] = Cost { elapsed: old.elapsed.min(new.elapsed), seconds: old.seconds.min(new.seconds) };
    }
    costs
}

/// The same, on one core.
pub fn least<const N: usize>(rounds: usize, commands: &[Command; N]) -> [Cost; N] {
    on_one_core(|| least_on_all_cores(rounds, commands))
}

/// The commands that `work` starts stay on one core.
#[allow(unsafe_code)]
pub fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let pinned = || {
        // SAFETY: zeros are the empty set, and the call only reads it.
        let status = unsafe {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores)
        };
        assert_eq!(status, 0, "the thread cannot be pinned");
        work()
    };
    std::thread::scope(|scope| scope.spawn(pinned).join().expect("the measurement succeeds"))
}

/// The peak memory of one run, by GNU time.
pub fn mebibytes(command: &Command) -> f64 {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    let report = String::from_utf8_lossy(&attempt(&mut timed).stderr).into_owned();
    report.trim().parse::<f64>().expect("only a number") / 1024.0
}

/// Whether a benchmark's argument, if it has one, is in `title`.
pub fn is_chosen(title: &str) -> bool {
    std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .is_none_or(|filter| title.contains(&filter))
}
