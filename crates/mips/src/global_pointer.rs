//! `$gp` points into the global offset table. It is not set on entry, and any call may change it.

use super::insts::*;
use super::regs::{GP, GPR32};
use super::{flag, machine::Mips};
use mirlin_mir::analysis::{Cfg, UnitEffects, live_in_units};
use mirlin_mir::{Function, Operand, Result, SymbolRef, Traits, operands};
use mirlin_target::{Context, Machine, Placement};

/// Sets the register on entry, and reloads it after each call, wherever the body goes on to read it.
pub(super) fn provide(machine: &Mips, func: &mut Function, cx: &Context<'_>) -> Result<()> {
    let reads = |operand: &Operand| matches!(*operand, Operand::Phys(GP) | Operand::ImplicitUse(GP));
    if !func.all_insts().any(|inst| func.inputs(inst).iter().any(reads)) {
        return Ok(());
    }
    let cfg = Cfg::new(func);
    let unit = func.isa.reg(GP).units;
    let live_in = live_in_units(func, &cfg, 0);
    let mut calls = Vec::new();
    for &block in cfg.order() {
        let mut live = cfg.succs(block).iter().fold(0, |live, &next| live | live_in[next]);
        for inst in func.insts_backward(block) {
            if live & unit != 0 && func.is(inst, Traits::CALL) {
                calls.push(inst);
            }
            live = UnitEffects::of(func, inst).live_before(live);
        }
    }
    if calls.is_empty() && live_in[func.layout[0]] & unit == 0 {
        return Ok(());
    }

    let at = func.prologue_position();
    if cx.placement == Placement::Static {
        let symbol = cx.helper("__gnu_local_gp")?;
        func.insert(at, LUi, operands![GP, SymbolRef { symbol, offset: 0, flag: flag::HIGH }]);
        func.insert(at, ADDiu, operands![GP, GP, SymbolRef { symbol, offset: 0, flag: flag::LOW }]);
    } else {
        func.insert(at, SETUP_GP, operands![cx.helper("_gp_disp")?]);
    }
    if !calls.is_empty() {
        let slot = func.frame.allocate(4, 4);
        machine.spill(func, at, GP.into(), GPR32, slot);
        for call in calls {
            machine.reload(func, func.after(call), GP.into(), GPR32, slot);
        }
    }
    Ok(())
}
