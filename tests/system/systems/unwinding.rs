//! At each call of a linked program, the unwind information describes the frame that the code has made.

use super::*;
use std::collections::{BTreeMap, HashSet};
use support::programs::LUA;

/// How to find the caller. As in a [`frames::Frame`], depths are below its stack pointer.
#[derive(Clone, Default, Debug)]
struct Rule {
    is_by_fp: bool,
    depth: i64,
    saved: BTreeMap<String, i64>,
}

const BASE: u64 = 1 << 32;

fn compact_x86_64(word: u32) -> Option<Rule> {
    let words = i64::from(word >> 16 & 0xff);
    let slot = |slot: i64| {
        let name = ["", "rbx", "r12", "r13", "r14", "r15"][(word >> (3 * slot) & 7) as usize];
        (!name.is_empty()).then(|| (name.to_owned(), 16 + 8 * (words - slot)))
    };
    match word >> 24 & 15 {
        1 => Some(Rule {
            is_by_fp: true,
            depth: 16,
            saved: (0..5).filter_map(slot).chain([("rbp".into(), 16)]).collect(),
        }),
        2 if word & 0xffff == 0 => Some(Rule { depth: 8 * words, ..Rule::default() }),
        _ => None,
    }
}

fn compact_aarch64(word: u32) -> Option<Rule> {
    let pair = |bit: u32| {
        [0, 1].map(|half| {
            if bit < 8 { format!("x{}", 19 + 2 * bit + half) } else { format!("d{}", 2 * bit - 8 + half) }
        })
    };
    let names = ["x30".into(), "x29".into()]
        .into_iter()
        .chain((0..12).filter(|bit| word >> bit & 1 == 1).flat_map(pair));
    (word >> 24 & 15 == 4).then(|| Rule {
        is_by_fp: true,
        depth: 16,
        saved: names.zip((8..).step_by(8)).collect(),
    })
}

/// From a row such as `0x10: CFA=RBP+16: RBP=[CFA-16], RIP=[CFA-8]`.
fn dwarf_row(line: &str) -> Option<(u64, Option<Rule>)> {
    let (address, rest) = line.trim().strip_prefix("0x")?.split_once(": CFA=")?;
    let (top, saved) = rest.split_once(": ").unwrap_or((rest, ""));
    let (base, depth) = top.split_once('+').unwrap_or((top, "0"));
    let saved = saved
        .split(", ")
        .filter_map(|each| each.trim_end_matches(']').split_once("=[CFA-"))
        .filter(|each| each.0 != "RIP");
    let saved = saved.map(|(name, depth)| {
        (
            name.replace('W', "x")
                .replacen('B', if name.starts_with('B') { "d" } else { "B" }, 1)
                .to_lowercase(),
            depth.parse().unwrap(),
        )
    });
    Some((
        hexadecimal(address),
        Some(Rule {
            is_by_fp: matches!(base, "RBP" | "W29"),
            depth: depth.parse().unwrap(),
            saved: saved.collect(),
        }),
    ))
}

/// The rule from each address on.
fn rules_of_macos(program: &Path, is_x86: bool) -> BTreeMap<u64, Option<Rule>> {
    let compact = run(tool("llvm-objdump-22").arg("--unwind-info").arg(program));
    let entries =
        compact.lines().filter(|line| line.contains("function offset=") && line.contains("encoding"));
    let entries = entries.map(|line| {
        (
            BASE + hexadecimal(between(line, "offset=", ",").unwrap()),
            hexadecimal(line.rsplit('=').next().unwrap()) as u32,
        )
    });
    let words: BTreeMap<_, _> = entries.collect();
    let is_left_to_dwarf = |address| {
        words
            .range(..=address)
            .next_back()
            .is_some_and(|(_, word)| word >> 24 & 15 == if is_x86 { 4 } else { 3 })
    };
    let dwarf = run(tool("llvm-dwarfdump-22").arg("--eh-frame").arg(program));
    let rules = words
        .iter()
        .map(|(&start, &word)| (start, if is_x86 { compact_x86_64(word) } else { compact_aarch64(word) }));
    rules.chain(dwarf.lines().filter_map(dwarf_row).filter(|row| is_left_to_dwarf(row.0))).collect()
}

