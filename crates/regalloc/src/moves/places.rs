//! Registers and slots, as bits of a set.

use regalloc2::{self as ra, Allocation};

/// A set of places has a bit for each register, and then for each of the first slots. Nothing is known of later slots.
pub(super) const REGISTERS: usize = 64;
pub(super) const SLOTS: usize = 64;

pub(super) type Places = u128;

/// A register or a slot, by its bit in a set.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place(pub u32);

impl Place {
    #[inline]
    pub fn of(allocation: Allocation) -> Place {
        allocation.as_reg().map_or_else(|| Place::slot(allocation.index()), Place::register)
    }

    #[inline]
    pub fn register(reg: ra::PReg) -> Place {
        Place((reg.class() as usize * REGISTERS / 2 + reg.hw_enc()) as u32)
    }

    pub fn slot(number: usize) -> Place {
        Place((REGISTERS + number) as u32)
    }

    pub fn is_register(self) -> bool {
        (self.0 as usize) < REGISTERS
    }

    #[inline]
    pub fn set(self) -> Places {
        Places::checked_shl(1, self.0).unwrap_or(0)
    }

    pub fn allocation(self) -> Allocation {
        let index = self.0 as usize;
        match index.checked_sub(REGISTERS) {
            Some(slot) => Allocation::stack(ra::SpillSlot::new(slot)),
            None if index < REGISTERS / 2 => Allocation::reg(ra::PReg::new(index, ra::RegClass::Int)),
            None => Allocation::reg(ra::PReg::new(index - REGISTERS / 2, ra::RegClass::Float)),
        }
    }
}

pub(super) fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
