//! Compiling on first call. The tests of the other abilities run that way too.

use super::*;
use std::sync::Barrier;

#[test]
fn a_first_call_keeps_every_argument() {
    #[derive(PartialEq, Debug)]
    #[repr(C)]
    struct Large([f64; 22]);
    #[rustfmt::skip]
    type Spread = extern "C" fn(
        i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64, i64, f64,
    ) -> Large;

    let ty = |n: usize| ["i64", "double"][n % 2];
    let params: String = (0..22).map(|n| format!(", {} %a{n}", ty(n))).collect();
    let store = |n| {
        let convert = ["sitofp", "bitcast"][n % 2];
        format!(
            "%v{n} = {convert} {} %a{n} to double
            %p{n} = getelementptr double, ptr %out, i64 {n}\nstore double %v{n}, ptr %p{n}\n",
            ty(n)
        )
    };
    let stores: String = (0..22).map(store).collect();
    for mut jit in lazy_jits() {
        load(
            &mut jit,
            &format!("define void @spread(ptr sret([22 x double]) %out{params}) {{\n{stores} ret void\n}}"),
        );
        let spread: Spread = function(&jit, "spread");
        let got =
            spread(0, 1., 2, 3., 4, 5., 6, 7., 8, 9., 10, 11., 12, 13., 14, 15., 16, 17., 18, 19., 20, 21.);
        assert_eq!(got, Large(std::array::from_fn(|n| n as f64)));
    }
}

#[test]
fn a_first_call_may_be_variadic_or_pass_vectors_and_copies() {
    let ir = r#"
        @format = private constant [9 x i8] c"%d %g %g\00"
        declare i32 @vsprintf(ptr, ptr, ptr)
        define internal void @print(ptr %to, ...) {
          %list = alloca [32 x i8], align 8
          call void @llvm.va_start.p0(ptr %list)
          %first = load ptr, ptr %list
          %count = call i32 @vsprintf(ptr %to, ptr @format, ptr LIST)
          ret void
        }
        define internal void @middle(ptr %to, ptr byval([4 x i32]) %copy, <2 x double> %pair) {
          %first = load i32, ptr %copy
          %low = extractelement <2 x double> %pair, i32 0
          %high = extractelement <2 x double> %pair, i32 1
          %rest = frem double %high, 2.0
          call void (ptr, ...) @print(ptr %to, i32 %first, double %low, double %rest)
          ret void
        }
        @numbers = private constant [4 x i32] [i32 7, i32 0, i32 0, i32 0]
        define void @show(ptr %to) {
          call void @middle(ptr %to, ptr byval([4 x i32]) @numbers, <2 x double> <double 0.5, double 3.25>)
          ret void
        }
        declare void @llvm.va_start.p0(ptr)"#;
    let list_is_pointer = cfg!(any(windows, all(target_os = "macos", target_arch = "aarch64")));
    for mut jit in lazy_jits() {
        load(&mut jit, &ir.replace("LIST", if list_is_pointer { "%first" } else { "%list" }));
        let mut text = [0; 11];
        function::<extern "C" fn(*mut u8)>(&jit, "show")(text.as_mut_ptr());
        assert_eq!(&text, b"7 0.5 1.25\0");
    }
}

#[test]
fn a_function_has_one_address_and_its_labels_and_aliases_work() {
    let ir = "
        @labels = internal constant [2 x ptr] [ptr blockaddress(@jump, %a), ptr blockaddress(@jump, %b)]
        @other_name = alias i64 (i64), ptr @aliased
        define ptr @itself() { ret ptr @itself }
        define i64 @jump(i64 %x) {
          %entry = getelementptr ptr, ptr @labels, i64 %x
          %label = load ptr, ptr %entry
          indirectbr ptr %label, [label %a, label %b]
        a:
          ret i64 10
        b:
          %y = call i64 @other_name(i64 %x)
          ret i64 %y
        }\n";
    for mut jit in jits() {
        load(&mut jit, &(ir.to_owned() + &adder("aliased", 20)));
        let itself: extern "C" fn() -> *const u8 = function(&jit, "itself");
        assert_eq!([itself(), itself()], [jit.address("itself").unwrap(); 2]);
        assert_eq!([0, 1].map(|x| unary(&jit, "jump")(x)), [10, 21]);
    }
}

#[test]
fn threads_may_make_the_first_call_together() {
    let mut jit = new_jit(OptLevel::O0, true);
    load(&mut jit, &(0..20).map(|n| adder(&format!("f{n}"), n)).collect::<String>());
    let functions: Vec<_> = (0..20).map(|n| unary(&jit, &format!("f{n}"))).collect();
    let barrier = Barrier::new(4);
    let call_all = || -> Vec<_> { functions.iter().map(|f| (barrier.wait(), f(100)).1).collect() };
    let results =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(call_all)).map(|t| t.join().unwrap()));
    assert_eq!(results, [(); 4].map(|()| Vec::from_iter(100..120)));
}

