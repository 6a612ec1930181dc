//! Patterns for AArch64. This file chooses by opcode, and has those for constants, floats and jumps.

mod compare;
mod integers;
mod memory;
mod vectors;

use crate::insts::*;
use crate::regs::*;
use crate::{TPIDR_EL0, flag};
use mirlin_isel::common::{self, Pair, unary, width};
use mirlin_isel::{Patterns, Selector};
use mirlin_mir::op::*;
use mirlin_mir::*;

pub(crate) struct AArch64;

const INT_CLASSES: [RegClass; 2] = [GPR32, GPR64];
const ZERO: [PhysReg; 2] = [WZR, XZR];
/// The `brk` that debuggers step over.
const BREAKPOINT: i64 = 0xf000;
const YIELD: i64 = 1;

/// The opcodes that are one instruction with the same operands, by the width of the result.
const DIRECT: &[(Opcode, Pair)] = &[
    (G_SDIV, [SDIVWr, SDIVXr]),
    (G_UDIV, [UDIVWr, UDIVXr]),
    (G_BSWAP, [REVWr, REVXr]),
    (G_BITREVERSE, [RBITWr, RBITXr]),
    (G_CTLZ, [CLZWr, CLZXr]),
    (G_CTLZ_ZERO_UNDEF, [CLZWr, CLZXr]),
    (G_FADD, [FADDSrr, FADDDrr]),
    (G_FSUB, [FSUBSrr, FSUBDrr]),
    (G_FMUL, [FMULSrr, FMULDrr]),
    (G_FDIV, [FDIVSrr, FDIVDrr]),
    (G_FMA, [FMADDSrrr, FMADDDrrr]),
    (G_FNEG, [FNEGSr, FNEGDr]),
    (G_FABS, [FABSSr, FABSDr]),
    (G_FSQRT, [FSQRTSr, FSQRTDr]),
    (G_FFLOOR, [FRINTMSr, FRINTMDr]),
    (G_FCEIL, [FRINTPSr, FRINTPDr]),
    (G_FRINT, [FRINTXSr, FRINTXDr]),
    (G_FNEARBYINT, [FRINTISr, FRINTIDr]),
    (G_INTRINSIC_TRUNC, [FRINTZSr, FRINTZDr]),
    (G_INTRINSIC_ROUND, [FRINTASr, FRINTADr]),
    (G_INTRINSIC_ROUNDEVEN, [FRINTNSr, FRINTNDr]),
];

impl Patterns for AArch64 {
    const FLAGS: Option<PhysReg> = Some(NZCV);
    const LOW_HALF: Option<SubReg> = Some(SUB_32);

    fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        match s.func.opcode(inst) {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => {
                memory::load(s, s.func.reg(inst, 0), inst, s.func.opcode(inst) == G_SEXTLOAD)
            }
            G_STORE => memory::store(s, inst),
            G_ATOMIC_CMPXCHG => memory::compare_exchange(s, inst),
            G_FENCE => memory::fence(s, inst),
            G_ADD | G_SUB | G_PTR_ADD => integers::add(s, inst),
            G_AND | G_OR | G_XOR => integers::logic(s, inst),
            G_MUL => integers::multiply(s, inst, [MADDWrrr, MADDXrrr], s.func.reg(inst, 0), None),
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => integers::shift(s, inst),
            G_SEXT | G_SEXT_INREG => integers::sign_extend(s, inst),
            G_TRUNC | G_ZEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR | G_BITCAST => {
                common::retype(s, inst, |s, low| s.temporary(GPR32, ORRWrr, operands![WZR, low]))
            }
            G_ICMP | G_FCMP => compare::to_register(s, inst),
            G_SELECT => compare::select(s, inst),
            G_BRCOND => compare::branch(s, inst),
            G_BR => s.emit(B, &[s.func.operands(inst)[0]]),
            G_BRJT | G_BRINDIRECT => indirect_branch(s, inst),
            G_TRAP => s.emit(BRK, operands![1]),
            G_DEBUGTRAP => s.emit(BRK, operands![BREAKPOINT]),
            G_SPIN_HINT => s.emit(HINT, operands![YIELD]),
            G_PREFETCH => memory::prefetch(s, inst),
            G_THREAD_POINTER => s.emit(MRS, operands![s.func.reg(inst, 0), TPIDR_EL0]),
            G_GLOBAL_VALUE => global(s, s.func.reg(inst, 0), s.symbol(inst)),
            _ => on_registers(s, inst),
        }
    }

    fn select_vector(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        vectors::select(s, inst)
    }

    fn materialize(s: &mut Selector<'_>, inst: Inst, to: Reg) {
        let (operand, w) = (s.func.operands(inst)[1], width(s, to));
        match s.func.opcode(inst) {
            G_CONSTANT => s.emit([MOVi32imm, MOVi64imm][w], operands![to, operand]),
            G_FCONSTANT => {
                let bits = if operand == Operand::Imm(0) {
                    ZERO[w].into()
                } else {
                    s.temporary(INT_CLASSES[w], [MOVi32imm, MOVi64imm][w], &[operand]).into()
                };
                s.emit([FMOVWSr, FMOVXDr][w], &[to.into(), bits])
            }
            G_BUILD_VECTOR | G_BITCAST => {
                let bits = s.func.vector_constant(s.func.reg(inst, 0));
                bits.and_then(|bits| vectors::constant(s, to, bits))
            }
            G_FRAME_INDEX => s.emit(ADDXri, operands![to, operand, 0, 0]),
            G_GLOBAL_VALUE => global(s, to, s.symbol(inst)),
            _ => {
                let page = s.temporary(GPR64, ADRP, &[operand]);
                s.emit(ADDXri, operands![to, page, operand, 0])
            }
        };
    }
}

