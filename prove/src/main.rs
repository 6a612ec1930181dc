//! The command behind `scripts/prove`.

use clap::Parser;
use mirlin_prove::catalogue::{self, Rule};
use mirlin_prove::proof::{Outcome, Prover, Verdict};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;
use support::in_repository;

/// A line for each rule: its name, its verdict, and its fingerprint.
const RECORD: &str = "prove/record.txt";

/// Proves mirlin's rules, and validates random functions. A run of everything is recorded.
#[derive(Parser)]
struct Flags {
    /// Only the rules whose names start with one of these.
    filters: Vec<String>,
    /// Only the rules whose questions differ from those of the recorded run. With BLESS=1, this run is recorded too.
    #[arg(long)]
    changed: bool,
    /// How many random functions to validate, each at every level and on every target.
    #[arg(long, default_value_t = 40)]
    functions: u64,
}

/// The results of `work`, in order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().expect("no thread has panicked").next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item))));
        }
    });
    results.into_iter().flatten().collect()
}

fn prove(rule: &Rule) -> Verdict {
    let start = Instant::now();
    let Outcome { verdict, detail } = Prover::new(rule, &|_| ()).prove();
    let detail = if verdict == Verdict::Wrong { format!("\n{detail}") } else { detail };
    if verdict != Verdict::Proved || !rule.name.starts_with("random") {
        println!(
            "{:<32} {:<8} {:>6.1} s  {detail}",
            rule.name,
            format!("{verdict:?}"),
            start.elapsed().as_secs_f32()
        );
    }
    verdict
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    let is_chosen = |rule: &Rule| {
        flags.filters.is_empty() || flags.filters.iter().any(|part| rule.name.starts_with(part))
    };
    let [rules, functions]: [Vec<_>; 2] = [catalogue::rules(), catalogue::functions(flags.functions)]
        .map(|all| all.into_iter().filter(is_chosen).collect());
    let record = std::fs::read_to_string(in_repository(RECORD)).expect("the record is in the repository");
    let is_recorded = flags.filters.is_empty() && (!flags.changed || std::env::var_os("BLESS").is_some());

    let results = in_parallel(&rules, |rule| {
        let fingerprint =
            if flags.changed || is_recorded { Prover::new(rule, &|_| ()).fingerprint() } else { 0 };
        let line = |verdict: Verdict| format!("{} {verdict:?} {fingerprint:016x}\n", rule.name);
        let verdicts = [Verdict::Proved, Verdict::Sampled, Verdict::Unproved, Verdict::TimedOut];
        let known = verdicts.into_iter().find(|&verdict| flags.changed && record.contains(&line(verdict)));
        let verdict = known.unwrap_or_else(|| prove(rule));
        (verdict, line(verdict))
    });
    let (verdicts, lines): (Vec<_>, String) = results.into_iter().unzip();
    let validated = in_parallel(&functions, prove);

    let mut fails = validated.iter().chain(&verdicts).any(|&verdict| verdict == Verdict::Wrong);
    for (rule, verdict) in rules.iter().zip(&verdicts).filter(|pair| *pair.1 != Verdict::Proved) {
        println!(
            "{}: {verdict:?}: {}",
            rule.name,
            rule.entry.reason.unwrap_or("FAILED: its claims state no reason")
        );
        fails |= rule.entry.reason.is_none();
    }
    if is_recorded {
        std::fs::write(in_repository(RECORD), lines).expect("the record can be written");
    }
    for (what, verdicts) in [("random functions", &validated), ("rules", &verdicts)] {
        let count = |wanted: &[Verdict]| verdicts.iter().filter(|verdict| wanted.contains(verdict)).count();
        println!(
            "{} {what}: {} proved, {} timed out, {} with no proof, {} wrong",
            verdicts.len(),
            count(&[Verdict::Proved]),
            count(&[Verdict::TimedOut]),
            count(&[Verdict::Sampled, Verdict::Unproved]),
            count(&[Verdict::Wrong]),
        );
    }
    ExitCode::from(u8::from(fails))
}
