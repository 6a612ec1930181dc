//! Integer arithmetic.

use super::memory::{self, Sizes};
use super::{INT_CLASSES, addresses, constant, emit_memory, immediate};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::{self, Extended, Pair, input_as, unary, widen_into, width};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// The forms of a two-operand instruction, by where its inputs are: register, immediate or memory.
struct Forms {
    rr: Pair,
    ri: Pair,
    rm: Pair,
    /// With the result in memory: from an immediate, and from a register.
    updates: [Sizes; 2],
}

#[rustfmt::skip]
fn forms(opcode: Opcode) -> Option<&'static Forms> {
    Some(match opcode {
        G_ADD => &Forms { rr: [ADD32rr, ADD64rr], ri: [ADD32ri, ADD64ri32], rm: [ADD32rm, ADD64rm],
            updates: [[ADD8mi, ADD16mi, ADD32mi, ADD64mi32], [ADD8mr, ADD16mr, ADD32mr, ADD64mr]] },
        G_SUB => &Forms { rr: [SUB32rr, SUB64rr], ri: [SUB32ri, SUB64ri32], rm: [SUB32rm, SUB64rm],
            updates: [[SUB8mi, SUB16mi, SUB32mi, SUB64mi32], [SUB8mr, SUB16mr, SUB32mr, SUB64mr]] },
        G_AND => &Forms { rr: [AND32rr, AND64rr], ri: [AND32ri, AND64ri32], rm: [AND32rm, AND64rm],
            updates: [[AND8mi, AND16mi, AND32mi, AND64mi32], [AND8mr, AND16mr, AND32mr, AND64mr]] },
        G_OR => &Forms { rr: [OR32rr, OR64rr], ri: [OR32ri, OR64ri32], rm: [OR32rm, OR64rm],
            updates: [[OR8mi, OR16mi, OR32mi, OR64mi32], [OR8mr, OR16mr, OR32mr, OR64mr]] },
        G_XOR => &Forms { rr: [XOR32rr, XOR64rr], ri: [XOR32ri, XOR64ri32], rm: [XOR32rm, XOR64rm],
            updates: [[XOR8mi, XOR16mi, XOR32mi, XOR64mi32], [XOR8mr, XOR16mr, XOR32mr, XOR64mr]] },
        _ => return None,
    })
}

/// The result and inputs of a binary instruction. If it commutes, the second input is the one that is better as
/// an immediate or memory operand, or that lives on; the first is overwritten.
pub(super) fn ordered(s: &Selector<'_>, inst: Inst) -> [Reg; 3] {
    let [to, a, b] = s.func.regs_of(inst);
    let rank = |reg: Reg| {
        let lives_on = !s.has_one_use(reg) || s.func.vector_constant(reg).is_some();
        (immediate(s, reg).is_some(), memory::is_operand(s, reg), lives_on, !is_running_total(s, reg, 4))
    };
    if s.func.is(inst, Traits::COMMUTES) && rank(a) > rank(b) { [to, b, a] } else { [to, a, b] }
}

/// Whether `reg` is a PHI, or a few operations on from one. To overwrite it leaves a loop no move to make.
fn is_running_total(s: &Selector<'_>, reg: Reg, depth: u32) -> bool {
    let Some(def) = s.func.def(reg).filter(|_| depth > 0 && s.has_one_use(reg)) else { return false };
    s.func.opcode(def) == G_PHI
        || s.func.is(def, Traits::COMMUTES)
            && (1..3).any(|index| is_running_total(s, s.func.reg(def, index), depth - 1))
}

fn with_immediate(s: &mut Selector<'_>, opcode: Opcode, to: Reg, a: Reg, value: i64) -> Option<()> {
    let a = s.input(a);
    s.emit(opcode, operands![to, a, value])
}

/// `to = a op b`, with `b` in memory if its load can be folded.
pub(super) fn binary(s: &mut Selector<'_>, [rr, rm]: [Opcode; 2], [to, a, b]: [Reg; 3]) -> Option<()> {
    let a = s.input(a);
    if let Some(address) = memory::operand(s, b) {
        return emit_memory(s, rm, operands![to, a], address, &[]);
    }
    let b = s.input(b);
    s.emit(rr, operands![to, a, b])
}

pub(super) fn arithmetic(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, [to, a, b]) = (s.func.opcode(inst), ordered(s, inst));
    let (forms, w) = (forms(opcode)?, width(s, to));
    match (opcode, s.func.constant_value(b)) {
        (G_XOR, Some(-1)) => unary(s, [NOT32r, NOT64r][w], to, a),
        (G_SUB, _) if immediate(s, a) == Some(0) => unary(s, [NEG32r, NEG64r][w], to, b),
        (G_AND, Some(0xff)) => zero_extend(s, to, a, MOVZX32rr8, SUB_8BIT),
        (G_AND, Some(0xffff)) => zero_extend(s, to, a, MOVZX32rr16, SUB_16BIT),
        (G_AND, Some(0xffff_ffff)) => zero_extend(s, to, a, MOV32rr, SUB_32BIT),
        (G_ADD, _) if s.cx.optimize && add_as_address(s, to, a, b).is_some() => Some(()),
        _ => match immediate(s, b) {
            Some(value) => with_immediate(s, forms.ri[w], to, a, value),
            None => binary(s, [forms.rr[w], forms.rm[w]], [to, a, b]),
        },
    }
}

