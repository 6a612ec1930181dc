//! Patterns for MIPS. This file chooses by opcode, and has those for constants, floats and jumps.

mod addresses;
mod compare;
mod integers;
mod memory;

use crate::halves;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::common::{self, Pair, unary, width};
use mirlin_isel::{Patterns, Selector};
use mirlin_mir::op::*;
use mirlin_mir::*;

pub(crate) struct Mips;

/// The opcodes that are one instruction with the same operands, by the width of the result.
const DIRECT: &[(Opcode, Pair)] = &[
    (G_FADD, [FADD_S, FADD_D32]),
    (G_FSUB, [FSUB_S, FSUB_D32]),
    (G_FMUL, [FMUL_S, FMUL_D32]),
    (G_FDIV, [FDIV_S, FDIV_D32]),
    (G_FSQRT, [FSQRT_S, FSQRT_D32]),
    (G_FPEXT, [CVT_D32_S; 2]),
    (G_FPTRUNC, [CVT_S_D32; 2]),
    (G_MERGE_VALUES, [BuildPairF64; 2]),
    (G_SUB, [SUBu; 2]),
    (G_MUL, [MUL; 2]),
    (G_CTLZ, [CLZ; 2]),
    (G_CTLZ_ZERO_UNDEF, [CLZ; 2]),
];

impl Patterns for Mips {
    const FLAGS: Option<PhysReg> = Some(FCC0);
    const LOW_HALF: Option<SubReg> = None;

    fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        match s.func.opcode(inst) {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => {
                memory::load(s, s.func.reg(inst, 0), inst, s.func.opcode(inst) == G_SEXTLOAD)
            }
            G_STORE => memory::store(s, inst),
            G_ATOMIC_CMPXCHG => memory::compare_exchange(s, inst),
            G_FENCE if s.func.imm(inst, 1) == 0 => Some(()),
            G_FENCE => s.emit(SYNC, operands![0]),
            G_ADD | G_PTR_ADD | G_SUB => integers::add(s, inst).or_else(|| on_registers(s, inst)),
            G_AND | G_OR | G_XOR => integers::logic(s, inst),
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => integers::shift(s, inst),
            G_SDIV | G_UDIV | G_SREM | G_UREM | G_SMULH | G_UMULH => integers::through_accumulator(s, inst),
            G_SEXT_INREG => integers::sign_extend(s, inst),
            G_ICMP | G_FCMP => compare::to_register(s, inst),
            G_SELECT => compare::select(s, inst),
            G_BRCOND => compare::branch(s, inst),
            G_BR => s.emit(B, &[s.func.operands(inst)[0]]),
            G_BRJT | G_BRINDIRECT => indirect_branch(s, inst),
            G_TRAP | G_DEBUGTRAP => s.emit(TRAP, &[]),
            G_SPIN_HINT | G_PREFETCH => Some(()),
            G_THREAD_POINTER => {
                let pointer = addresses::thread_pointer(s);
                s.emit(COPY, operands![s.func.reg(inst, 0), pointer])
            }
            G_GLOBAL_VALUE => addresses::thread_local(s, s.func.reg(inst, 0), s.symbol(inst)),
            _ => on_registers(s, inst),
        }
    }

    fn materialize(s: &mut Selector<'_>, inst: Inst, to: Reg) {
        let operand = s.func.operands(inst)[1];
        match s.func.opcode(inst) {
            G_CONSTANT => constant(s, to, s.func.imm(inst, 1)),
            G_FCONSTANT => float_constant(s, to, s.func.imm(inst, 1)),
            G_FRAME_INDEX => s.emit(ADDiu, operands![to, operand, 0]),
            _ => addresses::materialize(s, to, operand),
        };
    }
}

/// `reg` as an input, where the zero register is allowed.
fn input_or_zero(s: &mut Selector<'_>, reg: Reg) -> Operand {
    if s.func.constant_value(reg) == Some(0) { ZERO.into() } else { s.input(reg) }
}

