//! Addressing modes, loads, stores and atomics.

use super::{input_or_zero, integers};
use crate::insts::*;
use crate::memory::{Forms, access, paired, signed_load};
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::{MAX_ADDRESS_STEPS, input_as, size, widen_into, width};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, Opcode, Operand, Reg, Traits, operands};

/// Whether the addition of `index` takes in work that an access with `forms` would leave to be done apart.
fn joins_addition(s: &Selector<'_>, index: Reg, forms: &Forms) -> bool {
    let scale = |shift: Inst| s.func.constant_value(s.func.reg(shift, 2));
    s.foldable(index, G_MUL).is_some()
        || s.foldable(index, G_SHL).and_then(scale).is_some_and(|amount| amount != forms.size.ilog2().into())
}

/// Emits the access of `value` at `pointer`, in the best of `forms`.
fn emit(s: &mut Selector<'_>, forms: &Forms, value: Operand, pointer: Reg) -> Option<()> {
    let mut base = pointer;
    let mut form = (forms.scaled, 0);
    let mut offset = 0i64;
    for _ in 0..MAX_ADDRESS_STEPS {
        let Some([_, inner, distance]) = s.func.def_with(base, G_PTR_ADD).map(|add| s.func.regs_of(add))
        else {
            break;
        };
        let sum = s.func.constant_value(distance).and_then(|distance| offset.checked_add(distance));
        let Some((sum, reaching)) = sum.and_then(|sum| Some((sum, forms.with_offset(sum)?))) else { break };
        base = inner;
        form = reaching;
        offset = sum;
    }

    if let Some([_, base, index]) = s
        .func
        .def_with(pointer, G_PTR_ADD)
        .filter(|&add| base == pointer && s.is_local(add))
        .map(|add| s.func.regs_of(add))
        .filter(|&[_, _, index]| !joins_addition(s, index, forms))
    {
        let shift = s
            .func
            .def_with(index, G_SHL)
            .filter(|&shift| s.is_local(shift))
            .map(|shift| s.func.regs_of(shift));
        let scaled =
            shift.filter(|&[_, _, amount]| s.func.constant_value(amount) == Some(forms.size.ilog2().into()));
        let index = scaled.map_or(index, |[_, inner, _]| inner);
        let (index, signed) = integers::extended(s, index).unwrap_or((index, false));
        let opcode = forms.indexed[width(s, index)];
        let base = s.input(base);
        let index = s.input(index);
        return s.emit(opcode, operands![value, base, index, i64::from(signed), i64::from(scaled.is_some())]);
    }
    let base = s
        .func
        .def_with(base, G_FRAME_INDEX)
        .map(|object| s.func.operand(object, 1))
        .unwrap_or_else(|| s.input(base));
    pair(s, forms, value, base, offset).or_else(|| s.emit(form.0, operands![value, base, form.1]))
}

/// Joins an access to a later one of the bytes beside it. A load goes up to meet the other, and a store goes down.
fn pair(s: &mut Selector<'_>, forms: &Forms, value: Operand, base: Operand, offset: i64) -> Option<()> {
    const MAX_DISTANCE: usize = 12;
    let opcode = paired(forms.scaled).filter(|_| base.reg().is_some() && offset % forms.size == 0)?;
    let func = &*s.func;
    let is_store = func.isa.desc(opcode).traits.contains(Traits::STORES);
    let offset_of = |other: Inst| match (func.opcode(other), func.operands(other)) {
        (own, &[_, alike, Operand::Imm(field)]) if alike == base && own == forms.scaled => {
            Some(field.get() * forms.size)
        }
        (own, &[_, alike, Operand::Imm(field)]) if alike == base && own == forms.unscaled => {
            Some(field.get())
        }
        _ => None,
    };
    let is_beside =
        |other: Inst| offset_of(other).is_some_and(|theirs| (theirs - offset).abs() == forms.size);
    let in_the_way = if is_store { Traits::LOADS | Traits::STORES } else { Traits::STORES };
    let other =
        s.following().take(MAX_DISTANCE).find(|&other| is_beside(other) || func.is(other, in_the_way));
    let other = other.filter(|&other| is_beside(other))?;
    let lowest = offset.min(offset_of(other)?);
    let field = Some(lowest / forms.size).filter(|field| (-64..64).contains(field))?;
    let theirs = func.operand(other, 0);
    let [first, second] = if lowest == offset { [value, theirs] } else { [theirs, value] };
    if is_store {
        s.func.replace(other, opcode, operands![first, second, base, field]);
        return Some(());
    }
    s.func.erase(other);
    s.emit(opcode, operands![first, second, base, field])
}

