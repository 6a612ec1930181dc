//! The table in which a personality function looks up a call: its landing pad, and what that is for.
//!
//! The format is GCC's: a header, the call sites, their actions, the types from the last, and the filters.

use mirlin_mir::exceptions::{Clause, Handler};
use mirlin_mir::{Block, Symbol};
use rustc_hash::FxHashMap;

/// The ways to write a field: not at all; as 32 bits; as the 32-bit distance to an address; to a slot that holds it.
const OMITTED: u8 = gimli::DW_EH_PE_omit.0;
const NUMBER: u8 = gimli::DW_EH_PE_udata4.0;
pub(crate) const RELATIVE: u8 = gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
pub(crate) const INDIRECT: u8 = gimli::DW_EH_PE_indirect.0 | RELATIVE;

/// A place in a function's code.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Start,
    End,
    Block(Block),
    /// The offset that a call returns to, and one byte before it. The second is what gets looked up.
    Return(u32),
    Call(u32),
}

/// The calls of a function, in order.
#[derive(Default)]
pub(crate) struct CallSites {
    pub handled: Vec<CallSite>,
    /// The calls since the last of those.
    others: u32,
}

pub(crate) struct CallSite {
    pub returns_to: u32,
    pub handler: Handler,
    /// A call that has no handler comes between the last site and this one.
    pub follows_others: bool,
}

impl CallSites {
    pub fn add_call(&mut self) {
        self.others += 1;
    }

    /// Gives a handler to the last call.
    pub fn add_handler(&mut self, returns_to: u32, handler: Handler) {
        self.handled.push(CallSite { returns_to, handler, follows_others: self.others > 1 });
        self.others = 0;
    }
}

/// Each but the first is 32 bits.
pub(crate) enum Item {
    Bytes(Vec<u8>),
    /// From the first mark to the second.
    Distance(Mark, Mark),
    /// The distance from here to a slot that holds this address.
    Slot(Symbol),
}

pub(crate) struct Table {
    pub personality: Symbol,
    pub items: Vec<Item>,
}

fn unsigned(value: usize) -> Vec<u8> {
    gimli::leb128::write::Leb128::unsigned(value as u64).bytes().to_vec()
}

#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    filters: Vec<u8>,
    types: Vec<Option<Symbol>>,
    known: FxHashMap<Vec<Clause>, usize>,
}

impl Actions {
    /// One more than the offset of a chain of records, or zero if there is only cleaning up to do.
    fn of(&mut self, mut clauses: Vec<Clause>) -> usize {
        clauses.sort_by_key(|clause| *clause == Clause::Cleanup);
        if clauses.first().is_none_or(|first| *first == Clause::Cleanup) {
            return 0;
        }
        *self.known.entry(clauses).or_insert_with_key(|clauses| {
            let first = self.records.len() + 1;
            for (number, clause) in (1..).zip(clauses) {
                for ty in clause.types() {
                    self.types.resize(self.types.len().max(ty.selector.into()), None);
                    self.types[usize::from(ty.selector) - 1] = ty.symbol;
                }
                let selector = match clause {
                    Clause::Cleanup => 0,
                    Clause::Catch(ty) => ty.selector.into(),
                    Clause::Filter(allowed) => {
                        let start = self.filters.len() as i64;
                        self.filters
                            .extend(allowed.iter().flat_map(|ty| unsigned(ty.selector.into())).chain([0]));
                        -1 - start
                    }
                };
                self.records.extend(gimli::leb128::write::Leb128::signed(selector).bytes());
                self.records.push(u8::from(number < clauses.len()));
            }
            first
        })
    }
}

/// `None` if the function has no landing pad.
pub(crate) fn table(calls: &CallSites) -> Option<Table> {
    let personality = calls.handled.first()?.handler.personality;
    let mut actions = Actions::default();
    let mut sites = Vec::new();
    // A call that no site covers ends the program if it unwinds, so the others need sites with no pad.
    let mut covered = Mark::Start;
    for CallSite { returns_to, handler, follows_others } in &calls.handled {
        let call = Mark::Call(*returns_to);
        if *follows_others {
            sites.push((covered, call, Mark::Start, 0));
        }
        covered = Mark::Return(*returns_to);
        sites.push((call, covered, Mark::Block(handler.pad), actions.of(handler.clauses.clone())));
    }
    if calls.others > 0 {
        sites.push((covered, Mark::End, Mark::Start, 0));
    }

    let sites_size = sites.iter().map(|site| 12 + unsigned(site.3).len()).sum();
    let before_sites = [vec![NUMBER], unsigned(sites_size)].concat();
    let to_filters = before_sites.len() + sites_size + actions.records.len() + 4 * actions.types.len();
    let mut items = vec![Item::Bytes([vec![OMITTED, INDIRECT], unsigned(to_filters), before_sites].concat())];
    for (start, end, pad, action) in sites {
        let fields = [(Mark::Start, start), (start, end), (Mark::Start, pad)];
        items.extend(fields.map(|(from, to)| Item::Distance(from, to)));
        items.push(Item::Bytes(unsigned(action)));
    }
    items.push(Item::Bytes(actions.records));
    items.extend(actions.types.iter().rev().map(|ty| ty.map_or(Item::Bytes(vec![0; 4]), Item::Slot)));
    items.push(Item::Bytes(actions.filters));
    Some(Table { personality, items })
}
