//! The protections of control flow. qemu enforces those of AArch64, whose marks the same pass places on x86-64.

use mirlin::*;
use std::path::Path;
use support::programs::LUA;
use support::*;

const LEVELS: [&str; 3] = ["-O0", "-O2", "-O3"];

/// Debian's start files have no marks, so the whole program is a library without them, which the loader guards.
fn run_guarded(object: &Path) -> Result<String, String> {
    let library = object.with_extension("so");
    let flags = ["-shared", "-nostartfiles", "-Wl,-z,force-bti", "-lstdc++", "-o"];
    run(tool(AARCH64.gcc).arg(object).args(flags).arg(&library));
    output_of(&mut AARCH64.link(&[&library], &[]))
}

fn notes(object: &Path) -> String {
    run(tool("llvm-readelf-22").arg("--notes").arg(object))
}

#[test]
fn aarch64_runs_with_its_targets_checked_and_its_returns_signed() {
    let source = in_repository("tests/programs/hardened.cpp");
    let folder = scratch();
    let [object, assembly] = ["hardened.o", "hardened.s"].map(|name| folder.path().join(name));
    let plain = AARCH64.ir_of(&source, "-O0", &["-fPIC"]);
    let expected = AARCH64.printed_by_llc(&plain, "-O0", &["-lstdc++"]);
    run(&mut AARCH64.mirlin("-O0", &plain, &object));
    assert!(run_guarded(&object).is_err(), "nothing checks the targets");
    for (kind, listed) in [("standard", "BTI, PAC, GCS"), ("bti+pac-ret+leaf", "BTI, PAC"), ("bti", "BTI")] {
        for level in LEVELS {
            let ir = AARCH64.ir_of(&source, level, &["-fPIC", &format!("-mbranch-protection={kind}")]);
            run(&mut AARCH64.mirlin(level, &ir, &object));
            assert!(notes(&object).contains(&format!("feature: {listed}\n")), "{}", notes(&object));
            assert_eq!(run_guarded(&object).as_ref(), Ok(&expected), "{kind} {level}");
            let code = run(tool("llvm-objdump-22").arg("-d").arg(&object));
            assert_eq!(code.contains("paciasp"), listed.contains("PAC"));

            run(AARCH64.mirlin(level, &ir, &assembly).arg("-filetype=asm"));
            AARCH64.assemble(&assembly, &object);
            assert_eq!(run_guarded(&object).as_ref(), Ok(&expected), "{kind} {level}, through assembly");
        }
    }
}

#[test]
fn x86_64_has_a_mark_wherever_aarch64_does() {
    let source = in_repository("tests/programs/hardened.cpp");
    let folder = scratch();
    let object = folder.path().join("hardened.o");
    for level in LEVELS {
        let ir = X86_64.ir_of(&source, level, &["-fPIC", "-fcf-protection"]);
        run(&mut X86_64.mirlin(level, &ir, &object));
        assert!(notes(&object).contains("feature: IBT, SHSTK\n"), "{}", notes(&object));
        let printed = run(&mut X86_64.link(&[&object], &["-lstdc++"]));
        assert_eq!(printed, X86_64.printed_by_llc(&ir, "-O0", &["-lstdc++"]));

        let code = run(tool("llvm-objdump-22").args(["-d", "--no-show-raw-insn"]).arg(&object));
        for function in code.split(">:\n").skip(1) {
            assert!(function.lines().next().unwrap().ends_with("endbr64"), "{level}: {function}");
        }
        let marks = |name: &str| {
            let function =
                code.split("\n\n").find(|function| function.lines().next().unwrap_or("").contains(name));
            function.unwrap().matches("endbr64").count() - 1
        };
        assert_eq!(
            ["by_pointer", "by_label", "by_table"].map(marks),
            [0, 3, if level == "-O0" { 0 } else { 6 }]
        );
        assert!(marks("by_longjmp") > 0 && marks("fail") > 0, "{level}");
    }
}

/// gdb and profilers unwind from any instruction.
#[test]
fn the_unwind_table_says_where_the_return_address_is_signed() {
    let folder = scratch();
    let object = folder.path().join("lua.o");
    for level in ["-O0", "-O2"] {
        let ir = std::fs::read_to_string(LUA.ir(&AARCH64, level)).unwrap();
        let mut module = Module::parse(&Text::llvm_ir("lua.ll", &ir)).unwrap();
        module.harden(Hardening::SignedReturns);
        let level = if level == "-O0" { OptLevel::O0 } else { OptLevel::O2 };
        std::fs::write(
            &object,
            Compiler::new(checked(level)).unwrap().compile(&module, Format::Object).unwrap(),
        )
        .unwrap();
        let hex = |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
        let rows = run(tool("llvm-dwarfdump-22").arg("--eh-frame").arg(&object));
        let rows = rows.lines().filter(|line| line.contains("CFA=")).filter_map(|line| {
            Some((
                hex(line.split_once(':')?.0)?,
                line.contains("reg34=1") || line.contains("RA_SIGN_STATE=1"),
            ))
        });
        let is_signed: std::collections::BTreeMap<_, _> = rows.collect();
        let code = run(tool("llvm-objdump-22").args(["-d", "--no-show-raw-insn"]).arg(&object));
        let mut seen = 0;
        for (address, text) in code.lines().filter_map(|line| line.split_once(':')) {
            let expected = match text.split_whitespace().next() {
                Some("bl" | "blr" | "autiasp") => true,
                Some("ret" | "paciasp") => false,
                _ => continue,
            };
            let row = is_signed.range(..=hex(address).unwrap()).next_back().unwrap();
            assert_eq!(*row.1, expected, "{level:?} {address}: {text}");
            seen += 1;
        }
        assert!(seen > 1000);
    }
}

#[test]
fn what_cannot_be_protected_is_refused_by_name() {
    let error = |machine: &Machine, ir: &str, change: fn(&mut Module)| {
        let mut module = Module::parse(&Text::llvm_ir("in.ll", ir).for_target(machine.target())).unwrap();
        change(&mut module);
        let module = Module::parse(&Text::mir("in.mir", &module.to_string())).unwrap();
        Compiler::new(Options::default()).unwrap().compile(&module, Format::Object).unwrap_err().to_string()
    };
    let empty = "define void @f() { ret void }";
    let jumping = "define void @f(ptr %p) { call void @llvm.eh.sjlj.longjmp(ptr %p)  unreachable }";
    let cases = [
        (
            error(&MIPS, empty, |module| module.harden(Hardening::BranchTargets)),
            "does not have 'branch-targets'",
        ),
        (
            error(&X86_64, empty, |module| module.harden(Hardening::SignedReturns)),
            "does not have 'signed-returns'",
        ),
        (
            error(&X86_64, jumping, |module| module.harden(Hardening::ShadowStack)),
            "G_LONGJMP is not supported yet with 'shadow-stack'",
        ),
    ];
    for (error, expected) in cases {
        assert!(error.contains(expected), "{error}");
    }
}
