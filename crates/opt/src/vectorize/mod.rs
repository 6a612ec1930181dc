//! The loop vectoriser.
//!
//! A vector loop goes before the loop, and takes only iterations that are certain to run whole. The loop itself stays as it is, and
//! does the rest. So it alone leaves by an exit, traps, or gives a value to the code after it. Where vectors will not do,
//! a loop on scalars can go there instead, to spare the counting and the tests of bounds.
//!
//! | File | Job |
//! |---|---|
//! | `plan`, `reading` | An iteration as straight-line code, and making that of a loop |
//! | `widths`, `reductions`, `overlaps` | What the lanes hold, and whether iterations are independent |
//! | `writer`, `guards` | The code before the new loop |
//! | `turns`, `lanes`, `scalars` | That loop |

mod guards;
mod lanes;
mod overlaps;
mod plan;
mod reading;
mod reductions;
mod scalars;
mod turns;
mod widths;
mod writer;

use crate::code::{graph, is_portable};
use crate::loops::{self, Loop};
use crate::{Obstacle, records};
use mirlin_mir::analysis::{Cfg, cold_blocks};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Function, IntPredicate, Operand, Reg, Result, Signature, Traits, edit, operands,
};
use plan::{Carried, Guard, Motion, Plan};
use reading::Purpose;
use turns::Progress;
use writer::Writer;

const MAX_LANES: u32 = 64;
/// A vector loop must cost no more than this many percent of the iterations that it takes.
const MAX_COST: u32 = 80;
/// A loop on scalars takes this many iterations in a turn, if one has no more operations than that.
const UNROLLING: u32 = 4;
const MAX_UNROLLED: usize = 8;

/// What the vectoriser asks of a target.
pub struct Vectors<'a> {
    /// The width of a register, or zero if there is none.
    pub bits: u32,
    /// Takes a function as far as the target's instructions. A cost is the number of those.
    pub select: &'a dyn Fn(&mut Function) -> Result<()>,
}

/// What a vector loop must know beyond the plan.
struct Analysis {
    widths: widths::Widths,
    reductions: Vec<reductions::Reduction>,
    overlaps: overlaps::Overlaps,
}

/// What goes before a loop.
struct Choice {
    plan: Plan,
    /// `None` for a loop on scalars.
    vectors: Option<Analysis>,
    /// The iterations in a turn of each new loop. A second, shorter one leaves less to the loop itself.
    lengths: Vec<u32>,
}

/// Returns the header of each innermost loop that gets no vectors.
pub fn vectorize_loops(func: &mut Function, vectors: &Vectors<'_>) -> Vec<(Block, Obstacle)> {
    if func.layout.len() == 1 || !is_portable(func) {
        return Vec::new();
    }
    let cfg = graph(func);
    let cold = cold_blocks(func, &cfg, cfg.loops());
    let mut missed = Vec::new();
    let mut chosen = Vec::new();
    for found in loops::find(func, &cfg, cfg.loops()).into_iter().filter(|found| found.is_innermost) {
        if func.frame.exposes_returns_twice {
            missed.push((found.header, "its function calls setjmp"));
        } else if cold[found.header] {
            missed.push((found.header, "it rarely runs, or leads only to what does"));
        } else {
            let choice = with_vectors(func, &cfg, &found, vectors)
                .inspect_err(|&obstacle| missed.push((found.header, obstacle)));
            let choice = choice.ok().or_else(|| with_scalars(func, &cfg, &found));
            chosen.extend(choice.map(|choice| (found, choice)));
        }
    }
    let mut added = Vec::new();
    for (found, choice) in chosen {
        added.extend(write(func, &found, &choice).into_iter().map(|block| (found.entries[0], block)));
    }
    edit::place_after(func, added);
    missed
}

fn with_vectors(func: &Function, cfg: &Cfg, found: &Loop, vectors: &Vectors<'_>) -> Result<Choice, Obstacle> {
    if vectors.bits == 0 || func.frame.no_implicit_floats {
        return Err("the code is to use no vector registers");
    }
    let plan = reading::read(func, cfg, found, Purpose::Vectors)?;
    let widths = widths::find(&plan);
    let analysis =
        Analysis { reductions: reductions::find(&plan, &widths)?, overlaps: overlaps::find(&plan)?, widths };

    let work = plan.nodes.keys().filter(|&id| plan.motions[id] == Motion::Varying);
    let widths: Vec<_> = work.map(|id| analysis.widths[id]).filter(|&bits| bits > 0).collect();
    let widest = *widths.iter().max().ok_or("it neither stores nor gathers anything")?.max(&8);
    let narrowest = *widths.iter().filter(|&&bits| bits >= 8).min().unwrap_or(&8);
    // A value takes several registers where the loop is so short that its counting would matter, or to fill one with the narrowest.
    let registers = match widths.len() {
        ..=6 => 4,
        7..=16 => 2,
        _ => 1,
    };
    let least = 128 / widest;
    let wanted = (registers * vectors.bits / widest).max((128 / narrowest).min(4 * vectors.bits / widest));
    let most = known_count(&plan).unwrap_or(u32::MAX).min(analysis.overlaps.max_lanes).min(MAX_LANES);
    if most < least {
        return Err("too few of its iterations could be taken at once");
    }
    let lanes = wanted.min(1 << most.ilog2());
    // An iteration also counts and branches.
    let scalar_cost = (widths.len() as u32 + 2) * lanes;
    if cost(func, &plan, &analysis, lanes, vectors).is_none_or(|cost| cost * 100 > scalar_cost * MAX_COST) {
        return Err("vectors would be no quicker on this target");
    }
    let narrower = Some((lanes / 4).max(least)).filter(|&narrower| narrower < lanes && lanes >= 8);
    Ok(Choice { plan, vectors: Some(analysis), lengths: [lanes].into_iter().chain(narrower).collect() })
}

