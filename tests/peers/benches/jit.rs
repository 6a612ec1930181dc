//! From the builder to callable code, beside Cranelift's JIT. `docs/performance.md` gives the method.

use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module as _;
use mirlin::cranelift_codegen::ir::condcodes::IntCC;
use mirlin::cranelift_codegen::ir::types::I64;
use mirlin::cranelift_codegen::ir::{self, InstBuilder};
use mirlin::cranelift_codegen::isa::TargetFrontendConfig;
use mirlin::{
    Access, FunctionId, IntPredicate, Jit, Linkage, Module, OptLevel, Options, Param, Signature, Target, Type,
};
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The time to compile, the time to run the last function, and what that returns.
type Run = (Duration, Duration, i64);

struct Workload {
    name: &'static str,
    functions: usize,
    /// How many of them are loaded together.
    per_module: usize,
    /// In each function. A loop is 15 instructions, and there are about 5 more.
    loops: usize,
    rounds: usize,
}

/// The work by which the code is timed.
const WORDS: i64 = 2000;
const CALLS: usize = 25;

#[rustfmt::skip]
const WORKLOADS: [Workload; 3] = [
    Workload { name: "20 instructions, one module each",    functions: 1000, per_module: 1,    loops: 1,   rounds: 21 },
    Workload { name: "1,500 instructions, one module each", functions: 50,   per_module: 1,    loops: 100, rounds: 11 },
    Workload { name: "150 instructions, 1,000 to a module", functions: 1000, per_module: 1000, loops: 10,  rounds: 5 },
];

/// How many modules are live when memory and panics are measured.
const CROWD: usize = 1_000_000;

/// This process's user and system time, which other work on the machine disturbs less than it does the clock.
#[allow(unsafe_code)]
fn cpu_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `now`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) }, 0);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

fn signature(config: TargetFrontendConfig) -> ir::Signature {
    let word = ir::AbiParam::new(I64);
    ir::Signature { params: vec![word; 2], returns: vec![word], call_conv: config.default_call_conv }
}

/// Fills a function `(words, count)` with loops that hash the words, after a call to `callee`.
fn build(
    mut b: FunctionBuilder<'_>,
    config: TargetFrontendConfig,
    loops: usize,
    callee: Option<ir::FuncRef>,
) {
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let (words, count) = (b.block_params(entry)[0], b.block_params(entry)[1]);
    let (hash, index) = (b.declare_var(I64), b.declare_var(I64));
    let start = callee.map_or(count, |callee| {
        let call = b.ins().call(callee, &[words, count]);
        b.inst_results(call)[0]
    });
    b.def_var(hash, start);
    for round in 0..loops as i64 {
        let (body, done, zero) = (b.create_block(), b.create_block(), b.ins().iconst(I64, 0));
        b.def_var(index, zero);
        b.ins().jump(body, &[]);
        b.switch_to_block(body);
        let [three, one, factor] = [3, 1, 31 + 2 * round].map(|value| b.ins().iconst(I64, value));
        let (i, old) = (b.use_var(index), b.use_var(hash));
        let offset = b.ins().ishl(i, three);
        let address = b.ins().iadd(words, offset);
        let word = b.ins().load(I64, ir::MemFlagsData::trusted(), address, 0);
        let scaled = b.ins().imul(old, factor);
        let mixed = b.ins().bxor(scaled, word);
        let (new, next) = (b.ins().iadd(mixed, i), b.ins().iadd(i, one));
        b.def_var(hash, new);
        b.def_var(index, next);
        let more = b.ins().icmp(IntCC::SignedLessThan, next, count);
        b.ins().brif(more, body, &[], done, &[]);
        b.switch_to_block(done);
    }
    let result = b.use_var(hash);
    b.ins().return_(&[result]);
    b.seal_all_blocks();
    b.finalize(config);
}

