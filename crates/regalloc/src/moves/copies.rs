//! What is known, at one point, of the slots that registers repeat.

use super::places::{Place, REGISTERS, SLOTS, members};
use super::steps::Step;

/// The slot that each register is a copy of.
#[derive(Clone, Copy)]
pub(super) struct Copies {
    /// The registers that are a copy of any.
    pub known: u64,
    pub slots: [u8; REGISTERS],
}

impl Copies {
    pub const NONE: Copies = Copies { known: 0, slots: [0; REGISTERS] };

    /// The slot whose value is in `place`.
    #[inline]
    fn source(&self, place: Place) -> Option<u8> {
        match place.0 as usize {
            reg @ ..REGISTERS => (self.known >> reg & 1 != 0).then(|| self.slots[reg]),
            slot => (slot < REGISTERS + SLOTS).then(|| (slot - REGISTERS) as u8),
        }
    }

    /// A register other than those `avoided` that has what is in the slot `place`, or else `place`.
    #[inline]
    pub fn nearest(&self, place: Place, avoided: u64) -> Place {
        let Some(slot) = self.source(place).filter(|_| !place.is_register()) else { return place };
        members(self.known & !avoided)
            .find(|&reg| self.slots[reg] == slot)
            .map_or(place, |reg| Place(reg as u32))
    }

    #[inline]
    fn forget(&mut self, written: Place) {
        if written.is_register() {
            self.known &= !(1 << written.0);
        } else if let Some(slot) = self.source(written) {
            for reg in members(self.known) {
                self.known &= !(u64::from(self.slots[reg] == slot) << reg);
            }
        }
    }

    #[inline]
    fn note(&mut self, reg: Place, slot: Option<u8>) {
        if let Some(slot) = slot {
            self.known |= 1 << reg.0;
            self.slots[reg.0 as usize] = slot;
        }
    }

    /// Takes a step. Returns false if that is a move which changes nothing.
    #[inline(always)]
    pub fn take(&mut self, step: Step) -> bool {
        match step {
            Step::Work { writes, .. } => self.known &= !writes,
            Step::Output(to) => self.forget(to),
            Step::Move { from, to, .. } => {
                let source = self.source(from);
                if source.is_some() && source == self.source(to) {
                    return false;
                }
                self.forget(to);
                if to.is_register() {
                    self.note(to, source);
                } else if from.is_register() {
                    self.note(from, self.source(to));
                }
            }
            Step::Input { .. } | Step::Dropped => {}
        }
        true
    }

    pub fn keep_shared(&mut self, other: &Copies) {
        self.known &= other.known;
        for reg in members(self.known) {
            self.known &= !(u64::from(self.slots[reg] != other.slots[reg]) << reg);
        }
    }
}
