//! Outside suites: Csmith's random programs, and GCC's torture tests. `scripts/conformance` runs them in full.
//!
//! `CSMITH` is the number of programs for each target and tier, and `TORTURE` the folder `gcc.c-torture/execute`.
//! The programs, their IR and what llc's builds print are kept in `target/tmp/conformance`, so a second run is quicker.

mod support;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::Command;
use support::*;

/// Each line has the names of some torture tests, a colon, and what mirlin's error for them must say.
const EXCLUDED: &str = include_str!("conformance-exclusions.txt");

const CSMITH_FLAGS: [&str; 2] = ["-I/usr/include/csmith", "-fno-strict-aliasing"];
const TORTURE_FLAGS: [&str; 3] =
    ["-std=gnu89", "-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types"];

/// One program for one target and tier.
struct Build {
    machine: &'static Machine,
    level: &'static str,
    folder: tempfile::TempDir,
}

impl Build {
    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The name under which something made from `source` for this target and tier is kept.
    fn name_for(&self, source: &Path, extension: &str) -> String {
        let stem = source.file_stem().unwrap().display();
        format!("conformance/{}{}/{stem}.{extension}", self.machine.triple, self.level)
    }

    fn translate(&self, source: &Path, flags: &[&str]) -> Result<PathBuf, String> {
        kept(&self.name_for(source, "ll"), |ir| {
            output_of(self.machine.clang(self.level).args(flags).arg(source).arg("-o").arg(ir))
        })
    }

    /// What the program prints, if it builds and exits with 0 within `seconds` of CPU time.
    fn run(&self, compiler: &mut Command, seconds: u32) -> Result<String, String> {
        output_of(compiler)?;
        let (object, program) = (self.file("p.o"), self.file("p"));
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

/// Some of Csmith's programs never end. Such a one gives way to another, from a seed that is far away.
fn csmith_program(number: u64) -> Result<PathBuf, String> {
    kept(&format!("conformance/csmith-{number}.c"), |path| {
        let host = Build { machine: &X86_64, level: "-O0", folder: scratch() };
        let (source, ir) = (host.file("p.c"), host.file("p.ll"));
        let ends = |seed: u64| {
            run(tool("csmith")
                .args(["--seed", &seed.to_string(), "-o"])
                .arg(&source)
                .current_dir(host.folder.path()));
            run(host.machine.clang(host.level).args(CSMITH_FLAGS).arg(&source).arg("-o").arg(&ir));
            host.by_llc(&ir, 1).is_ok()
        };
        assert!((number..).step_by(1_000_000).take(20).any(ends), "no program runs when llc builds it");
        std::fs::copy(source, path).map_err(|error| error.to_string())
    })
}

fn csmith(build: &Build, number: u64) -> Result<Completion, Failed> {
    let by_llc = |build: &Build, source: &Path| -> Result<_, String> {
        let ir = build.translate(source, &CSMITH_FLAGS)?;
        let output = |path: &Path| build.by_llc(&ir, 120).map(|output| std::fs::write(path, output).unwrap());
        Ok((kept(&build.name_for(source, "out"), output)?, ir))
    };
    // A program that reads a packed field through a plain pointer is undefined. It too gives way to another.
    // On MIPS, llc's build of it faults at -O0, but may be lucky at -O2.
    let reference = |number: u64| {
        let source = csmith_program(number)?;
        by_llc(&Build { machine: build.machine, level: "-O0", folder: scratch() }, &source)?;
        by_llc(build, &source)
    };
    let (expected, ir) = (1..5)
        .fold(reference(number), |found, round| found.or_else(|_| reference(number + 100_000 * round)))?;
    let (expected, found) = (std::fs::read_to_string(expected)?, build.by_mirlin(&ir, &[])?);
    (found == expected).then_some(Completion::Completed).ok_or(format!("{found}, not {expected}").into())
}

fn torture(build: &Build, source: &Path) -> Result<Completion, Failed> {
    let Ok(ir) = build.translate(source, &TORTURE_FLAGS) else {
        return Ok(Completion::ignored_with("clang refuses it"));
    };
    let mut outcome = build.by_mirlin(&ir, &[]);
    if build.machine.is_mips() {
        outcome = outcome.and_then(|_| build.by_mirlin(&ir, &["-force-mips-long-branch"]));
    }
    let name = source.file_stem().unwrap().to_string_lossy();
    let mut exclusions = EXCLUDED.lines().filter_map(|line| line.split_once(": "));
    match (outcome, exclusions.find(|line| line.0.split(' ').any(|listed| listed == name))) {
        (Ok(_), _) => Ok(Completion::Completed),
        (Err(error), Some((_, reason))) if error.contains(reason) => Ok(Completion::ignored_with(reason)),
        _ if build.by_llc(&ir, 60).is_err() => Ok(Completion::ignored_with("it fails when llc builds it")),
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
    for (machine, level) in builds {
        let (build, name) =
            (move || Build { machine, level, folder: scratch() }, format!("{}{level}", machine.triple));
        for number in 0..count {
            trials.push(Trial::ignorable_test(format!("csmith/{name}/{number}"), move || {
                csmith(&build(), number)
            }));
        }
        for source in sources.clone() {
            let name = format!("torture/{name}/{}", source.file_stem().unwrap().display());
            trials.push(Trial::ignorable_test(name, move || torture(&build(), &source)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