fn zero_extend(s: &mut Selector<'_>, to: Reg, a: Reg, opcode: Opcode, part: SubReg) -> Option<()> {
    let part = s.input_part(a, part);
    if width(s, to) == 0 {
        return s.emit(opcode, operands![to, part]);
    }
    let low = s.temporary(GR32, opcode, &[part]);
    widen_into(s, to, low.into())
}

/// An addition as `lea`, where that saves a shift, or a copy of an input that lives on.
fn add_as_address(s: &mut Selector<'_>, to: Reg, a: Reg, b: Reg) -> Option<()> {
    let shifted =
        |reg: Reg| Some(addresses::scaled(s, reg)).filter(|&(_, scale)| scale > 1 && s.has_one_use(reg));
    match (immediate(s, b), shifted(a), shifted(b)) {
        (Some(value), ..) if !s.has_one_use(a) => lea(s, to, a, None, value),
        (None, _, Some(index)) => lea(s, to, a, Some(index), 0),
        (None, Some(index), _) => lea(s, to, b, Some(index), 0),
        (None, ..) if !s.has_one_use(a) && !memory::is_operand(s, b) => lea(s, to, a, Some((b, 1)), 0),
        _ => None,
    }
}

fn lea(s: &mut Selector<'_>, to: Reg, base: Reg, index: Option<(Reg, i64)>, displacement: i64) -> Option<()> {
    // The upper halves of 32-bit inputs do not reach a 32-bit result.
    let base = input_as(s, base, 1);
    let (index, scale) = index.map_or((Operand::NoReg, 1), |(index, scale)| (input_as(s, index, 1), scale));
    s.emit([LEA64_32r, LEA64r][width(s, to)], operands![to, base, scale, index, displacement, Operand::NoReg])
}

/// `store (op (load p), x), p` as one instruction.
pub(super) fn update_in_memory(s: &mut Selector<'_>, store: Inst) -> Option<()> {
    let ([value, pointer], access) = (s.func.regs_of(store), s.func.mem(store));
    let operation = s.func.def(value).filter(|_| s.has_one_use(value) && access.is_plain())?;
    let (forms, size) = (forms(s.func.opcode(operation))?, common::size(access)?);
    let [_, a, b] = s.func.regs_of(operation);
    let is_old_value = |reg: Reg| {
        common::loaded(s, reg).is_some_and(|load| load.size == size && s.func.reg(load.inst, 1) == pointer)
    };
    let other = if is_old_value(a) {
        b
    } else {
        (is_old_value(b) && s.func.is(operation, Traits::COMMUTES)).then_some(a)?
    };
    memory::write(s, forms.updates, size, pointer, other)
}

pub(super) fn multiply(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, a, b] = ordered(s, inst);
    let w = width(s, to);
    match immediate(s, b) {
        Some(factor @ (3 | 5 | 9)) => lea(s, to, a, Some((a, factor - 1)), 0),
        Some(factor) => with_immediate(s, [IMUL32rri, IMUL64rri32][w], to, a, factor),
        None => binary(s, [[IMUL32rr, IMUL64rr][w], [IMUL32rm, IMUL64rm][w]], [to, a, b]),
    }
}

/// The operations on the double-width number in rdx:rax.
pub(super) fn in_accumulator(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let (opcode, [to, a, b]) = (s.func.opcode(inst), s.func.regs_of(inst));
    let (w, a, b) = (width(s, to), s.input(a), s.input(b));
    let (low, high) = ([EAX, RAX][w], [EDX, RDX][w]);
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

pub(super) fn shift(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let ([to, a], amount) = (s.func.regs_of(inst), common::shift_amount(s, inst));
    let (w, mask) = (width(s, to), i64::from(s.func.ty(to).bits() - 1));
    let (by_immediate, by_cl) = match s.func.opcode(inst) {
        G_SHL => ([SHL32ri, SHL64ri], [SHL32rCL, SHL64rCL]),
        G_LSHR => ([SHR32ri, SHR64ri], [SHR32rCL, SHR64rCL]),
        G_ASHR => ([SAR32ri, SAR64ri], [SAR32rCL, SAR64rCL]),
        G_ROTL => ([ROL32ri, ROL64ri], [ROL32rCL, ROL64rCL]),
        _ => ([ROR32ri, ROR64ri], [ROR32rCL, ROR64rCL]),
    };
    if let Some(amount) = s.func.constant_value(amount) {
        return with_immediate(s, by_immediate[w], to, a, amount & mask);
    }
    let amount = s.input_part(amount, SUB_8BIT);
    s.emit(COPY, operands![CL, amount]);
    unary(s, by_cl[w], to, a)
}

pub(super) fn bit_operation(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [to, from] = s.func.regs_of(inst);
    let (w, a) = (width(s, to), s.input(from));
    match s.func.opcode(inst) {
        _ if width(s, from) != w => None,
        G_BSWAP => s.emit([BSWAP32r, BSWAP64r][w], operands![to, a]),
        G_CTTZ_ZERO_UNDEF => s.emit([BSF32rr, BSF64rr][w], operands![to, a, a]),
        _ => {
            let highest = s.temporary(INT_CLASSES[w], [BSR32rr, BSR64rr][w], &[a, a]);
            s.emit([XOR32ri, XOR64ri32][w], operands![to, highest, [31, 63][w]])
        }
    }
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
            let (from, spare) = (input_as(s, from, w), [32, 64][w] - bits);
            let raised = s.temporary(INT_CLASSES[w], [SHL32ri, SHL64ri][w], operands![from, spare]);
            return s.emit([SAR32ri, SAR64ri][w], operands![to, raised, spare]);
        }
    };
    s.emit(opcode, operands![to, part])
}
