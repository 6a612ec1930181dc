//! The optional features of x86-64: who chooses them, and that code has just those that were chosen.

use mirlin::*;
use std::path::Path;
use support::*;

const FLOOR: &str =
    "define double @f(double %a) ATTRIBUTES { %r = call double @llvm.floor.f64(double %a)  ret double %r }";

fn assembly(text: &Text<'_>, level: OptLevel) -> String {
    let bytes = Compiler::new(checked(level)).unwrap().compile_text(text, Format::Assembly).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn each_processor_has_the_features_that_clang_gives_it() {
    let table = &mirlin_x86_64::ISA.features;
    let help = attempt(tool("llc-22").args(["-mtriple=x86_64", "-mcpu=help"]));
    let help = String::from_utf8_lossy(&help.stderr).into_owned() + &String::from_utf8_lossy(&help.stdout);
    let mut known = Vec::new();
    for name in help
        .lines()
        .filter(|line| line.contains("Select the"))
        .flat_map(|line| line.split_whitespace().next())
    {
        // It refuses the 32-bit ones, and some other spellings.
        let flags = ["--target=x86_64-linux-gnu", &format!("-march={name}"), "-dM", "-E", "-xc", "/dev/null"];
        let Ok(macros) = output_of(tool("clang-22").args(flags)) else { continue };
        for feature in table.features {
            let defined = macros.contains(&match feature.name {
                "cx16" => "COMPARE_AND_SWAP_16 1".to_owned(),
                name => format!("__{}__ 1", name.to_uppercase().replace('.', "_")),
            });
            assert_eq!(
                table.processor(name).added.contains(feature.bits),
                defined,
                "{name}: {}",
                feature.name
            );
        }
        known.push(name);
    }
    for name in table.processors.iter().flat_map(|row| row.0.split(' ')) {
        assert!(known.contains(&name), "{name}");
    }
}

/// qemu faults on an instruction that its model lacks.
#[test]
fn code_runs_on_the_processor_that_it_is_for_and_not_on_the_one_before() {
    let models = [
        ("x86-64", "Opteron_G1"),
        ("core2", "Conroe"),
        ("penryn", "Penryn"),
        ("x86-64-v2", "Nehalem"),
        ("x86-64-v3", "Haswell"),
    ];
    let source = in_repository("tests/programs/features.c");
    let folder = scratch();
    let object = folder.path().join("features.o");
    let on = |model: &str, program: &Path| output_of(tool("qemu-x86_64").args(["-cpu", model]).arg(program));
    let expected = X86_64.printed_by_llc(&X86_64.ir_of(&source, "-O0", &[]), "-O0", &[]);
    for (index, (processor, model)) in models.into_iter().enumerate() {
        for level in ["-O0", "-O2", "-O3"] {
            run(&mut X86_64.mirlin(
                level,
                &X86_64.ir_of(&source, level, &[&format!("-march={processor}")]),
                &object,
            ));
            X86_64.link(&[&object], &[]);
            let program = &object.with_extension("exe");
            assert_eq!(on(model, program).as_ref(), Ok(&expected), "{processor} {level}");
            if let Some(&(_, older)) = models[..index].last() {
                assert!(on(older, program).is_err(), "{processor} {level} has nothing that {older} lacks");
            }
        }
    }
}

#[test]
fn the_command_and_the_attributes_combine_as_in_llc() {
    let folder = scratch();
    let file = folder.path().join("floor.ll");
    let attributes = [
        "",
        r#""target-cpu"="x86-64""#,
        r#""target-cpu"="penryn""#,
        r#""target-features"="+avx2""#,
        r#""target-features"="-ssse3""#,
        r#""target-cpu"="haswell" "target-features"="-sse4.2""#,
        r#""target-cpu"="haswell" "target-features"="-sse3,+fma""#,
    ];
    let commands =
        [("", ""), ("haswell", ""), ("", "+sse4.1"), ("haswell", "-sse4.1"), ("core2", "+avx,-sse4.2")];
    for (attributes, (name, list)) in
        attributes.into_iter().flat_map(|own| commands.map(|command| (own, command)))
    {
        let ir = FLOOR.replace("ATTRIBUTES", attributes);
        std::fs::write(&file, &ir).unwrap();
        let mut llc = tool("llc-22");
        llc.args([
            "-mtriple=x86_64-linux-gnu",
            &format!("-mcpu={name}"),
            &format!("-mattr={list}"),
            "-o",
            "-",
        ]);
        let expected = run(llc.arg(&file)).contains("roundsd");
        let text = Text::llvm_ir("floor.ll", &ir).for_target(X86_64.target()).for_processor(name, list);
        for level in OPT_LEVELS {
            assert_eq!(
                assembly(&text, level).contains("roundsd"),
                expected,
                "{attributes} {name} {list} {level:?}"
            );
        }
    }
}

#[test]
fn mir_text_and_the_builder_keep_a_choice() {
    let mut module = Module::new(X86_64.target());
    let signature = Signature::new([Param::F64], [Param::F64]);
    for (name, list) in [("f", "+avx2,-sse4.2"), ("g", "+sse5")] {
        let mut b = FunctionBuilder::new(
            &module.declare_function(name, signature.clone(), Linkage::External).unwrap(),
        );
        b.choose_features(list);
        let a = b.param(0);
        let floor = b.ffloor(a);
        b.ret(&[floor]);
        match module.define_function(b) {
            Ok(()) => assert_eq!(name, "f"),
            Err(error) => assert!(error.message().contains("'+sse5' is not a feature"), "{error}"),
        }
    }
    let text = module.to_string();
    assert!(
        text.contains("features: '-sse4.2,-avx,-avx2,-fma,-f16c,-avx512f,+sse3,+ssse3,+sse4.1'"),
        "{text}"
    );
    assert_eq!(Module::parse(&Text::mir("f.mir", &text)).unwrap().to_string(), text);
    assert!(assembly(&Text::mir("f.mir", &text), OptLevel::O0).contains("roundsd"));
    let error = Module::parse(&Text::mir("f.mir", &text.replace("+sse3", "+sse5"))).err().unwrap();
    assert!(error.message().contains("'+sse5' is not a feature"), "{error}");
}

#[test]
fn a_function_is_inlined_only_where_its_features_are() {
    let callee =
        FLOOR.replace("define", "define internal").replace("ATTRIBUTES", r#""target-features"="+sse4.1""#);
    for (features, is_inlined) in [("", false), ("+ssse3", false), ("+sse4.1", true), ("+avx", true)] {
        let ir = format!(
            r#"{callee} define double @g(double %a) "target-features"="{features}" {{
                %r = call double @f(double %a)  %s = fadd double %r, %a  ret double %s }}"#
        );
        let code = assembly(&Text::llvm_ir("in.ll", &ir).for_target(X86_64.target()), OptLevel::O3);
        assert!(code.contains("roundsd") && code.contains("call") != is_inlined, "{features}: {code}");
    }
}

