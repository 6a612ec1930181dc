//! Debug information.
//!
//! A module's [`Nodes`] describe the source. A function's records, which are instructions, say what its variables
//! hold. Assignment tracking takes the records out, and leaves the tables in [`struct@Debug`]: each instruction then names a
//! [`Point`] of the source, at which every variable has a [`Location`] in terms of virtual registers. Whatever a pass
//! makes of an instruction inherits its point. The allocator adds [`Fact`]s, which say where those registers' values go.
//!
//! | File | Job |
//! |---|---|
//! | `nodes` | Files, scopes, types, variables and source locations |
//! | `motion` | Keeping points and facts true when allocated code is moved or merged |
//! | `salvage` | Expressions for the values that the code does not compute |
//! | `tries` | The maps that data-flow analyses share between blocks |

mod motion;
mod nodes;
mod salvage;
mod tries;

pub use nodes::{Field, Key, Kind, Nodes, Place};
pub use salvage::Salvage;
pub use tries::{Trie, Tries};

use crate::operand::named;
use crate::{Block, Imm, Inst, Isa, Node, Operand, SourceLoc, StackSlot, operands, zero_extend};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

named! {
    /// An operation of DWARF's stack machine, on words. Division and order are signed.
    Operator {
        Plus "DW_OP_plus", Minus "DW_OP_minus", Mul "DW_OP_mul", Div "DW_OP_div", And "DW_OP_and", Or "DW_OP_or",
        Xor "DW_OP_xor", Shl "DW_OP_shl", Shr "DW_OP_shr", Shra "DW_OP_shra", Not "DW_OP_not", Neg "DW_OP_neg",
        Eq "DW_OP_eq", Ne "DW_OP_ne", Lt "DW_OP_lt", Le "DW_OP_le", Gt "DW_OP_gt", Ge "DW_OP_ge",
        Over "DW_OP_over", Deref "DW_OP_deref",
    }
}

/// An expression in postfix: registers, numbers, addresses of symbols and stack objects, and operators.
///
/// A physical register stands for what it held on entry to the function. The bits of a register above its type may be
/// anything. An expression that is empty, or has `$noreg` in it, is unknown.
pub type Terms = SmallVec<[Operand; 3]>;

/// Appends the terms that fill a word from its low `bits` bits.
pub fn extend(terms: &mut Terms, isa: &Isa, bits: u32, signed: bool) {
    match i64::from(isa.pointer_bits) - i64::from(bits) {
        ..=0 => {}
        spare if signed => terms.extend_from_slice(operands![spare, Operator::Shl, spare, Operator::Shra]),
        _ if let Some(mask) = Imm::new(zero_extend(-1, bits) as i64) => {
            terms.extend_from_slice(operands![mask, Operator::And])
        }
        spare => terms.extend_from_slice(operands![spare, Operator::Shl, spare, Operator::Shr]),
    }
}

/// The size that stands for a variable whose type has none, such as an array of variable length.
pub const UNKNOWN_SIZE: u64 = 1 << 48;

/// A variable of the source, in the function itself or in one inlined call.
#[derive(Clone, PartialEq, Debug)]
pub struct Variable {
    pub node: Node,
    pub inlined_at: Option<Node>,
    /// Indices into [`Debug::fragments`]. They are in order, and make up the whole.
    pub fragments: Range<u32>,
}

/// Bytes of a variable that are always assigned together.
#[derive(Clone, PartialEq, Debug)]
pub struct Fragment {
    pub variable: u32,
    pub bytes: Range<u64>,
}

/// Where a variable is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Location {
    /// The address of its first byte.
    Memory(Terms),
    /// For each of these ranges of its bytes, in order, the value that they hold. Nothing is known of the others.
    Values(SmallVec<[(Range<u64>, Terms); 1]>),
}

/// From here on, a fragment is at a location. That is one more than an index into [`Debug::locations`], or zero.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Definition {
    pub fragment: u32,
    pub location: u32,
}

/// A state of the source program.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Point {
    /// `None` in the prologue.
    pub place: Option<Place>,
    /// The earlier point whose locations it starts from; or two, and then it has those on which they agree.
    pub after: [SourceLoc; 2],
    pub definitions: Vec<Definition>,
    /// The object that its stores write.
    pub writes: Option<StackSlot>,
}

