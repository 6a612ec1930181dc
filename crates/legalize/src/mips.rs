//! What MIPS can do, and the instructions of its calling convention.
//!
//! A 64-bit scalar is legal only as a double, in a float register. As an integer it is two words.

use crate::calls::{Call, Convention, Operands};
use crate::processor::Processor;
use crate::rules::{ANY, Action, POINTER, Rule, S32, S64, SCALAR, rule};
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::Placement;
use mirlin_target::mips::flag;
use mirlin_target::mips::insts::*;
use mirlin_target::mips::regs::{GP, T9};

// G_FNEG and G_FABS are left to be done on the bits: this processor's own instructions do not keep those of a NaN.
pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule(&[G_SDIV, G_UDIV, G_SREM, G_UREM]).legal(S32).libcall(S64),
        rule(&[G_CTLZ, G_CTLZ_ZERO_UNDEF]).legal_pair(S32, S32),
        rule(&[G_IMPLICIT_DEF, G_PHI, G_LOAD]).when(S64, ANY, Action::LegalIfFloat),
        rule(&[G_STORE]).when(S64, ANY, Action::LegalIfWhole),
        rule(&[G_SELECT]).when(S64, S32, Action::LegalIfWhole),
        rule(&[G_FPTOSI, G_FPTOUI]).when(S64, SCALAR, Action::Libcall),
        rule(&[G_SITOFP, G_UITOFP]).when(SCALAR, S64, Action::Libcall),
        rule(&[G_ATOMIC_CMPXCHG]).legal(S32 | POINTER),
    ]
}

pub(crate) struct O32;

impl Convention for O32 {
    // A position-independent callee finds its global offset table from its own address in t9.
    fn emit_call(&self, l: &mut Legalizer<'_>, mut call: Call) {
        let callee = match call.callee {
            Operand::Symbol(to) if l.cx.placement == Placement::Static && !l.cx.avoids_plt(to.symbol) => {
                call.callee
            }
            Operand::Symbol(to) if !l.cx.symbols[to.symbol].is_module_local() => {
                l.func.insert(l.at, LW, operands![T9, GP, SymbolRef { flag: flag::GOT_CALL, ..to }]);
                // The dynamic linker's stub reads it.
                call.registers.push(Operand::ImplicitUse(GP));
                T9.into()
            }
            other => {
                let address =
                    other.reg().unwrap_or_else(|| l.value(G_GLOBAL_VALUE, l.func.isa.pointer(), &[other]));
                l.inst(COPY, operands![T9, address]);
                T9.into()
            }
        };
        let opcodes = if callee == T9.into() { [JALRPseudo, TAILCALLREG] } else { [JAL, TAILCALL] };
        let mut operands = Operands::from_slice(&[callee, Operand::RegMask(0)]);
        operands.extend_from_slice(&call.registers);
        l.func.insert(l.at, opcodes[usize::from(call.tail)], &operands);
    }

    fn emit_return(&self, l: &mut Legalizer<'_>, registers: &[Operand]) {
        l.func.insert(l.at, RetRA, registers);
    }

    // The registers are saved in their places among the stack arguments.
    fn va_list(&self, _: &mut Legalizer<'_>, _: Reg, on_stack: Reg) -> Vec<Reg> {
        vec![on_stack]
    }
}

pub(crate) struct Mips32;

impl Processor for Mips32 {
    fn rounding_codes(&self) -> [i64; 4] {
        [1, 0, 2, 3]
    }

    fn rounding(&self, l: &mut Legalizer<'_>) -> Reg {
        let control = l.raw(READ_FCR31, Type::S32, &[]);
        l.rounding_field(control, 0)
    }

    fn set_rounding(&self, l: &mut Legalizer<'_>, code: Reg) {
        let old = l.raw(READ_FCR31, Type::S32, &[]);
        let new = l.with_rounding_field(old, 0, code);
        l.inst(WRITE_FCR31, operands![new]);
    }

    fn cycle_counter(&self, l: &mut Legalizer<'_>) -> Reg {
        l.raw(READ_COUNTER, Type::S32, &[])
    }
}
