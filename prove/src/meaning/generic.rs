//! The generic opcodes that compute or touch memory. A test holds these meanings to the interpreter's.
//!
//! Legalized code has no poison. There an operation that would give it gives any bits at all.

use super::Lane;
use super::processor::Processor;
use crate::term::{Number, Op, Term};
use mirlin_mir::op::*;
use mirlin_mir::{EntityRef, Function, Inst, InstFlags, IntPredicate, Opcode, Operand, Traits, Type};
use std::hash::Hash;

/// A scalar has one lane.
pub type Value = Vec<Lane>;

/// The distance between the stack objects of a function whose frame is not laid out.
const OBJECT_SPACING: i64 = 1 << 20;

fn compare(predicate: IntPredicate, a: Term, b: Term) -> Term {
    let op = if predicate.is_signed() { Op::Less } else { Op::Below };
    match predicate.unsigned() {
        IntPredicate::Eq => a.equals(b),
        IntPredicate::Ne => !a.equals(b),
        IntPredicate::Ult => a.binary(op, b),
        IntPredicate::Uge => !a.binary(op, b),
        IntPredicate::Ugt => b.binary(op, a),
        _ => !b.binary(op, a),
    }
}

/// Whether a shift of `a` is by its width or more.
fn is_too_far(a: Term, amount: Term) -> Term {
    let amount = amount.zero_extend(amount.bits().max(16));
    !amount.below(amount.like(a.bits().into()))
}

/// The result of `G_ADD`, `G_SUB`, `G_MUL` or `G_SHL`, and whether it overflows.
fn checked(opcode: Opcode, a: Term, b: Term, is_signed: bool) -> (Term, Term) {
    let none = Term::truth(false);
    let [result, unsigned, signed] = match opcode {
        G_ADD => a.add_with_carry(b, none),
        G_SUB => a.subtract_with_borrow(b, none),
        G_MUL => return (a * b, a.product_overflows(b, is_signed)),
        _ => {
            let amount = b.resize(a.bits(), false);
            let shifted = a.binary(Op::Shl, amount);
            return (shifted, !shifted.binary(if is_signed { Op::Ashr } else { Op::Lshr }, amount).equals(a));
        }
    };
    (result, if is_signed { signed } else { unsigned })
}

/// The least and the greatest number.
fn limits(bits: u32, is_signed: bool) -> [Term; 2] {
    let least = Term::number(bits, Number::from(is_signed) << (bits - 1));
    [least, !least]
}

fn saturating(opcode: Opcode, a: Term, b: Term, is_signed: bool) -> Term {
    let (result, overflows) = checked(opcode, a, b, is_signed);
    let [least, greatest] = limits(a.bits(), is_signed);
    let falls = match opcode {
        _ if !is_signed => Term::truth(opcode == G_SUB),
        G_ADD => b.sign(),
        G_SUB => !b.sign(),
        _ => a.sign(),
    };
    overflows.choose(falls.choose(least, greatest), result)
}

/// The nearest number to `a` that has `bits` bits.
fn saturate(a: Term, bits: u32, from_signed: bool, to_signed: bool) -> Term {
    let [least, greatest] = limits(bits, to_signed);
    let fits = a.low(bits).resize(a.bits(), to_signed).equals(a);
    fits.choose(a.low(bits), (Term::truth(from_signed) & a.sign()).choose(least, greatest))
}

/// The result of an opcode that needs only its inputs and the width of the result.
fn compute(opcode: Opcode, bits: u32, inputs: &[Term]) -> Option<Term> {
    let a = *inputs.first()?;
    let b = *inputs.last()?;
    Some(match opcode {
        G_ADD | G_PTR_ADD => a + b,
        G_SUB => a - b,
        G_MUL => a * b,
        G_UMULH | G_SMULH => a.multiply_high(b, opcode == G_SMULH),
        G_AND | G_PTRMASK => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_UDIV => a.binary(Op::Udiv, b),
        G_SDIV => a.binary(Op::Sdiv, b),
        G_UREM => a.binary(Op::Urem, b),
        G_SREM => a.binary(Op::Srem, b),
        G_SHL => a.binary(Op::Shl, b.resize(bits, false)),
        G_LSHR => a.binary(Op::Lshr, b.resize(bits, false)),
        G_ASHR => a.binary(Op::Ashr, b.resize(bits, false)),
        G_ROTL | G_ROTR => a.funnel(a, b, opcode == G_ROTL),
        G_FSHL | G_FSHR => a.funnel(inputs[1], b, opcode == G_FSHL),
        G_SMIN => a.less(b).choose(a, b),
        G_SMAX => a.less(b).choose(b, a),
        G_UMIN => a.below(b).choose(a, b),
        G_UMAX => a.below(b).choose(b, a),
        G_ABS => a.sign().choose(-a, a),
        G_UADDSAT | G_SADDSAT => saturating(G_ADD, a, b, opcode == G_SADDSAT),
        G_USUBSAT | G_SSUBSAT => saturating(G_SUB, a, b, opcode == G_SSUBSAT),
        G_USHLSAT | G_SSHLSAT => saturating(G_SHL, a, b, opcode == G_SSHLSAT),
        G_SCMP | G_UCMP => {
            let op = if opcode == G_SCMP { Op::Less } else { Op::Below };
            b.binary(op, a).zero_extend(bits) - a.binary(op, b).zero_extend(bits)
        }
        G_CTLZ | G_CTLZ_ZERO_UNDEF => a.leading_zeros().resize(bits, false),
        G_CTTZ | G_CTTZ_ZERO_UNDEF => a.trailing_zeros().resize(bits, false),
        G_CTPOP => a.count_ones().resize(bits, false),
        G_BSWAP => a.reverse(8),
        G_BITREVERSE => a.reverse(1),
        G_TRUNC | G_ZEXT | G_PTRTOINT | G_INTTOPTR => a.resize(bits, false),
        G_SEXT => a.sign_extend(bits),
        G_ANYEXT => Term::arbitrary(bits - a.bits()).concat(a),
        G_TRUNC_SSAT_S => saturate(a, bits, true, true),
        G_TRUNC_SSAT_U => saturate(a, bits, true, false),
        G_TRUNC_USAT_U => saturate(a, bits, false, false),
        G_MERGE_VALUES => Term::join(inputs.iter().copied()),
        G_FNEG => a ^ limits(bits, true)[0],
        _ => return None,
    })
}

