//! Each intrinsic gives what llc's code gives, on seeded values.

use mirlin::*;
use mirlin_mir::Intrinsic;
use std::fmt::Write;
use support::*;

/// The lanes of what `T` stands for, their bits, and whether they are floats.
type Family = (u32, u32, bool);

fn type_of(letter: char, (lanes, bits, is_float): Family) -> String {
    let scalar = |bits: u32, is_float: bool| match (is_float, bits) {
        (true, 32) => "float".to_owned(),
        (true, _) => "double".to_owned(),
        _ => format!("i{bits}"),
    };
    let vector = |lanes: u32, bits: u32, is_float: bool| format!("<{lanes} x {}>", scalar(bits, is_float));
    let filled =
        |bits: u32, is_float: bool| vector((128 << u32::from(letter.is_uppercase())) / bits, bits, is_float);
    match letter {
        'b' | 'B' => filled(8, false),
        'w' | 'W' => filled(16, false),
        'd' | 'D' | 'f' | 'F' => filled(32, matches!(letter, 'f' | 'F')),
        'q' | 'Q' | 'g' | 'G' => filled(64, matches!(letter, 'g' | 'G')),
        'h' => vector(4, 16, false),
        'T' => vector(lanes, bits, is_float),
        'L' => vector(lanes, 2 * bits, false),
        'P' => vector(lanes / 2, 2 * bits, false),
        'Y' => vector(lanes * bits / 8, 8, false),
        'S' => scalar(bits.max(32), is_float),
        'R' => scalar((2 * bits).max(32), false),
        'y' | 'c' | 'p' => scalar(8, false),
        'i' | 'k' | 'n' => scalar(32, false),
        _ => scalar(64, false),
    }
}

/// With `number` for each immediate, and unless `loads` for a last input of 32 bits too.
fn function(index: usize, row: &Intrinsic, family: Family, (number, loads): (u8, bool)) -> String {
    let mut text = format!("define void @f{index}(ptr %to, ptr %from) #0 {{\n");
    let mut arguments = Vec::new();
    for (place, letter) in row.types.chars().skip(1).enumerate() {
        let ty = type_of(letter, family);
        writeln!(text, "%p{place} = getelementptr <4 x i64>, ptr %from, i64 {place}  %v{place} = load {ty}, ptr %p{place}").unwrap();
        arguments.push(match letter {
            'p' => format!("i8 {}", number % 32),
            'c' => format!("i8 {}", number as i8),
            'k' => format!("i32 {}", number % 16),
            'n' if row.name.ends_with("xar") => format!("i64 {}", number % 64),
            'n' => format!("i32 {}", 1 + u32::from(number) % (family.1 - 1)),
            'T' if place > 0 && row.name.ends_with("sqshlu") => format!("{ty} splat (i{} 3)", family.1),
            'i' if !loads && place > 0 => format!("i32 {number}"),
            _ => format!("{ty} %v{place}"),
        });
    }
    let gives_integers = ["neon.fcvt", "neon.fac"].iter().any(|part| row.name.contains(part));
    let result =
        type_of(row.types.chars().next().unwrap(), (family.0, family.1, family.2 && !gives_integers));
    // The upper bits of a narrow reduction are not defined.
    let kept = match row.types.as_bytes()[0] {
        b'S' if family.1 < 32 => format!("%s = trunc i32 %r to i{0}  store i{0} %s", family.1),
        b'R' if family.1 < 16 => "%s = trunc i32 %r to i16  store i16 %s".to_owned(),
        _ => format!("store {result} %r"),
    };
    text + &format!(
        "%r = call {result} @llvm.{}({})  {kept}, ptr %to  ret void }}\n",
        row.name,
        arguments.join(", ")
    )
}

