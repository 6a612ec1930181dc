//! Patterns for x86-64. `rules` has the table, and the other files its searches. This one makes constants and addresses.

mod addresses;
mod compare;
mod floats;
mod integers;
mod intrinsics;
mod memory;
pub(crate) mod rules;
mod shuffles;
mod vectors;
mod wide;

use crate::insts::*;
use crate::regs::*;
use crate::{address, flag, is_direct};
use mirlin_isel::common::{self, widen_into, width};
use mirlin_isel::{Patterns, Selector};
use mirlin_mir::op::*;
use mirlin_mir::{
    Inst, Opcode, Operand, PhysReg, Reg, RegClass, SubReg, SymbolRef, System, ThreadModel, operands,
};

pub(crate) struct X86;

const INT_CLASSES: [RegClass; 2] = [GR32, GR64];

impl Patterns for X86 {
    const FLAGS: Option<PhysReg> = Some(EFLAGS);
    const LOW_HALF: Option<SubReg> = Some(SUB_32BIT);
    const HOISTS_INTEGERS: bool = false;

    fn select(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        rules::select_scalar(s, inst)
    }

    fn select_vector(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        rules::select_vector(s, inst)
    }

    fn materialize(s: &mut Selector<'_>, inst: Inst, to: Reg) {
        let operand = s.func.operand(inst, 1);
        match s.func.opcode(inst) {
            G_CONSTANT => constant(s, to, s.func.imm(inst, 1)),
            G_FCONSTANT => floats::constant(s, to, s.func.imm(inst, 1)),
            G_BUILD_VECTOR | G_SHUFFLE_VECTOR | G_BITCAST => {
                let bits = s.func.vector_constant(s.func.reg(inst, 0));
                bits.and_then(|bits| vectors::constant(s, to, bits))
            }
            G_FRAME_INDEX => emit_memory(s, LEA64r, operands![to], address(operand, 0), &[]),
            G_GLOBAL_VALUE if !is_direct(s.cx, s.symbol(inst)) => far_address(s, to, s.symbol(inst)),
            _ => emit_memory(s, LEA64r, operands![to], address(RIP, operand), &[]),
        };
    }
}

/// The value of `reg`, if it is a constant that an instruction can hold.
#[inline]
fn immediate(s: &Selector<'_>, reg: Reg) -> Option<i64> {
    s.func.constant_value(reg).filter(|&value| i32::try_from(value).is_ok())
}

/// Emits an instruction that has an address among its operands.
#[inline]
fn emit_memory(
    s: &mut Selector<'_>,
    opcode: Opcode,
    before: &[Operand],
    address: [Operand; 5],
    after: &[Operand],
) -> Option<()> {
    let [a, b, c, d, e] = address;
    match (before, after) {
        (&[to], []) => s.emit(opcode, &[to, a, b, c, d, e]),
        ([], &[from]) => s.emit(opcode, &[a, b, c, d, e, from]),
        _ => s.emit(opcode, &[before, &address, after].concat()),
    }
}

fn constant(s: &mut Selector<'_>, to: Reg, value: i64) -> Option<()> {
    match (width(s, to), value) {
        (0, 0) if !s.flags_may_be_live => s.emit(MOV32r0, operands![to]),
        (0, _) => s.emit(MOV32ri, operands![to, value]),
        (_, 0..=0xffff_ffff) => {
            let low = s.func.new_reg_in(GR32);
            constant(s, low, value);
            widen_into(s, to, low.into())
        }
        (_, -0x8000_0000..0) => s.emit(MOV64ri32, operands![to, value]),
        _ => {
            let value = s.func.integer(value);
            s.emit(MOV64ri, operands![to, value])
        }
    }
}

