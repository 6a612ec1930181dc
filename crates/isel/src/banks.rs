//! Register banks. An opcode decides the bank of most of its operands. Loads, PHIs and selects work in either, so
//! the values that they connect take the bank that most of their uses and definitions want.

use mirlin_mir::analysis::Webs;
use mirlin_mir::op::*;
use mirlin_mir::{Bank, Domain, Function, Inst, Operand, Reg, Result, Slot, Traits, operands};
use std::sync::LazyLock;

/// Needs a legalized function. Gives every virtual register a bank, with a copy wherever a use needs the other.
pub fn select_banks(func: &mut Function) -> Result<()> {
    let has_floats = func.all_insts().any(|inst| may_use_floats(func, inst));
    if !has_floats {
        for data in func.regs.values_mut().filter(|data| data.class.is_none()) {
            data.bank.get_or_insert(Bank::Gpr);
        }
        return Ok(());
    }

    let mut insts = Vec::with_capacity(func.inst_capacity());
    insts.extend(func.all_insts());
    let mut webs = Webs::new(func);
    let mut demands = Vec::with_capacity(insts.len());
    for &inst in &insts {
        if is_on_integers(func, inst) {
            let (operands, defs) = func.list(inst);
            for (index, reg) in
                operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.reg()?)))
            {
                webs.vote(reg, -1);
                if index >= defs && func.bank(reg) != Some(Bank::Gpr) {
                    demands.push((inst, index, Some(Bank::Gpr)));
                }
            }
            if let &[Operand::Reg(result)] = func.defs(inst) {
                func.regs[result].bank.get_or_insert(Bank::Gpr);
            }
            continue;
        }
        let defs = func.num_defs(inst);
        for index in 0..func.operands(inst).len() {
            let Some(reg) = func.operand(inst, index).reg() else { continue };
            if index > 0
                && (func.is_phi(inst)
                    || func.opcode(inst) == G_OPAQUE
                    || is_selected_float(func, inst, index))
            {
                // One constant may serve both kinds of value.
                match func.def(reg).map(|def| func.opcode(def)) {
                    Some(G_CONSTANT) if func.ty(reg).bits() <= func.isa.pointer_bits => {
                        webs.vote(func.reg(inst, 0), -1)
                    }
                    Some(G_FCONSTANT) => webs.vote(func.reg(inst, 0), 1),
                    _ => webs.join(func.reg(inst, 0), reg),
                }
                demands.push((inst, index, None));
            } else if is_lane(func, inst, index) {
                // A splat has one vote.
                webs.vote(reg, (index == 0 || func.operand(inst, index - 1) != reg.into()).into());
            } else if let Some(bank) = wanted_bank(func, inst, index, reg) {
                webs.vote(reg, if bank == Bank::Fpr { 1 } else { -1 });
                if index < defs && func.bank(reg).is_none() {
                    func.regs[reg].bank = Some(bank);
                } else if index >= defs && func.bank(reg) != Some(bank) && func.opcode(inst) != COPY {
                    demands.push((inst, index, Some(bank)));
                }
            }
        }
    }
    for (reg, data) in func.regs.iter_mut().filter(|(_, data)| data.class.is_none()) {
        data.bank.get_or_insert_with(|| if webs.votes(reg) > 0 { Bank::Fpr } else { Bank::Gpr });
    }

    for (inst, index, bank) in demands {
        let reg = func.reg(inst, index);
        let bank = bank.or_else(|| func.bank(func.reg(inst, 0)));
        if func.bank(reg) != bank {
            let at = func.before_use(inst, index);
            let moved = func.insert_value(at, COPY, func.ty(reg), operands![reg]).1;
            func.regs[moved].bank = bank;
            func.operands_mut(inst)[index] = moved.into();
        }
    }
    Ok(())
}

