//! Outside suites: Csmith's random programs, and GCC's torture tests. `scripts/conformance` runs them in full.
//!
//! `CSMITH` is the number of programs for each target and level, and `TORTURE` the folder `gcc.c-torture/execute`.
//! macOS and Windows take a tenth of each.
//! The programs, their IR and what llc's builds print are kept, so a second run is quicker.

use std::path::{Path, PathBuf};
use std::process::Command;
use support::*;

/// Each line has the names of some torture tests, a colon, and what mirlin's error for them must say.
const EXCLUDED: &str = include_str!("conformance-exclusions.txt");

const CSMITH_FLAGS: [&str; 2] = ["-I/usr/include/csmith", "-fno-strict-aliasing"];
const TORTURE_FLAGS: [&str; 3] =
    ["-std=gnu89", "-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types"];

enum Outcome {
    Passes,
    DoesNotCount(&'static str),
}

/// One program for one target and level.
struct Build {
    machine: &'static Machine,
    level: &'static str,
    /// Clang's flag for a processor above the baseline.
    processor: Option<&'static str>,
    folder: tempfile::TempDir,
}

impl Build {
    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The name under which something made from `source` for this target and level is kept.
    fn name_for(&self, source: &Path, extension: &str) -> String {
        let stem = source.file_stem().unwrap().display();
        let processor = self.processor.unwrap_or_default();
        format!("conformance/{}{}{processor}/{stem}.{extension}", self.machine.triple, self.level)
    }

    fn translate(&self, source: &Path, flags: &[&str]) -> Result<PathBuf, String> {
        kept(&self.name_for(source, "ll"), |ir| {
            output_of(
                self.machine.clang(self.level).args(self.processor).args(flags).arg(source).arg("-o").arg(ir),
            )
        })
    }

    /// What the program prints, if it builds and exits with 0 within `seconds` of CPU time.
    fn run(&self, compiler: &mut Command, seconds: u32) -> Result<String, String> {
        output_of(compiler)?;
        let (object, program) = (self.file("p.o"), self.file("p"));
        if !self.machine.is_linux() {
            let linked = self.machine.link_elsewhere(&[&object], &[])?;
            let mut capped = tool(format!("--cpu={seconds}"));
            capped.arg(linked.get_program()).args(linked.get_args());
            capped.envs(linked.get_envs().filter_map(|(name, value)| Some((name, value?))));
            return output_of(capped.current_dir(self.folder.path()));
        }
        output_of(tool(self.machine.gcc).arg(object).args(["-lm", "-latomic", "-o"]).arg(&program))?;
        output_of(
            tool(format!("--cpu={seconds}"))
                .args(self.machine.runner)
                .arg(program)
                .current_dir(self.folder.path()),
        )
    }

    fn by_llc(&self, ir: &Path, seconds: u32) -> Result<String, String> {
        self.run(&mut self.machine.llc(self.level, ir, &self.file("p.o")), seconds)
    }

