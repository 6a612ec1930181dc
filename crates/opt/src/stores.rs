//! Removing the stores that nothing reads: to a stack object that is never read, or is about to go, or to bytes that the
//! same block writes again.

use crate::alias::{Access, Aliases, Base, Object, Place};
use crate::code::{graph, is_hint, marked_object};
use crate::program::Program;
use crate::records::Residents;
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Function, Result, StackSlot, Traits};

/// The most later stores that one is compared with.
const MAX_PENDING: usize = 16;

fn add(pending: &mut Vec<Place>, place: Place) {
    if pending.len() == MAX_PENDING {
        pending.remove(0);
    }
    pending.push(place);
}

pub fn remove_dead_stores(func: &mut Function, program: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let aliases = Aliases::new(func, &cfg, program);
    let mut is_read = vec![false; func.frame.objects.len()];
    for from in func.all_insts().filter_map(|inst| Access::of(func, inst)?.reads) {
        if let Object::Slot(slot) = aliases.place(func, from, None).object {
            is_read[slot.index()] = true;
        }
    }

    let mut dead = Vec::new();
    let mut overwritten = Vec::<Place>::new();
    for &block in cfg.order() {
        // Until something reads memory. An aggregate result is read as the function returns.
        let mut is_leaving = func.last(block).is_some_and(|last| func.opcode(last) == G_RETURN)
            && func.signature.as_ref().is_some_and(|signature| !signature.has_aggregates());
        overwritten.clear();
        for inst in func.insts_backward(block).filter(|&inst| !func.is(inst, Traits::TERMINATOR)) {
            if let (LIFETIME_END, Some(slot)) = (func.opcode(inst), marked_object(func, inst)) {
                let size = func.frame.objects[slot].size.try_into().ok();
                add(
                    &mut overwritten,
                    Place { object: Object::Slot(slot), base: Base::Slot(slot), offset: 0, size, class: 0 },
                );
            }
            if is_hint(func, inst) {
                continue;
            }
            let access = Access::of(func, inst);
            if let Some(access @ Access { writes: Some(to), .. }) = access {
                let place = aliases.accessed(func, to, access);
                // The reads between the two were only asked about the later one's class.
                let is_hidden_by =
                    |later: &Place| later.covers(&place) && [0, place.class].contains(&later.class);
                let is_unread = |slot: StackSlot| {
                    is_leaving || aliases.is_private(place.object) && !is_read[slot.index()]
                };
                if matches!(place.object, Object::Slot(slot) if is_unread(slot))
                    || overwritten.iter().any(is_hidden_by)
                {
                    dead.push((inst, place));
                    continue;
                }
                add(&mut overwritten, place);
            }
            if access.map_or(func.has_effect(inst), |access| access.reads.is_some()) {
                overwritten.retain(|place| !aliases.may_read(func, inst, place));
                is_leaving = false;
            }
        }
    }
    if dead.is_empty() {
        return Ok(false);
    }
    let mut residents = Residents::new(func, &program.symbols().nodes);
    for (store, place) in dead {
        if let Object::Slot(slot) = place.object {
            residents.outdate(func, store, slot, &place);
        }
        func.erase(store);
    }
    Ok(true)
}
