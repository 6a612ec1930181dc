//! What a system cannot do is refused by name.

use mirlin::*;
use support::*;

const INVOKE: &str = "declare void @g() declare i32 @NAME(...)
    define void @f() personality ptr @NAME { invoke void @g() to label %done unwind label %pad done: ret void pad:";

#[test]
fn llvm_ir() {
    let pad = |personality: &str, rest: &str| format!("{} {rest} }}", INVOKE.replace("NAME", personality));
    let landing = pad("__CxxFrameHandler3", "%x = landingpad { ptr, i32 } cleanup resume { ptr, i32 } %x");
    let cleanup =
        |personality| pad(personality, "%x = cleanuppad within none [] cleanupret from %x unwind to caller");
    let except = pad(
        "__C_specific_handler",
        "%s = catchswitch within none [label %c] unwind to caller c: %p = catchpad within %s [ptr null] catchret from %p to label %done",
    );
    let ifunc = "@f = ifunc void(), ptr @r define ptr @r() { ret ptr null }";
    for (machine, text, message) in [
        (&WINDOWS_MSVC, &landing[..], "'__CxxFrameHandler3' cannot have a landing pad"),
        (&WINDOWS_MSVC, &except, "`__except`"),
        (&WINDOWS_MSVC, &cleanup("__C_specific_handler"), "funclets with the personality function"),
        (&MACOS_X86_64, &cleanup("__CxxFrameHandler3"), "Windows"),
        (&WINDOWS_GNU, ifunc, "the ifunc 'f'"),
        (&MACOS_ARM64, ifunc, "the ifunc 'f'"),
        (&WINDOWS_GNU, "define x86_64_sysvcc void @f() { ret void }", "'x86_64_sysvcc'"),
        (&WINDOWS_MSVC, r#"!llvm.module.flags = !{!0} !0 = !{i32 2, !"cfguard", i32 2}"#, "'cfguard'"),
        (
            &WINDOWS_GNU,
            r#"define void @f() { call void asm sideeffect ".cfi_remember_state", ""() ret void }"#,
            "'.cfi'",
        ),
        (&X86_64, r#"!llvm.linker.options = !{!0} !0 = !{!"-lm"}"#, "'llvm.linker.options'"),
    ] {
        for level in OPT_LEVELS {
            let text = Text::llvm_ir("in.ll", text).for_target(machine.target());
            let error =
                Compiler::new(checked(level)).unwrap().compile_text(&text, Format::Object).unwrap_err();
            assert!(error.message().contains(message), "{error}");
        }
    }
}

#[test]
fn traps_in_a_function_of_which_the_linker_chooses_a_copy() {
    let text = format!(
        "symbols: [ {{ name: f, kind: function, linkage: weak, comdat: f }} ]\n---\n{}",
        mir_function("bb.0:; G_TRAP 1; UNREACHABLE")
    );
    for machine in OTHER_SYSTEMS {
        let module = Module::parse(&Text::mir("in.mir", &text).for_target(machine.target())).unwrap();
        let outcome = Compiler::new(checked(OptLevel::O0)).unwrap().compile(&module, Format::Object);
        assert_eq!(
            outcome.is_err_and(|error| error.message().contains("cannot have traps")),
            !machine.is_msvc()
        );
    }
}

#[test]
fn a_shape_that_msvc_would_not_pack() {
    let shape = Shape::packed([Shape::int(Type::S8), Shape::structure([Shape::int(Type::S32).aligned(8)])]);
    for machine in [&WINDOWS_GNU, &WINDOWS_MSVC] {
        let mut module = Module::new(machine.target());
        let signature = Signature::new([machine.target().aggregate(&shape)], []);
        let outcome = module.declare_function("f", signature, Linkage::External).and_then(|id| {
            let mut b = FunctionBuilder::new(&id);
            b.ret(&[]);
            module.define_function(b)
        });
        assert_eq!(outcome.is_err(), machine.is_msvc());
    }
}
