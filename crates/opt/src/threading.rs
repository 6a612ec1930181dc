//! Where the way into a small block decides its branch, that way gets a copy of the block without the branch.
//! This is how `a && b`, a flag that an inlined call returns, and a front end's clean-up code come apart.

use crate::code::{block_cost, end_with_jump, graph, has_plain_edges, holds, is_reentered, two_way};
use crate::duplicate::{Duplicator, can_duplicate};
use crate::program::Program;
use crate::records;
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, IntPredicate, Operand, Reg, Result, edit};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most that a block may cost beside its test, and the most copies that are made of it.
const MAX_COST: u32 = 6;
const MAX_COPIES: usize = 16;

/// The predecessors that get one copy of a block, and where that goes. With no target it keeps its test.
struct Thread {
    block: Block,
    from: Vec<Block>,
    target: Option<Block>,
}

/// How a block chooses its successor by the value of one of its PHIs.
enum Test {
    Bit([Block; 2]),
    Compare(IntPredicate, i64, [Block; 2]),
    Switch(FxHashMap<i64, Operand>, Operand),
}

fn comparison(func: &Function, condition: Reg) -> Option<(IntPredicate, Reg, i64)> {
    let (predicate, a, b) = func.icmp(func.def_with(condition, G_ICMP)?);
    Some((predicate, a, func.constant_value(b)?))
}

impl Test {
    fn of(func: &Function, block: Block) -> Option<(Inst, Test)> {
        let phi = |reg: Reg| func.def_with(reg, G_PHI).filter(|&phi| func.block_of(phi) == block);
        if let Some((condition, targets)) = two_way(func, block) {
            return match comparison(func, condition) {
                Some((predicate, value, number)) => {
                    Some((phi(value)?, Test::Compare(predicate, number, targets)))
                }
                None => Some((phi(condition)?, Test::Bit(targets))),
            };
        }
        let switch = func.last(block).filter(|&last| func.opcode(last) == G_SWITCH)?;
        let phi = phi(func.reg(switch, 0))?;
        let operands = func.operands(switch);
        Some((
            phi,
            Test::Switch(
                operands[2..]
                    .chunks_exact(2)
                    .filter_map(|case| Some((func.value_of(case[0])?, case[1])))
                    .collect(),
                operands[1],
            ),
        ))
    }

    /// Where `block` goes when its PHI takes `value` from the predecessor `from`.
    fn target(&self, func: &Function, block: Block, value: Reg, from: Block) -> Option<Block> {
        let number = func.constant_value(value);
        let earlier = two_way(func, from).filter(|(_, [yes, no])| yes != no);
        let (outcome, targets) = match *self {
            Test::Switch(ref cases, default) => {
                return cases.get(&number?).unwrap_or(&default).block();
            }
            Test::Bit(targets) if let Some(number) = number => (number & 1 == 1, targets),
            Test::Bit(targets) => (earlier.filter(|earlier| earlier.0 == value)?.1[0] == block, targets),
            Test::Compare(predicate, bound, targets) if let Some(number) = number => {
                (holds(predicate, number, bound), targets)
            }
            Test::Compare(predicate, bound, targets) => {
                let (condition, [yes, _]) = earlier?;
                let (tested, ..) =
                    comparison(func, condition).filter(|test| (test.1, test.2) == (value, bound))?;
                let known = if yes == block { tested } else { tested.opposite() };
                ([predicate, predicate.opposite()].contains(&known).then_some(known == predicate)?, targets)
            }
        };
        let [yes, no] = targets;
        Some(if outcome { yes } else { no })
    }
}

pub fn thread_jumps(func: &mut Function, _: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let mut threads = Vec::<Thread>::new();
    let mut is_threaded = SecondaryMap::<Block, bool>::new();
    for &block in cfg.order().iter().filter(|&&block| cfg.preds(block).len() > 1) {
        let Some((phi, test)) = Test::of(func, block) else { continue };
        let cost = block_cost(func, block)
            - func.terminators(block).map(|inst| crate::code::cost(func, inst)).sum::<u32>();
        if cost > MAX_COST + 1 || is_reentered(&cfg, block) || !can_duplicate(func, block) {
            continue;
        }
        let first = threads.len();
        for (value, from) in func.phi_inputs(phi).filter(|input| has_plain_edges(func, input.1)) {
            let target = test.target(func, block, value, from);
            // A comparison is better branched on where it is made than kept as a bit.
            let is_test = cost == 0
                && matches!(test, Test::Bit(_))
                && func.def_with(value, G_ICMP).or(func.def_with(value, G_FCMP)).is_some();
            let own = &mut threads[first..];
            let count = own.len();
            match own.iter_mut().find(|thread| target.is_some() && thread.target == target) {
                Some(thread) => thread.from.push(from),
                None if (target.is_some() || is_test) && count < MAX_COPIES => {
                    threads.push(Thread { block, from: vec![from], target })
                }
                None => {}
            }
        }
        is_threaded[block] = threads.len() > first;
    }

    // Later blocks go first, so a copy of an earlier one has the edges that were moved.
    let mut duplicator = Duplicator::default();
    let mut moved = FxHashMap::<Block, FxHashMap<Block, Block>>::default();
    for &block in
        cfg.order().iter().filter(|&&block| is_threaded[block] && func.debug.is_some()).collect::<Vec<_>>()
    {
        for &next in cfg.succs(block).iter().filter(|&&next| cfg.preds(next).len() == 1) {
            records::repeat(func, block, next);
        }
    }
    let follow = |func: &mut Function, from: Block, moves: &FxHashMap<Block, Block>| {
        edit::retarget(func, from, |next| moves.get(&next).copied().unwrap_or(next));
    };
    for Thread { block, from, target } in threads.into_iter().rev() {
        let ways: FxHashSet<_> = from.iter().copied().collect();
        let copy = duplicator.copy(func, block, from[from.len() - 1], |way| ways.contains(&way));
        if let Some(target) = target {
            end_with_jump(func, copy, target);
        }
        if let Some(moves) = moved.get(&block) {
            follow(func, copy, moves);
        }
        for from in from {
            moved.entry(from).or_default().insert(block, copy);
        }
    }
    for (&from, moves) in moved.iter() {
        follow(func, from, moves);
    }
    duplicator.finish(func)
}
