//! What kernels, firmware and distributions ask for beside features: fewer registers, other models of memory, floats and linking.

use std::path::Path;
use support::*;

fn prints(machine: &Machine, inputs: &[&Path]) -> String {
    run(&mut machine.link(inputs, &[]))
}

fn disassembly(object: &Path) -> String {
    run(tool("llvm-objdump-22").args(["-d", "--no-show-raw-insn"]).arg(object))
}

fn has_word(code: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    code.lines()
        .filter_map(|line| line.split_once(':'))
        .flat_map(|line| line.1.split(|c: char| !c.is_alphanumeric()))
        .any(is_wanted)
}

#[test]
fn restricted_code_computes_the_same_without_what_it_was_denied() {
    let source = in_repository("tests/programs/restricted.c");
    let folder = scratch();
    let [object, runtime] = ["code.o", "runtime.o"].map(|name| folder.path().join(name));
    let is_float: fn(&str) -> bool =
        |word| word.strip_prefix(['v', 'q', 'd', 's']).is_some_and(|rest| rest.parse::<u8>().is_ok());
    for (machine, list, is_denied) in [
        (&X86_64, "+soft-float,-sse,-x87", (|word| word.contains("xmm")) as fn(&str) -> bool),
        (&AARCH64, "-fp-armv8,-neon", is_float),
        (&AARCH64, "-fp-armv8,-neon,+strict-align", is_float),
        (&AARCH64, "+reserve-x9,+reserve-x20,+strict-align", |word| {
            matches!(word, "x9" | "w9" | "x20" | "w20")
        }),
    ] {
        run(tool(machine.gcc).args(["-c", "-DRUNTIME"]).arg(&source).arg("-o").arg(&runtime));
        for level in ALL_LEVELS {
            let ir = machine.ir_of(&source, level, &["-ffp-contract=off"]);
            run(&mut machine.mirlin(level, &ir, &object));
            assert!(has_word(&disassembly(&object), is_denied) || level == "-O0", "{list} {level}");
            run(machine.mirlin(level, &ir, &object).arg(format!("-mattr={list}")));
            assert!(!has_word(&disassembly(&object), is_denied), "{list} {level}");
            assert_eq!(
                prints(machine, &[&object, &runtime]),
                machine.printed_by_llc(&ir, "-O0", &[]),
                "{list} {level}"
            );
        }
    }
}

#[test]
fn under_strict_alignment_no_access_is_wider_than_its_alignment() {
    let ir = "define i32 @f(ptr %p, ptr %q) {
        %v = load <4 x i32>, ptr %p, align 1  store <4 x i32> %v, ptr %q, align 1
        call void @llvm.memcpy(ptr %q, ptr %p, i64 8, i1 false)
        %a = load i16, ptr %p, align 1  %b = sext i16 %a to i32  ret i32 %b }";
    let folder = scratch();
    let [input, object] = ["in.ll", "in.o"].map(|name| folder.path().join(name));
    std::fs::write(&input, ir).unwrap();
    for level in ALL_LEVELS {
        run(AARCH64.mirlin(level, &input, &object).arg("-mattr=+strict-align"));
        let code = disassembly(&object);
        let mut accesses = code.lines().filter(|line| line.contains("[x")).peekable();
        assert!(accesses.peek().is_some() && accesses.all(|line| line.contains("b\t")), "{code}");
    }
}

#[test]
fn constrained_floats_follow_the_mode_and_raise_what_llc_s_code_does() {
    let folder = scratch();
    let object = folder.path().join("rounding.o");
    for machine in [&X86_64, &AARCH64] {
        for flags in [&["-frounding-math"][..], &["-ffp-model=strict", "-DFLAGS"]] {
            let ir = machine.ir_of(&in_repository("tests/programs/rounding.c"), "-O2", flags);
            let expected = machine.printed_by_llc(&ir, "-O2", &[]);
            for level in ALL_LEVELS {
                run(&mut machine.mirlin(level, &ir, &object));
                let ours = prints(machine, &[&object]);
                let wrong: Vec<_> =
                    ours.lines().zip(expected.lines()).filter(|(own, line)| own != line).collect();
                assert!(ours == expected, "{} {flags:?} {level}: {wrong:?}", machine.triple);
            }
        }
    }
}

