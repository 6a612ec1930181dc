//! The values that the interpreter computes with.

use crate::{Error, Isa, Result, Type};
use num_bigint::BigUint;
use num_traits::ToPrimitive;
use smallvec::SmallVec;

/// The bits of one lane, or `None` for poison.
pub(super) type Lane = Option<BigUint>;

/// A scalar or pointer, which has one lane, or a vector.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Value(pub(super) SmallVec<[Lane; 1]>);

/// The low `bits` bits of `value`.
pub(super) fn truncate(value: BigUint, bits: u32) -> BigUint {
    if value.bits() <= bits.into() { value } else { value & ones(bits) }
}

pub(super) fn ones(bits: u32) -> BigUint {
    (BigUint::from(1u8) << bits) - 1u8
}

impl From<Lane> for Value {
    fn from(lane: Lane) -> Value {
        Value([lane].into())
    }
}

impl From<u128> for Value {
    fn from(bits: u128) -> Value {
        Some(BigUint::from(bits)).into()
    }
}

impl Value {
    /// The bits of a scalar that must not be poison.
    pub(super) fn defined(&self) -> Result<&BigUint> {
        self.0[0]
            .as_ref()
            .ok_or_else(|| Error::new("undefined behaviour: this instruction depends on poison"))
    }

    /// A scalar as an address, size or index. One that is too large becomes the largest.
    pub(super) fn to_u64(&self) -> Result<u64> {
        Ok(self.defined()?.to_u64().unwrap_or(u64::MAX))
    }

    /// Refuses a value of another shape than `ty`, which only a mismatched call can bring.
    pub(super) fn checked(self, ty: Type) -> Result<Value> {
        let fits = |lane: &Lane| lane.as_ref().is_none_or(|bits| bits.bits() <= ty.element().bits().into());
        if self.0.len() == ty.lanes() as usize && self.0.iter().all(fits) {
            return Ok(self);
        }
        Err(Error::new(format!("the value passed is not a {ty}")))
    }

    /// All lanes as one number, as a bit cast sees them.
    pub(super) fn pack(&self, ty: Type, isa: &Isa) -> Lane {
        let mut lanes: Vec<_> = self.0.iter().collect();
        if !isa.big_endian {
            lanes.reverse();
        }
        lanes
            .into_iter()
            .try_fold(BigUint::ZERO, |bits, lane| Some(bits << ty.element().bits() | lane.as_ref()?))
    }

    pub(super) fn unpack(bits: &BigUint, ty: Type, isa: &Isa) -> Value {
        let width = ty.element().bits();
        let mut lanes: SmallVec<_> =
            (0..ty.lanes()).map(|lane| Some(truncate(bits >> (lane * width), width))).collect();
        if isa.big_endian {
            lanes.reverse();
        }
        Value(lanes)
    }

    /// The value as it lies in memory, or `None` if any of it is poison.
    pub fn to_bytes(&self, ty: Type, isa: &Isa) -> Option<Vec<u8>> {
        let mut bytes = self.pack(ty, isa)?.to_bytes_le();
        bytes.resize(ty.bytes() as usize, 0);
        if isa.big_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    pub fn from_bytes(bytes: &[u8], ty: Type, isa: &Isa) -> Value {
        let bits = if isa.big_endian { BigUint::from_bytes_be(bytes) } else { BigUint::from_bytes_le(bytes) };
        Value::unpack(&bits, ty, isa)
    }

    /// The value of type `ty` that a bit cast of `bits` gives, after truncation.
    pub fn from_bits(bits: u128, ty: Type, isa: &Isa) -> Value {
        Value::unpack(&bits.into(), ty, isa)
    }

    /// The low 128 bits of the value, or `None` if any of it is poison.
    pub fn to_bits(&self, ty: Type, isa: &Isa) -> Option<u128> {
        truncate(self.pack(ty, isa)?, 128).to_u128()
    }
}
