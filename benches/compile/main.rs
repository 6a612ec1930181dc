//! Real programs from IR to object, and the speed of their code, beside LLVM. `docs/performance.md` gives the
//! method. An argument chooses the parts whose titles have it in them.

mod count;
mod plot;

use object::{Object, ObjectSection, SectionKind};
use std::path::Path;
use std::process::Command;
use support::measure::{is_chosen, least, least_on_all_cores, mebibytes, on_one_core};
use support::programs::{LIBRARIES, LUA, OWN, Program, SIMD, SQLITE};
use support::{
    AARCH64, ALL_LEVELS, LEVELS, MIPSEL, Machine, OTHER_SYSTEMS, X86_64, attempt, command_path, run, scratch,
    tool,
};

const COMPILATIONS: usize = 3;
const EXECUTIONS: usize = 15;

/// One program's figures, each as a multiple of llc's, but that `speed` is llc's time as a multiple of ours.
struct Ratios {
    name: &'static str,
    speed: f64,
    memory: f64,
    size: f64,
    /// Time on the host. Under qemu, instructions.
    work: Option<f64>,
}

fn code_size(object: &Path) -> f64 {
    let bytes = std::fs::read(object).expect("the object was just made");
    let file = object::File::parse(&*bytes).expect("it is ELF");
    file.sections()
        .filter(|section| section.kind() == SectionKind::Text)
        .map(|section| section.size() as f64)
        .sum()
}

/// What our code takes to run, as a multiple of what llc's takes. They must print the same.
fn work(program: &Program, machine: &Machine, level: &str, objects: [&Path; 2]) -> f64 {
    let (folder, scale) = (
        scratch(),
        if !machine.is_host() {
            1
        } else if level == "-O0" {
            10
        } else {
            25
        },
    );
    let argument = program.work(scale, folder.path());
    let runtime = program.runtime(folder.path());
    let [ours, theirs] = objects.map(|object| run(machine.link(&[object], &[&runtime]).arg(&argument)));
    assert_eq!(ours, theirs, "{}", program.name);
    let executables = objects.map(|object| object.with_extension("exe"));
    let [ours, theirs] = if machine.is_host() {
        let mut commands = executables.map(Command::new);
        commands.iter_mut().for_each(|command| _ = command.arg(&argument));
        least(EXECUTIONS, &commands).map(|cost| cost.seconds)
    } else {
        executables.map(|executable| count::instructions(machine, &executable, &argument) as f64)
    };
    ours / theirs
}

fn measure(program: &Program, machine: &Machine, level: &str, debug: bool) -> Ratios {
    let (ir, folder) =
        (if debug { program.debug_ir(machine, level) } else { program.ir(machine, level) }, scratch());
    let [our_object, their_object] = ["ours.o", "theirs.o"].map(|name| folder.path().join(name));
    let commands = [
        machine.compile(Command::new(command_path()), level, &ir, &our_object),
        machine.by_llvm(Command::new, level, &ir, &their_object),
    ];
    let [ours, theirs] = least(COMPILATIONS, &commands);
    let runs = !debug && (machine.is_host() || level != "-O0");
    let ratios = Ratios {
        name: program.name,
        speed: theirs.seconds / ours.seconds,
        memory: mebibytes(&commands[0]) / mebibytes(&commands[1]),
        size: code_size(&our_object) / code_size(&their_object),
        work: runs.then(|| work(program, machine, level, [&our_object, &their_object])),
    };
    print_row(&ratios, &format!("{:.3} s | {:.3} s", ours.seconds, theirs.seconds));
    ratios
}

fn print_row(Ratios { name, speed, memory, size, work }: &Ratios, times: &str) {
    let work = work.map_or(String::new(), |work| format!("{work:.2}"));
    println!("| {name} | {times} | {speed:.1}x | {memory:.2} | {size:.2} | {work} |");
}

fn geometric_mean(all: &[f64]) -> f64 {
    all.iter().product::<f64>().powf((all.len() as f64).recip())
}

fn worst(costs: &[f64]) -> f64 {
    costs.iter().copied().fold(0.0, f64::max)
}

/// `of_costs` combines the figures that are better small.
fn summary(name: &'static str, rows: &[Ratios], of_costs: fn(&[f64]) -> f64) -> Ratios {
    let combine = |figure: fn(&Ratios) -> Option<f64>| {
        rows.iter().map(figure).collect::<Option<Vec<_>>>().map(|all| of_costs(&all))
    };
    let always = |figure: fn(&Ratios) -> Option<f64>| combine(figure).expect("every row has it");
    Ratios {
        name,
        speed: always(|row| Some(row.speed.recip())).recip(),
        memory: always(|row| Some(row.memory)),
        size: always(|row| Some(row.size)),
        work: combine(|row| row.work),
    }
}

