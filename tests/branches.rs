//! Each kind of conditional branch, at the last distance that its short form reaches and the first that it does not.

mod support;

use mirlin::{Compiler, Format, Module, OptLevel, Text};
use support::*;

struct Kind {
    machine: &'static Machine,
    /// Branches to `%bb.9` if the argument is not zero.
    branch: &'static str,
    /// The furthest that it reaches from its own start, backwards and forwards.
    reach: [usize; 2],
}

const KINDS: &[Kind] = &[
    Kind { machine: &X86_64, branch: "TEST32rr $edi, $edi; JCC_1 %bb.9, 5", reach: [126, 129] },
    Kind { machine: &AARCH64, branch: "TBNZW $w0, 0, %bb.9", reach: [1 << 15, (1 << 15) - 4] },
    Kind { machine: &AARCH64, branch: "CBNZW $w0, %bb.9", reach: [1 << 20, (1 << 20) - 4] },
    Kind {
        machine: &AARCH64,
        branch: "$wzr = SUBSWri $w0, 0, 0; Bcc 1, %bb.9",
        reach: [1 << 20, (1 << 20) - 4],
    },
];

/// A function that returns 7 if it branches over `distance` bytes, and 3 if it does not.
fn function(kind: &Kind, forwards: bool, distance: usize) -> String {
    // The sizes are those of a step of filler, the short branch, a return with its value, and the comparison.
    let (jump, filler, returning, [step, branch, ending, comparison]) = match kind.machine.is_host() {
        true => ("JMP_4", "CDQ", "$eax = MOV32ri N; RET64", [1, 2, 6, 2]),
        false => (
            "B",
            "$w1 = ORRWrr $wzr, $w1",
            "$w0 = MOVZWi N, 0; RET_ReallyLR",
            [4, 4, 8, 4 * kind.branch.matches(';').count()],
        ),
    };
    let [taken, not_taken] = ["7", "3"].map(|value| returning.replace('N', value));
    let fill = |bytes: usize| format!("{filler}; ").repeat(bytes / step);
    let body = match forwards {
        true => format!(
            "bb.0:; {}; bb.1:; {}{not_taken}; bb.9:; {taken}",
            kind.branch,
            fill(distance - branch - ending)
        ),
        false => format!(
            "bb.0:; {jump} %bb.1; bb.9:; {}{taken}; bb.1:; {}; bb.2:; {not_taken}",
            fill(distance - ending - comparison),
            kind.branch
        ),
    };
    format!("name: f\nbody: |\n  {}\n", body.replace("; ", "\n  "))
}

#[test]
fn a_branch_is_lengthened_exactly_when_it_must_be() {
    let folder = scratch();
    let [object, main] = ["f.o", "main.c"].map(|name| folder.path().join(name));
    std::fs::write(&main, "int f(int); int main(void) { return !(f(1) == 7 && f(0) == 3); }").unwrap();
    for (kind, forwards) in KINDS.iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let step = if kind.machine.is_host() { 1 } else { 4 };
        let [before, last, first_beyond] = [0, 1, 2].map(|steps| {
            let text = function(kind, forwards, kind.reach[usize::from(forwards)] + steps * step - step);
            let module = Module::parse(&Text::mir("f.mir", &text).for_target(kind.machine.target())).unwrap();
            let mut options = checked(OptLevel::O0);
            options.start_before = Some("branch-relaxation".into());
            let bytes = Compiler::new(options).unwrap().compile(&module, Format::Object).unwrap();
            std::fs::write(&object, &bytes).unwrap();
            run(&mut kind.machine.link(&[&object, &main], &[]));
            section(&bytes, ".text").len()
        });
        assert_eq!(
            [last - before, first_beyond - last],
            [step, step + 4],
            "{}, forwards: {forwards}",
            kind.branch
        );
    }
}
