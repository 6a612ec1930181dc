//! The sequences of the quick tier. This file has moves, memory and control, and `arithmetic` the rest.
//!
//! x16 is the tier's scratch register. x17 is for addresses that are out of range, and for numbers.

mod arithmetic;

use crate::conditions::{FLOAT_CONDITIONS, INTEGER_CONDITIONS};
use crate::insts::*;
use crate::memory::{self, Forms};
use crate::regs::*;
use crate::{BREAKPOINT, INNER_SHAREABLE, MAX_SYMBOL_OFFSET, YIELD, flag, immediates, in_page};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, FloatPredicate, IntPredicate, JumpTable, Opcode, Operand, PhysReg, SymbolRef, operands,
};
use mirlin_target::assembler::{
    Access, Address, Assembler, Base, Binary, Callee, Condition, FloatTest, Input, Profile, Register, Sink,
    Update, Width,
};
use mirlin_target::{Context, Features};

pub(crate) struct AArch64;

const SCRATCH: Register = Register::new(Bank::Gpr, 16);
const SECOND_SCRATCH: Register = Register::new(Bank::Gpr, 17);
/// It is the stack pointer as a base or in a copy, and zero elsewhere.
const LAST: Register = Register::new(Bank::Gpr, 31);

static PROFILE: Profile = Profile {
    scratch: [SCRATCH, Register::new(Bank::Fpr, 31)],
    spare: &[X9, X10, X11, X12, X13, X14, D20, D21, D22, D23, D24, D25, D26, D27, D28, D29, D30],
    has_memory_inputs: false,
    prefers_stack_pointer: true,
};

#[inline]
fn sized(register: Register, width: Width) -> PhysReg {
    width.pick(if register.bank() == Bank::Gpr { [WS, XS] } else { [SS, DS] })[register.number()]
}

#[inline]
fn whole(register: Register) -> PhysReg {
    sized(register, Width::W64)
}

#[inline]
fn as_base(register: Register) -> PhysReg {
    if register == LAST { SP } else { whole(register) }
}

/// The part of a register that an access of `bytes` bytes names.
#[inline]
fn accessed(register: Register, bytes: u32) -> PhysReg {
    if bytes == 16 { QS[register.number()] } else { sized(register, Width::of(8 * bytes)) }
}

/// An input as a register, where the zero register is allowed.
#[inline]
fn in_register(out: &mut dyn Sink, input: Input, width: Width, scratch: Register) -> Register {
    match input {
        Input::Register(register) => register,
        Input::Number(0) => LAST,
        Input::Number(number) => {
            immediates::load(out, sized(scratch, width), number, width.bits());
            scratch
        }
        Input::Memory(_) => unreachable!("the profile has no inputs in memory"),
    }
}

#[inline]
fn base_of(address: Address) -> PhysReg {
    match address.base {
        Base::Register(base) => as_base(base),
        Base::Symbol(_) => unreachable!("no address reaches a symbol"),
    }
}

/// The base plus the offset.
fn displaced(out: &mut dyn Sink, address: Address) -> PhysReg {
    if address.offset == 0 {
        return base_of(address);
    }
    immediates::add(out, X17, base_of(address), address.offset.into());
    X17
}

/// The whole address in one register.
fn computed(out: &mut dyn Sink, address: Address) -> PhysReg {
    if address.index.is_none() {
        return displaced(out, address);
    }
    AArch64.address(out, SECOND_SCRATCH, address);
    X17
}

#[inline]
fn access(out: &mut dyn Sink, forms: &Forms, value: PhysReg, address: Address) {
    match (address.index, forms.with_offset(address.offset.into())) {
        (None, Some((opcode, immediate))) => out.emit(opcode, operands![value, base_of(address), immediate]),
        (Some((index, shift)), _) if shift == 0 || 1 << shift == forms.size => {
            let base = displaced(out, address);
            out.emit(forms.indexed[1], operands![value, base, whole(index), 0, i64::from(shift != 0)]);
        }
        _ => {
            let base = computed(out, address);
            out.emit(forms.scaled, operands![value, base, 0]);
        }
    }
}

impl From<crate::Condition> for Condition {
    fn from(condition: crate::Condition) -> Condition {
        Condition(condition as u8)
    }
}

impl Assembler for AArch64 {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn has(&self, opcode: Opcode, _: Features) -> bool {
        matches!(opcode, G_FMA | G_FPTOUI | G_UITOFP | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_ATOMIC_CMPXCHG)
            || arithmetic::unary_forms(opcode).is_some()
    }

