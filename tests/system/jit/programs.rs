//! What clang makes of C and C++.

use super::*;

#[test]
fn what_objects_need_for_a_linker_works_here_too() {
    let program = cpp_module(
        r#"
        #define LOCAL(name, model) __attribute__((tls_model(model))) __thread long name = 1
        LOCAL(a, "local-exec"); LOCAL(b, "initial-exec"); LOCAL(c, "local-dynamic");
        __attribute__((used, retain, section(".note.own"))) const int note[3] = {0, 0, 7};
        __attribute__((section("mixed"))) extern const long plain = 2;
        __attribute__((section("mixed"))) extern const long *const pointer = &plain;
        extern "C" long atol(const char *);
        extern "C" long sum(long x) {
          const char *volatile text = "30";
          const long *const *volatile outer = &pointer;
          const int *volatile words = note;
          return a++ + b++ + c++ + **outer + words[2] + atol(text) + x;
        }"#,
        &["-fno-plt"],
    );
    for mut jit in jits() {
        jit.load(&program).unwrap();
        let sum = unary(&jit, "sum");
        assert_eq!([sum(100), sum(0), std::thread::spawn(move || sum(0)).join().unwrap()], [142, 45, 42]);
    }
}

#[test]
fn lua_runs_with_each_function_compiled_on_its_first_call() {
    if !is_child() {
        let output = in_child("programs::lua_runs_with_each_function_compiled_on_its_first_call");
        return assert!(output.contains(" 1.50\t3\tfalse\tno\n"), "{output}");
    }
    let folder = scratch();
    let script = folder.path().join("short.lua");
    std::fs::write(&script, "print(('%5.2f'):format(1.5), 7 // 2, pcall(error, 'no', 0))").unwrap();
    let ir = std::fs::read_to_string(support::programs::LUA.ir(HOST, "-O2")).unwrap();
    let mut jit = new_jit(OptLevel::O0, true);
    jit.set_redefinable(true);
    assert_eq!(unsafe { jit.run_main(&module(&ir), &["lua".into(), script.into()]) }.unwrap(), 0);
}
