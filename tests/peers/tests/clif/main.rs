//! Cranelift IR as input, against Cranelift's own compiler and interpreter.
//! `CLIF_SEEDS=N` runs more random functions, and `docs/cranelift.md` has the other variables.

mod cases;
mod exceptions;
mod generator;
mod oracles;
mod run_files;
#[allow(unsafe_code)]
mod runtime;
mod vectors;

use generator::{COVERED, Oracle, generate};
use mirlin::cranelift_codegen::ir::{self, Function};
use mirlin::{Compiler, Format, Linkage, Module, OptLevel, Target, Text};
use oracles::{Calls, Outcome};
use std::collections::HashSet;
use support::{MACHINES, X86_64};

const TIERS: [OptLevel; 2] = [OptLevel::O0, OptLevel::O2];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("CLIF_SEEDS").map_or(100, |count| count.parse().unwrap())
}

fn functions(oracle: Oracle, target: Target) -> Vec<Function> {
    seeds().flat_map(|seed| generate(2 * seed + oracle as u64, oracle, target.clif_config())).collect()
}

fn module_of(functions: &[Function], target: Target) -> Module {
    let mut module = Module::new(target);
    module.declare_thread_local("local", Linkage::External).unwrap();
    for func in functions {
        let id =
            module.declare_clif_function(&oracles::name(func), &func.signature, Linkage::External).unwrap();
        module.define_clif_function(&id, func).unwrap();
    }
    module
}

fn agree_with(oracle: Oracle) {
    let (mut rng, originals) = (fastrand::Rng::with_seed(1), functions(oracle, X86_64.target()));
    let calls = Calls {
        names: originals.iter().map(oracles::name).filter(|name| name.starts_with('f')).collect(),
        inputs: [[0, 1 << 63, u64::MAX]]
            .into_iter()
            .chain((0..3).map(|_| [(); 3].map(|()| rng.u64(..))))
            .collect(),
    };
    let expected = match oracle {
        Oracle::Compiler => calls.in_cranelift(&originals),
        Oracle::Interpreter => calls.in_cranelift_interpreter(&originals),
    };
    let traps = expected.iter().filter(|outcome| outcome.is_none()).count();
    assert!(
        (expected.len() / 20..expected.len() / 2).contains(&traps),
        "{traps} of {} calls trap",
        expected.len()
    );

    for machine in MACHINES {
        let module = module_of(&functions(oracle, machine.target()), machine.target());
        if oracle == Oracle::Interpreter {
            calls.compare(
                &calls.in_mirlin_interpreter(&module),
                &expected,
                &format!("{} interpreted", machine.triple),
            );
        }
        for level in TIERS {
            calls.compare(
                &calls.in_mirlin(machine, level, &module),
                &expected,
                &format!("{} {level:?}", machine.triple),
            );
        }
    }
}

#[test]
fn random_functions_agree_with_cranelifts_compiler() {
    agree_with(Oracle::Compiler);
}

#[test]
fn random_functions_agree_with_cranelifts_interpreter() {
    agree_with(Oracle::Interpreter);
}

#[test]
fn random_functions_use_every_covered_opcode() {
    let mut generated = HashSet::new();
    for func in
        [Oracle::Compiler, Oracle::Interpreter].iter().flat_map(|&oracle| functions(oracle, X86_64.target()))
    {
        let insts = func.layout.blocks().flat_map(|block| func.layout.block_insts(block));
        generated.extend(insts.map(|inst| func.dfg.insts[inst].opcode()));
    }
    let covered: HashSet<_> = COVERED.iter().copied().collect();
    assert_eq!(generated.symmetric_difference(&covered).collect::<Vec<_>>(), [] as [&ir::Opcode; 0]);
}

/// Compiles functions of three `i64`, given as text for a pointer type `iptr`, and compares them with `expected`.
fn check_text(bodies: &[String], inputs: &[[u64; 3]], expected: impl Fn(Target, usize, [u64; 3]) -> Outcome) {
    let function = |(index, body): (usize, &String)| {
        let (preamble, code) = body.split_once("begin").unwrap_or(("", body));
        format!(
            "function %f{index}(i64, i64, i64) -> i64 system_v {{\n{preamble}\nblock0(v0: i64, v1: i64, v2: i64):\n{code}\n}}\n"
        )
    };
    let text: String = bodies.iter().enumerate().map(function).chain([CALLEES.to_owned()]).collect();
    let calls = Calls {
        names: (0..bodies.len()).map(|index| format!("f{index}")).collect(),
        inputs: inputs.to_vec(),
    };
    for machine in MACHINES {
        let target = machine.target();
        let text = text.replace("iptr", &target.clif_config().pointer_type().to_string());
        let module = Module::parse(&Text::clif("in.clif", &text).for_target(target)).unwrap();
        let expected: Vec<_> =
            calls.each().map(|(name, input)| expected(target, name[1..].parse().unwrap(), input)).collect();
        for level in TIERS {
            calls.compare(
                &calls.in_mirlin(machine, level, &module),
                &expected,
                &format!("{} {level:?}", machine.triple),
            );
        }
    }
}

