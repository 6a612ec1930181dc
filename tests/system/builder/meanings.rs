//! Each method beside Rust's own arithmetic, in the interpreter and in the JIT.

use super::*;
use mirlin::FunctionBuilder as B;

/// `f(x, y)`, on 32-bit values, must be what `expected` says, unless that is `None`.
fn check(
    name: &str,
    inputs: &[u32],
    body: impl Fn(&mut B, Value, Value) -> Value,
    expected: impl Fn(u32, u32) -> Option<u32>,
) {
    let mut module = host_module();
    let id = declare(&mut module, "f", &[Param::I32; 2], &[Param::I32]);
    define(&mut module, &id, |b| {
        let [x, y] = [0, 1].map(|index| b.param(index));
        let result = body(b, x, y);
        let result = b.resize_unsigned(Type::S32, result);
        b.ret(&[result]);
    });
    let mut interpreter = Interpreter::new(&module).unwrap();
    let jits = OPT_LEVELS.map(|level| {
        let mut jit = Jit::new(checked(level)).unwrap();
        jit.load(&module).unwrap();
        jit
    });
    let is_same = |a: u32, b: u32| {
        a == b || inputs == floats() && [a, b].iter().all(|&bits| f32::from_bits(bits).is_nan())
    };
    for (&x, &y) in inputs.iter().flat_map(|x| inputs.iter().map(move |y| (x, y))) {
        let interpreted = interpreter.call("f", &[x.into(), y.into()]).ok().and_then(|results| results[0]);
        let Some(expected) = expected(x, y) else {
            assert_eq!(interpreted, None, "{name}({x:#x}, {y:#x}) has no meaning");
            continue;
        };
        assert!(
            interpreted.is_some_and(|bits| is_same(bits as u32, expected)),
            "{name}({x:#x}, {y:#x}) = {interpreted:x?}"
        );
        for jit in &jits {
            let f: extern "C" fn(u32, u32) -> u32 = unsafe { std::mem::transmute(jit.address("f").unwrap()) };
            assert!(is_same(f(x, y), expected), "{name}({x:#x}, {y:#x}) = {:#x}, not {expected:#x}", f(x, y));
        }
    }
}

const INTEGERS: &[u32] = &[0, 1, 7, 31, 32, 0x1234_5678, i32::MAX as u32, 1 << 31, -7i32 as u32, u32::MAX];

fn floats() -> Vec<u32> {
    [0.25, 2.5, -2.5, 3.5, -7.75, 1e20, f32::INFINITY, f32::NAN].map(f32::to_bits).to_vec()
}

/// The method, the type that Rust takes its inputs for, and what it gives.
macro_rules! table {
    ($inputs:expr, $call:tt; $($method:ident: $type:ident, |$x:pat_param, $y:pat_param| $expected:expr;)*) => {$(
        check(stringify!($method), $inputs, table!(@call $call $method), |x, y| {
            let ($x, $y) = ($type::from_ne_bytes(x.to_ne_bytes()), $type::from_ne_bytes(y.to_ne_bytes()));
            Option::<$type>::from($expected).map(|result| u32::from_ne_bytes(result.to_ne_bytes()))
        });
    )*};
    (@call binary $method:ident) => { B::$method };
    (@call unary $method:ident) => { |b, x, _| b.$method(x) };
    (@call flag $method:ident) => { |b, x, y| b.$method(x, y).1 };
    (@call immediate $method:ident) => { |b, x, _| b.$method(x, 5) };
    (@call reduction $method:ident) => { |b, x, y| { let vector = b.vector(&[x, y]); b.$method(vector) } };
    (@call update $method:ident) => {
        |b, x, y| {
            let place = b.stack_object(4, 4);
            b.store(x, place, Access::natural());
            b.$method(place, y, Access::natural());
            b.load(Type::S32, place, Access::natural())
        }
    };
}