#[allow(unsafe_code)]
fn call(compiling: Duration, code: *const u8) -> Run {
    // SAFETY: `build` made the function, which reads `count` words.
    let function: extern "C" fn(*const i64, i64) -> i64 = unsafe { std::mem::transmute(code) };
    let (words, start): (Vec<i64>, _) = ((0..WORDS).collect(), cpu_time());
    let result = (0..CALLS).fold(0, |all, _| all ^ function(words.as_ptr(), WORDS));
    (compiling, cpu_time() - start, result)
}

/// The same function as [`build`] makes, with mirlin's own builder.
fn build_own(id: &FunctionId, loops: usize, callee: Option<&FunctionId>) -> mirlin::FunctionBuilder {
    let mut b = mirlin::FunctionBuilder::new(id);
    let (words, count) = (b.param(0), b.param(1));
    let [hash, index] = ["hash", "index"].map(|name| b.variable(name, Type::S64));
    let start = callee.map_or(count, |callee| b.call(callee, &[words, count])[0]);
    b.set(hash, start);
    for round in 0..loops as i128 {
        let (body, done, zero) = (b.new_block(), b.new_block(), b.int(Type::S64, 0));
        b.set(index, zero);
        b.jump(body);
        b.switch_to(body);
        let [three, one, factor] = [3, 1, 31 + 2 * round].map(|value| b.int(Type::S64, value));
        let (i, old) = (b.get(index), b.get(hash));
        let offset = b.shl(i, three);
        let address = b.ptr_add(words, offset);
        let word = b.load(Type::S64, address, Access::aligned(8));
        let scaled = b.mul(old, factor);
        let mixed = b.xor(scaled, word);
        let (new, next) = (b.add(mixed, i), b.add(i, one));
        b.set(hash, new);
        b.set(index, next);
        let more = b.icmp(IntPredicate::Slt, next, count);
        b.branch(more, body, done);
        b.switch_to(done);
    }
    let result = b.get(hash);
    b.ret(&[result]);
    b
}

/// Loads the functions with these numbers as one module, and returns the last.
fn load(jit: &mut Jit, numbers: std::ops::Range<usize>, loops: usize) -> Result<*const u8> {
    let target = Target::host()?;
    let mut module = Module::new(target);
    let mut ids = Vec::new();
    let mut name = String::new();
    for (index, number) in numbers.enumerate() {
        name = format!("f{number}");
        let signature = Signature::new([Param::int(target.pointer()), Param::I64], [Param::I64]);
        ids.push(module.declare_function(&name, signature, Linkage::External)?);
        module.define_function(build_own(&ids[index], loops, (index > 0).then(|| &ids[index / 2])))?;
    }
    jit.load(&module)?;
    Ok(jit.address(&name)?)
}

fn new_jit(level: OptLevel) -> Result<Jit> {
    let mut options = Options::default();
    options.opt_level = level;
    Ok(Jit::new(options)?)
}

fn with_mirlin(workload: &Workload, level: OptLevel) -> Result<Run> {
    let mut jit = new_jit(level)?;
    let start = cpu_time();
    let mut code = std::ptr::null();
    for first in (0..workload.functions).step_by(workload.per_module) {
        code = load(&mut jit, first..first + workload.per_module, workload.loops)?;
    }
    Ok(call(cpu_time() - start, code))
}

/// The memory that the process holds, less the file that code lies in; and that file, whether or not it has run.
fn memory() -> Result<u64> {
    use std::os::unix::fs::MetadataExt;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let anonymous = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).ok_or("no RssAnon")?;
    let mut total = 1024 * anonymous.trim().trim_end_matches(" kB").parse::<u64>()?;
    for entry in std::fs::read_dir("/proc/self/fd")? {
        let path = entry?.path();
        if std::fs::read_link(&path).is_ok_and(|to| to.to_string_lossy().starts_with("/memfd:")) {
            total += 512 * std::fs::metadata(&path)?.blocks();
        }
    }
    Ok(total)
}

/// The first panic, and the median of those that follow.
fn panics() -> [Duration; 2] {
    let once = |_| {
        let start = cpu_time();
        assert!(std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err());
        cpu_time() - start
    };
    let mut times: Vec<_> = (0..101).map(once).collect();
    [times[0], *times.select_nth_unstable(50).1]
}

