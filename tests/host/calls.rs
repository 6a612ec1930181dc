//! Calls between compiled code and the host, whose convention Rust's compiler knows.

use super::*;
use mirlin::{FunctionBuilder, Linkage, Param, Shape, Signature, Type};
use std::ffi::{CStr, c_char};
use std::fmt::Debug;

/// Has compiled code pass `value` to the host, after enough to use up most registers, and return what comes back.
fn pass_through<T: Copy + PartialEq + Debug>(value: T, fields: &[Param]) {
    extern "C" fn host<T>(
        early: T,
        a: i8,
        b: f64,
        c: i64,
        d: i64,
        e: i64,
        f: i64,
        late: T,
        g: i16,
        h: i8,
    ) -> T
    where
        T: Copy + PartialEq + Debug,
    {
        assert_eq!((a, b, c, d, e, f, late, g, h), (-1, 2.5, 3, 4, 5, 6, early, -7, 8));
        late
    }
    type Both<T> = extern "C" fn(T, i8, f64, i64, i64, i64, i64, T, i16, i8) -> T;
    let target = Target::host().unwrap();
    let own = target.aggregate(&Shape::structure(fields.iter().map(|&field| target.shape(field))));
    let [byte, short] = [Type::S8, Type::S16].map(|ty| Param::int(ty).sign_extended());
    let long = Param::I64;
    let signature = Signature::new([own, byte, Param::F64, long, long, long, long, own, short, byte], [own]);

    let mut module = Module::new(target);
    let callee = module.declare_function("host", signature.clone(), Linkage::External).unwrap();
    let mut b = FunctionBuilder::new(&module.declare_function("f", signature, Linkage::External).unwrap());
    let args: Vec<_> = (0..10).map(|index| b.param(index)).collect();
    let results = b.call(&callee, &args);
    b.ret(&results);
    module.define_function(b).unwrap();
    for mut jit in jits() {
        jit.define_symbol("host", host::<T> as *const u8);
        jit.load(&module).unwrap();
        assert_eq!(function::<Both<T>>(&jit, "f")(value, -1, 2.5, 3, 4, 5, 6, value, -7, 8), value);
    }
}

#[test]
fn structs_are_passed_and_returned_as_the_host_does() {
    #[derive(Clone, Copy, PartialEq, Debug)]
    #[repr(C)]
    struct Two<A, B>(A, B);
    #[derive(Clone, Copy, PartialEq, Debug)]
    #[repr(C)]
    struct Three<A>(A, A, A);
    pass_through(Three(1u8, 2, 3), &[Param::int(Type::S8); 3]);
    pass_through(Two(1i32, 2f32), &[Param::I32, Param::F32]);
    pass_through(Two(1f32, 2f32), &[Param::F32; 2]);
    pass_through(Two(1i64, 2f64), &[Param::I64, Param::F64]);
    pass_through(Three(1f64, 2., 3.), &[Param::F64; 3]);
    pass_through(Three(1i64, 2, 3), &[Param::I64; 3]);
}

#[test]
fn variadic_calls_go_both_ways() {
    let ir = r#"
        @format = private constant [19 x i8] c"%d %g %d %g %d %g\00\00"
        declare i32 @snprintf(ptr, i64, ptr, ...)
        declare void @llvm.va_start.p0(ptr)
        define void @f(ptr %to, ...) {
          %list = alloca [32 x i8], align 8
          call void @llvm.va_start.p0(ptr %list)
          %a = va_arg ptr %list, i32
          %b = va_arg ptr %list, double
          %c = va_arg ptr %list, i32
          %d = va_arg ptr %list, double
          %size = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 40, ptr @format,
            i32 %a, double %b, i32 %c, double %d, i32 5, double 6.5)
          ret void
        }"#;
    for mut jit in jits() {
        load(&mut jit, ir);
        let mut text = [0; 40];
        unsafe {
            function::<unsafe extern "C" fn(*mut c_char, ...)>(&jit, "f")(text.as_mut_ptr(), 1, 2.5, 3, 4.5);
            assert_eq!(CStr::from_ptr(text.as_ptr()), c"1 2.5 3 4.5 5 6.5");
        }
    }
}

#[test]
fn the_runtime_helpers_are_found() {
    let ir = "
        define i64 @divide(i64 %x) {
          %wide = zext i64 %x to i128
          %large = shl i128 %wide, 70
          %divisor = add i128 %wide, 1
          %quotient = sdiv i128 %large, %divisor
          %high = lshr i128 %quotient, 64
          %result = trunc i128 %high to i64
          ret i64 %result
        }
        define i64 @maths(i64 %x) {
          %float = sitofp i64 %x to double
          %power = call double @llvm.exp2.f64(double %float)
          %rest = frem double %power, 5.25
          %near = call double @llvm.round.f64(double %rest)
          %result = fptosi double %near to i64
          ret i64 %result
        }
        define i64 @large_frame(i64 %x) {
          %bytes = alloca [100000 x i8]
          call void @llvm.memset.p0.i64(ptr %bytes, i8 1, i64 100000, i1 true)
          %place = getelementptr i8, ptr %bytes, i64 %x
          %byte = load volatile i8, ptr %place
          %result = zext i8 %byte to i64
          ret i64 %result
        }";
    for mut jit in jits() {
        load(&mut jit, ir);
        assert_eq!(["divide", "maths", "large_frame"].map(|name| unary(&jit, name)(3)), [48, 3, 1]);
    }
}
