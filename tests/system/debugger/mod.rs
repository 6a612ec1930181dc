//! gdb on optimised programs. Each variable that it shows has the value that it has in an unoptimised build by another
//! compiler. `--nocapture` prints how many are shown.

mod generator;
mod session;
mod verdict;

use mirlin::{Compiler, Format, Jit, Module, OptLevel, Text};
use session::{Event, Motion, Session, gdb};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use support::*;
use verdict::Verdict;

const C_FLAGS: [&str; 5] = [
    "-g",
    "-w",
    "-fwrapv",
    "-ffp-contract=off",
    concat!("-I", env!("CARGO_MANIFEST_DIR"), "/tests/system/debugger"),
];
const CPP_FLAGS: [&str; 2] = ["-fno-exceptions", "-fno-rtti"];

/// A program, and what is true at its stops.
struct Program {
    source: PathBuf,
    motion: Motion,
    truth: Vec<Event>,
}

static TOUR: LazyLock<Program> =
    LazyLock::new(|| Program::new(in_repository("tests/system/debugger/tour.c"), Motion::Stops));

impl Program {
    fn new(source: PathBuf, motion: Motion) -> Program {
        let folder = scratch();
        let program = folder.path().join("reference");
        let compiler = if source.extension().unwrap() == "c" { "gcc" } else { "clang-22" };
        run(tool(compiler).args(C_FLAGS).args(CPP_FLAGS).arg(&source).arg("-o").arg(&program));
        let truth =
            Session { machine: &X86_64, source: &source, motion, is_truth: true }.record(&[program.as_ref()]);
        Program { source, motion, truth }
    }

    fn build<'a>(&'a self, machine: &'a Machine, level: &'a str) -> Build<'a> {
        self.build_with(machine, level, &[])
    }

    fn build_with<'a>(&'a self, machine: &'a Machine, level: &'a str, flags: &[&str]) -> Build<'a> {
        let folder = scratch();
        let [ir, object] = ["program.ll", "program.o"].map(|name| folder.path().join(name));
        let mut clang = machine.clang(level);
        run(clang
            .args(flags)
            .args(C_FLAGS)
            .args(CPP_FLAGS)
            .arg("-fforce-enable-int128")
            .arg(&self.source)
            .arg("-o")
            .arg(&ir));
        Build { program: self, machine, level, ir, object, _folder: folder }
    }
}

/// A program as IR for one target.
struct Build<'a> {
    program: &'a Program,
    machine: &'a Machine,
    /// That of clang.
    level: &'a str,
    ir: PathBuf,
    object: PathBuf,
    _folder: tempfile::TempDir,
}

impl Build<'_> {
    fn debug(&self, command: &[&OsStr]) -> Verdict {
        let Program { source, motion, truth } = self.program;
        let session = Session { machine: self.machine, source, motion: *motion, is_truth: false };
        Verdict::new(truth, &session.record(command))
    }

    fn debug_object(&self) -> Verdict {
        // gdb and qemu's stub know only MIPS's 32-bit float registers, which one such object makes a program use.
        let mode = if self.machine.is_mips() { &["-mfp32", "-xc", "/dev/null"][..] } else { &[] };
        self.machine.link(&[&self.object], &[mode, &["-Wl,-z,now"]].concat());
        self.debug(&[self.object.with_extension("exe").as_ref()])
    }

    fn compile(&self, flags: &[&str]) -> Verdict {
        run(self.machine.mirlin(flags[0], &self.ir, &self.object).args(&flags[1..]));
        self.debug_object()
    }

    /// Requires all of unoptimised IR's variables to be shown, and most of the others.
    fn require(&self, route: &str, verdict: Verdict) {
        let Verdict { wrong, lacking, locals, shown, .. } = verdict;
        let title =
            format!("{}, clang {}, {route}: {shown} of {locals} shown", self.machine.triple, self.level);
        println!("{title}");
        assert!(wrong.is_empty() && lacking.is_empty(), "{title}\n{wrong:#?}\n{lacking:#?}");
        assert!(locals > 0 && shown * 100 >= locals * if self.level == "-O0" { 100 } else { 60 }, "{title}");
    }
}

