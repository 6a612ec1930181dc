//! Making terms in a normal form. Every proof trusts these identities, so a test checks them on seeded terms.
//!
//! A solver is slow to see that two products or quotients are equal unless their inputs are the same term. So bits that are only
//! moved become parts of what they come from, sums are sorted, and each operation is made as narrow as its use allows.

use super::{Node, Number, Op, STORE, Term, ones};
use std::collections::BTreeMap;

impl std::ops::Not for Term {
    type Output = Term;
    fn not(self) -> Term {
        if let Node::Not(inner) = self.node() { inner } else { Term::make(Node::Not(self), self.bits()) }
    }
}

impl std::ops::Neg for Term {
    type Output = Term;
    fn neg(self) -> Term {
        Sum::default().add(self, Number::MAX).term(self.bits())
    }
}

/// Terms with their factors, and a number.
#[derive(Default)]
struct Sum {
    factors: BTreeMap<Term, Number>,
    constant: Number,
}

impl Sum {
    fn add(mut self, term: Term, factor: Number) -> Sum {
        match term.node() {
            Node::Number(number) => self.constant = self.constant.wrapping_add(number.wrapping_mul(factor)),
            Node::Negate(a) => return self.add(a, factor.wrapping_neg()),
            Node::Binary(Op::Add, a, b) => return self.add(a, factor).add(b, factor),
            Node::Binary(Op::Mul, a, b) if let Some(number) = b.value() => {
                return self.add(a, factor.wrapping_mul(number));
            }
            _ => {
                let own = self.factors.entry(term).or_default();
                *own = own.wrapping_add(factor);
            }
        }
        self
    }

    /// The number comes last.
    fn term(self, bits: u32) -> Term {
        let scale = |(term, factor): (Term, Number)| match factor & ones(bits) {
            Number::ZERO => None,
            Number::ONE => Some(term),
            factor if factor == ones(bits) => Some(Term::make(Node::Negate(term), bits)),
            factor => Some(Term::make(Node::Binary(Op::Mul, term, Term::number(bits, factor)), bits)),
        };
        let constant = Term::number(bits, self.constant);
        let addends = self.factors.into_iter().filter_map(scale);
        addends
            .chain((constant.value() != Some(Number::ZERO)).then_some(constant))
            .reduce(|sum, next| Term::make(Node::Binary(Op::Add, sum, next), bits))
            .unwrap_or(constant)
    }
}

impl Term {
    pub fn binary(self, op: Op, other: Term) -> Term {
        assert_eq!(self.bits(), other.bits(), "the inputs of {op:?}");
        let commutes = matches!(op, Op::And | Op::Or | Op::Xor | Op::Mul | Op::Equal);
        let is_swapped = commutes && (self.is_number(), self) > (other.is_number(), other);
        let (a, b) = if is_swapped { (other, self) } else { (self, other) };
        let bits = if matches!(op, Op::Equal | Op::Below | Op::Less) { 1 } else { a.bits() };
        let simpler = match op {
            _ if a.is_number() && b.is_number() => None,
            Op::And | Op::Or | Op::Xor => bitwise(op, a, b),
            Op::Add => Some(Sum::default().add(a, Number::ONE).add(b, Number::ONE).term(bits)),
            Op::Mul => product(a, b),
            Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem => narrow_division(op, a, b),
            Op::Shl | Op::Lshr | Op::Ashr => {
                b.value().map(|amount| shift(op, a, amount.min(bits.into()).as_u32()))
            }
            Op::Equal => equality(a, b),
            Op::Below | Op::Less => (a == b).then(|| Term::truth(false)),
        };
        let result = simpler.unwrap_or_else(|| Term::make(Node::Binary(op, a, b), bits));
        if matches!(op, Op::Udiv | Op::Sdiv) && !result.is_number() {
            let remainder = if op == Op::Udiv { Op::Urem } else { Op::Srem };
            STORE.with_borrow_mut(|store| store.quotients.insert((result, b), (remainder, a)));
        }
        result
    }

    /// `yes` if this truth value holds, or else `no`.
    pub fn choose(self, yes: Term, no: Term) -> Term {
        assert_eq!((self.bits(), yes.bits()), (1, no.bits()));
        match (self.node(), yes.node(), no.node()) {
            _ if yes == no => yes,
            (Node::Number(Number::ONE), ..) => yes,
            (Node::Number(_), ..) => no,
            (Node::Not(opposite), ..) => opposite.choose(no, yes),
            (_, Node::Choose(same, yes, _), _) if same == self => self.choose(yes, no),
            (_, _, Node::Choose(same, _, no)) if same == self => self.choose(yes, no),
            (_, Node::Number(Number::ONE), Node::Number(Number::ZERO)) => self.zero_extend(yes.bits()),
            (_, Node::Number(Number::ZERO), Node::Number(Number::ONE)) => (!self).zero_extend(yes.bits()),
            _ => Term::make(Node::Choose(self, yes, no), yes.bits()),
        }
    }

