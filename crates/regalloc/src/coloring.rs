//! Stack coloring: objects that are never alive at once share a slot.
//!
//! An object is alive from a `LIFETIME_START` to the next `LIFETIME_END`. So of two that are alive at once, one was
//! alive at a start of the other, and only the starts need be looked at. The objects that may be alive at each come
//! from forward data flow. Then the largest objects choose first, and each takes the first slot that is free for it.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, solve_forward};
use mirlin_mir::debug::{Trie, Tries};
use mirlin_mir::op::*;
use mirlin_mir::{Block, Frame, Function, Inst, Operand, Result, StackSlot};
use mirlin_target::Context;

/// Where thousands of objects are alive at once, their conflicts grow with the square. So a function may have this
/// many, and so many more for each instruction. An object that starts after those are spent keeps its own slot.
const CONFLICTS: usize = 1 << 16;
const CONFLICTS_PER_INSTRUCTION: usize = 32;

/// For each object that may share a slot: those that it must not share with.
type Conflicts = SecondaryMap<StackSlot, Option<Vec<StackSlot>>>;

/// Needs generic MIR. Gives a function with no lifetime markers.
pub fn color_stack(func: &mut Function, cx: &Context<'_>) -> Result<()> {
    if func.frame.objects.is_empty() {
        return Ok(());
    }
    let survey = Survey::new(func);
    // A `longjmp` takes a path that the graph does not show.
    let has_hidden_edges = func.frame.exposes_returns_twice || survey.has_setjmp;
    if cx.optimize && !survey.markers.is_empty() && func.frame.objects.len() > 1 && !has_hidden_edges {
        let conflicts = find_conflicts(func, &survey);
        let hosts = choose_hosts(&mut func.frame, &conflicts);
        rename(func, &survey.uses, |slot| hosts[slot].unwrap_or(slot));
    }
    for marker in survey.markers {
        func.erase(marker);
    }
    Ok(())
}

#[derive(Default)]
struct Survey {
    markers: Vec<Inst>,
    /// The other instructions that name an object.
    uses: Vec<Inst>,
    has_setjmp: bool,
    inst_count: usize,
}

impl Survey {
    fn new(func: &Function) -> Survey {
        let mut survey = Survey::default();
        for inst in func.all_insts() {
            survey.inst_count += 1;
            survey.has_setjmp |= func.opcode(inst) == G_SETJMP;
            if func.is_lifetime_marker(inst) {
                survey.markers.push(inst);
            } else if slots_of(func, inst).next().is_some() {
                survey.uses.push(inst);
            }
        }
        survey
    }
}

fn slots_of(func: &Function, inst: Inst) -> impl Iterator<Item = StackSlot> + '_ {
    func.operands(inst).iter().filter_map(|operand| match *operand {
        Operand::Stack(slot) => Some(slot),
        _ => None,
    })
}

/// The objects that are started and used, and only through their addresses. A stack map may name one that is dead.
fn candidates(func: &Function, cfg: &Cfg, survey: &Survey) -> SecondaryMap<StackSlot, bool> {
    let mut is_started = SecondaryMap::<StackSlot, bool>::new();
    let mut is_used = is_started.clone();
    let mut is_pinned = is_started.clone();
    for &inst in
        survey.markers.iter().chain(&survey.uses).filter(|&&inst| cfg.is_reachable(func.block_of(inst)))
    {
        for slot in slots_of(func, inst) {
            match func.opcode(inst) {
                LIFETIME_START => is_started[slot] = true,
                LIFETIME_END => {}
                G_FRAME_INDEX => is_used[slot] = true,
                _ => is_pinned[slot] = true,
            }
        }
    }
    let mut candidates = SecondaryMap::new();
    for (slot, object) in &func.frame.objects {
        candidates[slot] = is_started[slot] && is_used[slot] && !is_pinned[slot] && !object.fixed;
    }
    candidates
}

