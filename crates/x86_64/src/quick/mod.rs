//! The sequences of the quick tier. This file has moves, memory and control, and `arithmetic` the rest.

mod arithmetic;

use crate::conditions::{both_conditions, condition, float_condition};
use crate::encode::{SIB, encode_move};
use crate::features::{BMI, FMA, LZCNT, POPCNT, SSE41};
use crate::insts::*;
use crate::legal::rounding_mode;
use crate::regs::*;
use crate::{STACK_GUARD, flag, is_direct};
use mirlin_mir::op::*;
use mirlin_mir::{
    Bank, Block, FloatPredicate, IntPredicate, JumpTable, Opcode, Operand, Ordering, PhysReg, Symbol,
    SymbolRef, operands, sign_extend,
};
use mirlin_target::assembler::{
    Access, Address, Assembler, Base, Binary, Binding, Callee, Condition, FloatTest, Input, Profile,
    Register, Sink, Update, Width,
};
use mirlin_target::{Context, Features};

pub(crate) struct Sequences(Profile);

const ACCUMULATOR: Register = Register::new(Bank::Gpr, 0);
const COUNTER: Register = Register::new(Bank::Gpr, 1);
const UPPER: Register = Register::new(Bank::Gpr, 2);
const SCRATCH: Register = Register::new(Bank::Gpr, 10);

pub(crate) static X86: Sequences = Sequences(Profile {
    scratch: [SCRATCH, Register::new(Bank::Fpr, 15)],
    spare: &[R8, R9, R11, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14],
    has_memory_inputs: true,
    prefers_stack_pointer: false,
});

/// A function may overwrite fewer registers there.
pub(crate) static WINDOWS: Sequences =
    Sequences(Profile { scratch: [SCRATCH, Register::new(Bank::Fpr, 5)], spare: &[R11], ..X86.0 });

/// The index of a size of 1, 2, 4 or 8 bytes in a table of four.
#[inline]
fn size(bytes: u32) -> usize {
    bytes.trailing_zeros() as usize % 4
}

/// The low `bytes` bytes of a register.
#[inline]
fn part(register: Register, bytes: u32) -> Operand {
    // The registers of each width are numbered in a row.
    const FIRST: [PhysReg; 4] = [AL, AX, EAX, RAX];
    let first = if register.bank() == Bank::Fpr { XMM0 } else { FIRST[size(bytes)] };
    PhysReg(first.0 + register.number() as u16 % 16).into()
}

#[inline]
fn whole(register: Register) -> Operand {
    part(register, 8)
}

#[inline]
fn sized(register: Register, width: Width) -> Operand {
    part(register, width.bits() / 8)
}

#[inline]
fn memory(address: Address) -> [Operand; 5] {
    let (index, shift) = address.index.map_or((Operand::NoReg, 0), |(index, shift)| (whole(index), shift));
    let (base, displacement) = match address.base {
        Base::Register(base) => (whole(base), Operand::small(address.offset)),
        Base::Symbol(symbol) => (RIP.into(), SymbolRef { offset: address.offset, ..symbol.into() }.into()),
    };
    [base, Operand::small(1 << shift), index, displacement, Operand::NoReg]
}

/// Emits an instruction whose last operand is an address.
#[inline]
fn from_memory(out: &mut dyn Sink, opcode: Opcode, to: Operand, [a, b, c, d, e]: [Operand; 5]) {
    out.emit(opcode, &[to, a, b, c, d, e]);
}

#[inline]
fn to_memory(out: &mut dyn Sink, opcode: Opcode, [a, b, c, d, e]: [Operand; 5], from: Operand) {
    out.emit(opcode, &[a, b, c, d, e, from]);
}

/// Encodes a load or a store of a register at once, if it can. Half of all instructions are such.
#[inline(always)]
fn moves_directly(out: &mut dyn Sink, opcode: Opcode, value: Register, address: Address) -> bool {
    let Address { base: Base::Register(base), index: None, offset } = address else { return false };
    let [value, base] = [value, base].map(|register| register.number() as u8 % 16);
    if base & 7 == SIB || opcode == MOV8mr {
        return false;
    }
    let Some(code) = out.code() else { return false };
    encode_move(opcode, value, base, offset, code);
    true
}

