//! What the JIT asks of the system, and what it gives back.

use super::*;
use watch::{EXECUTE, REQUESTS, WRITE, mappings};

/// A function with a constant, a variable and a thread-local, all of its own. It returns `x + 3`.
fn with_data(name: &str) -> String {
    format!(
        "@{name}.constant = constant i64 1
        @{name}.variable = global i64 1
        @{name}.local = thread_local global [8 x i64] [i64 1, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0]
        define i64 @{name}(i64 %x) {{
          %a = load i64, ptr @{name}.constant
          %b = load i64, ptr @{name}.variable
          %c = load i64, ptr @{name}.local
          %d = add i64 %a, %b
          %e = add i64 %c, %x
          %f = add i64 %d, %e
          ret i64 %f
        }}\n"
    )
}

#[test]
#[cfg_attr(
    all(target_os = "macos", target_arch = "aarch64"),
    ignore = "there each thread has one of the two rights"
)]
fn no_page_is_ever_both_writable_and_executable() {
    watch::start();
    for mut jit in jits() {
        jit.set_redefinable(true);
        load(&mut jit, &with_data("f"));
        assert_eq!(unary(&jit, "f")(0), 3);
        load(&mut jit, &(adder("f", 4) + "@large = constant [1000000 x i8] zeroinitializer"));
        assert_eq!(unary(&jit, "f")(0), 4);
    }
    let counts = REQUESTS.take();
    let asked =
        |rights: usize| (0..8).filter(|set| set & rights == rights).map(|set| counts[set]).sum::<u32>();
    assert!(asked(WRITE) >= 6 && asked(EXECUTE) >= 6, "{counts:?}");
    if cfg!(target_os = "linux") {
        assert!(!mappings().iter().any(|mapping| mapping.1 == "rw-s"), "code has a writable view");
    }
    assert_eq!(asked(WRITE | EXECUTE), 0);
}

#[test]
fn code_cannot_be_written() {
    for mut jit in jits() {
        let id = load(&mut jit, &(adder("f", 1) + "@variable = global i8 0"));
        assert!(!watch::is_writable(jit.address("f").unwrap()));
        assert!(watch::is_writable(jit.address_in(id, "variable").unwrap()));
    }
}

#[test]
fn constants_are_read_only_though_they_hold_pointers() {
    let ir = r#"
        @variable = global ptr @table
        @table = constant [2 x ptr] [ptr @variable, ptr @f]
        @large = constant [2000 x ptr] zeroinitializer
        @imported = constant ptr @abort
        @placed = constant ptr @variable, section "own"
        @grouped = linkonce_odr constant ptr @variable, comdat
        @misplaced = global ptr @variable, section ".data.rel.ro.own"
        $grouped = comdat any
        declare void @abort()
        "#;
    for mut jit in jits() {
        load(&mut jit, &(ir.to_owned() + &adder("f", 1)));
        let is_writable = |name| watch::is_writable(jit.address(name).unwrap());
        assert_eq!(["table", "imported", "placed", "grouped"].map(is_writable), [false; 4]);
        assert_eq!(["variable", "misplaced"].map(is_writable), [true; 2]);
        let table = unsafe { *jit.address("table").unwrap().cast::<[*const u8; 2]>() };
        assert_eq!(table, ["variable", "f"].map(|name| jit.address(name).unwrap()));
    }
}

/// Under qemu or Wine, in an unoptimised build, a round takes over a hundred times as long.
fn is_quick() -> bool {
    cfg!(target_os = "linux") && runner().is_empty()
}

/// The bytes that can be read, and the number of mappings that hold them.
fn footprint() -> (usize, usize) {
    let readable: Vec<_> = mappings().into_iter().filter(|mapping| mapping.1.starts_with('r')).collect();
    (readable.iter().map(|mapping| mapping.0.len()).sum(), readable.len())
}

