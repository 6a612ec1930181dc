//! Cranelift's own forms of traps, stack limits, stack maps, the pinned register and the tail convention.

#[allow(dead_code)]
#[path = "../../../system/runtime/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../../../system/runtime/in_process.rs"]
mod in_process;

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, TrapCode, types};
use harness::*;
use mirlin::*;
use support::*;

/// `iptr` stands for the type of an address.
fn parse(text: &str, target: Target) -> Module {
    let text = text.replace("iptr", &target.clif_config().pointer_type().to_string());
    Module::parse(&Text::clif("in.clif", &text).for_target(target)).unwrap()
}

/// `entry`, with a block for each case. `v2` is a null address, `v3` is an `i32` zero and `v4` an `i32` one.
/// A case's own values are `vA` to `vE`.
fn entry(preamble: &str, cases: &[&str]) -> String {
    let blocks: Vec<_> = (1..=cases.len()).map(|number| format!("block{number}")).collect();
    let case = |(number, body): (usize, &&str)| {
        let name = |body: String, letter: char| {
            body.replace(&format!("v{letter}"), &format!("v{number}{}", letter as u8))
        };
        format!("block{number}:\n{}\n", ('A'..='E').fold(body.replace("; ", "\n"), name))
    };
    format!(
        "function %entry(iptr, i32) -> i64 system_v {{\n{preamble}\nblock0(v0: iptr, v1: i32):
            v2 = load.iptr notrap v0\nv3 = load.i32 notrap v0\nv4 = iconst.i32 1\nbr_table v1, block1, [{}]\n{}}}\n",
        blocks.join(", "),
        (1..).zip(cases).map(case).collect::<String>()
    )
}

#[test]
fn each_trap_has_its_code_and_source_location() {
    let user = TrapCode::unwrap_user;
    let cases = [
        ("@01 trap user7", user(7)),
        ("trapnz.i32 v3, user1; @02 trapz.i32 v3, user8; trap user1", user(8)),
        ("trapz.i32 v4, user1; @03 trapnz.i32 v4, user8; trap user1", user(8)),
        ("@04 vA = load.i32 v2+8; trap user1", TrapCode::HEAP_OUT_OF_BOUNDS),
        ("@05 vA = sload16.i64 big user9 v2; return vA", user(9)),
        ("@06 store.i32 user10 v4, v2; trap user1", user(10)),
        ("@07 vA = atomic_rmw.i32 user11 add v2, v4; trap user1", user(11)),
        ("@08 vA = urem.i32 v4, v3; trap user1", TrapCode::INTEGER_DIVISION_BY_ZERO),
        ("@09 vA = sdiv.i32 v4, v3; trap user1", TrapCode::INTEGER_DIVISION_BY_ZERO),
        (
            "vA = rotr.i32 v4, v4; vB = bnot.i32 v3; @0a vC = sdiv vA, vB; trap user1",
            TrapCode::INTEGER_OVERFLOW,
        ),
        ("vA = bnot.i32 v3; @0b vB = uadd_overflow_trap vA, v4, user12; trap user1", user(12)),
        ("vA = f64const +NaN; @0c vB = fcvt_to_sint.i32 vA; trap user1", TrapCode::BAD_CONVERSION_TO_INTEGER),
        ("vA = f32const -0x1.0p0; @0d vB = fcvt_to_uint.i32 vA; trap user1", TrapCode::INTEGER_OVERFLOW),
    ];
    let text = entry("", &cases.map(|case| case.0));
    let expected: Vec<_> =
        (1..).zip(cases).map(|(location, case)| format!("trap {} at {location}", case.1.as_raw())).collect();
    assert_eq!(interpreted(&parse(&text, MIPS.target()), cases.len()), expected);
    check_everywhere(|target| parse(&text, target), &expected);
}