/// Adds the offset of a symbol reference to the symbol's own address, which `make` puts in a register.
fn plus_offset(
    s: &mut Selector<'_>,
    to: Reg,
    offset: i32,
    make: impl FnOnce(&mut Selector<'_>, Reg) -> Option<()>,
) -> Option<()> {
    if offset == 0 {
        return make(s, to);
    }
    let base = s.func.new_reg_in(GR64);
    make(s, base)?;
    emit_memory(s, LEA64r, operands![to], address(base, i64::from(offset)), &[])
}

fn far_address(s: &mut Selector<'_>, to: Reg, target: SymbolRef) -> Option<()> {
    let (opcode, flag) =
        if s.cx.is_near(target.symbol) { (LEA64r, flag::NONE) } else { (MOV64rm, flag::GOTPCREL) };
    let symbol = SymbolRef { offset: 0, flag, ..target };
    plus_offset(s, to, target.offset, |s, to| {
        emit_memory(s, opcode, operands![to], address(RIP, symbol), &[])
    })
}

/// The thread's block holds its own address.
fn thread_pointer(s: &mut Selector<'_>, to: Reg) -> Option<()> {
    let (segment, offset) = match s.func.isa.system {
        System::Linux => (FS, 0),
        System::MacOs => (GS, 0),
        System::WindowsGnu | System::WindowsMsvc => (GS, 0x30),
    };
    s.emit(MOV64rm, operands![to, Operand::NoReg, 1, Operand::NoReg, offset, segment])
}

/// On macOS the symbol is a descriptor, which begins with the function that takes it.
fn through_descriptor(s: &mut Selector<'_>, to: Reg, descriptor: SymbolRef) -> Option<()> {
    let descriptor = s.temporary(GR64, MOV64rm, &address(RIP, descriptor));
    let getter = s.temporary(GR64, MOV64rm, &address(descriptor, 0));
    s.emit(COPY, operands![RDI, descriptor]);
    s.emit(
        CALL64r,
        operands![getter, Operand::RegMask(0), Operand::ImplicitUse(RDI), Operand::ImplicitDef(RAX)],
    );
    s.emit(COPY, operands![to, RAX])
}

/// On Windows a thread has an array of blocks, and the loader gives each executable and library an index in it.
fn in_own_block(s: &mut Selector<'_>, to: Reg, offset: SymbolRef) -> Option<()> {
    const BLOCKS: i64 = 0x58;
    let index = s.temporary(GR32, MOV32rm, &address(RIP, s.cx.helper("_tls_index").ok()?));
    let wide = s.func.new_reg_in(GR64);
    widen_into(s, wide, index.into());
    let blocks = s.temporary(GR64, MOV64rm, operands![Operand::NoReg, 1, Operand::NoReg, BLOCKS, GS]);
    let block = s.temporary(GR64, MOV64rm, operands![blocks, 8, wide, 0, Operand::NoReg]);
    emit_memory(s, LEA64r, operands![to], address(block, offset), &[])
}

fn thread_local(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let target = s.symbol(inst);
    let flagged = |flag| SymbolRef { offset: 0, flag, ..target };
    plus_offset(s, s.func.reg(inst, 0), target.offset, |s, to| {
        match s.func.isa.system {
            System::Linux => {}
            System::MacOs => return through_descriptor(s, to, flagged(flag::GOTTPOFF)),
            System::WindowsGnu | System::WindowsMsvc => return in_own_block(s, to, flagged(flag::TPOFF)),
        }
        let model = s.cx.thread_model(target.symbol);
        if model < ThreadModel::InitialExec {
            let symbol = s.cx.helper("__tls_get_addr").ok()?;
            let (opcode, flag) =
                if s.cx.avoids_plt(symbol) { (TLS_CALL64_GOT, flag::NONE) } else { (TLS_CALL64, flag::PLT) };
            let helper = SymbolRef { symbol, offset: 0, flag };
            s.emit(opcode, operands![target.symbol, helper, Operand::RegMask(0), Operand::ImplicitDef(RAX)]);
            return s.emit(COPY, operands![to, RAX]);
        }
        let block = s.func.new_reg_in(GR64);
        thread_pointer(s, block);
        if model == ThreadModel::LocalExec {
            emit_memory(s, LEA64r, operands![to], address(block, flagged(flag::TPOFF)), &[])
        } else {
            emit_memory(s, ADD64rm, operands![to, block], address(RIP, flagged(flag::GOTTPOFF)), &[])
        }
    })
}

fn indirect_branch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    common::indirect_branch(s, inst, JMP64r, |s, table, index| {
        let distance = s.temporary(GR64, MOVSX64rm32, operands![table, 4, index, 0, Operand::NoReg]);
        s.temporary(GR64, ADD64rr, operands![distance, table])
    })
}
