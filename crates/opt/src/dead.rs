//! Removing the instructions that no effect depends on.

use crate::code::{graph, is_pinned, uses};
use crate::program::Program;
use crate::records;
use mirlin_mir::*;

pub fn remove_dead_code(func: &mut Function, _: &mut Program) -> Result<bool> {
    let cfg = graph(func);
    let (mut is_live, mut work, mut all) = (vec![false; func.inst_capacity()], Vec::new(), Vec::new());
    for inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
        if is_pinned(func, inst) {
            is_live[inst.index()] = true;
            work.push(inst);
        } else {
            all.push(inst);
        }
    }
    while let Some(inst) = work.pop() {
        for def in uses(func, inst).filter_map(|reg| func.def(reg)) {
            if !std::mem::replace(&mut is_live[def.index()], true) {
                work.push(def);
            }
        }
    }

    let (records, dead): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|inst| !is_live[inst.index()]).partition(|&inst| func.is_record(inst));
    if !records.is_empty() {
        let mut is_lost = vec![false; func.regs.len()];
        dead.iter()
            .flat_map(|&inst| func.defs(inst))
            .filter_map(|def| def.reg())
            .for_each(|reg| is_lost[reg.index()] = true);
        records.into_iter().for_each(|record| records::salvage(func, record, &|reg| is_lost[reg.index()]));
    }
    dead.iter().for_each(|&inst| func.erase(inst));
    Ok(!dead.is_empty())
}
