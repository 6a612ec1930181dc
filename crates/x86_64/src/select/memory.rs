//! Loads, stores and atomics.

use super::{addresses, emit_memory, immediate, integers};
use crate::features::MOVBE;
use crate::insts::*;
use crate::regs::*;
use crate::{address, memory_moves};
use mirlin_isel::Selector;
use mirlin_isel::common::{loaded, size, widen_into, width};
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Extension, Inst, Opcode, Operand, Ordering, Reg, RegClass, operands, sign_extend};

/// The forms of an instruction for 1, 2, 4 and 8 bytes of memory.
pub(super) type Sizes = [Opcode; 4];

/// The address of the load that gives all of `reg`, if it can be folded, or that of a float constant.
pub(super) fn operand(s: &mut Selector<'_>, reg: Reg) -> Option<[Operand; 5]> {
    if let Some(bits) = float_constant(s, reg) {
        return Some(address(RIP, s.pooled(&bits.to_le_bytes()[..4 << width(s, reg)])));
    }
    let load = loaded(s, reg).filter(|load| load.extension == Extension::Any)?;
    Some(addresses::of_load(s, load.inst))
}

pub(super) fn is_operand(s: &Selector<'_>, reg: Reg) -> bool {
    float_constant(s, reg).is_some() || loaded(s, reg).is_some_and(|load| load.extension == Extension::Any)
}

/// A matcher for a value that [`operand`] can give.
pub(super) fn in_memory(s: &Selector<'_>, reg: Reg) -> Option<Reg> {
    is_operand(s, reg).then_some(reg)
}

fn float_constant(s: &Selector<'_>, reg: Reg) -> Option<u64> {
    s.func.def_with(reg, G_FCONSTANT).and_then(|_| s.func.constant_bits(reg))
}

/// The class that a whole value has in its bank.
fn class(s: &Selector<'_>, reg: Reg) -> Option<RegClass> {
    s.func.isa.class_for(s.func.bank(reg)?, s.func.ty(reg).bits())
}

pub(super) fn load(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    let access = s.func.mem(inst);
    if access.ty.bits() < s.func.ty(to).bits() {
        return extending_load(s, to, inst, s.func.opcode(inst) == G_SEXTLOAD);
    }
    let address = addresses::of_load(s, inst);
    emit_memory(s, memory_moves(class(s, to)?).0, operands![to], address, &[])
}

/// Reads the bytes of `load` into the wider register `to`.
pub(super) fn extending_load(s: &mut Selector<'_>, to: Reg, load: Inst, signed: bool) -> Option<()> {
    let size = size(s.func.mem(load))?;
    let address = addresses::of_load(s, load);
    let opcodes = match (signed, width(s, to)) {
        (true, 0) => [MOVSX32rm8, MOVSX32rm16, MOV32rm],
        (true, _) => [MOVSX64rm8, MOVSX64rm16, MOVSX64rm32],
        (false, _) => [MOVZX32rm8, MOVZX32rm16, MOV32rm],
    };
    if signed || width(s, to) == 0 {
        return emit_memory(s, opcodes[size], operands![to], address, &[]);
    }
    let low = s.temporary(GR32, opcodes[size], &address);
    widen_into(s, to, low.into())
}

/// As much of `value` as an access of `size` takes.
pub(super) fn low_part(s: &mut Selector<'_>, value: Reg, size: usize) -> Operand {
    if 8 << size == s.func.ty(value).bits() {
        s.input(value)
    } else {
        s.input_part(value, [SUB_8BIT, SUB_16BIT, SUB_32BIT][size])
    }
}

