//! The command as a user meets it.

use std::fs;
use std::path::Path;
use support::*;

const TRIANGLE: &str = "T(1) = 1\nT(2) = 3\nT(3) = 6\nT(4) = 10\n";

/// A folder that holds the README's example as `in.ll`.
fn folder() -> tempfile::TempDir {
    let folder = scratch();
    fs::copy(in_repository("examples/triangle.ll"), folder.path().join("in.ll")).unwrap();
    folder
}

fn mirlin(folder: &Path, args: &str) -> std::process::Command {
    let mut command = tool(command_path());
    command.current_dir(folder).args(args.split(' '));
    command
}

#[test]
fn the_example_prints_what_the_readme_says() {
    assert!(include_str!("../../README.md").contains(TRIANGLE));
    for args in ["run in.ll", "run -O0 in.ll", "run --interpret in.ll"] {
        assert_eq!(run(&mut mirlin(folder().path(), args)), TRIANGLE);
    }
}

#[test]
fn run_passes_arguments_on_and_exits_with_the_status() {
    let folder = folder();
    fs::write(folder.path().join("count.ll"), "define i32 @main(i32 %argc) { ret i32 %argc }").unwrap();
    for args in ["run count.ll -O0 --help x", "run --interpret count.ll -O0 --help x"] {
        assert_eq!(attempt(&mut mirlin(folder.path(), args)).status.code(), Some(4));
    }
}

#[test]
fn flags_have_every_spelling_of_llc() {
    let folder = folder();
    let expected = run(&mut mirlin(folder.path(), "-O0 -mtriple=x86_64-linux-gnu -filetype=asm in.ll -o -"));
    for args in [
        "in.ll --O0 --mtriple x86_64 --filetype asm -o=-",
        "-O=0 -mtriple x86_64-unknown-linux-gnu --o - in.ll -global-isel-abort=1 -function-sections=false",
        "-O3 -O 0 -mcpu=x86-64-v2 -mattr=+sse4.2,-avx -force-mips-long-branch -relocation-model pic in.ll -o -",
    ] {
        assert_eq!(run(&mut mirlin(folder.path(), args)), expected, "{args}");
    }
    assert!(run(&mut mirlin(folder.path(), "-help")).contains("--stop-after"));
    assert_eq!(
        run(&mut mirlin(folder.path(), "--version")),
        format!("mirlin {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn output_goes_beside_the_input_or_down_a_pipe() {
    let folder = folder();
    for args in ["in.ll", "in.ll -filetype=obj", "in.ll -filetype=null -o unwritten", "in.ll -o /dev/null"] {
        run(&mut mirlin(folder.path(), args));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    assert_eq!(run(&mut X86_64.link(&[&folder.path().join("in.o")], &[])), TRIANGLE);

    run(&mut mirlin(folder.path(), "in.ll -run-pass=legalizer -filetype=obj -o half"));
    let resumed = run(mirlin(folder.path(), "-start-after=legalizer -")
        .stdin(fs::File::open(folder.path().join("half")).unwrap()));
    assert_eq!(resumed, fs::read_to_string(folder.path().join("in.s")).unwrap());
}

#[test]
fn an_executable_is_made_in_one_step() {
    let folder = folder();
    fs::write(folder.path().join("a b;.c"), "int answer(void) { return 42; }").unwrap();
    let caller = "declare i32 @answer()\ndefine i32 @main() {\n%r = call i32 @answer()\nret i32 %r\n}";
    fs::write(folder.path().join("caller.ll"), caller).unwrap();
    for machine in MACHINES {
        let start = |name: &str| attempt(tool("env").args(machine.runner).arg(folder.path().join(name)));
        for model in ["pic", "static"] {
            let flags = format!("-filetype=exe -mtriple={} -relocation-model={model}", machine.triple);
            run(&mut mirlin(folder.path(), &format!("in.ll {flags}")));
            assert_eq!(start("in.out").stdout, TRIANGLE.as_bytes(), "{flags}");
            run(mirlin(folder.path(), &format!("caller.ll {flags} -o both -link-arg -w"))
                .arg("-link-arg=a b;.c"));
            assert_eq!(start("both").status.code(), Some(42), "{flags}");
        }
    }
}

#[test]
fn reports_name_every_pass() {
    for flag in ["-time-passes", "-print-after-all"] {
        let report =
            String::from_utf8(attempt(mirlin(folder().path(), "in.ll -O3 -filetype=null").arg(flag)).stderr)
                .unwrap();
        // A pass that has nothing to do leaves no dump.
        let is_idle =
            |pass: &str| flag != "-time-passes" && matches!(pass, "phi-synthesis" | "assignment-tracking");
        assert!(mirlin::Compiler::passes().all(|pass| report.contains(pass) != is_idle(pass)), "{report}");
    }
}

#[test]
fn mistakes_exit_with_1_and_write_nothing() {
    let folder = folder();
    fs::write(folder.path().join("binary.ll"), b"; ok\n; \xff").unwrap();
    fs::write(
        folder.path().join("lost.ll"),
        "declare i32 @nowhere()\ndefine i32 @main() {\n%r = call i32 @nowhere()\nret i32 %r\n}",
    )
    .unwrap();
    for (args, message) in [
        ("absent.ll", "absent.ll: cannot be read"),
        ("binary.ll", "binary.ll:2:3: the input is not text in UTF-8"),
        ("in.ll -o absent/out.s", "absent/out.s: cannot be written"),
        ("in.ll -o /dev/full", "/dev/full: cannot be written"),
        ("in.ll -unheard-of", "unheard-of"),
        ("in.ll -O4", "4"),
        ("in.ll -mattr=-cmov", "the feature '-cmov' is not supported yet"),
        ("in.ll -mtriple=aarch64-pc-windows-msvc", "is not supported"),
        ("in.ll -stop-after=nothing", "the passes are: irtranslator, phi-synthesis,"),
        ("in.ll -stop-after=legalizer,2", "has no instance '2'"),
        ("in.ll -start-before=legalizer -start-after=legalizer", "cannot both be given"),
        ("in.ll -start-after=regalloc -stop-before=legalizer", "comes before the start"),
        ("lost.ll -filetype=exe", "undefined reference to `nowhere'"),
        ("in.ll -filetype=exe -linker=absent-cc", "the linker 'absent-cc' cannot be run"),
        ("in.ll -filetype=exe -linker=false", "the linker 'false' failed"),
        ("in.ll -filetype=exe -linker=true", "the linker 'true' wrote no executable"),
        ("run lost.ll", "unresolved symbol(s): 'nowhere'"),
    ] {
        let output = attempt(&mut mirlin(folder.path(), args));
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && stderr.starts_with("error: ") && stderr.contains(message),
            "{args}: {stderr}"
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

/// A limit on the size of files fails a write half way, as a full disk does.
#[test]
fn output_that_does_not_fit_leaves_the_older_file_alone() {
    let folder = scratch();
    let [input, output] = ["data.ll", "data.o"].map(|name| folder.path().join(name));
    std::fs::write(&input, "@data = constant [100000 x i8] zeroinitializer").unwrap();
    std::fs::write(&output, "older").unwrap();
    let failed = attempt(
        tool("bash")
            .args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "-", command_path(), "-filetype=obj"])
            .arg(input),
    );
    assert_eq!(failed.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("data.o: cannot be written"));
    assert_eq!(std::fs::read(output).unwrap(), b"older");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
