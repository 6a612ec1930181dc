//! Each kind of branch, at the last distance that its short form reaches and the first that it does not.

use mirlin::RelocationModel;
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
    mir_function(&body)
}

/// The size of the code, once it has been seen to run.
fn relaxed(machine: &Machine, text: &str, model: RelocationModel) -> usize {
    let adjust = |options: &mut mirlin::Options| {
        (options.start_before, options.relocation_model) = (Some("branch-relaxation".into()), model);
    };
    returns_7_and_3(machine, text, adjust).len()
}

#[test]
fn a_branch_is_lengthened_exactly_when_it_must_be() {
    for (kind, forwards) in KINDS.iter().flat_map(|kind| [(kind, false), (kind, true)]) {
        let step = if kind.machine.is_host() { 1 } else { 4 };
        let [before, last, first_beyond] = [0, 1, 2].map(|steps| {
            let text = function(kind, forwards, kind.reach[usize::from(forwards)] + steps * step - step);
            relaxed(kind.machine, &text, RelocationModel::Pic)
        });
        assert_eq!(
            [last - before, first_beyond - last],
            [step, step + 4],
            "{}, forwards: {forwards}",
            kind.branch
        );
    }
}

/// A MIPS branch reaches this many words from its delay slot backwards, and one fewer forwards.
const REACH: usize = 1 << 15;
/// Each of these is 3 words with its delay slot.
const TAKEN: &str = "$v0 = ADDiu $zero, 7; RetRA";
const NOT_TAKEN: &str = "$v0 = ADDiu $zero, 3; RetRA";
/// The way past the filler to a backward branch. It is always too far for a short one.
const DETOUR: &str = "bb.0:; B %bb.1; bb.7:; TRAP; TRAP; TRAP; TRAP";
/// The machines and models, with the bytes of a long jump.
const LONG_JUMPS: [(&Machine, RelocationModel, usize); 4] = [
    (&MIPSEL, RelocationModel::Pic, 36),
    (&MIPS, RelocationModel::Pic, 36),
    (&MIPSEL, RelocationModel::Static, 8),
    (&MIPS, RelocationModel::Static, 8),
];

/// How many bytes the code grows by, with `fill` traps in the place of `FILL`.
fn growth(machine: &Machine, model: RelocationModel, body: &str, fill: usize) -> usize {
    let body = body.replace("FILL; ", &"TRAP; ".repeat(fill));
    let words = |line: &str| match line.split(' ').next().unwrap() {
        "B" | "BEQ" | "BNE" | "RetRA" => 2,
        label => usize::from(!label.starts_with("bb.")),
    };
    relaxed(machine, &mir_function(&body), model) - 4 * body.split("; ").map(words).sum::<usize>()
}

#[test]
fn a_mips_branch_is_expanded_exactly_when_it_must_be() {
    // The function, the most filler that a short branch spans, and the bytes that a long one replaces.
    let shapes = [
        (
            format!("bb.0:; BNE $a0, $zero, %bb.9; bb.1:; {NOT_TAKEN}; bb.2:; FILL; RetRA; bb.9:; {TAKEN}"),
            REACH - 7,
            0,
        ),
        (
            format!(
                "{DETOUR}; bb.9:; {TAKEN}; bb.2:; FILL; bb.1:; BNE $a0, $zero, %bb.9; bb.3:; {NOT_TAKEN}"
            ),
            REACH - 4,
            0,
        ),
        (
            format!(
                "bb.0:; BNE $a0, $zero, %bb.2; bb.1:; {NOT_TAKEN}; bb.2:; B %bb.9; bb.3:; FILL; bb.9:; {TAKEN}"
            ),
            REACH - 2,
            8,
        ),
        (
            format!(
                "{DETOUR}; bb.9:; {TAKEN}; bb.2:; FILL; bb.1:; BEQ $a0, $zero, %bb.4; bb.3:; B %bb.9; bb.4:; {NOT_TAKEN}"
            ),
            REACH - 6,
            8,
        ),
    ];
    for ((machine, model, long), (body, most, replaced)) in
        LONG_JUMPS.into_iter().flat_map(|way| shapes.iter().map(move |shape| (way, shape)))
    {
        let entry = if body.starts_with(DETOUR) { long - 8 } else { 0 };
        let grown = [*most, most + 1].map(|fill| growth(machine, model, body, fill));
        assert_eq!(grown, [entry, entry + long - replaced], "{} {model:?}: {body}", machine.triple);
    }
}

#[test]
fn expanding_one_branch_can_push_another_out_of_range() {
    // The first branch just reaches, until the second, which it spans, grows.
    let body = format!(
        "bb.0:; BNE $a0, $zero, %bb.8; bb.1:; BEQ $a0, $zero, %bb.9; bb.2:; FILL; bb.8:; {TAKEN}; bb.3:; {}bb.9:; {NOT_TAKEN}",
        "TRAP; ".repeat(16)
    );
    for (machine, model, long) in LONG_JUMPS {
        let grown = [REACH - 4 - long / 4, REACH - 4].map(|fill| growth(machine, model, &body, fill));
        assert_eq!(grown, [long, 2 * long], "{} {model:?}", machine.triple);
    }
}