/// Emits an instruction whose result is a new integer register.
fn word(s: &mut Selector<'_>, opcode: Opcode, inputs: &[Operand]) -> Operand {
    s.temporary(GPR32, opcode, inputs).into()
}

fn constant(s: &mut Selector<'_>, to: Reg, value: i64) -> Option<()> {
    match halves(value) {
        [0, low] => s.emit(ADDiu, operands![to, ZERO, low]),
        [high, 0] => s.emit(LUi, operands![to, high]),
        _ if u16::try_from(value).is_ok() => s.emit(ORi, operands![to, ZERO, value]),
        [high, low] => {
            let upper = word(s, LUi, operands![high]);
            s.emit(ADDiu, operands![to, upper, low])
        }
    }
}

fn new_constant(s: &mut Selector<'_>, value: i64) -> Operand {
    if value == 0 {
        return ZERO.into();
    }
    let to = s.func.new_reg_in(GPR32);
    constant(s, to, value);
    to.into()
}

fn float_constant(s: &mut Selector<'_>, to: Reg, bits: i64) -> Option<()> {
    if width(s, to) == 0 {
        let bits = new_constant(s, bits);
        return s.emit(MTC1, operands![to, bits]);
    }
    if bits as u32 == 0 {
        let high = new_constant(s, bits >> 32);
        return s.emit(BuildPairF64, operands![to, ZERO, high]);
    }
    let entry = s.pooled(&if s.func.isa.big_endian { bits.to_be_bytes() } else { bits.to_le_bytes() });
    let [base, offset] = addresses::in_halves(s, entry.into())?;
    s.emit(LDC1, operands![to, base, offset])
}

/// The instructions that fold nothing.
fn on_registers(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [Operand::Reg(to), Operand::Reg(a), ..] = *s.func.operands(inst) else { return None };
    match s.func.opcode(inst) {
        G_PTRTOINT | G_INTTOPTR | G_BITCAST if width(s, to) == width(s, a) => unary(s, COPY, to, a),
        G_BSWAP => {
            let a = s.input(a);
            let within_halves = word(s, WSBH, &[a]);
            s.emit(ROTR, operands![to, within_halves, 16])
        }
        G_FPTOSI => {
            let (opcode, a) = ([TRUNC_W_S, TRUNC_W_D32][width(s, a)], s.input(a));
            let truncated = s.temporary(FGR32, opcode, &[a]);
            s.emit(MFC1, operands![to, truncated])
        }
        G_SITOFP => {
            let a = s.input(a);
            let moved = s.temporary(FGR32, MTC1, &[a]);
            s.emit([CVT_S_W, CVT_D32_W][width(s, to)], operands![to, moved])
        }
        G_UNMERGE_VALUES if s.func.num_defs(inst) == 2 => {
            let double = s.input(s.func.reg(inst, 2));
            let needed: Vec<(i64, Reg)> = (0..).zip([to, a]).filter(|&(_, half)| s.is_needed(half)).collect();
            needed
                .into_iter()
                .try_for_each(|(index, half)| s.emit(ExtractElementF64, operands![half, double, index]))
        }
        generic => {
            let opcode = DIRECT.iter().find(|row| row.0 == generic)?.1[width(s, to)];
            let mut operands: smallvec::SmallVec<[Operand; 3]> = s.func.operands(inst).into();
            for operand in &mut operands[1..] {
                *operand = input_or_zero(s, operand.reg()?);
            }
            s.emit(opcode, &operands)
        }
    }
}

fn indirect_branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    common::indirect_branch(s, inst, PseudoIndirectBranch, |s, table, index| {
        let offset = word(s, SLL, operands![index, 2]);
        let entry = word(s, ADDu, &[table, offset]);
        let distance = word(s, LW, operands![entry, 0]);
        s.temporary(GPR32, ADDu, &[table, distance])
    })
}
