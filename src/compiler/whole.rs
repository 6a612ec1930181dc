//! The part of `-O3` that needs the whole module at once.

use super::jobs::Input;
use super::threads::Team;
use crate::pipeline::{self, Timings, Workspace};
use mirlin_mir::{EntityRef, Function, Module, Result, Symbol, SymbolKind};
use mirlin_opt::{Body, Keep, Program};
use mirlin_target::{Context, Placement};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Takes each function that is needed through the optimiser, callees first. Returns what is then left of the module.
pub(super) fn optimise(
    input: &Input<'_>,
    cx: &Context<'_>,
    redefinable: bool,
    team: &mut Team<'_>,
) -> Result<Module> {
    let pipeline = team.pipeline;
    let work = |program: &mut Program, workspace: &mut Workspace, timings: &mut Timings| {
        while let Some(mut func) = program.take_next() {
            pipeline.optimise(&mut func, program, cx, workspace, timings)?;
            timings.measure(pipeline::ORDERING, || {
                program.finish(func);
                Ok(())
            })?;
        }
        Ok(())
    };
    let (mut program, has_debug_information) = prepare(input, cx, redefinable, team)?;
    // Inlining numbers the nodes of debug information as it makes them.
    if let count @ 2.. = team.size(input.function_count())
        && !has_debug_information
    {
        let outcomes =
            team.run(count, |_, workspace, timings| work(&mut program.clone(), workspace, timings))?;
        // One thread always meets the same error, and leaves the same calls when it may inline no more.
        if outcomes.iter().any(Result::is_err) || program.ran_short() {
            *team.workspace = pipeline.workspace();
            program = prepare(input, cx, redefinable, team)?.0;
        }
    }
    work(&mut program, team.workspace, team.timings)?;
    team.timings.measure(pipeline::ORDERING, || program.into_module())
}

/// Also tells whether any function has debug information.
fn prepare(
    input: &Input<'_>,
    cx: &Context<'_>,
    redefinable: bool,
    team: &mut Team<'_>,
) -> Result<(Program, bool)> {
    let bodies = read_bodies(input, team)?;
    let Module { isa, symbols, data, aliases, initializers, functions: _ } = input.module();
    let mut module = Module {
        isa,
        symbols: symbols.clone(),
        data: data.clone(),
        aliases: aliases.clone(),
        initializers: initializers.clone(),
        functions: Vec::new(),
    };
    for (symbol, data) in symbols.declared().filter(|_| redefinable) {
        if data.defined && data.kind == SymbolKind::Function && !data.is_module_local() {
            module.symbols[symbol].interposable = true;
        }
    }
    let borrowed = team.timings.measure(pipeline::READING, || match input {
        Input::Module(_) => Ok(Vec::new()),
        Input::Reader(reader) => Ok(reader.read_borrowed()),
    })?;
    let has_debug_information =
        bodies.iter().map(Body::function).chain(&borrowed).any(|func| func.debug.is_some());
    let keep = if cx.placement == Placement::Jit { Keep::ForJit } else { Keep::ForLinker };
    let program =
        team.timings.measure(pipeline::ORDERING, || Ok(Program::new(module, bodies, borrowed, keep)))?;
    Ok((program, has_debug_information))
}

/// An error is that of the first function that has one.
fn read_bodies(input: &Input<'_>, team: &mut Team<'_>) -> Result<Vec<Body>> {
    let count = input.function_count();
    let next = AtomicUsize::new(0);
    let shares = team.run(team.size(count), |_, _, timings| {
        let mut scratch = None;
        let mut func = Function::new(input.module().isa, Symbol::new(0));
        let mut read = |index: usize| {
            let borrowed = input.read(index, &mut scratch, &mut func)?;
            Ok(Body::new(borrowed.unwrap_or(&func).clone()))
        };
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count);
        let mut measured = |index| {
            timings.measure(pipeline::READING, || read(index)).inspect_err(|_| next.store(count, Relaxed))
        };
        turns.map(|index| (index, measured(index))).collect::<Vec<_>>()
    })?;
    let mut all: Vec<_> = shares.into_iter().flatten().collect();
    all.sort_by_cached_key(|body| body.0);
    all.into_iter().map(|body| body.1).collect()
}
