//! The tail convention, and the context register.

use super::*;

/// `two(left, sum)` calls `twenty(left - 1, sum, sum + 1, ...)`, which folds those into a new sum.
fn ping_pong(target: Target, calls: i128) -> Module {
    let mut module = Module::new(target);
    let [two, twenty] = [("two", 2), ("twenty", 20)].map(|(name, count)| {
        // The optimiser could otherwise make a loop of them.
        let signature = Signature::new(vec![Param::I32; count], [Param::I32]).tail_convention();
        module.declare_function(name, signature, Linkage::Weak).unwrap()
    });
    define(&mut module, &two, |b| {
        let (left, sum, zero, [done, again]) =
            (b.param(0), b.param(1), b.int(Type::S32, 0), [b.new_block(), b.new_block()]);
        let is_done = b.icmp(IntPredicate::Eq, left, zero);
        b.branch(is_done, done, again);
        b.switch_to(done);
        b.ret(&[sum]);
        b.switch_to(again);
        let terms = [(left, -2)].into_iter().chain((0..19).map(|number| (sum, number)));
        let add = |(value, number)| {
            let number = b.int(Type::S32, number);
            b.add(value, number)
        };
        let args: Vec<_> = terms.map(add).collect();
        b.tail_call(&twenty, &args);
    });
    define(&mut module, &twenty, |b| {
        let params: Vec<_> = (0..20).map(|index| b.param(index)).collect();
        let sum = params[2..].chunks(2).fold(params[1], |sum, pair| {
            let sum = b.add(sum, pair[0]);
            b.xor(sum, pair[1])
        });
        b.tail_call(&two, &[params[0], sum]);
    });
    define_entry(&mut module, 1, |b, _| {
        let args = [b.int(Type::S32, calls), b.int(Type::S32, 1)];
        let sum = b.call(&two, &args)[0];
        let sum = b.zext(Type::S64, sum);
        b.ret(&[sum]);
    });
    module
}

fn sum_after(calls: u32) -> String {
    let round = |old: u32, _| {
        (1..19).step_by(2).fold(old, |sum, n| sum.wrapping_add(old.wrapping_add(n)) ^ old.wrapping_add(n + 1))
    };
    (0..calls / 2).fold(1, round).to_string()
}

#[test]
fn ten_million_tail_calls_fit_in_64_kib() {
    check_everywhere(|target| ping_pong(target, 10_000_000), &[sum_after(10_000_000)]);
}

#[test]
fn the_interpreter_reuses_the_frame_of_a_tail_call() {
    // Together, these frames are more than its stack holds.
    let text = "name: f\nsignature: 'tailcc (i32) -> (i32)'\nstack: [ { id: 0, size: 1000000 } ]\nbody: |\n  bb.0:
    %0:_(s32) = G_PARAMS\n    %1:_(s32) = G_CONSTANT i32 1\n    %2:_(s1) = G_ICMP intpred(eq), %0, %1\n    G_BRCOND %2, %bb.2
  bb.1:\n    %3:_(s32) = G_SUB %0, %1\n    %4:_(s32) = tail G_CALL @f, tailcc (i32) -> (i32), %3\n    G_RETURN %4
  bb.2:\n    G_RETURN %0\n";
    let module = Module::parse(&Text::mir("f.mir", text)).unwrap();
    assert_eq!(Interpreter::new(&module).unwrap().call("f", &[1000]).unwrap(), [Some(1)]);
    assert_eq!(interpreted(&ping_pong(MIPS.target(), 100), 1), [sum_after(100)]);
}

/// A parameter or result, and for one that is passed by value in memory, its number of 32-bit words.
type Kind = (Param, Option<i64>);

fn kinds(target: Target, random: &mut fastrand::Rng, most: usize, are_results: bool) -> Vec<Kind> {
    let words = |count: u64| Shape::array(Shape::int(Type::S32), count);
    let all = [
        (Param::I32, None),
        (Param::I64, None),
        (Param::U8, None),
        (Param::F64, None),
        (Param::F32, None),
        (Param::int(Type::S128), None),
        (target.aggregate(&words(1)), Some(1)),
        (target.aggregate(&words(7)), Some(7)),
        (target.aggregate(&words(16).aligned(32)), Some(16)),
        (Param::int(target.pointer()).by_value(200, 4), Some(50)),
    ];
    let choices = if random.bool() { 6 } else { all.len() - usize::from(are_results) };
    (0..random.usize(..=most)).map(|_| all[random.usize(..choices)]).collect()
}