/// The limit is `vmctx` itself, or one or two loads away.
#[test]
fn the_stack_limit_is_found_from_vmctx() {
    let load =
        |base: u32, offset: i32| format!("gv{} = load.iptr notrap aligned gv{base}+{offset}\n", base + 1);
    let chains = [String::new(), load(0, LIMIT_OFFSET), load(0, 8) + &load(1, LIMIT_OFFSET)];
    let endless = |(count, chain): (usize, &String)| {
        format!(
            "function %endless{count}(i32, iptr vmctx) system_v {{
                gv0 = vmctx\n{chain}stack_limit = gv{count}\nfn0 = %endless{count}(i32, iptr vmctx) system_v
            block0(v0: i32, v1: iptr):\n@2{count} call fn0(v0, v1)\ncall fn0(v0, v1)\nreturn\n}}\n"
        )
    };
    let preamble: String =
        (0..3).map(|count| format!("fn{count} = %endless{count}(i32, iptr vmctx) system_v\n")).collect();
    let cases = [
        &format!("vA = load.iptr v0+{LIMIT_OFFSET}; call fn0(v1, vA); trap user1"),
        "call fn1(v1, v0); trap user1",
        "store.iptr v0, v0+8; call fn2(v1, v0); trap user1",
    ];
    let text = chains.iter().enumerate().map(endless).collect::<String>() + &entry(&preamble, &cases);
    let expected = [0x20, 0x21, 0x22].map(|at| format!("trap {} at {at}", TrapCode::STACK_OVERFLOW.as_raw()));
    check_everywhere(|target| parse(&text, target), &expected);
}

/// `two` and `twenty` call each other a million times, and each call of `twenty` advances the pinned register.
#[test]
fn tail_calls_of_any_size_keep_the_pinned_register() {
    let list = |each: &dyn Fn(usize) -> String| (0..20).map(each).collect::<Vec<_>>().join(", ");
    let (two, twenty) =
        ("(i32, i32) -> i32, i32 tail", format!("({}) -> i32, i32 tail", list(&|_| "i32".into())));
    let (params, args) = (list(&|n| format!("v{n}: i32")), list(&|n| format!("v{}", n % 2)));
    let start = "vA = get_pinned_reg.iptr; set_pinned_reg.iptr v2; vB = iconst.i32 500000; vC, vD = call fn0(vB, v3); \
        vE = get_pinned_reg.iptr; set_pinned_reg vA; store vE, v0+8; v5 = iconst.iptr 1000000; v6 = icmp eq vE, v5; \
        trapz v6, user1; v7 = iconcat vD, vC; return v7";
    let text = format!(
        "set enable_pinned_reg
        function %two{two} {{
            fn0 = %twenty{twenty}
        block0(v0: i32, v1: i32):
            brif v0, block1, block2
        block1:
            return_call fn0({args})
        block2:
            return v0, v1
        }}
        function %twenty{twenty} {{
            sig0 = {two}
            fn0 = %two sig0
        block0({params}):
            v20 = iconst.i32 1
            v21 = isub v18, v20
            v22 = iadd v19, v20
            v23 = get_pinned_reg.iptr
            v24 = iconst.iptr 2
            v25 = iadd v23, v24
            set_pinned_reg v25
            v26 = func_addr.iptr fn0
            return_call_indirect sig0, v26(v21, v22)
        }}\n{}",
        entry(&format!("fn0 = %two{two}"), &[start])
    );
    check_everywhere(|target| parse(&text, target), &["500000".into()]);
}

