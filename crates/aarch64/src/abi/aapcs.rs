//! The calling convention AAPCS64. Where C does not say, values go where LLVM puts them.

use crate::insts::*;
use crate::regs::*;
use mirlin_legalize::Legalizer;
use mirlin_legalize::calls::{Call, CallLowering, Operands};
use mirlin_mir::{Aggregate, Bank, Convention, Features, Operand, Param, PhysReg, Role, Signature, Type};
use mirlin_target::abi::{
    Abi, Assignment, CallingConvention, Group, Lanes, ListField, Location, Params, Passing, Placer,
    SavedBank, Soft, Split, Unit, Variadics, Variant, units,
};
use smallvec::{SmallVec, smallvec};

pub(super) const WORD: Type = Type::S64;
const VECTOR: Type = Type::vector(2, Type::S64);
/// A vector of this many bits is passed as a double is. A shorter one has its integer lanes widened.
const SHORT_VECTOR: u32 = 64;

pub const CALLEE_SAVED: &[PhysReg] =
    &[FP, LR, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, D8, D9, D10, D11, D12, D13, D14, D15];

#[rustfmt::skip]
const ALLOCATABLE: &[PhysReg] = &[
    X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14, X15, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28,
];

pub(super) const ARGUMENTS: [&[PhysReg]; 2] = [XS.split_at(8).0, QS.split_at(8).0];

pub const ABI: Abi = Abi { successors: &[(Features::SOFT_FLOAT, &SOFT)], ..PLAIN };
const SOFT: Abi = Abi { convention: &Soft(&Aapcs), vector: WORD, arguments: [ARGUMENTS[0], &[]], ..PLAIN };

const VARIANTS: &[Variant] = &[
    Variant {
        convention: Convention::PreserveMost,
        arguments: [&[], &[]],
        is_positional: false,
        also_kept: &[X9, X10, X11, X12, X13, X14, X15],
    },
    Variant {
        convention: Convention::PreserveNone,
        arguments: [
            &[X20, X21, X22, X23, X24, X25, X26, X27, X28, X0, X1, X2, X3, X4, X5, X6, X7],
            ARGUMENTS[1],
        ],
        is_positional: false,
        also_kept: &[],
    },
    Variant {
        convention: Convention::ThreadLocal,
        arguments: [&[], &[]],
        is_positional: false,
        also_kept: KEPT_FOR_THREAD_LOCALS,
    },
];

#[rustfmt::skip]
const KEPT_FOR_THREAD_LOCALS: &[PhysReg] = &[
    X1, X2, X3, X4, X5, X6, X7, X8, X10, X11, X12, X13, X14, Q0, Q1, Q2, Q3, Q4, Q5, Q6, Q7,
    Q16, Q17, Q18, Q19, Q20, Q21, Q22, Q23, Q24, Q25, Q26, Q27, Q28, Q29, Q30, Q31,
];

pub(super) const PLAIN: Abi = Abi {
    convention: &Aapcs,
    successors: &[],
    variants: VARIANTS,
    word: WORD,
    vector: VECTOR,
    arguments: ARGUMENTS,
    struct_argument: Some(X8),
    struct_return: None,
    variadics: Variadics::SaveArea {
        banks: [SavedBank { base: 8, offset: 24, end: 0 }, SavedBank { base: 16, offset: 28, end: 0 }],
        is_in_order: true,
    },
    allocatable: [ALLOCATABLE, DS],
    callee_saved: CALLEE_SAVED,
    saved_together: 1,
    keeps_records: false,
    established_below: 0,
    stack_pointer: SP,
    frame_pointer: FP,
    context: X21,
    tail_call: X15,
    exception: [X0, X1],
    return_address: LR,
    entry_frame_size: 0,
    has_red_zone: false,
    frame_records: true,
    stack_align: 16,
    max_argument_align: u64::MAX,
    home_area: 0,
    call_frame_setup: ADJCALLSTACKDOWN,
    call_frame_destroy: ADJCALLSTACKUP,
};

pub struct Aapcs;

/// Whether this begins a value that takes several 64-bit integer registers. The first of those is an even one.
pub(super) fn begins_words(unit: Unit) -> bool {
    unit.bank == Bank::Gpr && unit.piece.bits() == 64 && unit.lane == 0 && unit.count * unit.lanes > 1
}

impl CallingConvention for Aapcs {
    fn lanes(&self, vector: Param) -> Lanes {
        let count = vector.ty.lanes();
        let lane = vector.ty.element().bits();
        let padded = count.next_power_of_two() * lane;
        let is_packed = match count {
            _ if !matches!(lane, 8 | 16 | 32 | 64) => false,
            1 => !(vector.float && lane == 16),
            _ => (count.is_power_of_two() || padded <= 128) && (vector.float || padded >= SHORT_VECTOR),
        };
        if is_packed { Lanes::Packed } else { Lanes::promoted_or_apart(vector.ty, SHORT_VECTOR) }
    }