/// Copies a structure's second word to the result, and then spoils its own copy.
const CALLEES: &str = "
function %second(iptr sret, iptr sarg(16)) system_v {
block0(v0: iptr, v1: iptr):
    v2 = load.i64 v1+8
    store v2, v0
    v3 = iconst.i64 0
    store v3, v1+8
    return
}";

/// Returns `v9`, of `bits` bits, as `folded` does.
fn return_folded(bits: u32) -> &'static str {
    match bits {
        128 => "v10, v11 = isplit v9\nv12 = bswap v11\nv13 = iadd v10, v12\nreturn v13",
        64 => "return v9",
        _ => "v10 = uextend.i64 v9\nreturn v10",
    }
}

fn folded(value: u128, bits: u32) -> u64 {
    let value = value & u128::MAX >> (128 - bits);
    (value as u64).wrapping_add(((value >> 64) as u64).swap_bytes())
}

const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];

#[test]
fn conversions_trap_or_saturate_exactly_at_the_edges() {
    let (mut cases, mut bodies) = (Vec::new(), Vec::new());
    for (bits, single) in WIDTHS.into_iter().flat_map(|bits| [(bits, true), (bits, false)]) {
        for opcode in ["sint", "uint", "sint_sat", "uint_sat"] {
            let float =
                if single { "v3 = ireduce.i32 v1\nv4 = bitcast.f32 v3" } else { "v4 = bitcast.f64 v0" };
            bodies.push(format!("{float}\nv9 = fcvt_to_{opcode}.i{bits} v4\n{}", return_folded(bits)));
            cases.push((bits, single, opcode));
        }
    }
    let powers =
        WIDTHS.into_iter().flat_map(|bits| [bits - 1, bits]).map(|bits| (0..bits).fold(1.0, |x, _| 2.0 * x));
    let edges = powers.chain([0.0, f64::INFINITY, f64::NAN]).flat_map(|x: f64| [x, x + 1.0, -x, -x - 1.0]);
    let neighbours = |x: f64| {
        [(x, x as f32), (x.next_up(), (x as f32).next_up()), (x.next_down(), (x as f32).next_down())]
    };
    let inputs: Vec<_> =
        edges.flat_map(neighbours).map(|(x, y)| [x.to_bits(), y.to_bits().into(), 0]).collect();
    check_text(&bodies, &inputs, |_, index, [double, single, _]| {
        let (bits, is_single, opcode) = cases[index];
        let x = if is_single { f32::from_bits(single as u32).into() } else { f64::from_bits(double) }.trunc();
        let half = (1u128 << (bits - 1)) as f64;
        let (fits, value) = match opcode.starts_with('s') {
            true => (
                (-half..half).contains(&x),
                (x as i128).clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)) as u128,
            ),
            false => ((0.0..2.0 * half).contains(&x), (x as u128).min(u128::MAX >> (128 - bits))),
        };
        (fits || opcode.ends_with("sat")).then(|| folded(value, bits))
    });
}