/// The operation whose overflow an opcode tells, and whether with a sign.
fn overflowing(opcode: Opcode) -> Option<(Opcode, bool)> {
    Some(match opcode {
        G_UADDO | G_SADDO => (G_ADD, opcode == G_SADDO),
        G_USUBO | G_SSUBO => (G_SUB, opcode == G_SSUBO),
        G_UMULO | G_SMULO => (G_MUL, opcode == G_SMULO),
        _ => return None,
    })
}

/// Whether an instruction gives poison for inputs that are none.
fn makes_poison(opcode: Opcode, flags: InstFlags, inputs: &[Term]) -> Term {
    let out_of_range = match (opcode, inputs) {
        (G_SHL | G_LSHR | G_ASHR | G_USHLSAT | G_SSHLSAT, &[a, amount]) => is_too_far(a, amount),
        (G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF, &[a]) => a.is(0),
        _ => Term::truth(false),
    };
    let promises = [(InstFlags::NO_SIGNED_WRAP, true), (InstFlags::NO_UNSIGNED_WRAP, false)].into_iter();
    let made = promises
        .filter(|promise| flags.contains(promise.0) && matches!(opcode, G_ADD | G_SUB | G_MUL | G_SHL));
    out_of_range | Term::any(made.map(|(_, is_signed)| checked(opcode, inputs[0], inputs[1], is_signed).1))
}

/// A lane is poison if any of its bits come from one that is.
fn cast(value: &[Lane], to: Type, is_big_endian: bool) -> Value {
    let in_order = |mut lanes: Value| {
        if is_big_endian {
            lanes.reverse();
        }
        lanes
    };
    let lanes = in_order(value.to_vec());
    let [old, new] = [lanes[0].bits.bits(), to.element().bits()].map(|bits| bits as usize);
    let lane = |(index, bits): (usize, Term)| Lane {
        bits,
        ..Lane::join(&lanes[index * new / old..((index + 1) * new).div_ceil(old)])
    };
    in_order(Lane::join(&lanes).bits.split(new as u32).enumerate().map(lane).collect())
}