/// Reads the bytes of `inst` into `to`, which may be wider.
pub(super) fn load(s: &mut Selector<'_>, to: Reg, inst: Inst, signed: bool) -> Option<()> {
    let pointer = s.func.reg(inst, 1);
    let memory = s.func.mem(inst);
    let w = width(s, to);
    let bits = memory.ty.bits();
    if signed && !memory.is_ordered() {
        return emit(s, signed_load(bits, w == 1)?, to.into(), pointer);
    }
    let low = if signed || w == 1 && bits < 64 { s.func.new_reg_in(GPR32) } else { to };
    if memory.is_ordered() {
        let pointer = s.input(pointer);
        s.emit([LDARB, LDARH, LDARW, LDARX][size(memory)?], operands![low, pointer]);
    } else {
        emit(s, access(false, s.func.bank(to)?, bits)?, low.into(), pointer);
    }
    if signed {
        let whole = if w == 1 { s.temporary(GPR64, SUBREG_TO_REG, operands![0, low, SUB_32]) } else { low };
        return s.emit([SBFMWri, SBFMXri][w], operands![to, whole, 0, i64::from(bits - 1)]);
    }
    if low == to { Some(()) } else { widen_into(s, to, low.into()) }
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [value, pointer] = s.func.regs_of(inst);
    let memory = s.func.mem(inst);
    let forms = access(true, s.func.bank(value)?, memory.ty.bits())?;
    let value = if width(s, value) == 1 && forms.size < 8 {
        s.input_part(value, SUB_32)
    } else {
        input_or_zero(s, value)
    };
    if !memory.is_ordered() {
        return emit(s, forms, value, pointer);
    }
    let pointer = s.input(pointer);
    s.emit([STLRB, STLRH, STLRW, STLRX][size(memory)?], &[value, pointer])
}

pub(super) fn compare_exchange(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [result, pointer, expected, new] = s.func.regs_of(inst);
    let size = size(s.func.mem(inst))?;
    let pointer = s.input(pointer);
    let [expected, new] = [expected, new].map(|reg| input_as(s, reg, usize::from(size == 3)));
    s.emit([CAS_LOOPB, CAS_LOOPH, CAS_LOOPW, CAS_LOOPX][size], &[pointer, expected, new]);
    s.emit(COPY, operands![result, [W16, X16][width(s, result)]])
}

/// One of LSE's instructions, by its forms for 1, 2, 4 and 8 bytes.
pub(super) fn atomic(s: &mut Selector<'_>, inst: Inst, forms: [Opcode; 4]) -> Option<()> {
    let [result, pointer] = s.func.regs_of(inst);
    let size = size(s.func.mem(inst))?;
    let w = usize::from(size == 3);
    let values: Vec<_> = s.func.inputs(inst)[1..].iter().filter_map(|input| input.reg()).collect();
    let mut inputs: Vec<_> = values.into_iter().map(|value| input_as(s, value, w)).collect();
    // The instruction clears the bits that are set in its input.
    if s.func.opcode(inst) == G_ATOMICRMW_AND {
        inputs[0] =
            s.temporary([GPR32, GPR64][w], [ORNWrr, ORNXrr][w], operands![[WZR, XZR][w], inputs[0]]).into();
    }
    inputs.push(s.input(pointer));
    let old = s.temporary([GPR32, GPR64][w], forms[size], &inputs);
    if width(s, result) == w {
        s.emit(COPY, operands![result, old])
    } else {
        widen_into(s, result, old.into())
    }
}

pub(super) fn prefetch(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    /// The level of cache, times two, plus one if the data is used only once.
    const BY_LOCALITY: [i64; 4] = [1, 4, 2, 0];
    let [writes, locality, is_for_data] = [1, 2, 3].map(|index| s.func.imm(inst, index));
    let kind = if is_for_data == 0 { 1 } else { 2 * writes };
    let pointer = s.input(s.func.reg(inst, 0));
    s.emit(PRFMui, operands![kind << 3 | BY_LOCALITY[locality as usize], pointer, 0])
}