/// An input of `bits` bits, with a number in the scratch register unless an instruction can hold it.
#[inline]
fn fitted(out: &mut dyn Sink, input: Input, bits: u32) -> Input {
    match input {
        Input::Number(number) if bits < 64 => Input::Number(sign_extend(number, bits)),
        Input::Number(number) if i32::try_from(number).is_err() => {
            X86.constant(out, SCRATCH, number);
            Input::Register(SCRATCH)
        }
        _ => input,
    }
}

fn direct_callee(cx: &Context<'_>, symbol: Symbol) -> Operand {
    SymbolRef { symbol, offset: 0, flag: if cx.is_near(symbol) { flag::NONE } else { flag::PLT } }.into()
}

impl From<crate::Condition> for Condition {
    fn from(condition: crate::Condition) -> Condition {
        Condition(condition as u8)
    }
}

impl Assembler for Sequences {
    fn profile(&self) -> &Profile {
        &self.0
    }

    fn has(&self, opcode: Opcode, features: Features) -> bool {
        match opcode {
            G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF | G_UMULO | G_SMULO => true,
            G_ATOMIC_CMPXCHG | G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD => true,
            G_CTPOP => features.contains(POPCNT),
            G_CTLZ => features.contains(LZCNT),
            G_CTTZ => features.contains(BMI),
            G_FMA => features.contains(FMA),
            _ => rounding_mode(opcode).is_some() && features.contains(SSE41),
        }
    }

    fn binding(&self, opcode: Opcode) -> Binding {
        let accumulator = |result| Binding::Accumulator { low: ACCUMULATOR, high: UPPER, result };
        match opcode {
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => Binding::SecondIn(COUNTER),
            G_ATOMIC_CMPXCHG => Binding::SecondIn(ACCUMULATOR),
            G_SDIV | G_UDIV | G_UMULO => accumulator(ACCUMULATOR),
            G_SREM | G_UREM | G_UMULH | G_SMULH => accumulator(UPPER),
            _ => Binding::Free,
        }
    }

    fn reaches(&self, cx: &Context<'_>, to: SymbolRef) -> bool {
        is_direct(cx, to)
    }

    fn copy(&self, out: &mut dyn Sink, to: Register, from: Register) {
        let opcode = match (to.bank(), from.bank()) {
            (Bank::Gpr, Bank::Gpr) => MOV64rr,
            (Bank::Gpr, Bank::Fpr) => MOVSDto64rr,
            (Bank::Fpr, Bank::Gpr) => MOV64toSDrr,
            (Bank::Fpr, Bank::Fpr) => MOVAPSrr,
        };
        if to != from {
            out.emit(opcode, &[whole(to), whole(from)]);
        }
    }

    fn constant(&self, out: &mut dyn Sink, to: Register, value: i64) {
        match value {
            0..=0xffff_ffff => out.emit(MOV32ri, operands![part(to, 4), value]),
            -0x8000_0000..0 => out.emit(MOV64ri32, operands![whole(to), value]),
            _ => {
                let value = out.integer(value);
                out.emit(MOV64ri, &[whole(to), value]);
            }
        }
    }

    fn symbol(&self, out: &mut dyn Sink, cx: &Context<'_>, to: Register, symbol: SymbolRef) {
        if is_direct(cx, symbol) {
            return from_memory(out, LEA64r, whole(to), crate::address(RIP, symbol));
        }
        let (opcode, flag) =
            if cx.is_near(symbol.symbol) { (LEA64r, flag::NONE) } else { (MOV64rm, flag::GOTPCREL) };
        from_memory(out, opcode, whole(to), crate::address(RIP, SymbolRef { offset: 0, flag, ..symbol }));
        if symbol.offset != 0 {
            self.address(out, to, Address::at(to, symbol.offset));
        }
    }

    fn address(&self, out: &mut dyn Sink, to: Register, address: Address) {
        from_memory(out, LEA64r, whole(to), memory(address));
    }

