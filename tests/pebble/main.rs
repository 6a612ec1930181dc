//! The example language, as its users meet it. This program holds the example too, and runs itself as `pebble`, so
//! it never tests a stale build.

#[path = "../../examples/pebble/main.rs"]
mod pebble;

use libtest_mimic::{Arguments, Trial};
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use support::*;

const BE_PEBBLE: &str = "MIRLIN_TEST_BE_PEBBLE";
const PRIMES: &str = "2 3 5 7 11 13 17 19 23 29 31 37 multiply to 7420738134810\n";
const TREE: &str = "10006 keys add up to 50065021, and the first two to 1236\n";
/// With this set, every allocation moves every object.
const STRESS: &str = "PEBBLE_STRESS";

fn main() -> ExitCode {
    if std::env::var_os(BE_PEBBLE).is_some() {
        return pebble::main();
    }
    macro_rules! trials {
        ($($test:ident),*) => { vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*] };
    }
    let trials = trials![
        programs_run_on_every_target,
        objects_survive_the_collector,
        faults_name_their_line,
        a_resaved_file_gives_the_same_object,
        errors_name_their_place_and_spare_the_output,
        nesting_is_limited,
        the_repl_redefines_and_survives_errors,
        the_repl_frees_what_it_is_done_with,
        gdb_shows_objects_and_the_repl,
        the_tutorial_is_current
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn pebble(folder: &Path) -> Command {
    let mut command = tool(std::env::current_exe().unwrap());
    command.env(BE_PEBBLE, "1").current_dir(folder).arg("--verify");
    command
}

/// The object, or the error.
fn compile(source: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    let folder = scratch();
    fs::write(folder.path().join("in.peb"), source).unwrap();
    fs::write(folder.path().join("out.o"), "older").unwrap();
    let output = attempt(pebble(folder.path()).args(["in.peb", "-o", "out.o"]));
    let object = fs::read(folder.path().join("out.o")).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    if output.status.success() {
        return Ok(object);
    }
    assert_eq!((output.status.code(), &object[..]), (Some(1), &b"older"[..]), "{output:?}");
    Err(String::from_utf8(output.stderr).unwrap())
}

/// What the REPL prints, with its errors in their places.
fn repl(level: &str, input: &str) -> String {
    repl_with(&[], level, input)
}

fn repl_with(environment: &[(&str, &str)], level: &str, input: &str) -> String {
    let folder = scratch();
    let [from, to] = ["input", "output"].map(|name| folder.path().join(name));
    fs::write(&from, input).unwrap();
    let (from, file) = (fs::File::open(from).unwrap(), fs::File::create(&to).unwrap());
    let mut command = pebble(folder.path());
    command.envs(environment.iter().copied());
    let status =
        attempt(command.arg(level).stdin(from).stdout(file.try_clone().unwrap()).stderr(file)).status;
    let output = fs::read_to_string(to).unwrap();
    assert_eq!(status.code(), Some(output.contains("error: ").into()), "{output}");
    output
}

/// Types the lines that follow a prompt, and expects the others.
fn replay(transcript: &str) {
    let (typed, printed): (Vec<_>, Vec<_>) =
        transcript.lines().partition(|line| line.starts_with("> ") || line.starts_with(". "));
    let input: String = typed.iter().map(|line| format!("{}\n", &line[2..])).collect();
    for (level, input) in LEVELS.into_iter().zip([format!("\u{feff}{}", input.replace('\n', " \r\n")), input])
    {
        assert_eq!(repl(level, &input).lines().collect::<Vec<_>>(), printed);
    }
}

/// What a program's comments say that it prints.
fn noted_output(path: &str) -> String {
    read(path).split_inclusive('\n').filter_map(|line| Some(line.split_once("//> ")?.1)).collect()
}

/// Compiles a program for each target at each level, and gives `check` the command that runs it with the runtime.
fn with_runtime(program: &Path, check: impl Fn(&mut Command, &str)) {
    let folder = scratch();
    let [object, runtime] = ["out.o", "runtime.o"].map(|name| folder.path().join(name));
    for machine in MACHINES {
        let source = in_repository("examples/pebble/runtime.c");
        run(tool(machine.gcc).args(["-c", "-O2", "-Wall", "-Werror", "-o"]).args([&runtime, &source]));
        for flags in [&["-O0"][..], &["-O2"], &["-O2", "-g"], &["-O3"]] {
            run(pebble(folder.path()).arg(program).args(flags).args([
                "--target",
                machine.triple,
                "-o",
                "out.o",
            ]));
            check(&mut machine.link(&[&object, &runtime], &[]), &format!("{} {flags:?}", machine.triple));
        }
    }
}

fn objects_survive_the_collector() {
    let (objects, expected) = ("tests/pebble/objects.peb", noted_output("tests/pebble/objects.peb"));
    with_runtime(&in_repository(objects), |command, route| {
        assert_eq!(run(command.env(STRESS, "1")), expected, "{route}");
    });
    with_runtime(&in_repository("examples/pebble/tree.peb"), |command, route| {
        assert_eq!(run(command), TREE, "{route}");
    });
    for level in ALL_LEVELS {
        assert_eq!(repl_with(&[(STRESS, "1")], level, &(read(objects) + "main();")), expected, "{level}");
        assert_eq!(repl(level, &(read("examples/pebble/tree.peb") + "main();")), TREE, "{level}");
    }
}

fn faults_name_their_line() {
    let source = "object Box { value: i64 }
        extern fn getenv(name: str) -> str; extern fn atoi(text: str) -> i32; extern fn puts(text: str) -> i32;
        fn fault(which: i32, box: Box) -> i64 {
            if which == 0 { return 7 / which; }
            if which == 1 { return 5000000000 % (which - 1); }
            if which == 2 { return (-2147483647 - 1) / (1 - which); }
            if which == 3 { box.value; }
            box.value = 1;
            return 0;
        }
        fn main() -> i32 { puts(\"before\"); return fault(atoi(getenv(\"WHICH\")), nil) as i32; }\n";
    let faults = [
        "4: division by zero",
        "5: division by zero",
        "6: the quotient is too large",
        "7: nil has no fields",
        "8: nil has no fields",
    ];
    let folder = scratch();
    let program = folder.path().join("in.peb");
    fs::write(&program, source).unwrap();
    with_runtime(&program, |command, route| {
        for (which, fault) in faults.iter().enumerate() {
            let output = attempt(command.env("WHICH", which.to_string()));
            let [printed, error] =
                [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            let expected = (Some(1), "before\n", format!("error: line {fault}\n"));
            assert_eq!((output.status.code(), printed.as_str(), error), expected, "{route}");
        }
    });

    let calls: String = (0..faults.len()).map(|which| format!("fault({which}, nil)\n")).collect();
    let expected = faults.map(|fault| format!("error: <stdin>:{fault}\n")).concat() + "0\n";
    for level in ALL_LEVELS {
        assert_eq!(repl(level, &format!("{source}{calls}fault(4, Box(2))")), expected, "{level}");
    }
}

fn programs_run_on_every_target() {
    let (noted, driver) =
        (noted_output("tests/pebble/semantics.peb"), in_repository("tests/pebble/driver.c"));
    let programs = [
        ("examples/pebble/primes.peb", None, PRIMES),
        ("examples/pebble/orbit.peb", None, "back at x = 1.000 after 365 days and 6 hours\n"),
        ("tests/pebble/semantics.peb", Some(driver.as_path()), &noted),
    ];
    let folder = scratch();
    let object = folder.path().join("out.o");
    for (program, driver, expected) in programs {
        for (machine, level) in MACHINES.iter().flat_map(|machine| LEVELS.map(|level| (machine, level))) {
            let flags = [level, "--target", machine.triple, "-o", "out.o"];
            run(pebble(folder.path()).arg(in_repository(program)).args(flags));
            let inputs: Vec<_> = [object.as_path()].into_iter().chain(driver).collect();
            assert_eq!(run(&mut machine.link(&inputs, &[])), expected, "{program} {flags:?}");

            let code = section(&fs::read(&object).unwrap(), ".text");
            run(pebble(folder.path()).arg(in_repository(program)).args(flags).arg("-g"));
            run(tool("llvm-dwarfdump-22").arg("--verify").arg(&object));
            assert!(section(&fs::read(&object).unwrap(), ".text") == code, "{program} {flags:?}");
        }
    }
}

fn a_resaved_file_gives_the_same_object() {
    let source = read("examples/pebble/orbit.peb");
    let resaved = format!("\u{feff}{}", source.replace('\n', " \t\r\n").trim_end());
    assert_eq!(compile(source).unwrap(), compile(resaved).unwrap());
}

fn errors_name_their_place_and_spare_the_output() {
    // `^` is before the place of the error.
    let declarations = [
        ("^let x = 1;", "expected 'fn'"),
        ("fn f() ^{", "expected '}' after this"),
        ("fn f(a: i32 ^b: i32) {}", "expected ',' or ')'"),
        ("fn f(^...) {}", "expected ')'"),
        ("^// comment\rfn f() {}", "lines must end in LF or CRLF"),
        ("fn f() {} fn ^f() {}", "'f' is already declared"),
        ("fn f(a: i32, ^a: i32) {}", "'a' is already declared"),
        ("struct ^i32 { a: i32 }", "'i32' is already declared"),
        ("struct ^S {}", "a struct needs a field"),
        ("struct S { s: ^S }", "unknown type 'S'"),
        ("struct S { a: i32 } object O { s: ^S }", "objects and structs cannot hold each other"),
        ("object O {} struct S { o: ^O }", "objects and structs cannot hold each other"),
        ("object A {} object B {} fn f() { A() == ^B(); }", "expected A, found B"),
        ("fn ^main() {}", "'main' must be 'fn main() -> i32'"),
        ("fn ^f() -> i32 { if true { return 1; } }", "'f' may end without a 'return'"),
        ("fn f() -> i32 { ^return; }", "'return' needs a value"),
    ];
    let statements = [
        ("\"é\"; ^#", "unexpected character '#'"),
        ("^\"open", "the string does not end on its line"),
        (r#"^"\q";"#, r#"the only escapes are \n, \t, \" and \\"#),
        ("^9223372036854775808;", "the number is malformed or too large"),
        ("^1.2.3;", "the number is malformed or too large"),
        ("1 + ^;", "expected an expression"),
        ("if true { let x = 1; } ^x;", "unknown variable 'x'"),
        ("^g();", "unknown function 'g'"),
        ("^f(1);", "expected 0 argument(s), found 1"),
        ("P(^1.0);", "expected i32, found f64"),
        ("let x: i32 = ^4294967296;", "expected i32, found i64"),
        ("while ^1 {}", "expected bool, found i32"),
        ("let x = ^f();", "this call gives no value"),
        ("return ^1;", "expected no value, found i32"),
        ("P(1).^y;", "P has no field 'y'"),
        ("^P(1).x = 2;", "only a variable, or a field of one or of an object, can be assigned"),
        ("true ^< false;", "this operator does not apply to bool"),
        ("nil.^x;", "nil has no field 'x'"),
        ("let p: P = ^nil;", "expected P, found nil"),
        ("^-P(1);", "this operator does not apply to P"),
        ("1 ^as str;", "i32 cannot be converted to str"),
        ("while false {} ^break;", "this is outside any loop"),
    ];
    let statements =
        statements.map(|(text, error)| (format!("struct P {{ x: i32 }} fn f() {{ {text} }}"), error));
    for (text, error) in
        declarations.map(|(text, error)| (text.to_owned(), error)).into_iter().chain(statements)
    {
        let column = text.chars().position(|c| c == '^').unwrap() + 1;
        let found = compile(format!("\r\n{}", text.replace('^', ""))).unwrap_err();
        assert_eq!(found, format!("error: in.peb:2:{column}: {error}\n"), "{text}");
    }
    assert_eq!(compile(b"\n\xff").unwrap_err(), "error: in.peb:2:1: the line is not UTF-8\n");

    let folder = scratch();
    fs::write(folder.path().join("in.peb"), "fn f() {}").unwrap();
    for (input, error) in
        [("in.peb", "in.peb: an object's name must end in .o"), ("absent", "absent: No such")]
    {
        let output = attempt(pebble(folder.path()).args([input, "-o", "in.peb"]));
        assert!(String::from_utf8_lossy(&output.stderr).contains(error), "{output:?}");
    }
    assert_eq!(fs::read(folder.path().join("in.peb")).unwrap(), b"fn f() {}");
}

fn nesting_is_limited() {
    let forms = [
        ("", "(", "1", ")", ";"),
        ("", "-", "1", "", ";"),
        ("", "f(", "1", ")", ";"),
        ("1", "", "", " + 1", ";"),
        ("true", "", "", " && true", ";"),
        ("1", "", "", " as i32", ";"),
        ("", "while x > 0 {", "", "}", ""),
        ("", "if x > 0 {} else ", "{}", "", ""),
    ];
    let is_too_deep = |source: String| compile(source).unwrap_err().ends_with("nested more than 256 deep\n");
    for (start, open, middle, close, end) in forms {
        let source = |depth| {
            let (open, close) = (open.repeat(depth), close.repeat(depth));
            format!("fn f(x: i32) -> i32 {{ {start}{open}{middle}{close}{end} return x; }}")
        };
        compile(source(250)).unwrap();
        assert!(is_too_deep(source(257)) && is_too_deep(source(20_000)));
    }
    let structs = |count, fields: &str| -> String {
        let next = |n: usize| format!("struct S{} {{ {} }}\n", n + 1, fields.replace('T', &format!("S{n}")));
        "struct S0 { a: i64 }".to_owned() + &(0..count).map(next).collect::<String>()
    };
    compile(structs(255, "a: T")).unwrap();
    assert!(is_too_deep(structs(256, "a: T")));
    compile(structs(13, "a: T, b: T") + "fn f(s: S13) -> S13 { return s; }").unwrap();
    assert!(compile(structs(14, "a: T, b: T")).unwrap_err().ends_with("more than 65536 bytes\n"));
    let object = |count| {
        format!("object O {{ {} }}", (0..count).map(|n| format!("f{n}: i64")).collect::<Vec<_>>().join(", "))
    };
    compile(object(510)).unwrap();
    assert!(compile(object(511)).unwrap_err().ends_with("the object has more than 4096 bytes\n"));
}

fn the_repl_redefines_and_survives_errors() {
    replay(&read("tests/pebble/transcript.txt"));
    for level in LEVELS {
        assert_eq!(repl(level, &(read("examples/pebble/primes.peb") + "main();")), PRIMES);
    }
}

/// A live module holds a page at least, so a leak would show in the size of the address space.
fn the_repl_frees_what_it_is_done_with() {
    let start = r#"extern fn fopen(path: str, mode: str) -> str; extern fn fscanf(file: str, format: str, ...) -> i32;
        extern fn malloc(size: isize) -> str; extern fn atoi(text: str) -> i32;
        fn pages() -> i32 { let text = malloc(32); fscanf(fopen("/proc/self/statm", "r"), "%31s", text); return atoi(text); }
        "#;
    let rounds =
        "fn f() -> i32 { return 1; }\nf();\nextern fn abs(x: i32) -> i32;\n".repeat(500) + "pages()\n";
    let output = repl("-O0", &format!("{start}{rounds}{rounds}"));
    let pages: Vec<i32> = output.lines().map(|line| line.parse().unwrap()).collect();
    assert!(pages[0] > 0 && pages[1] - pages[0] < 250, "{pages:?}");
}

fn gdb_shows_objects_and_the_repl() {
    let session = [
        ("backtrace", "#0  walk (line=..., turns=2, loud=true) at FILE:10"),
        ("", " in main () at FILE:20"),
        ("print total", "= 3"),
        ("continue", "walk (line=..., turns=1, loud=true) at FILE:10"),
        ("print total", "= 1.5"),
        ("print line", "= {from = {x = 1.5, y = -2}, to = {x = 0.25, y = 43}, name = 0x"),
        ("", "\"first\"}"),
        ("ptype walk", "= i64 (struct Line, i32, bool)"),
        ("continue", "FILE:14"),
        ("info locals", "\nturns = -4999999957\ntotal = -5000000000\n"),
        ("up", "FILE:20"),
        ("print line.to", "= {x = 0.25, y = 40}"),
        ("continue", "exited normally"),
    ];
    let (folder, source) = (scratch(), read("tests/pebble/debugged.peb"));
    fs::write(folder.path().join("in.peb"), &source).unwrap();
    fs::write(folder.path().join("typed"), source + "main();").unwrap();
    for level in LEVELS {
        run(pebble(folder.path()).args(["-g", level, "in.peb", "-o", "out.o"]));
        X86_64.link(&[&folder.path().join("out.o")], &[]);
        let routes = [
            ("in.peb", "out.exe".into(), "run".to_owned()),
            ("./<stdin>", std::env::current_exe().unwrap(), format!("run -g --verify {level} < typed")),
        ];
        for (shown, program, start) in routes {
            let file = shown.trim_start_matches("./");
            let breakpoints = [10, 14].map(|line| format!("break -source {file} -line {line}"));
            let setup = ["set debuginfod enabled off", "set breakpoint pending on", "set language c"];
            let commands =
                setup.into_iter().chain([&breakpoints[0], &breakpoints[1], &start].map(String::as_str));
            let commands =
                commands.chain(session.iter().map(|step| step.0).filter(|command| !command.is_empty()));
            let mut gdb = tool("gdb-multiarch");
            gdb.env(BE_PEBBLE, "1").current_dir(&folder).args(["-batch", "-nx"]);
            let output = run(gdb.args(commands.flat_map(|command| ["-ex", command])).arg(program));
            session.iter().fold(output.as_str(), |rest, (_, expected)| {
                let found = rest.split_once(&expected.replace("FILE", shown));
                found.unwrap_or_else(|| panic!("{level}: no {expected:?} in its place in:\n{output}")).1
            });
        }
    }
}

fn the_tutorial_is_current() {
    let unindent = |text: &str| text.lines().map(|line| format!("\n{}", line.trim())).collect::<String>();
    let files = fs::read_dir(in_repository("examples/pebble")).unwrap();
    let sources: String =
        files.map(|file| unindent(&fs::read_to_string(file.unwrap().path()).unwrap())).collect();
    let tutorial = read("docs/tutorial.md");
    let blocks: Vec<_> = tutorial.split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 5);
    for block in blocks {
        match block.split_once('\n').unwrap() {
            ("rust" | "pebble", code) => {
                assert!(sources.contains(&unindent(code)), "not in the example:\n{code}")
            }
            ("console", transcript) => replay(transcript),
            ("text", output) => assert!([PRIMES, TREE].contains(&output), "{output}"),
            (language, _) => assert_eq!(language, "sh"),
        }
    }
}