fn table(programs: &[&Program], machine: &Machine, level: &str, debug: bool) -> Vec<Ratios> {
    let work = if machine.is_host() { "Run time" } else { "Instructions run" };
    println!(
        "| Program | mirlin | LLVM | Compile speed | Peak memory | Code size | {work} |\n|---|---|---|---|---|---|---|"
    );
    let rows: Vec<_> = programs.iter().map(|program| measure(program, machine, level, debug)).collect();
    print_row(&summary("Geometric mean", &rows, geometric_mean), " | ");
    print_row(&summary("Worst", &rows, worst), " | ");
    rows
}

/// `-O0` less the time that each compiler takes to read the text, and the routes that functions take.
fn without_reading(programs: &[&Program], machine: &Machine) {
    println!(
        "| Program | mirlin | LLVM | Compile speed | Functions | Legalizer first | Staged |\n|---|---|---|---|---|---|---|"
    );
    let mut ratios = Vec::new();
    for program in programs {
        let (ir, folder) = (program.ir(machine, "-O0"), scratch());
        let object = folder.path().join("out.o");
        let mut reading = Command::new("opt-22");
        reading.args(["-disable-output", "-disable-verify"]).arg(&ir);
        let [whole, read] =
            least(COMPILATIONS, &[machine.by_llvm(Command::new, "-O0", &ir, &object), reading]);
        let mut timed = machine.compile(Command::new(command_path()), "-O0", &ir, &object);
        timed.arg("-time-passes");
        let report = |_| String::from_utf8_lossy(&attempt(&mut timed).stderr).into_owned();
        let reports: Vec<_> = on_one_core(|| (0..EXECUTIONS).map(report).collect());
        let numbers = |report: &str, key: &str| -> Vec<f64> {
            let line = report.lines().find(|line| line.contains(key)).expect("the report has it");
            line.split_whitespace().filter_map(|word| word.parse().ok()).collect()
        };
        let rest = |report: &String| numbers(report, "total")[0] - numbers(report, "irtranslator")[0];
        let ours = reports.iter().map(rest).fold(f64::MAX, f64::min);
        let theirs = whole.seconds - read.seconds;
        let routes: String =
            numbers(&reports[0], "functions").iter().map(|count| format!(" {count} |")).collect();
        println!("| {} | {ours:.4} s | {theirs:.3} s | {:.1}x |{routes}", program.name, theirs / ours);
        ratios.push(theirs / ours);
    }
    println!("| Geometric mean |  |  | {:.1}x |  |  |  |", geometric_mean(&ratios));
}

/// `-O0` from bitcode, where LLVM too reads quickly. The last column is what mirlin takes for the same module as text.
fn from_bitcode(programs: &[&Program], machine: &Machine, debug: bool) {
    println!("| Program | mirlin | LLVM | Compile speed | mirlin, from text |\n|---|---|---|---|---|");
    let mut ratios = Vec::new();
    for program in programs {
        let ir = if debug { program.debug_ir(machine, "-O0") } else { program.ir(machine, "-O0") };
        let folder = scratch();
        let [bitcode, object] = ["in.bc", "out.o"].map(|name| folder.path().join(name));
        // As clang does. The order of uses would only slow `llc`.
        run(tool("llvm-as-22").arg("-preserve-bc-uselistorder=false").arg(&ir).arg("-o").arg(&bitcode));
        let commands = [
            machine.compile(Command::new(command_path()), "-O0", &bitcode, &object),
            machine.by_llvm(Command::new, "-O0", &bitcode, &object),
            machine.compile(Command::new(command_path()), "-O0", &ir, &object),
        ];
        let [ours, theirs, from_text] = least(EXECUTIONS, &commands).map(|cost| cost.seconds);
        println!(
            "| {} | {ours:.3} s | {theirs:.3} s | {:.1}x | {from_text:.3} s |",
            program.name,
            theirs / ours
        );
        ratios.push(theirs / ours);
    }
    println!("| Geometric mean |  |  | {:.1}x |  |", geometric_mean(&ratios));
}

/// The time for SQLite, as a multiple of that for an ELF object of the same IR.
fn formats() {
    println!("| Target | -O0 | -O2 | -O0 with `-g` | -O2 with `-g` |\n|---|---|---|---|---|");
    let folder = scratch();
    let object = folder.path().join("out.o");
    for machine in OTHER_SYSTEMS {
        let inputs = [Program::ir, Program::debug_ir]
            .into_iter()
            .flat_map(|form| LEVELS.map(|level| (level, form(&SQLITE, machine.twin(), level))));
        let cells = inputs.map(|(level, ir)| {
            let commands = [machine, machine.twin()]
                .map(|machine| machine.compile(Command::new(command_path()), level, &ir, &object));
            let [ours, elf] = least(if level == "-O0" { EXECUTIONS } else { COMPILATIONS }, &commands);
            format!(" {:.2} |", ours.seconds / elf.seconds)
        });
        println!("| {} |{}", machine.target().triple(), cells.collect::<String>());
    }
}

