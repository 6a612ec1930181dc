//! Golden files for each pass, compiled in this process with no outside tool. `BLESS=1` rewrites what is expected.
//!
//! A folder is named for a pass. Each `.ll` or `.mir` file in it goes as far as that pass for each target, and the result
//! must be the text of `NAME.TARGET.out`, or of `NAME.out` where all targets agree. `docs/testing.md` has the directives.

mod calls;

use calls::Call;
use libtest_mimic::{Arguments, Failed, Trial};
use mirlin::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use support::{checked, in_repository};

struct Case {
    pass: String,
    path: PathBuf,
    text: String,
}

fn is_linux(target: &Target) -> bool {
    target.triple().ends_with("-linux-gnu")
}

/// What a file calls a target: its architecture on Linux, and its triple elsewhere.
fn short_name(target: Target) -> &'static str {
    target.triple().trim_end_matches("-linux-gnu")
}

impl Case {
    fn directives<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let comments = self.text.lines().filter_map(|line| line.strip_prefix([';', '#']));
        comments.filter_map(move |comment| comment.trim_start().strip_prefix(key)).map(str::trim)
    }

    fn targets(&self) -> Vec<Target> {
        let is_named = |target: &Target| match self.directives("targets:").next() {
            Some(line) => line.split(' ').any(|name| name == short_name(*target)),
            None => is_linux(target),
        };
        Target::all().filter(is_named).collect()
    }

    fn options(&self) -> Options {
        let mut options = checked(match self.directives("level:").next() {
            None => OptLevel::O2,
            Some("-O0") => OptLevel::O0,
            Some("-O3") => OptLevel::O3,
            Some(other) => panic!("unknown level {other}"),
        });
        options.stop_after = Some(self.pass.clone());
        if self.directives("alone").next().is_some() {
            options.start_before = Some(self.pass.clone());
        }
        options
    }

    /// Those that the file states, and if it asks for them, samples of what its functions give before the pass.
    fn calls(&self, input: &Module) -> Result<Vec<Call>, Failed> {
        let stated = self
            .directives("check:")
            .map(|line| Call::parse(line).ok_or("expected a call such as f(1, 2) = 3"));
        let mut calls = stated.collect::<Result<Vec<_>, _>>()?;
        if self.directives("sample").next().is_some() {
            let samples = Call::sample(input)?;
            if samples.is_empty() {
                return Err("no function can be sampled".into());
            }
            calls.extend(samples);
        }
        Ok(calls)
    }

    fn features(&self) -> &str {
        self.directives("features:").next().unwrap_or_default()
    }

    fn read(&self, target: Target) -> Result<Module> {
        let name = self.path.display().to_string();
        let text = if name.ends_with(".ll") {
            Text::llvm_ir(&name, &self.text)
        } else {
            Text::mir(&name, &self.text)
        };
        Module::parse(&text.for_target(target).for_processor("", self.features()))
    }

    /// The text after the pass, which must go on to an object, and mean what the input does.
    fn compile(&self, target: Target) -> Result<String, Failed> {
        let input = self.read(target)?;
        let calls = self.calls(&input)?;
        calls::check(&calls, "before the pass", |call| call.interpret(&input))?;

        let printed = String::from_utf8(Compiler::new(self.options())?.compile(&input, Format::Mir)?)?;
        let output = Module::parse(&Text::mir("output", &printed).for_processor("", self.features()))?;
        if !printed.contains("legalized: true") {
            calls::check(&calls, "after the pass", |call| call.interpret(&output))?;
        }
        let mut rest = checked(self.options().opt_level);
        rest.start_after = Some(self.pass.clone());
        Compiler::new(rest.clone())?.compile(&output, Format::Object)?;
        #[cfg(feature = "jit")]
        if Target::host().is_ok_and(|host| host == target) && !calls.is_empty() {
            let mut jit = Jit::new(rest)?;
            jit.load(&output)?;
            calls::check(&calls, "compiled", |call| call.run(&jit))?;
        }
        Ok(functions_of(&printed))
    }

    fn expected_path(&self, target: Option<Target>) -> PathBuf {
        match target {
            Some(target) => self.path.with_extension(format!("{}.out", short_name(target))),
            None => self.path.with_extension("out"),
        }
    }

    fn bless(&self, outputs: &[(Target, String)]) -> Result<(), Failed> {
        if !cfg!(all(feature = "x86_64", feature = "aarch64", feature = "mips")) {
            return Err("blessing needs every architecture".into());
        }
        for target in Target::all().map(Some).chain([None]) {
            _ = fs::remove_file(self.expected_path(target));
        }
        let are_alike = outputs.iter().all(|output| output.1 == outputs[0].1);
        for (target, output) in outputs {
            fs::write(self.expected_path(if are_alike { None } else { Some(*target) }), output)?;
        }
        Ok(())
    }

    fn check(&self) -> Result<(), Failed> {
        let mut outputs = Vec::new();
        for target in self.targets() {
            outputs.push((target, self.compile(target)?));
        }
        if std::env::var_os("BLESS").is_some() {
            return self.bless(&outputs);
        }
        for (target, output) in outputs {
            let own = self.expected_path(Some(target));
            let expected = fs::read_to_string(if own.exists() { own } else { self.expected_path(None) })?;
            if output != expected {
                let line = output.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count() + 1;
                return Err(
                    format!("on {target:?}, line {line} differs; BLESS=1 accepts this:\n{output}").into()
                );
            }
        }
        Ok(())
    }
}