fn objects(machine: &Machine) {
    for build in LEVELS.map(|level| TOUR.build(machine, level)) {
        for level in LEVELS {
            let mut verdict = build.compile(&[level]);
            // The quick tier does not describe the arguments of calls.
            verdict
                .lacking
                .retain(|lack| (build.level, level) != ("-O2", "-O0") || !lack.contains("entry_values"));
            build.require(level, verdict);
        }
    }
    let naive = TOUR.build(machine, "-O3");
    let ir = fs::read_to_string(&naive.ir).unwrap();
    assert!(ir.contains("#dbg_declare") && !ir.contains("#dbg_value") && !ir.contains("#dbg_assign"));
    naive.require("-O3", naive.compile(&["-O3"]));
}

#[test]
fn objects_x86_64() {
    objects(&X86_64);
}

#[test]
fn objects_aarch64() {
    objects(&AARCH64);
}

#[test]
fn objects_mipsel() {
    objects(&MIPSEL);
}

#[test]
fn objects_mips() {
    objects(&MIPS);
}

#[test]
fn long_branches() {
    let build = TOUR.build(&MIPS, "-O2");
    build.require("long branches", build.compile(&["-O2", "-force-mips-long-branch"]));
}

#[test]
fn through_assembly() {
    for machine in [&X86_64, &AARCH64, &MIPS] {
        let build = TOUR.build(machine, "-O2");
        let assembly = build.ir.with_extension("s");
        run(tool(command_path()).arg("-verify-machineinstrs").arg(&build.ir).arg("-o").arg(&assembly));
        machine.assemble(&assembly, &build.object);
        build.require("llvm-mc", build.debug_object());
        run(tool(machine.gcc).arg("-c").arg(&assembly).arg("-o").arg(&build.object));
        build.require("GNU as", build.debug_object());
    }
}

/// A signal handler, or a call that gdb makes, may overwrite what lies below the stack pointer.
#[test]
fn no_register_is_looked_for_in_a_popped_frame() {
    let build = TOUR.build(&AARCH64, "-O2");
    run(&mut AARCH64.mirlin("-O2", &build.ir, &build.object));
    let table = run(tool("llvm-dwarfdump-22").arg("--eh-frame").arg(&build.object));
    let rows = || table.lines().filter_map(|line| Some(line.split_once(": CFA=")?.1));
    assert!(rows().any(|row| row.contains("W19=[CFA-")));
    assert_eq!(rows().find(|row| row.starts_with("WSP:")), None);
}

/// So all that gdb shows of an unbroken run holds of these too.
#[test]
fn resuming_from_text_after_any_pass_gives_the_same_dwarf() {
    for (machine, level) in MACHINES.iter().flat_map(|machine| [(machine, "-O2")]).chain([(&X86_64, "-O0")]) {
        let compile = |text: Text<'_>, start: Option<&str>, stop: Option<&str>| {
            let mut options = checked(OptLevel::O2);
            (options.start_after, options.stop_after) = (start.map(String::from), stop.map(String::from));
            Compiler::new(options).unwrap().compile(&Module::parse(&text).unwrap(), Format::Object).unwrap()
        };
        let ir = fs::read_to_string(&TOUR.build(machine, level).ir).unwrap();
        let unbroken = compile(Text::llvm_ir("tour.ll", &ir), None, None);
        for pass in Compiler::passes() {
            let printed =
                String::from_utf8(compile(Text::llvm_ir("tour.ll", &ir), None, Some(pass))).unwrap();
            let resumed = compile(Text::mir(pass, &printed), Some(pass), None);
            let lists = [".debug_loclists"].into_iter().filter(|_| level == "-O2");
            for name in [".debug_info", ".debug_line", ".debug_rnglists"].into_iter().chain(lists) {
                assert!(
                    section(&resumed, name) == section(&unbroken, name),
                    "{}: {name} after {pass}",
                    machine.triple
                );
            }
        }
    }
}

#[test]
fn in_the_jit() {
    for level in ALL_LEVELS {
        let build = TOUR.build(&X86_64, level);
        build.require(
            "JIT",
            build.debug(&[command_path().as_ref(), "run".as_ref(), level.as_ref(), build.ir.as_ref()]),
        );
    }
}

