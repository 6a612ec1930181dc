//! What x86-64 can do, and the instructions of its calling convention.

use crate::calls::{Call, Convention, Operands};
use crate::rules::{ANY, Action, POINTER, Rule, S32, S64, S128, V128, rule};
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::x86_64::insts::{CALL64pcrel32, CALL64r, RET, TAILJMPd64, TAILJMPr64};
use mirlin_target::x86_64::regs::{EAX, R11};
use mirlin_target::x86_64::{VA_INT_BYTES, VA_SAVE_BYTES, flag};

pub(crate) fn rules() -> Vec<Rule> {
    const SCALAR: u8 = S32 | S64;
    let math: Vec<_> = MATH_FUNCTIONS.iter().map(|entry| entry.0).collect();
    vec![
        rule(&[G_IMPLICIT_DEF, G_PHI, G_CONSTANT]).legal(SCALAR | POINTER),
        rule(&[G_FRAME_INDEX, G_GLOBAL_VALUE, G_JUMP_TABLE, G_PTR_ADD]).legal(POINTER),
        rule(&[G_PTRTOINT]).legal(S64),
        rule(&[G_INTTOPTR]).legal_pair(POINTER, S64),
        // Integers.
        rule(&[G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_BSWAP, G_SEXT_INREG]).legal(SCALAR),
        rule(&[G_SDIV, G_UDIV, G_SREM, G_UREM]).legal(SCALAR).libcall(S128),
        rule(&[G_UMULH, G_SMULH]).legal(S64),
        rule(&[G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR]).legal_pair(SCALAR, SCALAR),
        rule(&[G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF]).legal_pair(S32, S32).legal_pair(S64, S64),
        rule(&[G_TRUNC]).legal_pair(S32, S64),
        rule(&[G_ZEXT, G_SEXT, G_ANYEXT]).legal_pair(S64, S32),
        rule(&[G_ICMP]).legal_pair(S32, SCALAR | POINTER),
        rule(&[G_SELECT]).legal_pair(SCALAR | POINTER, S32),
        // Floats.
        rule(&[G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FNEG, G_FABS, G_FSQRT]).legal(SCALAR),
        rule(&[G_FPEXT, G_FPTRUNC, G_FPTOSI, G_SITOFP]).legal_pair(SCALAR, SCALAR),
        rule(&[G_FCMP]).legal_pair(S32, SCALAR),
        rule(&math).libcall(SCALAR),
        // Memory. Vectors are only moved whole; any operation takes them apart.
        rule(&[G_LOAD]).legal(SCALAR | POINTER | V128),
        rule(&[G_STORE]).legal(SCALAR | POINTER).when(V128, ANY, Action::LegalIfWhole),
        rule(&[G_BITCAST]).when(V128, V128, Action::LegalIfWhole),
        rule(&[G_ZEXTLOAD, G_SEXTLOAD]).legal(SCALAR),
        rule(&[G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD]).legal(SCALAR | POINTER),
        // Control flow.
        rule(&[G_BR, G_BRINDIRECT, G_TRAP, G_FENCE]).legal(ANY),
        rule(&[G_BRCOND]).legal(S32),
        rule(&[G_BRJT]).legal_pair(POINTER, S64),
    ]
}

pub(crate) struct SystemV;

impl Convention for SystemV {
    fn emit_call(&self, l: &mut Legalizer<'_>, mut call: Call) {
        if let Some(floats) = call.variadic_floats {
            let count = l.constant(Type::S32, floats as i64);
            l.inst(COPY, operands![EAX, count]);
            call.registers.push(Operand::ImplicitUse(EAX));
        }
        let (opcode, callee) = match call.callee {
            Operand::Symbol(to) => {
                let flag = if l.cx.is_near(to.symbol) { flag::NONE } else { flag::PLT };
                (if call.tail { TAILJMPd64 } else { CALL64pcrel32 }, SymbolRef { flag, ..to }.into())
            }
            // The epilogue comes before the jump, so the address must be in a register that it leaves alone.
            address if call.tail => {
                l.inst(COPY, &[R11.into(), address]);
                (TAILJMPr64, R11.into())
            }
            address => (CALL64r, address),
        };
        let mut operands = Operands::from_slice(&[callee, Operand::RegMask(0)]);
        operands.extend_from_slice(&call.registers);
        l.func.insert(l.at, opcode, &operands);
    }

    fn emit_return(&self, l: &mut Legalizer<'_>, registers: &[Operand]) {
        let mut operands = Operands::from_slice(operands![0]);
        operands.extend_from_slice(registers);
        l.func.insert(l.at, RET, &operands);
    }

    // al says how many vector registers carry arguments, only so that a processor without them can be served.
    fn save_variadic(&self, l: &mut Legalizer<'_>) -> StackSlot {
        let abi = &l.cx.target.abi;
        let slot = l.func.frame.allocate(VA_SAVE_BYTES.into(), 16);
        let area = l.stack_address(slot);
        for (bank, ty, start) in [(Bank::Gpr, abi.word, 0), (Bank::Fpr, abi.vector, u64::from(VA_INT_BYTES))]
        {
            for (index, &reg) in
                (0..).zip(abi.arguments[bank as usize]).skip(l.incoming.assignment.used[bank as usize])
            {
                let value = l.raw(COPY, ty, operands![reg]);
                l.store_part(value, area, start + index * u64::from(ty.bytes()), MemAccess::store(ty, 16));
            }
        }
        slot
    }

    fn start_variadic(&self, l: &mut Legalizer<'_>, list: Reg, saved: StackSlot) {
        let [ints, floats] = l.incoming.assignment.used.map(|count| count as i64);
        let overflow = l.func.frame.fixed(1, l.incoming.assignment.stack_size as i64);
        let fields = [
            (0, l.constant(Type::S32, 8 * ints)),
            (4, l.constant(Type::S32, i64::from(VA_INT_BYTES) + 16 * floats)),
            (8, l.stack_address(overflow)),
            (16, l.stack_address(saved)),
        ];
        for (offset, value) in fields {
            l.store_part(value, list, offset, MemAccess::store(Type::NONE, 8));
        }
    }
}
