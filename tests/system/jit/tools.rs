//! Compiled frames as the unwinder and perf see them.

use super::*;
use std::ffi::c_void;
use std::ops::Range;

/// `outer` calls `middle`, which has a frame of dynamic size and calls `innermost`, which calls the host.
pub const CHAIN: &str = "
    declare i64 @host(i64)
    define i64 @innermost(i64 %x) noinline nounwind {\n %y = call i64 @host(i64 %x)\n %z = add i64 %y, %x\n ret i64 %z\n}
    define internal i64 @middle(i64 %x) noinline {
      %bytes = alloca i8, i64 %x
      store volatile i8 0, ptr %bytes
      %y = call i64 @innermost(i64 %x)
      %z = add i64 %y, %x
      ret i64 %z
    }
    define i64 @outer(i64 %x) {\n %y = call i64 @middle(i64 %x)\n %z = add i64 %y, %x\n ret i64 %z\n}";

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Vec<usize>) -> i32, to: *mut c_void) -> i32;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_FindEnclosingFunction(address: usize) -> usize;
}

/// The address of each caller's function, from the innermost.
fn callers() -> Vec<usize> {
    extern "C" fn visit(context: *mut c_void, to: &mut Vec<usize>) -> i32 {
        to.push(unsafe { _Unwind_FindEnclosingFunction(_Unwind_GetIP(context)) });
        0
    }
    let mut functions = Vec::new();
    unsafe { _Unwind_Backtrace(visit, (&raw mut functions).cast()) };
    functions
}

#[test]
fn a_panic_unwinds_through_compiled_frames() {
    extern "C-unwind" fn host(x: i64) -> i64 {
        std::panic::resume_unwind(Box::new(x))
    }
    for mut jit in jits() {
        jit.define_symbol("host", host as *const u8);
        load(&mut jit, CHAIN);
        jit.set_redefinable(true);
        load(&mut jit, &doubler("top", "outer"));
        let top = unary(&jit, "top");
        let payload = std::panic::catch_unwind(|| Jit::catch(|| top(77)).is_ok()).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&77i64));
    }
}

/// Reads this process's map, and removes it.
pub fn take_perf_map() -> Vec<(Range<usize>, String)> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let parse = |line: &str| {
        let fields: Vec<_> = line.splitn(3, ' ').collect();
        let [start, size] = [0, 1].map(|index| usize::from_str_radix(fields[index], 16).unwrap());
        (start..start + size, fields[2].to_owned())
    };
    text.lines().map(parse).collect()
}

#[test]
fn a_backtrace_passes_through_the_functions_that_the_perf_map_names() {
    if !is_child() {
        return drop(in_child("tools::a_backtrace_passes_through_the_functions_that_the_perf_map_names"));
    }
    thread_local!(static TRACE: std::cell::Cell<Vec<usize>> = const { std::cell::Cell::new(Vec::new()) });
    extern "C" fn host(_: i64) -> i64 {
        TRACE.set(callers());
        0
    }
    for mut jit in jits() {
        jit.define_symbol("host", host as *const u8);
        jit.set_perf_map(true);
        let id = load(&mut jit, &(CHAIN.to_owned() + &adder(r#""two\0Alines""#, 0)));
        assert_eq!([unary(&jit, "outer")(100), unary(&jit, "two\nlines")(1)], [300, 1]);
        let (map, trace, own) = (take_perf_map(), TRACE.take(), callers());
        let name = |&start: &usize| map.iter().find(|line| line.0.start == start).map(|line| line.1.as_str());
        assert_eq!(trace.iter().filter_map(name).collect::<Vec<_>>(), ["innermost", "middle", "outer"]);
        assert!(own.len() > 4 && trace.ends_with(&own[2..]), "the trace stops early");
        assert!(map.len() == 4 && map.iter().any(|line| line.1 == "two?lines"), "{map:?}");

        // This takes a return address, so it looks at the byte before.
        let enclosing = |code: &Range<usize>| unsafe { _Unwind_FindEnclosingFunction(code.end) };
        assert!(map.iter().all(|(code, _)| enclosing(code) == code.start));
        jit.free(id).unwrap();
        assert!(map.iter().all(|(code, _)| enclosing(code) == 0));
    }
}
