//! The values that the constants of a claim are given.

use crate::term::{Number, ones};
use fastrand::Rng;
use std::collections::BTreeSet;

/// The first letter of a constant's name says which values it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Any. The compiler is run on samples, and each form that it gives is proved for all values at once.
    General,
    /// Each amount of a shift, and the first that is too large.
    Amount,
    Power,
    /// Each mask of low bits.
    Low,
    /// A few divisors, which stand for all.
    Divisor,
}

#[derive(Clone, Copy)]
pub struct Constant {
    pub kind: Kind,
    pub bits: u32,
}

/// How many times a claim with several constants is sampled, if any is general.
const DRAWS: usize = 400;

impl Kind {
    pub fn of(name: &str) -> Option<Kind> {
        Some(match name.chars().next()? {
            'K' | 'M' | 'N' => Kind::General,
            'S' | 'T' => Kind::Amount,
            'P' => Kind::Power,
            'L' => Kind::Low,
            'D' => Kind::Divisor,
            _ => return None,
        })
    }

    pub fn is_sampled(self) -> bool {
        matches!(self, Kind::General | Kind::Divisor)
    }
}

/// Each power of two, its neighbours, and their negations. Encodings and guards change at these.
pub fn edges(bits: u32) -> BTreeSet<Number> {
    let near = (0..bits).map(|bit| Number::ONE << bit).flat_map(|power| [power - 1, power, power + 1]);
    near.flat_map(|edge| [edge, edge.wrapping_neg()]).map(|edge| edge & ones(bits)).collect()
}

/// A number that is often small, negative, aligned, or a run of ones.
pub fn draw(rng: &mut Rng, bits: u32) -> Number {
    let length = if rng.bool() { rng.u32(1..=bits) } else { rng.u32(1..=bits.min(16)) };
    let number = match rng.u8(..8) {
        0 => Number::from(rng.u8(..3)),
        1 | 2 => ones(length),
        3 => return Number::from(rng.u128(..)) & ones(bits),
        _ => Number::from(rng.u128(..)) & ones(length),
    };
    let shifted = number << [0, 0, 0, 2, 3, 12, 16, rng.u32(..bits)][rng.usize(..8)];
    ones(bits) & [shifted, shifted, !shifted, shifted.wrapping_neg()][rng.usize(..4)]
}

impl Constant {
    fn values(self, rng: &mut Rng) -> Vec<Number> {
        let bits = self.bits;
        let values: BTreeSet<Number> = match self.kind {
            Kind::General | Kind::Divisor if bits <= 8 => (0..1u32 << bits).map(Number::from).collect(),
            Kind::General => edges(bits).into_iter().chain((0..100).map(|_| draw(rng, bits))).collect(),
            Kind::Amount => (0..=bits).map(Number::from).collect(),
            Kind::Power => (0..bits).map(|bit| Number::ONE << bit).collect(),
            Kind::Low => (1..=bits).map(ones).collect(),
            Kind::Divisor => {
                [3, 7, 10, 641, -1, -5, -14].map(|number| ethnum::I256::new(number).as_u256()).into()
            }
        };
        values.into_iter().map(|value| value & ones(bits)).collect()
    }
}

/// The values that some constants take together. They are the same on every run.
pub fn samples(constants: &[Constant]) -> BTreeSet<Vec<Number>> {
    let rng = &mut Rng::with_seed(0);
    let pools: Vec<_> = constants.iter().map(|constant| constant.values(rng)).collect();
    if constants.iter().filter(|constant| constant.kind == Kind::General).count() < 2 {
        let extend = |samples: BTreeSet<Vec<Number>>, pool: &Vec<Number>| {
            samples
                .iter()
                .flat_map(|sample| pool.iter().map(|&value| [&sample[..], &[value]].concat()))
                .collect()
        };
        return pools.iter().fold([Vec::new()].into(), extend);
    }
    // A guard often wants two constants to be equal, or to share no bit.
    let sample = |_| {
        let mut values: Vec<Number> = Vec::new();
        for (constant, pool) in constants.iter().zip(&pools) {
            let own = pool[rng.usize(..pool.len())];
            let related = values.last().filter(|_| constant.kind == Kind::General && rng.bool());
            let value =
                related.map_or(own, |&last| [last, last + 1, own & !last, own | last][rng.usize(..4)]);
            values.push(value & ones(constant.bits));
        }
        values
    };
    (0..DRAWS).map(sample).collect()
}
