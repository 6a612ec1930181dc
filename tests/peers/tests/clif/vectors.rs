//! Every vector opcode on every type of 64 and 128 bits that it takes, with seeded lanes, against Cranelift.

use crate::cases::{Case, Cases, Results};
use crate::oracles::cranelift_object;
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::ControlFlow;
use cranelift_reader::parse_functions;
use fastrand::Rng;
use mirlin::OptLevel;
use mirlin::cranelift_codegen::data_value::DataValue;
use mirlin::cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use mirlin::cranelift_codegen::ir::types::*;
use support::{AARCH64, MACHINES, MIPS, MIPSEL, Machine, OPT_LEVELS, X86_64, is_full};

const INTS: &[Type] = &[I8X16, I16X8, I32X4, I64X2, I8X8, I16X4, I32X2];
const FLOATS: &[Type] = &[F32X4, F64X2, F32X2];
const CALLS_EACH: usize = 12;

/// A function whose parameters are `v0` and on, and whose result is `v9`.
struct Sample {
    params: Vec<Type>,
    result: Type,
    code: String,
    /// Whether it may give any NaN for another.
    has_open_nans: bool,
}

fn sample(params: &[Type], result: Type, code: impl Into<String>) -> Sample {
    Sample { params: params.to_vec(), result, code: code.into(), has_open_nans: false }
}

/// One sample for each of `opcodes`, which takes all the parameters.
fn plain(opcodes: &str, params: &[Type], result: Type) -> Vec<Sample> {
    let args: Vec<_> = (0..params.len()).map(|number| format!("v{number}")).collect();
    opcodes
        .split(' ')
        .map(|opcode| sample(params, result, format!("v9 = {opcode} {}", args.join(", "))))
        .collect()
}

fn arithmetic(opcodes: &str, params: &[Type], result: Type) -> Vec<Sample> {
    plain(opcodes, params, result).into_iter().map(|each| Sample { has_open_nans: true, ..each }).collect()
}

fn on_any_vector(ty: Type, rng: &mut Rng) -> Vec<Sample> {
    let lane = ty.lane_type();
    let index = rng.u32(..ty.lane_count());
    let digits: String = (0..2 * ty.bytes()).map(|_| rng.digit(16)).collect();
    let mut samples = vec![
        sample(&[ty, lane], ty, format!("v9 = insertlane v0, v1, {index}")),
        sample(&[ty], lane, format!("v9 = extractlane v0, {index}")),
        sample(&[], ty, format!("v9 = vconst.{ty} 0x{digits}")),
        sample(&[I8, ty, ty], ty, format!("brif v0, block1(v1), block1(v2)\nblock1(v9: {ty}):")),
    ];
    samples.extend(plain(&format!("splat.{ty} scalar_to_vector.{ty}"), &[lane], ty));
    samples.extend(plain("band bor bxor", &[ty; 2], ty));
    samples.extend(plain("bnot", &[ty], ty));
    samples.extend(plain("bitselect", &[ty; 3], ty));
    samples.extend(plain("select select_spectre_guard", &[I8, ty, ty], ty));
    samples.extend(plain("vhigh_bits.i32", &[ty], I32));
    for other in INTS.iter().filter(|other| other.bits() == ty.bits()) {
        samples.push(sample(&[ty], *other, format!("v9 = bitcast.{other} little v0")));
    }
    samples
}

fn on_integers(ty: Type, rng: &mut Rng) -> Vec<Sample> {
    let binary = "iadd isub imul umulhi smulhi smin smax umin umax uadd_sat sadd_sat usub_sat ssub_sat";
    let mut samples = plain(binary, &[ty; 2], ty);
    samples.extend(plain("ineg iabs popcnt", &[ty], ty));
    samples.extend(plain("vany_true vall_true", &[ty], I8));
    for shift in ["ishl", "ushr", "sshr", "rotl", "rotr"] {
        samples.extend(plain(shift, &[ty, rng.choice([I8, I16, I32, I64, I128]).unwrap()], ty));
        samples.push(sample(&[ty], ty, format!("v1 = iconst.i32 {}\nv9 = {shift} v0, v1", rng.u8(..))));
    }
    samples.extend(IntCC::all().iter().map(|cc| sample(&[ty; 2], ty, format!("v9 = icmp {cc} v0, v1"))));
    if let Some(narrow) = ty.split_lanes() {
        samples.extend(plain("snarrow unarrow uunarrow", &[ty; 2], narrow));
    }
    if let Some(wide) = ty.merge_lanes().filter(|wide| wide.is_vector()) {
        samples.extend(plain("swiden_low swiden_high uwiden_low uwiden_high", &[ty], wide));
    }
    if ty.lane_bits() < 64 {
        samples.extend(plain("iadd_pairwise", &[ty; 2], ty));
    }
    samples
}

