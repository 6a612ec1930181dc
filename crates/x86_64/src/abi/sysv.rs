//! The System V calling convention. Where C does not say, values go where LLVM puts them.

use crate::features::AVX_ALONE;
use crate::flag;
use crate::insts::*;
use crate::regs::*;
use mirlin_legalize::Legalizer;
use mirlin_legalize::calls::{Call, CallLowering, Operands};
use mirlin_mir::op::*;
use mirlin_mir::{
    Aggregate, Bank, Contents, Convention, Emit, Features, FloatFormat, Inst, Operand, Param, PhysReg, Role,
    Signature, SymbolRef, Type, operands,
};
use mirlin_target::abi::{
    Abi, Assignment, CallingConvention, Group, Lanes, ListField, Location, Params, Passing, Placer,
    SavedBank, Soft, Split, Unit, Variadics, Variant, units,
};
use smallvec::{SmallVec, smallvec};

pub(super) const WORD: Type = Type::S64;
pub(super) const VECTOR: Type = Type::vector(2, Type::S64);
pub(super) const WIDE_VECTOR: Type = Type::vector(4, Type::S64);
const ARGUMENTS: [&[PhysReg]; 2] = [&[RDI, RSI, RDX, RCX, R8, R9], XMMS.split_at(8).0];
/// C uses the first two. LLVM's code returns a third value in rcx.
const INTEGER_RESULTS: &[PhysReg] = &[RAX, RDX, RCX];
const MAX_X87_RESULTS: usize = 2;

pub const CALLEE_SAVED: &[PhysReg] = &[RBX, R12, R13, R14, R15, RBP];

/// The bytes of integer registers, and of all registers, that a variadic function saves.
pub const VA_INT_BYTES: u8 = 6 * 8;
pub const VA_SAVE_BYTES: u8 = VA_INT_BYTES + 8 * 16;

pub const ABI: Abi = Abi { successors: &[(Features::SOFT_FLOAT, &SOFT), (AVX_ALONE, &WITH_AVX)], ..PLAIN };
const SOFT: Abi =
    Abi { convention: &Soft(PLAIN.convention), vector: WORD, arguments: [ARGUMENTS[0], &[]], ..PLAIN };
const WITH_AVX: Abi = Abi { convention: &SystemV { widest: WIDE_VECTOR, arguments: ARGUMENTS }, ..PLAIN };

pub const APPLE: Abi = Abi {
    successors: &[(Features::SOFT_FLOAT, &on_macos(SOFT)), (AVX_ALONE, &on_macos(WITH_AVX))],
    ..on_macos(PLAIN)
};

const fn on_macos(abi: Abi) -> Abi {
    let without_frame_pointer = abi.allocatable[0].split_at(abi.allocatable[0].len() - 1).0;
    Abi { keeps_records: true, allocatable: [without_frame_pointer, abi.allocatable[1]], ..abi }
}

pub(super) const VARIANTS: &[Variant] = &[
    Variant {
        convention: Convention::PreserveMost,
        arguments: [&[], &[]],
        is_positional: false,
        also_kept: &[RAX, RCX, RDX, RSI, RDI, R8, R9, R10],
    },
    // LLVM goes on to r11, which a tail call and the JIT's stubs need.
    Variant {
        convention: Convention::PreserveNone,
        arguments: [&[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9], ARGUMENTS[1]],
        is_positional: false,
        also_kept: &[],
    },
    Variant {
        convention: Convention::Windows,
        arguments: [&[RCX, RDX, R8, R9], XMMS.split_at(4).0],
        is_positional: true,
        also_kept: &[RSI, RDI, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15],
    },
    Variant {
        convention: Convention::ThreadLocal,
        arguments: [&[], &[]],
        is_positional: false,
        also_kept: &[RCX, RDX, RSI, R8, R9, R10, R11],
    },
];

pub(super) const PLAIN: Abi = Abi {
    convention: &SystemV { widest: VECTOR, arguments: ARGUMENTS },
    successors: &[],
    variants: VARIANTS,
    word: WORD,
    vector: VECTOR,
    arguments: ARGUMENTS,
    struct_argument: None,
    struct_return: Some(RAX),
    variadics: Variadics::SaveArea {
        banks: [
            SavedBank { base: 16, offset: 0, end: VA_INT_BYTES as i64 },
            SavedBank { base: 16, offset: 4, end: VA_SAVE_BYTES as i64 },
        ],
        is_in_order: false,
    },
    allocatable: [&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R12, R13, R14, R15, RBP], XMMS],
    callee_saved: CALLEE_SAVED,
    saved_together: 1,
    keeps_records: false,
    established_below: 0,
    stack_pointer: RSP,
    frame_pointer: RBP,
    context: R15,
    tail_call: R11,
    exception: [RAX, RDX],
    return_address: RIP,
    entry_frame_size: 8,
    has_red_zone: true,
    frame_records: true,
    stack_align: 16,
    max_argument_align: u64::MAX,
    home_area: 0,
    call_frame_setup: ADJCALLSTACKDOWN64,
    call_frame_destroy: ADJCALLSTACKUP64,
};

