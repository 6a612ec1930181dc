//! Which copy each read of a variable sees, and the PHIs that it takes to say so. A variable is a register with
//! several definitions.
//!
//! A read is answered by the nearest write or join above it in the dominator tree. A join becomes a
//! PHI only when a read asks for it, so there are no dead PHIs, and no time goes on the blocks in between.

use super::frontiers::Frontiers;
use super::{Cfg, Dominators};
use crate::{Block, Error, Function, Inst, Reg, Result};
use cranelift_entity::SecondaryMap;

/// Where a variable's value comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    Copy(Inst),
    /// An index into [`Variables::phis`].
    Phi(usize),
}

pub struct Phi {
    pub variable: Reg,
    pub block: Block,
    /// One for each reachable predecessor.
    pub inputs: Vec<(Origin, Block)>,
}

/// The data flow of the variables in a function's reachable blocks.
#[derive(Default)]
pub struct Variables {
    pub writes: Vec<Inst>,
    /// The instruction, the index of its operand, and what that sees.
    pub reads: Vec<(Inst, usize, Origin)>,
    pub phis: Vec<Phi>,
    /// The operands of debug records that see no one value. A record never calls for a PHI.
    pub lost: Vec<(Inst, usize)>,
}

/// An operand that names a variable.
#[derive(Clone, Copy)]
struct Mention {
    variable: Reg,
    inst: Inst,
    index: usize,
    /// For the input of a PHI, the predecessor.
    block: Block,
}

/// A block where one variable is written, or where its values meet.
struct Site {
    block: Block,
    last_write: Option<Inst>,
    is_join: bool,
    phi: Option<usize>,
    /// The nearest other site that dominates this one.
    parent: Option<usize>,
}

/// The sites of one variable.
struct Sites<'a> {
    dominators: &'a Dominators<'a>,
    variable: Reg,
    sites: Vec<Site>,
    /// From each of these pre-order numbers on, the nearest site that dominates.
    stretches: Vec<(u32, Option<usize>)>,
}

impl Variables {
    /// Fails if a variable is read on a path that does not write it.
    pub fn new(func: &Function, cfg: &Cfg, dominators: &Dominators<'_>) -> Result<Variables> {
        let preorder = dominators.preorder();
        let mut variables = Variables::default();
        let mut frontiers = Frontiers::new(cfg, dominators, &preorder);
        for mentions in mentions(func, cfg, &preorder).chunk_by(|a, b| a.variable == b.variable) {
            let mut last_writes = Vec::<(Block, Inst)>::new();
            let mut exposed = Vec::new();
            for &mention in mentions {
                let is_here = |write: &(Block, Inst)| write.0 == mention.block;
                match last_writes.last().copied().filter(is_here) {
                    _ if mention.index < func.num_defs(mention.inst) => {
                        last_writes.pop_if(|write| is_here(write));
                        last_writes.push((mention.block, mention.inst));
                        variables.writes.push(mention.inst);
                    }
                    Some(write) if !func.is_phi(mention.inst) => {
                        variables.reads.push((mention.inst, mention.index, Origin::Copy(write.1)))
                    }
                    _ => exposed.push(mention),
                }
            }
            if !exposed.is_empty() {
                let joins = frontiers.iterated(&last_writes.iter().map(|write| write.0).collect::<Vec<_>>());
                let mut sites = Sites::new(dominators, mentions[0].variable, last_writes, joins);
                let (records, reads): (Vec<_>, Vec<_>) =
                    exposed.into_iter().partition(|read| func.is_record(read.inst));
                for read in reads {
                    let unwritten = || unwritten_read(func, cfg, read.variable, read.block).or_at(read.inst);
                    variables.resolve(cfg, &mut sites, read, func.is_phi(read.inst)).ok_or_else(unwritten)?;
                }
                for Mention { inst, index, block, .. } in records {
                    match sites.value(block, false, None) {
                        Some(origin) => variables.reads.push((inst, index, origin)),
                        None => variables.lost.push((inst, index)),
                    }
                }
            }
        }
        Ok(variables)
    }

    /// Answers a read, and then the inputs of the PHIs that this calls for.
    fn resolve(&mut self, cfg: &Cfg, sites: &mut Sites<'_>, read: Mention, at_end: bool) -> Option<()> {
        let mut next = self.phis.len();
        self.reads.push((read.inst, read.index, sites.value(read.block, at_end, Some(&mut self.phis))?));
        while let Some(block) = self.phis.get(next).map(|phi| phi.block) {
            let preds = cfg.preds(block).iter().filter(|&&pred| cfg.is_reachable(pred));
            let inputs = preds.map(|&pred| Some((sites.value(pred, true, Some(&mut self.phis))?, pred)));
            self.phis[next].inputs = inputs.collect::<Option<_>>()?;
            next += 1;
        }
        Some(())
    }
}

