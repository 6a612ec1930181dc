//! The operands of target instructions, and of the opcodes that are valid at every stage.

use super::{check_count, check_immediate, runtime, split_trailing};
use crate::{
    Bank, Block, Error, Function, Inst, Isa, Operand, Part, Properties, RegClass, Result, Slot, SubReg,
    SymbolTable, Traits, Type, analysis, op,
};

pub(super) fn check(func: &Function, symbols: &SymbolTable, inst: Inst) -> Result<()> {
    let opcode = func.opcode(inst);
    let (operands, trailing) = split_trailing(func.operands(inst));
    trailing.iter().try_for_each(|&note| runtime::check_note(func, inst, note))?;
    let expected = func.isa.slots(opcode).count();
    check_count(func, inst, operands.len(), expected)?;
    for def in func.defs(inst) {
        require!(matches!(def, Operand::Reg(_) | Operand::Phys(_)), "a result must be a whole register");
    }
    for (index, (slot, &operand)) in func.isa.slots(opcode).zip(operands).enumerate() {
        match (slot, operand) {
            (_, Operand::Symbol(to)) if !symbols.contains(to.symbol) => {
                require!(false, "operand {index} is a symbol of another module")
            }
            (Slot::OptionalReg(_) | Slot::Base(_), Operand::NoReg) | (Slot::Base(_), Operand::Stack(_)) => {}
            (Slot::OptionalReg(_) | Slot::Base(_), Operand::Phys(reg))
                if func.isa.reg(reg).class.is_none() => {}
            (Slot::Reg(class) | Slot::OptionalReg(class) | Slot::Base(class), _) => {
                let name = func.isa.class(class).name;
                require!(is_in(func, operand, class), "operand {index} must be a register of class {name}");
            }
            (Slot::Fixed(reg), _) => {
                require!(operand == reg.into(), "operand {index} must be ${}", func.isa.reg(reg).name)
            }
            _ => check_immediate(func, slot, operand, index)?,
        }
    }
    if let Some(tied) = func.desc(inst).tied_input()
        && [operands[0], operands[tied]].iter().any(|operand| matches!(operand, Operand::Phys(_)))
    {
        require!(operands[0] == operands[tied], "the result must be in the register of operand {tied}");
    }
    if func.is(inst, Traits::RETURN) {
        let in_register = |operand: &Operand| matches!(operand, Operand::Phys(_));
        require!(
            operands[expected..].iter().all(in_register),
            "a returned value must be in a physical register"
        );
    }
    // Without this, the allocator would take every register for preserved.
    let has_mask = func.operands(inst).iter().any(|operand| matches!(operand, Operand::RegMask(_)));
    let needs_mask = func.is(inst, Traits::CALL)
        && !func.is(inst, Traits::RETURN)
        && !func.properties.contains(Properties::NO_VREGS);
    require!(has_mask || !needs_mask, "a call needs a mask of the registers that it preserves");
    if func.is(inst, Traits::INDIRECT) {
        let is_target = |operand: &Operand| matches!(operand, Operand::Block(_) | Operand::JumpTable(_));
        require!(operands[expected..].iter().all(is_target), "expected blocks or a jump table");
    }

    match (opcode, operands) {
        (op::COPY, &[to, from]) => check_copy(func, to, from)?,
        (op::PHI, _) => {
            let class = if operands[0].reg().is_some() { class_of(func, operands[0]) } else { None };
            let class =
                class.ok_or_else(|| Error::new("a PHI defines a virtual register that has a class"))?;
            check_phi(operands, |value| Ok(is_in(func, value, class)))?;
        }
        (op::SUBREG_TO_REG | op::INSERT_SUBREG, &[whole, base, part, index]) => {
            let (Operand::SubRegIndex(sub), Some(class)) = (index, class_of(func, whole)) else {
                return Err(Error::new("expected a result that has a class, and a sub-register index"));
            };
            require!(has_part(func.isa, class, sub), "the result has no such sub-register");
            require!(
                is_in(func, part, func.isa.sub_reg(sub).class),
                "the input is not of the sub-register's class"
            );
            require!(
                opcode == op::SUBREG_TO_REG || is_in(func, base, class),
                "operand 1 must have the result's class"
            );
            require!(whole.reg().is_some() && part.reg().is_some(), "expected virtual registers");
        }
        (op::KEEP_ALIVE, _) => {
            require!(matches!(operands[0], Operand::Reg(_) | Operand::Phys(_)), "expected a register")
        }
        (op::LIFETIME_START | op::LIFETIME_END, _) => {
            let is_object = matches!(operands[0], Operand::Stack(slot) if func.frame.objects.is_valid(slot));
            require!(is_object, "expected a stack object")
        }
        (op::INLINEASM, _) => super::assembly::check_lowered(func, operands)?,
        (op::STACK_MAP, _) => runtime::check_stack_map(func, inst)?,
        (op::CFI_INSTRUCTION, _) => {
            require!(matches!(operands[0], Operand::Cfi(_)), "expected a CFI directive")
        }
        _ => {}
    }
    Ok(())
}