pub struct SystemV {
    /// The longest vector that travels in one register.
    pub(super) widest: Type,
    pub(super) arguments: [&'static [PhysReg]; 2],
}

/// The instructions for calls.
pub struct Calls;

/// Such a float is passed on the stack, and returned on x87's own.
pub(super) fn is_x87(unit: Unit) -> bool {
    unit.scalar_float() == Some(FloatFormat::X87.ty)
}

fn result_registers(unit: Unit) -> &'static [PhysReg] {
    match unit.scalar_float() {
        _ if unit.bank == Bank::Gpr => INTEGER_RESULTS,
        Some(Type::S16) if !unit.piece.is_vector() => &XMMS[..3],
        Some(Type::S32 | Type::S64 | Type::S128) => &XMMS[..2],
        _ => &XMMS[..4],
    }
}

impl CallingConvention for SystemV {
    fn lanes(&self, vector: Param) -> Lanes {
        let count = vector.ty.lanes();
        let lane = vector.ty.element().bits();
        let padded = count.next_power_of_two() * lane;
        let is_packed = match count {
            _ if !matches!(lane, 8 | 16 | 32 | 64) => false,
            1 => vector.float && lane == 16,
            _ => count.is_power_of_two() || padded == 128 || padded < 128 && vector.float,
        };
        if is_packed { Lanes::Packed } else { Lanes::promoted_or_apart(vector.ty, 128) }
    }

    fn split(&self, param: Param) -> Split {
        if param.ty.is_vector() {
            Split::covering(param.ty, if param.ty.bits() > 128 { self.widest } else { VECTOR }, Bank::Fpr)
        } else {
            Split::scalar(param, WORD, VECTOR)
        }
    }

    fn split_lane(&self, lane: Param) -> Split {
        self.split(lane).padded_to_power_of_two()
    }

    fn place_params(&self, params: Params<'_>, start: Assignment) -> Assignment {
        let mut placer = Placer::new(start, WORD, true);
        // The value after the last member of the latest block.
        let mut block_end = 0;
        for unit in units(self, params.iter()) {
            let regs = self.arguments[unit.bank as usize];
            match unit.param.role {
                Role::ByVal { size, align } => placer.copy_to_stack(unit, size, align),
                _ if is_x87(unit) => placer.place(unit, Group::ALIGNED_PAIR, &[]),
                // A variadic function saves only the low halves.
                _ if unit.piece.bits() > 128 && params.fixed.is_some() => {
                    placer.place(unit, Group::single(unit), &[])
                }
                _ if unit.value < block_end => placer.place(unit, Group::single(unit), regs),
                Role::Block { members, .. } => {
                    block_end = unit.value + members;
                    placer.place(unit, Group::single(unit), regs);
                }
                Role::Value if unit.param.ty == Type::S128 && !unit.param.float => {
                    placer.place(unit, Group::ALIGNED_PAIR, regs)
                }
                _ => placer.place(unit, Group::single(unit), regs),
            }
        }
        placer.finish()
    }

    fn place_results(&self, signature: &Signature) -> Option<Assignment> {
        let mut placed = Assignment::default();
        let mut on_x87 = 0;
        for unit in units(self, &signature.results) {
            if !is_x87(unit) && placed.take_registers(unit, result_registers(unit)) {
                continue;
            }
            // In C's convention, LLVM goes on to x87's stack when the vector registers run out.
            let ty = unit.scalar_float()?;
            let overflows = signature.convention == Convention::C && matches!(ty, Type::S32 | Type::S64);
            if !is_x87(unit) && !overflows {
                return None;
            }
            on_x87 += 1;
            placed.pieces.push(unit.piece_at(ty, Location::FloatStack));
        }
        (on_x87 <= MAX_X87_RESULTS).then_some(placed)
    }

