//! What the JIT asks of the kernel, and what it gives back.

use super::*;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_void};

thread_local! {
    /// How often this thread has asked for each set of rights to pages.
    static REQUESTS: RefCell<[u32; 8]> = const { RefCell::new([0; 8]) };
    static DENIES_CODE: Cell<bool> = const { Cell::new(false) };
}

/// Makes this thread's next attempt to put code in memory fail.
pub extern "C" fn deny_code_once() {
    DENIES_CODE.set(true);
}

const WRITE: usize = 2;
const EXECUTE: usize = 4;

/// Counts a request, and returns the C library's function that serves it.
fn note<F>(rights: c_int, name: &CStr) -> F {
    REQUESTS.with_borrow_mut(|counts| counts[rights as usize & 7] += 1);
    original(name)
}

fn original<F>(name: &CStr) -> F {
    unsafe extern "C" {
        fn dlsym(library: isize, name: *const c_char) -> *const c_void;
    }
    const RTLD_NEXT: isize = -1;
    unsafe { std::mem::transmute_copy(&dlsym(RTLD_NEXT, name.as_ptr())) }
}

// These take the place of the library's in this whole program, so that even a passing state is seen.
#[unsafe(no_mangle)]
extern "C" fn mmap(at: usize, size: usize, rights: c_int, flags: c_int, file: c_int, offset: i64) -> usize {
    type Map = extern "C" fn(usize, usize, c_int, c_int, c_int, i64) -> usize;
    note::<Map>(rights, c"mmap")(at, size, rights, flags, file, offset)
}

#[unsafe(no_mangle)]
extern "C" fn mprotect(at: usize, size: usize, rights: c_int) -> c_int {
    if rights as usize & EXECUTE != 0 && DENIES_CODE.take() {
        return -1;
    }
    note::<extern "C" fn(usize, usize, c_int) -> c_int>(rights, c"mprotect")(at, size, rights)
}

#[unsafe(no_mangle)]
extern "C" fn pwrite64(file: c_int, bytes: usize, size: usize, offset: i64) -> isize {
    let file = if DENIES_CODE.take() { -1 } else { file };
    original::<extern "C" fn(c_int, usize, usize, i64) -> isize>(c"pwrite64")(file, bytes, size, offset)
}

/// The addresses and the rights of each mapping. qemu lists those of its guest.
fn mappings() -> Vec<(std::ops::Range<usize>, String)> {
    let parse = |line: &str| {
        let fields: Vec<_> = line.split(['-', ' ']).collect();
        let [start, end] = [0, 1].map(|index| usize::from_str_radix(fields[index], 16).unwrap());
        (start..end, line.split(' ').nth(1).unwrap().to_owned())
    };
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().map(parse).collect()
}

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
fn no_page_is_ever_both_writable_and_executable() {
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
    assert!(!mappings().iter().any(|mapping| mapping.1 == "rw-s"), "code has a writable view");
    assert_eq!(asked(WRITE | EXECUTE), 0);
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
        let mappings = mappings();
        let rights = |name| {
            let address = jit.address(name).unwrap().addr();
            &mappings.iter().find(|mapping| mapping.0.contains(&address)).unwrap().1[..2]
        };
        assert_eq!(["table", "imported", "placed", "grouped"].map(rights), ["r-"; 4]);
        assert_eq!(["variable", "misplaced"].map(rights), ["rw"; 2]);
        let table = unsafe { *jit.address("table").unwrap().cast::<[*const u8; 2]>() };
        assert_eq!(table, ["variable", "f"].map(|name| jit.address(name).unwrap()));
    }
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
fn defining_and_freeing_functions_does_not_grow_the_process() {
    if !is_child() {
        return print!("{}", in_child("memory::defining_and_freeing_functions_does_not_grow_the_process"));
    }
    let mut jit = new_jit(OptLevel::O0, false);
    jit.set_debugger(true);
    // Under qemu, in an unoptimised build, each takes over a hundred times as long.
    assert_no_growth(if HOST.is_host() { 100_000 } else { 400 }, |n| {
        jit.set_lazy(n & 1 != 0);
        jit.set_redefinable(n & 2 != 0);
        let name = format!("f{n}");
        let id = load(&mut jit, &if n & 4 == 0 { adder(&name, 3) } else { with_data(&name) });
        assert_eq!(unary(&jit, &name)(n as i64), n as i64 + 3);
        jit.free(id).unwrap();
    });
}