fn has_part(isa: &Isa, class: RegClass, sub: SubReg) -> bool {
    let whole = isa.class(class);
    let part = isa.class(isa.sub_reg(sub).class);
    whole.bank == part.bank && whole.bits > part.bits
}

fn class_of(func: &Function, operand: Operand) -> Option<RegClass> {
    match operand {
        Operand::Reg(reg) => func.regs[reg].class,
        Operand::Sub(Part { reg, index: sub, .. }) => {
            let fits = func.regs[reg].class.is_some_and(|class| has_part(func.isa, class, sub));
            fits.then(|| func.isa.sub_reg(sub).class)
        }
        Operand::Phys(reg) => func.isa.reg(reg).class,
        _ => None,
    }
}

fn is_in(func: &Function, operand: Operand, class: RegClass) -> bool {
    match operand {
        Operand::Phys(reg) => func.isa.class(class).regs.contains(&reg),
        // Before selection, a register may have only a size, and perhaps a bank.
        Operand::Reg(reg) if func.regs[reg].class.is_none() => {
            let class = func.isa.class(class);
            func.ty(reg).bits() == class.bits && func.bank(reg).is_none_or(|bank| bank == class.bank)
        }
        // Classes of one bank and size differ only in registers that are never allocated.
        _ => class_of(func, operand).is_some_and(|own| {
            let own = func.isa.class(own);
            let class = func.isa.class(class);
            (own.bank, own.bits) == (class.bank, class.bits)
        }),
    }
}

/// The size of what a register operand holds.
fn bits_of(func: &Function, operand: Operand) -> Result<u32> {
    match (operand, class_of(func, operand)) {
        (_, Some(class)) => Ok(func.isa.class(class).bits),
        (Operand::Reg(reg), None) if func.ty(reg) != Type::NONE => Ok(func.ty(reg).bits()),
        _ => Err(Error::new("COPY takes registers that have a type or a class")),
    }
}

fn check_copy(func: &Function, to: Operand, from: Operand) -> Result<()> {
    if let Some(reg) = to.reg()
        && to == from
    {
        return Err(Error::new(format!("{} is copied to itself", func.name_of(reg))));
    }
    let sizes = [bits_of(func, to)?, bits_of(func, from)?];
    if let (Operand::Reg(to), Operand::Reg(from)) = (to, from) {
        let to = func.ty(to);
        let from = func.ty(from);
        require!(
            to == from || to == Type::NONE || from == Type::NONE,
            "COPY cannot turn a {from} into a {to}"
        );
    }
    // A float register is named the same whatever part of it is in use.
    let is_float =
        |operand: Operand| class_of(func, operand).map(|class| func.isa.class(class).bank) == Some(Bank::Fpr);
    let fits_in =
        |outer: Operand, outer_bits: u32, inner_bits: u32| is_float(outer) && outer_bits > inner_bits;
    require!(
        sizes[0] == sizes[1] || fits_in(to, sizes[0], sizes[1]) || fits_in(from, sizes[1], sizes[0]),
        "COPY cannot turn {} bits into {}",
        sizes[1],
        sizes[0]
    );
    Ok(())
}

pub(super) fn check_phi(
    operands: &[Operand],
    matches_result: impl Fn(Operand) -> Result<bool>,
) -> Result<()> {
    for pair in operands[1..].chunks(2) {
        require!(
            pair.len() == 2 && pair[0].reg().is_some() && pair[1].block().is_some(),
            "a PHI takes pairs of a virtual register and a block"
        );
        require!(matches_result(pair[0])?, "an input of the PHI differs from its result in type or class");
    }
    Ok(())
}

/// No value is live across a direct branch in a register that the branch overwrites.
pub(super) fn check_branch_clobbers(func: &Function, block: Block) -> Result<()> {
    let mut lost = func.isa.units(func.isa.branch_clobbers);
    for inst in func.insts(block).filter(|&inst| !func.is(inst, Traits::GENERIC)) {
        let effects = analysis::UnitEffects::of(func, inst);
        let mut clobbers = func.isa.branch_clobbers.iter().map(|&reg| func.isa.reg(reg));
        if let Some(reg) = clobbers.find(|reg| reg.units & effects.reads & lost != 0) {
            let message =
                format!("${} is read, but no value stays in it across a branch or into a block", reg.name);
            return Err(Error::at(inst, message));
        }
        lost = if func.is(inst, Traits::TERMINATOR) { lost | effects.writes } else { lost & !effects.writes };
    }
    Ok(())
}
