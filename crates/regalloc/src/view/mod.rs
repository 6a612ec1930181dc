//! A function as regalloc2 needs to see it.
//!
//! - Copies within a bank are renamed away, but for those that `ranges` keeps. Every move and spill is of a whole
//!   register, so that holds for sub-registers too.
//! - A physical register is followed through its block as the value last put in it, and becomes a constraint on
//!   each instruction that reads or writes it.
//! - PHIs become block parameters, and the terminators of a block become one instruction.
//! - `runs` of instructions that hand one value along become one instruction.
//! - Critical edges get blocks that exist only here. `rewrite` makes those real that turn out to need moves.
//! - The busiest long-lived values of a large function get registers of their own, by `pins`.
//! - Where very many values live long, most are seen only as they go to and from their `homes` in the frame.

mod builder;
mod homes;
mod pins;
mod registers;
mod runs;
mod spans;

pub(crate) use homes::{CROWDED, Home};
pub(crate) use registers::Registers;
pub(crate) use runs::Run;

use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::{Cfg, Loops};
use mirlin_mir::{Bank, Block, EntityRef, Function, Inst, Isa, PhysReg, Reg, Result};
use mirlin_target::Context;
use regalloc2 as ra;
use regalloc2::{MachineEnv, PReg, PRegSet, VReg};
use rustc_hash::FxHashMap;
use std::ops::Range;

type ByBlock = smallvec::SmallVec<[usize; 16]>;

/// What one of the allocator's instructions stands for.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// Defines the registers that are live on entry.
    Entry,
    /// One instruction, or a run of them. The first operand of a run is its result.
    Insts { first: Inst, last: Inst },
    /// A copy that stays as a move, which may be to or from memory.
    Move(Inst),
    /// All the terminators of a block, from this one.
    Terminators(Inst),
    /// The jump of a block on an edge.
    Edge,
    /// Stores its one operand.
    Spill(Home),
    /// Loads its one operand.
    Reload(Home),
}

/// What the optimising tier has worked out for the allocator.
#[derive(Default)]
pub(crate) struct Advice {
    pub loops: Loops,
    pub cold: SecondaryMap<Block, bool>,
    /// The copies that are not renamed away.
    pub moves: SecondaryMap<Inst, bool>,
}

#[derive(Clone)]
struct ViewInst {
    origin: Origin,
    operands: Range<u32>,
    /// An index into [`View::clobbers`].
    clobbers: u32,
    returns: bool,
}

#[derive(Clone)]
pub(crate) struct ViewBlock {
    /// The block itself, or the source of the edge.
    pub block: Block,
    pub edge_to: Option<Block>,
    is_cold: bool,
    insts: Range<u32>,
    succs: Range<u32>,
    preds: Range<u32>,
    params: Range<u32>,
    /// The values for the parameters of the only successor.
    args: Range<u32>,
}

#[derive(Default)]
pub(crate) struct View {
    pub blocks: Vec<ViewBlock>,
    insts: Vec<ViewInst>,
    operands: Vec<ra::Operand>,
    /// Two lists that are used only while the view is built.
    entry_operands: Vec<ra::Operand>,
    renamed: Vec<Inst>,
    pub clobbers: Vec<PRegSet>,
    edges: Vec<ra::Block>,
    values: Vec<VReg>,
    /// The allocator's name for each virtual register.
    names: Vec<VReg>,
    /// For the result of a move: the value that debug information knows it as.
    originals: FxHashMap<VReg, VReg>,
    /// If there is debug information: each name of a value that a later instruction of its run overwrites, with its first.
    pub overwritten: FxHashMap<Reg, Reg>,
    vreg_count: usize,
    has_floats: bool,
    pub home_count: u32,
    /// The widest value in a float register.
    pub float_bits: u32,
}

fn class_of(bank: Bank) -> ra::RegClass {
    if bank == Bank::Gpr { ra::RegClass::Int } else { ra::RegClass::Float }
}

fn preg(isa: &Isa, reg: PhysReg) -> Option<PReg> {
    isa.bank_of(reg).map(|bank| PReg::new(isa.reg(reg).number.into(), class_of(bank)))
}

fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}

impl View {
    /// Also erases the instructions that the view renames away, and the PHIs. Gives the registers that are left to allocate.
    pub fn build(
        &mut self,
        func: &mut Function,
        cx: &Context<'_>,
        cfg: &Cfg,
        registers: &Registers,
        advice: &Advice,
        run: Option<Run>,
    ) -> Result<MachineEnv> {
        self.originals.clear();
        self.overwritten.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.entry_operands.clear();
        self.renamed.clear();
        self.edges.clear();
        self.values.clear();
        self.names.clear();
        self.names.resize(func.regs.len(), VReg::invalid());
        self.vreg_count = 0;
        self.home_count = 0;
        self.has_floats = false;
        self.float_bits = 64;
        self.clobbers.clone_from(&registers.clobbers);

        let mut indices = ByBlock::from_elem(0, func.blocks.len());
        let mut builder = builder::Builder::new(self, func, cx, advice, run, registers.allocatable);
        for &block in cfg.order() {
            indices[block.index()] = builder.block(block, cfg)?;
        }
        self.renamed.iter().for_each(|&inst| func.erase(inst));
        let start = self.operands.len() as u32;
        self.operands.append(&mut self.entry_operands);
        self.insts[0].operands = start..self.operands.len() as u32;
        let mut env = registers.env.clone();
        self.fit_clobbers(func.isa, cx, &env);
        self.connect(cfg, &indices);
        let mut starts = ByBlock::from_elem(0, func.blocks.len());
        for &block in cfg.order() {
            self.pass_arguments(func, indices[block.index()], &mut starts);
        }
        if self.insts.len() >= if cx.optimize { pins::MIN_INSTS } else { homes::MIN_INSTS } {
            let frequencies = self.frequencies(&advice.loops);
            let mut spans = self.spans(&frequencies);
            let is_thinned = self.thin_out(&mut spans, cx.optimize);
            if cx.optimize && !is_thinned {
                self.pin_busiest(&spans, &frequencies, &mut env);
            }
            if cx.optimize {
                self.number_longest_last(&spans);
            }
        }
        Ok(env)
    }

    /// Fits what calls clobber to the values that there are.
    fn fit_clobbers(&mut self, isa: &Isa, cx: &Context<'_>, env: &MachineEnv) {
        if self.has_floats {
            // Where a call preserves only part of a register, that does not help a wider value.
            let is_partial = |reg: &&PhysReg| {
                isa.reg(**reg).class.is_some_and(|class| isa.class(class).bits < self.float_bits)
            };
            let saved =
                cx.target.abi.callee_saved.iter().filter(is_partial).filter_map(|&reg| preg(isa, reg));
            let partial: PRegSet = saved.filter(|reg| reg.class() == ra::RegClass::Float).collect();
            self.clobbers[1..].iter_mut().for_each(|clobbered| clobbered.union_from(partial));
        } else {
            // The allocator pays for each register at each call, even in a class that no value has.
            let integers = env.preferred_regs_by_class[0] | env.non_preferred_regs_by_class[0];
            self.clobbers[1..].iter_mut().for_each(|clobbered| clobbered.intersect_from(integers));
        }
    }

    fn fresh(&mut self, class: ra::RegClass) -> VReg {
        self.vreg_count += 1;
        self.has_floats |= class == ra::RegClass::Float;
        VReg::new(self.vreg_count - 1, class)
    }

    /// Adds an instruction whose operands are those from `start` on.
    fn push_inst(&mut self, origin: Origin, start: usize, clobbers: u32, returns: bool) {
        let operands = start as u32..self.operands.len() as u32;
        self.insts.push(ViewInst { origin, operands, clobbers, returns });
    }

    /// The allocator's name for a register, unless nothing defines it.
    pub fn name_of(&self, reg: Reg) -> Option<VReg> {
        Some(self.names[reg.index()]).filter(|&name| name != VReg::invalid()).map(|name| self.original(name))
    }

