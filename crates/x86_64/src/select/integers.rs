//! Integer arithmetic.

use super::memory::{self, Sizes};
use super::{INT_CLASSES, addresses, constant, immediate};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::{self, Extended, Pair, input_as, unary, widen_into, width};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, Reg, SubReg, Traits, operands};

/// The forms of an operation with its result in memory: from an immediate, and from a register.
#[rustfmt::skip]
fn updates(opcode: Opcode) -> Option<[Sizes; 2]> {
    Some(match opcode {
        G_ADD => [[ADD8mi, ADD16mi, ADD32mi, ADD64mi32], [ADD8mr, ADD16mr, ADD32mr, ADD64mr]],
        G_SUB => [[SUB8mi, SUB16mi, SUB32mi, SUB64mi32], [SUB8mr, SUB16mr, SUB32mr, SUB64mr]],
        G_AND => [[AND8mi, AND16mi, AND32mi, AND64mi32], [AND8mr, AND16mr, AND32mr, AND64mr]],
        G_OR => [[OR8mi, OR16mi, OR32mi, OR64mi32], [OR8mr, OR16mr, OR32mr, OR64mr]],
        G_XOR => [[XOR8mi, XOR16mi, XOR32mi, XOR64mi32], [XOR8mr, XOR16mr, XOR32mr, XOR64mr]],
        _ => return None,
    })
}

/// The first input is overwritten, so the second should be the one that is better as an immediate or memory operand, or
/// that lives on.
pub(super) fn is_better_swapped(s: &Selector<'_>, inst: Inst) -> bool {
    let [_, a, b] = s.func.regs_of(inst);
    let rank = |reg: Reg| {
        let lives_on = s.lives_on(reg) || s.func.vector_constant(reg).is_some();
        (immediate(s, reg).is_some(), memory::is_operand(s, reg), lives_on, !is_running_total(s, reg, 4))
    };
    rank(a) > rank(b)
}

/// Whether `reg` is a PHI, or a few operations on from one. To overwrite it leaves a loop no move to make.
fn is_running_total(s: &Selector<'_>, reg: Reg, depth: u32) -> bool {
    if depth == 0 || !s.has_one_use(reg) {
        return false;
    }
    let Some(def) = s.func.def(reg) else { return false };
    s.func.opcode(def) == G_PHI
        || s.func.is(def, Traits::COMMUTES)
            && (1..3).any(|index| is_running_total(s, s.func.reg(def, index), depth - 1))
}

pub(super) fn zero_extend(s: &mut Selector<'_>, a: Reg, opcode: Opcode, part: SubReg) -> Option<()> {
    let to = s.result();
    let part = s.input_part(a, part);
    if width(s, to) == 0 {
        return s.emit(opcode, operands![to, part]);
    }
    let low = s.temporary(GR32, opcode, &[part]);
    widen_into(s, to, low.into())
}

/// A matcher for a shift that `lea` can make, and that nothing else needs. It gives the index and the scale.
pub(super) fn scaled(s: &Selector<'_>, reg: Reg) -> Option<(Reg, i64)> {
    Some(addresses::scaled(s, reg)).filter(|&(_, scale)| scale > 1 && s.has_one_use(reg))
}

pub(super) fn lea(
    s: &mut Selector<'_>,
    base: Reg,
    index: Option<(Reg, i64)>,
    displacement: i64,
) -> Option<()> {
    let to = s.result();
    // The upper halves of 32-bit inputs do not reach a 32-bit result.
    let base = input_as(s, base, 1);
    let (index, scale) = index.map_or((Operand::NoReg, 1), |(index, scale)| (input_as(s, index, 1), scale));
    s.emit([LEA64_32r, LEA64r][width(s, to)], operands![to, base, scale, index, displacement, Operand::NoReg])
}

/// `store (op (load p), x), p` as one instruction.
pub(super) fn update_in_memory(s: &mut Selector<'_>, store: Inst) -> Option<()> {
    let [value, pointer] = s.func.regs_of(store);
    let access = s.func.mem(store);
    if !s.has_one_use(value) || !access.is_plain() {
        return None;
    }
    let operation = s.func.def(value)?;
    let forms = updates(s.func.opcode(operation))?;
    let size = common::size(access)?;
    let [_, a, b] = s.func.regs_of(operation);
    let is_old_value = |reg: Reg| {
        common::loaded(s, reg).is_some_and(|load| load.size == size && s.func.reg(load.inst, 1) == pointer)
    };
    let other = if is_old_value(a) {
        b
    } else {
        (is_old_value(b) && s.func.is(operation, Traits::COMMUTES)).then_some(a)?
    };
    memory::write(s, forms, size, pointer, other)
}

