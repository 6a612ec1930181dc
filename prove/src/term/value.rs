//! What a term is worth, once its variables are known.

use super::{Name, Node, Number, Op, Term};
use ethnum::I256;
use rustc_hash::FxHashMap;

pub fn ones(bits: u32) -> Number {
    Number::MAX >> (256 - bits)
}

pub fn signed(value: Number, bits: u32) -> I256 {
    (value << (256 - bits)).as_i256() >> (256 - bits)
}

fn operate(op: Op, bits: u32, a: Number, b: Number) -> Number {
    let [signed_a, signed_b] = [a, b].map(|value| signed(value, bits));
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Udiv | Op::Sdiv if b == 0 => Number::ZERO,
        Op::Urem | Op::Srem if b == 0 => a,
        Op::Udiv => a / b,
        Op::Urem => a % b,
        Op::Sdiv => signed_a.wrapping_div(signed_b).as_u256(),
        Op::Srem => signed_a.wrapping_rem(signed_b).as_u256(),
        Op::Shl | Op::Lshr if b >= u128::from(bits) => Number::ZERO,
        Op::Shl => a << b.as_u32(),
        Op::Lshr => a >> b.as_u32(),
        Op::Ashr => (signed_a >> b.min((bits - 1).into()).as_u32()).as_u256(),
        Op::Equal => (a == b).into(),
        Op::Below => (a < b).into(),
        Op::Less => (signed_a < signed_b).into(),
    }
}

/// The value of a node that is no variable, from those of its inputs.
pub(super) fn compute(node: Node, bits: u32, mut value: impl FnMut(Term) -> Number) -> Number {
    ones(bits)
        & match node {
            Node::Number(number) => number,
            Node::Variable(_) => unreachable!("the caller knows the variables"),
            Node::Not(a) => !value(a),
            Node::Negate(a) => value(a).wrapping_neg(),
            Node::Binary(op, a, b) => operate(op, a.bits(), value(a), value(b)),
            Node::Concat(high, low) => value(high) << low.bits() | value(low),
            Node::Part(a, start) => value(a) >> start,
            Node::SignExtend(a) => signed(value(a), a.bits()).as_u256(),
            Node::Choose(condition, yes, no) => {
                let chosen = if value(condition) == 1 { yes } else { no };
                value(chosen)
            }
        }
}

/// Values for the variables, and those of the terms that have been asked for.
pub struct Valuation<'a> {
    given: Box<dyn Fn(Name) -> Number + 'a>,
    known: FxHashMap<Term, Number>,
}

impl<'a> Valuation<'a> {
    pub fn new(given: impl Fn(Name) -> Number + 'a) -> Valuation<'a> {
        Valuation { given: Box::new(given), known: FxHashMap::default() }
    }

    pub fn of(&mut self, term: Term) -> Number {
        if let Some(&value) = self.known.get(&term) {
            return value;
        }
        let value = match term.node() {
            Node::Variable(name) => (self.given)(name) & ones(term.bits()),
            node => compute(node, term.bits(), |input| self.of(input)),
        };
        self.known.insert(term, value);
        value
    }

    pub fn holds(&mut self, truth: Term) -> bool {
        self.of(truth) == 1
    }
}