/// `reg` as an input, where the zero register is allowed.
fn input_or_zero(s: &mut Selector<'_>, reg: Reg) -> Operand {
    if s.func.constant_value(reg) == Some(0) { ZERO[width(s, reg)].into() } else { s.input(reg) }
}

fn thread_local(s: &mut Selector<'_>, to: Reg, target: SymbolRef) -> Option<()> {
    let distance = match s.cx.thread_model(target.symbol) {
        ThreadModel::LocalExec => s.temporary(GPR64, LOAD_TP_OFFSET, operands![target]),
        ThreadModel::InitialExec => s.temporary(GPR64, LOAD_TLS_OFFSET, &in_page(target, flag::TLS_PAGE)),
        ThreadModel::LocalDynamic | ThreadModel::GeneralDynamic => {
            s.emit(TLSDESC_CALLSEQ, operands![target]);
            s.temporary(GPR64, COPY, operands![X0])
        }
    };
    let pointer = s.temporary(GPR64, MRS, operands![TPIDR_EL0]);
    s.emit(ADDXrr, operands![to, pointer, distance])
}

/// The page that `flag` names, and the offset in it.
fn in_page(target: SymbolRef, flag: u8) -> [Operand; 2] {
    [flag, flag + 1].map(|flag| SymbolRef { flag, ..target }.into())
}

fn global(s: &mut Selector<'_>, to: Reg, target: SymbolRef) -> Option<()> {
    /// An address must stay near the data whose page it names.
    const MAX_OFFSET: u32 = 1 << 20;
    let (is_thread_local, near) = (s.is_thread_local(target), s.cx.is_near(target.symbol));
    let direct = near && !is_thread_local;
    if target.offset != 0 && !(direct && target.offset.unsigned_abs() < MAX_OFFSET) {
        let base = s.func.new_reg_in(GPR64);
        global(s, base, SymbolRef { offset: 0, ..target });
        let offset = s.temporary(GPR64, MOVi64imm, operands![i64::from(target.offset)]);
        return s.emit(ADDXrr, operands![to, base, offset]);
    }
    if is_thread_local {
        return thread_local(s, to, target);
    }
    let [page, within] = in_page(target, if near { flag::PAGE } else { flag::GOT_PAGE });
    let page = s.temporary(GPR64, ADRP, operands![page]);
    if near {
        s.emit(ADDXri, operands![to, page, within, 0])
    } else {
        s.emit(LDRXui, operands![to, page, within])
    }
}

/// The instructions that fold nothing.
fn on_registers(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [Operand::Reg(to), Operand::Reg(a), ..] = *s.func.operands(inst) else { return None };
    let (w, from) = (width(s, to), width(s, a));
    let opcode = match s.func.opcode(inst) {
        G_SMULH if w == 1 => SMULHrr,
        G_UMULH if w == 1 => UMULHrr,
        G_FPEXT => FCVTDSr,
        G_FPTRUNC => FCVTSDr,
        G_FPTOSI => [[FCVTZSUWSr, FCVTZSUWDr], [FCVTZSUXSr, FCVTZSUXDr]][w][from],
        G_FPTOUI => [[FCVTZUUWSr, FCVTZUUWDr], [FCVTZUUXSr, FCVTZUUXDr]][w][from],
        G_SITOFP => [[SCVTFUWSri, SCVTFUXSri], [SCVTFUWDri, SCVTFUXDri]][w][from],
        G_UITOFP => [[UCVTFUWSri, UCVTFUXSri], [UCVTFUWDri, UCVTFUXDri]][w][from],
        G_CTTZ | G_CTTZ_ZERO_UNDEF if w == from => {
            let reversed = s.func.new_reg_in(INT_CLASSES[w]);
            unary(s, [RBITWr, RBITXr][w], reversed, a);
            return s.emit([CLZWr, CLZXr][w], operands![to, reversed]);
        }
        generic => DIRECT.iter().find(|row| row.0 == generic && w == from)?.1[w],
    };
    let mut operands: smallvec::SmallVec<[Operand; 4]> = s.func.operands(inst).into();
    for operand in &mut operands[1..] {
        *operand = s.input(operand.reg()?);
    }
    s.emit(opcode, &operands)
}

fn indirect_branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    common::indirect_branch(s, inst, BR, |s, table, index| {
        let distance = s.temporary(GPR64, LDRSWroX, operands![table, index, 0, 1]);
        s.temporary(GPR64, ADDXrr, operands![table, distance])
    })
}
