//! Removing the instructions that no effect depends on, and the lifetime markers of objects that nothing else names.

use crate::code::{graph, is_pinned, marked_object, uses};
use crate::program::Program;
use crate::records;
use mirlin_mir::{EntityRef, Function, Operand, Result};

pub fn remove_dead_code(func: &mut Function, program: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let mut is_live = vec![false; func.inst_capacity()];
    let mut work = Vec::new();
    let mut all = Vec::new();
    for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
        if is_pinned(func, inst) && !func.is_lifetime_marker(inst) && !program.is_spare_call(func, inst) {
            is_live[inst.index()] = true;
            work.push(inst);
        } else {
            all.push(inst);
        }
    }
    let mut is_named = vec![false; func.frame.objects.len()];
    while let Some(inst) = work.pop() {
        for input in func.inputs(inst) {
            if let Operand::Stack(slot) = input {
                is_named[slot.index()] = true;
            }
        }
        for def in uses(func, inst).filter_map(|reg| func.def(reg)) {
            if !std::mem::replace(&mut is_live[def.index()], true) {
                work.push(def);
            }
        }
    }

    all.retain(|&inst| {
        !marked_object(func, inst).map_or(is_live[inst.index()], |slot| is_named[slot.index()])
    });
    let (records, dead): (Vec<_>, Vec<_>) = all.into_iter().partition(|&inst| func.is_record(inst));
    if !records.is_empty() {
        let mut is_lost = vec![false; func.regs.len()];
        for reg in dead.iter().flat_map(|&inst| func.defs(inst)).filter_map(|def| def.reg()) {
            is_lost[reg.index()] = true;
        }
        for record in records {
            records::salvage(func, record, &|reg| is_lost[reg.index()]);
        }
    }
    for &inst in dead.iter() {
        func.erase(inst);
    }
    Ok(!dead.is_empty())
}
