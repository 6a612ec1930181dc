//! The passes, and their order.

use super::{Workspace, reports};
use crate::OptLevel::{self, O0, O2, O3};
use mirlin_mir::{Features, Function, Properties, Protector, Result, edit};
use mirlin_opt::Program;
use mirlin_target::Context;
use {
    mirlin_emit as emit, mirlin_isel as isel, mirlin_legalize as legalize, mirlin_opt as opt,
    mirlin_regalloc as regalloc,
};

#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub name: &'static str,
    /// The lowest level that runs it.
    pub level: OptLevel,
    pub needs: Properties,
    pub gives: Properties,
    /// Whether a function is past the pass, and skips it.
    pub is_done: fn(&Function) -> bool,
    /// It takes in what only a front end writes. Every later pass needs that done, so no start point skips it.
    pub is_mandatory: bool,
    pub run: Run,
}

#[derive(Clone, Copy)]
pub(super) enum Run {
    OnFunction(fn(&mut Function, &Context<'_>, &mut Workspace) -> Result<()>),
    /// With the rest of the module at hand. It returns whether it changed the function.
    InProgram(fn(&mut Function, &mut Program) -> Result<bool>),
}

const fn pass(
    name: &'static str,
    run: fn(&mut Function, &Context<'_>, &mut Workspace) -> Result<()>,
) -> Pass {
    Pass {
        name,
        level: O0,
        needs: NONE,
        gives: NONE,
        is_done: |_| false,
        is_mandatory: false,
        run: Run::OnFunction(run),
    }
}

const fn optimising(name: &'static str, run: fn(&mut Function, &mut Program) -> Result<bool>) -> Pass {
    Pass {
        name,
        level: O3,
        needs: NONE,
        gives: NONE,
        is_done: |_| false,
        is_mandatory: false,
        run: Run::InProgram(run),
    }
}

impl Pass {
    const fn from(self, level: OptLevel) -> Pass {
        Pass { level, ..self }
    }

    const fn needs(self, needs: Properties) -> Pass {
        Pass { needs, ..self }
    }

    const fn gives(self, gives: Properties) -> Pass {
        Pass { gives, ..self }
    }

    const fn unless(self, is_done: fn(&Function) -> bool) -> Pass {
        Pass { is_done, ..self }
    }

    const fn mandatory(self) -> Pass {
        Pass { is_mandatory: true, ..self }
    }
}

const NONE: Properties = Properties::empty();
const SSA: Properties = Properties::SSA;
const LEGALIZED: Properties = Properties::LEGALIZED;
const BANKED: Properties = Properties::BANKED;
const SELECTED: Properties = Properties::SELECTED;
const NO_VREGS: Properties = Properties::NO_VREGS;
const FRAME_LOWERED: Properties = Properties::FRAME_LOWERED;

fn is_legalized(func: &Function) -> bool {
    func.properties.intersects(LEGALIZED | SELECTED)
}

fn is_selected(func: &Function) -> bool {
    func.properties.contains(SELECTED)
}

fn is_allocated(func: &Function) -> bool {
    func.properties.contains(NO_VREGS)
}

pub(super) const LEGALIZER: &str = "legalizer";

/// The names under which work that is no pass is timed and reported.
pub(crate) const READING: &str = "irtranslator";
/// Putting functions in order and keeping them ready counts as inlining.
pub(crate) const ORDERING: &str = "inline";
pub(crate) const QUICK: &str = "quick";
pub(crate) const OUTPUT: &str = "output";

/// Every run of every pass, in order.
pub(super) fn all() -> impl Iterator<Item = &'static Pass> + Clone {
    [&[INTAKE], OPTIMISER, &[PREPARATION, SELECTION, MACHINE]].into_iter().flatten().copied().flatten()
}

/// Whether a function needs none of the passes that come before the quick tier. That ignores lifetime markers.
pub(super) fn is_prepared(func: &Function) -> bool {
    func.properties.contains(SSA)
        && !func.frame.stack_maps
        && !func.has_tail_convention()
        && is_tracked(func)
        && func.frame.protector == Protector::None
}

#[rustfmt::skip]
const INTAKE: &[Pass] = &[
    // Its work is done by the time that there is a function. It is listed so that it can be a start or stop point.
    pass(READING,         |_, _, _| Ok(())),
    pass("phi-synthesis", synthesize_phis).gives(SSA).unless(|f| f.properties.contains(SSA)).mandatory(),
    pass("stack-maps",    |f, _, _| legalize::spill_references(f)).needs(SSA).unless(is_legalized).mandatory(),
];

const PROMOTE_SLOTS: Pass = optimising("promote-slots", opt::promote_slots);
const BUILTINS: Pass = optimising("inline-builtins", opt::inline_builtins);
const SIMPLIFY: Pass = optimising("simplify", opt::simplify);
const INLINE: Pass = optimising(ORDERING, opt::inline_calls);
const DEAD_CODE: Pass = optimising("dead-code", opt::remove_dead_code);
const SIMPLIFY_CFG: Pass = optimising("simplify-cfg", opt::simplify_flow);
const JUMP_THREADING: Pass = optimising("jump-threading", opt::thread_jumps);
const LOOP_ROTATE: Pass = optimising("loop-rotate", opt::rotate_loops);
const LOOP_UNROLL: Pass = optimising("loop-unroll", opt::unroll_loops);
const DEAD_STORES: Pass = optimising("dead-stores", opt::remove_dead_stores);
const FORM_SELECTS: Pass = optimising("form-selects", opt::form_selects);
const LICM: Pass = optimising("licm", opt::hoist_invariants);
const LOOP_LOAD_ELIM: Pass = optimising("loop-load-elim", opt::carry_loads);

const TIDY_VALUES: &[Pass] = &[SIMPLIFY, DEAD_CODE];
const TIDY: &[Pass] = &[SIMPLIFY, DEAD_CODE, SIMPLIFY_CFG];

#[rustfmt::skip]
const OPTIMISER: &[&[Pass]] = &[
    &[PROMOTE_SLOTS, BUILTINS, SIMPLIFY, INLINE], TIDY_VALUES,
    &[PROMOTE_SLOTS],                   TIDY,
    &[JUMP_THREADING],                  TIDY,
    &[JUMP_THREADING, LOOP_ROTATE],     TIDY,
    &[LOOP_UNROLL],                     TIDY_VALUES,
    &[PROMOTE_SLOTS, SIMPLIFY, DEAD_STORES, DEAD_CODE, SIMPLIFY_CFG],
    &[FORM_SELECTS, LICM, LOOP_LOAD_ELIM], TIDY,
];

#[rustfmt::skip]
const PREPARATION: &[Pass] = &[
    pass("loop-vectorize",      vectorize_loops).from(O3).needs(SSA).unless(is_legalized),
    pass("indvars",             |f, _, _| widen_counters(f)).from(O3).needs(SSA).unless(is_legalized),
    pass("reassociate",         |f, _, _| reassociate(f)).from(O3).needs(SSA).unless(is_legalized),
    pass("assignment-tracking", track_assignments).needs(SSA).unless(is_tracked).mandatory(),
    pass("stack-protector",     |f, cx, _| legalize::protect_stack(f, cx)).needs(SSA).unless(is_legalized).mandatory(),
    pass("stack-coloring",      |f, cx, _| regalloc::color_stack(f, cx)).needs(SSA).unless(is_legalized).mandatory(),
];

#[rustfmt::skip]
const SELECTION: &[Pass] = &[
    pass(LEGALIZER,            |f, cx, _| (cx.target.legalize)(f, cx)).needs(SSA).gives(LEGALIZED).unless(is_selected),
    pass("combiner",           |f, _, _| opt::combine(f)).from(O2).needs(LEGALIZED).unless(|f| f.properties.intersects(BANKED | SELECTED)),
    pass("regbankselect",      |f, _, _| isel::select_banks(f)).needs(LEGALIZED).gives(BANKED).unless(is_selected),
    pass("instruction-select", |f, cx, _| (cx.target.select)(f, cx)).needs(BANKED).gives(SELECTED).unless(is_selected),
    pass("finalize-isel",      |f, cx, _| isel::finalize(f, cx)).needs(SELECTED).unless(is_allocated),
];

#[rustfmt::skip]
const MACHINE: &[Pass] = &[
    pass("regalloc",          |f, cx, w| w.allocator.allocate(f, cx)).needs(SELECTED).gives(NO_VREGS).unless(is_allocated),
    pass("prologepilog",      |f, cx, _| regalloc::lower_frame(f, cx)).needs(NO_VREGS).gives(FRAME_LOWERED).unless(|f| f.properties.contains(FRAME_LOWERED)),
    pass("peephole-opt",      |f, cx, _| cx.target.machine.improve(f)).from(O2).needs(NO_VREGS),
    pass("branch-folder",     |f, cx, _| emit::fold_branches(f, cx)).needs(NO_VREGS),
    pass("block-placement",   |f, cx, _| emit::place_blocks(f, cx)).from(O2).needs(NO_VREGS),
    pass("branch-targets",    |f, cx, _| emit::mark_branch_targets(f, cx)).needs(NO_VREGS),
    pass("delay-slot-filler", |f, cx, _| emit::fill_delay_slots(f, cx)).from(O2).needs(NO_VREGS),
    pass("branch-relaxation", |f, cx, w| emit::relax_branches(f, cx, &mut w.measured)).needs(NO_VREGS),
];

fn synthesize_phis(func: &mut Function, cx: &Context<'_>, workspace: &mut Workspace) -> Result<()> {
    let phis = edit::synthesize_phis(func)?;
    if workspace.reports.phis {
        reports::print_phis(func, cx.symbols, &phis);
    }
    Ok(())
}

/// It comes after all inlining, so that no loop gets it twice.
fn vectorize_loops(func: &mut Function, cx: &Context<'_>, workspace: &mut Workspace) -> Result<()> {
    let select = |trial: &mut Function| {
        (cx.target.legalize)(trial, cx)?;
        opt::combine(trial)?;
        isel::select_banks(trial)?;
        (cx.target.select)(trial, cx)
    };
    let bits = if cx.has(Features::SOFT_FLOAT) { 0 } else { cx.target.machine.vector_bits(cx) };
    let missed = opt::vectorize_loops(func, &opt::Vectors { bits, select: &select });
    if workspace.reports.missed {
        reports::print_missed_loops(func, cx.symbols, &missed);
    }
    Ok(())
}

/// It comes after the vectoriser, which reads narrow counters as they are.
fn widen_counters(func: &mut Function) -> Result<()> {
    opt::widen_counters(func);
    Ok(())
}

/// It comes last, since it drops the flags that say that a sum does not overflow.
fn reassociate(func: &mut Function) -> Result<()> {
    opt::reassociate(func);
    Ok(())
}

fn is_tracked(func: &Function) -> bool {
    func.debug.as_ref().is_none_or(|debug| debug.is_tracked())
}

fn track_assignments(func: &mut Function, cx: &Context<'_>, workspace: &mut Workspace) -> Result<()> {
    mirlin_debug::track_assignments(func, &cx.symbols.nodes)?;
    if workspace.reports.variable_locations {
        reports::print_variable_locations(func, cx.symbols);
    }
    Ok(())
}
