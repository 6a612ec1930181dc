//! Compiling without the JIT, and loading later.

use super::*;
use mirlin::{Compiled, Compiler, Format};

fn compiled(level: OptLevel, ir: &str) -> Compiled {
    Compiler::new(checked(level)).unwrap().compile_for_jit(&module(ir)).unwrap()
}

#[test]
fn threads_compile_what_any_jit_loads_later() {
    let all: Vec<_> = std::thread::scope(|scope| {
        let work = |n: usize| move || compiled(OPT_LEVELS[n % 3], &doubler(&format!("f{n}"), "base"));
        let threads: Vec<_> = (0..6).map(|n| scope.spawn(work(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (amount, mut jit) in (1..).zip(jits()) {
        assert_eq!(jit.load_compiled(&all[0]).unwrap_err().message(), "unresolved symbol(s): 'base'");
        load(&mut jit, &adder("base", amount));
        for (n, code) in all.iter().enumerate() {
            let id = jit.load_compiled(code).unwrap();
            assert_eq!(unary(&jit, &format!("f{n}"))(10), 20 + 2 * amount);
            jit.free(id).unwrap();
        }
    }
}

#[test]
fn a_compiled_function_tells_the_bytes_that_are_loaded() {
    for level in OPT_LEVELS {
        let code = compiled(level, &(adder("f", 1) + &adder("g", 100_000) + "@data = global i8 1"));
        assert_eq!(code.functions().map(|function| function.name()).collect::<Vec<_>>(), ["f", "g"]);
        assert_eq!(code.function("data"), None);
        let mut jit = new_jit(level, false);
        jit.load_compiled(&code).unwrap();
        for function in code.functions() {
            let loaded =
                unsafe { std::slice::from_raw_parts(jit.address(function.name()).unwrap(), function.size()) };
            assert!(function.size() >= 4 && loaded == function.bytes());
        }
    }
}

#[test]
fn what_was_compiled_apart_can_be_redefined_unless_it_may_be_inlined() {
    let ir = adder("inner", 1) + &doubler("outer", "inner").replace("declare i64 @inner(i64)", "");
    let mut optimiser = Compiler::new(checked(OptLevel::O3)).unwrap();
    let inlined = optimiser.compile_for_jit(&module(&ir)).unwrap();
    optimiser.set_redefinable(true);
    let kept_apart = optimiser.compile_for_jit(&module(&ir)).unwrap();
    for code in [compiled(OptLevel::O0, &ir), compiled(OptLevel::O2, &ir), kept_apart] {
        let mut jit = new_jit(OptLevel::O0, false);
        jit.set_redefinable(true);
        assert!(jit.load_compiled(&inlined).unwrap_err().message().contains("Compiler::set_redefinable"));
        jit.load_compiled(&code).unwrap();
        assert_eq!(unary(&jit, "outer")(0), 2);
        jit.load_compiled(&compiled(OptLevel::O0, &adder("inner", 5))).unwrap();
        assert_eq!(unary(&jit, "outer")(0), 10);
    }
}

#[test]
fn what_a_system_lacks_is_refused_by_name() {
    let input = module(&adder("f", 1));
    let object = Compiler::new(checked(OptLevel::O0)).unwrap().compile(&input, Format::Object).unwrap();
    let check = |outcome: mirlin::Result<ModuleId>, words: &str| match outcome {
        Ok(_) => assert_eq!(std::env::consts::OS, "linux"),
        Err(error) => assert!(std::env::consts::OS != "linux" && error.message().contains(words), "{error}"),
    };
    check(new_jit(OptLevel::O0, false).load_object(&object), "cannot load an object");
    for lazy in [false, true] {
        let mut jit = new_jit(OptLevel::O0, lazy);
        jit.set_debugger(true);
        check(jit.load(&input), "gdb");
        jit.set_debugger(false);
        check(
            jit.load(&module("declare i32 @at_quick_exit(ptr)\n@user = global ptr @at_quick_exit")),
            "'at_quick_exit'",
        );
        if !cfg!(target_os = "linux") {
            let list = if cfg!(windows) { ".CRT$XCU" } else { "__DATA,__mod_init_func" };
            check(jit.load(&module(&format!("@early = global ptr null, section \"{list}\""))), list);
            jit.set_perf_map(true);
            check(jit.load(&input), "perf");
        }
    }
}
