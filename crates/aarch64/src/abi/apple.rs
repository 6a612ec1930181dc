//! Apple's variant of AAPCS64. Arguments on the stack are packed, the extra ones of a variadic call all go there, and a pair of
//! registers may begin with an odd one.

use super::aapcs::{ARGUMENTS, Aapcs, PLAIN, WORD, begins_words};
use crate::regs::*;
use mirlin_mir::{Aggregate, Bank, Features, Param, PhysReg, Role, Signature, Type};
use mirlin_target::abi::{
    Abi, Assignment, CallingConvention, Group, Lanes, ListField, Location, Params, Passing, Placer, Soft,
    Split, Unit, Variadics, units,
};
use smallvec::SmallVec;

/// In the pairs, and the order, that compact unwind information can describe.
pub const CALLEE_SAVED: &[PhysReg] =
    &[FP, LR, X20, X19, X22, X21, X24, X23, X26, X25, X28, X27, D9, D8, D11, D10, D13, D12, D15, D14];

pub const ABI: Abi = Abi { successors: &[(Features::SOFT_FLOAT, &SOFT)], ..USUAL };
const SOFT: Abi = Abi { convention: &Soft(&Apple), vector: WORD, arguments: [ARGUMENTS[0], &[]], ..USUAL };

const USUAL: Abi = Abi {
    convention: &Apple,
    variadics: Variadics::OnStack,
    callee_saved: CALLEE_SAVED,
    saved_together: 2,
    keeps_records: true,
    ..PLAIN
};

pub struct Apple;

/// A narrow integer of C as it lies on the stack. LLVM gives any other four bytes, and one in an aggregate too.
fn packed(unit: Unit) -> Unit {
    match unit.param.ty.bits() {
        _ if unit.bank == Bank::Fpr || unit.param.ty.is_vector() => unit,
        1 | 8 => Unit { piece: Type::S8, ..unit },
        16 => Unit { piece: Type::S16, ..unit },
        _ => unit,
    }
}

impl CallingConvention for Apple {
    fn lanes(&self, vector: Param) -> Lanes {
        Aapcs.lanes(vector)
    }

    fn split(&self, param: Param) -> Split {
        match param.role {
            // The bytes of a struct fill whole words.
            Role::Fragment => Split::covering(param.ty, WORD, Bank::Gpr),
            _ => Aapcs.split(param),
        }
    }

    fn split_lane(&self, lane: Param) -> Split {
        Aapcs.split_lane(lane)
    }

    fn place_params(&self, params: Params<'_>, start: Assignment) -> Assignment {
        let word = u64::from(WORD.bytes());
        let mut placer = Placer::new(start, WORD, false);
        // The value after the last member of the latest block.
        let mut block_end = 0;
        for unit in units(self, params.iter()) {
            let is_extra = params.fixed.is_some_and(|fixed| unit.value >= fixed);
            let regs = if is_extra { &[] } else { ARGUMENTS[unit.bank as usize] };
            placer.slot = if is_extra || unit.param.copied().is_some() { word } else { 1 };
            match unit.param.role {
                Role::ByVal { size, align } => {
                    placer.copy_to_stack(unit, size.next_multiple_of(WORD.bytes()), align)
                }
                Role::StructReturn => placer.placed.pieces.push(unit.piece_at(unit.piece, Location::Reg(X8))),
                _ if unit.value < block_end => placer.place(unit, Group::single(unit), regs),
                Role::Block { members, align } => {
                    block_end = unit.value + members;
                    let align = match unit.bank {
                        _ if is_extra && members > 1 => word,
                        Bank::Gpr => word.max(align.into()),
                        Bank::Fpr => align.into(),
                    };
                    let whole = Group { pieces: unit.count * unit.lanes * members as usize, align };
                    let stays_together = unit.bank == Bank::Fpr || unit.piece.bits() == WORD.bits();
                    placer.place(unit, if stays_together { whole } else { Group::single(unit) }, regs);
                }
                _ if begins_words(unit) => placer.place(unit, Group::ALIGNED_PAIR, regs),
                Role::Value if !is_extra && placer.placed.used[Bank::Gpr as usize] == ARGUMENTS[0].len() => {
                    placer.place(packed(unit), Group::single(packed(unit)), regs)
                }
                _ => placer.place(unit, Group::single(unit), regs),
            }
        }
        placer.slot = word;
        placer.finish()
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        Aapcs.place_results(signature)
    }

    // On the stack, floats have only their own alignment.
    fn pass_aggregate(&self, whole: Aggregate, has_registers: bool) -> Passing {
        let mut passing = Aapcs.pass_aggregate(whole, has_registers);
        if let Passing::Pieces(_, pieces) = &mut passing {
            for (_, piece) in pieces {
                let is_integer = !piece.float && !piece.ty.is_vector();
                match &mut piece.role {
                    Role::Block { align, .. } => *align = piece.ty.bytes(),
                    role if is_integer && piece.ty.bits() < WORD.bits() => *role = Role::Fragment,
                    _ => {}
                }
            }
        }
        passing
    }

    fn return_aggregate(&self, whole: Aggregate) -> Passing {
        Aapcs.return_aggregate(whole)
    }

    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        Aapcs.indivisible_parts(param)
    }

    fn va_list(&self, _: [usize; 2]) -> Vec<ListField> {
        vec![ListField::OnStack]
    }
}