fn on_floats(ty: Type) -> Vec<Sample> {
    let int = ty.as_int();
    let mut samples = arithmetic("fadd fsub fmul fdiv fmin fmax", &[ty; 2], ty);
    samples.extend(arithmetic("sqrt ceil floor trunc nearest", &[ty], ty));
    samples.extend(arithmetic("fma", &[ty; 3], ty));
    samples.extend(plain("fneg fabs", &[ty], ty));
    samples.extend(plain("fcopysign", &[ty; 2], ty));
    samples.extend(plain(&format!("fcvt_to_sint_sat.{int} fcvt_to_uint_sat.{int}"), &[ty], int));
    samples.extend(plain(&format!("fcvt_from_sint.{ty} fcvt_from_uint.{ty}"), &[int], ty));
    samples.extend(FloatCC::all().iter().map(|cc| sample(&[ty; 2], int, format!("v9 = fcmp {cc} v0, v1"))));
    samples
}

fn on_one_type(rng: &mut Rng) -> Vec<Sample> {
    let mut samples = plain("swizzle", &[I8X16; 2], I8X16);
    samples.extend(arithmetic("fvdemote", &[F64X2], F32X4));
    samples.extend(arithmetic("fvpromote_low", &[F32X4], F64X2));
    for ty in [I16X8, I32X4, I16X4] {
        samples.extend(plain("sqmul_round_sat", &[ty; 2], ty));
    }
    for run in [1, 1, 2, 4, 8] {
        let starts: Vec<u8> = (0..16 / run).map(|_| run * rng.u8(..32 / run)).collect();
        let mask: Vec<_> =
            starts.iter().flat_map(|&start| start..start + run).map(|lane| lane.to_string()).collect();
        samples.push(sample(&[I8X16; 2], I8X16, format!("v9 = shuffle v0, v1, [{}]", mask.join(" "))));
    }
    // With other factors in the second product, it is no dot product.
    for (ty, wide, high) in [(I8X16, I16X8, "v1"), (I16X8, I32X4, "v1"), (I16X8, I32X4, "v0")] {
        let halves =
            format!("v2 = swiden_low v0\nv3 = swiden_low v1\nv4 = swiden_high v0\nv5 = swiden_high {high}");
        let code = format!("{halves}\nv6 = imul v2, v3\nv7 = imul v4, v5\nv9 = iadd_pairwise v6, v7");
        samples.push(sample(&[ty; 2], wide, code));
    }
    samples
}

/// The bits of a lane, more often than not at an edge.
fn lane_bits(lane: Type, rng: &mut Rng) -> u128 {
    const EDGES: &[f64] =
        &[0.0, 0.5, 1.0, 1.5, 2.5, 2147483648.0, 4294967296.0, 9.3e18, 1.9e19, f64::INFINITY, f64::NAN];
    let float = rng.choice(EDGES).unwrap() * rng.choice([1.0, -1.0]).unwrap();
    let sign = 1 << (lane.bits() - 1);
    match (rng.u8(..4), lane) {
        (0, _) => rng.u128(..),
        (1, F32) => (rng.f32() * 200.0 - 100.0).to_bits().into(),
        (1, F64) => (rng.f64() * 200.0 - 100.0).to_bits().into(),
        (_, F32) => (float as f32).to_bits().into(),
        (_, F64) => float.to_bits().into(),
        (1, _) => rng.i128(-2..18) as u128,
        _ => rng
            .choice([0, sign, sign - 1, u128::MAX, 1 << (lane.bits() / 2), 1 << (lane.bits() / 2 - 1)])
            .unwrap(),
    }
}

fn value(ty: Type, rng: &mut Rng) -> DataValue {
    let lane = ty.lane_type();
    let bytes = |_| lane_bits(lane, rng).to_le_bytes().into_iter().take(lane.bytes() as usize);
    DataValue::read_from_slice_le(&(0..ty.lane_count()).flat_map(bytes).collect::<Vec<_>>(), ty)
}

fn cases_of(samples: &[Sample], rng: &mut Rng) -> Cases {
    let mut text = String::new();
    let mut cases = Vec::new();
    for (function, Sample { params, result, code, .. }) in samples.iter().enumerate() {
        let types: Vec<_> = params.iter().map(Type::to_string).collect();
        let named: Vec<_> = types.iter().enumerate().map(|(number, ty)| format!("v{number}: {ty}")).collect();
        let (preamble, code) = code.split_once("begin").unwrap_or(("", code));
        text += &format!("function %f{function}({}) -> {result} system_v {{\n{preamble}\n", types.join(", "));
        text += &format!("block0({}):\n{code}\nreturn v9\n}}\n", named.join(", "));
        cases.extend(
            (0..CALLS_EACH)
                .map(|_| Case { function, args: params.iter().map(|&ty| value(ty, rng)).collect() }),
        );
    }
    let functions = parse_functions(&text.replace("iptr", "i64")).unwrap();
    Cases { text, functions, cases, has_constants: std::env::var_os("CLIF_CONSTANTS").is_some() }
}

