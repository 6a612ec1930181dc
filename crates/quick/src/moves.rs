//! Many moves that happen at once: the inputs of PHIs, the arguments of a call, or results.

use crate::values::Place;
use crate::walk::Walker;
use mirlin_mir::{Bank, Reg};

#[derive(Default)]
pub(crate) struct Moves {
    /// Each place is written once.
    pub list: Vec<(Place, Reg)>,
    /// By place: the moves that have yet to read it, and the one that has yet to write it. They are idle between uses.
    readers: Vec<u32>,
    writers: Vec<Option<u32>>,
}

impl Walker<'_> {
    /// Makes the moves of the list, and empties it. No value changes its place, and only the scratch registers are lost.
    pub fn move_all(&mut self) {
        let mut moves = std::mem::take(&mut self.buffers.moves);
        if moves
            .list
            .iter()
            .any(|&(to, reg)| self.values[reg].is_computed() && self.values[reg].place() != to)
        {
            self.move_computed(&mut moves);
        }
        for &(to, reg) in &moves.list {
            match to {
                _ if self.values[reg].is_computed() => {}
                Place::Register(register) => self.fetch(register, reg),
                Place::Slot(_) => {
                    let scratch = self.scratch(Bank::Gpr);
                    self.fetch(scratch, reg);
                    self.transfer(to, Place::Register(scratch));
                }
            }
        }
        for (to, reg) in moves.list.drain(..) {
            self.out.expect(to, reg);
        }
        self.buffers.moves = moves;
    }

    fn move_computed(&mut self, moves: &mut Moves) {
        let places = Place::Slot(self.out.buffer.func.frame.objects.next_key()).index();
        if moves.readers.len() < places {
            moves.readers.resize(places, 0);
            moves.writers.resize(places, None);
        }
        for (index, &(to, reg)) in moves.list.iter().enumerate() {
            let value = &self.values[reg];
            if value.is_computed() && value.place() != to {
                moves.readers[value.place().index()] += 1;
                moves.writers[to.index()] = Some(index as u32);
            }
        }
        for index in 0..moves.list.len() {
            let to = moves.list[index].0;
            self.move_chain(moves, to, None);
        }
        // Only cycles are left.
        for index in 0..moves.list.len() {
            let to = moves.list[index].0;
            if moves.writers[to.index()].is_some() {
                self.transfer(Place::Register(self.scratch(Bank::Fpr)), to);
                moves.readers[to.index()] = 0;
                self.move_chain(moves, to, Some(to));
            }
        }
    }

    /// Writes `to` if nothing is to read it, then the place that this read, and so on. The scratch register has `set_aside`.
    fn move_chain(&mut self, moves: &mut Moves, mut to: Place, set_aside: Option<Place>) {
        while moves.readers[to.index()] == 0
            && let Some(index) = moves.writers[to.index()].take()
        {
            let from = self.values[moves.list[index as usize].1].place();
            if Some(from) == set_aside {
                return self.transfer(to, Place::Register(self.scratch(Bank::Fpr)));
            }
            self.transfer(to, from);
            moves.readers[from.index()] -= 1;
            to = from;
        }
    }
}