fn crowd() -> Result<()> {
    println!(
        "| Live modules | Bytes for each | Mappings | First panic | Later panics |\n|---|---|---|---|---|"
    );
    let mut jit = new_jit(OptLevel::O0)?;
    let before = memory()?;
    let mut loaded = 0;
    for count in [0, CROWD / 20, CROWD] {
        for number in std::mem::replace(&mut loaded, count)..count {
            load(&mut jit, number..number + 1, 1)?;
        }
        let [first, later] = panics();
        let each = (memory()?.saturating_sub(before)).checked_div(count as u64).unwrap_or(0);
        let mappings = std::fs::read_to_string("/proc/self/maps")?.lines().count();
        println!("| {count} | {each} | {mappings} | {first:.1?} | {later:.1?} |");
    }
    Ok(())
}

#[allow(unsafe_code)]
fn with_cranelift(workload: &Workload, level: OptLevel, verify: bool) -> Result<Run> {
    let (opt_level, allocator) =
        if level == OptLevel::O0 { ("none", "single_pass") } else { ("speed", "backtracking") };
    let flags = [
        ("opt_level", opt_level),
        ("regalloc_algorithm", allocator),
        ("enable_verifier", &verify.to_string()),
    ];
    let mut module =
        JITModule::new(JITBuilder::with_flags(&flags, cranelift_module::default_libcall_names())?);

    let start = cpu_time();
    let config = module.target_config();
    let (mut unit, mut context, mut ids) = (module.make_context(), FunctionBuilderContext::new(), Vec::new());
    for index in 0..workload.functions {
        let within = index % workload.per_module;
        module.clear_context(&mut unit);
        unit.func.signature = signature(config);
        ids.push(module.declare_function(
            &format!("f{index}"),
            cranelift_module::Linkage::Export,
            &unit.func.signature,
        )?);
        let callee = (within > 0)
            .then(|| module.declare_func_in_func(ids[index - within + within / 2], &mut unit.func));
        build(FunctionBuilder::new(&mut unit.func, &mut context), config, workload.loops, callee);
        module.define_function(ids[index], &mut unit)?;
        if within + 1 == workload.per_module {
            module.finalize_definitions()?;
        }
    }
    let code = module.get_finalized_function(ids[workload.functions - 1]);
    let run = call(cpu_time() - start, code);
    // SAFETY: none of its code runs again.
    unsafe { module.free_memory() };
    Ok(run)
}

fn main() -> Result<()> {
    crowd()?;
    println!("\n| Input | Level | mirlin | Cranelift | Ratio | Cranelift, no verifier | Ratio | Run time |");
    println!("|---|---|---|---|---|---|---|---|");
    for (workload, level) in
        WORKLOADS.iter().flat_map(|workload| [(workload, OptLevel::O0), (workload, OptLevel::O2)])
    {
        let mut times: [Vec<Duration>; 5] = Default::default();
        for _ in 0..workload.rounds {
            let runs = [
                with_mirlin(workload, level)?,
                with_cranelift(workload, level, true)?,
                with_cranelift(workload, level, false)?,
            ];
            assert!(runs.iter().all(|run| run.2 == runs[0].2), "the results differ: {runs:?}");
            let taken = runs.iter().map(|run| run.0).chain(runs.iter().map(|run| run.1));
            times.iter_mut().zip(taken).for_each(|(times, time)| times.push(time));
        }
        let [ours, verified, unverified, our_code, their_code] =
            times.map(|mut times| *times.select_nth_unstable(workload.rounds / 2).1);
        let [ours, verified, unverified] =
            [ours, verified, unverified].map(|time| time / workload.functions as u32);
        let [first, second] = [verified, unverified].map(|theirs| theirs.div_duration_f64(ours));
        println!(
            "| {} | -{level:?} | {ours:.1?} | {verified:.1?} | {first:.2}x | {unverified:.1?} | {second:.2}x | {:.2} |",
            workload.name,
            our_code.div_duration_f64(their_code)
        );
    }
    Ok(())
}
