//! Compiled frames as the unwinder and perf see them.

use super::*;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Barrier;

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

/// Reads this process's map, and removes it.
fn take_perf_map() -> Vec<(Range<usize>, String)> {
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

#[test]
fn threads_that_make_the_first_call_together_compile_once() {
    if !is_child() {
        return drop(in_child("tools::threads_that_make_the_first_call_together_compile_once"));
    }
    let mut jit = new_jit(OptLevel::O2, true);
    jit.set_perf_map(true);
    let names: Vec<_> = (0..40).map(|n| format!("f{n}")).collect();
    let bodies: String = names.iter().zip(0..).map(|(name, n)| adder(name, n)).collect();
    load(&mut jit, &(bodies + &adder("never_called", 0)));
    let (functions, barrier) =
        (names.iter().map(|name| unary(&jit, name)).collect::<Vec<_>>(), Barrier::new(4));
    let call_all = || -> Vec<_> { functions.iter().map(|f| (barrier.wait(), f(100)).1).collect() };
    let results =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(call_all)).map(|t| t.join().unwrap()));
    assert_eq!(take_perf_map().into_iter().map(|line| line.1).collect::<Vec<_>>(), names);
    assert_eq!(results, [(); 4].map(|()| Vec::from_iter(100..140)));
}
