//! What `-O3` removes from naive IR, and what it must leave. The programs in `tests/cases` check that the result runs.

use support::*;

/// The generic MIR of the function `f` after the optimiser. The source is LLVM IR if it has a `define`, and else C.
fn optimised(source: &str) -> String {
    let folder = scratch();
    let [c, ir, mir] = ["f.c", "f.ll", "f.mir"].map(|name| folder.path().join(name));
    if source.contains("define ") {
        std::fs::write(&ir, source).unwrap();
    } else {
        std::fs::write(&c, source).unwrap();
        run(X86_64.clang("-O3").arg(&c).arg("-o").arg(&ir));
    }
    run(X86_64.mirlin("-O3", &ir, &mir).arg("-stop-before=assignment-tracking"));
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

/// Builds one of `tests/programs` from unoptimised IR on every target. It prints what is wrong.
fn check_program(name: &str, flags: &[&str], libraries: &[&str]) {
    for machine in MACHINES {
        let folder = scratch();
        let [ir, object] = ["program.ll", "program.o"].map(|name| folder.path().join(name));
        run(machine
            .clang("-O3")
            .args(flags)
            .arg(in_repository("tests/programs").join(name))
            .arg("-o")
            .arg(&ir));
        run(&mut machine.mirlin("-O3", &ir, &object));
        let output = attempt(&mut machine.link(&[&object], libraries));
        assert_eq!(String::from_utf8_lossy(&output.stdout), "", "{} {flags:?}", machine.triple);
        assert!(output.status.success(), "{} {flags:?}: {output:?}", machine.triple);
    }
}

#[test]
fn the_sizes_of_objects_are_known_after_inlining() {
    check_program("object-sizes.c", &[], &[]);
}

#[test]
fn fortified_functions_abort_on_an_overflow() {
    for level in ["-D_FORTIFY_SOURCE=2", "-D_FORTIFY_SOURCE=3"] {
        check_program("fortify.c", &[level], &[]);
    }
}

#[test]
fn inlined_calls_share_stack_space_with_markers_and_without() {
    check_program("inlined-frames.cpp", &[], &["-lstdc++"]);
    check_program("inlined-frames.cpp", &["-Xclang", "-disable-lifetime-markers"], &["-lstdc++"]);
}

#[test]
fn calls_that_wait_for_another_answer_go() {
    let prelude = "__attribute__((error(\"no\"))) void no(void); void g(void);
        static inline __attribute__((always_inline)) void put(char *p, unsigned long n) {
            unsigned long size = __builtin_object_size(p, 0);
            int known = __builtin_constant_p(n) && __builtin_constant_p(size);
            int bad = known ? n > size : 0;
            if (n) g();
            if (bad) no();
        }";
    for (rest, calls) in [
        ("void f(char *p) { put(p, 9); }", 0),
        ("void f(int n) { char b[8]; put(b, n); put(b, 8); }", 0),
        ("void f(int c) { char a[4], b[12]; put(c ? a : b, 9); }", 0),
        ("void f(void) { char b[8]; put(b, 9); }", 1),
    ] {
        check(&[(
            &format!("{prelude} {rest}"),
            &[("@no", calls), ("G_OBJECT_SIZE", 0), ("G_IS_CONSTANT", 0)],
        )]);
    }
}

#[test]
fn lifetime_markers_cost_no_optimisation() {
    check(&[
        ("int f(int a) { int b[2] = {a, 1}; return b[0] + b[1]; }", &[("LIFETIME", 0), ("%stack", 0)]),
        (
            "int g(void); void f(void) { while (1) { int a; if (g()) a = g(); if (a) break; } }",
            &[("G_PHI", 1)],
        ),
        (
            "int d; int f(void) { int a = d; { int b[9]; b[d & 7] = 1; } return a + d; }",
            &[("G_LOAD", 1), ("LIFETIME", 0)],
        ),
        (
            "void g(int *); void f(void) { { int a; g(&a); a = 1; } g(0); }",
            &[("G_STORE", 0), ("LIFETIME", 2)],
        ),
        (
            "declare void @g(ptr)
             define i32 @f(i1 %c) {
               %a = alloca i32
               call void @llvm.lifetime.start.p0(ptr %a)
               call void @g(ptr %a)
               br i1 %c, label %yes, label %no
             yes:
               call void @llvm.lifetime.end.p0(ptr %a)
               br label %join
             no:
               call void @llvm.lifetime.end.p0(ptr %a)
               br label %join
             join:
               %r = phi i32 [3, %yes], [9, %no]
               ret i32 %r
             }",
            &[("G_SELECT", 1), ("LIFETIME_END", 1)],
        ),
    ]);
}

#[test]
fn what_passes_through_assembly_is_unknown() {
    check(&[
        ("int f(void) { int a = 3; asm(\"\" : \"+r\"(a)); return a * 5; }", &[("G_MUL", 1)]),
        (
            "int f(void) { int a, *p = &a; asm(\"\" : \"+r\"(p)); a = 1; *p = 2; return a; }",
            &[("G_STORE", 2), ("G_LOAD", 1)],
        ),
        (
            "int f(void) { int a = 1; asm volatile(\"\" : : \"r\"(&a) : \"memory\"); return a; }",
            &[("G_STORE", 1), ("G_LOAD", 1)],
        ),
        (
            "int f(void) { int a = 1; asm volatile(\"\" : \"+m\"(a)); return a; }",
            &[("G_STORE", 1), ("G_LOAD", 1)],
        ),
    ]);
}

#[test]
fn what_something_outside_may_replace_is_not_folded() {
    let interposed = |text: &str| {
        format!("{text}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"SemanticInterposition\", i32 1}}")
    };
    let reads = "define i32 @f() { %a = load i32, ptr @d ret i32 %a }";
    let calls = "define i32 @f(ptr %p) {
        %a = load i32, ptr %p  call void @g()  %b = load i32, ptr %p  %c = add i32 %a, %b  ret i32 %c }";
    check(&[
        (&format!("@d = internal externally_initialized constant i32 7 {reads}"), &[("G_LOAD", 1)]),
        (&interposed(&format!("@d = constant i32 7 {reads}")), &[("G_LOAD", 1)]),
        (&interposed(&format!("@d = dso_local constant i32 7 {reads}")), &[("G_LOAD", 0)]),
        (
            &interposed(&format!("@e = internal constant i32 7 @d = alias i32, ptr @e {reads}")),
            &[("G_LOAD", 1)],
        ),
        (&interposed(&format!("define void @g() {{ ret void }} {calls}")), &[("G_CALL", 1), ("G_LOAD", 2)]),
        (
            &interposed(&format!(
                "define internal void @h() {{ ret void }} @g = alias void (), ptr @h {calls}"
            )),
            &[("G_CALL @g", 1), ("G_LOAD", 2)],
        ),
        (&interposed(&format!("define hidden void @g() {{ ret void }} {calls}")), &[("G_CALL", 0)]),
        (&interposed(&format!("define void @g() alwaysinline {{ ret void }} {calls}")), &[("G_CALL", 0)]),
    ]);
}

