//! What a runtime asks for: traps, stack limits, stack maps, the pinned register and the frame.

use crate::body::{Body, Regs};
use crate::interface::{check_address, value_type};
use crate::unsupported;
use cranelift_codegen::ir::{self, GlobalValueData, Opcode as Clif, TrapCode};
use mirlin_mir::op::*;
use mirlin_mir::{Emit, Error, Isa, Opcode, Operand, Position, Reg, Result, StackLimit, Type, operands};

/// Whether any call in the function has a stack map.
pub(crate) fn has_stack_maps(source: &ir::Function) -> bool {
    let mut insts = source.layout.blocks().flat_map(|block| source.layout.block_insts(block));
    insts.any(|inst| source.dfg.user_stack_map_entries(inst).is_some())
}

/// Cranelift's prologues can follow loads from the `vmctx` parameter, and nothing else.
pub(crate) fn stack_limit(
    source: &ir::Function,
    mut value: ir::GlobalValue,
    isa: &Isa,
) -> Result<StackLimit> {
    let mut loads = Vec::new();
    // Cranelift's verifier has refused cycles.
    loop {
        match source.global_values.get(value) {
            Some(GlobalValueData::VMContext) => break,
            Some(&GlobalValueData::Load { base, offset, global_type, .. }) => {
                check_address(value_type(global_type)?, isa)?;
                loads.push(offset.into());
                value = base;
            }
            Some(_) => return Err(unsupported("a stack limit that is not loaded from 'vmctx'")),
            None => return Err(Error::new(format!("{value} is not declared"))),
        }
    }
    loads.reverse();
    let index = source.signature.special_param_index(ir::ArgumentPurpose::VMContext);
    let index = index.ok_or_else(|| Error::new("the stack limit needs a 'vmctx' parameter"))?;
    Ok(StackLimit { param: Some(index as u32), loads, code: TrapCode::STACK_OVERFLOW.as_raw().get() })
}

impl Body<'_> {
    /// Translates `inst`, whose result has type `ty`, if it is one of this file's.
    pub fn runtime(&mut self, inst: ir::Inst, args: &[Reg], ty: Type) -> Result<Option<Regs>> {
        let data = self.source.dfg.insts[inst];
        match (data.opcode(), data.trap_code()) {
            (Clif::Trap, Some(code)) => self.trap_at(self.at, code),
            (opcode @ (Clif::Trapz | Clif::Trapnz), Some(code)) => {
                let condition = self.truth(args[0]);
                self.trap_when(condition, opcode == Clif::Trapnz, code);
            }
            (Clif::GetPinnedReg | Clif::SetPinnedReg, _) if !self.func.frame.reserves_context => {
                return Err(Error::new(
                    "the pinned register needs Module::reserve_context, or 'set enable_pinned_reg'",
                ));
            }
            (Clif::SetPinnedReg, _) => {
                let pointer = self.pointer(args[0])?;
                self.inst(G_SET_CONTEXT, operands![pointer]);
            }
            (Clif::GetPinnedReg, _) => return self.read_address(G_GET_CONTEXT, ty, &[]),
            (Clif::GetFramePointer, _) => return self.read_address(G_FRAME_ADDRESS, ty, operands![0]),
            (Clif::GetStackPointer, _) => return self.read_address(G_STACKSAVE, ty, &[]),
            (Clif::Debugtrap, _) => self.inst(G_DEBUGTRAP, &[]),
            (Clif::GetReturnAddress, _) => return self.read_address(G_RETURN_ADDRESS, ty, operands![0]),
            _ => return Ok(None),
        }
        Ok(Some(Regs::new()))
    }

    fn read_address(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Result<Option<Regs>> {
        check_address(ty, self.func.isa)?;
        let pointer = self.value(opcode, self.func.isa.pointer(), inputs);
        Ok(Some(Regs::from_elem(self.as_scalar(pointer), 1)))
    }

    fn trap_at(&mut self, at: Position, code: TrapCode) {
        self.func.insert(at, G_TRAP, operands![i64::from(code.as_raw().get())]);
        self.func.insert(at, UNREACHABLE, &[]);
    }

    pub fn trap_if(&mut self, condition: Reg, code: TrapCode) {
        self.trap_when(condition, true, code);
    }

    fn trap_when(&mut self, condition: Reg, outcome: bool, code: TrapCode) {
        let key = (self.at.loc.0, code.as_raw().get());
        let trap = self.traps.get(&key).copied().unwrap_or_else(|| {
            let block = self.func.new_block();
            self.func.blocks[block].cold = true;
            self.trap_at(Position { block, ..self.at }, code);
            self.traps.insert(key, block);
            block
        });
        let next = self.continuation();
        let [taken, otherwise] = if outcome { [trap, next] } else { [next, trap] };
        self.branch(condition, taken, otherwise);
        self.at.block = next;
    }

    /// Emits the stack map of a call, if it has one. The front end has stored the references, and loads them again.
    pub fn stack_map(&mut self, call: ir::Inst) -> Result<()> {
        let Some(entries) = self.source.dfg.user_stack_map_entries(call) else { return Ok(()) };
        // A walk of the stack would stop at a function that happens to hold no reference.
        if !self.func.frame.stack_maps {
            return Err(Error::new("a stack map needs Module::enable_stack_maps"));
        }
        let word = self.func.isa.word();
        let mut slots = Vec::new();
        for &ir::UserStackMapEntry { ty, slot, offset } in entries {
            if !ty.is_int() || ty.bits() != word.bits() {
                return Err(unsupported(format_args!(
                    "a reference of type {ty} on {}",
                    self.func.isa.triple
                )));
            }
            if offset != 0 {
                return Err(unsupported("a stack map entry that is not at the start of its slot"));
            }
            if self.source.sized_stack_slots.get(slot).is_none_or(|data| data.size < word.bytes()) {
                return Err(Error::new(format!("{slot} is not a slot that can hold a reference")));
            }
            slots.push(self.slot(slot)?.into());
        }
        self.inst(STACK_MAP, &slots);
        Ok(())
    }
}
