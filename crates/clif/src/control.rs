//! Branches, calls and returns.

use crate::body::{Body, Regs};
use crate::interface::signature;
use cranelift_codegen::ir::{self, InstructionData as Data, Opcode as Clif};
use mirlin_mir::op::*;
use mirlin_mir::{
    Block, Emit, Error, Function, Inst, InstFlags, Opcode, Operand, Param, Position, Reg, Result, Signature,
    operands,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 8]>;

impl Body<'_> {
    pub fn control(&mut self, inst: ir::Inst, args: &[Reg]) -> Result<Option<Regs>> {
        let dfg = &self.source.dfg;
        match dfg.insts[inst] {
            Data::Jump { destination, .. } => self.jump(destination, &[])?,
            Data::Brif { blocks, .. } => {
                let condition = self.truth(args[0]);
                let targets = self.edges(&blocks)?;
                self.branch(condition, targets[0], targets[1]);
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
                let symbol = self.symbol(&callee.name, false)?;
                return self.call(inst, symbol.into(), callee.signature, args).map(Some);
            }
            Data::CallIndirect { sig_ref, .. } => {
                let callee = self.pointer(args[0])?;
                return self.call(inst, callee.into(), sig_ref, &args[1..]).map(Some);
            }
            Data::TryCall { func_ref, exception, .. } => {
                let symbol = self.symbol(&dfg.ext_funcs[func_ref].name, false)?;
                self.try_call(inst, symbol.into(), exception, args)?;
            }
            Data::TryCallIndirect { exception, .. } => {
                let callee = self.pointer(args[0])?;
                self.try_call(inst, callee.into(), exception, &args[1..])?;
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

    pub fn branch(&mut self, condition: Reg, yes: Block, no: Block) {
        self.inst(G_BRCOND, operands![condition, yes]);
        self.inst(G_BR, operands![no]);
    }

    /// `outcome` is what a `try_call` gives on this edge: its results, or the payloads of an exception.
    pub fn jump(&mut self, call: ir::BlockCall, outcome: &[Reg]) -> Result<()> {
        let target = self.edge(call, self.at.block, outcome)?;
        self.inst(G_BR, operands![target]);
        Ok(())
    }

    /// Gives the target's PHIs their inputs from `from`, and returns the target.
    fn edge(&mut self, call: ir::BlockCall, from: Block, outcome: &[Reg]) -> Result<Block> {
        let pool = &self.source.dfg.value_lists;
        let target = self.reach(call.block(pool))?;
        for (index, arg) in call.args(pool).enumerate() {
            let reg = match arg {
                ir::BlockArg::Value(value) => self.reg(value)?,
                ir::BlockArg::TryCallRet(number) | ir::BlockArg::TryCallExn(number) => *outcome
                    .get(number as usize)
                    .ok_or_else(|| Error::new(format!("the call has no {arg}")))?,
            };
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
                None if direct.insert(key.0) => self.edge(call, self.at.block, &[])?,
                None => {
                    let block = self.continuation();
                    let target = self.edge(call, block, &[])?;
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
        let as_value = |reg| if self.func.ty(reg).is_pointer() { self.as_scalar(reg) } else { reg };
        Ok((inst, regs.into_iter().map(as_value).collect()))
    }

    fn return_values(&mut self, values: &[Reg]) {
        self.inst(G_RETURN, &values.iter().map(|&reg| reg.into()).collect::<Operands>());
    }

    pub fn call(
        &mut self,
        inst: ir::Inst,
        callee: Operand,
        source: ir::SigRef,
        args: &[Reg],
    ) -> Result<Regs> {
        let dfg = &self.source.dfg;
        let signature = signature(&dfg.signatures[source], self.func.isa)?;
        let args: Regs =
            args.iter().zip(&signature.params).map(|(&arg, param)| self.reinterpret(arg, param.ty)).collect();
        self.stack_map(inst)?;
        let (call, results) = self.emit_call(callee, signature, &args)?;
        if dfg.insts[inst].opcode().is_return() {
            self.func.set_flags(call, InstFlags::MUST_TAIL);
            self.return_values(&results);
        }
        Ok(results)
    }

    /// Emits a `G_CALL`, and returns it and its results.
    pub fn emit_call(&mut self, callee: Operand, signature: Signature, args: &[Reg]) -> Result<(Inst, Regs)> {
        let mut inputs = Operands::from_slice(&[callee, self.func.signatures.next_key().into()]);
        inputs.extend(args.iter().map(|&arg| arg.into()));
        let call = self.receive(G_CALL, &signature.results, &inputs)?;
        self.func.signatures.push(signature);
        Ok(call)
    }
}