    fn copy(&self, out: &mut dyn Sink, to: Register, from: Register) {
        match (to.bank(), from.bank()) {
            _ if to == LAST || from == LAST => out.emit(ADDXri, operands![as_base(to), as_base(from), 0, 0]),
            (Bank::Gpr, Bank::Gpr) => out.emit(ORRXrr, operands![whole(to), XZR, whole(from)]),
            (Bank::Gpr, Bank::Fpr) => out.emit(FMOVDXr, operands![whole(to), whole(from)]),
            (Bank::Fpr, Bank::Gpr) => out.emit(FMOVXDr, operands![whole(to), whole(from)]),
            (Bank::Fpr, Bank::Fpr) => out.emit(FMOVDr, operands![whole(to), whole(from)]),
        }
    }

    fn constant(&self, out: &mut dyn Sink, to: Register, value: i64) {
        let width = if u32::try_from(value).is_ok() { Width::W32 } else { Width::W64 };
        immediates::load(out, sized(to, width), value, width.bits());
    }

    fn symbol(&self, out: &mut dyn Sink, cx: &Context<'_>, to: Register, symbol: SymbolRef) {
        let to = whole(to);
        let is_near = cx.is_near(symbol.symbol);
        let offset =
            if is_near && symbol.offset.unsigned_abs() < MAX_SYMBOL_OFFSET { symbol.offset } else { 0 };
        let [page, within] =
            in_page(SymbolRef { offset, ..symbol }, if is_near { flag::PAGE } else { flag::GOT_PAGE });
        out.emit(ADRP, operands![to, page]);
        if is_near {
            out.emit(ADDXri, operands![to, to, within, 0]);
        } else {
            out.emit(LDRXui, operands![to, to, within]);
        }
        immediates::add(out, to, to, (symbol.offset - offset).into());
    }

    fn address(&self, out: &mut dyn Sink, to: Register, address: Address) {
        let Some((index, shift)) = address.index else {
            return immediates::add(out, as_base(to), base_of(address), address.offset.into());
        };
        let mut base = displaced(out, address);
        if base == SP {
            out.emit(ADDXri, operands![X17, SP, 0, 0]);
            base = X17;
        }
        out.emit(ADDXrs, operands![whole(to), base, whole(index), i64::from(shift)]);
    }

    fn load(
        &self,
        out: &mut dyn Sink,
        to: Register,
        address: Address,
        Access { bytes, is_signed, ordering }: Access,
    ) {
        let bits = 8 * bytes;
        if ordering.is_some() {
            let pointer = computed(out, address);
            out.emit(
                [LDARB, LDARH, LDARW, LDARX][bytes.ilog2() as usize],
                operands![accessed(to, bytes), pointer],
            );
            if is_signed {
                self.extend(out, to, to, bits, true);
            }
        } else if is_signed {
            access(out, memory::signed_load(bits, true).expect("it is narrow"), whole(to), address);
        } else {
            access(
                out,
                memory::access(false, to.bank(), bits).expect("the bank has the size"),
                accessed(to, bytes),
                address,
            );
        }
    }

    fn store(
        &self,
        out: &mut dyn Sink,
        value: Input,
        address: Address,
        Access { bytes, ordering, .. }: Access,
    ) {
        let from = in_register(out, value, Width::of(8 * bytes), SCRATCH);
        if ordering.is_some() {
            let pointer = computed(out, address);
            return out.emit(
                [STLRB, STLRH, STLRW, STLRX][bytes.ilog2() as usize],
                operands![accessed(from, bytes), pointer],
            );
        }
        let forms = memory::access(true, from.bank(), 8 * bytes).expect("the bank has the size");
        access(out, forms, accessed(from, bytes), address);
    }

    fn extend(&self, out: &mut dyn Sink, to: Register, from: Register, bits: u32, is_signed: bool) {
        out.emit(
            if is_signed { SBFMXri } else { UBFMXri },
            operands![whole(to), whole(from), 0, i64::from(bits - 1)],
        );
    }

    fn unary(&self, out: &mut dyn Sink, opcode: Opcode, to: (Register, Width), from: (Register, Width)) {
        arithmetic::unary(out, opcode, to, from);
    }

    fn binary(&self, out: &mut dyn Sink, operation: Binary) {
        arithmetic::binary(out, operation);
    }