fn make_values(b: &mut FunctionBuilder, kinds: &[Kind], mut hash: Value) -> Vec<Value> {
    let mut next = |b: &mut FunctionBuilder, ty: Type| {
        hash = mix(b, hash, hash);
        match ty.bits() {
            64 => hash,
            ..64 => b.trunc(ty, hash),
            _ => b.sext(ty, hash),
        }
    };
    let make = |&(param, words): &Kind| {
        let Some(words) = words else { return next(b, param.value_type()) };
        let memory = b.stack_object(4 * words as u64, 32);
        for word in [0, words - 1] {
            let (value, address) = (next(b, Type::S32), b.offset(memory, 4 * word));
            b.store(value, address, Access::aligned(4));
        }
        memory
    };
    kinds.iter().map(make).collect()
}

fn mix_values(b: &mut FunctionBuilder, kinds: &[Kind], values: &[Value], hash: Value) -> Value {
    kinds.iter().zip(values).fold(hash, |hash, (&(_, words), &value)| match words {
        None => mix(b, hash, value),
        Some(words) => [0, words - 1].into_iter().fold(hash, |hash, word| {
            let address = b.offset(value, 4 * word);
            let value = b.load(Type::S32, address, Access::aligned(4));
            mix(b, hash, value)
        }),
    })
}

const CHAINS: usize = 12;

/// Chains of functions with any parameters and results. Each calls the one before it, most often in tail position.
fn chains(target: Target) -> Module {
    let (mut module, mut random) = (Module::new(target), fastrand::Rng::with_seed(1));
    let mut chain = |chain: usize| {
        let (results, mut last) = (kinds(target, &mut random, chain, true), None::<(FunctionId, Vec<Kind>)>);
        let results = [vec![(Param::I64, None)], results].concat();
        for link in 0..5 {
            let params = kinds(target, &mut random, [2, 24][(chain + link) % 2], false);
            let signature =
                Signature::new(params.iter().map(|kind| kind.0), results.iter().map(|kind| kind.0));
            let id = declare(&mut module, &format!("f{chain}_{link}"), signature.tail_convention());
            define(&mut module, &id, |b| {
                let (values, seed) = (
                    (0..params.len()).map(|index| b.param(index)).collect::<Vec<_>>(),
                    b.int(Type::S64, 1 + link as i128),
                );
                let mut hash = mix_values(b, &params, &values, seed);
                let Some((callee, wanted)) = &last else {
                    let values = make_values(b, &results, hash);
                    return b.ret(&values);
                };
                if random.u8(..4) == 0 {
                    let size = b.int(Type::S32, 100);
                    let memory = b.dynamic_stack_object(size, 8);
                    b.store(hash, memory, Access::aligned(8).volatile());
                }
                if random.u8(..3) == 0 {
                    let args = make_values(b, wanted, hash);
                    let values = b.call(callee, &args);
                    hash = mix_values(b, &results, &values, hash);
                }
                // Where it can, it hands on its own parameters, which then move within the same memory.
                let mut args = make_values(b, wanted, hash);
                for (arg, kind) in args.iter_mut().zip(wanted).skip(1) {
                    let alike = params.iter().zip(&values).filter(|(own, _)| *own == kind);
                    *arg = random.choice(alike.collect::<Vec<_>>()).map_or(*arg, |(_, &value)| value);
                }
                if random.bool() {
                    b.tail_call(callee, &args);
                } else {
                    let address = b.address_of(callee.symbol());
                    b.tail_call_indirect(address, callee.signature(), &args);
                }
            });
            last = Some((id, params));
        }
        (last.unwrap(), results)
    };
    let heads: Vec<_> = (0..CHAINS).map(&mut chain).collect();
    define_entry(&mut module, CHAINS, |b, which| {
        let (((head, params), results), seed) = (&heads[which], b.int(Type::S64, 77));
        let args = make_values(b, params, seed);
        let values = b.call(head, &args);
        let hash = mix_values(b, results, &values, seed);
        b.ret(&[hash]);
    });
    module
}

