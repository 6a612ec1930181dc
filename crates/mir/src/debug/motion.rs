//! Keeping points and facts true when allocated code is moved or merged. Without debug information these do nothing.

use super::{Debug, Fact, FactKind, Key, Kind, Nodes, Place, Point};
use crate::analysis::UnitEffects;
use crate::{Block, Function, Inst, InstFlags, Operand, SourceLoc, Traits};

impl Debug {
    fn unsettle(&mut self, objects: &[Operand], insts: impl Iterator<Item = Inst>) {
        if !objects.is_empty() {
            for inst in insts {
                self.facts[inst]
                    .extend(objects.iter().map(|&object| Fact::new(FactKind::Unsettled, &[object])));
            }
        }
    }

    fn named_by(&self, inst: Inst, kind: FactKind) -> impl Iterator<Item = Operand> + '_ {
        self.facts[inst].iter().filter(move |fact| fact.kind == kind).map(|fact| fact.operands[0])
    }
}

impl Function {
    fn with_debug(&mut self, edit: impl FnOnce(&mut Function, &mut Debug)) {
        if let Some(mut debug) = self.debug.take() {
            edit(self, &mut debug);
            self.debug = Some(debug);
        }
    }

    /// The stack objects of the source that `inst` stores to.
    fn objects_written(&self, debug: &Debug, inst: Inst) -> Vec<Operand> {
        if !self.is(inst, Traits::STORES) || debug.named_by(inst, FactKind::Moves).next().is_some() {
            return Vec::new();
        }
        let by_point = debug.point(self.loc(inst)).and_then(|point| point.writes).map(Operand::Stack);
        debug.named_by(inst, FactKind::Writes).chain(by_point).collect()
    }

    /// Call this before `inst` is erased, where the code above it does its work.
    pub fn hand_facts_up(&mut self, inst: Inst) {
        self.with_debug(|func, debug| {
            let mut facts = std::mem::take(&mut debug.facts[inst]);
            facts.retain(|fact| fact.kind == FactKind::Holds);
            match func.prev(inst) {
                Some(above) => debug.facts[above].extend(facts),
                None => debug.entry_facts[func.block_of(inst)].extend(facts),
            }
        });
    }

    /// Call this before `inst` is moved down to just above `branch`.
    pub fn prepare_to_sink(&mut self, inst: Inst, branch: Inst) {
        self.with_debug(|func, debug| {
            let passed =
                std::iter::successors(Some(inst), |&at| if at == branch { None } else { func.next(at) });
            debug.unsettle(&func.objects_written(debug, inst), passed);
            func.set_loc(inst, func.loc(branch));
        });
    }

    /// `risen` does the work of `inst` on the way into `block`, and stands just above `next`. Call this while `inst`
    /// is still in its place. The two may be the same instruction.
    pub fn prepare_to_rise(&mut self, inst: Inst, block: Block, risen: Inst, next: Inst) {
        self.with_debug(|func, debug| {
            // The other path does not make the value, and may still have an older one of the same name.
            let own = debug.facts[inst].clone();
            let home = func.block_of(inst);
            let written = UnitEffects::of(func, inst).writes;
            let mut known = debug.entry_facts[home].clone();
            let moves = || own.iter().filter(|fact| fact.kind == FactKind::Moves);
            let moved = moves().flat_map(|moved| {
                let sources = known.iter().filter(|fact| fact.operands[0] == moved.operands[1]);
                sources.map(|fact| Fact::new(FactKind::Holds, &[moved.operands[0], fact.operands[1]]))
            });
            let moved: Vec<_> = moved.collect();
            known.retain(|fact| match fact.operands[0] {
                Operand::Phys(reg) => func.isa.reg(reg).units & written == 0,
                slot => moves().all(|moved| moved.operands[0] != slot),
            });
            known.extend(own.iter().filter(|fact| fact.kind == FactKind::Holds).cloned().chain(moved));
            debug.entry_facts[block] = known;

            let objects = func.objects_written(debug, inst);
            let unsettled: Vec<_> = debug.named_by(next, FactKind::Unsettled).collect();
            if inst == risen || debug.facts[risen].is_empty() {
                debug.facts[risen] = moves().cloned().collect();
            }
            debug.facts[risen].extend(objects.iter().map(|&object| Fact::new(FactKind::Writes, &[object])));
            debug.unsettle(&unsettled, [risen].into_iter());
            debug.unsettle(&objects, func.insts(home).take_while(|&passed| passed != inst));
            // In a delay slot, it runs after its branch.
            let later = std::iter::successors(Some(next), |&at| func.next(at));
            if !func.flags(risen).contains(InstFlags::DELAY_SLOT) {
                debug.unsettle(&objects, later);
            }
            func.set_loc(risen, func.loc(next));
        });
    }

