//! From a builder's variables to SSA form, without dominators.
//!
//! A read looks back through its predecessors, and supposes a PHI wherever paths meet. Those that turn out to have one
//! input are dropped. That is cheap, but may take time for each variable in each block. So it has a budget, past which the
//! function is left for [`synthesize_phis`](super::synthesize_phis).

use super::phis::{describe, variable_records};
use crate::analysis::Cfg;
use crate::op::G_PHI;
use crate::{
    Block, EntityRef, Function, Inst, Operand, Position, Properties, Reg, SymbolTable, edit, verify,
};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

/// For each value: how many pairs of a variable and a block there may be, and how many inputs of supposed PHIs.
const BUDGET: usize = 32;
/// Each round drops the PHIs of at least one more level of loops.
const MAX_ROUNDS: usize = 24;

/// A `COPY` to or from a variable.
#[derive(Clone, Copy)]
pub struct Mention {
    pub copy: Inst,
    /// Its number among the variables.
    pub variable: u32,
}

/// A register or, from the number of those on, a supposed PHI; plus one. Zero is unknown.
type Value = u32;

struct Phi {
    block: Block,
    variable: u32,
    /// Where its inputs begin. There is one for each predecessor.
    inputs: u32,
}

struct Search<'a> {
    cfg: &'a Cfg,
    variables: usize,
    /// By block and variable: the value on entry, and the last that is written.
    cells: Vec<[Value; 2]>,
    /// By value: one that it is equal to, or itself.
    equals: Vec<Value>,
    phis: Vec<Phi>,
    inputs: Vec<Value>,
}

const ON_ENTRY: usize = 0;
const WRITTEN: usize = 1;

fn value_of(reg: Reg) -> Value {
    reg.as_u32() + 1
}

impl Search<'_> {
    fn cell(&mut self, block: Block, variable: u32) -> &mut [Value; 2] {
        &mut self.cells[block.index() * self.variables + variable as usize]
    }

    /// `None` if a path gets here with no write.
    fn on_entry(&mut self, block: Block, variable: u32) -> Option<Value> {
        let cfg = self.cfg;
        let mut top = block;
        let value = loop {
            match (self.cell(top, variable)[ON_ENTRY], cfg.preds(top)) {
                (known @ 1.., _) => break known,
                (_, []) => return None,
                (_, &[only]) => match self.cell(only, variable)[WRITTEN] {
                    0 => top = only,
                    written => break written,
                },
                _ => {
                    self.phis.push(Phi { block: top, variable, inputs: 0 });
                    self.equals.push(self.equals.len() as Value);
                    break self.equals.len() as Value - 1;
                }
            }
        };
        let mut passed = block;
        loop {
            self.cell(passed, variable)[ON_ENTRY] = value;
            if passed == top {
                return Some(value);
            }
            passed = cfg.preds(passed)[0];
        }
    }

    fn find_inputs(&mut self, budget: usize) -> Option<()> {
        let mut next = 0;
        while let Some(phi) = self.phis.get_mut(next) {
            phi.inputs = self.inputs.len() as u32;
            let Phi { block, variable, .. } = *phi;
            for &pred in self.cfg.preds(block) {
                let input = match self.cell(pred, variable)[WRITTEN] {
                    0 => self.on_entry(pred, variable)?,
                    written => written,
                };
                self.inputs.push(input);
            }
            (self.inputs.len() <= budget).then_some(())?;
            next += 1;
        }
        Some(())
    }

    #[inline]
    fn resolve(&mut self, mut value: Value) -> Value {
        while let next = self.equals[value as usize]
            && next != value
        {
            self.equals[value as usize] = self.equals[next as usize];
            value = next;
        }
        value
    }

    fn inputs_of(&self, phi: usize) -> std::ops::Range<usize> {
        let Phi { block, inputs, .. } = self.phis[phi];
        inputs as usize..inputs as usize + self.cfg.preds(block).len()
    }

    /// Returns those that are left, of which the first value is `first`.
    fn drop_needless(&mut self, first: Value) -> Option<Vec<u32>> {
        let mut left: Vec<_> = (0..self.phis.len() as u32).collect();
        left.sort_unstable_by_key(|&phi| (self.cfg.rank(self.phis[phi as usize].block), phi));
        for _ in 0..MAX_ROUNDS {
            let count = left.len();
            left.retain(|&phi| {
                let own = first + phi;
                let mut only = own;
                for index in self.inputs_of(phi as usize) {
                    let input = self.resolve(self.inputs[index]);
                    if input != own && input != only {
                        if only != own {
                            return true;
                        }
                        only = input;
                    }
                }
                self.equals[own as usize] = only;
                false
            });
            if left.len() == count {
                return Some(left);
            }
        }
        None
    }
}