#[test]
fn division_traps_on_zero_and_overflow_but_the_remainder_does_not_overflow() {
    let (mut cases, mut bodies) = (Vec::new(), Vec::new());
    for (bits, opcode) in
        WIDTHS.into_iter().flat_map(|bits| ["sdiv", "srem", "udiv", "urem"].map(|opcode| (bits, opcode)))
    {
        for constant in [None, Some(0), Some(-1), Some(7)] {
            // The dividend is `v0` in the top bits, and the divisor is `v1` or the constant.
            let resized = |to: u32, from: u32| match bits {
                128 => format!("v{to} = sextend.i128 v{from}"),
                64 => format!("v{to} -> v{from}"),
                _ => format!("v{to} = ireduce.i{bits} v{from}"),
            };
            let divisor = match constant {
                Some(value) if bits < 128 => format!("v6 = iconst.i{bits} {value}"),
                Some(value) => format!("v7 = iconst.i64 {value}\n{}", resized(6, 7)),
                None => resized(6, 1),
            };
            let (dividend, end) = (resized(3, 0), return_folded(bits));
            bodies.push(format!("{dividend}\nv4 = iconst.i8 -2\nv5 = ishl.i{bits} v3, v4\n{divisor}\nv9 = {opcode} v5, v6\n{end}"));
            cases.push((bits, opcode, constant));
        }
    }
    let inputs: Vec<_> = (0..4).flat_map(|a| [0, 1, -1, 7, -7].map(|b: i64| [a, b as u64, 0])).collect();
    check_text(&bodies, &inputs, |_, index, [a, b, _]| {
        let (bits, opcode, constant) = cases[index];
        let (a, b) = (i128::from(a) << 126 >> (128 - bits), i128::from(constant.unwrap_or(b as i64)));
        let [x, y] = [a, b].map(|value| value as u128 & u128::MAX >> (128 - bits));
        let value = match opcode {
            _ if b == 0 => return None,
            "sdiv" if a == i128::MIN >> (128 - bits) && b == -1 => return None,
            "sdiv" => (a / b) as u128,
            "srem" => a.wrapping_rem(b) as u128,
            "udiv" => x / y,
            _ => x % y,
        };
        Some(folded(value, bits))
    });
}

#[test]
fn byte_order_slots_structures_and_what_neither_oracle_runs() {
    const A: u64 = 0x0102_0304_0506_0708;
    let slots = "ss0 = explicit_slot 1\nss1 = explicit_slot 16\nss2 = explicit_slot 16, align = 256
        fn0 = %Memcpy(iptr, iptr, iptr) -> iptr system_v\nfn1 = %second(iptr sret, iptr sarg(16)) system_v
        begin v3 = stack_addr.iptr ss0\nv4 = stack_addr.iptr ss1\nv5 = stack_addr.iptr ss2";
    let bodies = [
        "store v0, v4\nv6 = uload8.i64 v4\nreturn v6",
        "v6 = ireduce.i8 v5\nv7 = ireduce.i8 v3\nv8 = iconst.i8 6\nv9 = ishl v7, v8\nv10 = bor v6, v9\nv11 = uextend.i64 v10\nreturn v11",
        "store v0, v4\nv6 = iconst.iptr 8\nv7 = call fn0(v5, v4, v6)\nv8 = load.i64 v7\nreturn v8",
        "store v0, v4+8\ncall fn1(v5, v4)\nv6 = load.i64 v5\nv7 = load.i64 v4+8\nv8 = iadd v6, v7\nreturn v8",
        "v6 = iconcat v1, v0\nv7 = umulhi v6, v6\nv8, v9 = isplit v7\nreturn v8",
        "v6 = iconcat v1, v0\nv7 = ineg v6\nv8 = smulhi v6, v7\nv9, v10 = isplit v8\nreturn v9",
        "v6, v7 = isplit v0\nv8, v9 = isplit v6\nv10 = iconcat v9, v8\nv11 = iconcat v7, v10\nreturn v11",
    ];
    check_text(&bodies.map(|body| format!("{slots}\n{body}")), &[[A, 0, 0]], |target, index, _| {
        let first_byte = if target.triple().starts_with("mips-") { 1 } else { 8 };
        Some(
            [
                first_byte,
                0,
                A,
                2 * A,
                A.wrapping_mul(A),
                A.wrapping_mul(A).wrapping_neg(),
                0x0708_0506_0102_0304,
            ][index],
        )
    });
}

#[test]
fn a_load_that_may_trap_happens_even_if_unused() {
    let text = ["", "notrap"].map(|flag| {
        format!("function %f{flag}(i64, i64, i64) -> i64 {{\nblock0(v0: i64, v1: i64, v2: i64):\nv3 = load.i32 {flag} v0\nreturn v1\n}}\n")
    });
    let calls = Calls { names: vec!["f".into(), "fnotrap".into()], inputs: vec![[0, 5, 0]] };
    for level in TIERS {
        let mut compiler = Compiler::new(support::checked(level)).unwrap();
        let object = compiler.compile_text(&Text::clif("in.clif", &text.concat()), Format::Object).unwrap();
        assert_eq!(calls.in_object(&X86_64, &object, "SIGSEGV"), [None, Some(5)]);
    }
}

