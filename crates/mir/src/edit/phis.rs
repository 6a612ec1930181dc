//! From edge copies to SSA form.

use crate::analysis::{Dominators, Origin, Variables};
use crate::op::*;
use crate::{Block, Function, Inst, Operand, Position, Reg, Result, edit};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// Needs a verified function. Gives one in SSA form, and lists each PHI that it made with its variable.
pub fn synthesize_phis(func: &mut Function) -> Result<Vec<(Reg, Inst)>> {
    let cfg = edit::remove_unreachable(func);
    let described = describe_writes(func);
    let variables = Variables::new(func, &cfg, &Dominators::new(&cfg))?;

    let merged: Vec<_> = variables.phis.iter().map(|phi| func.new_reg_like(phi.variable)).collect();

    // A copy from a register just like the variable only gives a value another name, and goes.
    let mut values = SecondaryMap::<Inst, Option<Reg>>::new();
    let mut sources = SecondaryMap::new();
    for &(inst, _, origin) in variables.reads.iter() {
        sources[inst] = Some(origin);
    }
    let value = |values: &SecondaryMap<Inst, Option<Reg>>, origin: Origin| match origin {
        Origin::Copy(copy) => values[copy].expect("a copy comes before the copies that read it"),
        Origin::Phi(index) => merged[index],
    };
    let mut is_write = SecondaryMap::<Inst, bool>::new();
    for &copy in variables.writes.iter() {
        is_write[copy] = true;
    }
    let writes = cfg.order().iter().flat_map(|&block| func.insts(block)).filter(|&inst| is_write[inst]);
    for copy in writes.collect::<Vec<_>>() {
        let variable = func.reg(copy, 0);
        let from = func.operand(copy, 1);
        let kind = |reg: Reg| (func.regs[reg].ty, func.regs[reg].bank, func.regs[reg].class);
        values[copy] = Some(match from {
            Operand::Reg(source) if kind(source) == kind(variable) => {
                func.erase(copy);
                sources[copy].map_or(source, |origin| value(&values, origin))
            }
            _ => {
                let result = func.new_reg_like(variable);
                func.replace(copy, COPY, &[result.into(), from]);
                result
            }
        });
    }
    for &(inst, index, origin) in &variables.reads {
        func.operands_mut(inst)[index].map_reg(|_| value(&values, origin));
    }

    for &(record, index) in variables.lost.iter() {
        func.operands_mut(record)[index] = Operand::NoReg;
    }

    let mut made = Vec::new();
    let mut starts = SecondaryMap::<Block, Option<Position>>::new();
    for (phi, &result) in variables.phis.iter().zip(&merged).rev() {
        let inputs =
            phi.inputs.iter().flat_map(|&(origin, from)| [value(&values, origin).into(), from.into()]);
        let operands: Vec<Operand> = [result.into()].into_iter().chain(inputs).collect();
        if let Some(records) = described.get(&phi.variable) {
            let start = *starts[phi.block].get_or_insert_with(|| func.start_of(phi.block));
            for &record in records.iter() {
                describe(func, record, result, start);
            }
        }
        let at = Position { before: func.first(phi.block), ..Position::end_of(phi.block) };
        let opcode = if func.regs[result].class.is_some() { PHI } else { G_PHI };
        made.push((phi.variable, func.insert(at, opcode, &operands)));
    }
    made.reverse();
    Ok(made)
}

/// Each `DBG_VARIABLE`, by its register.
pub(super) fn variable_records(func: &Function) -> FxHashMap<Reg, Vec<Inst>> {
    let mut described = FxHashMap::<_, Vec<_>>::default();
    for record in func.records().filter(|&record| func.opcode(record) == DBG_VARIABLE) {
        described.entry(func.reg(record, 3)).or_default().push(record);
    }
    described
}

/// Replaces each `DBG_VARIABLE` by a `DBG_VALUE` after every write of its register. Returns them, by register.
fn describe_writes(func: &mut Function) -> FxHashMap<Reg, Vec<Inst>> {
    let described = variable_records(func);
    let insts: Vec<_> = if described.is_empty() { Vec::new() } else { func.all_insts().collect() };
    for inst in insts {
        for reg in func.defs(inst).iter().filter_map(|def| def.reg()).collect::<Vec<_>>() {
            let at = if func.is_phi(inst) { func.start_of(func.block_of(inst)) } else { func.after(inst) };
            for &record in described.get(&reg).into_iter().flatten() {
                describe(func, record, reg, at);
            }
        }
    }
    for &record in described.values().flatten() {
        func.erase(record);
    }
    described
}

pub(super) fn describe(func: &mut Function, record: Inst, value: Reg, at: Position) {
    let operands = [&func.operands(record)[..3], &[value.into()]].concat();
    func.insert(Position { loc: func.loc(record), ..at }, DBG_VALUE, &operands);
}