    /// `bits` bits, from bit `start` up.
    pub fn part(self, start: u32, bits: u32) -> Term {
        assert!(bits > 0 && start + bits <= self.bits(), "no such part");
        if bits == self.bits() {
            return self;
        }
        if let Some(known) = STORE.with_borrow(|store| store.parts.get(&(self, start, bits)).copied()) {
            return known;
        }
        let end = start + bits;
        let same = |input: Term| input.part(start, bits);
        let part = match self.node() {
            Node::Part(whole, skipped) => whole.part(skipped + start, bits),
            Node::Concat(_, low) | Node::SignExtend(low) if end <= low.bits() => same(low),
            Node::Concat(high, low) if start >= low.bits() => high.part(start - low.bits(), bits),
            Node::Concat(high, low) => high.low(end - low.bits()).concat(low.part(start, low.bits() - start)),
            Node::SignExtend(low) if start >= low.bits() => low.sign().sign_extend(bits),
            Node::SignExtend(low) => low.part(start, low.bits() - start).sign_extend(bits),
            Node::Not(a) if start == 0 => !same(a),
            Node::Negate(a) if start == 0 => -same(a),
            Node::Binary(op @ (Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul), a, b) if start == 0 => {
                same(a).binary(op, same(b))
            }
            Node::Binary(Op::Mul, ..) if end < self.bits() => self.low(end).part(start, bits),
            Node::Choose(condition, yes, no) if start == 0 => condition.choose(same(yes), same(no)),
            _ => Term::make(Node::Part(self, start), bits),
        };
        STORE.with_borrow_mut(|store| store.parts.insert((self, start, bits), part));
        part
    }

    /// This term above `low`. In the normal form, no high part is itself a concatenation.
    pub fn concat(self, low: Term) -> Term {
        match (self.node(), low.node()) {
            (Node::Concat(top, middle), _) => top.concat(middle.concat(low)),
            (Node::SignExtend(own), _) => own.concat(low).sign_extend(self.bits() + low.bits()),
            _ if let Some(whole) = self.joined(low) => whole,
            (_, Node::Concat(middle, bottom)) if let Some(upper) = self.joined(middle) => {
                upper.concat(bottom)
            }
            _ => Term::make(Node::Concat(self, low), self.bits() + low.bits()),
        }
    }

    /// This term above `low`, if that is no concatenation.
    fn joined(self, low: Term) -> Option<Term> {
        let bits = self.bits() + low.bits();
        let whole = match (self.node(), low.node()) {
            (Node::Number(_), Node::Number(_)) => Term::make(Node::Concat(self, low), bits),
            (Node::Part(whole, start), _)
                if start >= low.bits() && whole.part(start - low.bits(), low.bits()) == low =>
            {
                whole.part(start - low.bits(), bits)
            }
            (Node::Choose(condition, a, b), Node::Choose(same, c, d)) if condition == same => {
                condition.choose(a.concat(c), b.concat(d))
            }
            _ if self.bits() == 1 && !self.is_number() && self == low.sign() => low.sign_extend(bits),
            _ => return None,
        };
        Some(whole)
    }

    pub fn sign_extend(self, bits: u32) -> Term {
        match self.node() {
            _ if bits == self.bits() => self,
            Node::SignExtend(inner) => inner.sign_extend(bits),
            _ if self.sign() == Term::truth(false) => self.zero_extend(bits),
            _ => Term::make(Node::SignExtend(self), bits),
        }
    }

    pub fn zero_extend(self, bits: u32) -> Term {
        if bits == self.bits() { self } else { Term::int(bits - self.bits(), 0).concat(self) }
    }

    /// The term as another and a number to add to that.
    pub fn displaced(self) -> (Term, Number) {
        match self.node() {
            Node::Binary(Op::Add, base, last) if let Some(number) = last.value() => (base, number),
            _ => (self, Number::ZERO),
        }
    }

    /// The fewest bits that its form shows it to be the extension of.
    fn significant_bits(self, is_signed: bool) -> u32 {
        let unsigned = |number: Number, below: u32| 256 - number.leading_zeros() + below;
        let least = match self.node() {
            Node::Number(number) if is_signed && self.sign() == Term::truth(true) => {
                unsigned(!number & ones(self.bits()), 0) + 1
            }
            Node::Number(number) => unsigned(number, 0) + u32::from(is_signed),
            Node::Concat(high, low) if let Some(number) = high.value() => {
                unsigned(number, low.bits()) + u32::from(is_signed)
            }
            Node::SignExtend(low) if is_signed => low.bits(),
            _ => self.bits(),
        };
        least.clamp(1, self.bits())
    }
}

