//! What the calling convention promises to lowered code, and asks of it.

use super::Lane;
use super::processor::{Processor, index_of};
use crate::term::{Op, Term};
use mirlin_mir::{Param, Signature};
use mirlin_target::{Assignment, Location};

/// The runtime's helpers that divide numbers of two words, by the start of their names.
const DIVISIONS: [(&str, Op); 4] =
    [("__udiv", Op::Udiv), ("__div", Op::Sdiv), ("__umod", Op::Urem), ("__mod", Op::Srem)];

impl Processor<'_> {
    /// Puts the arguments in their places. Each has a word.
    pub(super) fn receive(
        &mut self,
        signature: &Signature,
        arguments: &[Lane],
        has_frame: bool,
    ) -> Option<()> {
        let abi = self.target.abi;
        let assignment = abi.assign_params(signature, None);
        let first = i64::from(abi.entry_frame_size);
        for (piece, argument) in assignment.pieces.iter().zip(arguments) {
            match piece.location {
                Location::Reg(reg) => self.path.registers[index_of(self.target.isa, reg)?] = argument.bits,
                Location::Stack(offset) => {
                    let top = self.on_entry(abi.stack_pointer);
                    self.store(top + top.like(first + offset as i64), argument.bits.into());
                }
                Location::FloatStack => return None,
            }
        }
        self.arguments = has_frame.then(|| first..first + assignment.stack_size.max(abi.home_area) as i64);
        Some(())
    }

    /// The registers that some values are in, by their indices.
    fn places(&self, assignment: &Assignment) -> Option<Vec<usize>> {
        let index = |location: Location| {
            if let Location::Reg(reg) = location { index_of(self.target.isa, reg) } else { None }
        };
        assignment.pieces.iter().map(|piece| index(piece.location)).collect()
    }

    /// The results at a return. Each has at most a word.
    pub(super) fn give_back(&mut self, signature: &Signature) -> Option<Vec<Lane>> {
        let abi = self.target.abi;
        if self.arguments.is_some() {
            for &reg in abi.callee_saved.iter().chain([&abi.stack_pointer, &abi.return_address]) {
                if let Some(index) = index_of(self.target.isa, reg) {
                    self.require(self.path.registers[index].equals(self.on_entry(reg)));
                }
            }
        }
        let places = self.places(&abi.assign_results(signature)?)?;
        let result =
            |(index, result): (usize, &Param)| self.path.registers[index].low(result.ty.bits()).into();
        Some(places.into_iter().zip(signature.results()).map(result).collect())
    }

    pub(super) fn call_helper(&mut self, name: &str) -> Option<()> {
        let mirlin_target::Target { abi, isa, .. } = self.target;
        let &(_, op) = DIVISIONS.iter().find(|helper| name.starts_with(helper.0))?;
        let double = Param::int(isa.word().doubled());
        let signature = Signature::new([double; 2], [double]);
        let in_order = |pair: &[usize]| if isa.big_endian { [pair[1], pair[0]] } else { [pair[0], pair[1]] };
        let places = self.places(&abi.assign_params(&signature, None))?;
        let [a, b] = [&places[..2], &places[2..]]
            .map(|pair| Term::join(in_order(pair).map(|index| self.path.registers[index])));
        self.require(!a.division_faults(b, matches!(op, Op::Sdiv | Op::Srem)));

        let kept: Vec<_> = abi
            .callee_saved
            .iter()
            .chain([&abi.stack_pointer])
            .filter_map(|&reg| index_of(isa, reg))
            .collect();
        for (_, register) in
            self.path.registers.iter_mut().enumerate().filter(|(index, _)| !kept.contains(index))
        {
            *register = Term::arbitrary(register.bits());
        }
        let places = self.places(&abi.assign_results(&signature)?)?;
        for (index, word) in in_order(&places).into_iter().zip(a.binary(op, b).split(isa.pointer_bits)) {
            self.path.registers[index] = word;
        }
        Some(())
    }
}
