//! Telling debug information of the values that selection does not compute.

use crate::selector::Selector;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::UnitEffects;
use mirlin_mir::op::COPY;
use mirlin_mir::{EntityRef, Function, Inst, Operand, PhysReg, Reg, debug};
use mirlin_target::Context;

/// The function as it was before selection.
pub(crate) struct Salvage {
    defs: Vec<Option<Inst>>,
    /// The copies of what the argument registers hold on entry.
    params: SecondaryMap<Reg, Option<PhysReg>>,
}

impl Salvage {
    pub fn prepare(func: &Function, cx: &Context<'_>) -> Option<Salvage> {
        func.debug.as_ref()?;
        let mut params = SecondaryMap::new();
        let mut untouched = cx.target.abi.arguments.iter().fold(0, |all, regs| all | func.isa.units(regs));
        for inst in func.insts(func.layout[0]) {
            if let (COPY, &[Operand::Reg(to), Operand::Phys(from)]) = (func.opcode(inst), func.operands(inst))
            {
                params[to] = (func.isa.reg(from).units & untouched != 0).then_some(from);
            }
            untouched &= !UnitEffects::of(func, inst).writes;
        }
        Some(Salvage { defs: func.regs.keys().map(|reg| func.def(reg)).collect(), params })
    }

    pub fn apply(&self, s: &mut Selector<'_>) {
        let Some(mut info) = s.func.debug.take() else { return };
        let origin = |reg: Reg| {
            let def = self.defs.get(reg.index()).copied().flatten()?;
            Some((def, s.is_needed(reg) || s.must_run(def)))
        };
        let on_entry = |reg: Reg| self.params[reg];
        debug::Salvage { func: s.func, symbols: s.cx.symbols, origin: &origin, on_entry: &on_entry }
            .apply(&mut info);
        s.func.debug = Some(info);
    }
}