/// The functions of a printed module, without the keys that only say how far they have come.
fn functions_of(printed: &str) -> String {
    const PROGRESS: &str =
        "--- ... legalized regBankSelected selected noVRegs frameLowered isSSA tracksRegLiveness";
    let start = printed.find("\n---\nname:").unwrap_or(printed.len());
    let is_shown =
        |line: &&str| !line.is_empty() && !PROGRESS.split(' ').any(|key| line.split(':').next() == Some(key));
    printed[start..].lines().filter(is_shown).map(|line| format!("{line}\n")).collect()
}

fn cases_in(folder: &Path, pass: &str) -> Vec<Case> {
    let paths = fs::read_dir(folder.join(pass)).into_iter().flatten().map(|entry| entry.unwrap().path());
    let inputs = paths.filter(|path| path.extension().is_some_and(|extension| extension != "out"));
    inputs
        .map(|path| Case { pass: pass.to_owned(), text: fs::read_to_string(&path).unwrap(), path })
        .collect()
}

/// Each rule must fire in the pass that a file is for, so that what it makes is in what the file expects.
fn check_rules(folder: &Path) -> Result<(), Failed> {
    let mut fired = BTreeSet::new();
    for pass in ["simplify", "legalizer", "combiner", "instruction-select"] {
        for case in cases_in(folder, pass) {
            for target in case.targets() {
                let input = case.read(target)?;
                let counts = |options: Options| {
                    mirlin_mir::rules::count(|| {
                        _ = Compiler::new(options).unwrap().compile(&input, Format::Mir).unwrap()
                    })
                };
                let mut earlier = case.options();
                earlier.stop_before = earlier.stop_after.take();
                let before =
                    if earlier.start_before.is_some() { Default::default() } else { counts(earlier) };
                let after = counts(case.options());
                fired.extend(
                    after
                        .into_iter()
                        .filter(|(rule, count)| before.get(rule) != Some(count))
                        .map(|(rule, _)| rule),
                );
            }
        }
    }
    let mut rules: BTreeSet<_> = Target::all().flat_map(|target| Compiler::rules(Some(target))).collect();
    // Some generic rewrites need 64-bit registers, or loads that may be unaligned.
    if cfg!(feature = "x86_64") {
        rules.extend(Compiler::rules(None));
    }
    let idle: Vec<_> = rules.difference(&fired).copied().collect();
    if idle.is_empty() { Ok(()) } else { Err(format!("these fire in no file:\n{}", idle.join("\n")).into()) }
}

fn main() {
    let folder = in_repository("tests/files");
    let mut trials = Vec::new();
    for pass in Compiler::passes() {
        let cases = cases_in(&folder, pass);
        let untried: Vec<_> = Target::all()
            .filter(|target| is_linux(target) && !cases.iter().any(|case| case.targets().contains(target)))
            .collect();
        trials.push(Trial::test(format!("{pass} has a file for every target"), move || {
            if untried.is_empty() { Ok(()) } else { Err(format!("it has none for {untried:?}").into()) }
        }));
        for case in cases.into_iter().filter(|case| !case.targets().is_empty()) {
            trials.push(Trial::test(
                format!("{pass}/{}", case.path.file_name().unwrap().display()),
                move || case.check(),
            ));
        }
    }
    trials.push(Trial::test("every rule fires", move || check_rules(&folder)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
