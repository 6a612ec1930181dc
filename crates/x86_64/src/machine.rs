//! Copies, spills and branches.

use super::address;
use super::insts::*;
use super::regs::*;
use super::twins::{original, twin, wide};
use mirlin_mir::{
    Block, Error, Function, Inst, Opcode, Operand, PhysReg, Position, RegClass, Result, StackSlot, operands,
};
use mirlin_target::{Context, Machine};

pub(super) struct X86;

/// The load and the store for each register class.
const MEMORY_MOVES: [(Opcode, Opcode); 8] = [
    (MOV32rm, MOV32mr),
    (MOV64rm, MOV64mr),
    (MOV8rm, MOV8mr),
    (MOV16rm, MOV16mr),
    (MOVSSrm_alt, MOVSSmr),
    (MOVSDrm_alt, MOVSDmr),
    (MOVUPSrm, MOVUPSmr),
    (wide(MOVUPSrm), wide(MOVUPSmr)),
];

/// The instructions that load and store a whole register of `class`.
pub fn memory_moves(class: RegClass) -> (Opcode, Opcode) {
    let class = super::ISA.class(class);
    let first_alike = super::ISA.class_for(class.bank, class.bits).expect("the class itself is one");
    MEMORY_MOVES[usize::from(first_alike.0)]
}

/// The form of an instruction that reads memory, and which operand that replaces.
#[allow(non_upper_case_globals)]
fn memory_form(opcode: Opcode) -> Option<(Opcode, usize)> {
    let (form, index) = match original(opcode) {
        ADD32rr => (ADD32rm, 2),
        ADD64rr => (ADD64rm, 2),
        SUB32rr => (SUB32rm, 2),
        SUB64rr => (SUB64rm, 2),
        AND32rr => (AND32rm, 2),
        AND64rr => (AND64rm, 2),
        OR32rr => (OR32rm, 2),
        OR64rr => (OR64rm, 2),
        XOR32rr => (XOR32rm, 2),
        XOR64rr => (XOR64rm, 2),
        IMUL32rr => (IMUL32rm, 2),
        IMUL64rr => (IMUL64rm, 2),
        ADDSSrr => (ADDSSrm, 2),
        ADDSDrr => (ADDSDrm, 2),
        SUBSSrr => (SUBSSrm, 2),
        SUBSDrr => (SUBSDrm, 2),
        MULSSrr => (MULSSrm, 2),
        MULSDrr => (MULSDrm, 2),
        DIVSSrr => (DIVSSrm, 2),
        DIVSDrr => (DIVSDrm, 2),
        CMP32rr => (CMP32rm, 1),
        CMP64rr => (CMP64rm, 1),
        CMP8ri => (CMP8mi, 0),
        CMP32ri => (CMP32mi, 0),
        CMP64ri32 => (CMP64mi32, 0),
        TEST8ri => (TEST8mi, 0),
        MOV32rr => (MOV32rm, 1),
        MOVZX32rr8 => (MOVZX32rm8, 1),
        MOVZX32rr16 => (MOVZX32rm16, 1),
        MOVSX64rr32 => (MOVSX64rm32, 1),
        _ => return None,
    };
    Some((if original(opcode) == opcode { form } else { twin(form, false) }, index))
}

impl Machine for X86 {
    fn lower_copy(&self, func: &mut Function, inst: Inst, to: PhysReg, from: PhysReg) -> Result<()> {
        let opcode = match func.isa.reg(to).class.zip(func.isa.reg(from).class) {
            Some((GR64, GR64)) => MOV64rr,
            Some((GR32, GR32)) => MOV32rr,
            Some((GR16, GR16)) => MOV16rr,
            Some((GR8, GR8)) => MOV8rr,
            Some((VR128, VR128)) => MOVAPSrr,
            Some((VR256, VR256)) => wide(MOVAPSrr),
            Some((VR128, GR32)) => MOVDI2SSrr,
            Some((VR128, GR64)) => MOV64toSDrr,
            Some((GR32, VR128)) => MOVSS2DIrr,
            Some((GR64, VR128)) => MOVSDto64rr,
            _ => return Err(Error::new("no instruction copies between these registers")),
        };
        func.set_opcode(inst, opcode);
        Ok(())
    }

    fn spill(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        let [a, b, c, d, e] = address(slot, 0);
        func.insert(at, memory_moves(class).1, &[a, b, c, d, e, reg]);
    }

    fn reload(&self, func: &mut Function, at: Position, reg: Operand, class: RegClass, slot: StackSlot) {
        let [a, b, c, d, e] = address(slot, 0);
        func.insert(at, memory_moves(class).0, &[reg, a, b, c, d, e]);
    }

    fn vector_bits(&self, cx: &Context<'_>) -> u32 {
        if cx.has(super::features::AVX2) { 256 } else { 128 }
    }

    fn memory_input(&self, opcode: Opcode) -> Option<usize> {
        memory_form(opcode).map(|form| form.1)
    }

    fn read_from_stack(&self, func: &mut Function, inst: Inst, slot: StackSlot) {
        if let Some((opcode, index)) = memory_form(func.opcode(inst)) {
            let operands = func.operands(inst);
            func.replace(
                inst,
                opcode,
                &[&operands[..index], &address(slot, 0), &operands[index + 1..]].concat(),
            );
        }
    }

    fn improve(&self, func: &mut Function) -> Result<()> {
        super::peephole::improve(func);
        Ok(())
    }

    fn mark_target(&self, func: &mut Function, at: Position) {
        func.insert(at, ENDBR64, &[]);
    }

    fn jump(&self) -> Opcode {
        JMP_1
    }

    fn invert_branch(&self, func: &mut Function, inst: Inst, target: Block) {
        let opposite = func.imm(inst, 1) ^ 1;
        func.operands_mut(inst)[..2].copy_from_slice(operands![target, opposite]);
    }

    fn branch_reaches(&self, opcode: Opcode, distance: i64) -> bool {
        match opcode {
            JMP_1 | JCC_1 => i8::try_from(distance - 2).is_ok(),
            _ => true,
        }
    }

    fn long_form(&self, opcode: Opcode) -> Option<Opcode> {
        Some(if opcode == JMP_1 { JMP_4 } else { JCC_4 })
    }
}
