//! The patterns that targets share. On the 64-bit ones, each integer register has a 32-bit half, and writing that
//! clears the rest. So truncations and most zero extensions cost nothing.

use crate::selector::Selector;
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Extension, Inst, IntPredicate, Isa, MemAccess, Opcode, Operand, Reg, RegData, Type, operands,
};

/// The 32-bit and the 64-bit form of an instruction.
pub type Pair = [Opcode; 2];

/// The most additions that one address absorbs.
pub const MAX_ADDRESS_STEPS: usize = 4;

/// 0 for a 32-bit value and 1 for a 64-bit one: the index into a [`Pair`].
#[inline]
pub fn width(s: &Selector<'_>, reg: Reg) -> usize {
    usize::from(s.func.ty(reg).bits() == 64)
}

/// Whether one register of its bank holds a value.
#[inline]
pub(crate) fn fills_register(isa: &Isa, value: &RegData) -> bool {
    match (value.ty.is_vector(), value.ty.bits()) {
        (false, 32) => true,
        (false, 64) => isa.pointer_bits == 64 || value.bank == Some(Bank::Fpr),
        (is_vector, bits) => {
            is_vector && matches!(bits, 128 | 256) && isa.class_for(Bank::Fpr, bits).is_some()
        }
    }
}

/// The parts of a `G_ICMP`, with a constant on the right.
pub fn integer_parts(s: &Selector<'_>, inst: Inst) -> (IntPredicate, Reg, Reg) {
    let (predicate, a, b) = s.func.icmp(inst);
    if s.func.constant_value(a).is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) }
}

pub fn unary(s: &mut Selector<'_>, opcode: Opcode, to: Reg, a: Reg) -> Option<()> {
    let a = s.input(a);
    s.emit(opcode, operands![to, a])
}

/// Makes the 32-bit `low` the low half of `to`. The other half is what the instruction that made `low` left.
pub fn widen_into(s: &mut Selector<'_>, to: Reg, low: Operand) -> Option<()> {
    s.emit(SUBREG_TO_REG, operands![to, 0, low, s.low_half()])
}

/// The instructions that give a register another type, and at most need `clear` to zero its upper half.
pub fn retype(s: &mut Selector<'_>, inst: Inst, clear: fn(&mut Selector<'_>, Operand) -> Reg) -> Option<()> {
    let opcode = s.func.opcode(inst);
    let [to, from] = s.func.regs_of(inst);
    match opcode {
        G_TRUNC => {
            let low = s.input_part(from, s.low_half());
            s.emit(COPY, operands![to, low])
        }
        G_ZEXT | G_ANYEXT => {
            let low = s.input(from);
            let low = if opcode == G_ANYEXT || has_clear_upper_half(s, from, true) {
                low
            } else {
                clear(s, low).into()
            };
            widen_into(s, to, low)
        }
        _ if s.func.ty(to).bits() == s.func.ty(from).bits() => unary(s, COPY, to, from),
        _ => None,
    }
}

/// Whether `reg` will come from an instruction that writes 32 bits, and not from a copy of more.
fn has_clear_upper_half(s: &Selector<'_>, reg: Reg, through_phi: bool) -> bool {
    const WRITERS: &[Opcode] = &[
        G_LOAD, G_ZEXTLOAD, G_SEXTLOAD, G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR,
        G_SELECT, G_ICMP, G_ROTL, G_ROTR, G_BSWAP,
    ];
    if s.func.bank(reg) != Some(Bank::Gpr) {
        return false;
    }
    let Some(def) = s.func.def(reg) else { return false };
    match s.func.opcode(def) {
        G_PHI if through_phi && s.func.inputs(def).len() <= 8 => {
            s.func.phi_inputs(def).all(|(value, _)| has_clear_upper_half(s, value, false))
        }
        COPY => s.func.inputs(def)[0].reg().is_some_and(|from| s.func.def_with(from, G_CONSTANT).is_some()),
        opcode => WRITERS.contains(&opcode),
    }
}

/// A load that can become part of the instruction being selected.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub inst: Inst,
    /// As [`size`] gives it.
    pub size: usize,
    /// How the value is made from the bytes; `Any` if they fill it.
    pub extension: Extension,
}

/// 0, 1, 2 or 3 for an access of 1, 2, 4 or 8 bytes.
pub fn size(access: MemAccess) -> Option<usize> {
    [8, 16, 32, 64].iter().position(|&bits| bits == access.ty.bits())
}

pub fn loaded(s: &Selector<'_>, reg: Reg) -> Option<Loaded> {
    let in_register = s.foldable(reg, G_SEXT_INREG);
    let inst = s.foldable_load(in_register.map_or(reg, |extend| s.func.reg(extend, 1)))?;
    let access = s.func.mem(inst);
    let bits = s.func.ty(reg).bits();
    let extension = match (in_register, s.func.opcode(inst)) {
        (Some(extend), _) => (s.func.imm(extend, 2) == access.ty.bits().into()).then_some(Extension::Sign)?,
        (None, G_SEXTLOAD) => Extension::Sign,
        (None, G_ZEXTLOAD) => Extension::Zero,
        _ => (access.ty.bits() == bits).then_some(Extension::Any)?,
    };
    Some(Loaded { inst, size: size(access)?, extension })
}