    fn by_mirlin(&self, ir: &Path, flags: &[&str]) -> Result<String, String> {
        self.run(self.machine.mirlin(self.level, ir, &self.file("p.o")).args(flags), 60)
    }
}

/// The program for a seed, and what it prints when llc builds it for `machine`, unless that fails.
fn csmith_reference(machine: &'static Machine, seed: u64) -> Result<Option<(PathBuf, String)>, String> {
    let build = Build { machine, level: "-O0", processor: None, folder: scratch() };
    let source = kept(&format!("conformance/csmith-{seed}.c"), |path| {
        let mut csmith = tool("csmith");
        let text = output_of(csmith.args(["--seed", &seed.to_string()]).current_dir(build.folder.path()))?;
        std::fs::write(path, text).map_err(|error| error.to_string())
    })?;
    let output = kept(&build.name_for(&source, "out"), |path| {
        let ir = build.translate(&source, &CSMITH_FLAGS)?;
        let printed = build.by_llc(&ir, if machine.is_host() { 1 } else { 120 }).unwrap_or_default();
        std::fs::write(path, printed).map_err(|error| error.to_string())
    })?;
    let printed = std::fs::read_to_string(output).map_err(|error| error.to_string())?;
    Ok((!printed.is_empty()).then_some((source, printed)))
}

/// Some of Csmith's programs never end. Others read a packed field through a plain pointer, which is undefined and
/// faults on MIPS. Such a one gives way to another, from a seed that is far away.
fn csmith(build: &Build, number: u64) -> Result<Outcome, String> {
    for seed in (number..).step_by(1_000_000).take(20) {
        if csmith_reference(&X86_64, seed)?.is_some()
            && let Some((source, expected)) = csmith_reference(build.machine, seed)?
        {
            let ir = build.translate(&source, &CSMITH_FLAGS)?;
            let found = match build.by_mirlin(&ir, &[]) {
                // The reference is from IR at -O0, whose accesses may not have faulted.
                Err(_) if build.by_llc(&ir, 60).is_err_and(|error| !is_capped(&error)) => continue,
                found => found?,
            };
            let wrong = format!("seed {seed}: {found}, not {expected}");
            return (found == expected).then_some(Outcome::Passes).ok_or(wrong);
        }
    }
    Err("no program runs when llc builds it".into())
}

/// Whether a command was stopped by one of the caps that [`tool`] sets, and so might have succeeded.
fn is_capped(error: &str) -> bool {
    ["exit status: 124", "SIGXFSZ", "File too large", "out of memory", "bad_alloc"]
        .iter()
        .any(|sign| error.contains(sign))
}

fn torture(build: &Build, source: &Path) -> Result<Outcome, String> {
    let ir = match build.translate(source, &TORTURE_FLAGS) {
        Ok(ir) => ir,
        Err(error) if is_capped(&error) => {
            return Ok(Outcome::DoesNotCount("its IR is too large to keep"));
        }
        Err(_) => return Ok(Outcome::DoesNotCount("clang refuses it")),
    };
    let mut outcome = build.by_mirlin(&ir, &[]);
    if build.machine.is_mips() {
        outcome = outcome.and_then(|_| build.by_mirlin(&ir, &["-force-mips-long-branch"]));
    }
    let name = source.file_stem().unwrap().to_string_lossy();
    let mut exclusions = EXCLUDED.lines().filter_map(|line| line.split_once(": "));
    match (outcome, exclusions.find(|line| line.0.split(' ').any(|listed| listed == name))) {
        (Ok(_), _) => Ok(Outcome::Passes),
        (Err(error), Some((_, reason))) if error.contains(reason) => Ok(Outcome::DoesNotCount(reason)),
        _ if build.by_llc(&ir, 60).is_err_and(|error| !is_capped(&error)) => {
            Ok(Outcome::DoesNotCount("it fails when llc builds it"))
        }
        (Err(error), _) => Err(error),
    }
}

/// Runs one suite for a target and level, and prints its counts.
fn tally(title: &str, outcomes: impl Iterator<Item = (String, Result<Outcome, String>)>) {
    let mut passed = 0;
    let mut uncounted = 0;
    let mut failures = Vec::new();
    for (name, outcome) in outcomes {
        match outcome {
            Ok(Outcome::Passes) => passed += 1,
            Ok(Outcome::DoesNotCount(reason)) => {
                println!("{title}: {name} does not count: {reason}");
                uncounted += 1;
            }
            Err(error) => failures.push(format!("{name}: {error}")),
        }
    }
    println!("{title}: {passed} pass, {} fail, {uncounted} do not count", failures.len());
    assert!(failures.is_empty() && passed > 0, "{}", failures.join("\n"));
}

/// Csmith's programs, and the torture tests if there is a folder of them.
fn outside_suites(machine: &'static Machine, level: &'static str, processor: Option<&'static str>) {
    let build = || Build { machine, level, processor, folder: scratch() };
    let title = format!(
        "{} at {level}{}",
        machine.triple,
        processor.map_or(String::new(), |flag| format!(" with {flag}"))
    );
    let count: u64 = std::env::var("CSMITH").map_or(2, |count| count.parse().unwrap());
    let step = if machine.is_linux() { 1 } else { 10 };
    let outcomes = (0..count).step_by(step).map(|number| (number.to_string(), csmith(&build(), number)));
    tally(&format!("Csmith on {title}"), outcomes);

    let Some(folder) = std::env::var_os("TORTURE") else { return };
    let mut sources: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    let outcomes = sources
        .iter()
        .step_by(step)
        .map(|source| (source.file_stem().unwrap().display().to_string(), torture(&build(), source)));
    tally(&format!("Torture on {title}"), outcomes);
}

mod x86_64_v3 {
    #[test]
    fn o3() {
        super::outside_suites(&support::X86_64, "-O3", Some("-march=x86-64-v3"));
    }
}

crate::for_each_build!(suites, |machine, level| outside_suites(machine, level, None));
crate::for_each_system!(elsewhere, |machine: &'static Machine| {
    machine.levels(2).into_iter().for_each(|level| outside_suites(machine, level, None))
});
