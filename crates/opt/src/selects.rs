//! A branch around a few cheap instructions becomes selects, which the processor cannot mispredict.

use crate::code::{cannot_fault, cost, end_with_jump, graph, marked_object, one_way, two_way};
use crate::flow::merge_blocks;
use crate::program::Program;
use crate::records;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Domain, Emit, FloatPredicate, Function, Inst, Operand, Reg, Result, Slot, StackSlot,
};
use rustc_hash::FxHashSet;

/// The most that both arms and the selects may cost together.
const MAX_COST: u32 = 4;
/// A join with more ways in is left alone, so that editing its PHIs stays cheap.
const MAX_WAYS: usize = 8;
/// Each iteration takes one level of nesting.
const ITERATIONS: usize = 3;

pub fn form_selects(func: &mut Function, _: &mut Program) -> Result<bool> {
    let mut changed = false;
    for _ in 0..ITERATIONS {
        let cfg = graph(func);
        if cfg.order().iter().filter(|&&block| convert(func, &cfg, block).is_some()).count() == 0 {
            break;
        }
        let cfg = graph(func);
        merge_blocks(func, &cfg);
        changed = true;
    }
    Ok(changed)
}

fn is_float(func: &Function, inst: Inst) -> bool {
    func.desc(inst).slots.iter().any(|slot| matches!(slot, Slot::Value(Domain::Float, _)))
}

/// Whether `condition` chooses the lesser or the greater of two floats. No other choice of floats is cheap on every target.
fn is_extreme(func: &Function, condition: Reg, values: [Reg; 2]) -> bool {
    func.def_with(condition, G_FCMP).map(|compare| func.fcmp(compare)).is_some_and(|(predicate, a, b)| {
        matches!(predicate, FloatPredicate::Olt | FloatPredicate::Ogt) && [[a, b], [b, a]].contains(&values)
    })
}

fn convert(func: &mut Function, cfg: &Cfg, block: Block) -> Option<()> {
    let (condition, targets) = two_way(func, block)?;
    let is_word = |reg: Reg| !func.ty(reg).is_vector() && func.ty(reg).bits() <= func.isa.pointer_bits;
    let is_cheap = |inst: Inst| {
        let is_slow = matches!(func.opcode(inst), G_UDIV | G_SDIV | G_UREM | G_SREM | G_GLOBAL_VALUE)
            || is_float(func, inst);
        func.is_record(inst)
            || matches!(func.opcode(inst), G_BR | LIFETIME_END)
            || cannot_fault(func, inst)
                && !is_slow
                && func.operands(inst).iter().filter_map(|operand| operand.reg()).all(is_word)
    };
    let is_arm = |&arm: &Block| {
        let data = func.blocks[arm];
        cfg.preds(arm).len() == 1
            && !data.cold
            && data.label.is_none()
            && one_way(func, arm).is_some()
            && func.insts(arm).all(is_cheap)
    };
    let arms = targets.map(|target| Some(target).filter(is_arm));
    let [join, other] =
        [0, 1].map(|side| arms[side].and_then(|arm| one_way(func, arm)).unwrap_or(targets[side]));
    if join != other || targets[0] == targets[1] || cfg.preds(join).len() > MAX_WAYS || join == block {
        return None;
    }
    let ways = arms.map(|arm| arm.unwrap_or(block));
    let phis: Vec<_> = func
        .phis(join)
        .map(|phi| Some((phi, [func.phi_input(phi, ways[0])?, func.phi_input(phi, ways[1])?])))
        .collect::<Option<_>>()?;
    let differing = || phis.iter().map(|phi| phi.1).filter(|values| values[0] != values[1]);
    let work: u32 = arms.iter().flatten().flat_map(|&arm| func.insts(arm)).map(|inst| cost(func, inst)).sum();
    let is_integer = |value: Reg| {
        let makes_float =
            |def: Inst| matches!(func.desc(def).slots.first(), Some(Slot::Value(Domain::Float, _)));
        is_word(value) && !func.def(value).is_some_and(makes_float)
    };
    let suits = |values: [Reg; 2]| {
        values.into_iter().all(is_integer) || is_word(values[0]) && is_extreme(func, condition, values)
    };
    if work + differing().count() as u32 > MAX_COST || !differing().all(suits) {
        return None;
    }
    // A caller will test a result that may be null. Once that is inlined, the branch here decides the test.
    let is_null = |value: Reg| func.ty(value).is_pointer() && func.constant_value(value) == Some(0);
    if func.last(join).is_some_and(|last| func.opcode(last) == G_RETURN) && differing().flatten().any(is_null)
    {
        return None;
    }

    let at = func.before_terminators(block);
    // An object that only one arm ends may be alive at the join as it is, so that marker says nothing.
    let [first, second] = arms.map(|arm| {
        arm.iter().flat_map(|&arm| func.insts(arm)).filter_map(|inst| marked_object(func, inst)).collect()
    });
    let mut ended: FxHashSet<StackSlot> = FxHashSet::intersection(&first, &second).copied().collect();
    for arm in arms.into_iter().flatten() {
        records::forget(func, arm, at);
        while let Some(inst) = func.first(arm).filter(|&inst| func.opcode(inst) != G_BR) {
            if marked_object(func, inst).is_some_and(|slot| !ended.remove(&slot)) {
                func.erase(inst);
                continue;
            }
            func.move_to(inst, at);
            func.set_loc(inst, at.loc);
        }
    }
    for (phi, [yes, no]) in phis {
        let value = if yes == no { yes } else { func.cursor(at).select(condition, yes, no) };
        let others = func.phi_inputs(phi).filter(|input| !ways.contains(&input.1));
        let pairs = others.chain([(value, block)]).flat_map(|(value, from)| [value.into(), from.into()]);
        let operands: Vec<Operand> = [func.operand(phi, 0)].into_iter().chain(pairs).collect();
        func.replace(phi, G_PHI, &operands);
    }
    end_with_jump(func, block, join);
    Some(())
}