/// Each has a branch on `v0 < v1`, and after it a guard on the same comparison.
#[test]
fn a_spectre_guard_computes_its_comparison_after_a_branch_on_it() {
    let guard = "v9 = select_spectre_guard v8, v2, v7\nreturn v9";
    let bodies = [
        format!("v8 = icmp ult v0, v1\n{guard}"),
        format!("v4 = icmp ugt v1, v0\nv5 = icmp ult v0, v1\nv6 = band v4, v5\nv8 = uextend.i32 v6\n{guard}"),
        format!("v4 = icmp ult v0, v1\nv8 = select v4, v1, v7\n{guard}"),
        format!("v4 = icmp ult v0, v1\njump block3(v4)\nblock3(v8: i8):\n{guard}"),
    ]
    .map(|rest| {
        format!("v7 = iconst.i64 0\nv3 = icmp ult v0, v1\nbrif v3, block2, block1\nblock1:\nreturn v1\nblock2:\n{rest}")
    });
    check_text(&bodies, &[[1, 2, 3], [2, 1, 3]], |_, _, [a, b, c]| Some(if a < b { c } else { b }));

    for (body, machine) in bodies.iter().flat_map(|body| MACHINES.iter().map(move |machine| (body, machine)))
    {
        let text =
            format!("function %f(i32, i32, i32) -> i32 {{\nblock0(v0: i32, v1: i32, v2: i32):\n{body}\n}}");
        let text = text.replace("i64", "i32").replace("uextend.i32", "uextend.i16");
        for level in [OptLevel::O0, OptLevel::O2, OptLevel::O3] {
            let mut compiler = Compiler::new(support::checked(level)).unwrap();
            let input = Text::clif("in.clif", &text).for_target(machine.target());
            let assembly =
                String::from_utf8(compiler.compile_text(&input, Format::Assembly).unwrap()).unwrap();
            let count = |prefixes: &[&str]| {
                let has_prefix =
                    |line: &&str| prefixes.iter().any(|prefix| line.trim_start().starts_with(prefix));
                assembly.lines().filter(has_prefix).count()
            };
            let branches = count(&["ja", "jb", "je", "jn", "b.", "cb", "tb", "beq", "bne"]);
            assert!(
                count(&["cmp", "subs", "sltu"]) >= 2 && count(&["and"]) >= 1,
                "{level:?}\n{text}\n{assembly}"
            );
            assert_eq!(branches, 1, "{level:?}\n{text}\n{assembly}");
        }
    }
}

