//! The conventions that a feature or an attribute chooses. Each half of a program meets the other as llc builds it.

use mirlin::*;
use support::*;

fn halves_agree(machine: &Machine, source: &str, flag: &str) {
    let source = in_repository(source);
    let folder = scratch();
    let objects = ["main.o", "callees.o"].map(|name| folder.path().join(name));
    let printed = || run(&mut machine.link(&[&objects[0], &objects[1]], &[]));
    for level in ALL_LEVELS {
        let parts = ["-DMAIN", "-DCALLEES"].map(|part| machine.ir_of(&source, level, &[flag, part]));
        let by_llc = |index: usize| run(&mut machine.llc(level, &parts[index], &objects[index]));
        _ = [0, 1].map(by_llc);
        let expected = printed();
        for index in [0, 1] {
            run(&mut machine.mirlin(level, &parts[index], &objects[index]));
            assert_eq!(printed(), expected, "{} {flag} {level} {index}", machine.triple);
            by_llc(index);
        }
    }
}

#[test]
fn with_avx_vectors_of_256_bits_travel_in_one_register() {
    for flag in ["-mavx", "-mavx2"] {
        halves_agree(&X86_64, "tests/programs/wide_calls.c", flag);
    }
}

#[test]
fn a_callee_keeps_what_its_convention_promises() {
    for machine in [&X86_64, &AARCH64] {
        halves_agree(machine, "tests/programs/rare_calls.c", "-g");
    }
}

#[test]
fn a_lazy_function_gets_the_upper_halves_of_its_arguments() {
    let ir = r#"
        define <4 x i64> @twice(<4 x i64> %a) #0 { %r = add <4 x i64> %a, %a  ret <4 x i64> %r }
        define i32 @main() #0 {
            %v = call <4 x i64> @twice(<4 x i64> <i64 1, i64 2, i64 3, i64 21>)
            %l = extractelement <4 x i64> %v, i32 3  %r = trunc i64 %l to i32  ret i32 %r }
        attributes #0 = { noinline "target-features"="+avx2" }"#;
    let mut jit = Jit::new(checked(OptLevel::O0)).unwrap();
    jit.set_lazy(true);
    jit.load(&Module::parse(&Text::llvm_ir("lazy.ll", ir)).unwrap()).unwrap();
    // SAFETY: that is the signature of `main`.
    let main: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("main").unwrap()) };
    assert_eq!(main(), 42);
}

#[test]
fn what_has_no_place_is_refused_by_name() {
    let many = ["i64"; 11].join(", ");
    for (machine, header, expected) in [
        (&MIPS, "preserve_mostcc void @f()", "'preserve_mostcc' is not supported on this target"),
        (&AARCH64, "win64cc void @f()", "'win64cc' is not supported on this target"),
        (&X86_64, "win64cc void @f(i128)", "more than a word"),
        (&X86_64, "win64cc void @f(i32, ...)", "variadic"),
        (&X86_64, &format!("preserve_nonecc void @f({many})"), "so many parameters"),
        (&X86_64, r#"void @f(<6 x float>) "target-features"="+avx""#, "passing a <6 x s32>"),
        (&X86_64, r#"void @f(<16 x float>) "target-cpu"="skx""#, "'+avx512f'"),
    ] {
        let ir = format!("define {header} {{ ret void }}");
        for level in OPT_LEVELS {
            let text = Text::llvm_ir("in.ll", &ir).for_target(machine.target());
            let error =
                Compiler::new(checked(level)).unwrap().compile_text(&text, Format::Object).unwrap_err();
            assert!(error.message().contains(expected), "{error}");
        }
    }
}

#[test]
fn a_function_s_own_features_choose_its_convention_whatever_the_module_has() {
    let compiled = |ir: &str, processor: &str, features: &str| {
        let text = Text::llvm_ir("in.ll", ir).for_target(X86_64.target()).for_processor(processor, features);
        String::from_utf8(
            Compiler::new(checked(OptLevel::O2)).unwrap().compile_text(&text, Format::Assembly).unwrap(),
        )
        .unwrap()
    };
    for (own, processor, is_wide) in
        [("+avx", "", true), ("+avx", "x86-64-v2", true), ("", "haswell", true), ("-avx", "haswell", false)]
    {
        let ir = format!(
            r#"define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) "target-features"="{own}" {{ ret <8 x i32> %b }}"#
        );
        assert_eq!(compiled(&ir, processor, "").contains("%ymm1, %ymm0"), is_wide, "{own} {processor}");
    }
    for (features, is_soft) in [
        ("+soft-float,+sse2", true),
        ("-sse2,+sse", true),
        ("-sse,+sse2", false),
        ("+soft-float,-soft-float", false),
    ] {
        let ir = "define void @f(ptr %p) { %a = load double, ptr %p  %b = fadd double %a, %a  store double %b, ptr %p  ret void }";
        assert_eq!(compiled(ir, "", features).contains("__adddf3"), is_soft, "{features}");
    }
}