/// `entry` makes a list of the numbers from 1 to 20, and adds them up. `cranelift-frontend` spills the references.
fn list_program(target: Target, enable_stack_maps: bool) -> Result<Module> {
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
    let (mut module, config, flags) = (Module::new(target), target.clif_config(), MemFlagsData::trusted());
    if enable_stack_maps {
        module.enable_stack_maps();
    }
    let pointer = config.pointer_type();
    let mut declare = |name: &str, params: &[ir::Type], result: ir::Type| {
        let mut signature = ir::Signature::new(config.default_call_conv);
        signature.params.extend(params.iter().map(|&ty| AbiParam::new(ty)));
        signature.returns.push(AbiParam::new(result));
        module.declare_clif_function(name, &signature, Linkage::External).unwrap()
    };
    let (collect, new) = (declare("collect_and_allocate", &[pointer], pointer), declare("new", &[], pointer));
    let entry = declare("entry", &[pointer, types::I32], types::I64);
    let mut define = |id: &ClifFunctionId, fill: &dyn Fn(&mut FunctionBuilder<'_>) -> ir::Value| {
        let mut func = ir::Function::with_name_signature(Default::default(), id.signature().clone());
        let mut context = FunctionBuilderContext::new();
        let mut b = FunctionBuilder::new(&mut func, &mut context);
        let first = b.create_block();
        b.append_block_params_for_function_params(first);
        b.switch_to_block(first);
        let result = fill(&mut b);
        b.ins().return_(&[result]);
        b.seal_all_blocks();
        b.finalize(config);
        module.define_clif_function(id, &func)
    };
    let call = |b: &mut FunctionBuilder<'_>, callee: &ClifFunctionId, args: &[ir::Value]| {
        let callee = callee.import(b.func);
        let call = b.ins().call(callee, args);
        b.inst_results(call)[0]
    };

    define(&new, &|b| {
        let (frame, return_address) =
            (b.ins().get_frame_pointer(pointer), b.ins().get_return_address(pointer));
        let recorded = b.ins().load(pointer, flags, frame, pointer.bytes() as i32);
        let difference = b.ins().bxor(recorded, return_address);
        b.ins().trapnz(difference, TrapCode::unwrap_user(1));
        call(b, &collect, &[frame])
    })?;
    define(&entry, &|b| {
        let ([list, number], [turn, done]) =
            ([pointer, types::I64].map(|ty| b.declare_var(ty)), [(); 2].map(|()| b.create_block()));
        b.declare_var_needs_stack_map(list);
        let (null, count) = (b.ins().iconst(pointer, 0), b.ins().iconst(types::I64, 20));
        b.def_var(list, null);
        b.def_var(number, count);
        b.ins().jump(turn, &[]);

        b.switch_to_block(turn);
        let (rest, value, one) = (b.use_var(list), b.use_var(number), b.ins().iconst(types::I64, 1));
        let (node, next) = (call(b, &new, &[]), b.ins().isub(value, one));
        b.ins().store(flags, rest, node, 0);
        b.ins().store(flags, value, node, 16);
        b.def_var(list, node);
        b.def_var(number, next);
        b.ins().brif(next, turn, &[], done, &[]);

        b.switch_to_block(done);
        let (mut node, mut sum) = (b.use_var(list), b.ins().iconst(types::I64, 0));
        for _ in 0..20 {
            b.declare_value_needs_stack_map(node);
            call(b, &new, &[]);
            let value = b.ins().load(types::I64, flags, node, 16);
            (node, sum) = (b.ins().load(pointer, flags, node, 0), b.ins().iadd(sum, value));
        }
        sum
    })?;
    Ok(module)
}

#[test]
fn user_stack_maps_serve_a_moving_collector() {
    check_everywhere(|target| list_program(target, true).unwrap(), &["210".into()]);
    let error = list_program(X86_64.target(), false).unwrap_err();
    assert!(error.message().starts_with("a stack map needs Module::enable_stack_maps"), "{error}");
}

/// `between` holds no reference, and the collector must walk through its frame all the same.
#[test]
fn one_stack_map_in_a_file_gives_every_function_one() {
    let functions = "function %new() -> iptr system_v {
            fn0 = %collect_and_allocate(iptr) -> iptr system_v
        block0:\nv0 = get_frame_pointer.iptr\nv1 = call fn0(v0)\nreturn v1\n}
        function %between() -> iptr system_v {
            fn0 = %new() -> iptr system_v
        block0:\nv0 = call fn0()\nreturn v0\n}\n";
    let case = "vA = call fn0(); vB = iconst.i64 77; store vB, vA+16; vC = stack_addr.iptr ss0; store notrap vA, vC; \
        v5 = call fn0(), stack_map=[iptr @ ss0+0]; vD = load.iptr notrap vC; vE = load.i64 vD+16; return vE";
    let text =
        functions.to_owned() + &entry("ss0 = explicit_slot 8\nfn0 = %between() -> iptr system_v", &[case]);
    check_everywhere(|target| parse(&text, target), &["77".into()]);
}
