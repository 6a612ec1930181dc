//! Memory, byte by byte: what it holds at first, and what one function reads and writes of it.

use super::Lane;
use crate::term::{Name, Term};

/// What memory holds when a function is called. Both sides of a claim share one.
#[derive(Default)]
pub struct Initial {
    /// Each address that has been read, with its byte.
    pub bytes: Vec<(Term, Term)>,
}

impl Initial {
    fn read(&mut self, address: Term) -> Term {
        if let Some(&(_, byte)) = self.bytes.iter().find(|known| known.0 == address) {
            return byte;
        }
        let own = Term::variable(Name("byte", self.bytes.len()), 8);
        let byte = self.bytes.iter().fold(own, |own, &(other, byte)| address.equals(other).choose(byte, own));
        self.bytes.push((address, byte));
        byte
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    /// Whether it happens.
    pub reached: Term,
    pub address: Term,
}

/// All but the function's frame.
#[derive(Default)]
pub struct Heap {
    pub accesses: Vec<Access>,
    pub stores: Vec<(Access, Lane)>,
}

impl Heap {
    /// The byte that is at an address now.
    pub fn peek(&self, initial: &mut Initial, address: Term) -> Lane {
        let overwrite = |old: Lane, &(store, new): &(Access, Lane)| {
            Lane::choose(store.reached & store.address.equals(address), new, old)
        };
        self.stores.iter().fold(initial.read(address).into(), overwrite)
    }

    /// Whether the function touches a byte.
    pub fn touches(&self, address: Term) -> Term {
        Term::any(self.accesses.iter().map(|access| access.reached & access.address.equals(address)))
    }
}
