//! Modules one after another, the host's symbols, and freeing.

use super::*;

extern "C" fn negate(x: i64) -> i64 {
    -x
}

extern "C" fn square(x: i64) -> i64 {
    x * x
}

#[test]
fn a_module_uses_earlier_ones() {
    for mut jit in jits() {
        load(&mut jit, &adder("f", 1));
        load(&mut jit, &doubler("g", "f"));
        load(&mut jit, &doubler("h", "g"));
        assert_eq!([unary(&jit, "f")(4), unary(&jit, "h")(4)], [5, 20]);
    }
}

#[test]
fn the_host_gives_symbols_by_name_and_by_callback() {
    for mut jit in jits() {
        jit.define_symbol("named", negate as *const u8);
        jit.set_resolver(|name| ["named", "asked", "loaded", "llabs"].contains(&name).then_some(square as _));
        load(&mut jit, &adder("loaded", 1));
        for (callee, expected) in [("named", 6), ("loaded", -4), ("asked", 18), ("llabs", 18), ("imaxabs", 6)]
        {
            let id = load(&mut jit, &doubler("f", callee));
            assert_eq!(unary(&jit, "f")(-3), expected, "{callee}");
            jit.free(id).unwrap();
        }
    }
}

#[test]
fn an_unresolved_symbol_is_an_error_before_anything_runs() {
    let ir = "
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
        @lost_data = external global i64
        @lost_local = external thread_local global i64
        @holder = global ptr @lost_data
        declare void @abort()
        declare void @lost_function(ptr)
        define void @start() {\n call void @abort()\n ret void\n}
        define void @never_called() {\n call void @lost_function(ptr @lost_local)\n ret void\n}";
    for mut jit in jits() {
        unsafe { jit.allow_constructors() };
        assert_eq!(refusal(&mut jit, ir), "unresolved symbol(s): 'lost_data', 'lost_function', 'lost_local'");
        assert!(jit.address("holder").is_err());
    }
}

#[test]
fn code_for_another_machine_is_refused() {
    for other in Target::all().filter(|target| target.triple() != Target::host().unwrap().triple()) {
        for mut jit in jits() {
            let error = jit.load(&Module::new(other)).unwrap_err();
            assert!(error.message().ends_with("cannot run in this process"), "{error}");
        }
    }
}

#[test]
fn weak_and_common_definitions_give_way() {
    let counter = |name: &str| {
        format!(
            "@weak = weak global i64 5
            @common = common global i64 0
            @absent = extern_weak global i64
            define i64 @{name}(i64 %x) {{
              %a = atomicrmw add ptr @weak, i64 100 monotonic
              %b = atomicrmw add ptr @common, i64 10 monotonic
              %null = ptrtoint ptr @absent to i64
              %sum = add i64 %a, %b
              %all = add i64 %sum, %null
              ret i64 %all
            }}"
        )
    };
    for mut jit in jits() {
        let first = load(&mut jit, &counter("f"));
        load(&mut jit, &counter("g"));
        assert_eq!([unary(&jit, "f")(0), unary(&jit, "g")(0)], [5, 115]);
        assert!(jit.free(first).is_err());
        let larger = "@common = common global [2 x i64] zeroinitializer";
        assert_eq!(refusal(&mut jit, larger), "'common' is loaded already, with a smaller size");
    }
}

#[test]
fn a_module_is_not_freed_while_another_uses_it() {
    for mut jit in jits() {
        let (callee, caller) = (load(&mut jit, &adder("f", 1)), load(&mut jit, &doubler("g", "f")));
        let error = jit.free(callee).unwrap_err();
        assert_eq!(error.message(), "the module cannot be freed while another uses its 'f'");
        assert_eq!(unary(&jit, "g")(1), 4);

        jit.free(caller).unwrap();
        jit.free(callee).unwrap();
        assert_eq!(refusal(&mut jit, &doubler("g", "f")), "unresolved symbol(s): 'f'");
        let foreign = load(&mut new_jit(OptLevel::O0, false), &adder("f", 1));
        for gone in [callee, foreign] {
            assert!(jit.free(gone).unwrap_err().message().contains("freed already"));
        }
    }
}

/// AArch64's `adrp` reaches this far; an x86-64 displacement, half as far.
const FAR: usize = 4 << 30;

#[test]
#[cfg_attr(windows, ignore = "Windows sets aside up to 8 GB for pages that this never touches")]
fn symbols_are_reached_at_any_distance() {
    // Untouched pages cost nothing, and a gibibyte fits no gap between earlier mappings.
    let ballast = "@ballast = internal global [1000000000 x i8] zeroinitializer\n";
    let user = "
        @value = external global i64
        @table = constant ptr @near
        declare i64 @near(i64)
        declare i64 @host(i64)
        define i64 @far(i64 %x) {
          %value = load i64, ptr @value
          %pointer = load volatile ptr, ptr @table
          %a = call i64 %pointer(i64 %value)
          %b = call i64 @near(i64 %a)
          %c = tail call i64 @host(i64 %b)
          ret i64 %c
        }";
    for lazy in [false, true] {
        let mut jit = new_jit(OptLevel::O2, lazy);
        jit.define_symbol("host", negate as *const u8);
        load(&mut jit, &format!("{ballast}@value = global i64 40\n{}", adder("near", 1)));
        (0..6).for_each(|_| _ = load(&mut jit, ballast));
        load(&mut jit, &format!("{ballast}{user}"));
        let table = jit.address("table").unwrap().addr();
        for other in [jit.address("value").unwrap(), jit.address("near").unwrap(), negate as *const u8] {
            assert!(table.abs_diff(other.addr()) > FAR, "{table:#x} is near {other:?}");
        }
        assert_eq!(unary(&jit, "far")(0), -42);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows sets aside up to 8 GB for pages that this never touches")]
fn a_module_reaches_all_of_its_own_large_data() {
    let arrays =
        ["a", "b", "c", "d"].map(|name| format!("@{name} = global [1500000000 x i8] zeroinitializer\n"));
    let mut jit = new_jit(OptLevel::O2, false);
    load(&mut jit, &format!("{}define void @set() {{\n store i8 7, ptr @d\n ret void\n}}", arrays.concat()));
    let (set, last) = (function::<extern "C" fn()>(&jit, "set"), jit.address("d").unwrap());
    assert!(last.addr().abs_diff(set as usize) > FAR);
    set();
    assert_eq!(unsafe { *last }, 7);
}
