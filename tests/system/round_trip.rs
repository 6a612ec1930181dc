//! After any pass, a function printed and parsed is the same function: it prints the same again, and the rest of
//! the pipeline gives it the code and the debug information of an unbroken run.

use mirlin::{Compiler, Format, Module, OptLevel, Text};
use object::Object;
use support::programs::LUA;
use support::*;

fn survives_every_pass(machine: &Machine, text: Text<'_>, level: OptLevel) {
    let compile = |module: &Module, start: Option<&str>, stop: Option<&str>| {
        let mut options = checked(level);
        options.staged = true;
        (options.start_after, options.stop_after) = (start.map(String::from), stop.map(String::from));
        Compiler::new(options).unwrap().compile(module, Format::Object).unwrap()
    };
    let original = Module::parse(&text.for_target(machine.target())).unwrap();
    let contents = |object: Vec<u8>| {
        if machine.is_windows() {
            return [".text", ".pdata", ".xdata"].map(|name| section(&object, name)).into();
        }
        let has = |name: &&str| object::File::parse(&object[..]).unwrap().section_by_name(name).is_some();
        [".text", ".gcc_except_table", ".debug_info", ".debug_line", ".debug_loclists"]
            .into_iter()
            .filter(has)
            .map(|name| section(&object, name))
            .collect::<Vec<_>>()
    };
    let unbroken = contents(compile(&original, None, None));
    let mut seen = std::collections::HashSet::new();
    for pass in Compiler::passes() {
        let printed = String::from_utf8(compile(&original, None, Some(pass))).unwrap();
        // Most passes of the optimiser do not run at this level, or change nothing.
        if !seen.insert(printed.clone()) {
            continue;
        }
        let parsed = Module::parse(&Text::mir(pass, &printed)).unwrap();
        let reprinted = parsed.to_string();
        assert_eq!(printed.lines().zip(reprinted.lines()).find(|(a, b)| a != b), None, "after {pass}");
        assert_eq!(printed.len(), reprinted.len(), "after {pass}");
        assert!(contents(compile(&parsed, Some(pass), None)) == unbroken, "the code differs after {pass}");
    }
}

fn lua(flag: &str, level: OptLevel) {
    for machine in sampled(flag) {
        let ir = std::fs::read_to_string(LUA.ir(machine, flag)).unwrap();
        survives_every_pass(machine, Text::llvm_ir("lua.ll", &ir), level);
    }
}

#[test]
fn lua_o0() {
    lua("-O0", OptLevel::O0);
}

#[test]
fn lua_o2() {
    lua("-O2", OptLevel::O2);
}

/// Each file takes one target in turn, or with `FULL` set, all of them.
fn small_programs(level: OptLevel) {
    let folders = ["tests/cases/run", "tests/cases/faults"].map(in_repository);
    let entries = folders.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let per_file = if is_full() { MACHINES.len() } else { 1 };
    let mut turns = MACHINES.iter().cycle();
    for path in paths {
        for machine in turns.by_ref().take(per_file) {
            let is_c = matches!(path.extension().unwrap().to_str(), Some("c" | "cpp"));
            let input = if is_c { machine.ir_of(&path, "-O2", &["-g"]) } else { path.clone() };
            let text = std::fs::read_to_string(input).unwrap();
            let language = if path.extension().unwrap() == "mir" { Text::mir } else { Text::llvm_ir };
            survives_every_pass(machine, language(path.to_str().unwrap(), &text), level);
        }
    }
}

#[test]
fn small_programs_o2() {
    small_programs(OptLevel::O2);
}

#[test]
fn small_programs_o3() {
    small_programs(OptLevel::O3);
}

#[test]
fn funclets() {
    for (level, own) in ALL_LEVELS.into_iter().zip(OPT_LEVELS) {
        let ir = WINDOWS_MSVC.ir_of(&in_repository("tests/cases/run/nested-handlers.cpp"), level, &[]);
        survives_every_pass(
            &WINDOWS_MSVC,
            Text::llvm_ir("in.ll", &std::fs::read_to_string(ir).unwrap()),
            own,
        );
    }
}