/// Builds a C program at each level, and gives `check` the object, from which a program has been linked, and the command that runs it.
fn for_each_level(
    machine: &Machine,
    source: &str,
    flags: &[&str],
    check: impl Fn(&Path, std::process::Command),
) {
    let folder = scratch();
    let [c, ir, object] = ["in.c", "in.ll", "in.o"].map(|name| folder.path().join(name));
    std::fs::write(&c, source).unwrap();
    for level in ALL_LEVELS {
        run(machine.clang(level).args(flags).arg(&c).arg("-o").arg(&ir));
        run(&mut machine.mirlin(level, &ir, &object));
        check(&object, machine.link(&[&object], if flags == ["-pg"] { flags } else { &[] }));
    }
}

#[test]
fn the_loader_resolves_an_ifunc() {
    let source = r#"static int seven(void) { return 7; }
        static void *choose(void) { return seven; }
        static int near(void) __attribute__((ifunc("choose")));
        int far(void) __attribute__((ifunc("choose")));
        int (*volatile kept)(void) = far;
        int main(void) { int (*volatile own)(void) = near; return near() + far() + kept() + own() != 28; }"#;
    for machine in [&X86_64, &AARCH64] {
        for_each_level(machine, source, &[], |_, mut program| _ = run(&mut program));
    }
}

#[test]
fn large_data_lies_out_of_the_way() {
    let source = "static char a[1200u << 20], b[1200u << 20]; char c[100000] = {5}; int small = 1;
        char *volatile p; int main(void) { p = a; p = b + sizeof b - 1; *p = 2; return b[sizeof b - 1] + c[0] + small != 8; }";
    for model in ["-mcmodel=medium", "-mcmodel=large"] {
        for_each_level(&X86_64, source, &[model], |object, mut program| {
            assert!(
                run(tool("readelf").arg("-SW").arg(object))
                    .lines()
                    .any(|line| line.contains(".lbss") && line.contains("WAl"))
            );
            run(&mut program);
        });
    }
}

#[test]
fn gprof_counts_the_calls() {
    let source = "volatile int n; __attribute__((noinline)) int leaf(int a, double b) { return n + a + b; }
        int main(void) { int sum = 0; for (int i = 0; i < 321; i++) sum += leaf(i, 1); return sum != 51681; }";
    for machine in [&X86_64, &AARCH64] {
        for_each_level(machine, source, &["-pg"], |object, mut program| {
            let folder = object.parent().unwrap();
            run(program.current_dir(folder));
            let mut gprof = tool(machine.gcc.replace("gcc", "gprof"));
            let profile = run(gprof.args(["-b", "-p"]).arg(object.with_extension("exe")).current_dir(folder));
            assert!(
                profile.lines().any(|line| line.ends_with("leaf") && line.contains(" 321 ")),
                "{profile}"
            );
        });
    }
}

#[test]
fn dwarf_4_is_valid_and_has_nothing_newer() {
    let source = std::fs::read_to_string(in_repository("tests/programs/restricted.c")).unwrap();
    for_each_level(&X86_64, &source, &["-gdwarf-4"], |object, _| {
        run(tool("llvm-dwarfdump-22").arg("--verify").arg(object));
        let all = run(tool("llvm-dwarfdump-22").arg("--all").arg(object));
        assert!(
            all.contains("version = 0x0004") && !all.contains("0x0005,") && !all.contains("DW_TAG_call_site"),
            "{all}"
        );
    });
}

