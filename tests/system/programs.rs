//! Real programs must print what their builds by llc print.

use support::programs::{LIBRARIES, LUA, Program, SQLITE};
use support::*;

fn behaves_as_with_llc(program: &Program, level: &str) {
    behaves_so_on(&program.machines(level), program, level);
}

fn behaves_so_on(machines: &[&Machine], program: &Program, level: &str) {
    for machine in machines {
        let (ir, folder) = (program.ir(machine, level), scratch());
        let [theirs, ours, text, assembled] =
            ["llc.o", "mirlin.o", "mirlin.s", "assembled.o"].map(|name| folder.path().join(name));
        let output_of =
            |object: &std::path::Path| run(machine.link(&[object], &["-pie"]).arg(program.workload()));
        run(&mut machine.llc(level, &ir, &theirs));
        let expected = output_of(&theirs);
        assert!(expected.ends_with("finished\n") && expected.lines().count() > 100, "{expected}");

        run(&mut machine.mirlin(level, &ir, &ours));
        assert_eq!(output_of(&ours), expected, "{}", machine.triple);

        if !machine.is_linux() {
            machine.inspect(&ours);
        }
        if machine.is_mips() {
            run(machine.mirlin(level, &ir, &ours).arg("-force-mips-long-branch"));
            assert_eq!(output_of(&ours), expected, "{}, with long branches", machine.triple);
        }

        run(machine.mirlin(level, &ir, &text).arg("-filetype=asm"));
        machine.assemble(&text, &assembled);
        assert_eq!(output_of(&assembled), expected, "{}, through assembly", machine.triple);

        if machine.is_host() {
            let in_process = run(tool(command_path())
                .args(["run", level, "-verify-machineinstrs"])
                .arg(&ir)
                .arg(program.workload()));
            assert_eq!(in_process, expected, "mirlin run");
        }
    }
}

#[test]
fn lua_o0() {
    behaves_as_with_llc(&LUA, "-O0");
}

#[test]
fn lua_o2() {
    behaves_as_with_llc(&LUA, "-O2");
}

#[test]
fn lua_o3() {
    behaves_as_with_llc(&LUA, "-O3");
}

#[test]
fn sqlite_o0() {
    behaves_as_with_llc(&SQLITE, "-O0");
}

#[test]
fn sqlite_o2() {
    behaves_as_with_llc(&SQLITE, "-O2");
}

crate::for_each_system!(lua_elsewhere, |machine: &Machine| {
    machine.levels(1).into_iter().for_each(|level| behaves_so_on(&[machine], &LUA, level))
});

#[test]
fn sqlite_on_windows() {
    let machines = if is_full() { &[&WINDOWS_GNU, &WINDOWS_MSVC][..] } else { &[&WINDOWS_GNU] };
    WINDOWS_GNU.levels(0).into_iter().for_each(|level| behaves_so_on(machines, &SQLITE, level));
}

/// Optimised, they are full of vectors. They have them only on the 64-bit targets.
#[test]
fn libraries() {
    let builds = MACHINES.iter().flat_map(|machine| ALL_LEVELS.map(|level| (machine, level)));
    for (machine, level) in builds.filter(|&(machine, level)| {
        is_full() || level == "-O2" && !machine.is_mips() || level == "-O3" && machine.is_host()
    }) {
        for program in LIBRARIES {
            let (ir, folder) = (program.ir(machine, level), scratch());
            let object = folder.path().join("program.o");
            let [ours, theirs] = [Machine::mirlin, Machine::llc].map(|compiler| {
                run(&mut compiler(machine, level, &ir, &object));
                run(machine.link(&[&object], &["-lstdc++"]).arg(program.work(2, folder.path())))
            });
            assert!(ours == theirs && !ours.is_empty(), "{} on {} at {level}", program.name, machine.triple);
        }
    }
}

#[test]
fn lua_runs_in_the_interpreter() {
    let folder = scratch();
    let script = folder.path().join("short.lua");
    std::fs::write(
        &script,
        "local t = {3, 1.5, 2} table.sort(t) print(('%5.2f'):format(t[1]), 7 // 2, pcall(error, 'no', 0))",
    )
    .unwrap();
    let output =
        run(tool(command_path()).args(["run", "--interpret"]).arg(LUA.ir(&X86_64, "-O2")).arg(script));
    assert_eq!(output, " 1.50\t3\tfalse\tno\n");
}
