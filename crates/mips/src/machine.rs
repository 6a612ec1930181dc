//! Copies, spills and branches.

use super::insts::*;
use super::regs::*;
use mirlin_mir::{
    Block, Cfi, Error, Function, Inst, Isa, Opcode, Operand, PhysReg, Position, RegClass, Result, Slot,
    StackSlot, Traits, operands, sign_extend,
};
use mirlin_target::{Context, Machine, Placement, SlotUse};

pub(super) struct Mips;

/// Each conditional branch, and its opposite.
const BRANCHES: [[Opcode; 2]; 4] = [[BEQ, BNE], [BLEZ, BGTZ], [BLTZ, BGEZ], [BC1F, BC1T]];

/// The load and the store for each register class.
pub(super) const MEMORY_MOVES: [(Opcode, Opcode); 3] = [(LW, SW), (LWC1, SWC1), (LDC1, SDC1)];

fn low_half(isa: &Isa, double: PhysReg) -> PhysReg {
    SINGLES[usize::from(isa.reg(double).number)]
}

impl Machine for Mips {
    fn lower_copy(&self, func: &mut Function, inst: Inst, to: PhysReg, from: PhysReg) -> Result<()> {
        let single = |reg: PhysReg| low_half(func.isa, reg);
        let (opcode, operands): (_, &[Operand]) = match func.isa.reg(to).class.zip(func.isa.reg(from).class) {
            Some((GPR32, GPR32)) => (OR, operands![to, from, ZERO]),
            Some((AFGR64, AFGR64)) => (FMOV_D32, operands![to, from]),
            Some((GPR32, _)) => (MFC1, operands![to, single(from)]),
            Some((_, GPR32)) => (MTC1, operands![single(to), from]),
            Some(_) => (FMOV_S, operands![single(to), single(from)]),
            None => return Err(Error::new("no instruction copies between these registers")),
        };
        func.replace(inst, opcode, operands);
        Ok(())
    }

    #[allow(non_upper_case_globals)]
    fn expand(&self, func: &mut Function, inst: Inst) -> bool {
        let at = func.before(inst);
        match (func.opcode(inst), func.operands(inst)) {
            (BuildPairF64, &[Operand::Phys(to), low, high, ..]) => {
                func.insert(at, MTC1, operands![low_half(func.isa, to), low]);
                func.insert(at, MTHC1_D32, operands![to, to, high])
            }
            (ExtractElementF64, &[to, Operand::Phys(from), Operand::ZERO, ..]) => {
                func.insert(at, MFC1, operands![to, low_half(func.isa, from)])
            }
            (ExtractElementF64, &[to, from, ..]) => func.insert(at, MFHC1_D32, &[to, from]),
            _ => return false,
        };
        true
    }

    fn spill(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        func.insert(at, MEMORY_MOVES[usize::from(class.0)].1, operands![reg, slot, 0]);
    }

    fn reload(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        func.insert(at, MEMORY_MOVES[usize::from(class.0)].0, operands![reg, slot, 0]);
    }

    fn jump(&self) -> Opcode {
        B
    }

    fn invert_branch(&self, func: &mut Function, inst: Inst, target: Block) {
        let opcode = func.opcode(inst);
        if let Some(pair) = BRANCHES.iter().find(|pair| pair.contains(&opcode)) {
            func.set_opcode(inst, if pair[0] == opcode { pair[1] } else { pair[0] });
        }
        let label = func.desc(inst).slots.len() - 1;
        func.operands_mut(inst)[label] = target.into();
    }

    // The offset has 18 bits, and counts from the delay slot.
    fn branch_reaches(&self, opcode: Opcode, distance: i64) -> bool {
        matches!(opcode, J | LONG_BRANCH) || distance - 4 == sign_extend(distance - 4, 18)
    }

    fn long_form(&self, _: Opcode) -> Option<Opcode> {
        None
    }

    fn long_jump(
        &self,
        func: &mut Function,
        cx: &Context<'_>,
        at: Position,
        target: Block,
        (base, depth): (PhysReg, i32),
    ) -> Result<()> {
        if cx.placement == Placement::Static {
            func.insert(at, J, operands![target]);
            return Ok(());
        }
        func.describe_frame(at, Cfi::Remember);
        func.insert(at, ADDiu, operands![SP, SP, -8]);
        // A function that has a frame pointer has saved its return address.
        if base == SP {
            func.describe_frame(at, Cfi::DefCfa(SP, depth + 8));
        }
        func.insert(at, SW, operands![RA, SP, 0]);
        if base == SP && !super::frame::saves_return_address(func) {
            func.describe_frame(at, Cfi::Offset(RA, -depth - 8));
        }
        func.insert(at, LONG_BRANCH, operands![target]);
        Ok(())
    }

    fn slot_use(&self, func: &Function, inst: Inst) -> SlotUse {
        let operands = func.operands(inst);
        let desc = func.desc(inst);
        // The frame and the global offset table can always be read.
        let is_safe = |base: Operand| base == SP.into() || base == GP.into();
        let is_float = |slot: &Slot| matches!(*slot, Slot::Reg(FGR32 | AFGR64));
        match func.opcode(inst) {
            _ if func.is(inst, Traits::TERMINATOR | Traits::CALL | Traits::EFFECT | Traits::PSEUDO) => {
                SlotUse::Never
            }
            // A fault in a slot is reported at the branch.
            _ if operands.iter().any(|operand| matches!(operand, Operand::Trap(_))) => SlotUse::Never,
            // Any callee or handler may read the context register, though no operand says so.
            _ if func.frame.reserves_context && func.defs(inst) == [S7.into()] => SlotUse::InOrder,
            _ if func.is(inst, Traits::LOADS) && is_safe(operands[1]) => SlotUse::Speculative,
            FMOV_S | FMOV_D32 | MFC1 | MTC1 | MFHC1_D32 | MTHC1_D32 => SlotUse::Speculative,
            // Arithmetic on floats sets the exception flags.
            _ if func.is(inst, Traits::LOADS | Traits::STORES) || desc.slots.iter().any(is_float) => {
                SlotUse::InOrder
            }
            _ if desc.defs == 0 => SlotUse::InOrder,
            _ => SlotUse::Speculative,
        }
    }
}