named! {
    FactKind {
        /// `PLACE, VALUE`: afterwards, a register or spill slot has the value of a virtual register.
        Holds "DBG_HOLDS",
        /// `TO, FROM`: it is a move, a spill or a reload. From `$noreg`, only `TO` is known.
        Moves "DBG_MOVES",
        /// `OBJECT`: it is a store to a stack object, which its point no longer says.
        Writes "DBG_WRITES",
        /// `OBJECT`: a store to it was moved past, so here the memory is not as the point says.
        Unsettled "DBG_UNSETTLED",
        /// `SYMBOL`, or `$noreg` if the call is indirect.
        Calls "DBG_CALLS",
        /// `REGISTER, TERMS`: an argument of the call.
        Passes "DBG_PASSES",
    }
}

/// Something that is true of one machine instruction, or on entry to a block.
#[derive(Clone, PartialEq, Debug)]
pub struct Fact {
    pub kind: FactKind,
    pub operands: Terms,
}

impl Fact {
    pub fn new(kind: FactKind, operands: &[Operand]) -> Fact {
        Fact { kind, operands: operands.into() }
    }
}

/// The debug information of one function.
#[derive(Clone, Debug)]
pub struct Debug {
    pub subprogram: Node,
    /// Until assignment tracking: the id of the assignment that a store, or the making of a stack object, carries out.
    pub assignments: FxHashMap<Inst, u32>,
    pub variables: Vec<Variable>,
    pub fragments: Vec<Fragment>,
    pub locations: Vec<Location>,
    /// The definitions that hold everywhere.
    pub lasting: Vec<Definition>,
    /// The first is the function's entry. Empty until assignment tracking.
    pub points: Vec<Point>,
    pub facts: SecondaryMap<Inst, Vec<Fact>>,
    pub entry_facts: SecondaryMap<Block, Vec<Fact>>,
}

impl SourceLoc {
    /// After assignment tracking, the point of the prologue.
    pub const ENTRY: SourceLoc = SourceLoc(1);

    pub fn of(location: Node) -> SourceLoc {
        SourceLoc(location.as_u32() + 1)
    }

    pub fn node(self) -> Option<Node> {
        self.0.checked_sub(1).map(Node::from_u32)
    }
}

impl Location {
    pub fn terms(&self) -> impl Iterator<Item = &Terms> {
        let (address, values) = match self {
            Location::Memory(address) => (Some(address), &[][..]),
            Location::Values(values) => (None, &values[..]),
        };
        address.into_iter().chain(values.iter().map(|value| &value.1))
    }
}

impl Debug {
    pub fn new(subprogram: Node) -> Box<Debug> {
        Box::new(Debug {
            subprogram,
            assignments: FxHashMap::default(),
            variables: Vec::new(),
            fragments: Vec::new(),
            locations: Vec::new(),
            lasting: Vec::new(),
            points: Vec::new(),
            facts: SecondaryMap::new(),
            entry_facts: SecondaryMap::new(),
        })
    }

    /// Whether assignment tracking has run.
    pub fn is_tracked(&self) -> bool {
        !self.points.is_empty()
    }

    pub fn point(&self, loc: SourceLoc) -> Option<&Point> {
        self.points.get(loc.0.checked_sub(1)? as usize)
    }

    pub fn add_point(&mut self, point: Point) -> SourceLoc {
        self.points.push(point);
        SourceLoc(self.points.len() as u32)
    }

    pub fn location(&self, number: u32) -> Option<&Location> {
        self.locations.get(number.checked_sub(1)? as usize)
    }

    /// Adds a variable whose fragments lie between `cuts`.
    pub fn add_variable(&mut self, node: Node, inlined_at: Option<Node>, cuts: &[u64]) {
        let variable = self.variables.len() as u32;
        let first = self.fragments.len() as u32;
        self.fragments.extend(cuts.windows(2).map(|pair| Fragment { variable, bytes: pair[0]..pair[1] }));
        self.variables.push(Variable { node, inlined_at, fragments: first..self.fragments.len() as u32 });
    }

    pub fn fragments_of(&self, variable: u32) -> &[Fragment] {
        let range = &self.variables[variable as usize].fragments;
        &self.fragments[range.start as usize..range.end as usize]
    }

    /// Every expression, and the operands of every fact, for a pass that renames registers.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Terms> {
        let locations = self.locations.iter_mut().flat_map(|location| {
            let (address, values) = match location {
                Location::Memory(address) => (Some(address), &mut [][..]),
                Location::Values(values) => (None, &mut values[..]),
            };
            address.into_iter().chain(values.iter_mut().map(|value| &mut value.1))
        });
        locations.chain(self.facts.values_mut().flatten().map(|fact| &mut fact.operands))
    }
}
