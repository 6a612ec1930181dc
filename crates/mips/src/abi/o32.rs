//! The calling convention o32. Arguments are laid out as the fields of a struct on the stack. Its first 16 bytes travel in
//! registers instead, and the caller leaves room for them all the same. Vectors travel as integers do.

use crate::flag;
use crate::insts::*;
use crate::regs::*;
use mirlin_legalize::Legalizer;
use mirlin_legalize::calls::{Call, CallLowering, Operands};
use mirlin_mir::op::*;
use mirlin_mir::{
    Aggregate, Bank, Emit, Operand, Param, PhysReg, Role, Signature, SymbolRef, Type, operands,
};
use mirlin_target::Placement;
use mirlin_target::abi::{
    Abi, Assignment, CallingConvention, Lanes, ListField, Location, Params, Passing, Split, Unit, Variadics,
    units,
};
use smallvec::{SmallVec, smallvec};

const WORD: Type = Type::S32;
const WORD_SIZE: u64 = 4;
const STACK_ALIGN: u64 = 8;
const HOME_AREA: u64 = 16;
const ARGUMENTS: [&[PhysReg]; 2] = [&[A0, A1, A2, A3], &[D6, D7]];
/// C uses two integer registers. LLVM's code returns two more values in the first arguments'.
const RESULTS: [&[PhysReg]; 2] = [&[V0, V1, A0, A1], &[D0, D1]];

pub const CALLEE_SAVED: &[PhysReg] = &[D15, D14, D13, D12, D11, D10, RA, FP, S7, S6, S5, S4, S3, S2, S1, S0];

#[rustfmt::skip]
const ALLOCATABLE: &[PhysReg] = &[V0, V1, A0, A1, A2, A3, T0, T1, T2, T3, T4, T5, T6, T7, T8, T9, S0, S1, S2, S3, S4, S5, S6, S7, FP];

pub const ABI: Abi = Abi {
    convention: &O32,
    successors: &[],
    variants: &[],
    word: WORD,
    vector: Type::S64,
    arguments: ARGUMENTS,
    struct_argument: None,
    struct_return: Some(V0),
    variadics: Variadics::HomeArea,
    allocatable: [ALLOCATABLE, DOUBLES],
    callee_saved: CALLEE_SAVED,
    saved_together: 1,
    keeps_records: false,
    established_below: 0,
    stack_pointer: SP,
    frame_pointer: FP,
    context: S7,
    tail_call: T9,
    exception: [A0, A1],
    return_address: RA,
    entry_frame_size: 0,
    has_red_zone: false,
    frame_records: false,
    stack_align: STACK_ALIGN,
    max_argument_align: STACK_ALIGN,
    home_area: HOME_AREA,
    call_frame_setup: ADJCALLSTACKDOWN,
    call_frame_destroy: ADJCALLSTACKUP,
};

pub struct O32;

/// Where a unit begins in the struct of arguments, if those before it end at `end`.
fn start_of(unit: Unit, end: u64, is_extra: bool) -> u64 {
    let natural = match unit.param.role {
        Role::ByVal { align, .. } => align.into(),
        _ if unit.lane > 0 => 1,
        _ => u64::from(unit.param.ty.bytes().next_power_of_two()),
    };
    let align = natural.clamp(WORD_SIZE, STACK_ALIGN);
    // LLVM aligns some values otherwise on the stack than in registers. No `va_list` could follow that.
    match unit.scalar_float() {
        _ if is_extra => end.next_multiple_of(align),
        _ if unit.param.copied().is_some() && end >= HOME_AREA => end.next_multiple_of(natural),
        Some(Type::S128) if !unit.param.ty.is_vector() && end >= HOME_AREA => end.next_multiple_of(16),
        Some(Type::S128) if !unit.param.ty.is_vector() => end,
        Some(Type::S32) if end < HOME_AREA => end,
        _ => end.next_multiple_of(align),
    }
}

impl CallingConvention for O32 {
    fn lanes(&self, vector: Param) -> Lanes {
        let lane = vector.ty.element().bits();
        if vector.ty.lanes().is_power_of_two() && lane.is_power_of_two() && lane >= 8 {
            Lanes::Packed
        } else {
            Lanes::Apart
        }
    }

    fn split(&self, param: Param) -> Split {
        match param.ty {
            Type::S32 | Type::S64 if param.float => Split::covering(param.ty, param.ty, Bank::Fpr),
            ty => Split::integer(ty, WORD),
        }
    }

    fn split_lane(&self, lane: Param) -> Split {
        self.split(lane)
    }