    fn load(&self, out: &mut dyn Sink, to: Register, address: Address, access: Access) {
        let (opcode, bytes) = match (to.bank(), access.bytes) {
            (Bank::Fpr, 4) => (MOVSSrm_alt, 4),
            (Bank::Fpr, 8) => (MOVSDrm_alt, 8),
            (Bank::Fpr, _) => (MOVUPSrm, 16),
            (_, bytes) if access.is_signed => {
                ([MOVSX64rm8, MOVSX64rm16, MOVSX64rm32, MOV64rm][size(bytes)], 8)
            }
            (_, bytes) => ([MOVZX32rm8, MOVZX32rm16, MOV32rm, MOV64rm][size(bytes)], bytes.max(4)),
        };
        if !moves_directly(out, opcode, to, address) {
            from_memory(out, opcode, part(to, bytes), memory(address));
        }
    }

    fn store(
        &self,
        out: &mut dyn Sink,
        value: Input,
        address: Address,
        Access { bytes, ordering, .. }: Access,
    ) {
        match fitted(out, value, 8 * bytes) {
            Input::Number(number) => {
                let opcode = [MOV8mi, MOV16mi, MOV32mi, MOV64mi32][size(bytes)];
                to_memory(out, opcode, memory(address), number.into())
            }
            Input::Register(from) => {
                let opcode = match from.bank() {
                    Bank::Fpr => [MOVSSmr, MOVSDmr, MOVUPSmr][size(bytes / 4)],
                    Bank::Gpr => [MOV8mr, MOV16mr, MOV32mr, MOV64mr][size(bytes)],
                };
                if !moves_directly(out, opcode, from, address) {
                    to_memory(out, opcode, memory(address), part(from, bytes));
                }
            }
            Input::Memory(_) => unreachable!("what is stored is a register or a number"),
        }
        // Any other ordering is what the processor gives every access.
        self.fence(out, ordering == Some(Ordering::SeqCst));
    }

    fn extend(&self, out: &mut dyn Sink, to: Register, from: Register, bits: u32, is_signed: bool) {
        arithmetic::extend(out, to, from, bits, is_signed);
    }

    fn unary(&self, out: &mut dyn Sink, opcode: Opcode, to: (Register, Width), from: (Register, Width)) {
        arithmetic::unary(out, opcode, to, from, self.0.scratch[Bank::Fpr as usize]);
    }

    fn binary(&self, out: &mut dyn Sink, operation: Binary) {
        arithmetic::binary(out, operation);
    }

    fn with_overflow(&self, out: &mut dyn Sink, operation: Binary) -> Condition {
        arithmetic::with_overflow(out, operation).into()
    }

    fn compare(
        &self,
        out: &mut dyn Sink,
        predicate: IntPredicate,
        bits: u32,
        a: Input,
        b: Input,
    ) -> Condition {
        let bytes = bits / 8;
        match (a, fitted(out, b, bits)) {
            (Input::Register(a), Input::Number(0)) => {
                out.emit([TEST8rr, TEST16rr, TEST32rr, TEST64rr][size(bytes)], &[part(a, bytes); 2])
            }
            (Input::Register(a), Input::Number(b)) => {
                out.emit([CMP8ri, CMP16ri, CMP32ri, CMP64ri32][size(bytes)], operands![part(a, bytes), b])
            }
            (Input::Register(a), Input::Register(b)) => {
                out.emit([CMP8rr, CMP16rr, CMP32rr, CMP64rr][size(bytes)], &[part(a, bytes), part(b, bytes)])
            }
            (Input::Register(a), Input::Memory(b)) => {
                from_memory(out, Width::of(bits).pick([CMP32rm, CMP64rm]), part(a, bytes), memory(b))
            }
            (Input::Memory(a), Input::Number(b)) => {
                to_memory(out, [CMP8mi, CMP16mi, CMP32mi, CMP64mi32][size(bytes)], memory(a), b.into())
            }
            _ => unreachable!("only a short number is compared with memory"),
        }
        condition(predicate).into()
    }

    fn float_test(&self, predicate: FloatPredicate) -> FloatTest {
        if let Some(([first, second], join)) = both_conditions(predicate) {
            return FloatTest {
                is_swapped: false,
                condition: first.into(),
                second: Some((join, second.into())),
            };
        }
        let (condition, is_swapped) = float_condition(predicate).expect("the predicate is not constant");
        FloatTest { is_swapped, condition: condition.into(), second: None }
    }