fn find_conflicts(func: &mut Function, survey: &Survey) -> Conflicts {
    let cfg = func.cfg();
    let func = &*func;
    let candidates = candidates(func, &cfg, survey);
    let mut by_block = SecondaryMap::<Block, Vec<(StackSlot, bool)>>::new();
    for &inst in &survey.markers {
        let slots = slots_of(func, inst).filter(|&slot| candidates[slot]);
        by_block[func.block_of(inst)].extend(slots.map(|slot| (slot, func.opcode(inst) == LIFETIME_START)));
    }
    let markers = |block: Block| by_block[block].iter().copied();
    let mut sets = Tries::new(func.frame.objects.len(), true);
    let through = |sets: &mut Tries, block: Block, alive: &mut Trie| {
        for (slot, starts) in markers(block) {
            sets.set(alive, slot.as_u32(), starts.into());
        }
    };
    let ends =
        solve_forward(&cfg, &mut sets, Trie::EMPTY, through, |sets, &a, &b| sets.join(a, b, &mut u32::max));

    let mut conflicts = Conflicts::new();
    for (slot, _) in candidates.iter().filter(|(_, is_candidate)| **is_candidate) {
        conflicts[slot] = Some(Vec::new());
    }
    let mut budget = CONFLICTS + CONFLICTS_PER_INSTRUCTION * survey.inst_count;
    for (&block, [mut alive, _]) in cfg.order().iter().zip(ends) {
        for (slot, starts) in markers(block) {
            if starts && budget == 0 {
                conflicts[slot] = None;
            } else if starts {
                sets.differences(alive, Trie::EMPTY, &mut |other, _, _| {
                    budget = budget.saturating_sub(1);
                    let other = StackSlot::from_u32(other);
                    for (one, another) in [(slot, other), (other, slot)] {
                        if let Some(list) = &mut conflicts[one] {
                            list.push(another);
                        }
                    }
                });
            }
            sets.set(&mut alive, slot.as_u32(), starts.into());
        }
    }
    conflicts
}

/// For each object that may share, the one whose slot it has. That slot is made to suit all its guests.
fn choose_hosts(frame: &mut Frame, conflicts: &Conflicts) -> SecondaryMap<StackSlot, Option<StackSlot>> {
    let mut order: Vec<_> =
        conflicts.iter().filter_map(|(slot, list)| Some((slot, list.as_ref()?))).collect();
    order.sort_by_key(|&(slot, _)| std::cmp::Reverse(frame.objects[slot].size));
    let mut hosts = SecondaryMap::<StackSlot, Option<StackSlot>>::new();
    let mut closed_to = hosts.clone();
    let mut opened = Vec::new();
    for (slot, others) in order {
        for host in others.iter().filter_map(|&other| hosts[other]) {
            closed_to[host] = Some(slot);
        }
        let host = opened.iter().copied().find(|&host| closed_to[host] != Some(slot)).unwrap_or_else(|| {
            opened.push(slot);
            slot
        });
        hosts[slot] = Some(host);
        let guest = frame.objects[slot];
        let shared = &mut frame.objects[host];
        shared.align = shared.align.max(guest.align);
        shared.buffer = shared.buffer.max(guest.buffer);
    }
    hosts
}

fn rename(func: &mut Function, uses: &[Inst], host_of: impl Fn(StackSlot) -> StackSlot) {
    let rename = |operand: &mut Operand| {
        if let Operand::Stack(slot) = operand {
            *slot = host_of(*slot);
        }
    };
    for &inst in uses {
        if func.opcode(inst) == G_FRAME_INDEX {
            func.inputs_mut(inst).iter_mut().for_each(rename);
        }
    }
    if let Some(debug) = &mut func.debug {
        debug.terms_mut().flatten().for_each(rename);
        for point in debug.points.iter_mut() {
            point.writes = point.writes.map(&host_of);
        }
    }
}
