//! Each file under `tests/cases` is a test. Its folder says what is done with it; `docs/testing.md` has the rules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use support::*;

#[derive(Clone)]
struct Case {
    path: PathBuf,
    text: String,
}

impl Case {
    fn is(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|own| own == extension)
    }

    /// What follows `key` on each comment line that begins with it.
    fn directives<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let comments = self.text.lines().filter_map(|line| {
            ["//", ";", "#"].iter().find_map(|start| line.trim_start().strip_prefix(start))
        });
        comments.filter_map(move |comment| comment.trim_start().strip_prefix(key)).map(str::trim)
    }

    fn flags(&self) -> Vec<&str> {
        self.directives("flags:").flat_map(str::split_whitespace).collect()
    }

    /// Whether the file excludes a way of running it. It must give a reason.
    fn excludes(&self, way: &str) -> bool {
        self.directives(&format!("not {way}:")).any(|reason| !reason.is_empty())
    }

    /// The file as input for a back end.
    fn input(&self, machine: &Machine, level: &str, defines: &[&str]) -> PathBuf {
        if !self.is("c") && !self.is("cpp") {
            return self.path.clone();
        }
        machine.ir_of(&self.path, level, &[&self.flags(), defines].concat())
    }

    /// Whether its `only:` and `levels:` lines, if it has them, name this build.
    fn suits(&self, machine: &Machine, level: &str) -> bool {
        let architecture = machine.triple.split('-').next().unwrap();
        let names = |line: &str, name| line.split(',').next().unwrap().split(' ').any(|word| word == name);
        self.directives("only:").all(|line| names(line, architecture) && line.contains(", "))
            && self.directives("levels:").all(|line| names(line, level))
    }

    /// Whether it excludes the system of `machine`, or that flavour of Windows.
    fn excludes_system(&self, machine: &Machine) -> bool {
        let system = if machine.is_windows() { "on Windows" } else { "on macOS" };
        !machine.is_linux() && (self.excludes(system) || machine.is_msvc() && self.excludes("with MSVC"))
    }

    fn link(&self, machine: &Machine, inputs: &[&Path], flags: &[&str]) -> std::process::Command {
        machine.link(inputs, &flags.iter().copied().chain(self.directives("links:")).collect::<Vec<_>>())
    }

    /// The machine that the file's name mentions.
    fn machine(&self) -> &'static Machine {
        let name = self.path.to_string_lossy();
        MACHINES
            .iter()
            .find(|machine| name.contains(&format!("_{}.", machine.triple.split('-').next().unwrap())))
            .unwrap()
    }
}

/// A program that exits with 0, and prints the same however it is run.
fn program(case: &Case, machine: &Machine, level: &str) {
    let folder = scratch();
    let (input, [object, text]) =
        (case.input(machine, level, &[]), ["case.o", "case.s"].map(|name| folder.path().join(name)));
    run(&mut machine.mirlin(level, &input, &object));
    if !machine.is_linux() {
        machine.inspect(&object);
    }
    let expected = run(&mut case.link(machine, &[&object], &["-pie"]));
    assert!(
        case.directives("prints:").next().is_none() || expected.lines().eq(case.directives("prints:")),
        "{expected}"
    );

    run(machine.mirlin(level, &input, &object).args([
        "-relocation-model=static",
        "-function-sections",
        "-data-sections",
        "-frame-pointer=all",
    ]));
    assert_eq!(
        run(&mut case.link(machine, &[&object], &["-static", "-Wl,--gc-sections"])),
        expected,
        "static"
    );
    if level == "-O0" && !machine.is_mips() {
        run(machine.mirlin(level, &input, &object).arg("-global-isel"));
        assert_eq!(run(&mut case.link(machine, &[&object], &["-pie"])), expected, "staged");
    }
    // Other targets ignore the second flag.
    run(machine.mirlin(level, &input, &text).args(["-filetype=asm", "-force-mips-long-branch"]));
    machine.assemble(&text, &object);
    assert_eq!(run(&mut case.link(machine, &[&object], &["-pie"])), expected, "through assembly");
    let excludes_here = machine.is_mips() && case.excludes("by llc on MIPS")
        || machine.is_windows() && case.excludes("by llc on Windows");
    if !(case.is("mir") || case.excludes("by llc") || excludes_here) {
        let flags: Vec<_> = case.directives("links:").chain(["-pie"]).collect();
        assert_eq!(machine.printed_by_llc(&input, level, &flags), expected, "llc");
    }
    for (way, flag) in [("in the JIT", "-verify-machineinstrs"), ("interpreted", "--interpret")] {
        if machine.is_host() && !case.excludes(way) {
            assert_eq!(run(tool(command_path()).args(["run", level, flag]).arg(&input)), expected, "{way}");
        }
    }

    // A wrong calling convention agrees with itself, so let the system's own compiler compile one half.
    let halves = [("-DONLY_CALLER", "-DONLY_CALLEE"), ("-DONLY_CALLEE", "-DONLY_CALLER")];
    let has_halves =
        case.text.contains("ONLY_CALLER") && !(machine.is_windows() && case.excludes("in halves on Windows"));
    for (ours, theirs) in halves.into_iter().filter(|_| has_halves) {
        run(&mut machine.mirlin(level, &case.input(machine, level, &[ours]), &object));
        assert_eq!(
            run(&mut case.link(machine, &[&object, &case.path], &[theirs, level, "-w"])),
            expected,
            "{ours}"
        );
    }
}

