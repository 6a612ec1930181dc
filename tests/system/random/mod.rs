//! Seeded random functions with any control flow, calls, memory and more variables than registers give what the
//! interpreter gives. One that does not is shrunk, and printed. `RANDOM_FUNCTIONS` is how many to try on each target.

mod arrays;
mod control;
mod generator;
mod passes;
mod reference;
mod tail_calls;

use generator::{Function, Generator, Range, shrink, text};
use mirlin::*;
use reference::{Reference, THROWING};
use support::*;

const BATCH: u64 = 100;

fn count() -> u64 {
    std::env::var("RANDOM_FUNCTIONS").map_or(3 * BATCH, |count| count.parse().unwrap())
}

/// The first of `functions` that gives another result than the interpreter, or crashes.
fn first_wrong(functions: &[Function], machine: &Machine, options: &Options) -> Option<usize> {
    let mut interpreted = reference::parse(functions, machine);
    reference::branch_on_exceptions(&mut interpreted);
    let mut reference = Reference::new(&interpreted);
    let mut cases = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        let symbol = interpreted.symbols.find(&format!("f{index}")).unwrap();
        for [a, b, c] in function.inputs {
            cases.push([index as u128, a, b, c, reference.call(symbol, [a, b, c]).unwrap()]);
        }
    }
    let module = suite::module(machine, &(text(functions, machine) + THROWING), functions.len());
    let results = suite::in_object(machine, &module, options, &cases);
    cases
        .iter()
        .enumerate()
        .find(|&(at, case)| results.get(at) != Some(&case[4]))
        .map(|(_, case)| case[0] as usize)
}

fn check_batch(functions: &[Function], machine: &Machine, options: &Options) {
    if let Some(index) = first_wrong(functions, machine, options) {
        let fails =
            |function: &Function| first_wrong(std::slice::from_ref(function), machine, options).is_some();
        let small = shrink(functions[index].clone(), fails);
        let (level, text) = (options.opt_level, text(std::slice::from_ref(&small), machine));
        panic!(
            "{} {level:?}, staged: {}, inputs {:#x?}:\n{text}",
            machine.triple, options.staged, small.inputs
        );
    }
}

/// Batches take the levels in turn. Each target has functions of its own.
fn check(machines: &[Machine], first_seed: u64) {
    for (number, machine) in (first_seed..).zip(machines) {
        let levels = [OptLevel::O2, OptLevel::O0, OptLevel::O3].into_iter().cycle();
        for (start, level) in (0..count()).step_by(BATCH as usize).zip(levels) {
            let function = |seed| Generator::new(number << 32 | seed, machine).function();
            check_batch(&(start..start + BATCH).map(function).collect::<Vec<_>>(), machine, &checked(level));
        }
    }
}

/// The same functions go through both tiers of `-O0`.
fn check_tiers(machine: &Machine, number: u64) {
    let mut options = checked(OptLevel::O0);
    options.time_passes = true;
    for start in (0..count() / 3).step_by(BATCH as usize) {
        let function = |seed: u64| {
            let range = if seed.is_multiple_of(4) { Range::Narrow } else { Range::Plain };
            Generator::new(number << 32 | seed, machine).within(range).function()
        };
        let functions: Vec<_> = (start..start + BATCH).map(function).collect();
        for staged in [true, false] {
            options.staged = staged;
            check_batch(&functions, machine, &options);
        }
        if start == 0 {
            let mut compiler = Compiler::new(options.clone()).unwrap();
            compiler
                .compile(&suite::module(machine, &(text(&functions, machine) + THROWING), 1), Format::Object)
                .unwrap();
            // Each function has a helper, and a wrapper that needs the staged passes.
            let tiers = compiler.tiers().unwrap();
            assert!(tiers.quick as u64 > BATCH && tiers.legalized as u64 > BATCH / 10, "{tiers:?}");
        }
    }
}

#[test]
fn both_tiers_on_x86_64() {
    check_tiers(&X86_64, 4);
}

#[test]
fn both_tiers_on_aarch64() {
    check_tiers(&AARCH64, 5);
}

#[test]
fn on_the_64_bit_targets() {
    check(&MACHINES[..2], 0);
}

#[test]
fn on_mips() {
    check(&MACHINES[2..], 2);
}

#[test]
fn shrinking_keeps_only_what_fails() {
    let calls =
        |function: &Function| text(std::slice::from_ref(function), &X86_64).matches("G_CALL @mix").count();
    let function = (0..)
        .map(|seed| Generator::new(seed, &X86_64).function())
        .find(|function| calls(function) > 2)
        .unwrap();
    let small = shrink(function, |function| calls(function) > 0);
    assert_eq!((calls(&small), small.statements()), (1, 1));
}
