//! Patterns for AArch64. `rules` has the table, and the other files its searches. This one makes constants and addresses.

mod compare;
mod integers;
mod memory;
pub(crate) mod rules;
mod vectors;

use crate::insts::*;
use crate::regs::*;
use crate::{MAX_SYMBOL_OFFSET, TPIDR_EL0, flag, immediates, in_page};
use mirlin_isel::common::{self, width};
use mirlin_isel::{Patterns, Selector};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Operand, PhysReg, Reg, RegClass, SubReg, SymbolRef, System, ThreadModel, operands};

pub(crate) struct AArch64;

const INT_CLASSES: [RegClass; 2] = [GPR32, GPR64];
const ZERO: [PhysReg; 2] = [WZR, XZR];
impl Patterns for AArch64 {
    const FLAGS: Option<PhysReg> = Some(NZCV);
    const LOW_HALF: Option<SubReg> = Some(SUB_32);

    fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        rules::select_scalar(s, inst)
    }

    fn select_vector(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        rules::select_vector(s, inst)
    }

    fn materialize(s: &mut Selector<'_>, inst: Inst, to: Reg) {
        let operand = s.func.operand(inst, 1);
        let w = width(s, to);
        match s.func.opcode(inst) {
            G_CONSTANT => s.emit([MOVi32imm, MOVi64imm][w], operands![to, operand]),
            G_FCONSTANT if let Some(byte) = immediates::float_byte(s.func.imm(inst, 1), 32 << w) => {
                s.emit([FMOVSi, FMOVDi][w], operands![to, byte])
            }
            G_FCONSTANT => {
                let bits = if operand == Operand::ZERO {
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
    // On macOS the symbol is a descriptor, which begins with the function that takes it.
    if s.func.isa.system == System::MacOs {
        let descriptor = s.temporary(GPR64, LOAD_TLS_OFFSET, &in_page(target, flag::TLS_PAGE));
        let getter = s.temporary(GPR64, LDRXui, operands![descriptor, 0]);
        s.emit(COPY, operands![X0, descriptor]);
        s.emit(
            BLR,
            operands![getter, Operand::RegMask(0), Operand::ImplicitUse(X0), Operand::ImplicitDef(X0)],
        );
        return s.emit(COPY, operands![to, X0]);
    }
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

fn global(s: &mut Selector<'_>, to: Reg, target: SymbolRef) -> Option<()> {
    let is_thread_local = s.is_thread_local(target);
    let near = s.cx.is_near(target.symbol);
    let direct = near && !is_thread_local;
    if target.offset != 0 && !(direct && target.offset.unsigned_abs() < MAX_SYMBOL_OFFSET) {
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

fn indirect_branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    common::indirect_branch(s, inst, BR, |s, table, index| {
        let distance = s.temporary(GPR64, LDRSWroX, operands![table, index, 0, 1]);
        s.temporary(GPR64, ADDXrr, operands![table, distance])
    })
}
