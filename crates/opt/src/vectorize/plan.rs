//! One iteration of a loop as straight-line code, with how each value moves from one iteration to the next.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use mirlin_mir::op::*;
use mirlin_mir::{Inst, InstFlags, IntPredicate, Opcode, Operand, SourceLoc, Type, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A longer step counts as no regular one, which keeps products of steps far from overflow.
const MAX_STEP: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Id(u32);
entity_impl!(Id);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Value(Id),
    Number(i64),
    Other(Operand),
}

/// An instruction. A `COPY` stands for a register from outside the loop, and a `G_PHI` has its first value and its register.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub opcode: Opcode,
    pub ty: Type,
    pub flags: InstFlags,
    pub inputs: SmallVec<[Input; 3]>,
}

impl Node {
    pub fn new(opcode: Opcode, ty: Type, values: &[Id]) -> Node {
        Node {
            opcode,
            ty,
            flags: InstFlags::empty(),
            inputs: values.iter().copied().map(Input::Value).collect(),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Id> + '_ {
        self.inputs.iter().filter_map(|input| if let Input::Value(id) = *input { Some(id) } else { None })
    }

    /// Its input values, of which it must have `N` or more.
    pub fn first<const N: usize>(&self) -> [Id; N] {
        let mut values = self.values();
        std::array::from_fn(|_| values.next().expect("the opcode has so many inputs"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Motion {
    Invariant,
    /// It grows by this in each iteration, and wraps around.
    Linear(i64),
    #[default]
    Varying,
}

impl Motion {
    pub fn of_step(step: i64, ty: Type) -> Motion {
        match sign_extend(step, ty.bits()) {
            0 => Motion::Invariant,
            step if (-MAX_STEP..=MAX_STEP).contains(&step) && ty.bits() >= 8 => Motion::Linear(step),
            _ => Motion::Varying,
        }
    }

    pub fn step(self) -> Option<i64> {
        match self {
            Motion::Invariant => Some(0),
            Motion::Linear(step) => Some(step),
            Motion::Varying => None,
        }
    }
}

/// What must hold in an iteration for the vector loop to take it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Guard {
    /// An invariant condition has this outcome.
    Is(Id, bool),
    /// A linear value compares so with an invariant one.
    Compares(IntPredicate, Id, Id),
    /// A linear value has not wrapped around since the first iteration.
    NoWrap { value: Id, is_signed: bool },
}

/// A load or store at a constant distance from an invariant or linear address.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub node: Id,
    pub base: Id,
    pub offset: i64,
    pub step: i64,
    pub size: i64,
    pub align: u64,
    pub is_store: bool,
}

/// A PHI of the header.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub phi: Inst,
    pub node: Id,
    /// Its value in the next iteration.
    pub next: Id,
}

#[derive(Default)]
pub(super) struct Plan {
    /// Each comes after its inputs, and the accesses are in their order.
    pub nodes: PrimaryMap<Id, Node>,
    pub motions: SecondaryMap<Id, Motion>,
    pub locs: SecondaryMap<Id, SourceLoc>,
    pub carried: Vec<Carried>,
    /// In the order of the tests that they stand for.
    pub guards: Vec<Guard>,
    pub accesses: Vec<Access>,
    /// That of the nodes that are added next.
    pub loc: SourceLoc,
    known: FxHashMap<Node, Id>,
}

impl Plan {
    /// Adds a node that is like no other.
    pub fn push(&mut self, node: Node, motion: Motion) -> Id {
        let id = self.nodes.push(node);
        self.motions[id] = motion;
        self.locs[id] = self.loc;
        id
    }

    /// The node for an operation that depends on its inputs alone.
    pub fn add(&mut self, node: Node) -> Id {
        let motion = self.motion_of(&node);
        self.add_moving(node, motion)
    }

    fn add_moving(&mut self, node: Node, motion: Motion) -> Id {
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let id = self.push(node.clone(), motion);
        self.known.insert(node, id);
        id
    }

    /// The carried values that are not linear.
    pub fn varying(&self) -> impl Iterator<Item = &Carried> {
        self.carried.iter().filter(|carried| self.motions[carried.node] == Motion::Varying)
    }

    /// What `id` adds a constant to, and the constant.
    pub fn lead(&self, id: Id) -> (Id, i64) {
        let node = &self.nodes[id];
        let sum = matches!(node.opcode, G_ADD | G_PTR_ADD).then(|| node.first());
        sum.and_then(|[a, b]| Some((a, self.constant(b)?))).unwrap_or((id, 0))
    }

    pub fn binary(&mut self, opcode: Opcode, a: Id, b: Id) -> Id {
        self.add(Node::new(opcode, self.nodes[a].ty, &[a, b]))
    }

    pub fn number(&mut self, ty: Type, number: i64) -> Id {
        let inputs = [Input::Number(sign_extend(number, ty.bits()))].into_iter().collect();
        self.add(Node { inputs, ..Node::new(G_CONSTANT, ty, &[]) })
    }

    pub fn not(&mut self, a: Id) -> Id {
        let ones = self.number(self.nodes[a].ty, -1);
        self.binary(G_XOR, a, ones)
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Id {
        let mut node = Node::new(G_ICMP, Type::S1, &[a, b]);
        node.inputs.insert(0, Input::Other(predicate.into()));
        self.add(node)
    }

    pub fn constant(&self, id: Id) -> Option<i64> {
        match (self.nodes[id].opcode, &self.nodes[id].inputs[..]) {
            (G_CONSTANT, &[Input::Number(number)]) => Some(number),
            _ => None,
        }
    }

    /// What `id` is the complement of.
    pub fn complemented(&self, id: Id) -> Option<Id> {
        let node = &self.nodes[id];
        (node.opcode == G_XOR)
            .then(|| node.first())
            .filter(|&[_, b]| self.constant(b) == Some(-1))
            .map(|[a, _]| a)
    }

    pub fn comparison(&self, id: Id) -> Option<(IntPredicate, Id, Id)> {
        match self.nodes[id].inputs[..] {
            [Input::Other(Operand::IntPredicate(predicate)), Input::Value(a), Input::Value(b)] => {
                Some((predicate, a, b))
            }
            _ => None,
        }
    }

    /// A choice, which is a minimum or a maximum if it can be.
    pub fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        use IntPredicate::*;
        if yes == no {
            return yes;
        }
        if let Some(opposite) = self.complemented(condition) {
            return self.select(opposite, no, yes);
        }
        let ty = self.nodes[yes].ty;
        // Of two choices with an arm in common, one is left.
        for (inner, other, is_inner_if) in [(yes, no, true), (no, yes, false)] {
            if self.nodes[inner].opcode == G_SELECT
                && let [second, a, b] = self.nodes[inner].first()
                && self.nodes[second].ty == Type::S1
                && (a == other || b == other)
            {
                let first = if is_inner_if { condition } else { self.not(condition) };
                let (second, own) = if b == other { (second, a) } else { (self.not(second), b) };
                let both = self.both(first, second);
                return self.select(both, own, other);
            }
        }
        // A total that grows only in some iterations then waits for one operation in each, and not for a choice too.
        for (grown, total, grows_if_true) in [(yes, no, true), (no, yes, false)] {
            if let Some((opcode, amount)) = self.growth(grown, total) {
                let zero = self.number(ty, 0);
                let [yes, no] = if grows_if_true { [amount, zero] } else { [zero, amount] };
                let amount = self.select(condition, yes, no);
                return self.binary(opcode, total, amount);
            }
        }
        let takes_yes = match self.comparison(condition).filter(|_| ty.is_scalar()) {
            Some((predicate, a, b)) if (a, b) == (yes, no) => Some(predicate),
            Some((predicate, a, b)) if (a, b) == (no, yes) => Some(predicate.swapped()),
            _ => None,
        };
        match takes_yes {
            Some(Slt | Sle) => self.binary(G_SMIN, yes, no),
            Some(Sgt | Sge) => self.binary(G_SMAX, yes, no),
            Some(Ult | Ule) => self.binary(G_UMIN, yes, no),
            Some(Ugt | Uge) => self.binary(G_UMAX, yes, no),
            // Processors have the strict comparisons and "equal", and must complement those for the others.
            _ if let Some((predicate @ (Ne | Sge | Sle | Uge | Ule), a, b)) = self.comparison(condition) => {
                let opposite = self.compare(predicate.opposite(), a, b);
                self.add(Node::new(G_SELECT, ty, &[opposite, no, yes]))
            }
            _ => self.add(Node::new(G_SELECT, ty, &[condition, yes, no])),
        }
    }

    /// Whether both hold, where `second` may be poison if `first` does not. Two bounds on one value need one comparison.
    fn both(&mut self, first: Id, second: Id) -> Id {
        if let (Some((value, is_signed, a)), Some((same, alike, b))) = (self.range(first), self.range(second))
            && (value, is_signed) == (same, alike)
            && let (low, high, ty) = (a[0].max(b[0]), a[1].min(b[1]), self.nodes[value].ty)
            && low <= high
        {
            let [low, span] = [low, high - low].map(|number| self.number(ty, number as i64));
            let distance = self.binary(G_SUB, value, low);
            return self.compare(IntPredicate::Ule, distance, span);
        }
        let second = self.add(Node::new(G_FREEZE, Type::S1, &[second]));
        self.binary(G_AND, first, second)
    }

    /// The value that `condition` compares with a constant, whether as signed, and the least and the most for which it holds.
    fn range(&self, condition: Id) -> Option<(Id, bool, [i128; 2])> {
        use IntPredicate::*;
        let opposite = self.complemented(condition);
        let (predicate, value, bound) = self.comparison(opposite.unwrap_or(condition))?;
        let predicate = if opposite.is_some() { predicate.opposite() } else { predicate };
        let (bits, is_signed) = (self.nodes[value].ty.bits(), predicate.is_signed());
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        let bound = (i128::from(self.constant(bound)?) - least).rem_euclid(1 << bits) + least;
        let range = match predicate.unsigned() {
            Ult => [least, bound - 1],
            Ule => [least, bound],
            Ugt => [bound + 1, least + (1 << bits) - 1],
            Uge => [bound, least + (1 << bits) - 1],
            _ => return None,
        };
        self.nodes[value].ty.is_scalar().then_some((value, is_signed, range))
    }

    /// How `grown` comes of the carried value `total`, by an operation for which zero changes nothing.
    fn growth(&self, grown: Id, total: Id) -> Option<(Opcode, Id)> {
        let node = &self.nodes[grown];
        if self.nodes[total].opcode != G_PHI || !matches!(node.opcode, G_ADD | G_SUB | G_OR | G_XOR) {
            return None;
        }
        match node.first() {
            [a, amount] if a == total => Some((node.opcode, amount)),
            [amount, b] if b == total && node.opcode != G_SUB => Some((node.opcode, amount)),
            _ => None,
        }
    }

    fn motion_of(&self, node: &Node) -> Motion {
        if node.values().all(|id| self.motions[id] == Motion::Invariant) {
            return Motion::Invariant;
        }
        self.step_of(node).map_or(Motion::Varying, |step| Motion::of_step(step, node.ty))
    }

    fn step_of(&self, node: &Node) -> Option<i64> {
        let step = |id: Id| self.motions[id].step().filter(|_| self.nodes[id].ty.bits() >= node.ty.bits());
        let [a] = node.first();
        let b = node.values().nth(1);
        Some(match node.opcode {
            G_ADD | G_PTR_ADD => step(a)? + step(b?)?,
            G_SUB => step(a)? - step(b?)?,
            G_MUL => step(a)?.wrapping_mul(self.constant(b?)?),
            G_SHL => step(a)? << self.constant(b?).filter(|by| (0..node.ty.bits().into()).contains(by))?,
            G_XOR if self.constant(b?) == Some(-1) => -step(a)?,
            G_TRUNC | G_PTRTOINT | G_INTTOPTR => step(a)?,
            _ => return None,
        })
    }

    /// `G_SEXT` or `G_ZEXT`. A counter stays linear for as long as it does not wrap around.
    pub fn extend(&mut self, opcode: Opcode, value: Id, ty: Type) -> Id {
        let inner = self.nodes[value].clone();
        let node = Node::new(opcode, ty, &[value]);
        let is_signed = opcode == G_SEXT;
        let is_exact = inner.flags.contains(if is_signed {
            InstFlags::NO_SIGNED_WRAP
        } else {
            InstFlags::NO_UNSIGNED_WRAP
        });
        match self.motions[value] {
            Motion::Invariant if is_signed && let Some(number) = self.constant(value) => {
                self.number(ty, number)
            }
            // A narrower counter is likely meant to wrap.
            Motion::Linear(step) if inner.ty.bits() >= 32 && !self.known.contains_key(&node) => {
                match inner.opcode {
                    G_ADD | G_SUB | G_MUL | G_SHL if is_exact && is_signed => {
                        let [a, b] = inner.first();
                        let a = self.extend(opcode, a, ty);
                        let b = if inner.opcode == G_SHL { b } else { self.extend(opcode, b, ty) };
                        let b = self.constant(b).map_or(b, |number| self.number(ty, number));
                        let wide = self.binary(inner.opcode, a, b);
                        self.known.insert(node, wide);
                        wide
                    }
                    _ => {
                        // What a counter has once lost by wrapping, it never gets back: it stays poison.
                        if !(inner.opcode == G_PHI && is_exact && (is_signed || step > 0)) {
                            self.guards.push(Guard::NoWrap { value, is_signed });
                        }
                        self.add_moving(node, Motion::Linear(step))
                    }
                }
            }
            _ => self.add(node),
        }
    }

    /// `id` as the sum of a node and a constant.
    pub fn split(&mut self, id: Id) -> (Id, i64) {
        let node = self.nodes[id].clone();
        if self.motions[id] == Motion::Varying || !matches!(node.opcode, G_ADD | G_PTR_ADD | G_MUL | G_SHL) {
            return (id, 0);
        }
        let [a, b] = node.first();
        if self.nodes[b].ty.bits() != node.ty.bits() {
            return (id, 0);
        }
        let (first, offset) = self.split(a);
        match (node.opcode, self.constant(b)) {
            (G_ADD | G_PTR_ADD, Some(number)) => (first, offset.wrapping_add(number)),
            (G_MUL, Some(number)) => (self.binary(G_MUL, first, b), offset.wrapping_mul(number)),
            (G_SHL, Some(by)) if (0..node.ty.bits().into()).contains(&by) => {
                (self.binary(G_SHL, first, b), offset << by)
            }
            (G_PTR_ADD, None) => {
                let (second, more) = self.split(b);
                (self.binary(G_PTR_ADD, first, second), offset.wrapping_add(more))
            }
            // Only the one input is followed further, so that a shared one is not walked again and again.
            (G_ADD, None) => (self.binary(G_ADD, first, b), offset),
            _ => (id, 0),
        }
    }
}
