//! Integer operations, as mathematics on unbounded numbers that is then cut to the width.

use super::eval::arbitrary;
use super::value::{Lane, ones, truncate};
use crate::op::*;
use crate::{Error, IntPredicate, Opcode, Result};
use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive, Zero};

pub(super) fn signed(value: &BigUint, bits: u32) -> BigInt {
    let unsigned = BigInt::from(value.clone());
    if value.bit(u64::from(bits) - 1) { unsigned - (BigInt::from(1) << bits) } else { unsigned }
}

/// `value` modulo two to the power of `bits`.
pub(super) fn wrap(value: BigInt, bits: u32) -> BigUint {
    match value.is_negative() {
        true => (value & BigInt::from(ones(bits))).into_parts().1,
        false => truncate(value.into_parts().1, bits),
    }
}

/// The nearest number to `value` that `bits` bits hold.
pub(super) fn saturate(value: BigInt, bits: u32, is_signed: bool) -> BigInt {
    let max = BigInt::from(ones(bits - u32::from(is_signed)));
    value.clamp(if is_signed { -&max - 1 } else { BigInt::ZERO }, max)
}

pub(super) fn resize(opcode: Opcode, value: &BigUint, from: u32, to: u32) -> BigUint {
    match opcode {
        G_SEXT => wrap(signed(value, from), to),
        G_ANYEXT => arbitrary(to - from) << from | value,
        _ => truncate(value.clone(), to),
    }
}

fn number(value: &BigUint, bits: u32, is_signed: bool) -> BigInt {
    if is_signed { signed(value, bits) } else { value.clone().into() }
}

pub(super) fn compare(predicate: IntPredicate, bits: u32, a: &BigUint, b: &BigUint) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { signed(a, bits).cmp(&signed(b, bits)) } else { a.cmp(b) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(super) fn with_overflow(opcode: Opcode, bits: u32, a: &BigUint, b: &BigUint) -> (BigUint, bool) {
    let is_signed = matches!(opcode, G_SADDO | G_SSUBO | G_SMULO);
    let a = number(a, bits, is_signed);
    let b = number(b, bits, is_signed);
    let exact = match opcode {
        G_UADDO | G_SADDO => a + b,
        G_USUBO | G_SSUBO => a - b,
        _ => a * b,
    };
    (wrap(exact.clone(), bits), saturate(exact.clone(), bits, is_signed) != exact)
}

/// Whether an operation that may be marked `nsw` or `nuw` overflows.
pub(super) fn wraps(opcode: Opcode, bits: u32, args: &[&BigUint], is_signed: bool) -> bool {
    let [first, second] = args else { return false };
    let a = number(first, bits, is_signed);
    let b = number(second, bits, is_signed);
    let exact = match opcode {
        G_ADD => a + b,
        G_SUB => a - b,
        G_MUL => a * b,
        G_SHL => a << second.to_u32().unwrap_or(bits).min(bits),
        _ => return false,
    };
    saturate(exact.clone(), bits, is_signed) != exact
}

/// One lane of an operation whose first input has `bits` bits, and whose result has `to`.
pub(super) fn apply(opcode: Opcode, to: u32, bits: u32, args: &[&BigUint]) -> Result<Lane> {
    let is_signed = matches!(
        opcode,
        G_SDIV
            | G_SREM
            | G_ASHR
            | G_SMULH
            | G_SMIN
            | G_SMAX
            | G_ABS
            | G_SADDSAT
            | G_SSUBSAT
            | G_SSHLSAT
            | G_SCMP
            | G_TRUNC_SSAT_S
            | G_TRUNC_SSAT_U
    );
    let first = args[0];
    let last = args[args.len() - 1];
    let a = number(first, bits, is_signed);
    let b = number(last, bits, is_signed);
    let amount = last.to_u32().unwrap_or(u32::MAX);
    let modular_amount = || (last % bits).to_u32().expect("a remainder is less than the width");
    let joined = |low: &BigUint| BigInt::from(first << bits | low);
    let exact = match opcode {
        G_ADD | G_PTR_ADD => a + b,
        G_SUB => a - b,
        G_MUL => a * b,
        G_UMULH | G_SMULH => (a * b) >> bits,
        G_AND | G_PTRMASK => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SDIV | G_UDIV | G_SREM | G_UREM => {
            if b.is_zero() {
                return Err(Error::new("undefined behaviour: division by zero"));
            }
            if saturate(&a / &b, bits, is_signed) != &a / &b {
                return Err(Error::new("undefined behaviour: the quotient overflows"));
            }
            if matches!(opcode, G_SDIV | G_UDIV) { a / b } else { a % b }
        }
        G_SHL | G_LSHR | G_ASHR | G_USHLSAT | G_SSHLSAT if amount >= bits => return Ok(None),
        G_SHL => a << amount,
        G_LSHR | G_ASHR => a >> amount,
        G_ROTL => joined(first) << modular_amount() >> bits,
        G_ROTR => joined(first) >> modular_amount(),
        G_FSHL => joined(args[1]) << modular_amount() >> bits,
        G_FSHR => joined(args[1]) >> modular_amount(),
        G_SMIN | G_UMIN => a.min(b),
        G_SMAX | G_UMAX => a.max(b),
        G_ABS => a.abs(),
        G_UADDSAT | G_SADDSAT => saturate(a + b, bits, is_signed),
        G_USUBSAT | G_SSUBSAT => saturate(a - b, bits, is_signed),
        G_USHLSAT | G_SSHLSAT => saturate(a << amount, bits, is_signed),
        G_SCMP | G_UCMP => (a - b).signum(),
        G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF if a.is_zero() => return Ok(None),
        G_CTLZ | G_CTLZ_ZERO_UNDEF => (u64::from(bits) - first.bits()).into(),
        G_CTTZ | G_CTTZ_ZERO_UNDEF => first.trailing_zeros().unwrap_or(bits.into()).into(),
        G_CTPOP => first.count_ones().into(),
        G_BSWAP => reverse(first, bits, 8),
        G_BITREVERSE => reverse(first, bits, 1),
        G_TRUNC_SSAT_S | G_TRUNC_SSAT_U | G_TRUNC_USAT_U => saturate(a, to, opcode == G_TRUNC_SSAT_S),
        G_TRUNC | G_ZEXT | G_SEXT | G_ANYEXT | G_PTRTOINT | G_INTTOPTR => {
            resize(opcode, first, bits, to).into()
        }
        _ => return Err(Error::unsupported("this instruction cannot be interpreted")),
    };
    Ok(Some(wrap(exact, to)))
}

/// Reverses the order of the groups of `group` bits.
fn reverse(value: &BigUint, bits: u32, group: u32) -> BigInt {
    let groups = (0..bits / group).map(|index| truncate(value >> (index * group), group));
    groups.fold(BigUint::ZERO, |reversed, next| reversed << group | next).into()
}
