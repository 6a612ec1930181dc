//! The point of the source, and the location of each variable, at every offset of a function's code.

use super::expressions::{Describer, Op, Ops, Pieces};
use super::places::{Contents, EMPTY, Holder, Places};
use crate::code::Offsets;
use mirlin_mir::analysis::Cfg;
use mirlin_mir::debug::{Debug, Definition, FactKind, Terms, Trie, Tries};
use mirlin_mir::{Block, Function, Inst, Operand, PhysReg, SourceLoc, Symbol, SymbolTable, Traits};
use mirlin_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Code that has one point, up to the next stretch.
pub(super) struct Stretch {
    pub start: u32,
    pub loc: SourceLoc,
    pub starts_block: bool,
}

pub(super) struct CallSite {
    pub return_offset: u32,
    pub callee: Option<Symbol>,
    pub is_tail: bool,
    /// The argument registers whose values can be worked out while the callee runs.
    pub arguments: Vec<(PhysReg, Ops)>,
}

#[derive(Default)]
pub(super) struct Timeline {
    pub stretches: Vec<Stretch>,
    /// By variable: each offset at which its location changes.
    pub changes: Vec<Vec<(u32, Option<Ops>)>>,
    pub calls: Vec<CallSite>,
}

/// Follows the code in the order of its bytes, and describes a variable again only when what it depends on changes.
struct Walker<'a> {
    func: &'a Function,
    debug: &'a Debug,
    symbols: &'a SymbolTable,
    places: Places<'a>,
    /// By point: the location of each fragment.
    maps: Tries,
    points: Vec<Trie>,
    /// As they were at the last offset.
    locations: Trie,
    contents: Contents,
    unsettled: Terms,
    /// By the key of a term: the places that have it, with the one in use first; and the variables that may name it.
    holders: FxHashMap<u32, SmallVec<[Holder; 2]>>,
    watchers: FxHashMap<u32, Vec<u32>>,
    out: Timeline,
}

impl Timeline {
    pub fn new(
        func: &Function,
        debug: &Debug,
        symbols: &SymbolTable,
        target: &Target,
        offsets: &Offsets,
    ) -> Timeline {
        let mut walker = Walker::new(func, debug, symbols, target);
        let cfg = Cfg::new(func);
        let ends = walker.places.solve(&cfg);
        for &block in &func.layout {
            let mut contents = if cfg.is_reachable(block) { ends[cfg.rank(block)][0].clone() } else { EMPTY };
            walker.block(block, &mut contents, offsets);
        }
        walker.out
    }
}