/// The lanes of the result, with `None` for a NaN whose bits are open.
fn lanes(sample: &Sample, results: &Results) -> Vec<Option<Vec<u8>>> {
    let mut bytes = vec![0; sample.result.bytes() as usize];
    results.as_ref().expect("no sample traps")[0].write_to_slice_le(&mut bytes);
    let lane = sample.result.lane_type();
    let is_nan = |bytes: &[u8]| match DataValue::read_from_slice_le(bytes, lane) {
        DataValue::F32(float) => float.is_nan(),
        DataValue::F64(float) => float.is_nan(),
        _ => false,
    };
    let known = |bytes: &[u8]| (!(sample.has_open_nans && is_nan(bytes))).then(|| bytes.to_vec());
    bytes.chunks(lane.bytes() as usize).map(known).collect()
}

fn compare(samples: &[Sample], cases: &Cases, expected: &[Results], runs: &[(&Machine, OptLevel)]) {
    let mut wrong = Vec::new();
    for &(machine, level) in runs {
        let place = format!("{} {level:?}", machine.triple);
        let found = cases.in_mirlin(machine, level).unwrap_or_else(|error| panic!("{place}: {error}"));
        let mut last = None;
        for (case, (found, expected)) in cases.cases.iter().zip(found.iter().zip(expected)) {
            let sample = &samples[case.function];
            if lanes(sample, found) != lanes(sample, expected)
                && last.replace(case.function) != Some(case.function)
            {
                let Sample { params, code, .. } = sample;
                wrong.push(format!(
                    "{place}: {code:?} on {params:?} {:x?} gives {found:x?}, not {expected:x?}",
                    case.args
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Every level on the targets that have vector registers, and one for each byte order of MIPS unless `FULL` is set.
fn runs() -> Vec<(&'static Machine, OptLevel)> {
    let on_each_level = |machine| OPT_LEVELS.map(|level| (machine, level));
    if is_full() {
        return MACHINES.iter().flat_map(on_each_level).collect();
    }
    let mips = [(&MIPSEL, OptLevel::O0), (&MIPS, OptLevel::O2)];
    [&X86_64, &AARCH64].into_iter().flat_map(on_each_level).chain(mips).collect()
}

fn rng() -> Rng {
    Rng::with_seed(std::env::var("CLIF_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

#[test]
fn vector_opcodes_agree_with_cranelifts_interpreter() {
    let rng = &mut rng();
    let mut samples = on_one_type(rng);
    for &ty in INTS.iter().chain(FLOATS) {
        samples.extend(on_any_vector(ty, rng));
        samples.extend(if ty.lane_type().is_int() { on_integers(ty, rng) } else { on_floats(ty) });
    }
    let cases = cases_of(&samples, rng);
    let interpret = |case: &Case| {
        let store = FunctionStore::from(&cases.functions[case.function]);
        let mut interpreter = Interpreter::new(InterpreterState::default().with_function_store(store));
        match interpreter.call_by_name(&format!("%f{}", case.function), &case.args) {
            Ok(ControlFlow::Return(results)) => Some(results.to_vec()),
            other => panic!("{}: {other:?}", cases.functions[case.function]),
        }
    };
    let expected: Vec<_> = cases.cases.iter().map(interpret).collect();
    compare(&samples, &cases, &expected, &runs());
}

fn compare_with_compiler(samples: &[Sample], runs: &[(&Machine, OptLevel)]) {
    let cases = cases_of(samples, &mut rng());
    let object = cranelift_object(&parse_functions(&cases.whole_text(&X86_64)).unwrap());
    compare(samples, &cases, &cases.in_object(&X86_64, &object).unwrap(), runs);
}

#[test]
fn what_the_interpreter_lacks_agrees_with_cranelifts_compiler() {
    let mut samples = plain("x86_pshufb", &[I8X16; 2], I8X16);
    samples.extend(plain("x86_pmulhrsw", &[I16X8; 2], I16X8));
    samples.extend([I8X16, I16X8].into_iter().flat_map(|ty| plain("avg_round", &[ty; 2], ty)));
    samples.extend(plain("x86_pmaddubsw", &[I8X16; 2], I16X8));
    samples.extend(plain("x86_cvtt2dq.i32x4", &[F32X4], I32X4));
    samples.push(sample(
        &[F64X2],
        I32X4,
        "v1 = x86_cvtt2dq.i64x2 v0\nv2 = vconst.i64x2 [0 0]\nv9 = snarrow v1, v2",
    ));
    samples.extend([I8X16, I32X4, I64X2].into_iter().flat_map(|ty| plain("blendv", &[ty; 3], ty)));
    for (shape, ty) in [("8x8", I16X8), ("16x4", I32X4), ("32x2", I64X2)] {
        let stored = "ss0 = explicit_slot 16 begin v1 = stack_addr.iptr ss0\nstore little v0, v1";
        samples.extend(
            ["u", "s"].map(|sign| sample(&[ty], ty, format!("{stored}\nv9 = {sign}load{shape} little v1+3"))),
        );
    }
    compare_with_compiler(&samples, &runs());
}

#[test]
fn the_nans_of_minima_and_maxima_are_those_of_cranelifts_compiler() {
    let samples: Vec<_> =
        [F32X4, F64X2].repeat(8).into_iter().flat_map(|ty| plain("fmin fmax", &[ty; 2], ty)).collect();
    compare_with_compiler(&samples, &OPT_LEVELS.map(|level| (&X86_64, level)));
}
