//! Compiling without the JIT, and loading later: compiled modules and objects.

use super::*;
use mirlin::{Compiled, Compiler, Format, Target};

fn compiled(level: OptLevel, ir: &str) -> Compiled {
    Compiler::new(checked(level)).unwrap().compile_for_jit(&module(ir)).unwrap()
}

fn object(level: OptLevel, module: &Module) -> Vec<u8> {
    Compiler::new(checked(level)).unwrap().compile(module, Format::Object).unwrap()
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

const PROGRAM: &str = r#"
    #include <cstdlib>
    #include <map>
    #include <stdexcept>
    #include <string>
    extern "C" void note(long);
    static std::map<std::string, long> table = {{"one", 1}, {"two", 2}};
    inline long counter = (note(100), 0);
    long zeros[1000];
    [[gnu::noinline]] static long pick(long x) {
        switch (x) { case 0: return 5; case 1: note(1); case 2: note(2); case 3: return zeros[x]++; case 4: return x * 1.5; }
        throw std::out_of_range("one");
    }
    extern "C" long ENTRY(long x) {
        if (counter++ == 0) atexit([] { note(1000); });
        try { return pick(x); } catch (const std::exception &error) { return -table.at(error.what()); }
    }"#;

#[test]
fn objects_load_with_their_constructors_groups_and_exceptions() {
    use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    static NOTED: AtomicI64 = AtomicI64::new(0);
    extern "C" fn note(amount: i64) {
        NOTED.fetch_add(amount, Relaxed);
    }
    let first = cpp_module(PROGRAM, &["-std=c++17", "-fPIC", "-DENTRY=first", "-g"]);
    let second = cpp_module(
        &PROGRAM.replace("long zeros", "static long zeros"),
        &["-std=c++17", "-fPIC", "-DENTRY=second"],
    );
    for level in OPT_LEVELS {
        let mut jit = new_jit(level, false);
        jit.define_symbol("note", note as *const u8);
        jit.set_debugger(level == OptLevel::O2);
        assert!(
            jit.load_object(&object(level, &first)).unwrap_err().message().contains("allow_constructors")
        );
        unsafe { jit.allow_constructors() };
        let ids = [&first, &second].map(|module| jit.load_object(&object(level, module)).unwrap());
        assert_eq!(NOTED.swap(0, Relaxed), 100);
        for name in ["first", "second"] {
            assert_eq!([0, 3, 3, 4, 9].map(|x| unary(&jit, name)(x)), [5, 0, 1, 6, -1]);
        }
        jit.free_together(&ids).unwrap();
        assert_eq!(NOTED.swap(0, Relaxed), 1000);
    }
}

#[test]
fn a_panic_passes_through_the_functions_of_a_small_object() {
    extern "C-unwind" fn base(_: i64) -> i64 {
        std::panic::resume_unwind(Box::new(7))
    }
    let chain = (1..5).map(|n| doubler(&format!("f{n}"), &format!("f{}", n - 1)).replace("declare", ";"));
    let ir = doubler("f0", "base") + &chain.collect::<String>() + "@shared = common global i64 0";
    for level in OPT_LEVELS {
        let mut jit = new_jit(level, false);
        jit.define_symbol("base", base as *const u8);
        jit.load_object(&object(level, &module(&ir))).unwrap();
        let outermost = unary(&jit, "f4");
        assert_eq!(std::panic::catch_unwind(|| outermost(1)).unwrap_err().downcast_ref(), Some(&7));
        unsafe { jit.address("shared").unwrap().cast_mut().write(1) };
    }
}

#[test]
fn an_object_that_cannot_be_loaded_as_it_was_written_is_an_error() {
    let mut jit = new_jit(OptLevel::O0, false);
    let sound = object(OptLevel::O2, &module(&adder("f", 1)));
    for at in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[at] ^= 1 << (at % 8);
        for bytes in [&damaged, &sound[..at]] {
            assert!(!jit.load_object(bytes).unwrap_err().message().contains("bug"), "byte {at}");
        }
    }
    let mut refusal =
        |module: &Module| jit.load_object(&object(OptLevel::O0, module)).unwrap_err().message().to_owned();
    for other in MACHINES.iter().filter(|machine| machine.triple != HOST.triple) {
        let module = Module::new(Target::from_triple(other.triple).unwrap());
        assert!(refusal(&module).starts_with("the object is for another target"));
    }
    let by_offset = "@own = thread_local(localexec) global i8 1\n define ptr @g() { ret ptr @own }";
    assert!(refusal(&module(by_offset)).starts_with("in a reference to 'own': only a linker"));
    assert!(refusal(&module(r#"@early = global ptr null, section ".ctors""#)).contains("'.ctors'"));
    jit.load_object(&sound).unwrap();
    assert_eq!(unary(&jit, "f")(1), 2);
}

#[test]
fn each_thread_has_its_own_data_of_an_object() {
    let ir = "@first = thread_local global i64 100
        @second = internal thread_local global i64 20
        @zeros = thread_local global [1000 x i64] zeroinitializer
        @other = external thread_local global i64
        define i64 @count(i64 %x) {
          %scaled = sitofp i64 %x to double
          %a = atomicrmw add ptr @first, i64 1 monotonic
          %b = atomicrmw add ptr @second, i64 %a monotonic
          %c = atomicrmw add ptr getelementptr (i64, ptr @zeros, i64 999), i64 %b monotonic
          %d = load i64, ptr @other
          %kept = fptosi double %scaled to i64
          %e = add i64 %c, %d
          %f = add i64 %e, %kept
          ret i64 %f
        }";
    for level in OPT_LEVELS {
        let mut jit = new_jit(level, false);
        load(&mut jit, "@other = thread_local global i64 5000");
        jit.load_object(&object(level, &module(ir))).unwrap();
        let count = unary(&jit, "count");
        let thrice = move || [1, 2, 3].map(|x| count(x));
        assert_eq!([thrice(), std::thread::spawn(thrice).join().unwrap()], [[5001, 5022, 5143]; 2]);
        assert_eq!(unsafe { *jit.address("first").unwrap().cast::<i64>() }, 103);
    }
}
