//! Each pass of the optimiser leaves the interpreter's results as they were. The passes come in a random order, so each
//! meets what any other can leave.

use super::generator::{Function, Generator, shrink, text};
use super::reference::{self, Reference};
use super::{BATCH, count};
use mirlin_mir::{self as mir, SymbolKind};
use mirlin_opt::*;
use support::*;

type Pass = (&'static str, fn(&mut mir::Function, &mut Program) -> mir::Result<bool>);

const PASSES: [Pass; 16] = [
    ("promote-slots", promote_slots),
    ("inline-builtins", inline_builtins),
    ("simplify", simplify),
    ("inline", inline_calls),
    ("dead-code", remove_dead_code),
    ("simplify-cfg", simplify_flow),
    ("jump-threading", thread_jumps),
    ("loop-rotate", rotate_loops),
    ("loop-unroll", unroll_loops),
    ("dead-stores", remove_dead_stores),
    ("form-selects", form_selects),
    ("licm", hoist_invariants),
    ("loop-load-elim", carry_loads),
    ("loop-vectorize", vectorize),
    ("indvars", |func, _| Ok(widen_counters(func))),
    ("reassociate", |func, _| Ok(reassociate(func))),
];

/// For a target on which each operation on vectors is one instruction.
fn vectorize(func: &mut mir::Function, _: &mut Program) -> mir::Result<bool> {
    let blocks = func.layout.len();
    vectorize_loops(func, &Vectors { bits: 128, select: &|_| Ok(()) });
    Ok(func.layout.len() != blocks)
}

/// The passes that changed the function, or the first that made it wrong.
fn optimise(function: &Function, machine: &Machine, seed: u64) -> Result<Vec<&'static str>, String> {
    let mut module = reference::parse(std::slice::from_ref(function), machine);
    module.functions.iter_mut().for_each(|func| {
        mir::edit::synthesize_phis(func).unwrap();
        func.properties |= mir::Properties::SSA;
    });
    let (own, mut random) = (module.symbols.find("f0").unwrap(), fastrand::Rng::with_seed(seed));
    let (mut program, mut steps) = (
        Program::new(
            module.clone(),
            module.functions.iter().cloned().map(mirlin_opt::Body::new).collect(),
            Vec::new(),
            Keep::ForLinker,
        ),
        vec![("", own)],
    );
    while let Some(mut func) = program.take_next() {
        let mut order = PASSES;
        random.shuffle(&mut order);
        for (name, pass) in PASSES[..random.usize(..7)].iter().chain(&order).chain(&PASSES[2..3]) {
            let changed = pass(&mut func, &mut program).map_err(|error| format!("{name}: {error}"))?;
            if changed && func.symbol == own {
                mir::verify(&func, program.symbols()).map_err(|error| format!("{name}: {error}"))?;
                let symbol =
                    module.symbols.declare(&format!("step{}", steps.len()), SymbolKind::Function).unwrap();
                module.symbols[symbol].defined = true;
                module.functions.push(func.clone());
                module.functions.last_mut().unwrap().symbol = symbol;
                steps.push((name, symbol));
            }
        }
        program.finish(func);
    }

    reference::branch_on_exceptions(&mut module);
    let mut reference = Reference::new(&module);
    let expected = reference.call(own, function.inputs[0]).unwrap();
    let check = |&(name, symbol)| match reference.call(symbol, function.inputs[0]) {
        Ok(found) if found == expected => Ok(name),
        other => Err(format!("{name} gives {other:x?}, not {expected:x}")),
    };
    steps[1..].iter().map(check).collect()
}

#[test]
fn each_pass_keeps_the_result() {
    let all = mirlin::Compiler::passes().skip_while(|&name| name != PASSES[0].0);
    assert!(all.take_while(|&name| name != "assignment-tracking").eq(PASSES.map(|pass| pass.0)));

    let mut changes = std::collections::BTreeMap::<_, u64>::new();
    for (seed, machine) in (0..count().max(5 * BATCH)).zip(MACHINES.iter().cycle()) {
        let function = Generator::new(1 << 40 | seed, machine).function();
        let Ok(changed) = optimise(&function, machine, seed) else {
            let small = shrink(function, |function| optimise(function, machine, seed).is_err());
            let (error, inputs) = (optimise(&small, machine, seed).unwrap_err(), small.inputs[0]);
            panic!(
                "seed {seed}, {}, inputs {inputs:x?}: {error}\n{}",
                machine.triple,
                text(&[small], machine)
            );
        };
        changed.into_iter().for_each(|name| *changes.entry(name).or_default() += 1);
    }
    println!("The times that each pass changed a function: {changes:?}");
    assert_eq!(changes.len(), PASSES.len(), "a pass was never put to work");
}
