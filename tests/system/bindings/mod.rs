//! The bindings have all that the text can say, their derived files are current, and C programs work.
//! `scripts/test-python` tests the Python package.

use mirlin_bindings::{Api, Language, c_header, python_stubs};
use mirlin_mir::{op, text};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use support::*;

const STUBS: &str = "bindings/python/python/mirlin/_core.pyi";

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

#[test]
fn the_header_is_current() {
    assert_current("include/mirlin-c.h", &c_header(&Api::read(Language::C).unwrap()));
}

#[test]
fn the_stubs_are_current() {
    assert_current(STUBS, &python_stubs(&Api::read(Language::Python).unwrap(), &read(STUBS)));
}

/// That the methods do make these is shown by `builder::everything`. That the stubs are true is shown by `stubtest`.
#[test]
fn each_opcode_and_key_of_the_text_has_a_method_in_every_language() {
    // An id only joins an entry to its uses in the text. The reader of LLVM IR makes funclets.
    let words = op::TABLE
        .iter()
        .map(|desc| desc.name)
        .chain(text::vocabulary())
        .filter(|word| !["id", "funclets"].contains(word));
    let api = Api::read(Language::C).unwrap();
    let (header, stubs) = (read("include/mirlin-c.h"), read(STUBS));
    for word in words {
        let mut methods =
            api.classes.iter().flat_map(|class| class.methods.iter().map(move |method| (class, method)));
        let found = methods.find(|(_, method)| method.aliases.iter().any(|alias| alias == word));
        let (class, method) =
            found.unwrap_or_else(|| panic!("no method of the API has #[doc(alias = {word:?})]"));
        let (c, python) = (class.c_name(method), class.python_name(method));
        assert!(header.contains(&format!("{c}(")), "the header lacks {c}");
        let own = stubs.split("\nclass ").find(|own| own.starts_with(&format!("{}:", python.0))).unwrap();
        assert!(own.contains(&format!("def {}(", python.1)), "the stubs lack {python:?}");
    }
}

/// Where the libraries are installed, as the guide says.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = temporary_folder().join("c-prefix");
    run(std::process::Command::new(in_repository("bindings/c/install")).arg(&prefix).arg("quick"));
    prefix
});

fn pkg_config(flags: &[&str]) -> Vec<String> {
    let printed = run(tool("pkg-config")
        .env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"))
        .args(flags)
        .arg("mirlin"));
    printed.split_whitespace().map(String::from).collect()
}

fn build(source: &Path, folder: &Path, is_static: bool) -> PathBuf {
    let program = folder.join("program");
    let mut gcc = tool("gcc");
    gcc.args(["-std=c99", "-g", "-Wall", "-Wextra", "-pedantic", "-Werror"])
        .arg(source)
        .arg("-o")
        .arg(&program);
    if is_static {
        let flags = pkg_config(&["--cflags", "--libs", "--static"]);
        gcc.args(flags.iter().map(|flag| flag.replace("-lmirlin_c", "-l:libmirlin_c.a")));
    } else {
        gcc.args(pkg_config(&["--cflags", "--libs"]))
            .arg(format!("-Wl,-rpath,{}", PREFIX.join("lib").display()));
    }
    run(&mut gcc);
    program
}

fn under_valgrind(program: &Path) -> std::process::Command {
    let mut command = tool("valgrind");
    command.args(["--quiet", "--error-exitcode=9", "--leak-check=full", "--smc-check=all"]).arg(program);
    command
}

#[test]
fn the_example_runs_its_function_and_writes_an_object_and_is_clean_under_valgrind() {
    let folder = scratch();
    let [object, main] = ["gcd.o", "main.c"].map(|name| folder.path().join(name));
    std::fs::write(&main, "long gcd(long, long); int main(void) { return gcd(35, 49) != 7; }").unwrap();
    for is_static in [false, true] {
        let program = build(&in_repository("bindings/c/examples/gcd.c"), folder.path(), is_static);
        assert_eq!(run(under_valgrind(&program).arg(&object)), "gcd(1071, 462) = 21\n");
        run(&mut X86_64.link(&[&object, &main], &[]));
        std::fs::remove_file(&object).unwrap();
    }
}

#[test]
fn the_first_step_in_the_readme_runs() {
    let folder = scratch();
    let source = folder.path().join("first.c");
    std::fs::write(&source, read("README.md").split("```c\n").nth(1).unwrap().split("```").next().unwrap())
        .unwrap();
    assert_eq!(run(&mut tool(build(&source, folder.path(), false))), "42\n");
}

#[test]
fn a_c_program_uses_each_part_of_the_api_and_misuses_it() {
    let folder = scratch();
    let program = build(&in_repository("tests/system/bindings/tour.c"), folder.path(), false);
    assert_eq!(run(&mut under_valgrind(&program)), "finished\n");
}

#[test]
fn a_first_call_that_fails_goes_to_the_handler_and_does_not_unwind() {
    let folder = scratch();
    let program = build(&in_repository("tests/system/bindings/lazy.c"), folder.path(), false);
    assert_eq!(run(&mut tool(program)), "substituted -5, jumped, retried 3 times, sound 7\n");
}

/// This also shows that the library has each function that the header declares.
#[test]
fn every_function_survives_arguments_that_are_all_zeros() {
    let header = read("include/mirlin-c.h");
    let code: String =
        header.split("/*").map(|piece| piece.split_once("*/").map_or(piece, |(_, code)| code)).collect();
    let mut source = "#include <mirlin-c.h>\n#include <stdio.h>\nint main(void) {\n".to_owned();
    let prototypes: Vec<_> =
        code.split(';').filter(|text| text.contains('(') && !text.contains("typedef")).collect();
    assert!(prototypes.len() > 500);
    for prototype in prototypes {
        let (start, params) = prototype.trim().trim_end_matches(')').split_once('(').unwrap();
        let name = start.rsplit([' ', '*']).next().unwrap();
        let params: Vec<_> = params.split(',').map(str::trim).filter(|&param| param != "void").collect();
        let locals: String = params.iter().map(|param| format!("static {param}; ")).collect();
        let names: Vec<_> = params.iter().map(|param| param.rsplit([' ', '*']).next().unwrap()).collect();
        source += &format!("{{ {locals}{name}({}); }}\n", names.join(", "));
        if names.first() == Some(&"self") && !name.ends_with("_free") {
            source += &format!(
                "if (mirlin_error_kind(mirlin_take_error()) != MIRLIN_FAILURE_INVALID) puts({name:?});\n"
            );
        }
    }
    let folder = scratch();
    let path = folder.path().join("zeros.c");
    std::fs::write(&path, source + "puts(\"finished\");\n}\n").unwrap();
    assert_eq!(run(&mut tool(build(&path, folder.path(), false))), "finished\n");
}

#[test]
fn both_headers_compile_together_as_cpp() {
    let headers = ["-include", "mirlin-c.h", "-include", "mirlin.h"];
    run(tool("g++").args(pkg_config(&["--cflags"])).args(headers).args([
        "-Wall",
        "-Werror",
        "-fsyntax-only",
        "-xc++",
        "/dev/null",
    ]));
}
