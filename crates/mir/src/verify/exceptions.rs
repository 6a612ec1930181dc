//! Unwind edges and landing pads.

use crate::analysis::Cfg;
use crate::exceptions::{Clause, Handler};
use crate::funclets::Funclets;
use crate::{Block, Error, Function, Inst, Operand, Properties, Result, SymbolTable, Traits, op};
use rustc_hash::FxHashMap;

pub(super) fn check_unwind(func: &Function, symbols: &SymbolTable, inst: Inst) -> Result<()> {
    let handler = Handler::read(func.operands(inst));
    require!(handler.is_some(), "UNWIND takes a block, a personality function and clauses");
    if let Some(funclets) = &func.frame.funclets {
        let names_scope = |handler: Handler| matches!(handler.clauses[..], [Clause::Catch(ty)] if usize::from(ty.selector) <= funclets.scopes.len());
        require!(
            handler.is_some_and(names_scope),
            "with funclets, UNWIND has one clause, whose selector counts the scopes"
        );
    }
    let is_known =
        |operand: &Operand| !matches!(operand, Operand::Symbol(to) if !symbols.contains(to.symbol));
    require!(func.operands(inst).iter().all(is_known), "expected a symbol of this module");
    require!(func.unwind_of(func.block_of(inst)) == Some(inst), "UNWIND must be the first terminator");
    require!(
        func.next(inst)
            .is_none_or(|next| func.is(next, Traits::BARRIER) && func.branch_target(next).is_some())
            && func
                .next(inst)
                .is_none_or(|next| !func.is(next, Traits::GENERIC) || func.opcode(next) == op::G_BR),
        "only a jump can follow UNWIND"
    );
    // From the legalizer to prologepilog, what stands between the two runs on both paths.
    let may_part =
        |call: Inst| func.opcode(call) != op::G_CALL && !func.properties.contains(Properties::FRAME_LOWERED);
    let above =
        std::iter::successors(func.prev(inst), |&inst| func.prev(inst)).find(|&inst| !func.is_record(inst));
    require!(
        func.unwinding_call(inst).is_some_and(|call| above == Some(call) || may_part(call)),
        "UNWIND must follow a call"
    );
    Ok(())
}

pub(super) fn check_funclets(func: &Function, funclets: &Funclets) -> Result<()> {
    let frame = &func.frame;
    require!(func.isa.system.is_windows(), "only Windows has funclets");
    // The word that tells the two ways in apart lies where such a function would keep its first argument.
    let is_plain = |own: &crate::Signature| {
        !own.is_tail() && !own.has_rare_convention() && !own.has_aggregates() && own.fixed_params != Some(0)
    };
    require!(
        func.signature.as_ref().is_some_and(is_plain) && frame.stack_limit.is_none() && !frame.is_naked,
        "a function with funclets must have C's convention, a parameter before any '...', no aggregate and no stack limit"
    );
    let holds = |slot, size: u64| {
        frame.objects.get(slot).is_some_and(|object: &crate::StackObject| {
            !object.fixed && object.size >= size && object.align <= 16
        })
    };
    require!(holds(funclets.link, 16), "the link of funclets is a stack object of 16 bytes");
    for (index, scope) in funclets.scopes.iter().enumerate() {
        require!(
            scope.outer.is_none_or(|outer| usize::from(outer) < index),
            "the outer scope must come first"
        );
        require!(scope.number < 1 << 30, "the number of a funclet is too large");
        require!(
            scope.catches.iter().filter_map(|catch| catch.object).all(|object| holds(object, 0)),
            "the object of a catch must be a stack object that is aligned to 16 bytes at most"
        );
    }
    Ok(())
}

/// What must hold among the blocks of a function.
pub(super) fn check(func: &Function, cfg: &Cfg, landing_pads: &[Inst], unwinds: &[Inst]) -> Result<()> {
    let mut types = FxHashMap::default();
    let mut personality = None;
    for &inst in unwinds {
        let handler = func.handler(inst);
        if *personality.get_or_insert(handler.personality) != handler.personality {
            return Err(Error::at(inst, "a function can have only one personality function"));
        }
        for ty in handler.clauses.iter().flat_map(|clause| clause.types()) {
            if *types.entry(ty.selector).or_insert(ty.symbol) != ty.symbol {
                return Err(Error::at(inst, format!("the selector {} stands for two types", ty.selector)));
            }
        }
    }
    for &inst in landing_pads {
        let pad = func.block_of(inst);
        let only_unwinds = |&from: &Block| {
            let is_generic = |unwind: Inst| {
                func.unwinding_call(unwind).is_some_and(|call| func.opcode(call) == op::G_CALL)
            };
            func.unwind_of(from)
                .is_some_and(|unwind| func.operand(unwind, 0) == pad.into() && is_generic(unwind))
                && cfg.succs(from).len() == 2
        };
        if pad == func.layout[0] || !cfg.preds(pad).iter().all(only_unwinds) {
            return Err(Error::at(
                inst,
                "only the UNWIND of a G_CALL can lead to a block that has a G_LANDINGPAD",
            ));
        }
    }
    Ok(())
}
