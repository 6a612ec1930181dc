//! Telling debug information where values go.

use crate::output::{Event, Trace, physical};
use crate::survey::Survey;
use crate::values::Place;
use mirlin_mir::debug::{Fact, FactKind, Location, Salvage};
use mirlin_mir::{Function, Operand, Reg};
use mirlin_target::Context;
use std::collections::BTreeSet;

fn named_values(locations: &[Location]) -> impl Iterator<Item = Reg> + '_ {
    locations.iter().flat_map(Location::terms).flatten().filter_map(|term| term.reg())
}

/// Whether the location of a variable depends on the allocator. Unoptimised C has all its variables in the frame.
pub(crate) fn names_computed_values(func: &Function, survey: &Survey) -> bool {
    func.debug
        .as_ref()
        .is_some_and(|debug| named_values(&debug.locations).any(|reg| survey.values[reg].is_computed()))
}

/// Gives `listing` the debug information of `input`.
pub(crate) fn describe(
    input: &Function,
    cx: &Context<'_>,
    survey: &Survey,
    trace: &Trace,
    listing: &mut Function,
) {
    let Some(mut debug) = input.debug.clone() else { return };
    // What control cannot reach has no start, and may have been erased.
    let origin = |reg: Reg| {
        let value = &survey.values[reg];
        input.def(reg).filter(|_| value.start != 0).map(|def| (def, value.is_computed()))
    };
    Salvage { func: input, symbols: cx.symbols, origin: &origin, on_entry: &|_| None }.apply(&mut debug);
    for term in debug.terms_mut().flatten() {
        if let Operand::Long(_) = term {
            *term = listing.integer(input.int_word(*term, 0) as i64);
        }
    }

    let named: BTreeSet<_> = named_values(&debug.locations).collect();
    let operand = |place: Place| match place {
        Place::Register(register) => physical(input.isa, register).map_or(Operand::NoReg, Operand::Phys),
        Place::Slot(slot) => slot.into(),
    };
    let mut last = None;
    for &(block, event) in trace.iter().take_while(|_| !named.is_empty()) {
        let fact = match event {
            Event::Runs(inst) => {
                last = Some(inst);
                continue;
            }
            Event::Reads(..) => continue,
            Event::Defines(place, value) => Fact::new(FactKind::Holds, &[operand(place), value.into()]),
            Event::Moves { to, from } => Fact::new(FactKind::Moves, &[operand(to), operand(from)]),
        };
        match last.filter(|&inst| listing.block_of(inst) == block) {
            Some(inst) => debug.facts[inst].push(fact),
            None => debug.entry_facts[block].push(fact),
        }
    }
    listing.debug = Some(debug);
}
