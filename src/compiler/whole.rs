//! The part of `-O3` that needs the whole module at once.

use super::jobs::Input;
use crate::pipeline::{self, Pipeline, Timings, Workspace};
use mirlin_mir::{Module, Result, SymbolKind};
use mirlin_opt::{Keep, Program};
use mirlin_target::{Context, Placement};

/// Takes each function that is needed through the optimiser, callees first. Returns what is then left of the module.
pub(super) fn optimise(
    input: &Input<'_>,
    cx: &Context<'_>,
    redefinable: bool,
    pipeline: &Pipeline,
    workspace: &mut Workspace,
    timings: &mut Timings,
) -> Result<Module> {
    let (mut module, borrowed) = timings.measure(pipeline::READING, || match input {
        Input::Module(module) => Ok(((*module).clone(), Vec::new())),
        Input::Reader(reader) => Ok((reader.read_all()?, reader.read_borrowed())),
    })?;
    if redefinable {
        for symbol in module
            .functions
            .iter()
            .map(|func| func.symbol)
            .chain(module.aliases.iter().map(|alias| alias.symbol))
        {
            let data = &mut module.symbols[symbol];
            data.interposable |= data.kind == SymbolKind::Function && !data.is_module_local();
        }
    }
    let keep = if cx.placement == Placement::Jit { Keep::ForJit } else { Keep::ForLinker };
    let mut program = timings.measure(pipeline::ORDERING, || Ok(Program::new(module, borrowed, keep)))?;
    while let Some(mut func) = program.take_next() {
        pipeline.optimise(&mut func, &mut program, cx, workspace, timings)?;
        timings.measure(pipeline::ORDERING, || {
            program.finish(func);
            Ok(())
        })?;
    }
    timings.measure(pipeline::ORDERING, || program.into_module())
}
