//! Turning C's aggregates into the plain parameters that the assigner places: the same ones that clang writes.

use crate::{Abi, Assignment, Location};
use mirlin_mir::{Aggregate, Contents, Param, Role, Signature, Type};
use smallvec::{SmallVec, smallvec};

/// A convention's rule for aggregates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aggregates {
    /// Each half of a small one gets a register of its bank, if both can. The others are copied to the stack.
    ByHalves,
    /// A homogeneous one goes member by member, and a small one as words. The others go by reference.
    ByMembers,
    /// An argument is copied into the words of the arguments. A result is in memory.
    AsWords,
}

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
        let Some(whole) = param.aggregate() else { return Passing::Plain };
        let rest = |offset: u32| (whole.size - offset).min(8);
        let word = |offset: u32| (offset.into(), Param::int(Type::scalar(8 * rest(offset))));
        let mut pieces: SmallVec<[(u64, Param); 4]> = match (self.aggregates, whole.halves) {
            (Aggregates::AsWords, _) => return Passing::OnStack(whole),
            (Aggregates::ByHalves, halves)
                if halves[0] == Contents::Memory || !has_registers && whole.size > 0 =>
            {
                return Passing::OnStack(whole);
            }
            (Aggregates::ByHalves, [_, Contents::Upper]) => smallvec![(0, Param::int(self.vector))],
            (Aggregates::ByHalves, halves) => {
                let piece = |(half, offset): (Contents, u32)| match half {
                    Contents::Integer => Some(word(offset)),
                    Contents::Float => {
                        Some((offset.into(), if rest(offset) == 8 { Param::F64 } else { Param::F32 }))
                    }
                    _ => None,
                };
                halves.into_iter().zip([0, 8]).filter_map(piece).collect()
            }
            _ if whole.member != Type::NONE => {
                let member = if whole.member.is_vector() { Param::int } else { Param::float }(whole.member);
                (0..whole.size.into())
                    .step_by(member.ty.bytes() as usize)
                    .map(|offset| (offset, member))
                    .collect()
            }
            _ if whole.size > 16 => return Passing::ByReference(whole),
            _ if whole.size == 16 && whole.align == 16 => smallvec![(0, Param::int(Type::S128))],
            _ => (0..whole.size).step_by(8).map(word).collect(),
        };
        if self.aggregates == Aggregates::ByMembers && pieces.len() > 1 {
            pieces[0].1.role = Role::Block { members: pieces.len() as u32, align: whole.align.min(16) };
        }
        Passing::Pieces(whole, pieces)
    }

    pub fn classify(&self, original: &Signature) -> Classified {
        let passing_of = |param: Param, has_registers: bool| match param.aggregate() {
            // A tail call could not pass the address of a copy, since its frame goes.
            Some(whole) if original.is_tail() => Passing::OnStack(whole),
            _ => self.passing(param, has_registers),
        };
        let mut signature = original.clone();
        (signature.params, signature.results) = Default::default();
        let classify_result = |&result: &Param| match passing_of(result, true) {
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

        signature.fixed_params = original.fixed_params.map(|fixed| fixed + signature.params.len() as u32);

        // Keeping only the parameters that take registers keeps the cost of each trial constant.
        let mut in_registers = Signature::new(signature.params.iter().copied(), []);
        let mut so_far = self.assign_params(&in_registers, None);
        let classify_param = |&param: &Param| {
            let (mut passing, count) = (passing_of(param, true), in_registers.params.len());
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
                // Among the words of the arguments, C aligns nothing to more than the stack has.
                Passing::OnStack(whole) if self.aggregates == Aggregates::AsWords => signature
                    .params
                    .push(param.by_value(whole.size, whole.align.min(self.stack_align as u32))),
                _ => signature.params.extend(passing.lowered(param)),
            }
            passing
        };
        let params = original.params.iter().map(classify_param).collect();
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
