//! The `mirlin` command.

use super::*;
use std::process::Output;

const PROGRAM: &str = r#"
    @format = private constant [11 x i8] c"%s %d %.1f\00"
    declare i32 @printf(ptr, ...)
    define i32 @main(i32 %count, ptr %values) {
      %second = getelementptr ptr, ptr %values, i64 1
      %word = load ptr, ptr %second
      %size = call i32 (ptr, ...) @printf(ptr @format, ptr %word, i32 %count, double 1.5)
      ret i32 7
    }"#;

fn folder_with(program: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program.ll"), program).unwrap();
    folder
}

fn mirlin(folder: &tempfile::TempDir, args: &[&str]) -> Output {
    start(env!("CARGO_BIN_EXE_mirlin")).current_dir(folder).args(args).output().unwrap()
}

#[track_caller]
fn assert_ends(output: Output, status: i32, printed: &str) {
    let seen = (output.status.code(), &*String::from_utf8_lossy(&output.stdout));
    assert_eq!(seen, (Some(status), printed), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_program_is_run_or_interpreted() {
    let folder = folder_with(PROGRAM);
    for flag in ["-O0", "-O2", "--interpret"] {
        assert_ends(mirlin(&folder, &["run", flag, "program.ll", "word"]), 7, "word 2 1.5");
    }
}

#[test]
fn a_program_has_its_environment_and_its_exit_handlers() {
    let program = "declare i32 @atexit(ptr)
        declare i32 @putchar(i32)
        define internal void @last() {\n %done = call i32 @putchar(i32 33)\n ret void\n}
        define i32 @main(i32 %count, ptr %values, ptr %environment) {
          %status = call i32 @atexit(ptr @last)
          %first = load ptr, ptr %environment
          %is_empty = icmp eq ptr %first, null
          %result = zext i1 %is_empty to i32
          ret i32 %result
        }";
    assert_ends(mirlin(&folder_with(program), &["run", "program.ll"]), 0, "!");
}

#[test]
#[cfg_attr(windows, ignore = "it needs MinGW, with libstdc++-6.dll beside this program")]
fn an_uncaught_exception_reaches_the_terminate_handler() {
    let program = "declare void @_exit(i32)
        declare ptr @_ZSt13set_terminatePFvvE(ptr)
        define internal void @end() {\n call void @_exit(i32 42)\n unreachable\n}
        define i32 @main() {
          %old = call ptr @_ZSt13set_terminatePFvvE(ptr @end)
          call void @fail(i32 1)
          ret i32 0
        }";
    assert_ends(
        mirlin(&folder_with(&(unwinding::THROW.to_owned() + program)), &["run", "program.ll"]),
        42,
        "",
    );
}

#[test]
fn an_output_goes_to_a_file_a_stream_or_a_device() {
    let folder = folder_with(PROGRAM);
    let write = |place| mirlin(&folder, &["-filetype=obj", "program.ll", "-o", place]);
    let object = write("-").stdout;
    assert!(object.windows(6).any(|bytes| bytes == b"printf"));
    std::fs::write(folder.path().join("old"), "old").unwrap();
    for name in ["new", "old"] {
        assert_ends(write(name), 0, "");
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), object);
    }
    assert_ends(write(if cfg!(windows) { "NUL" } else { "/dev/null" }), 0, "");
    if cfg!(unix) {
        assert_eq!(write("/dev/stdout").stdout, object);
    }
    for nowhere in [".", "no/such/folder"] {
        assert_ends(write(nowhere), 1, "");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
#[cfg_attr(windows, ignore = "it needs a C compiler's driver on PATH")]
fn the_driver_of_the_system_links_a_program() {
    let folder = folder_with(PROGRAM);
    for level in ALL_LEVELS {
        assert_ends(mirlin(&folder, &[level, "-filetype=exe", "program.ll", "-o", "program.exe"]), 0, "");
        assert_ends(start(folder.path().join("program.exe")).arg("word").output().unwrap(), 7, "word 2 1.5");
    }
}