#[test]
fn bfloat_is_computed_as_llc_does() {
    let source = r#"#include <stdio.h>
        #include <string.h>
        typedef __bf16 four __attribute__((vector_size(8)));
        __attribute__((noinline)) unsigned bits(int unused, __bf16 a) { unsigned short all; memcpy(&all, &a, 2); return all; }
        int main(void) {
          static volatile double inputs[] = {0, -1.5, 1.00390625, 1.003906250001, 1.01171875, 3.4e38, 1e-40, 1e300, 123456.7};
          for (int i = 0; i < 9; i++) {
            __bf16 a = inputs[i], b = (float)inputs[(i + 1) % 9];
            four all = {a, b, b, a};
            printf("%x %x %x %x %x %d %g %d\n", bits(0, a), bits(0, b), bits(0, a + b), bits(0, -a * b), bits(0, all[i % 4]), a < b, (double)a, (int)(__bf16)(i * 77));
          }
        }"#;
    let folder = scratch();
    let [c, object] = ["in.c", "in.o"].map(|name| folder.path().join(name));
    std::fs::write(&c, source).unwrap();
    // llc's code for x86-64 calls helpers that Debian's libgcc lacks, so that for AArch64 is the measure of both.
    let expected = AARCH64.printed_by_llc(&AARCH64.ir_of(&c, "-O0", &[]), "-O0", &[]);
    for (machine, level) in
        [&X86_64, &AARCH64].into_iter().flat_map(|machine| ALL_LEVELS.map(|level| (machine, level)))
    {
        run(&mut machine.mirlin(
            level,
            &machine.ir_of(&c, level, &["-Xclang", "-fbfloat16-excess-precision=none"]),
            &object,
        ));
        assert_eq!(prints(machine, &[&object]), expected, "{} {level}", machine.triple);
    }
}

#[test]
fn a_triple_for_another_system_changes_what_that_lacks() {
    let guarded = "define void @f() sspreq { ret void }";
    let local = "@v = thread_local global i32 0  define ptr @f() { ret ptr @v }";
    let compiled = |triple: &str, ir: &str, level| {
        let text = mirlin::Text::llvm_ir("in.ll", ir).for_target(mirlin::Target::from_triple(triple)?);
        mirlin::Compiler::new(checked(level))?
            .compile_text(&text, mirlin::Format::Assembly)
            .map(|bytes| String::from_utf8(bytes).unwrap())
    };
    for level in OPT_LEVELS {
        for (triple, guard) in [
            ("x86_64-unknown-linux-musl", "%fs:40"),
            ("x86_64-unknown-freebsd14.1", "__stack_chk_guard"),
            ("x86_64-unknown-none", "__stack_chk_guard"),
            ("aarch64-unknown-none-elf", "__stack_chk_guard"),
            ("aarch64-linux-android21", "__stack_chk_guard"),
        ] {
            assert!(compiled(triple, guarded, level).unwrap().contains(guard), "{triple}");
        }
        assert!(
            compiled("aarch64-linux-android", local, level)
                .unwrap_err()
                .message()
                .contains("'v' is not supported before Android 29")
        );
        compiled("aarch64-linux-android29", local, level).unwrap();
    }
}

#[test]
fn the_jit_refuses_an_ifunc_in_a_module_and_in_an_object() {
    use mirlin::*;
    let ir = "@f = ifunc void (), ptr @choose  define ptr @choose() { ret ptr null }";
    let module = Module::parse(&Text::llvm_ir("in.ll", ir)).unwrap();
    let mut jit = Jit::new(checked(OptLevel::O0)).unwrap();
    let object = Compiler::new(checked(OptLevel::O0)).unwrap().compile(&module, Format::Object).unwrap();
    for error in [jit.load(&module).unwrap_err(), jit.load_object(&object).unwrap_err()] {
        assert!(error.message().contains("'f'") && error.kind() == ErrorKind::Unsupported, "{error}");
    }
}