fn threads_and_passes(level: &str) {
    let (ir, folder) = (SQLITE.ir(&X86_64, level), scratch());
    let with = |flag: &str| {
        let mut command = X86_64.compile(Command::new(command_path()), level, &ir, &folder.path().join(flag));
        command.arg(flag);
        command
    };
    let flags = ["-threads=1", "-threads=2"];
    let [one, two] = least_on_all_cores(EXECUTIONS, &flags.map(with)).map(|cost| cost.elapsed);
    let [first, second] =
        flags.map(|flag| std::fs::read(folder.path().join(flag)).expect("it was just written"));
    assert!(first == second, "the objects differ");
    println!("One thread takes {one:.3} s, and two {two:.3} s: {:.2}x.\n", one / two);
    print!("{}", String::from_utf8_lossy(&attempt(&mut with("-time-passes")).stderr));
}

/// Each loop of `tests/programs/loops.c`, from naive IR.
fn kernels() {
    const ROUNDS: &str = "30000";
    let folder = scratch();
    let [ir, ours, theirs] = ["loops.ll", "ours.o", "theirs.o"].map(|name| folder.path().join(name));
    let source = support::in_repository("tests/programs/loops.c");
    run(X86_64.clang("-O3").arg("-march=x86-64-v3").arg(source).arg("-o").arg(&ir));
    run(&mut X86_64.compile(Command::new(command_path()), "-O3", &ir, &ours));
    run(&mut X86_64.by_llvm(Command::new, "-O3", &ir, &theirs));
    let [names, _] = [&ours, &theirs].map(|object| run(&mut X86_64.link(&[object], &[])));
    println!("| Loop | mirlin | LLVM | Run time |\n|---|---|---|---|");
    let ratio = |name: &str| {
        let mut commands = [&ours, &theirs].map(|object| Command::new(object.with_extension("exe")));
        let [found, expected] = commands.each_mut().map(|command| run(command.args([name, ROUNDS])));
        assert_eq!(found, expected, "{name}");
        let [ours, theirs] = least(EXECUTIONS, &commands).map(|cost| cost.seconds * 1e3);
        println!("| {name} | {ours:.1} ms | {theirs:.1} ms | {:.2} |", ours / theirs);
        ours / theirs
    };
    let ratios: Vec<_> = names.lines().map(ratio).collect();
    println!("| Geometric mean |  |  | {:.2} |", geometric_mean(&ratios));
    println!("| Worst |  |  | {:.2} |", worst(&ratios));
}

fn main() {
    let begins = |title: String| is_chosen(&title).then(|| println!("\n## {title}\n")).is_some();
    let (programs, mut plotted): (Vec<_>, _) =
        ([&LUA, &SQLITE].into_iter().chain(LIBRARIES).collect(), Vec::new());
    for (machine, level) in
        [&X86_64, &AARCH64, &MIPSEL].into_iter().flat_map(|machine| ALL_LEVELS.map(|level| (machine, level)))
    {
        if begins(format!("{} {level}", machine.triple)) {
            let rows = table(&programs, machine, level, false);
            plotted.extend(machine.is_host().then_some((level, rows)));
        }
    }
    for machine in [&X86_64, &AARCH64] {
        if begins(format!("{} -O0, without reading", machine.triple)) {
            without_reading(&programs, machine);
        }
        if begins(format!("{} -O0, from bitcode", machine.triple)) {
            from_bitcode(&programs, machine, false);
        }
    }
    if begins("Other formats, beside ELF".into()) {
        formats();
    }
    if begins("SIMD for x86-64-v3, -O2".into()) {
        table(&SIMD.iter().collect::<Vec<_>>(), &X86_64, "-O2", false);
    }
    for level in ["-O2", "-O3"] {
        if begins(format!("A bytecode interpreter and checked Rust, {level}")) {
            table(&OWN.iter().collect::<Vec<_>>(), &X86_64, level, false);
        }
    }
    if begins("Loops for x86-64-v3, -O3".into()) {
        kernels();
    }
    if begins("With debug information, -O0, from bitcode".into()) {
        from_bitcode(&programs[..3], &X86_64, true);
    }
    for level in ALL_LEVELS {
        if begins(format!("With debug information, {level}")) {
            table(&programs[..3], &X86_64, level, true);
        }
        if begins(format!("SQLite by threads and passes, {level}")) {
            threads_and_passes(level);
        }
    }
    if plotted.len() == ALL_LEVELS.len() {
        let path = support::temporary_folder().join("performance.svg");
        std::fs::write(&path, plot::draw(&plotted)).expect("the folder can be written");
        println!("\nThe plot is in {}.", path.display());
    }
}