#[test]
fn compiled_on_first_call() {
    // Under gdb, this test is run again with the IR as a second filter.
    if let Some(path) = std::env::args().find(|word| word.ends_with("program.ll")) {
        let mut jit = Jit::new(checked(OptLevel::O2)).unwrap();
        jit.set_lazy(true);
        jit.set_debugger(true);
        jit.load(&Module::parse(&Text::llvm_ir(&path, &fs::read_to_string(&path).unwrap())).unwrap())
            .unwrap();
        let main: extern "C" fn() -> i32 = unsafe { std::mem::transmute(jit.address("main").unwrap()) };
        return assert_eq!(main(), 0);
    }
    let (build, own) = (TOUR.build(&X86_64, "-O2"), std::env::current_exe().unwrap());
    let mut verdict =
        build.debug(&[own.as_ref(), "debugger::compiled_on_first_call".as_ref(), build.ir.as_ref()]);
    // A lazy function is a unit of its own to gdb, and its static variables are in another.
    verdict.lacking.retain(|lack| !lack.contains(": visits is not shown"));
    build.require("lazy JIT", verdict);
}

#[test]
fn classes() {
    let program = Program::new(in_repository("tests/system/debugger/classes.cpp"), Motion::Stops);
    for (machine, level) in [
        (&X86_64, "-O0"),
        (&X86_64, "-O2"),
        (&AARCH64, "-O2"),
        (&MIPS, "-O2"),
        (&X86_64, "-O3"),
        (&MIPSEL, "-O3"),
    ] {
        let build = program.build(machine, level);
        build.require("C++", build.compile(&[level]));
    }
}

/// At each instruction, the counter and the total are either not shown, or agree with how many elements are stored.
#[test]
fn through_a_vector_loop() {
    let folder = scratch();
    let [source, ir, object, steps] = ["t.c", "t.ll", "t.o", "steps"].map(|name| folder.path().join(name));
    let text = "int to[64], from[64];
        __attribute__((noinline)) int copy(int count) {
            int total = 0;
            for (int i = 0; i < count; i++) { to[i] = from[i]; total += from[i]; }
            return total;
        }
        int main(void) { for (int i = 0; i < 64; i++) from[i] = 1; return copy(43) != 43; }";
    fs::write(&source, text).unwrap();
    fs::write(
        &steps,
        "while $_caller_is(\"copy\", 0)\necho step\\n\noutput/d to\necho \\n\ninfo locals\nstepi\nend\n",
    )
    .unwrap();
    run(X86_64.clang("-O3").arg("-g").arg(&source).arg("-o").arg(&ir));
    run(&mut X86_64.mirlin("-O3", &ir, &object));
    X86_64.link(&[&object], &[]);
    let commands = ["set print repeats unlimited", "break *copy", "run", "source steps"];
    let output = run(gdb(folder.path(), &commands).arg("t.exe"));

    let mut counts = Vec::new();
    let mut shown = 0;
    for step in output.split("step\n").skip(1) {
        let stored = step.lines().next().unwrap().matches('1').count();
        for line in step.lines() {
            let value = line.strip_prefix("i = ").or(line.strip_prefix("total = "));
            if let Some(value) = value.and_then(|value| value.parse::<usize>().ok()) {
                assert!(value.abs_diff(stored) <= 1, "{step}");
                shown += 1;
            }
        }
        counts.push(stored);
    }
    assert!(counts.windows(2).any(|pair| pair[1] >= pair[0] + 4), "the loop has no vectors: {counts:?}");
    assert!(shown > 10 && counts.ends_with(&[43]), "{output}");
}