/// The C library's `floor` is replaced, so the result tells which was used.
#[test]
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn the_jit_has_the_features_of_this_machine_unless_it_is_told_otherwise() {
    extern "C" fn marked(_: f64) -> f64 {
        -1.0
    }
    assert!(std::arch::is_x86_feature_detected!("sse4.1"));
    let host = Target::host().unwrap();
    let cases = [
        (host, "", 2.0),
        (host, r#""target-cpu"="x86-64""#, 2.0),
        (host, r#""target-features"="-sse4.1""#, -1.0),
        (host.with_features("-ssse3"), "", -1.0),
        (host.with_processor("x86-64"), "", -1.0),
        (host.with_processor("x86-64").with_processor("native"), "", 2.0),
        (host.with_processor("x86-64"), r#""target-cpu"="penryn""#, 2.0),
    ];
    for (index, (target, attributes, expected)) in cases.into_iter().enumerate() {
        let ir = FLOOR.replace("ATTRIBUTES", attributes);
        let module = Module::parse(&Text::llvm_ir("in.ll", &ir).for_target(target)).unwrap();
        for (level, lazy) in OPT_LEVELS.into_iter().flat_map(|level| [(level, false), (level, true)]) {
            let mut jit = Jit::new(checked(level)).unwrap();
            jit.set_lazy(lazy);
            jit.define_symbol("floor", marked as *const u8);
            jit.load(&module).unwrap();
            // SAFETY: that is its signature.
            let f: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(jit.address("f").unwrap()) };
            assert_eq!(f(2.5), expected, "case {index}, {level:?}, lazy: {lazy}");
        }
    }
}
