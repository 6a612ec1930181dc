//! Turning C's aggregates into the plain parameters that the assigner places: the same ones that clang writes.

use crate::{Abi, Assignment, Location};
use mirlin_mir::{Aggregate, Param, Signature, Type};
use smallvec::{SmallVec, smallvec};

/// How one parameter or result travels.
pub enum Passing {
    /// As it is: it is no aggregate.
    Plain,
    /// As the values at these offsets in it.
    Pieces(Aggregate, SmallVec<[(u64, Param); 4]>),
    /// As a `byval` parameter.
    OnStack(Aggregate),
    /// As a pointer to memory of the caller's.
    ByReference(Aggregate),
}

/// A signature without its aggregates.
pub struct Classified {
    /// A pointer for each result that goes by reference comes before the other parameters.
    pub signature: Signature,
    pub params: Vec<Passing>,
    pub results: Vec<Passing>,
}

impl Passing {
    /// The piece for the up to eight bytes at `offset` of an aggregate, as an integer.
    pub fn integer_piece(whole: Aggregate, offset: u32) -> (u64, Param) {
        (offset.into(), Param::int(Type::scalar(8 * (whole.size - offset).min(8))))
    }

    /// The plain parameters for `param`.
    pub fn lowered(&self, param: Param) -> SmallVec<[Param; 4]> {
        match self {
            Passing::Plain => smallvec![param],
            Passing::Pieces(_, pieces) => pieces.iter().map(|piece| piece.1).collect(),
            Passing::OnStack(whole) => smallvec![param.by_value(whole.size, whole.align)],
            Passing::ByReference(_) => smallvec![Param::int(param.ty)],
        }
    }
}

impl Abi {
    /// How a parameter travels while there are registers to spare, or else.
    pub fn passing(&self, param: Param, has_registers: bool) -> Passing {
        param.aggregate().map_or(Passing::Plain, |whole| self.convention.pass_aggregate(whole, has_registers))
    }

    pub fn classify(&self, original: &Signature) -> Classified {
        let passing_of = |param: Param, has_registers: bool| match param.aggregate() {
            // A tail call could not pass the address of a copy, since its frame goes.
            Some(whole) if original.is_tail() => Passing::OnStack(whole),
            _ => self.passing(param, has_registers),
        };
        let mut signature = original.clone();
        (signature.params, signature.results) = Default::default();
        let returning = |result: Param| match result.aggregate() {
            Some(whole) if !original.is_tail() => self.convention.return_aggregate(whole),
            _ => passing_of(result, true),
        };
        let classify_result = |&result: &Param| match returning(result) {
            Passing::OnStack(whole) | Passing::ByReference(whole) => {
                // Only a sole result is C's concern. Further ones have no register set aside for their place.
                let place = Param::int(result.ty);
                signature.params.push(if original.results.len() == 1 {
                    place.struct_return()
                } else {
                    place
                });
                Passing::ByReference(whole)
            }
            passing => {
                signature.results.extend(passing.lowered(result));
                passing
            }
        };
        let results = original.results.iter().map(classify_result).collect();

        let places = signature.params.len();

        // Keeping only the parameters that take registers keeps the cost of each trial constant.
        let mut in_registers = Signature::new(signature.params.iter().copied(), []);
        let mut so_far = self.assign_params(&in_registers, None);
        let classify_param = |&param: &Param| {
            let mut passing = passing_of(param, true);
            let count = in_registers.params.len();
            in_registers.params.extend(passing.lowered(param));
            let with_it = self.assign_params(&in_registers, None);
            if with_it.stack_size > so_far.stack_size {
                passing = passing_of(param, false);
            }
            if with_it.used == so_far.used || matches!(passing, Passing::OnStack(_)) {
                in_registers.params.truncate(count);
            } else {
                so_far = with_it;
            }
            match passing {
                Passing::OnStack(whole) => {
                    let align = self.max_argument_align.min(whole.align.into());
                    signature.params.push(param.by_value(whole.size, align as u32));
                }
                _ => signature.params.extend(passing.lowered(param)),
            }
            passing
        };
        let params: Vec<_> = original.params.iter().map(classify_param).collect();
        let counts =
            params.iter().zip(&original.params).map(|(passing, &param)| passing.lowered(param).len());
        signature.fixed_params =
            original.fixed_params.map(|fixed| (places + counts.take(fixed as usize).sum::<usize>()) as u32);
        Classified { signature, params, results }
    }

    /// Places the parameters of a signature that has no aggregate. Also says whether a hidden pointer comes first.
    fn assign_plain(&self, plain: &Signature) -> (Assignment, bool) {
        let hidden = self.assign_results(plain).is_none().then(|| Param::int(self.word).struct_return());
        (self.assign_params(plain, hidden.as_ref()), hidden.is_some())
    }

    /// The bytes by which a function leaves the stack pointer higher than it found it. The home area stays the caller's.
    pub fn popped(&self, signature: &Signature) -> u64 {
        if !signature.is_tail() {
            return 0;
        }
        let size = self.assign_plain(&self.classify(signature).signature).0.stack_size;
        size.max(self.home_area).next_multiple_of(self.stack_align) - self.home_area
    }

    /// Where a parameter of one word arrives.
    pub fn place_of(&self, signature: &Signature, index: usize) -> Option<Location> {
        let classified = self.classify(signature);
        let (assignment, has_hidden) = self.assign_plain(&classified.signature);
        let rest = classified.params.iter().zip(&signature.params).skip(index);
        let from_end: usize = rest.map(|(passing, &param)| passing.lowered(param).len()).sum();
        let value = usize::from(has_hidden) + classified.signature.params.len() - from_end;
        assignment.pieces.iter().find(|piece| piece.value as usize == value).map(|piece| piece.location)
    }
}