#[test]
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
    let count = if HOST.is_host() { 40_000 } else { 300 };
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
    assert!(footprint().1 < before.1 + 50, "{before:?} grew to {:?}", footprint());
    for n in (0..count).step_by(2) {
        assert_eq!(unary(&jit, &format!("g{n}"))(1), n as i64 + 1);
        for live in [n + 1, count + n] {
            let function = unary(&jit, &format!("f{live}"));
            assert!(function(2) == 4 && std::panic::catch_unwind(|| function(-1)).is_err());
            assert_eq!(unsafe { *jit.address(&format!("v{live}")).unwrap().cast::<usize>() }, live);
        }
    }
}

unsafe extern "C" {
    fn fork() -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn _exit(status: c_int) -> !;
    fn dup2(from: c_int, to: c_int) -> c_int;
}

/// Frees `f`, and loads enough code that its place is taken.
fn churn(jit: &mut Jit, f: ModuleId, amount: i64) -> bool {
    let place = jit.address("f").unwrap();
    jit.free(f).unwrap();
    let is_in_its_place = |_: &i32| {
        let id = load(jit, &adder("g", amount));
        assert_eq!(unary(jit, "g")(0), amount);
        jit.address("g").unwrap() == place || jit.free(id).is_err()
    };
    (0..2000).find(is_in_its_place).is_some()
}

#[test]
fn after_a_fork_each_process_has_its_own_code() {
    use std::io::{Read, Write};
    if !is_child() {
        return drop(in_child("memory::after_a_fork_each_process_has_its_own_code"));
    }
    for child_writes in [false, true] {
        let mut jit = new_jit(OptLevel::O0, false);
        let ids = [1, 2].map(|amount| load(&mut jit, &adder(["f", "kept"][amount - 1], amount as i64)));
        let (mut wait, mut signal) = std::io::pipe().unwrap();
        let child = unsafe { fork() };
        let is_right = if (child == 0) == child_writes {
            churn(&mut jit, ids[0], 3) & signal.write_all(b"!").is_ok()
        } else {
            drop(signal);
            wait.read_exact(&mut [0]).is_ok() && unary(&jit, "f")(0) == 1
        };
        let is_right = is_right && unary(&jit, "kept")(0) == 2;
        let mut status = 1;
        match child {
            0 => unsafe { _exit((!is_right).into()) },
            _ => assert!(is_right && unsafe { waitpid(child, &mut status, 0) } == child && status == 0),
        }
    }
}

#[test]
fn a_file_that_takes_the_descriptor_of_the_code_is_left_alone() {
    use std::os::fd::AsRawFd;
    if !is_child() {
        return drop(in_child("memory::a_file_that_takes_the_descriptor_of_the_code_is_left_alone"));
    }
    let mut jit = new_jit(OptLevel::O0, false);
    load(&mut jit, &adder("f", 1));
    let folder = scratch();
    let file = std::fs::File::create(folder.path().join("precious")).unwrap();
    let is_code = |n: &c_int| {
        std::fs::read_link(format!("/proc/self/fd/{n}"))
            .is_ok_and(|to| to.starts_with("/memfd:mirlin (deleted)"))
    };
    unsafe { dup2(file.as_raw_fd(), (3..100).find(is_code).unwrap()) };
    load(&mut jit, &adder("g", 2));
    assert_eq!(["f", "g"].map(|name| unary(&jit, name)(0)), [1, 2]);
    assert_eq!(file.metadata().unwrap().len(), 0);
}