/// Where the bits of a `G_SEXT` or `G_SEXT_INREG` come from.
pub enum Extended {
    /// A load, to be done again with a sign if this says so, or else with zeros.
    Load(Inst, bool),
    /// This many low bits of a register.
    Bits(Reg, i64),
}

pub fn sign_extended(s: &Selector<'_>, inst: Inst) -> Extended {
    let from = s.func.reg(inst, 1);
    let whole = s.func.opcode(inst) == G_SEXT;
    let low_bits = |inst: Inst| Extended::Bits(s.func.reg(inst, 1), s.func.imm(inst, 2));
    match loaded(s, from) {
        Some(load) if whole => Extended::Load(load.inst, load.extension != Extension::Zero),
        Some(load) if 8 << load.size == s.func.imm(inst, 2) => Extended::Load(load.inst, true),
        _ if whole => s.foldable(from, G_SEXT_INREG).map_or(Extended::Bits(from, 32), low_bits),
        _ => low_bits(inst),
    }
}

/// `reg` as an input of the [`width`] `wide`.
/// If it grows, its upper half may be anything.
pub fn input_as(s: &mut Selector<'_>, reg: Reg, wide: usize) -> Operand {
    match (width(s, reg), wide) {
        (1, 0) => s.input_part(reg, s.low_half()),
        (0, 1) => {
            let low = s.input(reg);
            let whole = s.func.new_reg(Type::S64);
            s.func.regs[whole].bank = Some(Bank::Gpr);
            widen_into(s, whole, low);
            whole.into()
        }
        _ => s.input(reg),
    }
}

/// The amount of a shift, without a mask that the processor applies anyway.
pub fn shift_amount(s: &Selector<'_>, inst: Inst) -> Reg {
    let [to, _, amount] = s.func.regs_of(inst);
    let mask = i64::from(s.func.ty(to).bits() - 1);
    let masked = s.foldable(amount, G_AND).map(|and| s.func.regs_of(and));
    masked
        .filter(|&[_, _, kept]| s.func.constant_value(kept).is_some_and(|kept| kept & mask == mask))
        .map_or(amount, |[_, inner, _]| inner)
}

/// `G_BRINDIRECT` or `G_BRJT`, as `jump`. An entry of a table is the 32-bit distance from the table to its block;
/// `look_up` turns the table's address and an index into the block's.
pub fn indirect_branch(
    s: &mut Selector<'_>,
    inst: Inst,
    jump: Opcode,
    look_up: fn(&mut Selector<'_>, Operand, Operand) -> Reg,
) -> Option<()> {
    let mut operands = s.func.operands(inst).to_vec();
    operands[0] = s.input(s.func.reg(inst, 0));
    if s.func.opcode(inst) == G_BRJT {
        let index = operands.pop()?.reg().filter(|&index| s.func.ty(index) == s.func.isa.word())?;
        let index = s.input(index);
        operands[0] = look_up(s, operands[0], index).into();
    }
    s.emit(jump, &operands)
}

/// The action for an instruction that needs no code.
pub fn nothing(_: &mut Selector<'_>) -> Option<()> {
    Some(())
}

/// Whether `reg` is as wide as the result.
pub fn is_as_wide(s: &Selector<'_>, reg: Reg) -> bool {
    width(s, reg) == width(s, s.result())
}

/// An operation that tests for overflow.
#[derive(Clone, Copy)]
pub struct Checked {
    pub opcode: Opcode,
    pub result: Reg,
    pub inputs: [Reg; 2],
}

impl Checked {
    pub fn of(s: &Selector<'_>, inst: Inst) -> Checked {
        let [result, _, a, b] = s.func.regs_of(inst);
        let opcode = s.func.opcode(inst);
        let is_swapped = matches!(opcode, G_UADDO | G_SADDO | G_SMULO)
            && (s.func.constant_value(a).is_some()
                || loaded(s, a).is_some() && s.func.constant_value(b).is_none());
        Checked { opcode, result, inputs: if is_swapped { [b, a] } else { [a, b] } }
    }

    /// Takes the operation whose overflow the branch `inst` tests, if it can be made just before that. The caller must then emit it.
    /// Also tells whether the branch is taken on overflow.
    pub fn take_for_branch(s: &mut Selector<'_>, inst: Inst) -> Option<(Checked, bool)> {
        const MAX_DISTANCE: usize = 16;
        let mut truth = s.func.reg(inst, 0);
        let negation = s
            .foldable(truth, G_XOR)
            .filter(|&xor| s.func.constant_value(s.func.reg(xor, 2)).is_some_and(|by| by & 1 == 1));
        if let Some(xor) = negation {
            truth = s.func.reg(xor, 1);
        }
        let def = s.func.def(truth).filter(|&def| sets_overflow(s.func.opcode(def)))?;
        let checked = Checked::of(s, def);
        let reads_result =
            |other: Inst| s.func.inputs(other).iter().any(|input| input.reg() == Some(checked.result));
        let mut above =
            std::iter::successors(s.func.prev(inst), |&other| s.func.prev(other)).take(MAX_DISTANCE);
        let is_free = above.find(|&other| other == def || reads_result(other)) == Some(def);
        if !is_free || truth == checked.result || !s.has_one_use(truth) {
            return None;
        }
        s.func.replace(def, G_IMPLICIT_DEF, operands![truth]);
        Some((checked, negation.is_none()))
    }
}
