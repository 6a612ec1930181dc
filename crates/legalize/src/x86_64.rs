//! What x86-64 can do, and the instructions of its calling convention.

use crate::calls::{Call, Convention, Operands};
use crate::processor::Processor;
use crate::rules::{Action, POINTER, Rule, S128, SCALAR, V8, V16, V32, V64, rule};
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::x86_64::insts::{
    CALL64pcrel32, CALL64r, LONG_JUMP, RET, SET_JUMP, TAILJMPd64, TAILJMPr64,
};
use mirlin_target::x86_64::regs::{EAX, RDI};
use mirlin_target::x86_64::{VA_INT_BYTES, flag};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule(&[G_SDIV, G_UDIV, G_SREM, G_UREM]).legal(SCALAR).libcall(S128),
        rule(&[G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD]).legal(SCALAR | POINTER),
        // SSE2.
        rule(&[G_MUL]).legal(V16 | V32 | V64),
        rule(&[G_SMIN, G_SMAX, G_SMULH, G_UMULH]).legal(V16),
        rule(&[G_UMIN, G_UMAX]).legal(V8),
        rule(&[G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT]).legal(V8 | V16),
        rule(&[G_SHL, G_LSHR]).on_lanes(V16 | V32 | V64, Action::LegalIfUniform),
        rule(&[G_ASHR]).on_lanes(V16 | V32, Action::LegalIfUniform),
        rule(&[G_SITOFP, G_FPTOSI]).on_lanes(V32, Action::Legal),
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
            address => (if call.tail { TAILJMPr64 } else { CALL64r }, address),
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

    // The jump restores only the frame and stack pointers, so the function takes every other register for lost.
    fn nonlocal_jump(&self, l: &mut Legalizer<'_>, inst: Inst) -> bool {
        l.inst(COPY, operands![RDI, l.func.reg(inst, l.func.num_defs(inst))]);
        if l.func.opcode(inst) == G_LONGJMP {
            l.inst(LONG_JUMP, &[]);
            return true;
        }
        (l.func.frame.exposes_returns_twice, l.func.frame.keeps_frame_pointer) = (true, true);
        let lost = l.cx.target.abi.callee_saved.iter().chain([&EAX]).map(|&reg| Operand::ImplicitDef(reg));
        l.inst(SET_JUMP, &[Operand::RegMask(0)].into_iter().chain(lost).collect::<Operands>());
        let code = l.raw(COPY, Type::S32, operands![EAX]);
        let code = l.resize(G_ZEXT, code, l.func.ty(l.func.reg(inst, 0)));
        l.replace(inst, code)
    }

    fn va_list(&self, l: &mut Legalizer<'_>, saved: Reg, on_stack: Reg) -> Vec<Reg> {
        let [ints, floats] = l.incoming.assignment.used.map(|count| count as i64);
        vec![
            l.constant(Type::S32, 8 * ints),
            l.constant(Type::S32, i64::from(VA_INT_BYTES) + 16 * floats),
            on_stack,
            saved,
        ]
    }
}

pub(crate) struct X86;

impl Processor for X86 {}