    // Each value gets its offset in the struct of arguments, and from that its registers.
    fn place_params(&self, params: Params<'_>, mut placed: Assignment) -> Assignment {
        let [integers, floats] = ARGUMENTS;
        for (index, unit) in units(self, params.iter()).enumerate() {
            let Unit { mut piece, mut count, bank, .. } = unit;
            let size = match unit.param.role {
                Role::ByVal { size, .. } => u64::from(size),
                _ => u64::from(piece.bytes()) * count as u64,
            };
            let start =
                start_of(unit, placed.stack_size, params.fixed.is_some_and(|fixed| unit.value >= fixed));
            placed.stack_size = start + size.next_multiple_of(WORD_SIZE);
            // Only the floats that come before every other argument get float registers.
            let leads = bank == Bank::Fpr && params.fixed.is_none() && placed.used[bank as usize] == index;
            if leads && let Some(&reg) = floats.get(index) {
                placed.used[bank as usize] += 1;
                placed.pieces.push(unit.piece_at(piece, Location::Reg(reg)));
                continue;
            }
            if let Role::ByVal { .. } = unit.param.role {
                placed.pieces.push(unit.piece_at(piece, Location::Stack(start)));
                piece = WORD;
                count = (placed.stack_size.min(HOME_AREA).saturating_sub(start) / WORD_SIZE) as usize;
            } else if bank == Bank::Fpr && start < HOME_AREA {
                piece = WORD;
                count = (size / WORD_SIZE) as usize;
            }
            for offset in (start..).step_by(WORD_SIZE as usize).take(count) {
                let reg = integers.get((offset / WORD_SIZE) as usize);
                let location = reg.map_or(Location::Stack(offset), |&reg| Location::Reg(reg));
                placed.pieces.push(unit.piece_at(piece, location));
            }
        }
        placed.used[Bank::Gpr as usize] = integers.len().min((placed.stack_size / WORD_SIZE) as usize);
        placed
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        let mut placed = Assignment::default();
        let fit = units(self, &signature.results).all(|unit| {
            let is_float_vector = unit.param.float && unit.param.ty.is_vector() && unit.bank == Bank::Gpr;
            !is_float_vector && placed.take_registers(unit, RESULTS[unit.bank as usize])
        });
        fit.then_some(placed)
    }

    // An argument is copied into the struct of arguments, and a result is in memory.
    fn pass_aggregate(&self, whole: Aggregate, _: bool) -> Passing {
        Passing::OnStack(whole)
    }

    // But a complex float or double comes back in two float registers.
    fn return_aggregate(&self, whole: Aggregate) -> Passing {
        let part = Param::float(whole.member);
        match whole.member {
            Type::S32 | Type::S64 if whole.is_complex => {
                Passing::Pieces(whole, smallvec![(0, part), (part.ty.bytes().into(), part)])
            }
            _ => Passing::OnStack(whole),
        }
    }

    // The registers are saved in their places among the stack arguments.
    fn va_list(&self, _: [usize; 2]) -> Vec<ListField> {
        vec![ListField::OnStack]
    }

    // The registers are saved beside the stack arguments, so an argument may lie across both.
    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        smallvec![param]
    }
}

impl CallLowering for O32 {
    // A position-independent callee finds its global offset table from its own address in t9.
    fn emit_call(&self, l: &mut Legalizer<'_>, mut call: Call) {
        let callee = match call.callee {
            Operand::Symbol(to) if l.cx.placement == Placement::Static && !l.cx.avoids_plt(to.symbol) => {
                call.callee
            }
            Operand::Symbol(to) if !l.cx.symbols[to.symbol].is_module_local() => {
                l.func.insert(l.at, LW, operands![T9, GP, SymbolRef { flag: flag::GOT_CALL, ..to }]);
                // The dynamic linker's stub reads it.
                call.registers.push(Operand::ImplicitUse(GP));
                T9.into()
            }
            other => {
                let address =
                    other.reg().unwrap_or_else(|| l.value(G_GLOBAL_VALUE, l.func.isa.pointer(), &[other]));
                l.inst(COPY, operands![T9, address]);
                T9.into()
            }
        };
        let opcodes = if callee == T9.into() { [JALRPseudo, TAILCALLREG] } else { [JAL, TAILCALL] };
        let mut operands = Operands::from_slice(&[callee, Operand::RegMask(0)]);
        operands.extend_from_slice(&call.registers);
        l.func.insert(l.at, opcodes[usize::from(call.tail)], &operands);
    }

    fn emit_return(&self, l: &mut Legalizer<'_>, registers: &[Operand]) {
        l.func.insert(l.at, RetRA, registers);
    }
}
