//! A whole function, portable, legalized or allocated. Every block is visited once, under the condition that control comes to it.

use super::generic::Value;
use super::memory::Heap;
use super::processor::{Holes, Path, Processor};
use super::{Lane, step};
use crate::term::Term;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Function, Inst, Operand, Properties, Reg, Signature, SymbolTable, Traits, text};
use mirlin_target::Instruction;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// All that a call of a function does.
pub struct Behaviour {
    pub undefined: Term,
    pub results: Vec<Lane>,
    pub heap: Heap,
    pub holes: Holes,
}

struct Walk<'a> {
    cpu: Processor<'a>,
    func: &'a Function,
    symbols: &'a SymbolTable,
    signature: &'a Signature,
    arguments: &'a [Lane],
    values: FxHashMap<Reg, Value>,
    /// The ways into each block that has yet to be visited.
    ways: FxHashMap<Block, Vec<(Block, Path)>>,
    results: Option<Vec<Lane>>,
}

/// The error says what has no meaning here.
pub fn call(
    cpu: Processor<'_>,
    func: &Function,
    symbols: &SymbolTable,
    signature: &Signature,
    arguments: &[Lane],
) -> Result<Behaviour, String> {
    let mut walk = Walk {
        cpu,
        func,
        symbols,
        signature,
        arguments,
        values: Default::default(),
        ways: Default::default(),
        results: None,
    };
    if func.properties.is_lowered() {
        let has_frame = func.properties.contains(Properties::NO_VREGS);
        walk.cpu.receive(signature, arguments, has_frame).ok_or("the parameters are not words")?;
    }
    let cfg = Cfg::new(func);
    for &block in cfg.order() {
        if cfg.succs(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block)) {
            return Err("the code has a loop".into());
        }
        walk.block(block)?;
    }
    let Processor { undefined, heap, holes, .. } = walk.cpu;
    Ok(Behaviour { undefined, results: walk.results.ok_or("the function never returns")?, heap, holes })
}

impl Walk<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let func = self.func;
        let ways = self.ways.remove(&block).unwrap_or_default();
        for phi in func.phis(block) {
            let input = |(from, path): &(Block, Path)| {
                let (value, _) =
                    func.phi_inputs(phi).find(|input| input.1 == *from).expect("a PHI has each way in");
                (path.reached, self.values[&value][0])
            };
            let chosen = ways
                .iter()
                .map(input)
                .reduce(|(_, other), (reached, own)| (reached, Lane::choose(reached, own, other)));
            self.values.insert(func.reg(phi, 0), chosen.map(|chosen| chosen.1).into_iter().collect());
        }
        if let Some(path) = ways.into_iter().map(|way| way.1).reduce(|others, own| own.merge(others)) {
            self.cpu.path = path;
        }
        for inst in func.insts(block) {
            self.note_shape(inst);
            if self.inst(inst).is_none() {
                return Err(format!(
                    "'{}' has no meaning here",
                    text::inst_to_string(func, self.symbols, inst)
                ));
            }
        }
        if func.falls_through(block) {
            let next = func.layout.iter().skip_while(|&&other| other != block).nth(1);
            self.branch(block, *next.ok_or("the last block falls through")?, Term::truth(true));
        }
        Ok(())
    }

    /// Whoever reads a number says whether it is part of the shape.
    fn note_shape(&mut self, inst: Inst) {
        let shape = &mut self.cpu.holes.shape;
        (self.func.opcode(inst), self.func.flags(inst)).hash(shape);
        for operand in self.func.operands(inst) {
            match *operand {
                Operand::Imm(_) | Operand::Long(_) | Operand::Wide(_) => {}
                Operand::Reg(reg) => (reg, self.func.ty(reg)).hash(shape),
                other => other.hash(shape),
            }
        }
    }

    fn branch(&mut self, from: Block, to: Block, condition: Term) {
        let reached = self.cpu.path.reached;
        self.ways
            .entry(to)
            .or_default()
            .push((from, Path { reached: reached & condition, ..self.cpu.path.clone() }));
        self.cpu.path.reached = reached & !condition;
    }

    fn finish(&mut self, own: Vec<Lane>) {
        let reached = self.cpu.path.reached;
        let others = self.results.take().unwrap_or_else(|| own.clone());
        self.results =
            Some(own.into_iter().zip(others).map(|(own, other)| Lane::choose(reached, own, other)).collect());
    }

    fn inst(&mut self, inst: Inst) -> Option<()> {
        let func = self.func;
        let abi = self.cpu.target.abi;
        let opcode = func.opcode(inst);
        let block = func.block_of(inst);
        if matches!(opcode, G_PHI | CFI_INSTRUCTION)
            || [abi.call_frame_setup, abi.call_frame_destroy].contains(&opcode)
        {
            return Some(());
        }
        let inputs: Vec<Value> =
            func.inputs(inst).iter().filter_map(|input| Some(self.values[&input.reg()?].clone())).collect();
        let mut results = Vec::new();
        match (opcode, func.operands(inst)) {
            (G_PARAMS, _) => results.extend(self.arguments.iter().map(|&argument| vec![argument])),
            (G_RETURN, _) => self.finish(inputs.concat()),
            (UNREACHABLE, _) => self.cpu.require(Term::truth(false)),
            (G_BR, &[Operand::Block(to)]) => self.branch(block, to, Term::truth(true)),
            (G_BRCOND, &[_, Operand::Block(to)]) => {
                self.cpu.require(!inputs[0][0].poison);
                self.branch(block, to, inputs[0][0].bits.bit(0));
            }
            (G_SWITCH, &[_, Operand::Block(default), ref cases @ ..]) => {
                self.cpu.require(!inputs[0][0].poison);
                for case in cases.chunks_exact(2) {
                    case[0].hash(&mut self.cpu.holes.shape);
                    self.branch(block, case[1].block()?, inputs[0][0].bits.is(func.value_of(case[0])?));
                }
                self.branch(block, default, Term::truth(true));
            }
            (COPY, &[Operand::Reg(to), Operand::Phys(from)]) => {
                results.push(vec![self.cpu.get(from)?.low(func.ty(to).bits()).into()]);
            }
            (COPY, &[Operand::Phys(to), Operand::Reg(_)]) => self.cpu.set(to, inputs[0][0].bits)?,
            _ if opcode == COPY || func.is(inst, Traits::GENERIC) => {
                results = self.cpu.generic(func, inst, &inputs)?
            }
            (_, &[Operand::Symbol(callee), ..])
                if func.is(inst, Traits::CALL) && !func.is(inst, Traits::RETURN) =>
            {
                self.cpu.call_helper(&self.symbols[callee.symbol].name)?;
            }
            _ if func.is(inst, Traits::RETURN) && !func.is(inst, Traits::CALL) => {
                let own = self.cpu.give_back(self.signature)?;
                self.finish(own);
            }
            _ => {
                if let Some(taken) = step::run(&mut self.cpu, Instruction::of(func, inst))? {
                    self.branch(block, func.branch_target(inst)?, taken);
                }
            }
        }
        self.values.extend(func.defs(inst).iter().filter_map(|def| def.reg()).zip(results));
        Some(())
    }
}
