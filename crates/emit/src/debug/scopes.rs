//! The functions and blocks that a function's code is in.

use super::entries::enclosing;
use super::timeline::Stretch;
use mirlin_mir::Node;
use mirlin_mir::debug::{Debug, Key, Kind, Nodes, Place};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A function or block, and the call in which it is inlined.
type ScopeKey = (Node, Option<Node>);

/// A scope that has code.
pub(super) struct Scope {
    pub key: ScopeKey,
    pub parent: Option<usize>,
    pub ranges: Vec<Range<u32>>,
}

/// The first is the function. Each comes after its parent.
pub(super) struct Scopes {
    pub all: Vec<Scope>,
    pub by_key: FxHashMap<ScopeKey, usize>,
}

impl Scopes {
    fn find_or_add(&mut self, nodes: &Nodes, place: Place) -> usize {
        let mut missing = Vec::new();
        let mut next = Some((place.scope, place.inlined_at));
        while let Some((scope, call)) = next.filter(|key| !self.by_key.contains_key(key)) {
            let Some(owner) = enclosing(nodes, scope) else { break };
            missing.push((
                (scope, call),
                owner == scope && (call.is_some() || nodes.kind(scope) != Kind::Subprogram),
            ));
            next = match nodes.kind(scope) {
                _ if owner != scope => Some((owner, call)),
                Kind::Subprogram => {
                    call.and_then(|call| nodes.place(call)).map(|call| (call.scope, call.inlined_at))
                }
                _ => nodes.node(scope, Key::Scope).map(|outer| (outer, call)),
            };
        }
        let mut index = next.and_then(|key| self.by_key.get(&key)).copied().unwrap_or(0);
        for (key, is_described) in missing.into_iter().rev() {
            if is_described {
                self.all.push(Scope { key, parent: Some(index), ranges: Vec::new() });
                index = self.all.len() - 1;
            }
            self.by_key.insert(key, index);
        }
        index
    }

    pub fn new(nodes: &Nodes, debug: &Debug, stretches: &[Stretch], size: u32) -> Scopes {
        let function = Scope { key: (debug.subprogram, None), parent: None, ranges: Vec::new() };
        let mut scopes = Scopes { by_key: [(function.key, 0)].into_iter().collect(), all: vec![function] };
        let ends = stretches.iter().skip(1).map(|next| next.start).chain([size]);
        for (stretch, end) in stretches.iter().zip(ends) {
            let place = debug.point(stretch.loc).and_then(|point| point.place);
            let mut next = Some(place.map_or(0, |place| scopes.find_or_add(nodes, place)));
            while let Some(scope) = next.map(|index| &mut scopes.all[index]) {
                match scope.ranges.last_mut().filter(|last| last.end == stretch.start) {
                    Some(last) => last.end = end,
                    None => scope.ranges.push(stretch.start..end),
                }
                next = scope.parent;
            }
        }
        scopes
    }

    /// The scope that a variable belongs to, if that has code.
    pub fn of_variable(&self, nodes: &Nodes, variable: Node, inlined_at: Option<Node>) -> Option<usize> {
        let owner = nodes.owner(nodes.node(variable, Key::Scope)?)?;
        self.by_key.get(&(owner, inlined_at)).copied()
    }
}