fn rules_of_windows(program: &Path) -> BTreeMap<u64, Option<Rule>> {
    let mut rules = BTreeMap::new();
    for function in
        run(tool("llvm-readobj-22").arg("--unwind").arg(program)).split("RuntimeFunction {").skip(1)
    {
        let [start, end] = ["StartAddress", "EndAddress"]
            .map(|key| hexadecimal(between(between(function, key, "\n").unwrap(), "(0x", ")").unwrap()));
        let codes: Vec<_> =
            function.lines().filter_map(|line| line.trim().strip_prefix("0x")?.split_once(": ")).collect();
        let size = |code: &str| {
            between(code, "size=", ",")
                .map_or(8 * i64::from(code.starts_with("PUSH")), |size| size.parse().unwrap())
        };
        let offset = |code: &str| hexadecimal(between(code, "offset=", ",").unwrap()) as i64;
        let (mut rule, mut sp) = (Rule { depth: 8, ..Rule::default() }, 8);
        // A save's offset is from here.
        let mut established = 8 + codes.iter().map(|code| size(code.1)).sum::<i64>();
        rules.insert(start, Some(rule.clone()));
        for &(at, code) in codes.iter().rev() {
            sp += size(code);
            match between(code, "reg=", ",").map(str::to_lowercase) {
                Some(_) if code.starts_with("SET_FPREG") => {
                    (rule.is_by_fp, rule.depth, established) = (true, sp - offset(code), sp)
                }
                Some(name) => {
                    _ = rule
                        .saved
                        .insert(name, if code.starts_with("PUSH") { sp } else { established - offset(code) })
                }
                None => {}
            }
            rule.depth = if rule.is_by_fp { rule.depth } else { sp };
            rules.insert(start + hexadecimal(at), Some(rule.clone()));
        }
        rules.insert(end, None);
    }
    rules
}

/// Returns the number of calls.
fn check(machine: &Machine, level: &str, ir: &Path, flags: &[&str]) -> usize {
    let folder = scratch();
    let [object, program] = ["p.o", "p.exe"].map(|name| folder.path().join(name));
    run(machine.mirlin(level, ir, &object).args(flags));
    machine.link(&[&object], &[if machine.is_msvc() { "/debug:symtab" } else { "-lstdc++" }]);
    let is_x86 = machine.triple.starts_with("x86");
    let rules =
        if machine.is_windows() { rules_of_windows(&program) } else { rules_of_macos(&program, is_x86) };
    let kept = match (is_x86, machine.is_windows()) {
        (true, true) => {
            "rbx rbp rsi rdi r12 r13 r14 r15 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15"
        }
        (true, false) => "rbx rbp r12 r13 r14 r15",
        _ => "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15",
    };
    let names = run(tool("llvm-nm-22").args(["--defined-only", "--just-symbol-name"]).arg(&object));
    let names: HashSet<_> = names.lines().filter(|name| !name.starts_with('.')).collect();
    let (code, mut count) =
        (run(tool("llvm-objdump-22").args(["-d", "--no-show-raw-insn"]).arg(&program)), 0);
    let functions = code.split("\n\n").filter_map(|function| function.split_once(" <")?.1.split_once(">:\n"));
    for (name, lines) in functions.filter(|function| names.contains(function.0)) {
        for (address, frame) in frames::at_calls(lines, is_x86) {
            let rule = rules.range(..=address).next_back().and_then(|rule| rule.1.as_ref());
            let describes = |rule: &Rule| {
                (if rule.is_by_fp { frame.fp } else { frame.sp }) == Some(rule.depth)
                    && rule.saved.iter().all(|(name, depth)| frame.saved.get(name) == Some(depth))
                    && kept
                        .split(' ')
                        .all(|name| rule.saved.contains_key(name) || !frame.changed.contains(name))
            };
            assert!(
                rule.is_some_and(describes),
                "{} at {level}, {name}, {address:x}:\n{rule:?}\n{frame:?}\n{lines:.3000}",
                ir.display()
            );
            count += 1;
        }
    }
    count
}

fn describes_each_call(machine: &Machine) {
    for level in machine.levels(1) {
        assert!(check(machine, level, &LUA.ir(machine, level), &[]) > 2000);
    }
    for level in LEVELS {
        let ir = machine.ir_of(&in_repository("tests/system/systems/shapes.c"), level, &[]);
        for flags in [&[][..], &["-frame-pointer=all"]] {
            assert!(check(machine, level, &ir, flags) > 10);
        }
    }
}

crate::for_each_system!(at_each_call, describes_each_call);
