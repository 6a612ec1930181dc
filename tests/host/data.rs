//! Data, thread-local data, constructors and destructors.

use super::*;
use std::cell::RefCell;

#[test]
fn data_has_its_contents_and_alignment_and_is_shared() {
    for mut jit in jits() {
        load(&mut jit, "@steps = constant [2 x i64] [i64 3, i64 4]\n@total = global i64 10, align 65536");
        load(
            &mut jit,
            "@steps = external constant [2 x i64]
            @total = external global i64
            @second = internal constant ptr getelementptr (i8, ptr @steps, i64 8)
            define i64 @step(i64 %x) {
              %address = load ptr, ptr @second
              %step = load i64, ptr %address
              %old = atomicrmw add ptr @total, i64 %step monotonic
              ret i64 %old
            }",
        );
        let (step, total) = (unary(&jit, "step"), jit.address("total").unwrap().cast::<i64>());
        assert_eq!([step(0), step(0), unsafe { *total }], [10, 14, 18]);
        assert_eq!(total.addr() % 65536, 0);
        assert!(jit.address("second").is_err());
    }
}

const THREAD_LOCALS: &str = "
    @pair = thread_local global [2 x i64] [i64 1, i64 40], align 4096
    @count = thread_local alias i64, getelementptr (i8, ptr @pair, i64 8)
    @zero = internal thread_local global [9000 x i64] zeroinitializer
    @seven = internal constant i64 7
    @pointer = internal thread_local global ptr @seven
    define i64 @mix(i64 %x) {
      %old = atomicrmw add ptr getelementptr (i8, ptr @zero, i64 71992), i64 %x monotonic
      %address = load ptr, ptr @pointer
      %seven = load i64, ptr %address
      %count = load i64, ptr getelementptr (i8, ptr @pair, i64 8)
      %a = add i64 %old, %seven
      %b = add i64 %a, %count
      ret i64 %b
    }";

const BUMP: &str = "
    @count = external thread_local global i64
    define i64 @bump(i64 %x) {\n %old = atomicrmw add ptr @count, i64 %x monotonic\n ret i64 %old\n}";

#[test]
fn each_thread_has_its_own_thread_local_data() {
    for mut jit in jits() {
        // The second round must not see the copies of the first.
        for _ in 0..2 {
            let modules = [load(&mut jit, THREAD_LOCALS), load(&mut jit, BUMP)];
            let (mix, bump) = (unary(&jit, "mix"), unary(&jit, "bump"));
            let work = move || assert_eq!([mix(100), bump(2), bump(3), mix(0)], [47, 40, 42, 152]);
            work();
            (0..3).for_each(|_| std::thread::spawn(work).join().unwrap());
            let pair = jit.address("pair").unwrap();
            assert_eq!((unsafe { *pair.cast::<[i64; 2]>() }, pair.addr() % 4096), ([1, 45], 0));
            jit.free_together(&modules).unwrap();
        }
    }
}

#[test]
fn thread_local_data_outlasts_the_destructors_of_keys() {
    let mut jit = new_jit(OptLevel::O2, false);
    load(&mut jit, THREAD_LOCALS);
    load(&mut jit, BUMP);
    let report = "@count = external thread_local global i64
        define void @report(ptr %to) {\n %count = load i64, ptr @count\n store i64 %count, ptr %to\n ret void\n}";
    load(&mut jit, report);
    let bump = unary(&jit, "bump");
    let mut seen = 0i64;
    let key = keys::create(function(&jit, "report"));
    let to = (&raw mut seen).expose_provenance();
    let thread = std::thread::spawn(move || (bump(2), keys::set(key, to)).0);
    assert_eq!((thread.join().unwrap(), seen), (40, 42));
}

#[test]
fn thread_local_and_plain_data_do_not_mix() {
    for mut jit in jits() {
        load(&mut jit, "@count = global i64 0\n@own = thread_local global i64 0");
        assert_eq!(refusal(&mut jit, BUMP), "'count' is thread-local in one module, and not in another");
        let plain = "@own = external global i64\n@holder = global ptr @own";
        assert_eq!(refusal(&mut jit, plain), "'own' is thread-local in one module, and not in another");
        let held = "@own = external thread_local global i64\n@holder = global ptr @own";
        assert_eq!(refusal(&mut jit, held), "data 'holder' cannot hold the address of thread-local 'own'");
    }
}

/// Its constructors note 1 and 2; then, at the end, its exit handler 3 and its destructors 4 and 5.
fn noting(note: &str) -> String {
    let entry = |priority, name| format!("{{i32, ptr, ptr}} {{i32 {priority}, ptr @{name}, ptr null}}");
    let list =
        |a, b| format!("appending global [2 x {{i32, ptr, ptr}}] [{}, {}]", entry(1000, a), entry(200, b));
    let body = |n| {
        let register = if n == 2 { "%status = call i32 @atexit(ptr @f3)" } else { "" };
        format!("define internal void @f{n}() {{\n call void @{note}(i32 {n})\n {register}\n ret void\n}}\n")
    };
    let (first, last, bodies) = (list("f2", "f1"), list("f4", "f5"), [1, 2, 3, 4, 5].map(body).concat());
    format!(
        "@llvm.global_ctors = {first}\n@llvm.global_dtors = {last}
        declare void @{note}(i32)\ndeclare i32 @atexit(ptr)\n{bodies}"
    )
}

#[test]
fn constructors_run_on_loading_and_destructors_on_freeing() {
    thread_local!(static NOTES: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) });
    extern "C" fn note(number: i32) {
        NOTES.with_borrow_mut(|notes| notes.push(number));
    }
    for mut jit in jits() {
        jit.define_symbol("note", note as *const u8);
        assert!(refusal(&mut jit, &noting("note")).contains("Jit::allow_constructors"));
        unsafe { jit.allow_constructors() };
        let id = load(&mut jit, &noting("note"));
        assert_eq!(NOTES.take(), [1, 2]);
        jit.free(id).unwrap();
        assert_eq!(NOTES.take(), [3, 4, 5]);

        load(&mut jit, &noting("note"));
        drop(jit);
        assert_eq!(NOTES.take(), [1, 2, 3, 4, 5]);
    }
}

#[test]
fn a_program_runs_its_destructors_when_the_process_exits() {
    if !is_child() {
        let output = in_child("data::a_program_runs_its_destructors_when_the_process_exits");
        return assert!(output.ends_with("12345"), "{output}");
    }
    extern "C" fn note(number: i32) {
        unsafe extern "C" {
            fn putchar(character: i32) -> i32;
        }
        unsafe { putchar(i32::from(b'0') + number) };
    }
    let mut jit = new_jit(OptLevel::O2, true);
    jit.define_symbol("note", note as *const u8);
    let program = module(&(noting("note") + "define i32 @main(i32 %count) { ret i32 %count }"));
    assert_eq!(unsafe { jit.run_main(&program, &["name".into(), "argument".into()]) }.unwrap(), 2);
}