#[test]
fn any_parameters_and_results_survive_a_tail_call() {
    check_everywhere(chains, &interpreted(&chains(X86_64.target()), CHAINS));
    check_resuming(chains);
}

/// The last frame is larger than the first in one case, and smaller in the other. Each is caught 2,000 times.
#[test]
fn llvm_tailcc_is_guaranteed_and_can_be_unwound() {
    let list = |each: &dyn Fn(usize) -> String| (0..20).map(each).collect::<Vec<_>>().join(", ");
    let (params, args) = (list(&|n| format!("i32 %p{n}")), list(&|_| "i32 %x".into()));
    let text = format!(
        "declare void @unwind()
        declare i32 @__gcc_personality_v0(...)
        define weak tailcc void @few(i32 %x) {{
          %last = icmp eq i32 %x, 0
          br i1 %last, label %throw, label %on
        throw:
          call void @unwind()
          ret void
        on:
          tail call tailcc void @many({args})
          ret void
        }}
        define weak tailcc void @many({params}) {{
          %x = sub i32 %p19, 1
          %last = icmp eq i32 %x, 5000
          br i1 %last, label %throw, label %on
        throw:
          call void @unwind()
          ret void
        on:
          tail call tailcc void @few(i32 %x)
          ret void
        }}
        define i64 @entry(ptr %context, i32 %which) personality ptr @__gcc_personality_v0 {{
          %first = icmp eq i32 %which, 0
          br label %loop
        loop:
          %count = phi i64 [ 0, %0 ], [ %next, %pad ]
          %start = icmp eq i64 %count, 0
          %steps = select i1 %start, i32 4999, i32 1
          %base = select i1 %first, i32 5000, i32 0
          %x = add i32 %base, %steps
          br i1 %first, label %grow, label %shrink
        grow:
          invoke tailcc void @few(i32 %x) to label %wrong unwind label %pad
        shrink:
          invoke tailcc void @many({args}) to label %wrong unwind label %pad
        pad:
          %caught = landingpad {{ ptr, i32 }} cleanup
          %next = add i64 %count, 1
          %more = icmp ne i64 %next, 2000
          br i1 %more, label %loop, label %done
        done:
          ret i64 %next
        wrong:
          ret i64 -1
        }}"
    );
    let program = |target| Module::parse(&Text::llvm_ir("in.ll", &text).for_target(target)).unwrap();
    check_everywhere(program, &["2000".into(), "2000".into()]);
}

/// `busy` wants every register, and stands between the function that sets the context and the one that advances it.
fn with_context(target: Target) -> Module {
    let mut module = Module::new(target);
    let signature = Signature::new([Param::I32], [Param::I32]);
    let [advance, busy] = ["advance", "busy"]
        .map(|name| module.declare_function(name, signature.clone(), Linkage::Weak).unwrap());
    define(&mut module, &busy, |b| {
        let seed = b.param(0);
        let values: Vec<_> = (0..30).map(|_| b.call(&advance, &[seed])[0]).collect();
        let sum = values.into_iter().rev().reduce(|sum, value| b.add(sum, value)).unwrap();
        b.ret(&[sum]);
    });
    module.reserve_context();
    define(&mut module, &advance, |b| {
        let (context, step) = (b.context(), b.param(0));
        let next = b.offset(context, 3);
        b.set_context(next);
        b.ret(&[step]);
    });
    define_entry(&mut module, 1, |b, _| {
        let (outer, start, two) = (b.context(), b.param(0), b.int(Type::S32, 2));
        b.set_context(start);
        let (sum, end) = (b.call(&busy, &[two])[0], b.context());
        b.set_context(outer);
        let [start, end] = [start, end].map(|pointer| b.ptr_to_int(Type::S32, pointer));
        let distance = b.sub(end, start);
        let product = b.mul(sum, distance);
        let product = b.zext(Type::S64, product);
        b.ret(&[product]);
    });
    module
}

#[test]
fn the_context_register_is_never_allocated_or_restored() {
    let expected = [(60 * 90).to_string()];
    assert_eq!(interpreted(&with_context(MIPS.target()), 1), expected);
    check_everywhere(with_context, &expected);
    check_resuming(with_context);
}
