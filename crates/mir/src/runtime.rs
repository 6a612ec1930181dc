//! What a language's runtime asks of a function: traps, a limit on the stack, and guaranteed tail calls.

use crate::debug::{Key, Nodes};
use crate::op::*;
use crate::{
    Emit, FloatFormat, FloatPredicate, Function, Inst, InstFlags, IntPredicate, Opcode, Operand, Reg,
    Signature,
};

/// Why and where compiled code stopped.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Trap {
    /// The front end's own code.
    pub code: u8,
    /// The front end's number for the source location, or else the line in its debug information, or else zero.
    pub location: u32,
}

impl Trap {
    #[doc(hidden)]
    pub fn new(code: u8, location: u32) -> Trap {
        Trap { code, location }
    }
}

/// How a prologue finds the lowest address that the frame may have.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct StackLimit {
    /// The parameter to start from. `None` is the context register.
    pub param: Option<u32>,
    /// Each step loads the word at this offset from the value so far.
    pub loads: Vec<i32>,
    pub code: u8,
}

impl Function {
    /// The trap of a `G_TRAP` or a memory access that has a code.
    #[inline]
    pub fn trap_of(&self, inst: Inst, nodes: &Nodes) -> Option<Trap> {
        let code = match *self.operands(inst).last()? {
            Operand::Mem(access) => access.get().trap?,
            Operand::Imm(code) if self.opcode(inst) == G_TRAP => code.get() as u8,
            _ => return None,
        };
        Some(self.trap_at(inst, code, nodes))
    }

    /// A trap with the source location of `inst`.
    pub(crate) fn trap_at(&self, inst: Inst, code: u8, nodes: &Nodes) -> Trap {
        let place = match &self.debug {
            None => return Trap::new(code, self.loc(inst).0),
            Some(debug) if debug.is_tracked() => debug.point(self.loc(inst)).and_then(|point| point.place),
            Some(_) => self.loc(inst).node().and_then(|node| nodes.place(node)),
        };
        Trap::new(code, place.map_or(0, |place| if place.mark == 0 { place.line } else { place.mark }))
    }

    /// The trap of the prologue, if that checks a limit.
    pub fn overflow_trap(&self, nodes: &Nodes) -> Option<Trap> {
        let location = match (&self.debug, self.frame.limit_location) {
            (Some(debug), 0) => nodes.number(debug.subprogram, Key::Line) as u32,
            (_, mark) => mark,
        };
        Some(Trap::new(self.frame.stack_limit.as_ref()?.code, location))
    }

    #[inline]
    pub fn has_tail_convention(&self) -> bool {
        self.signature.as_ref().is_some_and(Signature::is_tail)
    }

    /// The next instruction of the block that is not a debug record.
    pub fn next_code(&self, inst: Inst) -> Option<Inst> {
        std::iter::successors(self.next(inst), |&inst| self.next(inst)).find(|&inst| !self.is_record(inst))
    }

    /// Whether a `G_CALL` is between two functions of the tail convention, and its results are returned at once.
    pub fn can_always_jump(&self, call: Inst) -> bool {
        let callee = self.call(call).1;
        let returns = |next: Inst| self.opcode(next) == G_RETURN && self.operands(next) == self.defs(call);
        callee.is_tail()
            && self.signature.as_ref().is_some_and(|own| own.is_tail() && own.results == callee.results)
            && self.next_code(call).is_some_and(returns)
    }

    /// Whether a `G_CALL` must become a jump. As in LLVM, in the tail convention `tail` is enough to ask for that.
    pub fn must_jump(&self, call: Inst) -> bool {
        let flags = self.flags(call);
        flags.contains(InstFlags::MUST_TAIL) || flags.contains(InstFlags::TAIL) && self.can_always_jump(call)
    }
}

/// Why a division has no result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DivisionFault {
    ByZero,
    /// The least signed number is divided by -1.
    Overflow,
}

/// Emits a scalar division or remainder that is defined for all inputs. `trap_if` emits the branch for each fault that
/// may arise. The remainder of the least number by -1 is zero.
pub fn divide_checked<E: Emit>(
    out: &mut E,
    opcode: Opcode,
    [a, mut b]: [Reg; 2],
    mut trap_if: impl FnMut(&mut E, Reg, DivisionFault),
) -> Reg {
    let ty = out.ty(a);
    let known = out.func().constant_value(b);
    let may_be = |value: i64| known.is_none_or(|known| known == value);
    if may_be(0) {
        let is_zero = out.icmp_imm(IntPredicate::Eq, b, 0);
        trap_if(out, is_zero, DivisionFault::ByZero);
    }
    if may_be(-1) && opcode == G_SDIV {
        let least = out.bit_mask(ty, ty.bits() - 1..ty.bits());
        let from_least = out.binary(G_XOR, a, least);
        let from_minus_one = out.not(b);
        let either = out.binary(G_OR, from_least, from_minus_one);
        let overflows = out.icmp_imm(IntPredicate::Eq, either, 0);
        trap_if(out, overflows, DivisionFault::Overflow);
    } else if may_be(-1) && opcode == G_SREM {
        let is_minus_one = out.icmp_imm(IntPredicate::Eq, b, -1);
        let one = out.constant(ty, 1);
        b = out.select(is_minus_one, one, b);
    }
    out.binary(opcode, a, b)
}

/// The two tests that a float, which is no NaN, fails if it does not fit an integer of `bits` bits once it has lost its
/// fraction. Each compares it with the float that has these bits.
pub fn conversion_limits(format: FloatFormat, bits: u32, is_signed: bool) -> [(FloatPredicate, u128); 2] {
    let exponent = bits - u32::from(is_signed);
    let limit = format.power_of_two(exponent);
    let (predicate, magnitude) = match exponent {
        _ if !is_signed => (FloatPredicate::Ole, format.power_of_two(0)),
        _ if limit == format.infinity() => (FloatPredicate::Ole, limit),
        0 => (FloatPredicate::Ole, format.power_of_two(1)),
        // The fraction has a bit that stands for one.
        _ if exponent <= format.fraction_bits => {
            (FloatPredicate::Ole, limit | 1 << (format.fraction_bits - exponent))
        }
        _ => (FloatPredicate::Olt, limit),
    };
    [(predicate, format.sign() | magnitude), (FloatPredicate::Oge, limit)]
}
