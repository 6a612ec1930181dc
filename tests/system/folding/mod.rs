//! What the branch folder and the delay-slot filler move, and what they must leave.

use mirlin::{Module, Text};
use std::path::Path;
use support::*;

/// The text of each function after one pass, with its instructions and `liveins` lines.
fn after(pass: &str, machine: &Machine, input: &Path, output: &Path) -> Vec<String> {
    run(machine.mirlin("-O2", input, output).arg(format!("-run-pass={pass}")));
    std::fs::read_to_string(output).unwrap().split("\nname: ").skip(1).map(String::from).collect()
}

fn after_text(pass: &str, machine: &Machine, body: &str) -> String {
    let folder = scratch();
    let path = folder.path().join("f.mir");
    std::fs::write(&path, mir_function(body)).unwrap();
    after(pass, machine, &path, &path).remove(0)
}

#[test]
fn hoisting_respects_what_a_terminator_reads_and_clobbers() {
    let cases = [
        (&MIPSEL, "mipsel", ["$t0 = LUi", "$at = LUi"], "$t0"),
        (&MIPS, "mipsel", ["$t0 = LUi", "$at = LUi"], "$t0"),
        (&X86_64, "x86_64", ["$eax = MOV32ri", "$eax = ADD32ri"], "$rax"),
        (&AARCH64, "aarch64", ["$w2 = MOVZWi", "$w2 = ADDSWri"], "$x2"),
    ];
    for (machine, name, [moved, kept], live) in cases {
        let folder = scratch();
        let [folded, object] = ["folded.mir", "folded.o"].map(|name| folder.path().join(name));
        let functions = after(
            "branch-folder",
            machine,
            &in_repository(&format!("tests/system/folding/hoist_{name}.mir")),
            &folded,
        );
        run(machine
            .mirlin("-O2", &folded, &object)
            .args(["-start-after=branch-folder", "-force-mips-long-branch"]));
        run(&mut machine.link(&[&object, &in_repository("tests/system/folding/hoist_driver.c")], &[]));

        let (entry, arms) = functions[0].split_once("bb.1:").unwrap();
        assert!(entry.contains(moved) && !arms.contains(moved), "{}", functions[0]);
        assert_eq!(arms.lines().filter(|line| line.contains("liveins:") && line.contains(live)).count(), 2);
        assert_eq!(functions[1].matches(kept).count(), 2, "{}", functions[1]);
        // This one writes an alias of what the comparison reads.
        for compared in &functions[2..] {
            assert_eq!(
                compared.matches("$rdi = ").count() + compared.matches("$x0 = ").count(),
                2,
                "{compared}"
            );
        }
    }
}

#[test]
fn identical_tails_are_merged() {
    let tails = [
        (
            &X86_64,
            "TEST32rr $edi, $edi; JCC_1 %bb.2, 4",
            "$eax = MOV32ri N",
            "$eax = ADD32rr $eax, $esi",
            "RET64 implicit $eax",
        ),
        (
            &AARCH64,
            "CBZW $w0, %bb.2",
            "$w0 = MOVZWi N, 0",
            "$w0 = ADDWrr $w0, $w1",
            "RET_ReallyLR implicit $w0",
        ),
        (&MIPS, "BEQ $a0, $zero, %bb.2", "$v0 = ADDiu $zero, N", "$v0 = ADDu $v0, $a1", "RetRA implicit $v0"),
    ];
    for (machine, branch, start, step, end) in tails {
        let arm = |value: &str| format!("{}; {step}; {step}; {step}; {end}", start.replace('N', value));
        let body = format!("bb.0:; {branch}; bb.1:; {}; bb.2:; {}", arm("7"), arm("3"));
        assert_eq!(after_text("branch-folder", machine, &body).matches(step).count(), 3);
        returns_7_and_3(machine, &mir_function(&body), |options| options.opt_level = mirlin::OptLevel::O2);
    }
}

#[test]
fn a_tail_is_not_cut_where_a_jump_would_clobber_a_value() {
    let arm = |value: u8| {
        format!(
            "$at = ADDiu $zero, {value}; $v0 = ADDu $at, $a1{}; RetRA implicit $v0",
            "; $v0 = ADDu $v0, $a1".repeat(4)
        )
    };
    let body = format!("bb.0:; BEQ $a0, $zero, %bb.2; bb.1:; {}; bb.2:; {}", arm(7), arm(3));
    let folded = after_text("branch-folder", &MIPS, &body);
    assert_eq!([folded.matches("ADDu $at").count(), folded.matches("ADDu $v0").count()], [2, 4]);
    assert!(
        folded.contains("BEQ $a0, $zero, %bb.2, implicit-def $at")
            && folded.contains("B %bb.3, implicit-def $at"),
        "{folded}"
    );
}

#[test]
fn no_value_is_live_in_at_across_a_branch() {
    let reads = "$v0 = ADDu $at, $zero; RetRA implicit $v0";
    for body in [
        format!("bb.0:; $at = LUi 1; B %bb.1; bb.1:; {reads}"),
        format!("bb.0:; $at = LUi 1; BEQ $a0, $zero, %bb.2; bb.1:; {reads}; bb.2:; RetRA"),
        "bb.0:; $at = LUi 1; BEQ $a0, $zero, %bb.1; BNE $at, $a1, %bb.1; bb.1:; RetRA".to_owned(),
    ] {
        let error =
            Module::parse(&Text::mir("f.mir", &mir_function(&body)).for_target(MIPS.target())).unwrap_err();
        assert_eq!(error.message(), "$at is read, but no value stays in it across a branch or into a block");
    }
}

#[test]
fn a_delay_slot_takes_only_what_is_safe_there() {
    let ending = "bb.2:; $v0 = ADDu $t1, $zero; RetRA implicit $v0";
    for (body, expected) in [
        ("bb.0:; $t1 = LUi 1; $a0 = LUi 2; BEQ $a0, $zero, %bb.2; bb.1:; RetRA", Some("$t1 = LUi 1")),
        // The store cannot pass the load, and $t1 is live on the other path.
        (
            "bb.0:; SW $t1, $a1, 0; $a0 = LW $a2, 0; BEQ $a0, $zero, %bb.2; bb.1:; $t1 = LUi 1; RetRA implicit $v0",
            None,
        ),
        // The load could fault, and the caller expects $s0 to be as it left it.
        (
            "bb.0:; BEQ $a0, $zero, %bb.2; bb.1:; $t2 = LW $a0, 0; $s0 = LUi 1; SYNC 0; RetRA implicit $v0",
            None,
        ),
        ("bb.0:; BEQ $a0, $zero, %bb.2; bb.1:; $t2 = LUi 3; SYNC 0; RetRA implicit $v0", Some("$t2 = LUi 3")),
        // The call writes $ra before its slot runs.
        ("bb.0:; SW $ra, $sp, 0; JAL &g, csr_o32; bb.1:; RetRA", None),
    ] {
        let filled = after_text("delay-slot-filler", &MIPS, &format!("{body}; {ending}"));
        let entry = filled.split_once("bb.1:").unwrap().0;
        assert_eq!(
            entry
                .lines()
                .find(|line| line.contains("delay-slot"))
                .map(|line| line.trim().replace("delay-slot ", ""))
                .as_deref(),
            expected,
            "{filled}"
        );
    }
}
