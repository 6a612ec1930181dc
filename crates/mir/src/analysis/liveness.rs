//! Liveness of physical registers, in units.

use super::Cfg;
use crate::{Block, Function, Inst, Operand, Units};
use cranelift_entity::SecondaryMap;

/// The units that an instruction reads, and those that it writes or clobbers.
fn unit_effects(func: &Function, inst: Inst) -> (Units, Units) {
    let (isa, desc) = (func.isa, func.desc(inst));
    let (mut reads, mut writes) = (isa.units(desc.implicit_uses), isa.units(desc.implicit_defs));
    for (index, operand) in func.operands(inst).iter().enumerate() {
        match *operand {
            Operand::Phys(reg) if index < func.num_defs(inst) => writes |= isa.reg(reg).units,
            Operand::ImplicitDef(reg) => writes |= isa.reg(reg).units,
            Operand::Phys(reg) | Operand::ImplicitUse(reg) => reads |= isa.reg(reg).units,
            Operand::RegMask(mask) => writes |= !isa.units(isa.reg_masks[usize::from(mask)].preserved),
            _ => {}
        }
    }
    (reads, writes)
}

/// The units that are live on entry to each reachable block.
pub fn live_in_units(func: &Function, cfg: &Cfg) -> SecondaryMap<Block, Units> {
    let mut live_in = SecondaryMap::<Block, Units>::new();
    let mut written = SecondaryMap::<Block, Units>::new();
    for &block in cfg.order() {
        for inst in func.insts(block) {
            let (reads, writes) = unit_effects(func, inst);
            live_in[block] |= reads & !written[block];
            written[block] |= writes;
        }
    }
    let mut work = cfg.order().to_vec();
    while let Some(block) = work.pop() {
        for &pred in cfg.preds(block) {
            let gained = live_in[block] & !written[pred] & !live_in[pred];
            if gained != 0 {
                live_in[pred] |= gained;
                work.push(pred);
            }
        }
    }
    live_in
}
