//! Patterns for MIPS. `rules` has the table, and the other files its searches. This one makes constants and addresses.

mod addresses;
mod compare;
mod integers;
mod memory;
pub(crate) mod rules;

use crate::halves;
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::common::{self, width};
use mirlin_isel::{Patterns, Selector};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, PhysReg, Reg, RegClass, SubReg, operands};

pub(crate) struct Mips;

impl Patterns for Mips {
    const FLAGS: Option<PhysReg> = Some(FCC0);
    const LOW_HALF: Option<SubReg> = None;

    fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        rules::select_scalar(s, inst)
    }

    fn materialize(s: &mut Selector<'_>, inst: Inst, to: Reg) {
        let operand = s.func.operand(inst, 1);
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

/// Emits an instruction on `a` whose result is a new register of `class`.
fn through(s: &mut Selector<'_>, class: RegClass, opcode: Opcode, a: Reg) -> Operand {
    let a = s.input(a);
    s.temporary(class, opcode, &[a]).into()
}

/// Takes out those halves of a double that are needed.
fn take_halves(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [low, high, double] = s.func.regs_of(inst);
    let double = s.input(double);
    for (index, half) in (0i64..).zip([low, high]) {
        if s.is_needed(half) {
            s.emit(ExtractElementF64, operands![half, double, index]);
        }
    }
    Some(())
}

fn indirect_branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    common::indirect_branch(s, inst, PseudoIndirectBranch, |s, table, index| {
        let offset = word(s, SLL, operands![index, 2]);
        let entry = word(s, ADDu, &[table, offset]);
        let distance = word(s, LW, operands![entry, 0]);
        s.temporary(GPR32, ADDu, &[table, distance])
    })
}
