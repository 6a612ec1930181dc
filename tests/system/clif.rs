//! Cranelift IR as input to the command. `tests/peers` sets the library beside Cranelift's own compiler.

use support::{attempt, command_path, scratch, tool};

#[test]
fn the_command_reads_clif_files() {
    const MAIN: &str = "function %main() -> i32 {\n fn0 = %abs(i32) -> i32 system_v ; C's\nblock0:\n v0 = iconst.i32 -7\n v1 = call fn0(v0)\n return v1\n}\n";
    let folder = scratch();
    let mirlin = |name: &str, text: &str, args: &[&str]| {
        std::fs::write(folder.path().join(name), text).unwrap();
        attempt(tool(command_path()).current_dir(folder.path()).args(args).arg(name))
    };
    let saved = format!(
        "\u{feff}; a test\ntest run\nset opt_level=speed\ntarget s390x\ntarget x86_64 haswell\n\n{MAIN}"
    )
    .replace('\n', " \r\n");
    for (name, args) in
        [("a.clif", &["run"][..]), ("a.clif", &["run", "--interpret"]), ("a.txt", &["run", "-x", "clif"])]
    {
        assert_eq!(mirlin(name, &saved, args).status.code(), Some(7), "{args:?}");
    }
    assert!(mirlin("b.clif", &format!("target aarch64\n{MAIN}"), &["-filetype=obj"]).status.success());
    assert_eq!(
        attempt(&mut support::AARCH64.link(&[&folder.path().join("b.o")], &[])).status.code(),
        Some(7)
    );

    for (text, message) in [
        (
            saved.replace("call fn0(v0)", "stack_switch v0, v0, v0"),
            "c.clif:11:2: in function 'main': the opcode 'stack_switch'",
        ),
        (format!("set probestack_size_log2=8\n{MAIN}"), "c.clif:1:5: the setting probestack_size_log2=8"),
        (format!("{MAIN}{MAIN}"), "c.clif:8:1: symbol 'main' is declared twice"),
    ] {
        let output = mirlin("c.clif", &text, &[]);
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && printed.starts_with(&format!("error: {message}")),
            "{printed}"
        );
        assert!(!folder.path().join("c.s").exists());
    }
}