/// Emits `*pointer op= value`, by the instruction for an immediate or the one for a register.
pub(super) fn write(
    s: &mut Selector<'_>,
    [mi, mr]: [Sizes; 2],
    size: usize,
    pointer: Reg,
    value: Reg,
) -> Option<()> {
    let address = addresses::of(s, pointer);
    let (opcode, value) = match immediate(s, value) {
        Some(value) => (mi[size], sign_extend(value, 8 << size).into()),
        None => (mr[size], low_part(s, value, size)),
    };
    emit_memory(s, opcode, &[], address, &[value])
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    const MOVES: [Sizes; 2] = [[MOV8mi, MOV16mi, MOV32mi, MOV64mi32], [MOV8mr, MOV16mr, MOV32mr, MOV64mr]];
    let [value, pointer] = s.func.regs_of(inst);
    let access = s.func.mem(inst);
    if s.func.bank(value) == Some(Bank::Fpr) {
        if access.ty.bits() != s.func.ty(value).bits() {
            return None;
        }
        let (_, opcode) = memory_moves(class(s, value)?);
        let address = addresses::of(s, pointer);
        let value = s.input(value);
        emit_memory(s, opcode, &[], address, &[value]);
    } else if let Some(swap) =
        s.foldable(value, G_BSWAP).filter(|_| s.cx.has(MOVBE) && access.ty.bits() == s.func.ty(value).bits())
    {
        let (address, source) = (addresses::of(s, pointer), s.input(s.func.reg(swap, 1)));
        emit_memory(s, [MOVBE32mr, MOVBE64mr][width(s, value)], &[], address, &[source]);
    } else if integers::update_in_memory(s, inst).is_none() {
        write(s, MOVES, size(access)?, pointer, value);
    }
    // Any other ordering is what the processor gives every access.
    if access.ordering == Some(Ordering::SeqCst) { s.emit(MFENCE, &[]) } else { Some(()) }
}

/// SSE2 has no hint for code, and none that tells a write from a read.
pub(super) fn prefetch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    const BY_LOCALITY: [Opcode; 4] = [PREFETCHNTA, PREFETCHT2, PREFETCHT1, PREFETCHT0];
    let is_for_code = s.func.imm(inst, 3) == 0;
    if is_for_code {
        return Some(());
    }
    let address = addresses::of(s, s.func.reg(inst, 0));
    s.emit(BY_LOCALITY[s.func.imm(inst, 2) as usize], &address)
}

/// The processor gives every other order by itself.
pub(super) fn orders_stores_before_loads(s: &Selector<'_>, fence: Inst) -> bool {
    s.func.imm(fence, 0) == Ordering::SeqCst.code() && s.func.imm(fence, 1) != 0
}

pub(super) fn atomic(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let opcode = s.func.opcode(inst);
    let [result, pointer, operand] = s.func.regs_of(inst);
    let size = size(s.func.mem(inst))?;
    let address = addresses::of(s, pointer);
    let operand = low_part(s, operand, size);
    let old = s.func.new_reg_in([GR8, GR16, GR32, GR64][size]);
    if opcode == G_ATOMIC_CMPXCHG {
        let accumulator = [AL, AX, EAX, RAX][size];
        let new = low_part(s, s.func.reg(inst, 3), size);
        s.emit(COPY, operands![accumulator, operand]);
        emit_memory(s, [LCMPXCHG8, LCMPXCHG16, LCMPXCHG32, LCMPXCHG64][size], &[], address, &[new]);
        s.emit(COPY, operands![old, accumulator]);
    } else {
        let opcodes = if opcode == G_ATOMICRMW_ADD {
            [LXADD8, LXADD16, LXADD32, LXADD64]
        } else {
            [XCHG8rm, XCHG16rm, XCHG32rm, XCHG64rm]
        };
        emit_memory(s, opcodes[size], operands![old, operand], address, &[]);
    }
    if 8 << size == s.func.ty(result).bits() {
        return s.emit(COPY, operands![result, old]);
    }
    let rest = s.temporary(super::INT_CLASSES[width(s, result)], IMPLICIT_DEF, &[]);
    s.emit(INSERT_SUBREG, operands![result, rest, old, [SUB_8BIT, SUB_16BIT, SUB_32BIT][size]])
}
