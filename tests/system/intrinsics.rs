//! Each intrinsic of x86-64 gives what llc's code gives, on seeded values.

use mirlin::*;
use mirlin_mir::Intrinsic;
use std::fmt::Write;
use support::*;

fn type_of(letter: char) -> &'static str {
    match letter {
        'b' => "<16 x i8>",
        'w' => "<8 x i16>",
        'd' => "<4 x i32>",
        'q' => "<2 x i64>",
        'f' => "<4 x float>",
        'g' => "<2 x double>",
        'y' | 'c' | 'p' => "i8",
        'i' | 'k' => "i32",
        _ => "i64",
    }
}

/// With `number` for each immediate, and unless `loads` for a last input of 32 bits too.
fn function(index: usize, row: &Intrinsic, number: u8, loads: bool) -> String {
    let mut text = format!("define void @f{index}(ptr %to, ptr %from) #0 {{\n");
    let mut arguments = Vec::new();
    for (place, letter) in row.types.chars().skip(1).enumerate() {
        let ty = type_of(letter);
        writeln!(text, "%p{place} = getelementptr <2 x i64>, ptr %from, i64 {place}  %v{place} = load {ty}, ptr %p{place}").unwrap();
        arguments.push(match letter {
            'p' => format!("i8 {}", number % 8),
            'c' => format!("i8 {}", number as i8),
            'k' => format!("i32 {}", number % 16),
            'i' if !loads && place > 0 => format!("i32 {number}"),
            _ => format!("{ty} %v{place}"),
        });
    }
    let result = type_of(row.types.chars().next().unwrap());
    text + &format!(
        "%r = call {result} @llvm.{}({})  store {result} %r, ptr %to  ret void }}\n",
        row.name,
        arguments.join(", ")
    )
}

#[test]
fn each_gives_what_llc_gives() {
    // qemu 7.2 lacks SHA, and so do many servers. There only llvm-mc checks those rows.
    let has_sha = std::fs::read_to_string("/proc/cpuinfo").unwrap().contains("sha_ni");
    let rows = mirlin_x86_64::ISA.intrinsics.iter().filter(|row| has_sha || !row.name.starts_with("x86.sha"));
    let variants = |row: &'static Intrinsic| {
        let count = if row.types[1..].contains(['p', 'c', 'k', 'i']) { 5 } else { 1 };
        [(1, true), (2, false), (11, false), (37, false), (0xf4, false)]
            .into_iter()
            .take(count)
            .map(move |variant| (row, variant))
    };
    let (mut ir, mut table) = (String::new(), Vec::new());
    for (index, (row, (number, loads))) in rows.flat_map(variants).enumerate() {
        ir += &function(index, row, number, loads);
        let name = format!("{} {number}", row.name);
        writeln!(ir, "@n{index} = private constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
        table.push(format!("ptr @n{index}, ptr @f{index}"));
    }
    writeln!(ir, "@table = constant [{} x ptr] [{}, ptr null]", 2 * table.len() + 1, table.join(", "))
        .unwrap();
    ir += r#"attributes #0 = { "target-cpu"="haswell" "target-features"="+aes,+sha,+pclmul" }"#;

    let folder = scratch();
    let [input, object, stopped] = ["all.ll", "all.o", "all.mir"].map(|name| folder.path().join(name));
    std::fs::write(&input, ir).unwrap();
    let driver = in_repository("tests/programs/intrinsics.c");
    let printed = || run(&mut X86_64.link(&[&object, &driver], &[]));
    run(&mut X86_64.llc("-O0", &input, &object));
    let expected = printed();
    assert_eq!(expected.lines().count(), table.len());
    run(X86_64.mirlin("-O2", &input, &stopped).arg("-stop-after=irtranslator"));
    for (level, input) in [("-O0", &input), ("-O2", &input), ("-O3", &input), ("-O2", &stopped)] {
        run(&mut X86_64.mirlin(level, input, &object));
        let ours = printed();
        let wrong: Vec<_> = expected.lines().filter(|&line| !ours.lines().any(|own| own == line)).collect();
        assert_eq!(wrong, [""; 0], "{level}");
    }
}

#[test]
fn a_wrong_use_is_refused_by_name() {
    let compare = |predicate: &str| {
        format!("define <4 x float> @f(<4 x float> %a, i8 %p) {{
            %r = call <4 x float> @llvm.x86.sse.cmp.ps(<4 x float> %a, <4 x float> %a, i8 {predicate})  ret <4 x float> %r }}")
    };
    let short =
        "define i32 @f(<8 x i8> %a) { %r = call i32 @llvm.x86.sse2.pmovmskb.128(<8 x i8> %a)  ret i32 %r }";
    for (machine, ir, expected) in [
        (&X86_64, compare("8"), "input 2 of 'llvm.x86.sse.cmp.ps' must be a constant from 0 to 7"),
        (&X86_64, compare("%p"), "input 2 of 'llvm.x86.sse.cmp.ps' must be a constant from 0 to 7"),
        (&X86_64, short.to_owned(), "input 0 of 'llvm.x86.sse2.pmovmskb.128' must have type <16 x s8>"),
        (&AARCH64, compare("1"), "the intrinsic 'llvm.x86.sse.cmp.ps' is not supported"),
    ] {
        let error = Module::parse(&Text::llvm_ir("in.ll", &ir).for_target(machine.target())).err().unwrap();
        assert!(error.message().contains(expected), "{error}");
    }
}

/// Hoisted out of its branch, the instruction could run on a processor that lacks it.
#[test]
fn the_optimiser_inlines_one_and_leaves_it_behind_its_test() {
    let ir = "
        define internal i32 @step(i32 %a) { %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 %a)  ret i32 %r }
        define i32 @f(i1 %has, i32 %a) {
            br i1 %has, label %yes, label %end
          yes: %r = call i32 @step(i32 %a)  br label %end
          end: %s = phi i32 [%r, %yes], [%a, %0]  ret i32 %s }";
    let text = Text::llvm_ir("in.ll", ir).for_target(X86_64.target());
    let code = Compiler::new(checked(OptLevel::O3)).unwrap().compile_text(&text, Format::Assembly).unwrap();
    let code = String::from_utf8(code).unwrap();
    assert!(!code.contains("call") && code.find("\tj").unwrap() < code.find("crc32").unwrap(), "{code}");
}
