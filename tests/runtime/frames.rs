//! The stack protector, plain tail calls and saved registers, beside `llc-22`.

use super::*;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// The functions in whose assembly some line passes `test`. `compile` is given the file to write.
fn functions_with(compile: impl FnOnce(&Path) -> Command, test: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let assembly = run(compile(Path::new("-")).arg("-filetype=asm"));
    let mut found = BTreeSet::new();
    let mut function = "";
    for line in assembly.lines() {
        match line.split_once(':') {
            Some((label, _)) if label.starts_with(char::is_alphabetic) => function = label,
            _ if line.trim_start().starts_with(char::is_alphabetic) && test(line) => {
                found.insert(function.to_owned());
            }
            _ => {}
        }
    }
    found
}

#[test]
fn a_plain_tail_call_is_a_jump_wherever_llc_makes_one() {
    let ir = in_repository("tests/runtime/siblings.ll");
    for (machine, jump) in [(&X86_64, "jmp"), (&AARCH64, "b")] {
        let jumps = |line: &str| line.split_whitespace().next() == Some(jump) && line.contains("callee");
        let ours = functions_with(|out| machine.mirlin("-O2", &ir, out), jumps);
        let theirs = functions_with(|out| machine.llc("-O2", &ir, out), jumps);
        assert!(ours.is_superset(&theirs), "{ours:?} {theirs:?}");
        let all = functions_with(|out| machine.mirlin("-O2", &ir, out), |_| true);
        assert_eq!(ours, all.into_iter().filter(|name| !name.starts_with("not_")).collect());
    }
}

#[test]
fn a_frame_can_save_every_register() {
    let body = mir_function("bb.0:; G_RETURN");
    let text = format!("signature: '() -> ()'\nframeInfo: {{ savesAllRegisters: true }}\n{body}");
    for (machine, count) in MACHINES.iter().zip([6, 20, 22, 22]) {
        let module = Module::parse(&Text::mir("f.mir", &text).for_target(machine.target())).unwrap();
        let assembly = String::from_utf8(compile(&module, &checked(OptLevel::O2), Format::Assembly)).unwrap();
        assert_eq!(assembly.matches(".cfi_offset").count(), count, "{assembly}");
    }
}
