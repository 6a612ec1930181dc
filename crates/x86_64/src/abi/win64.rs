//! Microsoft's calling convention. Each argument has a word on the stack, and the first four travel in the register of their bank
//! that has their position. What a word cannot hold is passed by reference. Where C does not say, values go where LLVM puts them.

use super::sysv::{self, SystemV, VECTOR, WIDE_VECTOR, WORD, is_x87};
use crate::features::AVX_ALONE;
use crate::regs::*;
use mirlin_mir::{Aggregate, Bank, Convention, Features, FloatFormat, Param, PhysReg, Role, Signature, Type};
use mirlin_target::abi::{
    Abi, Assignment, CallingConvention, Lanes, ListField, Location, Params, Passing, Piece, Soft, Split,
    Unit, Variadics, Variant, units,
};
use smallvec::{SmallVec, smallvec};

const ARGUMENTS: [&[PhysReg]; 2] = [&[RCX, RDX, R8, R9], XMMS.split_at(4).0];
pub(crate) const HOME_AREA: u64 = 32;
/// The most that the unwinder lets a frame pointer lie above the address that it knows the frame by.
pub const MAX_FRAME_OFFSET: i64 = 240;

#[rustfmt::skip]
pub const CALLEE_SAVED: &[PhysReg] =
    &[RBX, RSI, RDI, R12, R13, R14, R15, RBP, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15];

const VARIANTS: &[Variant] = &[
    Variant {
        convention: Convention::PreserveMost,
        arguments: [&[], &[]],
        is_positional: false,
        also_kept: &[RAX, RCX, RDX, R8, R9, R10],
    },
    Variant { ..sysv::VARIANTS[1] },
    Variant { convention: Convention::Windows, arguments: [&[], &[]], is_positional: false, also_kept: &[] },
];

/// The two differ only in the result that is a float of 128 bits. MinGW's is as its runtime library has it.
macro_rules! flavour {
    ($returns_quad:literal) => {{
        const NARROW: Win64 = Win64::new(VECTOR, $returns_quad);
        const SOFT: Abi =
            Abi { convention: &Soft(&NARROW), vector: WORD, arguments: [ARGUMENTS[0], &[]], ..PLAIN };
        const WITH_AVX: Abi = Abi { convention: &Win64::new(WIDE_VECTOR, $returns_quad), ..PLAIN };
        Abi {
            convention: &NARROW,
            successors: &[(Features::SOFT_FLOAT, &SOFT), (AVX_ALONE, &WITH_AVX)],
            ..PLAIN
        }
    }};
}

pub const GNU: Abi = flavour!(false);
pub const MSVC: Abi = flavour!(true);

const PLAIN: Abi = Abi {
    variants: VARIANTS,
    arguments: ARGUMENTS,
    variadics: Variadics::HomeArea,
    callee_saved: CALLEE_SAVED,
    established_below: MAX_FRAME_OFFSET,
    has_red_zone: false,
    max_argument_align: 16,
    home_area: HOME_AREA,
    ..sysv::PLAIN
};

struct Win64 {
    /// Values are cut up as there. It also places results, and the arguments of the tail convention.
    system_v: SystemV,
    returns_quad: bool,
}

impl Win64 {
    const fn new(widest: Type, returns_quad: bool) -> Win64 {
        Win64 { system_v: SystemV { widest, arguments: ARGUMENTS }, returns_quad }
    }
}

/// Whether a value is C's `long double` of 80 bits or `__int128`, which one pointer stands for.
fn is_whole(param: Param) -> bool {
    if param.float {
        param.ty == FloatFormat::X87.ty
    } else {
        param.ty == Type::S128 && param.role == Role::Value
    }
}

fn place(placed: &mut Assignment, unit: Unit, by_reference: bool, is_variadic: bool) {
    let position = (placed.stack_size / u64::from(WORD.bytes())) as usize;
    let bank = if by_reference { Bank::Gpr } else { unit.bank };
    let piece = match ARGUMENTS[bank as usize].get(position) {
        Some(&reg) => {
            // A variadic function looks for its extra arguments in the integer registers.
            placed.mirrored |= u8::from(is_variadic && bank == Bank::Fpr) << position;
            placed.used = [position + 1; 2];
            unit.piece_at(unit.piece, Location::Reg(reg))
        }
        None => unit.piece_at(unit.piece, Location::Stack(placed.stack_size)),
    };
    placed.pieces.push(Piece { by_reference, ..piece });
    placed.stack_size += u64::from(WORD.bytes());
}

impl CallingConvention for Win64 {
    fn lanes(&self, vector: Param) -> Lanes {
        self.system_v.lanes(vector)
    }

    fn split(&self, param: Param) -> Split {
        self.system_v.split(param)
    }

    fn split_lane(&self, lane: Param) -> Split {
        self.system_v.split_lane(lane)
    }

    fn is_by_reference(&self, param: Param) -> bool {
        param.copied().is_some()
            || is_whole(param)
            || units(self, [&param]).any(|unit| unit.piece.is_vector())
    }

    fn place_params(&self, params: Params<'_>, mut placed: Assignment) -> Assignment {
        if params.is_tail {
            return self.system_v.place_params(params, Assignment { stack_size: HOME_AREA, ..placed });
        }
        // The value after the last member of the latest block.
        let mut block_end = 0;
        for mut unit in units(self, params.iter()) {
            if let Role::Block { members, .. } = unit.param.role {
                block_end = unit.value + members;
            }
            let is_whole = is_x87(unit) || is_whole(unit.param) && unit.value >= block_end;
            if is_whole {
                (unit.piece, unit.count) = (unit.param.ty.element(), 1);
            }
            let by_reference = is_whole || unit.piece.is_vector() || unit.param.copied().is_some();
            for _ in 0..unit.count {
                place(&mut placed, unit, by_reference, params.fixed.is_some());
            }
        }
        placed
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        let is_in_memory =
            |unit: Unit| is_x87(unit) || unit.scalar_float() == Some(Type::S128) && !self.returns_quad;
        match signature.results[..] {
            _ if units(self, &signature.results).any(is_in_memory) => None,
            [only] if is_whole(only) => {
                self.system_v.place_results(&Signature::new([], [Param::int(VECTOR)]))
            }
            _ => self.system_v.place_results(signature),
        }
    }

    fn pass_aggregate(&self, whole: Aggregate, _: bool) -> Passing {
        match whole.size {
            1 | 2 | 4 | 8 => Passing::Pieces(whole, smallvec![Passing::integer_piece(whole, 0)]),
            _ => Passing::ByReference(whole),
        }
    }

    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        self.system_v.indivisible_parts(param)
    }

    fn va_list(&self, _: [usize; 2]) -> Vec<ListField> {
        vec![ListField::OnStack]
    }
}
