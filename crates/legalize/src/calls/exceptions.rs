//! Calls that may unwind to a landing pad.
//!
//! What stands between a lowered call and its `UNWIND` runs whether the call returns or unwinds. So to the passes
//! that follow it is a plain call, which also defines the exception's registers, and then a conditional branch.

use crate::sweep::Legalizer;
use cranelift_entity::SecondaryMap;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::op::*;
use mirlin_mir::{Block, Emit, Function, Inst, Param, Position, Reg, operands};

/// Both are by the block of the input that has the call.
#[derive(Default)]
pub(crate) struct Unwinding {
    /// The registers for the exception and its selector, if the pad reads them.
    values: SecondaryMap<Block, Option<[Reg; 2]>>,
    unwinds: SecondaryMap<Block, Option<Inst>>,
}

impl Unwinding {
    /// Turns each `G_LANDINGPAD` into PHIs of registers that the calls will define.
    pub fn replace_landing_pads(func: &mut Function, cfg: &Cfg) -> Unwinding {
        let mut unwinding = Unwinding::default();
        let is_pad =
            |&&block: &&Block| cfg.preds(block).first().is_some_and(|&from| func.unwind_of(from).is_some());
        let insts = cfg.order().iter().filter(is_pad).flat_map(|&block| func.insts(block));
        for inst in insts.filter(|&inst| func.opcode(inst) == G_LANDINGPAD).collect::<Vec<_>>() {
            let pad = func.block_of(inst);
            let results = func.regs_of::<2>(inst);
            func.erase(inst);
            for (index, result) in results.into_iter().enumerate() {
                let mut operands = vec![result.into()];
                for &from in cfg.preds(pad) {
                    let values = unwinding.values[from]
                        .get_or_insert_with(|| results.map(|reg| func.new_reg(func.ty(reg))));
                    operands.extend(operands![values[index], from]);
                }
                func.insert(Position { before: func.first(pad), ..Position::end_of(pad) }, G_PHI, &operands);
            }
        }
        unwinding
    }

    /// If `to` is the pad of the call in `from`: the piece of that block which now has the call.
    pub fn exit(&self, func: &Function, from: Block, to: Block) -> Option<Block> {
        self.unwinds[from]
            .filter(|&unwind| func.operand(unwind, 0) == to.into())
            .map(|unwind| func.block_of(unwind))
    }
}

impl Legalizer<'_> {
    /// Reads the exception's registers, just after a call.
    pub fn take_exception(&mut self) {
        for (value, reg) in
            self.unwinding.values[self.source].into_iter().flatten().zip(self.cx.target.abi.exception)
        {
            self.func.insert(self.at, COPY, operands![value, self.physical(reg, self.func.ty(value))]);
        }
    }

    /// Ends the block with `unwind`, which is next in the input, and goes on where the call has returned.
    pub fn branch_to_pad(&mut self, unwind: Inst) {
        self.next = self.func.next(unwind);
        if self.at.before == Some(unwind) {
            self.at.before = self.next;
        } else {
            self.func.move_to(unwind, self.at);
        }
        self.unwinding.unwinds[self.source] = Some(unwind);
        self.continue_in_new_block();
    }

    pub fn resume(&mut self, inst: Inst) -> bool {
        self.call_helper("_Unwind_Resume", &[self.func.reg(inst, 0)], Param::int, None);
        self.inst(UNREACHABLE, &[]);
        true
    }
}
