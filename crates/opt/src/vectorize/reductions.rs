//! Values that a loop gathers into one, such as a sum. Each lane can gather its own, if the order does not matter.

use super::plan::{Carried, Id, Plan};
use super::widths::Widths;
use crate::Obstacle;
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;
use mirlin_mir::{InstFlags, Opcode};

const RECURRENCE: Obstacle = "an iteration needs a value from the one before";

/// An operation, the one that applies it across a vector, and the value that changes nothing. Without one, any input will do.
const KINDS: [(Opcode, Opcode, Option<i64>); 13] = [
    (G_ADD, G_VECREDUCE_ADD, Some(0)),
    (G_MUL, G_VECREDUCE_MUL, Some(1)),
    (G_XOR, G_VECREDUCE_XOR, Some(0)),
    (G_AND, G_VECREDUCE_AND, None),
    (G_OR, G_VECREDUCE_OR, None),
    (G_SMIN, G_VECREDUCE_SMIN, None),
    (G_SMAX, G_VECREDUCE_SMAX, None),
    (G_UMIN, G_VECREDUCE_UMIN, None),
    (G_UMAX, G_VECREDUCE_UMAX, None),
    (G_FADD, G_VECREDUCE_SEQ_FADD, Some(0)),
    (G_FMUL, G_VECREDUCE_SEQ_FMUL, Some(1)),
    (G_FMINIMUM, G_VECREDUCE_FMINIMUM, None),
    (G_FMAXIMUM, G_VECREDUCE_FMAXIMUM, None),
];

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub carried: Carried,
    pub operation: Opcode,
    pub across: Opcode,
    pub identity: Option<i64>,
}

/// Every carried value must be linear, or one of these.
pub(super) fn find(plan: &Plan, widths: &Widths) -> Result<Vec<Reduction>, Obstacle> {
    plan.varying().map(|&carried| recognize(plan, widths, carried)).collect()
}

fn recognize(plan: &Plan, widths: &Widths, carried: Carried) -> Result<Reduction, Obstacle> {
    let bits = plan.nodes[carried.node].ty.bits();
    // The values that are what has been gathered so far.
    let mut is_partial = SecondaryMap::<Id, bool>::new();
    is_partial[carried.node] = true;
    let mut operation = None;
    let mut is_resized = false;
    for (id, node) in plan.nodes.iter().filter(|&(id, _)| widths[id] > 0) {
        let places: Vec<_> = node
            .values()
            .enumerate()
            .filter(|&(_, input)| is_partial[input])
            .map(|(place, _)| place)
            .collect();
        if places.is_empty() {
            continue;
        }
        is_partial[id] = true;
        let own = match (node.opcode, &places[..]) {
            (G_SELECT, [1, 2]) => continue,
            (G_ZEXT | G_SEXT | G_TRUNC, _) if node.ty.bits() >= bits => {
                is_resized = true;
                continue;
            }
            (G_SUB, [0]) => G_ADD,
            (G_FSUB, [0]) | (G_FMA, [2]) => G_FADD,
            (opcode, [_]) => opcode,
            _ => return Err(RECURRENCE),
        };
        if matches!(own, G_FADD | G_FMUL) && !node.flags.contains(InstFlags::REASSOCIATE) {
            return Err("floats would be gathered in another order, which needs the flag 'reassoc'");
        }
        if operation.replace(own).is_some_and(|earlier| earlier != own) {
            return Err(RECURRENCE);
        }
    }
    let &(operation, across, identity) =
        KINDS.iter().find(|kind| Some(kind.0) == operation).ok_or(RECURRENCE)?;
    let feeds_another = plan.carried.iter().any(|other| other.node != carried.node && is_partial[other.next]);
    let needs_all_bits = !matches!(operation, G_ADD | G_MUL | G_XOR | G_AND | G_OR);
    let is_short_float = matches!(operation, G_FADD | G_FMUL) && bits < 32;
    if !is_partial[carried.next] || feeds_another || is_resized && needs_all_bits || is_short_float {
        return Err(RECURRENCE);
    }
    Ok(Reduction { carried, operation, across, identity })
}
