//! Panics and exceptions in compiled frames.

use super::*;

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

/// The name of a personality function of gcc's or clang's, for `gcc` or `gxx`.
fn personality(language: &str) -> String {
    format!("__{language}_personality_{}", if cfg!(windows) { "seh0" } else { "v0" })
}

#[test]
fn a_panic_runs_the_cleanups_of_compiled_frames() {
    extern "C-unwind" fn host(x: i64) -> i64 {
        std::panic::resume_unwind(Box::new(x))
    }
    let ir = "@cleaned = global i64 0
        declare i64 @host(i64)
        declare i32 @PERSONALITY(...)
        define i64 @f(i64 %x) personality ptr @PERSONALITY {
          %y = invoke i64 @host(i64 %x) to label %done unwind label %pad
        done:
          ret i64 %y
        pad:
          CLEANUP
        }";
    let ir = match cfg!(target_env = "msvc") {
        true => ir.replace("PERSONALITY", "__CxxFrameHandler3").replace(
            "CLEANUP",
            "%token = cleanuppad within none []
            store i64 %x, ptr @cleaned
            cleanupret from %token unwind to caller",
        ),
        false => ir.replace("PERSONALITY", &personality("gcc")).replace(
            "CLEANUP",
            "%exception = landingpad {ptr, i32} cleanup
            store i64 %x, ptr @cleaned
            resume {ptr, i32} %exception",
        ),
    };
    for mut jit in jits() {
        jit.define_symbol("host", host as *const u8);
        load(&mut jit, &ir);
        let f = unary(&jit, "f");
        assert_eq!(std::panic::catch_unwind(|| f(7)).unwrap_err().downcast_ref(), Some(&7i64));
        assert_eq!(unsafe { *jit.address("cleaned").unwrap().cast::<i64>() }, 7);
    }
}

/// `fail` throws its argument as an `int`.
pub const THROW: &str = "
    @_ZTIi = external constant ptr
    declare ptr @__cxa_allocate_exception(i64)
    declare void @__cxa_throw(ptr, ptr, ptr)
    define void @fail(i32 %x) noinline {
      %exception = call ptr @__cxa_allocate_exception(i64 4)
      store i32 %x, ptr %exception
      call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
      unreachable
    }\n";

#[test]
#[cfg_attr(windows, ignore = "it needs MinGW, with libstdc++-6.dll beside this program")]
fn a_cpp_exception_is_caught_in_another_module() {
    let ir = "@_ZTIi = external constant ptr
        declare void @fail(i32)
        declare ptr @__cxa_begin_catch(ptr)
        declare void @__cxa_end_catch()
        declare i32 @PERSONALITY(...)
        define i64 @f(i64 %x) personality ptr @PERSONALITY {
          invoke void @fail(i32 42) to label %done unwind label %pad
        done:
          ret i64 0
        pad:
          %both = landingpad {ptr, i32} catch ptr @_ZTIi
          %exception = extractvalue {ptr, i32} %both, 0
          %object = call ptr @__cxa_begin_catch(ptr %exception)
          %thrown = load i32, ptr %object
          call void @__cxa_end_catch()
          %wide = zext i32 %thrown to i64
          %sum = add i64 %wide, %x
          ret i64 %sum
        }";
    for mut jit in jits() {
        load(&mut jit, THROW);
        load(&mut jit, &ir.replace("PERSONALITY", &personality("gxx")));
        assert_eq!(unary(&jit, "f")(100), 142);
    }
}