#[test]
fn a_caller_takes_on_what_the_inlined_code_needs() {
    let module = |callee: &str, caller: &str| {
        format!(
            "declare void @use(ptr)
             define void @g() {callee} {{
               %a = alloca [16 x i8]
               call void @use(ptr %a)
               call void @llvm.eh.unwind.init()
               ret void
             }}
             define void @f() {caller} {{
               call void @g()
               ret void
             }}"
        )
    };
    check(&[
        (&module("sspstrong", "ssp"), &[("@g", 0), ("protector: sspstrong", 1), ("buffer: characters", 1)]),
        (&module("ssp", "sspreq"), &[("@g", 0), ("protector: sspreq", 1), ("savesAllRegisters", 1)]),
        (&module("", "ssp"), &[("@g", 0), ("protector: ssp", 1), ("buffer: characters", 1)]),
        (&module("sspstrong", ""), &[("@g", 0), ("protector", 0)]),
        (&module("\"no-jump-tables\"=\"true\"", "nounwind"), &[("noJumpTables", 1), ("noUnwindTable", 1)]),
    ]);
}

#[test]
fn locals_that_would_need_too_many_phis_stay_in_memory() {
    const LOCALS: usize = 300;
    let each = |line: fn(usize) -> String| (0..LOCALS).map(line).collect::<String>();
    let mir = optimised(&format!(
        "int g(int); int f(int n) {{ int sum = 0; {} {} sum = n; out: {} return sum; }}",
        each(|index| format!("int a{index} = 0;")),
        each(|index| format!("if (!g(0)) goto out; a{index} = g(1);")),
        each(|index| format!("g(a{index});")),
    ));
    let phis = mir.matches("G_PHI").count();
    assert!((LOCALS / 10..LOCALS / 2).contains(&phis), "{phis} PHIs");
}
