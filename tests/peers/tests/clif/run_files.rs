//! Files in the form of Cranelift's run tests, whose `; run:` comments state what each function gives.

use crate::cases::{Case, Cases};
use cranelift_reader::{ParseOptions, RunCommand, parse_run_command, parse_test};
use mirlin::OptLevel;
use mirlin::cranelift_codegen::data_value::DataValue;
use std::path::{Path, PathBuf};
use support::{MACHINES, Machine, OPT_LEVELS, in_repository};

struct RunFile {
    cases: Cases,
    commands: Vec<RunCommand>,
}

impl RunFile {
    /// The type `iptr` stands for an address, but not in a function that is run.
    fn read(path: &Path) -> Result<RunFile, String> {
        let text = std::fs::read_to_string(path).unwrap();
        let first = text.match_indices("function").find(|&(at, _)| at == 0 || text[..at].ends_with('\n'));
        let code = text[first.map_or(0, |(at, _)| at)..].replace("iptr", "i64");
        let file = parse_test(&code, ParseOptions::default()).map_err(|error| error.to_string())?;
        let mut cases = Vec::new();
        let mut commands = Vec::new();
        for (function, (func, details)) in file.functions.iter().enumerate() {
            for comment in &details.comments {
                let command = parse_run_command(comment.text, &func.signature);
                let Some(command) = command.map_err(|error| error.to_string())? else { continue };
                let (RunCommand::Print(call) | RunCommand::Run(call, ..)) = &command;
                cases.push(Case { function, args: call.args.clone() });
                commands.push(command);
            }
        }
        let functions = file.functions.into_iter().map(|(func, _)| func).collect();
        let has_constants = std::env::var_os("CLIF_CONSTANTS").is_some();
        Ok(RunFile { cases: Cases { text, functions, cases, has_constants }, commands })
    }

    fn names(&self, machine: &Machine) -> bool {
        let architecture = machine.triple.split('-').next();
        let mut targets = self.cases.text.lines().filter_map(|line| line.strip_prefix("target "));
        targets.any(|rest| rest.split([' ', '-']).next() == architecture)
    }

    fn check(&self, machine: &Machine, level: OptLevel) -> Result<(), String> {
        let results = self.cases.in_mirlin(machine, level)?;
        let compare = |(command, found): (&RunCommand, Option<Vec<DataValue>>)| {
            command.run(|_, _| found.ok_or_else(|| format!("{command} traps"))).err()
        };
        let wrong: Vec<String> = self.commands.iter().zip(results).filter_map(compare).collect();
        wrong.first().map_or(Ok(()), |first| Err(format!("{} wrong, the first: {first}", wrong.len())))
    }
}

/// Runs each file of a folder at every level, on the machines that `applies` picks for it, and prints the counts.
fn run_folder(folder: &Path, applies: impl Fn(&RunFile, &Machine) -> bool) {
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "clif"));
    paths.sort();
    assert!(!paths.is_empty(), "{} has no .clif file", folder.display());
    let mut failures = 0;
    let mut report = |path: &Path, what: String| {
        println!("{}: {what}", path.file_name().unwrap().display());
        failures += 1;
    };
    let mut files = Vec::new();
    for path in &paths {
        match RunFile::read(path) {
            Ok(file) => files.push((path, file)),
            Err(error) => report(path, error),
        }
    }
    for (machine, level) in MACHINES.iter().flat_map(|machine| OPT_LEVELS.map(|level| (machine, level))) {
        let chosen: Vec<_> = files.iter().filter(|(_, file)| applies(file, machine)).collect();
        if chosen.is_empty() {
            continue;
        }
        let mut passed = Vec::new();
        for (path, file) in &chosen {
            match file.check(machine, level) {
                Ok(()) => passed.push(file.commands.len()),
                Err(error) => report(path, format!("{} {level:?}: {error}", machine.triple)),
            }
        }
        let lines: usize = passed.iter().sum();
        println!(
            "{} {level:?}: {} of {} files pass, with {lines} run lines",
            machine.triple,
            passed.len(),
            chosen.len()
        );
    }
    assert_eq!(failures, 0);
}

#[test]
fn our_run_files_give_their_stated_results() {
    run_folder(&in_repository("tests/peers/tests/clif/files"), RunFile::names);
}

#[test]
#[ignore = "needs CLIF_FOLDER, a folder of Cranelift's run tests"]
fn a_folder_of_run_files_gives_its_stated_results() {
    let folder = std::env::var_os("CLIF_FOLDER").expect("CLIF_FOLDER names the folder");
    match std::env::var("CLIF_TRIPLE") {
        Ok(triple) => run_folder(Path::new(&folder), |_, machine| machine.triple == triple),
        Err(_) => run_folder(Path::new(&folder), RunFile::names),
    }
}