    fn compare_floats(&self, out: &mut dyn Sink, width: Width, a: Register, b: Register) {
        out.emit(width.pick([UCOMISSrr, UCOMISDrr]), &[whole(a), whole(b)]);
    }

    fn test(&self, out: &mut dyn Sink, truth: Register) -> Condition {
        out.emit(TEST8ri, operands![part(truth, 1), 1]);
        crate::Condition::NotEqual.into()
    }

    fn set(&self, out: &mut dyn Sink, to: Register, condition: Condition) {
        out.emit(SETCCr, operands![part(to, 1), condition]);
        self.extend(out, to, to, 8, false);
    }

    fn choose(&self, out: &mut dyn Sink, to: Register, condition: Condition, yes: Register, no: Register) {
        self.copy(out, to, no);
        out.emit(CMOV64rr, operands![whole(to), whole(to), whole(yes), condition]);
    }

    fn branch(&self, out: &mut dyn Sink, condition: Condition, target: Block) {
        out.branch(JCC_1, operands![target, condition]);
    }

    fn look_up(&self, out: &mut dyn Sink, table: JumpTable, index: Register) {
        from_memory(out, LEA64r, whole(SCRATCH), crate::address(RIP, table));
        let entry = Address { index: Some((index, 2)), ..Address::at(SCRATCH, 0) };
        self.load(out, index, entry, Access { is_signed: true, ..Access::plain(4) });
        out.emit(ADD64rr, &[whole(index), whole(index), whole(SCRATCH)]);
    }

    fn jump_to(&self, out: &mut dyn Sink, address: Register, targets: &[Operand]) {
        out.emit(JMP64r, &[&[whole(address)], targets].concat());
    }

    fn call(&self, out: &mut dyn Sink, cx: &Context<'_>, callee: Callee, floats: Option<usize>) {
        if let Some(floats) = floats {
            self.constant(out, ACCUMULATOR, floats as i64);
        }
        match callee {
            Callee::Symbol(symbol) => {
                out.emit(CALL64pcrel32, &[direct_callee(cx, symbol), Operand::RegMask(0)])
            }
            Callee::Register(address) => out.emit(CALL64r, &[whole(address), Operand::RegMask(0)]),
        }
    }

    fn leave(&self, out: &mut dyn Sink, cx: &Context<'_>, callee: Option<Callee>) {
        match callee {
            None => out.emit(RET64, &[]),
            Some(Callee::Symbol(symbol)) => out.emit(TAILJMPd64, &[direct_callee(cx, symbol)]),
            Some(Callee::Register(address)) => out.emit(TAILJMPr64, &[whole(address)]),
        }
    }

    fn update(&self, out: &mut dyn Sink, Update { opcode, bytes, to, pointer, new }: Update) {
        let address @ [a, b, c, d, e] = memory(Address::at(pointer, 0));
        if let Some(new) = new {
            return to_memory(
                out,
                [LCMPXCHG8, LCMPXCHG16, LCMPXCHG32, LCMPXCHG64][size(bytes)],
                address,
                part(new, bytes),
            );
        }
        let forms = match opcode {
            G_ATOMICRMW_ADD => [LXADD8, LXADD16, LXADD32, LXADD64],
            _ => [XCHG8rm, XCHG16rm, XCHG32rm, XCHG64rm],
        };
        out.emit(forms[size(bytes)], &[part(to, bytes), part(to, bytes), a, b, c, d, e]);
    }

    fn fence(&self, out: &mut dyn Sink, is_sequential: bool) {
        if is_sequential {
            out.emit(MFENCE, &[]);
        }
    }

    fn signal(&self, out: &mut dyn Sink, opcode: Opcode) {
        let own = match opcode {
            G_TRAP => TRAP,
            G_DEBUGTRAP => INT3,
            _ => PAUSE,
        };
        out.emit(own, &[]);
    }

    fn stack_guard(&self, out: &mut dyn Sink, to: Register) -> bool {
        from_memory(out, MOV64rm, whole(to), STACK_GUARD);
        true
    }
}