#[test]
fn what_is_not_covered_is_an_error_that_names_it() {
    let cases = [
        ("", "v1 = get_return_address.i32", 4, "an address is an i64"),
        ("", "v1 = get_pinned_reg.i64", 4, "the pinned register needs"),
        ("", "set_pinned_reg v0", 4, "the pinned register needs"),
        ("", "v1 = get_frame_pointer.i64\nv2 = fadd.i64 v1, v1", 5, "i64 is not a valid typevar for fadd"),
        ("gv0 = symbol %g\nstack_limit = gv0", "", 1, "a stack limit that is not loaded from 'vmctx'"),
        ("stack_limit = gv3", "", 1, "gv3 is not declared"),
        (
            "ss0 = explicit_slot 8 fn0 = %g()",
            "call fn0(), stack_map=[i32 @ ss0+0]",
            4,
            "a reference of type i32",
        ),
        (
            "ss0 = explicit_slot 16 fn0 = %g()",
            "call fn0(), stack_map=[i64 @ ss0+8]",
            4,
            "the start of its slot",
        ),
        (
            "ss0 = explicit_slot 4 fn0 = %g()",
            "call fn0(), stack_map=[i64 @ ss0+0]",
            4,
            "can hold a reference",
        ),
        ("", "v1 = stack_switch v0, v0, v0", 4, "the opcode 'stack_switch' is not supported"),
        (
            "fn0 = %g() winch",
            "try_call fn0(), sig0, block1, [default: block2(exn0)]\nblock2(v1: i64):\nreturn\nblock1:",
            4,
            "the call has no exn0",
        ),
        (
            "fn0 = %g() tail",
            "v1 = get_exception_handler_address.i64 block2, 0\njump block2\nblock2:\ntry_call fn0(), sig0, block1, [default: block1]\nblock1:",
            4,
            "the opcode 'get_exception_handler_address' is not supported",
        ),
        ("fn0 = %g() -> i64 sret", "v1 = call fn0()", 4, "only a parameter can be 'sret'"),
        (
            "",
            "v1 = sextend.i128 v0\nv2 = splat.i128x256 v1",
            5,
            "the type i128x256 is not supported in 'splat'",
        ),
        (
            "gv0 = dyn_scale_target_const.i64x2 dt0 = i64x2*gv0",
            "v1 = splat.dt0 v0\nv2 = extract_vector v1, 1",
            5,
            "any part but the first",
        ),
        ("dt0 = i64x8*gv0", "", 2, "dt0 is not declared as a multiple of a vector"),
        ("", "v1 = fadd.i64 v0, v0", 4, "i64 is not a valid typevar for fadd"),
        ("", "v1 = iadd.i64 v1, v0", 4, "uses value v1 from itself"),
        ("", "v1 = frobnicate v0", 4, "frobnicate"),
        ("", "v4000000000 = iconst.i8 0", 4, "larger than the limit of"),
        ("", "v1 = splat.\ndt0 v0", 5, "dt0 is not declared"),
        (
            "ss0 = explicit_slot 8",
            "v1 = stack_addr.i32 ss0",
            4,
            "an address is an i64 on x86_64-linux-gnu, not an i32",
        ),
        ("gv0 = load.i64 notrap aligned gv9", "", 3, "gv9 is not declared"),
        ("fn0 = %g() probestack", "call fn0()", 4, "the calling convention probestack"),
        ("fn0 = %g() windows_fastcall", "call fn0()", 4, "the calling convention windows_fastcall"),
        ("sig0 = () preserve_all", "call_indirect sig0, v0()", 4, "the calling convention preserve_all"),
        (
            "fn0 = %g() apple_aarch64",
            "v1 = func_addr.i64 fn0\nstore v1, v0",
            5,
            "the calling convention apple_aarch64",
        ),
        ("fn0 = %Probestack()", "call fn0()", 4, "the library call Probestack"),
        (
            "gv0 = symbol tls %f",
            "v1 = tls_value.i64 gv0",
            4,
            "'f' is thread-local here, but is not declared so",
        ),
    ];
    for (preamble, line, number, message) in cases {
        let text = format!("function %f(i64) {{\n{preamble}\nblock0(v0: i64):\n{line}\nreturn\n}}");
        let error = Module::parse(&Text::clif("in.clif", &text)).unwrap_err();
        assert!(
            error.message().contains(message) && error.line_and_column() == Some((number, 1)),
            "{line}: {error}"
        );
    }
}

#[test]
fn sparse_numbers_are_limited_over_the_whole_file() {
    let function = |index| format!("function %f{index}(i8) {{\nblock0(v600000: i8):\nreturn\n}}\n");
    Module::parse(&Text::clif("in.clif", &function(0))).unwrap();
    let error = Module::parse(&Text::clif("in.clif", &(function(0) + &function(1)))).unwrap_err();
    assert!(error.message().contains("limit") && error.line_and_column() == Some((6, 8)), "{error}");
}

