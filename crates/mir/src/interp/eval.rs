//! The opcodes whose results depend only on their inputs.

use super::value::{Lane, Value, truncate};
use super::{float, integer};
use crate::op::*;
use crate::{Domain, Error, Function, Inst, InstFlags, Isa, Opcode, Operand, Result, Slot, Type};
use num_bigint::BigUint;
use num_traits::ToPrimitive;

/// The only rounding mode that the interpreter has.
pub(super) const TO_NEAREST: u64 = 1;

/// The interpreter's choice for bits that may be anything. It is not zero, so that code which relies on it shows.
pub(super) fn arbitrary(bits: u32) -> BigUint {
    truncate(BigUint::from_bytes_le(&vec![0xa5; bits.div_ceil(8) as usize]), bits)
}

pub(super) fn freeze(value: &Value, ty: Type) -> Value {
    Value(value.0.iter().map(|lane| lane.clone().or_else(|| Some(arbitrary(ty.element().bits())))).collect())
}

pub(super) fn constant(func: &Function, operand: Operand, ty: Type) -> BigUint {
    let words = (0..ty.bits().div_ceil(64) as usize).rev().map(|index| func.int_word(operand, index));
    truncate(words.fold(BigUint::ZERO, |bits, word| bits << 64u8 | BigUint::from(word)), ty.bits())
}

/// One lane of an operation whose two inputs and result have `bits` bits.
pub(super) fn binary(opcode: Opcode, bits: u32, a: &Lane, b: &Lane) -> Result<Lane> {
    let (Some(a), Some(b)) = (a, b) else {
        return Ok(None);
    };
    if takes_floats(opcode) {
        float::apply(opcode, bits, bits, &[a, b])
    } else {
        integer::apply(opcode, bits, bits, &[a, b])
    }
}

fn takes_floats(opcode: Opcode) -> bool {
    TABLE[usize::from(opcode.0)].slots.iter().any(|slot| matches!(slot, Slot::Value(Domain::Float, _)))
}

pub(super) fn evaluate(func: &Function, inst: Inst, inputs: &[Value]) -> Result<Vec<Value>> {
    let opcode = func.opcode(inst);
    let operands = func.operands(inst);
    if opcode == COPY && !matches!(operands, [Operand::Reg(_), Operand::Reg(_)]) {
        return Err(Error::unsupported("a copy to or from a physical register cannot be interpreted"));
    }
    let ty = func.ty(func.reg(inst, 0));
    let from = func.inputs(inst).iter().find_map(|operand| operand.reg()).map_or(ty, |reg| func.ty(reg));
    let poison = || Value(std::iter::repeat_n(None, ty.lanes() as usize).collect());
    let index =
        |value: &Value| value.0[0].as_ref()?.to_usize().filter(|&index| index < from.lanes() as usize);
    let result = match opcode {
        COPY | G_OPAQUE => inputs[0].clone(),
        G_IMPLICIT_DEF => freeze(&poison(), ty),
        G_FREEZE => freeze(&inputs[0], ty),
        // Only the optimiser ever says that it is.
        G_IS_CONSTANT => Some(BigUint::ZERO).into(),
        G_OBJECT_SIZE => Some(constant(func, object_size::unknown(func.imm(inst, 2)).into(), ty)).into(),
        G_STACK_GUARD => Some(arbitrary(ty.bits())).into(),
        G_GET_ROUNDING => Some(BigUint::from(TO_NEAREST)).into(),
        G_CONSTANT | G_FCONSTANT => Some(constant(func, operands[1], ty)).into(),
        G_BITCAST => bit_cast(&inputs[0], from, ty, func.isa),
        G_MERGE_VALUES => {
            let mut parts = inputs.iter().rev().map(|part| part.0[0].as_ref());
            parts.try_fold(BigUint::ZERO, |bits, part| Some(bits << from.bits() | part?)).into()
        }
        G_UNMERGE_VALUES if from.is_vector() => {
            return Ok(inputs[0].0.iter().cloned().map(Value::from).collect());
        }
        G_UNMERGE_VALUES => {
            let part = |index: u32| {
                inputs[0].0[0].as_ref().map(|bits| truncate(bits >> (index * ty.bits()), ty.bits()))
            };
            return Ok((0..func.num_defs(inst) as u32).map(|index| part(index).into()).collect());
        }
        G_BUILD_VECTOR => Value(inputs.iter().map(|lane| lane.0[0].clone()).collect()),
        G_EXTRACT_VECTOR_ELT => index(&inputs[1]).and_then(|index| inputs[0].0[index].clone()).into(),
        G_INSERT_VECTOR_ELT => index(&inputs[2]).map_or_else(poison, |index| {
            let mut vector = inputs[0].clone();
            vector.0[index] = inputs[1].0[0].clone();
            vector
        }),
        G_SHUFFLE_VECTOR => {
            let lanes: Vec<&Lane> = inputs.iter().flat_map(|vector| &vector.0).collect();
            let lane = |&index: &u64| lanes.get(index as usize).and_then(|&lane| lane.clone());
            Value(func.shuffle_mask(inst).iter().map(lane).collect())
        }
        G_SWIZZLE => {
            let byte = |index: &Lane| {
                inputs[0].0.get(index.as_ref()?.to_usize()?).cloned().unwrap_or(Some(BigUint::ZERO))
            };
            Value(inputs[1].0.iter().map(byte).collect())
        }
        G_LANE_MASK => {
            let top = u64::from(from.element().bits() - 1);
            let mut lanes = inputs[0].0.iter().rev();
            lanes
                .try_fold(BigUint::ZERO, |bits, lane| {
                    Some(bits << 1u8 | BigUint::from(lane.as_ref()?.bit(top)))
                })
                .into()
        }
        G_DOT_PRODUCT => {
            let factor = |input: usize, lane: usize| {
                Some(integer::signed(inputs[input].0[lane].as_ref()?, from.element().bits()))
            };
            let product = |lane: usize| Some(factor(0, lane)? * factor(1, lane)?);
            let sum = |lane: usize| {
                Some(integer::wrap(product(2 * lane)? + product(2 * lane + 1)?, ty.element().bits()))
            };
            Value((0..ty.lanes() as usize).map(sum).collect())
        }
        G_SELECT => {
            let lane = |lane: usize| {
                let condition = inputs[0].0[if from.is_vector() { lane } else { 0 }].as_ref()?;
                inputs[if condition.bit(0) { 1 } else { 2 }].0[lane].clone()
            };
            Value((0..ty.lanes() as usize).map(lane).collect())
        }
        _ => match step_of(opcode) {
            Some(step) => {
                let mut lanes = inputs.iter().flat_map(|value| &value.0).cloned();
                let first = lanes.next().flatten();
                lanes.try_fold(first, |sum, lane| binary(step, ty.bits(), &sum, &lane))?.into()
            }
            None => return lanewise(func, inst, inputs, ty, from),
        },
    };
    Ok(vec![result])
}

