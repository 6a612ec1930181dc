//! From edge copies to SSA form.

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Dominators, Origin, Variables};
use mirlin_mir::op::*;
use mirlin_mir::*;

/// Needs a verified function. Gives one in SSA form, and lists each PHI that it made with its variable.
pub fn synthesize_phis(func: &mut Function) -> Result<Vec<(Reg, Inst)>> {
    let cfg = edit::remove_unreachable(func);
    let variables = Variables::new(func, &cfg, &Dominators::new(&cfg))?;
    let twin = |func: &mut Function, reg: Reg| func.regs.push(func.regs[reg]);
    let merged: Vec<_> = variables.phis.iter().map(|phi| twin(func, phi.variable)).collect();

    // A copy from a register just like the variable only gives a value another name, and goes.
    let (mut values, mut sources) = (SecondaryMap::<Inst, Option<Reg>>::new(), SecondaryMap::new());
    variables.reads.iter().for_each(|&(inst, _, origin)| sources[inst] = Some(origin));
    let value = |values: &SecondaryMap<Inst, Option<Reg>>, origin: Origin| match origin {
        Origin::Copy(copy) => values[copy].expect("a copy comes before the copies that read it"),
        Origin::Phi(index) => merged[index],
    };
    let mut is_write = SecondaryMap::<Inst, bool>::new();
    variables.writes.iter().for_each(|&copy| is_write[copy] = true);
    let writes = cfg.order().iter().flat_map(|&block| func.insts(block)).filter(|&inst| is_write[inst]);
    for copy in writes.collect::<Vec<_>>() {
        let (variable, from) = (func.reg(copy, 0), func.operands(copy)[1]);
        let kind = |reg: Reg| (func.regs[reg].ty, func.regs[reg].bank, func.regs[reg].class);
        values[copy] = Some(match from {
            Operand::Reg(source) if kind(source) == kind(variable) => {
                func.erase(copy);
                sources[copy].map_or(source, |origin| value(&values, origin))
            }
            _ => {
                let result = twin(func, variable);
                func.replace(copy, COPY, &[result.into(), from]);
                result
            }
        });
    }
    for &(inst, index, origin) in &variables.reads {
        func.operands_mut(inst)[index].reg_mut().into_iter().for_each(|reg| *reg = value(&values, origin));
    }

    let mut made = Vec::new();
    for (phi, &result) in variables.phis.iter().zip(&merged).rev() {
        let inputs =
            phi.inputs.iter().flat_map(|&(origin, from)| [value(&values, origin).into(), from.into()]);
        let operands: Vec<Operand> = [result.into()].into_iter().chain(inputs).collect();
        let at = Position { before: func.first(phi.block), ..Position::end_of(phi.block) };
        let opcode = if func.regs[result].class.is_some() { PHI } else { G_PHI };
        made.push((phi.variable, func.insert(at, opcode, &operands)));
    }
    made.reverse();
    Ok(made)
}
