//! x87's stack. No value stays on it: each operation loads its inputs from memory, and stores its result.

use crate::address;
use crate::insts::*;
use mirlin_legalize::{FloatStack, Legalizer};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, FloatFormat, FloatPredicate, Inst, MemAccess, Opcode, Reg, Type};

const EXTENDED: Type = FloatFormat::X87.ty;

struct Transfer {
    ty: Type,
    load: Opcode,
    store: Opcode,
}

const TRANSFERS: [Transfer; 3] = [
    Transfer { ty: Type::S32, load: FLD32m, store: FSTP32m },
    Transfer { ty: Type::S64, load: FLD64m, store: FSTP64m },
    Transfer { ty: EXTENDED, load: FLD80m, store: FSTP80m },
];

fn transfer(ty: Type) -> Option<&'static Transfer> {
    TRANSFERS.iter().find(|row| row.ty == ty)
}

fn push(l: &mut Legalizer<'_>, value: Reg) {
    let ty = l.func.ty(value);
    let slot = l.scratch_slot();
    let place = l.stack_address(slot);
    l.store_part(value, place, 0, MemAccess::store(ty, 16));
    l.inst(transfer(ty).expect("x87 has the type").load, &address(slot, 0));
}

fn pop(l: &mut Legalizer<'_>, ty: Type) -> Reg {
    let slot = l.scratch_slot();
    l.inst(transfer(ty).expect("x87 has the type").store, &address(slot, 0));
    let place = l.stack_address(slot);
    l.load_part(ty, place, 0, MemAccess::load(ty, 16))
}

/// `converted`, which is a signalling NaN again if `original` is one. `narrow` is the narrower of the two.
fn copy_quiet_bit(l: &mut Legalizer<'_>, converted: Reg, original: Reg, narrow: Reg) -> Reg {
    let to = FloatFormat::of(l.func.ty(converted));
    let from = FloatFormat::of(l.func.ty(original));
    let shifted = l.shift(G_LSHR, original, from.fraction_bits - 1);
    let is_quiet = l.resize(G_TRUNC, shifted, Type::S1);
    let is_number = l.fcmp(FloatPredicate::Ord, narrow, narrow);
    let is_right = l.binary(G_OR, is_number, is_quiet);
    let quiet_bit = l.bit_mask(to.ty, to.fraction_bits - 1..to.fraction_bits);
    let signalling = l.binary(G_XOR, converted, quiet_bit);
    l.select(is_right, converted, signalling)
}

pub(crate) struct X87;

impl FloatStack for X87 {
    fn convert(&self, l: &mut Legalizer<'_>, value: Reg, to: Type) -> Option<Reg> {
        transfer(l.func.ty(value)).and(transfer(to))?;
        push(l, value);
        Some(pop(l, to))
    }

    fn compute(&self, l: &mut Legalizer<'_>, inst: Inst) -> Reg {
        let opcode = match l.func.opcode(inst) {
            G_FADD => FADDP,
            G_FSUB => FSUBP,
            G_FMUL => FMULP,
            G_FSQRT => FSQRT,
            _ => FDIVP,
        };
        for index in 1..l.func.operands(inst).len() {
            push(l, l.func.reg(inst, index));
        }
        l.inst(opcode, &[]);
        pop(l, EXTENDED)
    }

    // Loading a narrower float makes a NaN quiet, which is undone.
    fn push_result(&self, l: &mut Legalizer<'_>, mut value: Reg) {
        if l.func.ty(value) != EXTENDED {
            push(l, value);
            let wide = pop(l, EXTENDED);
            value = copy_quiet_bit(l, wide, value, value);
        }
        push(l, value);
    }

    fn pop_result(&self, l: &mut Legalizer<'_>, ty: Type) -> Reg {
        let wide = pop(l, EXTENDED);
        if ty == EXTENDED {
            return wide;
        }
        push(l, wide);
        let narrow = pop(l, ty);
        copy_quiet_bit(l, narrow, wide, narrow)
    }
}