#[test]
fn a_first_call_and_thread_local_data_keep_the_last_error() {
    extern "C" fn fail() {
        assert!(std::fs::File::open("no such file").is_err());
    }
    extern "C" fn last_error() -> i64 {
        std::io::Error::last_os_error().raw_os_error().unwrap().into()
    }
    let ir = "@own = thread_local global i64 0
        declare void @fail()
        declare i64 @last_error()
        define internal i64 @later() noinline {
          store volatile i64 1, ptr @own
          %error = call i64 @last_error()
          ret i64 %error
        }
        define i64 @f(i64 %x) {\n call void @fail()\n %error = call i64 @later()\n ret i64 %error\n}";
    for mut jit in jits() {
        jit.define_symbol("fail", fail as *const u8);
        jit.define_symbol("last_error", last_error as *const u8);
        load(&mut jit, ir);
        // Every system has this number for a file that is not there.
        assert_eq!([0, 0].map(|x| unary(&jit, "f")(x)), [2, 2]);
    }
}

#[test]
fn load_refuses_what_it_would_if_it_compiled_everything() {
    let large_frame = "declare void @free(ptr)
        define void @f() {
          %a = alloca [1000000000 x i8]
          %b = alloca [1000000000 x i8]
          call void @free(ptr %a)
          call void @free(ptr %b)
          ret void
        }";
    let large_arguments = "declare void @free(ptr byval([600000000 x i8]), ptr byval([600000000 x i8]))
        define void @f(ptr %p) {
          call void @free(ptr byval([600000000 x i8]) %p, ptr byval([600000000 x i8]) %p)
          ret void
        }";
    let impossible_jump = "declare void @free(i64, i64, i64, i64, i64, i64, i64, i64, i64)
        define void @f() {
          musttail call void @free(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
          ret void
        }";
    for ir in [large_frame, large_arguments, impossible_jump] {
        for level in OPT_LEVELS {
            let at_once = refusal(&mut new_jit(level, false), ir);
            assert_eq!(refusal(&mut new_jit(level, true), ir), at_once);
        }
    }

    let mut options = checked(OptLevel::O0);
    options.start_after = Some("legalizer".into());
    let mut jit = Jit::new(options).unwrap();
    jit.set_lazy(true);
    assert!(refusal(&mut jit, &adder("f", 1)).contains("start at an earlier pass"));
}

#[test]
fn a_function_that_load_compiles_is_kept_for_its_lazy_callers() {
    let ir = "declare i64 @llabs(i64)
        define internal i64 @jump(i64 %x) {\n %y = musttail call i64 @llabs(i64 %x)\n ret i64 %y\n}
        define i64 @f(i64 %x) {\n %y = call i64 @jump(i64 %x)\n ret i64 %y\n}";
    for mut jit in lazy_jits() {
        load(&mut jit, ir);
        assert_eq!(unary(&jit, "f")(-3), 3);
    }
}

/// There is no memory for the code of `starved`, when `starve` calls it.
const STARVED: &str = "
    declare void @deny_code_once()
    define internal void @starved() { ret void }
    define internal void @starve() {\n call void @deny_code_once()\n call void @starved()\n ret void\n}\n";

fn starving_jits() -> [Jit; 3] {
    lazy_jits().map(|mut jit| {
        jit.define_symbol("deny_code_once", watch::deny_code_once as *const u8);
        jit
    })
}

#[track_caller]
fn assert_starved(error: mirlin::Error) {
    assert!(error.message().starts_with("memory cannot be "), "{error}");
}

#[test]
fn an_error_on_a_first_call_comes_back_as_a_value() {
    let ir = "
        define i64 @maybe(i64 %x) {
          %zero = icmp eq i64 %x, 0
          br i1 %zero, label %done, label %call
        call:
          call void @starve()
          br label %done
        done:
          ret i64 5
        }";
    for mut jit in starving_jits() {
        load(&mut jit, &format!("{STARVED}{ir}"));
        let maybe = unary(&jit, "maybe");
        for _ in 0..2 {
            assert_eq!(Jit::catch(|| maybe(0)).unwrap(), 5);
            assert_starved(Jit::catch(|| maybe(1)).unwrap_err());
        }
        let uncaught = std::panic::catch_unwind(|| maybe(1)).unwrap_err();
        assert!(uncaught.downcast::<String>().unwrap().contains("memory cannot be "));
    }
}

#[test]
fn an_error_on_a_first_call_from_a_constructor_or_a_destructor_is_a_value() {
    let starving = |list: &str| {
        let entry = |name| format!("{{i32, ptr, ptr}} {{i32 1, ptr @{name}, ptr null}}");
        let entries = ["count", "starve", "count"].map(entry).join(", ");
        format!(
            "{STARVED}@llvm.global_{list} = appending global [3 x {{i32, ptr, ptr}}] [{entries}]
            @calls = external global i64
            define internal void @count() {{\n %old = atomicrmw add ptr @calls, i64 1 monotonic\n ret void\n}}\n"
        )
    };
    for mut jit in starving_jits() {
        unsafe { jit.allow_constructors() };
        jit.set_redefinable(true);
        let first = load(&mut jit, &(adder("f", 1) + "@calls = global i64 0"));
        let (f, calls) = (unary(&jit, "f"), jit.address("calls").unwrap().cast::<i64>());

        let error = jit.load(&module(&(starving("ctors") + &adder("f", 2) + &adder("g", 0)))).unwrap_err();
        assert_starved(error);
        assert_eq!((f(0), unsafe { *calls }), (1, 1));
        assert!(jit.address("g").is_err());

        let id = load(&mut jit, &(starving("dtors") + &adder("g", 0)));
        assert_starved(jit.free(id).unwrap_err());
        assert_eq!(unsafe { *calls }, 3);
        assert!(jit.address("g").is_err());
        jit.free(first).unwrap();
    }
}
