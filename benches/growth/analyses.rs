//! How two analyses grow: the time of each for functions that are each ten times as large as the last.

use mirlin::*;

const SIZES: [usize; 3] = [500, 5_000, 50_000];
const RUNS: usize = 3;

/// How the arms of each step of a function go on.
#[derive(Clone, Copy, Debug)]
enum Flow {
    /// They meet, and the next step follows.
    Diamonds,
    /// The same, all within one loop.
    Loop,
    /// One of them leaves for an exit that all share.
    EarlyExits,
    /// One of them holds all the later steps.
    Nested,
}

/// Each step has short-lived variables of its own: one that is set in both arms, and one with a home on the stack.
fn module(flow: Flow, steps: usize) -> Result<Module> {
    let mut module = Module::new(Target::host()?);
    let id =
        module.declare_function("f", Signature::new([Param::BOOL, Param::I32], []), Linkage::External)?;
    let mut info = module.debug_info();
    let (file, int) = (info.file("growth", "")?, info.basic_type("int", 4, Encoding::Signed)?);
    let scope = info.function("f", file, 1, None)?;

    let mut b = FunctionBuilder::new(&id);
    b.set_debug_function(scope);
    let (condition, number, head, exit) = (b.param(0), b.param(1), b.new_block(), b.new_block());
    b.jump(head);
    b.switch_to(head);
    let mut unfinished = Vec::new();
    for line in 1..=steps as u32 {
        b.set_debug_location(info.location(scope, line, 1)?);
        let [kept, homed] = ["kept", "homed"].map(|name| info.variable(scope, name, line, int));
        let (kept, homed, variable, home) =
            (kept?, homed?, b.variable("kept", Type::S32), b.stack_object(4, 4));
        let [stored, deleted] = [b.new_assignment(), b.new_assignment()];
        let [arm, merge] = [b.new_block(), b.new_block()];
        b.debug_variable(kept, variable);
        b.set(variable, number);
        b.store(number, home, Access::aligned(4));
        b.tag_store(stored);
        b.debug_assign(homed, Some(number), stored, home);
        b.branch(condition, arm, if matches!(flow, Flow::EarlyExits) { exit } else { merge });
        b.switch_to(arm);
        let doubled = b.add(number, number);
        b.set(variable, doubled);
        b.debug_assign(homed, Some(doubled), deleted, home);
        unfinished.push((merge, variable, home));
        while (!matches!(flow, Flow::Nested) || line == steps as u32)
            && let Some((merge, variable, home)) = unfinished.pop()
        {
            b.jump(merge);
            b.switch_to(merge);
            let merged = b.get(variable);
            b.store(merged, home, Access::aligned(4));
        }
    }
    b.branch(condition, if matches!(flow, Flow::Loop) { head } else { exit }, exit);
    b.switch_to(exit);
    b.ret(&[]);
    module.define_function(b).map(|()| module)
}

/// The quickest time of `pass`, in milliseconds.
fn time(module: &Module, pass: &str) -> Result<f64> {
    let mut options = Options::default();
    (options.time_passes, options.stop_after) = (true, Some(pass.into()));
    (0..RUNS).try_fold(f64::MAX, |quickest, _| {
        let mut compiler = Compiler::new(options.clone())?;
        compiler.compile(module, Format::Mir)?;
        let own =
            compiler.timings().filter(|timing| timing.0 == pass).map(|timing| 1e3 * timing.1.as_secs_f64());
        Ok(own.fold(quickest, f64::min))
    })
}

pub fn print_table() -> Result<()> {
    println!(
        "| Control flow | Pass | {} |\n|---|---|---|---|---|",
        SIZES.map(|size| format!("{size} steps")).join(" | ")
    );
    for flow in [Flow::Diamonds, Flow::Loop, Flow::EarlyExits, Flow::Nested] {
        let modules = SIZES.into_iter().map(|size| module(flow, size)).collect::<Result<Vec<_>>>()?;
        for pass in ["phi-synthesis", "assignment-tracking"] {
            let times = modules.iter().map(|module| time(module, pass)).collect::<Result<Vec<_>>>()?;
            let later =
                times.windows(2).map(|pair| format!(" {:.1} ms, {:.1}x |", pair[1], pair[1] / pair[0]));
            println!("| {flow:?} | `{pass}` | {:.2} ms |{}", times[0], later.collect::<String>());
        }
    }
    Ok(())
}
