//! From samples to all constants. Samples whose code differs only in its numbers are one form. If each of those numbers is a
//! formula of the claim's constants, then one question covers every value that the constants could have.

use crate::claim::constants::{Constant, Kind};
use crate::refinement::Translation;
use crate::term::{Name, Number, Op, Term, Valuation, signed};

const CONSTANT: &str = "constant";

pub struct Sample {
    pub constants: Vec<Number>,
    /// The width and value of each number in the compiled code.
    pub holes: Vec<(u32, Number)>,
}

pub struct Form {
    /// A hash of what its samples have in common.
    pub key: u64,
    /// That of the first sample.
    pub translation: Translation,
    pub samples: Vec<Sample>,
}

/// For which constants a form is claimed to be right, from the boldest claim on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    All,
    /// Those that stand in every relation that all the samples do, and have their sign.
    Related,
    /// Of those, the ones within the ranges of the samples, and with the bits that they all share.
    Within,
}

/// A form with its constants left open.
pub struct Generalisation {
    pub fillings: [Vec<Option<Term>>; 2],
    pub is_in_reach: Term,
}

/// What the compiler computes from constants, at `bits` bits.
fn formulas(constants: &[Term], bits: u32) -> impl Iterator<Item = Term> {
    let mut wholes = constants.to_vec();
    for (index, &a) in constants.iter().enumerate() {
        wholes.extend([-a, !a, a + a.like(1), a - a.like(1)]);
        wholes.extend((1..4).map(|scale| a.shift_by(Op::Shl, scale)));
        wholes.extend((1..16).map(|offset| a + a.like(offset)));
        for b in constants[..index].iter().map(|b| b.resize(a.bits(), true)) {
            wholes.extend([
                a + b,
                a - b,
                b - a,
                -(a + b),
                a * b,
                a & b,
                a | b,
                a ^ b,
                (a * b).trailing_zeros(),
            ]);
        }
    }
    let extended = |whole: &Term| {
        [true, false].map(|is_signed| whole.resize(whole.bits().next_multiple_of(64), is_signed))
    };
    let words = wholes
        .iter()
        .flat_map(extended)
        .flat_map(|whole| [32, 64].into_iter().flat_map(move |size| whole.split(size)));
    let words: Vec<_> = words.collect();
    let fields = |word: Term| {
        let rounded = (word + word.like(0x8000)) & word.like(!0xffff);
        let masked =
            [word & word.like(!0xfff), word & word.like(!0xffff), rounded, -word, word + word.like(1)];
        word.split(16).chain((!word).split(16)).chain([word.low(12)]).chain(masked)
    };
    (wholes.into_iter().chain(words.clone()).chain(words.into_iter().flat_map(fields)))
        .flat_map(move |term| [true, false].map(|is_signed| term.resize(bits, is_signed)))
}

fn relations(constants: &[Term]) -> Vec<Term> {
    let mut relations = Vec::new();
    for (index, &a) in constants.iter().enumerate() {
        relations.extend([a.is(0), a.is(-1), (a & (a - a.like(1))).is(0)]);
        for b in constants[..index].iter().map(|b| b.resize(a.bits(), true)) {
            let overflows = a.add_with_carry(b, Term::truth(false));
            relations.extend([
                a.equals(b),
                a.below(b),
                b.below(a),
                a.less(b),
                b.less(a),
                overflows[1],
                overflows[2],
                (a | b).is(-1),
                (a + b).is(0),
                (a * b).is(0),
                (a * b).is(1),
                (a * b).equals(a),
                (a * b).equals(b),
                ((a * b) & (a * b - a.like(1))).is(0),
                (a - b).is(1),
                (b - a).is(1),
            ]);
            relations.extend([a & b, a & !b, !a & b].map(|common| common.is(0)));
        }
    }
    relations.iter().flat_map(|&relation| [relation, !relation]).collect()
}

/// That a constant is within the ranges of its samples.
fn is_between(constant: Term, mut values: Vec<Number>) -> Term {
    let bits = constant.bits();
    let ends =
        |values: &[Number]| [values[0], values[values.len() - 1]].map(|value| Term::number(bits, value));
    values.sort_unstable();
    let [least, greatest] = ends(&values);
    values.sort_by_key(|&value| signed(value, bits));
    let [lowest, highest] = ends(&values);
    !constant.below(least) & !greatest.below(constant) & !constant.less(lowest) & !highest.less(constant)
}

/// A variable, but for the bits from `lowest` up that all its values share.
fn with_shared_bits(variable: Term, values: &[Number], lowest: u32) -> Term {
    let first = Term::number(variable.bits(), values[0]);
    let varying =
        values.iter().fold((Number::ONE << lowest) - 1, |varying, &value| varying | value ^ values[0]);
    Term::join(
        (0..variable.bits()).map(|bit| if varying >> bit & 1 == 1 { variable } else { first }.bit(bit)),
    )
}

impl Form {
    fn values_of(&self, constant: usize) -> Vec<Number> {
        self.samples.iter().map(|sample| sample.constants[constant]).collect()
    }

    /// There is none if a number of the code follows no formula.
    pub fn generalise(&self, constants: &[Constant], reach: Reach) -> Option<Generalisation> {
        let open = |(index, constant): (usize, &Constant)| {
            let variable = Term::variable(Name(CONSTANT, index), constant.bits);
            let lowest_shared = match reach {
                Reach::All => constant.bits,
                Reach::Related => constant.bits - 1,
                Reach::Within => 0,
            };
            let open = with_shared_bits(variable, &self.values_of(index), lowest_shared);
            (constant.kind == Kind::General).then_some(open)
        };
        let in_source: Vec<_> = constants.iter().enumerate().map(open).collect();
        let variables: Vec<_> = in_source.iter().flatten().copied().collect();
        let mut valuations: Vec<_> =
            self.samples.iter().map(|sample| Valuation::new(|name| sample.constants[name.1])).collect();

        let mut in_code = Vec::new();
        for (index, &(bits, number)) in self.samples[0].holes.iter().enumerate() {
            let numbers: Vec<_> = self.samples.iter().map(|sample| sample.holes[index].1).collect();
            let fits = |&formula: &Term| {
                valuations.iter_mut().zip(&numbers).all(|(given, &own)| given.of(formula) == own)
            };
            let is_fixed = numbers.iter().all(|&other| other == number);
            in_code.push(if is_fixed { None } else { Some(formulas(&variables, bits).find(fits)?) });
        }
        let mut facts = if reach == Reach::All { Vec::new() } else { relations(&variables) };
        facts.retain(|&relation| valuations.iter_mut().all(|given| given.holds(relation)));
        if reach == Reach::Within {
            let ranges = in_source.iter().enumerate();
            facts.extend(
                ranges.filter_map(|(index, &constant)| Some(is_between(constant?, self.values_of(index)))),
            );
        }
        Some(Generalisation { fillings: [in_source, in_code], is_in_reach: Term::every(facts) })
    }
}
