//! The names of sections that mean something in ELF.

use super::*;

#[test]
fn a_section_that_the_jit_trusts_or_would_not_run_is_refused() {
    let tables = [".eh_frame", "mirlin_traps", "mirlin_stack_maps"];
    let lists = [".ctors", ".dtors.100", ".init", ".fini", ".preinit_array"];
    for lazy in [false, true] {
        let mut jit = new_jit(OptLevel::O0, lazy);
        for section in tables.iter().chain(&lists) {
            for ir in [
                format!("@x = constant [2 x i64] [i64 -2, i64 -3], section \"{section}\""),
                format!("@x = global [2 x i64] [i64 -2, i64 -3], section \"{section}\""),
                format!("define void @x() section \"{section}\" {{ ret void }}"),
            ] {
                let message = refusal(&mut jit, &ir);
                assert!(message.starts_with(&format!("'x' cannot be in section '{section}'")), "{message}");
            }
        }
        let started = "@x = constant i64 1, section \".init_array.5\"";
        assert!(refusal(&mut jit, started).contains("Jit::allow_constructors"));
        assert!(refusal(&mut jit, &adder("mirlin.thread_local_address", 0)).contains("is reserved"));
    }
}

#[test]
fn any_other_section_holds_plain_data() {
    let sections = ".text .rodata .bss .tbss .tdata .data.rel.ro .got .eh_frame_hdr .eh_frame.x .gcc_except_table \
        .debug_info .debug_gdb_scripts .comment .note.own .note.GNU-stack .rodata.str1.1 .symtab";
    let mut jit = new_jit(OptLevel::O0, false);
    jit.set_debugger(true);
    for section in sections.split_whitespace() {
        for kind in ["constant", "global"] {
            let data = format!("@x = {kind} i64 -2, section \"{section}\"\n");
            let id = load(&mut jit, &(data + &adder("f", 1)));
            assert_eq!(
                [unsafe { *jit.address("x").unwrap().cast() }, unary(&jit, "f")(1)],
                [-2, 2],
                "{section}"
            );
            if kind == "global" {
                unsafe { jit.address("x").unwrap().cast_mut().write_volatile(0) };
            }
            // The unwinder reads every registered table.
            assert!(std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err());
            jit.free(id).unwrap();
        }
    }
}