/// The operations on the double-width number in rdx:rax.
pub(super) fn in_accumulator(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let opcode = s.func.opcode(inst);
    let [to, a, b] = s.func.regs_of(inst);
    let w = width(s, to);
    let a = s.input(a);
    let b = s.input(b);
    let low = [EAX, RAX][w];
    let high = [EDX, RDX][w];
    s.emit(COPY, operands![low, a]);
    let operation = match opcode {
        G_UMULH => [MUL32r, MUL64r],
        G_SMULH => [IMUL32r, IMUL64r],
        G_SDIV | G_SREM => s.emit([CDQ, CQO][w], &[]).map(|()| [IDIV32r, IDIV64r])?,
        _ => {
            let zero = s.func.new_reg_in(GR32);
            constant(s, zero, 0);
            s.emit(COPY, operands![EDX, zero]).map(|()| [DIV32r, DIV64r])?
        }
    };
    s.emit(operation[w], &[b]);
    s.emit(COPY, operands![to, if matches!(opcode, G_SDIV | G_UDIV) { low } else { high }])
}

/// A constant amount of a shift, as the processor takes it.
pub(super) fn fixed_amount(s: &Selector<'_>, inst: Inst) -> Option<i64> {
    let mask = i64::from(s.func.ty(s.result()).bits() - 1);
    s.func.constant_value(common::shift_amount(s, inst)).map(|amount| amount & mask)
}

/// If `inst` shifts `field` left, and that is some bits from higher in a 32-bit value: the value, how far they are
/// to go right, and their mask.
pub(super) fn moved_field(s: &Selector<'_>, inst: Inst, field: Reg) -> Option<(Reg, i64, i64)> {
    let field = s.foldable(field, G_ZEXT).map_or(field, |extend| s.func.reg(extend, 1));
    let [_, lowered, mask] = s.func.regs_of(s.foldable(field, G_AND).filter(|_| width(s, field) == 0)?);
    let shift = s.foldable(lowered, G_LSHR)?;
    let [down, up] = [s.func.constant_value(s.func.reg(shift, 2))?, fixed_amount(s, inst)?];
    let mask = s.func.constant_bits(mask).filter(|_| up < down && down < 32)? & u64::from(u32::MAX >> down);
    Some((s.func.reg(shift, 1), down - up, (mask << up) as i64))
}

pub(super) fn move_field(s: &mut Selector<'_>, (value, down, mask): (Reg, i64, i64)) -> Option<()> {
    let value = s.input(value);
    let lowered = s.temporary(GR32, SHR32ri, operands![value, down]);
    if width(s, s.result()) == 0 {
        return s.emit(AND32ri, operands![s.result(), lowered, mask]);
    }
    let low = s.temporary(GR32, AND32ri, operands![lowered, mask]);
    widen_into(s, s.result(), low.into())
}

pub(super) fn shift_by_cl(s: &mut Selector<'_>, inst: Inst, forms: Pair) -> Option<()> {
    let [to, a] = s.func.regs_of(inst);
    let amount = s.input_part(common::shift_amount(s, inst), SUB_8BIT);
    s.emit(COPY, operands![CL, amount]);
    unary(s, forms[width(s, to)], to, a)
}

pub(super) fn shift_by_register(s: &mut Selector<'_>, inst: Inst, forms: Pair) -> Option<()> {
    let [to, a] = s.func.regs_of(inst);
    let w = width(s, to);
    let amount = input_as(s, common::shift_amount(s, inst), w);
    let a = s.input(a);
    s.emit(forms[w], operands![to, a, amount])
}

/// The result is tied to an input, which it keeps where that is zero.
pub(super) fn trailing_zeros(s: &mut Selector<'_>, a: Reg) -> Option<()> {
    let to = s.result();
    let a = s.input(a);
    s.emit([BSF32rr, BSF64rr][width(s, to)], operands![to, a, a])
}

pub(super) fn leading_zeros(s: &mut Selector<'_>, a: Reg) -> Option<()> {
    let w = width(s, a);
    let a = s.input(a);
    let highest = s.temporary(INT_CLASSES[w], [BSR32rr, BSR64rr][w], &[a, a]);
    s.emit([XOR32ri, XOR64ri32][w], operands![s.result(), highest, [31, 63][w]])
}

pub(super) fn sign_extend(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let to = s.func.reg(inst, 0);
    let (from, bits) = match common::sign_extended(s, inst) {
        Extended::Load(load, signed) => return memory::extending_load(s, to, load, signed),
        Extended::Bits(from, bits) => (from, bits),
    };
    let w = width(s, to);
    let (opcode, part) = match bits {
        8 => ([MOVSX32rr8, MOVSX64rr8][w], s.input_part(from, SUB_8BIT)),
        16 => ([MOVSX32rr16, MOVSX64rr16][w], s.input_part(from, SUB_16BIT)),
        32 => (MOVSX64rr32, input_as(s, from, 0)),
        _ => {
            let from = input_as(s, from, w);
            let spare = [32, 64][w] - bits;
            let raised = s.temporary(INT_CLASSES[w], [SHL32ri, SHL64ri][w], operands![from, spare]);
            return s.emit([SAR32ri, SAR64ri][w], operands![to, raised, spare]);
        }
    };
    s.emit(opcode, operands![to, part])
}