/// Verifies a function whose `variables` occur only in `mentions`, which are in order within each block, and puts it in SSA
/// form. After false, nothing is known of it, and it means what it did.
pub fn place_phis(
    func: &mut Function,
    symbols: &SymbolTable,
    variables: &[Reg],
    mentions: &[Mention],
) -> bool {
    try_placing(func, symbols, variables, mentions).is_some()
}

fn try_placing(
    func: &mut Function,
    symbols: &SymbolTable,
    variables: &[Reg],
    mentions: &[Mention],
) -> Option<()> {
    let budget = BUDGET * (func.regs.len() - variables.len());
    (variables.len() * func.blocks.len() <= budget).then_some(())?;
    let mut cfg = &verify::check_function(func, symbols, variables).ok()?;
    let pruned;
    if cfg.order().len() < func.layout.len() {
        pruned = edit::remove_unreachable(func);
        func.forget_cfg();
        cfg = &pruned;
    }
    let first = func.regs.len() as Value + 1;
    let mut equals = Vec::with_capacity(first as usize + mentions.len());
    equals.extend(0..first);
    let mut search = Search {
        cfg,
        variables: variables.len(),
        cells: vec![[0; 2]; variables.len() * func.blocks.len()],
        equals,
        phis: Vec::with_capacity(mentions.len() / 2),
        inputs: Vec::with_capacity(mentions.len()),
    };

    let mut exposed = SmallVec::<[_; 16]>::new();
    for &Mention { copy, variable } in mentions {
        let block = func.block_of(copy);
        let [to, from] = func.regs_of(copy);
        if !cfg.is_reachable(block) {
            continue;
        }
        (func.ty(to) == func.ty(from) && func.regs[to].is_plain() && func.regs[from].is_plain())
            .then_some(())?;
        match &mut search.cell(block, variable)[WRITTEN] {
            written if to == variables[variable as usize] => *written = value_of(from),
            0 => exposed.push((block, variable, to)),
            &mut written => search.equals[value_of(to) as usize] = written,
        }
    }
    for (block, variable, read) in exposed {
        search.equals[value_of(read) as usize] = search.on_entry(block, variable)?;
    }
    search.find_inputs(budget)?;
    let needed = search.drop_needless(first)?;
    rewrite(func, search, &needed, variables, mentions);
    Some(())
}

fn rewrite(
    func: &mut Function,
    mut search: Search<'_>,
    needed: &[u32],
    variables: &[Reg],
    mentions: &[Mention],
) {
    let first = func.regs.len() + 1;
    let mut results = vec![0; search.phis.len()];
    for &phi in needed {
        results[phi as usize] =
            func.new_reg_like(variables[search.phis[phi as usize].variable as usize]).as_u32();
    }
    let register = |search: &mut Search<'_>, value: Value| {
        let value = search.resolve(value);
        Reg::from_u32((value as usize).checked_sub(first).map_or(value - 1, |phi| results[phi]))
    };
    let described = variable_records(func);
    for &Mention { copy, .. } in mentions {
        if search.cfg.is_reachable(func.block_of(copy)) {
            let [to, from] = func.regs_of(copy);
            for &record in described.get(&to).into_iter().flatten() {
                describe(func, record, from, func.after(copy));
            }
            func.erase(copy);
        }
    }
    func.map_inputs(|reg| register(&mut search, value_of(reg)));

    let mut operands = SmallVec::<[Operand; 9]>::new();
    let mut starts = SecondaryMap::<Block, Option<Position>>::new();
    func.merges.reserve(needed.len());
    for &phi in needed.iter().rev() {
        let Phi { block, variable, .. } = search.phis[phi as usize];
        let result = Reg::from_u32(results[phi as usize]);
        if let Some(records) = described.get(&variables[variable as usize]) {
            let start = *starts[block].get_or_insert_with(|| func.start_of(block));
            for &record in records {
                describe(func, record, result, start);
            }
        }
        operands.clear();
        operands.push(result.into());
        for (index, &from) in search.inputs_of(phi as usize).zip(search.cfg.preds(block)) {
            let input = search.inputs[index];
            operands.push(register(&mut search, input).into());
            operands.push(from.into());
        }
        let inst =
            func.insert(Position { before: func.first(block), ..Position::end_of(block) }, G_PHI, &operands);
        func.merges.push((variables[variable as usize], inst));
    }
    func.merges.reverse();
    for &record in described.values().flatten() {
        func.erase(record);
    }
    func.properties |= Properties::SSA;
}