#[test]
fn damaged_text_is_an_error_with_a_place_or_still_compiles() {
    let (mut rng, mut refused, target) = (fastrand::Rng::with_seed(7), 0, X86_64.target());
    let generated =
        seeds().map(|seed| generate(seed, Oracle::Compiler, target.clif_config())[1].to_string() + CALLEES);
    let written = [include_str!("files/exceptions.clif"), include_str!("files/forms.clif")]
        .repeat(seeds().count() / 25);
    for text in generated.chain(written.into_iter().map(str::to_owned)) {
        let text = text.replace("iptr", "i64");
        for round in 0..20 {
            let mut pieces: Vec<_> =
                text.split_inclusive([&['\n'][..], &[' ', '.', '\n']][round % 2]).collect();
            let [a, b] = [(); 2].map(|()| rng.usize(..pieces.len()));
            match rng.u8(..3) {
                0 => drop(pieces.remove(a)),
                1 => pieces.swap(a, b),
                _ => pieces[a] = pieces[b],
            }
            match Module::parse(&Text::clif("in.clif", &pieces.concat()).for_target(target)) {
                Ok(module) => drop(
                    Compiler::new(support::checked(OptLevel::O0))
                        .unwrap()
                        .compile(&module, Format::Object)
                        .unwrap(),
                ),
                Err(error) => {
                    assert!(error.line_and_column().is_some(), "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 10 * seeds().end, "{refused}");
}

#[test]
fn atomics_of_64_bits_work_on_every_target() {
    let text = "function %f(i64, i64, i64) -> i64 {
        ss0 = explicit_slot 8, align = 8
    block0(v0: i64, v1: i64, v2: i64):
        v3 = stack_addr.iptr ss0
        atomic_store v0, v3
        v4 = atomic_cas v3, v0, v1
        v5 = atomic_rmw.i64 add v3, v4
        v6 = atomic_load.i64 v3
        v7 = iadd v5, v6
        return v7
    }";
    let calls = Calls { names: vec!["f".into()], inputs: vec![[1 << 40, 3 << 50, 0]] };
    for (machine, level) in MACHINES.iter().flat_map(|machine| TIERS.map(|level| (machine, level))) {
        let text = text.replace("iptr", &machine.target().clif_config().pointer_type().to_string());
        let module = Module::parse(&Text::clif("in.clif", &text).for_target(machine.target())).unwrap();
        assert_eq!(calls.in_mirlin(machine, level, &module), [Some(1 << 40 | 6 << 50)]);
    }
}

#[test]
fn a_front_end_builds_calls_and_runs_and_survives_a_mistake() {
    use ir::{AbiParam, InstBuilder, MemFlagsData, types::I64};
    let mut module = Module::new(Target::host().unwrap());
    let config = module.target().clif_config();
    let mut signature = ir::Signature::new(config.default_call_conv);
    signature.returns.push(AbiParam::new(I64));
    let [read, twice] = ["read it", "twice"]
        .map(|name| module.declare_clif_function(name, &signature, Linkage::External).unwrap());
    let data = module.declare_data("data", Linkage::Internal).unwrap();
    module.define_data(data, mirlin::Data::constant(8).bytes(21i64.to_ne_bytes())).unwrap();
    let build = |fill: &dyn Fn(&mut cranelift_frontend::FunctionBuilder<'_>) -> ir::Value| {
        let mut func = Function::with_name_signature(Default::default(), signature.clone());
        let mut context = cranelift_frontend::FunctionBuilderContext::new();
        let mut b = cranelift_frontend::FunctionBuilder::new(&mut func, &mut context);
        let entry = b.create_block();
        b.switch_to_block(entry);
        let result = fill(&mut b);
        b.ins().return_(&[result]);
        b.seal_all_blocks();
        b.finalize(config);
        func
    };

    let before = module.to_string();
    let switches = build(&|b| {
        let null = b.ins().iconst(I64, 0);
        b.ins().stack_switch(null, null, null)
    });
    let error = module.define_clif_function(&read, &switches).unwrap_err();
    assert_eq!(
        error.to_string(),
        "in function 'read it': the opcode 'stack_switch' is not supported\n  v1 = stack_switch.i64 v0, v0, v0  ; v0 = 0, v0 = 0, v0 = 0"
    );
    let foreign = ir::Signature::new(mirlin::cranelift_codegen::isa::CallConv::WindowsFastcall);
    let error = module.declare_clif_function("foreign", &foreign, Linkage::External).unwrap_err();
    assert!(error.message().contains("windows_fastcall"), "{error}");
    let error = module.define_clif_function(&read, &Function::new()).unwrap_err();
    assert_eq!(error.message(), "'read it' is declared as () -> i64 system_v, but its body is () fast");
    let error = module.define_clif_function(&read, &build(&|_| ir::Value::from_u32(99))).unwrap_err();
    assert_eq!(error.to_string(), "in function 'read it': the input is too malformed for Cranelift to check");
    assert_eq!(module.to_string(), before);

    let reads = build(&|b| {
        let symbol = module.import_clif_symbol(data, b.func).unwrap();
        let address = b.ins().symbol_value(I64, symbol);
        b.ins().load(I64, MemFlagsData::trusted(), address, 0)
    });
    let doubles = build(&|b| {
        let callee = read.import(b.func);
        let call = b.ins().call(callee, &[]);
        let value = b.inst_results(call)[0];
        b.ins().iadd(value, value)
    });
    module.define_clif_function(&read, &reads).unwrap();
    module.define_clif_function(&twice, &doubles).unwrap();
    let mut jit = mirlin::Jit::new(support::checked(OptLevel::O2)).unwrap();
    jit.load(&module).unwrap();
    // SAFETY: that is the function's signature.
    #[allow(unsafe_code)]
    let twice: extern "C" fn() -> i64 = unsafe { std::mem::transmute(jit.address("twice").unwrap()) };
    assert_eq!(twice(), 42);
}