/// Each variable's operands together, in the order of `blocks` and then in the order in which they take effect.
fn mentions(func: &Function, cfg: &Cfg, blocks: &[Block]) -> Vec<Mention> {
    let mut definitions = SecondaryMap::<Reg, u32>::new();
    for reg in func.all_insts().flat_map(|inst| func.defs(inst)).filter_map(|def| def.reg()) {
        definitions[reg] += 1;
    }
    let mut mentions = Vec::new();
    for inst in blocks.iter().flat_map(|&block| func.insts(block)) {
        let operands = func.operands(inst);
        for index in (0..operands.len()).rev() {
            let Some(variable) = operands[index].reg().filter(|&reg| definitions[reg] > 1) else { continue };
            let from =
                if func.is_phi(inst) { operands.get(index + 1).and_then(|next| next.block()) } else { None };
            let block = from.unwrap_or(func.block_of(inst));
            if cfg.is_reachable(block) {
                mentions.push(Mention { variable, inst, index, block });
            }
        }
    }
    mentions.sort_by_key(|mention| mention.variable);
    mentions
}

impl<'a> Sites<'a> {
    fn new(
        dominators: &'a Dominators<'a>,
        variable: Reg,
        last_writes: Vec<(Block, Inst)>,
        joins: Vec<Block>,
    ) -> Sites<'a> {
        let site = |block: Block, last_write: Option<Inst>| Site {
            block,
            last_write,
            is_join: last_write.is_none(),
            phi: None,
            parent: None,
        };
        let writes = last_writes.into_iter().map(|(block, inst)| site(block, Some(inst)));
        let mut sites: Vec<_> = writes.chain(joins.into_iter().map(|block| site(block, None))).collect();
        sites.sort_by_key(|site| dominators.span(site.block).start);
        sites.dedup_by(|next, site| {
            site.is_join |= next.block == site.block;
            next.block == site.block
        });

        let mut stretches = vec![(0, None)];
        let mut open = None::<usize>;
        for index in 0..=sites.len() {
            let start = sites.get(index).map_or(u32::MAX, |site| dominators.span(site.block).start);
            while let Some(site) = open.map(|open| &sites[open])
                && dominators.span(site.block).end <= start
            {
                open = site.parent;
                stretches.push((dominators.span(site.block).end, open));
            }
            if let Some(site) = sites.get_mut(index) {
                site.parent = open.replace(index);
                stretches.push((start, open));
            }
        }
        Sites { dominators, variable, sites, stretches }
    }

    /// What the variable holds at the start or the end of `block`. A new PHI is added to `phis`, with no inputs.
    fn value(&mut self, block: Block, at_end: bool, phis: Option<&mut Vec<Phi>>) -> Option<Origin> {
        let number = self.dominators.span(block).start;
        let mut index = self.stretches[self.stretches.partition_point(|stretch| stretch.0 <= number) - 1].1?;
        if !at_end && self.sites[index].block == block && !self.sites[index].is_join {
            index = self.sites[index].parent?;
        }
        let site = &mut self.sites[index];
        if let Some(write) = site.last_write
            && (at_end || site.block != block)
        {
            return Some(Origin::Copy(write));
        }
        if let (None, Some(phis)) = (site.phi, phis) {
            site.phi = Some(phis.len());
            phis.push(Phi { variable: self.variable, block: site.block, inputs: Vec::new() });
        }
        site.phi.map(Origin::Phi)
    }
}

/// The error for a read of `reg` in `block` that some path reaches with no write. It names a shortest such path.
#[cold]
pub fn unwritten_read(func: &Function, cfg: &Cfg, reg: Reg, block: Block) -> Error {
    /// The most blocks that are shown at each end of the path.
    const SHOWN: usize = 50;
    let writes = |block: Block| func.insts(block).any(|inst| func.defs(inst).contains(&reg.into()));
    let mut before = SecondaryMap::<Block, Option<Block>>::new();
    let mut queue = vec![func.layout[0]];
    let mut next = 0;
    while let Some(&from) = queue.get(next).filter(|&&from| from != block) {
        next += 1;
        for &to in if writes(from) { &[] } else { cfg.succs(from) } {
            if before[to].is_none() {
                before[to] = Some(from);
                queue.push(to);
            }
        }
    }
    let mut path: Vec<_> =
        std::iter::successors(Some(block), |&at| before[at]).map(|at| at.to_string()).collect();
    path.reverse();
    if path.len() > 2 * SHOWN {
        path.splice(SHOWN..path.len() - SHOWN, ["...".to_owned()]);
    }
    Error::new(format!(
        "{} is read before it is written, on the path {}",
        func.name_of(reg),
        path.join(" -> ")
    ))
}