    /// The code from `kept` to the end of its block is about to serve for that from `dropped` too.
    pub fn prepare_to_share(&mut self, nodes: &Nodes, kept: Inst, dropped: Inst) {
        self.with_debug(|func, debug| {
            if func.prev(kept).is_none() {
                debug.entry_facts[func.block_of(kept)].clear();
            }
            let mut pair = Some((kept, dropped));
            let mut last = None;
            while let Some((kept, dropped)) = pair {
                pair = func.next(kept).zip(func.next(dropped));
                let objects = [kept, dropped].map(|inst| func.objects_written(debug, inst));
                let ours = debug.facts[kept].clone();
                let theirs = debug.facts[dropped].clone();
                let shared = |fact: &Fact| match fact.kind {
                    FactKind::Unsettled => Some(fact.clone()),
                    FactKind::Writes => None,
                    _ if ours.contains(fact) && theirs.contains(fact) => Some(fact.clone()),
                    FactKind::Moves => Some(Fact::new(fact.kind, &[fact.operands[0], Operand::NoReg])),
                    FactKind::Calls => Some(Fact::new(fact.kind, &[Operand::NoReg])),
                    FactKind::Holds | FactKind::Passes => None,
                };
                let all = ours.iter().chain(theirs.iter().filter(|fact| !ours.contains(fact)));
                let writes = objects.iter().flatten().map(|&object| Fact::new(FactKind::Writes, &[object]));
                debug.facts[kept] = all.filter_map(shared).chain(writes).collect();

                let after = [kept, dropped].map(|inst| func.loc(inst));
                let loc = match last {
                    Some((known, loc)) if known == after => loc,
                    _ if after.contains(&SourceLoc::default()) => SourceLoc::default(),
                    _ => {
                        let [a, b] = after.map(|loc| debug.point(loc).and_then(|point| point.place));
                        let nowhere = Place::nowhere(debug.subprogram);
                        let place = a.zip(b).and_then(|(a, b)| common_place(nodes, a, b)).or(Some(nowhere));
                        debug.add_point(Point { place, after, ..Point::default() })
                    }
                };
                last = Some((after, loc));
                func.set_loc(kept, loc);
            }
        });
    }
}

/// `place`, and one in each scope around it, from the outermost.
fn surroundings(nodes: &Nodes, place: Place) -> Vec<Place> {
    let outer = |place: &Place| match nodes.kind(place.scope) {
        Kind::Subprogram => nodes.place(place.inlined_at?),
        _ => Some(Place { scope: nodes.node(place.scope, Key::Scope)?, ..*place }),
    };
    let mut places: Vec<_> = std::iter::successors(Some(place), outer).collect();
    places.reverse();
    places
}

/// A place in the innermost scope that holds both.
fn common_place(nodes: &Nodes, a: Place, b: Place) -> Option<Place> {
    let pairs = surroundings(nodes, a).into_iter().zip(surroundings(nodes, b));
    let (a, b) = pairs.take_while(|(a, b)| (a.scope, a.inlined_at) == (b.scope, b.inlined_at)).last()?;
    Some(if a == b { a } else { Place { line: if a.line == b.line { a.line } else { 0 }, column: 0, ..a } })
}
