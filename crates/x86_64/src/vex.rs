//! Code for a processor with AVX. The other files choose among the rows of SSE, and here each becomes its twin.

use crate::features::AVX;
use crate::insts::{POP64r, VZEROUPPER};
use crate::regs::{RSP, VR256};
use crate::twins;
use mirlin_mir::{Function, Inst, Operand, Traits, op};
use mirlin_target::Context;

fn is_wide(func: &Function, operand: Operand) -> bool {
    match operand {
        Operand::Reg(reg) => func.regs[reg].class == Some(VR256),
        Operand::Phys(reg) | Operand::ImplicitUse(reg) | Operand::ImplicitDef(reg) => {
            func.isa.reg(reg).class == Some(VR256)
        }
        _ => false,
    }
}

/// Returns whether any instruction has a register of 256 bits.
pub(crate) fn use_twins(func: &mut Function, cx: &Context<'_>) -> bool {
    let mut has_wide = false;
    for index in (0..func.layout.len()).take_while(|_| cx.has(AVX)) {
        let mut next = func.first(func.layout[index]);
        while let Some(inst) = next {
            next = func.next(inst);
            let is_wide = func.operands(inst).iter().any(|&operand| is_wide(func, operand));
            has_wide |= is_wide;
            func.set_opcode(inst, twins::twin(func.opcode(inst), is_wide));
        }
    }
    has_wide
}

/// Code for SSE is slow while the upper halves hold anything, so they are cleared wherever control leaves and they carry nothing.
pub(crate) fn clear_upper_halves(func: &mut Function) {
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
