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
    let ir = in_repository("tests/system/runtime/siblings.ll");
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

#[test]
fn the_stack_protector_guards_the_frames_that_llc_does() {
    let folder = scratch();
    let [ir, object] = ["in.ll", "in.o"].map(|name| folder.path().join(name));
    for (machine, level) in MACHINES.iter().flat_map(|machine| ALL_LEVELS.map(|level| (machine, level))) {
        for strength in ["-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"] {
            run(machine
                .clang(level)
                .arg(strength)
                .arg(in_repository("tests/system/runtime/protected.c"))
                .arg("-o")
                .arg(&ir));
            if level != "-O3" {
                let checks = |line: &str| line.contains("__stack_chk_fail");
                let ours = functions_with(|out| machine.mirlin(level, &ir, out), checks);
                assert_eq!(
                    ours,
                    functions_with(|out| machine.llc(level, &ir, out), checks),
                    "{strength} {level}"
                );
                assert!(ours.contains("characters") && !ours.contains("excused"));
            }
            run(&mut machine.mirlin(level, &ir, &object));
            let mut program = machine.link(&[&object], &[]);
            run(&mut program);
            let words: Vec<_> = program.get_args().collect();
            for frame in 0..5 {
                run(Command::new(program.get_program()).args(&words).arg(frame.to_string()));
            }
        }
    }
}

#[test]
fn built_objects_whose_lives_are_apart_share_a_place() {
    let mut module = Module::new(Target::host().unwrap());
    let id = module.declare_function("f", Signature::new([], [Param::I64]), Linkage::External).unwrap();
    let mut b = FunctionBuilder::new(&id);
    b.protect_stack(Protector::Basic);
    let addresses = [(); 2].map(|()| {
        let object = b.stack_buffer(64, 8);
        b.start_lifetime(object);
        let hidden = b.opaque(object);
        b.end_lifetime(object);
        b.ptr_to_int(Type::S64, hidden)
    });
    let distance = b.sub(addresses[0], addresses[1]);
    b.ret(&[distance]);
    module.define_function(b).unwrap();
    for level in [OptLevel::O2, OptLevel::O3] {
        let assembly = String::from_utf8(compile(&module, &checked(level), Format::Assembly)).unwrap();
        assert!(assembly.contains("__stack_chk_fail"), "{assembly}");
        let mut jit = Jit::new(checked(level)).unwrap();
        jit.load(&module).unwrap();
        #[allow(unsafe_code)]
        let f: extern "C" fn() -> i64 = unsafe { std::mem::transmute(jit.address("f").unwrap()) };
        assert_eq!(f(), 0);
    }
}