    fn with_overflow(&self, out: &mut dyn Sink, operation: Binary) -> Condition {
        arithmetic::binary(out, operation);
        match operation.opcode {
            G_UADDO => crate::Condition::Hs.into(),
            G_USUBO => crate::Condition::Lo.into(),
            _ => crate::Condition::Vs.into(),
        }
    }

    fn compare(
        &self,
        out: &mut dyn Sink,
        predicate: IntPredicate,
        bits: u32,
        a: Input,
        b: Input,
    ) -> Condition {
        let Input::Register(a) = a else { unreachable!("the profile has no inputs in memory") };
        arithmetic::binary(out, Binary { opcode: G_SSUBO, width: Width::of(bits), to: LAST, a, b });
        INTEGER_CONDITIONS[predicate as usize].into()
    }

    fn float_test(&self, predicate: FloatPredicate) -> FloatTest {
        let conditions = FLOAT_CONDITIONS[predicate as usize];
        let second = conditions.get(1).map(|&second| (G_OR, second.into()));
        FloatTest { is_swapped: false, condition: conditions[0].into(), second }
    }

    fn compare_floats(&self, out: &mut dyn Sink, width: Width, a: Register, b: Register) {
        out.emit(width.pick([FCMPSrr, FCMPDrr]), operands![sized(a, width), sized(b, width)]);
    }

    // The field of zeros stands for the mask 1.
    fn test(&self, out: &mut dyn Sink, truth: Register) -> Condition {
        out.emit(ANDSWri, operands![WZR, sized(truth, Width::W32), 0]);
        crate::Condition::Ne.into()
    }

    fn set(&self, out: &mut dyn Sink, to: Register, condition: Condition) {
        out.emit(CSINCWr, operands![sized(to, Width::W32), WZR, WZR, condition.negated()]);
    }

    fn choose(&self, out: &mut dyn Sink, to: Register, condition: Condition, yes: Register, no: Register) {
        out.emit(CSELXr, operands![whole(to), whole(yes), whole(no), condition]);
    }

    fn branch(&self, out: &mut dyn Sink, condition: Condition, target: Block) {
        out.branch(Bcc, operands![condition, target]);
    }

    fn look_up(&self, out: &mut dyn Sink, table: JumpTable, index: Register) {
        let index = whole(index);
        out.emit(ADRP, operands![X16, table]);
        out.emit(ADDXri, operands![X16, X16, table, 0]);
        out.emit(LDRSWroX, operands![index, X16, index, 0, 1]);
        out.emit(ADDXrr, operands![index, X16, index]);
    }

    fn jump_to(&self, out: &mut dyn Sink, address: Register, targets: &[Operand]) {
        out.emit(BR, &[operands![whole(address)], targets].concat());
    }

    fn call(&self, out: &mut dyn Sink, _: &Context<'_>, callee: Callee, _: Option<usize>) {
        match callee {
            Callee::Symbol(symbol) => out.emit(BL, operands![symbol, Operand::RegMask(0)]),
            Callee::Register(address) => out.emit(BLR, operands![whole(address), Operand::RegMask(0)]),
        }
    }

    fn leave(&self, out: &mut dyn Sink, _: &Context<'_>, callee: Option<Callee>) {
        match callee {
            None => out.emit(RET_ReallyLR, &[]),
            Some(Callee::Symbol(symbol)) => out.emit(TCRETURNdi, operands![symbol, 0]),
            Some(Callee::Register(address)) => out.emit(TCRETURNri, operands![whole(address), 0]),
        }
    }

    fn update(&self, out: &mut dyn Sink, Update { bytes, to, pointer, new, .. }: Update) {
        let new = new.expect("it has only a compare-and-exchange");
        let opcode = [CAS_LOOPB, CAS_LOOPH, CAS_LOOPW, CAS_LOOPX][bytes.ilog2() as usize];
        out.emit(opcode, operands![whole(pointer), accessed(to, bytes), accessed(new, bytes)]);
        self.copy(out, to, SCRATCH);
    }

    fn fence(&self, out: &mut dyn Sink, _: bool) {
        out.emit(DMB, operands![INNER_SHAREABLE]);
    }

    fn signal(&self, out: &mut dyn Sink, opcode: Opcode) {
        match opcode {
            G_TRAP => out.emit(BRK, operands![1]),
            G_DEBUGTRAP => out.emit(BRK, operands![BREAKPOINT]),
            _ => out.emit(HINT, operands![YIELD]),
        }
    }
}
