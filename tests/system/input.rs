//! Text as users really bring it: saved in other ways, cut short, or with lines out of place.

use mirlin::{Compiler, Format, Interpreter, Module, OptLevel, Result, Text};
use support::*;

/// Each sample, and whether it is MIR.
fn samples() -> Vec<(String, bool)> {
    let read = |path: &str| std::fs::read_to_string(in_repository(path)).unwrap();
    let from_c =
        |level| run(X86_64.clang(level).arg(in_repository("tests/cases/run/tail-calls.c")).arg("-o-"));
    let ir = [from_c("-O2"), from_c("-O0"), read("tests/cases/run/two-indirect-branches.ll")]
        .map(|text| (text, false));
    let mir = ["run/portable.mir", "driven/generic_x86_64.mir", "driven/selected_x86_64.mir"];
    ir.into_iter().chain(mir.map(|path| (read(&format!("tests/cases/{path}")), true))).collect()
}

fn compile(text: &str, is_mir: bool, level: OptLevel) -> Result<Vec<u8>> {
    let text = if is_mir { Text::mir("in.mir", text) } else { Text::llvm_ir("in.ll", text) };
    Compiler::new(checked(level))?.compile_text(&text.for_target(X86_64.target()), Format::Object)
}

#[test]
fn saving_a_file_another_way_changes_nothing() {
    for (text, is_mir) in samples() {
        let expected = compile(&text, is_mir, OptLevel::O2).unwrap();
        let variants = [
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.replace('\n', " \t\n"),
            text.trim_end().into(),
            // This spoils the spelling that the reader has a short way for.
            if is_mir {
                text.clone()
            } else {
                text.replace(", ptr ", " , ptr ")
                    .replace(", align", " , align")
                    .replace("br label", "br  label")
            },
        ];
        for variant in variants {
            assert!(compile(&variant, is_mir, OptLevel::O2).unwrap() == expected);
        }
        let error = compile(&text.replace('\n', "\r"), is_mir, OptLevel::O2).unwrap_err();
        assert!(error.message().contains("bare carriage return"), "{error}");
    }
}

#[test]
fn damaged_text_is_an_error_with_a_place_or_still_compiles() {
    let mut random = fastrand::Rng::with_seed(7);
    for (text, is_mir) in samples() {
        let mut refused = 0;
        for round in 0..1500 {
            let separator = if round % 3 == 0 { '\n' } else { ' ' };
            let mut pieces: Vec<_> = text.split_inclusive(separator).collect();
            let [a, b] = [(); 2].map(|()| random.usize(..pieces.len()));
            match random.u8(..4) {
                0 => pieces.truncate(a),
                1 => drop(pieces.remove(a)),
                2 => pieces.swap(a, b),
                _ => pieces[a] = pieces[b],
            }
            if let Err(error) = compile(&pieces.concat(), is_mir, OPT_LEVELS[round % 3]) {
                let is_placed = error.line_and_column().is_some()
                    || error.function().is_some()
                    || error.message().contains('\'');
                assert!(is_placed, "{error}");
                refused += 1;
            }
        }
        assert!(refused > 300);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |open: &str, close: &str| format!("{}i8{}", open.repeat(100_000), close.repeat(100_000));
    let constant =
        format!("@g = global ptr {}null{}", "getelementptr (i8, ptr ".repeat(100_000), ")".repeat(100_000));
    for (text, is_mir) in [
        (format!("@g = external global {}", deep("[1 x ", "]")), false),
        (constant, false),
        (deep("- ", ""), true),
    ] {
        let error = compile(&text, is_mir, OptLevel::O0).unwrap_err();
        assert!(error.message().contains("nested deeper than the limit"), "{error}");
    }
}

/// Too many for the optimising allocator, and for regalloc2's checker, whose time grows with their square.
#[test]
fn ten_thousand_values_can_be_live_at_once() {
    let count = 10_000;
    let loads = (0..count).map(|at| format!("%l{at} = load volatile i32, ptr %p\n"));
    let sums = (0..count).map(|at| format!("%v{} = add i32 %v{at}, %l{at}\n", at + 1));
    let text = format!(
        "define i32 @main() {{\n%p = alloca i32\nstore i32 3, ptr %p\n%v0 = sub i32 0, {}\n{}ret i32 %v{count}\n}}",
        3 * count,
        loads.chain(sums).collect::<String>()
    );
    let folder = scratch();
    let [input, object] = ["f.ll", "f.o"].map(|name| folder.path().join(name));
    std::fs::write(&input, text).unwrap();
    for machine in MACHINES {
        run(&mut machine.compile(tool(command_path()), "-O2", &input, &object));
        run(&mut machine.link(&[&object], &[]));
    }
}

/// A struct that a front end passes in words can have this many.
#[test]
fn a_function_can_have_more_parameters_than_16_bits_count() {
    let params: Vec<_> = (0..70_000).map(|index| format!("i32 %p{index}")).collect();
    let text = format!("define i32 @f({}) {{ ret i32 %p69999 }}", params.join(", "));
    let module = Module::parse(&Text::llvm_ir("f.ll", &text)).unwrap();
    let args: Vec<_> = (0..70_000).collect();
    assert_eq!(Interpreter::new(&module).unwrap().call("f", &args).unwrap(), [Some(69_999)]);
    let mut options = checked(OptLevel::O2);
    options.verify = false;
    let assembly = Compiler::new(options).unwrap().compile(&module, Format::Assembly).unwrap();
    assert!(String::from_utf8(assembly).unwrap().contains(&format!("{}(", 8 + 8 * (69_999 - 6))));
}
