//! Which values are needed in lanes, and how wide those must be. C computes bytes in 32 bits, where 8 or 16 often do.

use super::plan::{Id, Motion, Node, Plan};
use cranelift_entity::SecondaryMap;
use mirlin_mir::op::*;

/// The bits in a lane of each value, or zero if no vector of it is needed. Only its low bits may be right, as many as are used.
pub(super) type Widths = SecondaryMap<Id, u32>;

pub(super) fn find(plan: &Plan) -> Widths {
    let mut used = SecondaryMap::<Id, u32>::new();
    let bits = |id: Id| plan.nodes[id].ty.bits();
    for access in plan.accesses.iter().filter(|access| access.is_store) {
        used[access.node] = bits(access.node);
    }
    for carried in plan.varying() {
        used[carried.next] = bits(carried.next);
    }
    let mut widths = Widths::new();
    for (id, node) in plan.nodes.iter().rev() {
        if used[id] == 0 {
            continue;
        }
        widths[id] = node.ty.bits();
        if plan.motions[id] != Motion::Varying || matches!(node.opcode, G_LOAD | G_PHI) {
            continue;
        }
        let narrowed = narrowing(plan, node, used[id]);
        if let Some((own, _)) = narrowed {
            widths[id] = own.next_power_of_two().max(8).min(node.ty.bits());
        }
        for input in node.values() {
            used[input] = used[input].max(narrowed.map_or(u32::MAX, |(_, inputs)| inputs).min(bits(input)));
        }
    }
    widths
}

/// If the low `used` bits of `node` come from the low bits of its inputs: the bits to compute in, and how many of the inputs' matter.
pub(super) fn narrowing(plan: &Plan, node: &Node, used: u32) -> Option<(u32, u32)> {
    let amount = || {
        plan.constant(node.first::<2>()[1])
            .filter(|by| (0..node.ty.bits().into()).contains(by))
            .map(|by| by as u32)
    };
    match node.opcode {
        _ if !node.ty.is_scalar() => None,
        G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_TRUNC | G_ZEXT | G_SEXT => Some((used, used)),
        G_SELECT if plan.nodes[node.first::<1>()[0]].ty.bits() == 1 => Some((used, used)),
        G_SHL => Some((used.max(amount()? + 1), used)),
        G_LSHR | G_ASHR => {
            Some(used + amount()?).filter(|&bits| bits <= node.ty.bits()).map(|bits| (bits, bits))
        }
        _ => None,
    }
}