impl<'a> Walker<'a> {
    fn new(func: &'a Function, debug: &'a Debug, symbols: &'a SymbolTable, target: &Target) -> Walker<'a> {
        let places = Places::new(func, debug, target);
        let mut maps = Tries::new(debug.fragments.len(), false);
        let mut watchers = FxHashMap::<u32, Vec<u32>>::default();
        let mut seen = FxHashSet::default();
        let mut define = |maps: &mut Tries, mut trie: Trie, definitions: &[Definition]| {
            for &Definition { fragment, location } in definitions {
                maps.set(&mut trie, fragment, location);
                let variable = debug.fragments[fragment as usize].variable;
                let terms = debug.location(location);
                for key in terms
                    .into_iter()
                    .flat_map(|location| location.terms())
                    .flatten()
                    .map(|&term| places.key(term))
                {
                    if key != 0 && seen.insert((key, variable)) {
                        watchers.entry(key).or_default().push(variable);
                    }
                }
            }
            trie
        };
        let mut points = vec![define(&mut maps, Trie::EMPTY, &debug.lasting)];
        for point in &debug.points {
            let start = match point.after.map(|loc| loc.0 as usize) {
                [only, 0] => points[only],
                [first, second] => maps.join(points[first], points[second], &mut |_, _| 0),
            };
            points.push(define(&mut maps, start, &point.definitions));
        }
        let out = Timeline { changes: vec![Vec::new(); debug.variables.len()], ..Timeline::default() };
        let (locations, unsettled, holders) = Default::default();
        Walker {
            func,
            debug,
            symbols,
            places,
            maps,
            points,
            locations,
            contents: EMPTY,
            unsettled,
            holders,
            watchers,
            out,
        }
    }

    fn block(&mut self, block: Block, contents: &mut Contents, offsets: &Offsets) {
        let func = self.func;
        let debug = self.debug;
        self.places.learn(&debug.entry_facts[block], contents);
        let mut loc = SourceLoc::default();
        let mut starts_block = true;
        let mut in_slot = None;
        for inst in func.insts(block).filter(|&inst| !offsets.insts[inst].is_empty()) {
            // Where a debugger stops at a branch, its delay slot has not run.
            let bytes = offsets.insts[inst].clone();
            if func.next(inst).is_some_and(|branch| offsets.insts[branch].contains(&bytes.start)) {
                in_slot = Some(inst);
                continue;
            }
            loc = if func.loc(inst) == SourceLoc::default() { loc } else { func.loc(inst) };
            if std::mem::take(&mut starts_block)
                || self.out.stretches.last().is_none_or(|last| last.loc != loc)
            {
                self.out.stretches.push(Stretch {
                    start: bytes.start,
                    loc,
                    starts_block: bytes.start == offsets.blocks[block],
                });
            }
            let unsettled = debug.facts[inst].iter().filter(|fact| fact.kind == FactKind::Unsettled);
            self.arrive(bytes.start, loc, contents, unsettled.map(|fact| fact.operands[0]).collect());
            let had_slot = in_slot.is_some();
            if let Some(slot) = in_slot.take() {
                self.places.overwrite(slot, contents);
                self.places.learn(&debug.facts[slot], contents);
            }
            self.places.overwrite(inst, contents);
            if func.is(inst, Traits::CALL) {
                // A caller's frame is looked up by the byte before the return address. By then registers are lost.
                let stays = if had_slot { Terms::new() } else { self.unsettled.clone() };
                self.arrive(bytes.start + 1, loc, contents, stays);
                self.add_call(inst, loc, bytes.end);
            }
            self.places.learn(&debug.facts[inst], contents);
        }
    }

    fn arrive(&mut self, offset: u32, loc: SourceLoc, contents: &Contents, unsettled: Terms) {
        let debug = self.debug;
        let places = &self.places;
        let locations = self.points[loc.0 as usize];
        let mut keys = SmallVec::<[u32; 8]>::new();
        let mut dirty = SmallVec::<[u32; 16]>::new();
        self.maps.differences(self.locations, locations, &mut |fragment, _, _| {
            dirty.push(debug.fragments[fragment as usize].variable)
        });
        places.differences(&self.contents, contents, |holder, old, new| {
            if let Some(holders) = self.holders.get_mut(&old) {
                let was_in_use = holders.first() == Some(&holder);
                holders.retain(|other| *other != holder);
                if was_in_use {
                    holders.sort_by_key(|&other| !places.is_lasting(other));
                    keys.push(old);
                }
            }
            if let Some(holders) = (new != 0).then(|| self.holders.entry(new).or_default()) {
                if holders.is_empty() {
                    keys.push(new);
                }
                holders.push(holder);
            }
        });
        if unsettled != self.unsettled {
            keys.extend(unsettled.iter().chain(&self.unsettled).map(|&object| places.key(object)));
        }
        self.locations = locations;
        self.unsettled = unsettled;
        self.contents.clone_from(contents);
        dirty.extend(keys.iter().filter_map(|key| self.watchers.get(key)).flatten().copied());
        dirty.sort_unstable();
        dirty.dedup();
        for variable in dirty {
            let now = self.describe(variable);
            let changes = &mut self.out.changes[variable as usize];
            if changes.last().and_then(|last| last.1.as_ref()) != now.as_ref() {
                changes.push((offset, now));
            }
        }
    }

    fn with_describer<T>(&self, has_entry_values: bool, work: impl FnOnce(&Describer<'_>) -> T) -> T {
        let holder = |term: Operand| match term {
            Operand::Reg(_) | Operand::Phys(_) => self.holders.get(&self.places.key(term))?.first().copied(),
            _ => None,
        };
        work(&Describer {
            func: self.func,
            symbols: self.symbols,
            places: &self.places,
            holder: &holder,
            unsettled: &self.unsettled,
            has_entry_values,
        })
    }

    /// gdb works out an entry value in the frame above, which for an inlined call is the wrong one. And where it
    /// cannot work one out, it drops the variable's other pieces too.
    fn describe(&self, variable: u32) -> Option<Ops> {
        let ops =
            self.describe_with(variable, self.debug.variables[variable as usize].inlined_at.is_none())?;
        let is_at_risk =
            matches!(ops.last(), Some(Op::Piece(_))) && ops.iter().any(|op| matches!(op, Op::EntryValue(_)));
        is_at_risk.then(|| self.describe_with(variable, false)).flatten().or(Some(ops))
    }

    fn describe_with(&self, variable: u32, has_entry_values: bool) -> Option<Ops> {
        let fragments = self.debug.fragments_of(variable);
        let first = self.debug.variables[variable as usize].fragments.start;
        let located: SmallVec<[_; 4]> = (first..)
            .zip(fragments)
            .map(|(index, fragment)| (self.maps.get(self.locations, index), &fragment.bytes))
            .collect();
        let mut pieces = Pieces::new(fragments.last()?.bytes.end);
        for run in located.chunk_by(|a, b| a.0 == b.0) {
            if let Some(location) = self.debug.location(run[0].0) {
                self.with_describer(has_entry_values, |describer| {
                    describer.describe(location, run[0].1.start..run[run.len() - 1].1.end, &mut pieces)
                });
            }
        }
        pieces.finish()
    }

    fn add_call(&mut self, inst: Inst, loc: SourceLoc, return_offset: u32) {
        let mut site = CallSite {
            return_offset,
            callee: None,
            is_tail: self.func.is(inst, Traits::RETURN),
            arguments: Vec::new(),
        };
        let place = self.debug.point(loc).and_then(|point| point.place);
        let is_inlined = place.is_some_and(|place| place.inlined_at.is_some());
        for fact in &self.debug.facts[inst] {
            match (fact.kind, &fact.operands[..]) {
                (FactKind::Calls, &[Operand::Symbol(to)]) => site.callee = Some(to.symbol),
                // After a tail call the frame is gone.
                (FactKind::Passes, &[Operand::Phys(reg), ref terms @ ..])
                    if !site.is_tail || matches!(terms, [Operand::Imm(_) | Operand::Long(_)]) =>
                {
                    site.arguments.extend(
                        self.with_describer(!is_inlined, |describer| describer.compute(terms))
                            .map(|ops| (reg, ops)),
                    )
                }
                _ => {}
            }
        }
        if site.callee.is_some() || site.is_tail {
            self.out.calls.push(site);
        }
    }
}
