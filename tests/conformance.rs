//! Outside suites: Csmith's random programs, and GCC's torture tests. `scripts/conformance` runs them in full.
//!
//! `CSMITH` is the number of programs for each target and tier, and `TORTURE` the folder `gcc.c-torture/execute`.

mod support;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::Command;
use support::*;

/// Each line has the names of some torture tests, a colon, and what mirlin's error for them must say.
const EXCLUDED: &str = include_str!("conformance-exclusions.txt");

/// One program for one target and tier.
struct Build {
    machine: &'static Machine,
    level: &'static str,
    folder: tempfile::TempDir,
}

fn output_of(command: &mut Command) -> Result<String, String> {
    let output = attempt(command);
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("{}: {:.600}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

impl Build {
    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn translate(&self, source: &Path, flags: &[&str]) -> Result<String, String> {
        output_of(self.machine.clang(self.level).args(flags).arg(source).arg("-o").arg(self.file("p.ll")))
    }

    /// What the program prints, if it builds and exits with 0 in time.
    fn run(&self, compiler: &mut Command, seconds: &str) -> Result<String, String> {
        output_of(compiler)?;
        let (object, program) = (self.file("p.o"), self.file("p"));
        output_of(tool(self.machine.gcc).arg(object).args(["-lm", "-latomic", "-o"]).arg(&program))?;
        output_of(
            tool("timeout")
                .arg(seconds)
                .args(self.machine.runner)
                .arg(program)
                .current_dir(self.folder.path()),
        )
    }

    fn by_llc(&self, seconds: &str) -> Result<String, String> {
        self.run(&mut self.machine.llc(self.level, &self.file("p.ll"), &self.file("p.o")), seconds)
    }

    fn by_mirlin(&self, flags: &[&str]) -> Result<String, String> {
        self.run(self.machine.mirlin(self.level, &self.file("p.ll"), &self.file("p.o")).args(flags), "60")
    }
}

/// Some of Csmith's programs never end. Such a one gives way to another, `step` seeds on.
fn csmith(build: &Build, first: u64, step: u64) -> Result<Completion, Failed> {
    let source = build.file("p.c");
    for seed in (first..).step_by(step as usize).take(20) {
        run(tool("csmith")
            .args(["--seed", &seed.to_string(), "-o"])
            .arg(&source)
            .current_dir(build.folder.path()));
        build.translate(&source, &["-I/usr/include/csmith", "-fno-strict-aliasing"])?;
        if let Ok(expected) = build.by_llc("1") {
            let found = build.by_mirlin(&[]).map_err(|error| format!("seed {seed}: {error}"))?;
            return (found == expected)
                .then_some(Completion::Completed)
                .ok_or(format!("seed {seed}: {found}, not {expected}").into());
        }
    }
    Err("no program runs when llc builds it".into())
}

fn torture(build: &Build, source: &Path) -> Result<Completion, Failed> {
    if build
        .translate(
            source,
            &["-std=gnu89", "-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types"],
        )
        .is_err()
    {
        return Ok(Completion::ignored_with("clang refuses it"));
    }
    let mut outcome = build.by_mirlin(&[]);
    if build.machine.is_mips() {
        outcome = outcome.and_then(|_| build.by_mirlin(&["-force-mips-long-branch"]));
    }
    let name = source.file_stem().unwrap().to_string_lossy();
    let mut exclusions = EXCLUDED.lines().filter_map(|line| line.split_once(": "));
    match (outcome, exclusions.find(|line| line.0.split(' ').any(|listed| listed == name))) {
        (Ok(_), _) => Ok(Completion::Completed),
        (Err(error), Some((_, reason))) if error.contains(reason) => Ok(Completion::ignored_with(reason)),
        _ if build.by_llc("60").is_err() => Ok(Completion::ignored_with("it fails when llc builds it")),
        (Err(error), _) => Err(error.into()),
    }
}

fn main() {
    let count: u64 = std::env::var("CSMITH").map_or(2, |count| count.parse().unwrap());
    let files = std::env::var_os("TORTURE").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let mut sources: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();

    let (mut trials, builds) =
        (Vec::new(), MACHINES.iter().flat_map(|machine| LEVELS.map(|level| (machine, level))));
    let step = count * builds.clone().count() as u64;
    for (number, (machine, level)) in (0..).zip(builds) {
        let (build, name) =
            (move || Build { machine, level, folder: scratch() }, format!("{}{level}", machine.triple));
        for seed in number * count..(number + 1) * count {
            trials.push(Trial::ignorable_test(format!("csmith/{name}/{seed}"), move || {
                csmith(&build(), seed, step)
            }));
        }
        for source in sources.clone() {
            let name = format!("torture/{name}/{}", source.file_stem().unwrap().display());
            trials.push(Trial::ignorable_test(name, move || torture(&build(), &source)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
