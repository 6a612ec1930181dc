//! Lua and SQLite with debug information: valid DWARF, the same code, and as much coverage as llc gives.

use std::path::Path;
use support::programs::{LUA, Program, SQLITE};
use support::*;

fn is_valid_and_changes_no_code(program: &Program, level: &str) {
    for machine in program.machines(level) {
        let folder = scratch();
        let [plain, full] = ["plain.o", "full.o"].map(|name| folder.path().join(name));
        run(&mut machine.mirlin(level, &program.ir(machine, level), &plain));
        run(&mut machine.mirlin(level, &program.debug_ir(machine, level), &full));
        run(tool("llvm-dwarfdump-22").arg("--verify").arg(&full));
        let [plain, full] = [plain, full].map(|path| std::fs::read(path).unwrap());
        assert!(section(&full, ".debug_info").len() > 100_000);
        assert!(section(&plain, ".text") == section(&full, ".text"), "{}: the code differs", machine.triple);
    }
}

#[test]
fn lua_o0() {
    is_valid_and_changes_no_code(&LUA, "-O0");
}

#[test]
fn lua_o2() {
    is_valid_and_changes_no_code(&LUA, "-O2");
}

#[test]
fn sqlite_o0() {
    is_valid_and_changes_no_code(&SQLITE, "-O0");
}

#[test]
fn sqlite_o2() {
    is_valid_and_changes_no_code(&SQLITE, "-O2");
}

/// The share of the bytes of variables' scopes that have a location, and the share that have an entry value.
fn coverage(object: &Path) -> [f64; 2] {
    let statistics: serde_json::Value =
        serde_json::from_str(&run(tool("llvm-dwarfdump-22").arg("--statistics").arg(object))).unwrap();
    let bytes =
        |what: &str| statistics[format!("sum_all_variables(#bytes in parent scope{what})")].as_f64().unwrap();
    [" covered by DW_AT_location", " covered by DW_OP_entry_value"].map(|what| bytes(what) / bytes(""))
}

/// `--nocapture` shows the figures.
#[test]
fn variables_are_covered_as_well_as_by_llc() {
    for program in [LUA, SQLITE] {
        let (ir, folder) = (program.debug_ir(&X86_64, "-O2"), scratch());
        let object = folder.path().join("full.o");
        let [ours, theirs] =
            [X86_64.mirlin("-O2", &ir, &object), X86_64.llc("-O2", &ir, &object)].map(|mut compiler| {
                run(&mut compiler);
                coverage(&object)
            });
        println!("{}: covered, and by entry values: {ours:.3?}, against {theirs:.3?} for llc", program.name);
        assert!(ours[0] >= theirs[0]);
    }
}
