//! Inline assembly: each form that the assembler knows beside llvm-mc, and programs beside llc's builds.

use mirlin::*;
use object::{Object, ObjectSection, ObjectSymbol};
use support::*;

fn object_of(machine: &Machine, ir: &str) -> Result<Vec<u8>> {
    let text = Text::llvm_ir("in.ll", ir).for_target(machine.target());
    Compiler::new(checked(OptLevel::O2))?.compile_text(&text, Format::Object)
}

fn module_of(assembly: &str) -> String {
    let line = |line: &str| format!("module asm \"{}\"\n", line.replace('\\', "\\5C").replace('"', "\\22"));
    assembly.lines().map(line).collect()
}

/// The bytes between the labels `s0`, `s1` and so on.
fn pieces(object: &[u8], count: usize) -> Vec<Vec<u8>> {
    let file = object::File::parse(object).unwrap();
    let mut starts = vec![0; count + 1];
    for symbol in file.symbols() {
        if let Some(index) =
            symbol.name().unwrap().strip_prefix('s').and_then(|rest| rest.parse::<usize>().ok())
        {
            starts[index] = symbol.address() as usize;
        }
    }
    let text = file.section_by_name(".text").unwrap().data().unwrap();
    starts.windows(2).map(|ends| text[ends[0]..ends[1]].to_vec()).collect()
}

fn llvm_mc(machine: &Machine) -> std::process::Command {
    let mut command = tool("llvm-mc-22");
    command.arg(format!("-triple={}", machine.triple));
    command.args((machine.triple == AARCH64.triple).then_some("-mattr=+all"));
    command
}

/// Describes each line that llvm-mc refuses, or assembles to an instruction that means something else.
fn differences(machine: &Machine, head: &str, lines: &[String]) -> Vec<String> {
    let folder = scratch();
    let [source, object] = ["all.s", "all.o"].map(|name| folder.path().join(name));
    let lines: &Vec<_> =
        &lines.iter().map(|line| line.replace("\"near\"", "near").replace("near", "1f")).collect();
    let labelled = lines.iter().map(String::as_str).chain([""]).enumerate();
    let text = head.to_owned()
        + &labelled
            .map(|(index, line)| format!(".globl s{index}; s{index}: {line}\n1:\n"))
            .collect::<String>();
    std::fs::write(&source, &text).unwrap();
    run(llvm_mc(machine).arg("-filetype=obj").arg(&source).arg("-o").arg(&object));
    let theirs = pieces(&std::fs::read(&object).unwrap(), lines.len());
    let ours = match object_of(machine, &module_of(&text)) {
        Ok(object) => pieces(&object, lines.len()),
        Err(_) => {
            let refusal = |line: &String| object_of(machine, &module_of(&format!("{head}{line}\n1:"))).err();
            return lines.iter().filter_map(refusal).map(|error| error.message().to_owned()).collect();
        }
    };
    // x86 has several encodings of some instructions.
    let meaning = |bytes: &[u8], may_swap: bool| {
        std::fs::write(&source, bytes.iter().map(|byte| format!("{byte:#x} ")).collect::<String>()).unwrap();
        let text = run(llvm_mc(machine).arg("-disassemble").arg(&source));
        let mut words: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        // To shorten its prefix, llvm-mc swaps the inputs of an instruction of AVX that commutes.
        if let ([0xc4 | 0xc5, ..], [.., a, b, _]) = (bytes, &mut words[..])
            && may_swap
            && a > b
        {
            std::mem::swap(a, b);
        }
        words
    };
    let all = lines.iter().zip(ours.iter().zip(&theirs));
    let differ = |ours: &[u8], theirs: &[u8]| {
        meaning(ours, ours.len() != theirs.len()) != meaning(theirs, ours.len() != theirs.len())
    };
    all.filter(|(_, (ours, theirs))| ours != theirs && differ(ours, theirs))
        .map(|(line, (ours, theirs))| format!("{line}: {ours:02x?}, not {theirs:02x?}"))
        .collect()
}