/// Only on the host: qemu's stub cannot say where thread-local data is.
#[test]
fn thread_locals() {
    let folder = scratch();
    let [source, ir, object] = ["t.c", "t.ll", "t.o"].map(|name| folder.path().join(name));
    let text = "__thread short first = 3, second = -4;\nint main(void) {\nsecond *= first;\nreturn puts(\"\") < 0; }";
    fs::write(&source, format!("#include <stdio.h>\n{text}")).unwrap();
    run(X86_64.clang("-O2").arg("-g").arg(&source).arg("-o").arg(&ir));
    run(&mut X86_64.mirlin("-O2", &ir, &object));
    X86_64.link(&[&object], &[]);
    let output = run(gdb(folder.path(), &["break t.c:5", "run", "print first", "print second"]).arg("t.exe"));
    assert!(output.ends_with("$1 = 3\n$2 = -12\n"), "{output}");
}

/// These inline, split, delete, merge and move, and seldom leave a record that is untrue. With all of `default<O2>`, most
/// generated programs have one: instcombine and reassociate change a value that a record names, and simplifycfg drops
/// records with their block.
const FAITHFUL_PASSES: &str = "always-inline,function(sroa<preserve-cfg>,early-cse,memcpyopt,dse,mldst-motion,\
    loop-mssa(loop-rotate,licm),instsimplify,dse,sink,dce)";

/// Steps through every instruction. A wrong value is put down to LLVM's optimiser if llc's build shows it too.
fn step_through(program: &Program, machine: &Machine, level: &str, title: &str) -> Verdict {
    let build = program.build_with(machine, "-O2", &["-Xclang", "-disable-llvm-passes"]);
    let passes = format!("-passes=module(declare-to-assign),{FAITHFUL_PASSES}");
    if level != "-O3" {
        run(tool("opt-22").args(["-S", &passes]).arg(&build.ir).arg("-o").arg(&build.ir));
    }
    let mut verdict = build.compile(&[level]);
    if let Some(folder) =
        std::env::var_os("DEBUGGER_KEEP").filter(|_| !verdict.wrong.is_empty() || !verdict.lacking.is_empty())
    {
        for path in [&program.source, &build.ir, &build.object.with_extension("exe")] {
            let name = format!("{title}-{}.{}", machine.triple, path.extension().unwrap().display());
            fs::copy(path, Path::new(&folder).join(name)).unwrap();
        }
    }
    let Verdict { locals, shown, stepped, .. } = verdict;
    println!("{title}, {} {level}: {shown} of {locals} shown at stops, {stepped} between", machine.triple);
    if !verdict.wrong.is_empty() && level != "-O3" {
        run(&mut machine.llc("-O2", &build.ir, &build.object));
        let theirs = build.debug_object().wrong;
        for (wrong, details) in verdict.wrong.extract_if(.., |wrong, _| theirs.contains_key(wrong)) {
            println!("  llc shows this too: {wrong} ({details})");
        }
    }
    verdict.wrong.iter().for_each(|(wrong, details)| println!("  WRONG: {wrong} ({details})"));
    verdict.lacking.iter().for_each(|lack| println!("  LACKING: {lack}"));
    verdict
}

/// `DEBUGGER_SEEDS=FIRST..END` takes other programs, and `DEBUGGER_KEEP=FOLDER` keeps those that fail.
#[test]
fn generated_programs() {
    let seeds = std::env::var("DEBUGGER_SEEDS").unwrap_or("0..10".into());
    let (first, end) = seeds.split_once("..").expect("DEBUGGER_SEEDS is FIRST..END");
    let mut verdicts = Vec::new();
    for seed in first.parse::<usize>().unwrap()..end.parse().unwrap() {
        let folder = scratch();
        let source = folder.path().join("generated.c");
        fs::write(&source, generator::program(seed as u64)).unwrap();
        let (machine, level) = (&MACHINES[seed % 4], ["-O2", "-O3", "-O2", "-O3", "-O0"][seed % 5]);
        verdicts.push(step_through(
            &Program::new(source, Motion::Steps),
            machine,
            level,
            &format!("seed{seed}"),
        ));
    }
    assert!(verdicts.iter().all(|verdict| verdict.wrong.is_empty() && verdict.lacking.is_empty()));
    let total = |count: fn(&Verdict) -> usize| verdicts.iter().map(count).sum::<usize>();
    assert!(2 * total(|verdict| verdict.shown) > total(|verdict| verdict.locals));
    assert!(total(|verdict| verdict.stepped) > 500 * verdicts.len());
}