impl Processor<'_> {
    /// The results of an instruction, if it has a meaning here.
    pub(super) fn generic(&mut self, func: &Function, inst: Inst, inputs: &[Value]) -> Option<Vec<Value>> {
        let opcode = func.opcode(inst);
        let ty = func.ty(func.operands(inst).first()?.reg()?);
        let result = match (opcode, inputs) {
            (COPY | G_OPAQUE, [a]) => a.clone(),
            (G_BITCAST, [a]) => cast(a, ty, func.isa.big_endian),
            (G_BUILD_VECTOR, _) => inputs.concat(),
            (G_EXTRACT_VECTOR_ELT, [vector, index]) => {
                let number = index[0].bits.zero_extend(index[0].bits.bits().max(16));
                let beyond = Lane { poison: Term::truth(true), ..vector[0] };
                let lane = (0..)
                    .zip(vector)
                    .fold(beyond, |other, (own, &lane)| Lane::choose(number.is(own), lane, other));
                vec![Lane { poison: lane.poison | index[0].poison, ..lane }]
            }
            _ if ty.is_vector() || inputs.iter().any(|input| input.len() > 1) => return None,
            _ => {
                let results = self.on_scalars(func, inst, ty.bits(), &inputs.concat())?;
                return Some(results.into_iter().map(|result| vec![result]).collect());
            }
        };
        Some(vec![result])
    }

    fn on_scalars(&mut self, func: &Function, inst: Inst, bits: u32, lanes: &[Lane]) -> Option<Vec<Lane>> {
        let opcode = func.opcode(inst);
        if func.is(inst, Traits::LOADS | Traits::STORES) {
            return self.access(func, inst, bits, lanes);
        }
        let inputs: Vec<_> = lanes.iter().map(|lane| lane.bits).collect();
        let inherited = Term::any(lanes.iter().map(|lane| lane.poison));
        let results = match (opcode, func.inputs(inst), lanes) {
            (G_SELECT, _, &[condition, yes, no]) => {
                let chosen = Lane::choose(condition.bits.bit(0), yes, no);
                return Some(vec![Lane { poison: chosen.poison | condition.poison, ..chosen }]);
            }
            (G_FREEZE, _, &[a]) => return Some(vec![a.poison.choose(Term::arbitrary(bits), a.bits).into()]),
            (G_IMPLICIT_DEF, ..) => vec![Term::arbitrary(bits)],
            (G_CONSTANT, &[number], _) => {
                let word = |index: usize| Number::from(func.int_word(number, index)) << (64 * index as u32);
                vec![self.holes.fill(Term::number(bits, (0..4).map(word).sum()))]
            }
            (G_FRAME_INDEX, &[Operand::Stack(slot)], _) => {
                let object = func.frame.objects[slot];
                let below = -OBJECT_SPACING * (1 + slot.index() as i64);
                let offset = i64::from(self.target.abi.entry_frame_size)
                    + if object.fixed { object.offset } else { below };
                vec![self.on_entry(self.target.abi.stack_pointer) + Term::int(bits, offset)]
            }
            (G_ICMP, _, &[a, b]) => vec![compare(func.icmp(inst).0, a.bits, b.bits).zero_extend(bits)],
            (G_SEXT_INREG, _, &[a]) => {
                func.imm(inst, 2).hash(&mut self.holes.shape);
                vec![a.bits.low(func.imm(inst, 2) as u32).sign_extend(bits)]
            }
            (G_UNMERGE_VALUES, _, &[a]) => a.bits.split(bits).collect(),
            (_, _, &[a, b]) if let Some((operation, is_signed)) = overflowing(opcode) => {
                let (result, overflows) = checked(operation, a.bits, b.bits, is_signed);
                vec![result, overflows.zero_extend(func.ty(func.reg(inst, 1)).bits())]
            }
            _ => vec![compute(opcode, bits, &inputs)?],
        };
        if let (G_UDIV | G_UREM | G_SDIV | G_SREM, &[a, b]) = (opcode, lanes) {
            // Poison may be any number, and so the least.
            let dividend = a.poison.choose(limits(bits, true)[0], a.bits);
            self.require(!b.poison & !dividend.division_faults(b.bits, matches!(opcode, G_SDIV | G_SREM)));
        }
        let own = makes_poison(opcode, func.flags(inst), &inputs);
        let lane = |result: Term| match func.properties.is_lowered() {
            true => Lane { bits: own.choose(Term::arbitrary(result.bits()), result), poison: inherited },
            false => Lane { bits: result, poison: inherited | own },
        };
        Some(results.into_iter().map(lane).collect())
    }

    /// A load, a store or an atomic update, as one thread sees it.
    fn access(&mut self, func: &Function, inst: Inst, bits: u32, lanes: &[Lane]) -> Option<Vec<Lane>> {
        let opcode = func.opcode(inst);
        let access = func.operands(inst).last()?.access()?;
        let size = access.ty.bits().min(bits);
        let cut = |value: Lane| value.map(|whole| whole.low(size));
        let pointer = lanes[usize::from(opcode == G_STORE)];
        self.require(!pointer.poison);
        self.require_aligned(pointer.bits, access.align());
        if opcode == G_STORE {
            self.store(pointer.bits, cut(lanes[0]));
            return Some(Vec::new());
        }
        let old = self.load(pointer.bits, size);
        match (opcode, lanes) {
            (G_LOAD | G_ZEXTLOAD | G_SEXTLOAD, _) => {}
            (G_ATOMIC_CMPXCHG, &[_, expected, new]) => {
                self.require(!old.poison & !expected.poison);
                self.store(pointer.bits, Lane::choose(old.bits.equals(cut(expected).bits), cut(new), old));
            }
            (G_ATOMICRMW_XCHG, &[_, new]) => self.store(pointer.bits, cut(new)),
            (G_ATOMICRMW_ADD | G_ATOMICRMW_AND | G_ATOMICRMW_OR | G_ATOMICRMW_XOR, &[_, operand]) => {
                let new = compute(step_of(opcode)?, size, &[old.bits, cut(operand).bits])?;
                self.store(pointer.bits, Lane { bits: new, poison: old.poison | operand.poison });
            }
            _ => return None,
        }
        let extension = match opcode {
            _ if size == bits => G_TRUNC,
            G_ZEXTLOAD => G_ZEXT,
            G_SEXTLOAD => G_SEXT,
            _ => G_ANYEXT,
        };
        Some(vec![Lane { bits: compute(extension, bits, &[old.bits])?, ..old }])
    }
}