/// For a loop that is so short that its counting matters, or that checks bounds.
fn with_scalars(func: &Function, cfg: &Cfg, found: &Loop) -> Option<Choice> {
    let plan = reading::read(func, cfg, found, Purpose::Scalars).ok()?;
    let tests = plan.guards.iter().filter(|guard| !matches!(guard, Guard::NoWrap { .. })).count();
    let length = match scalars::work(&plan).len() {
        0 => return None,
        1..=MAX_UNROLLED => UNROLLING,
        _ if tests > 1 => 1,
        _ => return None,
    };
    known_count(&plan).is_none_or(|count| count >= 4 * length).then(|| Choice {
        plan,
        vectors: None,
        lengths: vec![length],
    })
}

/// The most iterations that the constants among its bounds allow.
fn known_count(plan: &Plan) -> Option<u32> {
    let first = |id| {
        let (counter, lead) = plan.lead(id);
        let phi = Some(&plan.nodes[counter]).filter(|phi| phi.opcode == G_PHI)?;
        plan.constant(phi.first::<1>()[0])?.checked_add(lead)
    };
    let count = |guard: &Guard| match *guard {
        Guard::Compares(_, value, bound) => {
            let distance = plan.constant(bound)?.checked_sub(first(value)?)?;
            u32::try_from(distance.checked_div(plan.motions[value].step()?)?).ok()
        }
        _ => None,
    };
    plan.guards.iter().filter_map(count).min()
}

/// The number of instructions that the target makes of the vector loop, which is found by trying.
fn cost(func: &Function, plan: &Plan, analysis: &Analysis, lanes: u32, vectors: &Vectors<'_>) -> Option<u32> {
    let mut trial = Function::new(func.isa, func.symbol);
    trial.frame.features = func.frame.features;
    trial.signature = Some(Signature::new([], []));
    let mut w = Writer::new(&mut trial, plan, true);
    w.inst(G_PARAMS, &[]);
    let count = w.unknown(func.isa.word());
    let start = begin(&mut w);
    for total in lanes::write_loop(&mut w, analysis, lanes, count, &start).carried {
        w.unary(G_OPAQUE, total);
    }
    w.inst(G_RETURN, &[]);
    trial.layout = w.blocks;
    (vectors.select)(&mut trial).ok()?;
    let cfg = trial.cfg();
    let repeated = cfg.order().iter().filter(|&&block| cfg.loops().depth(block) > 0);
    let insts = repeated.flat_map(|&block| trial.insts(block));
    Some(insts.filter(|&inst| !trial.is(inst, Traits::PSEUDO)).count() as u32)
}

/// Ends the guards.
fn begin(w: &mut Writer<'_>) -> Progress {
    let word = w.func.isa.word();
    let iterations = w.constant(word, 0);
    let carried = w.plan.varying().map(|carried| w.first(carried.node)).collect();
    w.ready = Some(w.move_on());
    Progress { iterations, carried }
}

/// Returns the new blocks.
fn write(func: &mut Function, found: &Loop, Choice { plan, vectors, lengths }: &Choice) -> Vec<Block> {
    let entry = found.entries[0];
    let [skip, resume] = [func.new_block(), func.new_block()];
    let loc = func.before_terminators(found.header).loc;
    let mut w = Writer::new(func, plan, false);
    w.at.loc = loc;
    let mut count = w.count_iterations(skip);
    // A load with gaps reads on to where the next iteration's begins, so that one must run too.
    let spare = i64::from(plan.accesses.iter().any(|access| access.step > access.size));
    let is_short = w.icmp_imm(IntPredicate::Ult, count, i64::from(lengths[lengths.len() - 1]) + spare);
    w.require(is_short, false, skip);
    count = w.binary_imm(G_SUB, count, spare);
    for check in vectors.iter().flat_map(|analysis| &analysis.overlaps.checks) {
        w.check_overlap(check, lengths[0], count, skip);
    }
    for &block in &found.blocks {
        records::outdate(w.func, block, w.at);
    }
    let mut progress = begin(&mut w);
    for &length in lengths {
        progress = match vectors {
            Some(analysis) => lanes::write_loop(&mut w, analysis, length, count, &progress),
            None => scalars::write_loop(&mut w, length, count, &progress),
        };
    }

    w.at.loc = loc;
    let reached = |carried: &Carried| match plan.varying().position(|own| own.node == carried.node) {
        Some(index) => progress.carried[index],
        None => w.after(carried.node, progress.iterations),
    };
    let reached: Vec<Reg> = plan.carried.iter().map(reached).collect();
    let last = w.at.block;
    w.inst(G_BR, operands![resume]);
    w.begin(skip);
    w.inst(G_BR, operands![resume]);
    w.begin(resume);
    for (carried, reached) in plan.carried.iter().zip(reached) {
        let place = w.func.operands(carried.phi).iter().position(|&input| input == entry.into());
        let place = place.expect("the plan has its first value") - 1;
        let first = w.func.operand(carried.phi, place);
        let resumed = w.value(G_PHI, plan.nodes[carried.node].ty, operands![first, skip, reached, last]);
        w.func.operands_mut(carried.phi)[place..][..2]
            .copy_from_slice(&[Operand::Reg(resumed), resume.into()]);
    }
    w.inst(G_BR, operands![found.header]);
    let blocks = w.blocks;
    edit::retarget(func, entry, |next| if next == found.header { blocks[0] } else { next });
    blocks
}
