//! Terms of the logic of bit vectors. A truth value has one bit.
//!
//! Terms that are written alike are one term, and `normal` writes alike many that mean the same. So what the two sides of a
//! claim have in common never reaches the solver. Each thread has its own terms, until it calls [`forget`].

mod bits;
pub mod c;
mod normal;
pub mod smt;
mod value;

pub use value::{Valuation, ones, signed};

use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// No term is wider than the product of two numbers of 128 bits.
pub type Number = ethnum::U256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Term(u32);

/// A variable: what kind of thing it stands for, and which of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(pub &'static str, pub usize);

/// The kind of the variables for bits that may be anything.
pub const ARBITRARY: &str = "any";

/// A quotient by zero is zero, and the remainder is then the dividend. A shift by the width or more leaves no bit of its input.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    And,
    Or,
    Xor,
    Add,
    Mul,
    Udiv,
    Sdiv,
    Urem,
    Srem,
    Shl,
    Lshr,
    Ashr,
    Equal,
    Below,
    Less,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    Number(Number),
    Variable(Name),
    Not(Term),
    Negate(Term),
    Binary(Op, Term, Term),
    /// The high part, and the low.
    Concat(Term, Term),
    /// The bits from this one up.
    Part(Term, u32),
    SignExtend(Term),
    Choose(Term, Term, Term),
}

#[derive(Default)]
struct Store {
    nodes: Vec<(Node, u32)>,
    terms: FxHashMap<(Node, u32), Term>,
    /// What [`Term::part`] has given.
    parts: FxHashMap<(Term, u32, u32), Term>,
    /// For a quotient and its divisor: the operation for the remainder, and the dividend.
    quotients: FxHashMap<(Term, Term), (Op, Term)>,
    arbitrary_count: usize,
}

thread_local!(static STORE: RefCell<Store> = RefCell::default());

/// Ends the life of this thread's terms.
pub fn forget() {
    STORE.with_borrow_mut(|Store { nodes, terms, parts, quotients, arbitrary_count }| {
        nodes.clear();
        terms.clear();
        parts.clear();
        quotients.clear();
        *arbitrary_count = 0;
    });
}

impl Node {
    fn inputs(self) -> impl Iterator<Item = Term> {
        let inputs = match self {
            Node::Number(_) | Node::Variable(_) => [None; 3],
            Node::Not(a) | Node::Negate(a) | Node::Part(a, _) | Node::SignExtend(a) => [Some(a), None, None],
            Node::Binary(_, a, b) | Node::Concat(a, b) => [Some(a), Some(b), None],
            Node::Choose(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        inputs.into_iter().flatten()
    }
}

impl Term {
    /// The node as it is, or its value if its inputs are numbers.
    fn make(node: Node, bits: u32) -> Term {
        let is_constant = !matches!(node, Node::Variable(_)) && node.inputs().all(Term::is_number);
        let node = match is_constant {
            true => Node::Number(value::compute(node, bits, |input| input.value().expect("it is a number"))),
            false => node,
        };
        STORE.with_borrow_mut(|Store { nodes, terms, .. }| {
            *terms.entry((node, bits)).or_insert_with(|| {
                nodes.push((node, bits));
                Term(nodes.len() as u32 - 1)
            })
        })
    }

    pub fn node(self) -> Node {
        STORE.with_borrow(|store| store.nodes[self.0 as usize].0)
    }

    pub fn bits(self) -> u32 {
        STORE.with_borrow(|store| store.nodes[self.0 as usize].1)
    }

    pub fn value(self) -> Option<Number> {
        if let Node::Number(number) = self.node() { Some(number) } else { None }
    }

    pub fn is_number(self) -> bool {
        self.value().is_some()
    }

    /// This term and all that it is made of, each after its inputs.
    pub fn all(self) -> Vec<Term> {
        let mut seen = FxHashSet::from_iter([self]);
        let mut all = vec![self];
        let mut done = 0;
        while let Some(&term) = all.get(done) {
            all.extend(term.node().inputs().filter(|&input| seen.insert(input)));
            done += 1;
        }
        all.sort_unstable();
        all
    }

    pub fn number(bits: u32, value: Number) -> Term {
        Term::make(Node::Number(value), bits)
    }

    pub fn int(bits: u32, value: i64) -> Term {
        Term::number(bits, ethnum::I256::from(value).as_u256())
    }

    pub fn truth(holds: bool) -> Term {
        Term::int(1, holds.into())
    }

    /// A number as wide as this term.
    pub fn like(self, value: i64) -> Term {
        Term::int(self.bits(), value)
    }

    pub fn variable(name: Name, bits: u32) -> Term {
        Term::make(Node::Variable(name), bits)
    }

    /// A new variable. A proof holds for all its values.
    pub fn arbitrary(bits: u32) -> Term {
        let number = STORE.with_borrow_mut(|store| {
            store.arbitrary_count += 1;
            store.arbitrary_count
        });
        Term::variable(Name(ARBITRARY, number), bits)
    }

    pub fn equals(self, other: Term) -> Term {
        self.binary(Op::Equal, other)
    }

    pub fn is(self, value: i64) -> Term {
        self.equals(self.like(value))
    }

    /// Less, without a sign.
    pub fn below(self, other: Term) -> Term {
        self.binary(Op::Below, other)
    }

    pub fn less(self, other: Term) -> Term {
        self.binary(Op::Less, other)
    }

    pub fn any(truths: impl IntoIterator<Item = Term>) -> Term {
        truths.into_iter().fold(Term::truth(false), |any, truth| any | truth)
    }

    pub fn every(truths: impl IntoIterator<Item = Term>) -> Term {
        truths.into_iter().fold(Term::truth(true), |every, truth| every & truth)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl std::ops::$trait for Term {
            type Output = Term;
            fn $method(self, other: Term) -> Term {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators! { BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Mul mul Mul, }

impl std::ops::Sub for Term {
    type Output = Term;
    fn sub(self, other: Term) -> Term {
        self.binary(Op::Add, -other)
    }
}