/// The types that NEON has for an intrinsic.
fn families(row: &Intrinsic) -> Vec<Family> {
    let name = row.name.rsplit('.').next().unwrap();
    let widths: &[u32] = match name {
        _ if !row.types.contains('T') => return vec![(8, 8, false)],
        _ if name.starts_with('f') => return vec![(2, 32, true), (4, 32, true), (2, 64, true)],
        "pmul" | "pmull" | "tbl1" | "tbx1" => &[8],
        "sdot" | "udot" | "urecpe" | "ursqrte" => &[32],
        _ if name.contains("dmul") || name.contains("dml") => &[16, 32],
        "addp" | "suqadd" | "usqadd" | "sqabs" | "sqneg" | "vsli" | "vsri" | "saddv" | "uaddv" | "abs" => {
            &[8, 16, 32, 64]
        }
        _ if name.contains("shl") || name.contains("qadd") || name.contains("qsub") => &[8, 16, 32, 64],
        _ => &[8, 16, 32],
    };
    let lengths: &[u32] = if row.types.contains('L') {
        &[64]
    } else if row.name.contains("crypto") {
        &[128]
    } else {
        &[64, 128]
    };
    let all = widths.iter().flat_map(|&bits| lengths.iter().map(move |length| (length / bits, bits, false)));
    all.filter(|family| family.0 > 1).collect()
}