fn all_match(machine: &Machine, head: &str, lines: &[String]) {
    let wrong = differences(machine, head, lines);
    assert!(lines.len() > 3000 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The same instructions in AT&T's syntax, or with the aliases that people prefer.
fn as_llvm_mc_writes(machine: &Machine, head: &str, lines: &[String]) -> Vec<String> {
    let folder = scratch();
    let source = folder.path().join("all.s");
    let without_labels = lines.iter().filter(|line| !line.contains("near"));
    std::fs::write(&source, without_labels.fold(head.to_owned(), |all, line| all + line + "\n")).unwrap();
    let rewritten = run(llvm_mc(machine).arg("-output-asm-variant=0").arg(source));
    rewritten
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(char::is_alphabetic))
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_form_of_x86_matches_llvm_mc_in_both_syntaxes() {
    const INTEL: &str = ".intel_syntax noprefix\n";
    let mut random = fastrand::Rng::with_seed(1);
    let mut lines = mirlin_x86_64::assembly_samples(3, &mut |count| random.usize(..count));
    // llvm-mc takes these names only in AT&T's syntax.
    let names = "cbtw cltd cltq cmpsl cqto cwtd cwtl fldl flds fldt fstpl fstps fstpt insl lodsl movsl outsl retq scasl stosl";
    lines.retain(|line| !names.split(' ').any(|name| line.split(' ').next() == Some(name)));
    let in_att = names
        .split(' ')
        .map(|name| if name.starts_with('f') { format!("{name} 8(%rax)") } else { name.to_owned() });
    assert_eq!(differences(&X86_64, "", &in_att.collect::<Vec<_>>()), [""; 0]);
    // The same exchange, but llvm-mc's is shorter and has its operands the other way round.
    lines.retain(|line| !(line.starts_with("xchg") && line.contains("ax")));
    lines.push("fstcw [r9]".to_owned());
    // Other assemblers also take `movsx` for this.
    for line in lines.iter_mut().filter(|line| {
        line.starts_with("movsx r") && (line.contains(", e") || line.contains("dword") || line.ends_with('d'))
    }) {
        line.insert(5, 'd');
    }
    all_match(&X86_64, INTEL, &lines);
    all_match(&X86_64, "", &as_llvm_mc_writes(&X86_64, INTEL, &lines));
}

#[test]
fn every_form_of_aarch64_matches_llvm_mc_and_so_do_its_aliases() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lines = mirlin_aarch64::assembly_samples(4, &mut |count| random.usize(..count));
    // llvm-mc takes a system register only by a name.
    lines.retain(|line| !(line.starts_with("mrs") && line.contains('#') || line.starts_with("msr #")));
    lines.extend(
        ["mrs x1, ctr_el0", "mrs x2, s3_3_c2_c4_1", "msr fpsr, x3", "msr tpidr_el1, x4"].map(str::to_owned),
    );
    all_match(&AARCH64, "", &lines);
    all_match(&AARCH64, "", &as_llvm_mc_writes(&AARCH64, "", &lines));
}

#[test]
fn a_program_prints_what_llc_s_build_prints() {
    let source = in_repository("tests/programs/assembly.c");
    let folder = scratch();
    let [object, stopped, text] = ["a.o", "a.mir", "a.s"].map(|name| folder.path().join(name));
    for machine in [&X86_64, &AARCH64] {
        for front in LEVELS {
            let ir = machine.ir_of(&source, front, &["-g", "-fvisibility=hidden"]);
            let expected = machine.printed_by_llc(&ir, "-O2", &[]);
            let check = |how: &str| {
                assert_eq!(
                    run(&mut machine.link(&[&object], &[])),
                    expected,
                    "{} {front} {how}",
                    machine.triple
                )
            };
            for level in ALL_LEVELS {
                run(&mut machine.mirlin(level, &ir, &object));
                check(level);
            }
            for pass in ["irtranslator", "legalizer"] {
                run(machine.mirlin("-O2", &ir, &stopped).arg(format!("-stop-after={pass}")));
                run(&mut machine.mirlin("-O2", &stopped, &object));
                check(pass);
            }
            run(machine.mirlin("-O2", &ir, &text).arg("-filetype=asm"));
            machine.assemble(&text, &object);
            check("as text");
        }
    }
}

#[test]
fn the_jit_runs_it() {
    let ir = X86_64.ir_of(&in_repository("tests/programs/assembly.c"), "-O2", &["-g", "-fvisibility=hidden"]);
    assert_eq!(run(tool(command_path()).arg("run").arg(&ir)), X86_64.printed_by_llc(&ir, "-O2", &[]));
}

#[test]
fn what_cannot_be_assembled_is_refused_by_name() {
    let call = |text: &str, constraints: &str| {
        format!(
            "define i32 @f(i32 %a) {{ %r = call i32 asm \"{text}\", \"{constraints}\"(i32 %a)  ret i32 %r }}"
        )
    };
    for (machine, ir, expected) in [
        (&X86_64, call("vpternlogd $1, $0", "=r,r"), "vpternlogd"),
        (&X86_64, call("mov $1, $7", "=r,r"), "7"),
        (&X86_64, call("nop", "=r,i"), "'i'"),
        (&X86_64, call("nop", "=r,k"), "'k'"),
        (&X86_64, call("jmp 1f", "=r,r"), "no label '1'"),
        (&X86_64, call("addb $$300, %al", "=r,r"), "addb"),
        (&AARCH64, call("ptrue p0.b", "=r,r"), "ptrue"),
        (&AARCH64, call("add $0, $1, #5000", "=r,r"), "add"),
        (&MIPS, call("move $0, $1", "=r,r"), "assembly"),
        (&X86_64, module_of(".incbin \"file\""), ".incbin"),
        (&X86_64, module_of(".macro m\nm\n.endm\nm"), "deep"),
        (&X86_64, module_of(".rept 100000\n.rept 100000\nnop\n.endr\n.endr"), "more than"),
        (&X86_64, module_of(".zero 1 << 60"), "more than"),
        (&X86_64, module_of("f: ret") + "define void @f() { ret void }", "'f'"),
    ] {
        let error = object_of(machine, &ir).err().unwrap_or_else(|| panic!("{ir}"));
        assert!(error.message().contains(expected), "{ir}: {error}");
    }
}

#[test]
fn a_naked_function_has_only_the_mark_that_an_indirect_call_needs() {
    let ir = r#"define void @f() naked "frame-pointer"="all" { call void asm "ret", ""()  unreachable }
        !llvm.module.flags = !{!0}  !0 = !{i32 8, !"FLAG", i32 1}"#;
    for (machine, flag, expected) in [
        (&X86_64, "cf-protection-branch", &b"\xf3\x0f\x1e\xfa\xc3"[..]),
        (&AARCH64, "branch-target-enforcement", b"\x5f\x24\x03\xd5\xc0\x03\x5f\xd6"),
    ] {
        assert!(
            section(&object_of(machine, &ir.replace("FLAG", flag)).unwrap(), ".text").starts_with(expected),
            "{flag}"
        );
    }
}
