//! Branches, calls and returns.

use crate::body::{Body, Regs};
use crate::interface::signature;
use crate::unsupported;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, Function, Inst, InstFlags, Opcode, Operand, Param, Position, Reg, Result, operands,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 8]>;

impl Body<'_> {
    pub fn control(&mut self, inst: ir::Inst, args: &[Reg]) -> Result<Option<Regs>> {
        let dfg = &self.source.dfg;
        match dfg.insts[inst] {
            Data::Jump { destination, .. } => {
                let target = self.edge(destination, self.at.block)?;
                self.inst(G_BR, operands![target]);
            }
            Data::Brif { blocks, .. } => {
                let condition = self.truth(args[0]);
                let targets = self.edges(&blocks)?;
                self.inst(G_BRCOND, operands![condition, targets[0]]);
                self.inst(G_BR, operands![targets[1]]);
            }
            Data::BranchTable { table, .. } => {
                let targets = self.edges(dfg.jump_tables[table].all_branches())?;
                let cases =
                    (0..).zip(&targets[1..]).flat_map(|(case, &to)| [Operand::small(case), to.into()]);
                let operands: Operands =
                    [args[0].into(), targets[0].into()].into_iter().chain(cases).collect();
                self.inst(G_SWITCH, &operands);
            }
            Data::MultiAry { opcode: Clif::Return, .. } => self.return_values(args),
            Data::Call { func_ref, .. } => {
                let callee = &dfg.ext_funcs[func_ref];
                if callee.patchable {
                    return Err(unsupported("a patchable call"));
                }
                let symbol = self.symbol(&callee.name, false)?;
                return self.call(inst, symbol.into(), callee.signature, args).map(Some);
            }
            Data::CallIndirect { sig_ref, .. } => {
                let callee = self.pointer(args[0])?;
                return self.call(inst, callee.into(), sig_ref, &args[1..]).map(Some);
            }
            Data::NullAry { opcode: Clif::Nop } => {}
            _ => return Ok(None),
        }
        Ok(Some(Regs::new()))
    }

    /// A new block, laid out after what the current Cranelift block has become so far.
    pub fn continuation(&mut self) -> Block {
        let block = self.func.new_block();
        self.translated[self.current].blocks.push(block);
        block
    }

    /// Gives the target's PHIs their inputs from `from`, and returns the target.
    fn edge(&mut self, call: ir::BlockCall, from: Block) -> Result<Block> {
        let pool = &self.source.dfg.value_lists;
        let target = self.reach(call.block(pool))?;
        for (index, arg) in call.args(pool).enumerate() {
            let reg =
                self.reg(arg.as_value().ok_or_else(|| unsupported(format_args!("the argument {arg}")))?)?;
            self.translated[call.block(pool)].phis[index].extend([reg.into(), from.into()]);
        }
        Ok(target)
    }

    /// Where to branch for each edge of one terminator. A PHI has one input for each predecessor, so an edge that
    /// repeats a target with other arguments goes through a block of its own.
    fn edges(&mut self, calls: &[ir::BlockCall]) -> Result<SmallVec<[Block; 2]>> {
        let pool = &self.source.dfg.value_lists;
        let mut known: FxHashMap<(ir::Block, SmallVec<[ir::BlockArg; 4]>), Block> = FxHashMap::default();
        let mut targets = SmallVec::new();
        let mut direct = FxHashSet::default();
        for &call in calls {
            let key = (call.block(pool), call.args(pool).collect());
            let target = match known.get(&key) {
                Some(&target) => target,
                None if direct.insert(key.0) => self.edge(call, self.at.block)?,
                None => {
                    let block = self.continuation();
                    let target = self.edge(call, block)?;
                    self.func.insert(Position { block, ..self.at }, G_BR, operands![target]);
                    block
                }
            };
            known.insert(key, target);
            targets.push(target);
        }
        Ok(targets)
    }

    /// Emits an instruction that defines `params`, and returns it and them. Pointers become integers.
    pub fn receive(&mut self, opcode: Opcode, params: &[Param], inputs: &[Operand]) -> Result<(Inst, Regs)> {
        if params.len() > Function::MAX_DEFS {
            return Err(Error::limit(format!("a signature has at most {} values", Function::MAX_DEFS)));
        }
        let regs: Regs = params.iter().map(|param| self.func.new_reg(param.ty)).collect();
        let operands: Operands = regs.iter().map(|&reg| reg.into()).chain(inputs.iter().copied()).collect();
        let inst = self.func.insert_with_defs(self.at, opcode, regs.len(), &operands);
        Ok((inst, regs.into_iter().map(|reg| self.as_scalar(reg)).collect()))
    }

    fn return_values(&mut self, values: &[Reg]) {
        self.inst(G_RETURN, &values.iter().map(|&reg| reg.into()).collect::<Operands>());
    }

    fn call(&mut self, inst: ir::Inst, callee: Operand, source: ir::SigRef, args: &[Reg]) -> Result<Regs> {
        let dfg = &self.source.dfg;
        let signature = signature(&dfg.signatures[source], self.func.isa)?;
        let mut inputs = Operands::from_slice(&[callee, self.func.signatures.next_key().into()]);
        for (&arg, param) in args.iter().zip(&signature.params) {
            inputs.push(self.reinterpret(arg, param.ty).into());
        }
        self.stack_map(inst)?;
        let (call, results) = self.receive(G_CALL, &signature.results, &inputs)?;
        self.func.signatures.push(signature);
        if dfg.insts[inst].opcode().is_return() {
            self.func.set_flags(call, InstFlags::MUST_TAIL);
            self.return_values(&results);
        }
        Ok(results)
    }
}