/// A quick test for the commonest instructions, whose operands all belong in the integer bank.
#[inline]
fn is_on_integers(func: &Function, inst: Inst) -> bool {
    match func.opcode(inst) {
        G_BR | G_FRAME_INDEX | G_GLOBAL_VALUE => true,
        G_LOAD | G_STORE => func.ty(func.reg(inst, 0)).is_pointer(),
        G_CONSTANT | G_PTR_ADD | G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR
        | G_ICMP | G_BRCOND | G_ZEXT | G_SEXT | G_ZEXTLOAD => {
            func.ty(func.reg(inst, 0)).bits() <= func.isa.pointer_bits
        }
        _ => false,
    }
}

/// Whether operand `index` is a value that a `G_SELECT` moves, and may be a float.
fn is_selected_float(func: &Function, inst: Inst, index: usize) -> bool {
    func.opcode(inst) == G_SELECT && index != 1 && func.ty(func.reg(inst, 0)).is_scalar()
}

/// Whether operand `index` goes into a vector or comes from one. Either bank will do, and the vector's is cheaper.
fn is_lane(func: &Function, inst: Inst, index: usize) -> bool {
    matches!(
        (func.opcode(inst), index),
        (G_BUILD_VECTOR, 1..) | (G_INSERT_VECTOR_ELT, 2) | (G_EXTRACT_VECTOR_ELT, 0)
    )
}

/// A quick test that is true of at least one instruction in any function that needs the float bank.
#[inline]
fn may_use_floats(func: &Function, inst: Inst) -> bool {
    let is_float = |operand: &Operand| match *operand {
        Operand::Reg(reg) => func.ty(reg).bits() > func.isa.pointer_bits || func.bank(reg) == Some(Bank::Fpr),
        Operand::Phys(reg) => func.isa.bank_of(reg) == Some(Bank::Fpr),
        _ => false,
    };
    let opcode = func.opcode(inst);
    let has_float_slot =
        |slot: &Slot| matches!(*slot, Slot::Reg(class) if func.isa.class(class).bank == Bank::Fpr);
    let (operands, defs) = func.list(inst);
    operands[..if opcode == COPY { operands.len() } else { defs }].iter().any(is_float)
        || match TAKES_FLOATS.get(usize::from(opcode.0)) {
            Some(&takes_floats) => takes_floats,
            None => func.desc(inst).slots.iter().any(has_float_slot),
        }
}

/// By generic opcode.
static TAKES_FLOATS: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let is_float = |slot: &Slot| matches!(slot, Slot::Value(Domain::Float, _));
    TABLE.iter().map(|desc| desc.slots.iter().any(is_float)).collect()
});

/// The bank that operand `index` of `inst` should be in, if it matters.
fn wanted_bank(func: &Function, inst: Inst, index: usize, reg: Reg) -> Option<Bank> {
    let opcode = func.opcode(inst);
    let ty = func.ty(reg);
    match opcode {
        _ if ty.bits() > func.isa.pointer_bits => Some(Bank::Fpr),
        COPY => match func.operand(inst, 1 - index) {
            Operand::Phys(other) => func.isa.bank_of(other),
            other => func.bank(other.reg()?),
        },
        G_PHI | PHI | G_OPAQUE | G_IMPLICIT_DEF | IMPLICIT_DEF => None,
        G_SELECT if is_selected_float(func, inst, index) => None,
        G_LOAD | G_STORE
            if index == 0
                && !ty.is_pointer()
                && func.mem(inst).ty.bits() == ty.bits()
                && func.mem(inst).ordering.is_none()
                && (func.mem(inst).is_aligned() || !func.isa.strict_alignment) =>
        {
            None
        }
        _ if func.is(inst, Traits::GENERIC) => match func.desc(inst).slots.get(index) {
            Some(Slot::Value(Domain::Float, _)) => Some(Bank::Fpr),
            _ => Some(Bank::Gpr),
        },
        _ => match func.isa.slots(opcode).nth(index)? {
            Slot::Reg(class) | Slot::OptionalReg(class) | Slot::Base(class) => {
                Some(func.isa.class(class).bank)
            }
            _ => None,
        },
    }
}