    // Each eightbyte of a small aggregate gets a register of its class, if both can.
    fn pass_aggregate(&self, whole: Aggregate, has_registers: bool) -> Passing {
        let piece = |(eightbyte, offset): (Contents, u32)| match eightbyte {
            Contents::Integer => Some(Passing::integer_piece(whole, offset)),
            Contents::Float => {
                let ty = match whole.size - offset {
                    ..4 => Type::S16,
                    4..6 => Type::S32,
                    6..8 => Type::vector(3, Type::S16),
                    _ => Type::S64,
                };
                Some((offset.into(), Param::float(ty)))
            }
            _ => None,
        };
        match whole.eightbytes {
            [Contents::Memory | Contents::X87, _] => Passing::OnStack(whole),
            _ if !has_registers && whole.size > 0 => Passing::OnStack(whole),
            [_, Contents::Upper] => Passing::Pieces(whole, smallvec![(0, Param::int(VECTOR))]),
            eightbytes => {
                Passing::Pieces(whole, eightbytes.into_iter().zip([0, 8]).filter_map(piece).collect())
            }
        }
    }

    // One x87 float, or a complex pair of them, comes back on x87's stack.
    fn return_aggregate(&self, whole: Aggregate) -> Passing {
        let x87 = Param::float(FloatFormat::X87.ty);
        match whole.eightbytes {
            [Contents::X87, _] => Passing::Pieces(whole, smallvec![(0, x87)]),
            _ if whole.is_complex && whole.member == x87.ty => {
                Passing::Pieces(whole, smallvec![(0, x87), (16, x87)])
            }
            _ => self.pass_aggregate(whole, true),
        }
    }

    fn indivisible_parts(&self, param: Param) -> SmallVec<[Param; 4]> {
        if param.ty == Type::S128 && !param.float {
            return smallvec![param];
        }
        let mut parts = SmallVec::new();
        for unit in units(self, [&param]) {
            if is_x87(unit) {
                parts.push(param.lane());
            } else {
                parts.extend(unit.piece_params());
            }
        }
        parts
    }

    fn va_list(&self, [ints, floats]: [usize; 2]) -> Vec<ListField> {
        vec![
            ListField::Number(8 * ints as i32),
            ListField::Number(i32::from(VA_INT_BYTES) + 16 * floats as i32),
            ListField::OnStack,
            ListField::Saved(0),
        ]
    }
}

impl CallLowering for Calls {
    fn emit_call(&self, l: &mut Legalizer<'_>, mut call: Call) {
        if let Some(floats) = call.variadic_floats {
            let count = l.constant(Type::S32, floats as i64);
            l.inst(COPY, operands![EAX, count]);
            call.registers.push(Operand::ImplicitUse(EAX));
        }
        let (opcode, callee) = match l.without_plt(call.callee) {
            Operand::Symbol(to) => {
                let flag = if l.cx.is_near(to.symbol) { flag::NONE } else { flag::PLT };
                (if call.tail { TAILJMPd64 } else { CALL64pcrel32 }, SymbolRef { flag, ..to }.into())
            }
            address => (if call.tail { TAILJMPr64 } else { CALL64r }, address),
        };
        let mut operands = Operands::from_slice(&[callee, Operand::RegMask(0)]);
        operands.extend_from_slice(&call.registers);
        l.func.insert(l.at, opcode, &operands);
    }

    fn emit_return(&self, l: &mut Legalizer<'_>, registers: &[Operand]) {
        let mut operands = Operands::from_slice(operands![0]);
        operands.extend_from_slice(registers);
        l.func.insert(l.at, RET, &operands);
    }

    // The jump restores only the frame and stack pointers, so the function takes every other register for lost.
    fn nonlocal_jump(&self, l: &mut Legalizer<'_>, inst: Inst) -> bool {
        l.inst(COPY, operands![RDI, l.func.reg(inst, l.func.num_defs(inst))]);
        if l.func.opcode(inst) == G_LONGJMP {
            l.inst(LONG_JUMP, &[]);
            return true;
        }
        l.func.frame.exposes_returns_twice = true;
        l.func.frame.keeps_frame_pointer = true;
        let lost = l.cx.target.abi.callee_saved.iter().chain([&EAX]).map(|&reg| Operand::ImplicitDef(reg));
        l.inst(SET_JUMP, &[Operand::RegMask(0)].into_iter().chain(lost).collect::<Operands>());
        let code = l.raw(COPY, Type::S32, operands![EAX]);
        let code = l.resize(G_ZEXT, code, l.func.ty(l.func.reg(inst, 0)));
        l.replace(inst, code)
    }
}
