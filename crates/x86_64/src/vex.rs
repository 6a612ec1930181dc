//! Code for a processor with AVX. The other files choose among the rows of SSE, and here each becomes its twin.

use crate::insts::{POP64r, VZEROUPPER};
use crate::regs::{RSP, VR256};
use crate::twins;
use mirlin_mir::{Function, Inst, Operand, Traits, op};

fn is_wide(func: &Function, operand: Operand) -> bool {
    match operand {
        Operand::Reg(reg) => func.regs[reg].class == Some(VR256),
        Operand::Phys(reg) | Operand::ImplicitUse(reg) | Operand::ImplicitDef(reg) => {
            func.isa.reg(reg).class == Some(VR256)
        }
        _ => false,
    }
}

fn has_wide(func: &Function, inst: Inst) -> bool {
    func.operands(inst).iter().any(|&operand| is_wide(func, operand))
}

pub(crate) fn use_twins(func: &mut Function) {
    for index in 0..func.layout.len() {
        let mut next = func.first(func.layout[index]);
        while let Some(inst) = next {
            next = func.next(inst);
            let opcode = func.opcode(inst);
            let twins = [false, true].map(|is_wide| twins::twin(opcode, is_wide));
            if twins != [opcode; 2] {
                func.set_opcode(inst, if has_wide(func, inst) { twins[1] } else { twins[0] });
            }
        }
    }
}

/// Code for SSE is slow while the upper halves hold anything, so they are cleared wherever control leaves and they carry nothing.
pub(crate) fn clear_upper_halves(func: &mut Function) {
    if !func.all_insts().any(|inst| has_wide(func, inst)) {
        return;
    }
    let passes_wide = |inst: Inst| {
        func.operands(inst)
            .iter()
            .any(|&operand| matches!(operand, Operand::ImplicitUse(_)) && is_wide(func, operand))
    };
    let exits =
        func.all_insts().filter(|&inst| func.is(inst, Traits::CALL | Traits::RETURN) && !passes_wide(inst));
    for exit in exits.collect::<Vec<_>>() {
        // Windows' unwinder knows an epilogue by its instructions, so nothing else may stand among them.
        let is_in_epilogue = |inst: &Inst| {
            func.isa.system.is_windows()
                && func.is(exit, Traits::RETURN)
                && ([POP64r, op::CFI_INSTRUCTION].contains(&func.opcode(*inst))
                    || func.defs(*inst) == [RSP.into()])
        };
        let epilogue =
            std::iter::successors(func.prev(exit), |&inst| func.prev(inst)).take_while(is_in_epilogue);
        func.insert(func.before(epilogue.last().unwrap_or(exit)), VZEROUPPER, &[]);
    }
}