fn bitwise(op: Op, a: Term, b: Term) -> Option<Term> {
    let bits = a.bits();
    let [zero, all] = [a.like(0), a.like(-1)];
    let are_opposite = a.node() == Node::Not(b) || b.node() == Node::Not(a);
    let is_made_of_parts = |term: Term| matches!(term.node(), Node::Concat(..) | Node::Number(_));
    Some(match (op, a.node()) {
        (Op::And, _) if b == zero || are_opposite => zero,
        (Op::Or, _) if b == all || are_opposite => all,
        (Op::And, _) if b == all || a == b => a,
        (Op::Or, _) if b == zero || a == b => a,
        (Op::Xor, _) if b == zero => a,
        (Op::Xor, _) if b == all => !a,
        (Op::Xor, _) if a == b => zero,
        (_, Node::Concat(high, low)) if is_made_of_parts(b) => {
            high.binary(op, b.part(low.bits(), high.bits())).concat(low.binary(op, b.low(low.bits())))
        }
        (Op::And, _) => {
            let mask = b.value()?;
            let start = mask.trailing_zeros();
            let count = mask.count_ones();
            let field = (mask >> start == ones(count)).then(|| a.part(start, count))?;
            shift(Op::Shl, field.zero_extend(bits), start)
        }
        _ => return None,
    })
}

fn product(a: Term, b: Term) -> Option<Term> {
    let division =
        |pair: (Term, Term)| Some((STORE.with_borrow(|store| store.quotients.get(&pair).copied())?, pair.1));
    if let Some(((remainder, dividend), divisor)) = division((a, b)).or_else(|| division((b, a))) {
        return Some(dividend - dividend.binary(remainder, divisor));
    }
    if let Some(factor) = b.value() {
        return Some(Sum::default().add(a, factor).term(a.bits()));
    }
    // Three factors are multiplied in one order.
    let mut factors = match (a.node(), b.node()) {
        (Node::Binary(Op::Mul, x, y), _) => [x, y, b],
        (_, Node::Binary(Op::Mul, x, y)) => [x, y, a],
        _ => return None,
    };
    factors.sort_unstable();
    let multiply = |product: Term, next: Term| Term::make(Node::Binary(Op::Mul, product, next), a.bits());
    (!factors.iter().any(|factor| factor.is_number())).then(|| factors.into_iter().reduce(multiply))?
}

fn narrow_division(op: Op, a: Term, b: Term) -> Option<Term> {
    let is_signed = matches!(op, Op::Sdiv | Op::Srem);
    if is_signed && (a.sign() | b.sign()) == Term::truth(false) {
        return Some(a.binary(if op == Op::Sdiv { Op::Udiv } else { Op::Urem }, b));
    }
    let needed = a.significant_bits(is_signed).max(b.significant_bits(is_signed));
    let bits = a.bits();
    if needed == bits {
        return None;
    }
    let [a, b] = [a.low(needed), b.low(needed)];
    let extended = a.binary(op, b).resize(bits, is_signed);
    let least = Term::number(needed, Number::ONE << (needed - 1));
    let overflows = a.equals(least) & b.is(-1);
    Some(if op == Op::Sdiv {
        overflows.choose(a.binary(op, b).zero_extend(bits), extended)
    } else {
        extended
    })
}

fn shift(op: Op, a: Term, amount: u32) -> Term {
    let bits = a.bits();
    match op {
        _ if amount == 0 => a,
        Op::Ashr => {
            let amount = amount.min(bits - 1);
            a.part(amount, bits - amount).sign_extend(bits)
        }
        _ if amount == bits => a.like(0),
        Op::Shl => a.low(bits - amount).concat(Term::int(amount, 0)),
        _ => a.part(amount, bits - amount).zero_extend(bits),
    }
}

fn equality(a: Term, b: Term) -> Option<Term> {
    let [(base, offset), (other_base, other_offset)] = [a.displaced(), b.displaced()];
    match a.node() {
        _ if base == other_base => Some(Term::truth(offset == other_offset)),
        _ if a.bits() == 1 => Some(!(a ^ b)),
        Node::Concat(high, low) if high.is_number() && b.is_number() => {
            Some(high.equals(b.part(low.bits(), high.bits())) & low.equals(b.low(low.bits())))
        }
        _ => None,
    }
}