    /// Whether `reg` is in the register of the result of a run, which is `value`.
    #[inline]
    pub fn is_named(&self, reg: Reg, value: VReg) -> bool {
        self.names[reg.index()] == value
    }

    fn original(&self, name: VReg) -> VReg {
        self.originals.get(&name).copied().unwrap_or(name)
    }

    /// An index into [`View::clobbers`].
    #[inline]
    pub fn clobbers_of(&self, inst: ra::Inst) -> usize {
        self.insts[inst.index()].clobbers as usize
    }

    pub fn origin(&self, inst: ra::Inst) -> Origin {
        self.insts[inst.index()].origin
    }

    /// Fills in successors and predecessors. The edge blocks of a block follow it, in the order of its edges.
    fn connect(&mut self, cfg: &Cfg, indices: &[usize]) {
        let mut counts = ByBlock::from_elem(0, self.blocks.len());
        for index in 0..self.blocks.len() {
            let start = self.edges.len() as u32;
            let ViewBlock { block, edge_to, .. } = &self.blocks[index];
            let mut on_edges = (index + 1..self.blocks.len()).peekable();
            for &target in if edge_to.is_some() { edge_to.as_slice() } else { cfg.succs(*block) } {
                let is_split = |&next: &usize| edge_to.is_none() && self.blocks[next].edge_to == Some(target);
                let next = on_edges.next_if(is_split).unwrap_or(indices[target.index()]);
                counts[next] += 1;
                self.edges.push(ra::Block::new(next));
            }
            self.blocks[index].succs = start..self.edges.len() as u32;
        }
        for (block, count) in self.blocks.iter_mut().zip(counts) {
            block.preds = self.edges.len() as u32..self.edges.len() as u32;
            self.edges.resize(self.edges.len() + count, ra::Block::invalid());
        }
        for index in 0..self.blocks.len() {
            for edge in self.blocks[index].succs.clone() {
                let preds = &mut self.blocks[self.edges[edge as usize].index()].preds;
                self.edges[preds.end as usize] = ra::Block::new(index);
                preds.end += 1;
            }
        }
    }

    /// Turns the PHIs of a block into arguments of its predecessors. `starts` is scratch space, by block.
    fn pass_arguments(&mut self, func: &mut Function, index: usize, starts: &mut [usize]) {
        let ViewBlock { block, preds, params, .. } = self.blocks[index].clone();
        if !params.is_empty() {
            for edge in preds {
                let pred = &mut self.blocks[self.edges[edge as usize].index()];
                starts[pred.block.index()] = self.values.len();
                pred.args = self.values.len() as u32..(self.values.len() + params.len()) as u32;
                self.values.resize(pred.args.end as usize, VReg::invalid());
            }
        }
        let mut position = 0;
        while let Some(phi) = func.first(block).filter(|&inst| func.is_phi(inst)) {
            if !params.is_empty() {
                for (value, from) in func.phi_inputs(phi) {
                    self.values[starts[from.index()] + position] = self.names[value.index()];
                }
            }
            position += 1;
            func.erase(phi);
        }
    }
}

impl ra::Function for View {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let insts = &self.blocks[block.index()].insts;
        ra::InstRange::new(ra::Inst(insts.start), ra::Inst(insts.end))
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        slice(&self.edges, &self.blocks[block.index()].succs)
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        slice(&self.edges, &self.blocks[block.index()].preds)
    }

    fn block_params(&self, block: ra::Block) -> &[VReg] {
        slice(&self.values, &self.blocks[block.index()].params)
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.blocks[block.index()].is_cold
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.insts[inst.index()].returns
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        matches!(self.origin(inst), Origin::Terminators(_) | Origin::Edge) && !self.is_ret(inst)
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[VReg] {
        slice(&self.values, &self.blocks[block.index()].args)
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        slice(&self.operands, &self.insts[inst.index()].operands)
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> PRegSet {
        self.clobbers[self.clobbers_of(inst)]
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn spillslot_size(&self, class: ra::RegClass) -> usize {
        if class == ra::RegClass::Int { 1 } else { self.float_bits as usize / 64 }
    }
}