#[test]
fn integers() {
    table! { INTEGERS, binary;
        smul_high: i32, |x, y| ((i64::from(x) * i64::from(y)) >> 32) as i32;
        umul_high: u32, |x, y| ((u64::from(x) * u64::from(y)) >> 32) as u32;
        srem: i32, |x, y| x.checked_rem(y);
        rotl: u32, |x, y| x.rotate_left(y);
        rotr: u32, |x, y| x.rotate_right(y);
        smin: i32, |x, y| x.min(y);
        smax: i32, |x, y| x.max(y);
        umin: u32, |x, y| x.min(y);
        umax: u32, |x, y| x.max(y);
        sadd_sat: i32, |x, y| x.saturating_add(y);
        uadd_sat: u32, |x, y| x.saturating_add(y);
        ssub_sat: i32, |x, y| x.saturating_sub(y);
        usub_sat: u32, |x, y| x.saturating_sub(y);
        sshl_sat: i32, |x, y| (0..32).contains(&y).then(|| (i64::from(x) << y).clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        ushl_sat: u32, |x, y| (y < 32).then(|| (u64::from(x) << y).min(u32::MAX.into()) as u32);
        add_nsw: i32, |x, y| x.checked_add(y);
        sub_nsw: i32, |x, y| x.checked_sub(y);
        mul_nsw: i32, |x, y| x.checked_mul(y);
        shl_nsw: i32, |x, y| x.checked_shl(y as u32).filter(|shifted| shifted >> y == x);
        add_nuw: u32, |x, y| x.checked_add(y);
        sub_nuw: u32, |x, y| x.checked_sub(y);
        mul_nuw: u32, |x, y| x.checked_mul(y);
        shl_nuw: u32, |x, y| x.checked_shl(y).filter(|shifted| shifted >> y == x);
    }
    table! { INTEGERS, unary;
        neg: i32, |x, _| x.wrapping_neg();
        not: i32, |x, _| !x;
        abs: i32, |x, _| x.wrapping_abs();
        swap_bytes: u32, |x, _| x.swap_bytes();
        reverse_bits: u32, |x, _| x.reverse_bits();
        count_ones: u32, |x, _| x.count_ones();
        leading_zeros: u32, |x, _| x.leading_zeros();
        trailing_zeros: u32, |x, _| x.trailing_zeros();
        leading_zeros_of_nonzero: u32, |x, _| (x != 0).then(|| x.leading_zeros());
        trailing_zeros_of_nonzero: u32, |x, _| (x != 0).then(|| x.trailing_zeros());
    }
    table! { INTEGERS, flag;
        sadd_overflow: i32, |x, y| i32::from(x.overflowing_add(y).1);
        uadd_overflow: u32, |x, y| u32::from(x.overflowing_add(y).1);
        ssub_overflow: i32, |x, y| i32::from(x.overflowing_sub(y).1);
        usub_overflow: u32, |x, y| u32::from(x.overflowing_sub(y).1);
        smul_overflow: i32, |x, y| i32::from(x.overflowing_mul(y).1);
        umul_overflow: u32, |x, y| u32::from(x.overflowing_mul(y).1);
    }
    table! { INTEGERS, immediate;
        add_imm: i32, |x, _| x.wrapping_add(5);
        sub_imm: i32, |x, _| x.wrapping_sub(5);
        mul_imm: i32, |x, _| x.wrapping_mul(5);
        sdiv_imm: i32, |x, _| x / 5;
        udiv_imm: u32, |x, _| x / 5;
        srem_imm: i32, |x, _| x % 5;
        urem_imm: u32, |x, _| x % 5;
        and_imm: u32, |x, _| x & 5;
        or_imm: u32, |x, _| x | 5;
        xor_imm: u32, |x, _| x ^ 5;
        shl_imm: u32, |x, _| x << 5;
        lshr_imm: u32, |x, _| x >> 5;
        ashr_imm: i32, |x, _| x >> 5;
        rotl_imm: u32, |x, _| x.rotate_left(5);
        rotr_imm: u32, |x, _| x.rotate_right(5);
        sext_in_register: i32, |x, _| x << 27 >> 27;
    }
    let joined = |x: u32, y: u32| u64::from(x) << 32 | u64::from(y);
    check(
        "funnel_shl",
        INTEGERS,
        |b, x, y| b.funnel_shl(x, y, y),
        |x, y| Some((joined(x, y) << (y % 32) >> 32) as u32),
    );
    check(
        "funnel_shr",
        INTEGERS,
        |b, x, y| b.funnel_shr(x, y, y),
        |x, y| Some((joined(x, y) >> (y % 32)) as u32),
    );
    check(
        "scmp",
        INTEGERS,
        |b, x, y| b.scmp(Type::S32, x, y),
        |x, y| Some((x as i32).cmp(&(y as i32)) as u32),
    );
    check("ucmp", INTEGERS, |b, x, y| b.ucmp(Type::S32, x, y), |x, y| Some(x.cmp(&y) as u32));
    check(
        "icmp_imm",
        INTEGERS,
        |b, x, _| b.icmp_imm(IntPredicate::Slt, x, -1),
        |x, _| Some(((x as i32) < -1).into()),
    );
}

/// `a - 5` cannot wrap where `a + -5` does.
#[test]
fn the_optimiser_does_not_move_an_unsigned_promise_to_another_operation() {
    let mut module = host_module();
    let id = declare(&mut module, "f", &[Param::I32], &[Param::I32]);
    define(&mut module, &id, |b| {
        let (x, five) = (b.param(0), b.int(Type::S32, 5));
        let less = b.sub_nuw(x, five);
        b.ret(&[less]);
    });
    let mut options = checked(OptLevel::O3);
    options.stop_before = Some("legalizer".into());
    let text = Compiler::new(options).unwrap().compile(&module, Format::Mir).unwrap();
    let optimised = parse(str::from_utf8(&text).unwrap()).unwrap();
    assert_eq!(Interpreter::new(&optimised).unwrap().call("f", &[7]).unwrap(), [Some(2)]);
}

#[test]
fn floats_and_their_rounding() {
    let either_nan = |x: f32, y: f32, pick: fn(f32, f32) -> f32| {
        if x.is_nan() || y.is_nan() { f32::NAN } else { pick(x, y) }
    };
    table! { &floats(), binary;
        fpow: f32, |x, y| x.powf(y);
        fmin_num: f32, |x, y| x.min(y);
        fmax_num: f32, |x, y| x.max(y);
        fminimum: f32, |x, y| either_nan(x, y, f32::min);
        fmaximum: f32, |x, y| either_nan(x, y, f32::max);
        fcopysign: f32, |x, y| x.copysign(y);
    }
    table! { &floats(), unary;
        fabs: f32, |x, _| x.abs();
        fsqrt: f32, |x, _| x.sqrt();
        ffloor: f32, |x, _| x.floor();
        fceil: f32, |x, _| x.ceil();
        ftrunc: f32, |x, _| x.trunc();
        fround: f32, |x, _| x.round();
        fround_even: f32, |x, _| x.round_ties_even();
        frint: f32, |x, _| x.round_ties_even();
        fnearbyint: f32, |x, _| x.round_ties_even();
        fexp: f32, |x, _| x.exp();
        fexp2: f32, |x, _| x.exp2();
        flog: f32, |x, _| x.ln();
        flog2: f32, |x, _| x.log2();
        flog10: f32, |x, _| x.log10();
        fsin: f32, |x, _| x.sin();
        fcos: f32, |x, _| x.cos();
        ftan: f32, |x, _| x.tan();
    }
    table! { &floats(), reduction;
        reduce_fmin_num: f32, |x, y| x.min(y);
        reduce_fmax_num: f32, |x, y| x.max(y);
        reduce_fminimum: f32, |x, y| either_nan(x, y, f32::min);
        reduce_fmaximum: f32, |x, y| either_nan(x, y, f32::max);
    }
    table! { &floats(), update;
        atomic_fadd: f32, |x, y| x + y;
        atomic_fsub: f32, |x, y| x - y;
        atomic_fmin_num: f32, |x, y| x.min(y);
        atomic_fmax_num: f32, |x, y| x.max(y);
        atomic_fminimum: f32, |x, y| either_nan(x, y, f32::min);
        atomic_fmaximum: f32, |x, y| either_nan(x, y, f32::max);
    }
}

#[test]
fn vectors_and_atomics() {
    table! { INTEGERS, reduction;
        reduce_add: u32, |x, y| x.wrapping_add(y);
        reduce_mul: u32, |x, y| x.wrapping_mul(y);
        reduce_and: u32, |x, y| x & y;
        reduce_or: u32, |x, y| x | y;
        reduce_xor: u32, |x, y| x ^ y;
        reduce_smin: i32, |x, y| x.min(y);
        reduce_smax: i32, |x, y| x.max(y);
        reduce_umin: u32, |x, y| x.min(y);
        reduce_umax: u32, |x, y| x.max(y);
    }
    table! { INTEGERS, update;
        atomic_exchange: u32, |_, y| y;
        atomic_add: u32, |x, y| x.wrapping_add(y);
        atomic_sub: u32, |x, y| x.wrapping_sub(y);
        atomic_and: u32, |x, y| x & y;
        atomic_nand: u32, |x, y| !(x & y);
        atomic_or: u32, |x, y| x | y;
        atomic_xor: u32, |x, y| x ^ y;
        atomic_smin: i32, |x, y| x.min(y);
        atomic_smax: i32, |x, y| x.max(y);
        atomic_umin: u32, |x, y| x.min(y);
        atomic_umax: u32, |x, y| x.max(y);
        atomic_usub_sat: u32, |x, y| x.saturating_sub(y);
        atomic_usub_if_enough: u32, |x, y| x.checked_sub(y).unwrap_or(x);
        atomic_increment_wrapping: u32, |x, y| if x >= y { 0 } else { x + 1 };
        atomic_decrement_wrapping: u32, |x, y| if x == 0 || x > y { y } else { x - 1 };
    }
    let lanes = |b: &mut B, x: Value, y: Value| {
        let vector = b.splat(4, x);
        let vector = b.insert_lane_imm(vector, y, 2);
        let vector = b.add_imm(vector, 1);
        let lane = b.extract_lane_imm(vector, 2);
        let sum = b.reduce_add(vector);
        b.sub(sum, lane)
    };
    check("lanes", INTEGERS, lanes, |x, _| Some(x.wrapping_add(1).wrapping_mul(3)));
    let exchange = |b: &mut B, x: Value, y: Value| {
        let (place, seven) = (b.stack_object(4, 4), b.int(Type::S32, 7));
        b.store(x, place, Access::natural().atomic(AtomicOrdering::Release));
        let old = b.compare_exchange(place, seven, y, Access::natural());
        let new = b.load(Type::S32, place, Access::natural().atomic(AtomicOrdering::Acquire));
        b.sub(new, old)
    };
    check("compare_exchange", INTEGERS, exchange, |x, y| Some(if x == 7 { y.wrapping_sub(7) } else { 0 }));
}

#[test]
fn threads_lose_no_atomic_update() {
    for level in OPT_LEVELS {
        let mut module = host_module();
        let pointer = Param::int(module.target().pointer());
        let id = declare(&mut module, "count", &[pointer], &[]);
        define(&mut module, &id, |b| {
            let (place, one) = (b.param(0), b.int(Type::S32, 1));
            b.atomic_add(place, one, Access::natural().atomic(AtomicOrdering::Relaxed));
            b.ret(&[]);
        });
        let mut jit = Jit::new(checked(level)).unwrap();
        jit.load(&module).unwrap();
        let total = std::sync::atomic::AtomicU32::new(0);
        let count: extern "C" fn(&std::sync::atomic::AtomicU32) =
            unsafe { std::mem::transmute(jit.address("count").unwrap()) };
        std::thread::scope(|scope| {
            (0..4).for_each(|_| _ = scope.spawn(|| (0..200_000).for_each(|_| count(&total))))
        });
        assert_eq!(total.into_inner(), 800_000);
    }
}

/// The plain conversion says, by its poison, which floats do not fit. Those near each power of two are tried.
#[test]
fn a_checked_conversion_traps_just_where_the_plain_one_has_no_result() {
    for format in mirlin_mir::FloatFormat::ALL {
        for (bits, is_signed) in [1, 2, 8, 11, 12, 16, 17, 24, 25, 32, 54, 64, 65, 113, 114, 128]
            .into_iter()
            .flat_map(|bits| [(bits, false), (bits, true)])
        {
            let to = Type::scalar(bits);
            let mut module = host_module();
            for name in ["plain", "checked"] {
                let id = declare(&mut module, name, &[Param::float(format.ty)], &[Param::int(to)]);
                define(&mut module, &id, |b| {
                    let x = b.param(0);
                    let result = match (name, is_signed) {
                        ("plain", true) => b.fptosi(to, x),
                        ("plain", false) => b.fptoui(to, x),
                        (_, true) => b.checked_fptosi(to, x, 1, 2),
                        (_, false) => b.checked_fptoui(to, x, 1, 2),
                    };
                    b.ret(&[result]);
                });
            }
            let mut interpreter = Interpreter::new(&module).unwrap();
            let mut magnitudes = vec![0, format.infinity()];
            for exponent in [0, 1, bits - 1, bits] {
                let power = format.power_of_two(exponent);
                let field = (power >> format.exponent_at()) as i64;
                magnitudes.extend([power, format.join(field - 1, (1 << format.fraction_bits) - 1)]);
                let one =
                    1u128 << format.fraction_bits.saturating_sub(exponent).min(format.fraction_bits - 1);
                magnitudes.extend(
                    [1, one - 1, one, one + 1]
                        .map(|step| power + step)
                        .iter()
                        .filter(|_| power != format.infinity()),
                );
            }
            for float in magnitudes.into_iter().flat_map(|magnitude| [magnitude, magnitude | format.sign()]) {
                let plain = interpreter.call("plain", &[float]).unwrap()[0];
                let checked = interpreter.call("checked", &[float]).map(|results| results[0].unwrap());
                assert_eq!(
                    checked.map_err(|error| error.trap().unwrap().code),
                    plain.ok_or(2),
                    "{} {float:#x} to {to}",
                    format.name
                );
            }
            assert_eq!(
                interpreter.call("checked", &[format.quiet_nan()]).unwrap_err().trap().unwrap().code,
                1
            );
        }
    }
}
