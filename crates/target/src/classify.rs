//! Turning C's aggregates into the plain parameters that the assigner places: the same ones that clang writes.

use crate::Abi;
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
        let mut signature = original.clone();
        (signature.params, signature.results) = Default::default();
        let classify_result = |&result: &Param| match self.passing(result, true) {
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

        // Keeping only the parameters that take registers keeps the cost of each trial constant.
        let mut in_registers = Signature::new(signature.params.iter().copied(), []);
        let mut so_far = self.assign_params(&in_registers, None);
        let classify_param = |&param: &Param| {
            let (mut passing, count) = (self.passing(param, true), in_registers.params.len());
            in_registers.params.extend(passing.lowered(param));
            let with_it = self.assign_params(&in_registers, None);
            if with_it.stack_size > so_far.stack_size {
                passing = self.passing(param, false);
            }
            if with_it.used == so_far.used || matches!(passing, Passing::OnStack(_)) {
                in_registers.params.truncate(count);
            } else {
                so_far = with_it;
            }
            signature.params.extend(passing.lowered(param));
            passing
        };
        let params = original.params.iter().map(classify_param).collect();
        Classified { signature, params, results }
    }
}
