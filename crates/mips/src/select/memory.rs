//! Loads, stores and atomics.

use super::{addresses, input_or_zero, new_constant, word};
use crate::insts::*;
use crate::regs::*;
use mirlin_isel::Selector;
use mirlin_isel::common::size;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Inst, MemAccess, Operand, Ordering, Reg, operands, sign_extend, zero_extend};

fn barrier_if(s: &mut Selector<'_>, needed: bool) -> Option<()> {
    if needed { s.emit(SYNC, operands![0]) } else { Some(()) }
}

/// The base of an access that is not aligned, and the offsets of its most and its least significant byte.
fn ends(s: &mut Selector<'_>, pointer: Reg, access: MemAccess) -> (Operand, [i64; 2]) {
    let last = i64::from(access.ty.bytes() - 1);
    let (base, offset) = addresses::with_number(s, pointer, last);
    (base, if s.func.isa.big_endian { [offset, offset + last] } else { [offset + last, offset] })
}

/// Reads the bytes of `inst` into `to`, which may be wider.
pub(super) fn load(s: &mut Selector<'_>, to: Reg, inst: Inst, signed: bool) -> Option<()> {
    let pointer = s.func.reg(inst, 1);
    let access = s.func.mem(inst);
    let integers = if signed { [LB, LH, LW] } else { [LBu, LHu, LW] };
    let opcode = match (s.func.bank(to)?, size(access)?) {
        (Bank::Fpr, size @ 2..) if access.is_aligned() => [LWC1, LDC1][size - 2],
        (Bank::Gpr, size @ ..=2) => integers[size],
        _ => return None,
    };
    if access.is_aligned() {
        let [base, offset] = addresses::of(s, pointer);
        s.emit(opcode, operands![to, base, offset]);
        return barrier_if(s, access.is_ordered());
    }
    let (base, [high, low]) = ends(s, pointer, access);
    if opcode == LW {
        let nothing = word(s, IMPLICIT_DEF, &[]);
        let upper = word(s, LWL, operands![base, high, nothing]);
        return s.emit(LWR, operands![to, base, low, upper]);
    }
    let upper = word(s, integers[0], operands![base, high]);
    let lower = word(s, LBu, operands![base, low]);
    s.emit(INS, operands![to, upper, 8, 24, lower])
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [value, pointer] = s.func.regs_of(inst);
    let access = s.func.mem(inst);
    let opcode = match (s.func.bank(value)?, size(access)?) {
        (Bank::Fpr, size @ 2..) if access.is_aligned() => [SWC1, SDC1][size - 2],
        (Bank::Gpr, size @ ..=2) => [SB, SH, SW][size],
        _ => return None,
    };
    let value = input_or_zero(s, value);
    if access.is_aligned() {
        let [base, offset] = addresses::of(s, pointer);
        barrier_if(s, access.is_ordered());
        s.emit(opcode, &[value, base, offset]);
        return barrier_if(s, access.ordering == Some(Ordering::SeqCst));
    }
    let (base, [high, low]) = ends(s, pointer, access);
    let (upper, opcodes) =
        if opcode == SW { (value, [SWL, SWR]) } else { (word(s, SRL, operands![value, 8]), [SB; 2]) };
    s.emit(opcodes[0], operands![upper, base, high]);
    s.emit(opcodes[1], operands![value, base, low])
}

/// Only whole words can be linked, so a narrower value is a field of the word that it lies in.
pub(super) fn compare_exchange(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    let [result, pointer, expected, new] = s.func.regs_of(inst);
    let bits = s.func.mem(inst).ty.bits();
    let [pointer, expected, new] = [pointer, expected, new].map(|reg| s.input(reg));
    let mask = new_constant(s, sign_extend(zero_extend(-1, bits) as i64, 32));
    let mut inputs = [pointer, expected, new, mask];
    let mut shift = None;
    if bits < 32 {
        let byte = word(s, ANDi, operands![pointer, 3]);
        inputs[0] = word(s, XOR, &[pointer, byte]);
        let from_lowest = if s.func.isa.big_endian {
            word(s, XORi, operands![byte, i64::from(4 - bits / 8)])
        } else {
            byte
        };
        let amount = *shift.insert(word(s, SLL, operands![from_lowest, 3]));
        for input in &mut inputs[1..] {
            let exact = if *input == mask { mask } else { word(s, AND, &[*input, mask]) };
            *input = word(s, SLLV, &[exact, amount]);
        }
    }
    [A0, A1, A2, A3].into_iter().zip(inputs).try_for_each(|(reg, input)| s.emit(COPY, operands![reg, input]));
    s.emit(CAS_LOOP, &[]);
    let found = word(s, COPY, operands![V0]);
    match shift {
        Some(amount) => s.emit(SRLV, operands![result, found, amount]),
        None => s.emit(COPY, operands![result, found]),
    }
}
