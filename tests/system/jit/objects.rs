//! Loading objects.

use super::*;
use mirlin::{Compiler, Format, Target};

fn object(level: OptLevel, module: &Module) -> Vec<u8> {
    Compiler::new(checked(level)).unwrap().compile(module, Format::Object).unwrap()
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
