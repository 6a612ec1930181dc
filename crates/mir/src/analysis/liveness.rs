//! Liveness of physical registers, in units.

use super::Cfg;
use crate::{Block, Function, Inst, Operand, Traits, Units};
use cranelift_entity::SecondaryMap;

/// The units that some instructions read, and those that they write or clobber.
#[derive(Clone, Copy, Default)]
pub struct UnitEffects {
    pub reads: Units,
    pub writes: Units,
}

impl UnitEffects {
    /// By the operands and the row of `inst`. A write counts even if nothing reads what it leaves.
    pub fn of(func: &Function, inst: Inst) -> UnitEffects {
        UnitEffects::of_operands(func, inst, func.operands(inst))
    }

    /// Without what a call or return only hands on: its arguments, results and mask.
    pub fn of_own(func: &Function, inst: Inst) -> UnitEffects {
        let operands = func.operands(inst);
        let own = operands.iter().take_while(|operand| !operand.is_trailing()).count();
        UnitEffects::of_operands(func, inst, &operands[..own])
    }

    fn of_operands(func: &Function, inst: Inst, operands: &[Operand]) -> UnitEffects {
        let isa = func.isa;
        let desc = func.desc(inst);
        let mut reads = isa.units(desc.implicit_uses);
        let mut writes = isa.units(desc.implicit_defs);
        for (index, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Phys(reg) if index < func.num_defs(inst) => writes |= isa.reg(reg).units,
                Operand::ImplicitDef(reg) => writes |= isa.reg(reg).units,
                Operand::Phys(reg) | Operand::ImplicitUse(reg) => reads |= isa.reg(reg).units,
                Operand::RegMask(mask) => writes |= !isa.units(isa.reg_masks[usize::from(mask)].preserved),
                _ => {}
            }
        }
        UnitEffects { reads, writes }
    }

    pub fn and(self, other: UnitEffects) -> UnitEffects {
        UnitEffects { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }

    /// Whether the two could change places, as far as registers go.
    pub fn commutes_with(self, other: UnitEffects) -> bool {
        self.writes & (other.reads | other.writes) == 0 && self.reads & other.writes == 0
    }

    /// What is live before one instruction with these effects.
    pub fn live_before(self, live_after: Units) -> Units {
        live_after & !self.writes | self.reads
    }
}

/// The units that are live on entry to each reachable block, if every return also reads `at_return`.
pub fn live_in_units(func: &Function, cfg: &Cfg, at_return: Units) -> SecondaryMap<Block, Units> {
    let mut live_in = SecondaryMap::<Block, Units>::new();
    let mut written = SecondaryMap::<Block, Units>::new();
    for &block in cfg.order() {
        for inst in func.insts(block) {
            let UnitEffects { reads, writes } = UnitEffects::of(func, inst);
            live_in[block] |=
                (reads | if func.is(inst, Traits::RETURN) { at_return } else { 0 }) & !written[block];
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
