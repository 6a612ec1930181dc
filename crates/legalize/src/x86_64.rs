//! What x86-64 can do, and the instructions of its calling convention.

use crate::calls::{Call, Convention, Operands};
use crate::processor::Processor;
use crate::rules::{Action, POINTER, Rule, S128, SCALAR, V8, V16, V32, V64, rule};
use crate::sweep::Legalizer;
use mirlin_mir::op::*;
use mirlin_mir::*;
use mirlin_target::x86_64::insts::*;
use mirlin_target::x86_64::regs::{EAX, FS, RAX, RDI, RDX};
use mirlin_target::x86_64::{VA_INT_BYTES, address, flag};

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
        let (opcode, callee) = match l.without_plt(call.callee) {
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

/// A control register, which is read and written through memory.
struct Control {
    store: Opcode,
    load: Opcode,
    ty: Type,
    rounding_at: u32,
}

const X87_CONTROL: Control = Control { store: FNSTCW16m, load: FLDCW16m, ty: Type::S16, rounding_at: 10 };
const SSE_CONTROL: Control = Control { store: STMXCSR, load: LDMXCSR, ty: Type::S32, rounding_at: 13 };

impl Control {
    fn read(&self, l: &mut Legalizer<'_>) -> Reg {
        let slot = l.x87_slot();
        l.inst(self.store, &address(slot, 0));
        let place = l.stack_address(slot);
        l.load_part(self.ty, place, 0, MemAccess::load(self.ty, 4))
    }

    fn write(&self, l: &mut Legalizer<'_>, value: Reg) {
        let slot = l.x87_slot();
        let place = l.stack_address(slot);
        l.store_part(value, place, 0, MemAccess::store(self.ty, 4));
        l.inst(self.load, &address(slot, 0));
    }
}

impl Processor for X86 {
    fn max_inline_accesses(&self) -> usize {
        8
    }

    fn rounding_codes(&self) -> [i64; 4] {
        [3, 0, 2, 1]
    }

    // The C library's `fegetround` asks x87 too.
    fn rounding(&self, l: &mut Legalizer<'_>) -> Reg {
        let control = X87_CONTROL.read(l);
        l.rounding_field(control, X87_CONTROL.rounding_at)
    }

    fn set_rounding(&self, l: &mut Legalizer<'_>, code: Reg) {
        for control in [X87_CONTROL, SSE_CONTROL] {
            let old = control.read(l);
            let new = l.with_rounding_field(old, control.rounding_at, code);
            control.write(l, new);
        }
    }

    fn cycle_counter(&self, l: &mut Legalizer<'_>) -> Reg {
        l.inst(RDTSC, &[]);
        let [low, high] = [RAX, RDX].map(|reg| l.raw(COPY, Type::S64, operands![reg]));
        let high = l.shift(G_SHL, high, 32);
        l.binary(G_OR, high, low)
    }

    fn stack_guard(&self, l: &mut Legalizer<'_>) -> Option<Reg> {
        /// Where glibc and musl keep it, from the thread pointer.
        const OFFSET: i64 = 0x28;
        Some(l.raw(MOV64rm, l.func.isa.pointer(), operands![Operand::NoReg, 1, Operand::NoReg, OFFSET, FS]))
    }
}
