//! Seeded random functions with any control flow, calls, memory and more variables than registers give what the
//! interpreter gives. One that does not is shrunk, and printed. `RANDOM_FUNCTIONS` is how many to try on each target.

mod control;
mod generator;
mod passes;
mod reference;
mod tail_calls;

use generator::{Function, Generator, shrink, text};
use mirlin::*;
use reference::{Reference, THROWING};
use support::*;

const BATCH: u64 = 100;

fn count() -> u64 {
    std::env::var("RANDOM_FUNCTIONS").map_or(3 * BATCH, |count| count.parse().unwrap())
}

/// The first of `functions` that gives another result than the interpreter, or crashes.
fn first_wrong(functions: &[Function], machine: &Machine, level: OptLevel) -> Option<usize> {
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
    let results = suite::in_object(machine, &module, level, &cases);
    cases
        .iter()
        .enumerate()
        .find(|&(at, case)| results.get(at) != Some(&case[4]))
        .map(|(_, case)| case[0] as usize)
}

/// Batches take the levels in turn. Each target has functions of its own.
fn check(machines: &[Machine], first_seed: u64) {
    for (number, machine) in (first_seed..).zip(machines) {
        for (start, level) in (0..count())
            .step_by(BATCH as usize)
            .zip([OptLevel::O2, OptLevel::O0, OptLevel::O3].into_iter().cycle())
        {
            let functions: Vec<_> = (start..start + BATCH)
                .map(|seed| Generator::new(number << 32 | seed, machine).function())
                .collect();
            if let Some(index) = first_wrong(&functions, machine, level) {
                let fails = |function: &Function| {
                    first_wrong(std::slice::from_ref(function), machine, level).is_some()
                };
                let small = shrink(functions[index].clone(), fails);
                panic!(
                    "{} {level:?}, inputs {:#x?}:\n{}",
                    machine.triple,
                    small.inputs,
                    text(std::slice::from_ref(&small), machine)
                );
            }
        }
    }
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
