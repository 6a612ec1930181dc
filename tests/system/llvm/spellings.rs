//! LLVM's grammar, as other producers and people write it.

use super::*;

fn object(machine: &Machine, text: &str) -> Vec<u8> {
    let text = Text::llvm_ir("in.ll", text).for_target(machine.target());
    Compiler::new(checked(OptLevel::O2)).unwrap().compile_text(&text, Format::Object).unwrap()
}

/// The text without its comments, with `blank` for each run of blanks that is not in a string.
fn respaced(text: &str, blank: &str) -> String {
    let mut out = String::new();
    for line in text.lines() {
        for (index, part) in line.split('"').enumerate() {
            let (code, has_comment) = part.split_once(';').map_or((part, false), |(code, _)| (code, true));
            match index % 2 {
                0 => out += &code.replace(' ', blank),
                _ => out += &format!("\"{part}\""),
            }
            if has_comment && index % 2 == 0 {
                break;
            }
        }
        out += blank;
    }
    out
}

#[test]
fn line_breaks_and_comments_mean_nothing() {
    let folder = scratch();
    let ir = folder.path().join("in.ll");
    for source in ["exceptions.cpp", "builtins.c", "library-and-data.c", "vector-expressions.ll", "masked.ll"]
    {
        let path = in_repository("tests/cases/run").join(source);
        if source.ends_with(".ll") {
            std::fs::copy(path, &ir).unwrap();
        } else {
            run(X86_64.clang("-O2").arg("-g").arg(path).arg("-o").arg(&ir));
        }
        let text = std::fs::read_to_string(&ir).unwrap();
        let expected = object(&X86_64, &text);
        for blank in [" ", "\n", "\t\r\n", " ; } \" define\n", " /* } \" ;\n */ "] {
            assert!(object(&X86_64, &respaced(&text, blank)) == expected, "{source} with {blank:?}");
        }
    }
}

#[test]
fn clang_14_is_read() {
    let folder = scratch();
    let ir = folder.path().join("in.ll");
    for (source, level) in
        [("library-and-data.c", "-O0"), ("library-and-data.c", "-O2"), ("exceptions.cpp", "-O2")]
    {
        let path = in_repository("tests/cases/run").join(source);
        let object = folder.path().join("in.o");
        let flags = [level, "-g", "-w", "-fPIC", "-c"];
        run(tool("clang-14").args(flags).args(["-S", "-emit-llvm"]).arg(&path).arg("-o").arg(&ir));
        run(tool("clang-14").args(flags).arg(&path).arg("-o").arg(&object));
        let expected = run(&mut X86_64.link(&[&object], &["-lstdc++"]));
        for level in ALL_LEVELS {
            run(&mut X86_64.mirlin(level, &ir, &object));
            assert_eq!(run(&mut X86_64.link(&[&object], &["-lstdc++"])), expected, "{source} {level}");
        }
    }
}

#[test]
fn every_constant_expression() {
    const START: &str = "ptrtoint (ptr @array to i32)";
    const THIRD: &str = "ptrtoint (ptr getelementptr inbounds ([8 x i32], ptr @array, i32 0, i32 3) to i32)";
    let expressions = [
        format!("sub (i32 {THIRD}, i32 {START})"),
        format!("sub nuw (i32 add nsw (i32 {START}, i32 5), i32 {START})"),
        format!("xor (i32 xor (i32 {START}, i32 9), i32 {START})"),
        "trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @array, i64 7) to i64), i64 ptrtoint (ptr @array to i64)) to i32)".to_owned(),
        "ptrtoint (ptr getelementptr ({i8, double}, ptr null, i32 1, i32 1) to i32)".to_owned(),
        "ptrtoint (ptr inttoptr (i16 -1 to ptr) to i32)".to_owned(),
        "bitcast (float 1.5 to i32)".to_owned(),
        "bitcast (<2 x i16> <i16 1, i16 2> to i32)".to_owned(),
        "extractelement (<2 x i32> insertelement (<2 x i32> <i32 1, i32 2>, i32 7, i32 1), i32 1)".to_owned(),
        "extractelement (<2 x i32> shufflevector (<2 x i32> <i32 1, i32 2>, <2 x i32> splat (i32 3), <2 x i32> <i32 2, i32 1>), i32 0)".to_owned(),
        "add (i32 u0xFF, i32 s0xF0)".to_owned(),
        "trunc (i128 add (i128 340282366920938463463374607431768211455, i128 3) to i32)".to_owned(),
    ];
    let prints: String = expressions
        .iter()
        .map(|value| format!("call i32 (ptr, ...) @printf(ptr @format, i32 {value})\n"))
        .collect();
    let text = format!(
        r#"@array = global [8 x i32] zeroinitializer
        @format = constant [4 x i8] c"%d\0A\00"
        declare i32 @printf(ptr, ...)
        define i32 @main() {{ {prints} ret i32 0 }}"#
    );
    for machine in MACHINES {
        assert!(agrees_with_llc(machine, &text).starts_with("12\n5\n9\n7\n"));
    }
}
