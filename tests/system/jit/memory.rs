//! What the JIT asks of the kernel, and what it gives back.

use super::*;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_void};

thread_local! {
    /// How often this thread has asked for each set of rights to pages.
    static REQUESTS: RefCell<[u32; 8]> = const { RefCell::new([0; 8]) };
    static DENIES_CODE: Cell<bool> = const { Cell::new(false) };
}

/// Makes this thread's next request for executable pages fail.
pub extern "C" fn deny_code_once() {
    DENIES_CODE.set(true);
}

const WRITE: usize = 2;
const EXECUTE: usize = 4;

/// Counts a request, and returns the C library's function that serves it.
fn note<F>(rights: c_int, name: &CStr) -> F {
    unsafe extern "C" {
        fn dlsym(library: isize, name: *const c_char) -> *const c_void;
    }
    const RTLD_NEXT: isize = -1;
    REQUESTS.with_borrow_mut(|counts| counts[rights as usize & 7] += 1);
    unsafe { std::mem::transmute_copy(&dlsym(RTLD_NEXT, name.as_ptr())) }
}

// These two take the place of the library's in this whole program, so that even a passing state is seen.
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

/// The addresses and the rights of each mapping. qemu lists those of its guest.
fn mappings() -> Vec<(std::ops::Range<usize>, String)> {
    let parse = |line: &str| {
        let fields: Vec<_> = line.split(['-', ' ']).collect();
        let [start, end] = [0, 1].map(|index| usize::from_str_radix(fields[index], 16).unwrap());
        (start..end, line.split(' ').nth(1).unwrap()[..3].to_owned())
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
        load(&mut jit, &(adder("f", 4) + "@large = constant [100000 x i8] zeroinitializer"));
        assert_eq!(unary(&jit, "f")(0), 4);
    }
    let counts = REQUESTS.take();
    let asked =
        |rights: usize| (0..8).filter(|set| set & rights == rights).map(|set| counts[set]).sum::<u32>();
    assert!(asked(WRITE) >= 12 && asked(EXECUTE) >= 12, "{counts:?}");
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
