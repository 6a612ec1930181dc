//! A convention for code that has only integer registers. A float travels as the integer that has its bits.

use super::{Assignment, CallingConvention, Lanes, ListField, Params, Passing, Split};
use mirlin_mir::{Aggregate, Contents, Param, Signature, Type};
use smallvec::SmallVec;

pub struct Soft(pub &'static dyn CallingConvention);

fn as_integer(param: &Param) -> Param {
    let mut soft = *param;
    soft.float = false;
    if param.ty.is_vector() {
        soft.ty = Type::scalar(param.ty.bits());
    }
    soft
}

impl CallingConvention for Soft {
    fn lanes(&self, _: Param) -> Lanes {
        Lanes::Packed
    }

    fn split(&self, param: Param) -> Split {
        self.0.split(as_integer(&param))
    }

    fn split_lane(&self, lane: Param) -> Split {
        self.split(lane)
    }

    fn is_by_reference(&self, param: Param) -> bool {
        self.0.is_by_reference(as_integer(&param))
    }

    fn place_params(&self, params: Params<'_>, start: Assignment) -> Assignment {
        let listed: Vec<_> = params.listed.iter().map(as_integer).collect();
        self.0.place_params(Params { listed: &listed, ..params }, start)
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        self.0.place_results(&Signature::new([], signature.results.iter().map(as_integer)))
    }

    fn pass_aggregate(&self, whole: Aggregate, has_registers: bool) -> Passing {
        let as_integers = |contents| {
            if matches!(contents, Contents::Float | Contents::Upper) { Contents::Integer } else { contents }
        };
        let eightbytes = whole.eightbytes.map(as_integers);
        self.0.pass_aggregate(Aggregate { eightbytes, member: Type::NONE, ..whole }, has_registers)
    }

    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        self.0.indivisible_parts(as_integer(&param))
    }

    // No float register is left.
    fn va_list(&self, [integers, _]: [usize; 2]) -> Vec<ListField> {
        self.0.va_list([integers, 8])
    }
}
