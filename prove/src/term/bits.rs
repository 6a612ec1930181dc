//! The operations on bits that generic MIR and the processors have in common.

use super::{Op, Term};

impl Term {
    pub fn low(self, bits: u32) -> Term {
        self.part(0, bits)
    }

    pub fn bit(self, number: u32) -> Term {
        self.part(number, 1)
    }

    pub fn sign(self) -> Term {
        self.bit(self.bits() - 1)
    }

    /// Truncated or extended.
    pub fn resize(self, bits: u32, is_signed: bool) -> Term {
        match is_signed {
            _ if bits <= self.bits() => self.low(bits),
            true => self.sign_extend(bits),
            false => self.zero_extend(bits),
        }
    }

    /// Its parts of `bits` bits, from the lowest.
    pub fn split(self, bits: u32) -> impl DoubleEndedIterator<Item = Term> {
        (0..self.bits() / bits).map(move |index| self.part(index * bits, bits))
    }

    /// The other way.
    pub fn join(parts: impl IntoIterator<Item = Term>) -> Term {
        parts.into_iter().reduce(|low, high| high.concat(low)).expect("there is a part")
    }

    /// With its groups of `bits` bits in the other order.
    pub fn reverse(self, bits: u32) -> Term {
        Term::join(self.split(bits).rev())
    }

    /// The sum with a carry, whether it carries, and whether it overflows as a signed number.
    pub fn add_with_carry(self, other: Term, carry: Term) -> [Term; 3] {
        let sum = self + other + carry.zero_extend(self.bits());
        let carries = sum.below(self) | carry & sum.equals(self);
        [sum, carries, (sum.sign() ^ self.sign()) & (sum.sign() ^ other.sign())]
    }

    /// The difference less a borrow, whether it borrows, and whether it overflows as a signed number.
    pub fn subtract_with_borrow(self, other: Term, borrow: Term) -> [Term; 3] {
        let difference = self - other - borrow.zero_extend(self.bits());
        let borrows = self.below(other) | borrow & self.equals(other);
        [difference, borrows, (self.sign() ^ other.sign()) & (difference.sign() ^ self.sign())]
    }

    /// The upper half of the whole product.
    pub fn multiply_high(self, other: Term, is_signed: bool) -> Term {
        let bits = self.bits();
        (self.resize(2 * bits, is_signed) * other.resize(2 * bits, is_signed)).part(bits, bits)
    }

    pub fn product_overflows(self, other: Term, is_signed: bool) -> Term {
        let fill = if is_signed { (self * other).sign().sign_extend(self.bits()) } else { self.like(0) };
        !self.multiply_high(other, is_signed).equals(fill)
    }

    /// Whether a division has no result.
    pub fn division_faults(self, divisor: Term, is_signed: bool) -> Term {
        let least = self.like(1).shift_by(Op::Shl, self.bits() - 1);
        divisor.is(0) | Term::truth(is_signed) & self.equals(least) & divisor.is(-1)
    }

    pub fn shift_by(self, op: Op, amount: u32) -> Term {
        self.binary(op, Term::number(self.bits(), amount.into()))
    }

    /// `amount` modulo the width of this term, and as wide as that.
    pub fn modular(self, amount: Term) -> Term {
        let bits = self.bits();
        let reduced = match bits {
            1 => return self.like(0),
            _ if bits.is_power_of_two() => amount.resize(bits.ilog2(), false),
            _ => {
                let amount = amount.zero_extend(amount.bits().max(8));
                amount.binary(Op::Urem, amount.like(bits.into()))
            }
        };
        reduced.resize(bits, false)
    }

    /// A shift that takes its amount modulo the width.
    pub fn shift_modular(self, op: Op, amount: Term) -> Term {
        self.binary(op, self.modular(amount))
    }

    /// This term above `low`, shifted by `amount` modulo the width. The result is the half that the bits move into.
    pub fn funnel(self, low: Term, amount: Term, is_left: bool) -> Term {
        let amount = self.modular(amount);
        let rest = self.like(self.bits().into()) - amount;
        let [up, down] = if is_left { [amount, rest] } else { [rest, amount] };
        self.binary(Op::Shl, up) | low.binary(Op::Lshr, down)
    }

    pub fn leading_zeros(self) -> Term {
        self.reverse(1).trailing_zeros()
    }

    pub fn trailing_zeros(self) -> Term {
        let bits = self.bits();
        let first_from = |later: Term, number: u32| self.bit(number).choose(self.like(number.into()), later);
        (0..bits).rev().fold(self.like(bits.into()), first_from)
    }

    /// This checksum, after the bits of `data` from the lowest. The polynomial is written from its lowest power too.
    pub fn checksum(self, data: Term, polynomial: i64) -> Term {
        let step = |sum: Term, bit: Term| {
            sum.shift_by(Op::Lshr, 1) ^ (sum.bit(0) ^ bit).choose(sum.like(polynomial), sum.like(0))
        };
        data.split(1).fold(self, step)
    }

    /// It has just the bits that the count needs.
    pub fn count_ones(self) -> Term {
        let bits = self.bits();
        if bits == 1 {
            return self;
        }
        let half = bits.next_power_of_two() / 2;
        let [low, high] = [self.low(half), self.part(half, bits - half)].map(Term::count_ones);
        low.zero_extend(low.bits() + 1) + high.zero_extend(low.bits() + 1)
    }
}
