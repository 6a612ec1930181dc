//! What `-O3` removes from naive IR, and what it must leave. The programs in `tests/cases` check that the result runs.

mod support;

use support::*;

/// The generic MIR of the function `f` in some C, after the optimiser.
fn optimised(source: &str) -> String {
    let folder = scratch();
    let [c, ir, mir] = ["f.c", "f.ll", "f.mir"].map(|name| folder.path().join(name));
    std::fs::write(&c, source).unwrap();
    run(X86_64.clang("-O3").arg(&c).arg("-o").arg(&ir));
    run(X86_64.mirlin("-O3", &ir, &mir).arg("-stop-before=legalizer"));
    let text = std::fs::read_to_string(mir).unwrap();
    text.split("\n---\n").find(|document| document.starts_with("name: f\n")).unwrap().to_owned()
}

/// Each row has a program, and how often each word must then occur.
#[track_caller]
fn check(rows: &[(&str, &[(&str, usize)])]) {
    for (source, counts) in rows {
        let mir = optimised(source);
        for &(word, count) in *counts {
            assert_eq!(mir.matches(word).count(), count, "{word} in\n{source}\n{mir}");
        }
    }
}

#[test]
fn naive_code_is_cleaned_up() {
    check(&[
        (
            "struct p { int x; double y; }; static struct p make(int x) { struct p p = {x, 2}, q = p; return q; }
             static int x_of(struct p *p) { return p->x; } int f(int a) { struct p p = make(a); return x_of(&p) + 1; }",
            &[("G_CALL", 0), ("%stack", 0), ("G_ADD", 1)],
        ),
        ("int f(void) { int s = 0; for (int i = 0; i < 5; i++) s += i * i; return s; }", &[("i32 30", 1), ("G_BRCOND", 0)]),
        ("int f(int *p, int a) { return *p * a + a * *p; }", &[("G_LOAD", 1), ("G_MUL", 1)]),
        ("int g, h; int f(int a) { g = 1; g = a; h = 2; return g; }", &[("G_STORE", 2), ("G_LOAD", 0)]),
        ("void no(void); void f(int a, int b) { if (a < b && b <= a) no(); }", &[("G_CALL", 0)]),
        ("int f(int a, int b) { return a > b ? a : b + 1; }", &[("G_SELECT", 1), ("G_BRCOND", 0)]),
        (
            "void no(void); static int known(int a) { return __builtin_constant_p(a); }
             int f(int a) { if (known(a)) no(); return known(3) ? 7 : 8; }",
            &[("G_CALL", 0), ("G_IS_CONSTANT", 0), ("i32 7", 1)],
        ),
    ]);
    let mir = optimised("int k, t[99]; void f(int n) { for (int i = 0; i < n; i++) t[i] = k * k; }");
    assert!(mir.find("G_MUL").unwrap() < mir.find("G_PHI").unwrap(), "{mir}");
}

#[test]
fn what_may_differ_is_left_alone() {
    check(&[
        ("int f(int *p, int *q) { int a = *p; *q = 1; return a + *p; }", &[("G_LOAD", 2)]),
        (
            "void g(int *); int f(void) { int a; g(&a); a = 1; g(0); return a; }",
            &[("G_STORE", 1), ("G_LOAD", 1)],
        ),
        ("__attribute__((weak)) int g(void) { return 1; } int f(void) { return g(); }", &[("G_CALL", 1)]),
        (
            "__attribute__((noinline)) static int g(int a) { return a; } int f(int a) { return g(a); }",
            &[("G_CALL", 1)],
        ),
    ]);
    let mir = optimised(
        "int t[99]; void f(int n, int a, int *p) { for (int i = 0; i < n; i++) if (t[i]) t[i] = *p / a; }",
    );
    assert!(["G_SDIV", "G_LOAD"].iter().all(|word| mir.find(word) > mir.find("G_PHI")), "{mir}");
}

#[test]
fn each_volatile_access_stays() {
    check(&[
        (
            "int f(void) { volatile int a = 1; a = 2; a; return a + a; }",
            &[("volatile store", 2), ("volatile load", 3)],
        ),
        (
            "struct s { int a, b; }; void f(volatile struct s *p) { struct s s = *p; *p = s; *p = s; }",
            &[("G_MEMCPY", 3)],
        ),
    ]);
    let mir = optimised("volatile int v; int f(int n) { int s = 0; while (n--) s += v; return s; }");
    assert!(mir.find("volatile load") > mir.find("G_PHI"), "{mir}");
}

#[test]
fn nothing_is_carried_past_an_atomic_access() {
    check(&[
        (
            "_Atomic int a; int f(void) { a = 1; a = 2; a; return a; }",
            &[("store seq_cst", 2), ("load seq_cst", 2)],
        ),
        (
            "int flag, d; int f(void) { int a = d; __atomic_load_n(&flag, 2); return a + d; }",
            &[("G_LOAD", 3)],
        ),
        ("int flag, d; void f(void) { d = 1; __atomic_store_n(&flag, 1, 3); d = 2; }", &[("G_STORE", 3)]),
        ("int d; int f(void) { d = 1; __atomic_thread_fence(5); return d; }", &[("G_LOAD", 1)]),
        (
            "int lock, d; static void take(void) { __atomic_exchange_n(&lock, 1, 2); }
             int f(void) { int a = d; take(); return a + d; }",
            &[("G_ATOMICRMW_XCHG", 1), ("G_LOAD", 2)],
        ),
    ]);
    let mir = optimised("int flag; void f(void) { while (!__atomic_load_n(&flag, 0)); }");
    assert!(mir.rfind("load monotonic") > mir.rfind("G_PARAMS").max(mir.find("bb.1")), "{mir}");
}

#[test]
fn a_function_that_calls_setjmp_keeps_its_frame() {
    check(&[(
        "#include <setjmp.h>\njmp_buf env; static int g(void) { return setjmp(env) ? 1 : 2; } int f(void) { return g(); }",
        &[("G_CALL @g", 1)],
    )]);
}
