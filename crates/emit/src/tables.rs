//! The tables of traps and of stack maps. Each is a run of records in 32-bit words, so a linker can join them. The first
//! word of a record is the distance from itself to a place in the code.
//!
//! | Section | The place | The other words |
//! |---|---|---|
//! | `mirlin_traps` | An instruction that may trap | Its size, the code, the source location |
//! | `mirlin_stack_maps` | Where a call returns to | A count, and that many offsets from the frame pointer |

use crate::sections::Role;
use mirlin_mir::{EntityRef, Function, Operand, StackSlot};
use mirlin_target::Target;

// The names are C identifiers, so that a linker defines `__start_` and `__stop_` symbols for them.
pub const TRAP_SECTION: &str = "mirlin_traps";
pub const STACK_MAP_SECTION: &str = "mirlin_stack_maps";

pub(crate) struct Record {
    pub role: Role,
    /// From the start of the instruction to the place.
    pub distance: u32,
    pub words: Vec<u32>,
}

impl Record {
    /// The record of an instruction of `size` bytes, if it has one.
    #[inline]
    pub fn of(func: &Function, target: &Target, operands: &[Operand], size: u32) -> Option<Record> {
        let mut notes = operands.iter().rev().take_while(|operand| operand.is_trailing());
        notes.find_map(|&note| match note {
            Operand::Trap(trap) => Some(Record {
                role: Role::Traps,
                distance: 0,
                words: vec![size, trap.code.into(), trap.location],
            }),
            Operand::StackMap(slots) => Some(Record::of_call(func, target, size, func.words(slots))),
            _ => None,
        })
    }

    fn of_call(func: &Function, target: &Target, size: u32, slots: &[u64]) -> Record {
        // The two words of the frame record lie between the frame pointer and the top of the frame.
        let top = 2 * i64::from(func.isa.word().bytes());
        let offset = |&slot: &u64| (top + func.frame.objects[StackSlot::new(slot as usize)].offset) as u32;
        Record {
            role: Role::StackMaps,
            distance: size + target.encoder.empty_slot().len() as u32,
            words: [slots.len() as u32].into_iter().chain(slots.iter().map(offset)).collect(),
        }
    }
}