/// Runs `round` a tenth as often to warm up, and then `count` times.
fn assert_no_growth(count: usize, mut round: impl FnMut(usize)) {
    (count..count + count / 10).for_each(&mut round);
    let before = footprint();
    (0..count).for_each(&mut round);
    let after = footprint();
    println!("{count} rounds: {before:?} bytes and mappings before, {after:?} after");
    // The allocator's heap moves in steps of 128 KiB.
    assert!(after.0 <= before.0 + (128 << 10) && after.1 <= before.1 + 2, "{before:?} grew to {after:?}");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "the mappings of a process are not read there")]
fn defining_and_freeing_functions_does_not_grow_the_process() {
    if !is_child() {
        return print!("{}", in_child("memory::defining_and_freeing_functions_does_not_grow_the_process"));
    }
    let mut jit = new_jit(OptLevel::O0, false);
    jit.set_debugger(cfg!(target_os = "linux"));
    assert_no_growth(if is_quick() { 100_000 } else { 400 }, |n| {
        jit.set_lazy(n & 1 != 0);
        jit.set_redefinable(n & 2 != 0);
        let name = format!("f{n}");
        let id = load(&mut jit, &if n & 4 == 0 { adder(&name, 3) } else { with_data(&name) });
        assert_eq!(unary(&jit, &name)(n as i64), n as i64 + 3);
        jit.free(id).unwrap();
    });
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "the mappings of a process are not read there")]
fn a_thread_takes_its_thread_local_data_with_it() {
    if !is_child() {
        return drop(in_child("memory::a_thread_takes_its_thread_local_data_with_it"));
    }
    let mut jit = new_jit(OptLevel::O0, false);
    load(
        &mut jit,
        "@large = thread_local global [50000 x i8] zeroinitializer
        define i64 @touch(i64 %x) {\n %old = atomicrmw xchg ptr @large, i64 %x monotonic\n ret i64 %old\n}",
    );
    let touch = unary(&jit, "touch");
    assert_no_growth(100, |_| assert_eq!(std::thread::spawn(move || touch(1)).join().unwrap(), 0));
}

#[test]
fn many_live_modules_take_few_mappings_and_can_be_unwound_through() {
    if !is_child() {
        return print!(
            "{}",
            in_child("memory::many_live_modules_take_few_mappings_and_can_be_unwound_through")
        );
    }
    extern "C-unwind" fn base(x: i64) -> i64 {
        if x < 0 { std::panic::resume_unwind(Box::new(())) } else { x }
    }
    let count = if is_quick() { 40_000 } else { 300 };
    let mut jit = new_jit(OptLevel::O0, false);
    jit.define_symbol("base", base as *const u8);
    let before = footprint();
    let define = |jit: &mut Jit, n| {
        load(jit, &(doubler(&format!("f{n}"), "base") + &format!("@v{n} = global i64 {n}")))
    };
    let ids: Vec<_> = (0..count).map(|n| define(&mut jit, n)).collect();
    // Other code, with other frames, takes the place of half of them.
    for n in (0..count).step_by(2) {
        assert_eq!(unary(&jit, &format!("f{n}"))(1), 2);
        jit.free(ids[n]).unwrap();
        load(&mut jit, &adder(&format!("g{n}"), n as i64));
        define(&mut jit, count + n);
    }
    // Only Linux has the pool.
    if cfg!(target_os = "linux") {
        assert!(footprint().1 < before.1 + 50, "{before:?} grew to {:?}", footprint());
    }
    for n in (0..count).step_by(2) {
        assert_eq!(unary(&jit, &format!("g{n}"))(1), n as i64 + 1);
        for live in [n + 1, count + n] {
            let function = unary(&jit, &format!("f{live}"));
            assert!(function(2) == 4 && std::panic::catch_unwind(|| function(-1)).is_err());
            assert_eq!(unsafe { *jit.address(&format!("v{live}")).unwrap().cast::<usize>() }, live);
        }
    }
}
