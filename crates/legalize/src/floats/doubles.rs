//! Which 64-bit scalars are doubles. A load or a PHI does not say, and on a 32-bit target an integer of that size
//! is split while a double stays whole. A wrong guess costs moves, but changes no result.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Webs;
use mirlin_mir::op::*;
use mirlin_mir::{Domain, Function, Inst, Reg, Slot, Type};

pub(crate) fn find_doubles(func: &Function) -> SecondaryMap<Reg, bool> {
    let mut webs = Webs::new(func);
    for inst in func.all_insts() {
        let operands = func.operands(inst);
        let wide = |index: usize| operands[index].reg().filter(|&reg| func.ty(reg) == Type::S64);
        for (index, reg) in (0..operands.len()).filter_map(|index| Some((index, wide(index)?))) {
            match func.opcode(inst) {
                G_PHI | G_SELECT | G_FREEZE | COPY => {
                    if let Some(result) = wide(0) {
                        webs.join(result, reg);
                    }
                }
                _ => match is_float(func, inst, index) {
                    Some(true) => webs.vote(reg, 1),
                    Some(false) => webs.vote(reg, -1),
                    None => {}
                },
            }
        }
    }
    let mut doubles = SecondaryMap::new();
    for reg in func.regs.keys().filter(|&reg| func.ty(reg) == Type::S64) {
        doubles[reg] = webs.votes(reg) > 0;
    }
    doubles
}

/// Whether operand `index` is a float, if the instruction says.
fn is_float(func: &Function, inst: Inst, index: usize) -> Option<bool> {
    let defs = func.num_defs(inst);
    let own = func.signature.as_ref();
    let param = match func.opcode(inst) {
        G_PARAMS => own?.params[index],
        G_RETURN => own?.results[index],
        G_CALL if index < defs => func.call(inst).1.results[index],
        G_CALL => func.call(inst).1.params[index - defs - 2],
        _ => {
            return match func.desc(inst).slots.get(index)? {
                Slot::Value(Domain::Any, _) => None,
                slot => Some(matches!(slot, Slot::Value(Domain::Float, _) | Slot::Reg(_))),
            };
        }
    };
    Some(param.float)
}