/// Hand-built MIR, entered where its first line says, and checked by `driver.c`.
fn driven(case: &Case, level: &str) {
    let (machine, folder) = (case.machine(), scratch());
    let object = folder.path().join("case.o");
    let start = case.text.split_whitespace().find(|word| word.starts_with("-start-")).unwrap();
    for flags in [&[start][..], &[]] {
        run(machine.mirlin(level, &case.path, &object).arg("-relocation-model=static").args(flags));
        assert_eq!(
            run(&mut machine.link(&[&object, &case.path.with_file_name("driver.c")], &["-static"])),
            "ok\n"
        );
    }
}

/// Input that is refused with the message in its `error:` line, and that leaves an older output as it was.
fn refused(case: &Case) {
    let folder = scratch();
    let object = folder.path().join("old.o");
    std::fs::write(&object, "old").unwrap();
    let output =
        attempt(tool(command_path()).arg(&case.path).arg("-o").arg(&object).args(case.directives("flags:")));
    let (stderr, expected) =
        (String::from_utf8(output.stderr).unwrap(), case.directives("error:").next().unwrap());
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.starts_with("error: ") && stderr.lines().next().unwrap().ends_with(expected), "{stderr}");
    assert_eq!(std::fs::read(&object).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

/// Optimised assembly has the text of each `has:` line, in order, and that of no `never:` line.
fn code(case: &Case) {
    let mut command = case.machine().mirlin("-O2", &case.path, Path::new("-"));
    let assembly = run(command.arg("-filetype=asm").args(case.directives("flags:"))).replace('\t', " ");
    assert!(case.directives("has:").count() > 0);
    case.directives("has:").fold(&assembly[..], |rest, wanted| {
        rest.split_once(wanted).unwrap_or_else(|| panic!("no '{wanted}' in\n{rest}")).1
    });
    for unwanted in case.directives("never:") {
        assert!(!assembly.contains(unwanted), "'{unwanted}' in\n{assembly}");
    }
}

/// An input from a real build: a program that exits with 0, an object that passes a `check:`, or an `error:`.
fn toolchain(case: &Case, machine: &Machine, level: &str, is_through_assembly: bool) {
    let folder = scratch();
    let compile = |name: &str, defines: &[&str]| {
        let input = case.input(machine, level, defines);
        let object = folder.path().join(name);
        if !is_through_assembly {
            return output_of(&mut machine.mirlin(level, &input, &object)).map(|_| object);
        }
        let text = object.with_extension("s");
        output_of(machine.mirlin(level, &input, &text).arg("-filetype=asm"))?;
        run(tool(machine.gcc).args(["-c", "-Wa,--fatal-warnings"]).arg(&text).arg("-o").arg(&object));
        Ok(object)
    };
    if let Some(expected) = case.directives("error:").next() {
        let message = compile("a.o", &[]).unwrap_err();
        return assert!(message.contains(expected), "{message}");
    }
    let mut objects = vec![compile("a.o", &[]).unwrap()];
    if let Some(check) = case.directives("check:").next() {
        let variables = [("OBJ", "a.o"), ("CC", machine.gcc), ("RUN", &machine.runner.join(" "))];
        run(tool("bash").args(["-c", check]).envs(variables).current_dir(folder.path()));
        return;
    }
    match case.directives("other:").next() {
        Some("same") => objects.push(compile("b.o", &["-DOTHER"]).unwrap()),
        Some(_) => {
            objects.push(folder.path().join("b.o"));
            run(&mut machine.llc("-O2", &case.input(machine, "-O2", &["-DOTHER"]), &objects[1]));
        }
        None => {}
    }
    if case.flags().contains(&"-fsanitize=address") {
        let program = folder.path().join("a");
        run(tool("clang++-22").args(case.flags()).args(objects).arg("-o").arg(&program));
        // Its shadow memory is reserved, not used, but would count against the usual cap.
        run(std::process::Command::new("timeout")
            .arg("60")
            .arg(program)
            .env("ASAN_OPTIONS", "hard_rss_limit_mb=1000"));
    } else {
        run(&mut case.link(machine, &objects.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &[]));
    }
}

/// Checks each file of a folder, or with `CASE=TEXT` those whose names hold that text.
fn each_case(folder: &str, check: impl Fn(&Case)) {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let mut failed = Vec::new();
    for entry in std::fs::read_dir(in_repository("tests/cases").join(folder)).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().display().to_string();
        let case = Case { text: std::fs::read_to_string(&path).unwrap(), path };
        if name.contains(&wanted) && catch_unwind(AssertUnwindSafe(|| check(&case))).is_err() {
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "these failed, in the order of the messages above: {failed:?}");
}

/// The optimiser is the same for all targets, so at `-O3` the host and one other take each program, unless `FULL` is set.
fn programs(folder: &str, machine: &Machine, level: &str) {
    let place = MACHINES.iter().position(|other| other.triple == machine.triple).unwrap();
    each_case(folder, |case| {
        if level != "-O3" || is_full() || machine.is_host() || case.text.len() % 3 + 1 == place {
            program(case, machine, level);
        }
    });
}

/// Unless `FULL` is set, each program takes one level, and but for C++ only one target of each system.
fn programs_elsewhere(folder: &str, machine: &Machine) {
    let place = OTHER_SYSTEMS.iter().position(|other| other.triple == machine.triple).unwrap();
    each_case(folder, |case| {
        let is_chosen = is_full() || case.is("cpp") || (case.text.len() + place).is_multiple_of(2);
        if is_chosen && !case.excludes_system(machine) {
            machine.levels(case.text.len()).into_iter().for_each(|level| program(case, machine, level));
        }
    });
}

crate::for_each_system!(run_elsewhere, |machine| programs_elsewhere("run", machine));
crate::for_each_system!(faults_elsewhere, |machine| programs_elsewhere("faults", machine));
crate::for_each_build!(run, |machine, level| programs("run", machine, level));
crate::for_each_build!(faults, |machine, level| programs("faults", machine, level));
crate::for_each_build!(toolchain, |machine, level| {
    each_case("toolchain", |case| {
        if case.suits(machine, level) {
            toolchain(case, machine, level, false);
            if level == "-O2" {
                toolchain(case, machine, level, true);
            }
        }
    })
});

#[test]
fn each_toolchain_case_is_built_somewhere() {
    each_case("toolchain", |case| {
        assert!(MACHINES.iter().any(|machine| ALL_LEVELS.iter().any(|level| case.suits(machine, level))));
    });
}

#[test]
fn driven_mir() {
    each_case("driven", |case| {
        for level in LEVELS.into_iter().filter(|_| case.is("mir")) {
            driven(case, level);
        }
    });
}

#[test]
fn errors() {
    each_case("errors", refused);
}

#[test]
fn assembly() {
    each_case("code", code);
}