    fn split(&self, param: Param) -> Split {
        match param.ty.bits() {
            _ if !param.ty.is_vector() => Split::scalar(param, WORD, VECTOR),
            ..=SHORT_VECTOR => Split::covering(param.ty, Type::S64, Bank::Fpr),
            _ => Split::covering(param.ty, VECTOR, Bank::Fpr),
        }
    }

    fn split_lane(&self, lane: Param) -> Split {
        match lane.ty.bits() {
            // It is a vector of one lane.
            SHORT_VECTOR => Split::covering(lane.ty, Type::S64, Bank::Fpr),
            _ => self.split(lane).padded_to_power_of_two(),
        }
    }

    fn place_params(&self, params: Params<'_>, start: Assignment) -> Assignment {
        let mut placer = Placer::new(start, WORD, false);
        // The value after the last member of the latest block.
        let mut block_end = 0;
        for unit in units(self, params.iter()) {
            let regs = ARGUMENTS[unit.bank as usize];
            match unit.param.role {
                Role::ByVal { size, align } => placer.copy_to_stack(unit, size, align),
                Role::StructReturn => placer.placed.pieces.push(unit.piece_at(unit.piece, Location::Reg(X8))),
                _ if unit.value < block_end => placer.place(unit, Group::single(unit), regs),
                Role::Block { members, align } => {
                    block_end = unit.value + members;
                    let stays_together = unit.bank == Bank::Fpr || unit.piece.bits() == WORD.bits();
                    let whole =
                        Group { pieces: unit.count * unit.lanes * members as usize, align: align.into() };
                    placer.place(unit, if stays_together { whole } else { Group::single(unit) }, regs);
                }
                _ if begins_words(unit) => {
                    let used = &mut placer.placed.used[Bank::Gpr as usize];
                    *used = used.next_multiple_of(2);
                    placer.place(unit, Group::ALIGNED_PAIR, regs);
                }
                _ => placer.place(unit, Group::single(unit), regs),
            }
        }
        placer.finish()
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        let mut placed = Assignment::default();
        let fit = units(self, &signature.results)
            .all(|unit| placed.take_registers(unit, ARGUMENTS[unit.bank as usize]));
        fit.then_some(placed)
    }

    // A homogeneous aggregate goes member by member, and a small one as words. The others go by reference.
    fn pass_aggregate(&self, whole: Aggregate, _: bool) -> Passing {
        let mut pieces: SmallVec<[(u64, Param); 4]> = match whole.size {
            _ if whole.member != Type::NONE && whole.member.bits().is_power_of_two() => {
                let member = if whole.member.is_vector() {
                    Param::int(whole.member)
                } else {
                    Param::float(whole.member)
                };
                (0..whole.size.into())
                    .step_by(member.ty.bytes() as usize)
                    .map(|offset| (offset, member))
                    .collect()
            }
            17.. => return Passing::ByReference(whole),
            16 if whole.align == 16 => smallvec![(0, Param::int(Type::S128))],
            size => (0..size).step_by(8).map(|offset| Passing::integer_piece(whole, offset)).collect(),
        };
        // On the stack it has the alignment of the whole, which packing can make less than that of its one member.
        if pieces.len() > 1 || whole.member.bytes() > whole.align {
            pieces[0].1.role = Role::Block { members: pieces.len() as u32, align: whole.align.min(16) };
        }
        Passing::Pieces(whole, pieces)
    }

    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        let mut parts: SmallVec<_> = units(self, [&param]).flat_map(Unit::piece_params).collect();
        if units(self, [&param]).any(begins_words) {
            parts.remove(0);
            parts[0] = Param::int(Type::S128);
        }
        parts
    }

    // For each bank there is the end of its saved registers, and the negative offset of the next from there.
    fn va_list(&self, [ints, floats]: [usize; 2]) -> Vec<ListField> {
        vec![
            ListField::OnStack,
            ListField::Saved(8 * 8),
            ListField::Saved(8 * 8 + 8 * 16),
            ListField::Number(8 * (ints as i32 - 8)),
            ListField::Number(16 * (floats as i32 - 8)),
        ]
    }
}

impl CallLowering for Aapcs {
    fn emit_call(&self, l: &mut Legalizer<'_>, call: Call) {
        let callee = l.without_plt(call.callee);
        let opcodes = if callee.reg().is_some() { [BLR, TCRETURNri] } else { [BL, TCRETURNdi] };
        let mut operands = Operands::from_slice(&[callee]);
        operands.extend(
            call.tail.then_some(Operand::ZERO).into_iter().chain([Operand::RegMask(0)]).chain(call.registers),
        );
        l.func.insert(l.at, opcodes[usize::from(call.tail)], &operands);
    }

    fn emit_return(&self, l: &mut Legalizer<'_>, registers: &[Operand]) {
        l.func.insert(l.at, RET_ReallyLR, registers);
    }
}