fn each_gives_what_llc_gives(
    machine: &Machine,
    rows: impl Iterator<Item = &'static Intrinsic>,
    attributes: &str,
) {
    let (mut ir, mut table) = (String::new(), Vec::new());
    for row in rows {
        let count = if row.types[1..].contains(['p', 'c', 'k', 'i', 'n']) { 5 } else { 1 };
        let variants = &[(1, true), (2, false), (11, false), (37, false), (0xf4, false)][..count];
        for (family, &variant) in
            families(row).into_iter().flat_map(|family| variants.iter().map(move |variant| (family, variant)))
        {
            let index = table.len();
            ir += &function(index, row, family, variant);
            let name = format!("{} {family:?} {}", row.name, variant.0);
            writeln!(ir, "@n{index} = private constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
            table.push(format!("ptr @n{index}, ptr @f{index}"));
        }
    }
    writeln!(ir, "@table = constant [{} x ptr] [{}, ptr null]", 2 * table.len() + 1, table.join(", "))
        .unwrap();
    writeln!(ir, "attributes #0 = {{ {attributes} }}").unwrap();

    let folder = scratch();
    let [input, object, stopped] = ["all.ll", "all.o", "all.mir"].map(|name| folder.path().join(name));
    std::fs::write(&input, ir).unwrap();
    let driver = in_repository("tests/programs/intrinsics.c");
    let printed = || run(&mut machine.link(&[&object, &driver], &[]));
    run(&mut machine.llc("-O1", &input, &object));
    let expected = printed();
    assert_eq!(expected.lines().count(), table.len());
    run(machine.mirlin("-O2", &input, &stopped).arg("-stop-after=irtranslator"));
    for (level, input) in [("-O0", &input), ("-O2", &input), ("-O3", &input), ("-O2", &stopped)] {
        run(&mut machine.mirlin(level, input, &object));
        let ours = printed();
        let wrong: Vec<_> = expected.lines().zip(ours.lines()).filter(|(line, own)| line != own).collect();
        assert!(wrong.is_empty() && ours.len() == expected.len(), "{level}: {wrong:#?}");
    }
}

#[test]
fn each_of_x86_gives_what_llc_gives() {
    // qemu 7.2 lacks these, and so do many servers. There only llvm-mc checks their rows.
    let processor = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let can_run = |row: &&Intrinsic| match row.name {
        name if name.starts_with("x86.sha") => processor.contains("sha_ni"),
        name if name.starts_with("x86.aesni") && name.ends_with(".256") => processor.contains("vaes"),
        name => name != "x86.pclmulqdq.256" || processor.contains("vpclmulqdq"),
    };
    let rows = mirlin_x86_64::ISA.intrinsics.iter().filter(can_run);
    each_gives_what_llc_gives(
        &X86_64,
        rows.clone(),
        r#""target-cpu"="haswell" "target-features"="+aes,+sha,+vaes,+vpclmulqdq""#,
    );
    let without_avx = rows.filter(|row| {
        !["avx", "fma", "cvtps2ph", ".256", ".cmp."].iter().any(|part| row.name.contains(part))
    });
    each_gives_what_llc_gives(
        &X86_64,
        without_avx,
        r#""target-cpu"="westmere" "target-features"="+aes,+sha,+bmi,+bmi2""#,
    );
}

#[test]
fn each_of_aarch64_gives_what_llc_gives() {
    let attributes = r#""target-features"="+aes,+sha2,+sha3,+crc,+rdm,+dotprod""#;
    each_gives_what_llc_gives(&AARCH64, mirlin_aarch64::ISA.intrinsics.iter(), attributes);
}

/// Those that are no rows, as C's headers reach them.
#[test]
fn the_others_give_what_llc_gives() {
    let folder = scratch();
    let object = folder.path().join("headers.o");
    for (machine, flag) in [(&X86_64, "-march=haswell"), (&AARCH64, "-march=armv8.2-a")] {
        for level in ALL_LEVELS {
            let ir = machine.ir_of(&in_repository("tests/programs/headers.c"), level, &[flag]);
            run(&mut machine.mirlin(level, &ir, &object));
            assert_eq!(
                run(&mut machine.link(&[&object], &[])),
                machine.printed_by_llc(&ir, "-O1", &[]),
                "{level}"
            );
        }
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
        (&X86_64, compare("32"), "input 2 of 'llvm.x86.sse.cmp.ps' must be a constant from 0 to 31"),
        (&X86_64, compare("%p"), "input 2 of 'llvm.x86.sse.cmp.ps' must be a constant from 0 to 31"),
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

/// Few machines have AVX-512, so the measure is llc's code for two halves, and for the truth table plain arithmetic.
#[test]
fn those_of_avx_512_that_keep_to_their_lanes_are_made_of_narrower_ones() {
    let source = r#"#include <immintrin.h>
        #include <stdio.h>
        __attribute__((aligned(64))) unsigned char in[3][64], out[64];
        #ifdef __AVX512F__
        #define EACH(name, ...) { __m512i a = *(__m512i *)in[0], b = *(__m512i *)in[1]; *(__m512i *)out = _mm512_##name(__VA_ARGS__); } show();
        #define TABLE(table) EACH(ternarylogic_epi32, a, b, *(__m512i *)in[2], table)
        #else
        #define EACH(name, ...) for (int i = 0; i < 2; i++) { __m256i a = i[(__m256i *)in[0]], b = i[(__m256i *)in[1]]; i[(__m256i *)out] = _mm256_##name(__VA_ARGS__); } show();
        #define TABLE(table) for (int i = 0; i < 512; i++) out[i / 8] = out[i / 8] >> 1 | (table >> (4 * BIT(0) + 2 * BIT(1) + BIT(2)) & 1) << 7; show();
        #define BIT(input) (in[input][i / 8] >> i % 8 & 1)
        #endif
        static void show(void) { for (int i = 0; i < 64; i++) printf("%02x", out[i]); puts(""); }
        int main(void) {
          for (int i = 0; i < 192; i++) in[i / 64][i % 64] = i * i * 37 >> 3;
          EACH(shuffle_epi8, a, b) EACH(madd_epi16, a, b) EACH(maddubs_epi16, a, b) EACH(sad_epu8, a, b) EACH(packs_epi32, a, b)
          EACH(srai_epi16, a, in[0][9] % 8) EACH(sll_epi32, a, (__m128i){3}) EACH(srlv_epi64, a, b & 63)
          TABLE(0x96) TABLE(0xca) TABLE(0x01) TABLE(0xe8) TABLE(0x2d) TABLE(0xff)
        }"#;
    let folder = scratch();
    let [c, object] = ["in.c", "in.o"].map(|name| folder.path().join(name));
    std::fs::write(&c, source).unwrap();
    let expected = X86_64.printed_by_llc(&X86_64.ir_of(&c, "-O0", &["-mavx2"]), "-O0", &[]);
    for level in LEVELS {
        run(&mut X86_64.mirlin(level, &X86_64.ir_of(&c, level, &["-march=x86-64-v4"]), &object));
        assert_eq!(run(&mut X86_64.link(&[&object], &[])), expected, "{level}");
    }
}
