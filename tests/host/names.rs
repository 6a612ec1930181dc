//! Two definitions of one name, and names that mean something to the JIT.

use super::*;

fn with_linkage(linkage: &str, definition: &str) -> String {
    definition.replacen("define", &format!("define {linkage}"), 1)
}

fn value(jit: &Jit, name: &str) -> i64 {
    unsafe { *jit.address(name).unwrap().cast() }
}

#[test]
fn a_second_strong_definition_is_an_error() {
    let definitions = [
        adder("x", 1),
        with_linkage("hidden", &adder("x", 1)),
        "@x = global i64 1".into(),
        "@x = constant i64 1".into(),
        "@x = thread_local global i64 1".into(),
        "@own = internal global i64 1\n@x = alias i64, ptr @own".into(),
    ];
    for lazy in [false, true] {
        for first in &definitions {
            let mut jit = new_jit(OptLevel::O0, lazy);
            let id = load(&mut jit, first);
            let address = jit.address("x").unwrap();
            for second in &definitions {
                let message = refusal(&mut jit, &format!("@other = global i64 0\n{second}"));
                assert_eq!(message, "'x' is loaded already, and is not a redefinable function");
            }
            assert_eq!(jit.address("x").unwrap(), address);
            assert!(jit.address("other").is_err());
            load(&mut jit, &with_linkage("internal", &adder("x", 2)));

            jit.free(id).unwrap();
            load(&mut jit, &adder("x", 3));
            assert_eq!(unary(&jit, "x")(0), 3);
        }
    }
}

#[test]
fn a_symbol_of_the_host_is_a_strong_definition() {
    extern "C" fn seven(_: i64) -> i64 {
        7
    }
    let caller = "define i64 @g() {\n %y = call i64 @f(i64 0)\n ret i64 %y\n}";
    for mut jit in jits() {
        jit.define_symbol("f", seven as *const u8);
        assert_eq!(refusal(&mut jit, &adder("f", 1)), "'f' is defined already, by the host");
        load(&mut jit, &(with_linkage("weak", &adder("f", 1)) + caller));
        assert_eq!(unary(&jit, "g")(0), 7);

        // What the resolver or the process has is like a shared library's.
        jit.set_resolver(|name| (name == "asked").then_some(seven as _));
        load(&mut jit, &(adder("asked", 1) + &adder("labs", 2)));
        assert_eq!(["asked", "labs"].map(|name| unary(&jit, name)(0)), [1, 2]);
    }
}

#[test]
fn a_strong_function_takes_the_place_of_a_weak_one() {
    let neighbour = "define i64 @neighbour() {\n %y = call i64 @f(i64 0)\n ret i64 %y\n}";
    for mut jit in jits() {
        load(&mut jit, &(with_linkage("weak", &adder("f", 1)) + neighbour));
        load(&mut jit, &doubler("caller", "f"));
        let functions = ["f", "neighbour", "caller"].map(|name| unary(&jit, name));
        assert_eq!(functions.map(|f| f(0)), [1, 1, 2]);

        let strong = load(&mut jit, &adder("f", 5));
        load(&mut jit, &with_linkage("weak", &adder("f", 9)));
        assert_eq!(functions.map(|f| f(0)), [5, 5, 10]);
        assert_eq!(
            refusal(&mut jit, &adder("f", 6)),
            "'f' is loaded already, and is not a redefinable function"
        );
        assert!(jit.free(strong).is_err());
    }
}

#[test]
fn strong_data_takes_the_place_of_weaker_data_that_nothing_is_bound_to() {
    let bound = "'x' is loaded already, and code is bound to that weaker definition; load this module first";
    let strong = "@x = global i64 2";
    for weaker in ["@x = weak global i64 1", "@x = common global i64 0", "@x = linkonce_odr global i64 1"] {
        let mut jit = new_jit(OptLevel::O0, false);
        let own_user = load(&mut jit, &format!("{weaker}\n@user = global ptr @x"));
        assert_eq!(refusal(&mut jit, strong), bound);
        jit.free(own_user).unwrap();

        let old = load(&mut jit, weaker);
        let user = load(&mut jit, "@x = external global i64\n@user = global ptr @x");
        assert_eq!(refusal(&mut jit, strong), bound);
        jit.free(user).unwrap();

        load(&mut jit, strong);
        jit.free(old).unwrap();
        assert_eq!(value(&jit, "x"), 2);
    }
}

#[test]
fn a_weak_alias_has_the_address_of_its_target() {
    for mut jit in jits() {
        load(&mut jit, &("@other = weak alias i64 (i64), ptr @f\n".to_owned() + &adder("f", 1)));
        assert_eq!(jit.address("other").unwrap(), jit.address("f").unwrap());
    }
}

#[test]
fn the_first_copy_of_a_comdat_stays() {
    let member = |group: &str, number: i64| {
        format!(
            "${group} = comdat any
            @x = global i64 {number}, comdat(${group})
            @user{number} = global ptr @x"
        )
    };
    for mut jit in jits() {
        load(&mut jit, &member("group", 1));
        load(&mut jit, &member("group", 2));
        assert_eq!([value(&jit, "x"), value(&jit, "user2")], [1, value(&jit, "user1")]);
        assert!(refusal(&mut jit, &member("another", 3)).starts_with("'x' is loaded already"));
    }
}

#[test]
fn the_constructor_of_a_shared_variable_runs_once() {
    let ir = "$count = comdat any
        @count = linkonce_odr global i64 0, comdat
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @add, ptr @count}]
        define internal void @add() comdat($count) { atomicrmw add ptr @count, i64 1 monotonic ret void }";
    for mut jit in jits() {
        unsafe { jit.allow_constructors() };
        load(&mut jit, ir);
        load(&mut jit, ir);
        assert_eq!(value(&jit, "count"), 1);
    }
}
