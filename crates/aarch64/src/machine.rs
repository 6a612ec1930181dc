//! Copies, spills and branches.

use super::insts::*;
use super::regs::*;
use super::{immediates, memory};
use mirlin_mir::{
    Bank, Block, Error, Function, Inst, Opcode, Operand, PhysReg, Position, RegClass, Result, StackSlot,
    operands, sign_extend,
};
use mirlin_target::{Context, Machine};

pub(super) struct AArch64;

/// The conditional branches: a branch and its opposite, their far forms, and the bits of the short forms' reach.
const BRANCHES: [([Opcode; 2], [Opcode; 2], u32); 5] = [
    ([Bcc, Bcc], [BccFar, BccFar], 21),
    ([CBZW, CBNZW], [CBZWFar, CBNZWFar], 21),
    ([CBZX, CBNZX], [CBZXFar, CBNZXFar], 21),
    ([TBZW, TBNZW], [TBZWFar, TBNZWFar], 16),
    ([TBZX, TBNZX], [TBZXFar, TBNZXFar], 16),
];

fn transfer(func: &mut Function, at: Position, store: bool, reg: Operand, class: RegClass, slot: StackSlot) {
    let class = func.isa.class(class);
    let forms = memory::access(store, class.bank, class.bits).expect("every class can be loaded and stored");
    func.insert(at, forms.scaled, operands![reg, slot, 0]);
}

impl Machine for AArch64 {
    fn vector_bits(&self, _: &Context<'_>) -> u32 {
        128
    }

    fn improve(&self, func: &mut Function) -> Result<()> {
        super::peephole::improve(func);
        Ok(())
    }

    fn mark_target(&self, func: &mut Function, at: Position) {
        func.insert(at, BTIj, &[]);
    }

    /// The mark for calls accepts a jump only through x16 or x17.
    fn fit_tail_call(&self, func: &mut Function, call: Inst) {
        if func.opcode(call) == TCRETURNri {
            let callee = std::mem::replace(&mut func.operands_mut(call)[0], X16.into());
            func.insert(func.before(call), ORRXrr, operands![X16, XZR, callee]);
        }
    }

    fn lower_copy(&self, func: &mut Function, inst: Inst, to: PhysReg, from: PhysReg) -> Result<()> {
        let isa = func.isa;
        let unsupported = || Error::new("no instruction copies between these registers");
        let [a, b] = [to, from].map(|reg| isa.reg(reg).class.map(|class| isa.class(class)));
        let (a, b) = a.zip(b).ok_or_else(unsupported)?;
        // Of a float register, only as much matters as the narrower side has.
        let bits = a.bits.min(b.bits);
        let [to, from] = [to, from].map(|reg| {
            if isa.bank_of(reg) == Some(Bank::Fpr) { isa.resize(reg, bits).unwrap_or(reg) } else { reg }
        });
        let wide = usize::from(bits == 64);
        let with_stack = [to, from].iter().any(|reg| [SP, WSP].contains(reg));
        match (a.bank, b.bank) {
            _ if with_stack
                && (a.bank != b.bank || [to, from].iter().any(|reg| [XZR, WZR].contains(reg))) =>
            {
                return Err(unsupported());
            }
            _ if with_stack => func.replace(inst, [ADDWri, ADDXri][wide], operands![to, from, 0, 0]),
            (Bank::Gpr, Bank::Gpr) => {
                func.replace(inst, [ORRWrr, ORRXrr][wide], operands![to, [WZR, XZR][wide], from])
            }
            (Bank::Fpr, Bank::Fpr) if bits == 128 => func.replace(inst, ORRv16i8, operands![to, from, from]),
            (Bank::Fpr, Bank::Fpr) => func.replace(inst, [FMOVSr, FMOVDr][wide], operands![to, from]),
            (Bank::Fpr, Bank::Gpr) => func.replace(inst, [FMOVWSr, FMOVXDr][wide], operands![to, from]),
            (Bank::Gpr, Bank::Fpr) => func.replace(inst, [FMOVSWr, FMOVDXr][wide], operands![to, from]),
        }
        Ok(())
    }

    fn expand(&self, func: &mut Function, inst: Inst) -> bool {
        let opcode = func.opcode(inst);
        let at = func.before(inst);
        match *func.operands(inst) {
            [Operand::Phys(to), _, ..] if opcode == MOVi32imm || opcode == MOVi64imm => {
                let value = func.imm(inst, 1);
                immediates::load(&mut func.cursor(at), to, value, if opcode == MOVi32imm { 32 } else { 64 });
                true
            }
            _ => false,
        }
    }

    fn spill(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        transfer(func, at, true, reg, class, slot);
    }

    fn reload(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        transfer(func, at, false, reg, class, slot);
    }

    fn jump(&self) -> Opcode {
        B
    }

    fn invert_branch(&self, func: &mut Function, inst: Inst, target: Block) {
        let opcode = func.opcode(inst);
        if let Some(pair) = BRANCHES.iter().flat_map(|row| [row.0, row.1]).find(|pair| pair.contains(&opcode))
        {
            func.set_opcode(inst, if pair[0] == opcode { pair[1] } else { pair[0] });
        }
        for (index, operand) in func.operands_mut(inst).iter_mut().enumerate() {
            match operand {
                Operand::Imm(condition) if index == 0 => *operand = (condition.get() ^ 1).into(),
                Operand::Block(block) => *block = target,
                _ => {}
            }
        }
    }

    // A function too large for `b` is refused when it is encoded.
    fn branch_reaches(&self, opcode: Opcode, distance: i64) -> bool {
        BRANCHES
            .iter()
            .all(|(short, _, bits)| !short.contains(&opcode) || distance == sign_extend(distance, *bits))
    }

    fn long_form(&self, opcode: Opcode) -> Option<Opcode> {
        let mut forms = BRANCHES.iter().flat_map(|&(short, far, _)| short.into_iter().zip(far));
        forms.find(|&(short, _)| short == opcode).map(|(_, far)| far)
    }
}
