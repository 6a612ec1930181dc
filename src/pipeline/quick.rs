//! The route of a function through the quick tier.

use super::passes::{LEGALIZER, QUICK};
use super::{Timings, Workspace};
use mirlin_emit::Finished;
use mirlin_mir::{Error, Function, Result, Role, verify};
use mirlin_quick::{Generator, Obstacle, Request};
use mirlin_target::Context;

/// Returns false if the function needs the staged passes.
pub(super) fn compile(
    func: &Function,
    finished: &mut Finished,
    cx: &Context<'_>,
    request: Request,
    workspace: &mut Workspace,
    timings: &mut Timings,
) -> Result<bool> {
    if workspace.generator.as_ref().is_none_or(|generator| !generator.target.is_compatible(&cx.target)) {
        workspace.generator = Generator::new(cx.target);
    }
    let (Some(generator), Some(quick)) = (&mut workspace.generator, cx.target.quick) else {
        return Ok(false);
    };
    let mut attempt = |func: &Function, timings: &mut Timings| {
        let outcome = timings.measure(QUICK, || generator.compile(func, cx, request, finished));
        outcome.map_err(|error| func.explain(error, cx.symbols).in_pass(QUICK))
    };
    let Some(obstacle) = attempt(func, timings)? else {
        timings.tiers.quick += 1;
        return Ok(true);
    };
    if obstacle == Obstacle::NeedsLegalizer {
        // If it fails, the staged passes compile the original, or say what is wrong with it.
        let mut simpler = func.clone();
        let is_legal = timings.measure(LEGALIZER, || Ok((quick.legalize_values)(&mut simpler, cx).is_ok()));
        if is_legal.map_err(|error| func.explain(error, cx.symbols))? {
            if cx.verify {
                Error::contain(LEGALIZER, || verify(&without_blocks(&simpler), cx.symbols))
                    .map_err(|error| error.in_pass(LEGALIZER))?;
            }
            if attempt(&simpler, timings)?.is_none() {
                timings.tiers.legalized += 1;
                return Ok(true);
            }
        }
    }
    timings.tiers.staged += 1;
    Ok(false)
}

/// A convention groups the pieces of an aggregate more freely than a front end may, so the verifier is not shown that.
fn without_blocks(func: &Function) -> Function {
    let mut func = func.clone();
    for signature in func.signatures.values_mut().chain(&mut func.signature) {
        for piece in signature.params.iter_mut().chain(&mut signature.results) {
            if let Role::Block { .. } = piece.role {
                piece.role = Role::Value;
            }
        }
    }
    func
}
