//! When compiled code does something that its source does not allow.

use crate::meaning::Lane;
use crate::meaning::function::{self, Behaviour};
use crate::meaning::memory::Initial;
use crate::meaning::processor::{Holes, Processor};
use crate::term::{Name, Term};
use mirlin_mir::{Function, Module};
use mirlin_target::Target;

pub const ARGUMENT: &str = "argument";
pub const POISON: &str = "poison";

/// A module of one function, and what the compiler made of that.
pub struct Translation {
    pub target: Target,
    pub source: Module,
    pub compiled: Function,
}

/// Both sides, called with the same arguments and memory.
pub struct Comparison {
    pub arguments: Vec<Lane>,
    pub initial: Initial,
    pub source: Behaviour,
    pub compiled: Behaviour,
}

impl Translation {
    /// `fillings` are for the holes of the source, and of the compiled code. The error says what has no meaning.
    pub fn compare(&self, fillings: [Vec<Option<Term>>; 2]) -> Result<Comparison, String> {
        let source = &self.source.functions[0];
        let signature = source.signature.as_ref().expect("a claim has a signature");
        let argument = |(index, param): (usize, &mirlin_mir::Param)| Lane {
            bits: Term::variable(Name(ARGUMENT, index), param.ty.bits()),
            poison: Term::truth(!self.compiled.properties.is_lowered())
                & Term::variable(Name(POISON, index), 1),
        };
        let arguments: Vec<_> = signature.params().iter().enumerate().map(argument).collect();
        let mut initial = Initial::default();
        let mut call = |func: &Function, filling: Vec<Option<Term>>| {
            let cpu = Processor::new(self.target, &mut initial, Holes { filling, ..Holes::default() });
            function::call(cpu, func, &self.source.symbols, signature, &arguments)
        };
        let [before, after] = fillings;
        let (source, compiled) = (call(source, before)?, call(&self.compiled, after)?);
        Ok(Comparison { arguments, initial, source, compiled })
    }
}

impl Comparison {
    /// Whether the source is defined, and yet the code faults, gives another result, leaves other bytes, or touches more.
    pub fn is_wrong(&mut self) -> Term {
        let Comparison { initial, source, compiled, .. } = self;
        let mut faults = vec![compiled.undefined];
        faults.extend(
            source.results.iter().zip(&compiled.results).map(|(&wanted, &got)| wanted.is_betrayed_by(got)),
        );
        for (store, _) in source.heap.stores.iter().chain(&compiled.heap.stores) {
            let wanted = source.heap.peek(initial, store.address);
            faults.push(wanted.is_betrayed_by(compiled.heap.peek(initial, store.address)));
        }
        faults.extend(
            compiled.heap.accesses.iter().map(|access| access.reached & !source.heap.touches(access.address)),
        );
        !source.undefined & Term::any(faults)
    }

    /// Whether the source is defined, and gives no poison. If that never holds, a proof says little.
    pub fn has_meaning(&self) -> Term {
        let stored = self.source.heap.stores.iter().map(|(store, byte)| store.reached & byte.poison);
        !self.source.undefined
            & !Term::any(self.source.results.iter().map(|result| result.poison).chain(stored))
    }
}