/// A result lane is poison if any of its bits come from a lane that is.
fn bit_cast(value: &Value, from: Type, to: Type, isa: &Isa) -> Value {
    let bits = freeze(value, from).pack(from, isa).expect("a frozen value is not poison");
    let mut result = Value::unpack(&bits, to, isa);
    let old = from.element().bits() as usize;
    let new = to.element().bits() as usize;
    for (index, lane) in result.0.iter_mut().enumerate() {
        if value.0[index * new / old..((index + 1) * new).div_ceil(old)].contains(&None) {
            *lane = None;
        }
    }
    result
}

fn lanewise(func: &Function, inst: Inst, inputs: &[Value], to: Type, from: Type) -> Result<Vec<Value>> {
    let opcode = func.opcode(inst);
    let flags = func.flags(inst);
    let to_bits = to.element().bits();
    let bits = from.element().bits();
    let mut results = vec![Value::default(); func.num_defs(inst)];
    for lane in 0..to.lanes() as usize {
        if matches!(opcode, G_SDIV | G_UDIV | G_SREM | G_UREM) {
            let Some(divisor) = &inputs[1].0[lane] else {
                return Err(Error::new("undefined behaviour: the divisor is poison"));
            };
            // Poison may be any number, and so the least, with which a division is undefined most often.
            if inputs[0].0[lane].is_none() {
                integer::apply(opcode, to_bits, bits, &[&(BigUint::from(1u8) << (bits - 1)), divisor])?;
            }
        }
        let Some(args) = inputs.iter().map(|value| value.0[lane].as_ref()).collect::<Option<Vec<_>>>() else {
            for result in results.iter_mut() {
                result.0.push(None);
            }
            continue;
        };
        let truth = |holds: bool| Some(BigUint::from(holds));
        let outcome = |holds: bool| match holds && to.is_vector() {
            true => Some((BigUint::from(1u8) << to_bits) - 1u8),
            false => truth(holds),
        };
        let result = match opcode {
            G_ICMP => outcome(integer::compare(func.icmp(inst).0, bits, args[0], args[1])),
            G_FCMP => outcome(float::compare(func.fcmp(inst).0, bits, args[0], args[1])),
            G_IS_FPCLASS => truth(func.imm(inst, 2) >> float::class(bits, args[0]) & 1 == 1),
            G_SEXT_INREG => {
                let kept = func.imm(inst, 2) as u32;
                Some(integer::resize(G_SEXT, &truncate(args[0].clone(), kept), kept, bits))
            }
            _ if results.len() == 2 => {
                let (result, overflowed) = integer::with_overflow(opcode, bits, args[0], args[1]);
                results[1].0.push(truth(overflowed));
                Some(result)
            }
            _ if flags.contains(InstFlags::NO_SIGNED_WRAP) && integer::wraps(opcode, bits, &args, true) => {
                None
            }
            _ if flags.contains(InstFlags::NO_UNSIGNED_WRAP)
                && integer::wraps(opcode, bits, &args, false) =>
            {
                None
            }
            _ if takes_floats(opcode) => float::apply(opcode, to_bits, bits, &args)?,
            _ => integer::apply(opcode, to_bits, bits, &args)?,
        };
        results[0].0.push(result);
    }
    Ok(results)
}
