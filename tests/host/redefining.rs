//! Replacing a function while its callers exist.

use super::*;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

fn redefining_jits() -> impl Iterator<Item = Jit> {
    jits().map(|mut jit| {
        jit.set_redefinable(true);
        jit
    })
}

#[test]
fn every_caller_and_every_pointer_reaches_the_new_code() {
    let neighbours = "@pointer = constant ptr @f
        define i64 @neighbour(i64 %x) {\n %y = call i64 @f(i64 %x)\n ret i64 %y\n}";
    for mut jit in redefining_jits() {
        let first = load(&mut jit, &(adder("f", 1) + neighbours));
        jit.set_redefinable(false);
        let caller = load(&mut jit, &doubler("caller", "f"));
        jit.set_redefinable(true);
        let (functions, address) =
            (["f", "neighbour", "caller"].map(|name| unary(&jit, name)), jit.address("f"));
        assert_eq!(functions.map(|f| f(0)), [1, 1, 2]);

        let second = load(&mut jit, &adder("f", 2));
        assert_eq!(functions.map(|f| f(0)), [2, 2, 4]);
        let third = load(&mut jit, &adder("f", 3));
        jit.free(second).unwrap();
        assert_eq!(functions.map(|f| f(0)), [3, 3, 6]);
        let stored = unsafe { *jit.address("pointer").unwrap().cast::<*const u8>() };
        assert_eq!([stored, jit.address("f").unwrap()], [address.unwrap(); 2]);

        for user in [caller, first] {
            assert!(jit.free(third).is_err());
            jit.free(user).unwrap();
        }
        jit.free(third).unwrap();
        assert!(jit.address("f").is_err());
    }
}

#[test]
fn a_redefinition_that_fails_leaves_the_old_code() {
    for mut jit in redefining_jits() {
        load(&mut jit, &(adder("f", 1) + "@data = global i64 0"));
        for (ir, reason) in [
            (doubler("f", "nowhere"), "unresolved symbol(s): 'nowhere'"),
            ("define void @f() { ret void }".into(), "'f' is loaded already, with another signature"),
            (
                adder("f", 2) + "@data = global i64 1",
                "'data' is loaded already, and is not a redefinable function",
            ),
            ("@f = global i64 1".into(), "'f' is loaded already, and only a redefinable function can"),
        ] {
            let message = refusal(&mut jit, &ir);
            assert!(message.starts_with(reason), "{message}");
            assert_eq!(unary(&jit, "f")(0), 1);
        }
    }
}

#[test]
fn a_constructor_that_panics_leaves_the_old_code() {
    extern "C-unwind" fn host(x: i64) -> i64 {
        std::panic::resume_unwind(Box::new(x))
    }
    let constructor = "
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
        declare void @host(i64)
        define internal void @start() {\n %y = call i64 @f(i64 0)\n call void @host(i64 %y)\n ret void\n}";
    for mut jit in redefining_jits() {
        unsafe { jit.allow_constructors() };
        jit.define_symbol("host", host as *const u8);
        load(&mut jit, &adder("f", 1));
        let redefine = std::panic::AssertUnwindSafe(|| load(&mut jit, &(adder("f", 2) + constructor)));
        assert_eq!(std::panic::catch_unwind(redefine).unwrap_err().downcast_ref(), Some(&2i64));
        assert_eq!(unary(&jit, "f")(0), 1);
    }
}

#[test]
fn modules_that_use_each_other_are_freed_together() {
    for mut jit in redefining_jits() {
        let first = load(&mut jit, &adder("f", 1));
        let cycle = [load(&mut jit, &doubler("g", "f")), load(&mut jit, &doubler("f", "g"))];
        jit.free(first).unwrap();
        assert!(cycle.iter().all(|&id| jit.free(id).is_err()));
        jit.free_together(&cycle).unwrap();
        assert!(jit.address("f").is_err() && jit.address("g").is_err());
    }
}

#[test]
fn a_function_is_redefined_while_another_thread_calls_it() {
    const LAST: i64 = 50;
    for mut jit in redefining_jits() {
        let mut old = load(&mut jit, &adder("f", 0));
        load(&mut jit, &doubler("caller", "f"));
        let (caller, seen) = (unary(&jit, "caller"), &*Box::leak(Box::new(AtomicI64::new(-1))));
        let thread = std::thread::spawn(move || {
            while seen.load(SeqCst) < LAST {
                let version = caller(1000) / 2 - 1000;
                let step = version - seen.swap(version, SeqCst);
                assert!(step == 0 || step == 1, "version {version} came {step} after the one before");
            }
        });
        let wait_for = |version| {
            while seen.load(SeqCst) < version && !thread.is_finished() {
                std::thread::yield_now();
            }
        };
        wait_for(0);
        for version in 1..=LAST {
            let new = load(&mut jit, &adder("f", version));
            // Once the thread has been through the new code, it cannot be in the old.
            wait_for(version);
            jit.free(std::mem::replace(&mut old, new)).unwrap();
        }
        thread.join().unwrap();
        assert_eq!(seen.load(SeqCst), LAST);
    }
}
