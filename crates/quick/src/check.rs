//! The checker. It follows which value is in each register and slot along every path of the finished code, knowing only what
//! the instruction table says is overwritten. Each input must then be where the allocator took it to be.

use crate::output::{Event, Trace, all_registers, units_of};
use crate::values::Place;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, UnitEffects, solve_forward};
use mirlin_mir::debug::{Trie, Tries};
use mirlin_mir::{Block, Error, Function, Reg, Result, Units};
use mirlin_target::assembler::Register;

/// One more than the number of the value in each place, or zero.
#[derive(Clone, PartialEq)]
struct Contents {
    registers: [u32; Register::COUNT],
    slots: Trie,
}

struct Checker<'a> {
    func: &'a Function,
    events: SecondaryMap<Block, Vec<Event>>,
    units: Vec<Units>,
    tries: Tries,
}

impl Checker<'_> {
    /// Returns the first input that is not in its place.
    fn through(&mut self, block: Block, contents: &mut Contents) -> Option<(Place, Reg)> {
        let mut missing = None;
        for &event in &self.events[block] {
            let get = |place: Place| match place {
                Place::Register(register) => contents.registers[register.index()],
                Place::Slot(slot) => self.tries.get(contents.slots, slot.as_u32()),
            };
            let (place, number) = match event {
                Event::Defines(place, value) => (place, value.as_u32() + 1),
                Event::Moves { to, from } => (to, get(from)),
                Event::Reads(place, value) => {
                    if get(place) != value.as_u32() + 1 {
                        missing.get_or_insert((place, value));
                    }
                    continue;
                }
                Event::Runs(inst) => {
                    let written = UnitEffects::of(self.func, inst).writes;
                    for (number, units) in contents.registers.iter_mut().zip(&self.units) {
                        if units & written != 0 {
                            *number = 0;
                        }
                    }
                    continue;
                }
            };
            match place {
                Place::Register(register) => contents.registers[register.index()] = number,
                Place::Slot(slot) => self.tries.set(&mut contents.slots, slot.as_u32(), number),
            }
        }
        missing
    }
}

/// A value that is made again in a loop leaves no stale copy: the first way into the loop has none, so the join drops it.
pub(crate) fn assignments(func: &Function, trace: &Trace) -> Result<()> {
    let mut checker = Checker {
        func,
        events: SecondaryMap::new(),
        units: all_registers().map(|register| units_of(func.isa, register)).collect(),
        tries: Tries::new(func.frame.objects.len(), false),
    };
    for &(block, event) in trace {
        checker.events[block].push(event);
    }
    let cfg = Cfg::new(func);
    let on_entry = Contents { registers: [0; Register::COUNT], slots: Trie::EMPTY };
    let through =
        |checker: &mut Checker<'_>, block, contents: &mut Contents| _ = checker.through(block, contents);
    let ends = solve_forward(&cfg, &mut checker, on_entry, through, |checker, a, b| Contents {
        registers: std::array::from_fn(
            |at| if a.registers[at] == b.registers[at] { a.registers[at] } else { 0 },
        ),
        slots: checker.tries.join(a.slots, b.slots, &mut |_, _| 0),
    });
    for (&block, [mut contents, _]) in cfg.order().iter().zip(ends) {
        if let Some((place, value)) = checker.through(block, &mut contents) {
            return Err(Error::bug(format!(
                "the allocation is wrong: in {block}, {value} is not in {place:?}"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use mirlin_mir::{Bank, EntityRef, text};

    #[test]
    fn a_value_that_one_path_overwrites_is_missed_at_the_join() {
        let body = "name: f\nbody: |\n  bb.0:\n    JCC_1 %bb.2, 4\n  bb.1:\n    $eax = MOV32ri 1\n  bb.2:\n    RET64\n";
        let no_ir = |_: mirlin_mir::Source<'_>, _| unreachable!("the text has no LLVM IR");
        let module =
            text::parse_module(mirlin_mir::Source::new("f", body), &mirlin_x86_64::ISA, &no_ir).unwrap();
        let func = &module.functions[0];
        let check = |number: u8| {
            let place = Place::Register(Register::new(Bank::Gpr, number));
            let value = Reg::new(7);
            let overwrite = Event::Runs(func.first(func.layout[1]).unwrap());
            let events = [Event::Defines(place, value), overwrite, Event::Reads(place, value)];
            assignments(func, &func.layout.iter().copied().zip(events).collect())
        };
        assert!(
            check(0).unwrap_err().message().starts_with("the allocation is wrong: in %bb.2, %7 is not in")
        );
        assert!(check(1).is_ok());
    }
}
