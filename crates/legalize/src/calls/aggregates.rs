//! Structs, unions and arrays by value. Each is a pointer in MIR, and is taken apart or copied around a plain call.

use crate::calls::{Exit, Site};
use crate::forms::Regs;
use crate::sweep::Legalizer;
use mirlin_mir::{Aggregate, Emit, MemAccess, Operand, Reg, Signature, Type, op};
use mirlin_target::Passing;

impl Legalizer<'_> {
    fn memory_for(&mut self, whole: Aggregate) -> Reg {
        self.temporary(whole.size.max(1).into(), whole.align.into())
    }

    pub fn own_copy(&mut self, whole: Aggregate, from: Reg, align: u64) -> Reg {
        let copy = self.memory_for(whole);
        self.copy_bytes(copy, from, whole.size.into(), align.min(whole.align.into()));
        copy
    }

    /// Appends the plain values that stand for `value`.
    fn take_apart(&mut self, passing: &Passing, value: Reg, plain: &mut Regs) {
        match passing {
            Passing::Plain | Passing::OnStack(_) => plain.push(value),
            Passing::ByReference(whole) => plain.push(self.own_copy(*whole, value, whole.align.into())),
            Passing::Pieces(whole, pieces) => {
                let access = MemAccess::load(Type::NONE, whole.align.into());
                plain.extend(
                    pieces.iter().map(|&(offset, piece)| self.load_part(piece.ty, value, offset, access)),
                );
            }
        }
    }

    /// The value that the next of `plain` stand for.
    pub fn put_together(&mut self, passing: &Passing, plain: &mut impl Iterator<Item = Reg>) -> Reg {
        let mut next = || plain.next().expect("there is a value for each plain parameter");
        let stack_align = self.cx.target.abi.stack_align;
        match passing {
            Passing::OnStack(whole) if u64::from(whole.align) > stack_align => {
                self.own_copy(*whole, next(), stack_align)
            }
            Passing::Plain | Passing::OnStack(_) | Passing::ByReference(_) => next(),
            Passing::Pieces(whole, pieces) => {
                let memory = self.memory_for(*whole);
                let access = MemAccess::store(Type::NONE, whole.align.into());
                for &(offset, _) in pieces.iter() {
                    self.store_part(next(), memory, offset, access);
                }
                memory
            }
        }
    }

    pub fn receive_aggregates(&mut self, signature: &Signature) -> Regs {
        let classified = self.cx.target.abi.classify(signature);
        let mut plain = self.receive_params(&classified.signature).into_iter();
        let by_reference =
            classified.results.iter().filter(|result| matches!(result, Passing::ByReference(_)));
        self.incoming.result_places = plain.by_ref().take(by_reference.count()).collect();
        classified.params.iter().map(|passing| self.put_together(passing, &mut plain)).collect()
    }

    pub fn return_aggregates(&mut self, signature: &Signature, values: &[Reg]) {
        let classified = self.cx.target.abi.classify(signature);
        let mut places = self.incoming.result_places.clone().into_iter();
        let mut plain = Regs::new();
        for (passing, &value) in classified.results.iter().zip(values) {
            match passing {
                Passing::ByReference(whole) => {
                    // A C caller may give the place of a global that the result is made from.
                    let place = places.next().expect("each result in memory came with its place");
                    self.move_bytes(op::G_MEMMOVE, place, value, whole.size.into(), whole.align.into());
                }
                _ => self.take_apart(passing, value, &mut plain),
            }
        }
        self.return_values(&classified.signature, &plain);
    }

    pub fn call_with_aggregates(
        &mut self,
        callee: Operand,
        signature: &Signature,
        args: &[Reg],
        site: Site,
    ) -> Regs {
        let classified = self.cx.target.abi.classify(signature);
        let is_tail = matches!(site.exit, Exit::Tail { .. });
        let mut handed_on = self.incoming.result_places.clone().into_iter();
        let place = |result: &Passing| match result {
            Passing::ByReference(_) if is_tail => handed_on.next(),
            Passing::ByReference(whole) => Some(self.memory_for(*whole)),
            _ => None,
        };
        let places: Vec<_> = classified.results.iter().map(place).collect();
        let mut plain: Regs = places.iter().copied().flatten().collect();
        for (passing, &arg) in classified.params.iter().zip(args) {
            self.take_apart(passing, arg, &mut plain);
        }
        let mut results = self.call(callee, &classified.signature, &plain, site).into_iter();
        if is_tail {
            return Regs::new();
        }
        let result = |(passing, place): (&Passing, Option<Reg>)| {
            place.unwrap_or_else(|| self.put_together(passing, &mut results))
        };
        classified.results.iter().zip(places).map(result).collect()
    }
}
