//! Debug information, as each system's tools read it.

use super::*;
use support::programs::LUA;

fn flags(machine: &Machine) -> &'static [&'static str] {
    if machine.is_msvc() { &["-g", "-gcodeview"] } else { &["-g"] }
}

/// Links, and gathers the debug information where the system keeps it.
fn linked(machine: &Machine, object: &Path) -> PathBuf {
    let program = object.with_extension("exe");
    machine.link(&[object], if machine.is_msvc() { &["/debug:full,nodwarf"] } else { &[] });
    if !machine.is_windows() {
        let output = attempt(tool("dsymutil-22").arg(&program));
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        run(tool("llvm-dwarfdump-22").arg("--verify").arg(program.with_extension("exe.dSYM")));
    }
    program
}

fn lldb_finds_lines_types_and_variables(machine: &Machine) {
    for (level, is_through_assembly) in [("-O0", false), ("-O2", false), ("-O2", true)] {
        let folder = scratch();
        let object = object_of(machine, level, "stops.c", flags(machine), folder.path());
        if is_through_assembly {
            let (ir, text) = (
                machine.ir_of(&in_repository("tests/system/systems/stops.c"), level, flags(machine)),
                object.with_extension("s"),
            );
            run(machine.mirlin(level, &ir, &text).arg("-filetype=asm"));
            machine.assemble(&text, &object);
        }
        let commands = ["image lookup -v -f stops.c -l 11", "type lookup point", "target variable total"];
        let said = run(tool("lldb-22")
            .args(["--batch", "--no-lldbinit"])
            .arg(linked(machine, &object))
            .args(commands.map(|line| ["-o", line]).concat()));
        for wanted in [
            "`measure + ",
            "stops.c:11",
            "name = \"scale\", type = \"int\"",
            "name = \"copy\"",
            "y : 5;",
            "*next;",
            "char name[4];",
            "total = 40",
        ] {
            assert!(said.contains(wanted), "{level}: no '{wanted}' in\n{said}");
        }
    }
}

crate::for_each_system!(lldb, lldb_finds_lines_types_and_variables);

fn all_of_lua_is_accepted(machine: &Machine) {
    for level in machine.levels(1) {
        let folder = scratch();
        let object = folder.path().join("lua.o");
        run(&mut machine.mirlin(level, &LUA.debug_ir(machine, level), &object));
        machine.inspect(&object);
        let program = linked(machine, &object);
        let found = run(tool("lldb-22")
            .args(["--batch", "--no-lldbinit", "-o", "image lookup -v -n luaV_execute"])
            .arg(program));
        assert!(found.contains("lvm.c:") && found.contains("name = \"ci\""), "{found}");
    }
}

crate::for_each_system!(lua, all_of_lua_is_accepted);
