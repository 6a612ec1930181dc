//! What a module asks to have called later, and the ways in which a program ends.

use super::*;
use std::sync::Barrier;

const NOTE: &str = r#"
    extern "C" { extern char notes; void note(char *, long); }
    static void say(long number) { note(&notes, number); }
"#;

/// Each destructor notes its object's number, plus its thread's `base`.
const OBJECTS: &str = r#"
    thread_local long base;
    struct Noted { long number; ~Noted() { say(base + number); } };
    Noted lasting{9};
    thread_local Noted first{1};
    extern "C" long touch(long x) {
      base = x;
      long sum = first.number;
      thread_local Noted second{2};
      return sum + second.number;
    }
"#;

#[test]
fn a_thread_local_object_is_destroyed_with_its_thread_or_its_module() {
    let program = cpp_module(&format!("{NOTE}{OBJECTS}"), &[]);
    for (index, mut jit) in jits().enumerate() {
        let notes = Notes::default();
        notes.give_to(&mut jit);
        let id = jit.load(&program).unwrap();
        let touch = unary(&jit, "touch");
        assert_eq!(std::thread::spawn(move || touch(10)).join().unwrap(), 3);
        assert_eq!(notes.take(), [12, 11]);

        let step = Barrier::new(2);
        let mut on_freeing = std::thread::scope(|scope| {
            let idle = scope.spawn(|| (touch(20), step.wait(), step.wait()));
            let freeing = scope.spawn(|| {
                touch(30);
                step.wait();
                if index % 2 == 0 {
                    drop(jit)
                } else {
                    jit.free(id).unwrap()
                }
                let noted = notes.take();
                step.wait();
                noted
            });
            idle.join().unwrap();
            freeing.join().unwrap()
        });
        assert_eq!(on_freeing.pop(), Some(39));
        assert!(on_freeing == [22, 21, 32, 31] || on_freeing == [32, 31, 22, 21], "{on_freeing:?}");
        assert_eq!(notes.take(), [0; 0]);
    }
}

#[test]
fn a_module_may_be_freed_while_its_threads_end() {
    let program = cpp_module(&format!("{NOTE}{OBJECTS}"), &[]);
    let mut jit = new_jit(OptLevel::O0, false);
    let notes = Notes::default();
    notes.give_to(&mut jit);
    for _ in 0..20 {
        let id = jit.load(&program).unwrap();
        let touch = unary(&jit, "touch");
        // A scope does not wait for the destructors of its threads.
        std::thread::scope(|scope| [10, 20].map(|base| drop(scope.spawn(move || touch(base)))));
        jit.free(id).unwrap();
        let mut noted = notes.take();
        noted.sort_unstable();
        assert_eq!(noted, [9, 11, 12, 21, 22]);
    }
}

#[test]
fn no_handler_outlives_its_module() {
    if !is_child() {
        return drop(in_child("exits::no_handler_outlives_its_module"));
    }
    let source = r#"
        extern "C" {
        int atexit(void (*)()), at_quick_exit(void (*)()), on_exit(void (*)(int, long), long);
        int __cxa_atexit(void (*)(long), long, void *), __cxa_thread_atexit_impl(void (*)(long), long, void *);
        int pthread_atfork(void (*)(), void (*)(), void (*)());
        int pthread_key_create(unsigned *, void (*)(long)), pthread_setspecific(unsigned, long);
        int tss_create(unsigned *, void (*)(long)), tss_set(unsigned, long);
        long file(long) {
          unsigned key, other;
          return atexit([] { say(4), __cxa_thread_atexit_impl(say, 5, nullptr); })
            | on_exit([](int status, long number) { say(status + number); }, 3)
            | __cxa_atexit(say, 2, nullptr) | __cxa_thread_atexit_impl(say, 1, nullptr)
            | at_quick_exit([] { say(-1); }) | pthread_atfork([] { say(-2); }, nullptr, nullptr)
            | (pthread_key_create(&key, say) || pthread_setspecific(key, 6))
            | (tss_create(&other, say) || tss_set(other, 6));
        }
        }"#;
    let program = cpp_module(&format!("{NOTE}{source}"), &[]);
    for mut jit in jits() {
        let notes = Notes::default();
        notes.give_to(&mut jit);
        jit.load(&program).unwrap();
        let file = unary(&jit, "file");
        assert_eq!(std::thread::spawn(move || file(0)).join().unwrap(), 0);
        assert_eq!(notes.take(), [1, 6, 6]);
        std::thread::spawn(move || (file(0), drop(jit))).join().unwrap();
        assert_eq!(notes.take(), [1, 2, 3, 4, 2, 3, 4, 5, 5]);
    }
    unsafe extern "C" {
        fn quick_exit(status: i32) -> !;
    }
    unsafe {
        assert!(libc::fork() >= 0);
        quick_exit(0)
    }
}

/// The status and the output of a C++ program under `mirlin run`.
fn run_program(source: &str, flag: &str) -> (Option<i32>, String) {
    let declarations = r#"
        extern "C" {
        int puts(const char *), fflush(void *), atexit(void (*)());
        int pthread_create(long *, void *, void *(*)(void *), void *), pthread_join(long, void **);
        long pthread_self();
        void pthread_exit(void *), _exit(int);
        }
        namespace std { void (*set_terminate(void (*)()))(); }
        struct Loud { const char *name; ~Loud() { puts(name); } };
    "#;
    let folder = scratch();
    let [cpp, ir] = ["program.cpp", "program.ll"].map(|name| folder.path().join(name));
    std::fs::write(&cpp, format!("{declarations}{source}")).unwrap();
    run(HOST.clang("-O1").arg(cpp).arg("-o").arg(&ir));
    let output = attempt(tool("env").args(HOST.runner).args([command_path(), "run", flag]).arg(ir));
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn main_can_end_its_thread_and_leave_the_others_running() {
    let with_worker = r#"
        Loud lasting{"static"};
        int main() {
          Loud local{"local"};
          long thread;
          auto work = [](void *main) -> void * { pthread_join((long)main, nullptr), puts("worker"); return nullptr; };
          pthread_create(&thread, nullptr, work, (void *)pthread_self());
          pthread_exit(nullptr);
          return 1;
        }"#;
    assert_eq!(run_program(with_worker, "-O2"), (Some(0), "local\nworker\nstatic\n".into()));
    let alone = r#"int main() { puts("main"), pthread_exit(nullptr); return 1; }"#;
    assert_eq!(run_program(alone, "--interpret"), (Some(0), "main\n".into()));
}

#[test]
fn an_uncaught_exception_reaches_the_terminate_handler() {
    let failure = r#"
        static int fail() {
          std::set_terminate([] { try { throw; } catch (int status) { fflush(nullptr), _exit(status); } });
          Loud local{"unwound"};
          throw 42;
        }"#;
    for program in [
        "int main() { return fail(); }",
        "int early = fail(); int main() {}",
        "int main() { atexit([] { fail(); }); }",
        "__attribute__((destructor)) void late() { fail(); } int main() {}",
    ] {
        assert_eq!(run_program(&format!("{failure}{program}"), "-O2"), (Some(42), "".into()), "{program}");
    }
}
